// Edited copies of a program, for looking inside it. The entry's nodes must have their types.
#pragma once

#include "against/graph/runs.h"

namespace reprokit::against {

// With the values of `nodes` as further outputs, each as it is just after the node has run.
Program withOutputs(Program program, const std::vector<NodeId>& nodes);

// The op that computes a node: the node itself, unless that only takes an element of a tuple.
NodeId opBehind(const Computation& computation, NodeId node);
// The computed tensors that an op reads, directly or in a tuple.
std::vector<NodeId> computedOperands(const Computation& computation, NodeId op);
// Only the op behind `node`, with `values` for its computed operands and the node as its output.
Program withOnlyOp(Program program, NodeId node, const std::vector<Tensor>& values);

// For a program from `withOnlyOp` whose op is a loop, a branch or a submodule: the ops of its first pass, or
// of the branch that is taken, with all of their results as outputs.
std::optional<Program> withOpInlined(Program single, ReferenceRunner& reference);

// Makes inputs of the random values, so that all sides get the same, and outputs of what they were computed
// from. Returns how many ops that replaced.
int64_t shareRandomValues(Program& program, ReferenceRunner& reference);

// The same for the results that program/open_results.h describes.
int64_t shareOpenResults(Program& program, ReferenceRunner& reference);

// The same for a grouped product whose groups leave a part of it uninitialised.
int64_t sharePartialProducts(Program& program, ReferenceRunner& reference);

// Makes inputs of the indices that a top-k, a median or their like picks among equal keys, so that all sides
// get the same and none is blamed for another right choice. Returns how many ops that concerned.
int64_t shareTiedIndices(Program& program, ReferenceRunner& reference);

}  // namespace reprokit::against
