// Brings attention and its gradients into the form that their kernels take.
#include <algorithm>
#include <cmath>

#include "compiler/fusion/find_attention.h"
#include "compiler/fusion/layouts.h"
#include "compiler/fusion/legalize.h"
#include "compiler/fusion/masked_tiles.h"
#include "compiler/fusion/routines.h"
#include "compiler/fusion/shortcuts.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"
#include "support/arithmetic.h"

namespace reprokit::fusion {
namespace {

using namespace prims;
using namespace attending;

// About as many blocks as a large GPU runs at once.
constexpr int64_t kBusyBlocks = 256;

// The one width to which all heads are padded; 0 if no kernel takes them.
int64_t widthInKernel(const Values& heads, const PlanOptions& options) {
  constexpr int64_t kWidthStep = 16;
  int64_t width = 0;
  for (const Value& x : heads) {
    if (x.dtype() != heads[0].dtype() || x.elements() == 0) return 0;
    width = std::max(width, ceilDivide(x.size(3), kWidthStep) * kWidthStep);
  }
  // Some earlier GPUs give a block only 99 kB of shared memory.
  return usesTensorCores(heads[0].dtype(), options) && width <= (options.hopper ? 256 : 128) ? width : 0;
}

Value padded(Value x, int64_t width) {
  return padAxis(x, x.builder().real(x.dtype(), 0), 3, 0, width - x.size(3));
}

// These let a multiprocessor run at least two blocks, so that one's products overlap the other's softmax.
Routine::Tile forwardTile(Value query) {
  if (query.size(2) <= kRowsPerTeam) return {kRowsPerTeam, 64, 2};
  return {2 * kRowsPerTeam, 64, query.size(3) <= 64 ? 3 : 2};
}
constexpr Routine::Tile kGradientTile{kRowsPerTeam, 64, 2};

// The operands of a routine, of which those that are not set stand for a plain attention.
class RoutineOperands {
 public:
  RoutineOperands(Routine::Kind kind, Routine::Tile tile, Values heads)
      : kind_(kind), tile_(tile), all_(std::move(heads)) {
    Builder& builder = all_[0].builder();
    const Shape scores{all_[0].size(0), all_[0].size(1), all_[kRows].size(2), all_[kColumns].size(2)};
    const Shape rowTiles{scores[0], scores[1], ceilDivide(scores[2], tile.rows)};
    const int64_t columnTiles = ceilDivide(scores[3], tile.columns);
    all_.insert(all_.end(), {builder.real(DType::F32, 0, scores), builder.integer(DType::Bool, 1, scores),
                             builder.integer(DType::Bool, 1, concatenated(rowTiles, {columnTiles})),
                             builder.integer(DType::I32, 0, rowTiles),
                             builder.integer(DType::I32, columnTiles, rowTiles)});
  }

  void setBias(Value bias, Value usesProduct, const TileMasks& masks) {
    all_[kBias] = bias;
    biasReplaces_ = usesProduct.defined();
    if (biasReplaces_) all_[kUsesProduct] = usesProduct;
    all_[kIsPlain] = like(all_[kIsPlain], 0);
    if (!masks.isNeeded.defined()) return;
    all_[kIsPlain] = masks.isPlain;
    // As a value of its own, it brings both reductions into one kernel.
    const Value isNeeded = stored(masks.isNeeded);
    const Value column = bias.builder().iota({DType::I32, isNeeded.shape()}, 3);
    all_[kFirstTile] = reduce(select(isNeeded, column, isNeeded.size(3)), Combiner::Min, {3});
    all_[kEndTile] = reduce(select(isNeeded, column + 1, 0), Combiner::Max, {3});
  }

  void appendPerQuery(Value x) {
    all_.push_back(
        broadcastInDim(x, all_[kBias].shape(), {0, 1, kind_ == Routine::Kind::KeyGradient ? 3 : 2}));
  }

  // Both results.
  Values run(AttentionOptions attention, DType dtype, const PlanOptions& options) const {
    const Dims rows{kSample, kHead, kScoreRow, kFeature};
    const Dims columns{kSample, kHead, kScoreColumn, kFeature};
    const Dims scores{kSample, kHead, kScoreRow, kScoreColumn};
    const Dims rowTiles{kSample, kHead, kRowTile};
    std::vector<Dims> variables{
        rows,     columns,  columns, rows,  scores, scores, concatenated(rowTiles, {kColumnTile}),
        rowTiles, rowTiles, scores,  scores};
    variables.resize(all_.size());
    const bool isForward = kind_ == Routine::Kind::Attention;
    variables.insert(variables.end(), {rows, isForward ? Dims{kSample, kHead, kScoreRow} : rows});
    Builder& builder = all_[0].builder();
    const TensorType type{dtype, all_[kRows].shape()};
    const Value first =
        builder.add(Op::Routine, all_,
                    Routine{kind_, variables, kBias, tile_, options.hopper, attention, biasReplaces_}, type);
    return {first, builder.add(Op::SecondResult, {first}, {},
                               isForward ? TensorType{DType::F32, pick(type.shape, {0, 1, 2})} : type)};
  }

 private:
  Routine::Kind kind_;
  Routine::Tile tile_;
  Values all_;
  bool biasReplaces_ = false;
};

Attended attendPlainly(const Values& operands, AttentionOptions attention, DType dtype,
                       const PlanOptions& options) {
  const Routine::Tile tile = forwardTile(operands[0]);
  RoutineOperands routine(Routine::Kind::Attention, tile,
                          {operands[0], operands[1], operands[2], operands[0]});
  if (operands.size() > 3) {
    const MaskedScores scores{operands[0], operands[1], operands[3],
                              operands.size() > 4 ? operands[4] : Value(), attention};
    routine.setBias(scores.bias, scores.usesProduct, findTileMasks(scores, tile.rows, tile.columns));
  }
  const Values results = routine.run(attention, dtype, options);
  return {results[0], results[1]};
}

// A few queries cannot fill the GPU, so stretches of the keys count as heads, and are then weighed together.
Attended attendInStretches(Values operands, AttentionOptions attention, const PlanOptions& options) {
  constexpr int64_t kShortestStretch = 256;
  const Shape shape = operands[0].shape();
  const int64_t keys = operands[1].size(2);
  int64_t stretches = std::min(kBusyBlocks / (shape[0] * shape[1]), keys / kShortestStretch);
  while (stretches > 1 && keys % stretches != 0) --stretches;
  if (stretches <= 1) return attendPlainly(operands, attention, operands[0].dtype(), options);
  // The pieces divide their axes, so nothing is filled in.
  const auto cut = [](Value x, int axis, int64_t piece) {
    return inPieces(x, x.builder().integer(x.dtype(), 0), axis, piece);
  };
  const Shape apart{shape[0], shape[1], stretches, shape[2], shape[3]};
  for (size_t i = 0; i < operands.size(); ++i) {
    const Value x = i == 0  ? broadcastInDim(operands[i], apart, {0, 1, 3, 4})
                    : i < 3 ? cut(operands[i], 2, keys / stretches)
                            : moveAxis(cut(operands[i], 3, keys / stretches), 3, 2);
    operands[i] = reshape(x, {shape[0], shape[1] * stretches, x.size(3), x.size(4)});
  }
  const Attended parts = attendPlainly(operands, attention, DType::F32, options);
  // Each feature finds the weights anew, so that all this is one kernel.
  const Value logSums = broadcastInDim(cut(parts.logSum, 1, stretches), apart, {0, 1, 2, 3});
  const Value largest = maximum(reduce(logSums, Combiner::Max, {2}), -largestFinite(DType::F32));
  const Value weights = exp(logSums - unsqueeze(largest, 2));
  const Value total = reduce(weights, Combiner::Add, {2});
  const Value sum = reduce(reshape(parts.result, apart) * weights, Combiner::Add, {2});
  // The total is below 1 only for a row that sees no key.
  return {convert(sum / maximum(total, 1), operands[0].dtype()), selectIndex(largest + log(total), 3, 0)};
}

// Heads that share their keys and values go into one tile, which reads those once.
Attended attendWithFewQueries(Values operands, AttentionOptions attention, const PlanOptions& options) {
  const Shape shape = operands[0].shape();
  const auto isShared = [&](size_t operand, int64_t group) {
    return shape[1] % group == 0 &&
           repeatsAlong(operands[0].builder().function(), operands[operand].id(), 1, group);
  };
  int64_t group = std::min(shape[1], kRowsPerTeam / shape[2]);
  while (group > 1 && !(isShared(1, group) && isShared(2, group))) --group;
  for (size_t i = 0; i < operands.size(); ++i)
    operands[i] =
        i == 1 || i == 2
            ? sliceAxis(operands[i], 1, 0, shape[1], group)
            : reshape(operands[i], {shape[0], shape[1] / group, group * shape[2], operands[i].size(3)});
  const Attended attended = attendInStretches(operands, attention, options);
  return {reshape(attended.result, shape), reshape(attended.logSum, pick(shape, {0, 1, 2}))};
}

}  // namespace

Attended attentionInKernel(Values operands, AttentionOptions attention, const PlanOptions& options) {
  const int64_t width = widthInKernel({operands.begin(), operands.begin() + 3}, options);
  if (width == 0) return {};
  const int64_t resultWidth = operands[2].size(3);
  for (size_t i = 0; i < 3; ++i) operands[i] = padded(operands[i], width);
  if (operands.size() > 3) operands[3] = narrowed(operands[3]);
  const Attended attended = operands[0].size(2) <= kRowsPerTeam && !attention.causal
                                ? attendWithFewQueries(operands, attention, options)
                                : attendPlainly(operands, attention, operands[0].dtype(), options);
  return {sliceAxis(attended.result, 3, 0, resultWidth), attended.logSum};
}

Value attentionGradientInKernel(const Shortcut& shortcut, Values operands, const PlanOptions& options) {
  enum Given : uint8_t { kQuery, kKey, kValue, kGradient, kGivenLogSum, kGivenRowSum, kGivenBias };
  const int64_t width = widthInKernel({operands.begin(), operands.begin() + kGivenLogSum}, options);
  if (width == 0) return {};
  const bool ofQuery = shortcut.kind == Shortcut::Kind::QueryGradient;
  const bool ofValue = shortcut.kind == Shortcut::Kind::ValueGradient;
  const int64_t resultWidth = operands[ofValue ? kValue : kQuery].size(3);
  Values heads;
  for (const Given given :
       ofQuery ? std::array{kQuery, kKey, kValue, kGradient} : std::array{kKey, kQuery, kGradient, kValue})
    heads.push_back(padded(operands[given], width));
  RoutineOperands routine(ofQuery ? Routine::Kind::QueryGradient : Routine::Kind::KeyGradient, kGradientTile,
                          heads);
  if (operands.size() > kGivenBias) {
    const Value bias = narrowed(operands[kGivenBias]);
    const auto oriented = [&](Value x) { return ofQuery || !x.defined() ? x : moveAxis(x, 2, 3); };
    // The tiles are square, so one search serves both kernels.
    const TileMasks masks = findTileMasks(
        {operands[kQuery], operands[kKey], bias, {}, shortcut.attention, operands[kGivenLogSum]},
        kGradientTile.rows, kGradientTile.columns);
    routine.setBias(oriented(bias), {}, {oriented(masks.isNeeded), oriented(masks.isPlain)});
  }
  routine.appendPerQuery(operands[kGivenLogSum]);
  routine.appendPerQuery(operands[kGivenRowSum]);
  return sliceAxis(routine.run(shortcut.attention, heads[0].dtype(), options)[ofValue ? 1 : 0], 3, 0,
                   resultWidth);
}

}  // namespace reprokit::fusion
