#include <algorithm>

#include "compiler/fusion/plan.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"
#include "tests/harness/harness.h"

namespace reprokit::fusion {
namespace {

using namespace prims;
using Labels = std::vector<std::string>;

const PlanOptions kGpu{.gpu = true, .matmulLibrary = true, .convolutionLibrary = true, .ampere = true};

Labels stepsOf(const Function& function, const PlanOptions& options = kGpu) {
  Labels labels;
  for (const Step& step : makePlan(function, options).steps) labels.push_back(labelOf(step));
  return labels;
}

TEST_CASE("views and elementwise ops fuse into the reduction that reads them") {
  const Function function = buildFunction({{DType::F32, {512, 64, 8}}}, [](Builder&, const Values& x) {
    return Values{reduce(tanh(reshape(transpose(x[0], {0, 2, 1}), {512, 512})) * 2.0, Combiner::Add, {1})};
  });
  CHECK(stepsOf(function) == Labels{"kernel_0"});
  CHECK(stepsOf(function, {.gpu = true, .fuse = false}).size() == 3);
}

TEST_CASE("a transposed operand and a bias go to the library as they are") {
  const Function function = buildFunction(
      {{DType::F32, {64, 32}}, {DType::F32, {48, 32}}, {DType::F32, {48}}}, [](Builder&, const Values& x) {
        return Values{dot(x[0], transpose(x[1], {1, 0}), {}, DType::F32) + x[2]};
      });
  CHECK(stepsOf(function) == Labels{"matmul"});
  CHECK(stepsOf(function, {.gpu = true}) == Labels{"kernel_0", "kernel_1"});
}

TEST_CASE("a value that several kernels read is stored before it is widened") {
  const TensorType matrix{DType::BF16, {256, 256}};
  const Function function = buildFunction({matrix, matrix}, [](Builder&, const Values& x) {
    const Value shared = widen(x[0] + x[1]);
    const Value product = dot(convert(exp(shared), DType::BF16), x[1], {}, DType::BF16);
    return Values{convert(shared * widen(product), DType::BF16)};
  });
  for (const Buffer& buffer : makePlan(function, kGpu).buffers) CHECK(buffer.type.dtype == DType::BF16);
}

TEST_CASE("attention whose weights are an output is not fused") {
  const auto attentionKernels = [](bool keepsWeights) {
    const TensorType heads{DType::BF16, {4, 64, 64}};
    const Function function = buildFunction({heads, heads, heads}, [&](Builder&, const Values& x) {
      const Value scores = dot(x[0], x[1], {1, 1}, DType::BF16);
      const Value powers = exp(scores - reduce(scores, Combiner::Max, {2}, true));
      const Value weights = powers / reduce(powers, Combiner::Add, {2}, true);
      const Value result = dot(weights, x[2], {1, 1}, DType::BF16);
      return keepsWeights ? Values{result, weights} : Values{result};
    });
    return std::ranges::count(makePlan(function, kGpu).kernels, Kernel::Kind::Routine, &Kernel::kind);
  };
  CHECK(attentionKernels(false) == 1);
  CHECK(attentionKernels(true) == 0);
}

}  // namespace
}  // namespace reprokit::fusion
