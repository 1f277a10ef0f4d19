// Our side's reading of the user's Triton kernels in a graph: the interpreter of Triton's IR runs each.
#pragma once

#include <functional>
#include <map>

#include "frameworks/client.h"
#include "triton/machine.h"

namespace reprokit::against {

class GraphKernels {
 public:
  // `launches` are those of an eager run of `program`. Throws UnsupportedError.
  GraphKernels(const Program& program, const std::vector<frameworks::KernelLaunch>& launches);

  // The program, or a part of it, with the results of each kernel as further inputs. `run` gives the outputs
  // of a program that has no kernel. Throws if a launch is unsound, or its results are not defined.
  Program interpreted(Program program, triton::Rounding rounding,
                      const std::function<std::vector<Tensor>(const Program&)>& run) const;

 private:
  // By the name of the node.
  std::map<std::string, frameworks::KernelLaunch> launches_;
};

bool hasKernels(const Program& program);

// Whether it is a new tensor without values, or a view of one.
bool isUninitialised(const Computation& computation, const Node& node);

}  // namespace reprokit::against
