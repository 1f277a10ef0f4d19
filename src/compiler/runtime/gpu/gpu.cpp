#include <algorithm>

#include "compiler/runtime/gpu/gpu_program.h"
#include "support/text.h"

namespace reprokit::runtime {
namespace {

constexpr int kAmpere = 80;
constexpr int kHopper = 90;
// More than any L2 cache, and what Triton's do_bench clears.
constexpr int64_t kCacheFlushBytes = 256 << 20;

// A GPU that LLVM does not know yet runs the PTX of an earlier one.
int compiledCapability(int wanted, bool isOwn) {
  const std::vector<int> known = codegen::ptxCapabilities();
  const auto after = std::ranges::upper_bound(known, wanted);
  if (after != known.begin() && (isOwn || *(after - 1) == wanted)) return *(after - 1);
  const std::string list = join(known, ", ", [](int capability) { return fmt::format("sm_{}", capability); });
  if (!isOwn) throw InputError({}, "--arch sm_{} is none of {}", wanted, list);
  throw MachineError(fmt::format("the {} is sm_{}, and the oldest GPU that reprokit compiles for is sm_{}",
                                 gpuInfo().name, wanted, known.front()),
                     "Pass --target cpu, or use a newer GPU.", "gpu-arch-unsupported");
}

class Gpu : public Device {
 public:
  Gpu(const GpuOptions& options, int capability, int driverCudaVersion)
      : offline_(options.offline),
        tools_{findToolchain(capability, driverCudaVersion),
               {LibraryError::Library::Matmul, driverCudaVersion, options.tf32},
               {LibraryError::Library::Convolution, driverCudaVersion, options.tf32}} {
    Toolchain& toolchain = tools_.toolchain;
    if (offline_) {
      if (toolchain.ptxasProblem) missingAssembler = toolchain.ptxasProblem;
      return;
    }
    if (toolchain.ptxasProblem)
      notes.push_back(fmt::format("the driver compiles the PTX, since {}", toolchain.ptxasProblem->what()));
    // A cubin runs only within its own major generation.
    if (capability / 10 != gpuInfo().capability / 10) toolchain.ptxas.clear();
  }

  std::string name() const override {
    const std::string architecture = fmt::format("sm_{}", tools_.toolchain.target.capability);
    return offline_ ? architecture : fmt::format("{}, {}", gpuInfo().name, architecture);
  }

  fusion::PlanOptions planOptions() const override {
    return {.gpu = true,
            .matmulLibrary = offline_ || tools_.cublasLt.exists(),
            .convolutionLibrary = offline_ || tools_.cudnn.exists(),
            .ampere = tools_.toolchain.target.capability >= kAmpere,
            .hopper = usesHopper()};
  }

  std::unique_ptr<CompiledPlan> makeProgram(const fusion::Plan& plan) override {
    auto program = std::make_unique<GpuProgram>(*this, tools_, plan);
    if (!offline_) program->startLoadingLibraries();
    return program;
  }

  int64_t freeBytes() override {
    size_t free = 0;
    size_t total = 0;
    driver().check(driver().cuMemGetInfo(&free, &total), "cuMemGetInfo");
    return static_cast<int64_t>(free);
  }

  Memory allocate(int64_t bytes) override {
    cuda::DevicePointer pointer = 0;
    driver().check(driver().cuMemAlloc(&pointer, bytes),
                   fmt::format("allocating {}", formatBytes(static_cast<double>(bytes))));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return track(reinterpret_cast<std::byte*>(pointer), bytes,
                 [](std::byte* memory) { driver().cuMemFree(devicePointer(memory)); });
  }

  void upload(std::byte* to, std::string_view bytes) override {
    if (!bytes.empty())
      driver().check(driver().cuMemcpyHtoD(devicePointer(to), bytes.data(), bytes.size()), "cuMemcpyHtoD");
  }

  void download(std::byte* to, const std::byte* from, int64_t bytes) override {
    driver().check(driver().cuMemcpyDtoH(to, devicePointer(from), bytes), "cuMemcpyDtoH");
  }

  void copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    driver().check(gpuStream().api.cuMemcpyDtoDAsync_v2(devicePointer(to), devicePointer(from), bytes,
                                                        gpuStream().handle),
                   "cuMemcpyDtoDAsync");
  }

  void wait() override { gpuStream().wait(); }

  std::vector<double> time(const std::vector<Work>& parts, bool replayable) override {
    const Memory filler = allocate(kCacheFlushBytes);
    return timeOnGpu(parts, replayable, [&] {
      driver().check(gpuStream().api.cuMemsetD32Async(devicePointer(filler.get()), 0, kCacheFlushBytes / 4,
                                                      gpuStream().handle),
                     "cuMemsetD32Async");
    });
  }

  Limits measureLimits() override {
    const int64_t bytes = std::min(4 * kCacheFlushBytes, freeBytes() / 4);
    const Memory from = allocate(bytes);
    const Memory to = allocate(bytes);
    Limits limits = arithmeticLimits();
    limits.bytesPerSecond =
        2 * static_cast<double>(bytes) / time({[&] { copy(to.get(), from.get(), bytes); }}, false)[0];
    return limits;
  }

 private:
  static const cuda::Driver& driver() { return gpuStream().driver; }

  bool usesHopper() const {
    constexpr int kFirstRelease = 12;
    return tools_.toolchain.target.capability == kHopper && (offline_ || gpuInfo().capability == kHopper) &&
           tools_.toolchain.cudaRelease.value_or(kFirstRelease) >= kFirstRelease;
  }

  // From NVIDIA's architecture papers: dense operations per multiprocessor and cycle, with f32 sums.
  static Limits arithmeticLimits() {
    struct Rates {
      int capability, half, single;
    };
    constexpr auto kRates = std::to_array<Rates>({{70, 1024, 128},
                                                  {75, 1024, 128},
                                                  {80, 2048, 128},
                                                  {86, 1024, 256},
                                                  {89, 1024, 256},
                                                  {90, 4096, 256},
                                                  {100, 8192, 256}});
    const cuda::DeviceInfo& info = gpuInfo();
    const auto* rates = std::ranges::find(kRates, info.capability, &Rates::capability);
    int kilohertz = 0;
    if (rates == kRates.end() || driver().cuDeviceGetAttribute(&kilohertz, cuda::DeviceAttribute::ClockRate,
                                                               info.device) != cuda::Result::Success)
      return {};
    const double cycles = 1e3 * kilohertz * info.multiprocessors;
    return {.halfOperationsPerSecond = cycles * rates->half,
            .singleOperationsPerSecond = cycles * rates->single};
  }

  bool offline_;
  GpuTools tools_;
};

}  // namespace

std::unique_ptr<Device> makeGpu(const GpuOptions& options) {
  if (options.offline && options.capability != 0)
    return std::make_unique<Gpu>(options, compiledCapability(options.capability, false), 0);
  const cuda::DeviceInfo& info = gpuInfo();
  if (options.capability > info.capability)
    throw MachineError(fmt::format("the {} is sm_{}, and cannot run code for sm_{}", info.name,
                                   info.capability, options.capability),
                       "Leave out --arch, or add --no-run.", "gpu-arch-unsupported");
  const bool isOwn = options.capability == 0;
  return std::make_unique<Gpu>(options,
                               compiledCapability(isOwn ? info.capability : options.capability, isOwn),
                               info.driverCudaVersion);
}

}  // namespace reprokit::runtime
