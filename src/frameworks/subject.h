// A dump made ready to run, with the oracle and the evaluator that its options call for.
#pragma once

#include <memory>
#include <optional>

#include "frameworks/client.h"
#include "frameworks/oracles/program_oracle.h"

namespace reprokit::frameworks {

// Which compiler to run a graph with, and on what.
struct SubjectOptions {
  // "inductor", "xla", "builtin" or "dynamo:NAME"; empty takes it from the graph's dialect.
  std::string backend;
  // A shell command that stands for the compiler; see CommandOracle.
  std::string test;
  // Only a failure with this in its text counts.
  std::string match;
  // Only a failure of this kind counts.
  std::optional<FailureKind> expectedKind;
  // A safetensors file. Inputs that it lacks are generated.
  std::string inputsPath;
  // What that file holds, for the advice.
  std::string inputsDescription = "your real tensors";
  int64_t seed = 0;
  // "cpu" or "cuda"; empty keeps the dump's.
  std::string device;
  std::vector<std::string> imports;
  bool trust = false;
  WorkerOptions workers;
};

struct Subject {
  // Its inputs have the values of --inputs, and no others yet.
  Program program;
  // "inductor", "xla", "builtin", "dynamo:NAME" or "test"
  std::string backend;
  Target target;
  // See caveatsOf.
  std::vector<std::string> caveats;
  // Null if neither the oracle nor the evaluator needs a framework.
  std::shared_ptr<FrameworkClient> client;
  std::unique_ptr<ProgramOracle> oracle;
  std::shared_ptr<Evaluator> evaluator;
  // Of the user's Triton kernels, in the graph's order.
  std::vector<KernelLaunch> launches;

  bool isFramework() const { return backend != "test" && backend != "builtin"; }
};

// Throws InputError for options that suit no graph.
void validate(const SubjectOptions& options);

// The program, the backend and the target. Throws InputError if the options do not fit the graph.
Subject describeSubject(Graph graph, const SubjectOptions& options);

// Adds the rest. A --test command gets its candidates in `scratchFolder`.
void startSubject(Subject& subject, const SubjectOptions& options, const std::string& scratchFolder);

}  // namespace reprokit::frameworks
