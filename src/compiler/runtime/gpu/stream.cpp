#include "compiler/runtime/gpu/stream.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "host/cuda/driver_faults.h"

namespace reprokit::runtime {
namespace {

// A cold driver on a machine with many GPUs takes tens of seconds.
constexpr std::chrono::seconds kStartDeadline(60);

GpuStream openStream(const cuda::DeviceInfo& info) {
  const cuda::Driver& driver = cuda::loadDriver();
  const SharedLibrary library = *SharedLibrary::open(driver.libraryPath);
  StreamApi api{};
#define BIND(name) library.require(#name, api.name)
  BIND(cuStreamCreate);
  BIND(cuStreamSynchronize);
  BIND(cuMemcpyDtoDAsync_v2);
  BIND(cuMemsetD32Async);
  BIND(cuFuncSetAttribute);
  BIND(cuModuleUnload);
  BIND(cuEventCreate);
  BIND(cuEventDestroy_v2);
  BIND(cuEventRecordWithFlags);
  BIND(cuEventElapsedTime);
  BIND(cuStreamBeginCapture_v2);
  BIND(cuStreamEndCapture);
  BIND(cuGraphInstantiateWithFlags);
  BIND(cuGraphLaunch);
  BIND(cuGraphDestroy);
  BIND(cuGraphExecDestroy);
#undef BIND
  GpuStream stream{driver, api, nullptr, nullptr};
  driver.check(driver.cuDevicePrimaryCtxRetain(&stream.context, info.device), "cuDevicePrimaryCtxRetain");
  driver.check(driver.cuCtxSetCurrent(stream.context), "cuCtxSetCurrent");
  driver.check(api.cuStreamCreate(&stream.handle, 0), "cuStreamCreate");
  return stream;
}

thread_local bool isStartingDriver = false;

// A broken driver may crash as it starts, which must not look like our bug.
class CrashGuard {
 public:
  CrashGuard() {
    isStartingDriver = true;
    for (size_t i = 0; i < kSignals.size(); ++i) previous_[i] = std::signal(kSignals[i], handle);
  }
  ~CrashGuard() {
    for (size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
  }
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;

 private:
  static constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

  static void handle(int signal) {
    constexpr std::string_view kMessage =
        "reprokit: this machine cannot do it (stage device): the NVIDIA driver crashed as it started\n"
        "  fix: Run `reprokit envcheck` for the cause, or pass --target cpu.\n";
    if (isStartingDriver && write(STDERR_FILENO, kMessage.data(), kMessage.size()) != 0)
      _exit(static_cast<int>(Fault::Machine));
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  std::array<void (*)(int), kSignals.size()> previous_{};
};

struct Startup {
  std::shared_future<cuda::DeviceInfo> info;
  std::shared_future<GpuStream> stream;
};

// The thread is never joined, since a broken driver may never return.
Startup startDriver() {
  std::packaged_task describe([] { return cuda::describeDevice(cuda::loadDriver()); });
  const std::shared_future<cuda::DeviceInfo> info = describe.get_future();
  std::packaged_task open([info] { return openStream(info.get()); });
  Startup startup{info, open.get_future()};
  std::thread([describe = std::move(describe), open = std::move(open)]() mutable {
    const CrashGuard guard;
    describe();
    open();
  }).detach();
  return startup;
}

const Startup& startup() {
  static const Startup started = startDriver();
  return started;
}

template <class Value>
const Value& await(const std::shared_future<Value>& future) {
  if (future.wait_for(kStartDeadline) == std::future_status::ready) return future.get();
  const cuda::DriverFault fault = *cuda::driverFaultNamed("driver-not-working");
  throw MachineError(fmt::format("the NVIDIA driver did not answer within {} s", kStartDeadline.count()),
                     std::string(fault.remedy), std::string(fault.id));
}

}  // namespace

void startDriverEarly() { startup(); }

const cuda::DeviceInfo& gpuInfo() { return await(startup().info); }

const GpuStream& gpuStream() {
  static thread_local const GpuStream& stream = []() -> const GpuStream& {
    const GpuStream& started = await(startup().stream);
    started.driver.check(started.driver.cuCtxSetCurrent(started.context), "cuCtxSetCurrent");
    return started;
  }();
  return stream;
}

}  // namespace reprokit::runtime
