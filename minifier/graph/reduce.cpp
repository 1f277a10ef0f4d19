#include "minifier/graph/reduce.h"

#include <utility>

#include "minifier/graph/graph_search.h"
#include "minifier/graph/reductions/private_parts.h"
#include "program/values.h"

namespace reprokit::minifier {
namespace {

using Steps = std::initializer_list<const Reduction*>;
using OnStep = std::function<void(std::string_view)>;

// Runs of the same program, counting the first.
constexpr int kFewRuns = 2;
constexpr int kRunsOfRuntimeFailure = 5;
constexpr uint64_t kSeedsForPrivateValues = 4;

const Steps kStructure = {&kRemoveOps,      &kDropOutputs,       &kInlineCalls,      &kUnwrapControlFlow,
                          &kShortenLoops,   &kFreezeLoopState,   &kDropLoopState,    &kBypass,
                          &kEmptyNestedOps, &kBypassAcrossTypes, &kSimplifyConstants};
// These seldom succeed where the ones above have failed, so they wait until the graph is small and cheap.
const Steps kLastResorts = {&kCutLoopBodies, &kDropListItems, &kShareValues, &kCutToInputs,
                            &kKeepOperandsAlive};
const Steps kDetails = {&kFixDynamicShapes, &kDropSettings, &kPlainLayouts, &kRoundConstants, &kReplaceNames};

// Returns whether anything was adopted.
bool applyAll(GraphSearch& search, Steps steps, const OnStep& onStep) {
  const int64_t before = search.adoptions();
  for (const Reduction* reduction : steps) {
    onStep(reduction->name);
    const auto remove = [&](const Program& program, const Sites& sites) {
      return reduction->apply(program, sites, search.evaluator());
    };
    search.removeSites(reduction->find, remove, reduction->inChunks);
  }
  return search.adoptions() > before;
}

void replacePrivateValues(GraphSearch& search) {
  if (!holdsPrivateValues(search.best())) return;
  std::vector<Proposal> proposals;
  for (uint64_t seed = 0; seed < kSeedsForPrivateValues; ++seed)
    proposals.emplace_back(
        [&, seed] { return finished(withoutPrivateValues(search.best(), seed), search.evaluator()); });
  for (const bool amongOnes : {true, false})
    proposals.emplace_back([&, amongOnes] {
      return finished(withCornerValuesOnly(search.best(), amongOnes), search.evaluator());
    });
  search.adoptFirst(proposals);
}

// Everything but the choice of ops.
void simplifyDetails(GraphSearch& search, const OnStep& onStep) {
  applyAll(search, kDetails, onStep);
  if (search.failure().kind != FailureKind::Accuracy) applyAll(search, {&kUniformValues}, onStep);
  onStep("shrink-shapes");
  shrinkAllShapesAtOnce(search);
  applyAll(search, {&kGenerateValues}, onStep);
  onStep("shrink-shapes");
  shrinkEachDimension(search);
  // A tensor that has shrunk to a few elements counts as a constant.
  applyAll(search, {&kGenerateValues, &kRoundConstants}, onStep);
  replacePrivateValues(search);
}

}  // namespace

bool reduce(GraphSearch& search, const OnStep& onStep) {
  // Runs of the whole model are dear, so the measuring waits until it is small. An error in the
  // compiler rarely comes and goes, and each run of a hang takes the whole timeout.
  const bool likelySteady = search.failure().whileCompiling || search.failure().kind == FailureKind::Hang;
  onStep("localize");
  localize(search);
  onStep("repeat");
  if (!search.repeat(likelySteady ? kFewRuns : kRunsOfRuntimeFailure)) return false;
  if (search.flakiness().repetitions > 1) localize(search);

  applyAll(search, kStructure, onStep);
  for (bool changed = true; changed;) {
    simplifyDetails(search, onStep);
    changed = false;
    while (applyAll(search, kStructure, onStep) || applyAll(search, kLastResorts, onStep)) changed = true;
  }
  // What is the user's must go, however late it is.
  if (std::exchange(search.isOutOfTime, [] { return false; })()) {
    applyAll(search, {&kRoundConstants, &kReplaceNames}, onStep);
    replacePrivateValues(search);
  }
  return true;
}

}  // namespace reprokit::minifier
