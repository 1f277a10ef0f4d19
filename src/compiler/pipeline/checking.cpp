#include "compiler/pipeline/checking.h"

#include "compiler/pipeline/device_judge.h"
#include "compiler/pipeline/memory_limits.h"
#include "compiler/pipeline/precision.h"
#include "compiler/reference/interpreter.h"
#include "compiler/runtime/executable.h"
#include "support/parallel.h"

namespace reprokit {
namespace {

constexpr double kLongestInterpreterSeconds = 1;
constexpr double kLongestBearableSeconds = 120;
// Smaller results are fetched sooner than kernels to measure them are compiled.
constexpr int64_t kElementsWorthKernels = 1 << 20;
// For those kernels, and for the code of a run.
constexpr int64_t kSpareBytes = 256 << 20;

// The rounded run has to round wherever the result does.
prims::Function roundedLikeResult(const prims::Function& function, bool tf32) {
  return tf32 ? withTf32Products(function) : function;
}

// The rounded and the float64 run. Both start to compile at once.
class DeviceReferences {
 public:
  DeviceReferences(const prims::Function& function, runtime::Device& device, bool tf32,
                   const prims::LoopLimit& loopLimit)
      : function_(function), device_(device) {
    const fusion::PlanOptions plain{.gpu = device.planOptions().gpu, .fuse = false};
    const auto startCompiling = [&](const prims::Function& version) {
      return std::make_unique<runtime::Executable>(device, fusion::makePlan(version, plain),
                                                   runtime::Executable::Options{.loopLimit = loopLimit});
    };
    rounding_ = startCompiling(roundedLikeResult(function, tf32));
    widening_ = startCompiling(inFloat64(function));
  }

  // Without memory. It waits for the first compiler, which should have the cores before the judge's does.
  DeviceRuns layoutBeside(const runtime::DeviceTensor& actual, size_t index) {
    const auto layoutIn = [&](runtime::Executable& executable) {
      const fusion::PlanResult& result = executable.plan().results[index];
      return runtime::DeviceTensor{nullptr, result.type, result.strides};
    };
    rounding_->compiled();
    return {{nullptr, actual.type, actual.strides}, layoutIn(*rounding_), layoutIn(*widening_)};
  }

  // Earlier results, `held` among them, leave the device only if a run needs their room.
  void run(const std::vector<runtime::Memory>& arguments, runtime::Results& held) {
    const auto resultsOf = [&](std::unique_ptr<runtime::Executable> executable) {
      if (executable->workingBytes() + kSpareBytes > device_.freeBytes())
        for (runtime::Results* earlier : {&held, &rounded}) earlier->moveToHost();
      requireMemory(function_, static_cast<double>(executable->workingBytes()), device_,
                    "its check, which --no-check leaves out,");
      executable->allocate(arguments);
      executable->load();
      executable->run();
      return executable->results();
    };
    rounded = resultsOf(std::move(rounding_));
    exact = resultsOf(std::move(widening_));
  }

  runtime::Results rounded, exact;

 private:
  const prims::Function& function_;
  runtime::Device& device_;
  std::unique_ptr<runtime::Executable> rounding_, widening_;
};

// A run in f64 widens the halves of a complex number too.
Tensor asInSource(const Tensor& result, TensorType port) {
  if (!result.defined()) return result;
  if (isComplex(port.dtype))
    port.dtype = result.dtype() == DType::F64   ? DType::C128
                 : result.dtype() == DType::F32 ? DType::C64
                                                : DType::C32;
  return isComputable(port.dtype) ? result : result.reinterpreted(port);
}

// Calls visit(port, isMutation, place) in the order of the function's results.
template <class Visit>
void forEachPlace(const LoweredGraph& lowered, const Visit& visit) {
  for (const Port& port : lowered.outputs) visit(port, false, port.position);
  int nextWeight = lowered.inputCount;
  for (const Port& port : lowered.mutations)
    visit(port, true, lowered.outputCount + (port.position >= 0 ? port.position : nextWeight++));
}

}  // namespace

std::vector<Tensor> placedResults(const LoweredGraph& lowered, const std::vector<Tensor>& results) {
  std::vector<Tensor> placed(lowered.outputCount + lowered.inputCount);
  size_t next = 0;
  forEachPlace(lowered, [&](const Port& port, bool /*isMutation*/, size_t place) {
    (place < placed.size() ? placed[place] : placed.emplace_back()) =
        asInSource(results.at(next++), port.type);
  });
  return placed;
}

Comparison References::judge(const Tensor& actual, size_t place) const {
  if (!actual.defined() || place >= rounded.size() || !rounded[place].defined())
    return {.verdict = Comparison::Verdict::Vacuous};
  return compare(actual, rounded[place], exact[place], [&](size_t index) -> std::optional<Tensor> {
    if (index == otherRoundings.size()) return std::nullopt;
    const std::vector<Tensor>& run = otherRoundings[index].get();
    return place < run.size() ? run[place] : Tensor();
  });
}

void References::allow(std::function<std::vector<Tensor>()> run) {
  otherRoundings.emplace_back(std::async(std::launch::deferred, std::move(run)));
}

bool canInterpret(const prims::Function& function) {
  const InterpreterCost cost = estimateInterpreterCost(function);
  return cost.seconds <= kLongestBearableSeconds &&
         cost.peakBytes <= static_cast<double>(availableHostMemory());
}

bool suitsInterpreter(const prims::Function& function, CompileTarget target) {
  const InterpreterCost cost = estimateInterpreterCost(function);
  if (cost.peakBytes > static_cast<double>(availableHostMemory()) / 2) return false;
  return target != CompileTarget::Cuda || cost.seconds / availableCores() < kLongestInterpreterSeconds;
}

References interpretReferences(const LoweredGraph& lowered, const std::vector<Tensor>& arguments, bool tf32,
                               const prims::LoopLimit& loopLimit) {
  const prims::Function& function = lowered.function;
  return {placedResults(lowered, interpret(roundedLikeResult(function, tf32), arguments, Precision::Rounded,
                                           loopLimit)),
          placedResults(lowered, interpret(function, arguments, Precision::Float64, loopLimit))};
}

References runReferences(const LoweredGraph& lowered, runtime::Device& device,
                         const std::vector<runtime::Memory>& arguments, bool tf32,
                         const prims::LoopLimit& loopLimit) {
  runtime::Results none;
  DeviceReferences runs(lowered.function, device, tf32, loopLimit);
  runs.run(arguments, none);
  return {placedResults(lowered, runs.rounded.moveToHost()), placedResults(lowered, runs.exact.moveToHost())};
}

std::vector<OutputCheck> checkResults(const LoweredGraph& lowered, const std::vector<Tensor>& results,
                                      const References& references) {
  std::vector<OutputCheck> checks;
  forEachPlace(lowered, [&](const Port& port, bool isMutation, size_t place) {
    const Tensor& result = results[checks.size()];
    checks.push_back({port.name, port.position, isMutation, port.type,
                      references.judge(result.defined() ? result.reinterpreted(port.type) : result, place)});
  });
  return checks;
}

std::vector<OutputCheck> checkOnDevice(const LoweredGraph& lowered, runtime::Results& results,
                                       runtime::Device& device, const std::vector<runtime::Memory>& arguments,
                                       bool tf32, const prims::LoopLimit& loopLimit,
                                       References otherRoundings) {
  DeviceReferences runs(lowered.function, device, tf32, loopLimit);
  std::map<size_t, DeviceRuns> large;
  size_t count = 0;
  forEachPlace(lowered, [&](const Port& port, bool /*isMutation*/, size_t /*place*/) {
    if (!results.onDevice().empty() && isComputable(port.type.dtype) &&
        port.type.elements() >= kElementsWorthKernels)
      large[count] = runs.layoutBeside(results.onDevice()[count], count);
    ++count;
  });
  DeviceJudge judge(device, large);
  runs.run(arguments, results);
  std::map<size_t, Comparison> matches;
  if (!results.onDevice().empty()) {
    for (auto& [index, three] : large)
      three = {results.onDevice()[index], runs.rounded.onDevice()[index], runs.exact.onDevice()[index]};
    matches = std::move(judge).matches(large);
  }
  const auto undecided = [&](runtime::Results& run) {
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < count; ++i) tensors.push_back(matches.contains(i) ? Tensor() : run.onHost(i));
    return tensors;
  };
  References references = std::move(otherRoundings);
  references.rounded = placedResults(lowered, undecided(runs.rounded));
  references.exact = placedResults(lowered, undecided(runs.exact));
  std::vector<OutputCheck> checks = checkResults(lowered, undecided(results), references);
  for (const auto& [index, comparison] : matches) checks[index].comparison = comparison;
  return checks;
}

}  // namespace reprokit
