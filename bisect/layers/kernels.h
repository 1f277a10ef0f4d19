// The verdict on the Triton kernels that a job launches itself.
#pragma once

#include "bisect/layers/ablation.h"
#include "bisect/layers/diagnose.h"
#include "job/captured_launches.h"
#include "triton/finding.h"

namespace reprokit::bisect {

constexpr double kSecondsForOneLaunch = 10;
constexpr double kSecondsForAllLaunches = 60;

// Whether it is an error of CUDA's that a kernel causes, and a finding that could cause one.
bool isKernelFault(const Failure& failure);
bool canFault(const triton::Finding& finding);
// It changes a result or ruins other memory, or may be why the GPU faulted in that launch.
bool doesHarm(const triton::Finding& finding, const job::CapturedLaunch& launch);

// Whether an unsound kernel could be all there is to it.
bool canComeOfKernel(const Failure& failure);

struct UnsoundLaunch {
  job::CapturedLaunch launch;
  triton::Finding finding;
  // With the launch's other findings.
  std::vector<triton::Finding> findings;
};

// The first launch saved in `records` with a finding that does harm there, and that `counts`.
std::optional<UnsoundLaunch> findUnsoundLaunch(const std::string& records,
                                               const std::function<bool(const triton::Finding&)>& counts);

// Of a failure while Triton compiles. Other errors are about the kernel's Python, resources or arguments.
bool isFailureOfPasses(const Failure& failure);

// For a job that has failed. Each returns whether a launch is the cause, and then `verdict` is complete.
// A fault that was seen in a launch counts for more than the log, in which it may look like the machine's.
bool examineKernelFault(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict);
bool examineKernelFailure(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict);

// For a compiled call that faults or gives a wrong result. A kernel that leaves its tensor can ruin whatever
// the compiler has put beside it.
bool blameUnsoundKernel(Ablation& ablation);

// Looks for unsound launches and wrong results. If no launch is at fault, `examineOthers` gives the verdict,
// and what was seen of the launches is added to it.
void examineKernelResults(const JobEvidence& evidence, const DiagnosisOptions& options, JobVerdict& verdict,
                          const std::function<void()>& examineOthers);

}  // namespace reprokit::bisect
