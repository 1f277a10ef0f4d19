#include "compiler/runtime/gpu/gpu_program.h"

#include "support/parallel.h"

namespace reprokit::runtime {

using namespace fusion;

LibraryLoader* GpuProgram::libraryFor(const Step& step) const {
  if (std::holds_alternative<Matmul>(step.action)) return &tools_.cublasLt;
  return std::holds_alternative<Convolution>(step.action) ? &tools_.cudnn : nullptr;
}

void GpuProgram::startLoadingLibraries() {
  forEachStep(plan_.steps, [&](const Step& step) {
    if (LibraryLoader* library = libraryFor(step)) library->startLoading();
  });
}

void GpuProgram::reserveWorkspace(int64_t bytes) {
  if (bytes <= workspaceBytes_) return;
  workspace_.reset();
  workspace_ = device_.allocate(workspaceBytes_ = bytes);
}

void GpuProgram::prepareLibraries() {
  forEachStep(plan_.steps, [&](const Step& step) {
    LibraryLoader* loader = libraryFor(step);
    if (loader == nullptr) return;
    const auto [entry, isNew] = calls_.try_emplace(loader->get().signatureOf(step));
    if (isNew) entry->second = {&step, loader->get().algorithmsFor(step, 1).front()};
    reserveWorkspace(entry->second.algorithm.workspaceBytes);
    callOfStep_[&step] = &entry->second;
  });
}

void GpuProgram::load() {
  kernels_.resize(units.size());
  const auto loadKernel = [&](int64_t index) {
    const GpuStream& stream = gpuStream();
    const CodeUnit& unit = units[index];
    cuda::ModuleHandle module = nullptr;
    stream.driver.check(
        stream.driver.cuModuleLoadData(&module, unit.cubin.empty() ? unit.ptx.c_str() : unit.cubin.data()),
        "cuModuleLoadData");
    LoadedKernel& kernel = kernels_[index] = {
        {module, stream.api.cuModuleUnload}, nullptr, codegen::gpuLaunchShape(plan_.kernels[index])};
    stream.driver.check(stream.driver.cuModuleGetFunction(&kernel.function, module, unit.name.c_str()),
                        "cuModuleGetFunction");
    constexpr int kMostDynamicSharedBytes = 8;  // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    if (kernel.shape.sharedBytes > 0)
      stream.driver.check(
          stream.api.cuFuncSetAttribute(kernel.function, kMostDynamicSharedBytes, kernel.shape.sharedBytes),
          "cuFuncSetAttribute");
    if (kernel.shape.blocks > INT32_MAX)
      throw UnsupportedError({}, "{} needs more blocks than a GPU can launch", unit.name);
  };
  // Threads only help where the driver has to compile.
  const int64_t grain = tools_.toolchain.ptxas.empty() ? 1 : std::max<int64_t>(1, std::ssize(units));
  parallelRanges(std::ssize(units), grain, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) loadKernel(index);
  });
}

void GpuProgram::tuneLibraries(const Addresses& addresses) {
  constexpr int kCandidates = 12;
  int64_t needed = 0;
  for (auto& [signature, call] : calls_) {
    const std::vector<Algorithm> algorithms =
        libraryFor(*call.example)->get().algorithmsFor(*call.example, kCandidates);
    std::vector<Work> candidates;
    for (const Algorithm& algorithm : algorithms) {
      reserveWorkspace(algorithm.workspaceBytes);
      candidates.emplace_back(
          [&, step = call.example] { algorithm.start(*step, addresses, workspace_.get()); });
    }
    call.algorithm = algorithms[fastestOnGpu(candidates)];
    needed = std::max(needed, call.algorithm.workspaceBytes);
  }
  workspaceBytes_ = 0;
  workspace_.reset();
  reserveWorkspace(needed);
}

void GpuProgram::start(const Step& step, const Addresses& addresses) {
  const auto* launch = std::get_if<Launch>(&step.action);
  if (launch == nullptr) {
    callOfStep_.at(&step)->algorithm.start(step, addresses, workspace_.get());
    return;
  }
  std::vector<void*> arguments;
  for (const BufferId id : launch->arguments)
    arguments.push_back(
        const_cast<std::byte**>(&addresses[id]));  // NOLINT(bugprone-multi-level-implicit-pointer-conversion)
  const LoadedKernel& kernel = kernels_[launch->kernel];
  const GpuStream& stream = gpuStream();
  stream.driver.check(
      stream.driver.cuLaunchKernel(kernel.function, kernel.shape.blocks, 1, 1, kernel.shape.threads, 1, 1,
                                   kernel.shape.sharedBytes, stream.handle, arguments.data(), nullptr),
      "cuLaunchKernel");
}

}  // namespace reprokit::runtime
