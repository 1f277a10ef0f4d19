// The launches of Triton kernels that python/reprokit_triton_launches.py has captured in a process.
#pragma once

#include "job/captured_calls.h"

namespace reprokit::job {

struct CapturedLaunch {
  enum class State : uint8_t {
    // The process ended within it.
    Started,
    // As a rule, in Triton's compiler.
    Raised,
    // The GPU was sound before it, and not after it.
    Faulted,
    Ran,
  };

  std::string folder;
  std::string kernel;
  // Among the launches of that kernel.
  int64_t number = 0;
  int64_t warps = 0;
  // The arguments of Triton's GPUTarget: ["cuda", 90, 32].
  Json target;
  State state = State::Ran;
  // Empty if it is a function, and the compiler failed before that was called.
  std::vector<int64_t> grid;
  // The constexpr parameters that are integers, in their order.
  std::vector<std::pair<std::string, int64_t>> constants;
  // Triton launches nothing for an empty grid.
  bool isEmpty = false;
  std::optional<RaisedError> error;
  SourceLine definition;
  std::optional<SourceLine> caller;
};

// Throws InputError.
CapturedLaunch readLaunch(const std::string& folder);

// In the job's order. One that cannot be read is left out.
std::vector<CapturedLaunch> readLaunches(const JobProcess& process);

}  // namespace reprokit::job
