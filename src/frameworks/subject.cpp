#include "frameworks/subject.h"

#include <algorithm>

#include "compiler/pipeline/given_inputs.h"
#include "formats/fx/trust.h"
#include "formats/fx/value_text.h"
#include "frameworks/framework.h"
#include "frameworks/jaxlib_module.h"
#include "frameworks/oracles/builtin.h"
#include "frameworks/oracles/command.h"
#include "frameworks/oracles/framework.h"
#include "frameworks/retarget.h"
#include "graph/caveats.h"
#include "graph/nodes.h"
#include "program/interpreter.h"
#include "program/kernel_nodes.h"
#include "program/prepare.h"
#include "support/regex.h"
#include "support/text.h"

namespace reprokit::frameworks {
namespace {

constexpr std::string_view kDynamoPrefix = "dynamo:";
constexpr int kMostJobs = 256;

// AOTAutograd leaves no write in a graph but those that bring its inputs up to date.
bool writesUnlikeAotAutograd(const Computation& entry, const Node& node) {
  static const Regex kEpilogue(R"(aten\.(copy_|set_)\..*|inductor\..*|fsdp\..*)");
  const std::vector<NodeId> operands = node.operands();
  return writesOperand(node) && !(RE2::FullMatch(node.op.str(), kEpilogue) && !operands.empty() &&
                                  !isOp(entry.nodes[operands.front()]));
}

// Inductor's inner entry point takes only what AOTAutograd has made functional; torch.compile takes the rest.
bool needsDynamo(const Graph& graph) {
  const Argument* format = findNamed(graph.properties, "format");
  return (format != nullptr && format->text == "torch.export") ||
         std::ranges::any_of(graph.entry().nodes, [&](const Node& node) {
           const bool isPythonCall = node.op.starts_with("torch.") && !node.op.starts_with("torch.sym_");
           return isPythonCall || node.op.starts_with("method.") || node.op.starts_with("module.") ||
                  writesUnlikeAotAutograd(graph.entry(), node);
         });
}

// Before 2.16, PyTorch's dumps do not say; but AOTAutograd calls a training graph's inputs primals and
// tangents.
bool isInference(const Graph& graph) {
  static const Regex kInferenceInput(R"(arg\d+_1)");
  if (const Argument* stated = findNamed(graph.properties, "is_inference")) return stated->text == "True";
  const Computation& entry = graph.entry();
  return !entry.inputs.empty() && RE2::FullMatch(entry.nodes[entry.inputs.front()].name, kInferenceInput);
}

Target chooseTarget(const Graph& graph, const SubjectOptions& options) {
  const std::string& backend = options.backend;
  const bool namesDynamo = backend.starts_with(kDynamoPrefix) && backend.size() > kDynamoPrefix.size();
  const bool namesTorch = namesDynamo || backend == "inductor";
  if (!namesTorch && !backend.empty() && backend != "xla" && backend != "builtin")
    throw InputError({}, "--backend is inductor, xla, builtin or dynamo:NAME, not '{}'", backend);
  if (hasHloOps(graph.dialect) ? namesTorch : backend == "xla" && graph.dialect == Dialect::Fx)
    throw InputError(graph.location, "this graph is {}, which {} cannot run; use --backend {}",
                     nameOf(graph.dialect), backend, namesTorch ? "xla" : "inductor or dynamo:openxla");

  Target target{.device = options.device, .imports = options.imports, .trust = options.trust};
  if (hasHloOps(graph.dialect)) {
    target.compiler = Compiler::Xla;
    return target;
  }
  if (target.device.empty()) target.device = deviceOf(graph);
  if (namesDynamo || needsDynamo(graph)) {
    target.compiler = Compiler::Dynamo;
    target.dynamoBackend = namesDynamo ? backend.substr(kDynamoPrefix.size()) : "inductor";
    target.onlyPassesDynamo = !namesDynamo;
  }
  return target;
}

void dropUntrustedSettings(Graph& graph) {
  std::vector<std::string> names;
  std::erase_if(graph.settings, [&](const Setting& setting) {
    if (!fx::isHarmlessSetting(setting)) names.push_back(setting.name);
    return !fx::isHarmlessSetting(setting);
  });
  if (!names.empty())
    graph.notes.push_back("left out what could name a program or a path (--trust keeps it): " +
                          join(names, ", "));
}

void requireKernelSource(const Graph& graph) {
  const Argument* preamble = findNamed(graph.properties, "preamble");
  if (preamble != nullptr && contains(preamble->text, "add_kernel(")) return;
  InputError error(graph.location,
                   "this graph launches Triton kernels, and their source is left out or missing");
  error.remedy =
      "fx_graph_runnable.py has it. Read that file, and give it with --trust, which lets Python run the "
      "source.";
  throw std::move(error);
}

bool lacksTypes(Program& program) {
  InterpreterEvaluator().assignTypes(program);
  return std::ranges::any_of(program.entry().nodes, [](const Node& node) {
    return isOp(node) && node.type.kind == Type::Kind::Unknown;
  });
}

// A command needs no framework, but one helps where our own lowering cannot tell the types.
void tryEagerEvaluator(Subject& subject, WorkerOptions options) {
  options.count = 1;
  try {
    auto client = std::make_shared<FrameworkClient>(options, subject.target, "");
    client->requireFit(subject.program);
    subject.evaluator = subject.client = std::move(client);
  } catch (const MachineError& error) {
    subject.program.graph.notes.push_back(
        fmt::format("some ops have unknown types, and cannot be cut off without PyTorch ({})", error.what()));
  }
}

}  // namespace

void validate(const SubjectOptions& options) {
  if (options.workers.count < 1 || options.workers.count > kMostJobs)
    throw InputError({}, "-j must be between 1 and {}", kMostJobs);
  if (!(options.workers.timeoutSeconds > 0)) throw InputError({}, "--timeout must be more than 0 seconds");
  if (!options.test.empty() && !contains(options.test, "{}"))
    throw InputError({}, "--test must have {{}} where the candidate's file goes, as in 'python {{}}'");
  for (const std::string& module : options.imports)
    if (!fx::isDottedName(module))
      throw InputError({}, "--import takes a module's name, such as my_package.ops, not '{}'", module);
}

Subject describeSubject(Graph graph, const SubjectOptions& options) {
  validate(options);
  Subject subject{.backend = !options.test.empty()      ? "test"
                             : !options.backend.empty() ? options.backend
                             : hasHloOps(graph.dialect) ? "xla"
                                                        : "inductor",
                  .target = chooseTarget(graph, options),
                  .caveats = caveatsOf(graph)};
  if (graph.dialect == Dialect::Fx) {
    retarget(graph, subject.target.device);
    if (!options.trust) dropUntrustedSettings(graph);
  }
  if (subject.backend == "xla") std::ranges::move(notesForJaxlib(graph), std::back_inserter(graph.notes));
  subject.target.environment = takeEnvironment(graph);
  const std::vector<Tensor> tensors =
      options.inputsPath.empty() ? std::vector<Tensor>() : readInputs(options.inputsPath, graph);
  subject.program = prepare(std::move(graph));
  supplyValues(subject.program, tensors, options.inputsPath);
  replaceTokenInputs(subject.program);
  return subject;
}

void startSubject(Subject& subject, const SubjectOptions& options, const std::string& scratchFolder) {
  const bool runsEagerly = frameworkOf(subject.target).runsEagerly;
  subject.evaluator = std::make_shared<InterpreterEvaluator>();
  subject.program.isInference =
      subject.target.compiler == Compiler::Inductor && isInference(subject.program.graph);
  if (subject.backend == "builtin") {
    subject.oracle =
        std::make_unique<BuiltinOracle>(options.device, options.match, options.workers.timeoutSeconds);
  } else if (subject.backend == "test") {
    subject.oracle =
        std::make_unique<CommandOracle>(CommandOptions{options.test, options.workers.launcher, options.match,
                                                       options.workers.timeoutSeconds, scratchFolder},
                                        subject.target);
    if (runsEagerly && lacksTypes(subject.program)) tryEagerEvaluator(subject, options.workers);
  } else {
    const bool launchesAny = std::ranges::any_of(allNodes(subject.program.graph), launchesKernel);
    if (launchesAny && options.imports.empty()) requireKernelSource(subject.program.graph);
    subject.client = std::make_shared<FrameworkClient>(options.workers, subject.target, options.match);
    subject.client->requireFit(subject.program);
    if (launchesAny) {
      subject.launches = subject.client->listKernelLaunches(subject.program);
      subject.client->fixKernelOperands(subject.launches);
    }
    subject.oracle = std::make_unique<FrameworkOracle>(*subject.client);
    if (runsEagerly) subject.evaluator = subject.client;
  }
}

}  // namespace reprokit::frameworks
