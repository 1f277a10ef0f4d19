// Kernels to machine code, through LLVM. This header is free of LLVM's own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/fusion/kernel.h"

namespace reprokit::codegen {

struct LaunchShape {
  // On the CPU, the number of slices into which the kernel's work can be cut.
  int64_t blocks = 1;
  int threads = 1;
  // Beyond what the kernel declares itself.
  int sharedBytes = 0;
  // How many blocks should fit in a multiprocessor's registers.
  int residentBlocks = 1;
};

struct GpuTarget {
  int capability = 80;  // 90 for sm_90
  // NVIDIA's math functions. May be empty if no kernel needs them.
  std::string libdevicePath;
};

struct PtxKernel {
  std::string llvmIr;  // only if asked for
  std::string ptx;
};

// The capabilities that LLVM can write PTX for, ascending.
std::vector<int> ptxCapabilities();
// "sm_80", or "sm_90a" for a kernel that runs on sm_90 alone.
std::string architectureOf(const fusion::Kernel& kernel, int capability);
LaunchShape gpuLaunchShape(const fusion::Kernel& kernel);
// The kernel takes one pointer per argument. Safe to call from several threads.
PtxKernel compileToPtx(const fusion::Kernel& kernel, const std::string& name, const GpuTarget& target,
                       bool keepIr);

// Kernels compiled for this processor, and loaded.
class CpuProgram {
 public:
  struct Entry {
    void (*run)(void* const* arguments, int64_t firstSlice, int64_t endSlice);
    int64_t slices;
  };

  CpuProgram(const std::vector<fusion::Kernel>& kernels, bool keepIr);
  ~CpuProgram();

  const Entry& entry(int kernel) const { return entries_[kernel]; }
  // One text per module, if asked for.
  const std::vector<std::string>& llvmIr() const { return llvmIr_; }

 private:
  struct Jit;
  std::unique_ptr<Jit> jit_;
  std::vector<Entry> entries_;
  std::vector<std::string> llvmIr_;
};

}  // namespace reprokit::codegen
