#include "bisect/blame.h"

#include <algorithm>
#include <span>

#include "frameworks/framework.h"
#include "frameworks/oracles/framework.h"
#include "search/bisection.h"

namespace reprokit::bisect {
namespace {

using frameworks::FrameworkOracle;
using frameworks::Switch;
using frameworks::Switches;

// Each try of a workaround compiles the whole graph.
constexpr size_t kMostWorkaroundsTried = 3;

class SwitchOracle : public Oracle<Switches> {
 public:
  SwitchOracle(const Program& program, FrameworkOracle& oracle) : program_(program), oracle_(oracle) {}

  Outcome check(const Switches& switches, bool judgeValues) override {
    return oracle_.checkWith(program_, {switches}, judgeValues);
  }

 private:
  const Program& program_;
  FrameworkOracle& oracle_;
};

bool worksForUser(const Switch& cure, const frameworks::FailingProgram& reduced, const Program& whole,
                  FrameworkOracle& oracle) {
  // The user's failing run has left its compiled graph in the caches, unless it never got that far. A line
  // that changes their key changes it for every graph, so the small one can show that.
  const Program* cached = reduced.failure.whileCompiling ? nullptr : &reduced.program;
  return oracle.checkWith(whole, {.freshWith = cure, .cached = cached}, true).passes();
}

std::string lineFor(const Switch& cure, const frameworks::Target& target) {
  if (!cure.python.empty()) return cure.python;
  const bool hasFlags = std::ranges::any_of(target.environment, [](const auto& variable) {
    return variable.first == "XLA_FLAGS" && !variable.second.empty();
  });
  return hasFlags ? fmt::format(R"(XLA_FLAGS="$XLA_FLAGS {}")", cure.xlaFlag) : "XLA_FLAGS=" + cure.xlaFlag;
}

}  // namespace

Json Blame::toJson() const {
  const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return Json::object({{"culprit", orNull(culprit)},
                       {"workaround", orNull(workaround)},
                       {"switches_tried", switchesTried},
                       {"checks", checks}});
}

Blame blame(const frameworks::FailingProgram& reduced, const Program& whole,
            frameworks::FrameworkClient& client) {
  Switches switches = frameworkOf(client.target()).switches(reduced.program, client);
  FrameworkOracle oracle(client);
  SwitchOracle switchOracle(reduced.program, oracle);
  Checker<Switches> checker(switchOracle, 1);
  // Values are judged, since a switch that turns a crash into a wrong result is no workaround.
  const auto tryWith = [&](std::span<const Switch> group) {
    return checker.check({group.begin(), group.end()}, 0, true);
  };
  Blame result{.switchesTried = std::ssize(switches)};
  while (result.workaround.empty() && result.rejected.size() < kMostWorkaroundsTried) {
    const auto essential = std::ranges::find(switches, true, &Switch::isEssential);
    const auto* cure = firstCure<Switch>({switches.begin(), essential}, reduced.failure, tryWith);
    if (cure == nullptr) cure = firstCure<Switch>({essential, switches.end()}, reduced.failure, tryWith);
    if (cure == nullptr) break;
    ++result.checks;
    if (worksForUser(*cure, reduced, whole, oracle)) {
      result.workaround = lineFor(*cure, client.target());
      result.culprit = cure->culprit;
      result.cure = *cure;
    } else {
      result.rejected.push_back(cure->culprit);
      switches.erase(switches.begin() + (cure - switches.data()));
    }
  }
  result.checks += checker.checks();
  return result;
}

}  // namespace reprokit::bisect
