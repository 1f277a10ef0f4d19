#include "against/graph/runs.h"

#include <span>

#include "compiler/pipeline/arguments.h"
#include "program/interpreter.h"
#include "program/kernel_nodes.h"

namespace reprokit::against {
namespace {

Results splitAt(size_t outputCount, const std::vector<Tensor>& tensors) {
  const auto middle = tensors.begin() + std::min(outputCount, tensors.size());
  return {{tensors.begin(), middle}, {middle, tensors.end()}};
}

// A compiler must leave alone the inputs that the graph does not write. Where elements share memory, the
// values that were handed over are not those that come back.
void addUnwrittenInputs(std::span<Tensor> after, const Program& program, const std::vector<Tensor>& before) {
  for (size_t i = 0; i < std::min(after.size(), before.size()) && !program.isHlo(); ++i) {
    const Node& input = program.entry().nodes[program.entry().inputs[i]];
    if (!after[i].defined() && input.storage.id < 0 && !input.type.details().strides) after[i] = before[i];
  }
}

}  // namespace

Tensor Results::at(ResultPlace place) const {
  const std::vector<Tensor>& tensors = place.isInput ? inputs : outputs;
  return place.position < tensors.size() ? tensors[place.position] : Tensor();
}

Comparison ReferenceResults::judge(const Tensor& actual, ResultPlace place) const {
  return references.judge(actual, place.position + (place.isInput ? outputCount : 0));
}

Results ReferenceResults::rounded() const { return splitAt(outputCount, references.rounded); }
Results ReferenceResults::exact() const { return splitAt(outputCount, references.exact); }

// Each run gives the kernels its own operands, so that the rounding before a kernel counts behind it too.
ReferenceResults ReferenceRunner::answersWithKernels(const Program& program) {
  using enum triton::Rounding;
  const auto answersIf = [this, program](triton::Rounding rounding) {
    return answersFor(kernels.value().interpreted(program, rounding, [&](const Program& part) {
      const ReferenceResults answers = answersFor(part);
      return (rounding == Exact ? answers.exact() : answers.rounded()).outputs;
    }));
  };
  ReferenceResults answers = answersIf(AsDeclared);
  answers.references.exact = answersIf(Exact).references.exact;
  for (const triton::Rounding other : triton::kOtherRoundings)
    answers.references.allow([answersIf, other] { return answersIf(other).references.rounded; });
  return answers;
}

ReferenceResults ReferenceRunner::answersFor(const Program& program) {
  if (hasKernels(program.graph)) return answersWithKernels(program);
  const LoweredGraph lowered = lower(program.graph);
  const std::vector<Tensor> inputs = program.inputTensors();
  Arguments arguments(lowered, inputs, "the inputs", 0);
  const bool interprets = suitsInterpreter(lowered.function, target_);
  if (!interprets && !device_)
    device_ = target_ == CompileTarget::Cuda ? runtime::makeGpu({}) : runtime::makeCpu();
  const prims::LoopLimit limit(lowered.function, loopSeconds);
  References references =
      interprets ? interpretReferences(lowered, arguments.onHost(), allowsTf32, limit)
                 : runReferences(lowered, *device_, arguments.onDevice(*device_), allowsTf32, limit);
  for (std::vector<Tensor>* run : {&references.rounded, &references.exact})
    addUnwrittenInputs(std::span(*run).subspan(lowered.outputCount), program, inputs);
  allowOtherRoundings(references, program);
  return {std::move(references), static_cast<size_t>(lowered.outputCount)};
}

Side FrameworkRunner::compiled() {
  return {client_.target().name(), [this](const Program& program) { return run(program, true); }};
}

Side FrameworkRunner::eager() {
  return {"eager PyTorch", [this](const Program& program) { return run(program, false); }};
}

Run FrameworkRunner::run(const Program& program, bool compiled) {
  ++runs_;
  const auto answer = client_.execute(program, compiled);
  if (const auto* outcome = std::get_if<Outcome>(&answer)) return *outcome;
  const auto& execution = std::get<frameworks::Execution>(answer);
  ranOnGpu_ = execution.onGpu;
  return splitAt(program.outputs().size(), execution.tensors);
}

Side ourCompiler(CompileOptions options, const std::optional<frameworks::GraphKernels>& kernels) {
  options = {.target = options.target,
             .capability = options.capability,
             .check = false,
             .fuse = options.fuse,
             .libraries = options.libraries,
             .tf32 = options.tf32,
             .keepOutputs = true,
             .loopSeconds = options.loopSeconds};
  const auto run = [options](const Program& program) {
    CompileOptions withInputs = options;
    withInputs.inputs = program.inputTensors();
    CompileReport report = compile(program.graph, withInputs);
    addUnwrittenInputs(report.mutatedInputs, program, withInputs.inputs);
    return Results{std::move(report.outputs), std::move(report.mutatedInputs)};
  };
  return {"reprokit", [run, kernels](const Program& program) -> Run {
            if (!hasKernels(program.graph)) return run(program);
            return run(kernels.value().interpreted(program, triton::Rounding::AsDeclared,
                                                   [&](const Program& part) { return run(part).outputs; }));
          }};
}

}  // namespace reprokit::against
