#include "compiler/prims/sorting.h"

#include <limits>

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit::prims {
namespace {

// Up to this length, comparing all pairs in one kernel beats the many steps of a sorting network.
constexpr int64_t kLongestCountingSort = 32;

// Whether the elements at `first` sort before those at `second`, along the last axis; ties go by position.
Value precedes(const Values& keys, Value first, Value second, const Less& less) {
  const int rank = keys[0].rank();
  const auto at = [&](Value positions) {
    Dims followed = axisRange(0, rank);
    followed.back() = -1;
    Values found;
    for (const Value& key : keys)
      found.push_back(
          gather(key, positions.shape(), {IndexMap::following(followed), {rank - 1}}, {positions}));
    return found;
  };
  const Values a = at(first);
  const Values b = at(second);
  // A comparison that is not strict, such as <=, holds both ways for a tie.
  const Value forward = less(a, b);
  return select(eq(forward, less(b, a)), lt(first, second), forward);
}

Value orderByCounting(const Values& keys, const Less& less) {
  Builder& builder = keys[0].builder();
  const Shape shape = keys[0].shape();
  const TensorType pairs{DType::I32, concatenated(shape, {shape.back()})};
  const Value row = builder.iota(pairs, -2);
  const Value column = builder.iota(pairs, -1);
  const Value ranks = reduce(convert(precedes(keys, column, row, less), DType::I32), Combiner::Add, {-1});
  return reduce(select(eq(unsqueeze(ranks, -2), row), column, 0), Combiner::Max, {-1});
}

// A bitonic network in which every comparison points the same way, so any length works: partners past the
// end act as infinitely large. Step s pairs position i with i ^ masks[s].
Value orderByNetwork(const Values& keys, const Less& less) {
  Builder& outer = keys[0].builder();
  const int64_t length = keys[0].size(-1);
  const TensorType type{length <= std::numeric_limits<int32_t>::max() / 2 ? DType::I32 : DType::I64,
                        keys[0].shape()};
  std::vector<int64_t> masks;
  for (int64_t block = 2; block / 2 < length; block *= 2) {
    masks.push_back(block - 1);
    for (int64_t distance = block / 4; distance > 0; distance /= 2) masks.push_back(distance);
  }
  const auto steps = static_cast<int64_t>(masks.size());
  Values state = keys;
  state.push_back(outer.iota(type, -1));
  const auto exchange = [&](Builder& builder, Value step, Values now) {
    const Value order = now.back();
    const Value mask =
        dynamicSlice(builder.constant(Tensor::fromIntegers({type.dtype, {steps}}, masks)), {step}, {1});
    const Value position = builder.iota(type, -1);
    const Value partner = select(lt(position ^ mask, length), position ^ mask, position);
    const Value lower = gatherAlong(order, -1, minimum(position, partner));
    const Value upper = gatherAlong(order, -1, maximum(position, partner));
    const Value inOrder = precedes({now.begin(), now.end() - 1}, lower, upper, less);
    now.back() = select(eq(inOrder, le(position, partner)), lower, upper);
    return now;
  };
  return forLoop(steps, state, exchange).back();
}

Value comesBefore(Value a, Value b) { return lt(a, b) | (isNan(b) & ~isNan(a)); }

// Unsigned integers that ascend as `comesBefore` orders `x`, or in reverse.
Value unsignedKeys(Value x, bool descending) {
  const int bits = info(x.dtype()).bits;
  if (isFloat(x.dtype())) {
    const Value raw = bitcast(x, integerType(bits, true));
    const int64_t magnitude = highestInteger(raw.dtype());
    x = select(isNan(x), magnitude, select(lt(raw, 0), -(raw & magnitude), raw));
  }
  const Value keys = convert(x ^ lowestInteger(x.dtype()), integerType(bits, false));
  return descending ? ~keys : keys;
}

// Undefined unless `less` only compares an integer of each side. A builder merges equal instructions, so a
// side that stays the same value when the other argument changes does not depend on it.
Value unsignedKeysOf(const Values& keys, const Less& less) {
  const auto others = [&](int64_t shift) {
    Values shifted;
    for (const Value& key : keys)
      shifted.push_back(padAxis(key, key.builder().integer(key.dtype(), 0), -1, shift, -shift));
    return shifted;
  };
  const Value forward = less(keys, others(1));
  const Value again = less(keys, others(2));
  const Value backward = less(others(1), keys);
  for (const Value& test : {forward, again, backward})
    if (test.instruction().op != Op::Lt || !isInteger(test.operand(0).dtype())) return {};
  if (forward.operand(0) != backward.operand(1) || forward.operand(1) != backward.operand(0)) return {};
  for (const size_t side : {0, 1})
    if (forward.operand(side) == again.operand(side)) return unsignedKeys(forward.operand(side), side == 1);
  return {};
}

// `integers`, if defined, are unsigned and sort alike.
Value orderOf(const Values& keys, const Less& less, Value integers) {
  if (keys[0].size(-1) <= kLongestCountingSort) return orderByCounting(keys, less);
  const Value order = orderByNetwork(keys, less);
  return integers.defined() ? withShortcut(order, {Shortcut::Kind::SortOrder}, {integers}) : order;
}

Value leadingBySorting(Value keys, int64_t count, bool largest) {
  if (keys.size(-1) == 1 || keys.elements() == 0)
    return sliceAxis(keys.builder().integer(DType::I64, 0, keys.shape()), -1, 0, count);
  const auto less = [&](const Values& a, const Values& b) {
    return largest ? comesBefore(b[0], a[0]) : comesBefore(a[0], b[0]);
  };
  return convert(sliceAxis(orderOf({keys}, less, unsignedKeys(keys, largest)), -1, 0, count), DType::I64);
}

}  // namespace

Values sortBy(const Values& tensors, int64_t axis, const Less& less) {
  if (tensors.at(0).size(axis) == 1 || tensors[0].elements() == 0) return tensors;
  Values keys;
  for (const Value& x : tensors) keys.push_back(moveAxis(x, axis, -1));
  const Value order = orderOf(keys, less, unsignedKeysOf(keys, less));
  for (Value& key : keys) key = moveAxis(gatherAlong(key, -1, order), -1, axis);
  return keys;
}

// They all lie in the `count` pieces whose own best elements lead, so only those pieces are sorted.
Value leadingPositions(Value keys, int64_t count, bool largest) {
  constexpr int64_t kPiece = 64;
  constexpr int64_t kWorthwhileShrinkage = 4;
  if (keys.dtype() == DType::Bool) keys = convert(keys, DType::U8);
  // A minimum would be NaN where any element is.
  if (keys.elements() == 0 || count == 0 || count * kPiece * kWorthwhileShrinkage > keys.size(-1) ||
      (!largest && isFloat(keys.dtype())))
    return leadingBySorting(keys, count, largest);
  const Combiner best = largest ? Combiner::Max : Combiner::Min;
  const Value worst = keys.builder().constant(identityOf(best, keys.dtype()));
  const Value chosen =
      leadingBySorting(reduce(inPieces(keys, worst, -1, kPiece), best, {-1}), count, largest);
  const Value starts = gatherAlong(chosen, -1, leadingBySorting(chosen, count, false)) * kPiece;
  Shape shape = keys.shape();
  shape.back() = count * kPiece;
  const Value places = reshape(unsqueeze(starts, -1) + keys.builder().iota({DType::I64, {kPiece}}, 0), shape);
  const Value candidates = select(lt(places, keys.size(-1)), gatherAlong(keys, -1, places), worst);
  return gatherAlong(places, -1, leadingBySorting(candidates, count, largest));
}

}  // namespace reprokit::prims
