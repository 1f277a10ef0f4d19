// The GPU's context with one stream, and the part of the driver API that only the runtime needs.
#pragma once

#include "compiler/runtime/device.h"
#include "host/cuda/driver.h"

struct CUgraph_st;
struct CUgraphExec_st;

namespace reprokit::runtime {

struct StreamApi {
  using Result = cuda::Result;
  Result (*cuStreamCreate)(cuda::Stream* stream, unsigned flags);
  Result (*cuStreamSynchronize)(cuda::Stream stream);
  Result (*cuMemcpyDtoDAsync_v2)(cuda::DevicePointer to, cuda::DevicePointer from, size_t bytes,
                                 cuda::Stream stream);
  Result (*cuMemsetD32Async)(cuda::DevicePointer to, unsigned value, size_t count, cuda::Stream stream);
  Result (*cuFuncSetAttribute)(cuda::FunctionHandle function, int attribute, int value);
  Result (*cuModuleUnload)(cuda::ModuleHandle module);
  Result (*cuEventCreate)(cuda::Event* event, unsigned flags);
  Result (*cuEventDestroy_v2)(cuda::Event event);
  Result (*cuEventRecordWithFlags)(cuda::Event event, cuda::Stream stream, unsigned flags);
  Result (*cuEventElapsedTime)(float* milliseconds, cuda::Event start, cuda::Event end);
  Result (*cuStreamBeginCapture_v2)(cuda::Stream stream, unsigned mode);
  Result (*cuStreamEndCapture)(cuda::Stream stream, CUgraph_st** graph);
  Result (*cuGraphInstantiateWithFlags)(CUgraphExec_st** replay, CUgraph_st* graph, unsigned long long flags);
  Result (*cuGraphLaunch)(CUgraphExec_st* replay, cuda::Stream stream);
  Result (*cuGraphDestroy)(CUgraph_st* graph);
  Result (*cuGraphExecDestroy)(CUgraphExec_st* replay);
};

struct GpuStream {
  const cuda::Driver& driver;
  StreamApi api;
  cuda::Context context;
  // Copies to and from the host wait for it, and it for them.
  cuda::Stream handle;

  void wait() const { driver.check(api.cuStreamSynchronize(handle), "a kernel"); }
};

// Both wait for the thread that starts the driver, and throw MachineError if it fails or hangs.
const cuda::DeviceInfo& gpuInfo();
// Also makes the context current on this thread.
const GpuStream& gpuStream();

inline cuda::DevicePointer devicePointer(const std::byte* address) {
  return reinterpret_cast<cuda::DevicePointer>(address);
}

// Device::time. `prepare` runs before each round, untimed.
std::vector<double> timeOnGpu(const std::vector<Work>& parts, bool replayable, const Work& prepare);
// The position of the candidate that takes the least time.
size_t fastestOnGpu(const std::vector<Work>& candidates);

}  // namespace reprokit::runtime
