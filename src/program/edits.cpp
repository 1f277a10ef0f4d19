#include "program/edits.h"

#include <algorithm>
#include <set>

#include "formats/hlo/attributes.h"
#include "graph/nodes.h"

namespace reprokit {
namespace {

using Kind = Argument::Kind;

template <class Visit>
void forEachArgumentIn(Computation& computation, const Visit& visit) {
  for (Node& node : computation.nodes) node.forEachArgument(visit);
  computation.result.forEach(visit);
}

void lookThroughTuples(Computation& computation) {
  const auto skip = [&](Argument& argument) {
    if (!argument.is(Kind::Node) || computation.nodes[argument.node()].op != "get-tuple-element") return;
    const Node& projection = computation.nodes[argument.node()];
    const Node& source = computation.nodes[projection.arguments.at(0).node()];
    if (source.op == "tuple") argument = source.arguments.at(hlo::intAttribute(projection, "index"));
  };
  forEachArgumentIn(computation, skip);
}

std::vector<bool> liveNodes(const Computation& computation, bool keepsInputs) {
  std::vector<bool> live(computation.nodes.size());
  computation.result.forEach([&](const Argument& argument) {
    if (argument.is(Kind::Node)) live[argument.node()] = true;
  });
  for (auto id = static_cast<NodeId>(live.size()) - 1; id >= 0; --id) {
    const Node& node = computation.nodes[id];
    live[id] = live[id] || hasEffect(node) || (keepsInputs && node.kind == Node::Kind::Input);
    if (live[id])
      for (const NodeId operand : node.operands()) live[operand] = true;
  }
  return live;
}

void removeUncalledComputations(Graph& graph) {
  std::vector<bool> called(graph.computations.size());
  called.back() = true;
  for (auto index = static_cast<int>(called.size()) - 1; index >= 0; --index)
    if (called[index])
      forEachArgumentIn(graph.computations[index], [&](const Argument& argument) {
        if (argument.is(Kind::Computation)) called[argument.integer] = true;
      });
  std::vector<int64_t> newIndex(called.size());
  std::vector<Computation> kept;
  for (size_t index = 0; index < called.size(); ++index) {
    if (!called[index]) continue;
    newIndex[index] = static_cast<int64_t>(kept.size());
    forEachArgumentIn(kept.emplace_back(std::move(graph.computations[index])), [&](Argument& argument) {
      if (argument.is(Kind::Computation)) argument.integer = newIndex[argument.integer];
    });
  }
  graph.computations = std::move(kept);
}

void forgetWhatIsGone(Program& program) {
  std::set<std::string> inputs;
  std::map<int, int> sharers;
  for (const NodeId id : program.entry().inputs) {
    inputs.insert(program.entry().nodes[id].name);
    ++sharers[program.entry().nodes[id].storage.id];
  }
  std::erase_if(program.values, [&](const auto& value) { return !inputs.contains(value.first); });
  for (const NodeId id : program.entry().inputs)
    if (Storage& storage = program.entry().nodes[id].storage; sharers[storage.id] == 1) storage = {};

  std::set<std::string> ops;
  for (const Node& node : allNodes(program.graph))
    if (node.op.starts_with("module.")) ops.insert(node.op);
  std::erase_if(program.graph.properties, [&](const NamedArgument& property) {
    return property.name.starts_with("module.") && !ops.contains(property.name);
  });
}

}  // namespace

void replaceUses(Computation& computation, NodeId from, const Argument& to) {
  forEachArgumentIn(computation, [&](Argument& argument) {
    if (argument.is(Kind::Node) && argument.node() == from) argument = to;
  });
}

NodeId append(Computation& computation, Node node) {
  node.name += fmt::format("_{}", computation.nodes.size());
  while (std::ranges::find(computation.nodes, node.name, &Node::name) != computation.nodes.end())
    node.name += '_';
  return computation.add(std::move(node));
}

std::optional<int64_t> projectedIndex(const Computation& computation, const Node& node) {
  if (node.op == "get-tuple-element") return hlo::intAttribute(node, "index");
  const bool takesElement = node.op == "operator.getitem" && !isOp(node) &&
                            !computation.nodes[node.arguments[0].node()].type.isTensor();
  return takesElement ? std::optional(node.arguments[1].integer) : std::nullopt;
}

NodeId appendProjection(Computation& computation, Dialect dialect, NodeId tuple, int64_t index) {
  Node node{.name = "element",
            .op = hasHloOps(dialect) ? "get-tuple-element" : "operator.getitem",
            .arguments = {Argument::ofNode(tuple)},
            .type = computation.nodes[tuple].type.elements.at(index)};
  if (hasHloOps(dialect))
    hlo::setAttribute(node, "index", std::to_string(index));
  else
    node.arguments.push_back(Argument::ofInt(index));
  return append(computation, std::move(node));
}

NodeId appendTuple(Computation& computation, const std::vector<Argument>& elements) {
  std::vector<Type> types;
  for (const Argument& element : elements) types.push_back(computation.nodes[element.node()].type);
  return append(
      computation,
      {.name = "tuple", .op = "tuple", .arguments = elements, .type = Type::ofTuple(std::move(types))});
}

void turnIntoInput(Program& program, NodeId id, InputValue value) {
  Node& node = program.entry().nodes[id];
  node = {.kind = Node::Kind::Input,
          .name = node.name,
          .op = program.isHlo() ? "parameter" : "",
          .type = node.type,
          .location = node.location};
  program.entry().inputs.push_back(id);
  if (node.type.isTensor()) program.values[node.name] = std::move(value);
}

void supply(Program& program, NodeId id, const Tensor& value) {
  // Inlined copies share a name, and inputs go by theirs.
  program.entry().nodes[id].name += fmt::format("_given{}", id);
  turnIntoInput(program, id, {.stored = value});
}

Argument literalOf(const Type& scalar) {
  const double value = scalar.details().value.value();
  if (scalar.kind == Type::Kind::Bool) return Argument::ofBool(value != 0);
  return scalar.kind == Type::Kind::Int ? Argument::ofInt(static_cast<int64_t>(value))
                                        : Argument::ofFloat(value);
}

void setOutputs(Program& program, const std::vector<Argument>& outputs) {
  Computation& entry = program.entry();
  if (!program.isHlo())
    entry.result = Argument::ofItems(Kind::Tuple, outputs);
  else
    entry.result = outputs.size() == 1 ? outputs.front() : Argument::ofNode(appendTuple(entry, outputs));
}

void reorder(Computation& computation, const std::vector<bool>& keep) {
  constexpr NodeId kUnplaced = -1;
  std::vector<NodeId> newId(computation.nodes.size(), kUnplaced);
  std::vector<Node> ordered;
  const auto placeWithOperands = [&](NodeId first) {
    for (std::vector<NodeId> pending{first}; !pending.empty();) {
      const NodeId id = pending.back();
      const std::vector<NodeId> operands =
          newId[id] == kUnplaced ? computation.nodes[id].operands() : std::vector<NodeId>();
      const auto missing =
          std::ranges::find(operands, kUnplaced, [&](NodeId operand) { return newId[operand]; });
      if (missing != operands.end()) {
        pending.push_back(*missing);
        continue;
      }
      pending.pop_back();
      if (newId[id] != kUnplaced) continue;
      newId[id] = static_cast<NodeId>(ordered.size());
      ordered.push_back(std::move(computation.nodes[id]));
    }
  };
  std::erase_if(computation.inputs, [&](NodeId id) { return !keep[id]; });
  for (const NodeId id : computation.inputs) placeWithOperands(id);
  for (NodeId id = 0; id < static_cast<NodeId>(keep.size()); ++id)
    if (keep[id]) placeWithOperands(id);

  computation.nodes = std::move(ordered);
  for (NodeId& id : computation.inputs) id = newId[id];
  forEachArgumentIn(computation, [&](Argument& argument) {
    if (argument.is(Kind::Node)) argument.integer = newId[argument.node()];
  });
}

void tidy(Program& program) {
  const auto tidyOne = [&](Computation& computation) {
    reorder(computation, std::vector(computation.nodes.size(), true));
    lookThroughTuples(computation);
    reorder(computation, liveNodes(computation, &computation != &program.entry()));
  };
  // The entry comes first, since most computations usually go with the nodes that it loses.
  tidyOne(program.entry());
  removeUncalledComputations(program.graph);
  for (size_t i = 0; i + 1 < program.graph.computations.size(); ++i) tidyOne(program.graph.computations[i]);
  removeUncalledComputations(program.graph);
  forgetWhatIsGone(program);
}

}  // namespace reprokit
