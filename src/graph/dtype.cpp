#include "graph/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "support/errors.h"

namespace reprokit {
namespace {

using enum DType;
using Class = DTypeClass;
using Specials = FloatSpecials;

// clang-format off
constexpr std::array<DTypeInfo, 29> kDTypes{{
    {Bool, Class::Bool, 8, "bool", "bool", "b8", "pred", "i1", "BOOL"},
    {I8, Class::Signed, 8, "i8", "int8", "i8", "s8", "i8", "I8"},
    {I16, Class::Signed, 16, "i16", "int16", "i16", "s16", "i16", "I16"},
    {I32, Class::Signed, 32, "i32", "int32", "i32", "s32", "i32", "I32"},
    {I64, Class::Signed, 64, "i64", "int64", "i64", "s64", "i64", "I64"},
    {U8, Class::Unsigned, 8, "u8", "uint8", "u8", "u8", "ui8", "U8"},
    {U16, Class::Unsigned, 16, "u16", "uint16", "u16", "u16", "ui16", "U16"},
    {U32, Class::Unsigned, 32, "u32", "uint32", "u32", "u32", "ui32", "U32"},
    {U64, Class::Unsigned, 64, "u64", "uint64", "u64", "u64", "ui64", "U64"},
    {F16, Class::Float, 16, "f16", "float16", "f16", "f16", "f16", "F16", 10, 5, 15},
    {BF16, Class::Float, 16, "bf16", "bfloat16", "bf16", "bf16", "bf16", "BF16", 7, 8, 127},
    {F32, Class::Float, 32, "f32", "float32", "f32", "f32", "f32", "F32", 23, 8, 127},
    {F64, Class::Float, 64, "f64", "float64", "f64", "f64", "f64", "F64", 52, 11, 1023},
    {C32, Class::Complex, 32, "c32", "complex32", "c32", "", "complex<f16>", ""},
    {C64, Class::Complex, 64, "c64", "complex64", "c64", "c64", "complex<f32>", "C64"},
    {C128, Class::Complex, 128, "c128", "complex128", "c128", "c128", "complex<f64>", "C128"},
    {F8E4M3FN, Class::Float, 8, "f8e4m3fn", "float8_e4m3fn", "f8e4m3fn", "f8e4m3fn", "f8E4M3FN", "F8_E4M3", 3, 4, 7, Specials::NanIsAllOnes},
    {F8E5M2, Class::Float, 8, "f8e5m2", "float8_e5m2", "f8e5m2", "f8e5m2", "f8E5M2", "F8_E5M2", 2, 5, 15},
    {F8E4M3FNUZ, Class::Float, 8, "f8e4m3fnuz", "float8_e4m3fnuz", "f8e4m3fnuz", "f8e4m3fnuz", "f8E4M3FNUZ", "F8_E4M3FNUZ", 3, 4, 8, Specials::NanIsNegativeZero},
    {F8E5M2FNUZ, Class::Float, 8, "f8e5m2fnuz", "float8_e5m2fnuz", "f8e5m2fnuz", "f8e5m2fnuz", "f8E5M2FNUZ", "F8_E5M2FNUZ", 2, 5, 16, Specials::NanIsNegativeZero},
    {F8E4M3, Class::Float, 8, "f8e4m3", "", "", "f8e4m3", "f8E4M3", "", 3, 4, 7},
    {F8E3M4, Class::Float, 8, "f8e3m4", "", "", "f8e3m4", "f8E3M4", "", 4, 3, 3},
    {F8E4M3B11FNUZ, Class::Float, 8, "f8e4m3b11fnuz", "", "", "f8e4m3b11fnuz", "f8E4M3B11FNUZ", "", 3, 4, 11, Specials::NanIsNegativeZero},
    {F8E8M0FNU, Class::Float, 8, "f8e8m0fnu", "float8_e8m0fnu", "f8e8m0fnu", "f8e8m0fnu", "f8E8M0FNU", "F8_E8M0", 0, 8, 127, Specials::NanIsAllOnes},
    {F4E2M1FN, Class::Float, 4, "f4e2m1fn", "", "", "f4e2m1fn", "f4E2M1FN", "", 1, 2, 1, Specials::None},
    {I2, Class::Signed, 2, "i2", "int2", "", "s2", "i2", ""},
    {I4, Class::Signed, 4, "i4", "int4", "", "s4", "i4", ""},
    {U2, Class::Unsigned, 2, "u2", "uint2", "", "u2", "ui2", ""},
    {U4, Class::Unsigned, 4, "u4", "uint4", "", "u4", "ui4", ""},
}};
// clang-format on

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

uint64_t lowBits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// The highest code, without its sign, that is a finite number.
uint64_t largestCode(const DTypeInfo& type) {
  const uint64_t allOnes = lowBits(type.exponentBits + type.mantissaBits);
  if (type.specials == Specials::Ieee) return allOnes - (uint64_t{1} << type.mantissaBits);
  return type.specials == Specials::NanIsAllOnes ? allOnes - 1 : allOnes;
}

uint64_t nanCode(const DTypeInfo& type) {
  const uint64_t pastLargest = largestCode(type) + 1;
  return type.specials == Specials::Ieee ? pastLargest | uint64_t{1} << (type.mantissaBits - 1) : pastLargest;
}

}  // namespace

std::span<const DTypeInfo> allDTypes() { return kDTypes; }

const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

std::optional<DType> findDType(std::string_view DTypeInfo::* column, std::string_view name) {
  for (const DTypeInfo& type : kDTypes)
    if (!name.empty() && type.*column == name) return type.dtype;
  return std::nullopt;
}

DType integerType(int bits, bool isSigned) {
  for (const DTypeInfo& type : kDTypes)
    if (type.bits == bits && type.typeClass == (isSigned ? Class::Signed : Class::Unsigned))
      return type.dtype;
  throw InternalError("there is no {}-bit integer type", bits);
}

DType componentType(DType dtype) {
  return dtype == C32 ? F16 : dtype == C64 ? F32 : dtype == C128 ? F64 : dtype;
}

double decodeFloat(DType dtype, uint64_t bits) {
  if (dtype == F64) return std::bit_cast<double>(bits);
  if (dtype == F32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (dtype == BF16) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  const DTypeInfo& type = info(dtype);
  const uint64_t code = bits & lowBits(type.exponentBits + type.mantissaBits);
  if (dtype == F8E8M0FNU)
    return code > largestCode(type) ? kNan : std::ldexp(1.0, static_cast<int>(code) - 127);
  const double sign = (bits >> (type.bits - 1) & 1) != 0 ? -1 : 1;
  if (type.specials == Specials::NanIsNegativeZero && code == 0 && sign < 0) return kNan;
  if (code > largestCode(type))
    return std::copysign(type.specials == Specials::Ieee && code == largestCode(type) + 1 ? kInfinity : kNan,
                         sign);
  const int exponent = static_cast<int>(code >> type.mantissaBits);
  const uint64_t significand = (code & lowBits(type.mantissaBits)) | uint64_t{exponent > 0}
                                                                         << type.mantissaBits;
  return sign * std::ldexp(static_cast<double>(significand),
                           std::max(exponent, 1) - type.exponentBias - type.mantissaBits);
}

uint64_t encodeFloat(DType dtype, double value) {
  if (dtype == F64) return std::bit_cast<uint64_t>(value);
  if (dtype == F32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const DTypeInfo& type = info(dtype);
  if (dtype == F8E8M0FNU) {
    if (!(value > 0) || std::isinf(value)) return nanCode(type);
    const int exponent = std::ilogb(value) + (std::ldexp(value, -std::ilogb(value)) >= 1.5 ? 1 : 0);
    return std::clamp(exponent + type.exponentBias, 0, 255);
  }
  const uint64_t sign = uint64_t{std::signbit(value)} << (type.bits - 1);
  if (std::isnan(value)) return sign | nanCode(type);
  uint64_t code = largestCode(type) + 1;
  if (std::isfinite(value)) {
    const int lowest = 1 - type.exponentBias;
    const int exponent = value == 0 ? lowest : std::max(std::ilogb(value), lowest);
    // A significand that rounds up to the next power of two carries into the exponent by itself.
    const auto significand =
        static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(value), type.mantissaBits - exponent)));
    code = std::min(code, (static_cast<uint64_t>(exponent - lowest) << type.mantissaBits) + significand);
  }
  if (type.specials == Specials::None) code = std::min(code, largestCode(type));
  return code == 0 && type.specials == Specials::NanIsNegativeZero ? 0 : sign | code;
}

double roundTo(DType dtype, double value) {
  if (dtype == F64) return value;
  if (dtype == F32) return static_cast<float>(value);
  return decodeFloat(dtype, encodeFloat(dtype, value));
}

double largestFinite(DType dtype) { return decodeFloat(dtype, largestCode(info(dtype))); }

double smallestNormal(DType dtype) { return std::ldexp(1.0, 1 - info(dtype).exponentBias); }

int64_t wrapTo(DType dtype, int64_t value) {
  if (dtype == Bool) return value != 0 ? 1 : 0;
  const int unused = 64 - info(dtype).bits;
  const uint64_t raised = static_cast<uint64_t>(value) << unused;
  return isSigned(dtype) ? static_cast<int64_t>(raised) >> unused : static_cast<int64_t>(raised >> unused);
}

int64_t lowestInteger(DType dtype) { return isSigned(dtype) ? ~highestInteger(dtype) : 0; }

int64_t highestInteger(DType dtype) {
  return dtype == Bool ? 1 : static_cast<int64_t>(lowBits(info(dtype).bits - (isSigned(dtype) ? 1 : 0)));
}

}  // namespace reprokit
