// The values of a running program.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "graph/dtype.h"

namespace reprokit::triton {

// One element of any type: an integer with its sign extended, 0 or 1, an address, or the bits of a double.
using Lane = int64_t;
inline double realOf(Lane lane) { return std::bit_cast<double>(lane); }
inline Lane laneOf(double real) { return std::bit_cast<Lane>(real); }

// Why a lane cannot be trusted, and in the low bits the source line at which the gravest reason arose.
using Mark = uint32_t;
// It was read from outside its tensor.
constexpr Mark kStray = 1U << 31;
// It comes from a load that was masked off and had no `other`.
constexpr Mark kMaskedOff = 1U << 30;
// The same, but the zero that NVIDIA's GPUs give there has made no difference.
constexpr Mark kZeroAssumed = 1U << 29;
constexpr Mark kOverflowed = 1U << 28;
// We lack the data that it comes from, or the op leaves it open.
constexpr Mark kUnknown = 1U << 27;
// Only with kMaskedOff: it has reached other lanes, and so is more than padding.
constexpr Mark kSpread = 1U << 26;
constexpr Mark kLineBits = kSpread - 1;

inline Mark merged(Mark a, Mark b) { return std::max(a, b) | ((a | b) & ~kLineBits); }
inline Mark without(Mark mark, Mark flag) { return (mark & ~flag) > kLineBits ? mark & ~flag : 0; }
// For a masked-off value that has left a result as it was.
inline Mark excused(Mark mark) {
  return (mark & kMaskedOff) != 0 ? (mark & ~(kMaskedOff | kSpread)) | kZeroAssumed : mark;
}
inline Mark spread(Mark mark) { return (mark & kMaskedOff) != 0 ? mark | kSpread : mark; }

// A tile's pointers come from more than one argument, or from an integer.
constexpr int kNoOrigin = -1;

struct Tile {
  Mark markAt(int64_t lane) const { return isMarked ? marks[lane] : 0; }
  void addMark(int64_t lane, Mark mark) {
    if (!isMarked) std::fill_n(marks, size, 0);
    isMarked = true;
    marks[lane] = merged(marks[lane], mark);
  }
  // Gives each lane the value and the mark of lane `source(i)` of `from`.
  template <class Source>
  void gather(const Tile& from, int64_t count, const Source& source) {
    for (int64_t i = 0; i < count; ++i) lanes[i] = from.lanes[source(i)];
    isMarked = from.isMarked;
    origin = from.origin;
    for (int64_t i = 0; isMarked && i < count; ++i) marks[i] = from.marks[source(i)];
  }
  void assign(const Tile& from) {
    std::copy_n(from.lanes, size, lanes);
    isMarked = from.isMarked;
    origin = from.origin;
    if (isMarked) std::copy_n(from.marks, size, marks);
  }

  Lane* lanes = nullptr;
  // Valid only while `isMarked`, which most tiles never are.
  Mark* marks = nullptr;
  int64_t size = 0;
  bool isMarked = false;
  // The argument that its pointers were derived from.
  int origin = kNoOrigin;
};

// The bits of an integer type.
struct Width {
  Width() = default;
  explicit Width(DType dtype)
      : bits(dtype == DType::Bool ? 1 : info(dtype).bits),
        mask(~uint64_t{0} >> (64 - bits)),
        sign(bits == 1 ? 0 : uint64_t{1} << (bits - 1)) {}
  Lane wrap(uint64_t value) const { return static_cast<Lane>(((value & mask) ^ sign) - sign); }

  int bits = 64;
  uint64_t mask = 0;
  uint64_t sign = 0;
};

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto withAvx2(const Loop& loop) {
  // No store to a lane can change what a copy has captured, so its loops may be vectorised.
  const Loop copy = loop;
  return copy();
}

// Runs `loop` as it is compiled for the widest vectors that we use, if this CPU has them.
template <class Loop>
auto vectorised(const Loop& loop) {
  return __builtin_cpu_supports("avx2") ? withAvx2(loop) : loop();
}

// To nearest even, in place.
void roundLanes(DType dtype, Lane* lanes, int64_t count);
// From the bits that memory holds to lanes and back, in place. Encoding rounds.
void decodeLanes(DType dtype, Lane* lanes, int64_t count);
void encodeLanes(DType dtype, Lane* lanes, int64_t count);

// Well-mixed bits.
inline uint64_t scrambled(uint64_t bits) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  bits = (bits + 1) * kOdd;
  return (bits ^ bits >> 29) * kOdd;
}

}  // namespace reprokit::triton
