// The kinds of kernel that random graphs do not reach, and what fusion must achieve.
#include <algorithm>
#include <set>

#include "compiler/pipeline/arguments.h"
#include "formats/dump.h"
#include "tests/backends/target.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

int64_t countKernels(const CompileReport& report) {
  return std::ranges::count(report.steps, KernelSummary::Kind::Kernel, &KernelSummary::kind);
}

TEST_CASE("convolutions with a bias, and their gradients, match") {
  struct Case {
    int channels, size, taps, stride, padding, dilation;
  };
  for (const char* dtype : {"bf16", "f16", "f32"})
    for (const auto [channels, size, taps, stride, padding, dilation] : {Case{16, 14, 3, 1, 1, 1},
                                                                         {3, 32, 7, 2, 3, 1},
                                                                         {24, 16, 1, 2, 0, 1},
                                                                         {16, 15, 3, 2, 1, 1},
                                                                         {8, 16, 4, 3, 0, 1},
                                                                         {8, 21, 3, 2, 0, 2},
                                                                         {8, 5, 5, 1, 0, 1}}) {
      const std::string window =
          fmt::format("[{0}, {0}], [{1}, {1}], [{2}, {2}], False, [0, 0], 1", stride, padding, dilation);
      const std::string text =
          fx(fmt::format(R"(x: "{0}[4, {1}, {2}, {2}]", w: "{0}[32, {1}, {3}, {3}]", b: "{0}[32]")", dtype,
                         channels, size, taps),
             fmt::format("        y = torch.ops.aten.convolution.default(x, w, b, {0})\n"
                         "        grads = torch.ops.aten.convolution_backward.default(y, x, w, [32], {0}, "
                         "[True, True, False])\n"
                         "        dx = grads[0]\n        dw = grads[1]\n        return (y, dx, dw)\n",
                         window));
      CAPTURE(text);
      const CompileReport report = compileText(text);
      CHECK(mismatchesOf(report).empty());
      CHECK(std::ranges::none_of(
          report.notes, [](const std::string& note) { return note.starts_with("generated kernels take"); }));
    }
}

TEST_CASE("generated products match with large tiles, and with a deep sum that is cut up") {
  CompileOptions options = optionsForTarget();
  options.libraries = false;
  for (const char* dtype : {"f32", "f64"})
    CHECK(allMatch(compileText(fx(fmt::format(R"(a: "{0}[32, 200, 130]", b: "{0}[32, 130, 140]")", dtype),
                                  aten("out", "bmm.default(a, b)") + "        return (out,)\n"),
                               options)));
  CHECK(allMatch(compileText(fx(R"(g: "f32[8, 6, 36, 36]", x: "f32[8, 5, 36, 36]", w: "f32[6, 5, 3, 3]")",
                                aten("grads",
                                     "convolution_backward.default(g, x, w, [6], [1, 1], [1, 1], [1, 1], "
                                     "False, [0, 0], 1, [False, True, False])") +
                                    "        dw = grads[1]\n        return (dw,)\n"),
                             options)));
}

TEST_CASE("an fma stays fused, in every float type") {
  const auto verdictOf = [](const char* type, const char* addend) {
    return compileText(fmt::format("x = {0}[999] parameter(0)\ny = {0}[999] parameter(1)\n"
                                   "p = {0}[999] multiply(x, y)\nn = {0}[999] negate(p)\n"
                                   "ROOT r = {0}[999] fma(x, y, {1})",
                                   type, addend))
        .verdict();
  };
  for (const char* type : {"f16", "bf16", "f32"}) CHECK(verdictOf(type, "x") == Comparison::Verdict::Match);
  // The product's rounding error, which would be 0 without fusion.
  CHECK(verdictOf("f64", "n") == Comparison::Verdict::Match);
}

TEST_CASE("the largest of negated integers survives ptxas") {
  const CompileReport report = compileText(
      "larger {\n a = s32[] parameter(0)\n b = s32[] parameter(1)\n ROOT c = s32[] maximum(a, b)\n}\n"
      "ENTRY e {\n x = s32[8,4224] parameter(0)\n n = s32[8,4224] negate(x)\n z = s32[] constant(0)\n"
      " ROOT m = s32[8] reduce(n, z), dimensions={1}, to_apply=larger\n}");
  CHECK(report.verdict() == Comparison::Verdict::Match);
}

TEST_CASE("the lowest 16-bit integer stays negative when ptxas negates it") {
  CompileOptions options = optionsForTarget();
  options.inputs = {Tensor::fromIntegers({DType::I16, {4}}, {-32768, 5, -32768, -7}),
                    Tensor::fromIntegers({DType::I16, {4}}, {1, 2, 3, 4})};
  for (const char* op : {"negate", "abs"}) {
    const std::string text = fmt::format(
        "ENTRY e {{\n x = s16[4] parameter(0)\n y = s16[4] parameter(1)\n n = s16[4] {}(x)\n c = pred[4] "
        "compare(n, y), direction=GT\n"
        " w = s32[4] convert(n)\n ROOT t = (pred[4], s32[4]) tuple(c, w)\n}}",
        op);
    CHECK(compileText(text, options).verdict() == Comparison::Verdict::Match);
  }
}

TEST_CASE("softmax and layer normalisation are one kernel each") {
  for (const char* call :
       {"_softmax.default(x, -1, False)", "layer_norm.default(x, [1000], None, None, 1e-05)"}) {
    const CompileReport report =
        compileText(fx(R"(x: "f32[300, 1000]")",
                       fmt::format("        out = torch.ops.aten.{}\n        return (out,)\n", call)));
    CHECK(report.verdict() == Comparison::Verdict::Match);
    CHECK(countKernels(report) == 1);
  }
}

TEST_CASE("repeated layers share their kernels and their memory") {
  std::string body;
  for (int layer = 0; layer < 20; ++layer)
    body += fmt::format(
        "        y{0} = torch.ops.aten.mm.default(x{0}, w)\n        x{1} = "
        "torch.ops.aten.tanh.default(y{0})\n",
        layer, layer + 1);
  const CompileReport report =
      compileText(fx(R"(x0: "f32[4096, 32]", w: "f32[32, 32]")", body + "        return (x20,)\n"));
  CHECK(report.verdict() == Comparison::Verdict::Match);
  CHECK(report.distinctKernels <= 2);
  CHECK(report.peakBytes < 5 * 4096 * 32 * 4);
}

TEST_CASE("positions past 32 bits do not wrap") {
  CompileOptions options = optionsForTarget();
  options.check = false;
  options.keepOutputs = true;
  const CompileReport report = compileText(
      "ENTRY e {\n i = s64[6000000000] iota(), iota_dimension=0\n ROOT s = s64[3] slice(i), "
      "slice={[7:6000000000:2500000000]}\n}",
      options);
  CHECK(report.outputs[0] == Tensor::fromIntegers({DType::I64, {3}}, {7, 2500000007, 5000000007}));
}

TEST_CASE("inputs generated by a kernel have the bits of those generated on the host") {
  const LoweredGraph lowered =
      lower(parseGraph("ENTRY e {\n a = bf16[512,600] parameter(0)\n b = s32[300000] parameter(1)\n c = "
                       "f64[300001] parameter(2)\n"
                       " ROOT t = (bf16[512,600], s32[300000], f64[300001]) tuple(a, b, c)\n}"));
  const auto device =
      optionsForTarget().target == CompileTarget::Cuda ? runtime::makeGpu({}) : runtime::makeCpu();
  Arguments arguments(lowered, {}, "", 7);
  arguments.generateLargeOnesOn(*device);
  const std::vector<runtime::Memory> memory = arguments.onDevice(*device);
  for (size_t i = 0; i < memory.size(); ++i) {
    const Tensor made(lowered.inputs[i].type);
    device->download(made.data(), memory[i].get(), made.type().bytes());
    CHECK(made == arguments.onHost()[i]);
  }
}

TEST_CASE("a random op draws other numbers in each pass of a loop") {
  CompileOptions options = optionsForTarget();
  options.keepOutputs = true;
  const CompileReport report = compileText(fx(R"(x: "f32[3, 2, 4]")", R"(        outer = self.outer
        mapped = torch.ops.higher_order.map_impl(outer, [x], [])
        out = mapped[0]
        return (out,)

    class outer(torch.nn.Module):
        def forward(self, rows: "f32[2, 4]"):
            inner = self.inner
            mapped = torch.ops.higher_order.map_impl(inner, [rows], [])
            out = mapped[0]
            return (out,)

        class inner(torch.nn.Module):
            def forward(self, row: "f32[4]"):
                drawn = torch.ops.aten.rand_like.default(row)
                return (drawn,)
)"),
                                           options);
  CHECK(report.verdict() == Comparison::Verdict::Match);
  std::set<double> distinct;
  for (int64_t i = 0; i < 24; ++i) distinct.insert(report.outputs.at(0).real(i));
  CHECK(distinct.size() == 24);
}

}  // namespace
}  // namespace reprokit::testing
