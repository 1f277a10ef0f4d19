#include "compiler/prims/function.h"

#include <array>
#include <limits>

namespace reprokit::prims {

Origin::Origin(const Node& node, int computation, NodeId id)
    : name(node.name),
      op(node.op),
      location(node.location),
      provenance(node.provenance),
      computation(computation),
      node(id) {}

std::string Origin::str() const {
  if (!provenance || provenance->file.empty()) return name;
  const std::string& file = provenance->file;
  return fmt::format("{} ({}:{})", name, file.substr(file.rfind('/') + 1), provenance->line);
}

IndexMap IndexMap::following(const Dims& axes) {
  IndexMap map;
  for (const int64_t axis : axes) {
    Coordinate& coordinate = map.coordinates.emplace_back();
    if (axis >= 0) coordinate.terms.push_back({static_cast<int>(axis), 1});
  }
  return map;
}

IndexMap IndexMap::identity(int rank) {
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return following(axes);
}

std::vector<TensorType> Function::typesOf(const std::vector<ValueId>& values) const {
  std::vector<TensorType> types;
  for (const ValueId id : values) types.push_back(instructions[id].type);
  return types;
}

std::string_view Routine::name() const {
  constexpr std::array kNames{"attention",       "query gradient", "key gradient", "grouped product",
                              "grouped product", "digit count",    "digit sort"};
  return kNames.at(static_cast<size_t>(kind));
}

Tensor identityOf(Combiner combiner, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const TensorType type{dtype, {}};
  switch (combiner) {
    case Combiner::Mul: return Tensor::fromIntegers(type, {1});
    case Combiner::And: return Tensor::fromIntegers(type, {-1});
    case Combiner::Max:
      return isFloat(dtype) ? Tensor::fromReals(type, {-kInfinity})
                            : Tensor::fromIntegers(type, {lowestInteger(dtype)});
    case Combiner::Min:
      return isFloat(dtype) ? Tensor::fromReals(type, {kInfinity})
                            : Tensor::fromIntegers(type, {highestInteger(dtype)});
    default: return Tensor(type);
  }
}

TrapError boundsError(const Instruction& check, int64_t value, int64_t position) {
  const auto& bounds = check.as<Bounds>();
  const std::string place =
      check.type.shape.empty() ? "" : " at " + formatDims(coordinatesOf(position, check.type.shape));
  // Negative indices count from the end, so the range that people think in starts at 0.
  const int64_t lowest = value > bounds.highest && bounds.lowest < 0 ? 0 : bounds.lowest;
  const std::string problem = bounds.message.empty() ? fmt::format("index {}{} is outside {}..{}", value,
                                                                   place, lowest, bounds.highest)
                                                     : bounds.message + place;
  if (!check.origin) return TrapError({}, "{}", problem);
  TrapError error(check.origin->location, "{}: {}", check.origin->str(), problem);
  error.node = check.origin->name;
  if (check.origin->provenance) error.detail = check.origin->provenance->code;
  return error;
}

}  // namespace reprokit::prims
