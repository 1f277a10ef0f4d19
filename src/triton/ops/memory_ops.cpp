// Loads, stores and atomic ops, through pointers and through tensor descriptors.
#include <cmath>

#include "support/regex.h"
#include "support/text.h"
#include "triton/access.h"
#include "triton/builder.h"

namespace reprokit::triton {
namespace {

constexpr int kAbsent = -1;

int tileAt(const Values& values, size_t index) {
  return index < values.size() ? values[index].tile : kAbsent;
}
const Tile* optionalTile(Machine& m, int tile) { return tile == kAbsent ? nullptr : &m[tile]; }

// The first of `in` holds the pointers. Gives a function from a machine to the access.
auto accessOf(Builder& b, const Op& op, const Values& in, size_t maskAt, bool writes) {
  Builder::require(in[0].type.isPointer, op);
  for (const Value& operand : in) Builder::require(operand.lanes() == in[0].lanes(), op);
  if (maskAt < in.size()) Builder::require(in[maskAt].type.dtype == DType::Bool, op);
  b.noteAccess(in[0], writes);
  return [pointers = in[0].tile, mask = tileAt(in, maskAt), dtype = in[0].type.dtype, line = b.lineOf(op)](
             Machine& m) { return Access{m[pointers], optionalTile(m, mask), dtype, line}; };
}

// The operands are pointers, a mask and `other`.
void emitLoad(Builder& b, const Op& op, const Values& in) {
  const Value out = b.result(op, {in[0].type.dtype, false, in[0].type.shape});
  b.emit([access = accessOf(b, op, in, 1, false), other = tileAt(in, 2), to = out.tile](Machine& m) {
    load(m, access(m), optionalTile(m, other), m[to]);
  });
}

// The operands are pointers, values and a mask.
void emitStore(Builder& b, const Op& op, const Values& in) {
  b.emit([access = accessOf(b, op, in, 2, true), from = in[1].tile](Machine& m) {
    store(m, access(m), m[from]);
  });
}

using Update = Lane (*)(Lane, Lane);

Update updateNamed(const std::string& name, DType dtype) {
  using Unsigned = uint64_t;
  if (name == "exch") return [](Lane, Lane x) { return x; };
  if (isFloat(dtype)) {
    if (name == "fadd" || name == "add") return [](Lane a, Lane x) { return laneOf(realOf(a) + realOf(x)); };
    if (name == "max") return [](Lane a, Lane x) { return laneOf(std::fmax(realOf(a), realOf(x))); };
    if (name == "min") return [](Lane a, Lane x) { return laneOf(std::fmin(realOf(a), realOf(x))); };
    return nullptr;
  }
  if (name == "add") return [](Lane a, Lane x) { return static_cast<Lane>(static_cast<Unsigned>(a) + x); };
  if (name == "and") return [](Lane a, Lane x) { return a & x; };
  if (name == "or") return [](Lane a, Lane x) { return a | x; };
  if (name == "xor") return [](Lane a, Lane x) { return a ^ x; };
  if (name == "max") return [](Lane a, Lane x) { return std::max(a, x); };
  if (name == "min") return [](Lane a, Lane x) { return std::min(a, x); };
  // Extending the sign keeps the order of unsigned numbers.
  if (name == "umax") return [](Lane a, Lane x) { return static_cast<Lane>(std::max<Unsigned>(a, x)); };
  if (name == "umin") return [](Lane a, Lane x) { return static_cast<Lane>(std::min<Unsigned>(a, x)); };
  return nullptr;
}

// The operands are those of a store. Gives the old values.
Value emitAtomic(Builder& b, const Op& op, const Values& in) {
  static const Regex kKind(R"(^ (\w+),)");
  const std::string kind = kKind.firstGroup(op.text);
  const DType dtype = in[0].type.dtype;
  const Update update = updateNamed(kind, dtype);
  if (update == nullptr)
    throw UnsupportedError(op.location, "the atomic op '{}' cannot be interpreted", kind);
  b.kernel.hasAtomics = true;
  b.kernel.synchronises |= kind == "exch";
  if (isHalf(dtype)) b.kernel.doubts.emplace("the order of its atomic sums changes how they round");
  Value old = b.newTile(op, in[1].type);
  b.noteAtomicResult(old);
  b.emit([=, access = accessOf(b, op, in, 2, true), from = in[1].tile, to = old.tile](Machine& m) {
    const Lane* operand = m[from].lanes;
    modify(m, access(m), m[from], [=](Lane value, int64_t i) { return update(value, operand[i]); }, m[to]);
  });
  return old;
}

void loadCompareAndSwap(Builder& b, const Op& op) {
  const Values in = b.operands(op, 3, 3);
  const Value old = b.result(op, in[2].type);
  b.kernel.hasAtomics = b.kernel.synchronises = true;
  b.emit([access = accessOf(b, op, in, SIZE_MAX, true), expected = in[1].tile, from = in[2].tile,
          to = old.tile](Machine& m) {
    const auto swap = [&](Lane value, int64_t i) {
      return value == m[expected].lanes[i] ? m[from].lanes[i] : value;
    };
    modify(m, access(m), m[from], swap, m[to]);
  });
}

// A descriptor's tile holds its address, its sizes, its strides, and what is read beyond its sizes.
Value makeDescriptor(Builder& b, const Op& op, const Values& parts, Lane padding) {
  Builder::require(parts[0].type.isPointer && parts.size() % 2 == 1, op);
  Value out = b.newTile(op, {parts[0].type.dtype, true, {std::ssize(parts) + 1}});
  b.emitPure(parts, {out}, [parts, padding, to = out.tile](Machine& m) {
    Tile& descriptor = m[to];
    descriptor.isMarked = false;
    descriptor.origin = m[parts[0].tile].origin;
    descriptor.lanes[parts.size()] = padding;
    for (size_t i = 0; i < parts.size(); ++i) {
      descriptor.lanes[i] = m[parts[i].tile].lanes[0];
      if (const Mark mark = m[parts[i].tile].markAt(0)) descriptor.addMark(0, mark);
    }
  });
  return out;
}

void loadDescriptor(Builder& b, const Op& op) {
  const bool padsWithNan = contains(op.text, "padding = 2") || contains(op.text, "padding = nan");
  b.bind(op, op.results, {makeDescriptor(b, op, b.operands(op, 3), padsWithNan ? laneOf(NAN) : 0)});
}

// The pointers, the mask and the padding of the block that starts at `indices`.
Values blockOf(Builder& b, const Op& op, const Value& descriptor, const Values& indices, const Shape& shape) {
  const Shape block = b.typeIn(std::string_view(op.text).substr(op.text.rfind(" : ") + 3), op).shape;
  const auto rank = static_cast<int64_t>(block.size());
  Builder::require(descriptor.type.isPointer && descriptor.lanes() == 2 * rank + 2 && rank > 0 &&
                       std::ssize(indices) == rank && elementCount(block) == elementCount(shape),
                   op);
  const DType dtype = descriptor.type.dtype;
  Values out{b.newTile(op, {dtype, true, shape}), b.newTile(op, {DType::Bool, false, shape}),
             b.newTile(op, {dtype, false, shape})};
  b.joinPointers(out[0], descriptor);
  b.emit([=, from = descriptor.tile, width = static_cast<uint64_t>(byteWidth(dtype))](Machine& m) {
    const Lane* fields = m[from].lanes;
    Tile& pointers = m[out[0].tile];
    Lane* mask = m[out[1].tile].lanes;
    Mark mark = m[from].markAt(0);
    pointers.lanes[0] = fields[0];
    mask[0] = 1;
    // Each axis repeats what the axes inside it have filled in, the last copy first.
    for (int64_t axis = rank - 1, filled = 1; axis >= 0; filled *= block[axis--]) {
      const Tile& start = m[indices[axis].tile];
      mark = merged(mark, start.markAt(0));
      for (int64_t k = block[axis] - 1; k >= 0; --k) {
        const uint64_t index = static_cast<uint64_t>(start.lanes[0]) + k;
        const uint64_t step = index * fields[1 + rank + axis] * width;
        const Lane isInside = index < static_cast<uint64_t>(fields[1 + axis]) ? 1 : 0;
        for (int64_t i = 0; i < filled; ++i) {
          pointers.lanes[k * filled + i] = static_cast<Lane>(pointers.lanes[i] + step);
          mask[k * filled + i] = mask[i] & isInside;
        }
      }
    }
    pointers.origin = m[from].origin;
    m[out[1].tile].isMarked = mark != 0;
    if (mark != 0) std::fill_n(m[out[1].tile].marks, pointers.size, mark);
    std::fill_n(m[out[2].tile].lanes, pointers.size, fields[2 * rank + 1]);
  });
  return out;
}

void loadDescriptorLoad(Builder& b, const Op& op) {
  const Values in = b.operands(op, 2);
  emitLoad(b, op, blockOf(b, op, in[0], {in.begin() + 1, in.end()}, b.resultType(op).shape));
}

void loadDescriptorStore(Builder& b, const Op& op) {
  const Values in = b.operands(op, 3);
  const Values block = blockOf(b, op, in[0], {in.begin() + 1, in.end() - 1}, in.back().type.shape);
  if (op.name != "tt.descriptor_reduce") return emitStore(b, op, {block[0], in.back(), block[1]});
  emitAtomic(b, op, {block[0], in.back(), block[1]});
}

}  // namespace

Value describedBy(Builder& builder, const Op& op, const Value& base, std::span<const Value> sizesAndStrides) {
  Values parts{base};
  parts.insert(parts.end(), sizesAndStrides.begin(), sizesAndStrides.end());
  return makeDescriptor(builder, op, parts, 0);
}

std::span<const NamedRule> memoryRules() {
  static constexpr auto kRules = std::to_array<NamedRule>({
      {"tt.load", [](Builder& b, const Op& op) { emitLoad(b, op, b.operands(op, 1, 3)); }},
      {"tt.store", [](Builder& b, const Op& op) { emitStore(b, op, b.operands(op, 2, 3)); }},
      {"tt.atomic_rmw",
       [](Builder& b, const Op& op) { b.bind(op, op.results, {emitAtomic(b, op, b.operands(op, 2, 3))}); }},
      {"tt.atomic_cas", loadCompareAndSwap},
      {"tt.make_tensor_descriptor", loadDescriptor},
      {"tt.descriptor_load", loadDescriptorLoad},
      {"tt.descriptor_store", loadDescriptorStore},
      {"tt.descriptor_reduce", loadDescriptorStore},
      // As Triton 3.3 calls them.
      {"tt.experimental_descriptor_load", loadDescriptorLoad},
      {"tt.experimental_descriptor_store", loadDescriptorStore},
  });
  return kRules;
}

}  // namespace reprokit::triton
