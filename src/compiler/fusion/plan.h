// What a device has to do, in order, and on which memory.
#pragma once

#include <variant>
#include <vector>

#include "compiler/fusion/kernel.h"
#include "compiler/prims/function.h"

namespace reprokit::fusion {

struct PlanOptions {
  bool gpu = false;
  bool fuse = true;
  bool matmulLibrary = false;
  bool convolutionLibrary = false;
  // The GPU has the bf16 matrix instructions and asynchronous copies of sm_80.
  bool ampere = false;
  // It is sm_90 itself, whose wider matrix instructions no later GPU has.
  bool hopper = false;
  // The parameters that the graph writes to. The plan may do so too, where that is the same on every run.
  std::vector<int> mutatedParameters;
};

// A position in Plan::buffers.
using BufferId = int32_t;
constexpr BufferId kNoBuffer = -1;
constexpr int64_t kBufferAlignment = 256;

struct Buffer {
  enum class Kind : uint8_t { Parameter, Constant, Temporary, Trap };

  Kind kind;
  TensorType type;
  Tensor constant;
  // A trap's position in Plan::checks; a temporary's byte offset in the arena.
  int64_t offset = 0;
};

struct Launch {
  int kernel;  // in Plan::kernels
  std::vector<BufferId> arguments;
};

// Offsets and strides count elements. One of the two matrix strides is 1.
struct Matrices {
  BufferId buffer = kNoBuffer;
  int64_t offset = 0, batchStride = 0, rowStride = 0, columnStride = 0;
};

// result[batch, rows, columns] = left[batch, rows, depth] right[batch, depth, columns] + bias[columns]
struct Matmul {
  DType operandType, resultType;
  int64_t batch, rows, columns, depth;
  Matrices left, right;
  BufferId bias;
  BufferId result;
};

// Two or three spatial axes. The shapes are those of prims::Op::Convolution; convolutions.h has the three
// forms.
struct Convolution {
  DType dtype;
  Shape inputShape, kernelShape, resultShape;
  prims::Window window;
  BufferId input, kernel, result;
};

struct CopyBuffer {
  BufferId from, to;
};

struct Step;
using Steps = std::vector<Step>;

struct Loop {
  Steps condition;
  BufferId goOn;  // a bool
  Steps body;
};

struct Branch {
  BufferId index;  // an i32
  std::vector<Steps> branches;
};

struct Step {
  std::variant<Launch, Matmul, Convolution, CopyBuffer, Loop, Branch> action;
  // The source nodes that it computes, each once.
  std::vector<std::shared_ptr<const prims::Origin>> origins;
};

struct PlanResult {
  BufferId buffer;
  TensorType type;
  // In elements. It may be the first columns of a wider matrix, or keep the layout that it was computed in.
  Dims strides;
};

struct Plan {
  std::vector<Buffer> buffers;
  // Distinct: repeated layers launch the same ones.
  std::vector<Kernel> kernels;
  Steps steps;
  // Row-major. What a step writes to one does not depend on what was there, so a plan can run again and
  // again.
  std::vector<BufferId> parameters;
  bool writesToParameters = false;
  std::vector<PlanResult> results;
  // The CheckBounds instruction behind each trap buffer.
  std::vector<prims::Instruction> checks;
  int64_t arenaBytes = 0;
};

Plan makePlan(const prims::Function& function, const PlanOptions& options);

// A Loop's condition and body, or a Branch's branches.
std::vector<const Steps*> nestedSteps(const Step& step);
// Visits every step, a Loop or Branch before the steps inside it.
void forEachStep(const Steps& steps, const std::function<void(const Step&)>& visit);

struct BufferUse {
  std::vector<BufferId> read, written;
};
// Of the step itself, not of those inside it.
BufferUse buffersOf(const Step& step, const Plan& plan);

// "kernel_3", "matmul", ...
std::string labelOf(const Step& step);
std::string kernelName(int index);
// Multiplications and additions of a matrix product, convolution or attention; 0 for any other step.
double arithmeticOf(const Step& step, const Plan& plan);
double bytesMovedBy(const Step& step, const Plan& plan);

std::string print(const Plan& plan);

}  // namespace reprokit::fusion
