#include "compiler/runtime/gpu/toolchain.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/runtime/gpu/cubin_cache.h"
#include "host/cuda/toolkit.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/process.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace reprokit::runtime {
namespace {

constexpr double kProbeSeconds = 20;
constexpr double kAssembleSeconds = 600;
constexpr const char* kInstallPtxas =
    "Run `pip install nvidia-cuda-nvcc` (CUDA 13) or `pip install nvidia-cuda-nvcc-cu12`, or set CUDA_HOME "
    "to a toolkit.";

int numberAfter(const std::string& text, std::string_view marker) {
  const size_t found = text.find(marker);
  return found == std::string::npos
             ? 0
             : static_cast<int>(std::strtol(&text[found + marker.size()], nullptr, 10));
}

void choosePtxas(Toolchain& toolchain, int driverCudaVersion) {
  const int capability = toolchain.target.capability;
  for (const std::string& path : cuda::findPtxas()) {
    // It checks the architecture before it prints its version.
    const ProcessResult probe =
        runProcess({.command = {path, fmt::format("-arch=sm_{}", capability), "--version"},
                    .timeoutSeconds = kProbeSeconds});
    const int major = numberAfter(probe.output, "release ");
    std::optional<MachineError> problem;
    if (!probe.succeeded()) {
      constexpr int kOldestOfCuda13 = 75;
      problem.emplace(fmt::format("{} cannot compile for sm_{}: {}", path, capability,
                                  probe.errors.empty() ? probe.describeEnd() : trim(probe.errors)),
                      kInstallPtxas, capability < kOldestOfCuda13 ? "gpu-arch-unsupported" : "ptxas-too-old");
    } else if (driverCudaVersion > 0 && major > driverCudaVersion / 1000) {
      problem.emplace(
          fmt::format("{} is of CUDA {}, and the driver of CUDA {}", path, major, driverCudaVersion / 1000),
          kInstallPtxas, "ptxas-newer-than-driver");
    } else {
      toolchain = {toolchain.target, path, probe.output, std::nullopt};
      return;
    }
    if (!toolchain.ptxasProblem) toolchain.ptxasProblem = problem;
  }
  if (!toolchain.ptxasProblem)
    toolchain.ptxasProblem.emplace("there is no ptxas to turn PTX into cubins", kInstallPtxas,
                                   "ptxas-not-found");
}

void assemble(CodeUnit& unit, const fusion::Kernel& kernel, const Toolchain& toolchain,
              const TemporaryDirectory& folder) {
  const std::string source = folder / (unit.name + ".ptx");
  const std::string cubin = folder / (unit.name + ".cubin");
  writeFileAtomically(source, unit.ptx);
  const ProcessResult result = runProcess(
      {.command = {toolchain.ptxas, "-arch=" + codegen::architectureOf(kernel, toolchain.target.capability),
                   "-v", source, "-o", cubin},
       .timeoutSeconds = kAssembleSeconds});
  if (!result.succeeded()) {
    Error error =
        InternalError("ptxas rejects {} ({}): {}", unit.name, result.describeEnd(), trim(result.errors));
    if (contains(result.errors, "Unsupported .version"))
      error = MachineError(fmt::format("{} is too old: {}", toolchain.ptxas, trim(result.errors)),
                           kInstallPtxas, "ptxas-too-old");
    error.stage = "ptxas";
    throw error;
  }
  unit.cubin = readFile(cubin);
  unit.registers = numberAfter(result.errors, "Used ");
  unit.spilledBytes = numberAfter(result.errors, "bytes stack frame, ");
}

}  // namespace

Toolchain findToolchain(int capability, int driverCudaVersion) {
  const std::vector<std::string> libdevices = cuda::findLibdevice();
  Toolchain toolchain{{capability, libdevices.empty() ? "" : libdevices.front()}};
  const bool isSanitized = std::ranges::any_of(Host::current().variables, [](const auto& variable) {
    return variable.first.starts_with("NV_SANITIZER_");
  });
  if (isSanitized && driverCudaVersion > 0)
    toolchain.ptxasProblem.emplace("compute-sanitizer crashes when it follows many ptxas processes at once",
                                   "");
  else
    choosePtxas(toolchain, driverCudaVersion);
  if (!toolchain.ptxas.empty())
    toolchain.cudaRelease = numberAfter(toolchain.ptxasVersion, "release ");
  else if (driverCudaVersion > 0)
    toolchain.cudaRelease = driverCudaVersion / 1000;
  return toolchain;
}

void buildKernels(const std::vector<fusion::Kernel>& kernels, const Toolchain& toolchain, bool keepText,
                  CompiledPlan& program) {
  const bool assembles = !toolchain.ptxas.empty();
  const CubinCache cache(fmt::format("sm_{} {} {}", toolchain.target.capability,
                                     toolchain.target.libdevicePath, toolchain.ptxasVersion));
  const auto keyOf = [&](int64_t index) { return program.units[index].name + kernels[index].str(); };
  program.units.resize(kernels.size());
  // The longest first, so that no core is left with one at the end.
  std::vector<int> order;
  for (int index = 0; index < std::ssize(kernels); ++index) order.push_back(index);
  std::ranges::sort(order, std::greater<>(),
                    [&](int index) { return std::pair(kernels[index].kind, kernels[index].scalars.size()); });

  const Stopwatch clock;
  parallelFor(std::ssize(order), [&](int64_t turn) {
    const int index = order[turn];
    CodeUnit& unit = program.units[index];
    unit.name = fusion::kernelName(index);
    unit.cached = assembles && !keepText && cache.find(keyOf(index), unit);
    if (unit.cached) return;
    codegen::PtxKernel code = codegen::compileToPtx(kernels[index], unit.name, toolchain.target, keepText);
    unit.llvmIr = std::move(code.llvmIr);
    unit.ptx = std::move(code.ptx);
  });
  program.llvmSeconds = clock.seconds();

  std::erase_if(order, [&](int index) { return program.units[index].cached; });
  if (!assembles || order.empty()) return;
  const TemporaryDirectory folder;
  parallelFor(std::ssize(order), [&](int64_t turn) {
    assemble(program.units[order[turn]], kernels[order[turn]], toolchain, folder);
    cache.store(keyOf(order[turn]), program.units[order[turn]]);
  });
  cache.prune();
  program.assemblerSeconds = clock.seconds() - program.llvmSeconds;
}

}  // namespace reprokit::runtime
