#include "program/interpreter.h"

#include "compiler/reference/interpreter.h"
#include "program/inlining.h"
#include "program/values.h"

namespace reprokit {
namespace {

// For a loop that never ends on the values that a reduction gave it.
constexpr double kLoopPatienceSeconds = 20;

std::vector<Tensor> argumentsFor(const Program& program, const LoweredGraph& lowered) {
  const std::vector<Tensor> inputs = program.inputTensors();
  std::vector<Tensor> arguments;
  for (size_t i = 0; i < lowered.inputs.size(); ++i) {
    const TensorType& type = lowered.function[lowered.function.parameters[i]].type;
    const int position = lowered.inputs[i].position;
    arguments.push_back(position >= 0 ? inputs.at(position).reinterpreted(type)
                                      : generateInput(type, plainRecipe(type.dtype, i)));
  }
  return arguments;
}

// What `run(lowered, arguments, loopLimit)` gives, or nothing if the program cannot be interpreted.
template <class Result, class Run>
std::optional<Result> tryInterpreting(const Program& program, const Run& run) {
  try {
    const LoweredGraph lowered = lower(program.graph);
    if (!canInterpret(lowered.function)) return std::nullopt;
    const double patience = kLoopPatienceSeconds + estimateInterpreterCost(lowered.function).seconds;
    return run(lowered, argumentsFor(program, lowered), prims::LoopLimit(lowered.function, patience));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Placed results; none if it cannot be interpreted.
std::vector<Tensor> roundedRun(const Program& program, int perturbation = 0) {
  const auto run = [&](const LoweredGraph& lowered, const auto& arguments, const auto& loopLimit) {
    return placedResults(lowered,
                         interpret(lowered.function, arguments, Precision::Rounded, loopLimit, perturbation));
  };
  return tryInterpreting<std::vector<Tensor>>(program, run).value_or(std::vector<Tensor>());
}

// Unless --xla_allow_excess_precision=false is set, XLA may shorten a chain of conversions between floats to
// one. The float64 run skips a step through 16 bits by itself, but not one through fewer.
bool dropNarrowRoundTrips(Graph& graph) {
  bool dropped = false;
  for (Computation& computation : graph.computations) {
    const auto operandOf = [&](const Node& node) -> const Node& {
      return computation.nodes[node.arguments[0].node()];
    };
    const auto convertsFloats = [&](const Node& node) {
      return node.op == "convert" && isFloat(node.type.tensor.dtype) &&
             isFloat(operandOf(node).type.tensor.dtype);
    };
    for (Node& node : computation.nodes)
      while (convertsFloats(node) && convertsFloats(operandOf(node))) {
        dropped |= !isComputable(operandOf(node).type.tensor.dtype);
        node.arguments[0] = operandOf(node).arguments[0];
      }
  }
  return dropped;
}

}  // namespace

void allowOtherRoundings(References& references, const Program& program) {
  const auto shared = std::make_shared<const Program>(program);
  for (int perturbation = 1; perturbation <= kPerturbedRuns; ++perturbation)
    references.allow([shared, perturbation] { return roundedRun(*shared, perturbation); });
  if (!program.isHlo()) return;
  for (const int perturbation : {kWithNarrowSums, kWithCoarseEdges})
    references.allow([shared, perturbation] { return roundedRun(*shared, perturbation); });
  references.allow([shared] {
    Program wider = withCallsInlined(*shared);
    return dropNarrowRoundTrips(wider.graph) ? roundedRun(wider) : std::vector<Tensor>();
  });
}

std::optional<References> referencesFor(const Program& program, bool onGpu) {
  return tryInterpreting<References>(
      program, [&](const auto& lowered, const auto& arguments, const auto& loopLimit) {
        References references = interpretReferences(lowered, arguments, onGpu, loopLimit);
        allowOtherRoundings(references, program);
        return references;
      });
}

std::optional<Meetings> meetingsIn(const Program& program) {
  return tryInterpreting<Meetings>(program,
                                   [](const auto& lowered, const auto& arguments, const auto& loopLimit) {
                                     return findMeetings(lowered.function, arguments, loopLimit);
                                   });
}

std::optional<std::string> InterpreterEvaluator::assignTypes(Program& program) {
  const std::vector<std::string> opaque = unsupportedOps(program.graph);
  if (!program.isHlo())
    for (Node& node : program.entry().nodes)
      if (node.kind == Node::Kind::Op && opaque.empty()) node.type = {};
  try {
    if (opaque.empty()) lower(program.graph);
  } catch (const InputError& error) {
    return error.describe();
  } catch (const UnsupportedError&) {  // NOLINT(bugprone-empty-catch)
                                       // Then we cannot tell, and the oracle will.
  }
  inferTypes(program.graph);
  return std::nullopt;
}

std::vector<std::optional<Sample>> InterpreterEvaluator::sample(const Program& program,
                                                                const std::vector<NodeId>& nodes) {
  Program part = program;
  std::vector<Argument> outputs;
  for (const NodeId id : nodes) outputs.push_back(Argument::ofNode(id));
  setOutputs(part, outputs);
  tidy(part);
  std::vector<std::optional<Sample>> samples(nodes.size());
  const std::vector<Tensor> results = roundedRun(part);
  for (size_t i = 0; i < nodes.size() && !results.empty(); ++i)
    if (results[i].defined()) samples[i] = sampleOf(results[i]);
  return samples;
}

}  // namespace reprokit
