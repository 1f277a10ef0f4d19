#include "minifier/idle_room.h"

#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

constexpr int64_t kGiB = int64_t{1} << 30;

TEST_CASE("only those of our cores count that were idle") {
  const char* before = "cpu  9 9 9 9\ncpu0 5 0 0 50 0 0 0\ncpu1 5 0 0 50 0 0 0\ncpu10 5 0 0 50 0 0 0\n";
  const char* after = "cpu  9 9 9 9\ncpu0 5 0 0 56 2 0 0\ncpu1 9 3 1 50 0 0 0\ncpu10 6 0 0 57 0 0 0\n";
  CHECK(minifier::idleCoresBetween(before, after, {0, 1, 10}) == 2);
  CHECK(minifier::idleCoresBetween(before, after, {1}) == 0);
  CHECK(minifier::idleCoresBetween(before, before, {0, 1}) == 2);
}

TEST_CASE("cores and memory both limit the checks that run at once") {
  CHECK(minifier::jobsThatFit({0, 64 * kGiB}, 1000) == 1);
  CHECK(minifier::jobsThatFit({3, 64 * kGiB}, 1000) == 3);
  CHECK(minifier::jobsThatFit({64, 64 * kGiB}, 1000) == 4);
  CHECK(minifier::jobsThatFit({64, 5 * kGiB}, 1000) == 2);
  CHECK(minifier::jobsThatFit({64, 64 * kGiB}, 3 * kGiB) == 1);
  CHECK(minifier::measureIdleRoom().memoryBytes > 0);
}

}  // namespace
}  // namespace reprokit::testing
