// The minifier's entry point: a failing graph in, a small repro on disk out.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bisect/blame.h"
#include "frameworks/subject.h"
#include "graph/graph.h"
#include "support/json.h"

namespace reprokit::minifier {

struct Progress {
  std::string_view step;
  int64_t ops = 0;
  int64_t inputBytes = 0;
  int64_t checks = 0;
  double seconds = 0;
  // Then `ops` counts lines.
  bool isProgram = false;
};

struct MinifyOptions {
  frameworks::SubjectOptions subject;
  // Empty: ./repro, or ./repro-2 and so on if that is another run's.
  std::string outputFolder;
  bool keepNames = false;
  bool keepData = false;
  // A framework on this machine gets as many workers as the machine has room for, whatever `subject` says.
  bool usesIdleCores = false;
  // The search then settles for what it has, makes that public and confirms it. 0 means never.
  double timeLimitSeconds = 0;
  std::function<void(const Progress&)> onProgress = [](const Progress&) {};
  // After each check, with the size of its candidate.
  std::function<void(const Progress&, const Outcome&)> onCheck = [](const Progress&, const Outcome&) {};
  // What the user should know before the run ends, such as the failure that was found.
  std::function<void(const std::string&)> onNews = [](const std::string&) {};
};

struct MinifyResult {
  enum class Status : uint8_t {
    Confirmed,
    Running,        // only in the repro.json of a run that has not ended
    NotReproduced,  // nothing was written
    NeedsData,      // the repro lacks values or words of the user's that the failure needs
    Unconfirmed,    // it fails in the worker, but not in a fresh process
  };

  // What repro.json holds.
  Json toJson() const;

  Status status = Status::NotReproduced;
  // Why it is not Confirmed, and what to do about it.
  std::string advice;
  // What weakens the result, whatever it is; see caveatsOf.
  std::vector<std::string> caveats;
  // With NotReproduced: a failure that is not the one asked for. Its message may be private.
  std::optional<Failure> otherFailure;
  std::string backend;
  // A Python program was reduced. `backend` is then a layer, and the ops are lines.
  bool isProgram = false;
  bool stoppedEarly = false;
  // Why the status is NeedsData, if it is not for values.
  bool lacksKernelSource = false;
  std::string framework;
  // "error", "crash", "hang" or "accuracy"
  std::string kind;
  std::string signature;
  std::string message;
  // The share of runs that fail.
  double failureRate = 1;
  // A switch with which the repro passes, if there is one.
  bisect::Blame blame;
  int64_t checks = 0;
  int64_t opsBefore = 0;
  int64_t opsAfter = 0;
  int64_t inputBytes = 0;
  double seconds = 0;
  std::string folder;
  // Names within the folder.
  std::vector<std::string> files;
};

// The best repro so far is always on disk. If it is interrupted, it throws Interrupted or dies, and the same
// call then resumes.
MinifyResult minify(Graph graph, const MinifyOptions& options);

}  // namespace reprokit::minifier
