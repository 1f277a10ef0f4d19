#include "compiler/codegen/points.h"

#include <algorithm>

#include "compiler/codegen/scalar_ops.h"

#include "support/errors.h"

namespace reprokit::codegen {
namespace {

using namespace fusion;

constexpr int kVectorBytes = 16;
// Ids under which results that are no scalars are remembered.
constexpr ScalarId kBothMasks = -1;
constexpr ScalarId kInRange = -2;

bool fitsInt32(const IndexExpr& index) { return index.lowest() >= INT32_MIN && index.highest() <= INT32_MAX; }

// For each scalar, whether it is only scaled or summed with its like, and then rounded to a half.
std::vector<bool> findFeedersOfHalves(const Kernel& kernel) {
  using prims::Op;
  std::vector<bool> feeds(kernel.scalars.size(), true);
  for (const Store& store : kernel.stores) feeds[store.value] = false;
  for (const ScalarId input : kernel.inputs) feeds[input] = false;
  for (size_t id = feeds.size(); id-- > 0;) {
    const Scalar& user = kernel.scalars[id];
    const bool applies = user.kind == Scalar::Kind::Apply;
    const bool rounds = applies && user.op == Op::Convert && isHalf(user.dtype);
    const bool scales =
        applies && (user.op == Op::Mul || user.op == Op::Div || user.op == Op::Neg || user.op == Op::Select);
    const bool sumsPowers = user.kind == Scalar::Kind::Reduce && user.combiner == prims::Combiner::Add &&
                            kernel.scalars[user.operands[0]].op == Op::Exp;
    if (!rounds && !((scales || sumsPowers) && feeds[id]))
      forEachInput(user, [&](ScalarId input) { feeds[input] = false; });
  }
  return feeds;
}

// A run of elements travels as words of at least 32 bits, which is how the registers hold it.
struct Packing {
  Packing(IrWriter& ir, DType dtype, size_t count)
      : element(bitsType(ir, dtype)),
        alignment(count * byteWidth(dtype)),
        perWord(std::clamp<size_t>(4 / byteWidth(dtype), 1, count)),
        word(ir.getIntNTy(perWord * element->getBitWidth())),
        whole(count == perWord ? word : llvm::FixedVectorType::get(word, count / perWord)) {}

  Value* extract(IrWriter& ir, Value* packed, size_t index) const {
    Value* holder = whole == word ? packed : ir.CreateExtractElement(packed, index / perWord);
    if (index % perWord != 0) holder = ir.CreateLShr(holder, index % perWord * element->getBitWidth());
    return ir.CreateTrunc(holder, element);
  }

  Value* pack(IrWriter& ir, const IrValues& elements) const {
    Value* packed = llvm::PoisonValue::get(whole);
    for (size_t first = 0; first < elements.size(); first += perWord) {
      Value* holder = ir.CreateZExt(elements[first], word);
      for (size_t i = 1; i < perWord; ++i)
        holder = ir.CreateOr(
            holder, ir.CreateShl(ir.CreateZExt(elements[first + i], word), i * element->getBitWidth()));
      packed = whole == word ? holder : ir.CreateInsertElement(packed, holder, first / perWord);
    }
    return packed;
  }

  bool isFourWords() const { return alignment == kVectorBytes && word->isIntegerTy(32); }

  llvm::IntegerType* element;
  llvm::Align alignment;
  size_t perWord;
  llvm::Type* word;
  llvm::Type* whole;
};

}  // namespace

PointEmitter::PointEmitter(IrWriter& ir, const Kernel& kernel, IrValues arguments)
    : ir_(ir),
      kernel_(kernel),
      arguments_(std::move(arguments)),
      changesWithInner_(kernel.dependenceOn(kInner)),
      feedsHalves_(findFeedersOfHalves(kernel)) {}

void PointEmitter::scoped(const std::function<void()>& body) {
  Known outside = known_;
  body();
  known_ = std::move(outside);
}

IndexExpr PointEmitter::bind(Value* value, int64_t extent) {
  bound_.push_back(ir_.CreateZExtOrTrunc(value, extent <= INT32_MAX ? ir_.getInt32Ty() : ir_.getInt64Ty()));
  return IndexExpr::variable(static_cast<int>(bound_.size() - 1), extent);
}

Value* PointEmitter::valueOf(const Atom& atom) {
  if (atom.kind != Atom::Kind::Digit) return bound_.at(atom.id);
  Value* digit = valueOf(atom.inner);
  if (atom.divisor > 1) digit = ir_.CreateUDiv(digit, IrWriter::like(digit, atom.divisor));
  return atom.modulus > 0 ? ir_.CreateURem(digit, IrWriter::like(digit, atom.modulus)) : digit;
}

Value* PointEmitter::valueOf(const IndexExpr& index) {
  llvm::IntegerType* type = fitsInt32(index) ? ir_.getInt32Ty() : ir_.getInt64Ty();
  // Partial sums may wrap, since the total fits.
  const auto number = [&](int64_t value) { return llvm::ConstantInt::get(type, value, true, true); };
  if (index.isConstant()) return number(index.constant());
  if (const auto found = known_.indices.find(index); found != known_.indices.end()) return found->second;
  Value* sum = nullptr;
  if (index.constant() != 0) {
    sum = ir_.CreateAdd(ir_.CreateSExtOrTrunc(valueOf(index - index.constant()), type),
                        number(index.constant()));
  } else {
    for (const auto& [atom, coefficient] : index.terms()) {
      Value* term = ir_.CreateZExtOrTrunc(valueOf(*atom), type);
      if (coefficient != 1) term = ir_.CreateMul(term, number(coefficient));
      sum = sum == nullptr ? term : ir_.CreateAdd(sum, term);
    }
  }
  return known_.indices[index] = sum;
}

Value* PointEmitter::inRange(const IndexExpr& index, int64_t size) {
  if (index.highest() < 0 || index.lowest() >= size) return ir_.getFalse();
  if (index.lowest() >= 0 && index.highest() < size) return ir_.getTrue();
  // Counted in whole steps, the test comes out the same for neighbouring points, which can then share a
  // vector.
  const int64_t step = index.granularity();
  const IndexExpr steps = index / step;
  const int64_t count = (size - (index % step).constant() + step - 1) / step;
  Value* value = valueOf(steps);
  Value* limit = count <= INT32_MAX ? IrWriter::like(value, count) : ir_.getInt64(count);
  return remembered(kInRange, {value, limit},
                    [&] { return ir_.CreateICmpULT(ir_.CreateSExt(value, limit->getType()), limit); });
}

Value* PointEmitter::isBelow(const IndexExpr& index, int64_t limit) {
  return ir_.both(inRange(index, limit), nullptr);
}

Value* PointEmitter::both(Value* a, Value* b) {
  if (a == nullptr || b == nullptr) return ir_.both(a, b);
  return remembered(kBothMasks, {a, b}, [&] { return ir_.both(a, b); });
}

Value* PointEmitter::remembered(ScalarId id, const IrValues& operands, const std::function<Value*()>& emit) {
  Value*& result = known_.results[{id, operands.front(), operands[operands.size() / 2], operands.back()}];
  if (result == nullptr) result = emit();
  return result;
}

Value* PointEmitter::address(int argument, const IndexExpr& position, Value* mask) {
  llvm::Type* element = bitsType(ir_, kernel_.arguments[argument].dtype);
  if (mask != nullptr) {
    Value* wanted = valueOf(position);
    return ir_.CreateGEP(element, arguments_[argument],
                         ir_.CreateSelect(mask, wanted, IrWriter::like(wanted, 0)));
  }
  Value* start = ir_.CreateGEP(element, arguments_[argument], valueOf(position - position.constant()));
  return position.constant() == 0 ? start : ir_.CreateGEP(element, start, ir_.getInt64(position.constant()));
}

PointEmitter::Access PointEmitter::accessAt(Batch& batch, size_t point, const IndexExpr& position,
                                            ScalarId mask) {
  Access access{position.substitute([&](const Atom& atom) {
                  if (atom.kind == Atom::Kind::Variable) return batch.points[point].variables.at(atom.id);
                  Value* loaded = evaluate(batch, atom.id)[point];
                  const auto found = known_.loadedIndices.find(loaded);
                  // A constant stands for any index with that value, whatever its extent.
                  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(loaded))
                    return IndexExpr(constant->getSExtValue());
                  return found != known_.loadedIndices.end()
                             ? found->second
                             : known_.loadedIndices[loaded] = bind(loaded, atom.extent);
                }),
                batch.points[point].active};
  if (mask != kNoMask) access.mask = both(access.mask, evaluate(batch, mask)[point]);
  return access;
}

std::vector<PointEmitter::Run> PointEmitter::findRuns(Batch& batch, const IndexExpr& position, ScalarId mask,
                                                      DType dtype, bool allowVectors) {
  // Accesses that differ only by a constant, in the order in which they first appear.
  struct Family {
    Access base;
    std::map<int64_t, std::vector<size_t>> byOffset;
  };
  std::vector<Family> families;
  for (size_t point = 0; point < batch.points.size(); ++point) {
    const Access access = accessAt(batch, point, position, mask);
    const Access base{access.position - access.position.constant(), access.mask};
    auto family = std::ranges::find_if(families, [&](const Family& f) {
      return f.base.mask == base.mask && f.base.position == base.position;
    });
    if (family == families.end()) family = families.insert(family, {base, {}});
    family->byOffset[access.position.constant()].push_back(point);
  }

  std::vector<Run> runs;
  for (const auto& [base, byOffset] : families) {
    for (auto next = byOffset.begin(); next != byOffset.end();) {
      const int64_t start = next->first;
      const auto fits = [&](int64_t count) {
        return start % count == 0 && base.position.granularity() % count == 0 &&
               std::distance(next, byOffset.lower_bound(start + count)) == count;
      };
      int64_t count = allowVectors && ir_.isGpu() ? kVectorBytes / byteWidth(dtype) : 1;
      while (!fits(count)) count /= 2;
      Run& run = runs.emplace_back(Run{{base.position + start, base.mask}, {}});
      for (; count > 0; --count) run.points.push_back((next++)->second);
    }
  }
  return runs;
}

IrValues PointEmitter::emitLoads(Batch& batch, const Scalar& load) {
  IrValues values(batch.points.size());
  for (const Run& run : findRuns(batch, load.index, load.mask, load.dtype, true)) {
    const Packing packing(ir_, load.dtype, run.points.size());
    Value* packed = llvm::Constant::getNullValue(packing.whole);
    if (run.first.mask != ir_.getFalse()) {
      Value* pointer = address(load.argument, run.first.position, run.first.mask);
      // What every row reads, such as a weight, should stay.
      const bool streams = streaming_ && packing.isFourWords() && load.index.dependsOn(kOuter);
      packed = streams ? ir_.loadStreaming(pointer)
                       : ir_.CreateAlignedLoad(packing.whole, pointer, packing.alignment);
    }
    for (size_t i = 0; i < run.points.size(); ++i) {
      Value* element = fromBits(ir_, packing.extract(ir_, packed, i), load.dtype);
      for (const size_t point : run.points[i]) values[point] = element;
    }
  }
  return values;
}

void PointEmitter::emitCheck(const Scalar& check, const Access& access, Value* value) {
  Value* wide = emitConvert(ir_, value, check.dtype, DType::I64);
  Value* lowest = ir_.getInt64(check.dtype == DType::U64 ? std::max<int64_t>(check.first, 0) : check.first);
  Value* outside =
      ir_.CreateOr(ir_.CreateICmpSLT(wide, lowest), ir_.CreateICmpSGT(wide, ir_.getInt64(check.second)));
  Value* position = valueOf(access.position);
  ir_.when(ir_.both(outside, access.mask), [&] {
    Value* record = arguments_[check.argument];
    Value* inverted = ir_.CreateNot(ir_.CreateSExt(position, ir_.getInt64Ty()));
    Value* before = ir_.CreateAtomicRMW(llvm::AtomicRMWInst::UMax, record, inverted, llvm::Align(8),
                                        llvm::AtomicOrdering::Monotonic);
    ir_.when(ir_.CreateICmpUGE(inverted, before),
             [&] { ir_.CreateStore(wide, ir_.CreateConstGEP1_64(ir_.getInt64Ty(), record, 1)); });
  });
}

IrValues PointEmitter::emit(Batch& batch, ScalarId id) {
  const Scalar& scalar = kernel_.scalars[id];
  if (scalar.kind == Scalar::Kind::Load) return emitLoads(batch, scalar);
  IrValues values;
  for (size_t point = 0; point < batch.points.size(); ++point) {
    IrValues operands;
    for (const ScalarId operand : scalar.operands) operands.push_back(batch.values[operand][point]);
    const auto access = [&] { return accessAt(batch, point, scalar.index, scalar.mask); };
    switch (scalar.kind) {
      case Scalar::Kind::Constant:
        values.push_back(
            fromBits(ir_, llvm::ConstantInt::get(bitsType(ir_, scalar.dtype), scalar.first, false, true),
                     scalar.dtype));
        break;
      case Scalar::Kind::Index: {
        Value* index = valueOf(access().position);
        values.push_back(remembered(id, {index}, [&] { return ir_.CreateSExt(index, ir_.getInt64Ty()); }));
        break;
      }
      case Scalar::Kind::InRange: values.push_back(inRange(access().position, scalar.first)); break;
      case Scalar::Kind::Apply:
        values.push_back(remembered(id, operands, [&] {
          return emitOp(ir_, scalar.op, kernel_.scalars[scalar.operands.back()].dtype, scalar.dtype, operands,
                        feedsHalves_[id]);
        }));
        break;
      case Scalar::Kind::Check: {
        const Access place = access();
        Value* mask = place.mask != nullptr ? place.mask : ir_.getTrue();
        values.push_back(remembered(id, {operands[0], valueOf(place.position), mask}, [&] {
          emitCheck(scalar, place, operands[0]);
          return operands[0];
        }));
        break;
      }
      default: throw InternalError("a reduction is used before it is finished");
    }
  }
  return values;
}

// In ascending order, and without those that `batch` already has.
std::vector<ScalarId> PointEmitter::neededFor(const Batch& batch, ScalarId id, bool stopAtInvariants) const {
  std::vector<bool> isNeeded(id + 1);
  isNeeded[id] = true;
  std::vector<ScalarId> needed;
  for (ScalarId next = id; next >= 0; --next) {
    if (!isNeeded[next] || !batch.values[next].empty()) continue;
    needed.push_back(next);
    if (!stopAtInvariants || changesWithInner_[next])
      forEachInput(kernel_.scalars[next], [&](ScalarId input) { isNeeded[input] = true; });
  }
  std::ranges::reverse(needed);
  return needed;
}

void PointEmitter::define(Batch& batch, ScalarId id, IrValues values) const {
  batch.values.resize(kernel_.scalars.size());
  batch.values[id] = std::move(values);
}

const IrValues& PointEmitter::evaluate(Batch& batch, ScalarId id) {
  batch.values.resize(kernel_.scalars.size());
  if (!batch.values[id].empty()) return batch.values[id];
  for (const ScalarId next : neededFor(batch, id, batch.parent != nullptr)) {
    if (batch.parent == nullptr || changesWithInner_[next]) {
      batch.values[next] = emit(batch, next);
      continue;
    }
    const IrValues& shared = evaluate(*batch.parent, next);
    for (const Point& point : batch.points) batch.values[next].push_back(shared[point.parent]);
  }
  return batch.values[id];
}

void PointEmitter::hoist(Batch& batch, ScalarId id) {
  batch.values.resize(kernel_.scalars.size());
  for (const ScalarId next : neededFor(batch, id, true))
    if (!changesWithInner_[next]) evaluate(batch, next);
}

void PointEmitter::emitMerge(const Store& store, Value* pointer, Value* value) {
  const DType dtype = kernel_.arguments[store.argument].dtype;
  const llvm::Align alignment(byteWidth(dtype));
  const auto merged = [&](Value* bits) {
    return toBits(ir_, emitCombine(ir_, store.combiner, dtype, fromBits(ir_, bits, dtype), value), dtype);
  };
  if (!ir_.isGpu()) {
    ir_.CreateStore(merged(ir_.CreateLoad(bitsType(ir_, dtype), pointer)), pointer);
    return;
  }
  constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;
  const llvm::SyncScope::ID device = ir_.getContext().getOrInsertSyncScopeID("device");
  if (store.combiner == prims::Combiner::Add && byteWidth(dtype) >= 4) {
    ir_.CreateAtomicRMW(isFloat(dtype) ? llvm::AtomicRMWInst::FAdd : llvm::AtomicRMWInst::Add, pointer, value,
                        alignment, kRelaxed, device);
    return;
  }
  if (store.combiner == prims::Combiner::Max && (dtype == DType::I32 || dtype == DType::I64)) {
    ir_.CreateAtomicRMW(llvm::AtomicRMWInst::Max, pointer, value, alignment, kRelaxed, device);
    return;
  }
  const IrWriter::Variable seen(ir_, ir_.CreateLoad(bitsType(ir_, dtype), pointer, true));
  ir_.repeatUntil([&] {
    Value* expected = seen.get();
    Value* outcome =
        ir_.CreateAtomicCmpXchg(pointer, expected, merged(expected), alignment, kRelaxed, kRelaxed, device);
    seen.set(ir_.CreateExtractValue(outcome, 0));
    return ir_.CreateExtractValue(outcome, 1);
  });
}

void PointEmitter::store(Batch& batch, const Store& store) {
  this->store(batch, store, IrValues(evaluate(batch, store.value)));
}

void PointEmitter::store(Batch& batch, const Store& store, const IrValues& values) {
  const DType dtype = kernel_.arguments[store.argument].dtype;
  const bool replaces = store.combiner == prims::Combiner::Replace;
  for (const Run& run : findRuns(batch, store.position, store.mask, dtype, replaces)) {
    Value* pointer = address(store.argument, run.first.position);
    ir_.when(run.first.mask, [&] {
      if (!replaces) {
        for (const size_t point : run.points[0]) emitMerge(store, pointer, values[point]);
        return;
      }
      IrValues elements;
      for (const std::vector<size_t>& points : run.points)
        elements.push_back(toBits(ir_, values[points.back()], dtype));
      const Packing packing(ir_, dtype, elements.size());
      if (streaming_ && packing.isFourWords())
        ir_.storeStreaming(packing.pack(ir_, elements), pointer);
      else
        ir_.CreateAlignedStore(packing.pack(ir_, elements), pointer, packing.alignment);
    });
  }
}

}  // namespace reprokit::codegen
