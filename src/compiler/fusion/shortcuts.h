// What a GPU runs in the place of an Attention or a Shortcut. Each gives undefined values if it has nothing
// better than the plain primitives.
#pragma once

#include "compiler/fusion/plan.h"
#include "compiler/prims/builder.h"

namespace reprokit::fusion {

struct Attended {
  prims::Value result;
  // -inf for a row that sees no key.
  prims::Value logSum;
};

// The operands may have a fifth, a bool like the bias, which picks either the product or the bias as the
// score.
Attended attentionInKernel(prims::Values operands, prims::AttentionOptions attention,
                           const PlanOptions& options);

// `operands` are those after the Shortcut's first, and `dtype` is that of the first.
prims::Value attentionGradientInKernel(const prims::Shortcut& shortcut, prims::Values operands,
                                       const PlanOptions& options);
prims::Value groupedProductInKernel(const prims::Shortcut& shortcut, const prims::Values& operands,
                                    DType dtype, const PlanOptions& options);
prims::Value sortOrderOnGpu(prims::Value keys);

inline bool usesTensorCores(DType dtype, const PlanOptions& options) {
  return options.gpu && options.ampere && options.fuse && isHalf(dtype);
}

}  // namespace reprokit::fusion
