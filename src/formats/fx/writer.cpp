#include "formats/fx/writer.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/fx/annotation.h"
#include "formats/fx/module_text.h"
#include "formats/fx/symbols.h"
#include "formats/fx/trust.h"
#include "formats/fx/value_text.h"
#include "formats/python/parser.h"
#include "support/text.h"

namespace reprokit::fx {
namespace {

using Kind = Argument::Kind;

void requireHarmlessOps(const Graph& graph) {
  std::set<std::string> checked;
  std::vector<std::string> refused;
  Location first;
  for (const Computation& computation : graph.computations)
    for (const Node& node : computation.nodes) {
      if (node.kind == Node::Kind::Op && checked.insert(node.op).second && !isHarmlessOp(node.op))
        refused.push_back(node.op);
      node.forEachArgument([&](const Argument& argument) {
        if (argument.is(Kind::Symbol) && checked.insert("symbol " + argument.text).second &&
            !isHarmlessSymbol(argument.text))
          refused.push_back(argument.text);
      });
      if (first.file.empty() && !refused.empty()) first = node.location;
    }
  if (refused.empty()) return;
  UnsupportedError error(first, "the graph uses what may touch files or run other code: {}",
                         join(refused, ", "));
  error.remedy = "Read the dump, and pass --trust if you trust it.";
  throw std::move(error);
}

bool usesOpsStartingWith(const Graph& graph, std::string_view prefix) {
  return std::ranges::any_of(graph.computations, [&](const Computation& computation) {
    return std::ranges::any_of(computation.nodes,
                               [&](const Node& node) { return node.op.starts_with(prefix); });
  });
}

std::string importsFor(const Graph& graph, std::string_view code, const WriteOptions& options) {
  std::string text = "import torch\n";
  for (const char* module : {"math", "operator"})
    if (contains(code, fmt::format(" = {}.", module))) text += fmt::format("import {}\n", module);
  // These register their ops only when they are imported.
  if (usesOpsStartingWith(graph, "prims.") || usesOpsStartingWith(graph, "inductor"))
    text += "import torch._inductor.inductor_prims\n";
  if (usesOpsStartingWith(graph, "quantized_decomposed."))
    text += "import torch.ao.quantization.fx._decomposed\n";
  if (usesOpsStartingWith(graph, "flex_lib."))
    text += "import torch._dynamo._trace_wrapped_higher_order_op\n";
  if (usesOpsStartingWith(graph, "higher_order.")) text += "import torch._higher_order_ops\n";
  const Argument* preamble = findNamed(graph.properties, "preamble");
  if (!options.trust || preamble == nullptr) return text;
  if (contains(preamble->text, "kernel_side_table"))
    text += "import torch._higher_order_ops.triton_kernel_wrap\n";
  return text + preamble->text.str();
}

void writeSettings(const Graph& graph, const WriteOptions& options, ScriptParts& parts) {
  std::set<std::string> modules;
  std::vector<std::string> leftOut;
  for (const Setting& setting : graph.settings) {
    if (!(options.trust ? isWellFormedSetting(setting) : isHarmlessSetting(setting))) {
      leftOut.push_back(setting.name);
      continue;
    }
    const bool isVariable = environmentNameOf(setting).has_value();
    (isVariable ? parts.environment : parts.settings) += printSetting(setting, options) + "\n";
    if (!isVariable)
      modules.insert(setting.name.substr(0, setting.name.str().find('.', setting.name.find("config."))));
  }
  if (!parts.environment.empty()) parts.environment.insert(0, "import os\n");
  parts.settings.insert(
      0, join(modules, "", [](const std::string& module) { return "import " + module + "\n"; }));
  if (!leftOut.empty())
    parts.notes.push_back("left out what could name a program or a path (--trust keeps it): " +
                          join(leftOut, ", "));
}

bool isSymbolName(const std::string& name) {
  static const RE2 kSymbol(R"([a-z]{1,2}\d+)");
  return RE2::FullMatch(name, kSymbol);
}

class InputsWriter {
 public:
  InputsWriter(const Graph& graph, const WriteOptions& options, ScriptParts& parts)
      : graph_(graph), options_(options), parts_(parts) {
    for (const NodeId id : graph.entry().inputs) {
      const Node& input = graph.entry().nodes[id];
      if (input.storage.id < 0) continue;
      int64_t& bytes = sharedBytes_[input.storage.id];
      bytes = std::max({bytes, input.storage.bytes, bytesReached(input.type).value_or(0)});
    }
  }

  void write() {
    std::string lines;
    for (size_t i = 0; i < graph_.entry().inputs.size(); ++i) {
      const Node& input = graph_.entry().nodes[graph_.entry().inputs[i]];
      const std::string& name = parts_.inputNames[i];
      const std::optional<std::string> call =
          input.type.isTensor() ? tensorCall(input) : scalarCall(input.type);
      lines += call ? fmt::format("    {}  # {}\n", *call, name)
                    : fmt::format("    # {} was unsupported type for dumping\n", name);
      if (!call) undescribed_.push_back(name);
    }
    if (undescribed_.size() == graph_.entry().inputs.size()) lines += "    pass\n";
    parts_.loadArgs = "def load_args(reader):\n" + lines + "load_args._version = 0\n";
    if (!undescribed_.empty())
      parts_.notes.push_back(fmt::format(
          "the script cannot run until {} described; --input-shapes does that",
          undescribed_.size() == 1 ? undescribed_[0] + " is" : join(undescribed_, ", ") + " are"));
    if (!unset_.empty())
      parts_.notes.push_back(fmt::format("the script cannot run until it has a value for {}; --dim gives one",
                                         join(unset_, ", ")));
  }

 private:
  // The expression if it is plain arithmetic on symbols that Python can work out; otherwise the number.
  std::optional<std::string> sizeText(int64_t number, const std::string& expression) {
    static const RE2 kArithmetic(
        R"(\(*([a-z]{1,2}\d+|[1-9]\d*)\)*( ?([-+*%]|//) ?\(*([a-z]{1,2}\d+|[1-9]\d*)\)*)*)");
    const bool balanced = std::ranges::count(expression, '(') == std::ranges::count(expression, ')');
    if (!balanced || !RE2::FullMatch(expression, kArithmetic) ||
        (number >= 0 && evaluateSymbolic(expression, graph_.symbols) != static_cast<double>(number)))
      return number >= 0 ? std::optional(std::to_string(number)) : std::nullopt;
    for (const std::string& symbol : symbolsIn(expression))
      if (findNamed(graph_.symbols, symbol) == nullptr) unset_.insert(symbol);
    return expression;
  }

  std::optional<std::string> sizesText(const Dims& numbers, const std::vector<std::string>& expressions) {
    std::vector<std::string> items;
    for (size_t i = 0; i < numbers.size(); ++i) {
      std::optional<std::string> item = sizeText(numbers[i], expressions.empty() ? "" : expressions[i]);
      if (!item) return std::nullopt;
      items.push_back(std::move(*item));
    }
    return printTuple(items);
  }

  std::optional<std::string> scalarCall(const Type& type) {
    if (type.kind == Type::Kind::None && !type.details().device.empty()) {
      const std::string device = placedOn(type.details().device, options_);
      const std::vector<std::string_view> parts = split(device, ':');
      return fmt::format("reader.generator({}, {})",
                         printArgument(Argument::ofText(Kind::String, std::string(parts[0]))),
                         parseInt(parts.back()).value_or(0));
    }
    const std::optional<double> value = type.details().value;
    std::optional<std::string> text;
    if (type.kind == Type::Kind::None) text = "None";
    if (type.kind == Type::Kind::Float && value) text = printFloat(*value);
    if (type.kind == Type::Kind::Bool && value) text = *value != 0 ? "True" : "False";
    if (type.kind == Type::Kind::Int)
      text = value && std::isfinite(*value) ? fmt::format("{:.0f}", *value)
                                            : sizeText(kUnknownSize, type.details().symbolicValue);
    return text ? std::optional(fmt::format("reader.symint({})", *text)) : std::nullopt;
  }

  // The line that makes the input's storage if that is new, and the storage's name.
  std::pair<std::string, std::string> storageOf(const Node& input) {
    const bool shared = input.storage.id >= 0;
    if (shared && sharedNames_.contains(input.storage.id)) return {"", sharedNames_[input.storage.id]};
    const std::string name = fmt::format("buf{}", bufferCount_++);
    if (shared) sharedNames_[input.storage.id] = name;
    const int64_t bytes = shared ? sharedBytes_[input.storage.id] : bytesReached(input.type).value_or(0);
    std::string line = fmt::format("{} = reader.storage(None, {}", name, bytes);
    if (const std::string device = placedOn(input.type.details().device, options_); device != "cpu")
      line += ", device=" + printArgument(Argument::ofText(Kind::Device, device));
    if (input.type.tensor.dtype != DType::F32) line += ", dtype_hint=" + printDType(input.type.tensor.dtype);
    return {line + ")\n    ", name};
  }

  std::optional<std::string> tensorCall(const Node& input) {
    const Type::Details& details = input.type.details();
    const std::optional<std::string> sizes = sizesText(input.type.tensor.shape, details.symbolicSizes);
    const std::optional<std::string> strides =
        details.strides ? sizesText(*details.strides, details.symbolicStrides) : "";
    if (!sizes || !strides) return std::nullopt;
    const auto [storageLine, storage] = storageOf(input);
    std::string call = fmt::format("{}reader.tensor({}, {}", storageLine, storage, *sizes);
    if (details.strides) call += ", " + *strides;
    if (input.type.tensor.dtype != DType::F32) call += ", dtype=" + printDType(input.type.tensor.dtype);
    if (details.storageOffset != 0) call += fmt::format(", storage_offset={}", details.storageOffset);
    for (const char* flag : {"conj", "neg", "requires_grad"})
      if (input.keyword(flag) != nullptr) call += fmt::format(", {}=True", flag);
    return call + ", is_leaf=True)";
  }

  const Graph& graph_;
  const WriteOptions& options_;
  ScriptParts& parts_;
  std::map<int, int64_t> sharedBytes_;
  std::map<int, std::string> sharedNames_;
  int bufferCount_ = 0;
  std::vector<std::string> undescribed_;
  std::set<std::string> unset_;
};

std::string tracingModeOf(const Graph& graph) {
  const Argument* stated = findNamed(graph.properties, "tracing_mode");
  for (const char* mode : {"real", "fake", "symbolic"})
    if (stated != nullptr && stated->text == mode) return mode;
  return inputSymbols(graph).empty() ? "real" : "symbolic";
}

}  // namespace

ScriptParts writeParts(const Graph& graph, const WriteOptions& options) {
  if (graph.dialect != Dialect::Fx)
    throw UnsupportedError(graph.location, "a graph in the dialect {} cannot be written as FX",
                           nameOf(graph.dialect));
  if (!options.trust) requireHarmlessOps(graph);
  ScriptParts parts{.tracingMode = tracingModeOf(graph)};
  for (const auto& [name, value] : graph.symbols)
    if (isSymbolName(name)) parts.symbols += fmt::format("{} = {}\n", name, printArgument(value));
  writeSettings(graph, options, parts);
  writeModule(graph, options, parts);
  parts.imports = importsFor(graph, parts.module, options);
  InputsWriter(graph, options, parts).write();
  return parts;
}

std::string printSetting(const Setting& setting, const WriteOptions& options) {
  if (!isWellFormedSetting(setting))
    throw InputError({}, "'{}' is not one of PyTorch's settings", setting.name);
  return fmt::format("{} = {}", setting.name, printArgument(setting.value, options));
}

std::string joinAsRunnable(const ScriptParts& parts) {
  std::string text;
  for (const std::string* part :
       {&parts.symbols, &parts.environment, &parts.imports, &parts.settings, &parts.module, &parts.loadArgs})
    if (!part->empty()) text += *part + "\n";
  return text + fmt::format(R"(mod = Repro()
if __name__ == '__main__':
    from torch._dynamo.repro.after_aot import run_repro
    with torch.no_grad():
        run_repro(mod, load_args, accuracy=False, command='run', save_dir=None, tracing_mode='{}', check_str=None)
)",
                            parts.tracingMode);
}

}  // namespace reprokit::fx
