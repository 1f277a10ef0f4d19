// Which thread takes which points of a Loop, Scatter or Scan kernel.
#pragma once

#include "compiler/fusion/kernel.h"
#include "support/arithmetic.h"

namespace reprokit::codegen {

constexpr int kWarpSize = 32;

// The outer points are dealt out in slots. One thread takes a slot, or `innerThreads` of them share its inner
// points.
struct Tiling {
  int64_t slots = 1;
  int slotsPerBlock = 1;
  // A slot holds `outerLanes` neighbouring points, `repeats` times over, far apart.
  int outerLanes = 1;
  int repeats = 1;

  // Set when a load is contiguous along kOuter / crossStep % crossSize rather than along kOuter. The repeats
  // then are neighbours in that direction, and a warp covers a patch `patchWidth` slots wide, so that loads
  // and stores both move whole sectors.
  int64_t crossStep = 0;
  int64_t crossSize = 0;
  int patchWidth = 1;
  int patchHeight = 1;

  int innerThreads = 1;
  int innerLanes = 1;
  // Whether neighbouring threads share a slot. Otherwise they take neighbouring slots.
  bool sharersAreNeighbours = false;
  // Groups of `innerLanes` that a thread takes in one round of its loop; 0 if there is no loop, and all its
  // inner points stay in registers.
  int chunksPerRound = 1;
  // Rows that are read again must stay in the cache until then, so what the last pass touches should not.
  bool streamsLastPass = false;

  int threadsPerBlock() const { return slotsPerBlock * innerThreads; }
  int64_t blocks() const { return ceilDivide(slots, slotsPerBlock); }
};

Tiling tileForGpu(const fusion::Kernel& kernel);
Tiling tileForCpu(const fusion::Kernel& kernel);

// Whether optimising the kernel takes less time than it saves in one run on a CPU.
bool isWorthOptimizing(const fusion::Kernel& kernel);

// For each scalar, how many reductions must finish one after another before it is known.
std::vector<int> reductionDepths(const fusion::Kernel& kernel);

}  // namespace reprokit::codegen
