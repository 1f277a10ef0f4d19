#include "compiler/lowering/math/narrow_floats.h"

#include <cmath>
#include <limits>

#include "compiler/prims/elementwise.h"

namespace reprokit::math {
namespace {

using prims::Value;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

int64_t largestCode(DType dtype) { return static_cast<int64_t>(encodeFloat(dtype, largestFinite(dtype))); }

Value magnitudeBits(Value x) { return bitcast(abs(x), integerType(info(x.dtype()).bits, false)); }

// Shifts right, rounding to nearest even.
Value dropBits(Value bits, int count) {
  const int64_t justUnderHalf = (int64_t{1} << (count - 1)) - 1;
  return shiftRightLogical(bits + justUnderHalf + (shiftRightLogical(bits, count) & 1), count);
}

// E8M0 is f32's exponent field alone: no sign, no zero, and ties round up.
Value decodeExponentOnly(Value code) {
  const DTypeInfo& single = info(DType::F32);
  const Value power = bitcast(shiftLeft(code, single.mantissaBits), DType::F32);
  return select(gt(code, largestCode(DType::F8E8M0FNU)), kNan,
                select(eq(code, 0), decodeFloat(DType::F8E8M0FNU, 0), power));
}

Value encodeExponentOnly(Value x) {
  const int dropped = info(DType::F32).mantissaBits;
  const Value code = shiftRightLogical(magnitudeBits(x) + (1 << (dropped - 1)), dropped);
  const Value tiny = lt(x, 1.5 * decodeFloat(DType::F8E8M0FNU, 0));
  return select(gt(x, 0), select(tiny, 0, code), encodeFloat(DType::F8E8M0FNU, kNan));
}

}  // namespace

Value decodeNarrow(Value bits, DType dtype) {
  const DTypeInfo& narrow = info(dtype);
  const DTypeInfo& single = info(DType::F32);
  const Value word = convert(bits, DType::U32);
  if (dtype == DType::F8E8M0FNU) return decodeExponentOnly(word);
  const int signMask = 1 << (narrow.bits - 1);
  const Value code = word & (signMask - 1);
  const Value rebiased = code + ((single.exponentBias - narrow.exponentBias) << narrow.mantissaBits);
  Value value = select(lt(code, 1 << narrow.mantissaBits), convert(code, DType::F32) * decodeFloat(dtype, 1),
                       bitcast(shiftLeft(rebiased, single.mantissaBits - narrow.mantissaBits), DType::F32));
  value = select(gt(code, largestCode(dtype)), kNan, value);
  if (narrow.specials == FloatSpecials::Ieee)
    value = select(eq(code, largestCode(dtype) + 1), kInfinity, value);
  if (narrow.specials == FloatSpecials::NanIsNegativeZero) value = select(eq(word, signMask), kNan, value);
  return select(ne(word & signMask, 0), -value, value);
}

Value encodeNarrow(Value x, DType dtype) {
  if (x.dtype() != DType::F64 || dtype == DType::F8E8M0FNU) x = convert(x, DType::F32);
  if (dtype == DType::F8E8M0FNU) return convert(encodeExponentOnly(x), DType::U8);
  const DTypeInfo& narrow = info(dtype);
  const DTypeInfo& wide = info(x.dtype());
  const Value normal = dropBits(magnitudeBits(x), wide.mantissaBits - narrow.mantissaBits) -
                       ((wide.exponentBias - narrow.exponentBias) << narrow.mantissaBits);
  const Value subnormal = convert(roundEven(abs(x) * (1 / decodeFloat(dtype, 1))), normal.dtype());
  Value code = select(lt(abs(x), smallestNormal(dtype)), subnormal, normal);
  code = convert(minimum(code, encodeFloat(dtype, kInfinity)), DType::U8);
  code = select(isNan(x), encodeFloat(dtype, kNan), code);
  const Value negative =
      narrow.specials == FloatSpecials::NanIsNegativeZero ? signBit(x) & ne(code, 0) : signBit(x);
  return select(negative, code | (1 << (narrow.bits - 1)), code);
}

Value reducePrecision(Value x, int exponentBits, int mantissaBits) {
  const DTypeInfo& type = info(x.dtype());
  Value bits = magnitudeBits(x);
  if (const int dropped = type.mantissaBits - mantissaBits; dropped > 0)
    bits = shiftLeft(dropBits(bits, dropped), dropped);
  Value magnitude = bitcast(bits, x.dtype());
  if (exponentBits < type.exponentBits) {
    const int bias = (1 << (exponentBits - 1)) - 1;
    const Value exponent = shiftRightLogical(bits, type.mantissaBits);
    magnitude = select(gt(exponent, type.exponentBias + bias), kInfinity,
                       select(le(exponent, type.exponentBias - bias), 0, magnitude));
  }
  return select(isNan(x), x, copySign(magnitude, x));
}

}  // namespace reprokit::math
