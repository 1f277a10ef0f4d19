#include "compiler/prims/type_rules.h"

#include <algorithm>

#include "graph/verify.h"

namespace reprokit::prims {
namespace {

// Far above any real tensor, and low enough that sums and small multiples of sizes cannot overflow.
constexpr int64_t kMaxExtent = int64_t{1} << 56;

Accepts classOf(DType dtype) { return dtype == DType::Bool ? kBools : isFloat(dtype) ? kFloats : kIntegers; }

// a * b + c
int64_t checkedExtent(int64_t a, int64_t b, int64_t c) {
  const __int128 exact = static_cast<__int128>(a) * b + c;
  if (exact > kMaxExtent || exact < -kMaxExtent) throw InputError({}, "a size or offset is too large");
  return static_cast<int64_t>(exact);
}

class TypeRules {
 public:
  TypeRules(const Instruction& instruction, const Function& function)
      : self_(instruction), function_(function) {}

  TensorType apply() const {
    if (isElementwise(self_.op)) return elementwise();
    switch (self_.op) {
      case Op::Constant: return self_.as<Tensor>().type();
      case Op::Iota: requireAxis(self_.as<Position>().value, self_.type); return self_.type;
      case Op::View: return view();
      case Op::Reshape: return reshape();
      case Op::Pad: return pad();
      case Op::Concat: return concat();
      case Op::Gather: return gather();
      case Op::Scatter: return scatter();
      case Op::Reduce:
      case Op::Scan: return reduction();
      case Op::Dot: return dot();
      case Op::Convolution: return convolution();
      case Op::Attention: return attention();
      case Op::Shortcut: return operand(0);
      case Op::While: return loop();
      case Op::Case: return branches();
      case Op::Result: return result();
      default: return self_.type;
    }
  }

 private:
  const TensorType& operand(size_t index) const { return function_[self_.operands.at(index)].type; }

  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    std::string types;
    for (const ValueId id : self_.operands) types += (types.empty() ? "" : ", ") + function_[id].type.str();
    throw InputError({}, "{} of {}: {}", nameOf(self_.op), types.empty() ? self_.type.str() : types, rule);
  }

  void requireAxis(int64_t axis, const TensorType& type) const {
    if (axis < 0 || axis >= type.rank()) require(false, fmt::format("there is no dimension {}", axis));
  }

  void requireCombinable(Combiner combiner, DType dtype) const {
    require((info(opOf(combiner)).accepts & classOf(dtype)) != 0, "this dtype cannot be combined that way");
  }

  TensorType elementwise() const {
    const OpInfo& row = info(self_.op);
    require(static_cast<int>(self_.operands.size()) == row.arity, "wrong number of operands");
    const TensorType& last = operand(row.arity - 1);
    for (int i = 0; i < row.arity; ++i) {
      require(operand(i).shape == last.shape, "the shapes differ");
      require(operand(i).dtype == (self_.op == Op::Select && i == 0 ? DType::Bool : last.dtype),
              "the dtypes do not fit");
    }
    require((row.accepts & classOf(last.dtype)) != 0, "not defined for this dtype");
    if (self_.op == Op::Bitcast)
      require(byteWidth(self_.type.dtype) == byteWidth(last.dtype) && self_.type.dtype != DType::Bool,
              "the widths differ");
    if (self_.op == Op::Convert || self_.op == Op::Bitcast) return {self_.type.dtype, last.shape};
    return {isComparison(self_.op) ? DType::Bool : last.dtype, last.shape};
  }

  void requireMap(const IndexMap& map, const TensorType& domain, bool withinBounds) const {
    require(static_cast<int>(map.coordinates.size()) == operand(0).rank(), "wrong number of dimensions");
    for (size_t axis = 0; axis < map.coordinates.size(); ++axis) {
      int64_t lowest = checkedExtent(0, 0, map.coordinates[axis].offset);
      int64_t highest = lowest;
      for (const IndexMap::Term& term : map.coordinates[axis].terms) {
        requireAxis(term.axis, domain);
        int64_t& end = term.step < 0 ? lowest : highest;
        end = checkedExtent(term.step, domain.shape[term.axis] - 1, end);
      }
      if (withinBounds && domain.elements() > 0 && (lowest < 0 || highest >= operand(0).shape[axis]))
        require(false, fmt::format("positions {} to {} are outside dimension {}", lowest, highest, axis));
    }
  }

  TensorType view() const {
    requireMap(self_.as<IndexMap>(), self_.type, true);
    return {operand(0).dtype, self_.type.shape};
  }

  TensorType reshape() const {
    if (operand(0).elements() != self_.type.elements())
      require(false, fmt::format("its elements do not make {}", formatDims(self_.type.shape)));
    return {operand(0).dtype, self_.type.shape};
  }

  TensorType pad() const {
    const auto& padding = self_.as<Padding>();
    TensorType type = operand(0);
    const size_t rank = type.shape.size();
    require(operand(1) == TensorType{type.dtype, {}}, "the fill must be a scalar of the same dtype");
    require(padding.low.size() == rank && padding.high.size() == rank && padding.interior.size() == rank,
            "wrong number of dimensions");
    for (size_t axis = 0; axis < rank; ++axis) {
      require(padding.interior[axis] >= 0, "interior padding is negative");
      int64_t& size = type.shape[axis];
      size = checkedExtent(std::max<int64_t>(size - 1, 0), padding.interior[axis], size);
      size = checkedExtent(1, padding.high[axis], checkedExtent(1, padding.low[axis], size));
    }
    return type;
  }

  TensorType concat() const {
    const int axis = self_.as<Position>().value;
    TensorType type = operand(0);
    requireAxis(axis, type);
    for (size_t i = 1; i < self_.operands.size(); ++i) {
      TensorType part = operand(i);
      require(part.rank() == type.rank(), "the ranks differ");
      type.shape[axis] = part.shape[axis] = checkedExtent(1, type.shape[axis], part.shape[axis]);
      require(part == type, "the dtypes or other dimensions differ");
    }
    return type;
  }

  void requireIndices(size_t first, const TensorType& domain) const {
    const auto& indexing = self_.as<Indexing>();
    requireMap(indexing.map, domain, false);
    require(self_.operands.size() == first + indexing.axes.size(), "wrong number of indices");
    for (size_t i = 0; i < indexing.axes.size(); ++i) {
      requireAxis(indexing.axes[i], operand(0));
      require(std::ranges::count(indexing.axes, indexing.axes[i]) == 1, "a dimension is indexed twice");
      require(isInteger(operand(first + i).dtype), "indices must be integers");
      require(operand(first + i).shape == domain.shape, "an index has the wrong shape");
    }
  }

  TensorType gather() const {
    requireIndices(1, self_.type);
    require(operand(0).elements() > 0 || self_.type.elements() == 0, "there is no element to take");
    return {operand(0).dtype, self_.type.shape};
  }

  TensorType scatter() const {
    requireIndices(2, operand(1));
    require(operand(0).dtype == operand(1).dtype, "the dtypes differ");
    const Combiner combiner = self_.as<Indexing>().combiner;
    if (combiner != Combiner::Replace) requireCombinable(combiner, operand(0).dtype);
    return operand(0);
  }

  TensorType reduction() const {
    const auto& [combiner, axes] = self_.as<ReduceAxes>();
    TensorType type = operand(0);
    requireCombinable(combiner, type.dtype);
    require(std::ranges::adjacent_find(axes, std::greater_equal<>()) == axes.end(),
            "a dimension is named twice");
    for (const int64_t axis : axes) requireAxis(axis, type);
    if (self_.op == Op::Scan) {
      require(axes.size() == 1, "one dimension is needed");
      return type;
    }
    for (size_t i = axes.size(); i-- > 0;) type.shape.erase(type.shape.begin() + axes[i]);
    return type;
  }

  void requireProductTypes() const {
    require(operand(0).dtype == operand(1).dtype, "the dtypes differ");
    require(operand(0).dtype != DType::Bool && classOf(self_.type.dtype) == classOf(operand(0).dtype),
            "not defined for these dtypes");
  }

  TensorType dot() const {
    const auto [batch, contracted] = self_.as<Contraction>();
    const Shape& left = operand(0).shape;
    const Shape& right = operand(1).shape;
    requireProductTypes();
    require(std::min(operand(0).rank(), operand(1).rank()) >= batch + contracted, "too few dimensions");
    require(std::equal(left.begin(), left.begin() + batch, right.begin()), "the batch dimensions differ");
    require(std::equal(left.end() - contracted, left.end(), right.begin() + batch),
            "the contracted dimensions differ");
    Shape shape(left.begin(), left.end() - contracted);
    shape.insert(shape.end(), right.begin() + batch + contracted, right.end());
    return {self_.type.dtype, shape};
  }

  TensorType convolution() const {
    const auto& window = self_.as<Window>();
    const Shape& input = operand(0).shape;
    const Shape& kernel = operand(1).shape;
    requireProductTypes();
    require(input.size() >= 2 && input.size() == kernel.size(), "the ranks do not fit");
    for (const Dims* list :
         {&window.strides, &window.padLow, &window.padHigh, &window.inputDilation, &window.kernelDilation})
      require(list->size() == input.size() - 2, "the window has the wrong number of dimensions");
    require(window.groups > 0 && input[1] == checkedExtent(kernel[1], window.groups, 0) &&
                kernel[0] % window.groups == 0,
            "the channels do not fit");
    Shape shape{input[0], kernel[0]};
    const auto dilated = [](int64_t size, int64_t dilation) {
      return size == 0 ? 0 : checkedExtent(size - 1, dilation, 1);
    };
    for (size_t i = 0; i + 2 < input.size(); ++i) {
      require(window.strides[i] > 0 && window.inputDilation[i] > 0 && window.kernelDilation[i] > 0,
              "strides and dilations must be positive");
      const int64_t padded =
          checkedExtent(1, window.padHigh[i],
                        checkedExtent(1, window.padLow[i], dilated(input[i + 2], window.inputDilation[i])));
      const int64_t room = padded - dilated(kernel[i + 2], window.kernelDilation[i]);
      shape.push_back(room < 0 ? 0 : room / window.strides[i] + 1);
    }
    return {self_.type.dtype, shape};
  }

  TensorType attention() const {
    const TensorType& query = operand(0);
    for (size_t i = 0; i < self_.operands.size(); ++i)
      require(operand(i).rank() == 4 && isFloat(operand(i).dtype), "4-dimensional float tensors are needed");
    const Shape& q = query.shape;
    const int64_t keys = operand(1).shape[2];
    const int64_t width = operand(2).shape[3];
    require(operand(1) == TensorType{query.dtype, {q[0], q[1], keys, q[3]}},
            "the key does not fit the query");
    require(operand(2) == TensorType{query.dtype, {q[0], q[1], keys, width}},
            "the value does not fit the key");
    require(self_.operands.size() == 3 || operand(3).shape == Shape{q[0], q[1], q[2], keys},
            "the mask does not fit");
    return {query.dtype, {q[0], q[1], q[2], width}};
  }

  TensorType loop() const {
    const Function& condition = *self_.as<Regions>().functions.at(0);
    const Function& body = *self_.as<Regions>().functions.at(1);
    const std::vector<TensorType> state = function_.typesOf(self_.operands);
    require(condition.typesOf(condition.parameters) == state && body.typesOf(body.parameters) == state,
            "the condition and the body must take the loop's state");
    require(body.typesOf(body.results) == state, "the body must give the types that it takes");
    require(condition.typesOf(condition.results) == std::vector{TensorType{DType::Bool, {}}},
            "the condition must give one bool");
    return {};
  }

  TensorType branches() const {
    const auto& functions = self_.as<Regions>().functions;
    require(!functions.empty() && operand(0) == TensorType{DType::I32, {}},
            "an i32 scalar must choose a branch");
    const std::vector<TensorType> arguments =
        function_.typesOf({self_.operands.begin() + 1, self_.operands.end()});
    for (const auto& branch : functions) {
      require(branch->typesOf(branch->parameters) == arguments, "a branch does not take these arguments");
      require(branch->typesOf(branch->results) == functions[0]->typesOf(functions[0]->results),
              "the branches give different types");
    }
    return {};
  }

  TensorType result() const {
    const Function& producer = *function_[self_.operands.at(0)].as<Regions>().functions.back();
    return producer[producer.results.at(self_.as<Position>().value)].type;
  }

  const Instruction& self_;
  const Function& function_;
};

}  // namespace

TensorType resultType(const Instruction& instruction, const Function& function) {
  TensorType type = TypeRules(instruction, function).apply();
  if (!isComputable(type.dtype))
    throw UnsupportedError({}, "{} in {}", nameOf(instruction.op), nameOf(type.dtype));
  if (type.shape.size() > kMaxRank)
    throw UnsupportedError({}, "tensors of more than {} dimensions", kMaxRank);
  int64_t extent = 1;
  for (const int64_t size : type.shape) {
    if (size < 0) throw InputError({}, "the shape {} has a negative size", formatDims(type.shape));
    extent = checkedExtent(extent, std::max<int64_t>(size, 1), 0);
  }
  return type;
}

void verify(const Function& function) {
  for (ValueId id = 0; id < function.size(); ++id) {
    const Instruction& instruction = function[id];
    for (const ValueId operand : instruction.operands)
      if (operand < 0 || operand >= id)
        throw InternalError("primitive %{} reads %{} before it exists", id, operand);
    try {
      if (resultType(instruction, function) != instruction.type) throw InputError({}, "its type is wrong");
    } catch (const InputError& error) {
      throw InternalError("primitive %{} is malformed: {}", id, error.what());
    }
    if (const auto* regions = std::get_if<Regions>(&instruction.attributes))
      for (const auto& region : regions->functions) verify(*region);
  }
}

}  // namespace reprokit::prims
