#include "tests/backends/attention_graphs.h"
#include "tests/backends/target.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

TEST_CASE("tiles are skipped only where no score can outweigh the mask") {
  const auto window = [](const char* fill) {
    return aten("at", "arange.default(1100)") + aten("row", "unsqueeze.default(at, 1)") +
           aten("back", "sub.Tensor(row, at)") + aten("late", "lt.Scalar(back, 0)") +
           aten("old", "gt.Scalar(back, 500)") + aten("hide", "bitwise_or.Tensor(late, old)") +
           aten("none", "zeros_like.default(bias)") +
           aten("m", fmt::format("masked_fill.Scalar(none, hide, {})", fill));
  };
  const AttentionSizes sizes{1100, 1100, 64, 8, 8};
  for (const char* fill : {"-inf", "-65536.0", "-3.0"})
    checkOnEachGeneration(attentionWithGradients("bf16", sizes, window(fill), false));
  // Scores in the thousands, against a mask of -200.
  checkOnEachGeneration(fx(
      R"(q: "bf16[2, 8, 1100, 64]", k: "bf16[2, 8, 1100, 64]", v: "bf16[2, 8, 1100, 64]", bias: "bf16[1100, 1100]")",
      window("-200.0") + aten("signs", "sign.default(q)") + aten("large", "mul.Tensor(signs, 1024.0)") +
          aten("out", "scaled_dot_product_attention.default(large, k, v, m)") + "        return (out,)\n"));
}

}  // namespace
}  // namespace reprokit::testing
