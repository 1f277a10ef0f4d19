// Warm Python processes that hold the user's PyTorch or JAX. python/supervisor.py is the other end.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/tensor.h"
#include "search/ending.h"
#include "support/embedded.h"
#include "support/json.h"

namespace reprokit::frameworks {

struct WorkerOptions {
  // Empty: the one on PATH.
  std::string python;
  // A shell command that starts its arguments elsewhere, such as "srun --gpus=1".
  std::string launcher;
  int count = 1;
  // For one request.
  double timeoutSeconds = 300;
};

struct WorkerSetup {
  // Python files, which the worker can then import by name.
  std::vector<EmbeddedFolder> modules;
  // The one of them that defines `Engine`. Without one, the worker only runs scripts.
  std::string engine;
  // For Engine.warm_up.
  Json settings = Json::object();
  // The user's modules, to import before the engine, and variables, to set before Python starts.
  std::vector<std::string> imports;
  std::vector<std::pair<std::string, std::string>> environment;
  // For the error when the engine cannot be loaded: "PyTorch", and the versions that are known to work.
  std::string framework;
  std::string knownVersions;
  // Workers on this machine may be forks of the first, with which they then share a folder.
  bool allowsTwins = false;
  // Another worker's, to share; see python/bytecode_cache.py.
  std::string bytecodeFolder;
};

struct WorkerReply {
  // The work ended early if this has "exception", "signal", "exit", "timeout" or "lost". "lost" means that
  // worker after worker was killed from outside, which says nothing about the request.
  Json message;
  std::vector<std::string> blobs;
};

// Of a reply that is not "lost", or of one of a script's "runs". The output is in `errors`.
ProcessResult processEndIn(const Json& reply);
// Nothing if the work ran to its end.
std::optional<Ending> earlyEndIn(const Json& reply);

class WorkerPool {
 public:
  // Starts them, and does not wait for them.
  WorkerPool(WorkerOptions options, WorkerSetup setup);
  ~WorkerPool();

  // "PyTorch 2.10.0"; empty before the first reply.
  std::string frameworkVersion() const;

  // Up to `count` threads may call this at once. A worker that is killed is replaced, and the request is
  // repeated. Throws MachineError if no worker can be started.
  WorkerReply ask(Json request, const std::vector<Tensor>& blobs = {}, double extraSeconds = 0);

  // Has a worker start the Python of a later "fresh" or "script" request like this one, which can then import
  // meanwhile. Behind a launcher it does nothing.
  void prepare(Json request);

  // The same as `ask` for a "script" request, which needs no framework loaded. On this machine it takes no
  // warm worker.
  WorkerReply runScript(Json request, double extraSeconds);

 private:
  struct Worker;
  struct Pool;

  std::unique_ptr<Worker> start(int twins = 0) const;
  std::unique_ptr<WorkerPool> poolForScripts() const;
  // These two need the pool's lock. A worker that ends instead of greeting is replaced, up to a point.
  void admit(std::unique_ptr<Worker> worker);
  void admitNewcomers();
  std::unique_ptr<Worker> takeReady(bool isForFreshRun);

  WorkerOptions options_;
  WorkerSetup setup_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace reprokit::frameworks
