#include "compiler/codegen/tensor_cores.h"

#include "compiler/codegen/scalar_ops.h"
#include "support/text.h"

namespace reprokit::codegen {
namespace {

using fusion::kHalvesPerCopy;

constexpr int kDepthPerStep = 16;
constexpr int kPieceBytes = 16;
constexpr int kPiecesPerRow = SharedMatrix::kRowBytes / kPieceBytes;

// "{$3, $4, $5}"
std::string placeholders(size_t first, size_t count) {
  std::string text;
  for (size_t i = first; i < first + count; ++i) text += fmt::format("{}${}", i == first ? "" : ", ", i);
  return "{" + text + "}";
}

// The constraints of `count` floats that are written, and of as many inputs that are the same registers.
std::string writtenFloats(size_t count, bool alsoRead) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += "=f,";
  for (size_t i = 0; alsoRead && i < count; ++i) text += fmt::format("{},", i);
  return text;
}

llvm::Type* structOf(llvm::Type* member, size_t count) {
  return llvm::StructType::get(member->getContext(), std::vector(count, member));
}

}  // namespace

SharedMatrix SharedMatrix::from(const IndexExpr& place) const {
  return {start + (sumsOverRows ? place / kPanelColumns * rows : place) * kRowBytes, rows, sumsOverRows};
}

TensorCores::TensorCores(IrWriter& ir, PointEmitter& points, const fusion::Kernel& kernel)
    : ir_(ir),
      points_(points),
      routine_(kernel.routine),
      typeName_(kernel.scalars[kernel.inputs[0]].dtype == DType::BF16 ? "bf16" : "f16"),
      thread_(points.bind(ir.threadIndex(), threadsFor(routine_))),
      lane_(thread_ % kWarpSize),
      shared_(ir.dynamicSharedAddress()) {}

IndexExpr TensorCores::rowOf(int half) const { return thread_ / kWarpSize * 16 + lane_ / 4 + 8 * half; }

IndexExpr TensorCores::columnOf(size_t sum) const {
  return lane_ % 4 * 2 + static_cast<int64_t>(sum / 4 * 8 + sum % 2);
}

int TensorCores::columnsFor(int width) const {
  const int step = routine_.hopper ? SharedMatrix::kPanelColumns : kDepthPerStep;
  return static_cast<int>(ceilDivide(width, step)) * step;
}

Value* TensorCores::addressOf(const IndexExpr& bytes) {
  return ir_.CreateAdd(ir_.CreateAdd(shared_, points_.valueOf(bytes - bytes.constant())),
                       ir_.getInt32(bytes.constant()));
}

// Of the piece `firstPiece + piece`, whose two parts share no bit.
Value* TensorCores::addressOf(const SharedMatrix& matrix, const IndexExpr& row, const IndexExpr& piece,
                              int firstPiece) {
  const IndexExpr rowStart =
      matrix.start + (row + firstPiece / kPiecesPerRow * matrix.rows) * SharedMatrix::kRowBytes;
  Value* shuffled = ir_.CreateXor(points_.valueOf(piece + firstPiece % kPiecesPerRow),
                                  points_.valueOf(row % kPiecesPerRow));
  return ir_.CreateAdd(ir_.CreateAdd(addressOf(rowStart - rowStart.constant()),
                                     ir_.CreateMul(shuffled, ir_.getInt32(kPieceBytes))),
                       ir_.getInt32(rowStart.constant()));
}

void TensorCores::copy(const SharedMatrix& to, int columns, const Places& from) {
  const IndexExpr piece = thread_ % kPiecesPerRow;
  for (int firstRow = 0; firstRow < to.rows; firstRow += threadsFor(routine_) / kPiecesPerRow)
    for (int firstPiece = 0; firstPiece * kHalvesPerCopy < columns; firstPiece += kPiecesPerRow) {
      const IndexExpr row = thread_ / kPiecesPerRow + firstRow;
      const auto [source, exists] = from(row, (piece + firstPiece) * kHalvesPerCopy);
      IrValues operands{addressOf(to, row, piece, firstPiece), source};
      if (exists != nullptr)
        operands.push_back(ir_.CreateSelect(exists, ir_.getInt32(kPieceBytes), ir_.getInt32(0)));
      ir_.ptx(fmt::format("cp.async.cg.shared.global [$0], [$1], 16{};", exists != nullptr ? ", $2" : ""),
              exists != nullptr ? "r,l,r,~{memory}" : "r,l,~{memory}", ir_.getVoidTy(), operands, true);
    }
}

void TensorCores::pipeline(Value* first, Value* end, int64_t steps,
                           const std::function<void(const IndexExpr&, const IndexExpr&)>& fetch,
                           const std::function<void(const IndexExpr&, const IndexExpr&, const Work&)>& use) {
  const int stages = routine_.tile.stages;
  const auto run = [&](const std::string& text) { ir_.ptx(text, "~{memory}", ir_.getVoidTy(), {}, true); };
  const auto stageOf = [&](Value* step) {
    return points_.bind(ir_.CreateURem(step, ir_.getInt32(stages)), stages);
  };
  const auto fetchAhead = [&](Value* now, int distance) {
    Value* step = ir_.CreateAdd(now, ir_.getInt32(distance));
    ir_.when(ir_.CreateICmpSLT(step, end),
             [&] { points_.scoped([&] { fetch(points_.bind(step, steps), stageOf(step)); }); });
    run("cp.async.commit_group;");
  };
  for (int distance = 0; distance < stages - 1; ++distance) fetchAhead(first, distance);
  ir_.forRange(first, end, [&](Value* step) {
    points_.scoped([&] {
      run(fmt::format("cp.async.wait_group {};", stages - 2));
      if (routine_.hopper) run("fence.proxy.async.shared::cta;");
      // It also shows that all are done with the stage that is filled next.
      ir_.barrier();
      use(points_.bind(step, steps), stageOf(step), [&] { fetchAhead(step, stages - 1); });
    });
  });
  run("cp.async.wait_all;");
}

Value* TensorCores::packPair(Value* low, Value* high) {
  return ir_.ptx(fmt::format("cvt.rn.{}x2.f32 $0, $1, $2;", typeName_), "=r,f,f", ir_.getInt32Ty(),
                 {high, low});
}

// Four squares of 8 by 8 from a block of 16 by 16. Each lane names the square that it gives a row of, by how
// many eighths `across` and `deep` it lies.
IrValues TensorCores::loadMatrices(const SharedMatrix& matrix, const IndexExpr& across, int block,
                                   const IndexExpr& deep, int step) {
  Value* address = matrix.sumsOverRows
                       ? addressOf(matrix, deep * 8 + lane_ % 8 + 16 * step, across, 2 * block)
                       : addressOf(matrix, across * 8 + lane_ % 8 + 16 * block, deep, 2 * step);
  return ir_.membersOf(ir_.ptx(fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, [$4];",
                                           matrix.sumsOverRows ? ".trans" : "", placeholders(0, 4)),
                               "=r,=r,=r,=r,r,~{memory}", structOf(ir_.getInt32Ty(), 4), {address}, true));
}

IrValues TensorCores::loadLeft(const SharedMatrix& matrix, int step) {
  return loadMatrices(matrix, thread_ % kTeamThreads / kWarpSize * 2 + lane_ / 8 % 2, 0, lane_ / 16, step);
}

IrValues TensorCores::loadLikeSums(const SharedMatrix& matrix, int columns, DType dtype) {
  IrValues elements;
  for (int step = 0; step < columns / kDepthPerStep; ++step)
    for (Value* pair : loadLeft(matrix.from(firstRowOfTeam()), step))
      for (Value* bits : {pair, ir_.CreateLShr(pair, 16)})
        elements.push_back(fromBits(ir_, ir_.CreateTrunc(bits, ir_.getInt16Ty()), dtype));
  return elements;
}

IrValues TensorCores::multiplyByWarp(IrValues sums, const Left& left, const SharedMatrix& right, int columns,
                                     int depth) {
  if (sums.empty()) sums.assign(columns / 2, ir_.real(0));
  const std::string text =
      fmt::format("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 {1}, {2}, {3}, {4};", typeName_,
                  placeholders(0, 4), placeholders(4, 4), placeholders(8, 2), placeholders(10, 4));
  for (int step = 0; step < depth / kDepthPerStep; ++step) {
    const IrValues own = left.matrix != nullptr ? loadLeft(*left.matrix, step)
                                                : IrValues(left.registers.begin() + 4 * step,
                                                           left.registers.begin() + 4 * (step + 1));
    for (int block = 0; block < columns / 16; ++block) {
      const IrValues other = loadMatrices(right, lane_ / 16, block, lane_ / 8 % 2, step);
      for (int half = 0; half < 2; ++half) {
        const auto first = sums.begin() + 8 * block + 4 * half;
        IrValues operands = own;
        operands.insert(operands.end(),
                        {other[2 * half], other[2 * half + 1], first[0], first[1], first[2], first[3]});
        std::ranges::copy(ir_.membersOf(ir_.ptx(text, "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f",
                                                structOf(ir_.getFloatTy(), 4), operands, true)),
                          first);
      }
    }
  }
  return sums;
}

// PTX's matrix descriptor, whose offsets count pieces.
Value* TensorCores::descriptorOf(const SharedMatrix& matrix, int step) {
  constexpr uint64_t kShuffledBy128Bytes = uint64_t{1} << 62;
  constexpr uint64_t kToNextEightRows = uint64_t{8} * kPiecesPerRow << 32;
  const int panelPieces = matrix.rows * kPiecesPerRow;
  const uint64_t toNextPanel = uint64_t{matrix.sumsOverRows ? static_cast<unsigned>(panelPieces) : 1U} << 16;
  const int stepsPerPanel = SharedMatrix::kPanelColumns / kDepthPerStep;
  const int64_t offset = matrix.sumsOverRows ? step * kDepthPerStep * kPiecesPerRow
                                             : step / stepsPerPanel * panelPieces + step % stepsPerPanel * 2;
  Value* start = ir_.CreateLShr(addressOf(matrix.start), 4);
  return ir_.CreateOr(
      ir_.CreateZExt(ir_.CreateAdd(start, ir_.getInt32(offset + toNextPanel)), ir_.getInt64Ty()),
      kShuffledBy128Bytes | kToNextEightRows);
}

IrValues TensorCores::multiplyByTeam(const IrValues& sums, const Left& left, const SharedMatrix& right,
                                     int columns, int depth, const Work& meanwhile) {
  const size_t count = columns / 2;
  IrValues operands = sums;
  std::string constraints = writtenFloats(count, !sums.empty());
  const auto pass = [&](Value* operand) {
    operands.push_back(operand);
    constraints += operand->getType() == ir_.getInt64Ty() ? "l," : "r,";
    return count + operands.size() - 1;
  };
  std::string text = "wgmma.fence.sync.aligned;\n";
  for (int step = 0; step < depth / kDepthPerStep; ++step) {
    std::string own = placeholders(count + operands.size(), 4);
    if (left.matrix != nullptr) own = fmt::format("${}", pass(descriptorOf(*left.matrix, step)));
    for (int i = 0; left.matrix == nullptr && i < 4; ++i) pass(left.registers[4 * step + i]);
    const std::string leftOrder =
        left.matrix == nullptr ? "" : fmt::format("{:d}, ", left.matrix->sumsOverRows);
    text += fmt::format(
        "wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {2}, {3}, ${4}, {5:d}, 1, 1, {6}{7:d};\n",
        columns, typeName_, placeholders(0, count), own, pass(descriptorOf(right, step)),
        step > 0 || !sums.empty(), leftOrder, right.sumsOverRows);
  }
  llvm::Type* type = structOf(ir_.getFloatTy(), count);
  const IrValues started = ir_.membersOf(
      ir_.ptx(text + "wgmma.commit_group.sync.aligned;", constraints + "~{memory}", type, operands, true));
  if (meanwhile) meanwhile();
  // The sums pass through the wait, so that no use of them can move before it.
  return ir_.membersOf(ir_.ptx("wgmma.wait_group.sync.aligned 0;", writtenFloats(count, true) + "~{memory}",
                               type, started, true));
}

IrValues TensorCores::multiply(const IrValues& sums, const SharedMatrix& left, const SharedMatrix& right,
                               int columns, int depth, const Work& meanwhile) {
  const SharedMatrix own = left.from(firstRowOfTeam());
  if (routine_.hopper) return multiplyByTeam(sums, {&own, {}}, right, columns, depth, meanwhile);
  if (meanwhile) meanwhile();
  return multiplyByWarp(sums, {&own, {}}, right, columns, depth);
}

IrValues TensorCores::multiply(const IrValues& sums, const IrValues& left, const SharedMatrix& right,
                               int columns) {
  Left packed{nullptr, {}};
  for (size_t i = 0; i < left.size(); i += 2) packed.registers.push_back(packPair(left[i], left[i + 1]));
  const int depth = 2 * static_cast<int>(left.size());
  return routine_.hopper ? multiplyByTeam(sums, packed, right, columns, depth, {})
                         : multiplyByWarp(sums, packed, right, columns, depth);
}

// The four lanes of a row swap their words, so that each has 16 bytes to write.
void TensorCores::storeHalves(const IrValues& sums, int half, const Targets& to) {
  for (size_t first = 2 * half; first < sums.size(); first += 16) {
    IrValues words;
    for (size_t i = first; i < first + 16; i += 4)
      words.push_back(i < sums.size() ? packPair(sums[i], sums[i + 1]) : ir_.getInt32(0));
    for (const int mask : {1, 2}) {
      Value* isUpper = ir_.CreateIsNotNull(points_.valueOf(lane_ / mask % 2));
      for (const int low : {0, 3 - mask}) {
        Value*& lower = words[low];
        Value*& upper = words[low + mask];
        Value* received = ir_.exchange(ir_.CreateSelect(isUpper, lower, upper), mask);
        lower = ir_.CreateSelect(isUpper, received, lower);
        upper = ir_.CreateSelect(isUpper, upper, received);
      }
    }
    const Place place = to(half, lane_ % 4 * 8 + static_cast<int64_t>(first / 16 * 32));
    ir_.when(place.exists,
             [&] { ir_.CreateAlignedStore(ir_.vectorOf(words), place.address, llvm::Align(kPieceBytes)); });
  }
}

void TensorCores::store(const IrValues& sums, DType dtype, const Targets& to) {
  if (isHalf(dtype)) {
    for (const int half : {0, 1}) storeHalves(sums, half, to);
    return;
  }
  for (size_t i = 0; i < sums.size(); i += 2) {
    const Place place = to(rowHalfOf(i), columnOf(i));
    ir_.when(place.exists, [&] {
      ir_.CreateAlignedStore(ir_.vectorOf({sums[i], sums[i + 1]}), place.address, llvm::Align(8));
    });
  }
}

}  // namespace reprokit::codegen
