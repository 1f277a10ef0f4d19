#pragma once

#include "compiler/fusion/plan.h"
#include "compiler/prims/builder.h"

namespace reprokit::fusion {

// Rewrites `function` into the forms that the planner handles. Afterwards no operation reads an empty tensor,
// every Convolution is a library call, no Attention or Shortcut is left, and on a GPU a Scatter that
// replaces has unique indices. A Dot that goes to the library may have a third operand: a bias to add to each
// row.
prims::Function legalize(const prims::Function& function, const PlanOptions& options);

// Whether a legal Dot is a library call rather than a generated kernel.
bool isLibraryDot(DType operandType, DType resultType, const PlanOptions& options);

// `x`, computed once and in row-major order, however it is read.
prims::Value stored(prims::Value x);

// The parts of `legalize`. Each returns an undefined Value to keep the instruction.
prims::Value legalizeScatter(const prims::Indexing& indexing, const prims::Values& operands,
                             const PlanOptions& options);
prims::Value legalizeDot(const prims::Instruction& dot, const prims::Values& operands,
                         const PlanOptions& options);
prims::Value legalizeConvolution(const prims::Instruction& convolution, const prims::Values& operands,
                                 const PlanOptions& options);
// The library rounds a convolution of halves before a bias can be added, as in the frameworks.
prims::Value narrowBiasedConvolution(prims::Value sum, DType half, const PlanOptions& options);
prims::Value absorbIntoDot(const prims::Instruction& instruction, const prims::Values& operands,
                           const PlanOptions& options);

}  // namespace reprokit::fusion
