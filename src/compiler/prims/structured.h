// Indexing, reductions, products and control flow. ops.h has their exact meaning.
#pragma once

#include "compiler/prims/builder.h"

namespace reprokit::prims {

// Indices are broadcast to `shape`, or to the updates' shape.
Value gather(Value x, const Shape& shape, Indexing indexing, Values indices);
Value scatter(Value x, Value updates, Indexing indexing, Values indices);
// result[..., i, ...] = x[..., index[..., i, ...], ...]; the result has the index's shape.
Value gatherAlong(Value x, int64_t axis, Value index);
// `starts` are integer scalars, clamped so that the slice fits, as in HLO.
Value dynamicSlice(Value x, const Values& starts, const Shape& sizes);
Value dynamicUpdateSlice(Value x, Value update, const Values& starts);

// Axes may be negative and in any order.
Value reduce(Value x, Combiner combiner, const Dims& axes, bool keepDims = false);
Value scan(Value x, Combiner combiner, int64_t axis);

Value dot(Value left, Value right, Contraction contraction, DType result);
struct DotAxes {
  Dims batch, contracted;
};
// HLO's dot: the result has the batch axes, then the others of `left`, then the others of `right`.
Value dotGeneral(Value left, const DotAxes& leftAxes, Value right, const DotAxes& rightAxes, DType result);
// Lists of `window` that are left empty mean stride 1, no padding and no dilation.
Value convolution(Value input, Value kernel, Window window, DType result);
// `bias` may be undefined, and is broadcast.
Value attention(Value query, Value key, Value value, Value bias, AttentionOptions options);
// `x`, marked as what `kind` says of `operands`.
Value withShortcut(Value x, Shortcut kind, Values operands);

// A region is built in a builder of its own: it can use only the values that it is handed, so pass along as
// state whatever it needs.
using Region = std::function<Values(Builder&, const Values&)>;
Values whileLoop(const Values& state, const Region& condition, const Region& body);
// Runs body(builder, i, state) for the i64 scalar i from 0 to count - 1.
Values forLoop(int64_t count, const Values& state,
               const std::function<Values(Builder&, Value, const Values&)>& body);
// `index` is an i32 scalar.
Values switchOn(Value index, const Values& arguments, const std::vector<Region>& branches);

}  // namespace reprokit::prims
