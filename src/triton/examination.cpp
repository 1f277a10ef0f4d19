#include "triton/examination.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "numerics/compare.h"
#include "support/text.h"

namespace reprokit::triton {
namespace {

using Verdict = ResultCheck::Verdict;

std::string_view bytesOf(const Buffer& buffer) {
  return {reinterpret_cast<const char*>(buffer.data), static_cast<size_t>(buffer.bytes)};
}

bool hasKnownResult(const Buffer& buffer, int64_t offset) {
  return (buffer.touchAt(offset).flags & (Touch::kWritten | Touch::kUnknownValue)) == Touch::kWritten;
}

// Atomic sums round differently in each order, race or no race.
bool plainStoresDiffer(const Buffer& a, const Buffer& b) {
  for (int64_t offset = 0; a.isWritable && offset < a.bytes; ++offset)
    if (a.data[offset] != b.data[offset] &&
        (a.touchAt(offset).flags & b.touchAt(offset).flags & Touch::kAtomic) == 0)
      return true;
  return false;
}

Tensor elementsAt(const Dims& offsets, DType dtype, std::string_view bytes) {
  Tensor tensor({dtype, {std::ssize(offsets)}});
  const size_t width = byteWidth(dtype);
  for (size_t i = 0; i < offsets.size(); ++i)
    std::memcpy(tensor.data() + i * width, &bytes[offsets[i]], width);
  return tensor;
}

}  // namespace

std::string_view nameOf(ResultCheck::Verdict verdict) {
  return verdict == Verdict::Match ? "match" : verdict == Verdict::Mismatch ? "mismatch" : "undecided";
}

Examination::Examination(Launch launch, double seconds)
    : launch_(std::move(launch)),
      seconds_(seconds),
      kernel_(loadKernel(*launch_.module)),
      rounded_(interpret(launch_, kernel_, {.seconds = seconds})) {
  collectFindings();
  if (rounded_.programs < programsIn(launch_.grid))
    gaps_.push_back(fmt::format("only {} of the {} programs were run{}", rounded_.programs,
                                programsIn(launch_.grid), kernel_.synchronises ? "" : ", the edges first"));
  gaps_.insert(gaps_.end(), rounded_.observations.gaps.begin(), rounded_.observations.gaps.end());
  if (kernel_.synchronises)
    gaps_.emplace_back("races were not looked for, since the programs take turns through atomic ops");
}

void Examination::collectFindings() {
  const Observations& seen = rounded_.observations;
  const auto isRace = [](const Finding& x) {
    return x.kind == FindingKind::Race && x.severity == Severity::Unsound;
  };
  const bool canRerun = launch_.hasAllValues() && rounded_.programs == programsIn(launch_.grid);
  const std::optional<bool> orderMatters =
      canRerun && std::ranges::any_of(seen.findings | std::views::values, isRace) ? dependsOnOrder()
                                                                                  : std::nullopt;
  for (auto [key, finding] : seen.findings) {
    const auto use = seen.strayUses.find(std::get<uint32_t>(key));
    if (finding.kind == FindingKind::OutOfBounds && !finding.isWrite && use != seen.strayUses.end()) {
      finding.severity = finding.severity == Severity::Suspicious ? Severity::Unsound : Severity::Harmful;
      finding.message += fmt::format("; line {} uses the value", kernel_.lines[use->second].line);
    }
    if (isRace(finding) && orderMatters) {
      finding.severity = *orderMatters ? Severity::Harmful : Severity::Suspicious;
      if (!*orderMatters) finding.message += "; the results are the same when the programs run backwards";
    }
    findings_.push_back(std::move(finding));
  }
  const auto rank = [](const Finding& x) {
    return std::tuple(-static_cast<int>(x.severity), x.kind, !x.isWrite, x.where.line);
  };
  std::ranges::sort(findings_, {}, rank);
  std::set<std::tuple<FindingKind, std::string, bool>> listed;
  std::erase_if(findings_,
                [&](const Finding& x) { return !listed.emplace(x.kind, x.where.str(), x.isWrite).second; });
}

std::optional<bool> Examination::dependsOnOrder() const {
  const Run forwards = interpret(launch_, kernel_, {.order = Order::Forwards, .seconds = seconds_});
  const Run backwards = interpret(launch_, kernel_, {.order = Order::Backwards, .seconds = seconds_});
  if (std::min(forwards.programs, backwards.programs) < programsIn(launch_.grid)) return std::nullopt;
  for (size_t i = 0; i < launch_.storages.size(); ++i)
    if (plainStoresDiffer(forwards.memory->buffers[i], backwards.memory->buffers[i])) return true;
  return false;
}

std::string Examination::doubt() const {
  // A GPU gives the same zeros for masked-off elements as the interpreter does.
  for (const Finding& finding : findings_)
    if (finding.kind != FindingKind::MaskedValue || finding.severity != Severity::Suspicious)
      return "the kernel may be unsound";
  if (!kernel_.doubts.empty()) return *kernel_.doubts.begin();
  if (!rounded_.observations.doubts.empty()) return *rounded_.observations.doubts.begin();
  if (!launch_.hasAllValues()) return "the values of some tensors are not known";
  if (kernel_.synchronises) return "its results may depend on the order of its programs";
  return rounded_.observations.gaps.empty() ? "" : *rounded_.observations.gaps.begin();
}

const Run& Examination::runWith(Rounding rounding) {
  if (!otherRuns_.contains(rounding))
    otherRuns_[rounding] = interpret(launch_, kernel_, {.rounding = rounding, .seconds = seconds_});
  return otherRuns_[rounding];
}

ResultCheck Examination::judgeStorage(int storage, std::string_view actual) {
  const Buffer& ours = rounded_.memory->buffers[storage];
  if (actual == bytesOf(ours)) return {Verdict::Match};
  const bool isWhole = rounded_.programs == programsIn(launch_.grid);
  const LaunchArgument* tensor = nullptr;
  for (const LaunchArgument& argument : launch_.arguments) {
    if (argument.storage != storage) continue;
    if (tensor != nullptr && tensor->type.dtype != argument.type.dtype)
      return {Verdict::Undecided, "tensors of several dtypes share their memory"};
    if (tensor == nullptr || kernel_.parameters[&argument - launch_.arguments.data()].mayBeWritten)
      tensor = &argument;
  }
  if (tensor == nullptr || !ours.isWritable)
    return {Verdict::Undecided, "a tensor has changed that the kernel does not write"};
  const DType dtype = tensor->type.dtype;
  const int width = byteWidth(dtype);
  const Run& exact = runWith(Rounding::Exact);
  if ((!isWhole || exact.programs != rounded_.programs) && kernel_.hasAtomics)
    return {Verdict::Undecided, "a sample of the programs does not give the results of atomic ops"};
  Dims offsets;
  for (int64_t offset = 0; offset + width <= ours.bytes; offset += width) {
    if (hasKnownResult(ours, offset) && hasKnownResult(exact.memory->buffers[storage], offset))
      offsets.push_back(offset);
    else if (isWhole && actual.substr(offset, width) != bytesOf(ours).substr(offset, width))
      return {Verdict::Undecided, (ours.touchAt(offset).flags & Touch::kWritten) != 0
                                      ? "some of its results are left open"
                                      : "elements have changed that the kernel does not write"};
  }
  if (offsets.empty()) return {Verdict::Undecided, "none of its results are known"};
  const Comparison comparison = compare(
      elementsAt(offsets, dtype, actual), elementsAt(offsets, dtype, bytesOf(ours)),
      elementsAt(offsets, dtype, bytesOf(exact.memory->buffers[storage])),
      [&](size_t index) -> std::optional<Tensor> {
        if (index >= kOtherRoundings.size()) return std::nullopt;
        return elementsAt(offsets, dtype, bytesOf(runWith(kOtherRoundings[index]).memory->buffers[storage]));
      });
  if (comparison.verdict == Comparison::Verdict::Match) return {Verdict::Match};
  if (comparison.verdict == Comparison::Verdict::Vacuous) return {Verdict::Undecided, comparison.explanation};
  const int64_t worst = offsets[std::max<int64_t>(comparison.worstPosition, 0)];
  const int64_t element = (worst - tensor->byteOffset) / width;
  return {Verdict::Mismatch,
          fmt::format("element {} of {} is {:.7g} and should be {:.7g}", element, tensor->name,
                      comparison.worstActual, comparison.worstExpected),
          tensor->name,
          element,
          comparison.worstActual,
          comparison.worstExpected,
          kernel_.lines[ours.touchAt(worst).line]};
}

std::optional<ResultCheck> Examination::judgeResultsOf(const Launch& recorded) {
  const auto hasResults = [](const Storage& ours, const Storage& theirs) {
    return ours.before && theirs.after && ours.bytes == theirs.bytes;
  };
  if (!std::ranges::equal(launch_.storages, recorded.storages, hasResults)) return std::nullopt;
  ResultCheck all{Verdict::Match};
  for (int storage = 0; storage < std::ssize(launch_.storages); ++storage) {
    ResultCheck check = judgeStorage(storage, recorded.storages[storage].after->view());
    if (check.verdict == Verdict::Mismatch && doubt().empty()) return check;
    if (check.verdict == Verdict::Mismatch)
      return ResultCheck{Verdict::Undecided, check.explanation + ", but " + doubt()};
    if (check.verdict == Verdict::Undecided) all = std::move(check);
  }
  return all;
}

std::vector<Tensor> Examination::outputs(Rounding rounding) const {
  // On several cores, atomic sums would round differently each time.
  const Order order = kernel_.hasAtomics ? Order::Forwards : Order::EdgesFirst;
  const bool isOther = rounding != Rounding::AsDeclared || kernel_.hasAtomics;
  const Run other = isOther ? interpret(launch_, kernel_, {rounding, order, seconds_}) : Run();
  const Run& run = isOther ? other : rounded_;
  if (!launch_.hasAllValues() || run.programs < programsIn(launch_.grid) || !run.observations.gaps.empty())
    throw InputError({}, "the outputs are not known unless every tensor has values and every program is run");
  std::vector<Tensor> tensors(launch_.arguments.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const LaunchArgument& tensor = launch_.arguments[i];
    if (!tensor.isTensor() || !kernel_.parameters[i].mayBeWritten) continue;
    tensors[i] =
        elementsAt(tensor.byteOffsets(), tensor.type.dtype, bytesOf(run.memory->buffers[tensor.storage]))
            .reinterpreted(tensor.type);
  }
  return tensors;
}

std::vector<std::pair<Location, int64_t>> Examination::alignments() const {
  std::vector<std::pair<Location, int64_t>> found;
  const Run run = interpret(launch_, kernel_, {.seconds = seconds_, .measuresAlignment = true});
  for (const auto& [line, bytes] : run.observations.alignments)
    found.emplace_back(kernel_.lines[line], bytes);
  return found;
}

}  // namespace reprokit::triton
