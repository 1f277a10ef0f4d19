// The nodes that launch one of the user's own Triton kernels.
#pragma once

#include "program/program.h"

namespace reprokit {

bool launchesKernel(const Node& node);
// In its entry.
bool hasKernels(const Graph& graph);

// Whether it is a new tensor without values, such as a kernel is given for its results, or a view of one.
bool isUninitialised(const Computation& computation, const Node& node);

// The argument of the kernel's whose new value the node takes from the launch's results, if it is such a
// node.
std::optional<std::string> kernelResultOf(const Computation& computation, const Node& node);

// What a launch passes for that parameter; null if it is not among its operands.
const Argument* kernelOperand(const Node& launch, std::string_view parameter);

// With the same nodes and types, but each kernel leaves its tensors as they are.
Graph withIdleKernels(Graph graph);

// As `inferTypes`. A launch itself gets no type.
void inferTypesAroundKernels(Graph& graph);

}  // namespace reprokit
