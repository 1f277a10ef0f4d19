// Properties of the search on seeded random graphs. The fake oracle throws at any invalid candidate.
#include <algorithm>
#include <cmath>
#include <random>

#include "graph/nodes.h"
#include "minifier/graph/reduce.h"
#include "minifier/graph/scout.h"
#include "program/cut.h"
#include "program/interpreter.h"
#include "program/values.h"
#include "tests/harness/harness.h"
#include "tests/minifier/fakes.h"

namespace reprokit::testing {
namespace {

// The names of up to `length` ops of the program, each of which reads the one before.
std::vector<std::string> someChain(const Program& program, size_t length, uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::vector<Node>& nodes = program.entry().nodes;
  std::vector<NodeId> choices;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) choices.push_back(id);
  std::vector<std::string> chain;
  while (chain.size() < length) {
    std::erase_if(choices, [&](NodeId id) { return !isOp(nodes[id]); });
    if (choices.empty()) break;
    const Node& node = nodes[choices[random() % choices.size()]];
    chain.insert(chain.begin(), node.op);
    choices = node.operands();
  }
  return chain;
}

FakeOracle::Bug chainBug(const std::vector<std::string>& chain) {
  return failsIf([chain](const Program& program) { return hasChain(program, chain); });
}

void checkNoOpCanGo(const Program& program, const FakeOracle::Bug& bug) {
  InterpreterEvaluator evaluator;
  for (size_t id = 0; id < program.entry().nodes.size(); ++id) {
    if (!isOp(program.entry().nodes[id])) continue;
    std::vector<bool> keep(program.entry().nodes.size(), true);
    keep[id] = false;
    const std::optional<Program> smaller = keepOnly(program, keep, NewOutputs::Boundary, evaluator);
    CHECK((!smaller || bug(*smaller).status == Outcome::Status::Passes));
  }
}

TEST_CASE("a bug in a chain of ops comes down to that chain") {
  for (const Dialect dialect : {Dialect::Fx, Dialect::Hlo})
    for (uint64_t seed = 0; seed < 24; ++seed) {
      INFO(nameOf(dialect), " seed ", seed);
      const Program program = programOf(randomGraph(dialect, seed, 50));
      const std::vector<std::string> chain = someChain(program, 1 + seed % 4, seed);
      const Program result = reduced(program, chainBug(chain));
      CHECK(hasChain(result, chain));
      CHECK_MESSAGE(std::ranges::count_if(result.entry().nodes, isOp) == std::ssize(chain), opsOf(result));
      CHECK(result.inputBytes() <= 256);
    }
}

TEST_CASE("a bug that needs two distant parts gives a 1-minimal result") {
  for (const Dialect dialect : {Dialect::Fx, Dialect::Hlo})
    for (uint64_t seed = 100; seed < 110; ++seed) {
      INFO(nameOf(dialect), " seed ", seed);
      const Program program = programOf(randomGraph(dialect, seed, 50));
      const std::vector<std::string> first = someChain(program, 2, seed);
      const std::vector<std::string> second = someChain(program, 2, 2 * seed);
      const FakeOracle::Bug bug =
          failsIf([&](const Program& each) { return hasChain(each, first) && hasChain(each, second); });
      const Program result = reduced(program, bug);
      CHECK(bug(result).status == Outcome::Status::Fails);
      checkNoOpCanGo(result, bug);
    }
}

TEST_CASE("several jobs give the same result as one") {
  for (uint64_t seed = 200; seed < 208; ++seed) {
    INFO("seed ", seed);
    const Program program = programOf(randomGraph(seed % 2 == 0 ? Dialect::Fx : Dialect::Hlo, seed, 40));
    const FakeOracle::Bug bug = chainBug(someChain(program, 3, seed));
    CHECK(fingerprintOf(reduced(program, bug, 4)) == fingerprintOf(reduced(program, bug, 1)));
  }
}

TEST_CASE("it does not drift to another failure, even an easier one") {
  const Program program = programOf(randomGraph(Dialect::Fx, 1, 40));
  const std::vector<std::string> chain = someChain(program, 3, 1);
  const Program result = reduced(program, [&](const Program& each) {
    return failure(hasChain(each, chain) ? fmt::format("KeyError: 'buf{}'", each.entry().nodes.size())
                                         : "TypeError");
  });
  CHECK(hasChain(result, chain));
  CHECK(countOps(result.graph) == std::ssize(chain));
}

TEST_CASE("the whole graph is not run again once it has failed") {
  const Program program = programOf(randomGraph(Dialect::Fx, 1, 40));
  const std::vector<std::string> chain = someChain(program, 2, 1);
  const Outcome crash{Outcome::Status::Fails, {.kind = FailureKind::Crash, .signature = "SIGSEGV"}};
  int wholeRuns = 0;
  FakeOracle oracle([&](const Program& each) {
    wholeRuns += fingerprintOf(each) == fingerprintOf(program) ? 1 : 0;
    return hasChain(each, chain) ? crash : Outcome();
  });
  Checker<Program> checker(oracle, 1);
  InterpreterEvaluator evaluator;
  minifier::GraphSearch search(program, checker.check(program, 0, true).failure, checker, evaluator);
  REQUIRE(reduce(search));
  CHECK(wholeRuns == 1);
}

Program manyLayers() {
  std::string text = "HloModule m\nENTRY e {\n x0 = f32[8] parameter(0)\n";
  for (int i = 0; i < 60; ++i)
    text += fmt::format(
        " s{0} = f32[8] sine(x{0})\n t{0} = f32[8] tanh(s{0})\n x{1} = f32[8] add(t{0}, x{0})\n", i, i + 1);
  return programOf(text + " ROOT y = f32[8] negate(x60)\n}");
}

Outcome failsOnTanh(const Program& program) {
  if (!hasChain(program, {"sine", "tanh"})) return {};
  return {Outcome::Status::Fails, {.signature = "the bug", .whileCompiling = true}};
}

TEST_CASE("a bug in every layer is found without checking many layers") {
  int64_t mostOps = 0;
  FakeOracle oracle([&](const Program& each) {
    mostOps = std::max(mostOps, countOps(each.graph));
    return failsOnTanh(each);
  });
  Checker<Program> checker(oracle, 1);
  InterpreterEvaluator evaluator;
  minifier::GraphSearch search(manyLayers(), failsOnTanh(manyLayers()).failure, checker, evaluator);
  REQUIRE(reduce(search));
  CHECK(opsOf(search.best()) == "sine tanh");
  CHECK(mostOps < 40);
}

TEST_CASE("a scout asks what the search will ask") {
  const Program whole = manyLayers();
  FakeOracle oracle(failsOnTanh);
  InterpreterEvaluator evaluator;
  std::string smallest;
  minifier::Scout scout(whole, oracle, evaluator, 2,
                        [&](const minifier::GraphSearch& ahead) { smallest = fingerprintOf(ahead.best()); });
  scout.wait();
  Checker<Program> checker(oracle, 1);
  checker.learn(scout.stop());
  const int calls = oracle.calls;
  minifier::GraphSearch search(whole, failsOnTanh(whole).failure, checker, evaluator);
  REQUIRE(reduce(search));
  CHECK(opsOf(search.best()) == "sine tanh");
  CHECK(oracle.calls == calls);
  CHECK(fingerprintOf(search.best()) == smallest);
}

TEST_CASE("a failure that shows in a third of the runs is reduced as far") {
  for (uint64_t seed = 300; seed < 304; ++seed) {
    INFO("seed ", seed);
    const Program program = programOf(randomGraph(Dialect::Fx, seed, 30));
    const std::vector<std::string> chain = someChain(program, 2, seed);
    std::mt19937_64 random(seed);
    const Program result = reduced(program, [&](const Program& each) {
      if (!hasChain(each, chain) || random() % 3 != 0) return Outcome();
      return Outcome{Outcome::Status::Fails, {.kind = FailureKind::Crash, .signature = "SIGSEGV"}};
    });
    CHECK(hasChain(result, chain));
    CHECK(countOps(result.graph) == std::ssize(chain));
  }
}

TEST_CASE("a failure that needs a NaN in a large private tensor keeps that, and no other value") {
  Program program =
      programOf("HloModule m\nENTRY e { x = f32[100] parameter(0)\n ROOT y = f32[100] tanh(x) }");
  Tensor values({DType::F32, {100}});
  for (int64_t i = 0; i < 100; ++i) values.setReal(i, i == 70 ? NAN : 12345);
  program.values.begin()->second = {.stored = values, .isPrivate = true};
  const Program result =
      reduced(program, failsIf([](const Program& each) {
                const std::vector<Tensor> inputs = each.inputTensors();
                return !inputs.empty() && inputs[0].elements() == 100 && std::isnan(inputs[0].real(70));
              }));
  CHECK(!holdsPrivateValues(result));
  CHECK(std::abs(result.inputTensors()[0].real(0)) < 100);
}

TEST_CASE("with the outcomes of an earlier run, nothing is checked again") {
  const Program program = programOf(randomGraph(Dialect::Hlo, 2, 40));
  FakeOracle oracle(chainBug(someChain(program, 2, 2)));
  InterpreterEvaluator evaluator;
  const auto run = [&](Checker<Program>& checker) {
    minifier::GraphSearch search(program, failure("the bug").failure, checker, evaluator);
    reduce(search);
    return fingerprintOf(search.best());
  };
  Checker<Program> first(oracle, 1);
  const std::string result = run(first);
  CHECK(oracle.calls == first.checks());
  Checker<Program> second(oracle, 1, first.cache());
  CHECK(run(second) == result);
  CHECK(oracle.calls == first.checks());
}

}  // namespace
}  // namespace reprokit::testing
