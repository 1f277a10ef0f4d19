#include "bisect/layers/flex_functions.h"

#include <utility>

#include "support/paths.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

// `advice` has a {} for the line.
Change rewriting(const Json& line, std::string_view advice, std::string key, Json value) {
  const std::optional<job::SourceLine> where = job::SourceLine::from(&line);
  Change change =
      editing(fmt::format(fmt::runtime(advice), fmt::format("{}:{}", fileNameOf(where->file), where->line)),
              std::move(key), std::move(value));
  change.publicText = fmt::format(fmt::runtime(advice), "one line");
  change.line = where;
  return change;
}

}  // namespace

bool rewriteFlexFunctions(Ablation& ablation) {
  JobVerdict& verdict = ablation.verdict();
  if (!verdict.graphsCall("flex_attention")) return false;
  // The keys are those of python/flex_rewrites.py.
  const Change through = editing("", "rewrite_flex", true);
  const Outcome unchanged = ablation.outcomeWith(through);
  const Json* found = unchanged.failure.hints.find("flex_lines");
  if (found == nullptr || found->isNull() || !unchanged.shows(ablation.failure())) return false;
  std::vector<Change> changes;
  if (!found->at("scalars").items().empty())
    changes.push_back(rewriting(found->at("scalars").items().front(),
                                "Give the learned scalar that flex attention reads at {} an element for each "
                                "head: t = t.repeat(heads) before the call, and t[h] in score_mod",
                                "index_scalars", true));
  for (const Json& line : found->at("arithmetic").items())
    changes.push_back(rewriting(line,
                                "Work out what flex attention computes from its indices at {} beforehand, "
                                "outside torch.compile, and look it up in a tensor",
                                "tabulate", line));
  for (Change& change : changes) change.edit.set("rewrite_flex", true);
  if (!ablation.findCure("Rewriting a line of a score_mod or mask_mod", changes)) return false;
  // The edit is made before the attention's call.
  verdict.where = std::exchange(verdict.workaround->line, job::SourceLine::from(found->find("call")));
  return true;
}

}  // namespace reprokit::bisect
