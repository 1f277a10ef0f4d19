#include "compiler/prims/structured.h"

#include <algorithm>

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"

namespace reprokit::prims {
namespace {

// The indexing of a slice of `sizes` that starts at `starts`, with its indices.
std::pair<Indexing, Values> slicing(Value x, const Values& starts, const Shape& sizes) {
  if (static_cast<int>(starts.size()) != x.rank() || starts.size() != sizes.size())
    throw InputError({}, "a slice of {} needs {} starts and sizes", x.type().str(), x.rank());
  Indexing indexing{.map = IndexMap::identity(x.rank()), .unique = true};
  Values indices;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t room = x.size(axis) - sizes[axis];
    if (room < 0) throw InputError({}, "a slice of {} does not fit in {}", formatDims(sizes), x.type().str());
    if (room == 0) continue;
    const Value start = starts[axis].dtype() == DType::U64 ? minimum(starts[axis], room) : starts[axis];
    indexing.axes.push_back(axis);
    indices.push_back(clamp(convert(start, DType::I64), 0, room));
  }
  return {indexing, indices};
}

std::shared_ptr<const Function> buildRegion(const Builder& outer, const Values& arguments,
                                            const Region& region) {
  std::vector<TensorType> types;
  for (const Value& argument : arguments) types.push_back(argument.type());
  return std::make_shared<Function>(buildFunction(types, region, outer.origin()));
}

Values resultsOf(Value control) {
  const size_t count = control.instruction().as<Regions>().functions.back()->results.size();
  Values results;
  for (size_t i = 0; i < count; ++i)
    results.push_back(control.builder().add(Op::Result, {control}, Position{static_cast<int>(i)}));
  return results;
}

}  // namespace

Value gather(Value x, const Shape& shape, Indexing indexing, Values indices) {
  for (Value& index : indices) index = broadcastTo(index, shape);
  indices.insert(indices.begin(), x);
  indexing.unique = false;
  return x.builder().add(Op::Gather, indices, std::move(indexing), {x.dtype(), shape});
}

Value scatter(Value x, Value updates, Indexing indexing, Values indices) {
  for (Value& index : indices) index = broadcastTo(index, updates.shape());
  indices.insert(indices.begin(), {x, updates});
  return x.builder().add(Op::Scatter, indices, std::move(indexing));
}

Value gatherAlong(Value x, int64_t axis, Value index) {
  const int along = normalizeAxis(axis, x.rank());
  IndexMap map = IndexMap::identity(x.rank());
  map.coordinates[along] = {};
  return gather(x, index.shape(), {map, {along}}, {index});
}

Value dynamicSlice(Value x, const Values& starts, const Shape& sizes) {
  auto [indexing, indices] = slicing(x, starts, sizes);
  return indices.empty() ? x : gather(x, sizes, std::move(indexing), std::move(indices));
}

Value dynamicUpdateSlice(Value x, Value update, const Values& starts) {
  auto [indexing, indices] = slicing(x, starts, update.shape());
  return indices.empty() && x.dtype() == update.dtype()
             ? update
             : scatter(x, update, std::move(indexing), std::move(indices));
}

Value reduce(Value x, Combiner combiner, const Dims& axes, bool keepDims) {
  if (axes.empty()) return x;
  ReduceAxes reduction{combiner, {}};
  Shape kept = x.shape();
  for (const int64_t axis : axes) kept[reduction.axes.emplace_back(normalizeAxis(axis, x.rank()))] = 1;
  std::ranges::sort(reduction.axes);
  const Value reduced = x.builder().add(Op::Reduce, {x}, std::move(reduction));
  return keepDims ? reshape(reduced, kept) : reduced;
}

Value scan(Value x, Combiner combiner, int64_t axis) {
  return x.builder().add(Op::Scan, {x}, ReduceAxes{combiner, {normalizeAxis(axis, x.rank())}});
}

Value dot(Value left, Value right, Contraction contraction, DType result) {
  return left.builder().add(Op::Dot, {left, right}, contraction, {result, {}});
}

Value dotGeneral(Value left, const DotAxes& leftAxes, Value right, const DotAxes& rightAxes, DType result) {
  if (leftAxes.batch.size() != rightAxes.batch.size() ||
      leftAxes.contracted.size() != rightAxes.contracted.size())
    throw InputError({}, "the two sides of a dot name different numbers of dimensions");
  const Dims leftFree = otherAxes(left.rank(), concatenated(leftAxes.batch, leftAxes.contracted));
  const Dims rightNamed = concatenated(rightAxes.batch, rightAxes.contracted);
  return dot(transpose(left, concatenated(concatenated(leftAxes.batch, leftFree), leftAxes.contracted)),
             transpose(right, concatenated(rightNamed, otherAxes(right.rank(), rightNamed))),
             {static_cast<int>(leftAxes.batch.size()), static_cast<int>(leftAxes.contracted.size())}, result);
}

Value convolution(Value input, Value kernel, Window window, DType result) {
  const size_t spatial = std::max(input.rank() - 2, 0);
  for (Dims* list : {&window.strides, &window.inputDilation, &window.kernelDilation})
    if (list->empty()) list->assign(spatial, 1);
  for (Dims* list : {&window.padLow, &window.padHigh})
    if (list->empty()) list->assign(spatial, 0);
  return input.builder().add(Op::Convolution, {input, kernel}, std::move(window), {result, {}});
}

Value attention(Value query, Value key, Value value, Value bias, AttentionOptions options) {
  Values operands{query, key, value};
  if (bias.defined())
    operands.push_back(broadcastTo(bias, {query.size(0), query.size(1), query.size(2), key.size(2)}));
  return query.builder().add(Op::Attention, operands, options);
}

Value withShortcut(Value x, Shortcut kind, Values operands) {
  operands.insert(operands.begin(), x);
  return x.builder().add(Op::Shortcut, operands, kind);
}

Values whileLoop(const Values& state, const Region& condition, const Region& body) {
  if (state.empty()) return {};
  Builder& builder = state[0].builder();
  return resultsOf(
      builder.add(Op::While, state,
                  Regions{{buildRegion(builder, state, condition), buildRegion(builder, state, body)}}));
}

Values forLoop(int64_t count, const Values& state,
               const std::function<Values(Builder&, Value, const Values&)>& body) {
  if (state.empty() || count <= 0) return state;
  Values counted = state;
  counted.push_back(state[0].builder().integer(DType::I64, 0));
  Values results = whileLoop(
      counted, [&](Builder&, const Values& now) { return Values{lt(now.back(), count)}; },
      [&](Builder& builder, const Values& now) {
        Values next = body(builder, now.back(), {now.begin(), now.end() - 1});
        next.push_back(now.back() + 1);
        return next;
      });
  results.pop_back();
  return results;
}

Values switchOn(Value index, const Values& arguments, const std::vector<Region>& branches) {
  Regions regions;
  for (const Region& branch : branches)
    regions.functions.push_back(buildRegion(index.builder(), arguments, branch));
  Values operands = arguments;
  operands.insert(operands.begin(), index);
  return resultsOf(index.builder().add(Op::Case, operands, std::move(regions)));
}

}  // namespace reprokit::prims
