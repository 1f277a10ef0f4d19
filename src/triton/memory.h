// The memory of a launch, shared by all cores, with a record of which program has touched what.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "triton/kernel.h"
#include "triton/launch.h"

namespace reprokit::triton {

// Each argument has a range of addresses to itself, so far from the others that no offset leads there.
constexpr int kAddressBits = 52;
constexpr int kMostArguments = 2000;
inline int64_t baseOf(int argument) { return int64_t{argument + 1} << kAddressBits; }

// Zeros that take up memory only once they are touched.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t bytes);
  template <class Item>
  Item* as() const {
    return static_cast<Item*>(mapping_.get());
  }

 private:
  std::shared_ptr<void> mapping_;
};

// What has happened to one unit of memory.
struct Touch {
  enum Flag : uint8_t {
    kRead = 1,
    kWritten = 2,
    // The write has changed its value.
    kChanged = 4,
    kAtomic = 8,
    // A program other than `program` has touched it too.
    kShared = 16,
    kUnknownValue = 32,
  };
  static constexpr uint32_t kMostLines = (1 << 12) - 1;
  static constexpr uint32_t kLaneMask = (1 << 14) - 1;

  uint32_t program;
  uint32_t flags : 6;
  uint32_t line : 12;
  uint32_t lane : 14;
};

struct Buffer {
  // So many touches share a lock, and fill one page.
  static constexpr int kStripeBits = 9;

  Touch& touchAt(int64_t offset) const { return touches.as<Touch>()[offset >> unitBits]; }
  int64_t stripeOf(int64_t offset) const { return offset >> (unitBits + kStripeBits); }

  int64_t bytes = 0;
  const std::byte* data = nullptr;
  bool hasValues = false;
  // The rest is only for a buffer that the kernel may write, whose data is `copy`.
  bool isWritable = false;
  int unitBits = 3;
  Pages copy;
  Pages touches;
  Pages locks;
};

// Holds the lock of one stripe of a buffer at a time.
class StripeLock {
 public:
  StripeLock(const Buffer& buffer, std::atomic<int64_t>& stripesInUse)
      : buffer_(buffer), stripesInUse_(stripesInUse) {}
  ~StripeLock() { release(); }
  StripeLock(const StripeLock&) = delete;
  StripeLock& operator=(const StripeLock&) = delete;

  void moveTo(int64_t offset) {
    if (const int64_t stripe = buffer_.stripeOf(offset); stripe != held_) acquire(stripe);
  }

 private:
  void acquire(int64_t stripe);
  void release();

  const Buffer& buffer_;
  std::atomic<int64_t>& stripesInUse_;
  int64_t held_ = -1;
};

// The bytes of a storage that belong to one tensor.
class View {
 public:
  View() = default;
  explicit View(const LaunchArgument& tensor);

  bool isDense() const { return axes_.empty(); }
  // Past the end of the run of the tensor's bytes that `offset` lies in; `offset` itself if it lies in none.
  int64_t endOfRun(int64_t offset) const;

  int64_t begin = 0;
  int64_t end = 0;

 private:
  struct Axis {
    int64_t stride;
    int64_t size;
  };
  // Those that leave gaps, the widest first.
  std::vector<Axis> axes_;
  int64_t runBytes_ = 0;
};

struct Memory {
  Memory(const Launch& launch, const Kernel& kernel);

  std::vector<Buffer> buffers;
  // By argument.
  std::vector<View> views;
  std::atomic<int64_t> stripesInUse = 0;
};

}  // namespace reprokit::triton
