// The `offs` of PyTorch's grouped products. They must ascend, and what lies past the last is left
// uninitialised.
#pragma once

#include <map>
#include <optional>

#include "graph/graph.h"

namespace reprokit {

struct GroupEnds {
  NodeId node;
  // Of the axis that they cut.
  int64_t length;
};

// Nothing unless it is a grouped product with `offs`, whose operands have their types.
std::optional<GroupEnds> groupEndsOf(const Computation& computation, const Node& product);

// Whether these values leave no part of the product open.
bool coverAll(const Tensor& ends, int64_t length);

// By position, for each input that is such ends: groups of about one size, which random values would not be.
std::map<int, Tensor> evenGroupEnds(const Graph& graph);

}  // namespace reprokit
