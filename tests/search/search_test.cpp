// The search on candidates that are no graphs: texts, whose letters may go.
#include <atomic>
#include <latch>
#include <string>

#include "search/bisection.h"
#include "search/ending.h"
#include "search/search.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

struct Text {
  std::string letters;
};
std::string fingerprintOf(const Text& text) { return text.letters; }

const Outcome kFails{Outcome::Status::Fails, {.signature = "the bug"}};
const Outcome kFailsOtherwise{Outcome::Status::Fails, {.signature = "another"}};

struct NeedsBAndY : Oracle<Text> {
  Outcome check(const Text& text, bool /*judgeValues*/) override {
    if (!contains(text.letters, "b")) return kFailsOtherwise;
    return contains(text.letters, "y") ? kFails : Outcome();
  }
};

TEST_CASE("a text comes down to the letters that its failure needs") {
  for (const int jobs : {1, 3}) {
    NeedsBAndY oracle;
    Checker<Text> checker(oracle, jobs);
    Search<Text> search({"abcdefghijklmnopqrstuvwxyz"}, kFails.failure, checker);
    const auto letters = [](const Text& text) {
      return std::vector(text.letters.begin(), text.letters.end());
    };
    const auto without = [](Text text, const std::vector<char>& gone) {
      for (const char letter : gone) std::erase(text.letters, letter);
      return std::optional(text);
    };
    search.removeSites(letters, without, true);
    CHECK(search.best().letters == "by");
  }
}

TEST_CASE("a check that lacked memory beside others is run again alone") {
  struct Crowded : Oracle<Text> {
    Outcome check(const Text& text, bool /*judgeValues*/) override {
      if (++calls > 2) return ended == 2 ? kFails : Outcome();
      both.arrive_and_wait();
      ++ended;
      return text.letters == "large" ? Outcome::inconclusive("it ran out of memory") : Outcome();
    }
    std::atomic<int> calls = 0;
    std::atomic<int> ended = 0;
    std::latch both{2};
  } oracle;
  const Text large{"large"};
  const Text small{"small"};
  const std::vector<Outcome> outcomes = Checker<Text>(oracle, 2).checkAll({&large, &small}, 0, false);
  CHECK(outcomes[0].shows(kFails.failure));
  CHECK(outcomes[1].passes());
}

TEST_CASE("a failure is steady, flaky, or was a hiccup") {
  const auto measure = [](int period) {
    return measureFlakiness(kFails.failure, 3,
                            [&](int run) { return run % period == 0 ? kFails : Outcome(); });
  };
  CHECK(measure(1)->repetitions == 1);
  CHECK(measure(4)->failureRate == 0.25);
  CHECK(measure(4)->repetitions == 14);
  CHECK(!measure(1000));
}

TEST_CASE("a cure is one change, even beside one that breaks all, or else the fewest") {
  const auto cureIf = [](std::string_view needed, char breaking) {
    const std::vector<char> cure =
        fewestCures<char>({'a', 'b', 'c', 'd', 'e', 'f'}, kFails.failure, [&](std::span<const char> group) {
          const auto has = [&](char change) { return std::ranges::count(group, change) > 0; };
          return has(breaking) ? kFailsOtherwise : std::ranges::all_of(needed, has) ? Outcome() : kFails;
        });
    return std::string(cure.begin(), cure.end());
  };
  CHECK(cureIf("e", 'd') == "e");
  CHECK(cureIf("bf", '-') == "bf");
  CHECK(cureIf("z", '-').empty());
}

TEST_CASE("an exception is part of the failure, whatever stands before it") {
  const auto signatureOf = [](const std::string& line) {
    return failed(endingOf({.exitCode = 1, .errors = line + "\n"}), "").failure.signature;
  };
  for (const std::string prefix : {"[rank0]: ", "E       "}) {
    CHECK(signatureOf(prefix + "KeyError: 'buf7'") == signatureOf("KeyError: 'buf12'"));
    CHECK(signatureOf(prefix + "KeyError: 'buf7'") != signatureOf(prefix + "TypeError: 'buf7'"));
  }
}

}  // namespace
}  // namespace reprokit::testing
