#include "compiler/reference/demands.h"

#include <algorithm>
#include <cmath>

namespace reprokit::reference {
namespace {

using namespace prims;
using Domain = Demand::Domain;
using Role = Demand::Role;

// What is known of a value whatever the inputs are.
struct Facts {
  // Its elements are a parameter's, at most moved or converted.
  bool fromParameter = false;
  bool nonNegative = false;
  // It is one number everywhere.
  std::optional<double> constant;
  // An estimate of the largest element, if it is made of constants and iotas alone.
  std::optional<double> highest;
};

// How many of the first operands hold the elements that the instruction moves or converts.
size_t movedOperands(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Concat: return instruction.operands.size();
    case Op::Convert:
    case Op::CheckBounds:
    case Op::Copy:
    case Op::Shortcut:
    case Op::View:
    case Op::Reshape:
    case Op::Pad:
    case Op::Gather: return 1;
    default: return 0;
  }
}

void tighten(std::optional<int64_t>& limit, std::optional<int64_t> other) {
  // A negative limit belongs to the branch that wraps negative indices, and none is generated.
  if (other && *other >= 0) limit = std::min(limit.value_or(*other), *other);
}

Facts factsOfConstant(const Tensor& tensor) {
  constexpr int64_t kLargestExamined = 1 << 16;
  if (tensor.elements() == 0 || tensor.elements() > kLargestExamined) return {};
  double lowest = tensor.real(0);
  double highest = lowest;
  for (int64_t i = 1; i < tensor.elements(); ++i) {
    lowest = std::min(lowest, tensor.real(i));
    highest = std::max(highest, tensor.real(i));
  }
  return {.nonNegative = lowest >= 0,
          .constant = lowest == highest ? std::optional(lowest) : std::nullopt,
          .highest = highest};
}

class Analysis {
 public:
  // `arguments` holds the facts of the parameters.
  Analysis(const Function& function, const std::vector<Facts>& arguments)
      : function_(function), demands_(function.size()) {
    for (const Instruction& instruction : function.instructions)
      facts_.push_back(instruction.op == Op::Parameter ? arguments[instruction.as<Position>().value]
                                                       : factsOf(instruction));
  }

  // Users come before their operands here, so the earliest use decides a role.
  std::vector<Demand> parameterDemands() {
    for (ValueId id = function_.size(); id-- > 0;) propagate(function_[id], demands_[id]);
    std::vector<Demand> found;
    for (const ValueId id : function_.parameters) found.push_back(demands_[id]);
    return found;
  }

 private:
  Facts factsOf(const Instruction& instruction) const {
    if (instruction.op == Op::Constant) return factsOfConstant(instruction.as<Tensor>());
    if (instruction.op == Op::Iota)
      return {.nonNegative = true, .highest = instruction.type.shape[instruction.as<Position>().value] - 1};
    if (instruction.operands.empty() || instruction.op >= Op::While) return {};
    const Facts& x = facts_[instruction.operands.front()];
    const Facts& y = facts_[instruction.operands.back()];
    if (instruction.op == Op::Concat) return {.fromParameter = x.fromParameter && y.fromParameter};
    if (movedOperands(instruction) == 1) return x;
    Facts facts{.nonNegative = isNonNegative(instruction, x, y)};
    if (x.highest && y.highest && instruction.op == Op::Add) facts.highest = *x.highest + *y.highest;
    if (x.highest && y.highest && instruction.op == Op::Mul) facts.highest = *x.highest * *y.highest;
    return facts;
  }

  static bool isNonNegative(const Instruction& instruction, const Facts& x, const Facts& y) {
    switch (instruction.op) {
      case Op::Abs:
      case Op::Exp:
      case Op::Exp2:
      case Op::Sqrt:
      case Op::Rsqrt:
      case Op::Hypot: return true;
      case Op::Pow: return x.nonNegative || (y.constant && std::fmod(*y.constant, 2) == 0);
      case Op::Max: return x.nonNegative || y.nonNegative;
      case Op::Mul:
        return instruction.operands[0] == instruction.operands[1] || (x.nonNegative && y.nonNegative);
      case Op::Add:
      case Op::Div:
      case Op::Min:
      case Op::Reduce:
      case Op::Scan: return x.nonNegative && y.nonNegative;
      default: return instruction.type.dtype == DType::Bool;
    }
  }

  void require(ValueId id, Domain domain) {
    if (domain != Domain::Positive || !facts_[id].nonNegative)
      demands_[id].domain = std::max(demands_[id].domain, domain);
  }

  void assign(ValueId id, Role role, int64_t fanIn = 1) {
    if (!facts_[id].fromParameter || role == Role::Unused) return;
    demands_[id].role = role;
    demands_[id].fanIn = fanIn;
  }

  void passScales(double exponentFactor, double shrinkage, ValueId id) {
    demands_[id].exponentFactor = std::max(demands_[id].exponentFactor, exponentFactor);
    demands_[id].shrinkage = std::min(demands_[id].shrinkage, shrinkage);
  }

  // Hands all of `demand` on to a value that has the same elements.
  void pass(const Demand& demand, ValueId id, bool keepsWeight = false) {
    require(id, demand.domain);
    if (!keepsWeight || demands_[id].role != Role::Weight) assign(id, demand.role, demand.fanIn);
    demands_[id].stretched |= demand.stretched;
    demands_[id].normalizedLength = std::max(demands_[id].normalizedLength, demand.normalizedLength);
    passScales(demand.exponentFactor, demand.shrinkage, id);
    tighten(demands_[id].highestIndex, demand.highestIndex);
    tighten(demands_[id].highestUseful, demand.highestUseful);
  }

  void propagate(const Instruction& instruction, const Demand& demand) {
    if (std::holds_alternative<Regions>(instruction.attributes)) return throughRegions(instruction);
    if (std::holds_alternative<Indexing>(instruction.attributes)) limitIndices(instruction);
    if (movedOperands(instruction) > 0) return throughMove(instruction, demand);
    if (instruction.operands.empty() || instruction.op == Op::Result) return;
    assignRoles(instruction, demand);
    requireDomains(instruction, demand.domain);
    tameScores(instruction, demand);
    if (instruction.op == Op::Exp) findNormalizer(function_[instruction.operands[0]]);
    limitIntegers(instruction, demand);
  }

  void throughMove(const Instruction& instruction, Demand demand) {
    const TensorType& source = function_[instruction.operands[0]].type;
    if (instruction.op == Op::View) demand.stretched |= instruction.type.elements() > source.elements();
    if (instruction.op == Op::Convert && instruction.type.dtype == DType::Bool) demand = {.highestUseful = 1};
    if (instruction.op == Op::CheckBounds) tighten(demand.highestIndex, instruction.as<Bounds>().highest);
    // An embedding table that is also the output layer is scaled for that.
    for (size_t i = 0; i < movedOperands(instruction); ++i)
      pass(demand, instruction.operands[i], instruction.op == Op::Gather);
  }

  void throughRegions(const Instruction& instruction) {
    const auto& regions = instruction.as<Regions>().functions;
    const bool loops = instruction.op == Op::While;
    const std::vector<ValueId> passed(instruction.operands.begin() + (loops ? 0 : 1),
                                      instruction.operands.end());
    if (!loops) tighten(demands_[instruction.operands[0]].highestUseful, std::ssize(regions) - 1);
    std::vector<Facts> arguments;
    for (size_t i = 0; i < passed.size(); ++i) {
      const bool changes = loops && regions[1]->results[i] != regions[1]->parameters[i];
      arguments.push_back(changes ? Facts{} : facts_[passed[i]]);
    }
    for (const auto& region : regions) {
      const std::vector<Demand> inner = Analysis(*region, arguments).parameterDemands();
      for (size_t i = 0; i < passed.size(); ++i) pass(inner[i], passed[i]);
    }
  }

  void limitIndices(const Instruction& instruction) {
    const auto& indexing = instruction.as<Indexing>();
    const size_t first = instruction.operands.size() - indexing.axes.size();
    for (size_t i = 0; i < indexing.axes.size(); ++i) {
      const ValueId index = instruction.operands[first + i];
      const IndexMap::Coordinate& coordinate = indexing.map.coordinates[indexing.axes[i]];
      int64_t room = function_[instruction.operands[0]].type.shape[indexing.axes[i]] - 1 - coordinate.offset;
      for (const IndexMap::Term& term : coordinate.terms)
        room -= std::max<int64_t>(term.step, 0) * (function_[index].type.shape[term.axis] - 1);
      tighten(demands_[index].highestIndex, room);
    }
  }

  void assignRoles(const Instruction& instruction, const Demand& demand) {
    const std::vector<ValueId>& operands = instruction.operands;
    const Op op = instruction.op;
    const Role role = op == Op::Add || op == Op::Sub                ? Role::Term
                      : op == Op::Mul && operands[0] != operands[1] ? Role::Factor
                                                                    : Role::Data;
    for (const ValueId id : operands) {
      assign(id, role);
      demands_[id].stretched |= demand.stretched && isElementwise(op);
    }
    if (op != Op::Dot && op != Op::Convolution) return;
    const Shape& shape = function_[operands[op == Op::Dot ? 0 : 1]].type.shape;
    const auto summedRank =
        op == Op::Dot ? instruction.as<Contraction>().contractedRank : std::ssize(shape) - 1;
    assign(operands[facts_[operands[1]].fromParameter ? 1 : 0], Role::Weight,
           elementCount({shape.end() - summedRank, shape.end()}));
  }

  void requireDomains(const Instruction& instruction, Domain domain) {
    const ValueId x = instruction.operands.front();
    const ValueId y = instruction.operands.back();
    switch (instruction.op) {
      case Op::Sqrt:
      case Op::Rsqrt:
      case Op::Log:
      case Op::Log2:
      case Op::Log10:
      case Op::Log1p:
      case Op::Lgamma: return require(x, Domain::Positive);
      case Op::Asin:
      case Op::Acos:
      case Op::Atanh: return require(x, Domain::BetweenZeroAndOne);
      case Op::Acosh: return require(x, Domain::AboveOne);
      case Op::Pow:
        if (const auto power = facts_[y].constant; !power || *power < 0 || *power != std::floor(*power))
          require(x, Domain::Positive);
        return;
      case Op::Div:
      case Op::Rem: require(y, Domain::Positive); return require(x, domain);
      case Op::Neg: return require(x, domain == Domain::Positive ? Domain::BetweenZeroAndOne : Domain::Any);
      case Op::Sub:
        if (domain == Domain::Positive && facts_[x].constant == 1) require(y, Domain::BetweenZeroAndOne);
        return require(x, domain);
      case Op::Select: require(instruction.operands[1], domain); return require(y, domain);
      case Op::Add:
      case Op::Mul:
      case Op::Max:
      case Op::Min:
      case Op::Reduce:
      case Op::Scan: require(x, domain); return require(y, domain);
      default: return;
    }
  }

  // Two vectors of `depth` numbers near 1 have a product near its root. Both shrink alike.
  void shrinkOperands(const Instruction& product, double factor, int64_t depth) {
    const double deviation = factor * std::sqrt(static_cast<double>(depth));
    if (!std::isfinite(deviation) || deviation <= 1) return;
    for (const size_t i : {0, 1}) passScales(0, 1 / std::sqrt(deviation), product.operands[i]);
  }

  void tameScores(const Instruction& instruction, const Demand& demand) {
    const ValueId x = instruction.operands.front();
    const ValueId y = instruction.operands.back();
    // `factor` is the constant that the operand is multiplied by, or 0 if there is none.
    const auto passOn = [&](ValueId id, double factor) {
      passScales(demand.exponentFactor * std::abs(factor),
                 demand.shrinkage / (factor == 0 || demand.shrinkage == 1 ? 1 : std::abs(factor)), id);
    };
    const Shape& shape = function_[x].type.shape;
    switch (instruction.op) {
      case Op::Exp:
      case Op::Exp2: return passScales(1, 1, x);
      case Op::Attention:
        return shrinkOperands(instruction, instruction.as<AttentionOptions>().scale, shape.back());
      case Op::Dot:
        if (facts_[x].fromParameter || facts_[y].fromParameter)
          return passScales(0, demand.shrinkage, facts_[y].fromParameter ? y : x);
        return shrinkOperands(
            instruction, demand.exponentFactor,
            elementCount({shape.end() - instruction.as<Contraction>().contractedRank, shape.end()}));
      case Op::Select: passOn(instruction.operands[1], 1); return passOn(y, 1);
      case Op::Neg:
      case Op::Add:
      case Op::Sub: passOn(x, 1); return passOn(y, 1);
      case Op::Mul:
        passOn(x, facts_[y].constant.value_or(0));
        return passOn(y, facts_[x].constant.value_or(0));
      case Op::Div: return passOn(x, 1 / facts_[y].constant.value_or(INFINITY));
      default: return;
    }
  }

  // Too small a one makes probabilities that sum to hundreds, and gradients that overflow within a few
  // layers.
  void findNormalizer(const Instruction& exponent) {
    if (exponent.op != Op::Sub || exponent.type.shape.empty()) return;
    const ValueId id = exponent.operands[1];
    if (function_[id].op != Op::View) return;
    for (const IndexMap::Coordinate& coordinate : function_[id].as<IndexMap>().coordinates)
      for (const IndexMap::Term& term : coordinate.terms)
        if (term.axis == exponent.type.rank() - 1) return;
    demands_[id].normalizedLength = exponent.type.shape.back();
  }

  void limitIntegers(const Instruction& instruction, const Demand& demand) {
    const std::vector<ValueId>& operands = instruction.operands;
    for (size_t i = instruction.op == Op::Select ? 1 : 0; i < operands.size(); ++i) {
      const Facts& other = facts_[operands[operands.size() - 1 - i]];
      Demand& own = demands_[operands[i]];
      if (demand.highestIndex) tighten(own.highestIndex, operandLimit(instruction, i, *demand.highestIndex));
      const bool testsZero = (instruction.op == Op::Eq || instruction.op == Op::Ne) && other.constant == 0;
      const bool invertsMask = instruction.op == Op::Sub && i == 1 && other.constant == 1;
      if (testsZero || invertsMask) tighten(own.highestUseful, 1);
      if (isComparison(instruction.op) && other.highest && !other.constant)
        tighten(own.highestUseful, toInteger(*other.highest));
    }
  }

  static int64_t toInteger(double value) {
    constexpr double kHuge = 0x1p56;
    return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -kHuge, kHuge));
  }

  // The largest value of one operand with which the result stays at or below `limit`.
  std::optional<int64_t> operandLimit(const Instruction& instruction, size_t index, int64_t limit) const {
    const std::optional<double> other =
        facts_[instruction.operands[instruction.operands.size() - 1 - index]].highest;
    switch (instruction.op) {
      case Op::Select:
      case Op::Abs:
      case Op::Max:
      case Op::Min: return limit;
      case Op::Add: return other ? limit - std::max<int64_t>(toInteger(*other), 0) : limit / 2;
      case Op::Sub: return index == 0 ? std::optional(limit) : std::nullopt;
      case Op::Mul: return limit / std::max<int64_t>(toInteger(other.value_or(1)), 1);
      case Op::Reduce:
      case Op::Scan: {
        const auto& [combiner, axes] = instruction.as<ReduceAxes>();
        for (const int64_t axis : combiner == Combiner::Add ? axes : Dims{})
          limit /= std::max<int64_t>(function_[instruction.operands[0]].type.shape[axis], 1);
        return limit;
      }
      default: return std::nullopt;
    }
  }

  const Function& function_;
  std::vector<Facts> facts_;
  std::vector<Demand> demands_;
};

}  // namespace

std::vector<Demand> findDemands(const Function& function) {
  return Analysis(function, std::vector(function.parameters.size(), Facts{.fromParameter = true}))
      .parameterDemands();
}

}  // namespace reprokit::reference
