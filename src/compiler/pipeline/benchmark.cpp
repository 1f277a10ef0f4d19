#include "compiler/pipeline/benchmark.h"

namespace reprokit {
namespace {

bool usesTensorCores(const fusion::Step& step, const fusion::Plan& plan) {
  if (const auto* matmul = std::get_if<fusion::Matmul>(&step.action)) return isHalf(matmul->operandType);
  if (const auto* convolution = std::get_if<fusion::Convolution>(&step.action))
    return isHalf(convolution->dtype);
  const auto* launch = std::get_if<fusion::Launch>(&step.action);
  if (launch == nullptr) return false;
  const fusion::Kernel& kernel = plan.kernels[launch->kernel];
  return kernel.kind == fusion::Kernel::Kind::Routine && kernel.routine.usesTensorCores();
}

}  // namespace

void benchmark(runtime::Executable& executable, runtime::Device& device, CompileReport& report) {
  report.runSeconds = executable.secondsPerRun();
  const std::vector<double> seconds = executable.secondsPerStep();
  const runtime::Limits limits = device.measureLimits();
  report.copyBytesPerSecond = limits.bytesPerSecond;
  size_t next = 0;
  for (KernelSummary& summary : report.steps) {
    if (summary.parent >= 0) continue;
    const double peak = usesTensorCores(executable.plan().steps[next], executable.plan())
                            ? limits.halfOperationsPerSecond
                            : limits.singleOperationsPerSecond;
    const double forBytes = summary.bytesMoved / limits.bytesPerSecond;
    const double forArithmetic = peak > 0 ? summary.operations / peak : 0;
    summary.seconds = seconds[next++];
    summary.isArithmeticBound = forArithmetic > forBytes;
    if (*summary.seconds > 0) summary.shareOfLimit = std::max(forBytes, forArithmetic) / *summary.seconds;
  }
}

}  // namespace reprokit
