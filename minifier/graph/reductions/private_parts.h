// What a repro may still hold of the user's once its values are renamed: constants, labels, custom ops and
// environment variables. A failure may need any of them, so each goes only if the failure stays.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/target.h"
#include "minifier/graph/reductions/reduction.h"

namespace reprokit::minifier {

extern const Reduction kRoundConstants;
extern const Reduction kReplaceNames;

// What those two would replace. A kernel in bytecode is listed too, since its constants cannot be reached.
std::vector<std::string> privateConstantsIn(const Program& program);
std::vector<std::string> privateNamesIn(const Program& program);
// With all of them replaced, unchecked.
Program withRoundConstants(Program program);
Program withoutPrivateNames(Program program);

// The Python of the user's Triton kernels, which is never shown unasked.
bool needsKernelSource(const Program& program);
Program withoutKernelSource(Program program);

// The target with only those variables, flags of XLA_FLAGS and imports without which `fails` is false.
// Nothing if it is false even with all of them. A variable that holds a secret is never tried.
std::optional<frameworks::Target> leanestTarget(const frameworks::Target& target,
                                                const std::function<bool(const frameworks::Target&)>& fails);
// "NAME=value" and "import module", for those that are not known to be the framework's.
std::vector<std::string> privateSetupIn(const frameworks::Target& target);
frameworks::Target withoutPrivateVariables(const frameworks::Target& target);

}  // namespace reprokit::minifier
