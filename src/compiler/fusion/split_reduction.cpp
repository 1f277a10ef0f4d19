#include "compiler/fusion/split_reduction.h"

#include <algorithm>

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"
#include "support/arithmetic.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

struct SplitRule {
  int64_t enoughResults;  // with this many the GPU is busy anyway
  int64_t wantedResults;
  int64_t shortestPiece;
};
// A block takes one row, or some hundred neighbouring columns.
constexpr SplitRule kRowRule{256, 2048, 8192};
constexpr SplitRule kColumnRule{1 << 16, 1 << 17, 64};

// The largest divisor of `size` in (wanted / 2, wanted], or else `wanted`.
int64_t nearbyDivisor(int64_t size, int64_t wanted) {
  for (int64_t divisor = wanted; divisor > wanted / 2; --divisor)
    if (size % divisor == 0) return divisor;
  return wanted;
}

}  // namespace

Value splitReduction(Value x, const ReduceAxes& reduction, const Dims& order) {
  const auto isReduced = [&](int64_t axis) { return std::ranges::count(reduction.axes, axis) > 0; };
  Dims moving = order;
  std::erase_if(moving, [&](int64_t axis) { return x.size(axis) == 1; });
  const int64_t length = elementCount(pick(x.shape(), reduction.axes));
  const int64_t results = x.elements() / length;
  const SplitRule& rule = !moving.empty() && isReduced(moving.back()) ? kRowRule : kColumnRule;
  int64_t pieces = std::min(rule.wantedResults / results, length / rule.shortestPiece);
  if (results >= rule.enoughResults || pieces < 4) return reduce(x, reduction.combiner, reduction.axes);

  // The outermost reduced axes, and part of the next, are left for the second step.
  Value wide = widen(x);
  Shape shape = x.shape();
  Dims first = reduction.axes;
  for (const int64_t axis : moving) {
    if (!isReduced(axis) || pieces < 2) continue;
    if (shape[axis] <= pieces) {
      pieces /= shape[axis];
      std::erase(first, axis);
      continue;
    }
    const int64_t count = nearbyDivisor(shape[axis], pieces);
    const int64_t piece = ceilDivide(shape[axis], count);
    wide = padAxis(wide, x.builder().constant(identityOf(reduction.combiner, wide.dtype())), axis, 0,
                   count * piece - shape[axis]);
    Shape cut = shape;
    cut[axis] = piece;
    cut.insert(cut.begin() + axis, count);
    wide = reshape(wide, cut);
    shape[axis] = count;
    for (const int64_t other : first) shape[other] = other == axis ? count : 1;
    for (int64_t& other : first) other += other >= axis ? 1 : 0;
    break;
  }
  Value partial = reduce(wide, reduction.combiner, first, true);
  if (partial.rank() > x.rank()) partial = reshape(partial, shape);
  return convert(reduce(partial, reduction.combiner, reduction.axes), x.dtype());
}

}  // namespace reprokit::fusion
