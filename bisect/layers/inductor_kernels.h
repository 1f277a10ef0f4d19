// A second opinion on the Triton kernels that Inductor makes for a call that faults or gives a wrong result.
#pragma once

#include "bisect/layers/ablation.h"

namespace reprokit::bisect {

// Blames Inductor for an unsound kernel, or Triton for a sound one that is miscompiled. Returns whether it
// has; otherwise it only adds what it saw to the verdict.
bool blameInductorsKernel(Ablation& ablation);

// For a call in which Triton is at fault.
bool tryTritonSwitches(Ablation& ablation);

}  // namespace reprokit::bisect
