#include "compiler/prims/printer.h"

#include <array>

#include "support/text.h"

namespace reprokit::prims {
namespace {

struct AttributePrinter {
  std::string operator()(std::monostate) const { return ""; }
  std::string operator()(const Regions&) const { return ""; }
  std::string operator()(const Position& position) const { return std::to_string(position.value); }
  std::string operator()(const Layout& layout) const { return "order=" + formatDims(layout.order); }

  std::string operator()(const Tensor& tensor) const {
    if (tensor.elements() > kPrintedElements) return "{...}";
    std::vector<std::string> values;
    for (int64_t i = 0; i < tensor.elements(); ++i)
      values.push_back(isFloat(tensor.dtype()) ? fmt::format("{}", tensor.real(i))
                                               : std::to_string(tensor.integer(i)));
    return "{" + join(values, ", ") + "}";
  }

  std::string operator()(const IndexMap& map) const {
    const auto printTerm = [](const IndexMap::Term& term) {
      return term.step == 1 ? fmt::format("i{}", term.axis) : fmt::format("{}*i{}", term.step, term.axis);
    };
    const auto printCoordinate = [&](const IndexMap::Coordinate& coordinate) {
      if (coordinate.terms.empty()) return std::to_string(coordinate.offset);
      return join(coordinate.terms, "+", printTerm) +
             (coordinate.offset == 0 ? "" : fmt::format("{:+}", coordinate.offset));
    };
    return "[" + join(map.coordinates, ", ", printCoordinate) + "]";
  }

  std::string operator()(const Padding& padding) const {
    return fmt::format("low={} high={} interior={}", formatDims(padding.low), formatDims(padding.high),
                       formatDims(padding.interior));
  }

  std::string operator()(const Indexing& indexing) const {
    return fmt::format("{} axes={} {}{}", (*this)(indexing.map), formatDims(indexing.axes),
                       nameOf(indexing.combiner), indexing.unique ? " unique" : "");
  }

  std::string operator()(const ReduceAxes& reduction) const {
    return fmt::format("{} axes={}", nameOf(reduction.combiner), formatDims(reduction.axes));
  }

  std::string operator()(const Contraction& contraction) const {
    return fmt::format("batch={} contracted={}", contraction.batchRank, contraction.contractedRank);
  }

  std::string operator()(const Window& window) const {
    return fmt::format("strides={} low={} high={} input_dilation={} kernel_dilation={} groups={}",
                       formatDims(window.strides), formatDims(window.padLow), formatDims(window.padHigh),
                       formatDims(window.inputDilation), formatDims(window.kernelDilation), window.groups);
  }

  std::string operator()(const AttentionOptions& options) const {
    return fmt::format("scale={}{}", options.scale, options.causal ? " causal" : "");
  }

  std::string operator()(const Shortcut& shortcut) const {
    constexpr std::array kNames{"log_sum",    "query_gradient", "key_gradient", "value_gradient",
                                "row_groups", "depth_groups",   "sort_order"};
    return fmt::format("{} {}", kNames.at(static_cast<size_t>(shortcut.kind)), (*this)(shortcut.attention));
  }

  std::string operator()(const Routine& routine) const {
    return fmt::format("{} {} tile={}x{}x{}{} {}{} bit={}", routine.name(),
                       join(routine.variables, "", [](const Dims& axes) { return formatDims(axes); }),
                       routine.tile.rows, routine.tile.columns, routine.tile.stages,
                       routine.hopper ? " hopper" : "", (*this)(routine.attention),
                       routine.biasReplaces ? " bias_replaces" : "", routine.lowestBit);
  }

  std::string operator()(const Bounds& bounds) const {
    return fmt::format("{}..{}{}{}", bounds.lowest, bounds.highest, bounds.message.empty() ? "" : " ",
                       bounds.message);
  }
};

std::string names(const std::vector<ValueId>& values) {
  return join(values, ", ", [](ValueId id) { return fmt::format("%{}", id); });
}

void printBody(const Function& function, const std::string& indent, std::string& text) {
  for (ValueId id = 0; id < function.size(); ++id) {
    const Instruction& instruction = function[id];
    const auto* regions = std::get_if<Regions>(&instruction.attributes);
    text += indent;
    text +=
        trim(fmt::format("%{} = {}{}({}) {}", id, regions ? "" : instruction.type.str() + " ",
                         nameOf(instruction.op), names(instruction.operands), print(instruction.attributes)));
    text += instruction.origin ? "  # " + replaceAll(printable(instruction.origin->name), "\n", " ") + "\n"
                               : "\n";
    if (regions == nullptr) continue;
    for (const auto& region : regions->functions) printBody(*region, indent + "    ", text);
  }
  text += fmt::format("{}return {}\n", indent, names(function.results));
}

}  // namespace

std::string print(const Attributes& attributes) { return std::visit(AttributePrinter(), attributes); }

std::string print(const Function& function) {
  std::string text;
  printBody(function, "", text);
  return text;
}

}  // namespace reprokit::prims
