// The ways to compile a Triton kernel otherwise, and the line that a failure is likeliest to come from.
#pragma once

#include "bisect/layers/verdict.h"
#include "job/captured_launches.h"
#include "triton/examination.h"

namespace reprokit::bisect {

struct KernelSwitch {
  // In public words.
  std::string what;
  Change change;
  // It is then another launch, which need not be sound, nor compute the same.
  bool changesSize = false;
};

// The narrowest first; neighbours with the same `what` are guesses at one change. A change's line is that of
// the first op that it bears on. `module` may be null.
std::vector<KernelSwitch> switchesFor(const job::CapturedLaunch& launch, const ttir::Module* module);

// Those that are settings, and so bear on every kernel that is compiled afterwards.
std::vector<KernelSwitch> switchesForAllKernels();

// The first access for which the PTX uses wider vectors than its addresses allow.
std::optional<job::SourceLine> findOverwideAccess(const triton::Examination& examination,
                                                  std::string_view ptx);

// Nothing for a line of the IR itself.
std::optional<job::SourceLine> sourceLineOf(const std::optional<Location>& location);

}  // namespace reprokit::bisect
