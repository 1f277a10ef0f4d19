#include "compiler/lowering/math/spectra.h"

#include <algorithm>

#include "compiler/lowering/math/linear_algebra.h"
#include "compiler/prims/algorithms.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/sorting.h"
#include "compiler/prims/structured.h"

namespace reprokit::math {
namespace {

using namespace prims;

// Jacobi's method converges quadratically; this is ample for f64.
constexpr int64_t kSweeps = 16;

Value coordinate(Value x, int axis) { return x.builder().iota({DType::I64, x.shape()}, axis); }
Value onDiagonal(Value x) { return eq(coordinate(x, -2), coordinate(x, -1)); }
Value columnSums(Value x) { return reduce(x, Combiner::Add, {-2}, true); }
Value squaredMagnitude(const Complex& z) { return z.isReal() ? z.re * z.re : z.re * z.re + z.im * z.im; }
Value magnitude(const Complex& z) { return z.isReal() ? abs(z.re) : abs(z); }

Complex scaled(const Complex& z, Value factor) {
  return mapParts(z, [&](Value part) { return part * factor; });
}

Complex convertedTo(const Complex& z, DType dtype) {
  return mapParts(z, [&](Value part) { return convert(part, dtype); });
}

Complex inF64(const Complex& matrix) {
  if (matrix.re.rank() < 2 || !isFloat(matrix.re.dtype()))
    throw InputError({}, "a matrix of floats is needed, not {}", matrix.re.type().str());
  return convertedTo(matrix, DType::F64);
}

// z / |z|, and 1 for 0.
Complex phaseOf(const Complex& z) {
  const Value length = magnitude(z);
  const Value isZero = eq(length, 0);
  return {select(isZero, 1, z.re / length), z.isReal() ? Value() : select(isZero, 0, z.im / length)};
}

Complex columnsAt(const Complex& matrix, Value columns) {
  return mapParts(matrix,
                  [&](Value part) { return gatherAlong(part, -1, broadcastTo(columns, part.shape())); });
}

// `lengths` is one row.
struct SortedColumns {
  Value lengths;
  Complex product, rotation;
};

SortedColumns sortedColumns(const Complex& matrix, bool descending) {
  const auto [product, rotation] = orthogonalized(matrix);
  const Value lengths = sqrt(columnSums(squaredMagnitude(product)));
  const Values sorted =
      sortBy({lengths, coordinate(lengths, -1)}, lengths.rank() - 1,
             [=](const Values& a, const Values& b) { return descending ? gt(a[0], b[0]) : lt(a[0], b[0]); });
  // Rounding must not flip a vector, so a sum that is hardly ever near zero fixes its sign.
  const Complex vectors = columnsAt(rotation, sorted[1]);
  const Value weights = rsqrt(convert(coordinate(vectors.re, -2), DType::F64) + 0.7);
  const Complex turn = conjugate(phaseOf(mapParts(scaled(vectors, weights), columnSums)));
  return {sorted[0], columnsAt(product, sorted[1]) * turn, vectors * turn};
}

}  // namespace

// Hestenes' method: each round rotates disjoint pairs of columns.
Orthogonalized orthogonalized(const Complex& matrix) {
  const int64_t columns = matrix.re.size(-1);
  const auto unpack = [&](const Values& parts) -> Orthogonalized {
    return {{parts[0], matrix.isReal() ? Value() : parts[2]},
            {parts[1], matrix.isReal() ? Value() : parts[3]}};
  };
  const auto pack = [&](const Complex& product, const Complex& rotation) {
    return matrix.isReal() ? Values{product.re, rotation.re}
                           : Values{product.re, rotation.re, product.im, rotation.im};
  };
  const auto rotate = [&](Builder& builder, Value round, const Values& state) {
    const auto [product, rotation] = unpack(state);
    const Value column = builder.iota({DType::I64, {columns}}, 0);
    const Value partner = (round + columns - column) % columns;
    const Value square = columnSums(squaredMagnitude(product));
    const Complex overlap = mapParts(conjugate(columnsAt(product, partner)) * product, columnSums);
    const Value size = magnitude(overlap);
    const Value gap = columnsAt({square}, partner).re - square;
    const Value direction = select(gt(gap, 0) | (eq(gap, 0) & lt(column, partner)), like(gap, 1), -1);
    // The tangent of the angle, over the overlap's size.
    const Value slope = select(eq(size, 0) | eq(column, partner), 0,
                               direction * 2 / (abs(gap) + binary(Op::Hypot, gap, 2 * size)));
    const auto rotated = [&](const Complex& x) {
      return scaled(x - scaled(overlap, slope) * columnsAt(x, partner),
                    rsqrt(1 + slope * size * slope * size));
    };
    return pack(rotated(product), rotated(rotation));
  };
  Shape shape = matrix.re.shape();
  shape[shape.size() - 2] = columns;
  const Value zeros = matrix.re.builder().integer(matrix.re.dtype(), 0, shape);
  return unpack(
      forLoop(kSweeps * columns, pack(matrix, {convert(onDiagonal(zeros), zeros.dtype()), zeros}), rotate));
}

// With its norm added to the diagonal no eigenvalue is negative, so they are its singular values.
Eigenpairs eigenpairs(const Complex& matrix, bool fromLower) {
  const Complex given = inF64(matrix);
  if (given.re.size(-1) != given.re.size(-2))
    throw InputError({}, "a square matrix is needed, not {}", matrix.re.type().str());
  const Value below = coordinate(given.re, -2) - coordinate(given.re, -1);
  Complex whole = choose(fromLower ? ge(below, 0) : le(below, 0), given, conjugate(transposed(given)));
  if (!whole.isReal()) whole.im = select(eq(below, 0), 0, whole.im);
  const Value shift = sqrt(reduce(squaredMagnitude(whole), Combiner::Add, {-2, -1}, true));
  whole.re = select(eq(below, 0), whole.re + shift, whole.re);
  const SortedColumns sorted = sortedColumns(whole, false);
  const DType dtype = matrix.re.dtype();
  return {convert(selectIndex(sorted.lengths - shift, -2, 0), dtype), convertedTo(sorted.rotation, dtype)};
}

SingularTriplets singularTriplets(const Complex& matrix) {
  const Complex given = inF64(matrix);
  const int64_t surplus = given.re.size(-2) - given.re.size(-1);
  if (surplus < 0) {
    const SingularTriplets ofAdjoint = singularTriplets(conjugate(transposed(matrix)));
    return {ofAdjoint.right, ofAdjoint.values, ofAdjoint.left};
  }
  const SortedColumns sorted = sortedColumns(given, true);
  // Q has the product's columns, up to the signs on R's diagonal, and completes them to a basis.
  QrFactors factors = qrFactors(sorted.product);
  factors.packed = mapParts(factors.packed, [&](Value part) {
    return padAxis(part, part.builder().integer(DType::F64, 0), -1, 0, surplus);
  });
  const Value diagonal = columnSums(select(onDiagonal(factors.packed.re), factors.packed.re, 0));
  const Complex left = productOfReflectors(factors) * phaseOf({diagonal});
  const DType dtype = matrix.re.dtype();
  return {convertedTo(left, dtype), convert(selectIndex(sorted.lengths, -2, 0), dtype),
          convertedTo(sorted.rotation, dtype)};
}

}  // namespace reprokit::math
