#include "tests/backends/target.h"

#include <algorithm>

#include "compiler/runtime/device.h"
#include "formats/dump.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {

CompileOptions optionsForTarget() {
  if (!contains(fileNameOf(ownExecutablePath()), "gpu")) return {.target = CompileTarget::Cpu};
  try {
    static const auto gpu = runtime::makeGpu({});
  } catch (const MachineError& error) {
    skipSuite(error.what());
  }
  return {.target = CompileTarget::Cuda};
}

std::vector<CompileOptions> optionsForEachGeneration() {
  std::vector<CompileOptions> all{optionsForTarget()};
  if (all[0].target == CompileTarget::Cuda && runtime::makeGpu({})->planOptions().hopper)
    all.push_back({.target = CompileTarget::Cuda, .capability = 80});
  return all;
}

CompileReport compileText(const std::string& text, const CompileOptions& options) {
  return compile(parseGraph(text), options);
}

std::string fx(const std::string& inputs, const std::string& body) {
  return fmt::format("class Graph(torch.nn.Module):\n    def forward(self, {}):\n{}", inputs, body);
}

std::string aten(const std::string& name, const std::string& call) {
  return fmt::format("        {} = torch.ops.aten.{}\n", name, call);
}

bool allMatch(const CompileReport& report) {
  for (const OutputCheck& check : report.checks)
    if (check.comparison.verdict != Comparison::Verdict::Match)
      MESSAGE(check.name, ": ", check.comparison.explanation);
  return !report.checks.empty() && std::ranges::all_of(report.checks, [](const OutputCheck& check) {
    return check.comparison.verdict == Comparison::Verdict::Match;
  });
}

int64_t kernelsOnGpu(const std::string& text, const std::string& pattern) {
  return std::ranges::count(planKernels(parseGraph(text)), pattern, &KernelSummary::pattern);
}

std::string mismatchesOf(const CompileReport& report) {
  std::string text;
  for (const OutputCheck& check : report.checks)
    if (check.comparison.verdict == Comparison::Verdict::Mismatch)
      text += fmt::format("{}: {}\n", check.name, check.comparison.explanation);
  return text;
}

}  // namespace reprokit::testing
