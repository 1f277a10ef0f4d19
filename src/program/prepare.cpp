#include "program/prepare.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/lowering/lower.h"
#include "compiler/pipeline/given_inputs.h"
#include "compiler/pipeline/group_ends.h"
#include "formats/fx/trust.h"
#include "formats/fx/writer.h"
#include "formats/hlo/attributes.h"
#include "graph/origin.h"
#include "program/block_tables.h"
#include "program/values.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace reprokit {
namespace {

constexpr int64_t kLargestPrintedConstant = 1024;

void forgetSymbols(Type& type) {
  for (Type& element : type.elements) forgetSymbols(element);
  if (type.storedDetails.empty()) return;
  Type::Details& details = type.editDetails();
  details.symbolicSizes.clear();
  details.symbolicStrides.clear();
  details.symbolicValue.clear();
}

// Adds an input for each tensor in `type`, and returns the node that packs them again.
Argument unpackedParameter(Computation& entry, const Type& type) {
  if (!type.isTuple()) {
    entry.inputs.push_back(
        append(entry, {.kind = Node::Kind::Input, .name = "parameter", .op = "parameter", .type = type}));
    return Argument::ofNode(entry.inputs.back());
  }
  std::vector<Argument> elements;
  for (const Type& element : type.elements) elements.push_back(unpackedParameter(entry, element));
  return Argument::ofNode(appendTuple(entry, elements));
}

void flattenParameters(Computation& entry) {
  std::vector<NodeId> packed;
  for (const NodeId id : std::exchange(entry.inputs, {})) {
    if (!entry.nodes[id].type.isTuple()) {
      entry.inputs.push_back(id);
      continue;
    }
    replaceUses(entry, id, unpackedParameter(entry, Type(entry.nodes[id].type)));
    packed.push_back(id);
  }
  std::vector<bool> keep(entry.nodes.size(), true);
  for (const NodeId id : packed) keep[id] = false;
  reorder(entry, keep);
}

void replaceBulkyConstants(Program& program) {
  for (Computation& computation : program.graph.computations)
    for (NodeId id = 0; id < static_cast<NodeId>(computation.nodes.size()); ++id) {
      Node& node = computation.nodes[id];
      if (node.kind != Node::Kind::Constant || !node.type.isStaticTensor()) continue;
      const TensorType& type = node.type.tensor;
      const bool isEntry = &computation == &program.entry();
      if (isEntry && !node.literal)
        turnIntoInput(program, id, {});
      else if (isEntry && !program.isHlo() && type.elements() > kLargestPrintedConstant)
        turnIntoInput(program, id, {.stored = *node.literal, .isPrivate = true});
      else if (!node.literal)
        node.literal = std::make_shared<Tensor>(generateInput(type, plainRecipe(type.dtype, id)));
    }
}

void requireCompleteInputs(const Program& program) {
  for (const NodeId id : program.entry().inputs) {
    const Node& input = program.entry().nodes[id];
    const bool isFxScalar =
        !program.isHlo() && (input.type.details().value || input.type.kind == Type::Kind::None);
    if (input.type.isStaticTensor() || isFxScalar || input.type.kind == Type::Kind::Token) continue;
    InputError error(input.location, "the input '{}' is {}, and minify needs its full type", input.name,
                     input.type.str());
    error.remedy = "Give it with --input-shapes, --dim or --inputs.";
    throw std::move(error);
  }
}

// Empty if the graph cannot be lowered.
std::map<int, InputRecipe> plannedRecipes(const Graph& graph, uint64_t seed) {
  std::map<int, InputRecipe> byPosition;
  try {
    const LoweredGraph lowered = lower(graph);
    const std::vector<InputRecipe> recipes = planInputs(lowered.function, seed);
    for (size_t i = 0; i < recipes.size(); ++i)
      if (isComputable(lowered.inputs[i].type.dtype)) byPosition[lowered.inputs[i].position] = recipes[i];
  } catch (const Error&) {
    return {};
  }
  return byPosition;
}

// Without knowing how an input is used: vectors may be variances, and matrices may be weights.
InputRecipe guessedRecipe(const TensorType& type, uint64_t key) {
  if (!isFloat(componentType(type.dtype))) return {.key = key, .count = 2};
  if (type.rank() <= 1) return bellRecipe(1, 0.2, key);
  const int64_t fanIn = type.elements() / std::max<int64_t>(type.shape.front(), 1);
  return bellRecipe(0, 1 / std::sqrt(static_cast<double>(std::max<int64_t>(fanIn, 1))), key);
}

void appendLeaves(Program& program, const Argument& output, std::vector<Argument>& leaves) {
  const Type type = output.is(Argument::Kind::Node) ? program.entry().nodes[output.node()].type : Type();
  if (!type.isTuple() && type.kind != Type::Kind::Token) leaves.push_back(output);
  for (int64_t i = 0; i < std::ssize(type.elements); ++i)
    appendLeaves(program,
                 Argument::ofNode(appendProjection(program.entry(), program.graph.dialect, output.node(), i)),
                 leaves);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> takeEnvironment(Graph& graph) {
  static const RE2 kAboutDumping(
      R"(TORCH_COMPILE_DEBUG|COMPILE_THREADS|compile_threads|\.trace\.|\.repro_|^--xla_dump)");
  std::vector<std::pair<std::string, std::string>> environment;
  std::erase_if(graph.settings, [&](const Setting& setting) {
    if (RE2::PartialMatch(setting.name.str(), kAboutDumping)) return true;
    const std::optional<std::string> name = fx::environmentNameOf(setting);
    if (name) environment.emplace_back(*name, setting.value.text);
    return name.has_value();
  });
  const std::string ours = hasHloOps(graph.dialect) ? environmentVariable("XLA_FLAGS").value_or("") : "";
  std::vector<std::string_view> flags = split(ours, ' ');
  std::erase_if(flags,
                [](std::string_view flag) { return flag.empty() || RE2::PartialMatch(flag, kAboutDumping); });
  if (!ours.empty()) environment.emplace_back("XLA_FLAGS", join(flags, " "));
  return environment;
}

Program prepare(Graph graph) {
  if (graph.dialect == Dialect::Lazy) throw onlyDrawable(graph, "reduced");
  Program program{.graph = std::move(graph)};
  if (program.isHlo()) {
    // Most of a module's attributes repeat its signature, which is about to change.
    program.graph.settings.clear();
    flattenParameters(program.entry());
  } else {
    const std::string mode = fx::writeParts(program.graph, {.trust = true}).tracingMode;
    std::erase_if(program.graph.properties,
                  [](const NamedArgument& fact) { return fact.name == "tracing_mode"; });
    if (mode == "symbolic")
      program.graph.properties.push_back({"tracing_mode", Argument::ofText(Argument::Kind::String, mode)});
    setOutputs(program, program.outputs());
  }
  program.graph.symbols.clear();
  std::set<std::string> names;
  for (Computation& computation : program.graph.computations) {
    // Sites tell computations apart by name.
    while (!names.insert(computation.name).second) computation.name += '_';
    for (Node& node : computation.nodes) {
      forgetSymbols(node.type);
      if (program.isHlo()) hlo::removeAttribute(node, "control-predecessors");
    }
  }
  replaceBulkyConstants(program);
  requireCompleteInputs(program);
  for (const NodeId id : program.entry().inputs)
    if (const Node& input = program.entry().nodes[id]; input.type.isTensor())
      program.values.try_emplace(input.name);
  return program;
}

void generateValues(Program& program, InputStyle style, uint64_t seed) {
  const std::map<int, InputRecipe> planned =
      style == InputStyle::Meaningful ? plannedRecipes(program.graph, seed) : std::map<int, InputRecipe>();
  for (int position = 0; position < std::ssize(program.entry().inputs); ++position) {
    const Node& input = program.entry().nodes[program.entry().inputs[position]];
    if (!input.type.isTensor()) continue;
    const uint64_t key = stableHash(fmt::format("{} {}", seed, position));
    program.values.at(input.name).recipe = planned.contains(position) ? planned.at(position)
                                           : style == InputStyle::Plain
                                               ? plainRecipe(input.type.tensor.dtype, key)
                                               : guessedRecipe(input.type.tensor, key);
  }
  fillBlockTables(program);
  for (auto& [position, ends] : evenGroupEnds(program.graph))
    if (InputValue& value = program.values.at(program.entry().nodes[program.entry().inputs[position]].name);
        value.isGenerated())
      value = {.stored = std::move(ends)};
}

void supplyValues(Program& program, const std::vector<Tensor>& tensors, const std::string& path) {
  const std::vector<NodeId>& inputs = program.entry().inputs;
  std::vector<Port> ports;
  for (int position = 0; position < std::ssize(inputs); ++position)
    if (const Node& input = program.entry().nodes[inputs[position]]; input.type.isTensor())
      ports.push_back({input.name, input.type.tensor, position});
  requireInputsFit(tensors, path, ports, std::ssize(inputs));
  for (const Port& port : ports)
    if (port.position < std::ssize(tensors) && tensors[port.position].defined())
      program.values[port.name] = {.stored = tensors[port.position], .isPrivate = true};
}

void replaceTokenInputs(Program& program) {
  Computation& entry = program.entry();
  std::erase_if(entry.inputs, [&](NodeId id) {
    Node& node = entry.nodes[id];
    if (node.type.kind != Type::Kind::Token) return false;
    node = {.name = node.name, .op = "after-all", .type = node.type, .location = node.location};
    return true;
  });
}

void flattenOutputs(Program& program) {
  const std::vector<Argument> outputs = program.outputs();
  std::vector<Argument> leaves;
  for (const Argument& output : outputs) appendLeaves(program, output, leaves);
  if (leaves == outputs) return;
  setOutputs(program, leaves);
  tidy(program);
}

}  // namespace reprokit
