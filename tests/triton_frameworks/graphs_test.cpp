// `--against` and `minify` on a graph that launches a user's Triton kernel, which mock_gpu/ runs.
#include <cmath>

#include "formats/safetensors.h"
#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/harness/harness.h"
#include "tests/triton_frameworks/mock_gpu.h"

namespace reprokit::testing {
namespace {

constexpr const char* kStore = "osprey_in + at, at < count)), at < count)";
constexpr const char* kSetting = "triton.autotune_pointwise = False";
constexpr const char* kWithWrongRelu =
    "triton.autotune_pointwise = False\ntorch._inductor.config.triton.inject_relu_bug_TESTING_ONLY = "
    "'accuracy'";

class Dump {
 public:
  explicit Dump(std::string_view text = kStore, std::string_view replacement = kStore) {
    writeFileAtomically(folder / "dump.py", readFile("testdata/triton/fx_graph_runnable.py"));
    edit(text, replacement);
  }

  void edit(std::string_view text, std::string_view replacement) const {
    const std::string dump = readFile(folder / "dump.py");
    REQUIRE(contains(dump, text));
    writeFileAtomically(folder / "dump.py", replaceAll(dump, text, replacement));
  }

  void useDescriptors() const {
    edit("tl.store(osprey_out + at, osprey_twice(tl.load(osprey_in + at, at < count)), at < count)",
         "start = tl.program_id(0) * BLOCK\n"
         "    osprey_out.store([start], osprey_twice(osprey_in.load([start])))");
    edit("tma_descriptor_metadata = {}",
         "tma_descriptor_metadata = {'osprey_in': ('stable', ([32],)), 'osprey_out': ('stable', ([32],))}");
  }

  ProcessResult run(const char* command, const std::vector<std::string>& flags,
                    const char* wrong = "False") const {
    std::vector<std::string> arguments{command, "dump.py", "--python", frameworkPython()};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    ProcessOptions options{
        .environment = {{"PYTHONPATH", pythonPathWithMockGpu()}, {"MOCK_GPU_WRONG", wrong}}};
    options.directory = folder.path();
    return runReprokit(arguments, options);
  }

  Json against(const char* framework, const char* wrong = "False") const {
    const ProcessResult result = run("compile", {"--against", framework, "--trust", "--json"}, wrong);
    REQUIRE_MESSAGE(result.exitCode <= 1, result.errors);
    return Json::parse(result.output, {}).at("against");
  }

  TemporaryDirectory folder;
};

TEST_CASE("a kernel's source is not run without --trust") {
  const ProcessResult result = Dump().run("compile", {"--against", "inductor"});
  CHECK(result.exitCode == 2);
  CHECK(contains(result.errors, "--trust"));
}

TEST_CASE("Inductor and the interpreter agree on a graph with a kernel") {
  const Dump dump;
  SUBCASE("that takes pointers") {}
  SUBCASE("that takes tensor descriptors") { dump.useDescriptors(); }
  CHECK(dump.against("inductor").at("verdict") == "agree");
}

TEST_CASE("compile gives the results of a graph with a kernel") {
  const Dump dump;
  SUBCASE("that takes pointers") {}
  SUBCASE("that takes tensor descriptors") { dump.useDescriptors(); }
  std::vector<double> inputs(40);
  inputs.back() = 0.5;
  writeSafetensors(dump.folder / "in.safetensors", {Tensor::fromReals({DType::F32, {40}}, inputs)});
  const ProcessResult result =
      dump.run("compile", {"--trust", "--inputs", "in.safetensors", "--save-outputs", "out.safetensors"});
  REQUIRE_MESSAGE(result.succeeded(), result.errors);
  const std::vector<Tensor> outputs = readSafetensors(dump.folder / "out.safetensors");
  REQUIRE(outputs.size() == 1);
  CHECK(outputs[0].real(39) == doctest::Approx(std::cos(std::sin(0.5) * 1.7319) + 1));
}

TEST_CASE("the node that diverges is found behind a kernel, and in one") {
  const Json behind = Dump(kSetting, kWithWrongRelu).against("inductor");
  CHECK(behind.at("verdict") == "framework-wrong");
  CHECK(behind.at("divergence").at("node") == "relu");
  const Json within = Dump().against("eager", "True");
  CHECK(within.at("verdict") == "framework-wrong");
  CHECK(contains(within.at("divergence").at("op").asString(), "triton_kernel_wrapper"));
}

TEST_CASE("nobody is accused of what a kernel leaves undefined") {
  const std::vector<std::string> flags{"--against", "inductor", "--trust"};
  const ProcessResult partial = Dump(kStore, "osprey_in + at, at < count)), at < 30)").run("compile", flags);
  CHECK(partial.exitCode == 3);
  CHECK(contains(partial.errors, "uninitialised"));
  const ProcessResult unsound = Dump("'count': 40", "'count': 41").run("compile", flags);
  CHECK(unsound.exitCode == 2);
  CHECK(contains(unsound.errors, "element 40 of osprey_"));
}

// It gives one result eagerly and another when compiled, as the heap behind its tensors might.
TEST_CASE("no repro and no culprit come of a kernel's own fault") {
  const char* ifCompiled = "'osprey_in' in asm['ttir'] and '<repro>' not in asm['ttir']";
  for (const auto& [store, cause] :
       {std::pair{"osprey_in + at, at <= count)), at < count)", "element 40 of osprey_in"},
        std::pair{"osprey_in + at, at < count)), at < 30)", "uninitialised"}}) {
    const Dump dump(kStore, store);
    const ProcessResult reduced = dump.run("minify", {"--trust", "--keep-names"}, ifCompiled);
    CHECK(reduced.exitCode == 1);
    CHECK_MESSAGE(contains(reduced.output + reduced.errors, cause), reduced.output, reduced.errors);
    CHECK(!pathExists(dump.folder / "repro/repro.py"));
    const ProcessResult blamed = dump.run("compile", {"--blame", "--trust"}, ifCompiled);
    CHECK_MESSAGE(contains(blamed.errors, cause), blamed.output, blamed.errors);
  }
}

TEST_CASE("minify cuts off a kernel that the failure does not need") {
  const Dump dump(kSetting, kWithWrongRelu);
  const ProcessResult result = dump.run("minify", {"--trust"});
  REQUIRE_MESSAGE(result.succeeded(), result.output, result.errors);
  CHECK(!contains(readFile(dump.folder / "repro/repro.py"), "osprey"));
  // The one element that is left of the kernel's results tells of its constants.
  CHECK_MESSAGE(!contains(result.errors, "makes them public"), result.errors);
}

TEST_CASE("a kernel that the failure needs is shown only with --keep-names, and keeps its operands") {
  // Inductor copies a helper only under its own name.
  const Dump dump("@triton.jit\ndef osprey_twice(v):\n    return v * GAIN",
                  "@triton.jit\ndef osprey_helper(v):\n    return v * GAIN\nosprey_twice = osprey_helper");
  const ProcessResult unasked = dump.run("minify", {"--trust", "--json"});
  REQUIRE_MESSAGE(unasked.exitCode == 1, unasked.output, unasked.errors);
  const Json withheld = Json::parse(unasked.output, {});
  CHECK(withheld.at("status") == "needs-data");
  CHECK(contains(withheld.at("advice").asString(), "--keep-names"));
  REQUIRE(!withheld.at("files").items().empty());
  for (const Json& name : withheld.at("files").items())
    for (const char* secret : {"osprey", "1.7319", "program_id"})
      CHECK_MESSAGE(!contains(readFile(dump.folder / ("repro/" + name.asString())), secret), name.asString());

  const ProcessResult result = dump.run("minify", {"--trust", "--keep-names"});
  REQUIRE_MESSAGE(result.succeeded(), result.output, result.errors);
  const std::string script = readFile(dump.folder / "repro/repro.py");
  CHECK(contains(script, "def osprey_kernel_0"));
  CHECK(contains(script, "f32[40]"));
  CHECK(!contains(script, "relu"));
}

}  // namespace
}  // namespace reprokit::testing
