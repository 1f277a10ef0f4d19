// Which tiles of attention's scores a bias hides, and which it leaves as they are. A tile is only skipped if
// no product of these queries and keys could outweigh the bias, so that a mask of -1e4 stays a plain addend.
#pragma once

#include "compiler/prims/builder.h"

namespace reprokit::fusion {

struct MaskedScores {
  prims::Value query, key;
  prims::Value bias, usesProduct;
  prims::AttentionOptions options;
  // Only for gradients.
  prims::Value logSum;
};

// Bools, as [sample, head, tile of queries, tile of keys].
struct TileMasks {
  prims::Value isNeeded, isPlain;
};

// Undefined if looking would cost more than it can save.
TileMasks findTileMasks(const MaskedScores& scores, int64_t queries, int64_t keys);

}  // namespace reprokit::fusion
