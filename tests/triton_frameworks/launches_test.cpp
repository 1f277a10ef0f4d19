// The verdicts on a job's own Triton kernel.
#include "tests/triton_frameworks/reported_job.h"

namespace reprokit::testing {
namespace {

TEST_CASE("a sound kernel is not accused, and its job runs as it would") {
  const ReportedJob job("osprey.py", "none");
  CHECK(job.verdict.at("layer") == "none");
  CHECK(contains(job.verdict.at("reason").asString(), "2 runs"));
  CHECK(job.file("report/private/job.log") == "sum 436\nsum 169\n");
  const ProcessResult reduced = job.minifyLaunch({"--trust"});
  CHECK(reduced.exitCode == 1);
  CHECK(contains(reduced.output, "No pass of Triton's fails"));
}

TEST_CASE("a missing mask is the user's, though nothing fails") {
  const ReportedJob job("osprey.py", "mask");
  job.checkIs("accuracy", "user", "the missing mask");
  CHECK(contains(job.verdict.at("message").asString(), "writes element 40 of osprey_out"));
}

TEST_CASE("a fault within a compiled call is traced to the kernel's line") {
  ReportedJob("compiled.py", "").checkIs("error", "user", "the wild store");
}

TEST_CASE("a wrong result that another num_warps mends is Triton's, and gets a repro") {
  const ReportedJob job("one_store.py", "", "metadata.num_warps == 4");
  job.checkIs("accuracy", "triton", "the store");
  CHECK(job.verdict.at("workaround").at("text") == "Pass num_warps=8 to the launch of osprey_kernel");
  REQUIRE(job.report.at("repro").at("confirmed").asBool());
  const std::string script = job.file("report/repro/repro.py");
  CHECK(contains(script, "MISMATCH"));
  CHECK(!contains(script, "osprey"));
  CHECK(!contains(script, "1.7319"));
  CHECK(job.runReproOnSoundGpu().succeeded());
}

TEST_CASE("a block size is a workaround only with a grid that gives the same results") {
  const ReportedJob job("blocks.py", "", "'tensor<64x' in asm['ttir']");
  job.checkIs("accuracy", "triton", "the store");
  CHECK(job.verdict.at("workaround").at("text") ==
        "Pass BLOCK=32 to the launch of osprey_kernel, with twice as many programs on axis 0");
  CHECK(job.report.at("repro").at("confirmed").asBool());
}

TEST_CASE("a sound kernel of Inductor's that is miscompiled is Triton's fault") {
  const ReportedJob job("inductors.py", "none", "'DISABLE_PTXAS_OPT' not in __import__('os').environ");
  job.checkIs("accuracy", "triton", "the product");
  CHECK(contains(job.verdict.at("workaround").at("python").asString(), "DISABLE_PTXAS_OPT"));
}

TEST_CASE("an unsound kernel of Inductor's is Inductor's fault") {
  const ReportedJob job("inductors.py", "offset");
  job.checkIs("accuracy", "inductor", "the product");
  CHECK(contains(job.verdict.at("reason").asString(), "unsound"));
  CHECK(contains(job.verdict.at("details").asString(), "reads element 20 of in_ptr0"));
}

TEST_CASE("Triton is not accused if Inductor's kernel is wrong in the interpreter too") {
  const ReportedJob job("inductors.py", "sum", "True");
  job.checkIs("accuracy", "inductor", "the product");
  CHECK(contains(job.verdict.at("caveats").dump(), "Triton may be at fault as well"));
}

TEST_CASE("a fault in a sound kernel is Triton's, though it surfaces later") {
  const ReportedJob job("one_store.py", "", "False", "metadata.num_warps == 4");
  job.checkIs("error", "triton", "def osprey_kernel");
  CHECK(contains(job.verdict.at("message").asString(), "misaligned address"));
}

TEST_CASE("Triton is not accused on the interpreter's word alone") {
  ReportedJob("one_store.py", "", "True").checkIs("none", "unknown", "the store");
}

TEST_CASE("a failure of one of Triton's passes is reduced without a GPU, for another one") {
  const ReportedJob job("crashing_pass.py", "");
  job.checkIs("error", "triton", "the sum");
  CHECK(contains(job.minifyLaunch({}).errors, "--trust"));
  const ProcessResult reduced = job.minifyLaunch({"--trust", "--arch", "sm_80"});
  REQUIRE_MESSAGE(reduced.succeeded(), reduced.output, reduced.errors);
  const std::string script = job.file("repro/repro.py");
  CHECK(contains(script, R"(GPUTarget("cuda", 80, 32))"));
  CHECK(!contains(script, "osprey"));
  CHECK(!contains(script, "1.7319"));
  CHECK(!contains(script, "program_id"));
  ProcessOptions run = job.withoutGpu();
  run.command = {frameworkPython(), "repro/repro.py"};
  CHECK(contains(runProcess(run).errors, "OptimizeThreadLocality"));
  run.command.emplace_back("--no-compile");
  CHECK(runProcess(run).succeeded());
}

TEST_CASE("source that Triton refuses has its line in the kernel") {
  ReportedJob("osprey.py", "size").checkIs("error", "unknown", "the odd size");
}

}  // namespace
}  // namespace reprokit::testing
