// Attention and its gradients, without the scores in memory.
#include <cmath>
#include <numbers>

#include "compiler/codegen/scalar_ops.h"
#include "compiler/codegen/schedules.h"
#include "compiler/codegen/score_tiles.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;
using namespace attending;
using prims::Combiner;

// Keeps a running maximum and sum for each query.
class AttentionEmitter {
 public:
  AttentionEmitter(IrWriter& ir, PointEmitter& points, const Kernel& kernel)
      : ir_(ir),
        kernel_(kernel),
        tiles_(ir, points, kernel),
        largest_(ir, IrValues(2, ir.real(-INFINITY))),
        totals_(ir, IrValues(2, ir.real(0))),
        output_(tiles_.zeroSums()) {}

  void emit() {
    tiles_.forEachTile([&](const ScoreTiles::Tile& tile) {
      factor_ = tile.factor;
      const IrValues weights = weigh(tile.scores);
      tiles_.accumulate(output_, weights, tile.columnValues);
    });
    const IrValues largest = largest_.get();
    IrValues reciprocals;
    IrValues logSums;
    for (Value* part : totals_.get()) {
      Value* total = acrossRow(part, Combiner::Add);
      reciprocals.push_back(ir_.CreateSelect(ir_.CreateFCmpOEQ(total, ir_.real(0)), ir_.real(0),
                                             ir_.CreateFDiv(ir_.real(1), total)));
      if (kernel_.stores.size() > 1)
        logSums.push_back(ir_.CreateFMA(largest[logSums.size()], ir_.real(factor_),
                                        emitOp(ir_, prims::Op::Log, DType::F32, DType::F32, {total})));
    }
    tiles_.storeRows(kernel_.stores[0], timesRows(output_.get(), reciprocals));
    if (!logSums.empty()) tiles_.storePerRow(kernel_.stores[1], logSums);
  }

 private:
  Value* acrossRow(Value* value, Combiner combiner) {
    for (const int mask : {1, 2})
      value = emitCombine(ir_, combiner, DType::F32, value, ir_.exchange(value, mask));
    return value;
  }

  IrValues timesRows(IrValues sums, const IrValues& factors) {
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = ir_.CreateFMul(sums[i], factors[TensorCores::rowHalfOf(i)]);
    return sums;
  }

  // Merges a thread's part of each row, pairwise so that the steps do not wait for each other.
  IrValues foldRows(const IrValues& starts, const IrValues& values, Combiner combiner) {
    IrValues folded;
    for (const int half : {0, 1}) {
      IrValues terms{starts[half]};
      for (size_t i = 0; i < values.size(); ++i)
        if (TensorCores::rowHalfOf(i) == half) terms.push_back(values[i]);
      for (size_t next = 0; next + 1 < terms.size(); next += 2)
        terms.push_back(combiner == Combiner::Max ? ir_.CreateMaximum(terms[next], terms[next + 1])
                                                  : ir_.CreateFAdd(terms[next], terms[next + 1]));
      folded.push_back(terms.back());
    }
    return folded;
  }

  Value* inAnyLane(Value* condition) { return ir_.CreateIsNotNull(ir_.lanesWhere(condition)); }

  // (score - shift) * factor. One instruction does that, unless a shift is so large that its own product
  // would be rounded by more than the weights can bear, or overflow as a mask of the lowest float does.
  IrValues exponents(const IrValues& scores, const IrValues& shifts, Value* factor) {
    constexpr double kLargestScaledShift = 128;
    IrValues offsets;
    Value* isLarge = ir_.getFalse();
    for (Value* shift : shifts) {
      Value* size = ir_.CreateUnaryIntrinsic(
          llvm::Intrinsic::fabs, offsets.emplace_back(ir_.CreateFMul(ir_.CreateFNeg(shift), factor)));
      isLarge = ir_.CreateOr(isLarge, ir_.CreateFCmpUGT(size, ir_.real(kLargestScaledShift)));
    }
    isLarge = inAnyLane(isLarge);
    IrValues result = ir_.changedWhen(isLarge, scores, [&] {
      IrValues shifted;
      for (size_t i = 0; i < scores.size(); ++i)
        shifted.push_back(ir_.CreateFSub(scores[i], shifts[TensorCores::rowHalfOf(i)]));
      return shifted;
    });
    for (Value*& offset : offsets) offset = ir_.CreateSelect(isLarge, ir_.real(0), offset);
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = ir_.CreateFMA(result[i], factor, offsets[TensorCores::rowHalfOf(i)]);
    return result;
  }

  // Brings the running sums to the new maximum, and returns the tile's weights.
  IrValues weigh(IrValues scores) {
    const IrValues before = largest_.get();
    IrValues now = foldRows(before, scores, Combiner::Max);
    IrValues shifts;
    for (Value*& largest : now) {
      largest = acrossRow(largest, Combiner::Max);
      shifts.push_back(
          ir_.CreateSelect(ir_.CreateFCmpOEQ(largest, ir_.real(-INFINITY)), ir_.real(0), largest));
    }
    largest_.set(now);
    Value* toBase2 = ir_.real(std::numbers::log2e * factor_);
    IrValues decays;
    for (const int half : {0, 1})
      decays.push_back(tiles_.exp2(ir_.CreateFMul(ir_.CreateFSub(before[half], shifts[half]), toBase2)));
    scores = exponents(scores, shifts, toBase2);
    for (Value*& score : scores) score = tiles_.exp2(score);
    const IrValues totals = totals_.get();
    totals_.set(foldRows({ir_.CreateFMul(totals[0], decays[0]), ir_.CreateFMul(totals[1], decays[1])}, scores,
                         Combiner::Add));
    // After the first tiles, a maximum rarely changes.
    Value* decayed =
        ir_.CreateOr(ir_.CreateFCmpUNE(decays[0], ir_.real(1)), ir_.CreateFCmpUNE(decays[1], ir_.real(1)));
    ir_.when(inAnyLane(decayed), [&] { output_.set(timesRows(output_.get(), decays)); });
    return scores;
  }

  IrWriter& ir_;
  const Kernel& kernel_;
  ScoreTiles tiles_;
  IrWriter::Variables largest_, totals_, output_;
  double factor_ = 1;
};

// The weights follow from the saved sums, so the tiles do not depend on each other.
void emitGradient(IrWriter& ir, PointEmitter& points, const Kernel& kernel) {
  ScoreTiles tiles(ir, points, kernel);
  std::vector<IrWriter::Variables> gradients;
  for (size_t i = 0; i < kernel.stores.size(); ++i) gradients.push_back(tiles.zeroSums());
  tiles.forEachTile([&](ScoreTiles::Tile& tile) {
    IrValues weights = points.evaluate(tile.points, kernel.inputs[kLogSum]);
    for (size_t i = 0; i < weights.size(); ++i)
      weights[i] = tiles.exp2(
          ir.CreateFMul(ir.CreateFMA(tile.scores[i], ir.real(tile.factor), ir.CreateFNeg(weights[i])),
                        ir.real(std::numbers::log2e)));
    if (gradients.size() > 1) tiles.accumulate(gradients[1], weights, tile.columnValues);
    const IrValues rowSums = points.evaluate(tile.points, kernel.inputs[kRowSum]);
    IrValues ofScores = tiles.valueProducts(tile);
    for (size_t i = 0; i < ofScores.size(); ++i)
      ofScores[i] = ir.CreateFMul(weights[i], ir.CreateFSub(ofScores[i], rowSums[i]));
    tiles.accumulate(gradients[0], ofScores, tile.columns);
  });
  IrValues scaled = gradients[0].get();
  for (Value*& sum : scaled) sum = ir.CreateFMul(sum, ir.real(kernel.routine.attention.scale));
  tiles.storeRows(kernel.stores[0], scaled);
  if (gradients.size() > 1) tiles.storeRows(kernel.stores[1], gradients[1].get());
}

}  // namespace

LaunchShape attentionLaunchShape(const Kernel& kernel) { return ScoreTiles::launchShape(kernel); }

void emitAttentionKernel(IrWriter& ir, PointEmitter& points, const Kernel& kernel) {
  if (kernel.routine.kind == prims::Routine::Kind::Attention)
    AttentionEmitter(ir, points, kernel).emit();
  else
    emitGradient(ir, points, kernel);
}

}  // namespace reprokit::codegen
