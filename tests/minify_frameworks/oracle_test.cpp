// The work that a check leaves out, which must hide no failure.
#include "formats/dump.h"
#include "frameworks/graph_failure.h"
#include "frameworks/reproduce.h"
#include "frameworks/subject.h"
#include "program/prepare.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

using frameworks::GraphHints;

struct StartedDump {
  explicit StartedDump(std::string_view dump, std::vector<std::string> imports = {})
      : options{.imports = std::move(imports), .workers = {.python = frameworkPython()}} {
    writeFileAtomically(folder / "dump", dump);
    subject = describeSubject(readGraph(folder / "dump"), options);
    if (!options.imports.empty()) subject.target.environment.emplace_back("PYTHONDONTWRITEBYTECODE", "1");
    startSubject(subject, options, folder.path());
  }

  TemporaryDirectory folder;
  frameworks::SubjectOptions options;
  frameworks::Subject subject;
};

// Its second kernel is no C++.
constexpr const char* kUnbuildable = R"(import torch
torch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = 'compile_error'
class Repro(torch.nn.Module):
    def forward(self, x: "f32[8, 8]cpu"):
        sin = torch.ops.aten.sin.default(x)
        mm = torch.ops.aten.mm.default(sin, x)
        relu = torch.ops.aten.relu.default(mm)
        return (relu,)
)";

TEST_CASE("kernels are built unless the failure comes before that") {
  auto [folder, options, subject] = StartedDump(kUnbuildable);
  generateValues(subject.program, InputStyle::Plain, 0);
  REQUIRE(!subject.evaluator->assignTypes(subject.program));
  const auto check = [&](bool judgeValues) { return subject.oracle->check(subject.program, judgeValues); };

  const Failure failure = check(false).failure;
  REQUIRE_MESSAGE(failure.message.starts_with("CppCompileError"), failure.message);
  CHECK(failure.whileCompiling);
  subject.oracle->startReducing(failure);
  CHECK(check(false).shows(failure));

  subject.oracle->startReducing({.hints = GraphHints{.isBeforeBuild = true}.toJson()});
  CHECK(check(false).passes());
  CHECK(check(true).shows(failure));
}

// Two kernels, which give different results.
constexpr const char* kSound = R"(def forward(self, x: "f32[8, 8]cpu"):
    sin = torch.ops.aten.sin.default(x)
    mm = torch.ops.aten.mm.default(sin, x)
    relu = torch.ops.aten.relu.default(mm)
    return (relu,)
)";

TEST_CASE("kernels that are built together are right, and a failure that this hides is still found") {
  auto [folder, options, subject] = StartedDump(kSound, {"tests.minify_frameworks.planted_cpp_bug"});
  Checker<Program> checker(*subject.oracle, 1);
  std::vector<Outcome> outcomes;
  checker.onChecked = [&](const Program&, const Outcome& outcome) { outcomes.push_back(outcome); };
  const std::optional<frameworks::FailingProgram> failing = reproduce(subject, options, checker).failing;
  CHECK_MESSAGE(outcomes.front().passes(), outcomes.front().describe());
  REQUIRE(failing);
  CHECK(contains(failing->failure.message, "planted"));
  CHECK(checker.check(failing->program, 1, false).shows(failing->failure));
}

// Inductor's relu is wrong here. That stands for other rubbish where a result is open, and else for a fault.
bool isAccused(std::string_view parameters, std::string_view body) {
  auto [folder, options, subject] = StartedDump(fmt::format(R"(import torch
torch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = 'accuracy'
class Repro(torch.nn.Module):
    def forward(self, {}):
        {}
        relu = torch.ops.aten.relu.default(y)
        return (relu,)
)",
                                                            parameters, body));
  generateValues(subject.program, InputStyle::Meaningful, 0);
  REQUIRE(!subject.evaluator->assignTypes(subject.program));
  const Outcome outcome = subject.oracle->check(subject.program, true);
  REQUIRE_MESSAGE((outcome.passes() || outcome.failure.kind == FailureKind::Accuracy), outcome.describe());
  return !outcome.passes();
}

TEST_CASE("rows that are in no group of a product are not compared, and the others are") {
  const auto isAccusedFrom = [](int row) {
    return isAccused(R"(x: "bf16[64, 16]cpu", w: "bf16[4, 16, 16]cpu")",
                     fmt::format(R"(offs = torch.ops.aten.arange.start_step(8, 40, 8, dtype = torch.int32)
        product = torch.ops.aten._grouped_mm.default(x, w, offs)
        y = torch.ops.aten.slice.Tensor(product, 0, {}, 64))",
                                 row));
  };
  CHECK(!isAccusedFrom(32));
  CHECK(isAccusedFrom(24));
}

TEST_CASE("a pooling's gradient is compared only if a pooling could give its indices") {
  const auto isAccusedWith = [](std::string_view indices) {
    return isAccused(
        R"(g: "f32[2, 3, 4, 3]cpu", x: "f32[2, 3, 8, 7]cpu", made_up: "i64[2, 3, 4, 3]cpu")",
        fmt::format(
            R"(pooled = torch.ops.aten.max_pool2d_with_indices.default(x, [3, 2], [2, 2], [1, 0], [1, 2])
        real = pooled[1]
        y = torch.ops.aten.max_pool2d_with_indices_backward.default(g, x, [3, 2], [2, 2], [1, 0], [1, 2], False, {}))",
            indices));
  };
  CHECK(!isAccusedWith("made_up"));
  CHECK(isAccusedWith("real"));
}

TEST_CASE("what a Python has imported ahead does not make up for an import that the repro lacks") {
  frameworks::FrameworkClient client({.python = frameworkPython()}, {.device = "cpu"}, "");
  client.prepareFreshRuns();
  const std::vector<ProcessResult> runs =
      client.runRepro("import sys, torch\nsys.modules['torch._dynamo']\n");
  REQUIRE(runs.size() == 2);
  CHECK(runs[0].succeeded());
  CHECK(runs[1].exitCode == 1);
}

}  // namespace
}  // namespace reprokit::testing
