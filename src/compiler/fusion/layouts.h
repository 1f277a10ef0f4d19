// The order in which each value's axes would lie in memory. A value follows its largest operand, so a
// transpose costs nothing until something demands an order, and channels stay last between convolutions.
#pragma once

#include <vector>

#include "compiler/fusion/index_expr.h"
#include "compiler/prims/function.h"

namespace reprokit::fusion {

Dims rowMajor(int rank);

// Where a view's elements really are.
struct Whereabouts {
  prims::ValueId base;
  IndexExpr position;
};

class Layouts {
 public:
  // `function` may go on growing; it must outlive this.
  explicit Layouts(const prims::Function& function) : function_(function) {}

  // Outermost axis first.
  Dims order(prims::ValueId id) const { return entry(id).order; }
  IndexExpr positionOf(prims::ValueId id, const Coordinates& coordinates) const;
  Coordinates coordinatesAt(prims::ValueId id, const IndexExpr& position) const;
  // Looks through views and reshapes.
  Whereabouts locate(prims::ValueId id, Coordinates coordinates) const;

 private:
  struct Entry {
    Dims order;
    // False for a broadcast or a generated value, which are equally cheap in any order.
    bool matters = true;
  };

  const Entry& entry(prims::ValueId id) const;
  Entry choose(prims::ValueId id) const;
  Entry followMemory(prims::ValueId id) const;

  const prims::Function& function_;
  mutable std::vector<Entry> entries_;
};

// The operand's coordinates for a View or Reshape at `coordinates`.
Coordinates operandCoordinates(const prims::Function& function, prims::ValueId id,
                               const Coordinates& coordinates);
Coordinates applyMap(const prims::IndexMap& map, const Coordinates& coordinates);

inline bool isView(prims::Op op) { return op == prims::Op::View || op == prims::Op::Reshape; }
// What a chain of views and reshapes starts from.
prims::ValueId baseOf(const prims::Function& function, prims::ValueId id);
// Whether a broadcast makes each `count` neighbours along `axis` the same element. `count` divides its size.
bool repeatsAlong(const prims::Function& function, prims::ValueId id, int axis, int64_t count);

}  // namespace reprokit::fusion
