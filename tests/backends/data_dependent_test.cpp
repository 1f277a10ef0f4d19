// Grouped products, sorts and scatters, whose kernels go where the data says.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/backends/target.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

Tensor integers(DType dtype, const std::vector<int64_t>& values) {
  return Tensor::fromIntegers({dtype, {std::ssize(values)}}, values);
}

TEST_CASE("grouped products match with empty groups, ragged tiles and rows that no group has") {
  const auto check = [](const std::string& inputs, const std::string& before) {
    const std::string text =
        fx(R"(ends: "i32[5]", )" + inputs,
           before + aten("out", "_grouped_mm.default(a, b, ends)") + "        return (out,)\n");
    CAPTURE(text);
    CHECK(kernelsOnGpu(text, "grouped product") == 1);
    for (CompileOptions options : optionsForEachGeneration()) {
      options.inputs = {integers(DType::I32, {3, 3, 150, 278, 290})};
      CHECK(allMatch(compileText(text, options)));
    }
  };
  check(R"(a: "bf16[304, 136]", b: "bf16[5, 136, 264]")", "");
  check(R"(a: "f16[304, 328]", w: "f16[5, 72, 328]")", aten("b", "permute.default(w, [0, 2, 1])"));
  check(R"(a: "bf16[5, 72, 64]", b: "bf16[64, 304]")", "");
  check(R"(x: "bf16[304, 136]", b: "bf16[304, 264]")", aten("a", "permute.default(x, [1, 0])"));
}

TEST_CASE("each row of a grouped product meets only its own group's matrix") {
  CompileOptions options = optionsForTarget();
  options.keepOutputs = true;
  options.inputs = {Tensor::fromReals({DType::F32, {5, 1}}, {1, 2, 3, 4, 5}),
                    Tensor::fromReals({DType::F32, {3, 1, 1}}, {10, NAN, 100}),
                    integers(DType::I32, {1, 1, 4})};
  const CompileReport report =
      compileText(fx(R"(a: "f32[5, 1]", b: "f32[3, 1, 1]", ends: "i32[3]")",
                     aten("out", "_grouped_mm.default(a, b, ends)") + "        return (out,)\n"),
                  options);
  CHECK(report.outputs.at(0) == Tensor::fromReals({DType::F32, {5, 1}}, {10, 200, 300, 400, 0}));
}

// Many ties, both zeros, and for floats NaN and the infinities.
Tensor awkwardKeys(const TensorType& type, uint32_t seed) {
  const std::vector<double> specials{0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
  std::mt19937 random(seed);
  std::vector<double> values;
  while (std::ssize(values) < type.elements())
    values.push_back(
        isFloat(type.dtype) && random() % 16 == 0
            ? specials[random() % specials.size()]
            : std::ldexp(static_cast<int>(random() % 201) - 100, static_cast<int>(random() % 5)));
  return isFloat(type.dtype) ? Tensor::fromReals(type, values)
                             : Tensor::fromIntegers(type, {values.begin(), values.end()});
}

// The positions in each row as PyTorch orders them.
Tensor expectedOrder(const Tensor& keys, int64_t count, bool descending) {
  const int64_t length = keys.shape()[1];
  std::vector<int64_t> all;
  for (int64_t start = 0; start < keys.elements(); start += length) {
    std::vector<int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](int64_t i, int64_t j) {
      const double a = keys.real(start + (descending ? j : i));
      const double b = keys.real(start + (descending ? i : j));
      if (a == b || (std::isnan(a) && std::isnan(b))) return i < j;
      return a < b || std::isnan(b);
    });
    all.insert(all.end(), order.begin(), order.begin() + count);
  }
  return Tensor::fromIntegers({DType::I64, {keys.shape()[0], count}}, all);
}

TEST_CASE("sorts and the largest few are stable for every width of key") {
  struct Case {
    DType dtype;
    int64_t rows, length;
    bool sortsByDigits;
  };
  for (const Case& sample : {Case{DType::F32, 2, 12001, true},
                             {DType::BF16, 1, 9000, true},
                             {DType::I64, 1, 23000, true},
                             {DType::F64, 3, 100, false},
                             {DType::I32, 2, 2700, false},
                             {DType::I64, 1, 8192, false}})
    for (const bool descending : {false, true}) {
      const TensorType type{sample.dtype, {sample.rows, sample.length}};
      const std::string flag = descending ? "True" : "False";
      const std::string text =
          fx(fmt::format(R"(x: "{}[{}, {}]")", nameOf(type.dtype), sample.rows, sample.length),
             aten("s", "sort.default(x, -1, " + flag + ")") +
                 aten("t", "topk.default(x, 10, -1, " + flag + ")") +
                 "        order = s[1]\n        leading = t[1]\n        return (order, leading)\n");
      CAPTURE(text);
      CompileOptions options = optionsForTarget();
      options.check = false;
      options.keepOutputs = true;
      options.inputs = {awkwardKeys(type, descending ? 1 : 2)};
      const CompileReport report = compileText(text, options);
      CHECK(report.outputs.at(0) == expectedOrder(options.inputs[0], sample.length, descending));
      CHECK(report.outputs.at(1) == expectedOrder(options.inputs[0], 10, descending));
      CHECK((kernelsOnGpu(text, "digit sort") > 0) == sample.sortsByDigits);
    }
}

TEST_CASE("an XLA sort goes by digits only if its comparator compares one integer") {
  const auto sortWith = [](const std::string& root) {
    return "less {\n a = s32[] parameter(0)\n b = s32[] parameter(1)\n c = f32[] parameter(2)\n d = f32[] "
           "parameter(3)\n"
           " n = s32[] negate(b)\n ROOT r = pred[] " +
           root +
           "\n}\nENTRY e {\n x = s32[16000] parameter(0)\n y = f32[16000] parameter(1)\n"
           " ROOT s = (s32[16000], f32[16000]) sort(x, y), dimensions={0}, is_stable=true, to_apply=less\n}";
  };
  for (const char* root : {"compare(a, b), direction=GT", "compare(c, d), direction=LT, type=TOTALORDER"}) {
    CHECK(kernelsOnGpu(sortWith(root), "digit sort") == 4);
    CHECK(allMatch(compileText(sortWith(root))));
  }
  for (const char* root : {"compare(a, n), direction=LT", "compare(c, d), direction=LT"})
    CHECK(kernelsOnGpu(sortWith(root), "digit sort") == 0);
}

TEST_CASE("a cache is updated in place, and the last write to an entry wins") {
  for (const std::vector<int64_t>& places : {std::vector<int64_t>{7}, {7, 0, 7, 499, 0}}) {
    CompileOptions options = optionsForTarget();
    options.inputs = {integers(DType::I64, places)};
    const CompileReport report = compileText(
        fx(fmt::format(R"(at: "i64[{0}]", cache: "f32[2, 3, 500, 16]", entries: "f32[2, 3, {0}, 16]")",
                       places.size()),
           aten("updated", "index_put.default(cache, [None, None, at], entries)") +
               aten("out", "sum.dim_IntList(updated, [3])") + aten("kept", "copy_.default(cache, updated)") +
               "        return (out,)\n"),
        options);
    CHECK(allMatch(report));
    CHECK(report.peakBytes < 3 * (2 * 3 * 500 * 16 * 4) / 2);
  }
}

TEST_CASE("an HLO parameter is updated in place only if it is donated") {
  const auto cachesHeld = [](const std::string& aliases) {
    const CompileReport report = compileText("HloModule m" + aliases +
                                             "\nENTRY e {\n at = s32[] parameter(0)\n cache = f32[8,64,32] "
                                             "parameter(1)\n entry = f32[32] parameter(2)\n"
                                             " flat = f32[16384] reshape(cache)\n ROOT updated = f32[16384] "
                                             "dynamic-update-slice(flat, entry, at)\n}");
    CHECK(allMatch(report));
    return report.peakBytes / (16384 * 4);
  };
  CHECK(cachesHeld(", input_output_alias={ {}: (1, {}, may-alias) }") == 1);
  CHECK(cachesHeld("") == 2);
}

}  // namespace
}  // namespace reprokit::testing
