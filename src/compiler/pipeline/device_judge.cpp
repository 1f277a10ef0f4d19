#include "compiler/pipeline/device_judge.h"

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit {
namespace {

using namespace prims;

// The squares of a double can overflow.
bool isMeasurable(const DeviceRuns& runs) { return runs.actual.type.dtype != DType::F64; }
bool holdsFloats(const DeviceRuns& runs) { return isFloat(runs.actual.type.dtype); }

// A new parameter, as one line in row-major order.
Value read(Builder& builder, const runtime::DeviceTensor& tensor) {
  IndexMap map{{{}}};
  for (int axis = 0; axis < tensor.type.rank(); ++axis)
    if (tensor.type.shape[axis] > 1) map.coordinates[0].terms.push_back({axis, tensor.strides[axis]});
  return reshape(view(builder.parameter(tensor.storageType()), tensor.type.shape, map),
                 {tensor.type.elements()});
}

Value samplesOf(Value exact) {
  const std::vector<int64_t> positions = ceilingSamplePositions(exact.elements());
  const Value index =
      exact.builder().constant(Tensor::fromIntegers({DType::I64, {std::ssize(positions)}}, positions));
  return convert(gatherAlong(exact, 0, index), DType::F64);
}

Value total(Value x, Combiner combiner = Combiner::Add) { return reduce(x, combiner, {0}, true); }

// The ErrorSums of the actual and of the rounded run. A value that is not finite leaves them NaN or infinite.
Value errorSums(Value actual, Value rounded, Value exact, Value ceiling) {
  exact = convert(exact, DType::F64);
  const Value isData = le(abs(exact), ceiling);
  const Value typical = sqrt(total(select(isData, exact * exact, 0)) / total(convert(isData, DType::F64)));
  Values sums;
  for (const Value& run : {actual, rounded}) {
    const Value error = maximum(abs(convert(run, DType::F64) - exact) - negligibleIn(actual.dtype()), 0) /
                        maximum(abs(exact), typical);
    const Value square = error * error;
    sums.insert(sums.end(), {total(square), total(square * square), total(error, Combiner::Max)});
  }
  return concat(sums, 0);
}

std::unique_ptr<runtime::Executable> startCompiling(runtime::Device& device, const Function& function) {
  return std::make_unique<runtime::Executable>(
      device, fusion::makePlan(function, {.gpu = device.planOptions().gpu}), runtime::Executable::Options{});
}

std::vector<Tensor> run(runtime::Executable& executable, std::vector<runtime::Memory> arguments) {
  executable.allocate(std::move(arguments));
  executable.load();
  executable.run();
  return executable.results().moveToHost();
}

}  // namespace

DeviceJudge::DeviceJudge(runtime::Device& device, const std::map<size_t, DeviceRuns>& runs)
    : device_(device) {
  Builder sampling;
  Builder measuring;
  Values samples;
  Values figures;
  for (const auto& [key, three] : runs) {
    if (!isMeasurable(three)) continue;
    const Value actual = read(measuring, three.actual);
    const Value rounded = read(measuring, three.rounded);
    const Value exact = read(measuring, three.exact);
    if (holdsFloats(three)) samples.push_back(samplesOf(read(sampling, three.exact)));
    figures.push_back(holdsFloats(three)
                          ? errorSums(actual, rounded, exact, measuring.parameter({DType::F64, {}}))
                          : total(ne(actual, exact) | ne(rounded, exact), Combiner::Or));
  }
  sampling_ = startCompiling(device, sampling.finish(samples));
  measuring_ = startCompiling(device, measuring.finish(figures));
}

std::map<size_t, Comparison> DeviceJudge::matches(const std::map<size_t, DeviceRuns>& runs) && {
  std::vector<runtime::Memory> arguments;
  for (const auto& [key, three] : runs)
    if (isMeasurable(three) && holdsFloats(three)) arguments.push_back(three.exact.memory);
  const std::vector<Tensor> samples = run(*sampling_, std::exchange(arguments, {}));
  auto sample = samples.begin();
  for (const auto& [key, three] : runs) {
    if (!isMeasurable(three)) continue;
    arguments.insert(arguments.end(), {three.actual.memory, three.rounded.memory, three.exact.memory});
    if (!holdsFloats(three)) continue;
    const auto* first = reinterpret_cast<const double*>(sample->data());
    const double ceiling = dataCeiling({first, first + (sample++)->elements()});
    arguments.push_back(runtime::upload(device_, Tensor::fromReals({DType::F64, {}}, {ceiling})));
  }
  const std::vector<Tensor> measured = run(*measuring_, arguments);
  auto next = measured.begin();
  std::map<size_t, Comparison> found;
  for (const auto& [key, three] : runs) {
    if (!isMeasurable(three)) continue;
    const Tensor& figures = *next++;
    const auto sumsFrom = [&](int64_t first) {
      return ErrorSums{figures.real(first), figures.real(first + 1), figures.real(first + 2)};
    };
    if (!holdsFloats(three)) {
      if (figures.integer(0) == 0) found[key] = {};
    } else if (const auto match = matchOf(three.actual.type, sumsFrom(0), sumsFrom(3))) {
      found[key] = *match;
    }
  }
  return found;
}

}  // namespace reprokit
