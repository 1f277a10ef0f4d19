// The requests that a worker serves. python/supervisor.py and the engines beside it are the other end.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frameworks/graph_failure.h"
#include "frameworks/switches.h"
#include "frameworks/target.h"
#include "frameworks/workers.h"
#include "program/evaluator.h"
#include "support/process.h"

namespace reprokit::frameworks {

// The reply, or the way in which the work ended early.
template <class Reply>
using OrOutcome = std::variant<Reply, Outcome>;

struct Execution {
  // The outputs, and after them PyTorch's inputs; undefined for what is no tensor.
  std::vector<Tensor> tensors;
  // From a framework that judges in the worker, instead of the tensors.
  std::vector<WrongResult> wrong;
  bool onGpu = false;
};

// Of one of the user's Triton kernels, in an eager run.
struct KernelLaunch {
  // What the graph passes, as the worker describes it.
  std::string operands;
  // Empty if Triton was not asked to launch anything.
  std::string ir;
  Dims grid;
  int64_t warps = 0;
  // For each parameter of the IR.
  std::vector<std::string> names;
  std::vector<Type> types;
};

// How a check departs from the target.
struct Variation {
  Switches turnedOff;
  // The run is in a fresh Python, with the framework's caches, and this applied as the user would apply it.
  std::optional<Switch> freshWith;
  // A run without the switch first leaves this program in those caches, and with the switch it must pass too.
  const Program* cached = nullptr;
  // The check passes as soon as the compiler begins to build kernels. No values can be judged then.
  bool untilBuild = false;
  // Inductor gets the graph from torch.compile.
  bool throughDynamo = false;
};

// As many threads as there are workers may call this at once. As an Evaluator it is the framework's eager
// run, which knows every op that the user's compiler does.
class FrameworkClient : public Evaluator {
 public:
  // Starts the workers, and does not wait for them. A failure with `match` in its text is marked so.
  FrameworkClient(WorkerOptions options, Target target, std::string match);

  const Target& target() const { return target_; }
  const std::string& match() const { return match_; }
  // "PyTorch 2.10.0"; empty before the first reply.
  std::string version() const { return workers_.frameworkVersion(); }

  // Throws a clear error unless the device, the backend and the framework's private interfaces exist. Drops
  // the settings that this version does not have, with a note.
  void requireFit(Program& program);
  // In the order of an eager run.
  std::vector<KernelLaunch> listKernelLaunches(const Program& program);
  // From now on, a program that gives a kernel other operands than these launches do is invalid.
  void fixKernelOperands(const std::vector<KernelLaunch>& launches);

  std::optional<std::string> assignTypes(Program& program) override;
  std::vector<std::optional<Sample>> sample(const Program& program,
                                            const std::vector<NodeId>& nodes) override;

  OrOutcome<Execution> execute(const Program& program, bool compiled);
  // A compiled run. A framework that can runs it eagerly first, and compares the two.
  OrOutcome<Execution> check(const Program& program, const Variation& variation, bool judgeValues);

  // The options that this jaxlib has, and the HLO passes that change the program.
  Switches listXlaSwitches(const Program& program);

  // Its run, and its run with --no-compile: each in a fresh Python and an empty folder, without the target's
  // variables. Nothing if the worker was lost.
  std::vector<ProcessResult> runRepro(const std::string& script);

  // Starts the Pythons of the next repro and the next fresh run now, so that they can import meanwhile.
  void prepareFreshRuns();

  // Whether checks may give the C++ compiler several kernels in one file, which is faster, but could hide a
  // bug of that compiler's.
  void buildInBatches(bool isAllowed) { buildsInBatches_ = isAllowed; }

 private:
  OrOutcome<WorkerReply> ask(std::string_view action, const Program& program, const Json& details,
                             const Variation& variation = {});

  Target target_;
  WorkerPool workers_;
  std::string match_;
  Json kernelOperands_;
  std::atomic<bool> buildsInBatches_ = false;
};

}  // namespace reprokit::frameworks
