// The reference interpreter. It shares no code with the code generator.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "compiler/prims/function.h"
#include "compiler/prims/loop_limit.h"

namespace reprokit {

// Integers are exact either way.
enum class Precision {
  Rounded,  // each float result is rounded to its dtype, as a plain implementation would
  Float64,  // floats stay in f64 throughout, and float results are f64 tensors
};

// A Rounded run with a perturbation from 1 to this rounds as another correct implementation might.
constexpr int kPerturbedRuns = 4;
// With this one, it also keeps the running total of a 16-bit sum in 16 bits, as HLO allows.
constexpr int kWithNarrowSums = kPerturbedRuns + 1;
// With this one, it is coarse only where XLA is: subnormal numbers are zero, and tanh and erf reach 1 early.
constexpr int kWithCoarseEdges = kWithNarrowSums + 1;

// Throws TrapError when a CheckBounds fails, or a loop is stopped.
std::vector<Tensor> interpret(const prims::Function& function, const std::vector<Tensor>& arguments,
                              Precision precision, const prims::LoopLimit& loopLimit = {},
                              int perturbation = 0);

// The source nodes, by computation and position, whose scatters update an element more than once in a Rounded
// run. True where that leaves the result open: they replace it by different values, or had promised not to
// meet.
using Meetings = std::map<std::pair<int, NodeId>, bool>;
Meetings findMeetings(const prims::Function& function, const std::vector<Tensor>& arguments,
                      const prims::LoopLimit& loopLimit);

// What one call of `interpret` would take on one core, roughly. A loop of unknown length counts a few times.
struct InterpreterCost {
  double seconds = 0;
  double peakBytes = 0;
};
InterpreterCost estimateInterpreterCost(const prims::Function& function);

}  // namespace reprokit
