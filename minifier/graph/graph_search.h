#pragma once

#include "frameworks/oracles/program_oracle.h"
#include "program/evaluator.h"
#include "search/search.h"

namespace reprokit::minifier {

// A search over programs, whose reductions also need the types and values of nodes.
class GraphSearch : public Search<Program> {
 public:
  GraphSearch(Program program, const Failure& failure, Checker<Program>& checker, Evaluator& evaluator)
      : Search(std::move(program), failure, checker), evaluator_(evaluator) {}

  Evaluator& evaluator() const { return evaluator_; }

 private:
  Evaluator& evaluator_;
};

using Proposal = GraphSearch::Proposal;

// The first and largest step: from a whole model to the few ops around the failure.
// Looks for the last op that the failure needs, and then for how many of its ancestors it needs. Every
// candidate is a window around a few suspects, since small candidates are cheap to compile.
void localize(GraphSearch& search);

// The first op of each kind, with the ops before it. Nothing unless that is a small part of the program.
std::optional<Program> withOneOfEachOp(const Program& program, Evaluator& evaluator);

// These two look for the smallest sizes at which the failure still shows.
// Most bugs do not care about sizes, and then one check is enough.
void shrinkAllShapesAtOnce(GraphSearch& search);

// Searches each dimension for its threshold, and stored values for the part that matters.
void shrinkEachDimension(GraphSearch& search);

}  // namespace reprokit::minifier
