#include <algorithm>

#include "graphviz/distinct.h"
#include "graphviz/drawing/labels.h"
#include "graphviz/op_family.h"
#include "graphviz/views/views.h"
#include "support/text.h"

namespace reprokit::diagram {
namespace {

constexpr int kTopLevel = -1;
constexpr int kOpsWidth = 46;
constexpr int kMaxOpsLines = 3;

Type typeOf(const KernelSummary& step) {
  std::vector<Type> types;
  for (const TensorType& result : step.results) types.push_back(Type::ofTensor(result));
  if (types.size() > 1) return Type::ofTuple(std::move(types));
  return types.empty() ? Type() : types.front();
}

// As op_family.cpp knows it, where a plain "scan" is a loop.
std::string kindOf(const KernelSummary& step) {
  if (step.pattern == "scan") return "prefix_scan";
  if (step.pattern.ends_with("gradient")) return "attention_gradient";
  if (step.pattern == "grouped product") return "grouped_mm";
  if (step.pattern.starts_with("digit")) return "sort";
  return step.pattern.empty() ? step.label : step.pattern;
}

std::string trafficOf(const KernelSummary& step) {
  std::string moved = "moves " + formatBytes(step.bytesMoved);
  if (!step.seconds) return moved;
  return fmt::format("{} · {:.0f}% of the {} limit", moved, 100 * step.shareOfLimit,
                     step.isArithmeticBound ? "arithmetic" : "bandwidth");
}

class KernelGraphBuilder {
 public:
  KernelGraphBuilder(const DrawnGraph& source, const std::vector<KernelSummary>& steps)
      : source_(source), steps_(steps), result_{.title = source.title, .unit = "step"} {
    // Callees must come before their callers, and a loop is listed before what is in it.
    for (int step = static_cast<int>(steps.size()) - 1; step >= kTopLevel; --step) {
      if (step != kTopLevel && steps[step].kind != KernelSummary::Kind::ControlFlow) continue;
      computationOf_[step] = static_cast<int>(result_.graph.computations.size());
      result_.graph.computations.emplace_back();
    }
    result_.graph.dialect = source.graph.dialect;
    result_.graph.entry().name = "the plan";
  }

  DrawnGraph build() && {
    for (int step = 0; step < static_cast<int>(steps_.size()); ++step) add(step);
    return std::move(result_);
  }

 private:
  Node& nodeOf(int step) {
    return result_.graph.computations[refs_[step].computation].nodes[refs_[step].node];
  }

  void add(int position) {
    const KernelSummary& step = steps_[position];
    const std::vector<std::string> ops = sourceOpsOf(step);
    // Repeated layers share a kernel, so its later launches are numbered.
    const int earlier = launches_[step.label]++;
    // The op is what folding and --diff compare, so it says what is computed, and not the kernel's number.
    Node node{.name = earlier == 0 ? step.label : fmt::format("{}.{}", step.label, earlier),
              .op = fmt::format("step.{}.{}", kindOf(step), replaceAll(join(ops, "+"), ".", "_")),
              .type = typeOf(step),
              .provenance = provenanceOf(step)};
    for (const int producer : step.producers)
      if (const std::optional<NodeId> operand = operandFor(producer, position))
        node.arguments.push_back(Argument::ofNode(*operand));
    if (const auto inner = computationOf_.find(position); inner != computationOf_.end()) {
      node.keywords.push_back({"runs", Argument::ofComputation(inner->second)});
      result_.graph.computations[inner->second].name = "inside " + node.name;
    }
    const int computation = computationOf_.at(step.parent);
    refs_.push_back({computation, result_.graph.computations[computation].add(std::move(node))});
    if (step.parent != kTopLevel)
      result_.graph.computations[computation].result = Argument::ofNode(refs_.back().node);

    Remark& remark = result_.remarks[refs_.back()];
    remark.seconds = step.seconds.value_or(0);
    remark.lines = wrapPhrases(ops, kOpsWidth, kMaxOpsLines);
    if (step.kind == KernelSummary::Kind::ControlFlow) return;
    remark.lines.push_back(trafficOf(step));
    for (const auto& origin : step.sources) result_.aliases.emplace(origin->name, refs_.back());
  }

  // The step that is `step` or holds it, and that lies directly in `parent`.
  std::optional<int> ancestorIn(int parent, int step) const {
    while (step != kTopLevel && steps_[step].parent != parent) step = steps_[step].parent;
    return step == kTopLevel ? std::nullopt : std::optional(step);
  }

  // What comes from outside a loop becomes an operand of the loop, and an input of its body.
  std::optional<NodeId> operandFor(int producer, int user) {
    const int parent = steps_[user].parent;
    if (const std::optional<int> sibling = ancestorIn(parent, producer)) return refs_[*sibling].node;
    if (parent == kTopLevel || producer == parent) return std::nullopt;
    if (const auto found = inputs_.find({parent, producer}); found != inputs_.end()) return found->second;
    const std::optional<NodeId> outside = operandFor(producer, parent);
    // An outer loop's new input would come after the inner loop that reads it.
    if (outside && *outside < refs_[parent].node)
      nodeOf(parent).arguments.push_back(Argument::ofNode(*outside));
    Computation& body = result_.graph.computations[computationOf_.at(parent)];
    body.inputs.push_back(
        body.add({.kind = Node::Kind::Input, .name = nodeOf(producer).name, .type = nodeOf(producer).type}));
    return inputs_[{parent, producer}] = body.inputs.back();
  }

  // "mul ×2", "sum". Views cost a kernel nothing, and are named only if it has no other op.
  std::vector<std::string> sourceOpsOf(const KernelSummary& step) const {
    std::vector<std::string> ops;
    std::vector<std::string> views;
    for (const auto& origin : step.sources) {
      const Node& node = source_.at({origin->computation, origin->node});
      const bool isFree = familyOf(node) == OpFamily::View || familyOf(node) == OpFamily::Source;
      (isFree ? views : ops).push_back(shortOpName(node));
    }
    if (ops.empty()) ops = std::move(views);
    std::vector<std::string> phrases = distinct(ops);
    for (std::string& op : phrases)
      if (const int64_t count = std::ranges::count(ops, op); count > 1) op += fmt::format(" ×{}", count);
    return phrases;
  }

  static std::shared_ptr<const Provenance> provenanceOf(const KernelSummary& step) {
    if (step.sources.empty()) return nullptr;
    Provenance provenance = step.sources.back()->provenance ? *step.sources.back()->provenance : Provenance();
    provenance.code = "computes " + join(step.sources, ", ", [](const auto& origin) { return origin->name; });
    return std::make_shared<const Provenance>(std::move(provenance));
  }

  const DrawnGraph& source_;
  const std::vector<KernelSummary>& steps_;
  DrawnGraph result_;
  // By the position of a loop or branch.
  std::map<int, int> computationOf_;
  std::vector<NodeRef> refs_;
  std::map<std::string, int> launches_;
  // By loop and producer.
  std::map<std::pair<int, int>, NodeId> inputs_;
};

}  // namespace

DrawnGraph kernelsOf(const DrawnGraph& source, const std::vector<KernelSummary>& steps) {
  return KernelGraphBuilder(source, steps).build();
}

}  // namespace reprokit::diagram
