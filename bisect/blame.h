// Names the pass or setting of Inductor or XLA without which a failure goes away.
#pragma once

#include <string>
#include <vector>

#include "frameworks/client.h"

namespace reprokit::bisect {

struct Blame {
  Json toJson() const;

  // What to add to the failing program, as one line; empty if nothing that was tried helps.
  std::string workaround;
  // What it turns off.
  std::string culprit;
  frameworks::Switch cure;
  // What helped in the worker, but not when the whole graph was run as the user would run it.
  std::vector<std::string> rejected;
  int64_t switchesTried = 0;
  int64_t checks = 0;
};

// Turns off many switches at once, and bisects a group with which the failure of `reduced` is gone or
// different. A switch counts only if `whole`, the user's own graph, then passes with it in a fresh process.
Blame blame(const frameworks::FailingProgram& reduced, const Program& whole,
            frameworks::FrameworkClient& client);

}  // namespace reprokit::bisect
