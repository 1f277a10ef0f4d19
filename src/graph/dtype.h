// Element types, and what each framework calls them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace reprokit {

enum class DType : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  // The primitives do not compute in the types from here on; lowering expresses them with those above.
  C32,
  C64,
  C128,
  F8E4M3FN,
  F8E5M2,
  F8E4M3FNUZ,
  F8E5M2FNUZ,
  F8E4M3,
  F8E3M4,
  F8E4M3B11FNUZ,
  F8E8M0FNU,
  F4E2M1FN,
  I2,
  I4,
  U2,
  U4,
};

enum class DTypeClass : uint8_t { Bool, Signed, Unsigned, Float, Complex };

// How a float type spends its highest codes.
enum class FloatSpecials : uint8_t { Ieee, NanIsAllOnes, NanIsNegativeZero, None };

struct DTypeInfo {
  DType dtype;
  DTypeClass typeClass;
  int bits;
  std::string_view name;  // ours, in messages and graph JSON
  // Empty where that format has no such type.
  std::string_view torchName;  // float32
  std::string_view fxName;     // f32, in print_readable's annotations
  std::string_view hloName;    // f32
  std::string_view mlirName;   // f32
  std::string_view safetensorsName;
  int mantissaBits = 0;
  int exponentBits = 0;
  int exponentBias = 0;
  FloatSpecials specials = FloatSpecials::Ieee;
};

std::span<const DTypeInfo> allDTypes();
const DTypeInfo& info(DType dtype);
// findDType(&DTypeInfo::hloName, "s32") is I32.
std::optional<DType> findDType(std::string_view DTypeInfo::* column, std::string_view name);

inline std::string_view nameOf(DType dtype) { return info(dtype).name; }
// Types narrower than a byte take a whole one.
inline int byteWidth(DType dtype) { return (info(dtype).bits + 7) / 8; }
inline bool isFloat(DType dtype) { return info(dtype).typeClass == DTypeClass::Float; }
inline bool isComplex(DType dtype) { return info(dtype).typeClass == DTypeClass::Complex; }
inline bool isSigned(DType dtype) { return info(dtype).typeClass == DTypeClass::Signed; }
inline bool isUnsigned(DType dtype) { return info(dtype).typeClass == DTypeClass::Unsigned; }
inline bool isInteger(DType dtype) { return isSigned(dtype) || isUnsigned(dtype); }
inline bool isHalf(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }
inline bool isComputable(DType dtype) { return dtype <= DType::F64; }

DType integerType(int bits, bool isSigned);
// The type of each half of a complex number; any other type is its own.
DType componentType(DType dtype);

// A float type's bit pattern to and from its value. Encoding rounds to nearest even; what is too large
// becomes infinity, else NaN, else the largest value, whichever the type has.
double decodeFloat(DType dtype, uint64_t bits);
uint64_t encodeFloat(DType dtype, double value);
double roundTo(DType dtype, double value);
double largestFinite(DType dtype);
double smallestNormal(DType dtype);

// `value` cut to an integer or bool type's width, and sign-extended if the type is signed.
int64_t wrapTo(DType dtype, int64_t value);
// As bit patterns in the manner of wrapTo, so the largest u64 is -1.
int64_t lowestInteger(DType dtype);
int64_t highestInteger(DType dtype);

}  // namespace reprokit
