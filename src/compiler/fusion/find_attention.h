#pragma once

#include "compiler/fusion/plan.h"
#include "compiler/prims/builder.h"

namespace reprokit::fusion {

// Gives each product, softmax and second product whose scores nothing else reads to the attention kernel.
prims::Function findAttention(const prims::Function& function, const PlanOptions& options);

// `x` from before it was widened to f32, or else `x`. With `scale`, also from before it was multiplied by a
// constant.
prims::Value narrowed(prims::Value x, double* scale = nullptr);

}  // namespace reprokit::fusion
