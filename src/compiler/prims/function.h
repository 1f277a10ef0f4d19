// A program of primitives, in single-assignment form.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "compiler/prims/ops.h"
#include "graph/graph.h"

namespace reprokit::prims {

// A position in Function::instructions.
using ValueId = int32_t;
struct Function;

// The source node that a primitive came from, so that errors speak in the user's names and lines.
struct Origin {
  Origin(const Node& node, int computation, NodeId id);
  // "embedding_3 (model.py:41)"
  std::string str() const;

  std::string name;
  std::string op;
  Location location;
  std::shared_ptr<const Provenance> provenance;
  int computation;
  NodeId node;
};

// An affine map from result coordinates to operand coordinates. It expresses broadcasts, transposes, slices,
// reversals, diagonals and sliding windows alike.
struct IndexMap {
  struct Term {
    int axis;  // of the result
    int64_t step;
    bool operator==(const Term&) const = default;
  };
  struct Coordinate {
    int64_t offset = 0;
    std::vector<Term> terms;
    bool operator==(const Coordinate&) const = default;
  };

  // Operand axis k follows result axis axes[k], or stays at 0 where that is -1.
  static IndexMap following(const Dims& axes);
  static IndexMap identity(int rank);
  bool operator==(const IndexMap&) const = default;

  // One per operand axis.
  std::vector<Coordinate> coordinates;
};

struct Position {
  int value;
};

// Negative edges cut; `interior` fills go between neighbours.
struct Padding {
  Dims low, high, interior;
};

struct Indexing {
  IndexMap map;
  // The operand axes to which an index is added, without repeats.
  Dims axes;
  // Scatter only. `unique` promises that no two updates meet.
  Combiner combiner = Combiner::Replace;
  bool unique = false;
};

struct ReduceAxes {
  Combiner combiner;
  Dims axes;  // ascending
};

struct Contraction {
  int batchRank = 0;
  int contractedRank = 1;
};

// Each list has an entry per spatial axis. Padding is with zeros, after the input is dilated, and may be
// negative.
struct Window {
  Dims strides, padLow, padHigh, inputDilation, kernelDilation;
  int64_t groups = 1;
};

struct AttentionOptions {
  double scale = 1;
  bool causal = false;  // query i sees keys 0 to i
};

// What a Shortcut's first operand is, in terms of the others.
struct Shortcut {
  enum class Kind : uint8_t {
    // Of an Attention's operands: the log of each row's sum of exponentials, or 0 if it sees no key.
    LogSum,
    // Of query, key, value, the result's gradient, the LogSum, each row's sum of gradient times result, and
    // perhaps the bias.
    QueryGradient,
    KeyGradient,
    ValueGradient,
    // Of the operands of the products in grouped_products.h, with ends that ascend and are in range.
    RowGroups,
    DepthGroups,
    // Of unsigned keys: the positions that sort the last axis stably.
    SortOrder,
  };

  Kind kind;
  AttentionOptions attention;
};

// A kernel that is written by hand. fusion/routines.h has the operands and variables of each kind.
struct Routine {
  enum class Kind : uint8_t {
    Attention,
    QueryGradient,
    KeyGradient,
    RowGroups,
    DepthGroups,
    DigitCounts,
    DigitSort,
  };
  // A block takes `rows` of the result, and `columns` at a time, with `stages` of them in shared memory.
  struct Tile {
    int rows = 0, columns = 0, stages = 0;
  };

  bool usesTensorCores() const { return kind < Kind::DigitCounts; }
  std::string_view name() const;

  Kind kind;
  // The kernel's variable for each axis of each operand, and then of each result.
  std::vector<Dims> variables;
  // So many of the first operands are copied in pieces of 16 bytes along their last axis.
  size_t copiedOperands = 0;
  Tile tile;
  bool hopper = false;
  AttentionOptions attention;
  // Whether an operand picks the product or the bias as the score. Otherwise the two are added.
  bool biasReplaces = false;
  int lowestBit = 0;  // of the digit
};

struct Bounds {
  int64_t lowest, highest;  // inclusive
  // What to say instead of "index 7 at [2] is outside 0..4", if the operand is no index.
  std::string message;
};

// The order of a value's axes in memory, outermost first.
struct Layout {
  Dims order;
};

struct Regions {
  std::vector<std::shared_ptr<const Function>> functions;
};

using Attributes =
    std::variant<std::monostate, Position, Tensor, IndexMap, Padding, Indexing, ReduceAxes, Contraction,
                 Window, AttentionOptions, Shortcut, Routine, Bounds, Layout, Regions>;

struct Instruction {
  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(attributes);
  }
  // These run regions, and their values are read through Result.
  bool isControl() const { return op == Op::While || op == Op::Case; }

  Op op;
  // Unused for While and Case.
  TensorType type;
  std::vector<ValueId> operands;
  Attributes attributes;
  std::shared_ptr<const Origin> origin;
};

struct Function {
  const Instruction& operator[](ValueId id) const { return instructions[id]; }
  ValueId size() const { return static_cast<ValueId>(instructions.size()); }
  std::vector<TensorType> typesOf(const std::vector<ValueId>& values) const;

  // Each comes after its operands. Regions see only their own parameters.
  std::vector<Instruction> instructions;
  std::vector<ValueId> parameters;
  std::vector<ValueId> results;
};

// The value that leaves the other operand of `combiner` unchanged, as a scalar.
Tensor identityOf(Combiner combiner, DType dtype);

// The error for a failed CheckBounds: `value` stood at row-major `position` of its operand.
TrapError boundsError(const Instruction& check, int64_t value, int64_t position);

}  // namespace reprokit::prims
