// Chooses how each matrix product and convolution runs: in a library, in the tiled kernel, or as a plain
// multiplication and sum that can fuse with its neighbours.
#include <algorithm>

#include "compiler/fusion/convolutions.h"
#include "compiler/fusion/legalize.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

// Up to this depth a sum is unrolled, and beats any call.
constexpr int64_t kShallowDepth = 4;
constexpr int64_t kShallowConvolutionDepth = 9;
// Below this many rows or columns, most of a tile would be idle.
constexpr int64_t kNarrowTile = 4;
// Tensor cores want rows of 16 bytes; padding to that pays off from this many multiplications on.
constexpr int64_t kHalfAlignment = 8;
constexpr double kWorthPadding = 1e9;

DType productType(DType operand, DType result) {
  return accumulatorType(byteWidth(operand) > byteWidth(result) && isFloat(operand) ? operand : result);
}

// `left` and `right` broadcast against each other.
Value sumOfProducts(Value left, Value right, int summedRank, DType result) {
  const Value products = left * right;
  return convert(reduce(products, Combiner::Add, axisRange(products.rank() - summedRank, products.rank())),
                 result);
}

Value dotAsSum(Value left, Value right, Contraction contraction, const TensorType& type) {
  const DType wide = productType(left.dtype(), type.dtype);
  const int64_t rowsEnd = left.rank() - contraction.contractedRank;
  const Dims contracted = axisRange(type.rank(), type.rank() + contraction.contractedRank);
  const Shape space = concatenated(type.shape, pick(left.shape(), axisRange(rowsEnd, left.rank())));
  const Dims rightAxes = concatenated(concatenated(axisRange(0, contraction.batchRank), contracted),
                                      axisRange(rowsEnd, type.rank()));
  return sumOfProducts(
      broadcastInDim(convert(left, wide), space, concatenated(axisRange(0, rowsEnd), contracted)),
      broadcastInDim(convert(right, wide), space, rightAxes), contraction.contractedRank, type.dtype);
}

Value padToMultiple(Value x, int64_t axis, int64_t multiple) {
  return padAxis(x, x.builder().integer(x.dtype(), 0), axis, 0,
                 (multiple - x.size(axis) % multiple) % multiple);
}

// A small result of a deep sum, such as a convolution's weight gradient, has too few tiles for the GPU. Its
// outermost summed axis then counts as a batch.
Value dotInKernel(Value left, Value right, Contraction contraction, int64_t depth) {
  constexpr int64_t kEnoughResults = 1 << 20;
  constexpr int64_t kMostPartialSums = 1 << 25;
  constexpr int64_t kDeep = 1 << 13;
  const Value whole = dot(left, right, contraction, left.dtype());
  const auto [batch, summed] = contraction;
  if (summed == 1 || depth < kDeep || whole.elements() >= kEnoughResults ||
      whole.elements() * right.size(batch) > kMostPartialSums)
    return whole;
  return reduce(dot(moveAxis(left, -summed, batch), right, {batch + 1, summed - 1}, left.dtype()),
                Combiner::Add, {batch});
}

Value chooseDot(Value left, Value right, Contraction contraction, DType result, const PlanOptions& options) {
  const TensorType type = dot(left, right, contraction, result).type();
  const int64_t batch = elementCount(pick(left.shape(), axisRange(0, contraction.batchRank)));
  const int64_t depth =
      elementCount(pick(left.shape(), axisRange(left.rank() - contraction.contractedRank, left.rank())));
  const int64_t rows = left.elements() / batch / depth;
  const int64_t columns = right.elements() / batch / depth;
  if (depth <= kShallowDepth || (rows == 1 && columns == 1)) return dotAsSum(left, right, contraction, type);

  if (isLibraryDot(left.dtype(), result, options)) {
    const bool worthPadding =
        isHalf(left.dtype()) && contraction.contractedRank == 1 && std::min(rows, columns) > kNarrowTile &&
        right.rank() == contraction.batchRank + 2 &&
        static_cast<double>(type.elements()) * static_cast<double>(depth) > kWorthPadding;
    if (!worthPadding) return dot(left, right, contraction, result);
    const Value padded =
        dot(padToMultiple(left, -1, kHalfAlignment),
            padToMultiple(padToMultiple(right, -2, kHalfAlignment), -1, kHalfAlignment), contraction, result);
    return sliceAxis(padded, -1, 0, columns);
  }
  const DType wide = productType(left.dtype(), result);
  if (isLibraryDot(wide, wide, options))
    return convert(dot(convert(left, wide), convert(right, wide), contraction, wide), result);
  if (!options.gpu || std::min(rows, columns) < kNarrowTile || !isFloat(wide))
    return dotAsSum(left, right, contraction, type);
  return convert(dotInKernel(convert(left, wide), convert(right, wide), contraction, depth), result);
}

// [n, c, space...] becomes [n, group, c / groups, out space..., kernel...].
Value inputWindows(Value input, const Shape& kernelShape, const Window& window) {
  Padding padding{concatenated({0, 0}, window.padLow), concatenated({0, 0}, window.padHigh), {0, 0}};
  for (const int64_t dilation : window.inputDilation) padding.interior.push_back(dilation - 1);
  const Shape taps = pick(kernelShape, axisRange(2, input.rank()));
  const Value windows = slidingWindows(pad(input, input.builder().integer(input.dtype(), 0), padding),
                                       concatenated({1, 1}, taps), concatenated({1, 1}, window.strides),
                                       concatenated({1, 1}, window.kernelDilation));
  const Shape space = pick(windows.shape(), axisRange(2, input.rank()));
  return reshape(windows,
                 concatenated(concatenated({input.size(0), window.groups, kernelShape[1]}, space), taps));
}

Value convolutionAsSum(Value input, Value kernel, const Window& window, const TensorType& type) {
  const DType wide = productType(input.dtype(), type.dtype);
  const int spatial = input.rank() - 2;
  // Both are [n, group, o / groups, out space..., c / groups, kernel...].
  const Value windows =
      unsqueeze(moveAxis(inputWindows(convert(input, wide), kernel.shape(), window), 2, 2 + spatial), 2);
  const Shape kernelShape =
      concatenated(concatenated({window.groups, kernel.size(0) / window.groups}, Dims(spatial, 1)),
                   pick(kernel.shape(), axisRange(1, kernel.rank())));
  return reshape(sumOfProducts(windows, reshape(convert(kernel, wide), kernelShape), spatial + 1, type.dtype),
                 type.shape);
}

Value convolutionAsDot(Value input, Value kernel, const Window& window, const TensorType& type,
                       const PlanOptions& options) {
  const int spatial = input.rank() - 2;
  const Value windows = inputWindows(input, kernel.shape(), window);
  const Value left =
      transpose(windows, concatenated(concatenated({1, 0}, axisRange(3, windows.rank())), {2}));
  const Value grouped = reshape(kernel, concatenated({window.groups, kernel.size(0) / window.groups},
                                                     pick(kernel.shape(), axisRange(1, kernel.rank()))));
  const Value right =
      transpose(grouped, concatenated(concatenated({0}, axisRange(3, grouped.rank())), {2, 1}));
  // [group, n, out space..., o / groups]
  const Value product = chooseDot(left, right, {1, spatial + 1}, type.dtype, options);
  return reshape(transpose(product, concatenated({1, 0, spatial + 2}, axisRange(2, spatial + 2))),
                 type.shape);
}

// An image has too few channels for the library's quick kernels, so each gets its neighbours along the row.
void moveLastTapsIntoChannels(Value& input, Value& kernel, Window& window) {
  constexpr int64_t kQuickChannels = 32;
  const int rank = input.rank();
  const auto alongLast = [&](int64_t number) { return concatenated(Dims(rank - 1, 1), {number}); };
  const Value padded =
      padAxis(input, input.builder().integer(input.dtype(), 0), -1, std::exchange(window.padLow.back(), 0),
              std::exchange(window.padHigh.back(), 0));
  const Value windows =
      slidingWindows(padded, alongLast(kernel.size(-1)), alongLast(std::exchange(window.strides.back(), 1)),
                     alongLast(std::exchange(window.kernelDilation.back(), 1)));
  const auto merged = [&](Value x, Shape shape) {
    shape[1] *= x.size(-1);
    return padToMultiple(reshape(moveAxis(x, -1, 2), shape), 1, kQuickChannels);
  };
  input = merged(windows, pick(windows.shape(), axisRange(0, rank)));
  kernel = merged(kernel, concatenated(pick(kernel.shape(), axisRange(0, rank - 1)), {1}));
}

Value convolutionInLibrary(Value input, Value kernel, Window window, const TensorType& type) {
  if (input.rank() == 3) {
    for (Dims* list : {&window.strides, &window.inputDilation, &window.kernelDilation})
      list->insert(list->begin(), 1);
    for (Dims* list : {&window.padLow, &window.padHigh}) list->insert(list->begin(), 0);
    const TensorType plane{type.dtype, {type.shape[0], type.shape[1], 1, type.shape[2]}};
    return reshape(convolutionInLibrary(unsqueeze(input, 2), unsqueeze(kernel, 2), window, plane),
                   type.shape);
  }
  if (isWeightGradient(input.shape(), kernel.shape(), type.shape, window) ||
      isInputGradient(input.shape(), kernel.shape(), type.shape, window))
    return convolution(input, kernel, window, type.dtype);
  if (isHalf(input.dtype()) && window.groups == 1 && input.size(1) <= kHalfAlignment / 2 &&
      kernel.size(-1) > 1 && window.inputDilation.back() == 1)
    moveLastTapsIntoChannels(input, kernel, window);
  // The library pads evenly and cannot dilate its input, so the rest is done beforehand.
  Padding padding{{0, 0}, {0, 0}, {0, 0}};
  for (size_t i = 0; i < window.strides.size(); ++i) {
    const int64_t reach = (kernel.size(2 + i) - 1) * window.kernelDilation[i];
    const int64_t even = std::clamp<int64_t>(std::min(window.padLow[i], window.padHigh[i]), 0, reach);
    padding.low.push_back(std::exchange(window.padLow[i], even) - even);
    padding.high.push_back(std::exchange(window.padHigh[i], even) - even);
    padding.interior.push_back(std::exchange(window.inputDilation[i], 1) - 1);
  }
  input = pad(input, input.builder().integer(input.dtype(), 0), padding);
  if (isHalf(input.dtype()) && window.groups == 1) {
    const int64_t multiple = input.size(1) <= kHalfAlignment / 2 ? kHalfAlignment / 2 : kHalfAlignment;
    input = padToMultiple(input, 1, multiple);
    kernel = padToMultiple(kernel, 1, multiple);
  }
  return convolution(input, kernel, window, type.dtype);
}

// The vector that `addend` repeats in every row of a product, in `dtype`, if that loses nothing.
Value biasOf(Value addend, DType dtype) {
  const auto unwiden = [&](Value x) {
    return x.instruction().op == Op::Convert && x.operand(0).dtype() == dtype ? x.operand(0) : x;
  };
  addend = unwiden(addend);
  if (addend.instruction().op != Op::View) return {};
  IndexMap map = addend.instruction().as<IndexMap>();
  for (IndexMap::Coordinate& coordinate : map.coordinates)
    for (IndexMap::Term& term : coordinate.terms)
      if (std::exchange(term.axis, 0) != addend.rank() - 1) return {};
  const Value source = unwiden(addend.operand(0));
  return source.dtype() == dtype ? view(source, {addend.size(-1)}, map) : Value();
}

// `sum` in `dtype` as one library call, if it is a plain product plus a bias.
Value biasedDot(const Values& addends, DType dtype, const PlanOptions& options) {
  for (size_t i = 0; i < 2; ++i) {
    const Instruction product = addends[i].instruction();
    if (product.op != Op::Dot || product.operands.size() != 2) continue;
    const Value left = addends[i].operand(0);
    const Value right = addends[i].operand(1);
    const auto& contraction = product.as<Contraction>();
    if (contraction.batchRank != 0 || right.rank() != contraction.contractedRank + 1 ||
        left.dtype() != dtype || !isLibraryDot(dtype, dtype, options))
      continue;
    if (const Value bias = biasOf(addends[1 - i], dtype); bias.defined())
      return left.builder().add(Op::Dot, {left, right, bias}, contraction, {dtype, {}});
  }
  return {};
}

}  // namespace

bool isLibraryDot(DType operandType, DType resultType, const PlanOptions& options) {
  if (!options.matmulLibrary || !isFloat(operandType)) return false;
  if (!isHalf(operandType)) return resultType == operandType;
  return options.gpu && (operandType == DType::F16 || options.ampere) &&
         (resultType == operandType || resultType == DType::F32);
}

Value legalizeDot(const Instruction& dot, const Values& operands, const PlanOptions& options) {
  return chooseDot(operands[0], operands[1], dot.as<Contraction>(), dot.type.dtype, options);
}

Value legalizeConvolution(const Instruction& convolution, const Values& operands,
                          const PlanOptions& options) {
  const Value input = operands[0];
  const Value kernel = operands[1];
  const auto& window = convolution.as<Window>();
  const TensorType& type = convolution.type;
  const int64_t depth = kernel.elements() / kernel.size(0);
  if (depth <= kShallowConvolutionDepth || kernel.size(0) == window.groups)
    return convolutionAsSum(input, kernel, window, type);

  // Windows that do not overlap are rows of a matrix no larger than the input.
  bool isMatmul = window.groups == 1 && options.matmulLibrary;
  for (size_t i = 0; i < window.strides.size(); ++i) isMatmul &= kernel.size(2 + i) <= window.strides[i];
  const bool libraryTakesIt =
      options.convolutionLibrary && isFloat(type.dtype) && type.dtype == input.dtype() &&
      (type.dtype != DType::BF16 || options.ampere) && input.rank() >= 3 && input.rank() <= 5 &&
      std::max(input.elements(), type.elements()) < highestInteger(DType::I32) / kHalfAlignment;
  if (libraryTakesIt && !isMatmul) return convolutionInLibrary(input, kernel, window, type);
  return convolutionAsDot(input, kernel, window, type, options);
}

Value narrowBiasedConvolution(Value sum, DType half, const PlanOptions& options) {
  if (!options.convolutionLibrary || sum.instruction().op != Op::Add || sum.dtype() != DType::F32) return {};
  const Value wide = sum.operand(0);
  if (wide.instruction().op != Op::Convolution || wide.operand(0).dtype() != half) return {};
  const Window window = wide.instruction().as<Window>();
  return convert(widen(convolution(wide.operand(0), wide.operand(1), window, half)) + sum.operand(1), half);
}

Value absorbIntoDot(const Instruction& instruction, const Values& operands, const PlanOptions& options) {
  if (!options.fuse || !options.gpu) return {};
  const DType dtype = instruction.type.dtype;
  // Only where it keeps the roundings: a half product that is rounded before its bias is added stays apart.
  if (instruction.op == Op::Add && !isHalf(dtype)) return biasedDot(operands, dtype, options);
  if (instruction.op != Op::Convert || !isHalf(dtype) || operands[0].dtype() != DType::F32) return {};
  const Value wide = operands[0];
  if (wide.instruction().op == Op::Add) return biasedDot({wide.operand(0), wide.operand(1)}, dtype, options);
  if (wide.instruction().op != Op::Dot || wide.operand(0).dtype() != dtype) return {};
  return dot(wide.operand(0), wide.operand(1), wide.instruction().as<Contraction>(), dtype);
}

}  // namespace reprokit::fusion
