// From a kernel to a cubin, with whichever of NVIDIA's tools this machine has.
#pragma once

#include "compiler/codegen/compiler.h"
#include "compiler/runtime/device.h"

namespace reprokit::runtime {

struct Toolchain {
  codegen::GpuTarget target;
  // Empty if no ptxas will do. `ptxasProblem` then says why.
  std::string ptxas;
  std::string ptxasVersion;
  std::optional<MachineError> ptxasProblem;
  // The major release of what reads the PTX, be it ptxas or the driver.
  std::optional<int> cudaRelease;
};

// `driverCudaVersion` is 12040 for 12.4, or 0 if the code is not to run here.
Toolchain findToolchain(int capability, int driverCudaVersion);

// Fills in `program`'s units and times. Without `keepText`, cubins come from the disk cache where they can.
void buildKernels(const std::vector<fusion::Kernel>& kernels, const Toolchain& toolchain, bool keepText,
                  CompiledPlan& program);

}  // namespace reprokit::runtime
