// Asks an oracle about candidates, several at once, and never twice about the same one.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "search/failure.h"

namespace reprokit {

// Runs a candidate: a program, a source file, a set of switches or a version. A candidate needs only a
// function `fingerprintOf`, which gives the same text for two that must have the same outcome.
template <class Candidate>
class Oracle {
 public:
  virtual ~Oracle() = default;

  // Several threads may call this at once. Without `judgeValues` it need not look for wrong results.
  virtual Outcome check(const Candidate& candidate, bool judgeValues) = 0;
};

// Outcomes by fingerprint and repetition. A search is deterministic, so with these it can be resumed.
using OutcomeCache = std::map<std::string, Outcome>;

// Calls `check(i)` for each key that the cache lacks, all at once if `inParallel`, and `onStored(i)` after
// each.
void fillCache(OutcomeCache& cache, const std::vector<std::string>& keys, bool inParallel,
               const std::function<Outcome(size_t)>& check, const std::function<void(size_t)>& onStored);

template <class Candidate>
class Checker {
 public:
  Checker(Oracle<Candidate>& oracle, int jobs, OutcomeCache cache = {})
      : oracle_(oracle), jobs_(jobs), cache_(std::move(cache)) {}

  int jobs() const { return jobs_; }
  const OutcomeCache& cache() const { return cache_; }
  int64_t checks() const { return std::ssize(cache_); }

  // Outcomes that the same oracle gave to another checker.
  void learn(OutcomeCache outcomes) { cache_.merge(outcomes); }

  // Asking again with a higher `repetition` runs the checks again. There must be no more than `jobs`.
  std::vector<Outcome> checkAll(const std::vector<const Candidate*>& candidates, int repetition,
                                bool judgeValues) {
    std::vector<std::string> keys;
    for (const Candidate* candidate : candidates)
      keys.push_back(fmt::format("{}/{}", fingerprintOf(*candidate), repetition));
    fillCache(
        cache_, keys, jobs_ > 1, [&](size_t i) { return oracle_.check(*candidates[i], judgeValues); },
        [&](size_t i) { onChecked(*candidates[i], cache_.at(keys[i])); });
    std::vector<Outcome> outcomes;
    for (const std::string& key : keys) outcomes.push_back(cache_.at(key));
    return outcomes;
  }

  Outcome check(const Candidate& candidate, int repetition, bool judgeValues) {
    return checkAll({&candidate}, repetition, judgeValues).front();
  }

  // Called whenever the cache has grown.
  std::function<void(const Candidate&, const Outcome&)> onChecked = [](const Candidate&, const Outcome&) {};

 private:
  Oracle<Candidate>& oracle_;
  int jobs_;
  OutcomeCache cache_;
};

}  // namespace reprokit
