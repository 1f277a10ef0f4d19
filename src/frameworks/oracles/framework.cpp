#include "frameworks/oracles/framework.h"

#include <algorithm>

#include "frameworks/framework.h"
#include "frameworks/oracles/xla_judge.h"
#include "program/open_orders.h"
#include "support/text.h"

namespace reprokit::frameworks {
namespace {

// Near the limit, a shrunken graph can magnify a math library's error until it looks like the bug. So a
// candidate must keep a quarter of the first error, or be at least this wrong.
constexpr double kPlainError = 1e-3;

}  // namespace

Outcome FrameworkOracle::checkWith(const Program& program, const Variation& variation, bool judgeValues) {
  const OrOutcome<Execution> answer = client_.check(program, variation, judgeValues);
  if (const auto* outcome = std::get_if<Outcome>(&answer)) return *outcome;
  if (!judgeValues) return {};
  const auto& execution = std::get<Execution>(answer);
  auto [wrong, doubt] = frameworkOf(client_.target()).runsEagerly
                            ? Judgement{execution.wrong}
                            : judgeXlaResults(program, execution.tensors, execution.onGpu);
  std::erase_if(wrong, [&](const WrongResult& each) { return each.comparison.worstError < leastError_; });
  if (wrong.empty()) return {.failure = {.message = doubt}};
  // Only what is wrong whatever the order of a sort's equal keys counts.
  if (Program settled = program; fixOpenOrders(settled) > 0) {
    Outcome outcome = checkWith(settled, variation, true);
    if (outcome.passes())
      outcome.failure.message = "its results differ in the order of a sort, which it leaves open";
    return outcome.passes() || outcome.failure.kind == FailureKind::Accuracy
               ? outcome
               : Outcome::inconclusive("with its sorts made stable, it " + outcome.describe());
  }
  return outcomeOf(program, wrong, client_.match());
}

void FrameworkOracle::startReducing(const Failure& failure) {
  const GraphHints hints = GraphHints::of(failure);
  leastError_ = std::min(hints.worstError / 4, kPlainError);
  // With --match, a later failure that has the text counts too.
  untilBuild_ = hints.isBeforeBuild && !failure.matches;
}

bool FrameworkOracle::confirm(const Program& /*program*/, const Failure& failure, const std::string& script) {
  const std::vector<ProcessResult> runs = client_.runRepro(script);
  return !runs.empty() && scriptShows(runs[0], failure) && runs[1].succeeded();
}

}  // namespace reprokit::frameworks
