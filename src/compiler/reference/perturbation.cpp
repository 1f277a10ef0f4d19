// frameworks/python/torch_judge.py perturbs PyTorch's ops in the same way.
#include <array>
#include <cmath>
#include <span>

#include "compiler/reference/evaluate.h"
#include "compiler/reference/inputs.h"

namespace reprokit::reference {

using namespace prims;

namespace {

// 1 for arithmetic that is no sum or product of many, and 0 for what is always exact.
int64_t roundedTerms(const Instruction& instruction, const Function& function) {
  if (!isFloat(instruction.type.dtype) || instruction.type.elements() == 0) return 0;
  const Op op = instruction.op;
  const auto shapeOf = [&](size_t operand) { return function[instruction.operands[operand]].type.shape; };
  if (op == Op::Reduce || op == Op::Scan) {
    const auto& [combiner, axes] = instruction.as<ReduceAxes>();
    if (combiner != Combiner::Add && combiner != Combiner::Mul) return 0;
    return op == Op::Scan ? shapeOf(0)[axes[0]] : elementCount(shapeOf(0)) / instruction.type.elements();
  }
  if (op == Op::Dot || op == Op::Convolution) {
    const Shape shape = shapeOf(op == Op::Dot ? 0 : 1);
    const auto rank = op == Op::Dot ? instruction.as<Contraction>().contractedRank : std::ssize(shape) - 1;
    return elementCount({shape.end() - rank, shape.end()});
  }
  const bool rounds = (op >= Op::Sqrt && op <= Op::Convert) || op == Op::Fma ||
                      (op >= Op::Add && op <= Op::Hypot && op != Op::Rem);
  return rounds ? 1 : 0;
}

}  // namespace

double driftOf(const Instruction& instruction, const Function& function, bool narrowSums) {
  const double root = std::sqrt(static_cast<double>(roundedTerms(instruction, function)));
  const DType dtype = instruction.type.dtype;
  if (root == 0) return 0;
  // About the root mean square of a plain loop's error.
  if (narrowSums && isHalf(dtype) && (instruction.op == Op::Reduce || instruction.op == Op::Scan))
    return std::ldexp(root / 4, -info(dtype).mantissaBits - 1);
  return (dtype == DType::F64 ? 0x1p-53 : 0x1p-24) * (1 + root);
}

Array roundedOtherwise(const Array& wide, DType dtype, double drift, uint64_t key, bool mirrored) {
  const bool isF64 = dtype == DType::F64;
  const Tensor upwards = generateInput({DType::U8, wide.shape}, {.key = key, .count = 2});
  const Tensor result({dtype, wide.shape});
  const Reader reader(wide);
  forEachBlock(result.elements(), [&](int64_t first, int64_t count) {
    std::array<double, kBlock> values;
    reader.read(first, count, values.data());
    for (int64_t i = 0; i < count; ++i) {
      double& x = values[i];
      // Exact results, such as the floats that indices are computed from, are the same everywhere. Nothing is
      // wider than f64, so there a short mantissa is taken for the sign of one.
      if (!std::isfinite(x) || roundTo(isF64 ? DType::F32 : dtype, x) == x) continue;
      const double step = std::ldexp(1.0, std::ilogb(x) - info(dtype).mantissaBits - 1) + drift * std::abs(x);
      x += (upwards.integer(first + i) != 0) != mirrored ? step : -step;
    }
    write(result, first, count, values.data());
  });
  return Array(result);
}

Array withCoarseEdges(const Array& array, const Instruction& instruction) {
  const DType dtype = instruction.type.dtype;
  // The subnormal numbers of other types are normal in the f32 that they are computed in.
  if (dtype != DType::F32 && dtype != DType::BF16 && dtype != DType::F64) return array;
  const double smallest = smallestNormal(dtype);
  // XLA's polynomials are cut off four steps below 1.
  const bool saturates = dtype == DType::F32 && (instruction.op == Op::Tanh || instruction.op == Op::Erf);
  const Tensor result({dtype, array.shape});
  const Reader reader(array);
  forEachBlock(result.elements(), [&](int64_t first, int64_t count) {
    std::array<double, kBlock> values;
    reader.read(first, count, values.data());
    for (double& x : std::span(values).first(count)) {
      if (std::abs(x) < smallest) x = std::copysign(0.0, x);
      if (saturates && std::abs(x) >= 1 - 0x1p-22) x = std::copysign(1.0, x);
    }
    write(result, first, count, values.data());
  });
  return Array(result);
}

}  // namespace reprokit::reference
