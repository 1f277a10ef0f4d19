#include "compiler/pipeline/kernel_summary.h"

#include <algorithm>
#include <map>

#include "compiler/fusion/plan.h"
#include "compiler/lowering/lower.h"

namespace reprokit {
namespace {

using namespace fusion;

std::string patternOf(const Kernel& kernel) {
  switch (kernel.kind) {
    case Kernel::Kind::Loop: return kernel.extents[kInner] > 1 ? "reduction" : "elementwise";
    case Kernel::Kind::Scatter: return "scatter";
    case Kernel::Kind::Scan: return "scan";
    case Kernel::Kind::Product: return "product";
    case Kernel::Kind::Routine: break;
  }
  return std::string(kernel.routine.name());
}

KernelSummary::Kind kindOf(const Step& step) {
  if (std::holds_alternative<Launch>(step.action)) return KernelSummary::Kind::Kernel;
  if (std::holds_alternative<CopyBuffer>(step.action)) return KernelSummary::Kind::Copy;
  return nestedSteps(step).empty() ? KernelSummary::Kind::LibraryCall : KernelSummary::Kind::ControlFlow;
}

class Summarizer {
 public:
  explicit Summarizer(const Plan& plan) : plan_(plan) { walk(plan.steps, -1); }

  std::vector<KernelSummary> summaries;

 private:
  void walk(const Steps& steps, int parent) {
    for (const Step& step : steps) {
      const int position = static_cast<int>(summaries.size());
      KernelSummary summary{.kind = kindOf(step),
                            .label = labelOf(step),
                            .sources = step.origins,
                            .parent = parent,
                            .bytesMoved = bytesMovedBy(step, plan_),
                            .operations = arithmeticOf(step, plan_)};
      if (const auto* launch = std::get_if<Launch>(&step.action))
        summary.pattern = patternOf(plan_.kernels[launch->kernel]);
      const BufferUse use = buffersOf(step, plan_);
      for (const auto* buffers : {&use.read, &use.written})
        for (const BufferId id : *buffers)
          if (const auto writer = writers_.find(id);
              writer != writers_.end() && std::ranges::count(summary.producers, writer->second) == 0)
            summary.producers.push_back(writer->second);
      for (const BufferId id : use.written) {
        if (plan_.buffers[id].kind == Buffer::Kind::Trap) continue;
        writers_[id] = position;
        summary.results.push_back(plan_.buffers[id].type);
      }
      summaries.push_back(std::move(summary));
      for (const Steps* nested : nestedSteps(step)) walk(*nested, position);
    }
  }

  const Plan& plan_;
  std::map<BufferId, int> writers_;
};

}  // namespace

std::vector<KernelSummary> summarizeSteps(const Plan& plan) { return Summarizer(plan).summaries; }

std::vector<KernelSummary> planKernels(const Graph& graph) {
  return summarizeSteps(
      makePlan(lower(graph).function,
               {.gpu = true, .matmulLibrary = true, .convolutionLibrary = true, .ampere = true}));
}

}  // namespace reprokit
