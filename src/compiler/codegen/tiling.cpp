#include "compiler/codegen/tiling.h"

#include <algorithm>
#include <bit>

namespace reprokit::codegen {
namespace {

using namespace fusion;

constexpr int kVectorBytes = 16;
constexpr int kMostLanes = 8;
constexpr int kBlockThreads = 256;
constexpr int kMostThreads = 1024;
// About what a large GPU runs at once. Work is only bundled into fewer threads while this many remain.
constexpr int64_t kBusyThreads = 1 << 17;
// Unrolling stops at this many scalar operations per thread, for the sake of registers and compile time.
constexpr int64_t kUnrollBudget = 1200;
constexpr int64_t kPointsInRegisters = 32;
constexpr int64_t kPointsBeyondCache = 1 << 25;

struct Access {
  const IndexExpr* position;
  int width;
  double bytes;
  bool isStore;
};

std::vector<Access> accessesOf(const Kernel& kernel) {
  std::vector<Access> accesses;
  const auto add = [&](int index, const IndexExpr& position, bool isStore) {
    const Kernel::Argument& argument = kernel.arguments[index];
    const int width = byteWidth(argument.dtype);
    accesses.push_back(
        {&position, width,
         static_cast<double>(std::min(argument.elements, elementCount(kernel.extents))) * width, isStore});
  };
  for (const Scalar& scalar : kernel.scalars)
    if (scalar.kind == Scalar::Kind::Load) add(scalar.argument, scalar.index, false);
  for (const Store& store : kernel.stores) add(store.argument, store.position, true);
  return accesses;
}

double bytesContiguousAlong(const std::vector<Access>& accesses, int variable) {
  double bytes = 0;
  for (const Access& access : accesses)
    bytes += std::abs(access.position->firstStep(variable)) == 1 ? access.bytes : 0;
  return bytes;
}

// Enough lanes to fill a vector with the narrowest of the large operands.
int lanesFor(const std::vector<Access>& accesses) {
  const double largest = std::ranges::max(accesses, {}, &Access::bytes).bytes;
  int width = kVectorBytes;
  for (const Access& access : accesses)
    if (access.bytes >= largest / 4) width = std::min(width, access.width);
  return std::min(kVectorBytes / width, kMostLanes);
}

// The largest power of two up to `limit` that divides `size`.
int powerOfTwoIn(int64_t size, int64_t limit) {
  return static_cast<int>(
      std::min<int64_t>(size & -size, std::bit_floor<uint64_t>(std::max<int64_t>(limit, 1))));
}

int threadsFor(int64_t items, int limit) {
  return static_cast<int>(std::min<uint64_t>(std::bit_ceil<uint64_t>(items), limit));
}

int64_t mostPoints(const Kernel& kernel) { return kUnrollBudget / std::ssize(kernel.scalars); }

// Math functions take many registers for each point, which leaves room for few blocks.
int64_t costOf(const Kernel& kernel) {
  int64_t cost = 0;
  for (const Scalar& scalar : kernel.scalars)
    cost += scalar.kind == Scalar::Kind::Apply ? prims::info(scalar.op).cost : 1;
  return cost;
}

bool tileTransposed(const Kernel& kernel, const std::vector<Access>& accesses, Tiling& tiling) {
  const int64_t outer = kernel.extents[kOuter];
  for (const Access& access : accesses) {
    if (access.isStore || access.bytes < static_cast<double>(outer) ||
        std::abs(access.position->firstStep(kOuter)) <= 1)
      continue;
    for (const auto& [atom, coefficient] : access.position->terms()) {
      if (coefficient != 1 || atom->kind != Atom::Kind::Digit || atom->inner != kernel.variable(kOuter))
        continue;
      if (atom->divisor == 1 || outer % (atom->divisor * atom->extent) != 0) continue;
      const int64_t points = std::min(mostPoints(kernel), 8 * outer / kBusyThreads);
      tiling.crossStep = atom->divisor;
      tiling.crossSize = atom->extent;
      tiling.outerLanes = powerOfTwoIn(tiling.crossStep, std::min<int64_t>(lanesFor(accesses), points));
      tiling.repeats = powerOfTwoIn(
          tiling.crossSize,
          std::min<int64_t>({kVectorBytes / access.width, kMostLanes, points / tiling.outerLanes}));
      const int64_t across = tiling.crossStep / tiling.outerLanes;
      const int64_t down = tiling.crossSize / tiling.repeats;
      tiling.patchHeight = threadsFor(down, kWarpSize / threadsFor(across, 4));
      tiling.patchWidth = threadsFor(across, kWarpSize / tiling.patchHeight);
      tiling.slots = outer / (tiling.crossStep * tiling.crossSize) * ceilDivide(across, tiling.patchWidth) *
                     tiling.patchWidth * ceilDivide(down, tiling.patchHeight) * tiling.patchHeight;
      return true;
    }
  }
  return false;
}

Tiling tileElementwise(const Kernel& kernel, const std::vector<Access>& accesses) {
  const int64_t outer = kernel.extents[kOuter];
  Tiling tiling{.slotsPerBlock = kBlockThreads};
  if (tileTransposed(kernel, accesses, tiling)) return tiling;
  tiling.outerLanes = powerOfTwoIn(
      outer, std::min<int64_t>({lanesFor(accesses), mostPoints(kernel), 8 * outer / kBusyThreads}));
  // Repeats put more loads in flight, and share whatever is computed per channel.
  const int64_t groups = outer / tiling.outerLanes;
  tiling.repeats = powerOfTwoIn(
      groups,
      std::min<int64_t>({4, kUnrollBudget / costOf(kernel) / tiling.outerLanes, groups / kBusyThreads}));
  tiling.slots = groups / tiling.repeats;
  return tiling;
}

Tiling tileRows(const Kernel& kernel, const std::vector<Access>& accesses) {
  const int64_t outer = kernel.extents[kOuter];
  const int64_t inner = kernel.extents[kInner];
  Tiling tiling{.slots = outer,
                .innerLanes = powerOfTwoIn(inner, std::min<int64_t>(lanesFor(accesses), mostPoints(kernel)))};
  const int64_t groups = inner / tiling.innerLanes;
  // Few rows get more threads each.
  const int64_t wanted =
      std::clamp<int64_t>(std::min(outer * inner / kBusyThreads, mostPoints(kernel)), tiling.innerLanes, 16);
  tiling.innerThreads = threadsFor(ceilDivide(inner, wanted * 3 / 2), kMostThreads);
  const int64_t points = ceilDivide(groups, tiling.innerThreads) * tiling.innerLanes;
  // Such a row has a multiprocessor to itself, and narrow elements then take too few bytes to hide its
  // arithmetic.
  const bool crowdsOutOthers =
      tiling.innerThreads == kMostThreads && tiling.innerLanes == kMostLanes && points > 2 * kMostLanes;
  if (!crowdsOutOthers &&
      points <= std::min(kPointsInRegisters, std::max<int64_t>(2 * mostPoints(kernel), tiling.innerLanes))) {
    tiling.chunksPerRound = 0;
  } else {
    tiling.innerThreads = std::min(tiling.innerThreads, kMostThreads / 2);
    tiling.streamsLastPass =
        outer * inner >= kPointsBeyondCache && std::ranges::max(reductionDepths(kernel)) > 0;
    tiling.chunksPerRound = static_cast<int>(
        std::clamp<int64_t>(std::min<int64_t>(mostPoints(kernel), 16) / tiling.innerLanes, 1, 4));
  }
  tiling.sharersAreNeighbours = tiling.innerThreads <= kWarpSize;
  tiling.slotsPerBlock = tiling.sharersAreNeighbours ? kBlockThreads / 2 / tiling.innerThreads : 1;
  return tiling;
}

Tiling tileColumns(const Kernel& kernel, const std::vector<Access>& accesses) {
  const int64_t outer = kernel.extents[kOuter];
  const int64_t inner = kernel.extents[kInner];
  Tiling tiling{.outerLanes = powerOfTwoIn(
                    outer, std::min<int64_t>({lanesFor(accesses), mostPoints(kernel), outer / 4096}))};
  tiling.slots = outer / tiling.outerLanes;
  const int64_t sharers = std::min(ceilDivide(kBusyThreads, tiling.slots), ceilDivide(inner, 4));
  tiling.innerThreads = threadsFor(sharers, kBlockThreads / threadsFor(tiling.slots, kWarpSize / 2));
  tiling.slotsPerBlock =
      std::min(kBlockThreads / tiling.innerThreads, tiling.innerThreads > 1 ? kWarpSize : kBlockThreads);
  tiling.chunksPerRound = static_cast<int>(std::clamp<int64_t>(mostPoints(kernel) / tiling.outerLanes, 1, 4));
  return tiling;
}

}  // namespace

Tiling tileForGpu(const Kernel& kernel) {
  Tiling perThread{.slots = kernel.extents[kOuter], .slotsPerBlock = kBlockThreads / 2};
  if (kernel.kind == Kernel::Kind::Scatter) return perThread;
  const std::vector<Access> accesses = accessesOf(kernel);
  if (kernel.kind == Kernel::Kind::Scan) {
    // A thread walks its row alone, so it has to move whole sectors at a time.
    perThread.innerLanes =
        powerOfTwoIn(kernel.extents[kInner], std::min<int64_t>(lanesFor(accesses), mostPoints(kernel)));
    perThread.chunksPerRound = powerOfTwoIn(8, mostPoints(kernel) / perThread.innerLanes);
    return perThread;
  }
  if (kernel.extents[kInner] == 1) return tileElementwise(kernel, accesses);
  const bool byRows = bytesContiguousAlong(accesses, kInner) >= bytesContiguousAlong(accesses, kOuter);
  return byRows ? tileRows(kernel, accesses) : tileColumns(kernel, accesses);
}

Tiling tileForCpu(const Kernel& kernel) {
  Tiling tiling{.slots = kernel.extents[kOuter]};
  if (kernel.kind != Kernel::Kind::Loop || !isWorthOptimizing(kernel)) return tiling;
  // Neighbouring lanes share their index arithmetic, and LLVM turns them into vectors.
  const std::vector<Access> accesses = accessesOf(kernel);
  const int64_t lanes = std::min<int64_t>(kMostLanes, mostPoints(kernel));
  if (kernel.extents[kInner] > 1 &&
      bytesContiguousAlong(accesses, kInner) >= bytesContiguousAlong(accesses, kOuter))
    tiling.innerLanes = powerOfTwoIn(kernel.extents[kInner], lanes);
  else
    tiling.outerLanes = powerOfTwoIn(tiling.slots, lanes);
  tiling.slots /= tiling.outerLanes;
  return tiling;
}

bool isWorthOptimizing(const Kernel& kernel) {
  constexpr int64_t kPoints = 1 << 19;
  return elementCount(kernel.extents) >= kPoints;
}

std::vector<int> reductionDepths(const Kernel& kernel) {
  std::vector<int> depths;
  for (const Scalar& scalar : kernel.scalars) {
    int depth = 0;
    forEachInput(scalar, [&](ScalarId input) { depth = std::max(depth, depths[input]); });
    depths.push_back(depth + (scalar.kind == Scalar::Kind::Reduce ? 1 : 0));
  }
  return depths;
}

}  // namespace reprokit::codegen
