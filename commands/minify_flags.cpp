#include "commands/minify_flags.h"

#include <algorithm>

#include "commands/framework_options.h"
#include "support/text.h"

namespace reprokit {
namespace {

std::string sizeOf(const minifier::Progress& progress) {
  if (progress.isProgram) return countOf(progress.ops, "line");
  return fmt::format("{}, {}", countOf(progress.ops, "op"),
                     formatBytes(static_cast<double>(progress.inputBytes)));
}

}  // namespace

std::vector<Option> MinifyFlags::after(std::vector<Option> own) {
  frameworks::SubjectOptions& subject = minify.subject;
  const std::vector<Option> shared{
      {"--backend", &subject.backend, "inductor, xla, builtin or dynamo:NAME; by default, the dump's own",
       "NAME"},
      {"--test", &subject.test, "A command that exits non-zero on a failing candidate: 'python {}'",
       "COMMAND"},
      {"--match", &subject.match, "Count only failures with this text", "TEXT"},
      {"-j,--jobs", &jobs, "How many checks to run at once; by default, one for each idle core, up to 4",
       "N"},
      {"--time-limit", &minify.timeLimitSeconds,
       fmt::format("Settle for the best repro so far after this long; 0 for never (default: {})",
                   minify.timeLimitSeconds),
       "S"},
      {"-v,--verbose", &verbose, "Print a line for every check"},
      {"--keep-names", &minify.keepNames, "Keep your names and source lines in the repro"},
      {"--keep-data", &minify.keepData, "Allow values from your tensors in the repro"},
  };
  own.insert(own.end(), shared.begin(), shared.end());
  return withFrameworkOptions(std::move(own), subject, dump);
}

minifier::MinifyOptions MinifyFlags::optionsShowingOn(ProgressLine& line) const {
  minifier::MinifyOptions options = minify;
  options.subject.trust = dump.reading.trust;
  options.usesIdleCores = jobs == kNotGiven;
  if (!options.usesIdleCores)
    options.subject.workers.count = static_cast<int>(std::clamp<int64_t>(jobs, 0, INT32_MAX));
  options.onProgress = [&line](const minifier::Progress& progress) {
    line.show(fmt::format("{} left, {}, {:.0f} s: {}", sizeOf(progress), countOf(progress.checks, "check"),
                          progress.seconds, progress.step));
  };
  options.onNews = [&line](const std::string& news) {
    line.clear();
    printNotes({news});
  };
  if (verbose)
    options.onCheck = [&line](const minifier::Progress& check, const Outcome& outcome) {
      line.clear();
      fmt::print(stderr, "{:4} {:5.1f} s  {:20} {}: {}\n", check.checks, check.seconds, check.step,
                 sizeOf(check), printable(outcome.describe()));
    };
  return options;
}

}  // namespace reprokit
