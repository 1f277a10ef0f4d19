#include "frameworks/framework.h"

#include "frameworks/client.h"

namespace reprokit::frameworks {

const Framework& frameworkOf(const Target& target) {
  static const Framework kPyTorch{.name = "PyTorch",
                                  .knownVersions = "PyTorch 2.10, 2.11, 2.14 and 2.16",
                                  .engine = "torch_engine",
                                  .sections = torchSections,
                                  .briefSections = briefTorchSections,
                                  .runsEagerly = true,
                                  .cachesGraphs = true,
                                  .firstImports = {"torch._dynamo", "torch", "torch._inductor"},
                                  .switches = [](const Program& program, FrameworkClient& client) {
                                    return client.target().usesInductor()
                                               ? inductorSwitches(client.target().device,
                                                                  program.entry().nodes)
                                               : Switches();
                                  }};
  static const Framework kJax{.name = "JAX",
                              .knownVersions = "jaxlib 0.10 to 0.12",
                              .engine = "xla_engine",
                              .sections = xlaSections,
                              .briefSections = briefXlaSections,
                              .runsEagerly = false,
                              .cachesGraphs = false,
                              .firstImports = {"jax", "jax", ""},
                              .switches = [](const Program& program, FrameworkClient& client) {
                                return client.listXlaSwitches(program);
                              }};
  return target.compiler == Compiler::Xla ? kJax : kPyTorch;
}

}  // namespace reprokit::frameworks
