// A job of jobs/ under `report`. The real Triton compiles its kernels, and mock_gpu/ runs them.
#pragma once

#include <algorithm>
#include <filesystem>

#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/harness/harness.h"
#include "tests/triton_frameworks/mock_gpu.h"

namespace reprokit::testing {

class ReportedJob {
 public:
  // `wrong` and `fault` say which kernels the mock gets wrong, and in which it faults.
  ReportedJob(const char* script, const char* mistake, const char* wrong = "False",
              const char* fault = "False")
      : script_(script) {
    std::filesystem::copy("tests/triton_frameworks/jobs", folder_.path());
    options_ = {.environment = {{"PYTHONPATH", pythonPathWithMockGpu()},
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
    options.environment = {{"PYTHONPATH", tritonFolder()}, {"TRITON_CACHE_DIR", folder_ / "cache"}};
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
  TemporaryDirectory folder_;
  ProcessOptions options_;
};

}  // namespace reprokit::testing
