// `compile --against` with the real PyTorch and JAX.
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

Json opinionOn(const std::string& dump, const std::string& framework, int exitCode) {
  const std::string python = frameworkPython();
  const TemporaryDirectory folder;
  writeFileAtomically(folder / "dump", dump);
  const ProcessResult result = runReprokit(
      {"compile", folder / "dump", "--target", "cpu", "--against", framework, "--python", python, "--json"});
  INFO(result.output, result.errors);
  REQUIRE(result.exitCode == exitCode);
  return Json::parse(result.output, {}).at("against");
}

constexpr const char* kLayer = R"(class Repro(torch.nn.Module):
    def forward(self, x: "f32[8, 8]", w: "f32[8, 8]"):
        mm = torch.ops.aten.mm.default(x, w)
        # File: model.py:12 in forward, code: h = self.act(h)
        relu = torch.ops.aten.relu.default(mm)
        rand = torch.ops.aten.rand_like.default(x)
        mul = torch.ops.aten.mul.Tensor(relu, rand)
        return (mul,)
)";

TEST_CASE("a sound module blames no one") {
  CHECK(opinionOn(readFile("testdata/examples/module.hlo"), "xla", 0).at("verdict").asString() == "agree");
}

TEST_CASE("XLA agrees on a module with fusions, and with bitcasts between layouts and dtypes") {
  const Json opinion = opinionOn(R"(HloModule m, is_scheduled=true
fused {
  p = f32[2,3,4]{0,2,1} parameter(0)
  turned = f32[6,2,2]{1,0,2} bitcast(p)
  ROOT again = s32[4,6]{0,1} bitcast(turned)
}
ENTRY main {
  x = f32[2,3,4]{2,1,0} parameter(0)
  moved = f32[2,3,4]{0,2,1} copy(x)
  ROOT y = s32[4,6]{0,1} fusion(moved), kind=kInput, calls=fused
})",
                                 "xla", 0);
  CHECK(opinion.at("verdict").asString() == "agree");
}

TEST_CASE("XLA agrees on an asynchronous copy") {
  const Json opinion = opinionOn(R"(HloModule m, is_scheduled=true
ENTRY main {
  x = f32[4] parameter(0)
  start = (f32[4], f32[4], u32[]) copy-start(x)
  done = f32[4] copy-done(start)
  ROOT y = f32[4] add(done, x)
})",
                                 "xla", 0);
  CHECK(opinion.at("verdict").asString() == "agree");
}

TEST_CASE("random numbers do not make eager PyTorch look wrong") {
  CHECK(opinionOn(kLayer, "eager", 0).at("verdict").asString() == "agree");
}

TEST_CASE("flex attention gets a table of blocks that fits its mask, and another is no one's bug" *
          doctest::test_suite("pinned")) {
  const auto againstInductor = [](const std::string& dump) {
    const TemporaryDirectory folder;
    writeFileAtomically(folder / "dump", dump);
    // Flex attention needs vector code, for which Inductor's own test fails on some machines.
    return runReprokit({"compile", folder / "dump", "--target", "cpu", "--against", "inductor", "--python",
                        frameworkPython()},
                       {.environment = {{"TORCHINDUCTOR_VEC_ISA_OK", "1"}}});
  };
  const std::string dump = readFile("testdata/examples/flex_attention.txt");
  const ProcessResult sound = againstInductor(dump);
  CHECK_MESSAGE(contains(sound.output, "no one is wrong"), sound.output, sound.errors);
  const ProcessResult unfit = againstInductor(replaceAll(dump, "256, counts", "256, full_counts"));
  CHECK(unfit.exitCode == 3);
  CHECK_MESSAGE(contains(unfit.errors, "does not fit its mask"), unfit.output, unfit.errors);
  const ProcessResult newer =
      againstInductor(replaceAll(dump, "128, 128", "None, None, None, None, 128, 128"));
  CHECK_MESSAGE(contains(newer.errors, "another release"), newer.output, newer.errors);
}

TEST_CASE("Inductor is not blamed for a graph that cannot be handed to it" * doctest::test_suite("pinned")) {
  for (const auto& [name, cause] : {std::pair{"autocast-dynamo", "Dynamo cannot trace it a second time"},
                                    std::pair{"eight_bit_floats-aten", "have not been decomposed"}}) {
    const ProcessResult result =
        runReprokit({"compile", fmt::format("testdata/aten_cases/{}/graph.py", name), "--target", "cpu",
                     "--against", "inductor", "--python", frameworkPython()});
    CHECK(result.exitCode == 3);
    CHECK_MESSAGE(contains(result.errors, cause), result.output, result.errors);
  }
}

TEST_CASE("a failure that torch.compile would have avoided says so") {
  const Json opinion = opinionOn(R"(def forward(self, x: "f32[1, 4, 3]"):
    pooled = torch.ops.aten.adaptive_max_pool2d.default(x, [2, 3])
    largest = pooled[0]
    return (largest,)
)",
                                 "inductor", 1);
  CHECK(contains(opinion.at("caveats").dump(), "passes through torch.compile"));
}

TEST_CASE("PyTorch is not blamed for its choice among equal keys") {
  const Json opinion = opinionOn(R"(class Repro(torch.nn.Module):
    def forward(self, x: "f32[4, 300]"):
        keys = torch.ops.aten.sign.default(x)
        top = torch.ops.aten.topk.default(keys, 20, -1, True, False)
        best = top[1]
        order = torch.ops.aten.argsort.default(keys, 1, True)
        picked = torch.ops.aten.gather.default(x, 1, best)
        return (picked, order)
)",
                                 "eager", 0);
  CHECK(opinion.at("verdict").asString() == "agree");
}

TEST_CASE("a grouped product gets groups that fit, and no one is blamed for rows that are in none") {
  const auto opinionWith = [](std::string_view ends) {
    return opinionOn(
        fmt::format(R"(def forward(self, x: "bf16[64, 16]", w: "bf16[4, 16, 16]", offs: "i32[4]"):
    fewer = torch.ops.aten.div.Tensor_mode(offs, 2, rounding_mode = 'floor')
    y = torch.ops.aten._grouped_mm.default(x, w, {})
    return (y,)
)",
                    ends),
        "inductor", 0);
  };
  CHECK(opinionWith("offs").at("verdict") == "agree");
  CHECK(opinionWith("fewer").at("verdict") == "agree");
}

TEST_CASE("no one is blamed for a pooling's gradient by indices that no pooling gives") {
  const char* dump = R"(def forward(self, g: "f32[2, 3, 4, 4]", x: "f32[2, 3, 8, 8]", i: "i64[2, 3, 4, 4]"):
    y = torch.ops.aten.max_pool2d_with_indices_backward.default(g, x, [2, 2], [2, 2], [0, 0], [1, 1], False, i)
    z = torch.ops.aten.sin.default(y)
    return (z,)
)";
  CHECK(opinionOn(dump, "inductor", 0).at("verdict") == "agree");
}

TEST_CASE("Inductor is not blamed for an op that is not loaded, and --import loads it") {
  const TemporaryDirectory folder;
  writeFileAtomically(folder / "dump", R"(class Repro(torch.nn.Module):
    def forward(self, x: "f32[4, 3]", w: "f32[1, 3, 2]"):
        ends = torch.ops.aten.full.default([1], 4, dtype = torch.int32)
        y = torch.ops.transformers.grouped_mm_fallback.default(x, w, ends)
        return (y,)
)");
  writeFileAtomically(folder / "experts.py", R"(import torch
@torch.library.custom_op("transformers::grouped_mm_fallback", mutates_args=())
def product(x: torch.Tensor, w: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    return x @ w[0]
product.register_fake(lambda x, w, ends: x @ w[0])
)");
  std::vector<std::string> command{"compile",   folder / "dump", "--target", "cpu",
                                   "--against", "inductor",      "--python", frameworkPython()};
  const ProcessResult without = runReprokit(command);
  CHECK(without.exitCode == 3);
  CHECK(contains(without.errors, "--import"));

  command.insert(command.end(), {"--import", "experts"});
  const ProcessResult with = runReprokit(command, {.environment = {{"PYTHONPATH", folder / ""}}});
  CHECK_MESSAGE(with.exitCode == 0, with.errors);
  CHECK(contains(with.output, "no one is wrong"));
}

TEST_CASE("a fault put into Inductor is found at its node and source line") {
  const Json opinion = opinionOn(
      std::string("import torch\ntorch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = 'accuracy'\n") +
          kLayer,
      "inductor", 1);
  CHECK(opinion.at("verdict").asString() == "framework-wrong");
  CHECK(opinion.at("results").items().at(0).at("eager").at("verdict").asString() == "match");
  CHECK(opinion.at("divergence").at("node").asString() == "relu");
  CHECK(opinion.at("divergence").at("source").asString() == "model.py:12");
}

// https://github.com/jax-ml/jax/issues/39103, in the jaxlib that the tests install.
TEST_CASE("XLA's wrong sum of a squared product is found, with the fusion that it needs" *
          doctest::test_suite("pinned")) {
  const Json opinion = opinionOn(R"(HloModule m
add {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT s = f32[] add(a, b)
}
ENTRY main {
  x = f32[3,3] parameter(0)
  w = f32[36864,3] parameter(1)
  product = f32[3,36864] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={1}
  square = f32[3,36864] multiply(product, product)
  zero = f32[] constant(0)
  total = f32[36864] reduce(square, zero), dimensions={0}, to_apply=add
  ROOT root = f32[36864] sqrt(total)
})",
                                 "xla", 1);
  CHECK(opinion.at("verdict").asString() == "framework-wrong");
  CHECK(opinion.at("divergence").at("node").asString() == "total");
  CHECK(opinion.at("divergence").at("right_alone").asBool());
  CHECK(!opinion.at("divergence").at("hidden_by").items().empty());
}

TEST_CASE("XLA runs what a jaxpr becomes, and is not blamed for the signs of its vectors") {
  const Json opinion = opinionOn(R"({ lambda ; a:f32[6,6]. let
    b:f32[6,6] c:f32[6] = eigh[lower=True sort_eigenvalues=True] a
    d:f32[6] e:f32[6,6] f:f32[6,6] = svd[compute_uv=True full_matrices=True] a
    g:f32[6,6] h:f32[6,6] = qr[full_matrices=True] a
    i:f32[6,6] j:i32[6] k:i32[6] = lu a
  in (b, c, d, e, f, g, h, i, k) })",
                                 "xla", 0);
  CHECK(opinion.at("verdict").asString() == "agree");
}

}  // namespace
}  // namespace reprokit::testing
