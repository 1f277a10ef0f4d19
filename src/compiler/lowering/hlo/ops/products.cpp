#include "compiler/lowering/hlo/ops/products.h"

#include <algorithm>

#include "compiler/lowering/hlo/op_table.h"
#include "compiler/prims/grouped_products.h"

namespace reprokit::hlo::lowering {
namespace {

// Calls product(left, right, dtype) on operands of one dtype. They keep their own where libraries take it.
Value inCommonType(Value left, Value right, DType result,
                   const std::function<Value(Value, Value, DType)>& product) {
  const DType own = left.dtype();
  const bool widens = (isHalf(own) && result == DType::F32) || (own == DType::I8 && result == DType::I32);
  if (own == right.dtype() && own != DType::Bool && (own == result || widens))
    return product(left, right, result);
  const auto any = [&](const auto& holds) { return holds(own) || holds(right.dtype()) || holds(result); };
  const DType common = any([](DType dtype) { return dtype == DType::F64; }) ? DType::F64
                       : any(isFloat)                                       ? DType::F32
                       : result == DType::Bool                              ? DType::I64
                                                                            : result;
  return convert(product(convert(left, common), convert(right, common), common), result);
}

// A dot whose shape is not stated has its first operand's dtype.
DType resultDType(const Call& call) {
  return call.type.isTensor() ? call.result().dtype : call.number(0).re.dtype();
}

DotAxes leftAxes(const Call& call) {
  const int rank = call.number(0).re.rank();
  return {call.axes("lhs_batch_dims", rank), call.axes("lhs_contracting_dims", rank)};
}

DotAxes rightAxes(const Call& call) {
  const int rank = call.number(1).re.rank();
  return {call.axes("rhs_batch_dims", rank), call.axes("rhs_contracting_dims", rank)};
}

Term asDeclared(const Call& call, const Complex& product) {
  return call.type.isTensor() && isComplex(call.declaredDType()) ? Complex{product.re, product.imaginary()}
                                                                 : product;
}

Term lowerDot(const Call& call) {
  call.requireCount(2);
  return asDeclared(
      call, multiply(call.number(0), leftAxes(call), call.number(1), rightAxes(call), resultDType(call)));
}

// Each scale covers a block of elements; a scalar scale is a placeholder.
Value timesBlockScales(Value x, Value scales) {
  x = widen(x);
  if (scales.rank() == 0) return x;
  Shape blocks;
  Dims outer;
  for (int axis = 0; axis < x.rank(); ++axis) {
    outer.push_back(2 * axis);
    blocks.insert(blocks.end(), {scales.size(axis), x.size(axis) / std::max<int64_t>(scales.size(axis), 1)});
  }
  return x * reshape(broadcastInDim(convert(scales, x.dtype()), blocks, outer), x.shape());
}

Term lowerScaledDot(const Call& call) {
  call.requireCount(4);
  return multiply({timesBlockScales(call[0], call[2])}, leftAxes(call), {timesBlockScales(call[1], call[3])},
                  rightAxes(call), resultDType(call));
}

// Undefined unless both sides are plain matrices of floats, as those of experts are.
Value raggedMatrixProduct(const Call& call, int64_t ragged, Value ends) {
  const Dims leftDepth = leftAxes(call).contracted;
  const Dims rightDepth = rightAxes(call).contracted;
  const DType dtype = resultDType(call);
  if (call[0].rank() != 2 || leftDepth.size() != 1 || rightDepth.size() != 1 || !isFloat(dtype) ||
      !isComputable(dtype) || !isFloat(call[0].dtype()) || call[0].dtype() != call[1].dtype())
    return {};
  const Value left = moveAxis(call[0], leftDepth[0], 1);
  if (ragged == leftDepth[0])
    return call[1].rank() == 2 ? productOfDepthGroups(left, moveAxis(call[1], rightDepth[0], 0), ends, dtype)
                               : Value();
  if (call[1].rank() != 3) return {};
  const Dims named{call.axis("rhs_group_dims", 3), rightDepth[0]};
  return productOfRowGroups(left, transpose(call[1], concatenated(named, otherAxes(3, named))), ends, dtype);
}

// In general the left operand is repeated for each group, with zeros outside that group's stretch of the
// ragged axis.
Term lowerRaggedDot(const Call& call) {
  call.requireCount(3);
  DotAxes left = leftAxes(call);
  DotAxes right = rightAxes(call);
  const int64_t ragged = call.axis("lhs_ragged_dims", call[0].rank());
  if (std::ranges::count(left.batch, ragged) > 0)
    return multiply(call.number(0), left, call.number(1), right, resultDType(call));
  if (call[2].rank() != 1 || !left.batch.empty())
    throw UnsupportedError({}, "ragged-dot with batched group sizes");
  const Value sizes = convert(call[2], DType::I64);
  const Value ends = scan(sizes, Combiner::Add, 0);
  if (const Value product = raggedMatrixProduct(call, ragged, ends); product.defined()) return product;
  const Shape shape = concatenated(call[2].shape(), call[0].shape());
  const Value position = call.builder().iota({DType::I64, shape}, ragged + 1);
  const Value inside =
      ge(position, broadcastInDim(ends - sizes, shape, {0})) & lt(position, broadcastInDim(ends, shape, {0}));
  const bool groupsAreSummed = std::ranges::count(left.contracted, ragged) == 0;
  for (int64_t& axis : left.contracted) ++axis;
  if (groupsAreSummed) {
    left.contracted.push_back(0);
    right.contracted.push_back(call.axis("rhs_group_dims", call[1].rank()));
  }
  return multiply({select(inside, call[0], 0)}, left, call.number(1), right, resultDType(call));
}

Term lowerConvolution(const Call& call) {
  call.requireCount(2);
  return asDeclared(call, HloConvolution(call).forward(call, resultDType(call)));
}

}  // namespace

Complex multiply(const Complex& left, const DotAxes& leftAxes, const Complex& right, const DotAxes& rightAxes,
                 DType result) {
  return multiplyParts(left, right, [&](Value x, Value y) {
    return inCommonType(x, y, result, [&](Value a, Value b, DType dtype) {
      return dotGeneral(a, leftAxes, b, rightAxes, dtype);
    });
  });
}

HloConvolution::HloConvolution(const Call& call) {
  const ConvolutionDimensions labels = dimLabelsOf(call.node);
  inputOrder = concatenated({labels.inputBatch, labels.inputFeature}, labels.inputSpatial);
  kernelOrder = concatenated({labels.kernelOutputFeature, labels.kernelInputFeature}, labels.kernelSpatial);
  outputOrder = concatenated({labels.outputBatch, labels.outputFeature}, labels.outputSpatial);
  window.groups = intAttribute(call.node, "feature_group_count", 1);
  for (const WindowDimension& dimension : windowOf(call.node)) {
    if (dimension.reversed) reversedAxes.push_back(2 + std::ssize(kernelSizes));
    kernelSizes.push_back(dimension.size);
    window.strides.push_back(dimension.stride);
    window.padLow.push_back(dimension.padLow);
    window.padHigh.push_back(dimension.padHigh);
    window.inputDilation.push_back(dimension.baseDilation);
    window.kernelDilation.push_back(dimension.windowDilation);
  }
  if (kernelSizes.size() != labels.kernelSpatial.size() || window.groups < 1)
    throw InputError({}, "the window or feature_group_count does not fit dim_labels");
}

Complex HloConvolution::forward(const Call& call, DType result) const {
  const int64_t batchGroups = intAttribute(call.node, "batch_group_count", 1);
  if (batchGroups != 1 && window.groups != 1)
    throw InputError({}, "it has both batch groups and feature groups");
  Window grouped = window;
  grouped.groups *= batchGroups;
  const auto convolve = [&](Value input, Value kernel, DType dtype) {
    kernel = reverse(transpose(kernel, kernelOrder), reversedAxes);
    if (pick(kernel.shape(), axisRange(2, kernel.rank())) != kernelSizes)
      throw InputError({}, "the window's size {} is not the kernel's", formatDims(kernelSizes));
    input = batchGroupsAsFeatures(transpose(input, inputOrder), batchGroups);
    return transpose(convolution(input, kernel, grouped, dtype), inversePermutation(outputOrder));
  };
  return multiplyParts(call.number(0), call.number(1),
                       [&](Value x, Value y) { return inCommonType(x, y, result, convolve); });
}

Value batchGroupsAsFeatures(Value input, int64_t groups) {
  if (groups == 1) return input;
  Shape shape = input.shape();
  if (groups < 1 || shape[0] % groups != 0)
    throw InputError({}, "a batch of {} does not make {} groups", shape[0], groups);
  shape[0] /= groups;
  const Value split = moveAxis(reshape(input, concatenated({groups}, shape)), 0, 1);
  shape[1] *= groups;
  return reshape(split, shape);
}

OpRows productOps() {
  return {
      {"dot", lowerDot},
      {"scaled-dot", lowerScaledDot},
      {"ragged-dot", lowerRaggedDot},
      {"convolution", lowerConvolution},
  };
}

}  // namespace reprokit::hlo::lowering
