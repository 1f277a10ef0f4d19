// A matrix product without a library: tiles of both operands pass through shared memory, and each thread
// keeps a small square of the result. The operands may be any formula, which makes it a convolution too.
#include <algorithm>

#include "compiler/codegen/scalar_ops.h"
#include "compiler/codegen/schedules.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;

// A thread's rows and columns come in strips of four neighbours.
constexpr int kStrip = 4;
constexpr int kThreadsAcross = 16;
constexpr int kThreads = kThreadsAcross * kThreadsAcross;
constexpr int kSmallTile = kThreadsAcross * kStrip;
constexpr int kTileDepth = 16;
// Sums restart this often and are added up apart, which keeps the error of a deep product near a library's.
constexpr int kStepsPerPartialSum = 16;

int64_t blocksOf(const Kernel& kernel, int tile) {
  return kernel.extents[kBatch] * ceilDivide(kernel.extents[kRow], tile) *
         ceilDivide(kernel.extents[kColumn], tile);
}

// A larger tile reads half as much for each product, if there are enough of them for a large GPU.
int tileOf(const Kernel& kernel) {
  constexpr int64_t kEnoughBlocks = 128;
  constexpr int kLargeTile = 2 * kSmallTile;
  const bool isLarge =
      std::min({kernel.extents[kRow], kernel.extents[kColumn], kernel.extents[kDepth]}) >= kLargeTile &&
      blocksOf(kernel, kLargeTile) >= kEnoughBlocks;
  return isLarge ? kLargeTile : kSmallTile;
}

bool isContiguousAlongDepth(const Kernel& kernel, ScalarId operand) {
  for (ScalarId id = operand; id >= 0; --id)
    if (kernel.scalars[id].kind == Scalar::Kind::Load) return kernel.scalars[id].index.firstStep(kDepth) == 1;
  return false;
}

class ProductEmitter {
 public:
  ProductEmitter(IrWriter& ir, PointEmitter& points, const Kernel& kernel)
      : ir_(ir),
        points_(points),
        kernel_(kernel),
        tile_(tileOf(kernel)),
        square_(tile_ / kThreadsAcross),
        type_(registerType(ir, kernel.scalars[kernel.inputs[0]].dtype)),
        thread_(points.bind(ir.threadIndex(), kThreads)),
        block_(delinearize(points.bind(ir.blockIndex(), productLaunchShape(kernel).blocks),
                           {kernel.extents[kBatch], ceilDivide(kernel.extents[kRow], tile_),
                            ceilDivide(kernel.extents[kColumn], tile_)},
                           {kBatch, kRow, kColumn})),
        tiles_{ir.sharedArray(type_, kTileDepth * stride()), ir.sharedArray(type_, kTileDepth * stride())} {}

  void emit() {
    Value* zero = llvm::Constant::getNullValue(type_);
    std::vector<IrWriter::Variable> partials;
    std::vector<IrWriter::Variable> totals;
    for (int i = 0; i < square_ * square_; ++i) {
      partials.emplace_back(ir_, zero);
      totals.emplace_back(ir_, zero);
    }
    const int64_t steps = ceilDivide(kernel_.extents[kDepth], kTileDepth);
    ir_.forRange(ir_.getInt64(0), ir_.getInt64(steps), [&](Value* step) {
      points_.scoped([&] {
        const IndexExpr firstDepth = points_.bind(step, steps) * kTileDepth;
        fillTile(0, kRow, firstDepth);
        fillTile(1, kColumn, firstDepth);
        ir_.barrier();
        multiplyTiles(partials);
        ir_.barrier();
      });
      // Twice as many doubles would not fit the registers.
      if (type_->isDoubleTy() && tile_ > kSmallTile) return;
      ir_.when(ir_.CreateIsNull(ir_.CreateAnd(step, kStepsPerPartialSum - 1)), [&] {
        for (size_t i = 0; i < totals.size(); ++i) {
          totals[i].set(ir_.CreateFAdd(totals[i].get(), partials[i].get()));
          partials[i].set(zero);
        }
      });
    });
    Batch square;
    IrValues results;
    for (int i = 0; i < square_ * square_; ++i) {
      square.points.push_back(pointAt(block_[kRow] * tile_ + rowOf(i / square_),
                                      block_[kColumn] * tile_ + columnOf(i % square_), 0));
      results.push_back(ir_.CreateFAdd(totals[i].get(), partials[i].get()));
    }
    points_.store(square, kernel_.stores[0], results);
  }

 private:
  static int placeOf(int own) { return own / kStrip * kSmallTile + own % kStrip; }
  IndexExpr rowOf(int own) const { return thread_ / kThreadsAcross * kStrip + placeOf(own); }
  IndexExpr columnOf(int own) const { return thread_ % kThreadsAcross * kStrip + placeOf(own); }
  // Padded so that threads writing down a column meet different banks.
  int stride() const { return tile_ + kStrip; }
  Value* cell(int tile, const IndexExpr& depth, const IndexExpr& across) {
    const IndexExpr position = depth * stride() + across;
    return ir_.CreateConstGEP1_64(
        type_, ir_.CreateGEP(type_, tiles_[tile], points_.valueOf(position - position.constant())),
        position.constant());
  }

  Point pointAt(const IndexExpr& row, const IndexExpr& column, const IndexExpr& depth) {
    Point point{{block_[kBatch], row, column, depth}};
    for (const int variable : {kRow, kColumn, kDepth})
      point.active =
          points_.both(point.active, points_.isBelow(point.variables[variable], kernel_.extents[variable]));
    return point;
  }

  // Each thread fetches strips that are neighbours in the operand's memory.
  void fillTile(int tile, int side, const IndexExpr& firstDepth) {
    const bool alongDepth = isContiguousAlongDepth(kernel_, kernel_.inputs[tile]);
    Batch batch;
    IrValues cells;
    for (int lane = 0; lane < square_; ++lane) {
      const IndexExpr number = (thread_ + lane / kStrip * kThreads) * kStrip + lane % kStrip;
      const IndexExpr depth = alongDepth ? number % kTileDepth : number / tile_;
      const IndexExpr across = alongDepth ? number / kTileDepth : number % tile_;
      const IndexExpr global = block_[side] * tile_ + across;
      batch.points.push_back(
          pointAt(side == kRow ? global : 0, side == kRow ? 0 : global, firstDepth + depth));
      cells.push_back(cell(tile, depth, across));
    }
    const IrValues& elements = points_.evaluate(batch, kernel_.inputs[tile]);
    for (int lane = 0; lane < square_; ++lane) {
      Value* active = batch.points[lane].active;
      ir_.CreateStore(active == nullptr
                          ? elements[lane]
                          : ir_.CreateSelect(active, elements[lane], llvm::Constant::getNullValue(type_)),
                      cells[lane]);
    }
  }

  void multiplyTiles(const std::vector<IrWriter::Variable>& sums) {
    const auto read = [&](int tile, const IndexExpr& depth) {
      IrValues elements;
      for (int own = 0; own < square_; own += kStrip) {
        Value* strip =
            ir_.CreateAlignedLoad(llvm::FixedVectorType::get(type_, kStrip),
                                  cell(tile, depth, tile == 0 ? rowOf(own) : columnOf(own)), llvm::Align(16));
        for (int i = 0; i < kStrip; ++i) elements.push_back(ir_.CreateExtractElement(strip, i));
      }
      return elements;
    };
    constexpr int kUnrolledProducts = 256;
    const int unrolled = kUnrolledProducts / (square_ * square_);
    ir_.forRange(ir_.getInt32(0), ir_.getInt32(kTileDepth / unrolled), [&](Value* round) {
      points_.scoped([&] {
        const IndexExpr first = points_.bind(round, kTileDepth / unrolled) * unrolled;
        for (int depth = 0; depth < unrolled; ++depth) {
          const IrValues left = read(0, first + depth);
          const IrValues right = read(1, first + depth);
          for (size_t i = 0; i < sums.size(); ++i)
            sums[i].set(ir_.CreateFMA(left[i / square_], right[i % square_], sums[i].get()));
        }
      });
    });
  }

  IrWriter& ir_;
  PointEmitter& points_;
  const Kernel& kernel_;
  // The sides of a block's part of the result, and of a thread's.
  const int tile_, square_;
  llvm::Type* type_;
  IndexExpr thread_;
  Coordinates block_;
  std::array<Value*, 2> tiles_;
};

}  // namespace

LaunchShape productLaunchShape(const Kernel& kernel) { return {blocksOf(kernel, tileOf(kernel)), kThreads}; }

void emitProductKernel(IrWriter& ir, PointEmitter& points, const Kernel& kernel) {
  ProductEmitter(ir, points, kernel).emit();
}

}  // namespace reprokit::codegen
