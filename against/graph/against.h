// The second opinion: the user's framework, our compiler and a float64 reference on the same inputs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/pipeline/compile.h"
#include "frameworks/subject.h"

namespace reprokit::against {

struct AgainstOptions {
  // "eager", "inductor" or "xla"
  std::string framework;
  // The inputs, and where the framework is. Its backend is not read.
  frameworks::SubjectOptions subject;
  // How our own compiler runs. Its inputs are not read.
  CompileOptions ours;
  std::function<void(const std::string&)> onProgress = [](const std::string&) {};
};

inline bool isWrong(const Comparison& comparison) {
  return comparison.verdict == Comparison::Verdict::Mismatch;
}

// An output, or an input as the graph leaves it.
struct ResultCheck {
  std::string name;
  bool isInput = false;
  // -1 for a value that is only compared because a random op reads it.
  int position = -1;
  TensorType type;
  // Each against float64.
  Comparison framework, ours;
  // Eager PyTorch is asked only if Inductor differs.
  std::optional<Comparison> eager;
};

struct ElementValues {
  Dims coordinates;
  std::string actual, rounded, exact;
};

// The first node whose value is wrong.
struct Divergence {
  // Who computes it so: "Inductor", "eager PyTorch", "XLA" or "reprokit".
  std::string side;
  // As the dump has it.
  Node node;
  std::vector<std::string> operands;
  // The loops, branches and submodules that hold it, outermost first. The values are those of a first pass.
  std::vector<std::string> inside;
  std::string explanation;
  // The worst element, and those after it.
  std::vector<ElementValues> elements;
  // The difference disappears when one of these is an output, so the fault needs it fused or left in place.
  std::vector<std::string> hiddenBy;
  // Whether the op is right in a graph of its own; nothing if that could not be tried.
  std::optional<bool> isRightAlone;
  // The op has several right results if keys tie or indices repeat.
  bool dependsOnOrder = false;
  // The wrong value is the right one for the operands that it was given, which differ only by rounding.
  bool amplifiesRounding = false;
};

struct AgainstResult {
  enum class Verdict : uint8_t {
    Agree,
    NothingShown,  // no result holds values to compare
    Rounding,      // they differ, and another correct way to round explains it
    FrameworkWrong,
    ReprokitWrong,
    Disputed,  // eager PyTorch and Inductor both differ from the reference
    FrameworkFails,
  };

  bool isFine() const { return verdict <= Verdict::Rounding; }

  Verdict verdict = Verdict::Agree;
  // "Inductor", and "PyTorch 2.10.0".
  std::string framework, version;
  // For FrameworkFails.
  std::string failure;
  std::vector<ResultCheck> results;
  std::optional<Divergence> divergence;
  // Of the framework.
  int64_t runs = 0;
  std::vector<std::string> notes;
  std::vector<std::string> caveats;
};

// Throws InputError if the framework is not the graph's, and MachineError if it cannot be started.
AgainstResult ask(const Graph& graph, const AgainstOptions& options);

// For a graph that launches the user's Triton kernels: the rest of it, with what the interpreter gives for
// them as further inputs, and their operands as further outputs. The user's Triton makes their IR.
Program withKernelResults(const Graph& graph, AgainstOptions options);

}  // namespace reprokit::against
