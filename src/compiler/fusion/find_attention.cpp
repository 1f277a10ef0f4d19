#include "compiler/fusion/find_attention.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "compiler/fusion/layouts.h"
#include "compiler/fusion/shortcuts.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

constexpr ValueId kNone = -1;
// More values than this between the two products are no softmax.
constexpr size_t kMostValuesBetween = 64;

struct Match {
  // The first product, and whether it gives [keys, queries].
  ValueId scores = kNone;
  bool scoresAreTransposed = false;
  // Which operand of the second product holds the weights.
  int weightsSide = 0;
  Shape shape;  // [batch..., queries, keys]
  double scale = 1;
  ValueId bias = kNone;
  // Where `mask` equals `maskHides`, the score is the bias alone.
  ValueId mask = kNone;
  bool maskHides = false;
  bool emptyRowsGiveZeros = false;
};

class Matcher {
 public:
  explicit Matcher(const Function& function) : function_(function), users_(function.size()) {
    for (ValueId id = 0; id < function.size(); ++id)
      for (const ValueId operand : function[id].operands) users_[operand].push_back(id);
    for (const ValueId result : function.results) users_[result].push_back(kNone);
  }

  std::optional<Match> matchAt(ValueId product) {
    if (!isPlainProduct(product)) return std::nullopt;
    for (const int side : {0, 1}) {
      match_ = {.weightsSide = side};
      if (matchWeights(operand(product, side)) && onlyFeeds(product)) return match_;
    }
    return std::nullopt;
  }

  // The kernel rounds its weights and its result, so an f32 product qualifies only if it is rounded anyway.
  bool isRoundedTo(ValueId id, DType dtype) const {
    return function_[id].type.dtype == dtype || std::ranges::all_of(users_[id], [&](ValueId user) {
             return user != kNone &&
                    (isView(op(user)) ? isRoundedTo(user, dtype)
                                      : op(user) == Op::Convert && function_[user].type.dtype == dtype);
           });
  }

 private:
  Op op(ValueId id) const { return function_[id].op; }
  ValueId operand(ValueId id, size_t index) const { return function_[id].operands[index]; }
  const Shape& shapeOf(ValueId id) const { return function_[id].type.shape; }
  bool convertsFloat(ValueId id) const {
    return op(id) == Op::Convert && isFloat(function_[operand(id, 0)].type.dtype) &&
           isFloat(function_[id].type.dtype);
  }

  bool isPlainProduct(ValueId id) const {
    if (op(id) != Op::Dot || function_[id].type.elements() == 0) return false;
    const auto& contraction = function_[id].as<Contraction>();
    return contraction.contractedRank == 1 && std::ranges::all_of(function_[id].operands, [&](ValueId side) {
             return function_[side].type.rank() == contraction.batchRank + 2 &&
                    function_[side].type.elements() > 0;
           });
  }

  std::optional<double> constantOf(ValueId id) const {
    while (isView(op(id)) || convertsFloat(id)) id = operand(id, 0);
    return op(id) == Op::Constant && function_[id].type.elements() == 1
               ? std::optional(function_[id].as<Tensor>().real(0))
               : std::nullopt;
  }

  // Row-major positions in [batch, queries, keys] and its relatives.
  IndexExpr variable(int id) const { return IndexExpr::variable(id, extents_[id]); }
  IndexExpr row() const { return variable(0) * extents_[1] + variable(1); }
  IndexExpr element() const { return row() * extents_[2] + variable(2); }
  IndexExpr transposedElement() const {
    return (variable(0) * extents_[2] + variable(2)) * extents_[1] + variable(1);
  }

  // Looks through views and float conversions for the value whose element `position` is `id`'s element `at`.
  ValueId source(ValueId id, const IndexExpr& at, const IndexExpr& position) const {
    Coordinates coordinates = delinearize(at, shapeOf(id), rowMajor(function_[id].type.rank()));
    for (; isView(op(id)) || convertsFloat(id); id = operand(id, 0))
      if (isView(op(id))) coordinates = operandCoordinates(function_, id, coordinates);
    const TensorType& type = function_[id].type;
    return type.elements() == position.highest() + 1 &&
                   linearize(coordinates, type.shape, rowMajor(type.rank())) == position
               ? id
               : kNone;
  }
  ValueId sameElement(ValueId id) const { return source(id, element(), element()); }
  bool is(ValueId id, Op wanted) const { return id != kNone && op(id) == wanted; }

  // What `id`, which has an element per row, reduces along the rows.
  ValueId reducedBy(ValueId id, Combiner combiner) const {
    if (!is(id, Op::Reduce)) return kNone;
    const Shape& shape = shapeOf(operand(id, 0));
    const auto& reduction = function_[id].as<ReduceAxes>();
    const bool fits = reduction.combiner == combiner && reduction.axes == Dims{std::ssize(shape) - 1} &&
                      shape.back() == extents_[2];
    return fits ? sameElement(operand(id, 0)) : kNone;
  }

  // Takes factors and divisors off `id`.
  ValueId unscaled(ValueId id) {
    while (is(id, Op::Mul) || is(id, Op::Div)) {
      const size_t side = op(id) == Op::Mul && constantOf(operand(id, 0)) ? 0 : 1;
      const std::optional<double> number = constantOf(operand(id, side));
      if (!number || !(*number > 0) || std::isinf(*number)) break;
      match_.scale *= op(id) == Op::Mul ? *number : 1 / *number;
      id = sameElement(operand(id, 1 - side));
    }
    return id;
  }

  // PyTorch's _safe_softmax: the scores for which `condition` says that no element of the row is above -inf.
  ValueId scoresTestedBy(ValueId condition) const {
    const ValueId none = source(condition, element(), row());
    if (is(none, Op::Eq) && constantOf(operand(none, 1)) == -INFINITY)
      return reducedBy(source(operand(none, 0), row(), row()), Combiner::Max);
    const ValueId above =
        is(none, Op::Not) ? reducedBy(source(operand(none, 0), row(), row()), Combiner::Or) : kNone;
    const ValueId lowest = is(above, Op::Not) ? operand(above, 0) : kNone;
    return is(lowest, Op::Eq) && constantOf(operand(lowest, 1)) == -INFINITY ? sameElement(operand(lowest, 0))
                                                                             : kNone;
  }

  bool matchWeights(ValueId given) {
    const Shape& shape = shapeOf(given);
    const bool transposed = match_.weightsSide == 1;
    const int64_t rows = shape[shape.size() - 2];
    extents_ = {elementCount(shape) / rows / shape.back(), transposed ? shape.back() : rows,
                transposed ? rows : shape.back()};
    ValueId weights = source(given, transposed ? transposedElement() : element(), element());
    ValueId tested = kNone;
    match_.emptyRowsGiveZeros = is(weights, Op::Select) && constantOf(operand(weights, 1)) == 0.0;
    if (match_.emptyRowsGiveZeros) {
      tested = scoresTestedBy(operand(weights, 0));
      weights = sameElement(operand(weights, 2));
    }
    if (!is(weights, Op::Div)) return false;
    const ValueId powers = sameElement(operand(weights, 0));
    if (!is(powers, Op::Exp) ||
        reducedBy(source(operand(weights, 1), element(), row()), Combiner::Add) != powers)
      return false;
    const ValueId shifted = unscaled(sameElement(operand(powers, 0)));
    if (!is(shifted, Op::Sub)) return false;
    const ValueId scores = sameElement(operand(shifted, 0));
    ValueId largest = source(operand(shifted, 1), element(), row());
    if (is(largest, Op::Max) && constantOf(operand(largest, 1)) == -INFINITY)
      largest = source(operand(largest, 0), row(), row());
    if (scores == kNone || reducedBy(largest, Combiner::Max) != scores ||
        (match_.emptyRowsGiveZeros && tested != scores))
      return false;
    match_.shape = shapeOf(operand(largest, 0));
    return match_.shape.size() >= 2 && match_.shape[match_.shape.size() - 2] == extents_[1] &&
           matchScores(scores);
  }

  bool matchScores(ValueId scores) {
    if (op(scores) != Op::Add && op(scores) != Op::Select) return matchProduct(scores);
    if (match_.scale != 1 || shapeOf(scores) != match_.shape) return false;
    const size_t first = op(scores) == Op::Select ? 1 : 0;
    for (const size_t side : {0, 1}) {
      match_.scale = 1;
      if (!matchProduct(operand(scores, first + side))) continue;
      match_.bias = operand(scores, first + 1 - side);
      match_.mask = first == 1 ? operand(scores, 0) : kNone;
      match_.maskHides = side == 1;
      return true;
    }
    return false;
  }

  bool matchProduct(ValueId id) {
    ValueId product = source(id, element(), transposedElement());
    match_.scoresAreTransposed = is(product, Op::Dot);
    if (!match_.scoresAreTransposed) product = unscaled(sameElement(id));
    match_.scores = product;
    return product != kNone && isPlainProduct(product) &&
           shapeOf(product).back() == extents_[match_.scoresAreTransposed ? 1 : 2] &&
           shapeOf(product)[shapeOf(product).size() - 2] == extents_[match_.scoresAreTransposed ? 2 : 1];
  }

  // Whether all that follows from the scores ends in `product`, as its weights.
  bool onlyFeeds(ValueId product) const {
    std::set<ValueId> between;
    for (std::vector<ValueId> pending{match_.scores}; !pending.empty();) {
      const ValueId next = pending.back();
      pending.pop_back();
      if (next == kNone || between.size() > kMostValuesBetween) return false;
      if (next != product && between.insert(next).second)
        pending.insert(pending.end(), users_[next].begin(), users_[next].end());
    }
    return !between.contains(match_.bias) && !between.contains(match_.mask) &&
           !between.contains(operand(product, 1 - match_.weightsSide));
  }

  const Function& function_;
  // kNone stands for the function's caller.
  std::vector<std::vector<ValueId>> users_;
  Dims extents_;
  Match match_;
};

Value swapLastAxes(Value x) { return moveAxis(x, -1, -2); }

// Before it is broadcast, while it is small.
Value negated(Value mask) {
  if (mask.instruction().op != Op::View) return ~mask;
  const Value small = ~mask.operand(0);
  return mask.builder().copy(mask.instruction(), {small});
}

// Undefined if the kernel does not take it.
Value buildAttention(const Match& match, const Function& function, ValueId id, const Values& values,
                     const PlanOptions& options) {
  const Shape batch(match.shape.begin(), match.shape.end() - 2);
  const int64_t samples = batch.empty() ? 1 : batch[0];
  const auto asHeads = [&](Value x) {
    return reshape(x, {samples, elementCount(batch) / samples, x.size(-2), x.size(-1)});
  };
  double scale = match.scale;
  const std::vector<ValueId>& factors = function[match.scores].operands;
  Values operands{asHeads(narrowed(values[factors[0]], &scale)),
                  swapLastAxes(asHeads(narrowed(values[factors[1]], &scale))),
                  asHeads(narrowed(values[function[id].operands[1 - match.weightsSide]]))};
  if (match.scoresAreTransposed) std::swap(operands[0], operands[1]);
  if (match.weightsSide == 1) operands[2] = swapLastAxes(operands[2]);

  if (match.bias != kNone) operands.push_back(asHeads(narrowed(values[match.bias])));
  if (match.mask != kNone) {
    operands.push_back(asHeads(match.maskHides ? negated(values[match.mask]) : values[match.mask]));
  }
  Value result = attentionInKernel(operands, {scale}, options).result;
  if (!result.defined()) return {};
  // A plain softmax gives NaN where a whole row is -inf, and an Attention gives zeros.
  const Tensor fill = match.bias != kNone ? splatOf(narrowed(values[match.bias])) : Tensor();
  if (match.bias != kNone && !match.emptyRowsGiveZeros && !(fill.defined() && std::isfinite(fill.real(0)))) {
    const Value hidden = eq(operands[3], -INFINITY);
    result = select(reduce(match.mask != kNone ? hidden & ~operands[4] : hidden, Combiner::And, {3}, true),
                    NAN, result);
  }
  if (match.weightsSide == 1) result = swapLastAxes(result);
  return reshape(result, function[id].type.shape);
}

}  // namespace

Value narrowed(Value x, double* scale) {
  const Instruction instruction = x.instruction();
  if (isView(instruction.op)) return x.builder().copy(instruction, {narrowed(x.operand(0), scale)});
  if (x.dtype() != DType::F32) return x;
  if (instruction.op == Op::Convert && isHalf(x.operand(0).dtype())) return x.operand(0);
  const Tensor factor = instruction.op == Op::Mul && scale != nullptr ? splatOf(x.operand(1)) : Tensor();
  if (!factor.defined() || !std::isfinite(factor.real(0))) return x;
  *scale *= factor.real(0);
  return narrowed(x.operand(0), scale);
}

Function findAttention(const Function& function, const PlanOptions& options) {
  if (!options.gpu || !options.ampere || !options.fuse) return function;
  Matcher matcher(function);
  return buildFunction(function.typesOf(function.parameters), [&](Builder& builder, const Values& arguments) {
    Values values;
    for (ValueId id = 0; id < function.size(); ++id) {
      const Instruction& instruction = function[id];
      builder.setOrigin(instruction.origin);
      Value value = instruction.op == Op::Parameter ? arguments[instruction.as<Position>().value] : Value();
      if (const std::optional<Match> match = matcher.matchAt(id)) {
        const Value fused = buildAttention(*match, function, id, values, options);
        if (fused.defined() && matcher.isRoundedTo(id, fused.dtype()))
          value = convert(fused, instruction.type.dtype);
      }
      Values operands;
      for (const ValueId operand : instruction.operands) operands.push_back(values[operand]);
      if (const auto* regions = std::get_if<Regions>(&instruction.attributes)) {
        Regions searched;
        for (const auto& region : regions->functions)
          searched.functions.push_back(std::make_shared<Function>(findAttention(*region, options)));
        value = builder.add(instruction.op, operands, std::move(searched));
      }
      values.push_back(value.defined() ? value : builder.copy(instruction, operands));
    }
    Values results;
    for (const ValueId id : function.results) results.push_back(values[id]);
    return results;
  });
}

}  // namespace reprokit::fusion
