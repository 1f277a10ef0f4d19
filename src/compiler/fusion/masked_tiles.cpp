#include "compiler/fusion/masked_tiles.h"

#include <cmath>

#include "compiler/fusion/layouts.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"
#include "support/arithmetic.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

// With fewer scores, the kernels that find the tiles take longer than those that they spare.
constexpr int64_t kFewestScores = 1 << 24;
constexpr int64_t kFewestKeys = 512;
// exp of less than minus this is 0 in f32.
constexpr double kUnderflow = 104;
// Covers the rounding of a score, and of its sum with the bias.
constexpr double kRoundingRoom = 0x1p-10;

// `x` without the repeats of a broadcast.
Value thinned(Value x) {
  for (int axis = 0; axis < x.rank(); ++axis)
    if (repeatsAlong(x.builder().function(), x.id(), axis, x.size(axis))) x = sliceAxis(x, axis, 0, 1);
  return x;
}

// The largest magnitude in each tile of rows.
Value reachOf(Value rows, int64_t size) {
  const Value magnitudes = abs(widen(rows));
  return reduce(inPieces(magnitudes, rows.builder().real(DType::F32, 0), 2, size), Combiner::Max, {3, 4});
}

// Reduces each `size` neighbours along `axis`.
Value perTile(Value x, Combiner combiner, int axis, int64_t size) {
  if (x.size(axis) == 1) return x;
  return reduce(inPieces(x, x.builder().constant(identityOf(combiner, x.dtype())), axis, size), combiner,
                {axis + 1});
}

}  // namespace

TileMasks findTileMasks(const MaskedScores& scores, int64_t queries, int64_t keys) {
  const Shape all = scores.bias.shape();
  if (scores.bias.elements() < kFewestScores || all[3] < kFewestKeys || all[2] < queries) return {};
  const Value usesProduct = scores.usesProduct.defined() ? thinned(scores.usesProduct) : Value();
  Value added = convert(thinned(scores.bias), DType::F32);
  if (usesProduct.defined()) added = select(usesProduct, 0, added);
  if (2 * added.elements() > scores.bias.elements()) return {};
  const auto ofTiles = [&](Value x, Combiner combiner) {
    return perTile(perTile(x, combiner, 3, keys), combiner, 2, queries);
  };
  const Value isPlain = ofTiles(usesProduct.defined() ? usesProduct : eq(added, 0), Combiner::And);
  if (scores.options.causal) {
    const TensorType plane{DType::I32, {all[2], all[3]}};
    added = select(le(added.builder().iota(plane, 1), added.builder().iota(plane, 0)), added, -INFINITY);
  }
  const Value highest = ofTiles(added, Combiner::Max);

  // No score is further than `reach` from its bias, and no row's weights are measured from below `level`.
  const Value keyReach = reachOf(scores.key, keys);
  const Value reach =
      unsqueeze(reachOf(scores.query, queries), 3) *
      unsqueeze(scores.logSum.defined() ? keyReach : reduce(keyReach, Combiner::Max, {2}, true), 2) *
      (std::abs(scores.options.scale) * static_cast<double>(scores.query.size(3)));
  const Value level = scores.logSum.defined()
                          ? perTile(unsqueeze(scores.logSum, 3), Combiner::Min, 2, queries)
                          : perTile(reduce(perTile(added, Combiner::Max, 3, keys), Combiner::Max, {3}, true),
                                    Combiner::Min, 2, queries) -
                                reach;
  const Value isHidden = gt(level - highest, reach + (reach + abs(level)) * kRoundingRoom + kUnderflow);
  const Shape tiles{all[0], all[1], ceilDivide(all[2], queries), ceilDivide(all[3], keys)};
  return {broadcastTo(~isHidden, tiles), broadcastTo(isPlain, tiles)};
}

}  // namespace reprokit::fusion
