// Graph surgery. An edit may append nodes and leave dead ones behind; `tidy` then puts things in order.
#pragma once

#include <optional>
#include <vector>

#include "program/program.h"

namespace reprokit {

// In every node and in the result.
void replaceUses(Computation& computation, NodeId from, const Argument& to);

// Appends the node, under a name that no other has.
NodeId append(Computation& computation, Node node);

// Which element it takes, if it is a getitem or get-tuple-element of a tuple.
std::optional<int64_t> projectedIndex(const Computation& computation, const Node& node);
// Appends a getitem or get-tuple-element.
NodeId appendProjection(Computation& computation, Dialect dialect, NodeId tuple, int64_t index);
// Appends HLO's `tuple`.
NodeId appendTuple(Computation& computation, const std::vector<Argument>& elements);

// Makes a node of the entry its last input. `value` is ignored for a scalar.
void turnIntoInput(Program& program, NodeId id, InputValue value);
// The same with this value, under a name that no other input has.
void supply(Program& program, NodeId id, const Tensor& value);

// A Python scalar's value as a literal.
Argument literalOf(const Type& scalar);

void setOutputs(Program& program, const std::vector<Argument>& outputs);

// Moves each node behind its operands, and otherwise keeps their order. Drops those not marked to be kept.
void reorder(Computation& computation, const std::vector<bool>& keep);

// Orders the nodes, looks through tuples that are only unpacked again, and removes dead nodes, unused inputs
// and computations that nothing calls.
void tidy(Program& program);

}  // namespace reprokit
