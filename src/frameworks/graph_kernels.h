// Our side's reading of the user's Triton kernels in a graph: the interpreter of Triton's IR runs each.
#pragma once

#include <functional>
#include <map>

#include "frameworks/client.h"
#include "triton/machine.h"

namespace reprokit::frameworks {

class GraphKernels {
 public:
  // `launches` are those of an eager run of `program`. Throws UnsupportedError.
  GraphKernels(const Program& program, const std::vector<KernelLaunch>& launches);

  // The program, or a part of it, with the results of each kernel as further inputs. `run` gives the outputs
  // of a program that has no kernel. Throws if a launch is unsound, or its results are not defined.
  Program interpreted(Program program, triton::Rounding rounding,
                      const std::function<std::vector<Tensor>(const Program&)>& run) const;

 private:
  // By the name of the node.
  std::map<std::string, KernelLaunch> launches_;
};

// What is wrong with a kernel that the program launches, if that could explain how it fails once compiled.
// Nothing also if the interpreter cannot tell. The error has the user's names.
std::optional<Error> faultOfKernels(const FailingProgram& failing, FrameworkClient& client);

}  // namespace reprokit::frameworks
