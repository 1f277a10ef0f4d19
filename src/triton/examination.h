// A second opinion on a launch: whether the kernel is sound, and whether a GPU's results are right.
#pragma once

#include <map>
#include <optional>

#include "triton/interpreter.h"

namespace reprokit::triton {

struct ResultCheck {
  enum class Verdict : uint8_t { Match, Mismatch, Undecided };

  Verdict verdict = Verdict::Undecided;
  // Unless they match: what is wrong, or why nothing can be said.
  std::string explanation;
  // For a Mismatch: the worst element, counted from its argument's pointer, and the store that writes it.
  std::string argument;
  int64_t element = 0;
  double actual = 0;
  double expected = 0;
  std::optional<Location> store;
};
std::string_view nameOf(ResultCheck::Verdict verdict);

class Examination {
 public:
  // Interprets the launch, for about `seconds` at most. Throws as loadKernel does.
  Examination(Launch launch, double seconds);

  const Launch& launch() const { return launch_; }
  // The gravest first.
  const std::vector<Finding>& findings() const { return findings_; }
  bool isUnsound() const { return !findings_.empty() && findings_[0].severity != Severity::Suspicious; }
  int64_t programsRun() const { return rounded_.programs; }
  // What was left unchecked, each as a clause.
  const std::vector<std::string>& gaps() const { return gaps_; }
  // Why a GPU might rightly fault, or give other results; empty if it may not.
  std::string doubt() const;
  const Location& definition() const { return kernel_.lines[0]; }

  // `recorded` is this launch, or another with the same arguments. Nothing if it has no results.
  std::optional<ResultCheck> judgeResultsOf(const Launch& recorded);
  // By argument, as the interpreter leaves them; undefined for one that the kernel does not write. Throws
  // InputError if some of their values are not known.
  std::vector<Tensor> outputs(Rounding rounding = Rounding::AsDeclared) const;
  // For each line that accesses memory, the widest vector, in bytes, that its addresses allow.
  std::vector<std::pair<Location, int64_t>> alignments() const;

 private:
  void collectFindings();
  // Nothing if there is no time to find out.
  std::optional<bool> dependsOnOrder() const;
  const Run& runWith(Rounding rounding);
  ResultCheck judgeStorage(int storage, std::string_view actual);

  Launch launch_;
  double seconds_;
  Kernel kernel_;
  Run rounded_;
  std::map<Rounding, Run> otherRuns_;
  std::vector<Finding> findings_;
  std::vector<std::string> gaps_;
};

}  // namespace reprokit::triton
