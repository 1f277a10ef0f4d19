// XLA's outputs are played here by the interpreter, on a module that was changed as a compiler might change
// it.
#include "frameworks/oracles/xla_judge.h"

#include <cmath>

#include "formats/dump.h"
#include "program/interpreter.h"
#include "program/prepare.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::frameworks {
namespace {

Program programOf(const std::string& text) {
  Program program = prepare(parseGraph(text));
  generateValues(program, InputStyle::Plain, 0);
  return program;
}

Outcome outcomeWith(const std::string& module, const std::string& from, const std::string& to) {
  REQUIRE(contains(module, from));
  const Program program = programOf(module);
  const Tensor output = referencesFor(programOf(replaceAll(module, from, to)), false).value().rounded.at(0);
  return outcomeOf(program, judgeXlaResults(program, {output}, false).wrong, "");
}

std::string scaled(const char* dtype) {
  return fmt::format(
      "ENTRY e {{\n x = {0}[256] parameter(0)\n c = {0}[] constant(3)\n b = {0}[256] broadcast(c), "
      "dimensions={{}}\n ROOT y = {0}[256] multiply(x, b)\n}}",
      dtype);
}

TEST_CASE("an error of 0.01% in f32, or of 2% in bf16, is a failure") {
  CHECK(outcomeWith(scaled("f32"), "(3)", "(3.0003)").failure.signature == "MISMATCH in values");
  CHECK(outcomeWith(scaled("bf16"), "(3)", "(3.06)").failure.signature == "MISMATCH in values");
  CHECK(outcomeWith(scaled("f32"), "(3)", "(3.000001)").passes());
}

TEST_CASE("a wrong shape is a failure") {
  const Outcome outcome = outcomeWith(scaled("f32"), "[256]", "[255]");
  CHECK(outcome.failure.signature == "MISMATCH in shape or dtype");
  CHECK(contains(outcome.failure.message, "it is f32[255] and should be f32[256]"));
}

TEST_CASE("a lost NaN is a failure, which the repro expects") {
  const std::string module =
      "ENTRY e {\n x = f32[8] parameter(0)\n a = f32[8] abs(x)\n ROOT y = f32[8] sqrt(x)\n}";
  const Outcome outcome = outcomeWith(module, "sqrt(x)", "sqrt(a)");
  CHECK(outcome.failure.signature == "MISMATCH in lost NaN or infinity");
  const std::string script = writeRepro(programOf(module), {.compiler = Compiler::Xla},
                                        {.expectation = GraphHints::of(outcome.failure).expectation});
  CHECK(contains(script, ",): np.nan}"));
}

TEST_CASE("a script defines the generator of its only input") {
  const std::string script = writeRepro(programOf(scaled("f32")), {.compiler = Compiler::Xla}, {});
  CHECK(contains(script, "return [random_floats("));
  CHECK(contains(script, "def random_floats("));
}

TEST_CASE("XLA may drop a round trip through f8, but not a conversion whose result is returned") {
  const std::string head = "ENTRY e {\n x = f32[256] parameter(0)\n q = f8e4m3fn[256] convert(x)\n";
  const std::string roundTrip = head + " ROOT y = f32[256] convert(q)\n}";
  CHECK(outcomeWith(roundTrip, "convert(q)", "copy(x)").passes());
  CHECK(!outcomeWith(roundTrip, "convert(q)", "negate(x)").passes());
  CHECK(!outcomeWith(head + " t = f32[256] sine(x)\n ROOT y = f8e4m3fn[256] convert(x)\n}",
                     "ROOT y = f8e4m3fn[256] convert(x)", "ROOT y = f8e4m3fn[256] convert(t)")
             .passes());
}

TEST_CASE("XLA may keep the running total of a bf16 sum in bf16") {
  const Program program = programOf(R"(sum {
 a = bf16[] parameter(0)
 b = bf16[] parameter(1)
 ROOT c = bf16[] add(a, b)
}
ENTRY e {
 x = bf16[64,300] parameter(0)
 zero = bf16[] constant(0)
 ROOT y = bf16[64] reduce(x, zero), dimensions={1}, to_apply=sum
})");
  const Tensor x = program.inputTensors().at(0);
  const auto wrongWith = [&](int64_t terms) {
    Tensor totals({DType::BF16, {64}});
    for (int64_t row = 0; row < 64; ++row)
      for (int64_t i = 0; i < terms; ++i) totals.setReal(row, totals.real(row) + x.real(row * 300 + i));
    return judgeXlaResults(program, {totals}, false).wrong.size();
  };
  CHECK(wrongWith(300) == 0);
  CHECK(wrongWith(288) == 1);
}

TEST_CASE("the noise on the diagonal of pairwise distances is no failure, but a wrong distance is") {
  const std::string module = readFile("testdata/numerics/distances.hlo");
  // The second differs from the first in the last place of some norms.
  const std::string plain = "xx = f32[64,32] multiply(x, x)";
  const std::string other =
      "r = f32[64,32] abs(x)\n s = f32[64,32] sqrt(r)\n t = f32[64,32] multiply(s, s)\n"
      " xx = f32[64,32] multiply(t, t)";
  CHECK(outcomeWith(module, plain, other).passes());
  CHECK(!outcomeWith(module, "add(rows, columns)", "add(rows, rows)").passes());
}

TEST_CASE("any of the updates that meet in a scatter may stay, but one that meets none must") {
  const auto scatter = [](const char* indices, const char* merge, const char* promise) {
    return fmt::format(R"(HloModule m
merge {{
 a = f32[] parameter(0)
 b = f32[] parameter(1)
 ROOT c = f32[] {}
}}
keep {{
 old = f32[] parameter(0)
 ROOT new = f32[] parameter(1)
}}
ENTRY e {{
 x = f32[4] parameter(0)
 i = s32[3,1] constant({})
 u = f32[3] constant({{10, 20, 30}})
 s = f32[4] scatter(x, i, u), update_window_dims={{}}, inserted_window_dims={{0}}, scatter_dims_to_operand_dims={{0}}, index_vector_dim=1, {}
 ROOT y = f32[4] negate(s)
}})",
                       merge, indices, promise);
  };
  const auto isBlamed = [](const std::string& module) {
    return !outcomeWith(module, "{10, 20, 30}", "{30, 20, 10}").passes();
  };
  CHECK_FALSE(isBlamed(scatter("{{1}, {2}, {1}}", "add(a, b)", "to_apply=keep")));
  CHECK_FALSE(isBlamed(scatter("{{1}, {2}, {1}}", "atan2(a, b)", "to_apply=merge")));
  CHECK_FALSE(isBlamed(scatter("{{1}, {1}, {2}}", "add(a, b)", "unique_indices=true, to_apply=merge")));
  CHECK(isBlamed(scatter("{{1}, {1}, {2}}", "add(a, b)", "to_apply=merge")));
  CHECK(isBlamed(scatter("{{1}, {2}, {3}}", "add(a, b)", "to_apply=keep")));
  CHECK(isBlamed(scatter("{{1}, {2}, {3}}", "atan2(a, b)", "to_apply=merge")));
}

TEST_CASE("the logarithm of a subnormal number may be that of zero, and that of a normal one may not") {
  const auto wrongWith = [](double exponent) {
    Program program = programOf(
        "ENTRY e {\n x = f32[4] parameter(0)\n p = f32[4] exponential(x)\n ROOT y = f32[4] log(p)\n}");
    program.values.at("x") = {.stored = Tensor::fromReals({DType::F32, {4}}, {exponent, -1, -2, -3})};
    return judgeXlaResults(program, {Tensor::fromReals({DType::F32, {4}}, {-INFINITY, -1, -2, -3})}, false)
        .wrong.size();
  };
  CHECK(wrongWith(-95) == 0);
  CHECK(wrongWith(-80) == 1);
}

TEST_CASE("tanh may reach 1 where XLA's does, and no sooner") {
  const auto wrongWith = [](double x) {
    Program program =
        programOf("ENTRY e {\n x = f32[4] parameter(0)\n t = f32[4] tanh(x)\n ROOT y = f32[4] atanh(t)\n}");
    program.values.at("x") = {.stored = Tensor::fromReals({DType::F32, {4}}, {x, 0.5, 1, -1})};
    return judgeXlaResults(program, {Tensor::fromReals({DType::F32, {4}}, {INFINITY, 0.5, 1, -1})}, false)
        .wrong.size();
  };
  CHECK(wrongWith(8) == 0);
  CHECK(wrongWith(7.5) == 1);
}

TEST_CASE("an eigenvector may have either sign, but an eigenvalue may not") {
  const Program program = programOf(R"(HloModule m
ENTRY e {
 x = f32[3,3] parameter(0)
 all = (f32[3,3], f32[3], s32[]) custom-call(x), custom_call_target="lapack_ssyevd_ffi", backend_config={mode = 86 : ui8, uplo = 76 : ui8}
 vectors = f32[3,3] get-tuple-element(all), index=0
 values = f32[3] get-tuple-element(all), index=1
 ROOT both = (f32[3,3], f32[3]) tuple(vectors, values)
})");
  std::vector<Tensor> negated = referencesFor(program, false).value().rounded;
  negated.resize(2);
  for (Tensor& tensor : negated)
    for (int64_t i = 0; i < tensor.elements(); ++i) tensor.setReal(i, -tensor.real(i));
  const std::vector<WrongResult> wrong = judgeXlaResults(program, negated, false).wrong;
  REQUIRE(wrong.size() == 1);
  CHECK(wrong[0].position == 1);
}

}  // namespace
}  // namespace reprokit::frameworks
