#include "compiler/fusion/memory_operands.h"

#include <algorithm>

#include "compiler/fusion/convolutions.h"
#include "compiler/fusion/legalize.h"
#include "compiler/fusion/routines.h"
#include "compiler/fusion/split_reduction.h"
#include "compiler/prims/shaping.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

// Axis k is variable k.
Coordinates variablesOver(const Shape& shape) {
  Coordinates coordinates;
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    coordinates.push_back(IndexExpr::variable(axis, shape[axis]));
  return coordinates;
}

// How far `position` moves with each variable, if it moves evenly and never back.
std::optional<Dims> stridesIn(const IndexExpr& position, int variables) {
  Dims strides(variables);
  for (const IndexExpr::Term& term : position.terms()) {
    if (term.atom->kind != Atom::Kind::Variable || term.coefficient < 0) return std::nullopt;
    strides[term.atom->id] = term.coefficient;
  }
  return strides;
}

// Whether rows of the last axis are contiguous and start on 16 bytes, as asynchronous copies need.
bool hasAlignedRows(const Layouts& layouts, Value x) {
  const Coordinates coordinates = variablesOver(x.shape());
  return liesInPieces(layouts.locate(x.id(), coordinates).position, coordinates.back(), x.rank() - 1);
}

class MemoryArranger {
 public:
  explicit MemoryArranger(const PlanOptions& options) : options_(options), layouts_(builder_.function()) {}

  Function run(const Function& function, RegionKind kind) {
    Values parameters;
    for (const ValueId id : function.parameters) parameters.push_back(builder_.parameter(function[id].type));
    Values values;
    for (const Instruction& instruction : function.instructions) {
      Values operands;
      for (const ValueId id : instruction.operands) operands.push_back(values[id]);
      builder_.setOrigin(instruction.origin);
      values.push_back(instruction.op == Op::Parameter ? parameters[instruction.as<Position>().value]
                                                       : arrange(instruction, operands));
    }
    Values results;
    for (const ValueId id : function.results) {
      builder_.setOrigin(function[id].origin);
      const bool stays =
          kind == RegionKind::Whole && stridesOfResult(builder_.function(), layouts_, values[id].id());
      Value result = stays ? values[id] : storedAs(values[id], rowMajor(values[id].rank()));
      const ValueId base = baseOf(builder_.function(), result.id());
      if (kind == RegionKind::LoopBody && builder_.function()[base].op == Op::Parameter &&
          base != parameters[results.size()].id() && result.elements() > 0)
        result = copyOf(result, rowMajor(result.rank()));
      results.push_back(result);
    }
    return builder_.finish(results);
  }

 private:
  Value copyOf(Value x, Dims order) { return builder_.add(Op::Copy, {x}, Layout{std::move(order)}); }

  Value storedAs(Value x, const Dims& order) {
    return isStoredAs(builder_.function(), layouts_, x.id(), order) ? x : copyOf(x, order);
  }

  // A copy keeps whichever of the two matrix axes is innermost, so that it need not transpose.
  Value storedAsMatrices(Value x, const ProductSpace& space, Contraction contraction, bool isLeft) {
    if (asMatrices(layouts_, x.id(), space, isLeft)) return x;
    const int64_t firstColumn =
        isLeft ? x.rank() - contraction.contractedRank : contraction.batchRank + contraction.contractedRank;
    Dims order = layouts_.order(x.id());
    std::erase_if(order, [&](int64_t axis) { return x.size(axis) == 1 || axis < contraction.batchRank; });
    Dims wanted = rowMajor(x.rank());
    if (!order.empty() && order.back() < firstColumn)
      std::rotate(wanted.begin() + contraction.batchRank, wanted.begin() + firstColumn, wanted.end());
    // The two gradients of a product read one matrix both ways, and so share its copy.
    if (x.rank() == 2 && x.instruction().op == Op::View && x.operand(0).rank() == 2 &&
        transpose(x, {1, 0}) == x.operand(0))
      return transpose(copyOf(x.operand(0), {1 - wanted[0], 1 - wanted[1]}), {1, 0});
    return copyOf(x, wanted);
  }

  Value arrange(const Instruction& instruction, Values operands) {
    if (instruction.op == Op::Reduce && options_.gpu)
      return splitReduction(operands[0], instruction.as<ReduceAxes>(), layouts_.order(operands[0].id()));
    if (instruction.op == Op::Dot && isLibraryDot(operands[0].dtype(), instruction.type.dtype, options_)) {
      const auto& contraction = instruction.as<Contraction>();
      const ProductSpace space(builder_.function(), {operands[0].id(), operands[1].id()}, contraction);
      for (size_t i = 0; i < operands.size(); ++i)
        operands[i] =
            i < 2 ? storedAsMatrices(operands[i], space, contraction, i == 0) : storedAs(operands[i], {0});
    } else if (instruction.op == Op::Convolution) {
      Instruction placed = instruction;
      placed.operands = {operands[0].id(), operands[1].id()};
      const Dims order = convolutionOrder(builder_.function(), placed);
      const int rank = instruction.type.rank();
      operands[0] = storedAs(operands[0], order);
      if (isInputGradient(operands[0].shape(), operands[1].shape(), instruction.type.shape,
                          instruction.as<Window>()))
        operands[1] =
            reverse(storedAs(reverse(operands[1], axisRange(2, rank)), concatenated(axisRange(1, rank), {0})),
                    axisRange(2, rank));
      else
        operands[1] = storedAs(operands[1], order);
    } else if (instruction.op == Op::Routine) {
      for (size_t i = 0; i < instruction.as<Routine>().copiedOperands; ++i)
        if (!hasAlignedRows(layouts_, operands[i]))
          operands[i] = copyOf(operands[i], rowMajor(operands[i].rank()));
    } else if (instruction.isControl()) {
      for (Value& operand : operands) operand = storedAs(operand, rowMajor(operand.rank()));
    }
    return builder_.copy(instruction, operands);
  }

  const PlanOptions& options_;
  Builder builder_;
  Layouts layouts_;
};

}  // namespace

ProductSpace::ProductSpace(const Function& function, const std::vector<ValueId>& operands,
                           Contraction contraction)
    : extents(4) {
  const auto append = [&](Coordinates& coordinates, ValueId id, int64_t end, int variable) {
    const Shape sizes =
        pick(function[id].type.shape, axisRange(static_cast<int64_t>(coordinates.size()), end));
    extents[variable] = elementCount(sizes);
    for (IndexExpr& coordinate : delinearize(IndexExpr::variable(variable, extents[variable]), sizes,
                                             rowMajor(static_cast<int>(sizes.size()))))
      coordinates.push_back(std::move(coordinate));
  };
  const int leftRank = function[operands[0]].type.rank();
  append(left, operands[0], contraction.batchRank, kBatch);
  append(left, operands[0], leftRank - contraction.contractedRank, kRow);
  append(left, operands[0], leftRank, kDepth);
  append(right, operands[1], contraction.batchRank, kBatch);
  append(right, operands[1], contraction.batchRank + contraction.contractedRank, kDepth);
  append(right, operands[1], function[operands[1]].type.rank(), kColumn);
}

std::optional<Matrices> asMatrices(const Layouts& layouts, ValueId id, const ProductSpace& space,
                                   bool isLeft) {
  const IndexExpr position = layouts.locate(id, isLeft ? space.left : space.right).position;
  const std::optional<Dims> found = stridesIn(position, 4);
  if (!found) return std::nullopt;
  const Dims& strides = *found;
  const int row = isLeft ? kRow : kDepth;
  const int column = isLeft ? kDepth : kColumn;
  const int64_t rows = space.extents[row];
  const int64_t columns = space.extents[column];
  Matrices matrices{kNoBuffer, position.constant(), strides[kBatch], strides[row], strides[column]};
  if (columns == 1) matrices.columnStride = 1;
  if (rows == 1) matrices.rowStride = matrices.columnStride == 1 ? columns : 1;
  const bool byRows = matrices.columnStride == 1 && matrices.rowStride >= columns;
  const bool byColumns = matrices.rowStride == 1 && matrices.columnStride >= rows;
  return byRows || byColumns ? std::optional(matrices) : std::nullopt;
}

bool isStoredAs(const Function& function, const Layouts& layouts, ValueId id, const Dims& order) {
  const TensorType& type = function[id].type;
  if (type.elements() == 0) return true;
  const IndexExpr position = IndexExpr::variable(0, type.elements());
  const Whereabouts found = layouts.locate(id, delinearize(position, type.shape, order));
  return found.position == position && function[found.base].type.elements() == type.elements();
}

std::optional<Dims> stridesOfResult(const Function& function, const Layouts& layouts, ValueId id) {
  const TensorType& type = function[id].type;
  if (isStoredAs(function, layouts, id, rowMajor(type.rank()))) return contiguousStrides(type.shape);
  const auto [base, position] = layouts.locate(id, variablesOver(type.shape));
  std::optional<Dims> strides = stridesIn(position, type.rank());
  if (!strides || base == id) return strides;
  // Any other view is work that the graph asks for.
  const TensorType& whole = function[base].type;
  if (function[base].op != Op::Dot || whole.rank() == 0 || type.rank() < 2 || position.constant() != 0)
    return std::nullopt;
  Shape wider = type.shape;
  wider.back() = whole.shape.back();
  const Dims pitched = contiguousStrides(wider);
  for (int axis = 0; axis < type.rank(); ++axis)
    if (type.shape[axis] > 1 && (*strides)[axis] != pitched[axis]) return std::nullopt;
  return wider.back() > type.shape.back() ? std::optional(pitched) : std::nullopt;
}

bool readsOperandsFromMemory(const Function& function, const Instruction& instruction,
                             const PlanOptions& options) {
  if (instruction.op == Op::Dot)
    return isLibraryDot(function[instruction.operands[0]].type.dtype, instruction.type.dtype, options);
  return instruction.op == Op::Convolution || instruction.op == Op::Routine || instruction.isControl();
}

Function arrangeMemory(const Function& function, const PlanOptions& options, RegionKind kind) {
  return MemoryArranger(options).run(function, kind);
}

}  // namespace reprokit::fusion
