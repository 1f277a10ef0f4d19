#include "frameworks/graph_kernels.h"

#include <algorithm>

#include "graph/nodes.h"
#include "numerics/array.h"
#include "program/edits.h"
#include "program/kernel_nodes.h"
#include "support/text.h"
#include "triton/examination.h"

namespace reprokit::frameworks {
namespace {

constexpr double kSecondsForOneLaunch = 60;

// The kernel's own doing, unlike a limit of the interpreter's.
struct KernelFault : Error {
  using Error::Error;
};

// The float64 run has wider operands than the kernel takes.
Tensor narrowed(const Tensor& tensor, DType dtype) {
  return isFloat(dtype) ? numerics::dense(numerics::Array(tensor), dtype) : tensor;
}

// `values` and the results go by the IR's parameters.
std::vector<Tensor> resultsOf(const Node& node, const KernelLaunch& launch, const std::vector<Tensor>& values,
                              triton::Rounding rounding) {
  const auto module = triton::parsePrintedModule(launch.ir, "kernel.ttir");
  triton::Launch described = triton::describeLaunch(module, join(launch.grid, ","), launch.types, values);
  described.warps = launch.warps;
  for (size_t i = 0; i < launch.names.size(); ++i) described.arguments[i].name = launch.names[i];
  const triton::Examination examination(std::move(described), kSecondsForOneLaunch);
  if (examination.isUnsound()) {
    KernelFault error(
        Fault::Input, node.location,
        "this Triton kernel is unsound, so no result is the right one: " + examination.findings()[0].message);
    error.remedy = "Mend the kernel or, if it needs your real tensors, give them with --inputs.";
    throw std::move(error);
  }
  if (const std::string doubt = examination.gaps().empty() ? examination.doubt() : examination.gaps()[0];
      !doubt.empty())
    throw UnsupportedError(node.location, "the results of this Triton kernel are not known: {}", doubt);
  return examination.outputs(rounding);
}

// For each of the IR's parameters; undefined for a number.
std::vector<Tensor> operandsOf(Program program, NodeId id, const KernelLaunch& launch,
                               const std::function<std::vector<Tensor>(const Program&)>& run) {
  std::vector<Argument> outputs;
  for (size_t i = 0; i < launch.names.size(); ++i)
    if (launch.types[i].isTensor())
      outputs.push_back(*kernelOperand(program.entry().nodes[id], launch.names[i]));
  setOutputs(program, outputs);
  std::vector<bool> isEarlier(program.entry().nodes.size());
  for (NodeId each = 0; each < std::ssize(isEarlier); ++each)
    isEarlier[each] = each < id || program.entry().nodes[each].kind == Node::Kind::Input;
  reorder(program.entry(), isEarlier);
  tidy(program);
  const std::vector<Tensor> computed = run(program);
  std::vector<Tensor> values(launch.names.size());
  for (size_t i = 0, next = 0; i < values.size(); ++i)
    if (launch.types[i].isTensor()) values[i] = narrowed(computed.at(next++), launch.types[i].tensor.dtype);
  return values;
}

// A framework leaves anything in an uninitialised tensor, so no result may depend on that.
void requireDefinedResults(const Computation& entry, const Node& node, const KernelLaunch& launch,
                           std::vector<Tensor> values, const std::vector<Tensor>& results) {
  for (size_t i = 0; i < values.size(); ++i)
    if (values[i].defined() &&
        isUninitialised(entry, entry.nodes[kernelOperand(node, launch.names[i])->node()]))
      values[i] = Tensor::fromBytes(values[i].type(), std::string(values[i].bytes().size(), '\1'));
  const std::vector<Tensor> others = resultsOf(node, launch, values, triton::Rounding::AsDeclared);
  for (size_t i = 0; i < values.size(); ++i)
    if (results[i].defined() && others[i] != results[i])
      throw KernelFault(Fault::Unsupported, node.location,
                        fmt::format("what this Triton kernel leaves in {} depends on uninitialised memory",
                                    launch.names[i]));
}

}  // namespace

GraphKernels::GraphKernels(const Program& program, const std::vector<KernelLaunch>& launches) {
  if (std::ranges::count_if(program.entry().nodes, launchesKernel) != std::ssize(launches))
    throw UnsupportedError(program.graph.location,
                           "a Triton kernel within a loop or a branch cannot be compared");
  for (const Node& node : program.entry().nodes) {
    if (!launchesKernel(node)) continue;
    const KernelLaunch& launch = launches[launches_.size()];
    for (size_t i = 0; i < launch.names.size(); ++i) {
      const Argument* operand = kernelOperand(node, launch.names[i]);
      if (launch.types[i].isTensor() ? operand == nullptr || !operand->is(Argument::Kind::Node)
                                     : !launch.types[i].details().value)
        throw UnsupportedError(node.location, "{} of this Triton kernel is neither a tensor nor a number",
                               launch.names[i]);
    }
    if (launch.ir.empty() || !node.op.ends_with("functional"))
      throw UnsupportedError(node.location, "only the launches in a graph from AOTAutograd can be compared");
    launches_.emplace(node.name, launch);
  }
}

Program GraphKernels::interpreted(Program program, triton::Rounding rounding,
                                  const std::function<std::vector<Tensor>(const Program&)>& run) const {
  while (hasKernels(program.graph)) {
    Computation& entry = program.entry();
    const auto id =
        static_cast<NodeId>(std::ranges::find_if(entry.nodes, launchesKernel) - entry.nodes.begin());
    const Node& node = entry.nodes[id];
    const KernelLaunch& launch = launches_.at(node.name);
    const std::vector<Tensor> operands = operandsOf(program, id, launch, run);
    const std::vector<Tensor> results = resultsOf(node, launch, operands, rounding);
    if (rounding == triton::Rounding::AsDeclared)
      requireDefinedResults(entry, node, launch, operands, results);
    for (NodeId user = id; user < std::ssize(entry.nodes); ++user) {
      const std::optional<std::string> name = kernelResultOf(entry, entry.nodes[user]);
      if (!name || entry.nodes[user].arguments[0].node() != id) continue;
      const size_t i = std::ranges::find(launch.names, *name) - launch.names.begin();
      if (i == launch.names.size() || !launch.types[i].isTensor())
        throw InputError(entry.nodes[user].location, "this Triton kernel has no tensor {}", *name);
      entry.nodes[user].type = launch.types[i];
      supply(program, user, results[i].defined() ? results[i] : operands[i]);
    }
    // Not tidied, since the inputs must keep their positions.
    std::vector<bool> keep(entry.nodes.size(), true);
    keep[id] = false;
    reorder(entry, keep);
  }
  return program;
}

std::optional<Error> faultOfKernels(const FailingProgram& failing, FrameworkClient& client) {
  const Program& program = failing.program;
  if (failing.failure.whileCompiling || !hasKernels(program.graph)) return std::nullopt;
  const auto runEagerly = [&](const Program& part) {
    OrOutcome<Execution> answer = client.execute(part, false);
    if (const auto* outcome = std::get_if<Outcome>(&answer))
      throw UnsupportedError({}, "{}", outcome->failure.message);
    return std::get<Execution>(std::move(answer)).tensors;
  };
  try {
    GraphKernels(program, client.listKernelLaunches(program))
        .interpreted(program, triton::Rounding::AsDeclared, runEagerly);
  } catch (const KernelFault& fault) {
    return fault;
  } catch (const UnsupportedError&) {  // NOLINT(bugprone-empty-catch)
  }
  return std::nullopt;
}

}  // namespace reprokit::frameworks
