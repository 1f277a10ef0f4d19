// Whole jobs, reduced to repros. Most leave no graph, and are reduced to programs.
#include <algorithm>
#include <filesystem>

#include "support/json.h"
#include "tests/harness/harness.h"
#include "tests/report/bundle.h"

namespace reprokit::testing {
namespace {

class Job {
 public:
  Job() { std::filesystem::copy("tests/program_frameworks/jobs", folder.path()); }

  Json run(const std::vector<std::string>& arguments, int exitCode = 0) const {
    const ProcessResult result = runReprokit(arguments, {.directory = folder.path()});
    REQUIRE_MESSAGE(result.exitCode == exitCode, (result.output + result.errors));
    return Json::parse(result.output, {});
  }

  // Returns how it fails alone in a folder.
  ProcessResult checkRepro(const std::string& path, int mostLines) const {
    const std::string script = readFile(folder / path);
    INFO(script);
    CHECK(!contains(toLower(script), "osprey"));
    CHECK(!contains(script, "7311"));
    CHECK(std::ranges::count_if(splitLines(script), [](auto line) { return !line.empty(); }) <= mostLines);
    const TemporaryDirectory empty;
    writeFileAtomically(empty / "repro.py", script);
    CHECK(runProcess({.command = {frameworkPython(), "repro.py", "--no-compile"}, .directory = empty.path()})
              .succeeded());
    return runProcess({.command = {frameworkPython(), "repro.py"}, .directory = empty.path()});
  }

  TemporaryDirectory folder;
};

TEST_CASE("report reduces what Dynamo refuses, across the job's files, and runs the job once") {
  const Job job;
  const Json repro = job.run({"report", "--json", "--", frameworkPython(), "refused.py"}).at("repro");
  REQUIRE(!repro.isNull());
  CHECK(repro.at("form").asString() == "program");
  CHECK(contains(job.checkRepro("report/repro/repro.py", 18).errors, "perf_counter"));
  CHECK(filesThatName(job.folder / "report", "sprey") == "");
  CHECK(readFile(job.folder / "runs.txt") == "run\n");
}

TEST_CASE("minify reduces a wrong result that needs several calls" * doctest::test_suite("pinned")) {
  const Job job;
  CHECK(job.run({"minify", "--json", "--", frameworkPython(), "stale.py"}).at("kind").asString() ==
        "accuracy");
  CHECK(job.checkRepro("repro/repro.py", 30).output.starts_with("MISMATCH"));
}

TEST_CASE("a flex attention that also fails uncompiled gets a repro" * doctest::test_suite("pinned")) {
  const Job job;
  job.run({"minify", "--json", "--time-limit", "5", "--", frameworkPython(), "flex_gradient.py"});
  CHECK(contains(job.checkRepro("repro/repro.py", 22).errors, "InductorError"));
  CHECK(contains(readFile(job.folder / "repro/repro.py"), "force_eager"));
}

TEST_CASE("a job that is stopped at a compiler's NaN gets a repro") {
  const Job job;
  const Json report = job.run({"report", "--json", "--", frameworkPython(), "stopped_at_nan.py"});
  CHECK(report.at("job").at("signal") == "SIGINT");
  CHECK(report.at("verdict").at("kind") == "nan");
  CHECK(report.at("verdict").at("layer") == "inductor");
  CHECK(job.checkRepro("report/repro/repro.py", 30).output.starts_with("MISMATCH"));
}

TEST_CASE("a search that was out of time goes on without the job") {
  const Job job;
  const Json report =
      job.run({"report", "--json", "--time-limit", "0.01", "--", frameworkPython(), "jax_branch.py"});
  CHECK(contains(report.at("omissions").dump(), "reprokit minify --resume report/private"));
  std::filesystem::remove(job.folder / "report/report.md");
  CHECK(job.run({"minify", "--json", "--resume", "report/private"}).at("confirmed").asBool());
  CHECK(contains(job.checkRepro("repro/repro.py", 18).errors, "TracerBoolConversionError"));
}

}  // namespace
}  // namespace reprokit::testing
