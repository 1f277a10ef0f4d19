// Measures large results where they are, since fetching three copies of each takes longer than all else.
#pragma once

#include <map>

#include "compiler/runtime/executable.h"
#include "numerics/compare.h"

namespace reprokit {

struct DeviceRuns {
  runtime::DeviceTensor actual, rounded, exact;
};

class DeviceJudge {
 public:
  // Starts to compile for these types and strides. The tensors need no memory yet.
  DeviceJudge(runtime::Device& device, const std::map<size_t, DeviceRuns>& runs);

  // What `compare` would say of those that plainly match, by their keys. The host must judge the others.
  std::map<size_t, Comparison> matches(const std::map<size_t, DeviceRuns>& runs) &&;

 private:
  runtime::Device& device_;
  std::unique_ptr<runtime::Executable> sampling_, measuring_;
};

}  // namespace reprokit
