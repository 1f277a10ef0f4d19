#include "against/graph/variants.h"

#include <algorithm>
#include <set>

#include "compiler/pipeline/group_ends.h"
#include "graph/nodes.h"
#include "program/inlining.h"
#include "program/interpreter.h"
#include "program/kernel_nodes.h"
#include "program/open_results.h"
#include "support/text.h"

namespace reprokit::against {
namespace {

// Moves the last node to just behind `earlier`.
void moveLastBehind(Computation& computation, NodeId earlier) {
  const auto last = static_cast<NodeId>(computation.nodes.size()) - 1;
  const auto moved = [&](NodeId id) { return id == last ? earlier + 1 : id > earlier ? id + 1 : id; };
  const auto renumber = [&](Argument& argument) {
    if (argument.is(Argument::Kind::Node)) argument.integer = moved(argument.node());
  };
  std::rotate(computation.nodes.begin() + earlier + 1, computation.nodes.end() - 1, computation.nodes.end());
  for (Node& node : computation.nodes) node.forEachArgument(renumber);
  computation.result.forEach(renumber);
  for (NodeId& id : computation.inputs) id = moved(id);
}

// The entry's ops that draw random numbers, themselves or in a computation that they call.
std::vector<NodeId> randomOps(const Graph& graph) {
  NodePlaces drawing;
  for (const prims::Origin& origin : lower(withIdleKernels(graph)).randomNodes)
    drawing.emplace(origin.computation, origin.node);
  // Inductor's own ops take a seed, which eager PyTorch ignores.
  for (int index = 0; index < std::ssize(graph.computations); ++index)
    for (NodeId id = 0; id < std::ssize(graph.computations[index].nodes); ++id)
      if (contains(graph.computations[index].nodes[id].op, "inductor_rand")) drawing.emplace(index, id);
  return entryOpsHolding(graph, drawing);
}

// `x[i] = y` has no result that could be replaced, so a copy of x to itself follows it, and stands for it in
// `ops`.
void giveResultsToAssignments(Computation& entry, std::vector<NodeId>& ops) {
  for (size_t i = 0; i < ops.size(); ++i) {
    const Node& node = entry.nodes[ops[i]];
    if (!contains(node.op, "setitem")) continue;
    const Argument target = node.arguments.at(0);
    append(entry, {.name = "assigned",
                   .op = "aten.copy_.default",
                   .arguments = {target, target},
                   .type = entry.nodes[target.node()].type});
    moveLastBehind(entry, ops[i]);
    for (size_t later = i; later < ops.size(); ++later) ++ops[later];
  }
}

int64_t shareResults(Program& program, const std::vector<NodeId>& ops, ReferenceRunner& reference) {
  if (ops.empty()) return 0;
  Computation& entry = program.entry();
  std::vector<NodeId> drawn;
  for (NodeId id = 0; id < std::ssize(entry.nodes); ++id)
    if (entry.nodes[id].type.isStaticTensor() && std::ranges::binary_search(ops, opBehind(entry, id)) &&
        !takesFixedResult(entry, entry.nodes[id]))
      drawn.push_back(id);
  const std::vector<Tensor> values = reference.answersFor(withOutputs(program, drawn)).rounded().outputs;

  std::vector<Argument> outputs = program.outputs();
  const size_t first = outputs.size();
  for (const NodeId op : ops)
    for (const NodeId id : computedOperands(entry, op))
      if (isFloat(entry.nodes[id].type.tensor.dtype) && !hasEffect(entry.nodes[op]))
        outputs.push_back(Argument::ofNode(id));
  for (size_t i = 0; i < drawn.size(); ++i) {
    if (!hasEffect(entry.nodes[drawn[i]])) {
      supply(program, drawn[i], values[first + i]);
      continue;
    }
    const NodeId source = append(entry, {.name = "drawn", .type = Type::ofTensor(values[first + i].type())});
    supply(program, source, values[first + i]);
    Node& write = entry.nodes[drawn[i]];
    write.op = "aten.copy_.default";
    write.arguments = {Argument::ofNode(write.operands().at(0)), Argument::ofNode(source)};
    write.keywords.clear();
  }
  setOutputs(program, outputs);
  tidy(program);
  return std::ssize(ops);
}

}  // namespace

Program withOutputs(Program program, const std::vector<NodeId>& nodes) {
  Computation& entry = program.entry();
  std::vector<Argument> outputs = program.outputs();
  const size_t first = outputs.size();
  for (const NodeId id : nodes) outputs.push_back(Argument::ofNode(id));
  setOutputs(program, outputs);
  if (program.isHlo() || std::ranges::none_of(entry.nodes, hasEffect)) return program;
  // A later write would show in the output, so it is a copy.
  for (size_t i = first; i < outputs.size(); ++i) {
    Argument& output = entry.result.items[i];
    const NodeId original = output.node();
    output.integer = append(entry, {.name = "seen", .op = "aten.clone.default", .arguments = {output}});
    moveLastBehind(entry, original);
  }
  return program;
}

NodeId opBehind(const Computation& computation, NodeId node) {
  while (projectedIndex(computation, computation.nodes[node]) ||
         kernelResultOf(computation, computation.nodes[node]))
    node = computation.nodes[node].arguments[0].node();
  return node;
}

std::vector<NodeId> computedOperands(const Computation& computation, NodeId op) {
  std::set<NodeId> seen;
  std::vector<NodeId> found;
  for (std::vector<NodeId> pending = computation.nodes[op].operands(); !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    const Node& node = computation.nodes[id];
    if (node.kind != Node::Kind::Op || !seen.insert(id).second) continue;
    if (node.type.isStaticTensor()) found.push_back(id);
    if (node.op == "tuple") std::ranges::copy(node.operands(), std::back_inserter(pending));
  }
  return found;
}

Program withOnlyOp(Program program, NodeId node, const std::vector<Tensor>& values) {
  Computation& entry = program.entry();
  const std::vector<NodeId> operands = computedOperands(entry, opBehind(entry, node));
  for (size_t i = 0; i < operands.size(); ++i) supply(program, operands[i], values.at(i));
  setOutputs(program, {Argument::ofNode(node)});
  std::vector<bool> needed(entry.nodes.size());
  needed[node] = true;
  for (NodeId id = node; id >= 0; --id)
    if (needed[id])
      for (const NodeId operand : entry.nodes[id].operands()) needed[operand] = true;
  reorder(entry, needed);
  tidy(program);
  return program;
}

std::optional<Program> withOpInlined(Program single, ReferenceRunner& reference) {
  Computation& entry = single.entry();
  const NodeId op = opBehind(entry, single.outputs().at(0).node());
  if (const Type type = entry.nodes[op].type; type.isTuple()) {
    std::vector<Argument> outputs;
    for (size_t i = 0; i < type.elements.size(); ++i)
      if (type.elements[i].isStaticTensor())
        outputs.push_back(Argument::ofNode(appendProjection(entry, single.graph.dialect, op, i)));
    setOutputs(single, outputs);
  }
  const auto resultsOf = [&](const Program& program) {
    return reference.answersFor(program).rounded().outputs;
  };
  const std::vector<InlinableCall> ways = inlinableCalls(single.graph, entry.nodes[op]);
  const bool isBranch = ways.size() > 1;
  const std::vector<Tensor> taken = isBranch ? resultsOf(single) : std::vector<Tensor>();
  for (const InlinableCall& way : ways) {
    Program inside = single;
    inlineCall(inside.graph, inside.entry(), op, way);
    tidy(inside);
    if (countOps(inside.graph) == 0 || InterpreterEvaluator().assignTypes(inside)) continue;
    try {
      if (!isBranch || resultsOf(inside) == taken) return inside;
    } catch (const TrapError&) {
      continue;  // a branch that is not taken may be invalid for these values
    }
  }
  return std::nullopt;
}

int64_t shareRandomValues(Program& program, ReferenceRunner& reference) {
  return shareResults(program, randomOps(program.graph), reference);
}

int64_t shareOpenResults(Program& program, ReferenceRunner& reference) {
  // A call would be replaced as a whole.
  Program flat = withCallsInlined(program);
  const NodePlaces open = opsWithOpenResults(flat);
  if (open.empty()) return 0;
  program = std::move(flat);
  std::vector<NodeId> ops = entryOpsHolding(program.graph, open);
  giveResultsToAssignments(program.entry(), ops);
  return shareResults(program, ops, reference);
}

int64_t sharePartialProducts(Program& program, ReferenceRunner& reference) {
  std::vector<NodeId> products;
  std::vector<NodeId> ends;
  std::vector<int64_t> lengths;
  for (NodeId id = 0; id < std::ssize(program.entry().nodes); ++id)
    if (const std::optional<GroupEnds> found = groupEndsOf(program.entry(), program.entry().nodes[id])) {
      products.push_back(id);
      ends.push_back(found->node);
      lengths.push_back(found->length);
    }
  if (products.empty()) return 0;
  const std::vector<Tensor> values = reference.answersFor(withOutputs(program, ends)).rounded().outputs;
  std::vector<NodeId> partial;
  for (size_t i = 0; i < products.size(); ++i)
    if (!coverAll(values.at(program.outputs().size() + i), lengths[i])) partial.push_back(products[i]);
  return shareResults(program, partial, reference);
}

}  // namespace reprokit::against
