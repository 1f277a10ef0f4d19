#include "bisect/layers/ablation.h"

#include <span>

#include "search/bisection.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

// Past this, only the coarse workarounds are still tried, which take one replay each.
constexpr double kSearchSeconds = 300;

Change together(const std::vector<Change>& changes) {
  Change all = changes.front();
  const auto add = [](std::string& text, std::string_view separator, const std::string& more) {
    if (!more.empty()) text += fmt::format("{}{}", text.empty() ? "" : separator, more);
  };
  for (const Change& change : std::span(changes).subspan(1)) {
    all.publicText = all.publicText.empty() ? all.text : all.publicText;
    add(all.publicText, "; and: ", change.publicText.empty() ? change.text : change.publicText);
    add(all.text, "; and: ", change.text);
    add(all.python, "; ", change.python);
    add(all.xlaFlags, " ", change.xlaFlags);
  }
  return all;
}

}  // namespace

Change editing(std::string text, std::string key, Json value) {
  return {.text = std::move(text), .edit = Json::object({{std::move(key), std::move(value)}})};
}

Change setting(const std::string& python) { return {.text = "Run this first: " + python, .python = python}; }

Ablation::Ablation(Replayer& replayer, Replay failing, const Outcome& first, JobVerdict& verdict,
                   std::function<void()> onLayer)
    : replayer_(replayer),
      checker_(replayer, 1),
      failing_(std::move(failing)),
      failure_(first.failure),
      verdict_(verdict),
      onLayer_(std::move(onLayer)) {
  verdict_.xlaFlags = replayer.xlaFlags();
  verdict_.tried.push_back({"As the job ran it", "fails"});
}

Outcome Ablation::check(std::vector<Change> changes, int repetition) {
  Replay replay = failing_;
  replay.changes = std::move(changes);
  return checker_.check(replay, repetition, true);
}

std::string Ablation::describe(const Outcome& outcome) const {
  if (outcome.passes()) return "passes";
  if (outcome.shows(failure_)) return "fails";
  return outcome.status == Outcome::Status::Fails ? "fails in another way" : "could not be tried";
}

Outcome Ablation::attempt(const std::string& what, const Change& change) {
  Outcome outcome = check({change});
  verdict_.tried.push_back({what, describe(outcome)});
  return outcome;
}

Json Ablation::ask(std::string_view action, const Change& change) {
  Replay replay = failing_;
  replay.changes = {change};
  return replayer_.ask(action, replay);
}

void Ablation::blame(Layer layer, std::string reason) {
  verdict_.layer = layer;
  verdict_.reason = std::move(reason);
  sinceLayer_ = {};
  onLayer_();
}

bool Ablation::hasTimeLeft() const { return sinceLayer_.seconds() <= kSearchSeconds; }

bool Ablation::findCure(const std::string& what, const std::vector<Change>& changes, const Change& given) {
  if (verdict_.workaround || changes.empty()) return verdict_.workaround.has_value();
  const auto withGiven = [&](std::span<const Change> group) {
    std::vector<Change> all(group.begin(), group.end());
    if (!given.text.empty()) all.push_back(given);
    return all;
  };
  // Once the time is up every group seems to fail, which ends the search.
  const auto tryWith = [&](std::span<const Change> group) {
    const bool isLate = changes.size() > 1 && !hasTimeLeft();
    return isLate ? Outcome{Outcome::Status::Fails, failure_} : check(withGiven(group));
  };
  const bool wasLate = changes.size() > 1 && !hasTimeLeft();
  const std::vector<Change> cure = fewestCures<Change>(changes, failure_, tryWith);
  // A failure that comes and goes would make any change look like the cure.
  const bool holds =
      !cure.empty() && (failure_.kind == FailureKind::Error || check(withGiven(cure), 1).passes());
  if (holds) verdict_.workaround = together(withGiven(cure));
  std::string outcome = holds ? "passes" : "none helps";
  if (!holds && changes.size() == 1)
    outcome = cure.empty() ? describe(tryWith(changes)) : "passes only now and then";
  if (holds && changes.size() > 1)
    outcome = cure.size() == 1 ? "passes with one" : "passes with several together";
  if (!holds && changes.size() > 1 && !hasTimeLeft())
    outcome = wasLate ? "there was no time" : "none helped before the time was up";
  verdict_.tried.push_back(
      {changes.size() > 1 ? fmt::format("{} ({} tried)", what, changes.size()) : what, outcome});
  return holds;
}

void Ablation::findLine() {
  const auto withFirst = [&](size_t count) { return check({editing("", "first_lines", count)}); };
  const Outcome none = withFirst(0);
  const Json* listed = none.failure.hints.find("lines");
  if (listed == nullptr || none.shows(failure_) || !withFirst(listed->items().size()).shows(failure_)) return;
  size_t passing = 0;
  size_t failing = listed->items().size();
  while (failing - passing > 1) {
    if (!hasTimeLeft()) return;
    const size_t middle = (passing + failing) / 2;
    (withFirst(middle).shows(failure_) ? failing : passing) = middle;
  }
  if (auto line = job::SourceLine::from(&listed->items().at(failing - 1))) verdict_.where = std::move(line);
}

}  // namespace reprokit::bisect
