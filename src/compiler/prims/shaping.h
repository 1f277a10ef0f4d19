// Operations that move elements without computing. A negative axis counts from the end.
#pragma once

#include "compiler/prims/builder.h"

namespace reprokit::prims {

int normalizeAxis(int64_t axis, int rank);
// first, first + 1, ..., end - 1
Dims axisRange(int64_t first, int64_t end);
// The axes below `rank` that are not in `axes`.
Dims otherAxes(int rank, const Dims& axes);
// values[axes[0]], values[axes[1]], ...
Dims pick(const Dims& values, const Dims& axes);
Dims inversePermutation(const Dims& permutation);
Dims concatenated(Dims first, const Dims& second);
// NumPy's rule.
Shape broadcastShapes(const Shape& a, const Shape& b);

// A view of a view becomes one view, and one that changes nothing gives back `x`.
Value view(Value x, const Shape& shape, IndexMap map);
Value reshape(Value x, const Shape& shape);

// Axis k of `x` becomes result axis axes[k]; where its size is 1 it may stretch.
Value broadcastInDim(Value x, const Shape& shape, const Dims& axes);
Value broadcastTo(Value x, const Shape& shape);
Values broadcastTogether(Values values);
// Result axis k is axis permutation[k] of `x`.
Value transpose(Value x, const Dims& permutation);
Value moveAxis(Value x, int64_t from, int64_t to);
Value unsqueeze(Value x, int64_t axis);
// 0 <= start <= limit <= size, and step > 0.
Value slice(Value x, const Dims& starts, const Dims& limits, const Dims& steps);
Value sliceAxis(Value x, int64_t axis, int64_t start, int64_t limit, int64_t step = 1);
// One position along `axis`, which leaves the shape.
Value selectIndex(Value x, int64_t axis, int64_t index);
Value reverse(Value x, const Dims& axes);
// Every window that fits: [size...] becomes [count..., window...]. Each list has an entry per axis.
Value slidingWindows(Value x, const Dims& window, const Dims& strides, const Dims& dilations);

// `fill` is a scalar. Lists left empty are zeros.
Value pad(Value x, Value fill, Padding padding);
Value padAxis(Value x, Value fill, int64_t axis, int64_t low, int64_t high, int64_t interior = 0);
// Pads the end of `axis` up to a multiple of `piece`, and cuts it into [count, piece].
Value inPieces(Value x, Value fill, int64_t axis, int64_t piece);
Value concat(const Values& parts, int64_t axis);

}  // namespace reprokit::prims
