#include "minifier/minify.h"

#include <array>
#include <cstdio>
#include <future>
#include <ranges>

#include "bisect/blame.h"
#include "frameworks/graph_kernels.h"
#include "frameworks/reproduce.h"
#include "frameworks/subject.h"
#include "graph/nodes.h"
#include "minifier/graph/reduce.h"
#include "minifier/graph/reductions/private_parts.h"
#include "minifier/graph/scout.h"
#include "minifier/idle_room.h"
#include "minifier/repro_files.h"
#include "minifier/workspace.h"
#include "program/values.h"
#include "search/saved_state.h"
#include "support/hash.h"
#include "support/interrupt.h"
#include "support/paths.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace reprokit::minifier {
namespace {

using frameworks::FailingProgram;
using frameworks::Subject;
using Status = MinifyResult::Status;

// With fewer, the cores are busy with the whole graph and the fresh Pythons.
constexpr int kJobsForScout = 3;

// What decides a check's outcome. Options that only change the files written are not part of it, so a run
// that asks for --keep-data can be repeated with it at no cost.
std::string identityOf(const Subject& subject, const frameworks::SubjectOptions& options) {
  std::string text =
      join(std::array{fmt::format("{}", options.workers.timeoutSeconds), fingerprintOf(subject.program),
                      subject.backend, options.test, options.match, std::to_string(options.seed),
                      subject.target.device, options.workers.python, join(options.imports, ",")},
           "\n");
  for (const auto& [name, value] : subject.target.environment) text += fmt::format("\n{}={}", name, value);
  return fmt::format("{:016x}", stableHash(text));
}

// `smallest`, and then earlier programs with far more elements each, since a race needs enough work to show.
std::vector<FailingProgram> stepsBack(const FailingProgram& smallest,
                                      const std::vector<FailingProgram>& earlier) {
  constexpr int64_t kGrowth = 8;
  constexpr size_t kMostSteps = 3;
  std::vector<FailingProgram> steps{smallest};
  for (const FailingProgram& each : std::views::reverse(earlier))
    if (steps.size() < kMostSteps && each.program.inputBytes() > kGrowth * steps.back().program.inputBytes())
      steps.push_back({withRoundConstants(withoutPrivateNames(each.program)), each.failure});
  return steps;
}

std::string blameKey(const FailingProgram& reduced, const Program& whole) {
  return fmt::format("{}\n{}\n{}", fingerprintOf(reduced.program), reduced.failure.signature,
                     fingerprintOf(whole));
}

class Session {
 public:
  Session(Graph graph, const MinifyOptions& options)
      : options_(options),
        subject_(describeSubject(std::move(graph), options.subject)),
        workspace_(options.outputFolder, identityOf(subject_, options.subject),
                   {subject_.program.graph.location.file.str(), options.subject.inputsPath}) {}

  MinifyResult run() {
    result_.backend = subject_.backend;
    result_.caveats = subject_.caveats;
    result_.opsBefore = result_.opsAfter = countOps(subject_.program.graph);
    result_.inputBytes = subject_.program.inputBytes();
    showProgress("start");
    frameworks::SubjectOptions widened = options_.subject;
    int& jobs = widened.workers.count;
    if (options_.usesIdleCores && subject_.isFramework() && widened.workers.launcher.empty())
      jobs = jobsThatFit(measureIdleRoom(), result_.inputBytes);
    startSubject(subject_, widened, absolutePath(workspace_.scratchFolder()));
    if (subject_.isFramework()) result_.framework = subject_.client->version();
    if (subject_.isFramework() && jobs > 1) subject_.client->prepareFreshRuns();
    for (const std::string& note : subject_.program.graph.notes) options_.onNews(note);

    SavedState saved = SavedState::load(workspace_.statePath());
    if (!saved.checkedWith.empty() && saved.checkedWith != result_.framework) {
      options_.onNews(
          fmt::format("starting over, since the earlier checks were made with {}", saved.checkedWith));
      saved = {};
    }
    Checker<Program> checker(*subject_.oracle, jobs, std::move(saved.outcomes));
    if (checker.checks() > 0)
      options_.onNews(fmt::format("resuming after {}", countOf(checker.checks(), "check")));
    // Until the replay is over, the repro on disk is better than the search's best.
    isReplaying_ = checker.checks() > 0 && pathExists(workspace_.pathOf("repro.json"));
    result_.checks = checker.checks();
    std::optional<Scout> scout;
    checker.onChecked = [&](const Program& candidate, const Outcome& outcome) {
      if (scout) {
        OutcomeCache ahead = scout->stop();
        scout.reset();
        if (outcome.status == Outcome::Status::Fails && outcome.failure.whileCompiling &&
            outcome.failure.matches == !options_.subject.match.empty())
          checker.learn(std::move(ahead));
      }
      result_.checks = checker.checks();
      isReplaying_ = false;
      SavedState{workspace_.run(), result_.framework, checker.cache()}.save(workspace_.statePath());
      options_.onCheck(
          {step_, countOps(candidate.graph), candidate.inputBytes(), result_.checks, clock_.seconds()},
          outcome);
      showProgress(step_);
    };
    showProgress("reproduce");
    const frameworks::Reproduction reproduction =
        reproduce(subject_, options_.subject, checker, [&](const Program& whole) {
          if (subject_.isFramework() && jobs >= kJobsForScout && checker.checks() == 0)
            scout.emplace(whole, *subject_.oracle, *subject_.evaluator, jobs - 1,
                          [this, whole](const GraphSearch& ahead) { blameEarly(ahead, whole); });
        });
    result_.advice = reproduction.advice;
    result_.otherFailure = reproduction.otherFailure;
    if (reproduction.failing) reduceAndConfirm(*reproduction.failing, checker);
    if (result_.status != Status::NeedsData) std::remove(workspace_.statePath().c_str());
    result_.seconds = clock_.seconds();
    return result_;
  }

 private:
  void showProgress(std::string_view step) {
    step_ = step;
    options_.onProgress({step, result_.opsAfter, result_.inputBytes, result_.checks, clock_.seconds()});
  }

  void reduceAndConfirm(const FailingProgram& original, Checker<Program>& checker) {
    options_.onNews(fmt::format("reducing {} that fail with {}", countOf(result_.opsBefore, "op"),
                                original.failure.message));
    if (original.failure.kind == FailureKind::Hang)
      options_.onNews(fmt::format("each check that hangs takes {} s; a lower --timeout is faster",
                                  options_.subject.workers.timeoutSeconds));
    result_.status = Status::Running;
    subject_.oracle->startReducing(original.failure);
    GraphSearch search(original.program, original.failure, checker, *subject_.evaluator);
    // If the smallest program fails only in a warm worker, an earlier one may still do.
    std::vector<FailingProgram> fallbacks;
    std::vector<FailingProgram> larger;
    search.onAdopted = [&] {
      if (!holdsPrivateValues(search.best())) larger.push_back({search.best(), search.failure()});
      write({search.best(), search.failure()}, {subject_.target});
    };
    search.onAdopted();
    search.isOutOfTime = [&] {
      return result_.stoppedEarly =
                 options_.timeLimitSeconds > 0 && clock_.seconds() > options_.timeLimitSeconds;
    };
    const bool recurs = reduce(search, [&](std::string_view step) {
      if (step_ == "localize") {
        fallbacks.push_back({withRoundConstants(withoutPrivateNames(search.best())), search.failure()});
        if (fingerprintOf(fallbacks.back().program) != fingerprintOf(search.best()))
          fallbacks.push_back({search.best(), search.failure()});
      }
      showProgress(step);
    });
    result_.failureRate = search.flakiness().failureRate;
    isReplaying_ = false;
    if (!recurs)
      return giveUp(
          fmt::format("It failed once ({}), and never again in many runs. If the machine had a hiccup, "
                      "`reprokit envcheck` may find the cause.",
                      original.failure.message));

    const FailingProgram smallest{search.best(), search.failure()};
    if (holdsPrivateValues(smallest.program) && !options_.keepData) {
      result_.status = Status::NeedsData;
      result_.advice =
          "The failure needs values from your tensors, and the repro has generated ones in their place. "
          "Run the same command with --keep-data to put yours in.";
      return write(smallest, {subject_.target});
    }
    showProgress("confirm");
    const std::vector<FailingProgram> nearest = stepsBack(smallest, larger);
    fallbacks.insert(fallbacks.begin(), nearest.begin(), nearest.end());
    std::optional<Error> kernelFault;
    for (const FailingProgram& failing : fallbacks) {
      if (!options_.keepData && holdsPrivateValues(failing.program)) continue;
      // Simpler values may be what made a kernel unsound, so the earlier programs get their turn.
      if (subject_.isFramework()) kernelFault = faultOfKernels(failing, *subject_.client);
      if (kernelFault) continue;
      if (needsKernelSource(failing.program) && !options_.keepNames) {
        if (needsKernelSource(smallest.program)) return askForKernelSource(failing);
        continue;
      }
      // A fresh process spends most of its time importing, and the warm worker is idle meanwhile.
      std::future<bisect::Blame> blamed = std::async(std::launch::async, [&] {
        // Beside the whole graph's first check, a good workaround may have lacked memory.
        if (earlyBlame_.valid() && earlyBlameKey_ == blameKey(failing, original.program) &&
            search.flakiness().repetitions == 1)
          if (bisect::Blame early = earlyBlame_.get(); !early.workaround.empty()) return early;
        return findBlame(failing, original.program, search.flakiness().repetitions);
      });
      const std::optional<ScriptForm> form = confirmedForm(failing, search.flakiness().repetitions);
      if (!form) continue;
      // Trying a workaround compiles the whole graph, and the repro need not wait for that. Until the end,
      // it is written without the user's variables.
      if (form->target.environment.empty() &&
          blamed.wait_for(std::chrono::seconds(1)) != std::future_status::ready) {
        write(failing, *form);
        options_.onNews(fmt::format(
            "the repro is confirmed and on disk after {:.0f} s; looking for a workaround", clock_.seconds()));
        showProgress("workaround");
      }
      result_.blame = blamed.get();
      result_.status = Status::Confirmed;
      return write(failing, *form);
    }
    if (kernelFault) {
      options_.onNews(kernelFault->describe());
      return giveUp(
          "It fails only with a Triton kernel that is itself at fault on these inputs, so no compiler is to "
          "blame. Mend the kernel or, if it needs your real tensors, give them with --inputs.");
    }
    result_.status = Status::Unconfirmed;
    result_.advice =
        "It failed in the warm worker, but not in a fresh process. It may depend on timing or on what is in "
        "memory.";
    write(smallest, {subject_.target});
  }

  void askForKernelSource(const FailingProgram& failing) {
    result_.status = Status::NeedsData;
    result_.lacksKernelSource = true;
    result_.advice =
        "The failure needs a Triton kernel of yours, and the repro leaves its source out. Run the same "
        "command with --keep-names to put it in.";
    write({withoutPrivateNames(failing.program), failing.failure}, {subject_.target});
  }

  void giveUp(std::string advice) {
    changeFiles([&] {
      for (const std::string& name : result_.files) std::remove(workspace_.pathOf(name).c_str());
    });
    result_ = {.advice = std::move(advice),
               .caveats = result_.caveats,
               .backend = result_.backend,
               .framework = result_.framework,
               .checks = result_.checks,
               .opsBefore = result_.opsBefore,
               .opsAfter = result_.opsBefore};
  }

  // No switch can be shown to help with a flaky failure, and each try with a hang takes the whole timeout.
  bisect::Blame findBlame(const FailingProgram& failing, const Program& whole, int repetitions) const {
    if (!subject_.isFramework() || repetitions > 1 || failing.failure.kind == FailureKind::Hang) return {};
    return bisect::blame(failing, whole, *subject_.client);
  }

  void blameEarly(const GraphSearch& ahead, const Program& whole) {
    const FailingProgram smallest{ahead.best(), ahead.failure()};
    earlyBlameKey_ = blameKey(smallest, whole);
    earlyBlame_ =
        std::async(std::launch::async, [this, smallest, whole, runs = ahead.flakiness().repetitions] {
          return findBlame(smallest, whole, runs);
        });
  }

  bool confirm(const FailingProgram& failing, const ScriptForm& form, int repetitions) {
    const std::string script = reproScript(failing, form, result_, options_);
    for (int repetition = 0; repetition < repetitions && !script.empty(); ++repetition) {
      ++result_.checks;
      const bool isShown = subject_.oracle->confirm(failing.program, failing.failure, script);
      InterruptGuard::throwIfInterrupted();
      if (isShown) return true;
    }
    return false;
  }

  // The repro gets the environment variables, the imports and the private interfaces only if it needs them.
  std::optional<ScriptForm> confirmedForm(const FailingProgram& failing, int repetitions) {
    if (subject_.backend == "test" && failing.program.isHlo()) {
      // The command gets a bare module and our own variables, so it cannot show which of them it needs.
      const ScriptForm form{withoutPrivateVariables(subject_.target)};
      return confirm(failing, form, repetitions) ? std::optional(form) : std::nullopt;
    }
    for (const bool isBrief : {true, false}) {
      if (isBrief && !subject_.isFramework()) continue;
      const auto fails = [&](const frameworks::Target& target) {
        return confirm(failing, {target, isBrief}, repetitions);
      };
      if (const std::optional<frameworks::Target> target = leanestTarget(subject_.target, fails))
        return ScriptForm{*target, isBrief};
    }
    return std::nullopt;
  }

  void write(const FailingProgram& failing, const ScriptForm& form) {
    result_.kind = nameOf(failing.failure.kind);
    result_.signature = failing.failure.signature;
    result_.message = publicFailure(failing, options_).message;
    result_.opsAfter = countOps(failing.program.graph);
    result_.inputBytes = failing.program.inputBytes();
    result_.seconds = clock_.seconds();
    result_.folder = workspace_.folder();
    if (!isReplaying_) changeFiles([&] { writeReproFiles(failing, form, options_, workspace_, result_); });
  }

  void changeFiles(const std::function<void()>& change) {
    for (const std::string& path : workspace_.changeFiles(change))
      options_.onNews(fmt::format("a file was edited during the run, and is kept as {}", path));
  }

  const MinifyOptions& options_;
  const Stopwatch clock_;
  Subject subject_;
  Workspace workspace_;
  MinifyResult result_;

  std::string_view step_;
  bool isReplaying_ = false;
  // For the program with which the scout ended.
  std::string earlyBlameKey_;
  std::future<bisect::Blame> earlyBlame_;
};

}  // namespace

Json MinifyResult::toJson() const {
  constexpr std::array kStatusNames{"confirmed", "running", "not-reproduced", "needs-data", "unconfirmed"};
  const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return Json::object({{"status", kStatusNames[static_cast<size_t>(status)]},
                       {"confirmed", status == Status::Confirmed},
                       {"advice", orNull(advice)},
                       {"caveats", Json::arrayOf(caveats)},
                       {"other_failure", otherFailure ? Json(nameOf(otherFailure->kind)) : Json()},
                       {"form", isProgram ? "program" : "graph"},
                       {"stopped_early", stoppedEarly},
                       {"backend", backend},
                       {"framework", orNull(framework)},
                       {"kind", orNull(kind)},
                       {"signature", orNull(signature)},
                       {"message", orNull(message)},
                       {"failure_rate", status == Status::NotReproduced ? 0 : failureRate},
                       {"workaround", orNull(blame.workaround)},
                       {"culprit", orNull(blame.culprit)},
                       {"workaround_checks", blame.checks},
                       {"checks", checks},
                       {"ops_before", opsBefore},
                       {"ops_after", opsAfter},
                       {"input_bytes", inputBytes},
                       {"seconds", seconds},
                       {"folder", orNull(folder)},
                       {"files", Json::arrayOf(files)}});
}

MinifyResult minify(Graph graph, const MinifyOptions& options) {
  return Session(std::move(graph), options).run();
}

}  // namespace reprokit::minifier
