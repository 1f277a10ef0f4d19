// The values of a lowered function's parameters: the user's tensors, or generated ones.
#pragma once

#include <map>

#include "compiler/lowering/lower.h"
#include "compiler/reference/inputs.h"
#include "compiler/runtime/executable.h"

namespace reprokit {

class Arguments {
 public:
  // `given` is by position; throws InputError unless it fits the graph. `lowered` must outlive this.
  // Those of `chosen` take the place of generated ones.
  Arguments(const LoweredGraph& lowered, const std::vector<Tensor>& given, const std::string& givenName,
            uint64_t seed, const std::map<int, Tensor>& chosen = {});

  int64_t generatedCount() const { return generatedCount_; }
  double bytes() const;

  // One per parameter.
  const std::vector<Tensor>& onHost();

  // Starts to compile kernels that generate the large ones, which `onDevice` then uses.
  void generateLargeOnesOn(runtime::Device& device);
  std::vector<runtime::Memory> onDevice(runtime::Device& device);

 private:
  void generateOnHost(const std::vector<size_t>& skipped);

  std::vector<TensorType> types_;
  // Undefined until it is generated on the host.
  std::vector<Tensor> tensors_;
  std::vector<InputRecipe> recipes_;
  int64_t generatedCount_ = 0;
  std::vector<size_t> madeOnDevice_;
  std::unique_ptr<runtime::Executable> generator_;
};

}  // namespace reprokit
