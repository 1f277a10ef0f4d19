#include "program/open_results.h"

#include <algorithm>

#include "formats/hlo/attributes.h"
#include "graph/nodes.h"
#include "program/inlining.h"
#include "program/interpreter.h"
#include "program/prepare.h"
#include "support/regex.h"

namespace reprokit {
namespace {

bool givesVectors(const Node& node) {
  static const Regex kSolver(R"("(?:lapack_.|cusolver_)(?:syevd|heevd|gesdd|gesvd[jp]?)_ffi")");
  return node.op == "custom-call" &&
         RE2::FullMatch(hlo::textAttribute(node, "custom_call_target", ""), kSolver);
}

// Generated indices are in range, but not in the window of each, which some kernels count on.
bool poolsByGeneratedIndices(const Program& program, const Node& node) {
  static const Regex kGradient(R"(\w*max_pool\dd\w*_backward)");
  if (!RE2::FullMatch(baseNameOf(node.op), kGradient) || node.operands().empty()) return false;
  const auto indices = program.values.find(program.entry().nodes[node.operands().back()].name);
  return indices != program.values.end() && indices->second.isGenerated();
}

enum class Scatter : uint8_t { None, Commutes, Replaces, MergesInOrder };

Scatter scatterOf(const Graph& graph, const Node& node) {
  static const Regex kReplacing(
      R"(_*(?:unsafe_)?(?:scatter|index_put(?:_impl)?|index_copy|put|max_unpool\dd|setitem)_*)");
  static const Regex kCommuting("add|subtract|multiply|maximum|minimum|and|or|xor");
  if (!hasHloOps(graph.dialect))
    return RE2::FullMatch(baseNameOf(node.op), kReplacing) ? Scatter::Replaces : Scatter::None;
  if (node.op != "scatter" || calleesOf(node).empty()) return Scatter::None;
  const Computation& merge = graph.computations[calleesOf(node)[0]];
  if (!merge.result.is(Argument::Kind::Node)) return Scatter::MergesInOrder;
  const Node& root = merge.nodes[merge.result.node()];
  if (RE2::FullMatch(root.op.str(), kCommuting)) return Scatter::Commutes;
  // Complex numbers are lowered like any other merge, which hides whether the values differ.
  return root.kind == Node::Kind::Input && !isComplex(root.type.tensor.dtype) ? Scatter::Replaces
                                                                              : Scatter::MergesInOrder;
}

}  // namespace

NodePlaces opsWithOpenResults(const Program& program) {
  NodePlaces open;
  std::map<std::pair<int, NodeId>, Scatter> scatters;
  for (int index = 0; index < std::ssize(program.graph.computations); ++index)
    for (NodeId id = 0; id < std::ssize(program.graph.computations[index].nodes); ++id) {
      const Node& node = program.graph.computations[index].nodes[id];
      const bool isInEntry = index + 1 == std::ssize(program.graph.computations);
      if (givesVectors(node) || (isInEntry && poolsByGeneratedIndices(program, node)))
        open.emplace(index, id);
      const Scatter scatter = scatterOf(program.graph, node);
      if (scatter > Scatter::Commutes ||
          (scatter == Scatter::Commutes && hlo::boolAttribute(node, "unique_indices")))
        scatters[{index, id}] = scatter;
    }
  if (scatters.empty()) return open;
  const std::optional<Meetings> meetings = meetingsIn(program);
  for (const auto& [place, scatter] : scatters)
    if (!meetings ||
        (meetings->contains(place) && (meetings->at(place) || scatter == Scatter::MergesInOrder)))
      open.insert(place);
  return open;
}

std::vector<NodeId> entryOpsHolding(const Graph& graph, const NodePlaces& places) {
  std::vector<std::vector<NodeId>> found(graph.computations.size());
  for (int index = 0; index < std::ssize(found); ++index)
    for (NodeId id = 0; id < std::ssize(graph.computations[index].nodes); ++id) {
      bool holds = places.contains({index, id});
      for (const int callee : calleesOf(graph.computations[index].nodes[id])) holds |= !found[callee].empty();
      if (holds) found[index].push_back(id);
    }
  return found.back();
}

bool takesFixedResult(const Computation& computation, const Node& node) {
  const auto index = projectedIndex(computation, node);
  if (!index) return false;
  const Node& op = computation.nodes[node.arguments[0].node()];
  return givesVectors(op) && (*index == 1 || std::cmp_equal(*index + 1, op.type.elements.size()));
}

std::vector<bool> openOutputs(const Program& program) {
  Program flat = withCallsInlined(program);
  flattenOutputs(flat);
  const Computation& entry = flat.entry();
  std::vector<bool> isOpen(entry.nodes.size());
  for (const NodeId id : entryOpsHolding(flat.graph, opsWithOpenResults(flat))) isOpen[id] = true;
  const auto readsOpen = [&](const Node& node) {
    return std::ranges::any_of(node.operands(), [&](NodeId id) -> bool { return isOpen[id]; });
  };
  for (size_t id = 0; id < isOpen.size(); ++id) {
    const Node& node = entry.nodes[id];
    if (readsOpen(takesFixedResult(entry, node) ? entry.nodes[node.arguments[0].node()] : node))
      isOpen[id] = true;
  }
  std::vector<bool> outputs;
  for (const Argument& output : flat.outputs())
    outputs.push_back(output.is(Argument::Kind::Node) && isOpen[output.node()]);
  return outputs;
}

}  // namespace reprokit
