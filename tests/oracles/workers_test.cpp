// The workers and their fresh processes, with an engine that needs no framework.
#include "frameworks/workers.h"

#include <array>
#include <csignal>
#include <filesystem>
#include <future>
#include <set>
#include <thread>

#include "frameworks/python_sources.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

using frameworks::WorkerPool;

constexpr std::array kModules{EmbeddedFile{"toy.py", R"(
import os, time
class Engine:
    version = "toy"
    def __init__(self, folder):
        self.folder, self.loader = folder, os.getpid()
    def warm_up(self, setup):
        pass
    def steps_of_child(self):
        return [lambda: open(f"{self.folder}/warm", "w").close()]
    def may_reuse_child(self, request, reply):
        return True
    def serve(self, request, blobs, stage):
        reply = {"loader": self.loader, "worker": os.getppid(), "child": os.getpid(), "folder": self.folder}
        if place := request.get("meet_in"):
            open(f"{place}/{os.getpid()}", "w").close()
            while len(os.listdir(place)) < 3:
                time.sleep(0.01)
        if request.get("kills") and not os.path.exists(request["kills"]):
            open(request["kills"], "w").close()
            os.kill(self.loader, 9)
            time.sleep(60)
        if program := request.get("source"):
            # A cache, whose key is a variable that the statement may set, and a bug that it may mend.
            entry = f"{self.folder}/{program}-{os.environ.get('KEY')}"
            if not os.path.exists(entry):
                open(entry, "w").write("" if "MENDED" in os.environ else program)
            reply["wrong"] = open(entry).read().split()
            reply["program"] = program
        return reply, []
)"}};

WorkerPool toyPool(int count, const std::string& python = "python3") {
  return {{.python = python, .count = count, .timeoutSeconds = 60},
          {.modules = {kModules}, .engine = "toy", .allowsTwins = true}};
}

Json requestWith(const std::string& key, const Json& value) {
  return Json::object({{"action", "check"}}).set(key, value);
}

// The different values of `field` in the replies to three requests, none of which ends before all have begun.
size_t countAmongThree(WorkerPool& pool, const std::string& field) {
  const TemporaryDirectory place;
  std::vector<std::future<Json>> replies;
  for (int i = 0; i < 3; ++i)
    replies.push_back(std::async(std::launch::async,
                                 [&] { return pool.ask(requestWith("meet_in", place.path())).message; }));
  std::set<int64_t> values;
  for (std::future<Json>& reply : replies) values.insert(reply.get().at(field).asInt());
  return values.size();
}

bool comesToExist(const std::string& path) {
  for (const Stopwatch clock; clock.seconds() < 60 && !pathExists(path);)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return pathExists(path);
}

TEST_CASE("several workers load the framework once, and leave nothing behind") {
  std::string folder;
  {
    WorkerPool pool = toyPool(3);
    folder = pool.ask(requestWith("nothing", 0)).message.at("folder").asString();
    CHECK(comesToExist(folder + "/warm"));
    CHECK(countAmongThree(pool, "worker") == 3);
    CHECK(countAmongThree(pool, "loader") == 1);
  }
  CHECK_FALSE(pathExists(folder));
}

TEST_CASE("workers that die with the first are replaced") {
  const TemporaryDirectory scratch;
  WorkerPool pool = toyPool(3);
  const Json before = pool.ask(requestWith("nothing", 0)).message;
  CHECK(pool.ask(requestWith("kills", scratch / "killed")).message.at("loader") != before.at("loader"));
  CHECK(countAmongThree(pool, "worker") == 3);
  std::filesystem::remove_all(before.at("folder").asString());
}

TEST_CASE("behind a wrapper that passes on only bytes, each worker loads the framework") {
  const TemporaryDirectory scratch;
  writeFileAtomically(scratch / "python", "#!/bin/sh\npython3 \"$@\" | cat\n");
  std::filesystem::permissions(scratch / "python", std::filesystem::perms::owner_all);
  WorkerPool pool = toyPool(3, scratch / "python");
  CHECK(countAmongThree(pool, "loader") == 3);
}

TEST_CASE("a child serves only requests with the same key") {
  WorkerPool pool = toyPool(1);
  const auto childFor = [&](const char* key) {
    return pool.ask(requestWith("child_key", key)).message.at("child").asInt();
  };
  const int64_t first = childFor("a");
  CHECK(childFor("a") == first);
  CHECK(childFor("b") != first);
}

TEST_CASE("a fresh run shows whether its statement gets past the caches, prepared or not") {
  for (const bool isPrepared : {false, true}) {
    WorkerPool pool = toyPool(2);
    const auto runWith = [&](const char* statement) {
      const Json fresh = Json::object({{"python", statement},
                                       {"xla_flag", ""},
                                       {"modules", Json::array().push("json")},
                                       {"cached", Json::object({{"source", "small"}})}});
      if (isPrepared) pool.prepare(Json::object({{"fresh", fresh}}));
      return pool.ask(requestWith("source", "whole").set("fresh", fresh)).message;
    };
    CHECK(runWith("import os; os.environ['MENDED'] = '1'").at("wrong") == Json::array().push("small"));
    const Json mended = runWith("import os; os.environ.update(MENDED='1', KEY='new')");
    CHECK(mended.at("program") == "whole");
    CHECK(mended.at("wrong").items().empty());
  }
}

TEST_CASE("a script's Python can import before the script exists, and runs it as `python repro.py` does") {
  const TemporaryDirectory modules;
  writeFileAtomically(modules / "slow.py", "open(__file__ + '.imported', 'a').write('once')\n");
  const std::string starter =
      fmt::format("import sys; sys.path.append('{}'); exec(sys.argv.pop(1))", modules.path());
  const Json started = Json::array().push(starter).push(frameworksPython("script_starter.py")).push("slow");
  const auto request = [&](const char* source) {
    return Json::object({{"action", "script"},
                         {"source", source},
                         {"unset", Json::array()},
                         {"runs", Json::array().push("--flag")},
                         {"starters", Json::array().push(started)}});
  };
  WorkerPool pool({.python = "python3"}, {});
  const auto run = [&](const char* source) {
    return frameworks::processEndIn(pool.runScript(request(source), 0).message.at("runs").items().at(0));
  };
  pool.prepare(request(""));
  REQUIRE(comesToExist(modules / "slow.py.imported"));
  const ProcessResult first = run("import os, sys, slow; print(__name__, sys.argv[1:], os.listdir())");
  CHECK(first.succeeded());
  CHECK(first.errors == "__main__ ['--flag'] ['repro.py']\n");
  CHECK(readFile(modules / "slow.py.imported") == "once");

  const ProcessResult raised = run("print('MISMATCH'); raise KeyError('buf1')");
  CHECK(raised.exitCode == 1);
  CHECK(contains(raised.errors, "KeyError: 'buf1'"));
  CHECK(contains(raised.errors, "MISMATCH\n"));
  CHECK(run("raise SystemExit(3)").exitCode == 3);
  CHECK(run("import atexit, os; atexit.register(os.abort)").signal == SIGABRT);
}

TEST_CASE("a package without bytecode is compiled once, and again when it changes") {
  const TemporaryDirectory scratch;
  const ProcessResult result =
      runProcess({.command = {"python3", "-B", "-c", R"py(
import os, pathlib, sys
import bytecode_cache
module = pathlib.Path("site-packages/big/__init__.py").absolute()
module.parent.mkdir(parents=True)
os.mkdir("cache")
sys.path.append(str(module.parent.parent))
bytecode_cache.install("cache")
compiled = []
sys.addaudithook(lambda event, arguments: event == "compile" and compiled.append(arguments[1]))
def load():
    sys.modules.pop("big", None)
    print(__import__("big").value, len(compiled))
module.write_text("value = 1")
load()
load()
module.write_text("value = 2")
load()
module.write_text("value = 3")
bytecode_cache.compile_share(str(module.parent) + "/", "cache", 0, 1)
compiled.clear()
load()
print(os.listdir(module.parent))
)py"},
                  .environment = {{"PYTHONPATH", absolutePath("src/frameworks/python")}},
                  .directory = scratch.path()});
  CHECK_MESSAGE(result.output == "1 1\n1 1\n2 2\n3 0\n['__init__.py']\n", result.errors);
}

TEST_CASE("Triton's kernels are compiled ahead in forks, up to the first that is no Python") {
  const TemporaryDirectory scratch;
  const ProcessResult result =
      runProcess({.command = {"python3", "-B", "-c", R"py(
import os
from triton_builds import in_forks, kernels_in
wrapper = "".join(
    f"{name} = async_compile.triton('{name}', '''\n{source}\n''', device_str='cuda')\n"
    for name, source in [("a", "x = 1"), ("b", "x = 2"), ("c", "x = 3"), ("d", "compile error!"), ("e", "x = 5")]
)
kernels = kernels_in("import torch\n" + wrapper)
def build(name, source):
    if name == "b":
        raise ValueError
    open(name, "w").write(str(os.getpid()))
in_forks([[kernel] for kernel in kernels], build)
print([name for name, _ in kernels], sorted(os.listdir()), open("a").read() != open("c").read())
)py"},
                  .environment = {{"PYTHONPATH", absolutePath("src/frameworks/python")}},
                  .directory = scratch.path()});
  CHECK_MESSAGE(result.output == "['a', 'b', 'c'] ['a', 'c'] True\n", result.errors);
}

}  // namespace
}  // namespace reprokit::testing
