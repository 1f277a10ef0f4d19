// makePlan: legalize, arrange memory, choose roles, group, then turn each group into steps.
#include <algorithm>
#include <unordered_map>

#include "compiler/fusion/arena.h"
#include "compiler/fusion/kernels.h"
#include "compiler/fusion/legalize.h"
#include "compiler/fusion/memory_operands.h"
#include "support/parallel.h"

namespace reprokit::fusion {
namespace {

using namespace prims;
using Buffers = std::vector<BufferId>;

// What all the regions of one plan add to.
struct PlanUnderWay {
  BufferId addBuffer(Buffer buffer) {
    plan.buffers.push_back(std::move(buffer));
    return static_cast<BufferId>(plan.buffers.size() - 1);
  }

  const PlanOptions& options;
  Plan plan;
  std::unordered_map<std::string, int> kernelIds;
};

class RegionPlanner {
 public:
  RegionPlanner(PlanUnderWay& shared, const Function& legal, const Buffers& parameters,
                RegionKind kind = RegionKind::Inner)
      : shared_(shared),
        function_(arrangeMemory(legal, shared.options, kind)),
        layouts_(function_),
        roles_(assignRoles(function_, shared.options)),
        buffers_(function_.size(), kNoBuffer) {
    for (size_t i = 0; i < parameters.size(); ++i) buffers_[function_.parameters[i]] = parameters[i];
    if (kind == RegionKind::Whole) updateInPlace();
    planGroups();
    for (const ValueId result : function_.results) results.push_back(bufferOf(result));
  }

  Dims stridesOf(size_t result) const {
    return *stridesOfResult(function_, layouts_, function_.results[result]);
  }

  Steps steps;
  Buffers results;

 private:
  // A cache that only gets some new entries stays where it is.
  void updateInPlace() {
    std::vector<int> readers(function_.size());
    for (const Instruction& instruction : function_.instructions)
      for (const ValueId operand : instruction.operands) ++readers[operand];
    for (const ValueId result : function_.results) ++readers[result];
    for (ValueId id = 0; id < function_.size(); ++id) {
      if (function_[id].op != Op::Scatter || function_[id].as<Indexing>().combiner != Combiner::Replace)
        continue;
      ValueId target = function_[id].operands[0];
      while (function_[target].op == Op::Reshape && readers[target] == 1)
        target = function_[target].operands[0];
      if (function_[target].op != Op::Parameter || readers[target] > 1 ||
          std::ranges::count(shared_.options.mutatedParameters, function_[target].as<Position>().value) == 0)
        continue;
      buffers_[id] = buffers_[target];
      shared_.plan.writesToParameters = true;
    }
  }

  void planGroups() {
    const Analysis analysis{function_, layouts_, roles_};
    // Layouts fill in lazily, which threads must not race for.
    if (function_.size() > 0) layouts_.order(function_.size() - 1);
    const Grouping grouping = formGroups(analysis, shared_.options);
    std::vector<std::vector<TracedKernel>> kernels(grouping.groups.size());
    std::vector<std::vector<std::string>> texts(kernels.size());
    constexpr int64_t kGroupsPerTask = 64;
    parallelRanges(static_cast<int64_t>(kernels.size()), kGroupsPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        kernels[i] = traceKernels(analysis, grouping.groups[i], grouping.stored, shared_.options);
        for (const TracedKernel& traced : kernels[i]) texts[i].push_back(traced.kernel.str());
      }
    });
    for (size_t i = 0; i < kernels.size(); ++i) {
      // A Scatter's first kernel copies its operand.
      const ValueId first = grouping.groups[i].members[0];
      const bool isInPlace = function_[first].op == Op::Scatter && buffers_[first] != kNoBuffer;
      for (size_t j = isInPlace ? 1 : 0; j < kernels[i].size(); ++j)
        launch(std::move(kernels[i][j]), std::move(texts[i][j]));
      if (kernels[i].empty()) planWithoutKernel(first);
    }
  }

  BufferId bufferOf(ValueId view) {
    const ValueId id = baseOf(function_, view);
    const Instruction& instruction = function_[id];
    if (buffers_[id] != kNoBuffer) return buffers_[id];
    if (instruction.op == Op::Result)
      return controlResults_.at(instruction.operands[0]).at(instruction.as<Position>().value);
    if (instruction.op != Op::Constant) return buffers_[id] = temporary(instruction.type);
    return buffers_[id] =
               shared_.addBuffer({Buffer::Kind::Constant, instruction.type, instruction.as<Tensor>()});
  }

  BufferId temporary(const TensorType& type) { return shared_.addBuffer({Buffer::Kind::Temporary, type}); }

  BufferId trapOf(ValueId check) {
    const auto [entry, isNew] = traps_.try_emplace(check);
    if (!isNew) return entry->second;
    std::vector<Instruction>& checks = shared_.plan.checks;
    checks.push_back(function_[check]);
    return entry->second = shared_.addBuffer(
               {Buffer::Kind::Trap, {DType::I64, {2}}, {}, static_cast<int64_t>(checks.size() - 1)});
  }

  void addStep(decltype(Step::action) action, const std::vector<ValueId>& computed) {
    Step step{std::move(action)};
    for (const ValueId id : computed) {
      const auto& origin = function_[id].origin;
      if (origin && std::ranges::find(step.origins, origin) == step.origins.end())
        step.origins.push_back(origin);
    }
    steps.push_back(std::move(step));
  }

  void launch(TracedKernel traced, std::string text) {
    const auto [entry, isNew] =
        shared_.kernelIds.try_emplace(std::move(text), static_cast<int>(shared_.plan.kernels.size()));
    if (isNew) shared_.plan.kernels.push_back(std::move(traced.kernel));
    Launch call{entry->second};
    for (size_t i = 0; i < traced.values.size(); ++i)
      call.arguments.push_back(traced.isTrap[i] ? trapOf(traced.values[i]) : bufferOf(traced.values[i]));
    addStep(std::move(call), traced.computed);
  }

  void planWithoutKernel(ValueId id) {
    const Instruction& instruction = function_[id];
    const std::vector<ValueId>& operands = instruction.operands;
    if (instruction.op == Op::Dot) planMatmul(id);
    if (instruction.op == Op::While) planLoop(id);
    if (instruction.op == Op::Case) planBranch(id);
    if (instruction.op == Op::Convolution)
      addStep(Convolution{instruction.type.dtype, function_[operands[0]].type.shape,
                          function_[operands[1]].type.shape, instruction.type.shape, instruction.as<Window>(),
                          bufferOf(operands[0]), bufferOf(operands[1]), bufferOf(id)},
              {id});
  }

  void planMatmul(ValueId id) {
    const Instruction& dot = function_[id];
    const ProductSpace space(function_, dot.operands, dot.as<Contraction>());
    const auto matrices = [&](size_t index) {
      std::optional<Matrices> found = asMatrices(layouts_, dot.operands[index], space, index == 0);
      if (!found) throw InternalError("an operand of a matrix product is not in memory as a matrix");
      found->buffer = bufferOf(dot.operands[index]);
      return *found;
    };
    const Dims& size = space.extents;
    addStep(Matmul{function_[dot.operands[0]].type.dtype, dot.type.dtype, size[kBatch], size[kRow],
                   size[kColumn], size[kDepth], matrices(0), matrices(1),
                   dot.operands.size() > 2 ? bufferOf(dot.operands[2]) : kNoBuffer, bufferOf(id)},
            {id});
  }

  void copyAll(const Buffers& from, const Buffers& to, ValueId cause, Steps& into) const {
    for (size_t i = 0; i < from.size(); ++i) {
      if (from[i] == to[i] || shared_.plan.buffers[to[i]].type.bytes() == 0) continue;
      Step& step = into.emplace_back(Step{CopyBuffer{from[i], to[i]}});
      if (function_[cause].origin) step.origins = {function_[cause].origin};
    }
  }

  void planLoop(ValueId id) {
    const Instruction& loop = function_[id];
    const Function& body = *loop.as<Regions>().functions[1];
    Buffers initial;
    Buffers& state = controlResults_[id];
    for (size_t i = 0; i < loop.operands.size(); ++i) {
      initial.push_back(bufferOf(loop.operands[i]));
      state.push_back(body.results[i] == body.parameters[i] ? initial[i]
                                                            : temporary(function_[loop.operands[i]].type));
    }
    copyAll(initial, state, id, steps);
    RegionPlanner condition(shared_, *loop.as<Regions>().functions[0], state);
    RegionPlanner round(shared_, body, state, RegionKind::LoopBody);
    copyAll(round.results, state, id, round.steps);
    addStep(Loop{std::move(condition.steps), condition.results[0], std::move(round.steps)}, {id});
  }

  void planBranch(ValueId id) {
    const Instruction& choice = function_[id];
    const auto& functions = choice.as<Regions>().functions;
    Buffers arguments;
    for (size_t i = 1; i < choice.operands.size(); ++i) arguments.push_back(bufferOf(choice.operands[i]));
    Buffers& merged = controlResults_[id];
    for (const TensorType& type : functions[0]->typesOf(functions[0]->results))
      merged.push_back(temporary(type));
    Branch branch{bufferOf(choice.operands[0])};
    for (const auto& function : functions) {
      RegionPlanner region(shared_, *function, arguments);
      copyAll(region.results, merged, id, region.steps);
      branch.branches.push_back(std::move(region.steps));
    }
    addStep(std::move(branch), {id});
  }

  PlanUnderWay& shared_;
  const Function function_;
  const Layouts layouts_;
  const Roles roles_;
  Buffers buffers_;
  std::unordered_map<ValueId, BufferId> traps_;
  std::unordered_map<ValueId, Buffers> controlResults_;
};

}  // namespace

Plan makePlan(const Function& function, const PlanOptions& options) {
  PlanUnderWay shared{options};
  Buffers parameters;
  for (const TensorType& type : function.typesOf(function.parameters))
    parameters.push_back(shared.addBuffer({Buffer::Kind::Parameter, type}));
  RegionPlanner top(shared, legalize(function, options), parameters, RegionKind::Whole);
  Plan plan = std::move(shared.plan);
  plan.steps = std::move(top.steps);
  plan.parameters = parameters;
  for (size_t i = 0; i < top.results.size(); ++i)
    plan.results.push_back({top.results[i], function[function.results[i]].type, top.stridesOf(i)});
  assignOffsets(plan);
  return plan;
}

}  // namespace reprokit::fusion
