// docs/checking.md explains the rules and their constants.
#include "numerics/compare.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "numerics/array.h"
#include "support/arithmetic.h"
#include "support/errors.h"
#include "support/parallel.h"
#include "support/text.h"

namespace reprokit {
namespace {

using numerics::Array;
using numerics::kBlock;
using numerics::kGrain;
using numerics::Reader;
using Verdict = Comparison::Verdict;

// How much worse than the rounded run a result may be: on the whole, and in its worst element.
constexpr double kWholeFactor = 3;
constexpr double kElementFactor = 4;
// The order of a long f32 sum changes its error more than that, but such errors are small.
constexpr double kOrderFactor = 13;
constexpr double kLargestOrderError = 1e-4;
// Where the rounded run is nothing but noise, other noise can be of quite another size.
constexpr double kNoiseFactor = 10;
// An error measured on few elements may be small by luck.
constexpr double kLuck = 8;
// With more allowed than this, zeros in the place of the result would nearly pass.
constexpr double kLargestTellingError = 0.5;
constexpr double kF32Floor = 0x1p-17;
constexpr double kF64Floor = 0x1p-33;

// The relative error that is always accepted: math libraries and fused multiply-adds differ by this much.
double errorFloor(DType dtype) {
  if (dtype == DType::F64) return kF64Floor;
  return dtype == DType::F32 ? kF32Floor : std::ldexp(1.0, -info(dtype).mantissaBits - 1);
}

double luckOf(double samples) { return 1 + kLuck / std::max(samples, 1.0); }

// A complex tensor counts as its components.
Array flattened(const Tensor& tensor) {
  const int64_t count = tensor.elements() * (isComplex(tensor.dtype()) ? 2 : 1);
  return Array(tensor.reinterpreted({componentType(tensor.dtype()), {count}}));
}

struct Runs {
  // Calls visit(summary, position, actual, rounded, exact) on every element, in parallel, and merges the
  // summaries in order.
  template <class Lane, class Summary, class Visit>
  Summary summarize(const Visit& visit) const {
    const std::array readers{Reader(actual), Reader(rounded), Reader(exact)};
    std::vector<Summary> parts(ceilDivide(actual.elements(), kGrain));
    parallelRanges(actual.elements(), kGrain, [&](int64_t begin, int64_t end) {
      Summary part;
      std::array<std::array<Lane, kBlock>, 3> values;
      for (int64_t first = begin; first < end; first += kBlock) {
        const int64_t count = std::min(kBlock, end - first);
        for (size_t run = 0; run < readers.size(); ++run) readers[run].read(first, count, values[run].data());
        for (int64_t i = 0; i < count; ++i) visit(part, first + i, values[0][i], values[1][i], values[2][i]);
      }
      parts[begin / kGrain] = part;
    });
    Summary total;
    for (const Summary& part : parts) total.merge(part);
    return total;
  }

  void pointAt(Comparison& comparison, int64_t position) const {
    if (position < 0) return;
    comparison.worstPosition = position / (actual.elements() / elementCount(shape));
    comparison.worstActual = actual.storage.real(position);
    comparison.worstExpected = exact.storage.real(position);
  }

  std::string describeWorst(const Comparison& comparison) const {
    const std::string place =
        shape.empty() ? "the value" : "element " + formatDims(coordinatesOf(comparison.worstPosition, shape));
    if (isFloat(actual.dtype()))
      return fmt::format("{} is {:.7g} and should be {:.7g}", place, comparison.worstActual,
                         comparison.worstExpected);
    const auto integerIn = [&](const Array& run) {
      const int64_t value = run.storage.integer(comparison.worstPosition);
      return run.dtype() == DType::U64 ? std::to_string(static_cast<uint64_t>(value)) : std::to_string(value);
    };
    return fmt::format("{} is {} and should be {}", place, integerIn(actual), integerIn(exact));
  }

  Array actual, rounded, exact;
  Shape shape;
};

struct Tally {
  void add(int64_t position) {
    if (count++ == 0) first = position;
  }
  void merge(const Tally& other) {
    if (count == 0) first = other.first;
    count += other.count;
  }

  int64_t count = 0;
  int64_t first = -1;
};

// Where rounding alone flips some elements, another implementation flips about as many others.
int64_t allowedFlips(int64_t roundedFlips, int64_t elements) {
  constexpr int64_t kSpare = 8;
  return roundedFlips == 0 ? 0 : 3 * roundedFlips + std::min(kSpare, elements / (2 * kSpare));
}

Comparison compareIntegers(const Runs& runs) {
  struct Counts {
    void merge(const Counts& other) {
      wrong.merge(other.wrong);
      unexplained.merge(other.unexplained);
      flips += other.flips;
    }
    Tally wrong, unexplained;
    int64_t flips = 0;
  };
  const auto counts = runs.summarize<int64_t, Counts>(
      [](Counts& part, int64_t position, int64_t actual, int64_t rounded, int64_t exact) {
        if (actual != exact) part.wrong.add(position);
        if (actual != exact && actual != rounded) part.unexplained.add(position);
        part.flips += rounded != exact ? 1 : 0;
      });
  const int64_t elements = runs.actual.elements();
  const int64_t allowed = allowedFlips(counts.flips, elements);
  const auto share = [&](int64_t count) {
    return static_cast<double>(count) / static_cast<double>(elements);
  };
  Comparison comparison{.error = share(counts.wrong.count),
                        .roundedError = share(counts.flips),
                        .allowedError = share(allowed)};
  runs.pointAt(comparison, counts.unexplained.count > 0 ? counts.unexplained.first : counts.wrong.first);
  if (counts.wrong.count > allowed) {
    comparison.verdict = Verdict::Mismatch;
    comparison.difference = "values";
    comparison.worstError = 1;
    comparison.explanation = fmt::format("{} of {} differ: {}", counts.wrong.count,
                                         countOf(elements, "element"), runs.describeWorst(comparison));
  }
  return comparison;
}

// The root mean square of the data. Long doubles hold the square of any double.
double typicalMagnitude(const Runs& runs, double ceiling) {
  struct Squares {
    void merge(const Squares& other) {
      sum += other.sum;
      count += other.count;
    }
    long double sum = 0;
    int64_t count = 0;
  };
  const auto squares =
      runs.summarize<double, Squares>([&](Squares& part, int64_t, double, double, double exact) {
        if (!(std::abs(exact) <= ceiling)) return;
        part.sum += static_cast<long double>(exact) * exact;
        ++part.count;
      });
  return squares.count == 0 ? 0 : static_cast<double>(std::sqrt(squares.sum / squares.count));
}

// Relative errors of one run.
struct Errors : ErrorSums {
  void add(int64_t position, double error) {
    constexpr double kHopeless = 1e60;  // its fourth power is still finite
    const double square = std::min(error, kHopeless) * std::min(error, kHopeless);
    squares += square;
    fourthPowers += square * square;
    ++count;
    if (error <= worst) return;
    worst = error;
    worstAt = position;
  }
  void merge(const Errors& other) {
    squares += other.squares;
    fourthPowers += other.fourthPowers;
    count += other.count;
    if (other.worst > worst) worstAt = other.worstAt;
    worst = std::max(worst, other.worst);
  }
  double rms() const { return count == 0 ? 0 : std::sqrt(squares / static_cast<double>(count)); }
  // How many elements really contribute to rms().
  double samples() const { return fourthPowers == 0 ? 1 : squares / fourthPowers * squares; }

  int64_t count = 0, worstAt = -1;
};

struct FloatSummary {
  void merge(const FloatSummary& other) {
    actual.merge(other.actual);
    rounded.merge(other.rounded);
    misplaced.merge(other.misplaced);
    domainFlips += other.domainFlips;
    lost += other.lost;
  }

  Errors actual, rounded;
  // NaN or infinite where neither reference is, or the other way round.
  Tally misplaced;
  // NaN in the exact run alone: an operand lies within rounding of the edge of a function's domain.
  int64_t domainFlips = 0;
  // Those of the misplaced that are finite.
  int64_t lost = 0;
  // Errors are relative to no less than `typical`, and start above `negligible`.
  double typical = 0, negligible = 0;
};

bool sameKind(double x, double y) {
  return std::isfinite(x) ? std::isfinite(y) : x == y || (std::isnan(x) && std::isnan(y));
}

FloatSummary measureFloats(const Runs& runs) {
  const DType dtype = runs.actual.dtype();
  const double nearOverflow = largestFinite(dtype) * (1 - kElementFactor * errorFloor(dtype));
  const double negligible = negligibleIn(dtype);
  std::vector<double> samples;
  for (const int64_t position : ceilingSamplePositions(runs.exact.elements()))
    samples.push_back(runs.exact.storage.real(position));
  const double ceiling = dataCeiling(samples);
  double typical = typicalMagnitude(runs, ceiling);
  // All zeros have no scale of their own; allow what f32 leaves when numbers near 1 cancel.
  if (typical == 0) typical = std::min(1.0, kF32Floor / errorFloor(dtype));
  const auto errorOf = [=](double value, double expected) {
    return std::max(std::abs(value - expected) - negligible, 0.0) / std::max(std::abs(expected), typical);
  };
  auto summary = runs.summarize<double, FloatSummary>(
      [&](FloatSummary& part, int64_t position, double actual, double rounded, double exact) {
        if (std::isfinite(rounded) && std::isfinite(exact))
          part.rounded.add(position, errorOf(rounded, exact));
        if (std::isfinite(rounded) && std::isnan(exact)) ++part.domainFlips;
        const double expected = std::isfinite(exact) ? exact : rounded;
        if (std::isfinite(actual) && std::isfinite(expected))
          return part.actual.add(position, errorOf(actual, expected));
        const bool overflows = std::isinf(actual) && expected * std::copysign(1.0, actual) > nearOverflow;
        if (sameKind(actual, rounded) || sameKind(actual, exact) || overflows) return;
        part.misplaced.add(position);
        part.lost += std::isfinite(actual) ? 1 : 0;
      });
  summary.typical = typical;
  summary.negligible = negligible;
  return summary;
}

// `pointAt` makes an element the comparison's worst, and describes it.
Comparison judgeFloats(const FloatSummary& summary, DType dtype, int64_t elements,
                       const std::function<std::string(Comparison&, int64_t position)>& pointAt) {
  const auto& [actual, rounded, misplaced, domainFlips, lost, typical, negligible] = summary;
  const double floor = errorFloor(dtype) * luckOf(static_cast<double>(actual.count));
  const bool onlyNoise = rounded.rms() > 1;
  const auto allowance = [&](double roundedError, double factor) {
    const double forOrder = std::min(kOrderFactor * roundedError, kLargestOrderError);
    return (factor * roundedError + forOrder) * luckOf(rounded.samples()) * (onlyNoise ? kNoiseFactor : 1);
  };
  Comparison comparison{.error = actual.rms(),
                        .roundedError = rounded.rms(),
                        .allowedError = allowance(rounded.rms(), kWholeFactor) + floor};
  const auto conclude = [&](Verdict verdict, std::string explanation) {
    comparison.verdict = verdict;
    comparison.explanation = std::move(explanation);
    return comparison;
  };
  const double elementLimit = allowance(rounded.worst, kElementFactor) + kElementFactor * floor;
  const bool isOff = comparison.error > comparison.allowedError || actual.worst > elementLimit;
  comparison.relativeTolerance = isOff ? std::min(elementLimit, actual.worst / 3) : elementLimit;
  comparison.absoluteTolerance = comparison.relativeTolerance * typical + negligible;
  comparison.worstError = actual.worst;
  if (isOff) comparison.difference = "values";
  if (misplaced.count > allowedFlips(2 * domainFlips, elements)) {
    comparison.difference = lost == misplaced.count && !isOff ? "lost NaN or infinity" : "values";
    comparison.worstError = 1;
    return conclude(Verdict::Mismatch,
                    fmt::format("NaN or infinity differs from the reference in {}: {}",
                                countOf(misplaced.count, "element"), pointAt(comparison, misplaced.first)));
  }
  const std::string worst = pointAt(comparison, actual.worstAt);
  if (comparison.error > comparison.allowedError)
    return conclude(Verdict::Mismatch, fmt::format("the error is {:.2g} where rounding gives {:.2g}: {}",
                                                   comparison.error, comparison.roundedError, worst));
  if (isOff) return conclude(Verdict::Mismatch, worst + ", which rounding does not explain");
  if (2 * actual.count < elements)
    return conclude(Verdict::Vacuous, fmt::format("{} of {} are NaN or infinite in the reference too",
                                                  elements - actual.count, countOf(elements, "element")));
  if (onlyNoise) return conclude(Verdict::Vacuous, "the values cancel, so that only rounding noise is left");
  if (comparison.allowedError > kLargestTellingError)
    return conclude(Verdict::Vacuous, "rounding changes it so much that almost any value would pass");
  return comparison;
}

Comparison compareFloats(const Runs& runs) {
  return judgeFloats(measureFloats(runs), runs.actual.dtype(), runs.actual.elements(),
                     [&](Comparison& comparison, int64_t position) {
                       runs.pointAt(comparison, position);
                       return position < 0 ? "" : runs.describeWorst(comparison);
                     });
}

// Where `other` is finite and the references are not, any number is as right as its own.
Tensor besidePoles(const Tensor& actual, const Tensor& rounded, const Tensor& exact, const Tensor& other) {
  if (!isFloat(actual.dtype())) return actual;
  Tensor result = Tensor::fromBytes(actual.type(), actual.bytes());
  for (int64_t i = 0; i < actual.elements(); ++i)
    if (!std::isfinite(exact.real(i)) && !std::isfinite(rounded.real(i)) && std::isfinite(other.real(i)) &&
        std::isfinite(actual.real(i)))
      result.setReal(i, other.real(i));
  return result;
}

}  // namespace

std::vector<int64_t> ceilingSamplePositions(int64_t elements) {
  constexpr int64_t kSamples = 4099;
  std::vector<int64_t> positions;
  const int64_t count = std::min(kSamples, elements);
  // Evenly spaced samples could fall in step with the rows.
  for (int64_t i = 0, spacing = elements / count; i < count; ++i)
    positions.push_back(i * spacing + i * i % spacing);
  return positions;
}

// Fills, such as a mask's -1e9, are a few huge values far above all the others. Left in, they would hide any
// error in the data.
double dataCeiling(const std::vector<double>& samples) {
  constexpr double kSmallestFill = 8192;
  constexpr double kGap = 256;
  constexpr double kHeadroom = 0x1p40;
  std::vector<double> magnitudes;
  for (const double x : samples)
    if (std::isfinite(x) && x != 0) magnitudes.push_back(std::abs(x));
  std::ranges::sort(magnitudes);
  if (magnitudes.empty()) return kHeadroom;
  double ceiling = std::min(magnitudes.back() * kHeadroom, std::numeric_limits<double>::max());
  size_t clusterTop = magnitudes.size() - 1;
  for (size_t i = clusterTop; i > 0 && magnitudes[i] >= kSmallestFill; --i) {
    if (magnitudes[clusterTop] > 2 * magnitudes[i]) break;
    if (magnitudes[i] / kGap < magnitudes[i - 1]) continue;
    ceiling = magnitudes[i] / 4;
    clusterTop = i - 1;
  }
  return ceiling;
}

// Hardware may flush subnormal numbers to zero, though not in the narrow types.
double negligibleIn(DType dtype) {
  return std::ldexp(smallestNormal(dtype),
                    info(dtype).exponentBits < 8 ? -(info(dtype).mantissaBits + 1) : 0);
}

std::optional<Comparison> matchOf(const TensorType& type, const ErrorSums& actual, const ErrorSums& rounded) {
  if (!std::isfinite(actual.fourthPowers) || !std::isfinite(rounded.fourthPowers)) return std::nullopt;
  const Comparison comparison =
      judgeFloats({.actual = {actual, type.elements()}, .rounded = {rounded, type.elements()}}, type.dtype,
                  type.elements(), [](Comparison&, int64_t) { return std::string(); });
  return comparison.verdict == Verdict::Match ? std::optional(comparison) : std::nullopt;
}

Comparison compare(const Tensor& actual, const Tensor& rounded, const Tensor& exact,
                   const OtherRoundings& others) {
  if (actual.type() != rounded.type())
    return {
        .verdict = Verdict::Mismatch,
        .error = 1,
        .explanation = fmt::format("it is {} and should be {}", actual.type().str(), rounded.type().str()),
        .difference = "shape or dtype",
        .worstError = 1};
  const Runs runs{flattened(actual), flattened(rounded), flattened(exact), actual.shape()};
  if (actual.shape() != exact.shape() || runs.actual.shape != runs.exact.shape ||
      isFloat(runs.actual.dtype()) != isFloat(runs.exact.dtype()))
    throw InternalError("cannot compare {} with {}", actual.type().str(), exact.type().str());
  if (actual.elements() == 0) return {};
  Comparison first = isFloat(runs.actual.dtype()) ? compareFloats(runs) : compareIntegers(runs);
  if (first.verdict != Verdict::Mismatch || !others) return first;
  // A correct run that breaks the rule too shows that `rounded` was lucky, and takes its place.
  for (size_t index = 0; const std::optional<Tensor> other = others(index); ++index) {
    if (!other->defined() || compare(*other, rounded, exact).verdict != Verdict::Mismatch) continue;
    Comparison again = compare(besidePoles(actual, rounded, exact, *other), *other, exact);
    if (again.verdict == Verdict::Mismatch) continue;
    again.explanation = "other correct ways to round change it as much";
    again.needsOtherRounding = true;
    return again;
  }
  return first;
}

}  // namespace reprokit
