// What attention and its gradients share: a block keeps some rows, and walks along the columns a tile at a
// time.
#pragma once

#include "compiler/codegen/compiler.h"
#include "compiler/codegen/tensor_cores.h"

namespace reprokit::codegen {

class ScoreTiles {
 public:
  // One tile, as a thread sees it.
  struct Tile {
    // The scores are these times `factor`, which is positive. Those that do not exist are -inf.
    IrValues scores;
    double factor;
    // Where each one lies.
    Batch points;
    SharedMatrix columns, columnValues;
  };

  ScoreTiles(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

  static LaunchShape launchShape(const fusion::Kernel& kernel);

  void forEachTile(const std::function<void(Tile&)>& visit);
  // The products of the rows' values with the columns' values.
  IrValues valueProducts(const Tile& tile);
  // Adds the weighted sum of the rows of `matrix`, a part of a Tile.
  void accumulate(const IrWriter::Variables& sums, const IrValues& weights, const SharedMatrix& matrix);
  IrWriter::Variables zeroSums();

  void storeRows(const fusion::Store& store, const IrValues& sums);
  // A value for each of the thread's two rows.
  void storePerRow(const fusion::Store& store, const IrValues& values);

  Value* exp2(Value* x) { return ir_.ptx("ex2.approx.ftz.f32 $0, $1;", "=f,f", ir_.getFloatTy(), {x}); }

 private:
  // A block computes a slice of the features. The sizes of what it keeps in shared memory are in bytes.
  struct Sizes {
    explicit Sizes(const fusion::Kernel& kernel);
    int width, sliceWidth, slices;
    int ownMatrix, otherMatrix, biasMatrix, own, stage;
  };

  bool isTransposed() const { return routine_.kind == prims::Routine::Kind::KeyGradient; }
  bool isConstant(fusion::attending::Operand operand) const;
  std::vector<IndexExpr> at(const IndexExpr& row, const IndexExpr& column, const IndexExpr& feature) const;
  Value* evaluateForTile(fusion::attending::Operand operand, const IndexExpr& tile);
  void copy(fusion::attending::Operand operand, const SharedMatrix& to, const IndexExpr& first);
  SharedMatrix ownMatrix(int index) const { return {index * sizes_.ownMatrix, routine_.tile.rows}; }
  SharedMatrix otherMatrix(int index, const IndexExpr& stage) const;
  SharedMatrix biasMatrix(const IndexExpr& stage) const;
  IndexExpr shuffled(const IndexExpr& place) const;
  void copyBias(const IndexExpr& tile, const IndexExpr& stage);
  Batch pointsOf(const IndexExpr& tile);
  Tile scoreTile(const IndexExpr& tile, const IndexExpr& stage, const TensorCores::Work& fetchNext);
  IrValues withBias(IrValues scores, Batch& points, const IndexExpr& stage);
  IrValues withoutUnseen(const IrValues& scores, const Batch& points, const IndexExpr& tile);

  IrWriter& ir_;
  PointEmitter& points_;
  const fusion::Kernel& kernel_;
  const prims::Routine& routine_;
  const Sizes sizes_;
  TensorCores cores_;
  IndexExpr sample_, head_, rowTile_, firstRow_, firstFeature_;
  // The thread's two rows, moved inside if they are past the end.
  std::vector<IndexExpr> safeRows_;
};

}  // namespace reprokit::codegen
