// Arithmetic, comparisons and conversions. A row's lambda says by its types how lanes are read and written.
#include <cmath>
#include <limits>
#include <numbers>
#include <unordered_map>

#include "support/regex.h"
#include "support/text.h"
#include "triton/builder.h"

namespace reprokit::triton {
namespace {

using Real = double;
using Unsigned = uint64_t;
// Nothing where the op leaves the result open.
using Maybe = std::optional<Lane>;

// Of the GPU's division and its functions.
constexpr double kApproximation = 0x1p-22;

enum Trait : uint8_t {
  // An overflow passes through it on the way to an address.
  kForOffsets = 1,
  // One operand decides the result if it is all zeros, or all ones.
  kZeroDecides = 2,
  kOnesDecide = 4,
  // A masked-off operand may leave the result equal to the other.
  kHasIdentity = 8,
  kApproximate = 16,
  // A float result needs no rounding.
  kExact = 32,
};

struct Operands {
  int64_t count;
  Lane* out;
  std::array<const Lane*, 3> in;
  Width from;
  Width to;
};

struct ScalarOp {
  size_t arity;
  int traits;
  // Returns whether some lane has wrapped around or is left open. With `odd`, it flags those lanes there.
  bool (*loop)(const Operands&, Lane* odd);
  Mark markOfOdd;
};

template <class Parameter>
Parameter read(const Operands& x, size_t operand, int64_t lane) {
  if constexpr (std::is_same_v<Parameter, Width>)
    return x.from;
  else if constexpr (std::is_same_v<Parameter, Real>)
    return realOf(x.in[operand][lane]);
  else if constexpr (std::is_same_v<Parameter, Unsigned>)
    return x.in[operand][lane] & x.from.mask;
  else
    return x.in[operand][lane];
}

// Gives something other than zero for a lane that is odd.
template <class Result>
Lane write(const Operands& x, int64_t lane, Result result) {
  if constexpr (std::is_same_v<Result, Real>) {
    x.out[lane] = laneOf(result);
    return 0;
  } else if constexpr (std::is_same_v<Result, Maybe>) {
    x.out[lane] = x.to.wrap(result.value_or(0));
    return result ? 0 : 1;
  } else {
    const Lane wrapped = x.out[lane] = x.to.wrap(result);
    return wrapped ^ static_cast<Lane>(result);
  }
}

template <class Formula, class Result, class... Parameters, size_t... kIndices>
ScalarOp rowOf(Result (Formula::*)(Parameters...) const, std::index_sequence<kIndices...>, int traits) {
  const auto loop = [](const Operands& operands, Lane* odd) {
    const auto compute = [x = operands](int64_t i) {
      return write(x, i, Formula()(read<Parameters>(x, kIndices, i)...));
    };
    for (int64_t i = 0; odd != nullptr && i < operands.count; ++i) odd[i] = compute(i);
    if (odd != nullptr) return true;
    return vectorised([compute, count = operands.count] {
      Lane any = 0;
      for (int64_t i = 0; i < count; ++i) any |= compute(i);
      return any != 0;
    });
  };
  return {(0U + ... + (std::is_same_v<Parameters, Width> ? 0 : 1)), traits, loop,
          std::is_same_v<Result, Maybe> ? kUnknown
          : (traits & kForOffsets) != 0 ? kOverflowed
                                        : 0};
}

template <class Formula, class Result, class... Parameters>
auto indicesOf(Result (Formula::*)(Parameters...) const) {
  return std::index_sequence_for<Parameters...>();
}

template <class Formula>
ScalarOp row(Formula, int traits = 0) {
  return rowOf(&Formula::operator(), indicesOf(&Formula::operator()), traits);
}

// For a function of the C library.
template <Real (*kFunction)(Real)>
ScalarOp function(int traits = kApproximate) {
  return {1, traits, [](const Operands& x, Lane*) {
            for (int64_t i = 0; i < x.count; ++i) x.out[i] = laneOf(kFunction(realOf(x.in[0][i])));
            return false;
          }};
}

// By Newton's method, which approaches the root from below.
Real inverseErf(Real y) {
  if (!(std::abs(y) < 1)) return std::abs(y) == 1 ? y * INFINITY : NAN;
  Real x = 0;
  for (int i = 0; i < 64; ++i)
    x += (std::erfc(x) - (1 - std::abs(y))) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
  return std::copysign(x, y);
}

Unsigned bitsOf(Lane value) { return static_cast<Unsigned>(value); }
Maybe truncated(Real x) { return std::abs(x) < 0x1p63 ? Maybe(static_cast<Lane>(x)) : std::nullopt; }
bool divides(Lane a, Lane b) { return b != 0 && (b != -1 || a != INT64_MIN); }

using Table = std::unordered_map<std::string_view, ScalarOp>;

const Table& integerOps() {
  static const Table kOps{
      {"addi", row([](Lane a, Lane b) { return bitsOf(a) + bitsOf(b); }, kForOffsets | kHasIdentity)},
      {"subi", row([](Lane a, Lane b) { return bitsOf(a) - bitsOf(b); }, kForOffsets)},
      {"muli", row([](Lane a, Lane b) { return bitsOf(a) * bitsOf(b); }, kForOffsets | kZeroDecides)},
      {"divsi", row([](Lane a, Lane b) { return divides(a, b) ? Maybe(a / b) : std::nullopt; })},
      {"remsi", row([](Lane a, Lane b) { return divides(a, b) ? Maybe(a % b) : std::nullopt; })},
      {"divui", row([](Unsigned a, Unsigned b) { return b != 0 ? Maybe(a / b) : std::nullopt; })},
      {"remui", row([](Unsigned a, Unsigned b) { return b != 0 ? Maybe(a % b) : std::nullopt; })},
      {"andi", row([](Lane a, Lane b) { return a & b; }, kZeroDecides)},
      {"ori", row([](Lane a, Lane b) { return a | b; }, kOnesDecide | kHasIdentity)},
      {"xori", row([](Lane a, Lane b) { return a ^ b; }, kHasIdentity)},
      {"shli",
       row([](Unsigned a, Unsigned b, Width w) { return b < w.bits ? Maybe(a << b) : std::nullopt; })},
      {"shrui",
       row([](Unsigned a, Unsigned b, Width w) { return b < w.bits ? Maybe(a >> b) : std::nullopt; })},
      {"shrsi", row([](Lane a, Unsigned b, Width w) { return b < w.bits ? Maybe(a >> b) : std::nullopt; })},
      {"maxsi", row([](Lane a, Lane b) { return std::max(a, b); }, kHasIdentity)},
      {"minsi", row([](Lane a, Lane b) { return std::min(a, b); }, kHasIdentity)},
      {"maxui", row([](Unsigned a, Unsigned b) { return std::max(a, b); }, kHasIdentity)},
      {"minui", row([](Unsigned a, Unsigned b) { return std::min(a, b); }, kHasIdentity)},
      {"absi", row([](Lane a) { return a < 0 ? -bitsOf(a) : bitsOf(a); })},
      {"mulhiui", row([](Unsigned a, Unsigned b, Width w) {
         return static_cast<Unsigned>(__uint128_t{a} * b >> w.bits);
       })},
      {"popc", row([](Unsigned a) { return Lane{std::popcount(a)}; })},
      {"clz", row([](Unsigned a, Width w) { return Lane{std::countl_zero(a) - 64 + w.bits}; })},
      {"ffs", row([](Unsigned a) { return Lane{a == 0 ? 0 : std::countr_zero(a) + 1}; })},
      {"eq", row([](Lane a, Lane b) { return a == b; })},
      {"ne", row([](Lane a, Lane b) { return a != b; })},
      {"slt", row([](Lane a, Lane b) { return a < b; })},
      {"sle", row([](Lane a, Lane b) { return a <= b; })},
      {"sgt", row([](Lane a, Lane b) { return a > b; })},
      {"sge", row([](Lane a, Lane b) { return a >= b; })},
      {"ult", row([](Unsigned a, Unsigned b) { return a < b; })},
      {"ule", row([](Unsigned a, Unsigned b) { return a <= b; })},
      {"ugt", row([](Unsigned a, Unsigned b) { return a > b; })},
      {"uge", row([](Unsigned a, Unsigned b) { return a >= b; })},
      {"extsi", row([](Lane a, Width w) { return w.bits == 1 ? -a : a; }, kForOffsets)},
      {"extui", row([](Unsigned a) { return a; }, kForOffsets)},
      {"trunci", row([](Lane a) { return a; }, kForOffsets)},
      {"sitofp", row([](Lane a, Width w) { return static_cast<Real>(w.bits == 1 ? -a : a); })},
      {"uitofp", row([](Unsigned a) { return static_cast<Real>(a); })},
  };
  return kOps;
}

const Table& floatOps() {
  static const Table kOps{
      {"addf", row([](Real a, Real b) { return a + b; }, kHasIdentity)},
      {"subf", row([](Real a, Real b) { return a - b; }, kHasIdentity)},
      {"mulf", row([](Real a, Real b) { return a * b; })},
      {"divf", row([](Real a, Real b) { return a / b; }, kApproximate)},
      {"precise_divf", row([](Real a, Real b) { return a / b; })},
      {"remf", row([](Real a, Real b) { return std::fmod(a, b); })},
      {"negf", row([](Real a) { return -a; }, kExact)},
      {"absf", row([](Real a) { return std::abs(a); }, kExact)},
      {"fma", row([](Real a, Real b, Real c) { return std::fma(a, b, c); })},
      {"maxnumf", row([](Real a, Real b) { return a > b || std::isnan(b) ? a : b; }, kHasIdentity | kExact)},
      {"minnumf", row([](Real a, Real b) { return a < b || std::isnan(b) ? a : b; }, kHasIdentity | kExact)},
      {"maximumf", row([](Real a, Real b) { return a > b || std::isnan(a) ? a : b; }, kHasIdentity | kExact)},
      {"minimumf", row([](Real a, Real b) { return a < b || std::isnan(a) ? a : b; }, kHasIdentity | kExact)},
      {"clampf none", row([](Real a, Real low, Real high) { return std::fmin(std::fmax(a, low), high); })},
      {"clampf all", row([](Real a, Real low, Real high) { return std::min(std::max(a, low), high); })},
      {"oeq", row([](Real a, Real b) { return a == b; })},
      {"one", row([](Real a, Real b) { return std::islessgreater(a, b); })},
      {"olt", row([](Real a, Real b) { return a < b; })},
      {"ole", row([](Real a, Real b) { return a <= b; })},
      {"ogt", row([](Real a, Real b) { return a > b; })},
      {"oge", row([](Real a, Real b) { return a >= b; })},
      {"ord", row([](Real a, Real b) { return !std::isunordered(a, b); })},
      {"uno", row([](Real a, Real b) { return std::isunordered(a, b); })},
      {"ueq", row([](Real a, Real b) { return !std::islessgreater(a, b); })},
      {"une", row([](Real a, Real b) { return a != b; })},
      {"ult", row([](Real a, Real b) { return !(a >= b); })},
      {"ule", row([](Real a, Real b) { return !(a > b); })},
      {"ugt", row([](Real a, Real b) { return !(a <= b); })},
      {"uge", row([](Real a, Real b) { return !(a < b); })},
      {"truncf", row([](Real a) { return a; })},
      {"fptosi", row([](Real a) { return truncated(a); })},
      {"fptoui", row([](Real a) { return a > -1 ? truncated(a) : std::nullopt; })},
      {"llrint", row([](Real a) { return truncated(std::nearbyint(a)); })},
      {"llround", row([](Real a) { return truncated(std::round(a)); })},
      {"isnan", row([](Real a) { return std::isnan(a); })},
      {"isinf", row([](Real a) { return std::isinf(a); })},
      {"isfinite", row([](Real a) { return std::isfinite(a); })},
      {"signbit", row([](Real a) { return std::signbit(a); })},
      {"copysign", row([](Real a, Real b) { return std::copysign(a, b); })},
      {"pow", row([](Real a, Real b) { return std::pow(a, b); }, kApproximate)},
      {"powi", row([](Real a, Lane b) { return std::pow(a, static_cast<Real>(b)); }, kApproximate)},
      {"ldexp", row([](Real a, Lane b) { return std::ldexp(a, static_cast<int>(b)); })},
      {"atan2", row([](Real a, Real b) { return std::atan2(a, b); }, kApproximate)},
      {"hypot", row([](Real a, Real b) { return std::hypot(a, b); }, kApproximate)},
      {"rsqrt", row([](Real a) { return 1 / std::sqrt(a); }, kApproximate)},
      {"rcp", row([](Real a) { return 1 / a; })},
      {"exp10", row([](Real a) { return std::pow(10, a); }, kApproximate)},
      {"sqrt", function<std::sqrt>()},
      {"precise_sqrt", function<std::sqrt>(0)},
      {"floor", function<std::floor>(kExact)},
      {"ceil", function<std::ceil>(kExact)},
      {"trunc", function<std::trunc>(kExact)},
      {"round", function<std::round>(kExact)},
      {"rint", function<std::nearbyint>(kExact)},
      {"exp", function<std::exp>()},
      {"exp2", function<std::exp2>()},
      {"expm1", function<std::expm1>()},
      {"log", function<std::log>()},
      {"log2", function<std::log2>()},
      {"log10", function<std::log10>()},
      {"log1p", function<std::log1p>()},
      {"cbrt", function<std::cbrt>()},
      {"sin", function<std::sin>()},
      {"cos", function<std::cos>()},
      {"tan", function<std::tan>()},
      {"asin", function<std::asin>()},
      {"acos", function<std::acos>()},
      {"atan", function<std::atan>()},
      {"sinh", function<std::sinh>()},
      {"cosh", function<std::cosh>()},
      {"tanh", function<std::tanh>()},
      {"asinh", function<std::asinh>()},
      {"acosh", function<std::acosh>()},
      {"atanh", function<std::atanh>()},
      {"erf", function<std::erf>()},
      {"erfc", function<std::erfc>()},
      {"erfinv", function<inverseErf>()},
      {"lgamma", function<std::lgamma>()},
      {"tgamma", function<std::tgamma>()},
  };
  return kOps;
}

const ScalarOp* findIn(const Table& table, std::string_view name) {
  static const std::unordered_map<std::string_view, std::string_view> kSynonyms{
      {"approx_divf", "divf"}, {"fdivide", "divf"},       {"fdiv", "precise_divf"}, {"ddiv", "precise_divf"},
      {"fmod", "remf"},        {"fabs", "absf"},          {"fmax", "maxnumf"},      {"fmin", "minnumf"},
      {"nearbyint", "rint"},   {"roundeven", "rint"},     {"finite", "isfinite"},   {"float2int", "llrint"},
      {"fadd", "addf"},        {"fsub", "subf"},          {"fmul", "mulf"},         {"dadd", "addf"},
      {"dmul", "mulf"},        {"fsqrt", "precise_sqrt"}, {"frcp", "rcp"},          {"abs", "absi"},
      {"popcll", "popc"},      {"clzll", "clz"},          {"ffsll", "ffs"},         {"scalbn", "ldexp"}};
  if (const auto synonym = kSynonyms.find(name); synonym != kSynonyms.end()) name = synonym->second;
  const auto found = table.find(name);
  return found != table.end() ? &found->second : nullptr;
}

const ScalarOp* findAnywhere(std::string_view name) {
  const ScalarOp* found = findIn(integerOps(), name);
  return found != nullptr ? found : findIn(floatOps(), name);
}

const ScalarOp* scalarOpOf(const Op& op) {
  static const Regex kPredicate(R"(^ (\w+),)");
  static const Regex kNanRule(R"(propagateNan = (\w+))");
  static const Regex kSymbol(R"re(symbol = "__(?:nv|ocml)_(?:fast_)?(\w+?)(?:_rn|_f\d\d)?")re");
  if (op.name == "arith.cmpi") return findIn(integerOps(), kPredicate.firstGroup(op.text));
  if (op.name == "arith.cmpf") return findIn(floatOps(), kPredicate.firstGroup(op.text));
  if (op.name == "tt.clampf") return findIn(floatOps(), "clampf " + kNanRule.firstGroup(op.text));
  if (op.name != "tt.extern_elementwise") {
    const bool isOurs =
        op.name.starts_with("arith.") || op.name.starts_with("math.") || op.name.starts_with("tt.");
    return isOurs ? findAnywhere(op.name.substr(op.name.find('.') + 1)) : nullptr;
  }
  // A last letter may say whether it takes floats or doubles.
  const std::string name = kSymbol.firstGroup(op.text);
  const ScalarOp* found = findAnywhere(name);
  const bool mayHaveSuffix = name.ends_with('f') || name.ends_with('d');
  return found == nullptr && mayHaveSuffix ? findAnywhere(name.substr(0, name.size() - 1)) : found;
}

void passMarks(const std::array<const Tile*, 3>& in, const Operands& x, int traits, Tile& out) {
  std::fill_n(out.marks, x.count, 0);
  for (const Tile* operand : in)
    if (operand != nullptr && operand->isMarked)
      vectorised([marks = out.marks, more = operand->marks, count = x.count] {
        for (int64_t i = 0; i < count; ++i) marks[i] = merged(marks[i], more[i]);
      });
  const bool mayBeDecided = (traits & (kZeroDecides | kOnesDecide)) != 0;
  const Lane decisive = (traits & kOnesDecide) != 0 ? x.to.wrap(~uint64_t{0}) : 0;
  Mark any = 0;
  for (int64_t i = 0; i < x.count; ++i) {
    Mark& mark = out.marks[i];
    if (mark == 0) continue;
    if ((traits & kForOffsets) == 0) mark = without(mark, kOverflowed);
    for (size_t k = 0; k < 2 && (mayBeDecided || (traits & kHasIdentity) != 0); ++k) {
      const Mark own = in[k]->markAt(i);
      if (mayBeDecided && own == 0 && x.in[k][i] == decisive) mark = 0;
      if ((traits & kHasIdentity) != 0 && (own & kMaskedOff) == 0 && x.in[k][i] == x.out[i])
        mark = excused(mark);
    }
    any |= mark;
  }
  out.isMarked = any != 0;
}

void loadScalarOp(Builder& b, const Op& op) {
  const ScalarOp& scalar = *scalarOpOf(op);
  const Values in = b.operands(op, scalar.arity, scalar.arity);
  const DType from = in[0].type.dtype;
  const DType to = op.name.starts_with("arith.cmp") ? DType::Bool : b.resultType(op).dtype;
  const Value out = b.result(op, {to, false, in[0].type.shape});
  std::array tiles{-1, -1, -1};
  for (size_t k = 0; k < in.size(); ++k) {
    Builder::require(in[k].lanes() == out.lanes(), op);
    tiles.at(k) = in[k].tile;
  }
  const Mark markOfOdd = scalar.markOfOdd != kOverflowed ? scalar.markOfOdd
                         : to == DType::I32              ? kOverflowed | b.lineOf(op)
                                                         : 0;
  if (contains(op.text, "__nv_fast_")) b.kernel.doubts.emplace("it uses fast approximations");
  const bool rounds = isFloat(to) && (scalar.traits & kExact) == 0;
  b.emitPure(in, {out},
             [=, &scalar, result = out.tile, fromWidth = Width(from), toWidth = Width(to)](Machine& m) {
               Tile& tile = m[result];
               Operands x{std::min(tile.size, m.activeLanes), tile.lanes, {}, fromWidth, toWidth};
               std::array<const Tile*, 3> operands{};
               bool isMarked = false;
               for (size_t k = 0; k < scalar.arity; ++k) {
                 operands[k] = &m[tiles[k]];
                 x.in[k] = operands[k]->lanes;
                 isMarked |= operands[k]->isMarked;
               }
               const bool isOdd = scalar.loop(x, nullptr) && markOfOdd != 0;
               if (rounds)
                 m.round(to, x.out, x.count, (scalar.traits & kApproximate) != 0 ? kApproximation : 0);
               tile.isMarked = false;
               if (isMarked) passMarks(operands, x, scalar.traits, tile);
               if (!isOdd) return;
               scalar.loop(x, m.scratch);
               for (int64_t i = 0; i < x.count; ++i)
                 if (m.scratch[i] != 0 && (tile.markAt(i) & markOfOdd & ~kLineBits) == 0)
                   tile.addMark(i, markOfOdd);
             });
}

void loadConstant(Builder& b, const Op& op) {
  static const Regex kLiteral(R"(^ (?:\{.*\} )?(?:dense<)?([-+.\w]+)>?(?: :|$))");
  const std::string text = kLiteral.firstGroup(op.text);
  if (text.empty())
    throw UnsupportedError(op.location, "a constant with several values cannot be interpreted");
  const bool isTruth = text == "true" || text == "false";
  const Value out =
      b.result(op, isTruth && !contains(op.text, " : ") ? ValueType{DType::Bool} : b.resultType(op));
  const DType dtype = out.type.dtype;
  Lane lane = text == "true" ? 1 : 0;
  if (uint64_t bits = 0; RE2::FullMatch(text, "0x(\\w+)", RE2::Hex(&bits))) {
    lane = isFloat(dtype) ? laneOf(decodeFloat(dtype, bits)) : wrapTo(dtype, static_cast<Lane>(bits));
  } else if (!isTruth) {
    Builder::require(isFloat(dtype) ? parseDouble(text).has_value() : parseInt(text).has_value(), op);
    lane = isFloat(dtype) ? laneOf(roundTo(dtype, *parseDouble(text))) : wrapTo(dtype, *parseInt(text));
  }
  b.emitPure({}, {out},
             [lane, tile = out.tile](Machine& m) { std::fill_n(m[tile].lanes, m[tile].size, lane); });
}

void loadSelect(Builder& b, const Op& op) {
  const Values in = b.operands(op, 3, 3);
  const Value out = b.result(op, in[1].type);
  Builder::require(in[2].lanes() == out.lanes() && (in[0].lanes() == out.lanes() || in[0].lanes() == 1), op);
  b.emitPure(in, {out}, [c = in[0].tile, t = in[1].tile, f = in[2].tile, result = out.tile](Machine& m) {
    const Tile &condition = m[c], &yes = m[t], &no = m[f];
    Tile& tile = m[result];
    const int64_t count = std::min(tile.size, m.activeLanes);
    const int64_t step = condition.size == 1 ? 0 : 1;
    if (step == 0) std::copy_n((condition.lanes[0] != 0 ? yes : no).lanes, count, tile.lanes);
    if (step == 1)
      vectorised([count, to = tile.lanes, which = condition.lanes, x = yes.lanes, y = no.lanes] {
        for (int64_t i = 0; i < count; ++i) to[i] = y[i] ^ ((x[i] ^ y[i]) & -which[i]);
      });
    tile.origin = yes.origin == no.origin ? yes.origin : kNoOrigin;
    Mark any = 0;
    for (int64_t i = 0; (condition.isMarked || yes.isMarked || no.isMarked) && i < count; ++i)
      any |= tile.marks[i] =
          merged(condition.markAt(i * step), (condition.lanes[i * step] != 0 ? yes : no).markAt(i));
    tile.isMarked = any != 0;
  });
}

// `change` converts the lanes in place.
template <class Change>
void convert(Builder& b, const Op& op, const Value& in, const ValueType& to, Change change) {
  const Value out = b.result(op, {to.dtype, to.isPointer, in.type.shape});
  if (to.isPointer) b.joinWithAnyPointer(out);
  b.emitPure({in}, {out}, [change, from = in.tile, result = out.tile](Machine& m) {
    m[result].assign(m[from]);
    m[result].origin = kNoOrigin;
    change(m, m[result].lanes, std::min(m[result].size, m.activeLanes));
  });
}

void reinterpret(Builder& b, const Op& op, const Value& in, const ValueType& to) {
  b.bind(op, op.results, {{in.tile, {to.dtype, in.type.isPointer, in.type.shape}}});
}

void loadWidening(Builder& b, const Op& op) { reinterpret(b, op, b.operands(op, 1, 1)[0], b.resultType(op)); }

void loadBitcast(Builder& b, const Op& op) {
  const Value in = b.operands(op, 1, 1)[0];
  const ValueType to = b.resultType(op);
  if (in.type.isPointer) return reinterpret(b, op, in, to);
  convert(b, op, in, to, [from = in.type.dtype, into = to.dtype](Machine&, Lane* lanes, int64_t count) {
    encodeLanes(from, lanes, count);
    decodeLanes(into, lanes, count);
  });
}

void loadFloatConversion(Builder& b, const Op& op) {
  const DType to = b.resultType(op).dtype;
  Builder::require(isFloat(to), op);
  const Lane kept = contains(op.text, "rtz") ? ~Lane{0} << (52 - info(to).mantissaBits) : ~Lane{0};
  convert(b, op, b.operands(op, 1, 1)[0], {to}, [to, kept](Machine& m, Lane* lanes, int64_t count) {
    for (int64_t i = 0; i < count && m.rounding != Rounding::Exact; ++i) lanes[i] &= kept;
    m.round(to, lanes, count);
  });
}

void loadAddressConversion(Builder& b, const Op& op) {
  b.kernel.doubts.emplace("it computes with addresses, which differ from the GPU's");
  convert(b, op, b.operands(op, 1, 1)[0], b.resultType(op), [](Machine&, Lane*, int64_t) {});
}

void loadPointerSum(Builder& b, const Op& op) {
  const Values in = b.operands(op, 2, 2);
  const Value out = b.result(op, in[0].type);
  Builder::require(in[0].type.isPointer && in[1].lanes() == out.lanes(), op);
  const int shift = std::countr_zero(static_cast<unsigned>(byteWidth(out.type.dtype)));
  b.emitPure(in, {out}, [shift, p = in[0].tile, o = in[1].tile, result = out.tile](Machine& m) {
    Tile& tile = m[result];
    const int64_t count = std::min(tile.size, m.activeLanes);
    vectorised([=, to = tile.lanes, base = m[p].lanes, offsets = m[o].lanes] {
      for (int64_t i = 0; i < count; ++i)
        to[i] = static_cast<Lane>(bitsOf(base[i]) + (bitsOf(offsets[i]) << shift));
    });
    tile.origin = m[p].origin;
    tile.isMarked = false;
    if (m[p].isMarked || m[o].isMarked) passMarks({&m[p], &m[o]}, {count}, kForOffsets, tile);
  });
}

}  // namespace

Rule elementwiseRule(const Op& op) {
  static constexpr auto kOthers = std::to_array<NamedRule>({
      {"arith.constant", loadConstant},
      {"arith.select", loadSelect},
      {"arith.extf", loadWidening},
      {"arith.bitcast", loadBitcast},
      {"tt.bitcast", loadBitcast},
      {"tt.fp_to_fp", loadFloatConversion},
      {"tt.ptr_to_int", loadAddressConversion},
      {"tt.int_to_ptr", loadAddressConversion},
      {"tt.addptr", loadPointerSum},
  });
  if (const auto* found = std::ranges::find(kOthers, op.name, &NamedRule::name); found != kOthers.end())
    return found->rule;
  return scalarOpOf(op) != nullptr ? loadScalarOp : nullptr;
}

}  // namespace reprokit::triton
