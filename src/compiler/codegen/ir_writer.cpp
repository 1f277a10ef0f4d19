#include "compiler/codegen/ir_writer.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace reprokit::codegen {

IrWriter::IrWriter(llvm::Function& function, int capability)
    : IRBuilder(function.getContext()), function_(function), capability_(capability) {
  SetInsertPoint(newBlock("entry"));
}

IrWriter::Variable::Variable(IrWriter& writer, Value* initial) : writer_(&writer) {
  llvm::BasicBlock& entry = writer.function_.getEntryBlock();
  slot_ = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial->getType());
  set(initial);
}

IrWriter::Variables::Variables(IrWriter& writer, const IrValues& initial) {
  for (Value* value : initial) variables_.emplace_back(writer, value);
}

IrValues IrWriter::Variables::get() const {
  IrValues values;
  for (const Variable& variable : variables_) values.push_back(variable.get());
  return values;
}

void IrWriter::Variables::set(const IrValues& values) const {
  for (size_t i = 0; i < variables_.size(); ++i) variables_[i].set(values[i]);
}

void IrWriter::when(Value* condition, const std::function<void()>& body) {
  if (condition == nullptr) {
    body();
    return;
  }
  llvm::BasicBlock* inside = newBlock("then");
  llvm::BasicBlock* after = newBlock("after");
  CreateCondBr(condition, inside, after);
  SetInsertPoint(inside);
  body();
  CreateBr(after);
  SetInsertPoint(after);
}

IrValues IrWriter::changedWhen(Value* condition, const IrValues& values,
                               const std::function<IrValues()>& change) {
  const Variables result(*this, values);
  when(condition, [&] { result.set(change()); });
  return result.get();
}

void IrWriter::repeatUntil(const std::function<Value*()>& body) {
  llvm::BasicBlock* inside = newBlock("loop");
  CreateBr(inside);
  SetInsertPoint(inside);
  Value* done = body();
  llvm::BasicBlock* after = newBlock("done");
  llvm::Instruction* branch = CreateCondBr(done, after, inside);
  // The schedules have already unrolled as far as pays; ptxas would only spend time on more.
  llvm::MDNode* noUnrolling =
      llvm::MDNode::get(Context, llvm::MDString::get(Context, "llvm.loop.unroll.disable"));
  llvm::MDNode* loop = llvm::MDNode::getDistinct(Context, {nullptr, noUnrolling});
  loop->replaceOperandWith(0, loop);
  branch->setMetadata(llvm::LLVMContext::MD_loop, loop);
  SetInsertPoint(after);
}

void IrWriter::forRange(Value* begin, Value* end, const std::function<void(Value*)>& body) {
  const Variable counter(*this, begin);
  when(CreateICmpSLT(begin, end), [&] {
    repeatUntil([&] {
      Value* now = counter.get();
      body(now);
      Value* next = CreateAdd(now, like(now, 1));
      counter.set(next);
      return CreateICmpSGE(next, end);
    });
  });
}

Value* IrWriter::both(Value* a, Value* b) {
  if (a == nullptr || a == getTrue()) return b == getTrue() ? nullptr : b;
  return b == nullptr || b == getTrue() ? a : CreateAnd(a, b);
}

Value* IrWriter::vectorOf(const IrValues& elements) {
  Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(elements[0]->getType(), elements.size()));
  for (size_t i = 0; i < elements.size(); ++i) vector = CreateInsertElement(vector, elements[i], i);
  return vector;
}

IrValues IrWriter::membersOf(Value* aggregate) {
  IrValues members;
  for (unsigned i = 0; i < aggregate->getType()->getStructNumElements(); ++i)
    members.push_back(CreateExtractValue(aggregate, i));
  return members;
}

Value* IrWriter::threadIndex() { return CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, {}); }

Value* IrWriter::blockIndex() { return CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {}); }

void IrWriter::barrier() {
  CreateIntrinsic(llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all, {getInt32(0)});
}

void IrWriter::warpBarrier() { CreateIntrinsic(llvm::Intrinsic::nvvm_bar_warp_sync, {getInt32(~0U)}); }

Value* IrWriter::exchange(Value* value, int laneMask) {
  const auto exchangeWord = [&](Value* word) {
    return CreateIntrinsic(
        llvm::Intrinsic::nvvm_shfl_sync_bfly_i32,
        {getInt32(~0U), CreateZExtOrTrunc(word, getInt32Ty()), getInt32(laneMask), getInt32(31)});
  };
  llvm::Type* type = value->getType();
  llvm::Type* bitsType = getIntNTy(type->getPrimitiveSizeInBits());
  Value* bits = CreateBitCast(value, bitsType);
  Value* result = CreateZExtOrTrunc(exchangeWord(bits), bitsType);
  if (bitsType == getInt64Ty())
    result = CreateOr(result, CreateShl(CreateZExt(exchangeWord(CreateLShr(bits, 32)), bitsType), 32));
  return CreateBitCast(result, type);
}

Value* IrWriter::lanesWhere(Value* condition) {
  return CreateIntrinsic(llvm::Intrinsic::nvvm_vote_ballot_sync, {getInt32(~0U), condition});
}

Value* IrWriter::loadStreaming(Value* address) {
  llvm::Type* word = getInt32Ty();
  Value* loaded = ptx("ld.global.cs.nc.v4.b32 {$0,$1,$2,$3}, [$4];", "=r,=r,=r,=r,l",
                      llvm::StructType::get(word, word, word, word), {address}, true);
  return vectorOf(membersOf(loaded));
}

void IrWriter::storeStreaming(Value* words, Value* address) {
  IrValues operands{address};
  for (unsigned i = 0; i < 4; ++i) operands.push_back(CreateExtractElement(words, i));
  ptx("st.global.cs.v4.b32 [$0], {$1,$2,$3,$4};", "l,r,r,r,r", getVoidTy(), operands, true);
}

Value* IrWriter::sharedArray(llvm::Type* element, int64_t count) {
  llvm::Type* type = llvm::ArrayType::get(element, count);
  auto* array = new llvm::GlobalVariable(module(), type, false, llvm::GlobalValue::InternalLinkage,
                                         llvm::UndefValue::get(type), "shared", nullptr,
                                         llvm::GlobalValue::NotThreadLocal, kSharedMemory);
  array->setAlignment(llvm::Align(16));
  return array;
}

Value* IrWriter::dynamicSharedAddress() {
  auto* array = new llvm::GlobalVariable(module(), llvm::ArrayType::get(getInt8Ty(), 0), false,
                                         llvm::GlobalValue::ExternalLinkage, nullptr, "dynamic_shared",
                                         nullptr, llvm::GlobalValue::NotThreadLocal, kSharedMemory);
  array->setAlignment(llvm::Align(1024));
  return CreateTrunc(CreatePtrToInt(array, getInt64Ty()), getInt32Ty());
}

Value* IrWriter::ptx(const std::string& text, const std::string& constraints, llvm::Type* result,
                     const IrValues& operands, bool hasEffects) {
  std::vector<llvm::Type*> types;
  for (const Value* operand : operands) types.push_back(operand->getType());
  llvm::CallInst* call = CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false), text, constraints, hasEffects),
      operands);
  call->setDoesNotThrow();
  if (hasEffects) {
    call->setConvergent();
  } else {
    call->setDoesNotAccessMemory();
    call->addFnAttr(llvm::Attribute::WillReturn);
  }
  return call;
}

}  // namespace reprokit::codegen
