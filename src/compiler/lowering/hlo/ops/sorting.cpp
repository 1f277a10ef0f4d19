#include "compiler/prims/sorting.h"
#include "compiler/lowering/hlo/custom_call.h"
#include "compiler/lowering/hlo/op_table.h"
#include "compiler/lowering/hlo/scalar_function.h"
#include "compiler/lowering/math/numbers.h"

namespace reprokit::hlo::lowering {
namespace {

// A comparator takes the two elements of each operand next to each other.
Terms interleaved(const Terms& first, const Terms& second) {
  Terms both;
  for (size_t i = 0; i < first.size(); ++i) both.insert(both.end(), {first[i], second[i]});
  return both;
}

Terms sorted(const Terms& operands, int64_t axis, const Function& comparator) {
  const Values parts = partsOf(operands);
  for (const Value& part : parts)
    if (part.shape() != parts[0].shape()) throw InputError({}, "the operands' shapes differ");
  const auto less = [&](const Values& a, const Values& b) {
    return mapScalarFunction(comparator,
                             partsOf(interleaved(withParts(operands, a), withParts(operands, b))))[0];
  };
  return withParts(operands, sortBy(parts, axis, less));
}

Term lowerSort(const Call& call) {
  const int64_t axis = call.axis("dimensions", call.number(0).re.rank());
  const Terms operands = call.tensors(0, call.count());
  return Term::oneOrTuple(
      sorted(operands, axis, predicateFunction(call, "to_apply", interleaved(operands, operands))));
}

// CUB sorts each row by the bits of the first operand, except that both zeros are equal.
Term lowerRadixSort(const Call& call) {
  const bool descending = Config(call).flag("descending");
  Values tensors = call.valuesFrom(0);
  tensors.push_back(math::totalOrderKey(select(eq(call[0], 0), 0, call[0])));
  tensors = sortBy(tensors, -1, [&](const Values& a, const Values& b) {
    return descending ? gt(a.back(), b.back()) : lt(a.back(), b.back());
  });
  return withScratch(call, {tensors.begin(), tensors.end() - 1});
}

// The exact answer, as XLA gives everywhere but on a TPU. Each tensor has a starting value, which goes
// unused.
Term lowerApproximateTopK(const Call& call) {
  const int64_t axis = normalizeAxis(Config(call).integer("reduction_dim"), call[0].rank());
  const Terms operands = call.tensors(0, std::max<size_t>(call.count() / 2, 1));
  Terms results =
      sorted(operands, axis, predicateFunction(call, "called_computations", interleaved(operands, operands)));
  for (Term& result : results)
    result.number.re = sliceAxis(result.number.re, axis, 0, pick(call.result().shape, {axis})[0]);
  return Term::oneOrTuple(results);
}

Term topK(const Call& call, int64_t k, bool largest) {
  const Value x = call[0];
  const Value indices = convert(leadingPositions(math::totalOrderKey(x), k, largest), DType::I32);
  return Term::tuple({gatherAlong(x, -1, indices), indices});
}

Term lowerTopK(const Call& call) {
  return topK(call, intAttribute(call.node, "k"), boolAttribute(call.node, "largest", true));
}

// The custom calls say k only through their shape.
Term lowerTopKCall(const Call& call) { return topK(call, pick(call.result().shape, {-1})[0], true); }

}  // namespace

OpRows sortingOps() {
  return {
      {"sort", lowerSort},
      {"topk", lowerTopK},
      {"custom-call TopK", lowerTopKCall},
      {"custom-call mhlo.topk", lowerTopKCall},
      {"custom-call __gpu$TopK", lowerTopKCall},
      {"custom-call ApproxTopK", lowerApproximateTopK},
      {"custom-call __cub$DeviceRadixSort", lowerRadixSort},
      {"custom-call xla.gpu.ext.cub_sort_keys", lowerRadixSort},
      {"custom-call xla.gpu.ext.cub_sort_pairs", lowerRadixSort},
      {"custom-call xla.gpu.ext.cub_sort_unassigned_scratch_size", lowerRadixSort},
  };
}

}  // namespace reprokit::hlo::lowering
