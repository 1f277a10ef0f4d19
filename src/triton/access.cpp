#include "triton/access.h"

#include <cstring>

#include "triton/bounds.h"

namespace reprokit::triton {
namespace {

constexpr int64_t kThreadsPerWarp = 32;
// So many lanes are taken at once, where their elements are neighbours in memory.
constexpr int64_t kRun = 16;

// Calls `work` with a number as wide as the dtype.
template <class Work>
void withWord(DType dtype, const Work& work) {
  switch (byteWidth(dtype)) {
    case 1: return work(uint8_t{});
    case 2: return work(uint16_t{});
    case 4: return work(uint32_t{});
    default: return work(uint64_t{});
  }
}

template <class Word>
Word wordAt(const std::byte* data, int64_t offset) {
  Word word;
  std::memcpy(&word, data + offset, sizeof word);
  return word;
}

// Offers each run to `takeRun`, by its first lane. `takeLane` gets the active lanes that are left over.
// Only what is inlined gets the wider vectors.
template <class Word, class TakeRun, class TakeLane>
void forEachLane(const Lane* offsets, int64_t count, TakeRun takeRun, TakeLane takeLane) {
  vectorised([=] {
    for (int64_t first = 0; first < count; first += kRun) {
      if (first + kRun <= count) {
        Lane strays = 0;
        Lane skipped = kSkipped;
        for (int64_t k = 0; k < kRun; ++k) {
          strays |= (offsets[first + k] - k * int64_t{sizeof(Word)}) ^ offsets[first];
          skipped &= offsets[first + k];
        }
        if (skipped == kSkipped || (strays == 0 && offsets[first] != kSkipped && takeRun(first))) continue;
      }
      for (int64_t i = first; i < std::min(count, first + kRun); ++i)
        if (offsets[i] != kSkipped) takeLane(i);
    }
  });
}

uint64_t bitsOf(Touch touch) { return std::bit_cast<uint64_t>(touch); }

// Stands in for data that we lack, so that writes of different values can still be told from equal ones.
Lane madeUp(DType dtype, int argument, int64_t offset) {
  const uint64_t bits = scrambled(baseOf(argument) + offset) >> 57;
  return isFloat(dtype) ? laneOf(static_cast<double>(bits) / 32 - 2) : wrapTo(dtype, static_cast<Lane>(bits));
}

// One access to a buffer that the kernel may write. Without atomics, programs run in no order, so two of them
// race if one changes what the other touches.
class Toucher {
 public:
  Toucher(Machine& machine, const Access& access, int argument)
      : buffer(machine.memory.buffers[machine.launch.arguments[argument].storage]),
        m_(machine),
        lock_(buffer, machine.memory.stripesInUse),
        argument_(argument),
        line_(access.line),
        units_(byteWidth(access.dtype) >> buffer.unitBits),
        isReplicated_(access.pointers.size < machine.launch.warps * kThreadsPerWarp &&
                      machine.launch.warps > 1),
        own_{static_cast<uint32_t>(machine.programIndex), 0, line_ <= Touch::kMostLines ? line_ : 0, 0} {}

  // Must come before the element is read. Returns whether its value is known.
  bool enter(int64_t offset) {
    lock_.moveTo(offset);
    const uint32_t flags = buffer.touchAt(offset).flags;
    return (flags & Touch::kUnknownValue) == 0 && (buffer.hasValues || (flags & Touch::kWritten) != 0);
  }

  // The same for a run, which `noteRun` can take only if its values are known and it has no race to look for.
  [[gnu::always_inline]] bool enterRun(int64_t offset, int64_t lane) {
    if (units_ != 1 || !buffer.hasValues ||
        buffer.stripeOf(offset) != buffer.stripeOf(offset + ((kRun - 1) << buffer.unitBits)))
      return false;
    lock_.moveTo(offset);
    const Touch* const touches = &buffer.touchAt(offset);
    const uint64_t telling = m_.kernel.synchronises ? bitsOf({.flags = Touch::kUnknownValue})
                                                    : ~bitsOf({.line = Touch::kMostLines});
    const uint64_t ownRead = isReplicated_ ? 0 : touchOf(lane, Touch::kRead) & telling;
    uint64_t others = 0;
    for (int64_t k = 0; k < kRun; ++k) {
      const uint64_t old = bitsOf(touches[k]) & telling;
      others |= old == ownRead + k * bitsOf({.lane = 1}) ? 0 : old;
    }
    return others == 0;
  }

  // `flagsAt` takes a position in the run.
  [[gnu::always_inline]] void noteRun(int64_t offset, int64_t lane, const auto& flagsAt) const {
    std::array<uint64_t, kRun> touches{};
    for (int64_t k = 0; k < kRun; ++k)
      touches[k] = touchOf(lane, 0) + k * bitsOf({.lane = 1}) + flagsAt(k) * bitsOf({.flags = 1});
    std::memcpy(&buffer.touchAt(offset), touches.data(), sizeof touches);
  }

  [[gnu::noinline]] void note(int64_t offset, int64_t lane, uint32_t flags) {
    const auto mine = std::bit_cast<Touch>(touchOf(lane, flags));
    Touch* const first = &buffer.touchAt(offset);
    for (Touch* touch = first; touch != first + units_; ++touch) {
      // Outputs are touched once, and what is changed in place is read and then written by one lane.
      const bool isPlain = touch->flags == 0 || (touch->flags == Touch::kRead && !isReplicated_ &&
                                                 touch->program == mine.program && touch->lane == mine.lane);
      *touch = isPlain ? mine : combined(*touch, mine, offset);
    }
  }

  const Buffer& buffer;

 private:
  uint64_t touchOf(int64_t lane, uint32_t flags) const {
    return bitsOf(own_) | bitsOf({.flags = flags, .lane = static_cast<uint32_t>(lane & Touch::kLaneMask)});
  }

  Touch combined(Touch old, Touch mine, int64_t offset) {
    const bool isOthers = old.program != mine.program;
    const bool isShared = isOthers || (old.flags & Touch::kShared) != 0;
    const bool bothAtomic = (old.flags & mine.flags & Touch::kAtomic) != 0;
    const bool bothPlainWrites =
        (old.flags & mine.flags & Touch::kWritten) != 0 && ((old.flags | mine.flags) & Touch::kAtomic) == 0;
    const bool changes = (mine.flags & Touch::kChanged) != 0;
    const bool seesChange = (old.flags & Touch::kChanged) != 0 && !bothPlainWrites;
    if (!bothAtomic && ((isShared && changes) || (isOthers && seesChange))) {
      reportRace(old, mine, offset);
    } else if (!bothAtomic && (changes || seesChange) && (old.lane != mine.lane || isReplicated_)) {
      m_.doubt("threads of one program touch the same element, which needs a barrier");
    }
    const bool writes = (mine.flags & Touch::kWritten) != 0;
    Touch kept = writes && (changes || (old.flags & Touch::kChanged) == 0) ? mine : old;
    // Programs that write the same value may each read it back.
    if (isOthers && bothPlainWrites && !changes) kept.flags &= ~Touch::kChanged;
    kept.flags |= (isShared ? Touch::kShared : 0) | (mine.flags & Touch::kUnknownValue);
    return kept;
  }

  void reportRace(Touch old, Touch mine, int64_t offset) {
    if (m_.kernel.synchronises || std::exchange(hasRaced_, true)) return;
    // Reading before an atomic op, to see whether it is needed, is an idiom.
    const bool isIdiom =
        ((old.flags | mine.flags) & Touch::kAtomic) != 0 && (old.flags & mine.flags & Touch::kWritten) == 0;
    const bool isMineNamed = (mine.flags & Touch::kWritten) != 0;
    const Touch writer = isMineNamed ? mine : old;
    const Touch other = isMineNamed ? old : mine;
    m_.report(
        FindingKind::Race, isIdiom ? Severity::Suspicious : Severity::Unsound, isMineNamed ? line_ : old.line,
        true, [&](Finding& finding) {
          nameElement(m_, argument_, offset, finding);
          finding.program = m_.programAt(writer.program);
          finding.message = fmt::format(
              "{} writes element {} of {}, {} {} {} at {}", describeProgram(finding.program),
              *finding.element, finding.argument, (other.flags & Touch::kWritten) != 0 ? "to which" : "which",
              old.program != mine.program ? describeProgram(m_.programAt(other.program)) : "another program",
              (other.flags & Touch::kWritten) != 0 ? "writes another value" : "reads",
              m_.nameLine(other.line, writer.line));
        });
  }

  Machine& m_;
  StripeLock lock_;
  const int argument_;
  const uint32_t line_;
  const int64_t units_;
  // Several warps hold each element of a small tile.
  const bool isReplicated_;
  const Touch own_;
  bool hasRaced_ = false;
};

uint32_t flagsOfWrite(bool changes, Mark mark) {
  return Touch::kWritten | (changes ? Touch::kChanged : 0) |
         ((mark & (kUnknown | kStray)) != 0 ? Touch::kUnknownValue : 0);
}

void reportStoredMarks(Machine& m, const Access& access, const Tile& values, int argument) {
  Mark lastReported = 0;
  for (int64_t i = 0; values.isMarked && i < values.size; ++i) {
    if (m.offsets[i] == kSkipped || values.marks[i] < kZeroAssumed) continue;
    const bool isZero = (isFloat(access.dtype) ? values.lanes[i] << 1 : values.lanes[i]) == 0;
    const Mark mark = isZero ? excused(values.marks[i]) : values.marks[i];
    if (std::exchange(lastReported, mark) != mark)
      m.reportUse(mark, true, access.line, "stores",
                  [&](Finding& finding) { nameElement(m, argument, m.offsets[i], finding); });
  }
}

void fillMaskedOff(const Access& access, const Tile* other, Tile& result) {
  if (access.mask == nullptr) return;
  const Lane* mask = access.mask->lanes;
  for (int64_t i = std::find(mask, mask + result.size, 0) - mask; i < result.size; ++i) {
    if (mask[i] != 0) continue;
    result.lanes[i] = other != nullptr ? other->lanes[i] : 0;
    if (const Mark mark = other != nullptr ? other->markAt(i) : kMaskedOff | access.line)
      result.addMark(i, mark);
  }
}

}  // namespace

void load(Machine& m, const Access& access, const Tile* other, Tile& result) {
  const int64_t count = result.size;
  const Lane* const offsets = m.offsets;
  Lane* const lanes = result.lanes;
  std::vector<std::pair<int64_t, Lane>> guesses;
  result.isMarked = false;
  result.origin = kNoOrigin;
  std::fill_n(lanes, count, 0);
  resolve(m, access, &result, [&](int argument) {
    withWord(access.dtype, [&]<class Word>(Word) {
      Toucher toucher(m, access, argument);
      const Buffer& buffer = toucher.buffer;
      const std::byte* const data = buffer.data;
      const bool isFixed = !buffer.isWritable && buffer.hasValues;
      // Only a race needs to know of reads, and none is looked for where programs take turns.
      const bool notes = buffer.isWritable && !m.kernel.synchronises;
      const auto takeRun = [=, &toucher](int64_t first) __attribute__((always_inline)) {
        const int64_t offset = offsets[first];
        if (!isFixed && !toucher.enterRun(offset, first)) return false;
        const auto words = wordAt<std::array<Word, kRun>>(data, offset);
        std::ranges::copy(words, lanes + first);
        if (notes) toucher.noteRun(offset, first, [](int64_t) { return Touch::kRead; });
        return true;
      };
      forEachLane<Word>(offsets, count, takeRun, [=, &access, &toucher, &guesses](int64_t i) {
        if (isFixed || (toucher.buffer.isWritable && toucher.enter(offsets[i])))
          lanes[i] = static_cast<Lane>(wordAt<Word>(data, offsets[i]));
        else
          guesses.emplace_back(i, madeUp(access.dtype, argument, offsets[i]));
        if (notes) toucher.note(offsets[i], i, Touch::kRead);
      });
    });
  });
  decodeLanes(access.dtype, lanes, count);
  for (const auto& [lane, guess] : guesses) {
    lanes[lane] = guess;
    result.addMark(lane, kUnknown);
  }
  fillMaskedOff(access, other, result);
}

void store(Machine& m, const Access& access, const Tile& values) {
  const int64_t count = values.size;
  const Lane* const offsets = m.offsets;
  Lane* const encoded = m.scratch;
  std::copy_n(values.lanes, count, encoded);
  encodeLanes(access.dtype, encoded, count);
  resolve(m, access, nullptr, [&](int argument) {
    reportStoredMarks(m, access, values, argument);
    withWord(access.dtype, [&]<class Word>(Word) {
      Toucher toucher(m, access, argument);
      if (!toucher.buffer.isWritable) return;
      auto* const data = toucher.buffer.copy.as<std::byte>();
      const auto takeRun = [=, &toucher, &values](int64_t first) __attribute__((always_inline)) {
        const int64_t offset = offsets[first];
        Mark marks = 0;
        for (int64_t k = 0; values.isMarked && k < kRun; ++k) marks |= values.marks[first + k];
        if (marks != 0 || !toucher.enterRun(offset, first)) return false;
        const auto old = wordAt<std::array<Word, kRun>>(data, offset);
        std::array<Word, kRun> words{};
        for (int64_t k = 0; k < kRun; ++k) words[k] = static_cast<Word>(encoded[first + k]);
        toucher.noteRun(offset, first, [&](int64_t k) { return flagsOfWrite(old[k] != words[k], 0); });
        std::memcpy(data + offset, words.data(), sizeof words);
        return true;
      };
      forEachLane<Word>(offsets, count, takeRun, [=, &toucher, &values](int64_t i) {
        toucher.enter(offsets[i]);
        const auto word = static_cast<Word>(encoded[i]);
        toucher.note(offsets[i], i, flagsOfWrite(wordAt<Word>(data, offsets[i]) != word, values.markAt(i)));
        std::memcpy(data + offsets[i], &word, sizeof word);
      });
    });
  });
}

void modify(Machine& m, const Access& access, const Tile& operand,
            const std::function<Lane(Lane, int64_t)>& update, Tile& result) {
  const size_t width = byteWidth(access.dtype);
  std::fill_n(result.lanes, result.size, 0);
  std::fill_n(result.marks, result.size, kUnknown);
  result.isMarked = true;
  resolve(m, access, nullptr, [&](int argument) {
    reportStoredMarks(m, access, operand, argument);
    Toucher toucher(m, access, argument);
    for (int64_t i = 0; i < result.size && toucher.buffer.isWritable; ++i) {
      if (m.offsets[i] == kSkipped) continue;
      if (toucher.enter(m.offsets[i])) result.marks[i] = 0;
      std::byte* const element = toucher.buffer.copy.as<std::byte>() + m.offsets[i];
      std::memcpy(&result.lanes[i], element, width);
      const Lane oldBits = result.lanes[i];
      decodeLanes(access.dtype, &result.lanes[i], 1);
      Lane updated = update(result.lanes[i], i);
      encodeLanes(access.dtype, &updated, 1);
      std::memcpy(element, &updated, width);
      toucher.note(m.offsets[i], i,
                   Touch::kAtomic | flagsOfWrite(updated != oldBits, result.marks[i] | operand.markAt(i)));
    }
  });
}

}  // namespace reprokit::triton
