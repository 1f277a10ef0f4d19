#include "triton/machine.h"

#include <cmath>
#include <numeric>

namespace reprokit::triton {
namespace {

// Tiles start on a cache line, and those of equal size do not compete for the same sets.
int64_t padded(int64_t lanes) { return lanes < 8 ? lanes : (lanes + 15) / 8 * 8; }

bool isEarlier(const Triple& a, const Triple& b) {
  return std::tie(a[2], a[1], a[0]) < std::tie(b[2], b[1], b[0]);
}

}  // namespace

void Observations::merge(const Observations& other) {
  for (const auto& [key, finding] : other.findings)
    if (Finding& kept = findings.emplace(key, finding).first->second;
        isEarlier(finding.program, kept.program))
      kept = finding;
  strayUses.insert(other.strayUses.begin(), other.strayUses.end());
  doubts.insert(other.doubts.begin(), other.doubts.end());
  gaps.insert(other.gaps.begin(), other.gaps.end());
  for (const auto& [line, bytes] : other.alignments) {
    int64_t& worst = alignments.emplace(line, bytes).first->second;
    worst = std::min(worst, bytes);
  }
}

Machine::Machine(const Launch& launch, const Kernel& kernel, Memory& memory, Rounding rounding)
    : launch(launch), kernel(kernel), memory(memory), rounding(rounding) {
  int64_t largest = 8;
  int64_t total = 0;
  for (const int64_t size : kernel.tileSizes) {
    largest = std::max(largest, padded(size));
    total += padded(size) + 7;
  }
  lanes_ = Pages((total + 2 * largest) * sizeof(Lane));
  marks_ = Pages((total + 2 * largest) * sizeof(Mark));
  offsets = lanes_.as<Lane>();
  scratch = offsets + largest;
  int64_t used = 2 * largest;
  for (const int64_t size : kernel.tileSizes) {
    if (size >= 8) used = (used + 7) / 8 * 8;
    tiles_.push_back({lanes_.as<Lane>() + used, marks_.as<Mark>() + used, size});
    used += padded(size);
  }
  for (int i = 0; i < std::ssize(kernel.parameters); ++i) {
    const LaunchArgument& argument = launch.arguments[i];
    const DType dtype = kernel.parameters[i].dtype;
    Tile& tile = tiles_[kernel.parameters[i].tile];
    tile.origin = argument.isTensor() ? i : kNoOrigin;
    tile.lanes[0] = argument.isTensor() ? baseOf(i) + argument.byteOffset
                    : isFloat(dtype)    ? laneOf(roundTo(dtype, argument.real))
                                        : wrapTo(dtype, argument.integer);
  }
  run(kernel.prologue);
}

Triple Machine::programAt(int64_t index) const {
  const Triple& grid = launch.grid;
  return {index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]};
}

void Machine::runProgram(int64_t index) {
  programIndex = index;
  program = programAt(index);
  activeLanes = INT64_MAX;
  try {
    run(kernel.body);
  } catch (const Abandoned&) {
    doubt("some programs were not run to their end");
  }
}

void Machine::checkTime() {
  if (clock.seconds() < deadlineSeconds) return;
  observations.gaps.emplace("a program did not end in time");
  throw Abandoned();
}

Lane Machine::decide(int tile, uint32_t line) {
  const Mark mark = tiles_[tile].markAt(0);
  if ((mark & kUnknown) != 0) {
    observations.gaps.emplace("programs were left at a branch that depends on values which are not known");
    throw Abandoned();
  }
  if (mark != 0) reportUse(mark, false, line, "branches on");
  // The value is only our guess at what lies there.
  if ((mark & kStray) != 0) throw Abandoned();
  return tiles_[tile].lanes[0];
}

void Machine::report(FindingKind kind, Severity severity, uint32_t line, bool isWrite,
                     const std::function<void(Finding&)>& describe) {
  const auto [entry, isNew] = observations.findings.try_emplace({kind, severity, line, isWrite});
  if (!isNew && !isEarlier(program, entry->second.program)) return;
  entry->second = {.kind = kind,
                   .severity = severity,
                   .where = kernel.lines[line],
                   .program = program,
                   .isWrite = isWrite};
  describe(entry->second);
}

void Machine::reportUse(Mark mark, bool changesResult, uint32_t line, std::string_view use,
                        const std::function<void(Finding&)>& describe) {
  if ((mark & kStray) != 0) {
    observations.strayUses.emplace(mark & kLineBits, line);
    return;
  }
  if ((mark & (kMaskedOff | kZeroAssumed)) == 0) return;
  const bool isError = changesResult && (mark & kMaskedOff) != 0;
  const Severity severity = !isError                ? Severity::Suspicious
                            : (mark & kSpread) != 0 ? Severity::Harmful
                                                    : Severity::Unsound;
  report(FindingKind::MaskedValue, severity, mark & kLineBits, false, [&](Finding& finding) {
    if (describe) describe(finding);
    finding.message = fmt::format(
        "this load has a mask but no `other`, and at {} {} {} a value that depends on a masked-off "
        "element{}{}",
        nameLine(line, mark & kLineBits), describeProgram(program), use,
        finding.element ? fmt::format(" (element {} of {})", *finding.element, finding.argument) : "",
        isError ? "" : "; that is right only where such elements are 0");
  });
}

void Machine::doubt(const char* reason) {
  if (std::exchange(lastDoubt_, reason) != reason) observations.doubts.emplace(reason);
}

std::string Machine::nameLine(uint32_t line, uint32_t from) const {
  const Location& named = kernel.lines[line];
  return named.file == kernel.lines[from].file ? fmt::format("line {}", named.line) : named.str();
}

void Machine::round(DType dtype, Lane* lanes, int64_t count, double error) const {
  if (rounding == Rounding::Exact) return;
  if (rounding == Rounding::Opposite) error = -error;
  // Equal operands still give equal results, which a kernel may rely on.
  for (int64_t i = 0; rounding != Rounding::AsDeclared && error != 0 && dtype != DType::F64 && i < count; ++i)
    lanes[i] = laneOf(realOf(lanes[i]) * (scrambled(lanes[i]) >> 63 != 0 ? 1 + error : 1 - error));
  roundLanes(dtype, lanes, count);
}

}  // namespace reprokit::triton
