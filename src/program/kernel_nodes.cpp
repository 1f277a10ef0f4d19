#include "program/kernel_nodes.h"

#include <algorithm>
#include <set>

#include "compiler/lowering/lower.h"
#include "graph/nodes.h"
#include "support/text.h"

namespace reprokit {

bool launchesKernel(const Node& node) { return node.op.starts_with("higher_order.triton_kernel_wrapper_"); }

bool hasKernels(const Graph& graph) { return std::ranges::any_of(graph.entry().nodes, launchesKernel); }

bool isUninitialised(const Computation& computation, const Node& node) {
  static const std::set<std::string> kViews{"alias",  "as_strided", "expand",  "permute",   "reshape",
                                            "select", "slice",      "squeeze", "unsqueeze", "view"};
  const Node* source = &node;
  while (kViews.contains(baseNameOf(source->op)) && !source->operands().empty())
    source = &computation.nodes[source->operands()[0]];
  return contains(baseNameOf(source->op), "empty");
}

std::optional<std::string> kernelResultOf(const Computation& computation, const Node& node) {
  if (node.op != "operator.getitem" || node.arguments.size() != 2 ||
      !node.arguments[0].is(Argument::Kind::Node) || !node.arguments[1].is(Argument::Kind::String) ||
      !launchesKernel(computation.nodes[node.arguments[0].node()]))
    return std::nullopt;
  return node.arguments[1].text.str();
}

const Argument* kernelOperand(const Node& launch, std::string_view parameter) {
  const Argument* operands = launch.keyword("kwargs");
  for (size_t i = 0; operands != nullptr && i + 1 < operands->items.size(); i += 2)
    if (operands->items[i].text == parameter) return &operands->items[i + 1];
  return nullptr;
}

Graph withIdleKernels(Graph graph) {
  Computation& entry = graph.entry();
  for (Node& node : entry.nodes) {
    const std::optional<std::string> parameter = kernelResultOf(entry, node);
    const Argument* operand =
        parameter ? kernelOperand(entry.nodes[node.arguments[0].node()], *parameter) : nullptr;
    if (operand == nullptr) continue;
    node.op = "aten.clone.default";
    node.arguments = {*operand};
  }
  for (Node& node : entry.nodes)
    if (launchesKernel(node) && node.op.ends_with("functional"))
      node = {.name = node.name, .op = "aten.zeros.default", .arguments = {Argument::ofInts({1})}};
  return graph;
}

void inferTypesAroundKernels(Graph& graph) {
  if (hasKernels(graph)) {
    Graph idle = withIdleKernels(graph);
    inferTypes(idle);
    for (size_t id = 0; id < graph.entry().nodes.size(); ++id)
      if (Node& node = graph.entry().nodes[id]; !launchesKernel(node))
        node.type = idle.entry().nodes[id].type;
  }
  inferTypes(graph);
}

}  // namespace reprokit
