// One function for each family of primitives. They are the inside of `interpret`.
#pragma once

#include <cmath>

#include "compiler/prims/function.h"
#include "numerics/array.h"

namespace reprokit::reference {

using numerics::Array;
using numerics::copyOf;
using numerics::dense;
using numerics::forEachBlock;
using numerics::kBlock;
using numerics::kGrain;
using numerics::Reader;
using numerics::write;

// An instruction with the values of its operands.
struct BoundInstruction {
  const prims::Instruction& instruction;
  std::vector<Array> operands;
  // The declared dtype of the first operand, which its storage need not have.
  DType operandType;
  // The instruction's type, with f64 for any float in a float64 run.
  TensorType result;
  // For a Scatter: nothing else will read its first operand, which is an earlier Scatter's result.
  bool mayOverwrite = false;
};

Array evaluateElementwise(const BoundInstruction& step);

Array evaluateIota(const BoundInstruction& step);
Array evaluateView(const BoundInstruction& step);
Array evaluateConcat(const BoundInstruction& step);
Array evaluateGather(const BoundInstruction& step);
Array evaluateScatter(const BoundInstruction& step);
// Contested updates replace an element by different values, or break the promise not to meet.
enum class Updates : uint8_t { Apart, Meet, Contest };
Updates updatesOf(const BoundInstruction& scatter);
// Also the first step of a convolution.
Array padded(const Array& array, const Array& fill, const prims::Padding& padding, DType dtype);

Array evaluateReduce(const BoundInstruction& step);
Array evaluateScan(const BoundInstruction& step);

Array evaluateDot(const BoundInstruction& step);
Array evaluateConvolution(const BoundInstruction& step);

// The relative error that a math library, or another order of a sum, adds to the instruction's rounding; 0 if
// it is always exact.
double driftOf(const prims::Instruction& instruction, const prims::Function& function, bool narrowSums);
// Moves each inexact element by `drift` and rounds it, up or down as `key` decides, or the opposite way if
// `mirrored`.
Array roundedOtherwise(const Array& wide, DType dtype, double drift, uint64_t key, bool mirrored);
// For kWithCoarseEdges. `array` is the instruction's result.
Array withCoarseEdges(const Array& array, const prims::Instruction& instruction);

// NaN wins, and +0 is above -0.
inline double largerOf(double x, double y) {
  return std::isnan(x) || x > y || (x == y && std::signbit(y)) ? x : y;
}
inline double smallerOf(double x, double y) { return -largerOf(-x, -y); }

// One merge of a Reduce, Scan or Scatter, before any rounding or wrapping.
inline double combine(prims::Combiner combiner, DType /*dtype*/, double x, double y) {
  using enum prims::Combiner;
  return combiner == Add   ? x + y
         : combiner == Mul ? x * y
         : combiner == Max ? largerOf(x, y)
                           : smallerOf(x, y);
}
int64_t combine(prims::Combiner combiner, DType dtype, int64_t x, int64_t y);

}  // namespace reprokit::reference
