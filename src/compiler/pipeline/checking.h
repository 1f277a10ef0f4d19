// The runs that a result is judged by, and the judging.
#pragma once

#include <functional>
#include <future>

#include "compiler/lowering/lower.h"
#include "compiler/pipeline/compile.h"
#include "compiler/prims/loop_limit.h"
#include "compiler/runtime/results.h"

namespace reprokit {

// The function's results in the source's dtypes, at their places: the outputs by position, then the inputs by
// position, then any weights that it writes. A place that has none is undefined.
std::vector<Tensor> placedResults(const LoweredGraph& lowered, const std::vector<Tensor>& results);

// Runs of a graph, each as its placed results.
struct References {
  // Vacuous if either side has no tensor there.
  Comparison judge(const Tensor& actual, size_t place) const;
  // Adds a run that rounds in another correct way. It is made only once a mismatch needs it, and may be
  // empty.
  void allow(std::function<std::vector<Tensor>()> run);

  std::vector<Tensor> rounded;
  std::vector<Tensor> exact;
  std::vector<std::shared_future<std::vector<Tensor>>> otherRoundings;
};

// Whether the interpreter has the memory, and on a GPU also whether it is quick enough.
bool suitsInterpreter(const prims::Function& function, CompileTarget target);
// Whether it has the memory, and needs no more than a few minutes.
bool canInterpret(const prims::Function& function);

References interpretReferences(const LoweredGraph& lowered, const std::vector<Tensor>& arguments, bool tf32,
                               const prims::LoopLimit& loopLimit);
// Unfused and without libraries, once in the graph's own dtypes and once in f64.
References runReferences(const LoweredGraph& lowered, runtime::Device& device,
                         const std::vector<runtime::Memory>& arguments, bool tf32,
                         const prims::LoopLimit& loopLimit);

// `results` are the function's.
std::vector<OutputCheck> checkResults(const LoweredGraph& lowered, const std::vector<Tensor>& results,
                                      const References& references);
// The same with the runs of `runReferences`, but large results that plainly match never leave the device.
std::vector<OutputCheck> checkOnDevice(const LoweredGraph& lowered, runtime::Results& results,
                                       runtime::Device& device, const std::vector<runtime::Memory>& arguments,
                                       bool tf32, const prims::LoopLimit& loopLimit,
                                       References otherRoundings);

}  // namespace reprokit
