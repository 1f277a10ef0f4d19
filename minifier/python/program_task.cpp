#include "minifier/python/program_task.h"

#include "bisect/layers/replayer.h"
#include "support/files.h"
#include "support/paths.h"

namespace reprokit::minifier {
namespace {

using bisect::Layer;

constexpr int64_t kVersion = 1;

std::string pathIn(const std::string& folder) { return folder + "/program/search.json"; }

// Where the failure is likely to be, innermost last.
Json linesOf(const bisect::JobVerdict& verdict) {
  const Json* error = verdict.replayed->failure.hints.find("error");
  Json lines = error != nullptr ? error->at("frames") : Json::array();
  for (const auto& line : {verdict.workaround ? verdict.workaround->line : std::nullopt, verdict.where})
    if (line) lines.push(Json::object({{"file", line->file}, {"line", line->line}}));
  return lines;
}

}  // namespace

ProgramTask ProgramTask::of(const bisect::JobVerdict& verdict, const std::string& folder) {
  const auto& [process, site, calls, repeatsLast, failure, failsUncompiled] = *verdict.replayed;
  const frameworks::WorkerSetup setup =
      bisect::replaySetup(*process, site->framework, absolutePath(folder + "/program"));
  ProgramTask task{.folder = folder,
                   .layer = std::string(nameOf(verdict.layer)),
                   .python = process->python,
                   .settings = setup.settings,
                   .environment = setup.environment,
                   .failure = failure,
                   .words = process->words};
  const bool seeksNan = verdict.kind == bisect::Trouble::Nan;
  if (seeksNan) task.failure.signature = "NaN";
  // The lowest backend that fails is the fastest, and tells a maintainer most.
  const std::string backend = site->how.at("by") != "compile"  ? ""
                              : verdict.layer == Layer::Dynamo ? "eager"
                              : verdict.layer == Layer::Aot    ? "aot_eager"
                                                               : "";
  Json snapshots = Json::array();
  for (const Json& call : calls) snapshots.push(call.at("snapshot"));
  task.settings.set("backend", backend).set("snapshots", snapshots);
  if (!backend.empty()) task.settings.set("inductor", "");
  const Json* error = failure.hints.find("error");
  task.request =
      Json::object({{"how", site->how},
                    {"calls", Json::arrayOf(calls)},
                    {"repeats_last", repeatsLast},
                    {"options", backend.empty() ? Json::object() : Json::object({{"backend", backend}})},
                    {"judges", failure.kind == FailureKind::Accuracy},
                    {"seeks_nan", seeksNan},
                    {"fails_uncompiled", failsUncompiled},
                    {"stage", failure.hints.at("stage")},
                    {"message", error != nullptr ? error->at("message") : Json("")},
                    {"lines", linesOf(verdict)}});
  return task;
}

ProgramTask ProgramTask::ofCompiling(const job::CapturedLaunch& launch, const std::string& folder) {
  const Json call =
      Json::object({{"folder", launch.folder}, {"while_compiling", true}, {"target", launch.target}});
  return {.folder = folder,
          .layer = std::string(nameOf(Layer::Triton)),
          .settings = Json::object({{"framework", "triton"},
                                    {"records", absolutePath(folder + "/program")},
                                    {"folder", absolutePath(folder)},
                                    {"arguments", Json::array().push("")},
                                    {"caches", Json::object()},
                                    {"snapshots", Json::array()}}),
          .request = Json::object({{"how", Json::object({{"by", "launch"}})},
                                   {"calls", Json::array().push(call)},
                                   {"judges", false},
                                   {"message", ""},
                                   {"lines", Json::array()}})};
}

bool ProgramTask::isIn(const std::string& folder) { return isRegularFile(pathIn(folder)); }

void ProgramTask::save() const {
  Json variables = Json::object();
  for (const auto& [name, value] : environment) variables.set(name, value);
  writeFileAtomically(pathIn(folder),
                      Json::object({{"version", kVersion},
                                    {"layer", layer},
                                    {"python", python},
                                    {"settings", settings},
                                    {"environment", variables},
                                    {"request", request},
                                    {"failure", toJson(Outcome{Outcome::Status::Fails, failure})},
                                    {"words", Json::arrayOf(words)},
                                    {"source", source},
                                    {"first_lines", firstLines}})
                              .dump() +
                          "\n");
}

ProgramTask ProgramTask::load(const std::string& folder) {
  const std::string path = pathIn(folder);
  const Json stored = Json::parse(readFile(path), Location::inFile(path));
  if (stored.at("version").asInt() != kVersion)
    throw InputError(stored.at("version").location(),
                     "a newer reprokit wrote this; upgrade to go on with it");
  ProgramTask task{.folder = folder,
                   .layer = stored.at("layer").asString(),
                   .python = stored.at("python").asString(),
                   .settings = stored.at("settings"),
                   .request = stored.at("request"),
                   .failure = outcomeFromJson(stored.at("failure")).failure,
                   .source = stored.at("source").asString(),
                   .firstLines = stored.at("first_lines").asInt()};
  task.settings.set("records", absolutePath(folder + "/program"));
  for (const auto& [name, value] : stored.at("environment").members())
    task.environment.emplace_back(name, value.asString());
  for (const Json& word : stored.at("words").items()) task.words.push_back(word.asString());
  return task;
}

}  // namespace reprokit::minifier
