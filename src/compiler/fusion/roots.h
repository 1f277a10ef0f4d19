// Which values get computed once, as a kernel's own work, and which are recomputed wherever they are read.
#pragma once

#include <map>
#include <vector>

#include "compiler/fusion/plan.h"

namespace reprokit::fusion {

enum class Role : uint8_t {
  Inlined,   // computed inside each reader
  Given,     // already in memory: a parameter or a table of constants
  Fusible,   // an elementwise value or a reduction, which may share a kernel with others
  Separate,  // made by a step of its own
};

struct Roles {
  std::vector<Role> role;
  // Read from memory by something that cannot be fused with it.
  std::vector<bool> mustBeStored;
  // Of each Routine that has one.
  std::map<prims::ValueId, prims::ValueId> secondResults;
};

// `function` has been through arrangeMemory.
Roles assignRoles(const prims::Function& function, const PlanOptions& options);

// A reduction this short is written out term by term, like any elementwise formula.
bool isUnrolledReduction(const prims::Function& function, prims::ValueId id);

}  // namespace reprokit::fusion
