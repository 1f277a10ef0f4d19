#include "compiler/pipeline/compile.h"

#include <algorithm>
#include <array>

#include "compiler/pipeline/arguments.h"
#include "compiler/pipeline/benchmark.h"
#include "compiler/pipeline/checking.h"
#include "compiler/pipeline/emit_folder.h"
#include "compiler/pipeline/group_ends.h"
#include "compiler/pipeline/memory_limits.h"
#include "compiler/prims/printer.h"
#include "compiler/prims/type_rules.h"
#include "compiler/reference/interpreter.h"
#include "graph/caveats.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace reprokit {
namespace {

using runtime::Executable;
using runtime::LibraryError;

runtime::GpuOptions gpuOptionsOf(const CompileOptions& options) {
  return {options.capability, !options.run, options.tf32};
}

// Those that the graph writes to, or that an HLO module donates: "{ {0}: (2, {}, may-alias) }".
std::vector<int> mutatedParameters(const Graph& graph, const LoweredGraph& lowered) {
  const Argument* aliases = findNamed(graph.settings, "input_output_alias");
  std::vector<int> parameters;
  for (int parameter = 0; parameter < std::ssize(lowered.inputs); ++parameter) {
    const int position = lowered.inputs[parameter].position;
    const bool isDonated = aliases != nullptr && contains(aliases->text, fmt::format("({}, {{}}", position));
    if (isDonated || (position >= 0 && std::ranges::count(lowered.mutations, position, &Port::position) > 0))
      parameters.push_back(parameter);
  }
  return parameters;
}

class Compilation {
 public:
  explicit Compilation(const CompileOptions& options) : options_(options) {
    if (!options.emitFolder.empty()) emitFolder_.emplace(options.emitFolder);
  }

  CompileReport run(const Graph& graph) {
    lowerGraph(graph);
    if (options_.target == CompileTarget::Reference)
      useInterpreter();
    else
      useDevice(graph);
    if (options_.keepOutputs && options_.run) keepOutputs();
    return std::move(report_);
  }

 private:
  template <class Work>
  void stage(std::string_view name, const Work& work) {
    if (options_.onStage) options_.onStage(name);
    const Stopwatch clock;
    try {
      work();
    } catch (Error& error) {
      if (error.stage.empty()) error.stage = name;
      throw;
    }
    addTime(name, clock.seconds());
  }

  void addTime(std::string_view name, double seconds) {
    const auto found = std::ranges::find(report_.stages, name, &StageTime::name);
    (found != report_.stages.end() ? *found : report_.stages.emplace_back(std::string(name), 0.0)).seconds +=
        seconds;
  }

  bool emits() const { return emitFolder_.has_value(); }
  void emit(const std::string& name, std::string_view content) {
    if (emits() && !content.empty()) emitFolder_->write(name, content);
  }

  size_t portCount() const { return lowered_.outputs.size() + lowered_.mutations.size(); }
  const prims::Function& function() const { return sanitizer_ ? instrumented_ : lowered_.function; }

  void lowerGraph(const Graph& graph) {
    stage("lower", [&] { lowered_ = lower(graph); });
    stage("verify", [&] {
      prims::verify(lowered_.function);
      requireAddressable(lowered_.function);
    });
    report_.notes = lowered_.notes;
    report_.caveats = caveatsOf(graph);
    report_.primitives = lowered_.function.size();
    if (options_.sanitize) instrumented_ = sanitizer_.emplace(lowered_.function, portCount()).instrumented();
    if (emits()) emit("primitives.txt", prims::print(function()));
    if (!options_.run) return;
    stage("inputs", [&] {
      arguments_.emplace(lowered_, options_.inputs, options_.inputsName, options_.seed, evenGroupEnds(graph));
    });
    loopLimit_ = {lowered_.function, options_.loopSeconds / (arguments_->generatedCount() > 0 ? 10 : 1)};
    if (arguments_->generatedCount() > 0)
      report_.notes.push_back(fmt::format("the values of {} are generated from seed {}",
                                          countOf(arguments_->generatedCount(), "input"), options_.seed));
  }

  void useInterpreter() {
    report_.target = CompileTarget::Reference;
    report_.device = "the interpreter";
    if (!options_.run) return;
    stage("run", [&] {
      double bytes = arguments_->bytes();
      for (const prims::ValueId result : function().results)
        bytes += static_cast<double>(function()[result].type.bytes());
      requireHostMemory(function(), std::max(bytes, estimateInterpreterCost(function()).peakBytes),
                        "the graph");
      results_ = interpret(function(), arguments_->onHost(), Precision::Rounded, loopLimit_);
    });
    report_.firstResultSeconds = clock_.seconds();
    if (sanitizer_) report_.findings = sanitizer_->findings(results_.back());
  }

  void chooseDevice(const Graph& graph) {
    report_.target = CompileTarget::Cuda;
    try {
      if (options_.target != CompileTarget::Cpu) device_ = runtime::makeGpu(gpuOptionsOf(options_));
    } catch (const MachineError& error) {
      if (options_.target == CompileTarget::Cuda || options_.capability != 0) throw;
      report_.notes.push_back(
          fmt::format("running on the CPU. {}; `--target cuda` prints the fix", error.what()));
    }
    if (!device_) {
      report_.target = CompileTarget::Cpu;
      device_ = runtime::makeCpu();
    }
    report_.device = device_->name();
    report_.notes.insert(report_.notes.end(), device_->notes.begin(), device_->notes.end());
    planOptions_ = device_->planOptions();
    if (report_.target == CompileTarget::Cuda && options_.libraries) noteMissingLibraries();
    planOptions_.fuse = options_.fuse;
    planOptions_.mutatedParameters = mutatedParameters(graph, lowered_);
    planOptions_.matmulLibrary &= options_.libraries;
    planOptions_.convolutionLibrary &= options_.libraries;
  }

  void noteMissingLibraries() {
    const auto note = [&](prims::Op op, std::string_view library, std::string_view wheel) {
      if (std::ranges::count(function().instructions, op, &prims::Instruction::op) > 0)
        report_.notes.push_back(
            fmt::format("{} was not found, so slower kernels take its place; `pip install {}` brings it",
                        library, wheel));
    };
    if (!planOptions_.matmulLibrary) note(prims::Op::Dot, "cuBLASLt", "nvidia-cublas");
    if (!planOptions_.convolutionLibrary) note(prims::Op::Convolution, "cuDNN", "nvidia-cudnn-cu13");
  }

  void useDevice(const Graph& graph) {
    stage("device", [&] { chooseDevice(graph); });
    if (!options_.run) {
      startCompiling();
      finishCompiling();
      if (device_->missingAssembler) stage("ptxas", [&] { throw MachineError(*device_->missingAssembler); });
      return;
    }
    while (!runUnlessALibraryFails()) executable_.reset();
    if (options_.bench)
      stage("bench", [&] {
        executable_->tuneLibraries();
        executable_->run();
      });
    runtime::Results results = executable_->results();
    if (options_.keepOutputs)
      stage("fetch", [&] {
        for (size_t i = 0; i < results.size(); ++i) results_.push_back(results.onHost(i));
      });
    if (sanitizer_) report_.findings = sanitizer_->findings(results.onHost(results.size() - 1));
    if (options_.bench) stage("bench", [&] { benchmark(*executable_, *device_, report_); });
    if (executable_->plan().writesToParameters) parameters_.clear();
    executable_.reset();
    if (options_.check) check(results);
  }

  void startCompiling() {
    stage("fuse", [&] {
      executable_ = std::make_unique<Executable>(*device_, fusion::makePlan(function(), planOptions_),
                                                 Executable::Options{emits(), options_.sanitize, loopLimit_});
    });
    report_.steps = summarizeSteps(executable_->plan());
    report_.distinctKernels = std::ssize(executable_->plan().kernels);
    if (emits()) emit("plan.txt", fusion::print(executable_->plan()));
  }

  void finishCompiling() {
    if (options_.onStage) options_.onStage("llvm");
    const runtime::CompiledPlan& program = executable_->compiled();
    addTime("llvm", program.llvmSeconds);
    if (report_.target == CompileTarget::Cuda) addTime("ptxas", program.assemblerSeconds);
    report_.code.clear();
    for (const runtime::CodeUnit& unit : program.units) {
      if (!unit.cubin.empty())
        report_.code.push_back({unit.name, unit.registers, unit.spilledBytes, unit.cached});
      emit(unit.name + ".ll", unit.llvmIr);
      emit(unit.name + ".ptx", unit.ptx);
      emit(unit.name + ".cubin", unit.cubin);
    }
  }

  void placeArguments(double workingBytes) {
    const bool onGpu = report_.target == CompileTarget::Cuda;
    if (onGpu) stage("inputs", [&] { arguments_->generateLargeOnesOn(*device_); });
    stage("device", [&] {
      requireMemory(function(), (onGpu ? 1 : 2) * arguments_->bytes() + workingBytes, *device_, "the graph");
    });
    stage("inputs", [&] { parameters_ = arguments_->onDevice(*device_); });
  }

  bool runUnlessALibraryFails() {
    try {
      startCompiling();
      if (parameters_.empty()) placeArguments(static_cast<double>(executable_->workingBytes()));
      stage("load", [&] { executable_->allocate(parameters_); });
      finishCompiling();
      stage("load", [&] { executable_->load(); });
      stage("run", [&] { executable_->run(); });
    } catch (const LibraryError& error) {
      bool& isUsed = error.library == LibraryError::Library::Matmul ? planOptions_.matmulLibrary
                                                                    : planOptions_.convolutionLibrary;
      if (!std::exchange(isUsed, false)) throw;
      report_.notes.push_back(fmt::format("generated kernels take a library's place: {}", error.what()));
      return false;
    }
    report_.firstResultSeconds = clock_.seconds();
    report_.peakBytes = device_->peakBytes();
    return true;
  }

  void check(runtime::Results& results) {
    const bool tf32 = options_.tf32 && report_.target == CompileTarget::Cuda;
    const auto withOtherRoundings = [this](References references) {
      for (int perturbation = 1; perturbation <= kPerturbedRuns; ++perturbation)
        references.allow([this, perturbation] { return perturbedRun(perturbation); });
      return references;
    };
    const bool interprets = suitsInterpreter(lowered_.function, report_.target);
    report_.reference = interprets ? ReferenceKind::Interpreter : ReferenceKind::Device;
    // A plan that wrote to its parameters must not pass a fault on to the references.
    const bool needsArguments = !interprets && parameters_.empty();
    if (interprets || (needsArguments && 2 * arguments_->bytes() > static_cast<double>(device_->freeBytes())))
      stage("fetch", [&] { results.moveToHost(); });
    if (needsArguments) placeArguments(0);
    stage("check", [&] {
      report_.checks = interprets ? checkResults(lowered_, results.moveToHost(),
                                                 withOtherRoundings(interpretReferences(
                                                     lowered_, arguments_->onHost(), tf32, loopLimit_)))
                                  : checkOnDevice(lowered_, results, *device_, parameters_, tf32, loopLimit_,
                                                  withOtherRoundings({}));
    });
  }

  std::vector<Tensor> perturbedRun(int perturbation) {
    if (!canInterpret(lowered_.function)) return {};
    try {
      return placedResults(lowered_, interpret(lowered_.function, arguments_->onHost(), Precision::Rounded,
                                               loopLimit_, perturbation));
    } catch (const TrapError&) {
      return {};
    }
  }

  void keepOutputs() {
    report_.outputs.resize(lowered_.outputCount);
    report_.mutatedInputs.resize(lowered_.inputCount);
    auto result = results_.begin();
    for (const Port& port : lowered_.outputs)
      report_.outputs[port.position] = (result++)->reinterpreted(port.type);
    for (const Port& port : lowered_.mutations) {
      if (port.position >= 0) report_.mutatedInputs[port.position] = result->reinterpreted(port.type);
      ++result;
    }
  }

  const Stopwatch clock_;
  const CompileOptions& options_;
  CompileReport report_;
  LoweredGraph lowered_;
  std::optional<Sanitizer> sanitizer_;
  prims::Function instrumented_;
  prims::LoopLimit loopLimit_;
  std::optional<EmitFolder> emitFolder_;
  std::unique_ptr<runtime::Device> device_;
  fusion::PlanOptions planOptions_;
  std::optional<Arguments> arguments_;
  std::vector<runtime::Memory> parameters_;
  std::unique_ptr<Executable> executable_;
  std::vector<Tensor> results_;
};

}  // namespace

std::string_view nameOf(CompileTarget target) {
  constexpr std::array kNames{"auto", "cuda", "cpu", "reference"};
  return kNames[static_cast<size_t>(target)];
}

std::optional<Comparison::Verdict> CompileReport::verdict() const {
  if (reference == ReferenceKind::None) return std::nullopt;
  const auto count = [&](Comparison::Verdict verdict) {
    return std::ranges::count(checks, verdict,
                              [](const OutputCheck& check) { return check.comparison.verdict; });
  };
  if (count(Comparison::Verdict::Mismatch) > 0) return Comparison::Verdict::Mismatch;
  return count(Comparison::Verdict::Match) > 0 ? Comparison::Verdict::Match : Comparison::Verdict::Vacuous;
}

bool CompileReport::isFine() const {
  return verdict() != Comparison::Verdict::Mismatch &&
         std::ranges::none_of(findings, &SanitizerFinding::reachesOutput);
}

void prepareToCompile(const CompileOptions& options) {
  const bool mayUseGpu = options.target == CompileTarget::Auto || options.target == CompileTarget::Cuda;
  if (mayUseGpu && (options.run || options.capability == 0)) runtime::startDriverEarly();
}

CompileReport compile(const Graph& graph, const CompileOptions& options) {
  return Compilation(options).run(graph);
}

}  // namespace reprokit
