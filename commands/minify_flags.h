// The options and the progress line of the subcommands that minify.
#pragma once

#include "commands/dump_options.h"
#include "minifier/minify.h"
#include "support/terminal.h"

namespace reprokit {

struct MinifyFlags {
  // `own`, then the options that choose the compiler and steer the search.
  std::vector<Option> after(std::vector<Option> own);
  // Once the command line is parsed. Progress and news go to `line`, which must outlive the result.
  minifier::MinifyOptions optionsShowingOn(ProgressLine& line) const;

  DumpOptions dump;
  minifier::MinifyOptions minify;
  static constexpr int64_t kNotGiven = INT64_MIN;
  int64_t jobs = kNotGiven;
  bool verbose = false;
};

}  // namespace reprokit
