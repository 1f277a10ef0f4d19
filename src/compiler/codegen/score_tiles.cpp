#include "compiler/codegen/score_tiles.h"

#include <cmath>

#include "compiler/codegen/scalar_ops.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;
using namespace attending;

// A gradient's bias is an input, and so may be dense. It goes through shared memory if there is room, and if
// it lies in whole pieces along the keys.
bool copiesBias(const Kernel& kernel) {
  const Scalar& bias = kernel.scalars[kernel.inputs[kBias]];
  if (kernel.routine.kind == prims::Routine::Kind::Attention || !kernel.routine.hopper ||
      bias.kind != Scalar::Kind::Load || !isHalf(bias.dtype))
    return false;
  const int key = kernel.routine.kind == prims::Routine::Kind::KeyGradient ? kScoreRow : kScoreColumn;
  return kernel.extents[key] % kHalvesPerCopy == 0 && liesInPieces(bias.index, kernel.variable(key), key);
}

}  // namespace

ScoreTiles::Sizes::Sizes(const Kernel& kernel) : width(static_cast<int>(kernel.extents[kFeature])) {
  // The sums of two gradients that are any wider do not fit the registers.
  constexpr int kWidestPair = 128;
  const prims::Routine& routine = kernel.routine;
  sliceWidth = routine.kind == prims::Routine::Kind::KeyGradient ? std::min(width, kWidestPair) : width;
  slices = static_cast<int>(ceilDivide(width, sliceWidth));
  ownMatrix = SharedMatrix::bytes(routine.tile.rows, width);
  otherMatrix = SharedMatrix::bytes(routine.tile.columns, slices * sliceWidth);
  own = (routine.kind == prims::Routine::Kind::Attention ? 1 : 2) * ownMatrix;
  biasMatrix = copiesBias(kernel) ? SharedMatrix::bytes(routine.tile.rows, routine.tile.columns) : 0;
  stage = 2 * otherMatrix + biasMatrix;
}

LaunchShape ScoreTiles::launchShape(const Kernel& kernel) {
  const Sizes sizes(kernel);
  return {kernel.extents[kSample] * kernel.extents[kHead] * kernel.extents[kRowTile] * sizes.slices,
          TensorCores::threadsFor(kernel.routine), sizes.own + kernel.routine.tile.stages * sizes.stage,
          kernel.routine.hopper && sizes.width <= 128 ? 2 : 1};
}

ScoreTiles::ScoreTiles(IrWriter& ir, PointEmitter& points, const Kernel& kernel)
    : ir_(ir),
      points_(points),
      kernel_(kernel),
      routine_(kernel.routine),
      sizes_(kernel),
      cores_(ir, points, kernel) {
  const int64_t rowTiles = kernel.extents[kRowTile];
  const bool isUneven = routine_.attention.causal || !isConstant(kEndTile);
  const Coordinates block =
      delinearize(points.bind(ir.blockIndex(), launchShape(kernel).blocks),
                  {kernel.extents[kSample], kernel.extents[kHead], rowTiles, sizes_.slices},
                  isUneven ? Dims{2, 0, 1, 3} : Dims{0, 1, 2, 3});
  const auto once = [&](const IndexExpr& index) {
    return points.bind(points.valueOf(index), index.highest() + 1);
  };
  sample_ = once(block[0]);
  head_ = once(block[1]);
  // Under a causal mask, which most biases are, the last queries and the first keys have the most to do.
  rowTile_ = once(isTransposed() ? block[2] : IndexExpr(rowTiles - 1) - block[2]);
  firstRow_ = rowTile_ * routine_.tile.rows;
  firstFeature_ = once(block[3]) * sizes_.sliceWidth;
  const int64_t rows = kernel.extents[kScoreRow];
  for (const int half : {0, 1}) {
    const IndexExpr row = firstRow_ + cores_.rowOf(half);
    Value* inside = points.isBelow(row, rows);
    Value* value = points.valueOf(row);
    safeRows_.push_back(
        inside == nullptr
            ? row
            : points.bind(ir.CreateSelect(inside, value, IrWriter::like(value, rows - 1)), rows));
  }
}

bool ScoreTiles::isConstant(Operand operand) const {
  return kernel_.scalars[kernel_.inputs[operand]].kind == Scalar::Kind::Constant;
}

std::vector<IndexExpr> ScoreTiles::at(const IndexExpr& row, const IndexExpr& column,
                                      const IndexExpr& feature) const {
  return {sample_, head_, row, column, feature, rowTile_, 0};
}

Value* ScoreTiles::evaluateForTile(Operand operand, const IndexExpr& tile) {
  Batch batch{{{at(0, 0, 0)}}};
  batch.points[0].variables[kColumnTile] = tile;
  return points_.evaluate(batch, kernel_.inputs[operand])[0];
}

SharedMatrix ScoreTiles::otherMatrix(int index, const IndexExpr& stage) const {
  return {stage * sizes_.stage + (sizes_.own + index * sizes_.otherMatrix), routine_.tile.columns};
}

// Its rows are the queries.
SharedMatrix ScoreTiles::biasMatrix(const IndexExpr& stage) const {
  return {otherMatrix(2, stage).start, isTransposed() ? routine_.tile.columns : routine_.tile.rows,
          isTransposed()};
}

// Columns are shuffled on their way into shared memory, so that a thread has runs of eight neighbours and
// loads what goes with them as vectors. A copied bias can only shuffle whole rows.
IndexExpr ScoreTiles::shuffled(const IndexExpr& place) const {
  if (sizes_.biasMatrix > 0 && !isTransposed()) return place;
  return place / 32 * 32 + place / 2 % 4 * 8 + place / 8 % 4 * 2 + place % 2;
}

void ScoreTiles::copyBias(const IndexExpr& tile, const IndexExpr& stage) {
  const Scalar& load = kernel_.scalars[kernel_.inputs[kBias]];
  const int keys = isTransposed() ? routine_.tile.rows : routine_.tile.columns;
  cores_.copy(
      biasMatrix(stage), keys, [&](const IndexExpr& query, const IndexExpr& key) -> TensorCores::Place {
        const IndexExpr row = firstRow_ + (isTransposed() ? key : query);
        const IndexExpr column = tile * routine_.tile.columns + shuffled(isTransposed() ? query : key);
        return {points_.address(load.argument, load.index.substitute(at(row, column, 0))),
                points_.both(points_.isBelow(row, kernel_.extents[kScoreRow]),
                             points_.isBelow(column, kernel_.extents[kScoreColumn]))};
      });
}

void ScoreTiles::copy(Operand operand, const SharedMatrix& to, const IndexExpr& first) {
  const Scalar& load = kernel_.scalars[kernel_.inputs[operand]];
  const bool isOwn = operand == kRows || operand == kRowValues;
  cores_.copy(to, sizes_.width, [&](const IndexExpr& place, const IndexExpr& feature) -> TensorCores::Place {
    const IndexExpr line = first + (isOwn ? place : shuffled(place));
    return {points_.address(load.argument, load.index.substitute(at(line, line, feature))),
            points_.both(points_.isBelow(line, kernel_.extents[isOwn ? kScoreRow : kScoreColumn]),
                         points_.isBelow(feature, sizes_.width))};
  });
}

void ScoreTiles::forEachTile(const std::function<void(Tile&)>& visit) {
  const auto [rows, columns, stages] = routine_.tile;
  Value* first = evaluateForTile(kFirstTile, 0);
  Value* end = evaluateForTile(kEndTile, 0);
  if (routine_.attention.causal && isTransposed())
    first = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, first, points_.valueOf(firstRow_ / columns));
  else if (routine_.attention.causal)
    end = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end,
                                    points_.valueOf((firstRow_ + (rows - 1)) / columns + 1));
  copy(kRows, ownMatrix(0), firstRow_);
  if (routine_.kind != prims::Routine::Kind::Attention) copy(kRowValues, ownMatrix(1), firstRow_);
  cores_.pipeline(
      first, end, kernel_.extents[kColumnTile],
      [&](const IndexExpr& tile, const IndexExpr& stage) {
        copy(kColumns, otherMatrix(0, stage), tile * routine_.tile.columns);
        copy(kColumnValues, otherMatrix(1, stage), tile * routine_.tile.columns);
        if (sizes_.biasMatrix > 0) copyBias(tile, stage);
      },
      [&](const IndexExpr& number, const IndexExpr& stage, const TensorCores::Work& fetchNext) {
        Tile tile = scoreTile(number, stage, fetchNext);
        visit(tile);
      });
}

Batch ScoreTiles::pointsOf(const IndexExpr& tile) {
  Batch batch;
  for (int sum = 0; sum < routine_.tile.columns / 2; ++sum) {
    const IndexExpr column = tile * routine_.tile.columns + shuffled(cores_.columnOf(sum));
    batch.points.push_back({at(safeRows_[TensorCores::rowHalfOf(sum)], column, 0),
                            points_.isBelow(column, kernel_.extents[kScoreColumn])});
  }
  return batch;
}

ScoreTiles::Tile ScoreTiles::scoreTile(const IndexExpr& tile, const IndexExpr& stage,
                                       const TensorCores::Work& fetchNext) {
  Tile result{{}, routine_.attention.scale, pointsOf(tile), otherMatrix(0, stage), otherMatrix(1, stage)};
  Value* isPlain = evaluateForTile(kIsPlain, tile);
  // What is certain to be needed is loaded while the product runs.
  std::vector<Operand> early;
  if (isPlain == ir_.getFalse() && sizes_.biasMatrix == 0) early = {kBias, kUsesProduct};
  if (kernel_.inputs.size() > kLogSum) early.push_back(kLogSum);
  result.scores = cores_.multiply({}, ownMatrix(0), result.columns, routine_.tile.columns, sizes_.width, [&] {
    for (const Operand operand : early) points_.evaluate(result.points, kernel_.inputs[operand]);
    fetchNext();
  });
  if (isPlain != ir_.getTrue() || !(result.factor > 0)) {
    for (Value*& score : result.scores) score = ir_.CreateFMul(score, ir_.real(result.factor));
    result.factor = 1;
  }
  if (isPlain != ir_.getTrue())
    result.scores = ir_.changedWhen(ir_.CreateNot(isPlain), result.scores, [&] {
      Batch points = result.points;
      IrValues biased;
      points_.scoped([&] { biased = withBias(result.scores, points, stage); });
      return biased;
    });
  result.scores = withoutUnseen(result.scores, result.points, tile);
  return result;
}

IrValues ScoreTiles::withBias(IrValues scores, Batch& points, const IndexExpr& stage) {
  const DType dtype = kernel_.scalars[kernel_.inputs[kBias]].dtype;
  const IrValues bias = sizes_.biasMatrix > 0
                            ? cores_.loadLikeSums(biasMatrix(stage), routine_.tile.columns, dtype)
                            : points_.evaluate(points, kernel_.inputs[kBias]);
  const IrValues usesProduct = points_.evaluate(points, kernel_.inputs[kUsesProduct]);
  for (size_t i = 0; i < scores.size(); ++i) {
    Value* wide = emitConvert(ir_, bias[i], dtype, DType::F32);
    scores[i] = routine_.biasReplaces ? ir_.CreateSelect(usesProduct[i], scores[i], wide)
                                      : ir_.CreateFAdd(scores[i], wide);
  }
  return scores;
}

IrValues ScoreTiles::withoutUnseen(const IrValues& scores, const Batch& points, const IndexExpr& tile) {
  const bool causal = routine_.attention.causal;
  const int columns = routine_.tile.columns;
  if (!causal && kernel_.extents[kScoreColumn] % columns == 0) return scores;
  const auto isLater = [&](const IndexExpr& row, const IndexExpr& column) {
    Value* ahead = points_.valueOf(isTransposed() ? row - column : column - row);
    return ir_.CreateICmpSGT(ahead, IrWriter::like(ahead, 0));
  };
  const IndexExpr lastColumn = tile * columns + (columns - 1);
  const IndexExpr firstRow = firstRow_ + cores_.firstRowOfTeam();
  Value* isWhole = points_.isBelow(lastColumn, kernel_.extents[kScoreColumn]);
  if (causal)
    isWhole = ir_.both(isWhole,
                       ir_.CreateNot(isTransposed() ? isLater(firstRow + (kRowsPerTeam - 1), tile * columns)
                                                    : isLater(firstRow, lastColumn)));
  if (isWhole == nullptr) return scores;
  return ir_.changedWhen(ir_.CreateNot(isWhole), scores, [&] {
    IrValues seen = scores;
    points_.scoped([&] {
      for (size_t i = 0; i < scores.size(); ++i) {
        const Point& point = points.points[i];
        Value* isSeen = point.active;
        if (causal)
          isSeen = ir_.both(
              isSeen, ir_.CreateNot(isLater(point.variables[kScoreRow], point.variables[kScoreColumn])));
        if (isSeen != nullptr) seen[i] = ir_.CreateSelect(isSeen, scores[i], ir_.real(-INFINITY));
      }
    });
    return seen;
  });
}

IrValues ScoreTiles::valueProducts(const Tile& tile) {
  return cores_.multiply({}, ownMatrix(1), tile.columnValues, routine_.tile.columns, sizes_.width);
}

IrWriter::Variables ScoreTiles::zeroSums() {
  return {ir_, IrValues(cores_.columnsFor(sizes_.sliceWidth) / 2, ir_.real(0))};
}

void ScoreTiles::accumulate(const IrWriter::Variables& sums, const IrValues& weights,
                            const SharedMatrix& matrix) {
  sums.set(cores_.multiply(sums.get(), weights, matrix.overRows().from(firstFeature_),
                           cores_.columnsFor(sizes_.sliceWidth)));
}

void ScoreTiles::storeRows(const Store& store, const IrValues& sums) {
  cores_.store(sums, kernel_.arguments[store.argument].dtype,
               [&](int half, const IndexExpr& column) -> TensorCores::Place {
                 const IndexExpr row = firstRow_ + cores_.rowOf(half);
                 const IndexExpr feature = firstFeature_ + column;
                 return {points_.address(store.argument, store.position.substitute(at(row, 0, feature))),
                         points_.both(points_.isBelow(row, kernel_.extents[kScoreRow]),
                                      points_.isBelow(feature, sizes_.width))};
               });
}

void ScoreTiles::storePerRow(const Store& store, const IrValues& values) {
  Batch batch;
  for (const int half : {0, 1}) {
    const IndexExpr row = firstRow_ + cores_.rowOf(half);
    batch.points.push_back({at(row, 0, 0), points_.both(points_.isBelow(row, kernel_.extents[kScoreRow]),
                                                        points_.isBelow(cores_.columnOf(0), 1))});
  }
  points_.store(batch, store, values);
}

}  // namespace reprokit::codegen
