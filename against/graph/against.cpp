#include "against/graph/against.h"

#include <algorithm>

#include "against/graph/bisect.h"
#include "against/graph/divergence.h"
#include "against/graph/variants.h"
#include "compiler/lowering/lower.h"
#include "program/kernel_nodes.h"
#include "program/open_orders.h"
#include "program/prepare.h"
#include "support/text.h"

namespace reprokit::against {
namespace {

using Verdict = AgainstResult::Verdict;

frameworks::Subject startFramework(const Graph& graph, const AgainstOptions& options) {
  if (hasHloOps(graph.dialect) != (options.framework == "xla"))
    throw InputError(graph.location, "this graph is {}, so it needs --against {}", nameOf(graph.dialect),
                     hasHloOps(graph.dialect) ? "xla" : "eager or --against inductor");
  frameworks::SubjectOptions subjectOptions = options.subject;
  subjectOptions.backend = options.framework == "eager" ? "dynamo:eager" : options.framework;
  frameworks::Subject subject = describeSubject(graph, subjectOptions);
  generateValues(subject.program, InputStyle::Meaningful, subjectOptions.seed);
  startSubject(subject, subjectOptions, "");
  return subject;
}

class SecondOpinion {
 public:
  SecondOpinion(const Graph& graph, const AgainstOptions& options)
      : graph_(graph),
        options_(options),
        subject_(startFramework(graph, options)),
        program_(subject_.program),
        framework_(*subject_.client),
        theirs_(options.framework == "eager" ? framework_.eager() : framework_.compiled()),
        reference_(options.ours.target) {}

  AgainstResult run() {
    prepareProgram();
    opinion_.verdict = decide();
    opinion_.framework = theirs_.name;
    opinion_.version = subject_.client->version();
    opinion_.caveats = subject_.caveats;
    opinion_.runs = framework_.runs();
    return std::move(opinion_);
  }

 private:
  void prepareProgram() {
    for (const std::string& note : program_.graph.notes)
      if (std::ranges::count(graph_.notes, note) == 0) opinion_.notes.push_back(note);
    if (!subject_.launches.empty()) reference_.kernels.emplace(program_, subject_.launches);
    ours_ = ourCompiler(options_.ours, reference_.kernels);
    for (const Port& port : lower(withIdleKernels(program_.graph)).inputs)
      if (port.position < 0)
        throw UnsupportedError(
            graph_.location, "the dump lacks the weight {}, and the framework would draw another", port.name);
    inferTypesAroundKernels(program_.graph);
    flattenOutputs(program_);
    ownOutputs_ = program_.outputs().size();
    if (const int64_t count = fixOpenOrders(program_); count > 0)
      opinion_.notes.push_back(
          fmt::format("sorted stably on both sides: {} whose order is open", countOf(count, "op")));
    reference_.allowsTf32 = options_.ours.tf32;
    reference_.loopSeconds = options_.ours.loopSeconds;
    noteShared(shareRandomValues(program_, reference_), "", "random op", "");
    noteShared(shareTiedIndices(program_, reference_), "the indices of ", "op", " whose keys tie");
    noteShared(shareOpenResults(program_, reference_), "", "op",
               " with several right results, from repeated or generated indices, or a vector's sign");
    noteShared(sharePartialProducts(program_, reference_), "", "grouped product",
               " whose `offs` leave elements uninitialised");
  }

  void noteShared(int64_t count, std::string_view before, std::string_view noun, std::string_view after) {
    if (count > 0)
      opinion_.notes.push_back(
          fmt::format("not checked, and replaced by the same values on both sides: {}{}{}", before,
                      countOf(count, noun), after));
  }

  // Nothing if the side's compiler fails, which is then the opinion's failure.
  std::optional<Results> resultsOf(const Side& side) {
    options_.onProgress("running " + side.name);
    Run run = side.run(program_);
    if (auto* results = std::get_if<Results>(&run)) return std::move(*results);
    const auto& [status, failure] = std::get<Outcome>(run);
    if (status == Outcome::Status::Inconclusive)
      throw MachineError(fmt::format("{} could not finish: {}", side.name, failure.message),
                         "Try a machine with more memory.");
    if (status == Outcome::Status::Invalid) {
      // If the graph does not even run eagerly, that is the cause to name.
      if (&side == &theirs_ && options_.framework == "inductor") resultsOf(framework_.eager());
      UnsupportedError error(graph_.location, "{} does not accept this graph: {}", side.name,
                             failure.message);
      if (contains(failure.message, "_OpNamespace"))
        error.remedy = "Name the module that defines this op with --import.";
      throw std::move(error);
    }
    opinion_.failure = failure.message;
    return std::nullopt;
  }

  // Every output with a specified value, and the inputs that anyone wrote to.
  void listResults(const Results& theirs) {
    const Computation& entry = program_.entry();
    const auto add = [&](ResultPlace place, const Node& node, int position) {
      places_.push_back(place);
      opinion_.results.push_back({node.name, place.isInput, position, answers_.rounded().at(place).type()});
    };
    const std::vector<Argument> outputs = program_.outputs();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i].is(Argument::Kind::Node) || !theirs.at({false, i}).defined()) continue;
      const Node& node = entry.nodes[outputs[i].node()];
      if (node.kind != Node::Kind::Op || isObservable(entry, node))
        add({false, i}, node, i < ownOutputs_ ? static_cast<int>(i) : -1);
    }
    const std::vector<Tensor> inputs = program_.inputTensors();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const ResultPlace place{true, i};
      const Tensor expected = answers_.rounded().at(place);
      if (expected.defined() && (expected != inputs[i] || theirs.at(place) != inputs[i]))
        add(place, entry.nodes[entry.inputs[i]], positionInDump(entry.nodes[entry.inputs[i]]));
    }
  }

  int positionInDump(const Node& input) const {
    const Computation& entry = graph_.entry();
    const auto found =
        std::ranges::find(entry.inputs, input.name, [&](NodeId id) { return entry.nodes[id].name; });
    return found == entry.inputs.end() ? -1 : static_cast<int>(found - entry.inputs.begin());
  }

  template <class Field>
  void judge(const Results& results, Field ResultCheck::* field) {
    for (size_t i = 0; i < places_.size(); ++i)
      opinion_.results[i].*field = answers_.judge(results.at(places_[i]), places_[i]);
  }

  // The result with the largest error among those for which `field` is wrong and `counts` holds.
  std::optional<ResultPlace> worst(Comparison ResultCheck::* field,
                                   bool (*counts)(const ResultCheck&) = nullptr) const {
    const ResultCheck* found = nullptr;
    for (const ResultCheck& check : opinion_.results)
      if (isWrong(check.*field) && (counts == nullptr || counts(check)) &&
          (found == nullptr || (check.*field).error > (found->*field).error))
        found = &check;
    return found == nullptr ? std::nullopt : std::optional(places_[found - opinion_.results.data()]);
  }

  Verdict blame(const Side& side, const Results& results, ResultPlace place, Verdict verdict) {
    opinion_.divergence = findDivergence({graph_, side, reference_, options_.onProgress}, program_, place,
                                         results.at(place), answers_);
    return opinion_.divergence && opinion_.divergence->amplifiesRounding ? Verdict::Rounding : verdict;
  }

  // Our compiler and our reference share their reading of each op, so eager PyTorch is heard as well.
  Verdict blameFramework(const Results& theirs, ResultPlace place) {
    const Side eager = framework_.eager();
    const Run run = options_.framework == "inductor" ? eager.run(program_) : Outcome();
    const auto* witness = std::get_if<Results>(&run);
    if (witness == nullptr) return blame(theirs_, theirs, place, Verdict::FrameworkWrong);
    judge(*witness, &ResultCheck::eager);
    const std::optional<ResultPlace> confirmed =
        worst(&ResultCheck::framework, [](const ResultCheck& check) { return !isWrong(*check.eager); });
    return confirmed ? blame(theirs_, theirs, *confirmed, Verdict::FrameworkWrong)
                     : blame(eager, *witness, place, Verdict::Disputed);
  }

  // Inductor counts on work of AOTAutograd's that a graph from an earlier stage lacks.
  bool failsOnlyWhenCalledDirectly() const {
    return subject_.target.compiler == frameworks::Compiler::Inductor &&
           std::holds_alternative<frameworks::Execution>(
               subject_.client->check(program_, {.throughDynamo = true}, false));
  }

  Verdict decide() {
    // No compiler is to blame for what an unsound kernel does, for which this throws.
    if (reference_.kernels) resultsOf(ours_);
    const std::optional<Results> theirs = resultsOf(theirs_);
    if (!theirs) {
      // Inductor is not to blame for a graph that PyTorch cannot run at all, for which this throws.
      if (options_.framework == "inductor") resultsOf(framework_.eager());
      if (failsOnlyWhenCalledDirectly())
        subject_.caveats.emplace_back(
            "It passes through torch.compile, so this is Inductor's fault only if PyTorch handed it this "
            "very graph.");
      return Verdict::FrameworkFails;
    }
    const Results ours = resultsOf(ours_).value();
    answers_ = reference_.answersFor(program_);
    listResults(*theirs);
    judge(ours, &ResultCheck::ours);
    judge(*theirs, &ResultCheck::framework);
    if (const std::optional<ResultPlace> place = worst(&ResultCheck::ours);
        place && !worst(&ResultCheck::framework))
      return blame(ours_, ours, *place, Verdict::ReprokitWrong);

    const bool mayBeTf32 = worst(&ResultCheck::framework) && framework_.ranOnGpu();
    if (mayBeTf32) {
      reference_.allowsTf32 = true;
      answers_ = reference_.answersFor(program_);
      judge(*theirs, &ResultCheck::framework);
    }
    if (const std::optional<ResultPlace> place = worst(&ResultCheck::framework))
      return blameFramework(*theirs, *place);
    if (const std::optional<ResultPlace> place = worst(&ResultCheck::ours))
      return blame(ours_, ours, *place, Verdict::ReprokitWrong);
    const auto needsOtherRounding = [](const ResultCheck& check) {
      return check.framework.needsOtherRounding;
    };
    if (mayBeTf32 || std::ranges::any_of(opinion_.results, needsOtherRounding)) return Verdict::Rounding;
    const auto matches = [](const ResultCheck& check) {
      return check.framework.verdict == Comparison::Verdict::Match;
    };
    return std::ranges::any_of(opinion_.results, matches) ? Verdict::Agree : Verdict::NothingShown;
  }

  const Graph& graph_;
  const AgainstOptions& options_;
  frameworks::Subject subject_;
  Program& program_;
  FrameworkRunner framework_;
  Side theirs_, ours_;
  ReferenceRunner reference_;
  size_t ownOutputs_ = 0;
  ReferenceResults answers_;
  // One per entry of the opinion's results.
  std::vector<ResultPlace> places_;
  AgainstResult opinion_;
};

}  // namespace

Program withKernelResults(const Graph& graph, AgainstOptions options) {
  options.framework = "eager";
  const frameworks::Subject subject = startFramework(graph, options);
  Program program = subject.program;
  inferTypesAroundKernels(program.graph);
  const frameworks::GraphKernels kernels(program, subject.launches);
  const Computation& entry = program.entry();
  std::vector<NodeId> operands;
  for (NodeId id = 0; id < std::ssize(entry.nodes); ++id)
    if (launchesKernel(entry.nodes[id]))
      std::ranges::copy_if(computedOperands(entry, id), std::back_inserter(operands),
                           [&](NodeId operand) { return isObservable(entry, entry.nodes[operand]); });
  const Side ours = ourCompiler(options.ours, std::nullopt);
  return kernels.interpreted(withOutputs(program, operands), triton::Rounding::AsDeclared,
                             [&](const Program& part) { return std::get<Results>(ours.run(part)).outputs; });
}

AgainstResult ask(const Graph& graph, const AgainstOptions& options) {
  try {
    options.onProgress("starting Python");
    return SecondOpinion(graph, options).run();
  } catch (Error& error) {
    if (error.stage.empty()) error.stage = "against";
    throw;
  }
}

}  // namespace reprokit::against
