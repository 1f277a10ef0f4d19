// Brings grouped products into the form that their kernel takes.
#include "compiler/fusion/layouts.h"
#include "compiler/fusion/routines.h"
#include "compiler/fusion/shortcuts.h"
#include "compiler/prims/grouped_products.h"
#include "compiler/prims/shaping.h"

namespace reprokit::fusion {

using namespace prims;
using namespace grouping;

Value groupedProductInKernel(const Shortcut& shortcut, const Values& operands, DType dtype,
                             const PlanOptions& options) {
  const Value left = operands[0];
  const Value right = operands[1];
  const Value ends = operands[2];
  const bool cutsRows = shortcut.kind == Shortcut::Kind::RowGroups;
  const int64_t columns = right.size(-1);
  if (!usesTensorCores(left.dtype(), options) || (dtype != left.dtype() && dtype != DType::F32) ||
      columns % kHalvesPerCopy != 0 || left.size(cutsRows ? 1 : 0) % kHalvesPerCopy != 0)
    return {};
  Builder& builder = left.builder();
  Routine routine{.copiedOperands = kStart, .tile = {2 * kRowsPerTeam, 128, 3}, .hopper = options.hopper};
  if (options.hopper && columns > 128) routine.tile = {2 * kRowsPerTeam, 256, 4};
  if (!cutsRows) {
    routine.kind = Routine::Kind::DepthGroups;
    routine.variables = {{kDepth, kRow}, {kDepth, kColumn}, {kPart}, {kPart}, {kPart, kRow, kColumn}};
    const Value starts = padAxis(ends, builder.integer(DType::I32, 0), 0, 1, -1);
    return builder.add(Op::Routine, {moveAxis(left, 0, 1), right, starts, ends}, routine,
                       {dtype, {ends.size(0), left.size(0), columns}});
  }
  // Weights are read in whichever way they lie.
  const bool depthIsInnermost = Layouts(builder.function()).order(right.id()).back() == 1;
  routine.kind = Routine::Kind::RowGroups;
  routine.variables = {
      {kRow, kDepth}, depthIsInnermost ? Dims{kBatch, kColumn, kDepth} : Dims{kBatch, kDepth, kColumn},
      {kPart},        {kPart},
      {kPart},        {kRow, kColumn}};
  const GroupTiles tiles(ends, left.size(0), routine.tile.rows);
  return builder.add(
      Op::Routine,
      {left, depthIsInnermost ? moveAxis(right, 1, 2) : right, tiles.start, tiles.end, tiles.group}, routine,
      {dtype, {left.size(0), columns}});
}

}  // namespace reprokit::fusion
