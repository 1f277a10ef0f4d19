#include <algorithm>
#include <climits>

#include "graph/nodes.h"
#include "minifier/graph/graph_search.h"
#include "program/cut.h"

namespace reprokit::minifier {
namespace {

// How many ops back a window reaches from its suspects. The longer reaches are for when the shorter find
// nothing.
constexpr int kReaches[] = {8, 40, INT_MAX};
constexpr int kHintReach = 4;
constexpr size_t kMostHints = 3;
// Below this, the one-by-one reductions are as cheap.
constexpr size_t kFewOps = 4;
// One op of each kind is tried first in a graph that is this many times as large.
constexpr size_t kRepetitive = 4;
constexpr double kMentionBoost = 4;
// The last op of a bug often reads an unusual one, rather than being one.
constexpr double kInheritedWeight = 0.5;

// Names outlive cuts; ids do not.
struct Suspect {
  std::string name;
  double weight = 0;
};
using Suspects = std::vector<Suspect>;

std::vector<NodeId> opsOf(const Computation& entry) {
  std::vector<NodeId> ops;
  for (NodeId id = 0; id < static_cast<NodeId>(entry.nodes.size()); ++id)
    if (isOp(entry.nodes[id])) ops.push_back(id);
  return ops;
}

std::vector<NodeId> idsOf(const Suspects& suspects, const Computation& entry) {
  std::set<std::string_view> names;
  for (const Suspect& suspect : suspects) names.insert(suspect.name);
  std::vector<NodeId> ids = opsOf(entry);
  std::erase_if(ids, [&](NodeId id) { return !names.contains(entry.nodes[id].name); });
  return ids;
}

std::map<std::string, int> opCounts(const Computation& entry) {
  std::map<std::string, int> counts;
  for (const Node& node : entry.nodes) ++counts[node.op];
  return counts;
}

// Each kind of op is as likely to be at fault as any other, however often a model repeats it.
Suspects weigh(const Program& program, const Failure& failure) {
  const std::vector<std::string> mentionedOps = frameworks::GraphHints::of(failure).mentionedOps;
  const Computation& entry = program.entry();
  std::map<std::string, int> counts = opCounts(entry);
  std::vector<double> weights(entry.nodes.size());
  Suspects suspects;
  for (size_t id = 0; id < entry.nodes.size(); ++id) {
    const Node& node = entry.nodes[id];
    for (const NodeId operand : node.operands())
      weights[id] = std::max(weights[id], weights[operand] * (isOp(node) ? kInheritedWeight : 1));
    if (!isOp(node)) continue;
    const bool mentioned = std::ranges::count(mentionedOps, node.op.str()) > 0;
    weights[id] = std::max(weights[id], (mentioned ? kMentionBoost : 1) / counts[node.op]);
    suspects.push_back({node.name, weights[id]});
  }
  return suspects;
}

// The nodes that give a wrong result its value.
std::vector<NodeId> writersOf(const Program& program, size_t result) {
  const Computation& entry = program.entry();
  const std::vector<Argument> outputs = program.outputs();
  if (result < outputs.size())
    return outputs[result].is(Argument::Kind::Node) ? std::vector{outputs[result].node()}
                                                    : std::vector<NodeId>();
  if (result - outputs.size() >= entry.inputs.size()) return {};
  std::vector<NodeId> writers = usersOf(entry)[entry.inputs[result - outputs.size()]];
  std::erase_if(writers, [&](NodeId id) { return !hasEffect(entry.nodes[id]); });
  return writers;
}

// The ops behind the wrong result that has the fewest, nearest first.
std::vector<NodeId> smallestWrongCone(const Program& program, const Failure& failure) {
  std::vector<NodeId> smallest;
  for (const int result : frameworks::GraphHints::of(failure).wrongResults) {
    std::vector<NodeId> cone = nearestAncestors(program.entry(), writersOf(program, result), INT_MAX);
    if (!cone.empty() && (smallest.empty() || cone.size() < smallest.size())) smallest = std::move(cone);
  }
  return smallest;
}

Proposal window(const GraphSearch& search, std::vector<NodeId> ops, NewOutputs newOutputs) {
  return [&search, ops = std::move(ops), newOutputs] {
    return keepOnly(search.best(), ops, newOutputs, search.evaluator());
  };
}

// The neighbourhoods of the rarest ops that the error names, or of what writes an input that ends up wrong.
void followHints(GraphSearch& search) {
  const Computation& entry = search.best().entry();
  std::vector<Proposal> proposals;
  const std::vector<NodeId> cone = smallestWrongCone(search.best(), search.failure());
  if (!cone.empty() && hasEffect(entry.nodes[cone.front()]))
    proposals.push_back(
        window(search, nearestAncestors(entry, {cone.front()}, kHintReach), NewOutputs::Unread));

  std::map<std::string, int> counts = opCounts(entry);
  std::vector<std::string> ops = frameworks::GraphHints::of(search.failure()).mentionedOps;
  std::ranges::sort(ops, {}, [&](const std::string& op) { return std::pair(counts[op], op); });
  ops.resize(std::min(ops.size(), kMostHints));
  const std::vector<std::vector<NodeId>> users = usersOf(entry);
  for (const std::string& op : ops) {
    const auto first = std::ranges::find(entry.nodes, SharedText(op), &Node::op);
    const auto id = static_cast<NodeId>(first - entry.nodes.begin());
    if (id == std::ssize(entry.nodes)) continue;
    std::vector<NodeId> around = nearestAncestors(entry, {id}, kHintReach);
    around.insert(around.end(), users[id].begin(), users[id].end());
    proposals.push_back(window(search, around, NewOutputs::Boundary));
  }
  search.adoptFirst(proposals);
}

// The first half by weight, then half of the rest, and so on: a bisection in which every answer is "passes".
std::vector<Suspects> halvings(Suspects suspects) {
  std::vector<Suspects> parts;
  while (!suspects.empty()) {
    double rest = 0;
    for (const Suspect& suspect : suspects) rest += suspect.weight;
    size_t count = 1;
    for (double taken = suspects[0].weight; count + 1 < suspects.size() && 2 * taken < rest; ++count)
      taken += suspects[count].weight;
    parts.emplace_back(suspects.begin(), suspects.begin() + count);
    suspects.erase(suspects.begin(), suspects.begin() + count);
  }
  return parts;
}

// The suspects' ancestors, and the ops just before them, which may be fused with them without feeding them.
std::vector<NodeId> windowAround(const Computation& entry, const Suspects& suspects, int reach) {
  const std::vector<NodeId> ids = idsOf(suspects, entry);
  std::vector<NodeId> ops = nearestAncestors(entry, ids, reach);
  for (NodeId id = ids.empty() ? 0 : std::max(0, ids.front() - reach); !ids.empty() && id < ids.front(); ++id)
    ops.push_back(id);
  return ops;
}

// Narrows `suspects` down to one. Returns false if no window of this reach fails.
bool bisect(GraphSearch& search, Suspects& suspects, int reach) {
  for (bool found = false; suspects.size() > 1 && opsOf(search.best().entry()).size() > kFewOps;
       found = true) {
    std::vector<Suspects> parts = halvings(suspects);
    std::vector<Proposal> proposals;
    for (const Suspects& part : parts)
      proposals.emplace_back([&search, &part, reach] {
        return keepOnly(search.best(), windowAround(search.best().entry(), part, reach), NewOutputs::Boundary,
                        search.evaluator());
      });
    const std::optional<size_t> failing = search.adoptFirst(proposals);
    const bool windowsHeldAll = opsOf(search.best().entry()).size() <= static_cast<size_t>(reach);
    if (!failing && !found && !windowsHeldAll) return false;
    suspects = failing ? parts[*failing] : parts.back();
  }
  return true;
}

Suspects firstOfEachKind(const Computation& entry) {
  std::set<std::string> kinds;
  Suspects firsts;
  for (const NodeId id : opsOf(entry))
    if (kinds.insert(entry.nodes[id].op).second) firsts.push_back({entry.nodes[id].name, 1});
  return firsts;
}

// Tries the op alone, then with more and more of its nearest ancestors.
void growFrom(GraphSearch& search, const Suspect& last) {
  const Computation& entry = search.best().entry();
  const std::vector<NodeId> ancestors = nearestAncestors(entry, idsOf({last}, entry), INT_MAX);
  std::vector<Proposal> proposals;
  for (size_t count = 1; count < 2 * ancestors.size(); count *= 2) {
    const auto end = ancestors.begin() + std::min(count, ancestors.size());
    proposals.push_back(window(search, {ancestors.begin(), end}, NewOutputs::Unread));
  }
  search.adoptFirst(proposals);
}

}  // namespace

std::optional<Program> withOneOfEachOp(const Program& program, Evaluator& evaluator) {
  const Computation& entry = program.entry();
  const std::vector<NodeId> ops = windowAround(entry, firstOfEachKind(entry), kReaches[0]);
  if (kRepetitive * std::set(ops.begin(), ops.end()).size() > opsOf(entry).size()) return std::nullopt;
  return keepOnly(program, ops, NewOutputs::Boundary, evaluator);
}

void localize(GraphSearch& search) {
  if (opsOf(search.best().entry()).size() <= kFewOps) return;
  Suspects suspects = weigh(search.best(), search.failure());
  followHints(search);
  // A wrong result has its cone, which says more.
  if (search.failure().kind != FailureKind::Accuracy &&
      search.adoptFirst({[&] { return withOneOfEachOp(search.best(), search.evaluator()); }})) {
    // What fails wherever it occurs often needs nothing around it.
    Suspects firsts = firstOfEachKind(search.best().entry());
    bisect(search, firsts, 0);
    suspects = weigh(search.best(), search.failure());
  }

  const Computation& entry = search.best().entry();
  std::vector<NodeId> possible = smallestWrongCone(search.best(), search.failure());
  if (possible.empty()) possible = opsOf(entry);
  std::set<std::string> names;
  for (const NodeId id : possible) names.insert(entry.nodes[id].name);
  std::erase_if(suspects, [&](const Suspect& suspect) { return !names.contains(suspect.name); });

  for (const int reach : kReaches)
    if (bisect(search, suspects, reach)) break;
  if (suspects.size() == 1) growFrom(search, suspects.front());
}

}  // namespace reprokit::minifier
