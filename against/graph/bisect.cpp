#include "against/graph/bisect.h"

#include <algorithm>
#include <array>

#include "graph/nodes.h"
#include "program/edits.h"
#include "program/kernel_nodes.h"
#include "support/text.h"

namespace reprokit::against {
namespace {

using Edges = std::vector<std::vector<NodeId>>;

// Weighing every suspect of a large graph would take quadratic time.
constexpr size_t kMostSuspectsWeighed = 256;

// Results that are scratch space or random state, from the given index on.
struct Unspecified {
  std::string_view op;
  int64_t firstIndex;
};
constexpr std::array<Unspecified, 7> kUnspecified{{{"efficient_attention.", 1},
                                                   {"efficient_attention_forward.", 1},
                                                   {"flash_attention.", 2},
                                                   {"flash_attention_forward.", 2},
                                                   {"cudnn_attention.", 2},
                                                   {"cudnn_batch_norm.", 3},
                                                   {"_embedding_bag", 1}}};

// What each node reads, and the last op before it that wrote to any of that.
Edges dependenciesIn(const Computation& computation) {
  Edges edges;
  std::vector<NodeId> lastWriter(computation.nodes.size(), -1);
  for (const Node& node : computation.nodes) {
    const std::vector<NodeId> operands = node.operands();
    std::vector<NodeId>& own = edges.emplace_back(operands);
    for (const NodeId operand : operands)
      if (lastWriter[operand] >= 0) own.push_back(lastWriter[operand]);
    if (hasEffect(node) && !operands.empty()) lastWriter[operands[0]] = static_cast<NodeId>(edges.size()) - 1;
  }
  return edges;
}

// Marks `last` and all that it depends on.
std::vector<bool> coneOf(const Edges& edges, NodeId last) {
  std::vector<bool> inside(edges.size());
  inside[last] = true;
  for (NodeId id = last; id >= 0; --id)
    if (inside[id])
      for (const NodeId dependency : edges[id]) inside[dependency] = true;
  return inside;
}

// The one whose answer, whichever it is, rules out the most.
NodeId bestSuspect(const Edges& edges, const std::vector<NodeId>& suspects) {
  NodeId best = suspects.back();
  int64_t mostRuledOut = 0;
  for (size_t i = 0; i < suspects.size(); i += suspects.size() / kMostSuspectsWeighed + 1) {
    const std::vector<bool> cone = coneOf(edges, suspects[i]);
    const int64_t inside = std::ranges::count_if(suspects, [&](NodeId id) { return cone[id]; });
    const int64_t ruledOut = std::min(inside, std::ssize(suspects) + 1 - inside);
    if (ruledOut >= mostRuledOut) std::tie(best, mostRuledOut) = std::pair(suspects[i], ruledOut);
  }
  return best;
}

}  // namespace

bool isObservable(const Computation& computation, const Node& node) {
  if (node.kind != Node::Kind::Op || !node.type.isStaticTensor()) return false;
  const std::optional<int64_t> index = projectedIndex(computation, node);
  if (!index) return !isUninitialised(computation, node);
  const Node& source = computation.nodes[node.arguments[0].node()];
  const std::string& op = source.op;
  // For 16-bit operands this kernel takes a coarse exponential, which shows in its f32 log-sum-exp.
  if (*index == 1 && contains(op, "flash_attention_for_cpu") && !source.type.elements.empty() &&
      isHalf(source.type.elements[0].tensor.dtype))
    return false;
  return std::ranges::none_of(kUnspecified, [&](const Unspecified& result) {
    return *index >= result.firstIndex && contains(op, result.op);
  });
}

Bisection bisect(const Computation& computation, NodeId wrong, const NodeProbe& probe) {
  const Edges edges = dependenciesIn(computation);
  Bisection found{wrong};
  std::vector<NodeId> suspects;
  for (NodeId id = 0; id < wrong; ++id)
    if (isObservable(computation, computation.nodes[id])) suspects.push_back(id);
  while (true) {
    const std::vector<bool> causes = coneOf(edges, found.firstWrong);
    const auto isCleared = [&](NodeId id) { return !causes[id] || id == found.firstWrong; };
    std::erase_if(suspects, isCleared);
    std::erase_if(found.hiddenBy, isCleared);
    if (suspects.empty()) return found;

    const NodeId suspect = bestSuspect(edges, suspects);
    const ProbeResult seen = probe(found.firstWrong, suspect);
    if (seen == ProbeResult::Wrong) {
      found.firstWrong = suspect;
    } else if (seen == ProbeResult::Unknown) {
      std::erase(suspects, suspect);
    } else {
      const std::vector<bool> cone = coneOf(edges, suspect);
      std::erase_if(suspects, [&](NodeId id) { return cone[id]; });
      if (seen == ProbeResult::Hides) found.hiddenBy.push_back(suspect);
    }
  }
}

}  // namespace reprokit::against
