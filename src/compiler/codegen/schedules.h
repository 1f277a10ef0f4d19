// One function per kind of kernel: it writes the body, and decides which thread does what.
#pragma once

#include "compiler/codegen/compiler.h"
#include "compiler/codegen/points.h"
#include "compiler/codegen/tiling.h"

namespace reprokit::codegen {

// Loop, Scatter and Scan kernels. `slot` and `sharer` say which slot this thread has, and which of its
// threads it is.
void emitSlot(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel, const Tiling& tiling,
              Value* slot, Value* sharer);
LaunchShape loopLaunchShape(const fusion::Kernel& kernel);
void emitLoopKernelForGpu(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

// The rest are for GPUs only.
LaunchShape productLaunchShape(const fusion::Kernel& kernel);
void emitProductKernel(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

LaunchShape attentionLaunchShape(const fusion::Kernel& kernel);
void emitAttentionKernel(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

LaunchShape groupedProductLaunchShape(const fusion::Kernel& kernel);
void emitGroupedProductKernel(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

LaunchShape digitLaunchShape(const fusion::Kernel& kernel);
void emitDigitKernel(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel);

}  // namespace reprokit::codegen
