#include "minifier/idle_room.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <thread>

#include "graph/tensor.h"
#include "support/files.h"
#include "support/text.h"

namespace reprokit::minifier {
namespace {

constexpr std::chrono::milliseconds kWatchedTime(80);
// Of more checks at once, the later ones are nearly always in vain.
constexpr int kMostJobs = 4;
// A worker with its C++ compiler, and the copies and intermediate values of a check.
constexpr int64_t kBytesOfWorker = int64_t{2} << 30;
constexpr int64_t kBytesPerInputByte = 16;

// The numbers on the line that starts with `label`.
std::vector<int64_t> numbersOf(std::string_view text, const std::string& label) {
  std::vector<int64_t> numbers;
  for (const std::string_view line : splitLines(text)) {
    if (!line.starts_with(label + " ")) continue;
    std::istringstream words{std::string(line.substr(label.size()))};
    for (int64_t number = 0; words >> number;) numbers.push_back(number);
  }
  return numbers;
}

std::string contentOf(const std::string& path) { return readFileIfPresent(path).value_or(""); }

}  // namespace

int idleCoresBetween(std::string_view before, std::string_view after, const std::vector<int>& cores) {
  // The ticks of user, nice, system, idle, iowait, irq and softirq.
  constexpr size_t kColumns = 7;
  double idle = 0;
  for (const int core : cores) {
    const std::vector<int64_t> first = numbersOf(before, fmt::format("cpu{}", core));
    const std::vector<int64_t> last = numbersOf(after, fmt::format("cpu{}", core));
    double all = 0;
    double busy = 0;
    for (size_t i = 0; i < std::min({first.size(), last.size(), kColumns}); ++i) {
      const auto ticks = static_cast<double>(last[i] - first[i]);
      all += ticks;
      busy += i == 3 || i == 4 ? 0 : ticks;
    }
    // Some sandboxes count nothing.
    idle += all > 0 ? 1 - busy / all : 1;
  }
  return static_cast<int>(std::lround(idle));
}

IdleRoom measureIdleRoom() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  const std::string before = contentOf("/proc/stat");
  std::this_thread::sleep_for(kWatchedTime);
  IdleRoom room{idleCoresBetween(before, contentOf("/proc/stat"), cores), availableHostMemory()};
  // A container's limit.
  if (const std::vector<int64_t> quota = numbersOf("quota " + contentOf("/sys/fs/cgroup/cpu.max"), "quota");
      quota.size() == 2 && quota[1] > 0)
    room.cores = static_cast<int>(std::min<int64_t>(room.cores, quota[0] / quota[1]));
  return room;
}

int jobsThatFit(const IdleRoom& room, int64_t inputBytes) {
  const int64_t byMemory = room.memoryBytes / (kBytesOfWorker + kBytesPerInputByte * inputBytes);
  return static_cast<int>(std::clamp<int64_t>(std::min<int64_t>(room.cores, byMemory), 1, kMostJobs));
}

}  // namespace reprokit::minifier
