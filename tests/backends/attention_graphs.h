#pragma once

#include <string>

namespace reprokit::testing {

struct AttentionSizes {
  int queries, keys, width;
  int heads = 2, keyHeads = 2;
};

// Its results, its sums and its gradients. `mask` is empty, or statements that make m from the input `bias`.
std::string attentionWithGradients(const char* dtype, AttentionSizes sizes, const std::string& mask,
                                   bool causal);

void checkOnEachGeneration(const std::string& text);

}  // namespace reprokit::testing
