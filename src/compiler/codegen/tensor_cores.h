// Products of halves in shared memory, on the tensor cores of sm_80 and later.
//
// A team of four warps computes 64 rows, and each warp 16 of them. Lane 4g + q holds rows g and g + 8, and of
// each 8 columns, 2q and 2q + 1. That is so for sm_80's instructions and for sm_90's, and it is also how a
// left operand lies in registers.
#pragma once

#include "compiler/codegen/points.h"
#include "compiler/codegen/tiling.h"
#include "compiler/fusion/routines.h"

namespace reprokit::codegen {

// A matrix in shared memory, as panels of 64 columns. The eight pieces of a panel's row are shuffled by the
// row's number, so that a column meets all banks.
struct SharedMatrix {
  static constexpr int kPanelColumns = 64;
  static constexpr int kRowBytes = 2 * kPanelColumns;
  static int bytes(int rows, int columns) {
    return rows * kRowBytes * static_cast<int>(ceilDivide(columns, kPanelColumns));
  }

  // Bytes into the block's shared memory, in multiples of 1024.
  IndexExpr start;
  int rows;
  // Whether a product sums over its rows, and not over its columns.
  bool sumsOverRows = false;

  SharedMatrix overRows() const { return {start, rows, true}; }
  // From this place on along the axis that is not summed, a multiple of 64.
  SharedMatrix from(const IndexExpr& place) const;
};

class TensorCores {
 public:
  using Work = std::function<void()>;
  struct Place {
    Value* address;
    // Null if it always does.
    Value* exists;
  };
  using Places = std::function<Place(const IndexExpr& row, const IndexExpr& column)>;
  using Targets = std::function<Place(int rowHalf, const IndexExpr& column)>;

  TensorCores(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

  static int threadsFor(const prims::Routine& routine) {
    return routine.tile.rows / fusion::kRowsPerTeam * kTeamThreads;
  }

  // A thread holds half as many sums as the product has columns. These say where each one lies.
  static int rowHalfOf(size_t sum) { return static_cast<int>(sum / 2 % 2); }
  IndexExpr rowOf(int half) const;
  IndexExpr columnOf(size_t sum) const;
  IndexExpr firstRowOfTeam() const { return thread_ / kTeamThreads * fusion::kRowsPerTeam; }
  // How many a product has that is wanted this wide.
  int columnsFor(int width) const;

  // Starts to copy, with zeros for what does not exist.
  void copy(const SharedMatrix& to, int columns, const Places& from);
  // Runs `use` on each step from `first` up to `end`, once what `fetch` copied for it has arrived. So has
  // what was copied before. `use` calls its last argument once, to start the next fetch.
  void pipeline(Value* first, Value* end, int64_t steps,
                const std::function<void(const IndexExpr& step, const IndexExpr& stage)>& fetch,
                const std::function<void(const IndexExpr& step, const IndexExpr& stage, const Work&)>& use);

  // Both add to `sums`, or start from zero if that is empty. `meanwhile` must not touch either.
  IrValues multiply(const IrValues& sums, const SharedMatrix& left, const SharedMatrix& right, int columns,
                    int depth, const Work& meanwhile = {});
  // `left` holds the sums of an earlier product, which are rounded to halves.
  IrValues multiply(const IrValues& sums, const IrValues& left, const SharedMatrix& right, int columns);

  // The halves of what could be a left operand, each where a product would have its sum.
  IrValues loadLikeSums(const SharedMatrix& matrix, int columns, DType dtype);
  // Rounds to `dtype`. A place stands for up to 8 columns from there on.
  void store(const IrValues& sums, DType dtype, const Targets& to);

 private:
  static constexpr int kTeamThreads = 4 * kWarpSize;
  // One of the two is set. Registers come in fours, for each 16 of the depth.
  struct Left {
    const SharedMatrix* matrix;
    IrValues registers;
  };

  Value* addressOf(const IndexExpr& bytes);
  Value* addressOf(const SharedMatrix& matrix, const IndexExpr& row, const IndexExpr& piece, int firstPiece);
  Value* packPair(Value* low, Value* high);
  IrValues loadMatrices(const SharedMatrix& matrix, const IndexExpr& across, int block, const IndexExpr& deep,
                        int step);
  IrValues loadLeft(const SharedMatrix& matrix, int step);
  Value* descriptorOf(const SharedMatrix& matrix, int step);
  IrValues multiplyByWarp(IrValues sums, const Left& left, const SharedMatrix& right, int columns, int depth);
  IrValues multiplyByTeam(const IrValues& sums, const Left& left, const SharedMatrix& right, int columns,
                          int depth, const Work& meanwhile);
  void storeHalves(const IrValues& sums, int half, const Targets& to);

  IrWriter& ir_;
  PointEmitter& points_;
  const prims::Routine& routine_;
  const char* typeName_;
  const IndexExpr thread_, lane_;
  Value* shared_;
};

}  // namespace reprokit::codegen
