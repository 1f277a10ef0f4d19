#include "formats/fx/reader.h"

#include <re2/re2.h>

#include <algorithm>

#include "formats/fx/forward.h"
#include "formats/fx/outline.h"
#include "formats/fx/script_inputs.h"
#include "formats/fx/trust.h"
#include "formats/fx/values.h"
#include "formats/limits.h"
#include "formats/line_search.h"
#include "support/text.h"

namespace reprokit::fx {
namespace {

using python::Expr;
using python::Parser;
using Kind = Argument::Kind;

// `Conv2d(3, 5, bias=False)`, perhaps with `.cuda()` or `.to("cuda:0")`, in the form that reader.h describes.
std::optional<Argument> moduleOf(const Expr& expr) {
  if (!expr.is(Expr::Kind::Call)) return std::nullopt;
  const Expr& callee = expr.items[0];
  const bool namesDevice =
      callee.text == "to" && expr.items.size() == 2 && expr.items[1].is(Expr::Kind::String);
  if (callee.is(Expr::Kind::Attribute) && (callee.text == "cuda" || namesDevice)) {
    std::optional<Argument> module = moduleOf(callee.items[0]);
    if (module) module->items.back().text = namesDevice ? expr.items[1].text : "cuda";
    return module;
  }
  Argument arguments{.kind = Kind::Tuple};
  Argument keywords{.kind = Kind::Dict};
  for (size_t i = 1; i < expr.items.size(); ++i) {
    const bool named = expr.items[i].is(Expr::Kind::Keyword);
    std::optional<Argument> value = plainValueOf(named ? expr.items[i].items[0] : expr.items[i]);
    if (!value) return std::nullopt;
    if (named) keywords.items.push_back(Argument::ofText(Kind::String, expr.items[i].text));
    (named ? keywords : arguments).items.push_back(std::move(*value));
  }
  return Argument::ofItems(Kind::Tuple, {Argument::ofText(Kind::String, callee.text), std::move(arguments),
                                         std::move(keywords), Argument::ofText(Kind::Device, "cpu")});
}

bool isStandardImport(std::string_view line) {
  static const RE2 kStandard(
      R"((import|from)\s+(torch|torchdynamo|torchinductor|functorch|os|math|functools|operator|inspect|linecache|typing|sys)\b.*)");
  return RE2::FullMatch(line, kStandard);
}

class CodeReader {
 public:
  CodeReader(const SourceText& source, bool trust) : source_(source), trust_(trust), inputs_(source) {}

  Graph read() {
    const std::string_view text = source_.text();
    for (size_t offset = 0; offset < text.size();) {
      const std::string_view line = text.substr(offset, text.find('\n', offset) - offset);
      const size_t statementEnd = readLine(line, offset);
      offset = std::min(text.find('\n', std::max(statementEnd, offset + line.size())), text.size()) + 1;
    }
    if (outline_.classes().empty())
      throw source_.errorAt(text.size(), "there is no `def forward`: the dump is cut short");
    members_.resize(outline_.classes().size());
    const SourceOutline::Class& main = outline_.classes()[outline_.outermost()];
    graph_.name = main.name;
    readClass(outline_.outermost(), "forward", 0);
    graph_.location = source_.locate(*main.forward);
    inputs_.applyTo(graph_);
    setProperty("format", isScript_ ? "repro script" : "FX code");
    noteOmissions();
    return std::move(graph_);
  }

 private:
  // What a class's __init__ defines.
  struct Members {
    std::unordered_map<std::string, Node> constants;
    // Attribute name to the name of the class that it is an instance of.
    std::unordered_map<std::string, std::string> instances;
    std::optional<int> computation;
  };

  // Returns where the line's statement ends, which may be on a later line.
  size_t readLine(std::string_view line, size_t offset) {
    const std::string_view content = trim(line);
    const size_t begin = offset + (content.empty() ? 0 : content.data() - line.data());
    // load_args describes a list's items inside a string.
    if (inLongString_ || (inLoadArgs_ && content == R"(""")")) {
      inLongString_ = inLongString_ != (content == R"(""")");
      return begin;
    }
    outline_.addLine(line, offset);
    if (const auto name = classNameIn(line)) classByName_.emplace(*name, outline_.current());
    if (startsForward(line)) inForward_ = true;
    if (inForward_) {
      inForward_ = !startsReturn(content);
      return begin;
    }
    if (outline_.classes().empty()) readPreamble(line, content);
    if (content.starts_with('#')) {
      readComment(content, begin);
      return begin;
    }
    return readStatement(content, begin);
  }

  void readComment(std::string_view comment, size_t offset) {
    static const RE2 kVersion(R"(#\s*torch version:\s*(\S+))");
    if (std::string version; RE2::FullMatch(comment, kVersion, &version))
      setProperty("torch_version", version);
    if (contains(comment, "was unsupported type for dumping")) inputs_.addUndescribed(offset);
  }

  // Imports of the user's libraries and the source of Triton kernels.
  void readPreamble(std::string_view line, std::string_view content) {
    if (content.starts_with("@triton.")) inKernel_ = true;
    const bool imports =
        line.starts_with("import ") || (line.starts_with("from ") && contains(line, " import "));
    const bool fillsKernelTable =
        contains(content, "kernel_side_table.") && !contains(content, "reset_table");
    // The global variables that a kernel reads stand before it.
    static const RE2 kVariable(R"([A-Za-z_]\w* = .*)");
    const bool isAmongKernels = !beforeKernel_.empty() || contains(preamble_, "kernel_side_table.");
    if (contains(content, "kernel_side_table.reset_table") ||
        (!inKernel_ && isAmongKernels && RE2::FullMatch(line, kVariable)))
      beforeKernel_ += fmt::format("{}\n", line);
    if (inKernel_) preamble_ += std::exchange(beforeKernel_, "");
    if (inKernel_ || fillsKernelTable || (imports && !isStandardImport(content))) {
      preamble_ += fmt::format("{}\n", line);
      if (imports) leftOut_.push_back(fmt::format("`{}`", content));
    }
    if (inKernel_ && fillsKernelTable) leftOut_.emplace_back("a Triton kernel's source");
    if (fillsKernelTable) inKernel_ = false;
  }

  size_t readStatement(std::string_view content, size_t begin) {
    static const RE2 kReaderCall(R"((\w+\s*=\s*)?reader\s*\.)");
    static const RE2 kTupleList(R"(args\s*=\s*\[\s*\(\s*\()");
    static const RE2 kMember(R"(self\.(register_buffer|register_parameter|[\w.]+\s*=))");
    static const RE2 kSetting(R"((os\.environ\[|torch[\w.]*config\.[\w.]+\s*=|(s|u|zu?f)\d+\s*=\s*-?\d))");
    static const RE2 kTracingMode(R"(tracing_mode\s*=\s*['"](\w+))");
    static const RE2 kInference(R"(\bis_inference\s*=\s*(True|False))");
    const auto startsWith = [&](const RE2& pattern) { return matchesAtStart(content, pattern); };
    if (inKernel_) return begin;
    if (std::string mode; RE2::PartialMatch(content, kTracingMode, &mode)) setProperty("tracing_mode", mode);
    if (std::string flag; RE2::PartialMatch(content, kInference, &flag)) setProperty("is_inference", flag);
    if (contains(content, "Repro().cuda()") || contains(content, "Repro().to(device=\"cuda"))
      moveMembersToGpu();
    if (contains(content, "config.load_config(")) skippedPickle_ = true;
    Parser parser(source_, begin);
    if (content.starts_with("def ")) inLoadArgs_ = content.starts_with("def load_args");
    if (inLoadArgs_ ? startsWith(kReaderCall) : matchesAtStart(source_.text().substr(begin), kTupleList)) {
      readInput(parser);
      return parser.offset();
    }
    try {
      if (startsWith(kSetting)) readSetting(parser);
      if (startsWith(kMember) && !outline_.classes().empty()) readMember(parser);
    } catch (const InputError&) {
      if (contains(content, "tensor(")) throw;
      // PyTorch prints the repr of any object here, such as <function f at 0x7f00> or <lambda>(). A member
      // that is missing shows where the graph uses it.
      if (!content.starts_with("self.")) unreadable_.emplace_back(trim(content.substr(0, content.find('='))));
      return begin;
    }
    if (graph_.symbols.size() > kMaxSymbols)
      throw source_.errorAt(begin, fmt::format("a script may set at most {} symbols", kMaxSymbols));
    return parser.offset();
  }

  void readInput(Parser& parser) {
    isScript_ = true;
    const Expr first = parser.expression();
    const std::optional<Expr> value = parser.accept("=") ? std::optional(parser.expression()) : std::nullopt;
    if (value && value->calleeName() == "reader.storage") {
      inputs_.addStorage(first.text, *value);
    } else if (value && value->isSequence()) {
      inputs_.addTupleList(*value);
    } else if (value.value_or(first).is(Expr::Kind::Call)) {
      inputs_.addReaderCall(value.value_or(first));
    } else {
      parser.fail("the rest of the input's description");
    }
  }

  void readSetting(Parser& parser) {
    const Expr target = parser.expression();
    parser.expect("=");
    const std::optional<Argument> value = plainValueOf(parser.expression());
    if (!value) parser.fail("a plain value");
    if (target.is(Expr::Kind::Name)) {
      if (!value->is(Kind::Int) && !value->is(Kind::Float)) return;
      std::erase_if(graph_.symbols, [&](const NamedArgument& symbol) { return symbol.name == target.text; });
      graph_.symbols.push_back({target.text, *value});
      return;
    }
    const bool isVariable = target.is(Expr::Kind::Subscript);
    Setting setting{isVariable ? fmt::format("os.environ['{}']", target.items[1].text) : target.dottedName(),
                    *value};
    if (trust_ ? isWellFormedSetting(setting) : isHarmlessSetting(setting)) {
      graph_.settings.push_back(std::move(setting));
    } else {
      leftOut_.push_back(environmentNameOf(setting).value_or(setting.name));
    }
  }

  // `Repro.Subgraph0` for a class inside the first, or the bare name of one that came before.
  bool namesGraphClass(const std::string& callee) const {
    return !callee.empty() &&
           (callee.starts_with(outline_.classes()[0].name + ".") || classByName_.contains(callee));
  }

  void readMember(Parser& parser) {
    members_.resize(outline_.classes().size());
    Members& members = members_[outline_.current()];
    const Expr target = parser.expression();
    const bool registers = target.is(Expr::Kind::Call) && target.items.size() >= 3;
    if (!registers) parser.expect("=");
    const Expr value = registers ? target.items[2] : parser.expression();
    const std::string dotted = target.dottedName();
    const std::string name = registers ? target.items[1].text : dotted.substr(dotted.find('.') + 1);
    if (std::optional<Node> constant = constantOf(source_, value)) {
      members.constants[name] = std::move(*constant);
    } else if (namesGraphClass(value.calleeName())) {
      members.instances[name] = value.items[0].text;
    } else if (std::optional<Argument> module = moduleOf(value)) {
      graph_.properties.push_back({"module." + name, std::move(*module)});
    }
  }

  // Old scripts make their constants on the CPU, and then move the whole module.
  void moveMembersToGpu() {
    for (Members& members : members_)
      for (auto& [name, constant] : members.constants) constant.type.editDetails().device = "cuda";
    for (auto& [name, value] : graph_.properties)
      if (name.starts_with("module.")) value.items.back().text = "cuda";
  }

  std::optional<size_t> classOf(size_t owner, const std::string& attribute) const {
    const auto& children = outline_.classes()[owner].children;
    if (const auto child = children.find(attribute); child != children.end()) return child->second;
    const auto instance = members_[owner].instances.find(attribute);
    if (instance == members_[owner].instances.end() || !classByName_.contains(instance->second))
      return std::nullopt;
    return classByName_.at(instance->second);
  }

  int readClass(size_t index, const std::string& name, int depth) {
    if (members_[index].computation) return *members_[index].computation;
    const std::optional<size_t> forward = outline_.classes()[index].forward;
    if (!forward)
      throw source_.errorAt(source_.text().size(),
                            fmt::format("the class {} has no `def forward`: the dump is cut short",
                                        outline_.classes()[index].name));
    if (depth >= kMaxGraphNesting)
      throw source_.errorAt(
          *forward,
          fmt::format("graphs contain themselves, or are nested more than {} deep", kMaxGraphNesting));
    ModuleAttributes attributes;
    attributes.graph = [&](const std::string& path) {
      const std::optional<size_t> nested = classOf(index, path);
      return nested ? std::optional(readClass(*nested, path, depth + 1)) : std::nullopt;
    };
    attributes.constant = [&](const std::string& path) {
      const auto found = members_[index].constants.find(path);
      return found == members_[index].constants.end() ? nullptr : &found->second;
    };
    Computation computation = parseForward(source_, *forward, name, attributes);
    if (const int uses = nameUses_[name]++; uses > 0) computation.name = fmt::format("{}.{}", name, uses);
    graph_.computations.push_back(std::move(computation));
    return *(members_[index].computation = static_cast<int>(graph_.computations.size()) - 1);
  }

  void setProperty(const std::string& name, const std::string& value) {
    if (findNamed(graph_.properties, name) == nullptr)
      graph_.properties.push_back({name, Argument::ofText(Kind::String, value)});
  }

  void noteOmissions() {
    if (trust_ && !preamble_.empty()) setProperty("preamble", preamble_);
    if (!trust_ && !leftOut_.empty())
      graph_.notes.push_back(fmt::format(
          "left out what could name a program or a path (--trust keeps it): {}", join(leftOut_, ", ")));
    if (!unreadable_.empty())
      graph_.notes.push_back(fmt::format("left out what is set to an object and not to a plain value: {}",
                                         join(unreadable_, ", ")));
    if (skippedPickle_)
      graph_.notes.emplace_back("left out the script's pickled settings, since pickles are never loaded");
  }

  const SourceText& source_;
  bool trust_;
  Graph graph_;
  SourceOutline outline_;
  ScriptInputs inputs_;
  // By position in the outline.
  std::vector<Members> members_;
  std::unordered_map<std::string, size_t> classByName_;
  std::unordered_map<std::string, int> nameUses_;
  std::string preamble_;
  // Lines that belong to it only if a kernel follows.
  std::string beforeKernel_;
  std::vector<std::string> leftOut_;
  std::vector<std::string> unreadable_;
  bool isScript_ = false;
  bool skippedPickle_ = false;
  bool inForward_ = false;
  bool inLoadArgs_ = false;
  bool inKernel_ = false;
  bool inLongString_ = false;
};

}  // namespace

Graph parseCode(const SourceText& source, bool trust) { return CodeReader(source, trust).read(); }

}  // namespace reprokit::fx
