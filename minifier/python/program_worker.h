// Has candidates of a Python program made, checked and published in warm workers. worker/ is the other end.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frameworks/workers.h"
#include "minifier/python/program_task.h"
#include "search/checker.h"

namespace reprokit::minifier {

// worker/program_syntax.py describes its form.
struct PythonProgram {
  int64_t lines() const;

  std::string source;
};
std::string fingerprintOf(const PythonProgram& program);

struct ProgramEdit {
  // Among the edits of its step.
  int64_t position = 0;
  // The same when the edit comes up again for a smaller program; may be empty.
  std::string key;
  PythonProgram result;
};

struct EditBatch {
  std::vector<ProgramEdit> edits;
  // Where the step goes on, unless this is all.
  std::optional<int64_t> next;
  // Why an edit could not be made, if one could not. It may hold the user's names.
  std::string problem;
};

struct PublicProgram {
  PythonProgram program;
  // Without the job's environment variables, and then with those that are the framework's switches.
  std::vector<std::string> scripts;
  std::vector<std::string> variables;
  // What had to be taken out of the candidate to make it public.
  std::vector<std::string> lostWords;
  std::vector<std::string> lostValues;
  // The candidate's own.
  std::vector<std::string> names;
};

class ProgramWorker : public Oracle<PythonProgram> {
 public:
  ProgramWorker(const ProgramTask& task, frameworks::WorkerOptions options);

  // A failure that is the task's gets the task's signature.
  Outcome check(const PythonProgram& program, bool judgeValues) override;
  // From now on a candidate must be about as wrong as `first`, and not take much longer.
  void startReducing(const Failure& first, double seconds);

  // Leaves out the edits whose keys are in `passing`.
  EditBatch edit(std::string_view step, const PythonProgram& program, int64_t from, int64_t count,
                 const std::set<std::string>& passing);
  PublicProgram publish(const PythonProgram& program, const Failure& failure, bool keepNames, bool keepData);
  // Whether it shows the failure in a fresh process without the `unset` variables, and passes with
  // --no-compile.
  bool confirm(const std::string& script, const std::vector<std::string>& unset, const Failure& failure);

  std::string frameworkVersion() const { return workers_.frameworkVersion(); }

 private:
  Json ask(std::string_view action, const PythonProgram& program,
           std::initializer_list<Json::Member> more = {});
  Outcome run(const PythonProgram& program);
  // What our interpreter finds wrong with the candidate's own Triton kernels.
  std::optional<std::string> faultOfKernels(const PythonProgram& program);
  Outcome outcomeOfError(const Json& reply) const;
  Outcome outcomeOfWrongResult(const Json& wrong) const;

  const ProgramTask& task_;
  double leastError_ = 0;
  // For the uncompiled run.
  double patienceSeconds_;
  frameworks::WorkerPool workers_;
};

}  // namespace reprokit::minifier
