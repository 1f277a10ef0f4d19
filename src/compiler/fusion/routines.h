// What the planner and the code generator agree on for each kind of prims::Routine.
#pragma once

#include <cstdint>

#include "compiler/fusion/index_expr.h"

namespace reprokit::fusion {

// Tensor cores take 64 rows at a time, and their operands come in pieces of 16 bytes.
constexpr int kRowsPerTeam = 64;
constexpr int kHalvesPerCopy = 8;

// Whether `position` moves by one with the variable `id`, and each such run starts on a whole piece.
inline bool liesInPieces(const IndexExpr& position, const IndexExpr& variable, int id) {
  const IndexExpr start = position - variable;
  return !start.dependsOn(id) && start.granularity() % kHalvesPerCopy == 0 &&
         start.constant() % kHalvesPerCopy == 0;
}

// Attention and its gradients. A block owns some rows of the scores, and walks along their columns. The rows
// are the queries, but for the key's gradient they are the keys. The second result is the log of each row's
// sum, or the value's gradient.
namespace attending {
enum Variable : uint8_t { kSample, kHead, kScoreRow, kScoreColumn, kFeature, kRowTile, kColumnTile };
enum Operand : uint8_t {
  kRows,          // the query, or the key
  kColumns,       // the other of the two
  kColumnValues,  // what goes with the columns: the value, or the result's gradient
  kRowValues,     // the other of these two; the query again where there is no gradient
  kBias,
  kUsesProduct,  // where this is false, the score is the bias alone
  kIsPlain,      // per tile: the two above change nothing
  kFirstTile,    // per row of tiles: outside these, every weight is zero
  kEndTile,
  kLogSum,  // the last two are for gradients
  kRowSum,
};
}  // namespace attending

// Grouped products. A part is a tile of a group's rows, or a group's whole stretch of the depth.
namespace grouping {
// After those of ProductVariable, whose batch is the group.
constexpr int kPart = 4;
enum Operand : uint8_t { kLeft, kRight, kStart, kEnd, kGroupOfPart };
constexpr int kTileDepth = 64;
}  // namespace grouping

// One pass of a radix sort. DigitCounts counts the digits of each tile, and takes what is past the end for
// the highest. DigitSort moves the labels and, as its second result, the keys.
namespace sorting {
enum Variable : uint8_t { kLine, kPlace, kTile, kDigit };
enum Operand : uint8_t { kKeys, kLabels, kCountsUpToTile, kCountsOfRow };
constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;
}  // namespace sorting

}  // namespace reprokit::fusion
