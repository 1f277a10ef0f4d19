// Sorting, written over the primitives. A comparison gets whole tensors and must work elementwise.
#pragma once

#include "compiler/prims/builder.h"

namespace reprokit::prims {

// Sorts tensors of one shape together, stably. `less` may be called in the builder of a loop's body. A GPU
// sorts much faster if it is `lt` or `gt` of one integer function of both sides.
using Less = std::function<Value(const Values& a, const Values& b)>;
Values sortBy(const Values& tensors, int64_t axis, const Less& less);

// Where the `count` smallest or largest elements of the last axis are, in order, as i64. NaN is larger than
// every number, and ties go by position.
Value leadingPositions(Value keys, int64_t count, bool largest);

}  // namespace reprokit::prims
