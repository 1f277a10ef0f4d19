// The IR as earlier releases of Triton print it.
#include <cmath>

#include "support/paths.h"
#include "tests/triton/kernels.h"

namespace reprokit::testing {
namespace {

triton::Examination examine(const std::string& path, std::string_view types,
                            const std::vector<Tensor>& values) {
  return {triton::describeLaunch(triton::readModuleAt(Location::inFile(path)), "2", parseInputTypes(types),
                                 values),
          10};
}

TEST_CASE("a softmax over rows, from Triton 3.2 to 3.5") {
  const std::vector<std::string> paths = matchPaths("testdata/triton", "softmax-*.ttir");
  REQUIRE(paths.size() == 4);
  const std::vector<Tensor> values{floats({0, 0, 0, 0}), floats({5, 5, 0, std::log(3)})};
  for (const std::string& path : paths) {
    INFO(path);
    const triton::Examination sound = examine(path, "_,_,2,2,2", values);
    CHECK(sound.findings().empty());
    CHECK(sound.outputs()[0].real(0) == 0.5);
    CHECK(sound.outputs()[0].real(3) == doctest::Approx(0.75));
    const triton::Examination rowTooMany = examine(path, "_,_,2,2,3", values);
    REQUIRE(rowTooMany.isUnsound());
    CHECK(rowTooMany.findings()[0].where.file.str() == "kernels.py");
    CHECK(rowTooMany.findings()[0].where.line == 27);
  }
}

TEST_CASE("the tensor descriptors of Triton 3.3") {
  const std::vector<double> threes(size_t{40} * 32, 3);
  const triton::Examination doubling =
      examine("testdata/triton/descriptors-3.3.1.ttir", "_,_,40,32", {floats(threes), floats(threes)});
  CHECK(doubling.findings().empty());
  CHECK(doubling.outputs()[1].real(std::ssize(threes) - 1) == 6);
}

}  // namespace
}  // namespace reprokit::testing
