// The first step of `minify` and `--blame`: making the whole graph fail.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frameworks/subject.h"
#include "search/checker.h"

namespace reprokit::frameworks {

struct Reproduction {
  std::optional<FailingProgram> failing;
  // Without a failing: what happened instead, and what to try.
  std::string advice;
  // Without a failing: one that is not the failure that the options ask for.
  std::optional<Failure> otherFailure;
};

// Tries sets of inputs until one fails. The subject must have been started. `onFirstCheck` is called
// just before the first of them is checked.
Reproduction reproduce(const Subject& subject, const SubjectOptions& options, Checker<Program>& checker,
                       const std::function<void(const Program&)>& onFirstCheck = {});

}  // namespace reprokit::frameworks
