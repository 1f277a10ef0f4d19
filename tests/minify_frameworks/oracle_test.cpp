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
  const TemporaryDirectory folder;
  writeFileAtomically(folder / "dump", kUnbuildable);
  const frameworks::SubjectOptions options{.workers = {.python = frameworkPython()}};
  frameworks::Subject subject = describeSubject(readGraph(folder / "dump"), options);
  startSubject(subject, options, folder.path());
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
  const TemporaryDirectory folder;
  writeFileAtomically(folder / "dump", kSound);
  const frameworks::SubjectOptions options{.imports = {"tests.minify_frameworks.planted_cpp_bug"},
                                           .workers = {.python = frameworkPython()}};
  frameworks::Subject subject = describeSubject(readGraph(folder / "dump"), options);
  subject.target.environment.emplace_back("PYTHONDONTWRITEBYTECODE", "1");
  startSubject(subject, options, folder.path());
  Checker<Program> checker(*subject.oracle, 1);
  std::vector<Outcome> outcomes;
  checker.onChecked = [&](const Program&, const Outcome& outcome) { outcomes.push_back(outcome); };
  const std::optional<frameworks::FailingProgram> failing = reproduce(subject, options, checker).failing;
  CHECK_MESSAGE(outcomes.front().passes(), outcomes.front().describe());
  REQUIRE(failing);
  CHECK(contains(failing->failure.message, "planted"));
  CHECK(checker.check(failing->program, 1, false).shows(failing->failure));
}

TEST_CASE("rows that are in no group of a product are not compared, and the others are") {
  const auto outcomeWith = [](std::string_view rows) {
    const TemporaryDirectory folder;
    writeFileAtomically(folder / "dump", fmt::format(R"(import torch
torch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = 'accuracy'
class Repro(torch.nn.Module):
    def forward(self, x: "bf16[64, 16]cpu", w: "bf16[4, 16, 16]cpu"):
        offs = torch.ops.aten.arange.start_step(8, 40, 8, dtype = torch.int32)
        y = torch.ops.aten._grouped_mm.default(x, w, offs)
        # The planted bug stands for other rubbish in the last rows, or for a fault in the first.
        first = torch.ops.aten.slice.Tensor(y, 0, 0, 32)
        last = torch.ops.aten.slice.Tensor(y, 0, 32, 64)
        relu = torch.ops.aten.relu.default({})
        return (relu,)
)",
                                                     rows));
    const frameworks::SubjectOptions options{.workers = {.python = frameworkPython()}};
    frameworks::Subject subject = describeSubject(readGraph(folder / "dump"), options);
    startSubject(subject, options, folder.path());
    generateValues(subject.program, InputStyle::Plain, 0);
    REQUIRE(!subject.evaluator->assignTypes(subject.program));
    return subject.oracle->check(subject.program, true);
  };
  CHECK(outcomeWith("last").passes());
  CHECK(outcomeWith("first").status == Outcome::Status::Fails);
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
