// The two kernels of a radix sort's pass. A block takes one tile of a line, and has a thread for each digit.
#include "compiler/codegen/schedules.h"
#include "compiler/fusion/routines.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;
using namespace sorting;

constexpr int kWarps = kDigits / kWarpSize;

class DigitEmitter {
 public:
  DigitEmitter(IrWriter& ir, PointEmitter& points, const Kernel& kernel)
      : ir_(ir),
        points_(points),
        kernel_(kernel),
        tileSize_(kernel.routine.tile.columns),
        perThread_(tileSize_ / kDigits),
        thread_(points.bind(ir.threadIndex(), kDigits)),
        block_(points.bind(ir.blockIndex(), digitLaunchShape(kernel).blocks)),
        tile_(block_ % kernel.extents[kTile]),
        ownDigit_{{{at(0)}}} {
    // A warp takes a stretch of the tile, so that its order among equal digits is that of the places.
    for (int i = 0; i < perThread_; ++i) {
      const IndexExpr place =
          tile_ * tileSize_ + (thread_ / kWarpSize * perThread_ + i) * kWarpSize + thread_ % kWarpSize;
      elements_.points.push_back({at(place), points.isBelow(place, kernel.extents[kPlace])});
    }
    keys_ = points.evaluate(elements_, kernel.inputs[kKeys]);
    for (int i = 0; i < perThread_; ++i)
      if (Value* exists = elements_.points[i].active)
        keys_[i] = ir.CreateSelect(exists, keys_[i], IrWriter::like(keys_[i], -1));
  }

  void emitCounts() {
    Value* counts = ir_.sharedArray(ir_.getInt32Ty(), kDigits);
    write(counts, points_.valueOf(thread_), ir_.getInt32(0));
    ir_.barrier();
    for (Value* key : keys_)
      ir_.CreateAtomicRMW(llvm::AtomicRMWInst::Add, ir_.CreateGEP(ir_.getInt32Ty(), counts, digitOf(key)),
                          ir_.getInt32(1), llvm::Align(4), llvm::AtomicOrdering::Monotonic);
    ir_.barrier();
    points_.store(ownDigit_, kernel_.stores[0], {read(counts, points_.valueOf(thread_))});
  }

  // The tile is first sorted in shared memory, so that neighbouring threads write to neighbouring places.
  void emitSort() {
    const IrValues labels = points_.evaluate(elements_, kernel_.inputs[kLabels]);
    Value* starts = ir_.sharedArray(ir_.getInt32Ty(), kWarps * kDigits);
    Value* shifts = ir_.sharedArray(ir_.getInt32Ty(), kDigits);
    Value* sortedKeys = ir_.sharedArray(keys_[0]->getType(), tileSize_);
    Value* sortedLabels = ir_.sharedArray(ir_.getInt32Ty(), tileSize_);
    for (int warp = 0; warp < kWarps; ++warp)
      write(starts, points_.valueOf(thread_ + warp * kDigits), ir_.getInt32(0));
    ir_.barrier();
    const IrValues ranks = rankInWarp(starts);
    ir_.barrier();
    turnCountsIntoStarts(starts, shifts);
    ir_.barrier();
    for (int i = 0; i < perThread_; ++i) {
      Value* slot = ir_.CreateAdd(read(starts, cellOfWarp(keys_[i])), ranks[i]);
      write(sortedKeys, slot, keys_[i]);
      write(sortedLabels, slot, labels[i]);
    }
    ir_.barrier();
    Batch targets;
    std::array<IrValues, 2> results;
    for (int i = 0; i < perThread_; ++i) {
      const IndexExpr slot = thread_ + i * kDigits;
      results[0].push_back(read(sortedLabels, points_.valueOf(slot)));
      Value* key = results[1].emplace_back(read(sortedKeys, points_.valueOf(slot), keys_[0]->getType()));
      Value* place = ir_.CreateAdd(read(shifts, digitOf(key)), points_.valueOf(slot));
      targets.points.push_back({at(points_.bind(place, kernel_.extents[kPlace])),
                                points_.isBelow(tile_ * tileSize_ + slot, kernel_.extents[kPlace])});
    }
    for (size_t i = 0; i < kernel_.stores.size(); ++i)
      points_.store(targets, kernel_.stores[i], results.at(i));
  }

 private:
  std::vector<IndexExpr> at(const IndexExpr& place) const {
    return {block_ / kernel_.extents[kTile], place, tile_, thread_};
  }

  Value* read(Value* array, Value* index, llvm::Type* type = nullptr) {
    if (type == nullptr) type = ir_.getInt32Ty();
    return ir_.CreateLoad(type, ir_.CreateGEP(type, array, index));
  }
  void write(Value* array, Value* index, Value* value) {
    ir_.CreateStore(value, ir_.CreateGEP(value->getType(), array, index));
  }

  Value* digitOf(Value* key) {
    return ir_.CreateAnd(
        ir_.CreateZExtOrTrunc(ir_.CreateLShr(key, kernel_.routine.lowestBit), ir_.getInt32Ty()), kDigits - 1);
  }
  Value* cellOfWarp(Value* key) {
    return ir_.CreateAdd(points_.valueOf(thread_ / kWarpSize * kDigits), digitOf(key));
  }

  // For each key, how many before it in the warp's stretch have its digit. Leaves each digit's count.
  IrValues rankInWarp(Value* counts) {
    Value* earlierLanes =
        ir_.CreateSub(ir_.CreateShl(ir_.getInt32(1), points_.valueOf(thread_ % kWarpSize)), ir_.getInt32(1));
    const auto countOf = [&](Value* lanes) {
      return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes);
    };
    IrValues ranks;
    for (Value* key : keys_) {
      Value* equals = ir_.getInt32(~0U);
      for (int bit = 0; bit < kDigitBits; ++bit) {
        Value* isSet = ir_.CreateIsNotNull(ir_.CreateAnd(digitOf(key), 1 << bit));
        Value* lanes = ir_.lanesWhere(isSet);
        equals = ir_.CreateAnd(equals, ir_.CreateSelect(isSet, lanes, ir_.CreateNot(lanes)));
      }
      Value* cell = cellOfWarp(key);
      Value* before = read(counts, cell);
      ir_.warpBarrier();
      Value* earlier = ir_.CreateAnd(equals, earlierLanes);
      ir_.when(ir_.CreateIsNull(earlier),
               [&] { write(counts, cell, ir_.CreateAdd(before, countOf(equals))); });
      ir_.warpBarrier();
      ranks.push_back(ir_.CreateAdd(before, countOf(earlier)));
    }
    return ranks;
  }

  // The sum of `count` over the threads before this one.
  Value* sumOfEarlier(Value* count) {
    Value* earlier = ir_.getInt32(0);
    const auto addIf = [&](Value* condition, Value* term) {
      earlier = ir_.CreateAdd(earlier, ir_.CreateSelect(condition, term, ir_.getInt32(0)));
    };
    for (int mask = 1; mask < kWarpSize; mask *= 2) {
      Value* other = ir_.exchange(count, mask);
      addIf(ir_.CreateIsNotNull(points_.valueOf(thread_ / mask % 2)), other);
      count = ir_.CreateAdd(count, other);
    }
    Value* totals = ir_.sharedArray(ir_.getInt32Ty(), kWarps);
    Value* ownWarp = points_.valueOf(thread_ / kWarpSize);
    ir_.when(points_.isBelow(thread_ % kWarpSize, 1), [&] { write(totals, ownWarp, count); });
    ir_.barrier();
    for (int warp = 0; warp < kWarps - 1; ++warp)
      addIf(ir_.CreateICmpUGT(ownWarp, ir_.getInt32(warp)), read(totals, ir_.getInt32(warp)));
    return earlier;
  }

  // Also leaves, for each digit, how far its place in the line is from its place in the sorted tile.
  void turnCountsIntoStarts(Value* starts, Value* shifts) {
    IrValues ofEarlierWarps{ir_.getInt32(0)};
    for (int warp = 0; warp < kWarps; ++warp)
      ofEarlierWarps.push_back(
          ir_.CreateAdd(ofEarlierWarps.back(), read(starts, points_.valueOf(thread_ + warp * kDigits))));
    Value* inTile = sumOfEarlier(ofEarlierWarps.back());
    for (int warp = 0; warp < kWarps; ++warp)
      write(starts, points_.valueOf(thread_ + warp * kDigits), ir_.CreateAdd(inTile, ofEarlierWarps[warp]));
    const auto given = [&](Operand operand) {
      return points_.evaluate(ownDigit_, kernel_.inputs[operand])[0];
    };
    Value* ofEarlierTiles = ir_.CreateSub(given(kCountsUpToTile), ofEarlierWarps.back());
    Value* inLine = ir_.CreateAdd(sumOfEarlier(given(kCountsOfRow)), ofEarlierTiles);
    write(shifts, points_.valueOf(thread_), ir_.CreateSub(inLine, inTile));
  }

  IrWriter& ir_;
  PointEmitter& points_;
  const Kernel& kernel_;
  const int tileSize_, perThread_;
  const IndexExpr thread_, block_, tile_;
  Batch ownDigit_, elements_;
  IrValues keys_;
};

}  // namespace

LaunchShape digitLaunchShape(const Kernel& kernel) {
  return {kernel.extents[kLine] * kernel.extents[kTile], kDigits};
}

void emitDigitKernel(IrWriter& ir, PointEmitter& points, const Kernel& kernel) {
  DigitEmitter emitter(ir, points, kernel);
  if (kernel.routine.kind == prims::Routine::Kind::DigitCounts)
    emitter.emitCounts();
  else
    emitter.emitSort();
}

}  // namespace reprokit::codegen
