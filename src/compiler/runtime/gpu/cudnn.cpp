#include "compiler/fusion/convolutions.h"
#include "compiler/runtime/gpu/cudnn_abi.h"
#include "compiler/runtime/gpu/libraries.h"
#include "compiler/runtime/gpu/stream.h"

namespace reprokit::runtime {
namespace {

using namespace cudnn;
using fusion::Convolution;
using Owned = std::shared_ptr<void>;

int typeOf(DType dtype) {
  return dtype == DType::F64 ? kF64 : dtype == DType::F32 ? kF32 : dtype == DType::F16 ? kF16 : kBF16;
}

std::vector<int> narrowed(const Dims& dims) { return {dims.begin(), dims.end()}; }

class Cudnn : public Library {
 public:
  Cudnn(const SharedLibrary& file, bool tf32) : tf32_(tf32) {
#define BIND(name)                  \
  if (!file.find(#name, api_.name)) \
  throw LibraryError(LibraryError::Library::Convolution, file.path() + " lacks " #name)
    BIND(cudnnCreate);
    BIND(cudnnSetStream);
    BIND(cudnnGetErrorString);
    BIND(cudnnCreateTensorDescriptor);
    BIND(cudnnSetTensorNdDescriptorEx);
    BIND(cudnnDestroyTensorDescriptor);
    BIND(cudnnCreateFilterDescriptor);
    BIND(cudnnSetFilterNdDescriptor);
    BIND(cudnnDestroyFilterDescriptor);
    BIND(cudnnCreateConvolutionDescriptor);
    BIND(cudnnSetConvolutionNdDescriptor);
    BIND(cudnnSetConvolutionGroupCount);
    BIND(cudnnSetConvolutionMathType);
    BIND(cudnnDestroyConvolutionDescriptor);
    BIND(cudnnGetConvolutionForwardWorkspaceSize);
    BIND(cudnnConvolutionForward);
    BIND(cudnnGetConvolutionBackwardDataWorkspaceSize);
    BIND(cudnnConvolutionBackwardData);
    BIND(cudnnGetConvolutionBackwardFilterWorkspaceSize);
    BIND(cudnnConvolutionBackwardFilter);
#undef BIND
    check(api_.cudnnCreate(&handle_), "cudnnCreate");
    check(api_.cudnnSetStream(handle_, gpuStream().handle), "cudnnSetStream");
  }

  std::string signatureOf(const fusion::Step& step) const override {
    const auto& convolution = std::get<Convolution>(step.action);
    const prims::Window& window = convolution.window;
    return fmt::format("{}{} * {} strides {} padding {} dilations {} {} to {}", nameOf(convolution.dtype),
                       formatDims(convolution.inputShape), formatDims(convolution.kernelShape),
                       formatDims(window.strides), formatDims(window.padLow),
                       formatDims(window.inputDilation), formatDims(window.kernelDilation),
                       formatDims(convolution.resultShape));
  }

  std::vector<Algorithm> algorithmsFor(const fusion::Step& step, int most) override {
    const Problem problem = problemOf(std::get<Convolution>(step.action));
    std::vector<Algorithm> algorithms;
    for (const int number : problem.algorithms) {
      size_t bytes = 0;
      if (std::ssize(algorithms) == most ||
          problem.measure(handle_, problem.first.get(), problem.second.get(), problem.operation.get(),
                          problem.result.get(), number, &bytes) != 0)
        continue;
      const auto start = [this, problem, number, bytes](const fusion::Step& call, const Addresses& addresses,
                                                        std::byte* workspace) {
        const auto& buffers = std::get<Convolution>(call.action);
        std::array operands{addresses[buffers.input], addresses[buffers.kernel]};
        if (problem.kernelComesFirst) std::swap(operands[0], operands[1]);
        check(problem.convolve(handle_, scaleFactor(buffers.dtype, true), problem.first.get(), operands[0],
                               problem.second.get(), operands[1], problem.operation.get(), number, workspace,
                               bytes, scaleFactor(buffers.dtype, false), problem.result.get(),
                               addresses[buffers.result]),
              "a cuDNN convolution");
      };
      algorithms.push_back({start, static_cast<int64_t>(bytes)});
    }
    if (algorithms.empty())
      throw LibraryError(LibraryError::Library::Convolution,
                         "cuDNN has no algorithm for " + signatureOf(step));
    return algorithms;
  }

 private:
  // The three routines take their arguments alike.
  struct Problem {
    decltype(Api::cudnnGetConvolutionForwardWorkspaceSize) measure;
    decltype(Api::cudnnConvolutionForward) convolve;
    std::array<int, 2> algorithms;
    Owned first, second, operation, result;
    bool kernelComesFirst = false;
  };

  Problem problemOf(Convolution call) const {
    const DType dtype = call.dtype;
    if (fusion::isInputGradient(call.inputShape, call.kernelShape, call.resultShape, call.window)) {
      call.window = fusion::windowOfInputGradient(call.kernelShape, call.window);
      std::swap(call.kernelShape[0], call.kernelShape[1]);
      return {api_.cudnnGetConvolutionBackwardDataWorkspaceSize,
              api_.cudnnConvolutionBackwardData,
              {kOrderedGradient, kAtomicGradient},
              filterOf(dtype, call.kernelShape),
              tensorOf(dtype, call.inputShape),
              operationOf(call),
              tensorOf(dtype, call.resultShape),
              true};
    }
    if (!fusion::isWeightGradient(call.inputShape, call.kernelShape, call.resultShape, call.window))
      return {api_.cudnnGetConvolutionForwardWorkspaceSize,
              api_.cudnnConvolutionForward,
              {kPrecomputedGemm, kImplicitGemm},
              tensorOf(dtype, call.inputShape),
              filterOf(dtype, call.kernelShape),
              operationOf(call),
              tensorOf(dtype, call.resultShape)};
    for (Shape* shape : {&call.inputShape, &call.kernelShape, &call.resultShape})
      std::swap((*shape)[0], (*shape)[1]);
    std::swap(call.window.strides, call.window.kernelDilation);
    return {api_.cudnnGetConvolutionBackwardFilterWorkspaceSize,
            api_.cudnnConvolutionBackwardFilter,
            {kOrderedGradient, kAtomicGradient},
            tensorOf(dtype, call.inputShape),
            tensorOf(dtype, call.kernelShape),
            operationOf(call),
            filterOf(dtype, call.resultShape)};
  }

  void check(Status status, std::string_view call) const {
    if (status != 0)
      throw LibraryError(LibraryError::Library::Convolution,
                         fmt::format("{} failed with {}", call, api_.cudnnGetErrorString(status)));
  }

  Owned create(Status (*make)(Handle*), Status (*destroy)(Handle)) const {
    Handle created = nullptr;
    check(make(&created), "cudnnCreateDescriptor");
    return {created, destroy};
  }

  Owned tensorOf(DType dtype, const Shape& shape) const {
    Owned tensor = create(api_.cudnnCreateTensorDescriptor, api_.cudnnDestroyTensorDescriptor);
    check(api_.cudnnSetTensorNdDescriptorEx(tensor.get(), kChannelsLast, typeOf(dtype),
                                            static_cast<int>(shape.size()), narrowed(shape).data()),
          "cudnnSetTensorNdDescriptorEx");
    return tensor;
  }

  Owned filterOf(DType dtype, const Shape& shape) const {
    Owned filter = create(api_.cudnnCreateFilterDescriptor, api_.cudnnDestroyFilterDescriptor);
    check(api_.cudnnSetFilterNdDescriptor(filter.get(), typeOf(dtype), kChannelsLast,
                                          static_cast<int>(shape.size()), narrowed(shape).data()),
          "cudnnSetFilterNdDescriptor");
    return filter;
  }

  Owned operationOf(const Convolution& convolution) const {
    const prims::Window& window = convolution.window;
    Owned operation = create(api_.cudnnCreateConvolutionDescriptor, api_.cudnnDestroyConvolutionDescriptor);
    check(api_.cudnnSetConvolutionNdDescriptor(
              operation.get(), static_cast<int>(window.strides.size()), narrowed(window.padLow).data(),
              narrowed(window.strides).data(), narrowed(window.kernelDilation).data(), kCrossCorrelation,
              convolution.dtype == DType::F64 ? kF64 : kF32),
          "cudnnSetConvolutionNdDescriptor");
    check(api_.cudnnSetConvolutionGroupCount(operation.get(), static_cast<int>(window.groups)),
          "cudnnSetConvolutionGroupCount");
    // cuDNN's default is to use TF32 for f32.
    const bool tensorCores = isHalf(convolution.dtype) || (tf32_ && convolution.dtype == DType::F32);
    check(api_.cudnnSetConvolutionMathType(operation.get(), tensorCores ? kTensorCoreMath : kFmaMath),
          "cudnnSetConvolutionMathType");
    return operation;
  }

  Api api_{};
  Handle handle_ = nullptr;
  bool tf32_;
};

}  // namespace

std::unique_ptr<Library> startCudnn(const SharedLibrary& file, bool tf32) {
  return std::make_unique<Cudnn>(file, tf32);
}

}  // namespace reprokit::runtime
