#include "bisect/blame_dump.h"

#include "frameworks/graph_kernels.h"
#include "frameworks/reproduce.h"

namespace reprokit::bisect {
namespace {

// A failure that comes and goes would make any switch look like the cure.
constexpr int kRunsOfSteadyFailure = 3;

bool isSteady(const frameworks::FailingProgram& failing, Checker<Program>& checker) {
  for (int repetition = 1; repetition < kRunsOfSteadyFailure; ++repetition)
    if (!checker.check(failing.program, repetition, true).shows(failing.failure)) return false;
  return true;
}

}  // namespace

Json DumpBlame::toJson() const {
  Json json = blame.toJson();
  json.set("compiler", compiler).set("advice", advice.empty() ? Json() : Json(advice));
  json.set("caveats", Json::arrayOf(caveats));
  json.set("kind", failure ? Json(nameOf(failure->kind)) : Json());
  return json.set("message", failure ? Json(failure->message) : Json());
}

DumpBlame blameDump(Graph graph, const frameworks::SubjectOptions& options) {
  graph.notes.clear();
  frameworks::Subject subject = describeSubject(std::move(graph), options);
  startSubject(subject, options, "");
  Checker<Program> checker(*subject.oracle, 1);
  const frameworks::Reproduction reproduction = reproduce(subject, options, checker);
  DumpBlame result{.compiler = fmt::format("{} ({})", subject.target.name(), subject.client->version()),
                   .advice = reproduction.advice,
                   .notes = subject.program.graph.notes,
                   .caveats = subject.caveats};
  if (!reproduction.failing) return result;
  if (std::optional<Error> fault = faultOfKernels(*reproduction.failing, *subject.client))
    throw std::move(*fault);
  result.failure = reproduction.failing->failure;
  if (result.failure->whileCompiling || isSteady(*reproduction.failing, checker)) {
    result.blame = blame(*reproduction.failing, reproduction.failing->program, *subject.client);
  } else {
    result.advice =
        "It fails only in some runs, so no switch can be shown to help. `reprokit minify` may still reduce "
        "it.";
  }
  return result;
}

}  // namespace reprokit::bisect
