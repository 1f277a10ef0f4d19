// Sorting, order statistics and searches. NaN is larger than every number, and ties keep their order.
#include "compiler/prims/sorting.h"
#include "compiler/lowering/aten/ops/common.h"
#include "compiler/lowering/aten/ops/families.h"

namespace reprokit::aten {
namespace {

// Up to this many largest elements are found one after another, which beats sorting.
constexpr int64_t kMostByRepeatedMaximum = 8;

Value leadingAlong(Value x, int axis, int64_t count, bool largest) {
  return moveAxis(leadingPositions(moveAxis(x, axis, -1), count, largest), -1, axis);
}

// The values and their former positions.
Values sorted(Value x, int axis, bool descending) {
  const Value order = leadingAlong(x, axis, x.size(axis), descending);
  return {gatherAlong(x, axis, order), order};
}

Values reshapedTo(Values values, const Shape& shape) {
  for (Value& x : values) x = reshape(x, shape);
  return values;
}

Values sort(const Call& call) {
  const Value x = atLeast1d(call.self());
  return reshapedTo(sorted(x, call.axis("dim", x.rank()), call.flag("descending")), call.self().shape());
}

Value largestPositions(Value x, int axis, int64_t count) {
  const Value lowest = x.builder().constant(identityOf(Combiner::Max, x.dtype()));
  Value isLeft = like(toBool(x), 1);
  Values found;
  while (std::ssize(found) < count) {
    const Value best = reduce(select(isLeft, x, lowest), Combiner::Max, {axis}, true);
    found.push_back(firstPosition(isLeft & (eq(x, best) | isNan(x)), axis));
    isLeft = isLeft & ne(positions(x, axis), found.back());
  }
  return concat(found, axis);
}

Values topK(const Call& call) {
  const Value x = atLeast1d(call.self());
  const int axis = call.axis("dim", x.rank());
  const int64_t k = call.atLeast("k", 0);
  require(k <= x.size(axis), "dimension {} of {} has fewer than {} elements", axis, x.type().str(), k);
  const Value order = call.flag("largest") && k > 0 && k <= kMostByRepeatedMaximum
                          ? largestPositions(x, axis, k)
                          : leadingAlong(x, axis, k, call.flag("largest"));
  const Values results{gatherAlong(x, axis, order), order};
  return call.self().rank() == 0 ? reshapedTo(results, {}) : results;
}

// One element of each sorted line, and where it came from. `choose` gives its place, with the axis kept.
Values orderStatistic(const Call& call, const std::function<Value(Value ascending, int axis)>& choose) {
  const Value x = call.has("dim") ? atLeast1d(call.self()) : flatten(call.self());
  const int axis = call.has("dim") ? call.axis("dim", x.rank()) : 0;
  require(x.size(axis) > 0, "it cannot reduce an empty dimension of {}", x.type().str());
  const Values both = sorted(x, axis, false);
  const Value place = broadcastTo(choose(both[0], axis), resized(x.shape(), axis, 1));
  return reshapedTo({gatherAlong(both[0], axis, place), gatherAlong(both[1], axis, place)},
                    sum(call.self(), reducedAxes(call, call.self().rank()), call.flag("keepdim")).shape());
}

Value countOfNumbers(Value x, int axis) { return sum(convert(~isNan(x), DType::I64), {axis}, true); }

Values kthValue(const Call& call) {
  return orderStatistic(call, [&](Value x, int axis) {
    require(call.atLeast("k", 1) <= x.size(axis), "k={} is more than the {} elements", call.integer("k"),
            x.size(axis));
    return call.builder().integer(DType::I64, call.integer("k") - 1);
  });
}

template <bool kSkipsNan>
Object median(const Call& call) {
  if (!call.has("dim") && call.self().elements() == 0) return call.builder().real(call.self().dtype(), kNan);
  const Values results = orderStatistic(call, [](Value x, int axis) {
    const Value numbers = countOfNumbers(x, axis);
    const int64_t middle = (x.size(axis) - 1) / 2;
    return kSkipsNan ? select(eq(numbers, 0), middle, (numbers - 1) / 2)
                     : select(lt(numbers, x.size(axis)), numbers, middle);
  });
  return call.has("dim") ? Object(results) : Object(results[0]);
}

// The end of the first of the longest runs.
Values mode(const Call& call) {
  return orderStatistic(call, [](Value x, int axis) {
    const Value place = positions(x, axis);
    const Value start = scan(select(ne(x, gatherAlong(x, axis, place - 1)), place, 0), Combiner::Max, axis);
    return firstPosition(eq(place - start, reduce(place - start, Combiner::Max, {axis}, true)), axis);
  });
}

template <bool kSkipsNan>
Value quantile(const Call& call) {
  const Value self = call.self();
  const Value lines = call.has("dim") ? moveAxis(atLeast1d(self), call.integer("dim"), -1) : flatten(self);
  const Value x = sorted(lines, lines.rank() - 1, false)[0];
  const Value q = call.as("q", x.dtype());
  requireRank(q, 0, 1);
  const int64_t last = x.size(-1) - 1;
  const Value numbers = countOfNumbers(x, x.rank() - 1);
  const Value rank = kSkipsNan ? maximum(flatten(q) * convert(numbers - 1, x.dtype()), 0)
                               : select(le(numbers, last), last, flatten(q) * last);
  const auto at = [&](Value place) { return gatherAlong(x, -1, convert(place, DType::I64)); };
  const Value below = at(floor(rank));
  const Value above = at(ceil(rank));
  const Value result = std::array{
      below + (above - below) * (rank - floor(rank)), below, above, below + (above - below) * 0.5,
      at(roundEven(
          rank))}[call.choice("interpolation", {"linear", "lower", "higher", "midpoint", "nearest"})];
  return reshape(
      moveAxis(result, -1, 0),
      concatenated(q.shape(), sum(self, reducedAxes(call, self.rank()), call.flag("keepdim")).shape()));
}

Value search(const Call& call) {
  const DType dtype = resultType({call["sorted_sequence"], call["self"]});
  Value sequence = call.as("sorted_sequence", dtype);
  const Value x = call.as("self", dtype);
  require(sequence.rank() == 1 || (sequence.rank() > 1 && leading(sequence.shape(), sequence.rank() - 1) ==
                                                              leading(x.shape(), x.rank() - 1)),
          "it cannot look for {} in {}", x.type().str(), sequence.type().str());
  if (call.has("sorter"))
    sequence = gatherAlong(sequence, -1,
                           checkedIndex(call.tensor("sorter"), sequence.size(-1), Negatives::Forbidden));
  const bool right = call.has("side") ? call.choice("side", {"left", "right"}) == 1 : call.flag("right");
  return convert(insertionPoints(sequence, x, right), call.flag("out_int32") ? DType::I32 : DType::I64);
}

Value isIn(const Call& call) {
  const DType dtype = resultType({call["elements"], call["test_elements"]});
  const Value found =
      reduce(eq(unsqueeze(call.as("elements", dtype), -1), flatten(call.as("test_elements", dtype))),
             Combiner::Or, {-1});
  return call.flag("invert") ? ~found : found;
}

}  // namespace

Value insertionPoints(Value sequence, Value x, bool right) {
  if (x.dtype() == DType::Bool)
    return insertionPoints(convert(sequence, DType::U8), convert(x, DType::U8), right);
  Value start = x.builder().integer(DType::I64, 0, x.shape());
  Value end = like(start, sequence.size(-1));
  for (int64_t remaining = sequence.size(-1); remaining > 0; remaining /= 2) {
    const Value middle = (start + end) / 2;
    const Value probe =
        sequence.rank() == 1 ? takeAlong(sequence, 0, middle) : gatherAlong(sequence, -1, middle);
    const Value isBefore = lt(start, end) & ~(right ? gt(probe, x) : ge(probe, x));
    start = select(isBefore, middle + 1, start);
    end = select(isBefore, end, middle);
  }
  return start;
}

Family sortingOps() {
  constexpr std::string_view kSort = "self, dim=-1, descending=False, stable=None";
  constexpr std::string_view kQuantile = "self, q, dim=None, keepdim=False, interpolation=linear";
  return {
      "Sorting and searching",
      ResultLayout::Contiguous,
      {
          {"sort", kSort, sort},
          {"argsort", kSort, [](const Call& call) { return sort(call)[1]; }},
          {"msort", "self, dim=0", [](const Call& call) { return sort(call)[0]; }},
          {"topk", "self, k, dim=-1, largest=True, sorted=True", topK},
          {"kthvalue", "self, k, dim=-1, keepdim=False", kthValue},
          {"median", "self, dim=None, keepdim=False", median<false>},
          {"nanmedian", "self, dim=None, keepdim=False", median<true>},
          {"mode", "self, dim=-1, keepdim=False", mode},
          {"quantile", kQuantile, quantile<false>},
          {"nanquantile", kQuantile, quantile<true>},
          {"searchsorted", "sorted_sequence, self, out_int32=False, right=False, side=None, sorter=None",
           search},
          {"bucketize", "self, sorted_sequence|boundaries, out_int32=False, right=False", search},
          {"isin", "elements|element, test_elements|test_element, assume_unique=False, invert=False", isIn},
      }};
}

}  // namespace reprokit::aten
