#include "bisect/layers/replayer.h"

#include <algorithm>
#include <map>

#include "formats/dump.h"
#include "formats/safetensors.h"
#include "frameworks/oracles/xla_judge.h"
#include "frameworks/python_sources.h"
#include "numerics/python_sources.h"
#include "program/open_orders.h"
#include "program/prepare.h"
#include "search/ending.h"
#include "support/paths.h"
#include "support/regex.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace reprokit::embedded {
extern const EmbeddedFolder kReplayPython;
}

namespace reprokit::bisect {
namespace {

// For the interpreter, over the calls of one replay. A call that has been begun is finished.
constexpr double kJudgingSeconds = 60;

std::string variableOf(const job::JobProcess& process, std::string_view name) {
  for (const auto& [each, value] : job::environmentWithoutRecorder(process))
    if (each == name) return value;
  return "";
}

frameworks::WorkerOptions oneWorker(frameworks::WorkerOptions options) {
  options.count = 1;
  return options;
}

// XLA takes the last value of a flag that is given twice, so the passes to disable are joined.
std::string joinedFlags(std::string flags) {
  static const Regex kTwoLists(R"((--xla_disable_hlo_passes=\S*)(.*) --xla_disable_hlo_passes=(\S*))");
  while (RE2::Replace(&flags, kTwoLists, R"(\1,\3\2)")) continue;
  return flags;
}

Json mergedChanges(const std::vector<Change>& changes, std::string xlaFlags) {
  Json merged = Json::object({{"options", Json::object()}});
  // These edits add up.
  std::map<std::string, Json> lists{{"disable", Json::array()}, {"tabulate", Json::array()}};
  std::string python;
  for (const Change& change : changes) {
    python += change.python + "\n";
    xlaFlags += " " + change.xlaFlags;
    for (const auto& [key, value] : change.edit.members())
      lists.contains(key) ? lists[key].push(value) : merged.set(key, value);
  }
  for (const auto& [key, list] : lists) merged.set(key, list);
  merged.set("python", python);
  return merged.set("env", Json::object({{"XLA_FLAGS", trim(joinedFlags(xlaFlags))}}));
}

// A NaN has no signature of its own: memory that is read by mistake may hold one in some replays only.
Outcome wrongResults(const std::string& message) {
  return {Outcome::Status::Fails,
          {.kind = FailureKind::Accuracy, .signature = "wrong result", .message = message}};
}

// Nothing if the interpreter cannot tell.
std::optional<Outcome> judgeJaxCall(const Json& call) {
  const std::string folder = call.at("folder").asString();
  try {
    Program program = prepare(readGraph(folder + "/graph.mlir"));
    supplyValues(program, readSafetensors(folder + "/inputs.safetensors"), "");
    const auto isGenerated = [](const auto& input) { return input.second.isGenerated(); };
    if (program.values.size() != program.entry().inputs.size() ||
        std::ranges::any_of(program.values, isGenerated))
      return std::nullopt;
    const frameworks::Judgement judgement = frameworks::judgeXlaResults(
        program, readSafetensors(folder + "/outputs.safetensors"), call.at("on_gpu").asBool());
    // A sort that is not stable may give equal keys in any order.
    if (!judgement.wrong.empty() && fixOpenOrders(program) > 0) return std::nullopt;
    if (!judgement.wrong.empty())
      return wrongResults(frameworks::outcomeOf(program, judgement.wrong, "").failure.message);
    if (judgement.doubt.empty() || call.at("nan_out").asBool()) return Outcome();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return std::nullopt;
}

// Fills in what python/torch_replay.py finds by itself: "call", "compared" and "own_nan".
Outcome judgeJaxCalls(Json& reply) {
  const std::vector<Json> calls = reply.at("to_judge").items();
  const Stopwatch clock;
  int64_t compared = 0;
  for (size_t i = 0; i < calls.size() && clock.seconds() < kJudgingSeconds; ++i) {
    if (calls[i].find("on_gpu") == nullptr) continue;
    const std::optional<Outcome> outcome = judgeJaxCall(calls[i]);
    reply.set("compared", compared += outcome ? 1 : 0);
    if (outcome && !outcome->passes()) {
      reply.set("call", calls[i].at("call")).set("folder", calls[i].at("folder"));
      return *outcome;
    }
    const bool spreads = i + 1 < calls.size() && calls[i + 1].at("nan_in").asBool();
    if (calls[i].at("nan_out").asBool() && !calls[i].at("nan_in").asBool() &&
        reply.find("own_nan") == nullptr)
      reply.set("own_nan", Json::object({{"call", calls[i].at("call")}, {"in_state", spreads}}));
  }
  return {};
}

Outcome outcomeOf(Json& reply, const Replay& replay) {
  if (const Json* why = reply.find("invalid")) return Outcome::invalid(why->asString());
  if (reply.find("lost") != nullptr)
    return Outcome::inconclusive("it was killed; it may have run out of memory");
  Outcome outcome;
  if (const Json* error = reply.find("error"))
    outcome = {Outcome::Status::Fails, failureOf(job::RaisedError::from(*error))};
  else if (const std::optional<Ending> ending = frameworks::earlyEndIn(reply))
    outcome = failed(*ending, "");
  if (!outcome.passes()) {
    const std::string& stage = reply.at("stage").asString();
    const bool ranTheCall = stage == "trace" || stage == "lower" || stage == "run";
    return ranTheCall ? outcome : Outcome::invalid(outcome.failure.message);
  }
  if (const Json* wrong = reply.find("wrong"))
    return wrongResults(
        fmt::format("{} is wrong: {}", wrong->at("result").asString(), wrong->at("explanation").asString()));
  if (replay.mostCompiles > 0 && reply.at("compiles").asInt() >= replay.mostCompiles)
    return {Outcome::Status::Fails, {.signature = "recompiles"}};
  if (reply.find("to_judge") != nullptr) outcome = judgeJaxCalls(reply);
  const Json* compared = reply.find("compared");
  if (outcome.passes() && replay.judgedCalls > 0 && (compared == nullptr || compared->asInt() == 0))
    return Outcome::inconclusive("there is no reference to compare its results with");
  return outcome;
}

// Making Inductor ready takes seconds, which the verdict on a first call that Dynamo refuses need not wait
// for.
bool reachesInductor(const job::CompiledSite& site, const job::JobProcess& process) {
  const Json* backend = site.how.find("backend");
  const bool isRefused = site.calls <= 1 && process.error &&
                         process.error->qualifiedType.starts_with("torch._dynamo.") &&
                         !process.error->qualifiedType.ends_with("BackendCompilerFailed");
  return !isRefused && (site.how.at("by") == "package" || (backend != nullptr && *backend == "inductor"));
}

}  // namespace

std::string fingerprintOf(const Replay& replay) {
  return fmt::format(
      "{} {} {} {} {} {}", static_cast<const void*>(replay.site), replay.repeatsLast, replay.judgedCalls,
      replay.mostCompiles,
      join(replay.calls, ",", [](const job::CapturedCall* call) { return std::to_string(call->number); }),
      mergedChanges(replay.changes, "").dump(false));
}

Failure failureOf(const job::RaisedError& error) {
  // Dynamo's first line is only a category, and a line that ends in a colon only an introduction.
  static const Regex kSecondLine(R"(^[^\n]*(?::\s*\n|\n\s*Explanation:)\s*(.*))");
  std::string headline = headlineOf(error.message);
  // That of an HLO instruction changes when a part of the function is compiled alone.
  headline = headline.substr(0, headline.find(", metadata={"));
  if (const std::string more = kSecondLine.firstGroup(error.message);
      !more.empty() && !contains(headline, more))
    headline += (headline.ends_with(':') ? " " : ": ") + more;
  return failed({.label = error.type, .headline = headline}, "").failure;
}

bool isOutOfMemory(const job::RaisedError& error) {
  static const Regex kMessage(
      "(?i)RESOURCE_EXHAUSTED|out of memory|can't allocate memory|bad_alloc|Killed signal");
  return error.type.ends_with("MemoryError") || RE2::PartialMatch(error.message, kMessage);
}

frameworks::WorkerOptions inJobsPython(const std::string& python, frameworks::WorkerOptions options) {
  if (options.launcher.empty() && isRegularFile(python)) options.python = python;
  return options;
}

frameworks::WorkerSetup replaySetup(const job::JobProcess& process, const std::string& framework,
                                    const std::string& folder) {
  Json caches = Json::object();
  if (const std::string value = variableOf(process, "TORCHINDUCTOR_FX_GRAPH_CACHE"); !value.empty())
    caches.set("TORCHINDUCTOR_FX_GRAPH_CACHE", value);
  Json settings = process.surroundings;
  settings.set("environment", Json())
      .set("framework", framework)
      .set("records", folder)
      .set("caches", caches);
  // The device for which Inductor is to be made ready, if any.
  settings.set("inductor", "");
  for (const job::CompiledSite& site : process.sites)
    if (reachesInductor(site, process)) settings.set("inductor", site.onGpu ? "cuda" : "cpu");
  auto environment = job::environmentWithoutRecorder(process);
  // A module that joins the other ranks when it is imported must fail at once, rather than wait for them.
  environment.emplace_back("MASTER_ADDR", "");
  return replaySetup(std::move(settings), std::move(environment));
}

frameworks::WorkerSetup replaySetup(Json settings,
                                    std::vector<std::pair<std::string, std::string>> environment) {
  const bool isJax = settings.at("framework") == "jax";
  return {.modules = {embedded::kRecorderPython, embedded::kNumericsPython, embedded::kFrameworksPython,
                      embedded::kReplayPython},
          .engine = "replay_engine",
          .settings = std::move(settings),
          .environment = std::move(environment),
          .framework = isJax ? "JAX" : "PyTorch",
          .knownVersions = "the releases in docs/verdict.md"};
}

Replayer::Replayer(const job::JobProcess& process, const std::string& framework,
                   frameworks::WorkerOptions options, std::string folder)
    : folder_(std::move(folder)),
      xlaFlags_(variableOf(process, "XLA_FLAGS")),
      workers_(oneWorker(inJobsPython(process.python, std::move(options))),
               replaySetup(process, framework, folder_)) {}

Json Replayer::ask(std::string_view action, const Replay& replay) {
  Json calls = Json::array();
  for (const job::CapturedCall* call : replay.calls) calls.push(call->facts);
  return workers_
      .ask(Json::object({{"action", action},
                         {"how", replay.site->how},
                         {"calls", calls},
                         {"repeats_last", replay.repeatsLast},
                         {"judges", replay.judgedCalls > 0},
                         {"judge_from", replay.calls.size() - replay.judgedCalls},
                         {"change", mergedChanges(replay.changes, xlaFlags_)}}))
      .message;
}

Outcome Replayer::check(const Replay& replay, bool /*judgeValues*/) {
  Json reply = ask("run", replay);
  Outcome outcome = outcomeOf(reply, replay);
  outcome.failure.hints = std::move(reply);
  return outcome;
}

}  // namespace reprokit::bisect
