// Searches ahead on idle workers, while the whole graph is still being checked for the first time.
#pragma once

#include <atomic>
#include <future>

#include "minifier/graph/graph_search.h"

namespace reprokit::minifier {

// If a graph of one op of each kind fails, the whole graph probably fails so too, and the search will then
// ask what the scout has asked. The scout decides nothing: only its outcomes are used.
class Scout : private Oracle<Program> {
 public:
  // `onSmallest` is called on the scout's thread, if its search comes to an end before it is stopped.
  Scout(Program whole, Oracle<Program>& oracle, Evaluator& evaluator, int jobs,
        std::function<void(const GraphSearch&)> onSmallest);
  ~Scout() override { isStopped_ = true; }

  // Waits for the checks that are under way. No values were judged in these outcomes.
  OutcomeCache stop();
  // Waits until it has nothing more to ask.
  void wait() const { run_.wait(); }

 private:
  Outcome check(const Program& program, bool judgeValues) override;

  Oracle<Program>& oracle_;
  Checker<Program> checker_;
  std::atomic<bool> isStopped_ = false;
  std::future<void> run_;
};

}  // namespace reprokit::minifier
