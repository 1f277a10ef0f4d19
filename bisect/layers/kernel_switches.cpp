#include "bisect/layers/kernel_switches.h"

#include <bit>

#include "support/regex.h"
#include "support/text.h"

namespace reprokit::bisect {
namespace {

// An optimisation that Triton can do without, and the op that it rewrites.
struct Pass {
  const char* name;
  const char* op;
};
constexpr std::array kNarrowPasses{Pass{"optimize_thread_locality", "tt.reduce"},
                                   Pass{"optimize_dot_operands", "tt.dot"},
                                   Pass{"combine_tensor_select_and_if", "scf.if"}};
// Without these a kernel is much slower.
constexpr std::array kWidePasses{Pass{"accelerate_matmul", "tt.dot"}, Pass{"coalesce", ""},
                                 Pass{"remove_layout_conversions", ""}};

class Switches {
 public:
  Switches(const job::CapturedLaunch& launch, const ttir::Module* module)
      : launch_(launch), module_(module) {}

  std::vector<KernelSwitch> list() && {
    addOption("num_stages", 1, "scf.for");
    for (const Pass& pass : kNarrowPasses) addPass(pass);
    for (const int warps : {4, 8, 16, 32, 2, 1})
      if (warps != launch_.warps) addOption("num_warps", warps, "");
    addBlockSizes();
    add("Without assuming alignment", "",
        {.text =
             "Name all parameters in do_not_specialize_on_alignment, in the @triton.jit of " + launch_.kernel,
         .publicText = "Name all parameters in do_not_specialize_on_alignment, in the kernel's @triton.jit",
         .edit = Json::object({{"unaligned", true}})});
    addVariable("DISABLE_MMA_V3", "tt.dot");
    addVariable("DISABLE_LLVM_OPT", "");
    addVariable("DISABLE_PTXAS_OPT", "");
    for (const Pass& pass : kWidePasses) addPass(pass);
    return std::move(switches_);
  }

 private:
  void add(std::string what, std::string_view op, Change change) {
    if (!op.empty() && module_ != nullptr) {
      const std::optional<Location> found = triton::findOp(*module_, op);
      if (!found) return;
      change.line = sourceLineOf(found);
    }
    switches_.push_back({std::move(what), std::move(change)});
  }

  void addOption(const char* name, int value, std::string_view op) {
    const std::string option = fmt::format("{}={}", name, value);
    add(option, op,
        {.text = fmt::format("Pass {} to the launch of {}", option, launch_.kernel),
         .publicText = fmt::format("Pass {} to the kernel's launch", option),
         .edit = Json::object({{"options", Json::object({{name, value}})}})});
  }

  void addBlockSizes() {
    static const Regex kName("(?i:block|tile|chunk)|^B[A-Z]$");
    for (const auto& [name, size] : launch_.constants) {
      if (size < 2 || !std::has_single_bit(static_cast<uint64_t>(size)) || !RE2::PartialMatch(name, kName))
        continue;
      // The recorder sees the grid's sizes, and not how they follow from the block's.
      for (const int64_t other : {size / 2, size * 2})
        for (int64_t axis = 0; axis <= std::ssize(launch_.grid) && !launch_.grid.empty(); ++axis)
          addBlockSize(name, size, other, axis);
    }
  }

  // With an axis past the last, the grid stays.
  void addBlockSize(const std::string& name, int64_t size, int64_t other, int64_t axis) {
    const char* how = other < size ? "Halve" : "Double";
    const std::string grid =
        axis == std::ssize(launch_.grid)
            ? ""
            : fmt::format(", with {} as many programs on axis {}", other < size ? "twice" : "half", axis);
    const Json resized = Json::object({{"name", name}, {"from", size}, {"to", other}, {"axis", axis}});
    switches_.push_back(
        {"Halving or doubling a block size",
         {.text = fmt::format("Pass {}={} to the launch of {}{}", name, other, launch_.kernel, grid),
          .publicText = fmt::format("{} a block size of {}{}", how, size, grid),
          .edit = Json::object({{"resized", resized}})},
         true});
  }

  void addSetting(std::string what, std::string_view op, const std::string& python) {
    add(std::move(what), op, {.text = "Run this first: " + python, .python = python});
  }

  void addVariable(const char* name, std::string_view op) {
    addSetting(fmt::format("{}=1", name), op, fmt::format("import os; os.environ['{}'] = '1'", name));
  }

  // Triton's cache would give the kernel that was compiled with the pass, if there is one.
  void addPass(const Pass& pass) {
    const bool isCached = launch_.state == job::CapturedLaunch::State::Faulted ||
                          launch_.state == job::CapturedLaunch::State::Ran;
    addSetting(
        fmt::format("Without the pass {}", pass.name), pass.op,
        fmt::format("{}from triton._C.libtriton import passes; passes.ttgpuir.add_{} = lambda *_: None",
                    isCached ? "import os; os.environ['TRITON_ALWAYS_COMPILE'] = '1'; " : "", pass.name));
  }

  const job::CapturedLaunch& launch_;
  const ttir::Module* module_;
  std::vector<KernelSwitch> switches_;
};

}  // namespace

std::vector<KernelSwitch> switchesFor(const job::CapturedLaunch& launch, const ttir::Module* module) {
  return Switches(launch, module).list();
}

std::vector<KernelSwitch> switchesForAllKernels() {
  std::vector<KernelSwitch> switches = switchesFor({.state = job::CapturedLaunch::State::Started}, nullptr);
  std::erase_if(switches, [](const KernelSwitch& each) { return each.change.python.empty(); });
  return switches;
}

std::optional<job::SourceLine> findOverwideAccess(const triton::Examination& examination,
                                                  std::string_view ptx) {
  static const Regex kPart(R"(\.loc\s+\d+\s+(\d+)|\b(?:ld|st)\.global\S*?(?:\.v(\d))?\.[a-z](\d+)\s)");
  const auto alignments = examination.alignments();
  re2::StringPiece rest = ptx;
  int64_t current = 0;
  for (std::string line, count, bits; RE2::FindAndConsume(&rest, kPart, &line, &count, &bits);) {
    current = parseInt(line).value_or(current);
    const int64_t bytes = parseInt(count).value_or(1) * parseInt(bits).value_or(0) / 8;
    for (const auto& [location, allowed] : alignments)
      if (location.line == current && bytes > allowed) return sourceLineOf(location);
  }
  return std::nullopt;
}

std::optional<job::SourceLine> sourceLineOf(const std::optional<Location>& location) {
  if (!location || location->file.str().ends_with(".ttir")) return std::nullopt;
  return job::SourceLine{location->file.str(), location->line};
}

}  // namespace reprokit::bisect
