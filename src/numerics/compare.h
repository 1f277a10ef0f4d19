// Judges a result by its error against a higher-precision run, relative to the error of a plain run in the
// graph's own dtypes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace reprokit {

struct Comparison {
  enum class Verdict {
    Match,
    Vacuous,  // nothing is wrong, but nothing is shown either: the reference is mostly NaN, infinite or noise
    Mismatch,
  };

  Verdict verdict = Verdict::Match;
  // Root-mean-square errors against `exact`, each relative to that element or to the typical one, whichever
  // is larger. For integers, the share that differs.
  double error = 0;
  double roundedError = 0;
  double allowedError = 0;
  // Row-major; -1 if there is no difference at all.
  int64_t worstPosition = -1;
  double worstActual = 0;
  double worstExpected = 0;
  // One sentence for anything but a Match.
  std::string explanation;
  // For a Mismatch: "values", "lost NaN or infinity" or "shape or dtype", and the largest relative error.
  std::string difference;
  double worstError = 0;
  // With these, a script's plain comparison of elements tells the wrong result from a right one.
  double relativeTolerance = 0;
  double absoluteTolerance = 0;
  // It passes only because another correct way to round is as far off.
  bool needsOtherRounding = false;
};

// The same result from the correct run with this index, which rounds in another way than `rounded` does.
// Undefined if that run could not be made, and nothing past the last.
using OtherRoundings = std::function<std::optional<Tensor>(size_t index)>;

// `exact` has the shape of `rounded`, and may have a wider float dtype. `others` is asked only to rule out a
// mismatch. python/reprokit_judge.py is the same rule, and both run testdata/numerics/cases.json.
Comparison compare(const Tensor& actual, const Tensor& rounded, const Tensor& exact,
                   const OtherRoundings& others = {});

// The rest lets a device measure floats that are all finite, so that they need not come to the host.

// Elements of `exact` above the ceiling are fills, and do not count towards its typical magnitude.
std::vector<int64_t> ceilingSamplePositions(int64_t elements);
double dataCeiling(const std::vector<double>& samples);
// Differences up to this are no error.
double negligibleIn(DType dtype);

// Of the relative errors of a run.
struct ErrorSums {
  double squares = 0, fourthPowers = 0, worst = 0;
};
// Nothing unless it is a Match; `compare` then says what else it is. It names no worst element.
std::optional<Comparison> matchOf(const TensorType& type, const ErrorSums& actual, const ErrorSums& rounded);

}  // namespace reprokit
