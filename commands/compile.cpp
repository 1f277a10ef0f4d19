#include "compiler/pipeline/compile.h"

#include <algorithm>

#include "commands/architecture.h"
#include "commands/commands.h"
#include "commands/compile_output.h"
#include "commands/framework_options.h"
#include "commands/input_files.h"
#include "commands/launch_check.h"
#include "compiler/pipeline/given_inputs.h"
#include "formats/safetensors.h"
#include "program/kernel_nodes.h"
#include "support/interrupt.h"
#include "support/outputs.h"
#include "support/stopwatch.h"
#include "support/terminal.h"
#include "support/text.h"
#include "triton/launch.h"

namespace reprokit {
namespace {

struct CompileFlags {
  DumpOptions dump;
  CompileOptions options;
  std::string target = "auto";
  std::string architecture;
  std::string outputsPath;
  std::string grid;
  // The framework for a second opinion, and where it is.
  std::string against;
  frameworks::SubjectOptions subject;
  bool blame = false;
  bool noRun = false;
  bool noCheck = false;
  bool noFuse = false;
  bool noLibraries = false;
};

CompileOptions optionsOf(const CompileFlags& flags) {
  CompileOptions options = flags.options;
  for (const CompileTarget target : {CompileTarget::Cuda, CompileTarget::Cpu, CompileTarget::Reference})
    if (flags.target == nameOf(target)) options.target = target;
  options.capability = capabilityOf(flags.architecture);
  options.run = !flags.noRun;
  options.check = !flags.noCheck;
  options.fuse = !flags.noFuse;
  options.libraries = !flags.noLibraries;
  options.seed = flags.subject.seed;
  options.loopSeconds = flags.subject.workers.timeoutSeconds;
  frameworks::validate(flags.subject);
  options.keepOutputs = !flags.outputsPath.empty();
  if (options.capability != 0 &&
      (options.target == CompileTarget::Cpu || options.target == CompileTarget::Reference))
    throw InputError({}, "--arch is for --target cuda");
  if (flags.noRun && (options.bench || options.keepOutputs))
    throw InputError({}, "--bench and --save-outputs need the run that --no-run leaves out");
  if (flags.noRun && !flags.against.empty())
    throw InputError({}, "--against needs the run that --no-run leaves out");
  if (options.bench && options.target == CompileTarget::Reference)
    throw InputError({}, "--bench times kernels, and --target reference has none");
  return options;
}

Graph readWithInputs(const CompileFlags& flags, CompileOptions& options) {
  try {
    Graph graph = readGraph(flags.dump.path, flags.dump.reading);
    options.inputsName = flags.subject.inputsPath;
    if (!options.inputsName.empty()) options.inputs = readInputs(options.inputsName, graph);
    return graph;
  } catch (Error& error) {
    error.stage = "read";
    throw;
  }
}

frameworks::SubjectOptions subjectOf(const CompileFlags& flags) {
  frameworks::SubjectOptions subject = flags.subject;
  subject.trust = flags.dump.reading.trust;
  return subject;
}

against::AgainstResult askFramework(const CompileFlags& flags, const Graph& graph, CompileOptions options,
                                    CompileTarget target) {
  options.target = target;
  // Our own result is worth reading while the framework starts, also through a pipe.
  std::fflush(stdout);
  ProgressLine progress;
  against::AgainstResult opinion =
      against::ask(graph, {flags.against, subjectOf(flags), std::move(options),
                           [&](const std::string& step) { progress.show(printable(step) + " ..."); }});
  progress.clear();
  printNotes(opinion.notes);
  return opinion;
}

CompileReport compileAroundKernels(const CompileFlags& flags, const Graph& graph,
                                   const CompileOptions& options) {
  if (!hasKernels(graph)) return compile(graph, options);
  const Program rest = against::withKernelResults(graph, {.subject = subjectOf(flags), .ours = options});
  CompileOptions withResults = options;
  withResults.inputs = rest.inputTensors();
  CompileReport report = compile(rest.graph, withResults);
  report.outputs.resize(std::min(report.outputs.size(), outputsOf(graph.entry(), graph.dialect).size()));
  report.notes.emplace_back(
      "the Triton kernels were interpreted, and are left out of the times; their operands are checked as "
      "further outputs");
  return report;
}

// Prints its text or adds to `json`. Returns whether the framework passes.
bool findBlame(const CompileFlags& flags, const Graph& graph, Output output, Json& json) {
  const InterruptGuard interrupts;
  ProgressLine progress;
  progress.show("running the framework with its passes and settings turned off ...");
  const bisect::DumpBlame result = bisect::blameDump(graph, subjectOf(flags));
  progress.clear();
  printNotes(result.notes);
  if (output == Output::Text) fmt::print("{}", renderText(result));
  json.set("blame", result.toJson());
  return !result.failure;
}

bool run(const CompileFlags& flags, Output output) {
  const Stopwatch clock;
  CompileOptions options = optionsOf(flags);
  refuseOverwritingInputs({flags.outputsPath}, inputFiles({flags.dump.path, flags.subject.inputsPath}));
  if (!flags.grid.empty() || triton::isRecordedLaunch(flags.dump.path)) {
    if (flags.blame || !flags.against.empty() || flags.noRun || options.bench)
      throw InputError(
          {}, "a Triton kernel is only interpreted, without --against, --blame, --no-run or --bench");
    return checkLaunch({flags.dump, flags.grid, flags.subject.inputsPath, flags.outputsPath}, output);
  }
  prepareToCompile(options);
  const Graph graph = readWithInputs(flags, options);
  const double readSeconds = clock.seconds();
  printNotes(graph.notes);
  // It needs nothing of our compiler, so by itself it also serves graphs that we cannot compile.
  if (flags.blame && flags.against.empty()) {
    Json json = Json::object();
    const bool isFine = findBlame(flags, graph, output, json);
    if (output == Output::Json) printJson(json);
    return isFine;
  }

  ProgressLine progress;
  options.onStage = [&](std::string_view stage) {
    progress.show(fmt::format("{} ... ({})", stage, formatSeconds(clock.seconds())));
  };
  CompileReport report = compileAroundKernels(flags, graph, options);
  progress.clear();
  report.stages.insert(report.stages.begin(), {"read", readSeconds});
  if (report.firstResultSeconds) *report.firstResultSeconds += readSeconds;
  printNotes(report.notes);
  report.notes.insert(report.notes.begin(), graph.notes.begin(), graph.notes.end());

  if (!flags.outputsPath.empty()) writeSafetensors(flags.outputsPath, report.outputs);
  if (output == Output::Text) fmt::print("{}", renderText(report, options));
  Json json = output == Output::Json ? toJson(report) : Json::object();
  bool isFine = report.isFine();
  if (!flags.against.empty()) {
    const against::AgainstResult opinion = askFramework(flags, graph, options, report.target);
    if (output == Output::Text) fmt::print("{}", renderText(opinion));
    json.set("against", toJson(opinion));
    isFine &= opinion.isFine();
  }
  if (flags.blame) isFine &= findBlame(flags, graph, output, json);
  if (output == Output::Json) printJson(json);
  return isFine;
}

}  // namespace

Command compileCommand() {
  const auto flags = std::make_shared<CompileFlags>();
  return {.name = "compile",
          .summary = "Compile and run a dumped graph with our own compiler, and check the result",
          .example = "reprokit compile fx_graph_runnable.py",
          .options = flags->dump.around(withFrameworkOptions(
              {
                  {"--target",
                   &flags->target,
                   "Where to run; auto is the GPU if there is one",
                   "",
                   {"auto", "cuda", "cpu", "reference"}},
                  {"--arch", &flags->architecture, "The GPU to compile for, such as sm_90", "ARCH"},
                  {"--grid", &flags->grid, "Interpret a Triton kernel's IR on this grid, and check it: 64,2",
                   "SIZES"},
                  {"--no-run", &flags->noRun, "Stop after compiling; with --arch, no GPU is needed"},
                  {"--emit", &flags->options.emitFolder, "Write every stage's output to this folder", "DIR"},
                  {"--save-outputs", &flags->outputsPath, "Write the outputs, under the keys 0, 1, ...",
                   "F.safetensors"},
                  {"--no-check", &flags->noCheck, "Do not compare with the reference"},
                  {"--no-fuse", &flags->noFuse, "Give every primitive a kernel of its own"},
                  {"--no-libraries", &flags->noLibraries,
                   "Generate kernels for matrix products and convolutions too"},
                  {"--tf32", &flags->options.tf32,
                   "Let the GPU's libraries round the operands of f32 products to TF32"},
                  {"--sanitize", &flags->options.sanitize,
                   "Name the first node that makes a NaN, an infinity or an f16 overflow"},
                  {"--bench", &flags->options.bench, "Time the whole run, and each kernel"},
                  {"--against",
                   &flags->against,
                   "Also run it there, and say who is wrong and at which node",
                   "",
                   {"eager", "inductor", "xla"}},
                  {"--blame", &flags->blame,
                   "Find the pass or setting without which Inductor or XLA does not fail"},
              },
              flags->subject, flags->dump)),
          .run = [flags](Output output) { return run(*flags, output); }};
}

}  // namespace reprokit
