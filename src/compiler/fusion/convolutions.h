// The three forms in which the library takes a convolution.
#pragma once

#include "compiler/prims/function.h"

namespace reprokit::fusion {

// The gradient of a convolution's weights is itself a convolution, in which the batch and the channels swap
// places, and so do strides and dilations. Its kernel is far larger than its result, which only the library's
// own routine for it handles well.
bool isWeightGradient(const Shape& input, const Shape& kernel, const Shape& result,
                      const prims::Window& window);

// The gradient of a strided convolution's input is one over a dilated input, whose zeros the library's own
// routine skips. That wants the forward convolution's kernel: `kernel` reversed, and with its first axis last
// in memory.
bool isInputGradient(const Shape& input, const Shape& kernel, const Shape& result,
                     const prims::Window& window);
// Of the forward convolution.
prims::Window windowOfInputGradient(const Shape& kernel, const prims::Window& window);

// How the operands and the result of a legal Convolution lie in memory: with the channels last, which for a
// weight gradient are the first axis.
Dims convolutionOrder(const prims::Function& function, const prims::Instruction& convolution);

}  // namespace reprokit::fusion
