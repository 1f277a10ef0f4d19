// One failing call, replayed with one thing after another changed. Every attempt goes into the verdict.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bisect/layers/replayer.h"
#include "support/stopwatch.h"

namespace reprokit::bisect {

// An edit, with what the replay is to do for it.
Change editing(std::string text, std::string key, Json value);
// Python statements to run first.
Change setting(const std::string& python);

class Ablation {
 public:
  // `failing` is known to show `first`. `onLayer` is called as soon as the verdict has its layer.
  Ablation(Replayer& replayer, Replay failing, const Outcome& first, JobVerdict& verdict,
           std::function<void()> onLayer);

  const job::CompiledSite& site() const { return *failing_.site; }
  const Failure& failure() const { return failure_; }
  JobVerdict& verdict() const { return verdict_; }
  Replayer& replayer() const { return replayer_; }

  // `what` names the attempt in the verdict.
  Outcome attempt(const std::string& what, const Change& change);
  bool failsWith(const std::string& what, const Change& change) {
    return attempt(what, change).shows(failure_);
  }
  // The same, left out of the verdict.
  Outcome outcomeWith(const Change& change) { return check({change}); }
  Json ask(std::string_view action, const Change& change = {});
  void blame(Layer layer, std::string reason);

  // For workarounds that take many replays.
  bool hasTimeLeft() const;
  // Makes the first of `changes` that cures the failure the workaround, or else the fewest that do so
  // together. They are tried in groups, each along with `given`. Returns whether there is a workaround now.
  bool findCure(const std::string& what, const std::vector<Change>& changes, const Change& given = {});
  // The same for one change.
  bool tryCure(const Change& change) {
    return findCure(change.publicText.empty() ? change.text : change.publicText, {change});
  }

  // Compiles more and more of the user's lines, and takes the one that brings the failure for the verdict's.
  void findLine();

 private:
  Outcome check(std::vector<Change> changes, int repetition = 0);
  std::string describe(const Outcome& outcome) const;

  Replayer& replayer_;
  Checker<Replay> checker_;
  Replay failing_;
  Failure failure_;
  JobVerdict& verdict_;
  std::function<void()> onLayer_;
  Stopwatch sinceLayer_;
};

// Each names the layer, the line and a workaround.
void ablateTorchCall(Ablation& ablation);
void ablateJaxCall(Ablation& ablation);
void mendRecompiles(Ablation& ablation);

}  // namespace reprokit::bisect
