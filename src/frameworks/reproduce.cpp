#include "frameworks/reproduce.h"

#include <algorithm>

#include "program/prepare.h"
#include "support/text.h"

namespace reprokit::frameworks {
namespace {

using Status = Outcome::Status;

// Sets of inputs to try before giving up on a dump.
constexpr int kAttempts = 6;
// The last ones compile as for training, if the dump does not say that it is an inference graph, and build
// each kernel by itself. The search goes on in the way that showed the failure.
constexpr int kAttemptsAsGuessed = 4;

std::string adviceOnInputs(const Program& program, const SubjectOptions& options) {
  if (options.inputsPath.empty())
    return "If the failure needs your real tensors, give them with --inputs. If it";
  const int64_t generated =
      std::ranges::count_if(program.values, [](const auto& value) { return value.second.isGenerated(); });
  if (generated == 0) return fmt::format("They used {}. If the failure", options.inputsDescription);
  return fmt::format("The values of {} of the {} were generated, and the others are {}. If the failure",
                     generated, countOf(std::ssize(program.values), "input"), options.inputsDescription);
}

Reproduction explainNoFailure(const std::vector<Outcome>& outcomes, const Subject& subject,
                              const SubjectOptions& options) {
  const auto first = [&](Status status) {
    const auto found = std::ranges::find(outcomes, status, &Outcome::status);
    return found == outcomes.end() ? nullptr : &found->failure;
  };
  if (const Failure* other = first(Status::Fails))
    return {.advice = options.expectedKind
                          ? "It fails, but in another way than the job did."
                          : fmt::format("It fails, but without '{}': {}", options.match, other->message),
            .otherFailure = *other};
  if (const Failure* pass = first(Status::Passes)) {
    const std::string runs = countOf(std::ranges::count(outcomes, Status::Passes, &Outcome::status), "run");
    return {
        .advice = fmt::format(
            "{}{}. {} comes from the machine, `reprokit envcheck` may find the cause.",
            subject.caveats.empty() ? "It passes in " + runs
                                    : "It cannot be run as your job runs it, and shows no failure in " + runs,
            pass->message.empty() ? "" : ", but " + pass->message, adviceOnInputs(subject.program, options))};
  }
  if (const Failure* unknown = first(Status::Inconclusive))
    throw MachineError("no check could be finished: " + unknown->message,
                       "Run it on a machine with more memory, and check --launcher if you gave one.");
  return {.advice = fmt::format("The graph fails even without the compiler: {}. If it uses a custom op, load "
                                "that with --import; if "
                                "it needs your real tensors, give them with --inputs.",
                                outcomes.front().failure.message)};
}

}  // namespace

Reproduction reproduce(const Subject& subject, const SubjectOptions& options, Checker<Program>& checker,
                       const std::function<void(const Program&)>& onFirstCheck) {
  std::vector<Outcome> outcomes;
  // With --inputs every attempt is the same program, and counts as a repetition of it.
  std::map<std::string, int> attemptsOf;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (subject.client) subject.client->buildInBatches(attempt < kAttemptsAsGuessed);
    Program program = subject.program;
    program.isInference &=
        attempt < kAttemptsAsGuessed || findNamed(program.graph.properties, "is_inference") != nullptr;
    generateValues(program, attempt % 2 == 0 ? InputStyle::Meaningful : InputStyle::Plain,
                   options.seed + attempt / 2);
    if (const std::optional<std::string> problem = subject.evaluator->assignTypes(program)) {
      outcomes.push_back(Outcome::invalid(*problem));
      continue;
    }
    flattenOutputs(program);
    if (onFirstCheck && attemptsOf.empty()) onFirstCheck(program);
    const Outcome& outcome =
        outcomes.emplace_back(checker.check(program, attemptsOf[fingerprintOf(program)]++, true));
    if (outcome.status == Status::Fails && (options.match.empty() || outcome.failure.matches) &&
        options.expectedKind.value_or(outcome.failure.kind) == outcome.failure.kind)
      return {.failing = FailingProgram{std::move(program), outcome.failure}};
  }
  return explainNoFailure(outcomes, subject, options);
}

}  // namespace reprokit::frameworks
