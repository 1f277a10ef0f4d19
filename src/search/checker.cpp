#include "search/checker.h"

#include <future>

#include "support/interrupt.h"

namespace reprokit {

void fillCache(OutcomeCache& cache, const std::vector<std::string>& keys, bool inParallel,
               const std::function<Outcome(size_t)>& check, const std::function<void(size_t)>& onStored) {
  InterruptGuard::throwIfInterrupted();
  std::map<std::string, std::future<Outcome>> running;
  for (size_t i = 0; i < keys.size(); ++i)
    if (!cache.contains(keys[i]) && !running.contains(keys[i]))
      running[keys[i]] = std::async(inParallel ? std::launch::async : std::launch::deferred, check, i);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (cache.contains(keys[i])) continue;
    Outcome finished = running.at(keys[i]).get();
    if (finished.status == Outcome::Status::Inconclusive && running.size() > 1 && inParallel) {
      // The others may have taken the memory that it needed.
      for (const auto& [key, other] : running)
        if (other.valid()) other.wait();
      InterruptGuard::throwIfInterrupted();
      finished = check(i);
    }
    // Ctrl-C may be what ended the check.
    InterruptGuard::throwIfInterrupted();
    cache[keys[i]] = std::move(finished);
    onStored(i);
  }
}

}  // namespace reprokit
