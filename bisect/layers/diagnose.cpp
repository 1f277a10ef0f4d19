#include "bisect/layers/diagnose.h"

#include <algorithm>
#include <csignal>

#include "bisect/layers/investigation.h"
#include "bisect/layers/kernels.h"
#include "search/ending.h"
#include "support/paths.h"
#include "support/regex.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

using job::CompiledSite;
using job::JobProcess;
using job::RaisedError;

constexpr double kLongSilenceSeconds = 30;

// For a failure that no replay shows. A fake tensor's error is left out, since it is often the user's.
Layer layerThatRaised(const RaisedError& error) {
  if (contains(error.message, "CUDAGraphs")) return Layer::CudaGraphs;
  if (error.qualifiedType.starts_with("torch._inductor.")) return Layer::Inductor;
  const bool isDynamos =
      error.qualifiedType.starts_with("torch._dynamo.") || contains(error.raisedIn, "/torch/_dynamo/");
  const bool isWrapper = contains(error.qualifiedType, "TorchRuntimeError") ||
                         contains(error.qualifiedType, "BackendCompilerFailed");
  return isDynamos && !isWrapper ? Layer::Dynamo : Layer::Unknown;
}

class FailureInvestigation : public Investigation {
 public:
  using Investigation::Investigation;

  void run() {
    const ProcessResult& end = evidence_.end.process;
    if (end.timedOut) return examineHang(evidence_, verdict_);
    if (evidence_.end.interruptedBy != 0) return examineStoppedJob();
    if (end.succeeded()) return examineResults(evidence_, options_, verdict_);
    verdict_.kind = signalOf(end) != 0 || logHas("Fatal Python error") ? Trouble::Crash : Trouble::Error;
    const JobProcess* process = firstToFail();
    if (process != nullptr && process->error && verdict_.kind == Trouble::Error) describe(*process->error);
    if (verdict_.kind == Trouble::Crash) verdict_.failure = {.kind = FailureKind::Crash};
    if (examineKernelFault(evidence_, options_, verdict_) || blameMachine(process) ||
        examineKernelFailure(evidence_, options_, verdict_))
      return;
    if (process == nullptr) {
      verdict_.message = evidence_.logFailure;
      verdict_.where = evidence_.logLine;
      return conclude(Layer::Unknown, "The job's failure is not that of a call which was watched.");
    }
    process->lastSite >= 0 ? examineCall(*process) : examineOtherError(*process->error);
  }

 private:
  void examineStoppedJob() {
    if (evidence_.end.silentSeconds > kLongSilenceSeconds) return examineHang(evidence_, verdict_);
    // A user who sees nonsense presses Ctrl-C. A scheduler leaves no time for replays.
    if (evidence_.end.interruptedBy == SIGINT) examineResults(evidence_, options_, verdict_);
    if (verdict_.kind == Trouble::None)
      conclude(Layer::Unknown, "The job was stopped from outside before it had shown a failure.");
  }

  // Once one rank has failed, the others lose their peer, and last of all the launcher says so.
  const JobProcess* firstToFail() const {
    const JobProcess* first = nullptr;
    for (const JobProcess& process : processes_) {
      if (verdict_.kind == Trouble::Crash && process.lastSite >= 0 && !process.error &&
          (first == nullptr || first->lastCallReturned))
        first = &process;
      const bool isLauncher = process.error && process.lastSite < 0 && process.error->usersFrames.empty();
      if (verdict_.kind == Trouble::Error && process.error && !isLauncher && endedOf(process) &&
          (first == nullptr || process.errorTime < first->errorTime))
        first = &process;
    }
    return first;
  }

  // A job may catch a call's exception, and carry on without compiling.
  bool endedOf(const JobProcess& process) const {
    const std::string& outer = process.error->qualifiedType;
    return process.errorWasUncaught || contains(evidence_.logFailure, process.error->type) ||
           contains(evidence_.logFailure, outer.substr(outer.rfind('.') + 1));
  }

  void describe(const RaisedError& error) {
    verdict_.failure = failureOf(error);
    verdict_.message = verdict_.failure->message;
    if (!error.usersFrames.empty()) verdict_.where = error.usersFrames.back();
  }

  bool blameMachine(const JobProcess* process) {
    if (!evidence_.machineCause.empty()) {
      verdict_.mend = evidence_.machineRemedy;
      conclude(Layer::Machine, evidence_.machineCause);
    } else if (process != nullptr && process->error && isOutOfMemory(*process->error)) {
      verdict_.mend = "Use smaller tensors, or a machine with more memory.";
      conclude(Layer::Machine, "The job ran out of memory.");
    } else if (process != nullptr && process->error &&
               RE2::PartialMatch(process->error->message,
                                 Regex("No space left on device|Disk quota exceeded"))) {
      verdict_.mend = "Free some disk space.";
      conclude(Layer::Machine, "The disk is full.");
    } else if (wasKilled(evidence_.end.process)) {
      verdict_.failure.reset();
      verdict_.mend = "Look for a lack of memory in `dmesg`, and for a limit in the scheduler's log.";
      conclude(Layer::Machine, "The job was killed from outside, as the kernel does when memory runs out.");
    }
    return verdict_.layer == Layer::Machine;
  }

  bool showsJobsFailure(const Outcome& outcome) const {
    if (verdict_.kind == Trouble::Error) return outcome.shows(*verdict_.failure);
    const int signal = signalOf(evidence_.end.process);
    return outcome.failure.kind == FailureKind::Crash &&
           (signal == 0 || outcome.failure.message.starts_with(signalName(signal)));
  }

  void examineCall(const JobProcess& process) {
    const CompiledSite& site = process.sites.at(process.lastSite);
    name(process, site, process.lastCall);
    std::string obstacle =
        options_.replays ? "The failing call could not be captured" : "The failing call was not replayed";
    const Replay replay = replayUpTo(site, process.lastCall, false);
    if (options_.replays && !replay.calls.empty() && replay.calls.back()->number == process.lastCall) {
      std::vector<Replay> replays{replay, replayUpTo(site, process.lastCall, true)};
      if (replays.back().calls == replay.calls) replays.pop_back();
      if (site.framework == "torch" && process.lastCall > 0) replays.emplace_back(replay).repeatsLast = true;
      for (const Replay& each : replays) {
        const Outcome outcome = replayerFor(process, site).check(each, false);
        if (outcome.status == Outcome::Status::Fails && showsJobsFailure(outcome)) {
          verdict_.message = outcome.failure.message;
          return ablate(process, each, outcome);
        }
        obstacle = outcome.passes() ? "The failing call passes when it is replayed alone"
                                    : "The failing call could not be replayed faithfully";
        if (outcome.passes()) continue;
        verdict_.details = "The replay " + outcome.describe();
        break;
      }
    }
    if (process.lastCallReturned) {
      verdict_ = {.kind = verdict_.kind,
                  .message = evidence_.logFailure,
                  .where = evidence_.logLine,
                  .failure = verdict_.failure};
      return conclude(Layer::Unknown,
                      "The job crashed outside the calls that were captured, and no replay shows it.");
    }
    const Layer layer = process.error ? layerThatRaised(*process.error) : Layer::Unknown;
    if (layer == Layer::CudaGraphs) {
      // The line that reads the overwritten tensor is less use than the call that was given it.
      verdict_.where.reset();
      name(process, site, process.lastCall);
      verdict_.mend =
          "Clone the earlier call's output, or call torch.compiler.cudagraph_mark_step_begin() only once for "
          "each step.";
    }
    conclude(layer, obstacle + (layer == Layer::Unknown ? "." : ", so this goes by the exception alone."));
  }

  // A job may check its own results, and raise because they are wrong.
  void examineOtherError(const RaisedError& error) {
    static const Regex kSelfCheck("(?i)\\bnan\\b|finite|not close|mismatch|diverge|differ");
    const bool mayBeSelfCheck = error.type == "AssertionError" || error.type == "FloatingPointError" ||
                                RE2::PartialMatch(error.message, kSelfCheck);
    // A wrong index or shape makes a later op raise.
    if (mayBeSelfCheck || error.type == "RuntimeError" || error.type == "IndexError") {
      JobVerdict ofResults;
      examineResults(evidence_, {.workers = options_.workers, .replays = options_.replays}, ofResults);
      if (ofResults.hasWrongNumbers() && mayBeSelfCheck) {
        verdict_ = ofResults;
        verdict_.caveats.emplace_back(
            "The job itself ended with an exception outside the compiled call, which may have another "
            "cause.");
        return;
      }
      if (ofResults.hasWrongNumbers()) {
        verdict_.caveats.push_back(
            fmt::format("Apart from that, a compiled call gives a wrong result or a NaN (layer {}).",
                        nameOf(ofResults.layer)));
        verdict_.details = fmt::format("{}: {}", ofResults.call, ofResults.message);
        return conclude(Layer::Unknown,
                        "The exception was raised outside any compiled call, and may follow from one.");
      }
    }
    // A GPU reports a kernel's fault at some later call, and a compiler chooses strides and builds autograd's
    // graph.
    const bool isUsers = !error.usersFrames.empty() &&
                         error.usersFrames.back().file == absolutePath(error.raisedIn) &&
                         !contains(error.message, "CUDA") && !contains(error.message, "stride") &&
                         !contains(error.message, "backward") && !error.qualifiedType.starts_with("jax") &&
                         !contains(error.message, "INTERNAL") && !usesLazyTensors();
    if (const Layer layer = layerThatRaised(error); layer != Layer::Unknown)
      return conclude(
          layer, "It was raised outside any call that was watched, so this goes by the exception alone.");
    if (!isUsers || mayBeSelfCheck)
      return conclude(Layer::Unknown, "The exception was raised outside any compiled call that was watched.");
    verdict_.mend = "Mend that line.";
    conclude(Layer::User, "The job's own code raised the exception, outside any compiled call.");
  }

  // They report an error only when a value is asked for.
  bool usesLazyTensors() const {
    return std::ranges::any_of(processes_, [](const JobProcess& process) {
      return std::ranges::any_of(process.sites,
                                 [](const CompiledSite& site) { return site.how.at("by") == "lazy"; });
    });
  }
};

}  // namespace

void diagnose(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict) {
  FailureInvestigation(evidence, options, verdict).run();
}

}  // namespace reprokit::bisect
