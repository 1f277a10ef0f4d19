// LLVM's IRBuilder with structured control flow, and the few GPU intrinsics that the schedules need.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <functional>
#include <string>
#include <vector>

namespace reprokit::codegen {

using llvm::Value;
using IrValues = std::vector<Value*>;

constexpr unsigned kGlobalMemory = 1;
constexpr unsigned kSharedMemory = 3;

class IrWriter : public llvm::IRBuilder<> {
 public:
  // `capability` is the GPU's, or 0 for the CPU.
  IrWriter(llvm::Function& function, int capability);

  bool isGpu() const { return capability_ > 0; }
  int capability() const { return capability_; }
  llvm::Module& module() const { return *function_.getParent(); }

  // A mutable local, which the optimiser keeps in a register.
  class Variable {
   public:
    Variable(IrWriter& writer, Value* initial);
    Value* get() const { return writer_->CreateLoad(slot_->getAllocatedType(), slot_); }
    void set(Value* value) const { writer_->CreateStore(value, slot_); }

   private:
    IrWriter* writer_;
    llvm::AllocaInst* slot_;
  };

  class Variables {
   public:
    Variables(IrWriter& writer, const IrValues& initial);
    IrValues get() const;
    void set(const IrValues& values) const;

   private:
    std::vector<Variable> variables_;
  };

  // A null condition always holds. What `body` makes cannot be used afterwards.
  void when(Value* condition, const std::function<void()>& body);
  // What `change` gives where `condition` holds, and otherwise `values`.
  IrValues changedWhen(Value* condition, const IrValues& values, const std::function<IrValues()>& change);
  void forRange(Value* begin, Value* end, const std::function<void(Value*)>& body);
  void repeatUntil(const std::function<Value*()>& body);
  // Either may be null.
  Value* both(Value* a, Value* b);
  // A constant of the type of `model`.
  static Value* like(Value* model, int64_t number) {
    return llvm::ConstantInt::getSigned(model->getType(), number);
  }
  Value* real(double number) { return llvm::ConstantFP::get(getFloatTy(), number); }
  Value* vectorOf(const IrValues& elements);
  IrValues membersOf(Value* aggregate);

  Value* threadIndex();
  Value* blockIndex();
  void barrier();
  void warpBarrier();
  // The value that the thread `laneMask` away in the warp holds. All 32 must take part.
  Value* exchange(Value* value, int laneMask);
  // A bit for each thread of the warp.
  Value* lanesWhere(Value* condition);
  // Four words in global memory, which the caches will evict first.
  Value* loadStreaming(Value* address);
  void storeStreaming(Value* words, Value* address);
  Value* sharedArray(llvm::Type* element, int64_t count);
  // Where the shared memory starts that the launch asks for, as an i32.
  Value* dynamicSharedAddress();
  // Inline PTX. Several results come back as a struct.
  Value* ptx(const std::string& text, const std::string& constraints, llvm::Type* result,
             const IrValues& operands, bool hasEffects = false);

 private:
  llvm::BasicBlock* newBlock(const char* name) { return llvm::BasicBlock::Create(Context, name, &function_); }

  llvm::Function& function_;
  int capability_;
};

}  // namespace reprokit::codegen
