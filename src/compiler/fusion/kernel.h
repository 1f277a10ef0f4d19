// A fused kernel as a graph of scalar operations over index variables. It says what is computed for each
// point of the variables; the code generator decides which thread takes which points.
#pragma once

#include <string>
#include <vector>

#include "compiler/fusion/index_expr.h"
#include "compiler/prims/function.h"

namespace reprokit::fusion {

// A position in Kernel::scalars.
using ScalarId = int32_t;
constexpr ScalarId kNoMask = -1;

struct Scalar {
  enum class Kind : uint8_t {
    Constant,  // the bits in `first`
    Index,     // the value of `index`, as i64
    InRange,   // 0 <= index < first
    Load,      // argument[index]; anything at all where `mask` is false
    Apply,     // the elementwise `op`
    Reduce,    // `combiner` over the kernel's inner variable
    Check,     // its operand; outside first..second, it is recorded with `index` in the TrapRecord `argument`
  };

  bool operator==(const Scalar&) const = default;

  Kind kind;
  DType dtype;
  prims::Op op = prims::Op::Copy;
  prims::Combiner combiner = prims::Combiner::Add;
  std::vector<ScalarId> operands;
  ScalarId mask = kNoMask;
  IndexExpr index;
  int argument = -1;
  int64_t first = 0;
  int64_t second = 0;
};

struct Store {
  int argument;
  IndexExpr position;
  ScalarId value;
  ScalarId mask = kNoMask;
  // Anything but Replace merges with what is there, and may meet other points doing the same.
  prims::Combiner combiner = prims::Combiner::Replace;
};

// What a failed Check leaves. It starts as zeros, and the lowest position wins. Points race for `value`, so
// that is only certain after a second run.
struct TrapRecord {
  uint64_t invertedPosition;
  int64_t value;
};

// The variables of each kind of kernel.
enum LoopVariable : uint8_t { kOuter, kInner };
enum ProductVariable : uint8_t { kBatch, kRow, kColumn, kDepth };

struct Kernel {
  enum class Kind : uint8_t {
    Loop,     // LoopVariable; with Reduce scalars, a store that uses kInner may follow a reduction
    Scatter,  // LoopVariable; where order is possible, the points run in order
    Scan,     // LoopVariable; the one store sees the one Reduce's running value
    Product,  // ProductVariable; stores the sum over kDepth of inputs[0] * inputs[1]
    Routine,  // see routines.h; an input per operand, and a store per result
  };
  struct Argument {
    DType dtype;
    int64_t elements;
    bool written = false;
  };

  IndexExpr variable(int id) const { return IndexExpr::variable(id, extents.at(id)); }
  // For each scalar, whether it changes with the variable. A Reduce does not change with kInner.
  std::vector<bool> dependenceOn(int variable) const;
  // The least that it can move: each argument once, or as often as it is touched if that is less.
  double bytesMoved() const;
  // Kernels that print alike are the same kernel.
  std::string str() const;

  Kind kind = Kind::Loop;
  Dims extents;
  std::vector<Argument> arguments;
  // Each comes after those that it uses.
  std::vector<Scalar> scalars;
  std::vector<Store> stores;
  std::vector<ScalarId> inputs;
  prims::Routine routine{};
};

// Visits the operands, the mask and the loaded indices of `scalar`.
void forEachInput(const Scalar& scalar, const std::function<void(ScalarId)>& visit);

// The type in which sums of `dtype` are kept.
inline DType accumulatorType(DType dtype) { return isHalf(dtype) ? DType::F32 : dtype; }

}  // namespace reprokit::fusion
