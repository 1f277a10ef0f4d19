// Replaces the user's words in strings, custom ops and kernels' payloads.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "graph/nodes.h"
#include "minifier/graph/reductions/private_parts.h"
#include "program/kernel_nodes.h"
#include "program/names.h"
#include "program/payload.h"
#include "support/regex.h"
#include "support/text.h"
#include "text/privacy/filter.h"

namespace reprokit::minifier {
namespace {

using Kind = Argument::Kind;
// Says whether to replace the words of one place, which are `found`.
using Choice = std::function<bool(const Site& place, const std::vector<std::string>& found)>;

bool holdsBytecode(std::string_view attribute) {
  bool found = false;
  withEditedStrings(attribute, [&](std::string_view piece, bool isBytecode) {
    found = found || isBytecode;
    return std::string(piece);
  });
  return found;
}

// With --trust, this goes into the script.
struct Preamble {
  std::string imports;
  std::string kernels;
};

Preamble preambleOf(const Graph& graph) {
  static const Regex kImports(R"(^((?:(?:import|from) .*\n)*))");
  const Argument* property = findNamed(graph.properties, "preamble");
  if (property == nullptr) return {};
  const std::string imports = kImports.firstGroup(property->text.str());
  return {imports, property->text.str().substr(imports.size())};
}

void setPreamble(Graph& graph, const std::string& text) {
  const auto property = std::ranges::find(graph.properties, "preamble", &NamedArgument::name);
  if (property == graph.properties.end()) return;
  if (text.empty())
    graph.properties.erase(property);
  else
    property->value.text = text;
}

// The same word gets the same stand-in everywhere, so that references within a kernel or a graph still fit.
class Renamer {
 public:
  explicit Renamer(Choice choose) : choose_(std::move(choose)) {}

  // Returns whether it was renamed.
  bool editOp(const Site& place, SharedText& op) {
    static const Regex kOfFramework(
        R"((?:torch\.ops\.)?(?:aten|prims|higher_order|flex_lib|operator|math|builtins|method|attribute|module)\..*|[^.]*)");
    static const Regex kTorchFunction(R"(torch\.(?:[^o]|o[^p]).*)");
    if (RE2::FullMatch(op.str(), kOfFramework) || RE2::FullMatch(op.str(), kTorchFunction)) return false;
    const std::string prefix = op.starts_with("torch.ops.") ? "torch.ops." : "";
    const std::string name = op.substr(prefix.size());
    if (filter_.ownText(name) == name || !choose_(place, {name})) return false;
    op = fmt::format("{}custom.n{}.default", prefix, numberOf(name));
    return true;
  }

  void editText(const Site& place, SharedText& text) {
    std::vector<std::string> found;
    // A kernel's name also stands beside its bytecode.
    const bool keepsLength = holdsBytecode(text);
    const std::string edited = withEditedStrings(text, [&](std::string_view piece, bool isBytecode) {
      // Bytecode also holds the names of MLIR's ops and attributes, which are rare words.
      if (isBytecode && filter_.ownText(piece) == piece) return std::string(piece);
      return filter_.replaced(piece, [&](std::string_view word) {
        // The keys of a backend_config in JSON are XLA's own.
        const std::string_view after = piece.substr(word.data() + word.size() - piece.data());
        if (after.starts_with("\":") && !contains(word, "/")) return std::string(word);
        found.emplace_back(word);
        return standInFor(word, keepsLength);
      });
    });
    if (!found.empty() && choose_(place, found)) text = edited;
  }

  std::string standInFor(std::string_view word, bool keepsLength) {
    if (!keepsLength && contains(word, ".") && parseDouble(word)) return "1.0";
    std::string name = fmt::format("n{}", numberOf(word));
    if (keepsLength) name.resize(word.size(), '_');
    return name;
  }

 private:
  size_t numberOf(std::string_view word) {
    return numbers_.try_emplace(std::string(word), numbers_.size()).first->second;
  }

  Choice choose_;
  privacy::Filter filter_;
  std::map<std::string, size_t> numbers_;
};

Program withEditedNames(Program program, const Choice& choose) {
  Renamer renamer(choose);
  for (Computation& computation : program.graph.computations)
    for (Node& node : computation.nodes) {
      const auto edit = [&](const std::string& part, Argument& whole) {
        whole.forEach([&](Argument& argument) {
          const Site place{computation.name, node.name, part};
          const bool hasStrings = argument.is(Kind::Raw) && contains(argument.text, "\"");
          if (argument.is(Kind::Symbol)) renamer.editOp(place, argument.text);
          if (argument.is(Kind::String) || hasStrings) renamer.editText(place, argument.text);
        });
      };
      // The letters of an equation are no words.
      if (baseNameOf(node.op) == "einsum") continue;
      if (renamer.editOp({computation.name, node.name}, node.op))
        for (NamedArgument& keyword : node.keywords) keyword.name = renamer.standInFor(keyword.name, false);
      for (Argument& argument : node.arguments) edit("arguments", argument);
      for (NamedArgument& keyword : node.keywords)
        if (!isLabel(keyword.name)) edit(keyword.name, keyword.value);
    }
  for (Setting& setting : program.graph.settings)
    setting.value.forEach([&](Argument& argument) {
      if (argument.is(Kind::String)) renamer.editText({.name = setting.name}, argument.text);
    });
  Preamble preamble = preambleOf(program.graph);
  if (!preamble.imports.empty() && choose({.name = "imports"}, {"the dump's own imports"}))
    preamble.imports.clear();
  if (!preamble.kernels.empty() && choose({.name = "kernels"}, {"the source of its Triton kernels"}))
    preamble.kernels.clear();
  setPreamble(program.graph, preamble.imports + preamble.kernels);
  return program;
}

Sites findNames(const Program& program) {
  std::set<Site> sites;
  withEditedNames(program, [&](const Site& place, const auto&) { return sites.insert(place), false; });
  return {sites.begin(), sites.end()};
}

std::optional<Program> replaceNames(Program program, const Sites& sites, Evaluator& evaluator) {
  const auto isChosen = [&](const Site& place, const auto&) { return std::ranges::count(sites, place) > 0; };
  return finished(withEditedNames(std::move(program), isChosen), evaluator);
}

}  // namespace

const Reduction kReplaceNames{"replace-names", findNames, replaceNames};

std::vector<std::string> privateNamesIn(const Program& program) {
  std::set<std::string> names;
  withEditedNames(program, [&](const Site&, const std::vector<std::string>& found) {
    names.insert(found.begin(), found.end());
    return false;
  });
  for (const Node& node : allNodes(program.graph))
    if (const Argument* config = node.keyword("backend_config");
        config != nullptr && holdsBytecode(config->text))
      names.emplace("the code of a kernel");
  return {names.begin(), names.end()};
}

bool needsKernelSource(const Program& program) {
  return !preambleOf(program.graph).kernels.empty() &&
         std::ranges::any_of(allNodes(program.graph), launchesKernel);
}

Program withoutKernelSource(Program program) {
  setPreamble(program.graph, preambleOf(program.graph).imports);
  return program;
}

Program withoutPrivateNames(Program program) {
  return withEditedNames(std::move(program), [](const auto&, const auto&) { return true; });
}

}  // namespace reprokit::minifier
