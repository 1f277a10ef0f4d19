#include "frameworks/client.h"

#include <algorithm>
#include <map>

#include "formats/fx/writer.h"
#include "frameworks/framework.h"
#include "frameworks/python_sources.h"
#include "numerics/python_sources.h"
#include "program/names.h"
#include "support/text.h"

namespace reprokit::frameworks {
namespace {

// A fresh process must first import the framework.
constexpr double kStartupAllowanceSeconds = 120;

std::optional<DType> dtypeNamed(const std::string& name) {
  for (const DTypeInfo& type : allDTypes())
    if (numpyName(type.dtype) == name) return type.dtype;
  return std::nullopt;
}

Dims dimsFromJson(const Json& json) {
  Dims dims;
  for (const Json& item : json.items()) dims.push_back(item.asInt());
  return dims;
}

Type tensorTypeFromJson(const Json& json) {
  const std::optional<DType> dtype = dtypeNamed(json.at("dtype").asString());
  if (!dtype) return {};
  Type type = Type::ofTensor({*dtype, dimsFromJson(json.at("shape"))});
  if (const Json* device = json.find("device")) type.editDetails().device = device->asString();
  if (const Json* strides = json.find("strides"))
    if (Dims dims = dimsFromJson(*strides); dims != contiguousStrides(type.tensor.shape))
      type.editDetails().strides = std::move(dims);
  return type;
}

Type typeFromJson(const Json& json) {
  const std::string& kind = json.at("kind").asString();
  if (kind == "tensor") return tensorTypeFromJson(json);
  if (kind == "none") return {.kind = Type::Kind::None};
  if (kind == "tuple") {
    std::vector<Type> elements;
    for (const Json& element : json.at("elements").items()) elements.push_back(typeFromJson(element));
    return Type::ofTuple(std::move(elements));
  }
  const Json* value = json.find("value");
  if (value == nullptr) return {};
  Type type{.kind = kind == "int" ? Type::Kind::Int : kind == "bool" ? Type::Kind::Bool : Type::Kind::Float};
  type.editDetails().value = value->asDouble();
  return type;
}

WorkerSetup setupFor(const Target& target) {
  const Framework& framework = frameworkOf(target);
  return {.modules = {embedded::kFrameworksPython, embedded::kNumericsPython},
          .engine = std::string(framework.engine),
          .settings = Json::object({{"device", target.device}, {"inductor", target.usesInductor()}}),
          .imports = target.imports,
          .environment = target.environment,
          .framework = std::string(framework.name),
          .knownVersions = std::string(framework.knownVersions),
          .allowsTwins = true};
}

Json freshRunWith(const Switch& applied, const Framework& framework) {
  Json modules = Json::array();
  if (!framework.firstImports.workaround.empty()) modules.push(framework.firstImports.workaround);
  return Json::object(
      {{"python", applied.python}, {"xla_flag", applied.xlaFlag}, {"modules", modules}, {"cached", Json()}});
}

Json reproRequest(const std::string& script, const Target& target) {
  Json unset = Json::array();
  for (const auto& [name, value] : target.environment) unset.push(name);
  Json request = Json::object({{"action", "script"},
                               {"source", script},
                               {"unset", unset},
                               {"runs", Json::array().push("").push("--no-compile")}});
  // Whatever a repro does before it imports the framework must come before that here too.
  if (!target.imports.empty() || contains(script, "os.environ[")) return request;
  const auto& first = frameworkOf(target).firstImports;
  Json starters = Json::array();
  for (const std::string_view module : {first.repro, first.uncompiled})
    starters.push(Json::array().push(frameworksPython("script_starter.py")).push(module));
  return request.set("starters", starters);
}

// They travel apart from the source, so that the worker can undo them.
Json settingsOf(const Graph& graph, const Target& target) {
  Json settings = Json::array();
  for (const Setting& setting : graph.settings)
    settings.push(Json::array().push(setting.name).push(fx::printSetting(setting, {.trust = target.trust})));
  for (const auto& [name, value] : target.overrides)
    settings.push(Json::array().push(name).push(name.empty() ? value : name + " = " + value));
  return settings;
}

OrOutcome<Execution> executionIn(const OrOutcome<WorkerReply>& answer) {
  if (const auto* outcome = std::get_if<Outcome>(&answer)) return *outcome;
  const auto& [message, blobs] = std::get<WorkerReply>(answer);
  Execution execution{.onGpu = message.at("on_gpu").asBool()};
  if (const Json* wrong = message.find("wrong"))
    for (const Json& each : wrong->items())
      execution.wrong.push_back({static_cast<int>(each.at("result").asInt()),
                                 {.verdict = Comparison::Verdict::Mismatch,
                                  .explanation = each.at("explanation").asString(),
                                  .difference = each.at("difference").asString(),
                                  .worstError = each.at("worst_error").asDouble(),
                                  .relativeTolerance = each.at("rtol").asDouble(),
                                  .absoluteTolerance = each.at("atol").asDouble()}});
  for (size_t i = 0; i < blobs.size(); ++i) {
    const Type type = typeFromJson(message.at("results").items().at(i));
    execution.tensors.push_back(type.isTensor() ? Tensor::fromBytes(type.tensor, blobs[i]) : Tensor());
  }
  return execution;
}

}  // namespace

FrameworkClient::FrameworkClient(WorkerOptions options, Target target, std::string match)
    : target_(std::move(target)), workers_(std::move(options), setupFor(target_)), match_(std::move(match)) {}

OrOutcome<WorkerReply> FrameworkClient::ask(std::string_view action, const Program& program,
                                            const Json& details, const Variation& variation) {
  Target varied = target();
  varied.overrides = overridesFor(variation.turnedOff);
  if (variation.throughDynamo) {
    varied.compiler = Compiler::Dynamo;
    varied.dynamoBackend = "inductor";
  }
  std::vector<Tensor> blobs;
  Json request = Json::object({{"action", action},
                               {"source", writeDefinitions(anonymized(program), varied, blobs)},
                               {"settings", settingsOf(program.graph, varied)},
                               {"device", varied.device},
                               {"kernel_operands", kernelOperands_},
                               {"only_passes_dynamo", varied.onlyPassesDynamo},
                               {"in_batches", buildsInBatches_.load()},
                               {"alone", !varied.overrides.empty()}});
  // What a framework has worked out under one setting may outlast it. Only on a GPU is a new child too dear.
  if (varied.device != "cuda") request.set("child_key", Json(request.at("settings")));
  for (const auto& [key, value] : details.members()) request.set(key, value);
  if (variation.freshWith) {
    Json fresh = freshRunWith(*variation.freshWith, frameworkOf(varied));
    if (const Program* cached = variation.cached; cached != nullptr && frameworkOf(varied).cachesGraphs) {
      const Json source = cached == &program ? request.at("source")
                                             : Json(writeDefinitions(anonymized(*cached), varied, blobs));
      fresh.set("cached",
                Json::object({{"source", source}, {"settings", settingsOf(cached->graph, varied)}}));
    }
    request.set("fresh", fresh);
  }
  WorkerReply reply =
      workers_.ask(std::move(request), blobs, variation.freshWith ? kStartupAllowanceSeconds : 0);
  if (reply.message.find("lost") != nullptr)
    return Outcome::inconclusive("the worker was killed again and again; it may have run out of memory");
  std::optional<Ending> ending = earlyEndIn(reply.message);
  if (!ending) return reply;
  const std::string& stage = reply.message.at("stage").asString();
  ending->whileCompiling = stage == "compile" || stage == "build";
  Outcome outcome = failedOn(program.graph, *ending, match_, stage == "compile");
  if (outcome.status == Outcome::Status::Inconclusive || stage == "judge")
    return Outcome::inconclusive(outcome.failure.message);
  return ending->whileCompiling || stage == "run" ? outcome : Outcome::invalid(outcome.failure.message);
}

void FrameworkClient::requireFit(Program& program) {
  const OrOutcome<WorkerReply> answer = ask("inspect", program, Json::object());
  if (const auto* outcome = std::get_if<Outcome>(&answer))
    throw MachineError(fmt::format("cannot drive {}: {}", version(), outcome->failure.message),
                       fmt::format("{} are known to work. `reprokit envcheck` finds what is wrong with an "
                                   "installation, and --test works with any version.",
                                   frameworkOf(target()).knownVersions));
  const Json& facts = std::get<WorkerReply>(answer).message;
  if (target().device == "cuda" && !facts.at("cuda").asBool())
    throw MachineError(
        fmt::format("the graph is for CUDA, and {} finds no GPU", version()),
        "Pass --device cpu to try it on the CPU, or --launcher to run on a machine with a GPU. "
        "`reprokit envcheck` says why a GPU is not found.");
  if (target().compiler == Compiler::Dynamo)
    if (const std::vector<Json>& backends = facts.at("backends").items();
        std::ranges::count(backends, Json(target().dynamoBackend)) == 0)
      throw InputError({}, "torch.compile has no backend '{}'; it has {}", target().dynamoBackend,
                       join(backends, ", ", [](const Json& name) { return name.asString(); }));
  for (const Json& name : facts.at("unknown").items()) {
    std::erase_if(program.graph.settings,
                  [&](const Setting& setting) { return setting.name == name.asString(); });
    program.graph.notes.push_back(
        fmt::format("{} has no setting {}, so it is left out", version(), name.asString()));
  }
}

std::vector<KernelLaunch> FrameworkClient::listKernelLaunches(const Program& program) {
  const OrOutcome<WorkerReply> answer = ask("launches", program, Json::object());
  if (const auto* outcome = std::get_if<Outcome>(&answer))
    throw UnsupportedError(program.graph.location, "this graph and its Triton kernels do not run eagerly: {}",
                           outcome->failure.message);
  std::vector<KernelLaunch> launches;
  for (const Json& each : std::get<WorkerReply>(answer).message.at("launches").items()) {
    KernelLaunch& launch = launches.emplace_back(each.at("operands").asString());
    if (each.find("ir") == nullptr) continue;
    launch = {launch.operands, each.at("ir").asString(), dimsFromJson(each.at("grid")),
              each.at("warps").asInt()};
    for (const Json& argument : each.at("arguments").items()) {
      launch.names.push_back(argument.at("name").asString());
      launch.types.push_back(typeFromJson(argument));
    }
  }
  return launches;
}

void FrameworkClient::fixKernelOperands(const std::vector<KernelLaunch>& launches) {
  kernelOperands_ = Json::array();
  for (const KernelLaunch& launch : launches) kernelOperands_.push(launch.operands);
}

std::optional<std::string> FrameworkClient::assignTypes(Program& program) {
  const OrOutcome<WorkerReply> answer = ask("describe", program, Json::object({{"sample", Json::array()}}));
  if (const auto* outcome = std::get_if<Outcome>(&answer)) return outcome->failure.message;
  std::map<std::string_view, const Json*> types;
  for (const auto& [name, type] : std::get<WorkerReply>(answer).message.at("types").members())
    types[name] = &type;
  const Program anonymous = anonymized(program);
  for (size_t id = 0; id < anonymous.entry().nodes.size(); ++id)
    if (const auto found = types.find(anonymous.entry().nodes[id].name); found != types.end())
      program.entry().nodes[id].type = typeFromJson(*found->second);
  return std::nullopt;
}

std::vector<std::optional<Sample>> FrameworkClient::sample(const Program& program,
                                                           const std::vector<NodeId>& nodes) {
  const Program anonymous = anonymized(program);
  std::vector<std::string> names;
  for (const NodeId id : nodes) names.push_back(anonymous.entry().nodes[id].name);
  const OrOutcome<WorkerReply> answer =
      ask("describe", program,
          Json::object({{"sample", Json::arrayOf(names)}, {"sample_bytes", kLargestSampleBytes}}));
  const auto* reply = std::get_if<WorkerReply>(&answer);
  std::vector<std::optional<Sample>> samples(nodes.size());
  for (size_t i = 0; reply != nullptr && i < nodes.size(); ++i) {
    const Json* found = reply->message.at("samples").find(names[i]);
    if (found == nullptr) continue;
    const auto statistic = [&](size_t index) { return found->at("statistics").items().at(index).asDouble(); };
    samples[i] = {{}, statistic(0), statistic(1), statistic(2), statistic(3)};
    if (const Json* blob = found->find("blob"))
      samples[i]->values = Tensor::fromBytes(typeFromJson(reply->message.at("types").at(names[i])).tensor,
                                             reply->blobs.at(blob->asInt()));
  }
  return samples;
}

OrOutcome<Execution> FrameworkClient::execute(const Program& program, bool compiled) {
  return executionIn(ask("execute", program, Json::object({{"compiled", compiled}})));
}

OrOutcome<Execution> FrameworkClient::check(const Program& program, const Variation& variation,
                                            bool judgeValues) {
  const Json details = Json::object({{"judge", judgeValues}, {"until_build", variation.untilBuild}});
  return executionIn(ask("check", program, details, variation));
}

Switches FrameworkClient::listXlaSwitches(const Program& program) {
  Json options = Json::object();
  for (const Switch& each : xlaSwitches(target().device)) options.set(each.name, each.value);
  const OrOutcome<WorkerReply> answer =
      ask("switches", program, Json::object({{"alone", true}, {"options", options}}));
  const auto* reply = std::get_if<WorkerReply>(&answer);
  if (reply == nullptr) return xlaSwitches(target().device);
  std::vector<std::string> passes;
  for (const Json& name : reply->message.at("passes").items()) passes.push_back(name.asString());
  Switches switches = xlaSwitches(target().device, passes);
  for (const Json& name : reply->message.at("unknown").items())
    std::erase_if(switches, [&](const Switch& each) { return each.name == name.asString(); });
  return switches;
}

void FrameworkClient::prepareFreshRuns() {
  if (target().imports.empty()) workers_.prepare(reproRequest("", target()));
  // XLA's flags must be known when the process starts.
  if (target().compiler != Compiler::Xla && target().usesInductor())
    workers_.prepare(Json::object({{"fresh", freshRunWith({}, frameworkOf(target()))}}));
}

std::vector<ProcessResult> FrameworkClient::runRepro(const std::string& script) {
  const Json reply = workers_.runScript(reproRequest(script, target()), kStartupAllowanceSeconds).message;
  std::vector<ProcessResult> ends;
  if (const Json* runs = reply.find("runs"))
    for (const Json& run : runs->items()) ends.push_back(processEndIn(run));
  return ends;
}

}  // namespace reprokit::frameworks
