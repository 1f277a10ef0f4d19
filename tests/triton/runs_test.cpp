// Neighbouring elements are accessed many at a time. With its lanes reversed, a kernel takes them one by one.
#include <random>

#include "tests/triton/kernels.h"

namespace reprokit::testing {
namespace {

constexpr int kLanes = 64;
constexpr int kElements = 1400;

class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed) : random_(seed) {
    const int stride = pick({0, 48, 64, 64, 64, 200});
    const int start = pick({0, 3, 440});
    for (int i = 0, count = pick({1, 2, 3, 4}); i < count; ++i)
      addAccess(i, stride, start + pick({0, 0, 0, 1, 64}));
  }

  std::string text(bool isReversed) const {
    std::string whole = fmt::format(R"(tt.func public @k(%y: !tt.ptr<f32>) {{
      %pid = tt.get_program_id x : i32
      %pids = tt.splat %pid : i32 -> I
      %up = tt.make_range {{end = {0} : i32, start = 0 : i32}} : I
      %step = arith.constant dense<{1}> : I
      %first = arith.constant dense<{2}> : I
      %steps = arith.muli %up, %step : I
      %lane = arith.addi %first, %steps : I
      %ys = tt.splat %y : !tt.ptr<f32> -> P
      %zeros = arith.constant dense<0.0> : F
      %counting = arith.sitofp %lane : I to F
      {3}tt.return
    }})",
                                    kLanes, isReversed ? -1 : 1, isReversed ? kLanes - 1 : 0, body_);
    for (const auto& [letter, element] : {std::pair{"F", "f32"}, {"I", "i32"}, {"P", "!tt.ptr<f32>"}})
      RE2::GlobalReplace(&whole, fmt::format(R"(\b{}\b)", letter),
                         fmt::format("tensor<{}x{}>", kLanes, element));
    return whole;
  }

 private:
  int pick(const std::vector<int>& choices) { return choices[random_() % choices.size()]; }

  void addAccess(int number, int stride, int start) {
    body_ += fmt::format(R"(%stride{0} = arith.constant dense<{1}> : I
      %start{0} = arith.constant dense<{2}> : I
      %limit{0} = arith.constant dense<{3}> : I
      %row{0} = arith.muli %pids, %stride{0} : I
      %base{0} = arith.addi %row{0}, %start{0} : I
      %at{0} = arith.addi %base{0}, %lane : I
      %to{0} = tt.addptr %ys, %at{0} : P, I
      %mask{0} = arith.cmpi slt, %lane, %limit{0} : I
      )",
                         number, stride, start, pick({64, 64, 48, 41}));
    if (pick({0, 1}) == 0) {
      body_ += fmt::format("%v{0} = tt.load %to{0}, %mask{0}, %zeros : P\n", number);
      values_.push_back(fmt::format("%v{}", number));
    } else {
      body_ +=
          fmt::format("tt.store %to{0}, {1}, %mask{0} : P\n", number, values_[random_() % values_.size()]);
    }
  }

  std::mt19937 random_;
  std::string body_;
  std::vector<std::string> values_{"%zeros", "%counting"};
};

struct Seen {
  bool operator==(const Seen&) const = default;
  bool races = false;
  std::set<std::string> doubts;
  std::string memory;
};

Seen runInOrder(const std::string& text, int warps) {
  std::vector<double> start(kElements);
  for (int i = 0; i < kElements; i += 3) start[i] = i;
  triton::Launch launch = launchOf(text, "4", "_", {floats(start)});
  launch.warps = warps;
  const triton::Run run =
      triton::interpret(launch, triton::loadKernel(*launch.module), {.order = triton::Order::Forwards});
  const triton::Buffer& buffer = run.memory->buffers[0];
  return {!run.observations.findings.empty(), run.observations.doubts,
          std::string(reinterpret_cast<const char*>(buffer.data), buffer.bytes)};
}

TEST_CASE("the order of the lanes changes no result, no race and no doubt") {
  constexpr unsigned kKernels = 600;
  unsigned racing = 0;
  unsigned doubtful = 0;
  for (unsigned seed = 0; seed < kKernels; ++seed) {
    const RandomKernel kernel(seed);
    INFO(kernel.text(false));
    // With four warps, each element of a tile is held by two.
    const int warps = seed % 3 == 0 ? 4 : 1;
    const Seen seen = runInOrder(kernel.text(false), warps);
    REQUIRE(seen == runInOrder(kernel.text(true), warps));
    racing += seen.races ? 1 : 0;
    doubtful += seen.doubts.empty() ? 0 : 1;
  }
  CHECK(racing > kKernels / 10);
  CHECK(racing < kKernels / 2);
  CHECK(doubtful > kKernels / 20);
}

}  // namespace
}  // namespace reprokit::testing
