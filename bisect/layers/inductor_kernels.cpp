// Our interpreter may be the one that is wrong. So Triton is accused only if the call agrees with the
// uncompiled one once the interpreter's results stand in for the GPU's.
#include "bisect/layers/inductor_kernels.h"

#include <set>

#include "bisect/layers/kernel_switches.h"
#include "bisect/layers/kernels.h"
#include "support/interrupt.h"
#include "support/paths.h"
#include "support/regex.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

using job::CapturedLaunch;
using triton::ResultCheck;

// Triton may divide approximately and contract a product with a sum, where the interpreter does neither. If
// that matters, as it does before a floor, Inductor has to forbid it.
constexpr const char* kRoundingAsEager =
    "import contextlib, torch._inductor.config as config; config.emulate_precision_casts = True\n"
    "with contextlib.suppress(AttributeError): config.eager_numerics.division_rounding = True";

// For python/torch_replay.py.
Change savingLaunches(const std::string& folder, const std::set<std::string>& interpreted) {
  return editing("", "inductor_launches",
                 Json::object({{"folder", folder + "/launches"},
                               {"interpreted", Json::arrayOf(interpreted)},
                               {"reprokit", ownExecutablePath()}}));
}

class InductorsKernels {
 public:
  explicit InductorsKernels(Ablation& ablation)
      : ablation_(ablation),
        verdict_(ablation.verdict()),
        folder_(ablation.replayer().folder() + "/inductor") {}

  bool blame() {
    const Outcome saved = ablation_.outcomeWith(savingLaunches(folder_, {}));
    const bool faultsAgain = isKernelFault(ablation_.failure()) && isKernelFault(saved.failure);
    // Saving waits for the GPU and goes past Inductor's cache, which may hide the failure.
    const bool failsAgain = faultsAgain || saved.shows(ablation_.failure());
    const std::vector<CapturedLaunch> launches = job::readLaunches({.records = folder_});
    const Stopwatch clock;
    for (size_t i = 0; i < launches.size() && clock.seconds() < kSecondsForAllLaunches; ++i) {
      InterruptGuard::throwIfInterrupted();
      examine(launches[i]);
    }
    if (failsAgain && !suspects_.empty() && blameTriton()) return true;
    if (unsound_) return blameUnsound();
    if (!launches.empty() && suspects_.empty())
      verdict_.tried.push_back({kInterpreting, describeAgreement(std::ssize(launches))});
    return false;
  }

 private:
  static constexpr const char* kInterpreting = "Its Triton kernels, in our interpreter";

  static std::string howToSee(const CapturedLaunch& launch, std::string_view seen) {
    return fmt::format("{}: {}. To see it again: reprokit compile {}", launch.kernel, seen,
                       shellQuote(launch.folder));
  }

  std::string describeAgreement(int64_t launches) const {
    if (agreeing_ == 0) return "could not be judged";
    return fmt::format("{} of {} are sound and give the GPU's results{}", agreeing_, launches,
                       agreeing_ < launches ? ", and the rest could not be judged" : "");
  }

  void examine(const CapturedLaunch& launch) {
    const bool faulted = launch.state == CapturedLaunch::State::Faulted;
    // Of several updates to one element, PyTorch lets any stay.
    const bool mayRace = RE2::PartialMatch(launch.kernel, Regex("scatter|index_put|index_copy|unpool"));
    try {
      triton::Examination examination(triton::readRecordedLaunch(launch.folder), kSecondsForOneLaunch);
      for (const triton::Finding& finding : examination.findings())
        if (!unsound_ && !(mayRace && finding.kind == triton::FindingKind::Race) && doesHarm(finding, launch))
          unsound_.emplace(launch, finding);
      const ResultCheck results = examination.judgeResultsOf(examination.launch()).value_or(ResultCheck());
      agreeing_ += results.verdict == ResultCheck::Verdict::Match && !examination.isUnsound() ? 1 : 0;
      if (results.verdict == ResultCheck::Verdict::Mismatch ||
          (faulted && examination.gaps().empty() && examination.doubt().empty())) {
        if (suspects_.empty())
          verdict_.details = howToSee(launch, faulted ? "the GPU faults" : results.explanation);
        suspects_.insert(launch.kernel);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  bool blameUnsound() {
    const auto& [launch, finding] = *unsound_;
    verdict_.details = howToSee(launch, finding.message);
    verdict_.tried.push_back({kInterpreting, fmt::format("one is unsound ({})", nameOf(finding.kind))});
    // A user's kernel keeps its name.
    if (!launch.kernel.starts_with("triton_")) {
      verdict_.caveats.emplace_back(
          "A Triton kernel of the job's own is unsound with the arguments that Inductor gives it.");
      return false;
    }
    ablation_.blame(Layer::Inductor, "Inductor makes a Triton kernel that is unsound, whatever compiles it.");
    return true;
  }

  bool blameTriton() {
    verdict_.tried.push_back({kInterpreting, fmt::format("the GPU differs in {}", suspects_.size())});
    if (ablation_.attempt("Rounding as eager PyTorch does", setting(kRoundingAsEager)).passes()) return false;
    if (!ablation_
             .attempt("With the interpreter's results in place of those",
                      savingLaunches(folder_ + "/interpreted", suspects_))
             .passes()) {
      verdict_.caveats.emplace_back(
          "The GPU and our interpreter differ on a Triton kernel, so Triton may be at fault as well.");
      return false;
    }
    ablation_.blame(Layer::Triton,
                    "Inductor's kernels are sound and give the right result in our interpreter, and not once "
                    "Triton has compiled them.");
    return true;
  }

  Ablation& ablation_;
  JobVerdict& verdict_;
  std::string folder_;
  int64_t agreeing_ = 0;
  // The names of the sound kernels on which the GPU differs.
  std::set<std::string> suspects_;
  std::optional<std::pair<CapturedLaunch, triton::Finding>> unsound_;
};

}  // namespace

bool blameInductorsKernel(Ablation& ablation) {
  if (!canComeOfKernel(ablation.failure())) return false;
  const Json* usesTriton = ablation.failure().hints.find("uses_triton");
  return usesTriton != nullptr && usesTriton->asBool() && InductorsKernels(ablation).blame();
}

bool tryTritonSwitches(Ablation& ablation) {
  // Inductor's caches and its compile workers would not see the switch.
  const std::string uncached =
      "import torch._inductor.config as config; config.force_disable_caches = True; config.compile_threads = "
      "1; ";
  for (const KernelSwitch& each : switchesForAllKernels())
    if (ablation.hasTimeLeft() && ablation.findCure(each.what, {setting(uncached + each.change.python)}))
      return true;
  return false;
}

}  // namespace reprokit::bisect
