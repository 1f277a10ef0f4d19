// Operations with a caller's own combiner or comparison, written over the primitives so that no back end
// needs to know them. The callback gets whole tensors and must work elementwise.
#pragma once

#include "compiler/prims/builder.h"

namespace reprokit::prims {

// Merges two tuples into one. It must be associative; the first tuple holds the earlier elements.
using Merge = std::function<Values(const Values& earlier, const Values& later)>;

// Reduces tensors of one shape together over `axes`, which must not be empty of elements.
Values fold(Values tensors, const Dims& axes, const Merge& merge);
// Inclusive, from the front.
Values scanWith(Values tensors, int64_t axis, const Merge& merge);

// Applies a function of scalars that uses only elementwise primitives to every element of `arguments`.
Values mapScalarFunction(const Function& function, const Values& arguments);

// What Op::Attention means, as dots and reductions in at least f32.
Value attentionScores(Value query, Value key, Value bias, const AttentionOptions& options);
Value expandAttention(const Values& operands, const AttentionOptions& options);

}  // namespace reprokit::prims
