// One core's state while it runs the programs of a launch, one after another.
#pragma once

#include <array>
#include <map>
#include <set>
#include <tuple>

#include "support/stopwatch.h"
#include "triton/finding.h"
#include "triton/memory.h"
#include "triton/tile.h"

namespace reprokit::triton {

enum class Rounding : uint8_t {
  // Each result to its type.
  AsDeclared,
  // Only what is stored.
  Exact,
  // As another correct GPU might: with approximate functions, and other orders of summing.
  Otherwise,
  // With each approximate result off to the other side.
  Opposite,
};
constexpr std::array kOtherRoundings{Rounding::Otherwise, Rounding::Opposite};

// Ends the running program.
struct Abandoned {};

// What all cores have found. Of the findings of one kind at one line, that of the first program is kept.
struct Observations {
  void merge(const Observations& other);

  std::map<std::tuple<FindingKind, Severity, uint32_t, bool>, Finding> findings;
  // The lines whose reads from outside a tensor have reached memory, each with the line at which they do.
  std::map<uint32_t, uint32_t> strayUses;
  std::set<std::string> doubts;
  // Why some accesses were not checked.
  std::set<std::string> gaps;
  // By line: the alignment, in bytes, of the worst run of neighbouring addresses.
  std::map<uint32_t, int64_t> alignments;
};

class Machine {
 public:
  Machine(const Launch& launch, const Kernel& kernel, Memory& memory, Rounding rounding);

  Tile& operator[](int tile) { return tiles_[tile]; }
  // Programs are numbered along the first axis first.
  Triple programAt(int64_t index) const;
  void runProgram(int64_t index);
  void run(const Steps& steps) {
    for (const Step& step : steps) step(*this);
  }
  // For each turn of a loop.
  void checkTime();
  // The scalar that decides a branch or bounds a loop.
  Lane decide(int tile, uint32_t line);

  // `describe` fills in the message and the access, and is called only if the finding is the first of its
  // sort.
  void report(FindingKind kind, Severity severity, uint32_t line, bool isWrite,
              const std::function<void(Finding&)>& describe);
  // For a marked value that takes effect. `use` is what is done with it, as "stores".
  void reportUse(Mark mark, bool changesResult, uint32_t line, std::string_view use,
                 const std::function<void(Finding&)>& describe = {});
  void doubt(const char* reason);
  // "line 12", with its file if that is not the one of line `from`.
  std::string nameLine(uint32_t line, uint32_t from) const;
  // Rounds the results of a float op as this run does. `error` is how far off a GPU's may be, relatively.
  void round(DType dtype, Lane* lanes, int64_t count, double error = 0) const;

  const Launch& launch;
  const Kernel& kernel;
  Memory& memory;
  const Rounding rounding;
  Stopwatch clock;
  double deadlineSeconds = 0;
  bool measuresAlignment = false;

  Triple program{};
  int64_t programIndex = 0;
  // Elementwise steps compute no more lanes than this.
  int64_t activeLanes = INT64_MAX;
  // Set by a branch; negative after a return.
  int nextBlock = 0;
  Observations observations;
  // Each as large as the largest tile.
  Lane* offsets = nullptr;
  Lane* scratch = nullptr;

 private:
  Pages lanes_;
  Pages marks_;
  std::vector<Tile> tiles_;
  const char* lastDoubt_ = nullptr;
};

}  // namespace reprokit::triton
