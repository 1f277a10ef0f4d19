// Ops that have several right results, so that no difference from ours shows a fault: scatters whose updates
// contest an element, the gradients of poolings by made-up indices, and the solvers that give eigenvectors or
// singular vectors.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "program/program.h"

namespace reprokit {

// By computation and position.
using NodePlaces = std::set<std::pair<int, NodeId>>;

// For the program's own inputs. If it is too large to interpret, any scatter that could be one counts.
NodePlaces opsWithOpenResults(const Program& program);

// The entry's ops that are among `places`, or call a computation that holds one; ascending.
std::vector<NodeId> entryOpsHolding(const Graph& graph, const NodePlaces& places);

// Whether the node takes a solver's values or its status, which are not open.
bool takesFixedResult(const Computation& computation, const Node& node);

// For each flattened output of an HLO program, whether it is computed from an open result.
std::vector<bool> openOutputs(const Program& program);

}  // namespace reprokit
