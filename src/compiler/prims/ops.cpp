#include "compiler/prims/ops.h"

#include <array>
#include <cstddef>

namespace reprokit::prims {
namespace {

using enum Op;
constexpr int kDivision = 8;
constexpr int kTranscendental = 16;

constexpr OpInfo mathFunction(Op op, std::string_view name, int arity = 1) {
  return {op, name, arity, kFloats, kTranscendental};
}

constexpr auto kOps = std::to_array<OpInfo>({
    {Parameter, "parameter"},
    {Constant, "constant"},
    {Iota, "iota"},
    {Neg, "neg", 1, kNumbers},
    {Abs, "abs", 1, kNumbers},
    {Not, "not", 1, kBitwise},
    {Popcount, "popcount", 1, kIntegers},
    {CountLeadingZeros, "clz", 1, kIntegers},
    {Floor, "floor", 1, kFloats},
    {Ceil, "ceil", 1, kFloats},
    {Trunc, "trunc", 1, kFloats},
    {RoundEven, "roundeven", 1, kFloats},
    {RoundAway, "round", 1, kFloats},
    {Sqrt, "sqrt", 1, kFloats, kDivision},
    {Rsqrt, "rsqrt", 1, kFloats, kDivision},
    mathFunction(Cbrt, "cbrt"),
    mathFunction(Exp, "exp"),
    mathFunction(Exp2, "exp2"),
    mathFunction(Expm1, "expm1"),
    mathFunction(Log, "log"),
    mathFunction(Log2, "log2"),
    mathFunction(Log10, "log10"),
    mathFunction(Log1p, "log1p"),
    mathFunction(Sin, "sin"),
    mathFunction(Cos, "cos"),
    mathFunction(Tan, "tan"),
    mathFunction(Asin, "asin"),
    mathFunction(Acos, "acos"),
    mathFunction(Atan, "atan"),
    mathFunction(Sinh, "sinh"),
    mathFunction(Cosh, "cosh"),
    mathFunction(Tanh, "tanh"),
    mathFunction(Asinh, "asinh"),
    mathFunction(Acosh, "acosh"),
    mathFunction(Atanh, "atanh"),
    mathFunction(Erf, "erf"),
    mathFunction(Erfc, "erfc"),
    mathFunction(Lgamma, "lgamma"),
    {Convert, "convert", 1},
    {Bitcast, "bitcast", 1, kNumbers},
    {CheckBounds, "check_bounds", 1, kIntegers},
    {Copy, "copy", 1},
    {Add, "add", 2, kNumbers},
    {Sub, "sub", 2, kNumbers},
    {Mul, "mul", 2, kNumbers},
    {Div, "div", 2, kNumbers, kDivision},
    {Rem, "rem", 2, kNumbers, kTranscendental},
    mathFunction(Pow, "pow", 2),
    mathFunction(Atan2, "atan2", 2),
    mathFunction(Hypot, "hypot", 2),
    {CopySign, "copysign", 2, kFloats},
    {Max, "max", 2},
    {Min, "min", 2},
    {And, "and", 2, kBitwise},
    {Or, "or", 2, kBitwise},
    {Xor, "xor", 2, kBitwise},
    {ShiftLeft, "shl", 2, kIntegers},
    {ShiftRightLogical, "lshr", 2, kIntegers},
    {ShiftRightArithmetic, "ashr", 2, kIntegers},
    {Eq, "eq", 2},
    {Ne, "ne", 2},
    {Lt, "lt", 2},
    {Le, "le", 2},
    {Select, "select", 3},
    {Fma, "fma", 3, kFloats},
    {View, "view"},
    {Reshape, "reshape"},
    {Pad, "pad"},
    {Concat, "concat"},
    {Gather, "gather"},
    {Scatter, "scatter"},
    {Reduce, "reduce"},
    {Scan, "scan"},
    {Dot, "dot"},
    {Convolution, "convolution"},
    {Attention, "attention"},
    {Shortcut, "shortcut"},
    {Routine, "routine"},
    {SecondResult, "second_result"},
    {While, "while"},
    {Case, "case"},
    {Result, "result"},
});

constexpr bool rowsFollowTheEnum() {
  for (size_t i = 0; i < kOps.size(); ++i)
    if (static_cast<size_t>(kOps[i].op) != i) return false;
  return kOps.back().op == Result;
}
static_assert(rowsFollowTheEnum());

}  // namespace

const OpInfo& info(Op op) { return kOps[static_cast<size_t>(op)]; }

Op opOf(Combiner combiner) {
  constexpr std::array kApplied{Add, Mul, Max, Min, And, Or, Xor};
  return kApplied.at(static_cast<size_t>(combiner));
}

std::string_view nameOf(Combiner combiner) {
  return combiner == Combiner::Replace ? "replace" : nameOf(opOf(combiner));
}

}  // namespace reprokit::prims
