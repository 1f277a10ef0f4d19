// Our interpreter may be the one that is wrong. So Triton is accused of a fault or of a wrong result only if
// a replay shows it again, and the same kernel, compiled otherwise, agrees with the interpreter.
#include "bisect/layers/kernels.h"

#include <algorithm>

#include "bisect/layers/investigation.h"
#include "bisect/layers/kernel_switches.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/paths.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

using job::CapturedLaunch;
using job::JobProcess;
using triton::Examination;
using triton::Finding;
using triton::FindingKind;
using triton::ResultCheck;
using triton::Severity;

constexpr double kSecondsForWorkarounds = 300;
// CUDA's other errors may be the machine's.
constexpr const char* kKernelFault =
    "illegal (memory access|instruction)|misaligned address|device-side assert";

const job::CompiledSite& launchSite() {
  static const job::CompiledSite kSite{.framework = "triton", .how = Json::object({{"by", "launch"}})};
  return kSite;
}

struct JobLaunch {
  const JobProcess* process;
  CapturedLaunch captured;
};

std::string mendFor(FindingKind kind) {
  switch (kind) {
    case FindingKind::OffsetOverflow: return "Compute that offset in 64 bits, with .to(tl.int64).";
    case FindingKind::OutOfBounds:
      return "Give that access a mask, or mend its offsets, its strides or the grid.";
    case FindingKind::Race: return "Let only one program write each element, or use an atomic op.";
    case FindingKind::MaskedValue: return "Give that load an `other`, or mask its values with tl.where.";
    default: return "Mend that line, or the arguments of the launch.";
  }
}

void describeUnsound(const std::vector<Finding>& findings, const Finding& finding, const std::string& folder,
                     JobVerdict& verdict) {
  verdict.details = join(findings, "\n", [](const Finding& each) {
    return fmt::format("{}:{}: {}", fileNameOf(each.where.file.str()), each.where.line, each.message);
  });
  verdict.tried.push_back({"In our interpreter", fmt::format("is unsound ({})", nameOf(finding.kind))});
  verdict.mend = mendFor(finding.kind) + " To see it again: reprokit compile " + shellQuote(folder);
}

class KernelInvestigation : public Investigation {
 public:
  KernelInvestigation(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict)
      : Investigation(evidence, options, verdict),
        results_(absolutePath(evidence.folder + "/replays/launch")) {
    for (const JobProcess& process : processes_)
      for (CapturedLaunch& launch : job::readLaunches(process))
        if (!launch.isEmpty) launches_.push_back({&process, std::move(launch)});
  }

  bool examineFirstFault() {
    for (const JobLaunch& launch : launches_)
      if (launch.captured.state == CapturedLaunch::State::Faulted)
        return RE2::PartialMatch(launch.captured.error->message, Regex(kKernelFault)) && examineFault(launch);
    return false;
  }

  bool examineFailure() {
    for (auto launch = launches_.rbegin(); launch != launches_.rend(); ++launch)
      if (endedTheJob(*launch)) return examineCompiler(*launch);
    if (launches_.empty() || !logHas(kKernelFault)) return false;
    // A write into another tensor makes some later kernel fault.
    const Stopwatch clock;
    for (auto launch = launches_.rbegin(); launch != launches_.rend() && hasTime(clock); ++launch)
      if (const std::unique_ptr<Examination> examination = examine(launch->captured.folder))
        for (const Finding& finding : examination->findings())
          if (finding.severity == Severity::Harmful && finding.isWrite && canFault(finding))
            return blameKernel(*launch, *examination, finding, " The GPU's fault came later.");
    return false;
  }

  void examineResults(const std::function<void()>& examineOthers) {
    // Each kernel gets its turn before any has a second.
    std::ranges::sort(launches_, {},
                      [](const JobLaunch& x) { return std::tie(x.captured.number, x.captured.folder); });
    const Stopwatch clock;
    for (const JobLaunch& launch : launches_)
      if (launch.captured.state != CapturedLaunch::State::Raised)
        kernels_.emplace(launch.captured.kernel, false);
    for (size_t i = 0; i < launches_.size() && hasTime(clock); ++i)
      if (blameResults(launches_[i])) return;
    examineOthers();
    if (!launches_.empty() && verdict_.kind == Trouble::None) summarize();
  }

 private:
  static bool hasTime(const Stopwatch& clock) {
    InterruptGuard::throwIfInterrupted();
    return clock.seconds() < kSecondsForAllLaunches;
  }

  bool endedTheJob(const JobLaunch& launch) const {
    if (verdict_.kind == Trouble::Crash) return launch.captured.state == CapturedLaunch::State::Started;
    const std::optional<job::RaisedError>& error = launch.process->error;
    return launch.captured.error && error && launch.process->errorWasUncaught &&
           error->message == launch.captured.error->message;
  }

  // Null if it cannot be interpreted.
  std::unique_ptr<Examination> examine(const std::string& folder) {
    try {
      return std::make_unique<Examination>(triton::readRecordedLaunch(folder), kSecondsForOneLaunch);
    } catch (const Error& error) {
      obstacle_ = error.describe();
      return nullptr;
    }
  }

  void name(const JobLaunch& launch, const std::optional<job::SourceLine>& line) {
    const CapturedLaunch& captured = launch.captured;
    verdict_.call = fmt::format(
        "launch {} of {}{}{}", captured.number + 1, captured.kernel,
        captured.caller
            ? fmt::format(", from {}:{}", fileNameOf(captured.caller->file), captured.caller->line)
            : "",
        launch.process->rank.empty() ? "" : ", on rank " + launch.process->rank);
    verdict_.where = line.value_or(captured.definition);
  }

  bool blameKernel(const JobLaunch& launch, const Examination& examination, const Finding& finding,
                   std::string_view remark = "") {
    name(launch, sourceLineOf(finding.where));
    describeUnsound(examination.findings(), finding, launch.captured.folder, verdict_);
    conclude(Layer::User,
             fmt::format("A Triton kernel of the job is unsound, whatever compiles it.{}", remark));
    return true;
  }

  bool cannotTell(const JobLaunch& launch, std::string_view seen, const std::string& details) {
    name(launch, std::nullopt);
    verdict_.details = details;
    conclude(Layer::Unknown, std::string(seen));
    return true;
  }

  // Its results are left in `results_`.
  Outcome replay(const JobLaunch& launch, const std::vector<Change>& changes) {
    const job::CompiledSite& site = launchSite();
    const job::CapturedCall call{
        .facts = Json::object({{"folder", launch.captured.folder}, {"results", results_}})};
    try {
      return replayerFor(*launch.process, site)
          .check({.site = &site, .calls = {&call}, .changes = changes}, false);
    } catch (const MachineError& error) {
      return Outcome::invalid(error.what());
    }
  }

  ResultCheck judgeReplay(Examination& examination) const {
    try {
      const triton::Launch again = triton::readRecordedLaunch(results_);
      return examination.judgeResultsOf(again).value_or(ResultCheck());
    } catch (const Error& error) {
      return {.explanation = error.describe()};
    }
  }

  // Whether the last replay is sound, and has the results that the job's own sizes and grid should give.
  bool computesTheSame(const JobLaunch& launch, const std::shared_ptr<const ttir::Module>& module) {
    const std::unique_ptr<Examination> resized = module ? examine(results_) : nullptr;
    if (!resized || !resized->doubt().empty() || !resized->gaps().empty()) return false;
    triton::Launch original = resized->launch();
    original.module = module;
    std::ranges::copy(launch.captured.grid, original.grid.begin());
    try {
      triton::checkArguments(original);
      Examination examination(std::move(original), kSecondsForOneLaunch);
      return judgeReplay(examination).verdict == ResultCheck::Verdict::Match && examination.gaps().empty();
    } catch (const Error&) {
      return false;
    }
  }

  // `describe` says how a replay that has run to its end fails; it gives "" if it does not.
  void findWorkaround(const JobLaunch& launch, const std::shared_ptr<const ttir::Module>& module,
                      const std::function<std::string(const Outcome&)>& describe) {
    const Stopwatch clock;
    for (KernelSwitch& each : switchesFor(launch.captured, module.get())) {
      if (clock.seconds() > kSecondsForWorkarounds) break;
      const Outcome outcome = replay(launch, {each.change});
      std::string failure = outcome.passes() ? describe(outcome) : "fails";
      if (each.changesSize && (!failure.empty() || !computesTheSame(launch, module))) failure = "none helps";
      if (verdict_.tried.back().what == each.what) verdict_.tried.pop_back();
      verdict_.tried.push_back({each.what, failure.empty() ? "passes" : failure});
      if (!failure.empty()) continue;
      verdict_.workaround = std::move(each.change);
      return;
    }
  }

  void findRightResults(const JobLaunch& launch, Examination& examination) {
    findWorkaround(launch, examination.launch().module, [&](const Outcome&) {
      const ResultCheck::Verdict results = judgeReplay(examination).verdict;
      return results == ResultCheck::Verdict::Match      ? ""
             : results == ResultCheck::Verdict::Mismatch ? "gives a wrong result"
                                                         : "could not be judged";
    });
  }

  // `failure` is as the replay showed it.
  bool blameTriton(const JobLaunch& launch, const Failure& failure, std::optional<job::SourceLine> line,
                   std::string reason) {
    if (!line && verdict_.workaround) line = verdict_.workaround->line;
    name(launch, line);
    const Change workaround = verdict_.workaround.value_or(Change());
    // For minifier/python/worker/kernel_engine.py.
    const Json facts = Json::object({{"folder", launch.captured.folder},
                                     {"snapshot", launch.captured.folder},
                                     {"while_compiling", failure.hints.at("stage") == "lower"},
                                     {"target", launch.captured.target},
                                     {"workaround", Json(workaround.edit).set("python", workaround.python)},
                                     {"reprokit", ownExecutablePath()}});
    verdict_.replayed = {launch.process, &launchSite(), {facts}, false, failure};
    conclude(Layer::Triton, std::move(reason));
    return true;
  }

  bool examineCompiler(const JobLaunch& launch) {
    const std::optional<job::RaisedError>& error = launch.captured.error;
    const bool isPtxas = error && error->type == "PTXASError";
    if (error && !isFailureOfPasses(failureOf(*error))) return false;
    const Outcome outcome = replay(launch, {});
    const bool recurs =
        outcome.status == Outcome::Status::Fails && outcome.failure.hints.at("stage") == "lower" &&
        (error ? outcome.shows(failureOf(*error)) : outcome.failure.kind == FailureKind::Crash);
    if (!recurs)
      return cannotTell(launch,
                        "The job ended within the launch of a Triton kernel, and no replay shows why.",
                        "The replay " + outcome.describe());
    verdict_.message = outcome.failure.message;
    verdict_.tried = {{"As the job ran it", "fails"}};
    const std::shared_ptr<const ttir::Module> module =
        isRegularFile(results_ + "/kernel.ttir")
            ? triton::readModuleAt(Location::inFile(results_ + "/kernel.ttir"))
            : nullptr;
    findWorkaround(launch, module, [&](const Outcome& passed) {
      const auto examination = passed.failure.hints.find("launched") != nullptr ? examine(results_) : nullptr;
      const auto results = examination ? examination->judgeResultsOf(examination->launch()) : std::nullopt;
      return results && results->verdict == ResultCheck::Verdict::Mismatch ? "gives a wrong result" : "";
    });
    if (isPtxas && !verdict_.workaround)
      return cannotTell(launch, "ptxas refuses a Triton kernel however it is compiled.", "");
    return blameTriton(launch, outcome.failure,
                       lineOfDiagnostic(launch.captured, outcome.failure.hints.at("log").asString()),
                       "Triton accepts a kernel's source, and then fails in its own passes.");
  }

  // A pass that fails without naming an op names the function.
  static std::optional<job::SourceLine> lineOfDiagnostic(const CapturedLaunch& launch, re2::StringPiece log) {
    static const Regex kDiagnostic(R"((?m)^(\S+\.py):(\d{1,9}):\d+: error: )");
    for (job::SourceLine line; RE2::FindAndConsume(&log, kDiagnostic, &line.file, &line.line);)
      if (line.file == launch.definition.file && line.line > launch.definition.line) return line;
    return std::nullopt;
  }

  bool examineFault(const JobLaunch& launch) {
    // The job's own error may be that of a library which met the fault.
    verdict_.failure = failureOf(*launch.captured.error);
    verdict_.message = verdict_.failure->message;
    const std::unique_ptr<Examination> examination = examine(launch.captured.folder);
    if (!examination)
      return cannotTell(launch, "The GPU faulted in a Triton kernel that could not be interpreted.",
                        obstacle_);
    for (const Finding& finding : examination->findings())
      if (canFault(finding) &&
          (finding.severity == Severity::Harmful || contains(verdict_.message, "illegal memory")))
        return blameKernel(launch, *examination, finding, " The GPU faulted in that launch.");
    const std::string doubt = examination->gaps().empty() ? examination->doubt() : examination->gaps()[0];
    if (!doubt.empty())
      return cannotTell(launch, "The GPU faulted in a Triton kernel that could not be shown to be sound.",
                        doubt);
    const Outcome outcome = replay(launch, {});
    if (!outcome.shows(*verdict_.failure))
      return cannotTell(launch, "The GPU faulted in a sound Triton kernel, and not again in its replay.",
                        "The replay " + outcome.describe());
    verdict_.tried = {{"As the job ran it", "fails"}, {"In our interpreter", "is sound"}};
    findRightResults(launch, *examination);
    if (!verdict_.workaround)
      return cannotTell(launch, "The GPU faults in a Triton kernel that seems sound, however it is compiled.",
                        "");
    const std::string ptx = readFileIfPresent(launch.captured.folder + "/kernel.ptx").value_or("");
    return blameTriton(
        launch, outcome.failure,
        contains(verdict_.message, "misaligned") ? findOverwideAccess(*examination, ptx) : std::nullopt,
        "The GPU faults in a kernel that is sound, and not if Triton compiles it otherwise.");
  }

  // Returns whether the verdict is complete.
  bool blameResults(const JobLaunch& launch) {
    if (launch.captured.state == CapturedLaunch::State::Raised) return false;
    const std::unique_ptr<Examination> examination = examine(launch.captured.folder);
    if (!examination) return false;
    if (examination->isUnsound()) {
      const Finding& finding = examination->findings()[0];
      if (finding.severity != Severity::Harmful)
        return suspect(launch, finding.where, "A Triton kernel breaks a rule, but may do no harm.",
                       finding.message);
      verdict_ = {.kind = Trouble::Accuracy, .message = finding.message};
      return blameKernel(launch, *examination, finding);
    }
    const std::optional<ResultCheck> results = examination->judgeResultsOf(examination->launch());
    if (results && results->verdict == ResultCheck::Verdict::Mismatch)
      return blameWrongResult(launch, *examination, *results);
    const bool isRight = results && results->verdict == ResultCheck::Verdict::Match;
    if (!isRight)
      obstacle_ =
          launch.captured.kernel + ": " + (results ? results->explanation : "its results were not saved");
    kernels_[launch.captured.kernel] |= isRight;
    rightLaunches_ += isRight ? 1 : 0;
    return false;
  }

  bool blameWrongResult(const JobLaunch& launch, Examination& examination, const ResultCheck& results) {
    if (!replayedKernels_.insert(launch.captured.kernel).second) return false;
    if (!replay(launch, {}).passes() || judgeReplay(examination).verdict != ResultCheck::Verdict::Mismatch)
      return suspect(launch, results.store,
                     "A Triton kernel's result differs from our interpreter's, but not in a replay.",
                     results.explanation);
    verdict_.tried = {{"As the job ran it", "gives a wrong result"}, {"In our interpreter", "is sound"}};
    findRightResults(launch, examination);
    if (!verdict_.workaround) {
      verdict_.tried.clear();
      return suspect(launch, results.store,
                     "A Triton kernel's result differs from our interpreter's, however it is compiled.",
                     results.explanation);
    }
    verdict_.kind = Trouble::Accuracy;
    verdict_.message = results.explanation;
    verdict_.failure = Failure{.kind = FailureKind::Accuracy,
                               .signature = "wrong result",
                               .message = results.explanation,
                               .hints = Json::object({{"stage", "run"}})};
    return blameTriton(
        launch, *verdict_.failure,
        verdict_.workaround->line ? verdict_.workaround->line : sourceLineOf(results.store),
        "A sound kernel gives a wrong result, and the right one if Triton compiles it otherwise.");
  }

  // The first stands in the verdict, unless a fault is found.
  bool suspect(const JobLaunch& launch, const std::optional<Location>& line, const char* seen,
               std::string details) {
    if (!suspicion_) suspicion_ = {&launch, sourceLineOf(line), seen, std::move(details)};
    return false;
  }

  void summarize() {
    if (suspicion_) {
      cannotTell(*suspicion_->launch, suspicion_->seen, suspicion_->details);
      return name(*suspicion_->launch, suspicion_->line);
    }
    const auto unchecked = std::ranges::count(kernels_, false, &decltype(kernels_)::value_type::second);
    if (unchecked > 0) {
      verdict_.caveats.push_back(fmt::format("The results of {} of its {} could not be judged.", unchecked,
                                             countOf(std::ssize(kernels_), "Triton kernel")));
      if (verdict_.details.empty()) verdict_.details = obstacle_;
    }
    const bool compilesOthers =
        std::ranges::any_of(processes_, [](const JobProcess& process) { return !process.sites.empty(); });
    if (verdict_.layer != Layer::None || (compilesOthers && rightLaunches_ == 0)) return;
    if (rightLaunches_ == 0)
      return conclude(Layer::Unknown,
                      "None of the job's Triton launches could be compared with a reference.");
    conclude(Layer::None,
             fmt::format("{}In {} of Triton kernels, our interpreter found no error and the same results.",
                         compilesOthers ? verdict_.reason + " " : "", countOf(rightLaunches_, "run")));
  }

  struct Suspicion {
    const JobLaunch* launch;
    std::optional<job::SourceLine> line;
    const char* seen;
    std::string details;
  };

  std::string results_;
  std::vector<JobLaunch> launches_;
  // Why the latest launch could not be judged.
  std::string obstacle_;
  // Whether some launch of each was found right.
  std::map<std::string, bool> kernels_;
  std::set<std::string> replayedKernels_;
  int64_t rightLaunches_ = 0;
  std::optional<Suspicion> suspicion_;
};

}  // namespace

bool isKernelFault(const Failure& failure) { return RE2::PartialMatch(failure.message, Regex(kKernelFault)); }

bool canFault(const Finding& finding) {
  return finding.leavesStorage || finding.kind == FindingKind::Misaligned ||
         finding.kind == FindingKind::Assertion;
}

bool doesHarm(const Finding& finding, const CapturedLaunch& launch) {
  return finding.severity == Severity::Harmful ||
         (launch.state == CapturedLaunch::State::Faulted && canFault(finding));
}

bool canComeOfKernel(const Failure& failure) {
  return isKernelFault(failure) || failure.kind == FailureKind::Accuracy;
}

bool isFailureOfPasses(const Failure& failure) {
  return failure.kind == FailureKind::Crash || failure.message.starts_with("PTXASError") ||
         contains(failure.message, "PassManager::run failed");
}

bool examineKernelFault(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict) {
  return KernelInvestigation(evidence, options, verdict).examineFirstFault();
}

bool examineKernelFailure(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict) {
  return KernelInvestigation(evidence, options, verdict).examineFailure();
}

std::optional<UnsoundLaunch> findUnsoundLaunch(const std::string& records,
                                               const std::function<bool(const Finding&)>& counts) {
  const Stopwatch clock;
  for (const CapturedLaunch& launch : job::readLaunches({.records = records})) {
    if (clock.seconds() > kSecondsForAllLaunches) break;
    try {
      const Examination examination(triton::readRecordedLaunch(launch.folder), kSecondsForOneLaunch);
      for (const Finding& finding : examination.findings())
        if (doesHarm(finding, launch) && counts(finding))
          return UnsoundLaunch{launch, finding, examination.findings()};
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

bool blameUnsoundKernel(Ablation& ablation) {
  if (!canComeOfKernel(ablation.failure())) return false;
  ablation.ask("launches");
  const std::optional<UnsoundLaunch> found =
      findUnsoundLaunch(ablation.replayer().folder(), &Finding::leavesStorage);
  if (!found) return false;
  describeUnsound(found->findings, found->finding, found->launch.folder, ablation.verdict());
  ablation.verdict().where = sourceLineOf(found->finding.where).value_or(found->launch.definition);
  ablation.blame(Layer::User, "A Triton kernel of the call goes out of bounds, also without torch.compile.");
  return true;
}

void examineKernelResults(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict,
                          const std::function<void()>& examineOthers) {
  KernelInvestigation(evidence, options, verdict).examineResults(examineOthers);
}

}  // namespace reprokit::bisect
