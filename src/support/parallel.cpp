#include "support/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "support/arithmetic.h"

namespace reprokit {

int availableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return std::max(1, CPU_COUNT(&allowed));
}

void parallelFor(int64_t count, const std::function<void(int64_t)>& work) {
  static thread_local bool insideLoop = false;
  if (count <= 1 || insideLoop) {
    for (int64_t i = 0; i < count; ++i) work(i);
    return;
  }
  std::atomic<int64_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  int64_t failedAt = count;
  const auto takeWork = [&] {
    insideLoop = true;
    for (int64_t i = next++; i < count; i = next++) {
      try {
        work(i);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i < failedAt) failure = std::current_exception();
        failedAt = std::min(failedAt, i);
        next = count;
      }
    }
    insideLoop = false;
  };
  {
    std::vector<std::jthread> helpers;
    for (int64_t i = 1; i < std::min<int64_t>(count, availableCores()); ++i) helpers.emplace_back(takeWork);
    takeWork();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallelRanges(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& work) {
  parallelFor(ceilDivide(count, grain),
              [&](int64_t piece) { work(piece * grain, std::min(count, (piece + 1) * grain)); });
}

}  // namespace reprokit
