// Elementwise arithmetic, comparison and logic.
#include <cmath>
#include <numbers>

#include "compiler/lowering/aten/ops/common.h"
#include "compiler/lowering/aten/ops/families.h"
#include "compiler/lowering/math/numbers.h"

namespace reprokit::aten {
namespace {

using enum Promotion;

template <Op op>
Value apply(Value x) {
  return unary(op, x);
}

template <Op op>
Value combine(Value x, Value y) {
  return binary(op, x, y);
}

// Integers are already whole.
template <Op op>
Value roundWith(Value x) {
  return isFloat(x.dtype()) ? unary(op, x) : x;
}

template <Op op>
Value logical(const Call& call) {
  return binary(op, call.as("self", DType::Bool), call.as("other", DType::Bool));
}

Value lowerPow(const Call& call, Value x, Value y) {
  if (x.dtype() == DType::Bool) return x | ~y;
  const Object& exponent = call["exponent"];
  if (!exponent.isNumber() || exponent.isDataDependent())
    return isFloat(x.dtype()) ? pow(x, y) : math::integerPower(x, y);
  if (isFloat(x.dtype())) return power(x, exponent.number());
  require(exponent.integer >= 0, "integers cannot be raised to a negative power");
  Value result = like(x, 1);
  for (int64_t bits = exponent.integer; bits > 0; bits /= 2, x = x * x)
    if (bits % 2 != 0) result = result * x;
  return result;
}

// Unless the divisor is a scalar, PyTorch rounds the quotient to the result's dtype first.
Value truncatedQuotient(const Call& call, Value x, Value y) {
  const DType dtype = y.elements() == 1 ? x.dtype() : resultType({call["self"], call["other"]});
  return roundWith<Op::Trunc>(convert(x / y, dtype));
}

Object lowerDivide(const Call& call) {
  const Objects operands{call["self"], call["other"]};
  if (!call.has("rounding_mode")) return call.invoke("true_divide", operands);
  return call.invoke(call.choice("rounding_mode", {"trunc", "floor"}) == 0 ? "trunc_divide" : "floor_divide",
                     operands);
}

Value lowerClamp(const Call& call) {
  const auto bound = [&](std::string_view name) { return call.has(name) ? call[name] : Object(); };
  require(call.has("min") || call.has("max"), "it needs 'min' or 'max'");
  const DType dtype = resultType({call["self"], bound("min"), bound("max")});
  Value x = call.as("self", dtype);
  if (call.has("min")) x = maximum(x, call.as("min", dtype));
  if (call.has("max")) x = minimum(x, call.as("max", dtype));
  return x;
}

Object lowerWhere(const Call& call) {
  if (!call.has("self") && !call.has("other")) return call.invoke("nonzero_numpy", {call["condition"]});
  const DType dtype = resultType({call["self"], call["other"]});
  return select(toBool(call.tensor("condition")), call.as("self", dtype), call.as("other", dtype));
}

Value lowerRound(const Call& call, Value x) {
  const int64_t decimals = call.integer("decimals");
  if (!isFloat(x.dtype()) && decimals < 0)
    throw UnsupportedError({}, "negative decimals for integers are not supported");
  if (decimals == 0 || !isFloat(x.dtype())) return roundWith<Op::RoundEven>(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals > 0 ? roundEven(x * scale) / scale : roundEven(x / scale) * scale;
}

Value lowerNanToNum(const Call& call, Value x) {
  if (!isFloat(x.dtype())) return x;
  const double largest = largestFinite(x.dtype());
  const Value finite =
      select(gt(x, 0), like(x, call.realOr("posinf", largest)), call.realOr("neginf", -largest));
  return select(isNan(x), call.realOr("nan", 0), select(isInfinite(x), finite, x));
}

Value lowerIsClose(const Call& call, Value x, Value y) {
  const Value a = convert(x, floatType(x.dtype()));
  const Value b = convert(y, a.dtype());
  const Value error = abs(a - b);
  const Value close =
      eq(x, y) | (isFinite(error) & le(error, call.real("atol") + abs(call.real("rtol") * b)));
  return call.flag("equal_nan") ? close | (isNan(x) & isNan(y)) : close;
}

Values lowerFrexp(const Call& call) {
  const Value x = widen(call.self());
  require(isFloat(x.dtype()), "it needs floats");
  const DTypeInfo& format = info(x.dtype());
  const int64_t exponentMask = (int64_t{1} << format.exponentBits) - 1;
  const int lift = format.mantissaBits + 1;  // makes any subnormal number normal
  const Value isSubnormal = lt(abs(x), smallestNormal(x.dtype()));
  const Value bits =
      bitcast(select(isSubnormal, x * std::ldexp(1.0, lift), x), integerType(format.bits, true));
  const Value field = shiftRightLogical(bits, format.mantissaBits) & exponentMask;
  const Value exponent = field - (format.exponentBias - 1) - convert(isSubnormal, bits.dtype()) * lift;
  const Value mantissa =
      bitcast(bits ^ shiftLeft(field ^ (format.exponentBias - 1), format.mantissaBits), x.dtype());
  const Value isOrdinary = isFinite(x) & ne(x, 0);
  return {convert(select(isOrdinary, mantissa, x), call.self().dtype()),
          convert(select(isOrdinary, exponent, 0), DType::I32)};
}

Value lowerLerp(const Call&, Value start, Value end, Value weight) {
  return select(lt(abs(weight), 0.5), start + weight * (end - start), end - (end - start) * (1 - weight));
}

Value shiftRight(Value x, Value count) {
  return isSigned(x.dtype()) ? shiftRightArithmetic(x, count) : shiftRightLogical(x, count);
}

Value xTimes(Value x, Value logarithm, Value y) { return select(eq(x, 0) & ~isNan(y), 0, x * logarithm); }

}  // namespace

Family arithmeticOps() {
  return {
      "Arithmetic",
      ResultLayout::LikeOperands,
      {
          binaryOp("add prims::add", "self, other, alpha=1", Common,
                   [](const Call& call, Value x, Value y) { return add(x, scaledBy(y, call, "alpha")); }),
          binaryOp("sub subtract prims::sub", "self, other, alpha=1", Common,
                   [](const Call& call, Value x, Value y) { return x - scaledBy(y, call, "alpha"); }),
          binaryOp("rsub", "self, other, alpha=1", Common,
                   [](const Call& call, Value x, Value y) { return y - scaledBy(x, call, "alpha"); }),
          binaryOp("mul multiply prims::mul", Common, multiply),
          {"div divide", "self, other, rounding_mode=None", lowerDivide},
          binaryOp("true_divide", Float, combine<Op::Div>),
          binaryOp("trunc_divide", "self, other", Common, truncatedQuotient),
          binaryOp("prims::div", Common, combine<Op::Div>),
          binaryOp("floor_divide", Common, floorDivide),
          binaryOp("remainder prims::remainder", Common, floorRemainder),
          binaryOp("fmod prims::fmod", Common, combine<Op::Rem>),
          binaryOp("pow prims::pow", "self, exponent", Common, lowerPow),
          {"_add_relu", "self, other, alpha=1",
           [](const Call& call) {
             return call.invoke("relu", {call.invoke("add", {call["self"], call["other"], call["alpha"]})});
           }},
          {"float_power", "self, exponent",
           [](const Call& call) {
             return pow(call.as("self", DType::F64), call.as("exponent", DType::F64));
           }},
          binaryOp("gcd prims::gcd", Exact, math::gcd),
          binaryOp("lcm", Exact, [](Value x, Value y) { return abs(x / maximum(math::gcd(x, y), 1) * y); }),
          ternaryOp(
              "addcmul", "self, tensor1, tensor2, value=1", Common,
              [](const Call& call, Value x, Value y, Value z) { return x + scaledBy(y, call, "value") * z; }),
          ternaryOp(
              "addcdiv", "self, tensor1, tensor2, value=1", Float,
              [](const Call& call, Value x, Value y, Value z) { return x + scaledBy(y, call, "value") / z; }),
          ternaryOp("prims::fma", "a, b, c", Common,
                    [](const Call&, Value x, Value y, Value z) { return x * y + z; }),
          ternaryOp("lerp", "self, end, weight", Common, lowerLerp),
          unaryOp("neg negative prims::neg", Exact, apply<Op::Neg>),
          unaryOp("abs absolute prims::abs", Exact,
                  [](Value x) { return x.dtype() == DType::Bool ? x : abs(x); }),
          unaryOp("sign sgn prims::sign", Exact, sign),
          unaryOp("reciprocal prims::reciprocal", Float, [](Value x) { return 1 / x; }),
          {"square", "self", [](const Call& call) { return call.invoke("pow", {call["self"], 2}); }},
          binaryOp("copysign", Float, combine<Op::CopySign>),
          binaryOp("heaviside", "self, values", Exact,
                   [](const Call&, Value x, Value y) {
                     return select(eq(x, 0), y, convert(gt(x, 0), x.dtype()));
                   }),
          binaryOp("ldexp", Float, [](Value x, Value y) { return x * unary(Op::Exp2, y); }),
          binaryOp("nextafter prims::nextafter", Exact, math::nextAfter),
          {"frexp prims::frexp", "self", lowerFrexp},
          unaryOp("floor prims::floor", Exact, roundWith<Op::Floor>),
          unaryOp("ceil prims::ceil", Exact, roundWith<Op::Ceil>),
          unaryOp("trunc fix prims::trunc", Exact, roundWith<Op::Trunc>),
          unaryOp("round special_round prims::round", "self, decimals=0", Common, lowerRound),
          unaryOp("frac", Common, [](Value x) { return x - trunc(x); }),
          binaryOp("maximum prims::maximum", Exact, combine<Op::Max>),
          binaryOp("minimum prims::minimum", Exact, combine<Op::Min>),
          binaryOp("fmax prims::fmax", Exact,
                   [](Value x, Value y) { return select(isNan(y) | lt(y, x), x, y); }),
          binaryOp("fmin prims::fmin", Exact,
                   [](Value x, Value y) { return select(isNan(y) | lt(x, y), x, y); }),
          {"clamp clip", "self, min=None, max=None", lowerClamp},
          {"clamp_min", "self, min", lowerClamp},
          {"clamp_max", "self, max", lowerClamp},
          unaryOp("nan_to_num", "self, nan=None, posinf=None, neginf=None", Exact, lowerNanToNum),
      }};
}

Family mathOps() {
  using std::numbers::pi, std::numbers::ln2;
  return {
      "Elementary functions",
      ResultLayout::LikeOperands,
      {
          unaryOp("sqrt prims::sqrt", Float, apply<Op::Sqrt>),
          unaryOp("rsqrt prims::rsqrt", Float, apply<Op::Rsqrt>),
          unaryOp("prims::cbrt", Float, apply<Op::Cbrt>),
          unaryOp("exp prims::exp", Float, apply<Op::Exp>),
          unaryOp("exp2 special_exp2 prims::exp2", Float, apply<Op::Exp2>),
          unaryOp("expm1 special_expm1 prims::expm1", Float, apply<Op::Expm1>),
          unaryOp("log prims::log", Float, apply<Op::Log>),
          unaryOp("log2 prims::log2", Float, apply<Op::Log2>),
          unaryOp("log10 prims::log10", Float, apply<Op::Log10>),
          unaryOp("log1p special_log1p prims::log1p", Float, apply<Op::Log1p>),
          unaryOp("sin prims::sin", Float, apply<Op::Sin>),
          unaryOp("cos prims::cos", Float, apply<Op::Cos>),
          unaryOp("tan prims::tan", Float, apply<Op::Tan>),
          unaryOp("asin arcsin prims::asin", Float, apply<Op::Asin>),
          unaryOp("acos arccos prims::acos", Float, apply<Op::Acos>),
          unaryOp("atan arctan prims::atan", Float, apply<Op::Atan>),
          unaryOp("sinh prims::sinh", Float, apply<Op::Sinh>),
          unaryOp("cosh prims::cosh", Float, apply<Op::Cosh>),
          unaryOp("tanh prims::tanh", Float, apply<Op::Tanh>),
          unaryOp("asinh arcsinh prims::asinh", Float, apply<Op::Asinh>),
          unaryOp("acosh arccosh prims::acosh", Float, apply<Op::Acosh>),
          unaryOp("atanh arctanh prims::atanh", Float, apply<Op::Atanh>),
          unaryOp("erf special_erf prims::erf", Float, apply<Op::Erf>),
          unaryOp("erfc special_erfc prims::erfc", Float, apply<Op::Erfc>),
          unaryOp("lgamma special_gammaln prims::lgamma", Float, apply<Op::Lgamma>),
          binaryOp("atan2 arctan2 prims::atan2", Float, combine<Op::Atan2>),
          binaryOp("hypot prims::hypot", Float, combine<Op::Hypot>),
          unaryOp("sinc special_sinc", Float,
                  [](Value x) { return select(eq(x, 0), 1, sin(x * pi) / (x * pi)); }),
          unaryOp("deg2rad", Float, [](Value x) { return x * (pi / 180); }),
          unaryOp("rad2deg", Float, [](Value x) { return x * (180 / pi); }),
          unaryOp("angle", Float,
                  [](Value x) { return select(isNan(x), x, convert(lt(x, 0), x.dtype()) * pi); }),
          binaryOp("logaddexp", Float, logAddExp),
          binaryOp("logaddexp2", Float, [](Value x, Value y) { return logAddExp(x * ln2, y * ln2) / ln2; }),
          binaryOp("xlogy special_xlogy", Float, [](Value x, Value y) { return xTimes(x, log(y), y); }),
          binaryOp("special_xlog1py", Float, [](Value x, Value y) { return xTimes(x, log1p(y), y); }),
          unaryOp("special_entr", Float,
                  [](Value x) { return select(lt(x, 0), -kInfinity, xTimes(-x, log(x), x)); }),
      }};
}

Family logicOps() {
  return {
      "Comparison and logic",
      ResultLayout::LikeOperands,
      {
          binaryOp("eq prims::eq", Compare, combine<Op::Eq>),
          binaryOp("ne not_equal prims::ne", Compare, combine<Op::Ne>),
          binaryOp("lt less prims::lt", Compare, combine<Op::Lt>),
          binaryOp("le less_equal prims::le", Compare, combine<Op::Le>),
          binaryOp("gt greater prims::gt", Compare, [](Value x, Value y) { return gt(x, y); }),
          binaryOp("ge greater_equal prims::ge", Compare, [](Value x, Value y) { return ge(x, y); }),
          binaryOp("isclose", "self, other, rtol=1e-5, atol=1e-8, equal_nan=False", Compare, lowerIsClose),
          unaryOp("isnan", Compare, isNan),
          unaryOp("isinf", Compare, isInfinite),
          unaryOp("isfinite prims::isfinite", Compare, isFinite),
          unaryOp("isposinf", Compare, [](Value x) { return isInfinite(x) & gt(x, 0); }),
          unaryOp("isneginf", Compare, [](Value x) { return isInfinite(x) & lt(x, 0); }),
          unaryOp("isreal", Compare, [](Value x) { return like(toBool(x), 1); }),
          unaryOp("signbit prims::signbit", Compare, signBit),
          unaryOp("logical_not", Compare, [](Value x) { return ~toBool(x); }),
          {"logical_and", "self, other", logical<Op::And>},
          {"logical_or", "self, other", logical<Op::Or>},
          {"logical_xor", "self, other", logical<Op::Xor>},
          unaryOp("bitwise_not prims::bitwise_not", Exact, apply<Op::Not>),
          binaryOp("bitwise_and __and__ prims::bitwise_and", Exact, combine<Op::And>),
          binaryOp("bitwise_or __or__ prims::bitwise_or", Exact, combine<Op::Or>),
          binaryOp("bitwise_xor __xor__ prims::bitwise_xor", Exact, combine<Op::Xor>),
          binaryOp("bitwise_left_shift __lshift__ prims::shift_left", Exact, combine<Op::ShiftLeft>),
          binaryOp("bitwise_right_shift __rshift__ prims::shift_right_arithmetic", Exact, shiftRight),
          {"where prims::where", "condition, self=None, other=None", lowerWhere},
          forwardTo("Tensor::where", "self, condition, other", "where", "condition, self, other"),
          {"masked_fill", "self, mask, value",
           [](const Call& call) {
             return select(call.tensor("mask"), call.as("value", call.self().dtype()), call.self());
           }},
      }};
}

}  // namespace reprokit::aten
