// Checks the runtime's declarations against NVIDIA's headers, where the machine has them.
#include <cstddef>

#include "compiler/runtime/gpu/cublaslt_abi.h"
#include "compiler/runtime/gpu/cudnn_abi.h"

#define SAME(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))

#if __has_include(<cuda.h>)
#include <cuda.h>
SAME(reprokit::cuda::DeviceAttribute::ClockRate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
#endif

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
namespace cublaslt = reprokit::runtime::cublaslt;
SAME(cublaslt::kF16, CUDA_R_16F);
SAME(cublaslt::kBF16, CUDA_R_16BF);
SAME(cublaslt::kF32, CUDA_R_32F);
SAME(cublaslt::kF64, CUDA_R_64F);
SAME(cublaslt::kCompute32, CUBLAS_COMPUTE_32F);
SAME(cublaslt::kCompute64, CUBLAS_COMPUTE_64F);
SAME(cublaslt::kComputeTf32, CUBLAS_COMPUTE_32F_FAST_TF32);
SAME(cublaslt::kTransposeA, CUBLASLT_MATMUL_DESC_TRANSA);
SAME(cublaslt::kTransposeB, CUBLASLT_MATMUL_DESC_TRANSB);
SAME(cublaslt::kEpilogue, CUBLASLT_MATMUL_DESC_EPILOGUE);
SAME(cublaslt::kBiasPointer, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
SAME(cublaslt::kBatchCount, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
SAME(cublaslt::kBatchStride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
SAME(cublaslt::kMaxWorkspaceBytes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
SAME(cublaslt::kReductionSchemes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
SAME(cublaslt::kAlignmentOfA, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
SAME(cublaslt::kAlignmentOfB, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES);
SAME(cublaslt::kBiasEpilogue, CUBLASLT_EPILOGUE_BIAS);
SAME(cublaslt::kReduceInComputeType, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
SAME(sizeof(cublaslt::Candidate), sizeof(cublasLtMatmulHeuristicResult_t));
SAME(offsetof(cublaslt::Candidate, workspaceBytes), offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize));
#endif

#if __has_include(<cudnn.h>)
#include <cudnn.h>
namespace cudnn = reprokit::runtime::cudnn;
SAME(cudnn::kF16, CUDNN_DATA_HALF);
SAME(cudnn::kBF16, CUDNN_DATA_BFLOAT16);
SAME(cudnn::kF32, CUDNN_DATA_FLOAT);
SAME(cudnn::kF64, CUDNN_DATA_DOUBLE);
SAME(cudnn::kChannelsLast, CUDNN_TENSOR_NHWC);
SAME(cudnn::kCrossCorrelation, CUDNN_CROSS_CORRELATION);
SAME(cudnn::kTensorCoreMath, CUDNN_TENSOR_OP_MATH);
SAME(cudnn::kFmaMath, CUDNN_FMA_MATH);
SAME(cudnn::kAtomicGradient, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0);
SAME(cudnn::kOrderedGradient, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1);
SAME(cudnn::kAtomicGradient, CUDNN_CONVOLUTION_BWD_DATA_ALGO_0);
SAME(cudnn::kOrderedGradient, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1);
SAME(cudnn::kImplicitGemm, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM);
SAME(cudnn::kPrecomputedGemm, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM);
#endif
