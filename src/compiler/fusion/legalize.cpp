#include "compiler/fusion/legalize.h"

#include <algorithm>
#include <cmath>

#include "compiler/fusion/find_attention.h"
#include "compiler/fusion/layouts.h"
#include "compiler/fusion/shortcuts.h"
#include "compiler/prims/algorithms.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

// A kernel tests each part of a concatenation in turn, and takes an argument for each.
constexpr size_t kMostConcatParts = 16;
// One thread scans a row, so long rows are cut into pieces.
constexpr int64_t kScanPiece = 64;

bool isEmpty(const Value& value) { return !value.instruction().isControl() && value.elements() == 0; }

Value withoutEmptyOperands(Builder& builder, const Instruction& instruction, const Values& operands) {
  const TensorType& type = instruction.type;
  switch (instruction.op) {
    case Op::Pad: return broadcastTo(operands[1], type.shape);
    case Op::Scatter: return operands[0];
    case Op::Reduce:
      return broadcastTo(builder.constant(identityOf(instruction.as<ReduceAxes>().combiner, type.dtype)),
                         type.shape);
    case Op::Dot:
    case Op::Convolution: return builder.integer(type.dtype, 0, type.shape);
    default: return {};
  }
}

Value legalizeConcat(Values parts, int axis) {
  std::erase_if(parts, isEmpty);
  while (parts.size() > kMostConcatParts) {
    Values merged;
    for (size_t first = 0; first < parts.size(); first += kMostConcatParts)
      merged.push_back(concat(
          {parts.begin() + first, parts.begin() + std::min(parts.size(), first + kMostConcatParts)}, axis));
    parts = merged;
  }
  return concat(parts, axis);
}

Value scanInPieces(Value x, Combiner combiner, int64_t axis) {
  const int64_t length = x.size(axis);
  if (length <= kScanPiece) return scan(x, combiner, axis);
  const Value identity = x.builder().constant(identityOf(combiner, x.dtype()));
  const Value within = scan(inPieces(x, identity, axis, kScanPiece), combiner, axis + 1);
  Shape padded = x.shape();
  padded[axis] = within.size(axis) * kScanPiece;
  const Value totals = scanInPieces(sliceAxis(within, axis + 1, kScanPiece - 1, kScanPiece), combiner, axis);
  const Value whole = binary(opOf(combiner), padAxis(totals, identity, axis, 1, -1), within);
  return sliceAxis(reshape(whole, padded), axis, 0, length);
}

Value takeShortcut(const Shortcut& shortcut, const Values& operands, DType dtype,
                   const PlanOptions& options) {
  using enum Shortcut::Kind;
  if (shortcut.kind == SortOrder) return options.gpu ? sortOrderOnGpu(operands[0]) : Value();
  if (shortcut.kind == RowGroups || shortcut.kind == DepthGroups)
    return groupedProductInKernel(shortcut, operands, dtype, options);
  if (shortcut.kind != LogSum) return attentionGradientInKernel(shortcut, operands, options);
  const Value logSum = attentionInKernel(operands, shortcut.attention, options).logSum;
  return logSum.defined() ? select(eq(logSum, -INFINITY), 0, logSum) : logSum;
}

// What must be done before attention is looked for.
Value prepareInstruction(Builder& builder, const Instruction& instruction, const Values& operands,
                         const PlanOptions& options) {
  const bool convertsFloat =
      instruction.op == Op::Convert && isFloat(instruction.type.dtype) && isFloat(operands[0].dtype());
  if (const Tensor number = convertsFloat ? splatOf(operands[0]) : Tensor(); number.defined())
    return builder.real(instruction.type.dtype, number.real(0), instruction.type.shape);
  if (convertsFloat && isHalf(instruction.type.dtype))
    return narrowBiasedConvolution(operands[0], instruction.type.dtype, options);
  if (instruction.op == Op::Shortcut) {
    const DType dtype = instruction.type.dtype;
    const Value taken = instruction.type.elements() == 0
                            ? Value()
                            : takeShortcut(instruction.as<Shortcut>(), {operands.begin() + 1, operands.end()},
                                           dtype, options);
    return taken.defined() ? convert(taken, dtype) : operands[0];
  }
  if (instruction.op != Op::Attention) return {};
  const Value fused = attentionInKernel(operands, instruction.as<AttentionOptions>(), options).result;
  return fused.defined() ? fused : expandAttention(operands, instruction.as<AttentionOptions>());
}

Value legalizeInstruction(Builder& builder, const Instruction& instruction, const Values& operands,
                          const PlanOptions& options) {
  if (instruction.op == Op::Result) return {};
  if (instruction.type.elements() == 0) return builder.constant(Tensor(instruction.type));
  if (instruction.op == Op::Concat) return legalizeConcat(operands, instruction.as<Position>().value);
  if (std::ranges::any_of(operands, isEmpty)) return withoutEmptyOperands(builder, instruction, operands);
  if (instruction.op == Op::Dot) return legalizeDot(instruction, operands, options);
  if (instruction.op == Op::Convolution) return legalizeConvolution(instruction, operands, options);
  if (instruction.op == Op::Scan && options.gpu) {
    const auto& [combiner, axes] = instruction.as<ReduceAxes>();
    return convert(scanInPieces(widen(operands[0]), combiner, axes[0]), instruction.type.dtype);
  }
  if (instruction.op == Op::Scatter) return legalizeScatter(instruction.as<Indexing>(), operands, options);
  if (instruction.op == Op::Convert && isHalf(instruction.type.dtype))
    if (const Value original = narrowed(operands[0]); original.dtype() == instruction.type.dtype)
      return original;
  return absorbIntoDot(instruction, operands, options);
}

}  // namespace

Value stored(Value x) { return x.builder().add(Op::Copy, {x}, Layout{rowMajor(x.rank())}); }

Function legalize(const Function& function, const PlanOptions& options) {
  const Function prepared =
      rewrite(function, [&](Builder& builder, const Instruction& instruction, const Values& operands) {
        return prepareInstruction(builder, instruction, operands, options);
      });
  return rewrite(findAttention(prepared, options),
                 [&](Builder& builder, const Instruction& instruction, const Values& operands) {
                   return legalizeInstruction(builder, instruction, operands, options);
                 });
}

}  // namespace reprokit::fusion
