#include "compiler/fusion/kernels.h"

#include <algorithm>

#include "compiler/fusion/memory_operands.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

TracedKernel traceLoop(const Analysis& analysis, const Group& group, const std::vector<bool>& stored) {
  Tracer tracer(analysis, Kernel::Kind::Loop, {group.domain.outer, group.domain.inner});
  for (const ValueId member : group.members) {
    const IndexExpr position = group.domain.positionFor(analysis.function[member].type.elements());
    const ScalarId element = tracer.compute(member, analysis.layouts.coordinatesAt(member, position));
    tracer.provide(member, element);
    if (stored[member]) tracer.store(member, {.position = position, .value = element});
  }
  return tracer.finish();
}

std::vector<TracedKernel> traceScatter(const Analysis& analysis, ValueId id) {
  const Instruction& scatter = analysis.function[id];
  Tracer fill(analysis, Kernel::Kind::Loop, {scatter.type.elements(), 1});
  const IndexExpr position = fill.kernel().variable(kOuter);
  fill.store(id, {.position = position,
                  .value = fill.read(scatter.operands[0], analysis.layouts.coordinatesAt(id, position))});

  const TensorType& updates = analysis.function[scatter.operands[1]].type;
  Tracer update(analysis, Kernel::Kind::Scatter, {updates.elements(), 1});
  const Coordinates coordinates =
      delinearize(update.kernel().variable(kOuter), updates.shape, rowMajor(updates.rank()));
  const Tracer::Target target = update.targetOf(id, coordinates);
  update.store(id, {.position = analysis.layouts.positionOf(id, target.coordinates),
                    .value = update.read(scatter.operands[1], coordinates),
                    .mask = target.inside,
                    .combiner = scatter.as<Indexing>().combiner});
  return {fill.finish(), update.finish()};
}

TracedKernel traceScan(const Analysis& analysis, ValueId id) {
  const Instruction& scan = analysis.function[id];
  const auto& [combiner, axes] = scan.as<ReduceAxes>();
  const int64_t length = scan.type.shape[axes[0]];
  Tracer tracer(analysis, Kernel::Kind::Scan, {scan.type.elements() / length, length});
  Dims others = analysis.layouts.order(id);
  std::erase(others, axes[0]);
  Coordinates coordinates = delinearize(tracer.kernel().variable(kOuter), scan.type.shape, others);
  coordinates[axes[0]] = tracer.kernel().variable(kInner);
  tracer.store(id, {.position = analysis.layouts.positionOf(id, coordinates),
                    .value = tracer.reduce(combiner, tracer.read(scan.operands[0], coordinates))});
  return tracer.finish();
}

TracedKernel traceProduct(const Analysis& analysis, ValueId id) {
  const Instruction& dot = analysis.function[id];
  const ProductSpace space(analysis.function, dot.operands, dot.as<Contraction>());
  Tracer tracer(analysis, Kernel::Kind::Product, space.extents);
  Kernel& kernel = tracer.kernel();
  kernel.inputs = {tracer.read(dot.operands[0], space.left), tracer.read(dot.operands[1], space.right)};
  const IndexExpr row = kernel.variable(kBatch) * space.extents[kRow] + kernel.variable(kRow);
  tracer.store(
      id, {.position = row * space.extents[kColumn] + kernel.variable(kColumn), .value = kernel.inputs[0]});
  return tracer.finish();
}

TracedKernel traceRoutine(const Analysis& analysis, ValueId id) {
  const Function& function = analysis.function;
  const auto& routine = function[id].as<Routine>();
  std::vector<ValueId> values = function[id].operands;
  values.push_back(id);
  if (analysis.roles.secondResults.contains(id)) values.push_back(analysis.roles.secondResults.at(id));
  Dims extents;
  for (size_t i = 0; i < values.size(); ++i)
    for (size_t axis = 0; axis < routine.variables[i].size(); ++axis) {
      extents.resize(std::max<size_t>(extents.size(), routine.variables[i][axis] + 1), 1);
      extents[routine.variables[i][axis]] = function[values[i]].type.shape[axis];
    }
  Tracer tracer(analysis, Kernel::Kind::Routine, extents);
  Kernel& kernel = tracer.kernel();
  kernel.routine = routine;
  for (size_t i = 0; i < values.size(); ++i) {
    Coordinates place;
    for (const int64_t variable : routine.variables[i])
      place.push_back(kernel.variable(static_cast<int>(variable)));
    if (values[i] < id)
      kernel.inputs.push_back(tracer.read(values[i], place));
    else
      tracer.store(values[i],
                   {.position = analysis.layouts.positionOf(values[i], place), .value = kernel.inputs[0]});
  }
  return tracer.finish();
}

}  // namespace

std::vector<TracedKernel> traceKernels(const Analysis& analysis, const Group& group,
                                       const std::vector<bool>& stored, const PlanOptions& options) {
  const ValueId id = group.members[0];
  const Instruction& instruction = analysis.function[id];
  if (analysis.roles.role[id] == Role::Fusible) {
    // A part of a concatenation that a slice cuts away is computed by nobody.
    if (std::ranges::none_of(group.members, [&](ValueId member) { return stored[member]; })) return {};
    return {traceLoop(analysis, group, stored)};
  }
  if (instruction.op == Op::Scatter) return traceScatter(analysis, id);
  if (instruction.op == Op::Scan) return {traceScan(analysis, id)};
  if (instruction.op == Op::Routine) return {traceRoutine(analysis, id)};
  if (instruction.op == Op::Dot && !readsOperandsFromMemory(analysis.function, instruction, options))
    return {traceProduct(analysis, id)};
  return {};
}

}  // namespace reprokit::fusion
