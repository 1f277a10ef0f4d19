// Where the tests' Python finds Triton, with and without mock_gpu/.
#pragma once

#include <cstdlib>
#include <string>

#include "support/paths.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {

inline std::string tritonFolder() {
  const char* triton = std::getenv("REPROKIT_TEST_TRITON");
  REQUIRE_MESSAGE(triton != nullptr, "REPROKIT_TEST_TRITON does not name a folder with Triton");
  return triton;
}

inline std::string pythonPathWithMockGpu() {
  return absolutePath("tests/triton_frameworks/mock_gpu") + ":" + tritonFolder();
}

}  // namespace reprokit::testing
