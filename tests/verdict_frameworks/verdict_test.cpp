// The verdicts on small jobs whose faults are their own or are planted, so that they do not depend on a
// release.
#include <algorithm>
#include <filesystem>

#include "support/files.h"
#include "support/json.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

class ReportedJob {
 public:
  explicit ReportedJob(std::string script, const std::string& graphs = "0") : script_(std::move(script)) {
    std::filesystem::copy("tests/verdict_frameworks/jobs", folder_.path());
    ProcessOptions options{.directory = folder_.path()};
    // Flex attention needs vector code, for which Inductor's own test fails on some machines.
    if (script_.starts_with("flex")) options.environment = {{"TORCHINDUCTOR_VEC_ISA_OK", "1"}};
    if (script_.starts_with("garbage"))
      options.environment = {{"TORCHINDUCTOR_CACHE_DIR", folder_ / "cache"}};
    const ProcessResult result =
        runReprokit({"report", "--json", "--max-graphs", graphs, "--", frameworkPython(), script_}, options);
    REQUIRE_MESSAGE(result.succeeded(), result.errors);
    const Json report = Json::parse(result.output, {});
    verdict = report.at("verdict");
    CHECK(report.at("repro").isNull());
    CHECK(!contains(toLower(file("report/report.md")), "osprey"));
  }

  std::string file(const std::string& name) const { return readFile(folder_ / name); }
  std::string workaround() const { return verdict.at("workaround").at("text").asString(); }

  // The line must be the one that the script marks.
  void checkIs(std::string_view kind, std::string_view layer) const {
    INFO(verdict.dump());
    CHECK(verdict.at("kind").asString() == kind);
    REQUIRE(verdict.at("layer").asString() == layer);
    const std::string source = file(script_);
    const auto line = 1 + std::ranges::count(source.substr(0, source.find("# the line")), '\n');
    CHECK(verdict.at("where").at("file").asString().ends_with(script_));
    CHECK(verdict.at("where").at("line").asInt() == line);
  }

  Json verdict;

 private:
  TemporaryDirectory folder_;
  std::string script_;
};

TEST_CASE("what Dynamo refuses is Dynamo's") {
  const ReportedJob job("graph_break.py");
  job.checkIs("error", "dynamo");
  CHECK(job.workaround() == "Pass fullgraph=False to torch.compile");
}

TEST_CASE("a mistake is the user's, and replaying it neither runs the script nor writes to their files") {
  const ReportedJob job("own_mistake.py");
  job.checkIs("error", "user");
  CHECK(job.file("runs.txt") == "run\n");
  CHECK(job.file("steps.txt") == "step\nstep\n");
}

TEST_CASE("a gradient that is wrong only at a later step") {
  const ReportedJob job("late_wrong_gradient.py");
  job.checkIs("accuracy", "aot");
  CHECK(job.verdict.at("call").asString() == "call 3 of OspreyNet");
  CHECK(job.workaround() == "Put @torch.compiler.disable on OspreyNet.squash");
}

TEST_CASE("garbage that is a NaN only in some replays is one failure") {
  const ReportedJob job("garbage_gradient.py");
  job.checkIs("accuracy", "aot");
  CHECK(job.verdict.at("workaround").is(Json::Kind::Object));
}

TEST_CASE("a wrong kernel is Inductor's") {
  const ReportedJob job("wrong_kernel.py");
  job.checkIs("accuracy", "inductor");
  CHECK(contains(job.workaround(), "use_post_grad_passes"));
}

TEST_CASE("a wrong flex attention is traced to the line in its mask" * doctest::test_suite("pinned")) {
  const ReportedJob job("flex_division.py");
  job.checkIs("accuracy", "inductor");
  CHECK(contains(job.workaround(), "look it up in a tensor"));
}

TEST_CASE("the workaround for a flex attention's learned scalar keeps its gradient" *
          doctest::test_suite("pinned")) {
  const ProcessResult result =
      runProcess({.command = {frameworkPython(), "-B", "tests/verdict_frameworks/learned_scalar.py"}});
  CHECK_MESSAGE(result.succeeded(), result.errors);
}

TEST_CASE("a wrong fake is the user's") { ReportedJob("wrong_fake.py").checkIs("error", "user"); }

TEST_CASE("a NaN is traced to the op that makes it, past one that is masked") {
  const ReportedJob job("own_nan.py");
  job.checkIs("nan", "user");
  CHECK(contains(job.verdict.at("message").asString(), "SqrtBackward"));
}

TEST_CASE("recompiles name the guard, and a setting that ends them") {
  const ReportedJob job("recompiles.py");
  job.checkIs("recompile", "dynamo");
  CHECK(contains(job.verdict.at("message").asString(), "ticks"));
  CHECK(contains(job.workaround(), "allow_unspec_int_on_nn_module"));
}

TEST_CASE("a sound job is accused of nothing, and computes what it does without us") {
  const ReportedJob job("sound.py");
  CHECK_MESSAGE(job.verdict.at("layer").asString() == "none", job.verdict.dump());
  const ProcessResult bare =
      runProcess({.command = {frameworkPython(), "tests/verdict_frameworks/jobs/sound.py"}});
  REQUIRE(splitLines(bare.output).size() == 3);
  CHECK(contains(job.file("report/private/job.log"), bare.output));
}

TEST_CASE("a wrong branch for is_compiling() is the user's") {
  ReportedJob("own_branch.py").checkIs("accuracy", "user");
}

TEST_CASE("what a job leaves uninitialised is no wrong result") {
  CHECK(ReportedJob("padded.py").verdict.at("layer") == "none");
}

TEST_CASE("rounding is no wrong result behind a tensor that is filled without an op") {
  CHECK(ReportedJob("filled.py").verdict.at("layer") == "none");
}

TEST_CASE("statistics that a checkpoint updates twice, and a cached random table, are no wrong results") {
  CHECK(ReportedJob("checkpointed.py").verdict.at("layer") == "none");
}

TEST_CASE("JAX: the order of equal keys in an unstable sort is no wrong result") {
  CHECK(ReportedJob("jax_unstable_sort.py").verdict.at("kind") == "none");
}

TEST_CASE("JAX: a NaN in a donated state") { ReportedJob("jax_own_nan.py").checkIs("nan", "user"); }

TEST_CASE("JAX: a job that dies of its own error gets no repro of another failure") {
  ReportedJob("jax_own_error.py", "5").checkIs("error", "user");
}

TEST_CASE("JAX: a branch that cannot be traced") { ReportedJob("jax_branch.py").checkIs("error", "trace"); }

TEST_CASE("JAX: a static argument that changes") {
  const ReportedJob job("jax_retraces.py");
  job.checkIs("recompile", "trace");
  CHECK(contains(job.verdict.at("message").asString(), "the static argument rate"));
}

TEST_CASE("JAX: the line may lie deep in calls, loops and shards") {
  ReportedJob("jax_wrong_in_layers.py").checkIs("accuracy", "xla");
  ReportedJob("jax_error_in_shards.py").checkIs("error", "xla");
  const ReportedJob job("jax_nan_in_layers.py");
  job.checkIs("nan", "user");
  CHECK(contains(job.verdict.at("message").asString(), "log makes a NaN"));
}

TEST_CASE("JAX: a wrong result that running without jit has too gets no false workaround") {
  const ReportedJob job("jax_wrong.py");
  job.checkIs("accuracy", "xla");
  CHECK(job.verdict.at("workaround").isNull());
}

}  // namespace
}  // namespace reprokit::testing
