// From the record of a run to the nodes that are to blame.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "compiler/fusion/layouts.h"
#include "compiler/pipeline/sanitizer.h"

namespace reprokit {
namespace {

using namespace prims;
using Kind = SanitizerFinding::Kind;

bool onlyMovesData(Op op) {
  switch (op) {
    case Op::Constant:
    case Op::View:
    case Op::Reshape:
    case Op::Pad:
    case Op::Concat:
    case Op::Gather:
    case Op::Shortcut:
    case Op::Select: return true;
    default: return false;
  }
}

bool holdsInfinity(const Tensor& tensor) {
  for (int64_t position = 0; position < tensor.elements(); ++position)
    if (std::isinf(tensor.real(position))) return true;
  return false;
}

SanitizerFinding describe(const Instruction& instruction, bool isNan, int64_t position, bool reachesOutput) {
  const bool isInput = instruction.op == Op::Parameter;
  const Kind kind = isNan                                              ? Kind::Nan
                    : instruction.type.dtype == DType::F16 && !isInput ? Kind::HalfOverflow
                                                                       : Kind::Infinity;
  const std::string what =
      kind == Kind::HalfOverflow
          ? "overflows f16, whose largest value is 65504, to an infinity"
          : fmt::format("{} {}", isInput ? "this input holds" : "makes", isNan ? "a NaN" : "an infinity");
  const Shape& shape = instruction.type.shape;
  return {kind, instruction.origin->name, instruction.origin->location,
          fmt::format("{}: {}{}", instruction.origin->str(), what,
                      shape.empty() ? "" : " at " + formatDims(coordinatesOf(position, shape))),
          reachesOutput};
}

// Findings arrive last first. An earlier one replaces that of its kind, unless only that one reaches an
// output.
void addEarlier(std::vector<SanitizerFinding>& found, SanitizerFinding finding) {
  const auto later = std::ranges::find(found, finding.kind, &SanitizerFinding::kind);
  if (later != found.end() && later->reachesOutput && !finding.reachesOutput) return;
  if (later != found.end()) found.erase(later);
  found.insert(found.begin(), std::move(finding));
}

}  // namespace

Sanitizer::Sources Sanitizer::sourcesOf(ValueId id) const {
  Sources sources;
  std::set<ValueId> seen;
  for (std::vector<ValueId> pending{id}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    const Instruction& instruction = function_[next];
    if ((!instruction.isControl() && !isFloat(instruction.type.dtype)) || !seen.insert(next).second) continue;
    if (const auto found = std::ranges::lower_bound(watched_, next);
        next != id && found != watched_.end() && *found == next) {
      sources.watched.push_back(found - watched_.begin());
      continue;
    }
    if (controls_.contains(next)) sources.controls.push_back(next);
    sources.computes |= !onlyMovesData(instruction.op) && !(isRegion_ && instruction.op == Op::Parameter);
    sources.holdsInfinity |= instruction.op == Op::Constant && holdsInfinity(instruction.as<Tensor>());
    pending.insert(pending.end(), instruction.operands.begin(), instruction.operands.end());
  }
  return sources;
}

std::vector<SanitizerFinding> Sanitizer::findings(const Tensor& lastResult) const {
  std::vector<int64_t> record(recordSize_);
  for (int64_t i = 0; i < recordSize_; ++i) record[i] = lastResult.integer(i);
  return findingsIn(record);
}

std::vector<SanitizerFinding> Sanitizer::findingsIn(Record record) const {
  const auto positionOf = [&](size_t index, bool isNan) { return record[2 * index + (isNan ? 0 : 1)]; };
  const auto isFinite = [&](size_t index) {
    return positionOf(index, true) == kNowhere && positionOf(index, false) == kNowhere;
  };
  std::set<ValueId> reaching;
  for (size_t i = 0; i < outputs_; ++i) reaching.insert(fusion::baseOf(function_, function_.results[i]));

  // Backwards, so that what a value reaches is known by its turn, and earlier findings replace later ones.
  std::vector<SanitizerFinding> found;
  for (size_t index = watched_.size(); index-- > 0;) {
    if (isFinite(index)) continue;
    const Sources sources = sourcesOf(watched_[index]);
    const bool reaches = reaching.contains(watched_[index]);
    if (reaches)
      for (const size_t source : sources.watched) reaching.insert(watched_[source]);
    std::vector<SanitizerFinding> inner;
    for (const ValueId control : sources.controls)
      std::ranges::move(findingsInside(control, record), std::back_inserter(inner));
    for (const bool isNan : {true, false}) {
      const bool inherits = std::ranges::any_of(
          sources.watched, [&](size_t source) { return positionOf(source, isNan) != kNowhere; });
      const bool isMadeInside = std::ranges::any_of(
          inner, [&](const SanitizerFinding& finding) { return (finding.kind == Kind::Nan) == isNan; });
      if (positionOf(index, isNan) != kNowhere && !inherits && !isMadeInside && sources.computes &&
          (isNan || !sources.holdsInfinity))
        addEarlier(found, describe(function_[watched_[index]], isNan, positionOf(index, isNan), reaches));
    }
    for (; !inner.empty(); inner.pop_back()) {
      inner.back().reachesOutput = reaches;
      addEarlier(found, inner.back());
    }
  }
  return found;
}

std::vector<SanitizerFinding> Sanitizer::findingsInside(ValueId id, Record record) const {
  const Control& control = controls_.at(id);
  const std::string& name = function_[id].origin->name;
  record = record.subspan(control.start, control.size);
  std::vector<SanitizerFinding> found;
  const auto search = [&](const Sanitizer& region, Record part, const std::string& place) {
    for (SanitizerFinding& finding : region.findingsIn(part)) {
      finding.message += place;
      if (finding.reachesOutput) found.push_back(std::move(finding));
    }
  };
  if (function_[id].op == Op::Case) {
    for (const Sanitizer& side : control.regions) {
      search(side, record.first(side.recordSize_), ", in " + name);
      record = record.subspan(side.recordSize_);
    }
    return found;
  }
  std::array passes{record.first(control.size / 2), record.last(control.size / 2)};
  if (passes[1][0] < passes[0][0]) std::swap(passes[0], passes[1]);
  for (const Record pass : passes)
    search(control.regions[0], pass.subspan(1), fmt::format(", in pass {} of {}", pass[0], name));
  return found;
}

}  // namespace reprokit
