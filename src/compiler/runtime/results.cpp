#include "compiler/runtime/results.h"

#include "numerics/array.h"

namespace reprokit::runtime {

TensorType DeviceTensor::storageType() const {
  int64_t last = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) last += (type.shape[axis] - 1) * strides[axis];
  return {type.dtype, {type.elements() == 0 ? 0 : last + 1}};
}

Results::Results(Device& device, std::vector<DeviceTensor> tensors)
    : device_(&device), onDevice_(std::move(tensors)), onHost_(onDevice_.size()) {}

const Tensor& Results::onHost(size_t index) {
  Tensor& tensor = onHost_.at(index);
  if (tensor.defined()) return tensor;
  const DeviceTensor& source = onDevice_[index];
  if (source.type.elements() == 0) return tensor = Tensor(source.type);
  numerics::Array array(Tensor(source.storageType()));
  device_->download(array.storage.data(), source.memory.get(), array.storage.type().bytes());
  array.shape = source.type.shape;
  array.strides = source.strides;
  return tensor = numerics::dense(array, source.type.dtype);
}

const std::vector<Tensor>& Results::moveToHost() {
  for (size_t index = 0; index < size(); ++index) onHost(index);
  onDevice_.clear();
  return onHost_;
}

}  // namespace reprokit::runtime
