// What differs between the frameworks. A graph's dialect decides only its syntax.
#pragma once

#include <string_view>
#include <vector>

#include "frameworks/script_text.h"
#include "frameworks/switches.h"

namespace reprokit::frameworks {

class FrameworkClient;

struct Framework {
  std::string_view name;
  std::string_view knownVersions;
  // The module in python/ that serves its requests.
  std::string_view engine;
  // With `blobs`, stored tensors are appended to it; without, they are in the text.
  ScriptSections (*sections)(const Program&, const Target&, const ReproText&, std::vector<Tensor>* blobs);
  std::optional<ScriptSections> (*briefSections)(const Program&, const Target&, const ReproText&);
  // Then its eager run gives the types, the values and the right answers; otherwise our interpreter does.
  bool runsEagerly;
  // A job that has failed at run time leaves its compiled graph on disk for the next.
  bool cachesGraphs;
  // What a fresh Python may import before it knows its work, since that would import them first anyway: a
  // repro, one with --no-compile, and a workaround's line. Empty for nothing.
  struct {
    std::string_view repro;
    std::string_view uncompiled;
    std::string_view workaround;
  } firstImports;
  // What can be turned off for this program.
  Switches (*switches)(const Program&, FrameworkClient&);
};

const Framework& frameworkOf(const Target& target);

}  // namespace reprokit::frameworks
