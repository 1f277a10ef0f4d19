#include "frameworks/workers.h"

#include <re2/re2.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "frameworks/channel.h"
#include "frameworks/python_sources.h"
#include "host/python_layout.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace reprokit::frameworks {
namespace {

constexpr std::string_view kFrameMark = "REPROKIT";
// The supervisor's source comes through standard input, so a remote node needs none of our files.
constexpr const char* kBootstrap =
    "import sys; i = sys.stdin.buffer; SOURCE = i.read(int(i.readline())); exec(SOURCE)";
constexpr int kAttempts = 4;
constexpr double kStartSeconds = 900;
constexpr double kGreetingSeconds = 10;
constexpr std::chrono::milliseconds kPollInterval(5);
// The supervisor keeps the deadline; we give up on it only well after that.
constexpr double kSilenceSeconds = 60;

bool sendFrame(Channel& channel, const Json& message, const std::vector<Tensor>& blobs, double patience) {
  const std::string text = message.dump(false);
  std::string head = fmt::format("{} {}", kFrameMark, text.size());
  for (const Tensor& blob : blobs) head += fmt::format(" {}", blob.bytes().size());
  if (!channel.write(head + "\n" + text, patience)) return false;
  for (const Tensor& blob : blobs)
    if (!channel.write(blob.bytes(), patience)) return false;
  return true;
}

std::optional<WorkerReply> receiveFrame(Channel& channel, double patience) {
  // A launcher may print lines of its own.
  std::optional<std::string> head = channel.readLine(patience);
  while (head && !head->starts_with(fmt::format("{} ", kFrameMark))) head = channel.readLine(patience);
  if (!head) return std::nullopt;

  std::vector<std::string> parts;
  for (const std::string_view word : split(std::string_view(*head).substr(kFrameMark.size() + 1), ' ')) {
    const std::optional<int64_t> size = parseInt(word);
    std::optional<std::string> part = size && *size >= 0 ? channel.read(*size, patience) : std::nullopt;
    if (!part) return std::nullopt;
    parts.push_back(std::move(*part));
  }
  if (parts.empty()) return std::nullopt;
  Json message = Json::parse(parts.front(), Location::inFile("the worker's reply"));
  parts.erase(parts.begin());
  return WorkerReply{std::move(message), std::move(parts)};
}

Json toJson(const WorkerSetup& setup) {
  Json modules = Json::object();
  for (const EmbeddedFolder folder : setup.modules)
    for (const auto& [name, content] : folder) modules.set(std::string(name), content);
  Json environment = Json::object();
  for (const auto& [name, value] : setup.environment) environment.set(name, value);
  return Json::object({{"modules", modules},
                       {"engine", setup.engine},
                       {"bytecode_cache", frameworksPython("bytecode_cache.py")},
                       {"bytecode_folder", setup.bytecodeFolder},
                       {"settings", setup.settings},
                       {"imports", Json::arrayOf(setup.imports)},
                       {"environment", environment}});
}

std::string choosePython(const WorkerOptions& options) {
  // Behind a launcher, only the other machine knows what exists.
  if (!options.launcher.empty()) return options.python.empty() ? "python3" : options.python;
  if (options.python.empty()) {
    if (std::optional<std::string> found = findPython(Host::current())) return *found;
    throw MachineError("there is no Python on PATH", "Name the one that has your framework with --python.");
  }
  if (!findProgram(options.python)) throw InputError({}, "--python {}: no such program", options.python);
  return options.python;
}

MachineError startFailure(const std::string& python, const WorkerSetup& setup, const Json& exception) {
  return {fmt::format("{} cannot load {}{}: {}: {}", python, setup.framework,
                      setup.imports.empty() ? "" : " and " + join(setup.imports, ", "),
                      exception.at("type").asString(), exception.at("message").asString()),
          fmt::format("Name the Python that has {} with --python; {} are known to work. `reprokit envcheck` "
                      "finds what is wrong with an installation.",
                      setup.framework, setup.knownVersions)};
}

// The process that served the request, a compiler that it started, or a script that it ran.
bool wasKilled(const Json& reply) {
  static const RE2 kKilledCompiler(
      "(Killed|Terminated) signal terminated program|unable to execute command: (Killed|Terminated)");
  if (const Json* runs = reply.find("runs")) return std::ranges::any_of(runs->items(), wasKilled);
  if (const Json* exception = reply.find("exception"))
    return RE2::PartialMatch(exception->at("message").asString(), kKilledCompiler);
  const Json* signal = reply.find("signal");
  return signal != nullptr && isKillFromOutside(static_cast<int>(signal->asInt()));
}

}  // namespace

ProcessResult processEndIn(const Json& reply) {
  ProcessResult end{.timedOut = reply.find("timeout") != nullptr, .errors = reply.at("log").asString()};
  if (const Json* signal = reply.find("signal")) end.signal = static_cast<int>(signal->asInt());
  if (const Json* code = reply.find("exit")) end.exitCode = static_cast<int>(code->asInt());
  return end;
}

std::optional<Ending> earlyEndIn(const Json& reply) {
  const ProcessResult end = processEndIn(reply);
  if (const Json* exception = reply.find("exception"))
    return Ending{.label = exception->at("type").asString(),
                  .headline = headlineOf(exception->at("message").asString()),
                  .origin = exception->at("function").asString(),
                  .text = end.errors + exception->at("traceback").asString()};
  if (!end.timedOut && end.signal == 0 && end.exitCode < 0) return std::nullopt;
  return endingOf(end);
}

struct WorkerPool::Worker {
  explicit Worker(const ProcessOptions& process) : channel(process) {}
  explicit Worker(Descriptor socket) : channel(std::move(socket)) {}

  Channel channel;
  Stopwatch age;
  // One more than the number of its predecessors in a row that ended before they were ready.
  int attempt = 1;
  // How many more it was asked to fork.
  int twins = 0;
};

struct WorkerPool::Pool {
  std::mutex mutex;
  // Behind a launcher some may wait in a queue for ever, so no request waits for any one of them.
  std::vector<std::unique_ptr<Worker>> starting;
  std::vector<std::unique_ptr<Worker>> idle;
  int givenUp = 0;
  std::exception_ptr failure;
  std::string version;
  std::string bytecodeFolder;
  // It has the Python of the next fresh run.
  const Worker* prepared = nullptr;
  // It has been prepared for the next script.
  std::unique_ptr<WorkerPool> scripts;
};

WorkerPool::WorkerPool(WorkerOptions options, WorkerSetup setup)
    : options_(std::move(options)), setup_(std::move(setup)), pool_(std::make_unique<Pool>()) {
  options_.python = choosePython(options_);
  const int twins = setup_.allowsTwins && options_.launcher.empty() ? options_.count - 1 : 0;
  for (int i = twins; i < options_.count; ++i) pool_->starting.push_back(start(twins));
}

WorkerPool::~WorkerPool() {
  for (const std::unique_ptr<Worker>& worker : pool_->idle) worker->channel.hangUp();
}

std::string WorkerPool::frameworkVersion() const {
  const std::scoped_lock lock(pool_->mutex);
  return pool_->version;
}

std::unique_ptr<WorkerPool::Worker> WorkerPool::start(int twins) const {
  std::vector<std::string> command{options_.python, "-c", kBootstrap};
  if (!options_.launcher.empty())
    command.insert(command.begin(), {"sh", "-c", options_.launcher + " \"$@\"", "launcher"});
  auto worker = std::make_unique<Worker>(ProcessOptions{
      .command = std::move(command), .environment = {setup_.environment.begin(), setup_.environment.end()}});
  // If these fail, so will the wait for the greeting, which says why.
  const std::string_view supervisor = frameworksPython("supervisor.py");
  worker->channel.write(fmt::format("{}\n{}", supervisor.size(), supervisor), 0);
  sendFrame(worker->channel, toJson(setup_).set("twins", twins), {}, 0);
  worker->twins = twins;
  return worker;
}

void WorkerPool::admit(std::unique_ptr<Worker> worker) {
  const std::optional<WorkerReply> greeting = receiveFrame(worker->channel, kGreetingSeconds);
  if (greeting) {
    if (const Json* exception = greeting->message.find("exception"))
      throw startFailure(options_.python, setup_, *exception);
    pool_->version = greeting->message.at("version").asString();
    pool_->bytecodeFolder = greeting->message.at("bytecode_folder").asString();
    // No socket gets past a wrapper such as `docker exec`.
    std::vector<Descriptor> sockets = worker->channel.takeSockets();
    for (int i = 0; i < worker->twins; ++i)
      pool_->starting.push_back(i < std::ssize(sockets) ? std::make_unique<Worker>(std::move(sockets[i]))
                                                        : start());
    pool_->idle.push_back(std::move(worker));
  } else if (worker->attempt < kAttempts) {
    pool_->starting.emplace_back(start(worker->twins))->attempt = worker->attempt + 1;
  } else if (pool_->givenUp += 1 + worker->twins; pool_->givenUp == options_.count) {
    MachineError error(fmt::format("the worker in {} ended before it was ready", options_.python),
                       "Check --python (3.9 or later) and --launcher; `reprokit envcheck` finds what is "
                       "wrong with an installation.");
    error.detail = worker->channel.errors();
    throw std::move(error);
  }
}

void WorkerPool::admitNewcomers() {
  for (std::unique_ptr<Worker>& worker : std::exchange(pool_->starting, {})) {
    const bool isOverdue = options_.launcher.empty() && worker->age.seconds() > kStartSeconds;
    if (worker->channel.hasSaidOrEnded(kFrameMark) || isOverdue)
      admit(std::move(worker));
    else
      pool_->starting.push_back(std::move(worker));
  }
}

std::unique_ptr<WorkerPool::Worker> WorkerPool::takeReady(bool isForFreshRun) {
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    InterruptGuard::throwIfInterrupted();
    const std::scoped_lock lock(pool_->mutex);
    try {
      if (!pool_->failure) admitNewcomers();
    } catch (const Error&) {
      pool_->failure = std::current_exception();
    }
    if (pool_->failure) std::rethrow_exception(pool_->failure);
    std::vector<std::unique_ptr<Worker>>& idle = pool_->idle;
    if (idle.empty()) continue;
    // The last one used has the warmest child, and is kept for the work that needs one.
    auto chosen = isForFreshRun ? idle.begin() : idle.end() - 1;
    if (isForFreshRun && pool_->prepared != nullptr) {
      chosen = std::ranges::find(idle, pool_->prepared, &std::unique_ptr<Worker>::get);
      if (chosen == idle.end()) continue;
    }
    std::unique_ptr<Worker> worker = std::move(*chosen);
    idle.erase(chosen);
    if (isForFreshRun) pool_->prepared = nullptr;
    return worker;
  }
}

std::unique_ptr<WorkerPool> WorkerPool::poolForScripts() const {
  const std::scoped_lock lock(pool_->mutex);
  if (pool_->scripts) return std::move(pool_->scripts);
  return std::make_unique<WorkerPool>(
      WorkerOptions{.python = options_.python, .timeoutSeconds = options_.timeoutSeconds},
      WorkerSetup{.imports = setup_.imports, .bytecodeFolder = pool_->bytecodeFolder});
}

void WorkerPool::prepare(Json request) {
  if (!options_.launcher.empty()) return;
  request.set("action", "prepare");
  if (request.find("fresh") != nullptr) {
    ask(std::move(request));
    return;
  }
  std::unique_ptr<WorkerPool> scripts = poolForScripts();
  scripts->ask(std::move(request));
  const std::scoped_lock lock(pool_->mutex);
  pool_->scripts = std::move(scripts);
}

WorkerReply WorkerPool::runScript(Json request, double extraSeconds) {
  // One more job might wait in the queue behind our own.
  if (!options_.launcher.empty()) return ask(std::move(request), {}, extraSeconds);
  return poolForScripts()->ask(std::move(request), {}, extraSeconds);
}

WorkerReply WorkerPool::ask(Json request, const std::vector<Tensor>& blobs, double extraSeconds) {
  request.set("timeout", options_.timeoutSeconds + extraSeconds);
  const bool isFresh = request.find("fresh") != nullptr;
  // A fresh run may come after one that fills the caches.
  const double runs = isFresh ? 2 : 1;
  const double patience = runs * (options_.timeoutSeconds + extraSeconds) + kSilenceSeconds;
  // A request that gets worker after worker killed is probably using up their memory.
  for (int killsAtWork = 0; killsAtWork < kAttempts;) {
    std::unique_ptr<Worker> worker = takeReady(isFresh);
    const bool wasAlive = !worker->channel.hasSaidOrEnded(kFrameMark);
    std::optional<WorkerReply> reply = wasAlive && sendFrame(worker->channel, request, blobs, patience)
                                           ? receiveFrame(worker->channel, patience)
                                           : std::nullopt;
    const std::unique_ptr<Worker> dead = reply ? nullptr : std::exchange(worker, start());
    const std::scoped_lock lock(pool_->mutex);
    if (pool_->prepared == dead.get()) pool_->prepared = nullptr;
    if (reply && isFresh && request.at("action") == "prepare") pool_->prepared = worker.get();
    std::vector<std::unique_ptr<Worker>>& queue = reply ? pool_->idle : pool_->starting;
    const auto place = worker.get() == pool_->prepared ? queue.begin() : queue.end();
    queue.insert(place, std::move(worker));
    if (reply && !wasKilled(reply->message)) return std::move(*reply);
    killsAtWork += wasAlive ? 1 : 0;
  }
  return {Json::object({{"lost", true}}), {}};
}

}  // namespace reprokit::frameworks
