// Matrix products whose operands are cut into groups at places that only the data gives, as for experts.
// `ends` holds the end of each group. One below an earlier end makes an empty group.
#pragma once

#include "compiler/prims/builder.h"

namespace reprokit::prims {

// [m, k] with [groups, k, n] gives [m, n]. Rows past the last group are zeros.
Value productOfRowGroups(Value left, Value right, Value ends, DType result);
// [m, k] with [k, n] gives [groups, m, n], each summed over its own stretch of k.
Value productOfDepthGroups(Value left, Value right, Value ends, DType result);

// Groups cut into tiles of at most `size`. The number of tiles is fixed, so the last ones may be empty.
struct GroupTiles {
  // `ends` are i32, ascend, and stay within `length`. What follows the last is one more group.
  GroupTiles(Value ends, int64_t length, int64_t size);

  // Per group.
  Value groupStart, groupEnd, firstTile;
  // Per tile.
  Value group, start, end;
};

}  // namespace reprokit::prims
