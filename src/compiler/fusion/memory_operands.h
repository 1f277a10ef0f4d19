// Operands that must be in memory: what forms each consumer accepts, and how it finds them there.
#pragma once

#include <optional>

#include "compiler/fusion/layouts.h"
#include "compiler/fusion/plan.h"

namespace reprokit::fusion {

// The sizes of a Dot, and its operands' coordinates, with each group of axes as one ProductVariable.
struct ProductSpace {
  ProductSpace(const prims::Function& function, const std::vector<prims::ValueId>& operands,
               prims::Contraction contraction);

  Dims extents;
  Coordinates left, right;
};

// The strides of the Dot operand `id`, if it is a view that a library can read in place. `buffer` is not set.
std::optional<Matrices> asMatrices(const Layouts& layouts, prims::ValueId id, const ProductSpace& space,
                                   bool isLeft);

// Whether `id` is exactly the memory of its base, with its axes in `order`.
bool isStoredAs(const prims::Function& function, const Layouts& layouts, prims::ValueId id,
                const Dims& order);

// Whether `instruction` needs its operands in memory rather than computing them as it goes.
bool readsOperandsFromMemory(const prims::Function& function, const prims::Instruction& instruction,
                             const PlanOptions& options);

// Its strides, if `id` can be a result of the whole function where it lies: row-major, as it was computed, or
// as the first columns of a library's wider product.
std::optional<Dims> stridesOfResult(const prims::Function& function, const Layouts& layouts,
                                    prims::ValueId id);

enum class RegionKind : uint8_t {
  Whole,  // its results may have other strides
  Inner,
  LoopBody,  // no result may be a parameter other than the one that it replaces
};

// A copy of the legal `function`, but not of its regions, with a Copy wherever an operand or result is not in
// a form that its consumer accepts, and with reductions split so that they fill a GPU.
prims::Function arrangeMemory(const prims::Function& function, const PlanOptions& options, RegionKind kind);

}  // namespace reprokit::fusion
