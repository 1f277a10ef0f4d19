// A Scatter that replaces, on a GPU. One of a plain slice can fuse with its neighbours. Where updates may
// meet, threads cannot agree on which is the last, so they first find its number.
#include <algorithm>

#include "compiler/fusion/layouts.h"
#include "compiler/fusion/legalize.h"
#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/prims/structured.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

// With fewer updates than one in so many elements, only the updates are visited.
constexpr int64_t kSparseShare = 4;

// Which updates can meet. Whole rows or planes that move together compete as one.
struct Contest {
  Contest(const Indexing& given, const Values& operands)
      : indexing(given),
        places(operands[0].shape()),
        rivals(operands[1].shape()),
        indices(operands.begin() + 2, operands.end()) {
    std::vector<IndexMap::Coordinate>& coordinates = indexing.map.coordinates;
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
      if (coordinates[axis].terms.size() != 1 || std::ranges::count(indexing.axes, axis) > 0) continue;
      const auto [along, step] = coordinates[axis].terms[0];
      if (step == 0 || !movesOnly(along, axis)) continue;
      coordinates[axis] = {};
      places[axis] = rivals[along] = 1;
      for (Value& index : indices) index = sliceAxis(index, along, 0, 1);
    }
    indexing.combiner = Combiner::Max;
  }

  bool movesOnly(int along, size_t axis) const {
    for (size_t other = 0; other < places.size(); ++other)
      if (other != axis &&
          std::ranges::count(indexing.map.coordinates[other].terms, along, &IndexMap::Term::axis) > 0)
        return false;
    return std::ranges::all_of(indices, [&](Value index) {
      return repeatsAlong(index.builder().function(), index.id(), along, index.size(along));
    });
  }

  Indexing indexing;
  Shape places, rivals;
  Values indices;
};

Value numbered(Builder& builder, const Shape& shape) {
  const int64_t count = elementCount(shape);
  return reshape(builder.iota({count <= highestInteger(DType::I32) ? DType::I32 : DType::I64, {count}}, 0),
                 shape);
}

Value fetchLastUpdates(Indexing indexing, const Values& operands) {
  Builder& builder = operands[0].builder();
  const Value numbers = numbered(builder, operands[1].shape());
  indexing.combiner = Combiner::Max;
  const Value last = scatter(builder.integer(numbers.dtype(), -1, operands[0].shape()), numbers,
                             std::move(indexing), {operands.begin() + 2, operands.end()});
  // Stored, so that each element takes one scattered load, whatever the updates are computed from.
  const Value updates = reshape(operands[1], {numbers.elements()});
  const bool isGiven = builder.function()[baseOf(builder.function(), updates.id())].operands.empty();
  const Value fetched =
      gather(isGiven ? updates : stored(updates), last.shape(), {IndexMap::following({-1}), {0}}, {last});
  return select(lt(last, 0), operands[0], fetched);
}

// Undefined unless the updates are one slice, and a good part of the whole.
Value asChoice(const Indexing& indexing, Value whole, Value updates) {
  if (!indexing.axes.empty() || whole.rank() != updates.rank() ||
      kSparseShare * updates.elements() < whole.elements())
    return {};
  Padding padding;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const auto& [offset, terms] = indexing.map.coordinates[axis];
    const bool follows = terms.size() == 1 && terms[0].axis == axis && terms[0].step > 0;
    if (!follows && (!terms.empty() || updates.size(axis) > 1)) return {};
    const int64_t step = follows ? terms[0].step : 1;
    padding.low.push_back(offset);
    padding.high.push_back(whole.size(axis) - offset - (updates.size(axis) - 1) * step - 1);
    padding.interior.push_back(step - 1);
    if (offset < 0 || padding.high.back() < 0) return {};
  }
  Builder& builder = whole.builder();
  return select(
      pad(builder.integer(DType::Bool, 1, updates.shape()), builder.integer(DType::Bool, 0), padding),
      pad(updates, builder.integer(whole.dtype(), 0), padding), whole);
}

Value replaceInOrder(Indexing indexing, const Values& operands) {
  const Contest contest(indexing, operands);
  Values indices(operands.begin() + 2, operands.end());
  if (elementCount(contest.rivals) > 1) {
    if (indices.empty() || kSparseShare * operands[1].elements() > operands[0].elements())
      return fetchLastUpdates(indexing, operands);
    Builder& builder = operands[0].builder();
    const Value numbers = numbered(builder, contest.rivals);
    const Value last = scatter(builder.integer(numbers.dtype(), -1, contest.places), numbers,
                               contest.indexing, contest.indices);
    const Value wins =
        eq(gather(last, contest.rivals, {contest.indexing.map, indexing.axes}, contest.indices), numbers);
    // The losers aim far outside, and are dropped.
    const Value first = indices[0].dtype() == DType::U64 ? minimum(indices[0], int64_t{1} << 62) : indices[0];
    indices[0] = select(wins, convert(first, DType::I64), -(int64_t{1} << 62));
  }
  indexing.unique = true;
  return scatter(operands[0], operands[1], indexing, indices);
}

}  // namespace

Value legalizeScatter(const Indexing& indexing, const Values& operands, const PlanOptions& options) {
  if (indexing.combiner != Combiner::Replace || !options.gpu) return {};
  if (const Value choice = options.fuse ? asChoice(indexing, operands[0], operands[1]) : Value();
      choice.defined())
    return choice;
  return indexing.unique ? Value() : replaceInOrder(indexing, operands);
}

}  // namespace reprokit::fusion
