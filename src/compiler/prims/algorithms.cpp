#include "compiler/prims/algorithms.h"

#include <limits>

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit::prims {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Transform>
Values each(Values values, const Transform& transform) {
  for (Value& value : values) value = transform(value);
  return values;
}

}  // namespace

Values fold(Values tensors, const Dims& axes, const Merge& merge) {
  const Shape shape = tensors.at(0).shape();
  const int rank = tensors[0].rank();
  const Dims folded = pick(axisRange(0, rank), axes);
  const Dims kept = otherAxes(rank, folded);
  int64_t length = elementCount(pick(shape, folded));
  if (length == 0) throw InputError({}, "cannot reduce an empty dimension of {}", tensors[0].type().str());
  tensors = each(tensors, [&](Value x) {
    return reshape(transpose(x, concatenated(kept, folded)), concatenated(pick(shape, kept), {length}));
  });
  // Neighbours merge pairwise. An odd last element is set aside, and joins the others set aside before it.
  Values tail;
  const auto takeLast = [&] {
    const Values last = each(tensors, [&](Value x) { return selectIndex(x, -1, length - 1); });
    tail = tail.empty() ? last : merge(last, tail);
  };
  for (; length > 1; length /= 2) {
    if (length % 2 != 0) takeLast();
    const auto from = [&](int64_t start) {
      return each(tensors, [&](Value x) { return sliceAxis(x, -1, start, length / 2 * 2, 2); });
    };
    tensors = merge(from(0), from(1));
  }
  takeLast();
  return tail;
}

Values scanWith(Values tensors, int64_t axis, const Merge& merge) {
  const int64_t length = tensors.at(0).size(axis);
  for (int64_t distance = 1; distance < length; distance *= 2) {
    const Values merged =
        merge(each(tensors, [&](Value x) { return sliceAxis(x, axis, 0, length - distance); }),
              each(tensors, [&](Value x) { return sliceAxis(x, axis, distance, length); }));
    for (size_t i = 0; i < tensors.size(); ++i)
      tensors[i] = concat({sliceAxis(tensors[i], axis, 0, distance), merged.at(i)}, axis);
  }
  return tensors;
}

Values mapScalarFunction(const Function& function, const Values& arguments) {
  if (arguments.empty() || arguments.size() != function.parameters.size())
    throw InputError({}, "{} arguments are given for {} parameters", arguments.size(),
                     function.parameters.size());
  const Values broadcast = broadcastTogether(arguments);
  Builder& builder = broadcast[0].builder();
  Values values;
  for (const Instruction& instruction : function.instructions) {
    Values operands;
    for (const ValueId id : instruction.operands) operands.push_back(values[id]);
    const bool onlyMoves = instruction.op == Op::View || instruction.op == Op::Reshape;
    if (instruction.type.elements() != 1 ||
        !(isElementwise(instruction.op) || onlyMoves || instruction.op <= Op::Constant))
      throw UnsupportedError({}, "{} inside a function that is applied to each element",
                             nameOf(instruction.op));
    if (instruction.op == Op::Parameter)
      values.push_back(broadcast[instruction.as<Position>().value]);
    else if (instruction.op == Op::Constant)
      values.push_back(
          broadcastTo(reshape(builder.constant(instruction.as<Tensor>()), {}), broadcast[0].shape()));
    else
      values.push_back(onlyMoves ? operands[0] : builder.copy(instruction, operands));
  }
  Values results;
  for (const ValueId id : function.results) results.push_back(values[id]);
  return results;
}

Value attentionScores(Value query, Value key, Value bias, const AttentionOptions& options) {
  const DType wide = isHalf(query.dtype()) ? DType::F32 : query.dtype();
  Value scores = dot(query, moveAxis(key, -1, -2), {2, 1}, wide) * options.scale;
  if (bias.defined()) scores = scores + convert(bias, wide);
  if (!options.causal) return scores;
  const TensorType positions{DType::I32, {scores.size(2), scores.size(3)}};
  return select(le(query.builder().iota(positions, 1), query.builder().iota(positions, 0)), scores,
                -kInfinity);
}

Value expandAttention(const Values& operands, const AttentionOptions& options) {
  const Value scores =
      attentionScores(operands[0], operands[1], operands.size() > 3 ? operands[3] : Value(), options);
  const Value largest = reduce(scores, Combiner::Max, {-1}, true);
  const Value unseen = eq(largest, -kInfinity);
  const Value weights = exp(scores - select(unseen, 0, largest));
  const Value total = select(unseen, 1, reduce(weights, Combiner::Add, {-1}, true));
  // Fused attention kernels, ours too, round the weights before the second product.
  return dot(convert(weights / total, operands[2].dtype()), operands[2], {2, 1}, operands[2].dtype());
}

}  // namespace reprokit::prims
