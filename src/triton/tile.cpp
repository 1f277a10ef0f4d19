#include "triton/tile.h"

#include <cmath>
#include <limits>

namespace reprokit::triton {
namespace {

// Scaling by this lines up the exponent and the subnormals of an f16 with those of an f32.
constexpr float kHalfBias = 0x1p112F;
constexpr uint32_t kHalfExponent = 0x7C00;
constexpr uint32_t kFloatExponent = 0x7F800000;

template <class Change>
void update(Lane* lanes, int64_t count, const Change& change) {
  vectorised([=] {
    for (int64_t i = 0; i < count; ++i) lanes[i] = change(lanes[i]);
  });
}

uint32_t floatBitsOf(Lane lane) { return std::bit_cast<uint32_t>(static_cast<float>(realOf(lane))); }
Lane laneOfFloat(uint64_t bits) { return laneOf(std::bit_cast<float>(static_cast<uint32_t>(bits))); }

}  // namespace

void roundLanes(DType dtype, Lane* lanes, int64_t count) {
  if (dtype == DType::F64) return;
  if (dtype == DType::F32) return update(lanes, count, [](Lane x) { return laneOfFloat(floatBitsOf(x)); });
  const DTypeInfo& type = info(dtype);
  const double lowest = smallestNormal(dtype);
  const double shift = std::ldexp(1.5, 52 - type.mantissaBits);
  const double largest = largestFinite(dtype);
  // A GPU saturates when it converts to eight bits.
  const double beyond = type.bits == 8 ? largest : std::numeric_limits<double>::infinity();
  // Adding a large number pushes out the bits that the type lacks.
  update(lanes, count, [=](Lane lane) {
    const double x = realOf(lane);
    const double large = std::clamp(realOf(lane & Lane{0x7FF} << 52), lowest, 0x1p200) * shift;
    const double magnitude = std::abs(x + large - large);
    return laneOf(std::copysign(magnitude > largest ? beyond : magnitude, x));
  });
}

void decodeLanes(DType dtype, Lane* lanes, int64_t count) {
  switch (dtype) {
    case DType::F64:
    case DType::I64: return;
    case DType::Bool: return update(lanes, count, [](Lane x) { return Lane{x != 0}; });
    case DType::F32: return update(lanes, count, [](Lane x) { return laneOfFloat(x); });
    case DType::BF16: return update(lanes, count, [](Lane x) { return laneOfFloat(x << 16); });
    case DType::F16:
      return update(lanes, count, [](Lane lane) {
        const auto x = static_cast<uint32_t>(lane);
        const uint32_t special = (x & kHalfExponent) == kHalfExponent ? kFloatExponent : 0;
        return laneOf(std::bit_cast<float>((x & 0x8000) << 16 | (x & 0x7FFF) << 13 | special) * kHalfBias);
      });
    default: break;
  }
  if (!isFloat(dtype)) return update(lanes, count, [width = Width(dtype)](Lane x) { return width.wrap(x); });
  for (int64_t i = 0; i < count; ++i) lanes[i] = laneOf(decodeFloat(dtype, lanes[i] & 0xFF));
}

void encodeLanes(DType dtype, Lane* lanes, int64_t count) {
  if (!isFloat(dtype)) return update(lanes, count, [mask = Width(dtype).mask](Lane x) { return x & mask; });
  if (dtype == DType::F64) return;
  if (dtype == DType::F32) return update(lanes, count, [](Lane x) { return Lane{floatBitsOf(x)}; });
  roundLanes(dtype, lanes, count);
  if (dtype == DType::BF16) return update(lanes, count, [](Lane x) { return Lane{floatBitsOf(x) >> 16}; });
  if (dtype == DType::F16)
    return update(lanes, count, [](Lane x) {
      const auto bits = std::bit_cast<uint32_t>(static_cast<float>(realOf(x)) * (1 / kHalfBias));
      return Lane{(bits >> 16 & 0x8000) | (bits >> 13 & 0x7FFF)};
    });
  for (int64_t i = 0; i < count; ++i) lanes[i] = static_cast<Lane>(encodeFloat(dtype, realOf(lanes[i])));
}

}  // namespace reprokit::triton
