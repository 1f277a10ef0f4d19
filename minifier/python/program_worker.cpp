#include "minifier/python/program_worker.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "bisect/layers/kernels.h"
#include "bisect/layers/replayer.h"
#include "minifier/python/same_error.h"
#include "support/hash.h"
#include "support/regex.h"
#include "support/text.h"

namespace reprokit::embedded {
extern const EmbeddedFolder kProgramPython;
}

namespace reprokit::minifier {
namespace {

// A candidate must keep a quarter of the first error, or be at least this wrong.
constexpr double kPlainError = 1e-3;
constexpr double kLeastPatienceSeconds = 10;
constexpr double kStartupAllowanceSeconds = 120;

frameworks::WorkerSetup setupFor(const ProgramTask& task) {
  frameworks::WorkerSetup setup = bisect::replaySetup(task.settings, task.environment);
  setup.modules.push_back(embedded::kProgramPython);
  setup.engine = task.isLaunch() ? "kernel_engine" : "program_engine";
  return setup;
}

std::vector<std::string> stringsIn(const Json& list) {
  std::vector<std::string> strings;
  for (const Json& item : list.items()) strings.push_back(item.asString());
  return strings;
}

std::string problemIn(const Json& reply) {
  if (const Json* error = reply.find("error"))
    return bisect::failureOf(job::RaisedError::from(*error)).message;
  if (reply.find("lost") != nullptr) return "its worker was killed; it may have run out of memory";
  const std::optional<Ending> ending = frameworks::earlyEndIn(reply);
  return ending ? failed(*ending, "").failure.message : "";
}

// Triton raises the same error whichever of its passes fails, and names the pass in the log.
std::string failedPassIn(const Json& reply) {
  static const Regex kPass(R"(Pipeline failed while executing \[`(\w+))");
  const Json* log = reply.find("log");
  return log != nullptr ? kPass.firstGroup(log->asString()) : "";
}

}  // namespace

int64_t PythonProgram::lines() const {
  return std::ranges::count_if(splitLines(source), [](std::string_view line) { return !trim(line).empty(); });
}

std::string fingerprintOf(const PythonProgram& program) {
  return fmt::format("{:016x}", stableHash(program.source));
}

ProgramWorker::ProgramWorker(const ProgramTask& task, frameworks::WorkerOptions options)
    : task_(task),
      patienceSeconds_(options.timeoutSeconds),
      workers_(bisect::inJobsPython(task.python, std::move(options)), setupFor(task)) {}

Json ProgramWorker::ask(std::string_view action, const PythonProgram& program,
                        std::initializer_list<Json::Member> more) {
  Json request = task_.request;
  request.set("action", action).set("source", program.source);
  for (const auto& [key, value] : more) request.set(key, value);
  return workers_.ask(std::move(request)).message;
}

void ProgramWorker::startReducing(const Failure& first, double seconds) {
  if (const Json* error = first.hints.find("worst_error"); error != nullptr && !error->isNull())
    leastError_ = std::min(error->asDouble() / 4, kPlainError);
  patienceSeconds_ = std::min(patienceSeconds_, kLeastPatienceSeconds + 2 * seconds);
}

Outcome ProgramWorker::outcomeOfError(const Json& reply) const {
  const job::RaisedError error = job::RaisedError::from(reply.at("error"));
  Failure failure = bisect::failureOf(error);
  if (!task_.knowsFailure()) {
    failure.hints.set("log", reply.at("log"));
    return {Outcome::Status::Fails, std::move(failure)};
  }
  std::set<std::string, std::less<>> names(task_.words.begin(), task_.words.end());
  for (const Json& name : reply.at("names").items()) names.insert(name.asString());
  // A bare `assert` has no message to go by.
  const Json* first = task_.failure.hints.find("error");
  const Json* origin = first != nullptr ? first->find("origin") : nullptr;
  const bool isElsewhere =
      origin != nullptr && task_.failure.message == error.type && *origin != reply.at("error").at("origin");
  const bool isSame = !isElsewhere && task_.failure.kind == FailureKind::Error &&
                      task_.failure.message.starts_with(error.type) &&
                      isSameError(failure.message, task_.failure.message, names) &&
                      (!task_.isLaunch() || failedPassIn(reply) == failedPassIn(task_.failure.hints));
  failure.signature = isSame ? task_.failure.signature : "another " + failure.signature;
  return {Outcome::Status::Fails, std::move(failure)};
}

Outcome ProgramWorker::outcomeOfWrongResult(const Json& wrong) const {
  const Json& error = wrong.at("worst_error");
  if (!error.isNull() && error.asDouble() < leastError_) return {};
  return {Outcome::Status::Fails,
          {.kind = FailureKind::Accuracy,
           .signature = task_.failure.signature,
           .message = "a result is wrong: " + wrong.at("explanation").asString(),
           .hints = wrong}};
}

std::optional<std::string> ProgramWorker::faultOfKernels(const PythonProgram& program) {
  const std::string records =
      fmt::format("{}/{}", task_.settings.at("records").asString(), fingerprintOf(program));
  ask("launches", program, {{"launches", records + "/launches"}});
  const std::optional<bisect::UnsoundLaunch> found =
      bisect::findUnsoundLaunch(records, [](const triton::Finding&) { return true; });
  std::error_code ignored;
  std::filesystem::remove_all(records, ignored);
  return found ? std::optional(found->finding.message) : std::nullopt;
}

Outcome ProgramWorker::check(const PythonProgram& program, bool /*judgeValues*/) {
  Outcome outcome = run(program);
  // An edit may take a kernel's mask or shrink its tensor, and what then goes wrong is no compiler's fault.
  const bool mayBeKernels = !task_.isLaunch() && contains(program.source, "import triton") &&
                            outcome.shows(task_.failure) && bisect::canComeOfKernel(outcome.failure);
  if (const std::optional<std::string> fault = mayBeKernels ? faultOfKernels(program) : std::nullopt)
    return Outcome::invalid("its Triton kernel is unsound: " + *fault);
  return outcome;
}

Outcome ProgramWorker::run(const PythonProgram& program) {
  const Json reply = ask("check", program, {{"patience", static_cast<int64_t>(std::ceil(patienceSeconds_))}});
  const std::string problem = problemIn(reply);
  if (reply.find("lost") != nullptr) return Outcome::inconclusive(problem);
  if (problem.empty())
    return reply.find("wrong") != nullptr ? outcomeOfWrongResult(reply.at("wrong")) : Outcome();
  if (reply.at("stage") != "run") return Outcome::invalid(problem);
  return reply.find("error") != nullptr ? outcomeOfError(reply) : failed(*frameworks::earlyEndIn(reply), "");
}

EditBatch ProgramWorker::edit(std::string_view step, const PythonProgram& program, int64_t from,
                              int64_t count, const std::set<std::string>& passing) {
  const Json reply =
      ask("edit", program,
          {{"step", step}, {"from", from}, {"count", count}, {"passing", Json::arrayOf(passing)}});
  EditBatch batch{.problem =
                      reply.find("problem") != nullptr ? reply.at("problem").asString() : problemIn(reply)};
  const Json* candidates = reply.find("candidates");
  if (candidates == nullptr) {
    // The stage is the position of the edit that crashed.
    const Json* stage = reply.find("stage");
    if (const auto crashed = stage != nullptr ? parseInt(stage->asString()) : std::nullopt)
      batch.next = *crashed + 1;
    return batch;
  }
  for (const Json& each : candidates->items())
    batch.edits.push_back(
        {each.at("position").asInt(), each.at("key").asString(), {each.at("source").asString()}});
  if (const Json* next = reply.find("next")) batch.next = next->asInt();
  return batch;
}

PublicProgram ProgramWorker::publish(const PythonProgram& program, const Failure& failure, bool keepNames,
                                     bool keepData) {
  const Json reply = ask("publish", program,
                         {{"keep_names", keepNames},
                          {"keep_data", keepData},
                          {"tolerances", failure.kind == FailureKind::Accuracy ? failure.hints : Json()}});
  if (const std::string problem = problemIn(reply); !problem.empty())
    throw std::runtime_error("the reduced program could not be written: " + problem);
  return {.program = {reply.at("source").asString()},
          .scripts = stringsIn(reply.at("scripts")),
          .variables = stringsIn(reply.at("variables")),
          .lostWords = stringsIn(reply.at("words")),
          .lostValues = stringsIn(reply.at("values")),
          .names = stringsIn(reply.at("names"))};
}

bool ProgramWorker::confirm(const std::string& script, const std::vector<std::string>& unset,
                            const Failure& failure) {
  const Json request = Json::object({{"action", "script"},
                                     {"source", script},
                                     {"unset", Json::arrayOf(unset)},
                                     {"runs", Json::arrayOf(std::vector{"", "--no-compile"})}});
  const Json reply = workers_.runScript(request, kStartupAllowanceSeconds).message;
  const Json* runs = reply.find("runs");
  return runs != nullptr && scriptShows(frameworks::processEndIn(runs->items().at(0)), failure) &&
         (task_.isLaunch() || frameworks::processEndIn(runs->items().at(1)).succeeded());
}

}  // namespace reprokit::minifier
