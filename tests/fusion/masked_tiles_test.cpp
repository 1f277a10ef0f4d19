#include "compiler/fusion/masked_tiles.h"

#include <cmath>

#include "compiler/prims/elementwise.h"
#include "compiler/prims/shaping.h"
#include "compiler/reference/interpreter.h"
#include "tests/harness/harness.h"

namespace reprokit::fusion {
namespace {

using namespace prims;

// The first head's four by four tiles under a causal mask of `fill`: '.' is skipped, and 'p' needs no bias.
std::string tilesWith(double fill, double query, std::optional<double> logSum = {}) {
  constexpr int64_t kLength = 512;
  constexpr int64_t kTile = 128;
  const Function function = buildFunction({}, [&](Builder& builder, const Values&) {
    const Shape heads{1, 64, kLength, 4};
    const TensorType plane{DType::I32, {kLength, kLength}};
    const Value bias =
        select(le(builder.iota(plane, 1), builder.iota(plane, 0)), 0, builder.real(DType::F32, fill));
    MaskedScores scores{builder.real(DType::BF16, query, heads), builder.real(DType::BF16, 1, heads),
                        broadcastTo(bias, {1, 64, kLength, kLength})};
    if (logSum) scores.logSum = builder.real(DType::F32, *logSum, {1, 64, kLength});
    const TileMasks masks = findTileMasks(scores, kTile, kTile);
    return Values{masks.isNeeded, masks.isPlain};
  });
  const std::vector<Tensor> masks = interpret(function, {}, Precision::Rounded, {});
  std::string text;
  for (int64_t i = 0; i < 16; ++i)
    text += masks[0].integer(i) == 0 ? '.' : masks[1].integer(i) != 0 ? 'p' : 'b';
  return text;
}

TEST_CASE("a tile is skipped only if its weights are zero whatever the scores are") {
  const std::string skipped = "b...pb..ppb.pppb";
  const std::string kept = "bbbbpbbbppbbpppb";
  CHECK(tilesWith(-INFINITY, 1) == skipped);
  CHECK(tilesWith(-1e4, 1) == skipped);
  CHECK(tilesWith(-50, 1) == kept);
  CHECK(tilesWith(-1e4, 2048) == kept);
  CHECK(tilesWith(-INFINITY, NAN) == kept);
}

TEST_CASE("for a gradient, the saved sums say how small a score must be") {
  CHECK(tilesWith(-1e4, 1, 5) == "b...pb..ppb.pppb");
  CHECK(tilesWith(-1e4, 1, -1e4) == "bbbbpbbbppbbpppb");
}

}  // namespace
}  // namespace reprokit::fusion
