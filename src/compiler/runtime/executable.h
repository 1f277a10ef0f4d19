// A plan with its code and its memory, on one device.
#pragma once

#include <future>

#include "compiler/prims/loop_limit.h"
#include "compiler/runtime/results.h"

namespace reprokit::runtime {

class Executable {
 public:
  struct Options {
    bool keepText = false;
    // Gives every buffer an allocation of its own, so that a memory checker sees their edges.
    bool separateBuffers = false;
    prims::LoopLimit loopLimit;
  };

  // Starts to compile in the background. The device must outlive this.
  Executable(Device& device, fusion::Plan plan, Options options);

  const fusion::Plan& plan() const { return plan_; }
  // Waits for the compiler.
  const CompiledPlan& compiled();

  // What `allocate` will take.
  int64_t workingBytes() const;
  // Row-major, and each of at least fusion::allocatedBytes. Throws LibraryError.
  void allocate(std::vector<Memory> parameters);
  // Waits for the compiler.
  void load();
  void tuneLibraries() { program_->tuneLibraries(addresses_); }
  // Waits for the results. Throws TrapError if a bounds check fails or a loop is stopped, and LibraryError.
  void run();

  // They keep their memory alive, and with it that of all temporaries.
  Results results() const;

  double secondsPerRun();
  // One figure for each of the plan's outermost steps.
  std::vector<double> secondsPerStep();

 private:
  void start(const fusion::Steps& steps);
  void start(const fusion::Step& step);
  bool isReplayable() const;
  template <class Value>
  Value fetch(fusion::BufferId id);
  // The first check that has failed, and its record.
  std::optional<std::pair<int64_t, fusion::TrapRecord>> failedCheck();

  Device& device_;
  const fusion::Plan plan_;
  const Options options_;
  std::unique_ptr<CompiledPlan> program_;
  std::vector<Memory> memory_;
  Addresses addresses_;
  Memory traps_;
  // Last, so that it waits for the compiler before the rest goes.
  std::shared_future<void> compiling_;
};

// A parameter's memory with the tensor in it.
Memory upload(Device& device, const Tensor& tensor);

}  // namespace reprokit::runtime
