#include "compiler/runtime/executable.h"

#include <algorithm>

#include "compiler/fusion/arena.h"

namespace reprokit::runtime {

using namespace fusion;

Memory upload(Device& device, const Tensor& tensor) {
  Memory memory = device.allocate(allocatedBytes(tensor.type()));
  device.upload(memory.get(), tensor.bytes());
  return memory;
}

Executable::Executable(Device& device, Plan plan, Options options)
    : device_(device),
      plan_(std::move(plan)),
      options_(std::move(options)),
      program_(device.makeProgram(plan_)),
      compiling_(std::async(std::launch::async, [this] { program_->compile(options_.keepText); })) {}

const CompiledPlan& Executable::compiled() {
  try {
    compiling_.get();
  } catch (Error& error) {
    if (error.stage.empty()) error.stage = "llvm";
    throw;
  }
  return *program_;
}

int64_t Executable::workingBytes() const {
  double bytes = options_.separateBuffers ? 0 : static_cast<double>(plan_.arenaBytes);
  for (const Buffer& buffer : plan_.buffers)
    if (buffer.kind == Buffer::Kind::Constant ||
        (buffer.kind == Buffer::Kind::Temporary && options_.separateBuffers))
      bytes += static_cast<double>(allocatedBytes(buffer.type));
  return static_cast<int64_t>(std::min(bytes, 0x1p62));
}

void Executable::allocate(std::vector<Memory> parameters) {
  const Memory arena =
      options_.separateBuffers ? nullptr : device_.allocate(std::max(plan_.arenaBytes, kBufferAlignment));
  if (!plan_.checks.empty()) traps_ = upload(device_, Tensor({DType::I64, {std::ssize(plan_.checks), 2}}));
  for (const Buffer& buffer : plan_.buffers) {
    Memory& memory = memory_.emplace_back();
    if (buffer.kind == Buffer::Kind::Constant) memory = upload(device_, buffer.constant);
    if (buffer.kind == Buffer::Kind::Trap)
      memory = Memory(traps_, traps_.get() + buffer.offset * sizeof(TrapRecord));
    if (buffer.kind == Buffer::Kind::Temporary)
      memory =
          arena ? Memory(arena, arena.get() + buffer.offset) : device_.allocate(allocatedBytes(buffer.type));
  }
  for (size_t i = 0; i < parameters.size(); ++i) memory_[plan_.parameters[i]] = std::move(parameters[i]);
  for (const Memory& memory : memory_) addresses_.push_back(memory.get());
  program_->prepareLibraries();
}

void Executable::load() {
  compiled();
  program_->load();
}

template <class Value>
Value Executable::fetch(BufferId id) {
  Value value{};
  device_.download(reinterpret_cast<std::byte*>(&value), addresses_[id], sizeof value);
  return value;
}

void Executable::start(const Steps& steps) {
  for (const Step& step : steps) start(step);
}

void Executable::start(const Step& step) {
  if (const auto* copy = std::get_if<CopyBuffer>(&step.action)) {
    device_.copy(addresses_[copy->to], addresses_[copy->from], plan_.buffers[copy->to].type.bytes());
  } else if (const auto* loop = std::get_if<Loop>(&step.action)) {
    const Stopwatch clock;
    int64_t passes = 0;
    // After a failed check the values mean nothing, and the loop might never end.
    for (start(loop->condition); fetch<uint8_t>(loop->goOn) != 0 && !failedCheck(); start(loop->condition)) {
      for (const auto& origin : step.origins) options_.loopLimit.check(origin.get(), passes, clock);
      start(loop->body);
      ++passes;
    }
  } else if (const auto* branch = std::get_if<Branch>(&step.action)) {
    start(branch->branches[std::min<size_t>(fetch<uint32_t>(branch->index), branch->branches.size() - 1)]);
  } else {
    program_->start(step, addresses_);
  }
}

std::optional<std::pair<int64_t, TrapRecord>> Executable::failedCheck() {
  if (plan_.checks.empty()) return std::nullopt;
  std::vector<TrapRecord> records(plan_.checks.size());
  device_.download(reinterpret_cast<std::byte*>(records.data()), traps_.get(),
                   std::ssize(records) * int64_t{sizeof(TrapRecord)});
  const auto failed =
      std::ranges::find_if(records, [](const TrapRecord& record) { return record.invertedPosition != 0; });
  if (failed == records.end()) return std::nullopt;
  return std::pair(failed - records.begin(), *failed);
}

void Executable::run() {
  start(plan_.steps);
  device_.wait();
  if (!failedCheck()) return;
  // Threads race for a record's value until its position is settled.
  if (isReplayable()) start(plan_.steps);
  const auto [check, record] = *failedCheck();
  throw prims::boundsError(plan_.checks[check], record.value, static_cast<int64_t>(~record.invertedPosition));
}

Results Executable::results() const {
  std::vector<DeviceTensor> tensors;
  for (const auto& [buffer, type, strides] : plan_.results)
    tensors.push_back({memory_[buffer], type, strides});
  return {device_, std::move(tensors)};
}

bool Executable::isReplayable() const {
  return std::ranges::none_of(plan_.steps, [](const Step& step) {
    return std::holds_alternative<Loop>(step.action) || std::holds_alternative<Branch>(step.action);
  });
}

double Executable::secondsPerRun() {
  return device_.time({[this] { start(plan_.steps); }}, isReplayable())[0];
}

std::vector<double> Executable::secondsPerStep() {
  std::vector<Work> parts;
  for (const Step& step : plan_.steps) parts.emplace_back([this, &step] { start(step); });
  // Taking the time takes time, which a part that does nothing shows.
  parts.emplace_back([] {});
  std::vector<double> seconds = device_.time(parts, isReplayable());
  const double overhead = seconds.back();
  seconds.pop_back();
  for (double& figure : seconds) figure = std::max(figure - overhead, 0.0);
  return seconds;
}

}  // namespace reprokit::runtime
