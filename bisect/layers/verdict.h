// Who is at fault for a job's failure, at which line, and how to get past it. docs/verdict.md explains it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/captured_calls.h"
#include "job/recording.h"
#include "search/failure.h"

namespace reprokit::bisect {

enum class Trouble : uint8_t { None, Error, Crash, Hang, Accuracy, Nan, Recompile };
enum class Layer : uint8_t {
  None,
  Unknown,
  User,
  Machine,
  Dynamo,
  Aot,
  Inductor,
  Triton,
  CudaGraphs,
  Trace,
  Xla,
  TorchXla
};

// One way in which a replay differs from the job.
struct Change {
  // What the user would do, as a command: "Pass fullgraph=False to torch.compile".
  std::string text;
  // The same without the user's names; empty if it has none.
  std::string publicText;
  // If it is a setting rather than an edit: statements to run first, or flags to add to XLA_FLAGS.
  std::string python;
  std::string xlaFlags;
  // If it is an edit: what a replay is to do, as in python/torch_compiling.py.
  Json edit = Json::object();
  // The line that the edit is about.
  std::optional<job::SourceLine> line;
};

struct Attempt {
  // Public words of ours, both.
  std::string what;
  std::string outcome;
};

// The captured calls whose replay showed the job's failure. It points into the job's recording.
struct ReplayedFailure {
  const job::JobProcess* process = nullptr;
  const job::CompiledSite* site = nullptr;
  // The facts of each.
  std::vector<Json> calls;
  bool repeatsLast = false;
  Failure failure;
  // In another way.
  bool failsUncompiled = false;
};

struct JobVerdict {
  // Whether a graph that was handed to the compiler can show the failure.
  bool callsForGraphRepro() const;
  bool hasWrongNumbers() const { return kind == Trouble::Accuracy || kind == Trouble::Nan; }
  // Whether one of `graphs` calls that op of torch.ops.higher_order, or one whose name begins so.
  bool graphsCall(std::string_view op) const;
  Json toJson() const;

  Trouble kind = Trouble::None;
  Layer layer = Layer::Unknown;
  // Why that layer, in our own words.
  std::string reason;
  // The failure in one line. It may hold the user's names and values.
  std::string message;
  std::optional<job::SourceLine> where;
  // The function, the call and the rank. For the user alone.
  std::string call;
  // What to change if the fault is the user's or the machine's. For the user alone.
  std::string mend;
  // Why a replay was of no use. For the user alone.
  std::string details;
  // It was seen to work on the failing call.
  std::optional<Change> workaround;
  // The job's own, to which a workaround's flags are added.
  std::string xlaFlags;
  std::vector<Attempt> tried;
  // What weakens the verdict, and what else was found, in our own words.
  std::vector<std::string> caveats;

  // What a repro must show; and the failing call's graphs with their inputs, which are likelier than the
  // job's.
  std::optional<Failure> failure;
  std::vector<job::RecordedGraph> graphs;
  std::optional<ReplayedFailure> replayed;
};

std::string_view nameOf(Trouble kind);
std::string_view nameOf(Layer layer);

}  // namespace reprokit::bisect
