// Sorting on a GPU: by counting the elements that come before each where there are few, and otherwise digit
// by digit.
#include <algorithm>

#include "compiler/fusion/legalize.h"
#include "compiler/fusion/routines.h"
#include "compiler/fusion/shortcuts.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"
#include "support/arithmetic.h"

namespace reprokit::fusion {
namespace {

using namespace prims;
using namespace sorting;

// Costs, in comparisons of a pair: a few launches, an element in one pass over a digit, and a bisection.
constexpr double kPairsPerPass = 1 << 23;
constexpr double kPairsPerElement = 16;
constexpr double kPairsPerBisection = 32;
constexpr int64_t kPiece = 256;
// A tile's keys and labels must fit in 48 kB of shared memory, beside its counts.
constexpr int64_t kKeyBytesPerThread = 64;
constexpr int64_t kMostKeysPerThread = 16;

Value placesIn(Value x) { return x.builder().iota({DType::I32, x.shape()}, -1); }
Value countOf(Value flags) { return reduce(convert(flags, DType::I32), Combiner::Add, {-1}); }

// Each element of the last axis goes to its rank.
Value movedTo(Value x, Value ranks) {
  const int last = x.rank() - 1;
  return scatter(
      like(x, 0), x,
      {.map = IndexMap::following(concatenated(axisRange(0, last), {-1})), .axes = {last}, .unique = true},
      {ranks});
}

Value ranksByAllPairs(Value keys) {
  const Value own = unsqueeze(keys, -1);
  const Value other = unsqueeze(keys, -2);
  const Value places = placesIn(keys);
  return countOf(select(lt(unsqueeze(places, -2), unsqueeze(places, -1)), le(other, own), lt(other, own)));
}

// Pieces are sorted first. An element's rank in each other piece then takes only a bisection.
Value ranksByPieces(Value keys) {
  Builder& builder = keys.builder();
  const Value pieces = stored(inPieces(keys, ~builder.integer(keys.dtype(), 0), 1, kPiece));
  const Value within = ranksByAllPairs(pieces);
  const Value sorted = movedTo(pieces, within);
  // [line, piece, place, other piece]
  const TensorType all{DType::I32, concatenated(pieces.shape(), {pieces.size(1)})};
  const Value own = unsqueeze(pieces, -1);
  const Value otherIsEarlier = lt(builder.iota(all, 3), builder.iota(all, 1));
  Value count = builder.integer(DType::I32, 0, all.shape);
  const auto advance = [&](int64_t step) {
    const Value other =
        gather(sorted, all.shape, {IndexMap::following({0, 3, -1}), {2}}, {count + (step - 1)});
    count = count + select(select(otherIsEarlier, le(other, own), lt(other, own)), like(count, step), 0);
  };
  for (int64_t step = kPiece / 2; step > 0; step /= 2) advance(step);
  advance(1);
  const Value ranks =
      reduce(select(eq(builder.iota(all, 3), builder.iota(all, 1)), unsqueeze(within, -1), count),
             Combiner::Add, {3});
  return sliceAxis(reshape(ranks, {keys.size(0), pieces.size(1) * kPiece}), 1, 0, keys.size(1));
}

Value orderByDigits(Value keys) {
  Builder& builder = keys.builder();
  const int64_t length = keys.size(1);
  const int64_t perThread = std::min(
      {kMostKeysPerThread, kKeyBytesPerThread / byteWidth(keys.dtype()), ceilDivide(length, kDigits)});
  const Routine::Tile tile{1, static_cast<int>(perThread * kDigits)};
  const int64_t tiles = ceilDivide(length, tile.columns);
  const Dims place{kLine, kPlace};
  const Dims count{kLine, kTile, kDigit};
  Value labels = placesIn(keys);
  for (int bit = 0; bit < info(keys.dtype()).bits; bit += kDigitBits) {
    const Routine counting{
        .kind = Routine::Kind::DigitCounts, .variables = {place, count}, .tile = tile, .lowestBit = bit};
    const Value counts =
        builder.add(Op::Routine, {keys}, counting, {DType::I32, {keys.size(0), tiles, kDigits}});
    const Value upToTile = tiles == 1 ? counts : scan(counts, Combiner::Add, 1);
    const Routine moving{.kind = Routine::Kind::DigitSort,
                         .variables = {place, place, count, {kLine, kDigit}, place, place},
                         .tile = tile,
                         .lowestBit = bit};
    labels = builder.add(Op::Routine, {keys, labels, upToTile, selectIndex(upToTile, 1, tiles - 1)}, moving,
                         labels.type());
    keys = builder.add(Op::SecondResult, {labels}, {}, keys.type());
  }
  return labels;
}

}  // namespace

Value sortOrderOnGpu(Value keys) {
  const int64_t length = keys.size(-1);
  if (length > highestInteger(DType::I32) / 2) return {};
  const Value rows = reshape(keys, {keys.elements() / length, length});
  const auto elements = static_cast<double>(keys.elements());
  const auto costOfAllPairs = elements * static_cast<double>(length);
  const double costOfPieces =
      kPairsPerPass + elements * kPiece + costOfAllPairs * kPairsPerBisection / kPiece;
  const double costOfDigits = byteWidth(keys.dtype()) * (kPairsPerPass + kPairsPerElement * elements);
  if (costOfDigits < std::min(costOfAllPairs, costOfPieces))
    return reshape(orderByDigits(rows), keys.shape());
  const Value ranks = costOfAllPairs <= costOfPieces ? ranksByAllPairs(stored(rows)) : ranksByPieces(rows);
  return reshape(movedTo(placesIn(rows), ranks), keys.shape());
}

}  // namespace reprokit::fusion
