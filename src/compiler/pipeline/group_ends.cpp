#include "compiler/pipeline/group_ends.h"

#include <algorithm>
#include <utility>

#include "compiler/lowering/lower.h"
#include "support/text.h"

namespace reprokit {
namespace {

// A GPU's kernels want each group to start at a multiple of 16 bytes.
constexpr int64_t kAlignment = 16;

// Null unless the node is a grouped product that has them.
const Argument* offsOf(const Node& node) {
  if (!contains(node.op, "grouped_mm") || contains(node.op, "scaled") || node.arguments.size() < 2)
    return nullptr;
  const Argument* offs = node.arguments.size() > 2 ? &node.arguments[2] : node.keyword("offs");
  return offs != nullptr && offs->is(Argument::Kind::Node) ? offs : nullptr;
}

Shape shapeOf(const Computation& computation, const Argument& operand) {
  if (!operand.is(Argument::Kind::Node)) return {};
  const Type& type = computation.nodes[operand.node()].type;
  return type.isStaticTensor() ? type.tensor.shape : Shape();
}

}  // namespace

std::optional<GroupEnds> groupEndsOf(const Computation& computation, const Node& product) {
  const Argument* offs = offsOf(product);
  if (offs == nullptr || shapeOf(computation, *offs).size() != 1 ||
      !isInteger(computation.nodes[offs->node()].type.tensor.dtype))
    return std::nullopt;
  const Shape left = shapeOf(computation, product.arguments[0]);
  const Shape right = shapeOf(computation, product.arguments[1]);
  if (left.size() < 2 || right.size() < 2) return std::nullopt;
  return GroupEnds{offs->node(), right.size() == 3 ? left[0] : left.size() == 3 ? right[1] : left[1]};
}

bool coverAll(const Tensor& ends, int64_t length) {
  int64_t last = 0;
  for (int64_t i = 0; i < ends.elements(); ++i)
    if (std::exchange(last, ends.integer(i)) > ends.integer(i)) return false;
  return last == length;
}

std::map<int, Tensor> evenGroupEnds(const Graph& graph) {
  constexpr int64_t kMostGroups = 1 << 20;
  const auto takesInput = [&](const Node& node) {
    return offsOf(node) != nullptr && graph.entry().nodes[offsOf(node)->node()].kind == Node::Kind::Input;
  };
  if (std::ranges::none_of(graph.entry().nodes, takesInput)) return {};
  Graph typed = graph;
  inferTypes(typed);
  const Computation& entry = typed.entry();
  std::map<int, Tensor> found;
  for (const Node& node : entry.nodes) {
    const std::optional<GroupEnds> ends = takesInput(node) ? groupEndsOf(entry, node) : std::nullopt;
    if (!ends || entry.nodes[ends->node].type.tensor.elements() > kMostGroups) continue;
    Tensor values(entry.nodes[ends->node].type.tensor);
    for (int64_t i = 1, groups = values.elements(); i <= groups; ++i)
      values.setInteger(i - 1,
                        i == groups ? ends->length : ends->length / groups * i / kAlignment * kAlignment);
    found.emplace(std::ranges::find(entry.inputs, ends->node) - entry.inputs.begin(), std::move(values));
  }
  return found;
}

}  // namespace reprokit
