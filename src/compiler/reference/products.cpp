// Dot and Convolution, both as products of tiles of rows. This is the only file that includes Eigen.
#include <Eigen/Core>
#include <algorithm>

#include "compiler/prims/shaping.h"
#include "compiler/reference/evaluate.h"
#include "support/arithmetic.h"
#include "support/parallel.h"

namespace reprokit::reference {
namespace {

using prims::axisRange;
using prims::concatenated;

constexpr int64_t kTileSide = 256;
// Longer rows are multiplied in pieces, which bounds the memory of a tile.
constexpr int64_t kTileDepth = 4096;

template <class Lane>
using Matrix = Eigen::Matrix<Lane, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// [batches, rows, depth] with [batches, columns, depth] gives [batches, rows, columns].
struct Product {
  Reader left, right;
  int64_t batches, rows, columns, depth;
  Tensor result;
};

struct Span {
  int64_t first, count;
};

Span tileOf(int64_t index, int64_t side, int64_t size) {
  return {index * side, std::min(side, size - index * side)};
}

template <class Lane>
Matrix<Lane> readTile(const Reader& reader, int64_t rowLength, Span rows, Span within) {
  Matrix<Lane> tile(rows.count, within.count);
  for (int64_t i = 0; i < rows.count; ++i)
    reader.read((rows.first + i) * rowLength + within.first, within.count, &tile(i, 0));
  return tile;
}

template <class Lane>
void addProduct(Matrix<Lane>& sums, const Matrix<Lane>& left, const Matrix<Lane>& right) {
  sums.noalias() += left * right.transpose();
}

// Unsigned arithmetic wraps, as the primitives do.
template <>
void addProduct(Matrix<int64_t>& sums, const Matrix<int64_t>& left, const Matrix<int64_t>& right) {
  for (int64_t i = 0; i < sums.rows(); ++i)
    for (int64_t j = 0; j < sums.cols(); ++j) {
      uint64_t sum = sums(i, j);
      for (int64_t k = 0; k < left.cols(); ++k) sum += static_cast<uint64_t>(left(i, k)) * right(j, k);
      sums(i, j) = static_cast<int64_t>(sum);
    }
}

// Sums are kept as `Lane` and handed to `write` as `Written`.
template <class Lane, class Written>
void multiplyTile(const Product& product, int64_t batch, Span rows, Span columns) {
  rows.first += batch * product.rows;
  const Span rightRows{batch * product.columns + columns.first, columns.count};
  Matrix<Lane> sums = Matrix<Lane>::Zero(rows.count, columns.count);
  for (int64_t piece = 0; piece * kTileDepth < product.depth; ++piece) {
    const Span within = tileOf(piece, kTileDepth, product.depth);
    addProduct(sums, readTile<Lane>(product.left, product.depth, rows, within),
               readTile<Lane>(product.right, product.depth, rightRows, within));
  }
  const std::vector<Written> values(sums.data(), sums.data() + sums.size());
  for (int64_t i = 0; i < rows.count; ++i)
    write(product.result, (rows.first + i) * product.columns + columns.first, columns.count,
          &values[i * columns.count]);
}

// Both operands have `batchRank` axes first and `depthRank` axes last.
Array multiply(const Array& left, const Array& right, int batchRank, int depthRank,
               const BoundInstruction& step) {
  const auto sizes = [](const Array& array, int first, int end) {
    return Shape(array.shape.begin() + first, array.shape.begin() + end);
  };
  const Shape columns = sizes(right, batchRank, right.rank() - depthRank);
  const Product product{
      Reader(left),
      Reader(right),
      elementCount(sizes(left, 0, batchRank)),
      elementCount(sizes(left, batchRank, left.rank() - depthRank)),
      elementCount(columns),
      elementCount(sizes(left, left.rank() - depthRank, left.rank())),
      Tensor({step.result.dtype, concatenated(sizes(left, 0, left.rank() - depthRank), columns)})};
  const bool wide = step.result.dtype == DType::F64 || step.operandType == DType::F64;
  const auto kernel = !isFloat(step.result.dtype) ? multiplyTile<int64_t, int64_t>
                      : wide                      ? multiplyTile<double, double>
                                                  : multiplyTile<float, double>;
  const int64_t down = ceilDivide(product.rows, kTileSide);
  const int64_t across = ceilDivide(product.columns, kTileSide);
  const int64_t tileWork = std::min(product.rows, kTileSide) * std::min(product.columns, kTileSide) *
                           std::min(product.depth, kTileDepth);
  parallelRanges(product.batches * down * across, kGrain * kTileSide / (tileWork + kBlock) + 1,
                 [&](int64_t begin, int64_t end) {
                   for (int64_t tile = begin; tile < end; ++tile)
                     kernel(product, tile / across / down,
                            tileOf(tile / across % down, kTileSide, product.rows),
                            tileOf(tile % across, kTileSide, product.columns));
                 });
  return Array(product.result);
}

// [groups, n, positions..., c / groups, kernel...]
Array patchesOf(const BoundInstruction& step) {
  const auto& window = step.instruction.as<prims::Window>();
  const Shape& kernel = step.operands[1].shape;
  prims::Padding padding{concatenated({0, 0}, window.padLow), concatenated({0, 0}, window.padHigh), {0, 0}};
  for (const int64_t dilation : window.inputDilation) padding.interior.push_back(dilation - 1);
  const DType dtype = step.operands[0].dtype();
  const Array input = padded(step.operands[0], Array(Tensor({dtype, {}})), padding, dtype);
  Array patches = input;
  const auto append = [&](int64_t size, int64_t stride) {
    patches.shape.push_back(size);
    patches.strides.push_back(stride);
  };
  patches.shape = {window.groups, input.shape[0]};
  patches.strides = {kernel[1] * input.strides[1], input.strides[0]};
  for (int axis = 2; axis < input.rank(); ++axis)
    append(step.result.shape[axis], input.strides[axis] * window.strides[axis - 2]);
  append(kernel[1], input.strides[1]);
  for (int axis = 2; axis < input.rank(); ++axis)
    append(kernel[axis], input.strides[axis] * window.kernelDilation[axis - 2]);
  return patches;
}

}  // namespace

Array evaluateDot(const BoundInstruction& step) {
  const auto [batch, contracted] = step.instruction.as<prims::Contraction>();
  const Array& right = step.operands[1];
  const Dims depthAxes = axisRange(batch, batch + contracted);
  const Dims depthLast = concatenated(prims::otherAxes(right.rank(), depthAxes), depthAxes);
  return multiply(step.operands[0], right.permuted(depthLast), batch, contracted, step);
}

Array evaluateConvolution(const BoundInstruction& step) {
  if (step.result.elements() == 0) return Array(Tensor(step.result));
  const int64_t groups = step.instruction.as<prims::Window>().groups;
  const int rank = step.result.rank();
  Array filters = step.operands[1];
  filters.shape[0] /= groups;
  filters.strides.insert(filters.strides.begin(), filters.shape[0] * filters.strides[0]);
  filters.shape.insert(filters.shape.begin(), groups);
  // [groups, n, positions..., o / groups] becomes [n, groups, o / groups, positions...].
  const Array sums = multiply(patchesOf(step), filters, 1, rank - 1, step)
                         .permuted(concatenated({1, 0, rank}, axisRange(2, rank)));
  return Array(dense(sums, step.result.dtype).reinterpreted(step.result));
}

}  // namespace reprokit::reference
