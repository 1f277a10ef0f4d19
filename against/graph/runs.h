// The ways to run a program, and the judging of what they give.
#pragma once

#include <memory>
#include <variant>

#include "compiler/pipeline/checking.h"
#include "compiler/pipeline/compile.h"
#include "compiler/runtime/device.h"
#include "frameworks/client.h"
#include "frameworks/graph_kernels.h"

namespace reprokit::against {

struct ResultPlace {
  bool isInput = false;
  size_t position = 0;
};

struct Results {
  // Undefined for what is no tensor, and for an input that nothing is known of.
  Tensor at(ResultPlace place) const;

  std::vector<Tensor> outputs;
  // As the graph leaves them.
  std::vector<Tensor> inputs;
};

// The results, or why there are none.
using Run = std::variant<Results, Outcome>;

// One of those whose results are judged.
struct Side {
  std::string name;
  std::function<Run(const Program&)> run;
};

struct ReferenceResults {
  Comparison judge(const Tensor& actual, ResultPlace place) const;
  Results rounded() const;
  Results exact() const;

  References references;
  size_t outputCount = 0;
};

// The interpreter, or for a large program an unfused run on the device.
class ReferenceRunner {
 public:
  explicit ReferenceRunner(CompileTarget target) : target_(target) {}

  ReferenceResults answersFor(const Program& program);

  // Whether the rounded run cuts the operands of f32 products to TF32.
  bool allowsTf32 = false;
  double loopSeconds = CompileOptions().loopSeconds;
  // For a program that launches Triton kernels.
  std::optional<frameworks::GraphKernels> kernels;

 private:
  ReferenceResults answersWithKernels(const Program& program);

  CompileTarget target_;
  std::unique_ptr<runtime::Device> device_;
};

// The user's PyTorch or JAX.
class FrameworkRunner {
 public:
  explicit FrameworkRunner(frameworks::FrameworkClient& client) : client_(client) {}

  // Both refer to this object.
  Side compiled();
  Side eager();

  int64_t runs() const { return runs_; }
  bool ranOnGpu() const { return ranOnGpu_; }

 private:
  Run run(const Program& program, bool compiled);

  frameworks::FrameworkClient& client_;
  int64_t runs_ = 0;
  bool ranOnGpu_ = false;
};

Side ourCompiler(CompileOptions options, const std::optional<frameworks::GraphKernels>& kernels);

}  // namespace reprokit::against
