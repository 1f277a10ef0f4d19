// A job that raises nothing may still give wrong results or NaNs, or compile without end.
#include <algorithm>

#include "bisect/layers/ablation.h"
#include "bisect/layers/investigation.h"
#include "bisect/layers/kernels.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

using job::CapturedCall;
using job::CompiledSite;
using job::JobProcess;

constexpr size_t kMostSitesCompared = 16;
// With fewer compiles of one function, they may well be meant: a prefill, a few buckets, a last batch.
constexpr int64_t kStormCompiles = 8;
constexpr int64_t kStormCompilesInReplay = 5;

bool gaveNewNan(const Outcome& outcome) {
  const Json* wrong = outcome.failure.hints.find("wrong");
  return wrong != nullptr && wrong->at("nan").asBool();
}

class ResultInvestigation : public Investigation {
 public:
  using Investigation::Investigation;

  void run() {
    const auto sites = sitesToCompare();
    size_t compared = 0;
    // By how many calls the functions that were compared outnumber the others.
    int64_t lead = 0;
    for (const auto& [process, site] : sites) lead -= site->calls;
    for (size_t i = 0; i < std::min(sites.size(), kMostSitesCompared) && options_.replays; ++i) {
      const bool wasCompared = compare(*sites[i].first, *sites[i].second);
      compared += wasCompared ? 1 : 0;
      lead += wasCompared ? 2 * sites[i].second->calls : 0;
      if (verdict_.kind != Trouble::None) return;
    }
    for (const auto& [process, site] : sites)
      if (blameRecompiles(*process, *site)) return;
    if (sites.empty() && evidence_.recording.graphs.empty() && evidence_.recording.dumpFolders.empty())
      return conclude(Layer::None, "The job was not seen to compile anything.");
    if (lead <= 0)
      return conclude(Layer::Unknown, fmt::format("{} of the job's calls could be compared with a reference.",
                                                  compared == 0 ? "None" : "Too few"));
    conclude(Layer::None,
             fmt::format(
                 "The job's compiled code was compared with a reference in {}, and gave the right results.",
                 countOf(comparedCalls_, "replayed call")));
    if (compared < sites.size())
      verdict_.caveats.push_back(fmt::format("{} of its {} compiled functions could not be compared.",
                                             sites.size() - compared, sites.size()));
  }

 private:
  // The ranks of a job compile the same functions, so one rank stands for all, unless another has seen a NaN.
  std::vector<std::pair<const JobProcess*, const CompiledSite*>> sitesToCompare() const {
    std::vector<std::pair<const JobProcess*, const CompiledSite*>> sites;
    std::map<std::string, const JobProcess*> firstToHave;
    const auto gaveNan = [](const auto& pair) {
      return std::ranges::any_of(pair.second->captured, &CapturedCall::gaveNan);
    };
    for (const JobProcess& process : processes_)
      for (const CompiledSite& site : process.sites)
        if (firstToHave.emplace(site.name, &process).first->second == &process ||
            gaveNan(std::pair(&process, &site)))
          sites.emplace_back(&process, &site);
    std::ranges::partition(sites, gaveNan);
    return sites;
  }

  // Returns whether it could.
  bool compare(const JobProcess& process, const CompiledSite& site) {
    if (site.captured.empty()) return false;
    Replay all = replayUpTo(site, site.captured.back().number, true);
    all.judgedCalls = all.calls.size();
    const Outcome outcome = replayerFor(process, site).check(all, true);
    const Json& hints = outcome.failure.hints;
    if (outcome.status == Outcome::Status::Fails && outcome.failure.kind == FailureKind::Accuracy)
      return blameWrongCall(process, site, outcome);
    if (!outcome.passes()) {
      verdict_.details = fmt::format("The replay of {} {}", site.name, outcome.describe());
      return false;
    }
    comparedCalls_ += std::ssize(all.calls);
    const char* caveat =
        "Results that depend on random numbers were not compared, and dropout modules were switched off.";
    if (const Json* random = hints.find("random");
        random != nullptr && random->asInt() > 0 && std::ranges::count(verdict_.caveats, caveat) == 0)
      verdict_.caveats.emplace_back(caveat);
    // A program may return NaNs on purpose, and a replay's gradients are not quite the job's. So the job must
    // have seen it in its state, or printed it.
    if (const Json* nan = hints.find("own_nan"))
      if ((nan->at("in_state").asBool() && std::ranges::any_of(site.captured, &CapturedCall::gaveNan)) ||
          logHas(R"((?i)\bnan\b)"))
        blameOwnNan(process, site, nan->at("call").asInt());
    return true;
  }

  // Only a wrong result that shows a second time counts.
  bool blameWrongCall(const JobProcess& process, const CompiledSite& site, const Outcome& first) {
    const int64_t number = first.failure.hints.at("call").asInt();
    for (const bool everyCall : {false, true}) {
      Replay replay = replayUpTo(site, number, everyCall);
      replay.judgedCalls = 1;
      const Outcome again = replayerFor(process, site).check(replay, true);
      if (!again.shows(first.failure)) continue;
      verdict_ = {.kind = gaveNewNan(first) && gaveNewNan(again) ? Trouble::Nan : Trouble::Accuracy,
                  .message = (gaveNewNan(again) ? first : again).failure.message,
                  .failure = Failure{.kind = FailureKind::Accuracy}};
      name(process, site, number);
      ablate(process, replay, again);
      return true;
    }
    verdict_.caveats.emplace_back("One replayed call gave a wrong result once, and not again.");
    return false;
  }

  void blameOwnNan(const JobProcess& process, const CompiledSite& site, int64_t number) {
    const Json reply = replayerFor(process, site).ask("first_nan", replayUpTo(site, number, false));
    verdict_ = {.kind = Trouble::Nan, .message = "a NaN from inputs that hold none"};
    if (const Json* found = reply.find("found"); found != nullptr && !found->isNull()) {
      verdict_.message = fmt::format("{} makes a NaN from inputs that hold none", found->at("op").asString());
      verdict_.where = job::SourceLine::from(found->find("where"));
    }
    name(process, site, number);
    noteRank(process);
    verdict_.tried = {{"As the job ran it", "gives a NaN"}, {"Without compiling", "gives a NaN"}};
    verdict_.mend =
        "Keep that op's input inside its domain: add an epsilon, clamp it, or mask it before the op and not "
        "after.";
    conclude(Layer::User, "The uncompiled program makes the NaN too.");
  }

  bool blameRecompiles(const JobProcess& process, const CompiledSite& site) {
    const bool hitLimit = site.recompileLimit > 1 && site.compiles >= site.recompileLimit &&
                          logHas(R"(hit config\.\w*(recompile|cache_size)_limit)");
    // Dynamo's limit tells a storm from several modules of one class, each compiled once, unless it was
    // raised.
    const int64_t tooMany = site.framework == "jax" ? kStormCompiles : 4 * kStormCompiles;
    if (site.recompileReason.empty() ||
        !(hitLimit || (site.compiles >= tooMany && 2 * site.compiles > site.calls)))
      return false;
    verdict_ = {
        .kind = Trouble::Recompile,
        .layer = site.framework == "jax" ? Layer::Trace : Layer::Dynamo,
        .reason = fmt::format("One function was compiled {} times in {}, which took {}.{}", site.compiles,
                              countOf(site.calls, "call"), formatSeconds(site.compileSeconds),
                              hitLimit ? " After that it ran uncompiled." : ""),
        .message = "the last time because of this: " + site.recompileReason,
        .where = site.recompileLine,
        .call = site.name,
        .mend =
            "Keep a value that changes in a tensor, pad inputs to a few sizes, and compile each function "
            "only once."};
    if (site.framework == "jax" || site.captured.empty() || !options_.replays) return true;
    options_.onLayer();
    Replay replay = replayUpTo(site, site.captured.back().number, true);
    replay.mostCompiles = kStormCompilesInReplay;
    const Outcome outcome = replayerFor(process, site).check(replay, false);
    if (outcome.failure.signature != "recompiles") return true;
    Ablation ablation(replayerFor(process, site), replay, outcome, verdict_, [] {});
    mendRecompiles(ablation);
    return true;
  }

  int64_t comparedCalls_ = 0;
};

}  // namespace

void examineResults(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict) {
  examineKernelResults(evidence, options, verdict,
                       [&] { ResultInvestigation(evidence, options, verdict).run(); });
}

}  // namespace reprokit::bisect
