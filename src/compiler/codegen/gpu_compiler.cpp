#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>

#include <algorithm>
#include <mutex>

#include "compiler/codegen/llvm_backend.h"
#include "compiler/codegen/schedules.h"
#include "support/errors.h"
#include "support/text.h"

namespace reprokit::codegen {
namespace {

using fusion::Kernel;

struct Architecture {
  int capability;
  // The oldest that has the chip and all that we emit, so that old drivers and toolkits accept it.
  int ptxVersion;
};
constexpr auto kArchitectures = std::to_array<Architecture>({{60, 63},
                                                             {61, 63},
                                                             {70, 63},
                                                             {72, 63},
                                                             {75, 70},
                                                             {80, 71},
                                                             {86, 71},
                                                             {87, 74},
                                                             {89, 78},
                                                             {90, 78},
                                                             {100, 86},
                                                             {103, 88},
                                                             {110, 90},
                                                             {120, 87},
                                                             {121, 88}});
constexpr int kPtxOfHopperProducts = 80;

// The schedules leave little to find, and ptxas optimises again.
constexpr const char* kPipeline =
    "nvvm-reflect,always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
    "simplifycfg,adce)";

std::unique_ptr<llvm::TargetMachine> makeMachine(const Kernel& kernel, int capability) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  const auto* architecture = std::ranges::find(kArchitectures, capability, &Architecture::capability);
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr || architecture == kArchitectures.end())
    throw InternalError("no PTX for sm_{} {}", capability, problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architectureOf(kernel, capability),
      fmt::format("+ptx{}", kernel.routine.hopper ? kPtxOfHopperProducts : architecture->ptxVersion), options,
      llvm::Reloc::PIC_));
}

struct Schedule {
  LaunchShape (*launchShape)(const Kernel&);
  void (*emit)(IrWriter&, PointEmitter&, const Kernel&);
};

Schedule scheduleOf(const Kernel& kernel) {
  using enum prims::Routine::Kind;
  if (kernel.kind == Kernel::Kind::Product) return {productLaunchShape, emitProductKernel};
  if (kernel.kind != Kernel::Kind::Routine) return {loopLaunchShape, emitLoopKernelForGpu};
  switch (kernel.routine.kind) {
    case RowGroups:
    case DepthGroups: return {groupedProductLaunchShape, emitGroupedProductKernel};
    case DigitCounts:
    case DigitSort: return {digitLaunchShape, emitDigitKernel};
    default: return {attentionLaunchShape, emitAttentionKernel};
  }
}

void emitKernel(llvm::Module& module, const Kernel& kernel, const std::string& name, int capability) {
  llvm::LLVMContext& context = module.getContext();
  const std::vector<llvm::Type*> parameters(kernel.arguments.size(),
                                            llvm::PointerType::get(context, kGlobalMemory));
  llvm::Function* function =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false),
                             llvm::Function::ExternalLinkage, name, module);
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  const LaunchShape shape = gpuLaunchShape(kernel);
  function->addFnAttr("nvvm.maxntid", std::to_string(shape.threads));
  if (shape.residentBlocks > 1) function->addFnAttr("nvvm.minctasm", std::to_string(shape.residentBlocks));
  IrValues arguments;
  for (llvm::Argument& argument : function->args()) {
    argument.addAttr(llvm::Attribute::NoAlias);
    if (!kernel.arguments[argument.getArgNo()].written) argument.addAttr(llvm::Attribute::ReadOnly);
    arguments.push_back(&argument);
  }
  IrWriter ir(*function, capability);
  PointEmitter points(ir, kernel, arguments);
  scheduleOf(kernel).emit(ir, points, kernel);
  ir.CreateRetVoid();
}

void linkLibdevice(llvm::Module& module, const std::string& path) {
  const auto isMath = [](const llvm::Function& function) { return function.getName().starts_with("__nv_"); };
  if (std::ranges::none_of(module, isMath)) return;
  const auto fail = [&](const std::string& cause) {
    return MachineError(cause,
                        "Run `pip install nvidia-nvvm nvidia-cuda-nvcc`, or set CUDA_HOME to a CUDA toolkit.",
                        "libdevice-not-found");
  };
  if (path.empty()) throw fail("the kernels need NVIDIA's math library libdevice.10.bc, and there is none");
  auto bytes = llvm::MemoryBuffer::getFile(path, false, false);
  if (!bytes) throw fail(fmt::format("cannot read {}: {}", path, bytes.getError().message()));
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*bytes), module.getContext());
  if (!library) throw fail(fmt::format("cannot read {}: {}", path, llvm::toString(library.takeError())));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded))
    throw fail(fmt::format("cannot link {}", path));
  for (llvm::Function& function : module)
    if (!function.isDeclaration() && function.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      function.setLinkage(llvm::Function::InternalLinkage);
}

// ptxas 13.0 extends the sign of a 16-bit neg's or abs's operand and not of its result, so -32768 comes out
// as 32768. In 32 bits it cannot take that short cut.
std::string withWideNegations(const std::string& ptx) {
  std::string text;
  for (const std::string_view line : splitLines(ptx)) {
    const std::string_view code = trim(line);
    const size_t comma = code.find(',');
    if (code.starts_with("neg.s16") || code.starts_with("abs.s16"))
      text += fmt::format(
          "\t{{ .reg .b32 wide; cvt.s32.s16 wide,{} {}.s32 wide, wide; cvt.u16.u32 {}, wide; }}\n",
          code.substr(comma + 1), code.substr(0, 3), trim(code.substr(7, comma - 7)));
    else
      text.append(line).push_back('\n');
  }
  return text;
}

}  // namespace

std::vector<int> ptxCapabilities() {
  std::vector<int> capabilities;
  for (const Architecture& architecture : kArchitectures) capabilities.push_back(architecture.capability);
  return capabilities;
}

std::string architectureOf(const Kernel& kernel, int capability) {
  return fmt::format("sm_{}{}", capability, kernel.routine.hopper ? "a" : "");
}

LaunchShape gpuLaunchShape(const Kernel& kernel) { return scheduleOf(kernel).launchShape(kernel); }

PtxKernel compileToPtx(const Kernel& kernel, const std::string& name, const GpuTarget& target, bool keepIr) {
  const std::unique_ptr<llvm::TargetMachine> machine = makeMachine(kernel, target.capability);
  llvm::LLVMContext context;
  context.setDiscardValueNames(!keepIr);
  llvm::Module module(name, context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  emitKernel(module, kernel, name, target.capability);
  verifyModule(module);
  linkLibdevice(module, target.libdevicePath);
  runPasses(module, *machine, kPipeline);
  std::string llvmIr = keepIr ? printModule(module) : "";
  return {std::move(llvmIr),
          withWideNegations(generateCode(module, *machine, llvm::CodeGenFileType::AssemblyFile))};
}

}  // namespace reprokit::codegen
