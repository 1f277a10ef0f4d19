#include "minifier/repro_files.h"

#include <algorithm>
#include <iterator>

#include "formats/hlo/hlo_text.h"
#include "formats/json/graph_json.h"
#include "formats/safetensors.h"
#include "graphviz/diagram.h"
#include "minifier/graph/reductions/private_parts.h"
#include "program/names.h"
#include "program/values.h"
#include "support/files.h"
#include "support/text.h"
#include "text/privacy/filter.h"

namespace reprokit::minifier {
namespace {

using frameworks::FailingProgram;
using frameworks::GraphHints;

bool isOfFramework(const MinifyResult& result) { return !result.framework.empty(); }

Program publicProgram(const Program& program, const MinifyOptions& options) {
  Program shown = options.keepData ? program : withoutPrivateValues(program, 0);
  shown.graph.notes.clear();
  return options.keepNames ? shown : anonymized(withoutKernelSource(std::move(shown)));
}

// A wrong result is described in our own words.
Failure withPublicWords(const FailingProgram& failing, const MinifyOptions& options) {
  Failure failure = publicFailure(failing, options);
  if (failure.kind == FailureKind::Accuracy) return failure;
  const privacy::Filter filter(options.keepNames);
  const bool showsMessage = failure.message == failing.failure.message;
  // The signature has lost what marks a secret or a path, so it is made again from the filtered message.
  const std::string message = filter.text(failing.failure.message);
  const size_t origin = std::min(failure.signature.rfind(" (in "), failure.signature.size());
  failure.signature =
      (message == failing.failure.message ? failure.signature.substr(0, origin) : normalised(message)) +
      filter.text(failure.signature.substr(origin));
  failure.message = showsMessage ? message : failure.signature;
  return failure;
}

// The reductions have tried to replace each of these.
void tellWhatStays(const Program& shown, const frameworks::Target& target, const MinifyOptions& options) {
  constexpr size_t kMostListed = 12;
  constexpr size_t kLongestListed = 80;
  std::vector<std::string> kept = privateSetupIn(target);
  if (!options.keepNames) std::ranges::move(privateNamesIn(shown), std::back_inserter(kept));
  if (!options.keepData) std::ranges::move(privateConstantsIn(shown), std::back_inserter(kept));
  if (kept.empty()) return;
  const std::string others =
      kept.size() > kMostListed ? fmt::format(" and {} more", kept.size() - kMostListed) : "";
  kept.resize(std::min(kept.size(), kMostListed));
  options.onNews(fmt::format(
      "the failure did not show without these, so the repro makes them public: {}{}",
      join(kept, ", ", [&](const std::string& part) { return part.substr(0, kLongestListed); }), others));
}

}  // namespace

Failure publicFailure(const FailingProgram& failing, const MinifyOptions& options) {
  if (options.keepData || !holdsPrivateValues(failing.program)) return failing.failure;
  // A message may quote values, and the hints do.
  return {.kind = failing.failure.kind,
          .signature = failing.failure.signature,
          .message = failing.failure.signature};
}

std::string reproScript(const FailingProgram& failing, const ScriptForm& form, const MinifyResult& result,
                        const MinifyOptions& options) {
  const Failure failure = withPublicWords(failing, options);
  const std::string subject = result.backend == "test" ? "A test command"
                              : result.backend == "builtin"
                                  ? "`reprokit compile graph.json --inputs inputs.safetensors`"
                                  : fmt::format("{} ({})", form.target.name(), result.framework);
  const std::string how =
      result.failureRate < 1 ? fmt::format(" in about {:.0f}% of runs", 100 * result.failureRate) : "";
  frameworks::ReproText text{
      .description = fmt::format("{} fails on this graph{}.\n\n{}", subject, how, failure.message)};
  if (isOfFramework(result)) text.expectation = GraphHints::of(failure).expectation;
  if (isOfFramework(result) && failure.kind == FailureKind::Hang)
    text.patienceSeconds = options.subject.workers.timeoutSeconds;
  const Program shown = publicProgram(failing.program, options);
  return form.isBrief ? writeBriefRepro(shown, form.target, text).value_or("")
                      : writeRepro(shown, form.target, text);
}

void writeReproFiles(const FailingProgram& failing, ScriptForm form, const MinifyOptions& options,
                     const Workspace& workspace, MinifyResult& result) {
  const Program shown = publicProgram(failing.program, options);
  // Only a confirmed failure has shown which variables it needs.
  if (result.status != MinifyResult::Status::Confirmed) form.target = withoutPrivateVariables(form.target);
  result.files.clear();
  const auto add = [&](const char* name) { return workspace.pathOf(result.files.emplace_back(name)); };
  writeFileAtomically(add("repro.py"), reproScript(failing, form, result, options));
  if (shown.isHlo()) writeFileAtomically(add("repro.hlo"), writeHlo(shown.graph));
  if (result.status != MinifyResult::Status::Running) {
    tellWhatStays(shown, form.target, options);
    if (result.backend == "builtin") writeFileAtomically(add("graph.json"), writeGraphJson(shown.graph));
    if (!isOfFramework(result)) writeSafetensors(add("inputs.safetensors"), shown.inputTensors());
    try {
      const std::string picture = drawSvg(shown.graph);
      writeFileAtomically(add("repro.svg"), picture);
    } catch (const Error& error) {
      options.onNews(fmt::format("there is no picture: {}", error.what()));
    }
  }
  const std::string path = add("repro.json");
  Json document = workspace.recordOf(result.toJson());
  const Failure failure = withPublicWords(failing, options);
  document.set("signature", failure.signature).set("message", failure.message);
  writeFileAtomically(path, document.dump() + "\n");
}

}  // namespace reprokit::minifier
