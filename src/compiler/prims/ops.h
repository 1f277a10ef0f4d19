// The primitives and their exact meaning. Every one is pure, and there is no implicit broadcasting or
// promotion. Each float result is rounded to its dtype.
#pragma once

#include <cstdint>
#include <string_view>

namespace reprokit::prims {

// clang-format off
enum class Op : uint8_t {
  Parameter,  // Position
  Constant,   // Tensor
  Iota,       // Position: each element is its coordinate along that axis

  // Elementwise, one operand. The float functions are C's.
  Neg, Abs,
  Not,  // bitwise; logical on bool
  Popcount, CountLeadingZeros,
  Floor, Ceil, Trunc, RoundEven, RoundAway,
  Sqrt, Rsqrt, Cbrt, Exp, Exp2, Expm1, Log, Log2, Log10, Log1p,
  Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Lgamma,
  // Float to integer truncates and saturates, with 0 for NaN. Integers wrap. To bool is `!= 0`.
  Convert,
  Bitcast,  // between types of one width, never bool
  // Bounds. Gives back its integer operand; an element outside the bounds stops the run with a TrapError.
  CheckBounds,
  // Its operand. The kernel planner inserts it to put a value in memory in a given Layout.
  Copy,

  // Elementwise, two operands of one type. Integers wrap.
  Add, Sub, Mul,
  Div,  // integers: towards zero; x / 0 is all ones, and lowest / -1 is lowest
  Rem,  // takes the dividend's sign, as fmod does; for integers x % 0 is x
  Pow, Atan2, Hypot, CopySign,
  Max, Min,  // NaN wins
  And, Or, Xor,
  // The count is unsigned, and a count of the width or more shifts everything out.
  ShiftLeft, ShiftRightLogical, ShiftRightArithmetic,
  Eq, Ne, Lt, Le,  // with a NaN only Ne holds
  Select,          // condition, if true, if false
  Fma,             // x * y + z of three floats, rounded once

  View,     // IndexMap: result[i] = operand[map(i)], always within bounds
  Reshape,  // row-major
  Pad,      // Padding; operand, scalar fill
  Concat,   // Position: the axis
  // Indexing; operand, then an index of the result's shape for each of `axes`.
  // result[i] = operand[map(i) + indices[i]], each coordinate clamped into the operand.
  Gather,
  // Indexing; operand, updates, then an index of the updates' shape for each of `axes`. Starts from the
  // operand and, for each i in row-major order, combines updates[i] into element map(i) + indices[i].
  // An update outside the operand is dropped.
  Scatter,

  // The next five accumulate f16 and bf16 in f32, in any order, and round once.
  Reduce,       // Reduction; the axes leave the shape, and an empty reduction gives the identity
  Scan,         // Reduction with one axis; inclusive, from the front
  Dot,          // Contraction: [batch..., m..., k...] with [batch..., k..., n...] gives [batch..., m..., n...]
  Convolution,  // Window: [n, c, space...] with [o, c / groups, kernel...] gives [n, o, space...]
  // AttentionOptions; query [b,h,m,d], key [b,h,n,d], value [b,h,n,e] and perhaps a float bias [b,h,m,n] give
  // softmax(query key' * scale + bias) value, [b,h,m,e]. A row that is all -inf gives zeros.
  Attention,
  // Shortcut. Its first operand, which a kernel of its own may compute from the others instead.
  Shortcut,
  // Only the kernel planner makes these two. The operand of a SecondResult is a Routine.
  Routine, SecondResult,

  While,   // Regions {condition, body}: each takes the operands' types; one gives a bool scalar, one the same types
  Case,    // Regions; an i32 scalar, then every branch's arguments. An index out of range takes the last branch
  Result,  // Position: one result of a While or Case
};
// clang-format on

// How Reduce, Scan and Scatter merge two elements. Replace is for Scatter alone, and the later update wins.
enum class Combiner : uint8_t { Add, Mul, Max, Min, And, Or, Xor, Replace };

// Sets of dtype classes.
enum Accepts : uint8_t { kBools = 1, kIntegers = 2, kFloats = 4, kBitwise = 3, kNumbers = 6, kAnyType = 7 };

struct OpInfo {
  Op op;
  std::string_view name;
  int arity = 0;  // of an elementwise op; 0 for every other
  Accepts accepts = kAnyType;
  int cost = 1;  // roughly in machine instructions; fusion recomputes only what is cheap
};

const OpInfo& info(Op op);
inline std::string_view nameOf(Op op) { return info(op).name; }
inline bool isElementwise(Op op) { return info(op).arity > 0; }
inline bool isComparison(Op op) { return op >= Op::Eq && op <= Op::Le; }

std::string_view nameOf(Combiner combiner);
// The elementwise op that a combiner other than Replace applies.
Op opOf(Combiner combiner);

}  // namespace reprokit::prims
