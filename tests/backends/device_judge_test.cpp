#include "compiler/pipeline/device_judge.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "compiler/pipeline/arguments.h"
#include "compiler/pipeline/checking.h"
#include "formats/dump.h"
#include "numerics/array.h"
#include "tests/backends/target.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

std::unique_ptr<runtime::Device> makeDevice() {
  return optionsForTarget().target == CompileTarget::Cuda ? runtime::makeGpu({}) : runtime::makeCpu();
}

struct Judged {
  std::optional<Comparison> onDevice;
  Comparison onHost;
};

// The device has `actual` transposed.
Judged judge(const Tensor& actual, const Tensor& rounded, const Tensor& exact) {
  const auto device = makeDevice();
  const auto place = [&](const Tensor& tensor) {
    return runtime::DeviceTensor{runtime::upload(*device, tensor), tensor.type(),
                                 contiguousStrides(tensor.shape())};
  };
  const Tensor transposed = numerics::copyOf(numerics::Array(actual).permuted({1, 0}), actual.dtype());
  const runtime::DeviceTensor byColumns{
      runtime::upload(*device, transposed), actual.type(), {1, actual.shape()[0]}};
  const std::map<size_t, DeviceRuns> runs{{3, {byColumns, place(rounded), place(exact)}}};
  const auto matches = DeviceJudge(*device, runs).matches(runs);
  return {matches.contains(3) ? std::optional(matches.at(3)) : std::nullopt, compare(actual, rounded, exact)};
}

// A third are a mask's fill, which must not hide an error in the rest.
std::vector<double> withFills(int64_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> values(count);
  for (double& value : values) value = random() % 3 == 0 ? -1e9 : normal(random);
  return values;
}

TEST_CASE("the device accepts what the host does, with the same figures, and nothing else") {
  const Shape shape{100, 300};
  const std::vector<double> values = withFills(elementCount(shape), 0);
  const auto judgeChanged = [&](double factor, double changeOfOne) {
    std::vector<double> changed = values;
    for (double& value : changed) value *= factor;
    *std::ranges::max_element(changed) += changeOfOne;
    return judge(Tensor::fromReals({DType::BF16, shape}, changed),
                 Tensor::fromReals({DType::BF16, shape}, values),
                 Tensor::fromReals({DType::F32, shape}, values));
  };
  const auto [onDevice, onHost] = judgeChanged(1.001, 0);
  REQUIRE(onDevice.has_value());
  CHECK(onHost.verdict == Comparison::Verdict::Match);
  CHECK(onDevice->error / onHost.error == doctest::Approx(1));
  CHECK(onDevice->roundedError / onHost.roundedError == doctest::Approx(1));
  CHECK(onDevice->allowedError / onHost.allowedError == doctest::Approx(1));
  for (const Judged& wrong :
       {judgeChanged(1.02, 0), judgeChanged(1, 0.5), judgeChanged(1, NAN), judgeChanged(1, INFINITY)}) {
    CHECK(wrong.onHost.verdict == Comparison::Verdict::Mismatch);
    CHECK_FALSE(wrong.onDevice.has_value());
  }
}

TEST_CASE("the device accepts integers only if they are equal") {
  const Tensor right = Tensor::fromIntegers({DType::I32, {2, 3}}, {1, 2, 3, 4, 5, 6});
  CHECK(judge(right, right, right).onDevice.has_value());
  CHECK_FALSE(
      judge(Tensor::fromIntegers(right.type(), {1, 2, 3, 4, 5, 7}), right, right).onDevice.has_value());
}

TEST_CASE("a check on the device finds a wrong large result among right ones") {
  const auto graphWith = [](const char* factor) {
    return lower(
        parseGraph(fx(R"(x: "f32[1100, 1000]")",
                      aten("a", "tanh.default(x)") + aten("b", fmt::format("mul.Tensor(x, {})", factor)) +
                          aten("c", "amax.default(x, [1])") + "        return (a, b, c)\n")));
  };
  const LoweredGraph right = graphWith("2.0");
  const auto device = makeDevice();
  const std::vector<runtime::Memory> arguments = Arguments(right, {}, "", 0).onDevice(*device);
  runtime::Executable executable(*device, fusion::makePlan(graphWith("2.01").function, device->planOptions()),
                                 {});
  executable.allocate(arguments);
  executable.load();
  executable.run();
  runtime::Results results = executable.results();
  const std::vector<OutputCheck> checks = checkOnDevice(right, results, *device, arguments, false, {}, {});
  REQUIRE(checks.size() == 3);
  CHECK(checks[0].comparison.verdict == Comparison::Verdict::Match);
  CHECK(checks[1].comparison.verdict == Comparison::Verdict::Mismatch);
  CHECK(checks[1].comparison.worstPosition >= 0);
  CHECK(checks[2].comparison.verdict == Comparison::Verdict::Match);
}

}  // namespace
}  // namespace reprokit::testing
