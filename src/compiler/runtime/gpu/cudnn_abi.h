// The little of cudnn.h that we use. tests/runtime checks it against the real header where there is one.
#pragma once

#include <cstddef>

#include "host/cuda/abi.h"

namespace reprokit::runtime::cudnn {

using Status = int;
using Handle = void*;

enum Number : int {
  kF32 = 0,
  kF64 = 1,
  kF16 = 2,
  kBF16 = 9,
  kChannelsLast = 1,
  kCrossCorrelation = 1,
  kTensorCoreMath = 1,
  kFmaMath = 3,
  // Not FFT or Winograd, which compute another sum with a larger error.
  kImplicitGemm = 0,
  kPrecomputedGemm = 1,
  // For both gradients: with atomic additions, and without.
  kAtomicGradient = 0,
  kOrderedGradient = 1,
};

struct Api {
  Status (*cudnnCreate)(Handle* handle);
  Status (*cudnnSetStream)(Handle handle, cuda::Stream stream);
  const char* (*cudnnGetErrorString)(Status status);
  Status (*cudnnCreateTensorDescriptor)(Handle* tensor);
  Status (*cudnnSetTensorNdDescriptorEx)(Handle tensor, int format, int type, int rank, const int* sizes);
  Status (*cudnnDestroyTensorDescriptor)(Handle tensor);
  Status (*cudnnCreateFilterDescriptor)(Handle* filter);
  Status (*cudnnSetFilterNdDescriptor)(Handle filter, int type, int format, int rank, const int* sizes);
  Status (*cudnnDestroyFilterDescriptor)(Handle filter);
  Status (*cudnnCreateConvolutionDescriptor)(Handle* convolution);
  Status (*cudnnSetConvolutionNdDescriptor)(Handle convolution, int rank, const int* padding,
                                            const int* strides, const int* dilations, int mode,
                                            int computeType);
  Status (*cudnnSetConvolutionGroupCount)(Handle convolution, int groups);
  Status (*cudnnSetConvolutionMathType)(Handle convolution, int math);
  Status (*cudnnDestroyConvolutionDescriptor)(Handle convolution);
  Status (*cudnnGetConvolutionForwardWorkspaceSize)(Handle handle, Handle input, Handle filter,
                                                    Handle convolution, Handle result, int algorithm,
                                                    size_t* bytes);
  Status (*cudnnConvolutionForward)(Handle handle, const void* alpha, Handle inputLayout, const void* input,
                                    Handle filterLayout, const void* filter, Handle convolution,
                                    int algorithm, void* workspace, size_t workspaceBytes, const void* beta,
                                    Handle resultLayout, void* result);
  Status (*cudnnGetConvolutionBackwardDataWorkspaceSize)(Handle handle, Handle filter, Handle gradient,
                                                         Handle convolution, Handle input, int algorithm,
                                                         size_t* bytes);
  Status (*cudnnConvolutionBackwardData)(Handle handle, const void* alpha, Handle filterLayout,
                                         const void* filter, Handle gradientLayout, const void* gradient,
                                         Handle convolution, int algorithm, void* workspace,
                                         size_t workspaceBytes, const void* beta, Handle inputLayout,
                                         void* input);
  Status (*cudnnGetConvolutionBackwardFilterWorkspaceSize)(Handle handle, Handle input, Handle gradient,
                                                           Handle convolution, Handle filter, int algorithm,
                                                           size_t* bytes);
  Status (*cudnnConvolutionBackwardFilter)(Handle handle, const void* alpha, Handle inputLayout,
                                           const void* input, Handle gradientLayout, const void* gradient,
                                           Handle convolution, int algorithm, void* workspace,
                                           size_t workspaceBytes, const void* beta, Handle filterLayout,
                                           void* filter);
};

}  // namespace reprokit::runtime::cudnn
