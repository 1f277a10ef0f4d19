#include "report/repro.h"

#include <algorithm>

#include "env_probe/findings/catalog.h"
#include "minifier/python/minify_program.h"
#include "minifier/workspace.h"
#include "report/own_failure.h"
#include "report/suspects.h"
#include "report/verdict_text.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace reprokit::report {
namespace {

using bisect::Layer;
using minifier::MinifyResult;

class ReproMaker {
 public:
  ReproMaker(const ReproTask& task, bisect::JobVerdict& verdict, Evidence& found)
      : task_(task), minify_(task.minify), verdict_(verdict), found_(found) {}

  std::string run() {
    // People stop a job when they see its numbers go wrong, and still want a repro.
    const bool wasStopped = task_.jobEnd && task_.jobEnd->interruptedBy != 0;
    if (task_.options.maxGraphs == 0)
      omit("minify", "no repro was asked for");
    else if (wasStopped && !verdict_.hasWrongNumbers())
      omit("minify", "the job was stopped from outside");
    else
      reduce();
    return culprit_;
  }

 private:
  void omit(std::string step, std::string reason, std::string remedy = {}) {
    found_.omissions.push_back({std::move(step), std::move(reason), std::move(remedy)});
  }

  // With these the user has said which failure they are after.
  bool isFailureChosen() const {
    return !task_.minify.subject.test.empty() || !task_.minify.subject.match.empty();
  }

  // The searches share the limit, and each is given what is left of it.
  bool hasTimeLeft() {
    if (task_.minify.timeLimitSeconds == 0) return true;
    minify_.timeLimitSeconds = task_.minify.timeLimitSeconds - clock_.seconds();
    return minify_.timeLimitSeconds > 0;
  }

  void reduce() {
    const bool triesGraphs = !task_.jobEnd || isFailureChosen() || verdict_.callsForGraphRepro();
    const bool triesProgram = verdict_.replayed && !isFailureChosen() && isWorthAnIssue(verdict_) &&
                              verdict_.layer != Layer::Unknown;
    if (!triesGraphs && !triesProgram) {
      if (isWorthAnIssue(verdict_))
        omit("minify", "no graph can show the failure, and no replay of a call did");
      return;
    }
    if (task_.jobEnd && verdict_.layer != Layer::Unknown)
      minify_.onNews("the verdict:\n" + toText(verdict_) + "Now making a repro. Ctrl-C stops that.");
    const size_t earlierOmissions = found_.omissions.size();
    if (triesGraphs) reduceGraphs();
    if (!triesProgram || isConfirmed()) return;
    const size_t graphsOmissions = found_.omissions.size();
    reduceProgram();
    if (isConfirmed())
      found_.omissions.erase(found_.omissions.begin() + earlierOmissions,
                             found_.omissions.begin() + graphsOmissions);
  }

  bool isConfirmed() const { return found_.repro && found_.repro->status == MinifyResult::Status::Confirmed; }

  void reduceProgram() {
    const minifier::ProgramTask program = minifier::ProgramTask::of(verdict_, task_.privateFolder);
    const std::string resuming = "reprokit minify --resume " + shellQuote(task_.privateFolder);
    if (!hasTimeLeft()) {
      program.save();
      return omit("minify", "the time was up before the program could be reduced",
                  "To go on:\n  " + resuming);
    }
    // A graph's repro that does not show the failure makes room.
    if (found_.repro) minifier::Workspace::discard(found_.repro->folder);
    found_.repro.reset();
    MinifyResult result = minifier::minifyProgram(program, minify_);
    if (result.status == MinifyResult::Status::NotReproduced)
      return omit("minify", result.advice, result.stoppedEarly ? "To go on:\n  " + resuming : "");
    if (result.status == MinifyResult::Status::NeedsData)
      omit(
          "minify", "the words or values that the failure needs were left out",
          "To put them in without running the job again, add --keep-names or --keep-data to:\n  " + resuming);
    else if (result.status == MinifyResult::Status::Unconfirmed)
      omit("minify", "the reduced program is no repro. " + result.advice);
    else if (result.stoppedEarly)
      omit("minify", "the time was up before the repro was as small as it can be",
           "To go on:\n  " + resuming);
    found_.repro = std::move(result);
  }

  std::vector<Suspect> findSuspects() const {
    if (!verdict_.graphs.empty())
      return suspectsIn(job::Recording{.graphs = verdict_.graphs}, task_.options.reading);
    if (task_.recording)
      return suspectsIn(*task_.recording, task_.options.reading,
                        verdict_.layer != Layer::Unknown && !found_.job->succeeded());
    if (!task_.dump.empty()) return suspectsIn(task_.dump, task_.options.reading);
    const bool logHasGraphs =
        found_.explanation && (!found_.explanation->graphs.empty() || found_.explanation->hasUnlistedGraphs);
    return logHasGraphs ? suspectsIn(task_.log, task_.options.reading) : std::vector<Suspect>();
  }

  std::string adviceWithoutGraph() const {
    const env::Finding* cause = found_.explanation ? found_.explanation->cause() : nullptr;
    if (cause != nullptr && !env::isCompilerBug(cause->id)) return "The cause in the log needs none.";
    return "To record the graphs, run the job through `reprokit report -- python train.py`.";
  }

  void reduceGraphs() {
    frameworks::SubjectOptions& subject = minify_.subject;
    if (!isFailureChosen()) requireOwnFailure(verdict_, found_, subject);
    if (task_.jobEnd && subject.inputsPath.empty())
      subject.inputsDescription = verdict_.graphs.empty() ? "the tensors of the graph's first run"
                                                          : "the tensors of the failing call";
    const std::vector<Suspect> suspects = findSuspects();
    if (suspects.empty() && task_.recording)
      return omit("minify", "no graph of the job reached Inductor or XLA");
    if (suspects.empty()) return omit("minify", "no graph was given", adviceWithoutGraph());
    const int64_t count = std::min<int64_t>(std::ssize(suspects), task_.options.maxGraphs);
    std::vector<Omission> passedOver;
    for (int64_t i = 0; i < count && !found_.repro && hasTimeLeft(); ++i) {
      minify_.onNews(fmt::format("trying graph {} of {}: {}", i + 1, suspects.size(), suspects[i].path));
      if (std::optional<Omission> omission = tryToReduce(suspects[i]))
        passedOver.push_back(std::move(*omission));
    }
    if (found_.repro) return addRepro(*found_.repro, verdict_);
    for (const Omission& omission : passedOver)
      if (std::ranges::count(found_.omissions, omission.reason, &Omission::reason) == 0)
        found_.omissions.push_back(omission);
    if (count < std::ssize(suspects))
      omit("minify", fmt::format("only {} of the {} graphs were tried", count, suspects.size()),
           "Raise --max-graphs.");
  }

  // Says why there is no repro, if there is none. A fault of the machine would meet every graph, and is
  // thrown.
  std::optional<Omission> tryToReduce(const Suspect& suspect) {
    try {
      const Graph graph = suspect.read();
      std::ranges::move(namesIn(graph), std::back_inserter(found_.privateWords));
      MinifyResult result = minifyWithRecordedInputs(graph, suspect.inputsPath);
      if (result.otherFailure)
        return Omission{"minify",
                        fmt::format("a graph of {} shows {}, which is not the job's failure",
                                    countOf(result.opsBefore, "op"), describeKind(result.otherFailure->kind)),
                        "To reduce that too:\n  reprokit minify " + shellQuote(suspect.path)};
      if (result.status == MinifyResult::Status::NotReproduced)
        return Omission{
            "minify",
            fmt::format("a graph of {} gives no repro. {}{}", countOf(result.opsBefore, "op"), result.advice,
                        join(result.caveats, "", [](const std::string& caveat) { return " " + caveat; }))};
      if (result.lacksKernelSource)
        omit("minify", result.advice);
      else if (result.status == MinifyResult::Status::NeedsData && !suspect.inputsPath.empty())
        omit("minify", "the values that the failure needs were left out",
             "To put them in without running the job again:\n  " + commandThatKeepsData(suspect));
      if (result.status == MinifyResult::Status::Unconfirmed)
        omit("minify", "the reduced graph is no repro. " + result.advice);
      if (result.stoppedEarly)
        omit("minify", "the time was up before the repro was as small as it can be",
             fmt::format("To search without a limit:\n  reprokit minify {}{} --python {}",
                         shellQuote(suspect.path),
                         suspect.inputsPath.empty() ? "" : " --inputs " + shellQuote(suspect.inputsPath),
                         shellQuote(minify_.subject.workers.python)));
      found_.repro = std::move(result);
      culprit_ = suspect.path;
      return std::nullopt;
    } catch (const Error& error) {
      if (error.fault == Fault::Machine) throw;
      return omissionFor("minify", error);
    }
  }

  std::string commandThatKeepsData(const Suspect& suspect) const {
    return fmt::format("reprokit report {} {} --inputs {} --python {} --keep-data", shellQuote(task_.log),
                       shellQuote(suspect.path), shellQuote(suspect.inputsPath),
                       shellQuote(minify_.subject.workers.python));
  }

  MinifyResult minifyWithRecordedInputs(const Graph& graph, const std::string& inputsPath) const {
    minifier::MinifyOptions options = minify_;
    if (inputsPath.empty() || !options.subject.inputsPath.empty()) return minifier::minify(graph, options);
    options.subject.inputsPath = inputsPath;
    try {
      return minifier::minify(graph, options);
    } catch (const InputError& error) {
      options.onNews("the job's inputs cannot be used, so others are generated: " + error.describe());
      return minifier::minify(graph, minify_);
    }
  }

  const ReproTask& task_;
  const Stopwatch clock_;
  minifier::MinifyOptions minify_;
  bisect::JobVerdict& verdict_;
  Evidence& found_;
  std::string culprit_;
};

}  // namespace

std::string makeRepro(const ReproTask& task, bisect::JobVerdict& verdict, Evidence& found) {
  return ReproMaker(task, verdict, found).run();
}

}  // namespace reprokit::report
