// The verdicts on a job's own Triton kernel. The real Triton compiles it, and mock_gpu/ runs it.
#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

class ReportedJob {
 public:
  // `wrong` and `fault` say which kernels the mock gets wrong, and in which it faults.
  ReportedJob(const char* script, const char* mistake, const char* wrong = "False",
              const char* fault = "False")
      : script_(script) {
    const char* triton = std::getenv("REPROKIT_TEST_TRITON");
    REQUIRE_MESSAGE(triton != nullptr, "REPROKIT_TEST_TRITON does not name a folder with Triton");
    triton_ = triton;
    std::filesystem::copy("tests/triton_frameworks/jobs", folder_.path());
    options_ = {
        .environment = {{"PYTHONPATH", absolutePath("tests/triton_frameworks/mock_gpu") + ":" + triton},
                        {"TRITON_CACHE_DIR", folder_ / "cache"},
                        {"TORCHINDUCTOR_CACHE_DIR", folder_ / "inductor"},
                        {"TORCHINDUCTOR_COMPILE_THREADS", "1"},
                        {"MOCK_GPU_WRONG", wrong},
                        {"MOCK_GPU_FAULT", fault}}};
    options_.directory = folder_.path();
    // A repro takes long, so few tests have it made.
    const char* graphs = std::string_view(wrong) == "False" || script_ == "inductors.py" ? "0" : "1";
    const ProcessResult result = runReprokit(
        {"report", "--json", "--max-graphs", graphs, "--", frameworkPython(), script, mistake}, options_);
    REQUIRE_MESSAGE(result.succeeded(), result.errors);
    report = Json::parse(result.output, {});
    verdict = report.at("verdict");
    CHECK(!contains(toLower(file("report/report.md")), "osprey"));
  }

  std::string file(const std::string& name) const { return readFile(folder_ / name); }

  void checkIs(std::string_view kind, std::string_view layer, std::string_view remark) const {
    INFO(verdict.dump());
    CHECK(verdict.at("kind").asString() == kind);
    REQUIRE(verdict.at("layer").asString() == layer);
    const std::string source = file(script_);
    CHECK(verdict.at("where").at("line").asInt() ==
          1 + std::ranges::count(source.substr(0, source.find(remark)), '\n'));
  }

  ProcessResult runReproOnSoundGpu() const {
    ProcessOptions options = options_;
    options.environment.resize(2);
    options.command = {frameworkPython(), "report/repro/repro.py"};
    return runProcess(options);
  }

  // The mock is left out, so there is no GPU at all.
  ProcessOptions withoutGpu() const {
    ProcessOptions options = options_;
    options.environment = {{"PYTHONPATH", triton_}, {"TRITON_CACHE_DIR", folder_ / "cache"}};
    return options;
  }

  ProcessResult minifyLaunch(const std::vector<std::string>& more) const {
    const std::vector<std::string> launches = matchPaths(folder_ / "report/private/calls", "*/launches/0000");
    REQUIRE(launches.size() == 1);
    std::vector<std::string> arguments{"minify", launches[0], "--python", frameworkPython()};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return runReprokit(arguments, withoutGpu());
  }

  Json report;
  Json verdict;

 private:
  std::string script_;
  std::string triton_;
  TemporaryDirectory folder_;
  ProcessOptions options_;
};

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
