#include <algorithm>

#include "formats/dump.h"
#include "tests/backends/attention_graphs.h"
#include "tests/backends/target.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

const std::string kDenseBias = "        m = torch.ops.aten.clone.default(bias)\n";

TEST_CASE("attention and its gradients match for every tile shape, mask and ragged edge") {
  int turn = 0;
  for (const AttentionSizes sizes : {AttentionSizes{128, 128, 64},
                                     {200, 77, 32},
                                     {3, 130, 128},
                                     {65, 300, 80},
                                     {70, 64, 40},
                                     {140, 136, 128},
                                     {66, 136, 192},
                                     {130, 70, 256}}) {
    const auto text = [&](const std::string& mask, bool causal) {
      return attentionWithGradients(turn++ % 2 == 0 ? "bf16" : "f16", sizes, mask, causal);
    };
    for (const std::string& graph : {text("", false), text("", true), text(kDenseBias, false)})
      checkOnEachGeneration(graph);
  }
}

TEST_CASE("attention's sums and gradients need no scores in memory") {
  const std::string text = attentionWithGradients("bf16", {128, 128, 64}, kDenseBias, false);
  for (const char* pattern : {"attention", "query gradient", "key gradient"})
    CHECK(kernelsOnGpu(text, pattern) == 1);
  CHECK(std::ranges::count(planKernels(parseGraph(text)), KernelSummary::Kind::LibraryCall,
                           &KernelSummary::kind) == 0);
}

TEST_CASE("a few queries against a long cache match, also where whole stretches are masked") {
  const std::string firstKeysOnly = aten("at", "arange.default(1024)") + aten("late", "gt.Scalar(at, 300)") +
                                    aten("m", "masked_fill.Scalar(bias, late, -inf)");
  for (const AttentionSizes sizes : {AttentionSizes{1, 1024, 128, 4, 1}, {3, 1024, 64, 6, 2}})
    for (const std::string& mask : {std::string(), firstKeysOnly})
      checkOnEachGeneration(attentionWithGradients("bf16", sizes, mask, false));
}

TEST_CASE("attention that is written out matches, whatever hides its scores") {
  const std::string product = aten("kt", "transpose.int(k, -1, -2)") + aten("s", "matmul.default(q, kt)") +
                              aten("scaled", "div.Tensor(s, 8.0)") + aten("hide", "gt.Scalar(bias, 0.5)") +
                              aten("rows", "gt.Scalar(row, 1.0)");
  for (const char* hidden :
       {"clone.default(scaled)", "add.Tensor(scaled, bias)", "masked_fill.Scalar(scaled, hide, -10000.0)",
        "masked_fill.Scalar(scaled, rows, -10000.0)", "masked_fill.Scalar(scaled, rows, -inf)"})
    for (const char* softmax : {"_softmax.default(m, -1, False)", "_safe_softmax.default(m, -1)"}) {
      const std::string text = fx(
          R"(q: "bf16[2, 3, 100, 64]", k: "bf16[2, 3, 200, 64]", v: "bf16[2, 3, 200, 64]", bias: "bf16[100, 200]", row: "bf16[100, 1]")",
          product + aten("m", hidden) + aten("p", softmax) + aten("out", "matmul.default(p, v)") +
              "        return (out,)\n");
      CAPTURE(text);
      CHECK(compileText(text).verdict() == Comparison::Verdict::Match);
      CHECK(kernelsOnGpu(text, "attention") == 1);
    }
}

}  // namespace
}  // namespace reprokit::testing
