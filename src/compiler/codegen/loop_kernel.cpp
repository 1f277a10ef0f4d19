// Elementwise kernels, reductions along rows and columns, scatters and scans, for both targets.
#include <algorithm>

#include "compiler/codegen/scalar_ops.h"
#include "compiler/codegen/schedules.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;

class SlotEmitter {
 public:
  SlotEmitter(IrWriter& ir, PointEmitter& points, const Kernel& kernel, const Tiling& tiling, Value* sharer)
      : ir_(ir), points_(points), kernel_(kernel), tiling_(tiling), sharer_(sharer) {}

  void emit(const IndexExpr& slot) {
    if (tiling_.crossStep > 0) return emitPatch(slot);
    for (int repeat = 0; repeat < tiling_.repeats; ++repeat)
      addOuterLanes((slot + repeat * tiling_.slots) * tiling_.outerLanes);
    if (kernel_.kind == Kernel::Kind::Scan) return emitScan();
    if (kernel_.extents[kInner] == 1) return emitStores(outer_, false);

    planInnerPoints();
    const std::vector<int> depths = reductionDepths(kernel_);
    const int deepest = std::ranges::max(depths);
    for (int depth = 0; depth <= deepest; ++depth) emitPass(depths, depth);
    for (const Store& store : kernel_.stores)
      if (!isInner(store)) points_.evaluate(outer_, store.value);
    ir_.when(tiling_.innerThreads > 1 ? ir_.CreateIsNull(sharer_) : nullptr,
             [&] { emitStores(outer_, false); });
  }

 private:
  // A reduction that is under way, with a running value for each outer point.
  struct Accumulator {
    ScalarId id;
    prims::Combiner combiner;
    DType dtype;
    std::vector<IrWriter::Variable> running;
  };

  static bool isInner(const Store& store) { return store.position.dependsOn(kInner); }

  void addOuterLanes(const IndexExpr& first) {
    for (int lane = 0; lane < tiling_.outerLanes; ++lane) outer_.points.push_back({{first + lane, 0}});
  }

  // All values come before the first store, so that their loads can be in flight together.
  void emitStores(Batch& batch, bool inner) {
    for (const Store& store : kernel_.stores)
      if (isInner(store) == inner) points_.evaluate(batch, store.value);
    for (const Store& store : kernel_.stores)
      if (isInner(store) == inner) points_.store(batch, store);
  }

  void emitPatch(const IndexExpr& slot) {
    const int64_t across = tiling_.crossStep / tiling_.outerLanes;
    const int64_t down = tiling_.crossSize / tiling_.repeats;
    const Shape shape{kernel_.extents[kOuter] / (tiling_.crossStep * tiling_.crossSize),
                      ceilDivide(down, tiling_.patchHeight), ceilDivide(across, tiling_.patchWidth),
                      tiling_.patchHeight, tiling_.patchWidth};
    const Coordinates at = delinearize(slot, shape, {0, 1, 2, 3, 4});
    const IndexExpr x = at[2] * tiling_.patchWidth + at[4];
    const IndexExpr y = at[1] * tiling_.patchHeight + at[3];
    ir_.when(ir_.both(points_.isBelow(x, across), points_.isBelow(y, down)), [&] {
      const IndexExpr column = points_.bind(points_.valueOf(x), across) * tiling_.outerLanes;
      const IndexExpr row = points_.bind(points_.valueOf(at[0]), shape[0]) * tiling_.crossSize +
                            points_.bind(points_.valueOf(y), down) * tiling_.repeats;
      for (int repeat = 0; repeat < tiling_.repeats; ++repeat)
        addOuterLanes((row + repeat) * tiling_.crossStep + column);
      emitStores(outer_, false);
    });
  }

  void addInnerLanes(Batch& batch, const IndexExpr& group, Value* active) {
    for (size_t parent = 0; parent < outer_.points.size(); ++parent)
      for (int lane = 0; lane < tiling_.innerLanes; ++lane)
        batch.points.push_back({{outer_.points[parent].variables[kOuter], group * tiling_.innerLanes + lane},
                                active,
                                static_cast<int>(parent)});
  }

  // The inner points are whole rounds of a loop, and then a tail whose values stay in registers between
  // passes.
  void planInnerPoints() {
    const int64_t groups = kernel_.extents[kInner] / tiling_.innerLanes;
    const int64_t perRound = int64_t{tiling_.innerThreads} * tiling_.chunksPerRound;
    rounds_ = perRound == 0 ? 0 : groups / perRound;
    sharerIndex_ = points_.bind(sharer_, tiling_.innerThreads);
    for (int64_t first = rounds_ * perRound; first < groups; first += tiling_.innerThreads) {
      const int64_t left = groups - first;
      addInnerLanes(tail_, (left < tiling_.innerThreads ? points_.bind(sharer_, left) : sharerIndex_) + first,
                    points_.isBelow(sharerIndex_, left));
    }
  }

  void forEachRound(const std::function<void(Batch&)>& visit) {
    if (rounds_ == 0) return;
    Value* count = points_.valueOf(rounds_);
    ir_.forRange(IrWriter::like(count, 0), count, [&](Value* round) {
      points_.scoped([&] {
        Batch batch{.parent = &outer_};
        const IndexExpr firstChunk = points_.bind(round, rounds_) * tiling_.chunksPerRound;
        for (int chunk = 0; chunk < tiling_.chunksPerRound; ++chunk)
          addInnerLanes(batch, (firstChunk + chunk) * tiling_.innerThreads + sharerIndex_, nullptr);
        visit(batch);
      });
    });
  }

  Accumulator startAccumulator(ScalarId id) {
    const Scalar& reduce = kernel_.scalars[id];
    // One CPU thread adds up a whole row, which in f32 would lose more than a GPU's tree does.
    const bool widen = !ir_.isGpu() && reduce.dtype == DType::F32 && reduce.combiner == prims::Combiner::Add;
    Accumulator accumulator{id, reduce.combiner, widen ? DType::F64 : reduce.dtype, {}};
    for (size_t i = 0; i < outer_.points.size(); ++i)
      accumulator.running.emplace_back(ir_, emitIdentity(ir_, reduce.combiner, accumulator.dtype));
    points_.hoist(outer_, reduce.operands[0]);
    return accumulator;
  }

  void accumulate(const Accumulator& accumulator, Batch& batch) {
    const Scalar& reduce = kernel_.scalars[accumulator.id];
    const IrValues& terms = points_.evaluate(batch, reduce.operands[0]);
    std::vector<IrValues> byOuterPoint(outer_.points.size());
    for (size_t i = 0; i < terms.size(); ++i) {
      Value* active = batch.points[i].active;
      byOuterPoint[batch.points[i].parent].push_back(
          active == nullptr
              ? terms[i]
              : ir_.CreateSelect(active, terms[i], emitIdentity(ir_, reduce.combiner, reduce.dtype)));
    }
    for (size_t i = 0; i < byOuterPoint.size(); ++i) {
      Value* total = emitConvert(ir_, combineAll(reduce, byOuterPoint[i]), reduce.dtype, accumulator.dtype);
      accumulator.running[i].set(
          emitCombine(ir_, reduce.combiner, accumulator.dtype, accumulator.running[i].get(), total));
    }
  }

  Value* combineAll(const Scalar& reduce, IrValues terms) {
    for (size_t next = 0; next + 1 < terms.size(); next += 2)
      terms.push_back(emitCombine(ir_, reduce.combiner, reduce.dtype, terms[next], terms[next + 1]));
    return terms.back();
  }

  IrValues totalsOf(const Accumulator& accumulator) {
    IrValues totals;
    for (const IrWriter::Variable& running : accumulator.running)
      totals.push_back(
          emitConvert(ir_, running.get(), accumulator.dtype, kernel_.scalars[accumulator.id].dtype));
    return totals;
  }

  // One sweep over the inner points: the stores that `depth` finished reductions allow, and the next
  // reductions.
  void emitPass(const std::vector<int>& depths, int depth) {
    std::vector<Accumulator> accumulators;
    for (ScalarId id = 0; id < std::ssize(depths); ++id)
      if (kernel_.scalars[id].kind == Scalar::Kind::Reduce && depths[id] == depth + 1)
        accumulators.push_back(startAccumulator(id));
    std::vector<const Store*> stores;
    for (const Store& store : kernel_.stores)
      if (isInner(store) && depths[store.value] == depth)
        points_.hoist(outer_, stores.emplace_back(&store)->value);
    if (accumulators.empty() && stores.empty()) return;

    const auto sweep = [&](Batch& batch) {
      for (const Accumulator& accumulator : accumulators) accumulate(accumulator, batch);
      for (const Store* store : stores) points_.evaluate(batch, store->value);
      for (const Store* store : stores) points_.store(batch, *store);
    };
    points_.setStreaming(tiling_.streamsLastPass && accumulators.empty());
    forEachRound(sweep);
    points_.setStreaming(false);
    if (!tail_.points.empty()) sweep(tail_);
    for (const Accumulator& accumulator : accumulators)
      points_.define(outer_, accumulator.id,
                     combineSharers(kernel_.scalars[accumulator.id], totalsOf(accumulator)));
  }

  void combineInWarp(const Scalar& reduce, IrValues& values, int firstMask, int endMask) {
    for (int mask = firstMask; mask < endMask; mask *= 2)
      for (Value*& value : values)
        value = emitCombine(ir_, reduce.combiner, reduce.dtype, value, ir_.exchange(value, mask));
  }

  // Leaves every thread of a slot with the same totals.
  IrValues combineSharers(const Scalar& reduce, IrValues values) {
    if (tiling_.innerThreads == 1) return values;
    const int width = tiling_.slotsPerBlock;
    if (tiling_.sharersAreNeighbours) {
      combineInWarp(reduce, values, 1, tiling_.innerThreads);
      return values;
    }
    combineInWarp(reduce, values, width, kWarpSize);
    const int warps = tiling_.threadsPerBlock() / kWarpSize;
    if (warps == 1) return values;

    // Each warp leaves a cell per slot and outer point. The sharers within a warp then split the warps
    // between them.
    if (cells_ == nullptr)
      cells_ = ir_.sharedArray(ir_.getInt64Ty(), std::ssize(values) * warps * width);
    else
      ir_.barrier();
    llvm::Type* type = bitsType(ir_, reduce.dtype);
    const IndexExpr thread = points_.bind(ir_.threadIndex(), tiling_.threadsPerBlock());
    const auto cell = [&](size_t point, const IndexExpr& warp) {
      return ir_.CreateGEP(
          type, cells_,
          points_.valueOf((warp + static_cast<int64_t>(point) * warps) * width + thread % width));
    };
    ir_.when(points_.isBelow(thread % kWarpSize, width), [&] {
      points_.scoped([&] {
        for (size_t point = 0; point < values.size(); ++point)
          ir_.CreateStore(toBits(ir_, values[point], reduce.dtype), cell(point, thread / kWarpSize));
      });
    });
    ir_.barrier();
    const int readers = std::min(kWarpSize / width, warps);
    for (size_t point = 0; point < values.size(); ++point) {
      IrValues parts;
      for (int warp = 0; warp < warps; warp += readers)
        parts.push_back(
            fromBits(ir_, ir_.CreateLoad(type, cell(point, thread / width % readers + warp)), reduce.dtype));
      values[point] = combineAll(reduce, parts);
    }
    combineInWarp(reduce, values, width, width * readers);
    return values;
  }

  void emitScan() {
    const auto found = std::ranges::find(kernel_.scalars, Scalar::Kind::Reduce, &Scalar::kind);
    const auto id = static_cast<ScalarId>(found - kernel_.scalars.begin());
    const Accumulator accumulator = startAccumulator(id);
    const Store& store = kernel_.stores[0];
    planInnerPoints();
    const auto advance = [&](Batch& batch) {
      const IrWriter::Variable& running = accumulator.running[0];
      IrValues totals;
      for (Value* term : points_.evaluate(batch, found->operands[0])) {
        running.set(emitCombine(ir_, found->combiner, accumulator.dtype, running.get(),
                                emitConvert(ir_, term, found->dtype, accumulator.dtype)));
        totals.push_back(emitConvert(ir_, totalsOf(accumulator)[0], found->dtype,
                                     kernel_.arguments[store.argument].dtype));
      }
      points_.store(batch, store, totals);
    };
    forEachRound(advance);
    if (!tail_.points.empty()) advance(tail_);
  }

  IrWriter& ir_;
  PointEmitter& points_;
  const Kernel& kernel_;
  const Tiling& tiling_;
  Value* sharer_;
  IndexExpr sharerIndex_;
  Batch outer_;
  Batch tail_{.parent = &outer_};
  int64_t rounds_ = 0;
  Value* cells_ = nullptr;
};

}  // namespace

void emitSlot(IrWriter& ir, PointEmitter& points, const Kernel& kernel, const Tiling& tiling, Value* slot,
              Value* sharer) {
  SlotEmitter(ir, points, kernel, tiling, sharer).emit(points.bind(slot, tiling.slots));
}

LaunchShape loopLaunchShape(const Kernel& kernel) {
  const Tiling tiling = tileForGpu(kernel);
  return {tiling.blocks(), tiling.threadsPerBlock()};
}

void emitLoopKernelForGpu(IrWriter& ir, PointEmitter& points, const Kernel& kernel) {
  const Tiling tiling = tileForGpu(kernel);
  const IndexExpr thread = points.bind(ir.threadIndex(), tiling.threadsPerBlock());
  const IndexExpr slot =
      points.bind(ir.blockIndex(), tiling.blocks()) * tiling.slotsPerBlock +
      (tiling.sharersAreNeighbours ? thread / tiling.innerThreads : thread % tiling.slotsPerBlock);
  Value* sharer = points.valueOf(tiling.sharersAreNeighbours ? thread % tiling.innerThreads
                                                             : thread / tiling.slotsPerBlock);
  Value* exists = points.isBelow(slot, tiling.slots);
  Value* number = points.valueOf(slot);
  if (tiling.innerThreads == 1) {
    ir.when(exists, [&] { emitSlot(ir, points, kernel, tiling, number, sharer); });
    return;
  }
  // Shuffles and barriers need every thread, so those past the end do the last slot again.
  if (exists != nullptr) number = ir.CreateSelect(exists, number, IrWriter::like(number, tiling.slots - 1));
  emitSlot(ir, points, kernel, tiling, number, sharer);
}

}  // namespace reprokit::codegen
