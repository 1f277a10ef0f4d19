#include "compiler/runtime/cpu_matmul.h"

#include <Eigen/Core>

#include "support/arithmetic.h"
#include "support/parallel.h"

namespace reprokit::runtime {
namespace {

using fusion::Matrices;

constexpr int64_t kRowsPerTask = 256;
constexpr int64_t kColumnsPerTask = 512;
constexpr double kWorthThreads = 4e6;

template <class Real, int kOrder>
using MatrixView =
    Eigen::Map<Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, kOrder>, 0, Eigen::OuterStride<>>;

template <class Real, class Use>
void withMatrix(Real* start, const Matrices& layout, int64_t rows, int64_t columns, const Use& use) {
  if (layout.columnStride == 1)
    use(MatrixView<Real, Eigen::RowMajor>(start, rows, columns, Eigen::OuterStride<>(layout.rowStride)));
  else
    use(MatrixView<Real, Eigen::ColMajor>(start, rows, columns, Eigen::OuterStride<>(layout.columnStride)));
}

template <class Real>
void multiply(const fusion::Matmul& matmul, const Addresses& addresses) {
  const Shape tiles{matmul.batch, ceilDivide(matmul.rows, kRowsPerTask),
                    ceilDivide(matmul.columns, kColumnsPerTask)};
  const auto multiplyTile = [&](int64_t number) {
    const Dims tile = coordinatesOf(number, tiles);
    const auto elementOf = [&](const Matrices& layout, int64_t row, int64_t column) {
      return reinterpret_cast<Real*>(addresses[layout.buffer]) + layout.offset +
             tile[0] * layout.batchStride + row * layout.rowStride + column * layout.columnStride;
    };
    const int64_t row = tile[1] * kRowsPerTask;
    const int64_t column = tile[2] * kColumnsPerTask;
    const int64_t rows = std::min(kRowsPerTask, matmul.rows - row);
    const int64_t columns = std::min(kColumnsPerTask, matmul.columns - column);
    const Matrices dense{matmul.result, 0, matmul.rows * matmul.columns, matmul.columns, 1};
    MatrixView<Real, Eigen::RowMajor> result(elementOf(dense, row, column), rows, columns,
                                             Eigen::OuterStride<>(matmul.columns));
    withMatrix(elementOf(matmul.left, row, 0), matmul.left, rows, matmul.depth, [&](const auto& left) {
      withMatrix(elementOf(matmul.right, 0, column), matmul.right, matmul.depth, columns,
                 [&](const auto& right) { result.noalias() = left * right; });
    });
  };
  const auto work =
      static_cast<double>(elementCount({matmul.batch, matmul.rows, matmul.columns, matmul.depth}));
  parallelRanges(elementCount(tiles), work < kWorthThreads ? elementCount(tiles) : 1,
                 [&](int64_t begin, int64_t end) {
                   for (int64_t number = begin; number < end; ++number) multiplyTile(number);
                 });
}

}  // namespace

void multiplyOnCpu(const fusion::Matmul& matmul, const Addresses& addresses) {
  if (matmul.operandType == DType::F64)
    multiply<double>(matmul, addresses);
  else
    multiply<float>(matmul, addresses);
}

}  // namespace reprokit::runtime
