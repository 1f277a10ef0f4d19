#include "compiler/fusion/convolutions.h"

#include "compiler/prims/shaping.h"

namespace reprokit::fusion {

bool isWeightGradient(const Shape& input, const Shape& kernel, const Shape& result,
                      const prims::Window& window) {
  int64_t taps = 1;
  int64_t positions = 1;
  for (size_t i = 0; i < window.strides.size(); ++i) {
    // The forward convolution, padded evenly, must give the kernel's size.
    const int64_t slack = input[2 + i] + 2 * window.padLow[i] - (result[2 + i] - 1) * window.strides[i] - 1;
    if (window.inputDilation[i] != 1 || window.padLow[i] < 0 || slack < 0 ||
        slack / window.kernelDilation[i] + 1 != kernel[2 + i])
      return false;
    // Patches that lie side by side are a forward convolution, however large.
    if (window.strides[i] > 1 && window.strides[i] >= kernel[2 + i]) return false;
    taps *= kernel[2 + i];
    positions *= result[2 + i];
  }
  return window.groups == 1 && taps > positions;
}

prims::Window windowOfInputGradient(const Shape& kernel, const prims::Window& window) {
  prims::Window forward = window;
  std::swap(forward.strides, forward.inputDilation);
  for (size_t i = 0; i < window.strides.size(); ++i)
    forward.padLow[i] = forward.padHigh[i] =
        (kernel[2 + i] - 1) * window.kernelDilation[i] - window.padLow[i];
  return forward;
}

bool isInputGradient(const Shape& input, const Shape& kernel, const Shape& result,
                     const prims::Window& window) {
  const prims::Window forward = windowOfInputGradient(kernel, window);
  for (size_t i = 0; i < window.strides.size(); ++i) {
    const int64_t slack = result[2 + i] + forward.padLow[i] - window.padLow[i] - 1;
    if (window.strides[i] != 1 || window.kernelDilation[i] != 1 || window.padLow[i] < 0 ||
        forward.padLow[i] < 0 || slack < 0 || slack / forward.strides[i] + 1 != input[2 + i])
      return false;
  }
  return window.groups == 1 && elementCount(window.inputDilation) > 1;
}

Dims convolutionOrder(const prims::Function& function, const prims::Instruction& convolution) {
  const bool ofWeights = isWeightGradient(function[convolution.operands[0]].type.shape,
                                          function[convolution.operands[1]].type.shape,
                                          convolution.type.shape, convolution.as<prims::Window>());
  const int64_t channels = ofWeights ? 0 : 1;
  return prims::concatenated(prims::otherAxes(convolution.type.rank(), {channels}), {channels});
}

}  // namespace reprokit::fusion
