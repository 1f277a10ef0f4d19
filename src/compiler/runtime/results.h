// What a run computed, left on the device until the host wants it.
#pragma once

#include "compiler/runtime/device.h"

namespace reprokit::runtime {

struct DeviceTensor {
  // Its memory as one line, up to its last element.
  TensorType storageType() const;

  Memory memory;
  TensorType type;
  Dims strides;
};

class Results {
 public:
  Results() = default;
  Results(Device& device, std::vector<DeviceTensor> tensors);

  size_t size() const { return onHost_.size(); }
  // Empty after `moveToHost`.
  const std::vector<DeviceTensor>& onDevice() const { return onDevice_; }
  const Tensor& onHost(size_t index);
  // Frees the device's memory.
  const std::vector<Tensor>& moveToHost();

 private:
  Device* device_ = nullptr;
  std::vector<DeviceTensor> onDevice_;
  std::vector<Tensor> onHost_;
};

}  // namespace reprokit::runtime
