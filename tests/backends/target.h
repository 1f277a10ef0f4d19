// These tests run on the CPU as cpu_backend_test, and on the GPU as gpu_backend_test.
#pragma once

#include "compiler/pipeline/compile.h"

namespace reprokit::testing {

// With this program's target. Skips the suite if that is a GPU, and there is none.
CompileOptions optionsForTarget();

// The same once for each set of matrix instructions that the GPU has.
std::vector<CompileOptions> optionsForEachGeneration();

// An FX graph with these parameters and statements.
std::string fx(const std::string& inputs, const std::string& body);
// "name = torch.ops.aten.CALL", as a line of such a body.
std::string aten(const std::string& name, const std::string& call);
CompileReport compileText(const std::string& text, const CompileOptions& options = optionsForTarget());

// Whether every output matches, none of them vacuously.
bool allMatch(const CompileReport& report);
// How many kernels of this pattern a GPU would run.
int64_t kernelsOnGpu(const std::string& text, const std::string& pattern);

// The explanations of the outputs that mismatch; empty if there are none.
std::string mismatchesOf(const CompileReport& report);

}  // namespace reprokit::testing
