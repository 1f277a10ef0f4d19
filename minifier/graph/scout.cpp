#include "minifier/graph/scout.h"

#include "minifier/graph/reduce.h"

namespace reprokit::minifier {
namespace {

struct Stopped : std::exception {};

}  // namespace

Scout::Scout(Program whole, Oracle<Program>& oracle, Evaluator& evaluator, int jobs,
             std::function<void(const GraphSearch&)> onSmallest)
    : oracle_(oracle), checker_(*this, jobs) {
  // Whatever it throws stays in the future: the search will meet a real problem itself.
  run_ = std::async(std::launch::async,
                    [this, whole = std::move(whole), &evaluator, onSmallest = std::move(onSmallest)] {
                      const std::optional<Program> sample = withOneOfEachOp(whole, evaluator);
                      if (!sample) return;
                      const Outcome outcome = checker_.check(*sample, 0, false);
                      if (outcome.status != Outcome::Status::Fails || !outcome.failure.whileCompiling ||
                          outcome.failure.kind == FailureKind::Hang)
                        return;
                      GraphSearch search(whole, outcome.failure, checker_, evaluator);
                      search.isOutOfTime = [this] { return isStopped_.load(); };
                      if (reduce(search) && !isStopped_) onSmallest(search);
                    });
}

OutcomeCache Scout::stop() {
  isStopped_ = true;
  run_.wait();
  OutcomeCache outcomes = checker_.cache();
  // The whole graph may have had the memory.
  std::erase_if(outcomes,
                [](const auto& each) { return each.second.status == Outcome::Status::Inconclusive; });
  return outcomes;
}

Outcome Scout::check(const Program& program, bool /*judgeValues*/) {
  if (isStopped_) throw Stopped();
  return oracle_.check(program, false);
}

}  // namespace reprokit::minifier
