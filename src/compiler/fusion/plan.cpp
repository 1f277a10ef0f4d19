#include "compiler/fusion/plan.h"

#include <array>

#include "compiler/fusion/routines.h"
#include "support/text.h"

namespace reprokit::fusion {
namespace {

void printSteps(const Steps& steps, const Plan& plan, const std::string& indent, std::string& text) {
  const auto names = [&](const std::vector<BufferId>& buffers) {
    return join(buffers, ", ",
                [&](BufferId id) { return fmt::format("b{}:{}", id, plan.buffers[id].type.str()); });
  };
  for (const Step& step : steps) {
    const BufferUse use = buffersOf(step, plan);
    const std::string origins = join(step.origins, " ", [](const auto& origin) { return origin->name; });
    text += fmt::format("{}{}{}{}({}){}{}\n", indent, names(use.written), use.written.empty() ? "" : " = ",
                        labelOf(step), names(use.read), origins.empty() ? "" : "  # ",
                        replaceAll(printable(origins), "\n", " "));
    for (const Steps* nested : nestedSteps(step)) {
      text += indent + "  region:\n";
      printSteps(*nested, plan, indent + "    ", text);
    }
  }
}

// Tiles that a bias hides are counted, since only the run shows which they are.
double arithmeticOfRoutine(const Kernel& kernel) {
  using enum prims::Routine::Kind;
  const auto over = [&](int first, int last) {
    return static_cast<double>(
        elementCount({kernel.extents.begin() + first, kernel.extents.begin() + last + 1}));
  };
  const prims::Routine& routine = kernel.routine;
  if (!routine.usesTensorCores()) return 0;
  if (routine.kind == RowGroups || routine.kind == DepthGroups) return 2 * over(kRow, kDepth);
  const int products = routine.kind == Attention ? 2 : routine.kind == QueryGradient ? 3 : 4;
  return (routine.attention.causal ? 1 : 2) * products * over(attending::kSample, attending::kFeature);
}

}  // namespace

std::vector<const Steps*> nestedSteps(const Step& step) {
  if (const auto* loop = std::get_if<Loop>(&step.action)) return {&loop->condition, &loop->body};
  std::vector<const Steps*> nested;
  if (const auto* branch = std::get_if<Branch>(&step.action))
    for (const Steps& steps : branch->branches) nested.push_back(&steps);
  return nested;
}

void forEachStep(const Steps& steps, const std::function<void(const Step&)>& visit) {
  for (const Step& step : steps) {
    visit(step);
    for (const Steps* nested : nestedSteps(step)) forEachStep(*nested, visit);
  }
}

BufferUse buffersOf(const Step& step, const Plan& plan) {
  BufferUse use;
  if (const auto* launch = std::get_if<Launch>(&step.action)) {
    for (size_t i = 0; i < launch->arguments.size(); ++i)
      (plan.kernels[launch->kernel].arguments[i].written ? use.written : use.read)
          .push_back(launch->arguments[i]);
  } else if (const auto* matmul = std::get_if<Matmul>(&step.action)) {
    use = {{matmul->left.buffer, matmul->right.buffer}, {matmul->result}};
    if (matmul->bias != kNoBuffer) use.read.push_back(matmul->bias);
  } else if (const auto* convolution = std::get_if<Convolution>(&step.action)) {
    use = {{convolution->input, convolution->kernel}, {convolution->result}};
  } else if (const auto* copy = std::get_if<CopyBuffer>(&step.action)) {
    use = {{copy->from}, {copy->to}};
  } else if (const auto* loop = std::get_if<Loop>(&step.action)) {
    use.read = {loop->goOn};
  } else {
    use.read = {std::get<Branch>(step.action).index};
  }
  return use;
}

std::string kernelName(int index) { return fmt::format("kernel_{}", index); }

std::string labelOf(const Step& step) {
  constexpr std::array kLabels{"", "matmul", "convolution", "copy", "while", "case"};
  const auto* launch = std::get_if<Launch>(&step.action);
  return launch != nullptr ? kernelName(launch->kernel) : kLabels[step.action.index()];
}

double arithmeticOf(const Step& step, const Plan& plan) {
  const auto count = [](const Shape& shape) { return static_cast<double>(elementCount(shape)); };
  if (const auto* matmul = std::get_if<Matmul>(&step.action))
    return 2 * count({matmul->batch, matmul->rows, matmul->columns, matmul->depth});
  if (const auto* convolution = std::get_if<Convolution>(&step.action))
    return 2 * count(convolution->resultShape) * count(convolution->kernelShape) /
           static_cast<double>(convolution->kernelShape[0]);
  const auto* launch = std::get_if<Launch>(&step.action);
  if (launch == nullptr) return 0;
  const Kernel& kernel = plan.kernels[launch->kernel];
  if (kernel.kind == Kernel::Kind::Routine) return arithmeticOfRoutine(kernel);
  return kernel.kind == Kernel::Kind::Product ? 2 * count(kernel.extents) : 0;
}

double bytesMovedBy(const Step& step, const Plan& plan) {
  if (const auto* launch = std::get_if<Launch>(&step.action))
    return plan.kernels[launch->kernel].bytesMoved();
  const BufferUse use = buffersOf(step, plan);
  double bytes = 0;
  for (const auto* list : {&use.read, &use.written})
    for (const BufferId id : *list) bytes += static_cast<double>(plan.buffers[id].type.bytes());
  return bytes;
}

std::string print(const Plan& plan) {
  const auto names = [](const std::vector<BufferId>& buffers) {
    return join(buffers, ", ", [](BufferId id) { return fmt::format("b{}", id); });
  };
  std::string text =
      fmt::format("parameters {}\ntemporaries in {} bytes\n\n", names(plan.parameters), plan.arenaBytes);
  printSteps(plan.steps, plan, "", text);
  text += fmt::format("return {}\n", join(plan.results, ", ", [](const PlanResult& result) {
                        return fmt::format("b{}", result.buffer);
                      }));
  for (size_t i = 0; i < plan.kernels.size(); ++i)
    text += fmt::format("\n{}: {}", kernelName(static_cast<int>(i)), plan.kernels[i].str());
  return text;
}

}  // namespace reprokit::fusion
