// Looks for the failing line within the score_mod and mask_mod of a call's flex attentions.
#pragma once

#include "bisect/layers/ablation.h"

namespace reprokit::bisect {

// Returns whether a change to one of their lines cures the failure. It is then the verdict's workaround, and
// that line the verdict's. The verdict must have its graphs.
bool rewriteFlexFunctions(Ablation& ablation);

}  // namespace reprokit::bisect
