// Compiled calls that launch a Triton kernel of the job's own.
#include "tests/triton_frameworks/mock_gpu.h"
#include "tests/triton_frameworks/reported_job.h"

namespace reprokit::testing {
namespace {

TEST_CASE("the float64 run follows a launch") {
  const ProcessResult result =
      runProcess({.command = {frameworkPython(), "-B", "tests/triton_calls_frameworks/shadow_test.py"},
                  .environment = {{"PYTHONPATH", pythonPathWithMockGpu()}}});
  CHECK_MESSAGE(result.succeeded(), result.errors);
}

TEST_CASE("rounding before a kernel is no wrong result behind it") {
  CHECK(ReportedJob("among_ops.py", "right").verdict.at("layer") == "none");
}

TEST_CASE("what a kernel does in place is not taken for rounding") {
  const ReportedJob job("among_ops.py", "wrong-in-place");
  job.checkIs("accuracy", "inductor", "the wrong op");
  // 8 sin(5 / 39)
  CHECK(contains(job.verdict.at("message").asString(), "should be 1.02283"));
}

TEST_CASE("a repro's kernel keeps the mask that makes it sound") {
  const ReportedJob job("masked.py", "", "'/inductor/' in asm['ttir']");
  REQUIRE(job.report.at("repro").at("confirmed").asBool());
  CHECK(contains(job.file("report/repro/repro.py"), "tl.arange(0, 4) < 3"));
}

}  // namespace
}  // namespace reprokit::testing
