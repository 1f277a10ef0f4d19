#include "tests/backends/attention_graphs.h"

#include "tests/backends/target.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {

std::string attentionWithGradients(const char* dtype, AttentionSizes sizes, const std::string& mask,
                                   bool causal) {
  const auto [queries, keys, width, heads, keyHeads] = sizes;
  const std::string flag = causal ? "True" : "False";
  const std::string bias = mask.empty() ? "None" : "m";
  return fx(
      fmt::format(R"(q: "{0}[2, {4}, {1}, {3}]", k: "{0}[2, {5}, {2}, {3}]", v: "{0}[2, {5}, {2}, {3}]", )"
                  R"(g: "{0}[2, {4}, {1}, {3}]", bias: "{0}[2, 1, {1}, {2}]")",
                  dtype, queries, keys, width, heads, keyHeads),
      mask +
          aten("r", "_scaled_dot_product_cudnn_attention.default(q, k, v, " + bias + ", True, 0.0, " + flag +
                        ")") +
          "        out = r[0]\n        sums = r[1]\n        seed = r[6]\n" +
          aten("d", fmt::format(
                        "_scaled_dot_product_cudnn_attention_backward.default(g, q, k, v, out, sums, seed, "
                        "seed, {}, None, None, {}, {}, 0.0, {})",
                        bias, queries, keys, flag)) +
          "        dq = d[0]\n        dk = d[1]\n        dv = d[2]\n        return (out, sums, dq, dk, "
          "dv)\n");
}

void checkOnEachGeneration(const std::string& text) {
  CAPTURE(text);
  for (const CompileOptions& options : optionsForEachGeneration()) {
    CAPTURE(options.capability);
    CHECK(allMatch(compileText(text, options)));
  }
}

}  // namespace reprokit::testing
