#include "compiler/prims/shaping.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace reprokit::prims {
namespace {

// Terms in axis order, one per axis, and none that cannot move.
void normalize(IndexMap& map, const Shape& shape) {
  for (IndexMap::Coordinate& coordinate : map.coordinates) {
    Dims steps(shape.size());
    for (const IndexMap::Term& term : coordinate.terms)
      steps[normalizeAxis(term.axis, static_cast<int>(shape.size()))] += term.step;
    coordinate.terms.clear();
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (steps[axis] != 0 && shape[axis] != 1)
        coordinate.terms.push_back({static_cast<int>(axis), steps[axis]});
  }
}

// first(second(i))
IndexMap compose(const IndexMap& first, const IndexMap& second) {
  IndexMap composed;
  for (const IndexMap::Coordinate& outer : first.coordinates) {
    IndexMap::Coordinate& coordinate = composed.coordinates.emplace_back();
    coordinate.offset = outer.offset;
    for (const IndexMap::Term& term : outer.terms) {
      const IndexMap::Coordinate& inner = second.coordinates[term.axis];
      coordinate.offset += term.step * inner.offset;
      for (const IndexMap::Term& part : inner.terms)
        coordinate.terms.push_back({part.axis, term.step * part.step});
    }
  }
  return composed;
}

// The map of a reshape that only splits axes and adds or drops those of size 1. False if it merges any.
bool splitsOnly(const Shape& from, const Shape& to, IndexMap& map) {
  size_t next = 0;
  for (int64_t remaining : from) {
    IndexMap::Coordinate& coordinate = map.coordinates.emplace_back();
    for (; remaining > 1; ++next) {
      if (next == to.size() || to[next] <= 0 || remaining % to[next] != 0) return false;
      remaining /= to[next];
      coordinate.terms.push_back({static_cast<int>(next), remaining});
    }
  }
  return true;
}

void requireEntryPerAxis(const Value& x, const Dims& list, std::string_view what) {
  if (static_cast<int>(list.size()) != x.rank())
    throw InputError({}, "the {} {} do not fit {}", what, formatDims(list), x.type().str());
}

Dims distinctAxes(const Dims& axes, int rank) {
  Dims normalized;
  for (const int64_t axis : axes) {
    if (std::ranges::count(normalized, normalizeAxis(axis, rank)) > 0)
      throw InputError({}, "dimension {} is named twice in {}", axis, formatDims(axes));
    normalized.push_back(normalizeAxis(axis, rank));
  }
  return normalized;
}

}  // namespace

int normalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    throw InputError({}, "there is no dimension {} in a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims axisRange(int64_t first, int64_t end) {
  Dims axes;
  for (int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

Dims otherAxes(int rank, const Dims& axes) {
  Dims others = axisRange(0, rank);
  std::erase_if(others, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  return others;
}

Dims pick(const Dims& values, const Dims& axes) {
  Dims picked;
  for (const int64_t axis : axes)
    picked.push_back(values[normalizeAxis(axis, static_cast<int>(values.size()))]);
  return picked;
}

Dims inversePermutation(const Dims& permutation) {
  const Dims axes = distinctAxes(permutation, static_cast<int>(permutation.size()));
  Dims inverse(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) inverse[axes[i]] = static_cast<int64_t>(i);
  return inverse;
}

Dims concatenated(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = shape[shape.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != 1 && shorter[i] != size)
      throw InputError({}, "the shapes {} and {} do not broadcast", formatDims(a), formatDims(b));
  }
  return shape;
}

Value view(Value x, const Shape& shape, IndexMap map) {
  normalize(map, shape);
  IndexMap unchanged = IndexMap::identity(static_cast<int>(shape.size()));
  normalize(unchanged, shape);
  if (shape == x.shape() && map == unchanged) return x;
  // Added even if it is folded below, since that is what checks it against the bounds of `x`.
  const Value direct = x.builder().add(Op::View, {x}, map, {x.dtype(), shape});
  if (x.instruction().op != Op::View) return direct;
  return view(x.operand(0), shape, compose(x.instruction().as<IndexMap>(), map));
}

Value reshape(Value x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (x.elements() == elementCount(shape) && x.elements() > 0) {
    if (x.instruction().op == Op::Reshape) return reshape(x.operand(0), shape);
    if (IndexMap map; splitsOnly(x.shape(), shape, map)) return view(x, shape, std::move(map));
    if (const Tensor splat = splatOf(x); splat.defined())
      return broadcastTo(x.builder().constant(splat), shape);
  }
  return x.builder().add(Op::Reshape, {x}, {}, {x.dtype(), shape});
}

Value broadcastInDim(Value x, const Shape& shape, const Dims& axes) {
  requireEntryPerAxis(x, axes, "broadcast dimensions");
  Dims followed = distinctAxes(axes, static_cast<int>(shape.size()));
  for (int k = 0; k < x.rank(); ++k) {
    if (x.size(k) != 1 && x.size(k) != shape[followed[k]])
      throw InputError({}, "cannot broadcast {} to {}", x.type().str(), formatDims(shape));
    if (x.size(k) == 1) followed[k] = -1;
  }
  return view(x, shape, IndexMap::following(followed));
}

Value broadcastTo(Value x, const Shape& shape) {
  const auto rank = static_cast<int64_t>(shape.size());
  if (x.instruction().type.shape == shape) return x;
  if (x.rank() > rank) throw InputError({}, "cannot broadcast {} to {}", x.type().str(), formatDims(shape));
  return broadcastInDim(x, shape, axisRange(rank - x.rank(), rank));
}

Values broadcastTogether(Values values) {
  Shape shape;
  for (const Value& value : values) shape = broadcastShapes(shape, value.instruction().type.shape);
  for (Value& value : values) value = broadcastTo(value, shape);
  return values;
}

Value transpose(Value x, const Dims& permutation) {
  requireEntryPerAxis(x, permutation, "permuted dimensions");
  return view(x, pick(x.shape(), permutation), IndexMap::following(inversePermutation(permutation)));
}

Value moveAxis(Value x, int64_t from, int64_t to) {
  const int moved = normalizeAxis(from, x.rank());
  Dims permutation = otherAxes(x.rank(), {moved});
  permutation.insert(permutation.begin() + normalizeAxis(to, x.rank()), moved);
  return transpose(x, permutation);
}

Value unsqueeze(Value x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + normalizeAxis(axis, x.rank() + 1), 1);
  return reshape(x, shape);
}

Value slice(Value x, const Dims& starts, const Dims& limits, const Dims& steps) {
  for (const Dims* list : {&starts, &limits, &steps}) requireEntryPerAxis(x, *list, "slice bounds");
  Shape shape;
  IndexMap map;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (starts[axis] < 0 || starts[axis] > limits[axis] || limits[axis] > x.size(axis) || steps[axis] <= 0)
      throw InputError({}, "the slice {}:{}:{} does not fit dimension {} of {}", starts[axis], limits[axis],
                       steps[axis], axis, x.type().str());
    shape.push_back(limits[axis] == starts[axis] ? 0 : (limits[axis] - starts[axis] - 1) / steps[axis] + 1);
    map.coordinates.push_back({starts[axis], {{axis, shape.back() > 1 ? steps[axis] : 1}}});
  }
  return view(x, shape, std::move(map));
}

Value sliceAxis(Value x, int64_t axis, int64_t start, int64_t limit, int64_t step) {
  const int along = normalizeAxis(axis, x.rank());
  Dims starts(x.rank(), 0);
  Dims limits = x.shape();
  Dims steps(x.rank(), 1);
  starts[along] = start;
  limits[along] = limit;
  steps[along] = step;
  return slice(x, starts, limits, steps);
}

Value selectIndex(Value x, int64_t axis, int64_t index) {
  return reshape(sliceAxis(x, axis, index, index + 1),
                 pick(x.shape(), otherAxes(x.rank(), {normalizeAxis(axis, x.rank())})));
}

Value reverse(Value x, const Dims& axes) {
  IndexMap map = IndexMap::identity(x.rank());
  for (const int64_t axis : distinctAxes(axes, x.rank()))
    map.coordinates[axis] = {x.size(axis) - 1, {{static_cast<int>(axis), -1}}};
  return view(x, x.shape(), std::move(map));
}

Value slidingWindows(Value x, const Dims& window, const Dims& strides, const Dims& dilations) {
  for (const Dims* list : {&window, &strides, &dilations}) requireEntryPerAxis(x, *list, "window dimensions");
  Shape counts;
  IndexMap map;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (window[axis] < 0 || strides[axis] <= 0 || dilations[axis] <= 0)
      throw InputError({}, "a window's sizes, strides and dilations must be positive");
    const int64_t room = x.size(axis) - (window[axis] == 0 ? 0 : (window[axis] - 1) * dilations[axis] + 1);
    counts.push_back(room < 0 ? 0 : room / strides[axis] + 1);
    map.coordinates.push_back({0, {{axis, strides[axis]}, {x.rank() + axis, dilations[axis]}}});
  }
  return view(x, concatenated(counts, window), std::move(map));
}

Value pad(Value x, Value fill, Padding padding) {
  const Dims zeros(x.rank(), 0);
  bool changes = false;
  for (Dims* list : {&padding.low, &padding.high, &padding.interior}) {
    if (list->empty()) *list = zeros;
    changes |= *list != zeros;
  }
  return changes ? x.builder().add(Op::Pad, {x, fill}, std::move(padding)) : x;
}

Value padAxis(Value x, Value fill, int64_t axis, int64_t low, int64_t high, int64_t interior) {
  const int along = normalizeAxis(axis, x.rank());
  Padding padding{Dims(x.rank()), Dims(x.rank()), Dims(x.rank())};
  padding.low[along] = low;
  padding.high[along] = high;
  padding.interior[along] = interior;
  return pad(x, fill, std::move(padding));
}

Value inPieces(Value x, Value fill, int64_t axis, int64_t piece) {
  const int along = normalizeAxis(axis, x.rank());
  const int64_t count = ceilDivide(x.size(along), piece);
  Shape cut = x.shape();
  cut[along] = piece;
  cut.insert(cut.begin() + along, count);
  return reshape(padAxis(x, fill, along, 0, count * piece - x.size(along)), cut);
}

Value concat(const Values& parts, int64_t axis) {
  if (parts.empty()) throw InputError({}, "there is nothing to concatenate");
  const Position along{normalizeAxis(axis, parts[0].rank())};
  return parts.size() == 1 ? parts[0] : parts[0].builder().add(Op::Concat, parts, along);
}

}  // namespace reprokit::prims
