// A product whose rows or depth are cut into groups. A block computes one tile of one part.
#include "compiler/codegen/schedules.h"
#include "compiler/codegen/tensor_cores.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;
using namespace grouping;

bool cutsRows(const Kernel& kernel) { return kernel.routine.kind == prims::Routine::Kind::RowGroups; }

// Parts, tiles of rows, and tiles of columns.
Shape blocksOf(const Kernel& kernel) {
  return {kernel.extents[kPart],
          cutsRows(kernel) ? 1 : ceilDivide(kernel.extents[kRow], kernel.routine.tile.rows),
          ceilDivide(kernel.extents[kColumn], kernel.routine.tile.columns)};
}

int stageBytes(const prims::Routine::Tile& tile) {
  return SharedMatrix::bytes(tile.rows + tile.columns, kTileDepth);
}

class GroupedProductEmitter {
 public:
  GroupedProductEmitter(IrWriter& ir, PointEmitter& points, const Kernel& kernel)
      : ir_(ir),
        points_(points),
        kernel_(kernel),
        tile_(kernel.routine.tile),
        cores_(ir, points, kernel),
        cut_(cutsRows(kernel) ? kRow : kDepth) {
    const Shape blocks = blocksOf(kernel);
    Coordinates block = delinearize(points.bind(ir.blockIndex(), elementCount(blocks)), blocks, {0, 1, 2});
    for (size_t i = 0; i < block.size(); ++i) block[i] = points.bind(points.valueOf(block[i]), blocks[i]);
    corner_ = {0, block[1] * tile_.rows, block[2] * tile_.columns, 0, block[0]};
  }

  void emit() {
    Batch part{{{corner_}}};
    const auto read = [&](Operand operand) { return points_.evaluate(part, kernel_.inputs[operand])[0]; };
    Value* length = ir_.CreateSub(read(kEnd), read(kStart));
    const int64_t mostSteps = ceilDivide(kernel_.extents[kDepth], kTileDepth);
    Value* steps =
        ir_.CreateUDiv(ir_.CreateAdd(length, ir_.getInt32(kTileDepth - 1)), ir_.getInt32(kTileDepth));
    corner_[cut_] = points_.bind(read(kStart), kernel_.extents[cut_] + 1);
    end_ = read(kEnd);
    if (cut_ == kRow) {
      corner_[kBatch] = points_.bind(read(kGroupOfPart), kernel_.extents[kBatch] + 1);
      // The rows past the last group are zeros.
      steps = ir_.CreateSelect(points_.isBelow(corner_[kBatch], kernel_.extents[kBatch]),
                               ir_.getInt32(mostSteps), ir_.getInt32(0));
    }
    ir_.when(cut_ == kRow ? ir_.CreateIsNotNull(length) : nullptr, [&] { multiply(steps, mostSteps); });
  }

 private:
  bool sumsOverRows(Operand operand) const { return kernel_.routine.variables[operand].back() != kDepth; }

  SharedMatrix matrixOf(Operand operand, const IndexExpr& stage) const {
    const IndexExpr start =
        stage * stageBytes(tile_) + (operand == kLeft ? 0 : SharedMatrix::bytes(tile_.rows, kTileDepth));
    return {start,
            sumsOverRows(operand) ? kTileDepth
            : operand == kLeft    ? tile_.rows
                                  : tile_.columns,
            sumsOverRows(operand)};
  }

  Value* exists(const Coordinates& at, int variable) {
    return variable == cut_ ? ir_.CreateICmpSLT(points_.valueOf(at[variable]), end_)
                            : points_.isBelow(at[variable], kernel_.extents[variable]);
  }

  TensorCores::Place placeOf(int argument, const IndexExpr& position, const Coordinates& at, int first,
                             int second) {
    return {points_.address(argument, position.substitute(at)),
            points_.both(exists(at, first), exists(at, second))};
  }

  void fetch(Operand operand, const IndexExpr& step, const IndexExpr& stage) {
    const Scalar& load = kernel_.scalars[kernel_.inputs[operand]];
    const int side = operand == kLeft ? kRow : kColumn;
    const bool overRows = sumsOverRows(operand);
    const int columns = !overRows ? kTileDepth : operand == kLeft ? tile_.rows : tile_.columns;
    cores_.copy(matrixOf(operand, stage), columns, [&](const IndexExpr& row, const IndexExpr& column) {
      Coordinates at = corner_;
      at[side] = at[side] + (overRows ? column : row);
      at[kDepth] = at[kDepth] + step * kTileDepth + (overRows ? row : column);
      return placeOf(load.argument, load.index, at, side, kDepth);
    });
  }

  void multiply(Value* steps, int64_t mostSteps) {
    const IrWriter::Variables sums(ir_, IrValues(tile_.columns / 2, ir_.real(0)));
    Coordinates ofTeam = corner_;
    ofTeam[kRow] = ofTeam[kRow] + cores_.firstRowOfTeam();
    // A group's last tile often has only a few.
    Value* hasRows = exists(ofTeam, kRow);
    cores_.pipeline(
        ir_.getInt32(0), steps, mostSteps,
        [&](const IndexExpr& step, const IndexExpr& stage) {
          for (const Operand operand : {kLeft, kRight}) fetch(operand, step, stage);
        },
        [&](const IndexExpr& /*step*/, const IndexExpr& stage, const TensorCores::Work& fetchNext) {
          ir_.when(hasRows, [&] {
            points_.scoped([&] {
              sums.set(cores_.multiply(sums.get(), matrixOf(kLeft, stage), matrixOf(kRight, stage),
                                       tile_.columns, kTileDepth, fetchNext));
            });
          });
          if (hasRows != nullptr) ir_.when(ir_.CreateNot(hasRows), fetchNext);
        });
    const Store& store = kernel_.stores[0];
    cores_.store(sums.get(), kernel_.arguments[store.argument].dtype, [&](int half, const IndexExpr& column) {
      Coordinates at = corner_;
      at[kRow] = at[kRow] + cores_.rowOf(half);
      at[kColumn] = at[kColumn] + column;
      return placeOf(store.argument, store.position, at, kRow, kColumn);
    });
  }

  IrWriter& ir_;
  PointEmitter& points_;
  const Kernel& kernel_;
  const prims::Routine::Tile tile_;
  TensorCores cores_;
  // The variable that the groups cut, and where this block's part of it ends.
  const int cut_;
  Value* end_ = nullptr;
  // Where the block starts, for each variable.
  Coordinates corner_;
};

}  // namespace

LaunchShape groupedProductLaunchShape(const Kernel& kernel) {
  return {elementCount(blocksOf(kernel)), TensorCores::threadsFor(kernel.routine),
          kernel.routine.tile.stages * stageBytes(kernel.routine.tile)};
}

void emitGroupedProductKernel(IrWriter& ir, PointEmitter& points, const Kernel& kernel) {
  GroupedProductEmitter(ir, points, kernel).emit();
}

}  // namespace reprokit::codegen
