#include "compiler/prims/grouped_products.h"

#include <algorithm>

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"
#include "support/arithmetic.h"

namespace reprokit::prims {
namespace {

// x[index[...], ...]
Value take(Value x, Value index) {
  const Shape shape = concatenated(index.shape(), pick(x.shape(), axisRange(1, x.rank())));
  const IndexMap map = IndexMap::following(concatenated({-1}, axisRange(index.rank(), std::ssize(shape))));
  return gather(x, shape, {map, {0}}, {broadcastInDim(index, shape, axisRange(0, index.rank()))});
}

Value placesUpTo(Builder& builder, int64_t count) { return builder.iota({DType::I32, {count}}, 0); }

// How many of the ascending `ends` each place has reached.
Value endsReached(Value ends, Value places) {
  return reduce(convert(le(ends, unsqueeze(places, -1)), DType::I32), Combiner::Add, {-1});
}

Value ascending(Value ends, int64_t length) {
  if (length > highestInteger(DType::I32) / 4) throw UnsupportedError({}, "groups of {} elements", length);
  return scan(convert(clamp(convert(ends, DType::I64), 0, length), DType::I32), Combiner::Max, 0);
}

// With tiles as large as the average group, padding at most doubles the work.
int64_t averageSize(int64_t length, int64_t groups) { return ceilDivide(length, groups); }

// [tiles, size, columns], with zeros past each tile's end.
Value rowsOfTiles(Value matrix, const GroupTiles& tiles, int64_t size) {
  const Value rows = unsqueeze(tiles.start, 1) + placesUpTo(matrix.builder(), size);
  return select(unsqueeze(lt(rows, unsqueeze(tiles.end, 1)), 2), take(matrix, rows), 0);
}

}  // namespace

GroupTiles::GroupTiles(Value ends, int64_t length, int64_t size)
    : groupStart(padAxis(ends, ends.builder().integer(DType::I32, 0), 0, 1, 0)),
      groupEnd(padAxis(ends, ends.builder().integer(DType::I32, length), 0, 0, 1)) {
  const Value counts = (groupEnd - groupStart + (size - 1)) / size;
  const Value endTile = scan(counts, Combiner::Add, 0);
  firstTile = endTile - counts;
  const Value tile = placesUpTo(ends.builder(), (length + groupEnd.size(0) * (size - 1)) / size);
  group = minimum(endsReached(endTile, tile), ends.size(0));
  end = take(groupEnd, group);
  start = minimum(take(groupStart, group) + (tile - take(firstTile, group)) * size, end);
  end = minimum(start + size, end);
}

Value productOfRowGroups(Value left, Value right, Value ends, DType result) {
  if (left.rank() != 2 || right.rank() != 3 || left.size(1) != right.size(1) ||
      ends.shape() != Shape{right.size(0)})
    throw InputError({}, "{} and {} do not make a product with groups that end at {}", left.type().str(),
                     right.type().str(), ends.type().str());
  const int64_t rows = left.size(0);
  if (left.elements() == 0 || right.elements() == 0)
    return left.builder().integer(result, 0, {rows, right.size(2)});
  ends = ascending(ends, rows);
  const int64_t size = averageSize(rows, ends.size(0));
  const GroupTiles tiles(ends, rows, size);
  const Value products = dot(rowsOfTiles(left, tiles, size), take(right, tiles.group), {1, 1}, result);
  const Value row = placesUpTo(left.builder(), rows);
  const Value group = endsReached(ends, row);
  const Value place = take(tiles.firstTile, group) * size + row - take(tiles.groupStart, group);
  const Value found = take(reshape(products, {products.size(0) * size, right.size(2)}), place);
  return withShortcut(select(unsqueeze(lt(group, ends.size(0)), 1), found, 0), {Shortcut::Kind::RowGroups},
                      {left, right, ends});
}

Value productOfDepthGroups(Value left, Value right, Value ends, DType result) {
  if (left.rank() != 2 || right.rank() != 2 || left.size(1) != right.size(0) || ends.rank() != 1)
    throw InputError({}, "{} and {} do not make a product with groups that end at {}", left.type().str(),
                     right.type().str(), ends.type().str());
  const Shape shape{ends.size(0), left.size(0), right.size(1)};
  const int64_t depth = right.size(0);
  if (depth == 0 || elementCount(shape) == 0) return left.builder().integer(result, 0, shape);
  ends = ascending(ends, depth);
  const int64_t size = averageSize(depth, ends.size(0));
  const GroupTiles tiles(ends, depth, size);
  const DType wide = isHalf(result) ? DType::F32 : result;
  const Value products = dot(moveAxis(rowsOfTiles(moveAxis(left, 0, 1), tiles, size), 1, 2),
                             rowsOfTiles(right, tiles, size), {1, 1}, wide);
  const Value sums = scatter(left.builder().integer(wide, 0, shape), products,
                             {IndexMap::following({-1, 1, 2}), {0}, Combiner::Add},
                             {broadcastInDim(tiles.group, products.shape(), {0})});
  return withShortcut(convert(sums, result), {Shortcut::Kind::DepthGroups}, {left, right, ends});
}

}  // namespace reprokit::prims
