#include "compiler/fusion/layouts.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/fusion/convolutions.h"
#include "compiler/prims/shaping.h"

namespace reprokit::fusion {

using namespace prims;

Dims rowMajor(int rank) { return axisRange(0, rank); }

Coordinates applyMap(const IndexMap& map, const Coordinates& coordinates) {
  Coordinates mapped;
  for (const IndexMap::Coordinate& coordinate : map.coordinates) {
    IndexExpr& sum = mapped.emplace_back(coordinate.offset);
    for (const IndexMap::Term& term : coordinate.terms) sum = sum + coordinates[term.axis] * term.step;
  }
  return mapped;
}

Coordinates operandCoordinates(const Function& function, ValueId id, const Coordinates& coordinates) {
  const Instruction& instruction = function[id];
  if (instruction.op == Op::View) return applyMap(instruction.as<IndexMap>(), coordinates);
  // Only the axes that merge or split into each other are mixed, which keeps the others simple.
  const Shape& to = instruction.type.shape;
  const Shape& from = function[instruction.operands[0]].type.shape;
  Coordinates mapped(from.size());
  for (size_t i = 0, j = 0; i < from.size() && j < to.size();) {
    Dims fromAxes{static_cast<int64_t>(i)};
    Dims toAxes{static_cast<int64_t>(j)};
    for (int64_t fromCount = from[i++], toCount = to[j++]; fromCount != toCount;) {
      if (fromCount < toCount)
        fromCount *= from[fromAxes.emplace_back(i++)];
      else
        toCount *= to[toAxes.emplace_back(j++)];
    }
    Coordinates part = delinearize(linearize(coordinates, to, toAxes), from, fromAxes);
    for (const int64_t axis : fromAxes) mapped[axis] = std::move(part[axis]);
  }
  return mapped;
}

ValueId baseOf(const Function& function, ValueId id) {
  while (isView(function[id].op)) id = function[id].operands[0];
  return id;
}

bool repeatsAlong(const Function& function, ValueId id, int axis, int64_t count) {
  const Shape& shape = function[id].type.shape;
  const int rank = function[id].type.rank();
  Coordinates coordinates;
  for (int k = 0; k < rank; ++k)
    coordinates.push_back(IndexExpr::variable(k, shape[k] / (k == axis ? count : 1)));
  coordinates[axis] = coordinates[axis] * count + IndexExpr::variable(rank, count);
  for (; isView(function[id].op); id = function[id].operands[0])
    coordinates = operandCoordinates(function, id, coordinates);
  return std::ranges::none_of(coordinates, [&](const IndexExpr& at) { return at.dependsOn(rank); });
}

IndexExpr Layouts::positionOf(ValueId id, const Coordinates& coordinates) const {
  return linearize(coordinates, function_[id].type.shape, entry(id).order);
}

Coordinates Layouts::coordinatesAt(ValueId id, const IndexExpr& position) const {
  return delinearize(position, function_[id].type.shape, entry(id).order);
}

Whereabouts Layouts::locate(ValueId id, Coordinates coordinates) const {
  for (; isView(function_[id].op); id = function_[id].operands[0])
    coordinates = operandCoordinates(function_, id, coordinates);
  return {id, positionOf(id, coordinates)};
}

const Layouts::Entry& Layouts::entry(ValueId id) const {
  while (static_cast<ValueId>(entries_.size()) <= id)
    entries_.push_back(choose(static_cast<ValueId>(entries_.size())));
  return entries_[id];
}

// Orders a view's axes by how far a step along each moves in its operand.
Layouts::Entry Layouts::followMemory(ValueId id) const {
  const Instruction& instruction = function_[id];
  const ValueId operand = instruction.operands[0];
  const Shape& shape = instruction.type.shape;
  Entry result{rowMajor(instruction.type.rank()), entries_[operand].matters};
  if (instruction.op == Op::Reshape && std::ranges::is_sorted(entries_[operand].order)) return result;
  const auto positionAt = [&](const Coordinates& at) {
    return positionOf(operand, operandCoordinates(function_, id, at)).constant();
  };
  Coordinates at(shape.size());
  const int64_t start = positionAt(at);
  Dims strides(shape.size());
  Dims moving;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    at[axis] = 1;
    strides[axis] = std::abs(positionAt(at) - start);
    at[axis] = 0;
    if (strides[axis] == 0) return {result.order, false};
    moving.push_back(static_cast<int64_t>(axis));
  }
  Dims sorted = moving;
  std::ranges::sort(sorted, {}, [&](int64_t axis) { return std::pair(-strides[axis], axis); });
  for (size_t i = 0; i < moving.size(); ++i) result.order[moving[i]] = sorted[i];
  return result;
}

Layouts::Entry Layouts::choose(ValueId id) const {
  const Instruction& instruction = function_[id];
  const int rank = instruction.type.rank();
  if (instruction.type.elements() == 0) return {rowMajor(rank), false};
  switch (instruction.op) {
    case Op::Iota: return {rowMajor(rank), false};
    case Op::Copy: return {instruction.as<Layout>().order};
    case Op::Convolution: return {convolutionOrder(function_, instruction)};
    // Heads next to features, as the output projection reads them.
    case Op::Routine:
    case Op::SecondResult: return {rank == 4 ? Dims{0, 2, 1, 3} : rowMajor(rank)};
    case Op::View:
    case Op::Reshape: return followMemory(id);
    case Op::Reduce: {
      const Dims kept =
          otherAxes(function_[instruction.operands[0]].type.rank(), instruction.as<ReduceAxes>().axes);
      Entry result;
      for (const int64_t axis : entries_[instruction.operands[0]].order)
        if (const auto found = std::ranges::find(kept, axis); found != kept.end())
          result.order.push_back(found - kept.begin());
      return result;
    }
    case Op::Pad:
    case Op::Scan: return {entries_[instruction.operands[0]].order};
    default: break;
  }
  if (!isElementwise(instruction.op) && instruction.op != Op::Concat) return {rowMajor(rank)};
  const auto weight = [&](ValueId operand) {
    return entries_[operand].matters ? function_[operand].type.bytes() : 0;
  };
  const ValueId heaviest = *std::ranges::max_element(instruction.operands, {}, weight);
  return weight(heaviest) > 0 ? entries_[heaviest] : Entry{rowMajor(rank), false};
}

}  // namespace reprokit::fusion
