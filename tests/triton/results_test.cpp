// What the interpreter computes, and how it judges a GPU's results.
#include <cmath>

#include "tests/triton/kernels.h"

namespace reprokit::testing {
namespace {

using Reals = std::vector<double>;
using Verdict = triton::ResultCheck::Verdict;

// `ops` makes %r from %v, which is loaded from x.
Reals resultOf(std::string_view ops, const Reals& x) {
  const triton::Examination examination(
      launchOn(fmt::format("%v = tt.load %from : P\n{}\ntt.store %to, %r : P", trim(ops)), x), 10);
  CHECK(examination.findings().empty());
  const Tensor y = examination.outputs()[1];
  Reals values;
  for (int64_t i = 0; i < y.elements(); ++i) values.push_back(y.real(i));
  return values;
}

TEST_CASE("floats are rounded to their type, ties to even") {
  CHECK(resultOf("%h = arith.truncf %v : F to tensor<4xf16>\n%r = arith.extf %h : tensor<4xf16> to F",
                 {2049, 2051, 70000, 0x1.8p-24}) == Reals{2048, 2052, INFINITY, 0x1p-23});
  CHECK(resultOf("%h = arith.truncf %v : F to tensor<4xbf16>\n%r = arith.extf %h : tensor<4xbf16> to F",
                 {257, 259, -1, 0}) == Reals{256, 260, -1, 0});
}

TEST_CASE("integers divide towards zero") {
  const std::string ops = R"(%i = arith.fptosi %v : F to I
      %c = arith.constant dense<3> : I
      %q = arith.OP %i, %c : I
      %r = arith.sitofp %q : I to F)";
  CHECK(resultOf(replaceAll(ops, "OP", "divsi"), {7, -7, 2, -3}) == Reals{2, -2, 0, -1});
  CHECK(resultOf(replaceAll(ops, "OP", "remsi"), {7, -7, 2, -3}) == Reals{1, -1, 2, 0});
}

TEST_CASE("a function of libdevice") {
  CHECK(resultOf(
            R"(%r = tt.extern_elementwise %v {libname = "", pure = true, symbol = "__nv_rsqrtf"} : (F) -> F)",
            {1, 4, 16, 0.25}) == Reals{1, 0.5, 0.25, 2});
}

TEST_CASE("each program reduces its own block") {
  CHECK(resultOf(R"(%s = "tt.reduce"(%v) <{axis = 0 : i32}> ({
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        tt.reduce.return %c : f32
      }) : (F) -> f32
      %r = tt.splat %s : f32 -> F)",
                 {1, 2, 3, 4, 5, 6, 7, 8}) == Reals{10, 10, 10, 10, 26, 26, 26, 26});
}

TEST_CASE("a scan, in both directions") {
  const std::string ops = R"(%r = "tt.scan"(%v) <{axis = 0 : i32, reverse = WAY}> ({
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        tt.scan.return %c : f32
      }) : (F) -> F)";
  CHECK(resultOf(replaceAll(ops, "WAY", "false"), {1, 2, 3, 4}) == Reals{1, 3, 6, 10});
  CHECK(resultOf(replaceAll(ops, "WAY", "true"), {1, 2, 3, 4}) == Reals{10, 9, 7, 4});
}

TEST_CASE("a matrix times its transpose, added to itself") {
  CHECK(resultOf(R"(%m = tt.reshape %v : F -> tensor<2x2xf32>
      %t = tt.trans %m {order = array<i32: 1, 0>} : tensor<2x2xf32> -> tensor<2x2xf32>
      %p = tt.dot %m, %t, %m : tensor<2x2xf32> * tensor<2x2xf32> -> tensor<2x2xf32>
      %r = tt.reshape %p : tensor<2x2xf32> -> F)",
                 {1, 2, 3, 4}) == Reals{6, 13, 14, 29});
}

TEST_CASE("a loop's values all change at once") {
  // Fibonacci's numbers.
  CHECK(resultOf(R"(%zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %l:2 = scf.for %i = %zero to %four step %one iter_args(%a = %v, %b = %v) -> (F, F)  : i32 {
        %c = arith.addf %a, %b : F
        scf.yield %c, %a : F, F
      }
      %r = arith.subf %l#0, %l#1 : F)",
                 {1, 2, 3, 4}) == Reals{3, 6, 9, 12});
}

TEST_CASE("a branch on the program's number") {
  CHECK(resultOf(R"(%later = arith.cmpi sge, %first, %four : i32
      %r = scf.if %later -> (F) {
        %m = arith.negf %v : F
        scf.yield %m : F
      } else {
        scf.yield %v : F
      })",
                 {1, 2, 3, 4, 5, 6, 7, 8}) == Reals{1, 2, 3, 4, -5, -6, -7, -8});
}

triton::ResultCheck judge(std::string_view body, const Reals& x, const Reals& fromGpu) {
  triton::Launch launch = launchOn(body, x);
  launch.storages[0].after = launch.storages[0].before;
  launch.storages[1].after = std::string(floats(fromGpu).bytes());
  triton::Examination examination(std::move(launch), 10);
  return examination.judgeResultsOf(examination.launch()).value();
}

TEST_CASE("a GPU may round otherwise, and may not be wrong") {
  const char* root = "%v = tt.load %from : P\n%r = math.sqrt %v : F\ntt.store %to, %r : P";
  CHECK(judge(root, {1, 4, 9, 16}, {1, 2, 3.0000003, 4}).verdict == Verdict::Match);
  const triton::ResultCheck wrong = judge(root, {1, 4, 9, 16}, {1, 2, 3.5, 4});
  CHECK(wrong.verdict == Verdict::Mismatch);
  CHECK(wrong.explanation == "element 2 of y is 3.5 and should be 3");
  CHECK(wrong.store->line == 3);
}

TEST_CASE("a quotient may fall just short of a whole number, whichever that is") {
  const char* wholeParts = R"(%v = tt.load %from : P
      %by = arith.constant dense<3.0> : F
      %q = arith.divf %v, %by : F
      %r = math.floor %q : F
      tt.store %to, %r : P)";
  for (int whole = 1; whole <= 16; ++whole) {
    CAPTURE(whole);
    CHECK(judge(wholeParts, {3.0 * whole, 1, 4, 7}, {whole - 1.0, 0, 1, 2}).verdict != Verdict::Mismatch);
  }
  CHECK(judge(wholeParts, {10, 1, 4, 7}, {2, 0, 1, 2}).verdict == Verdict::Mismatch);
}

TEST_CASE("atomic sums give the same outputs each time") {
  const char* total = R"(%v = tt.load %from : P
      %old = tt.atomic_rmw fadd, acq_rel, gpu, %ys, %v, %inside : (P, F, tensor<4xi1>) -> F)";
  Reals x(4096);
  float inOrder = 0;
  for (size_t i = 0; i < x.size(); ++i) inOrder += static_cast<float>(x[i] = std::sin(static_cast<float>(i)));
  CHECK(triton::Examination(launchOn(total, x), 10).outputs()[1].real(0) == inOrder);
}

TEST_CASE("no result of an unsound launch, or one that an op leaves open, is called wrong") {
  CHECK(judge("%v = tt.load %from : P\ntt.store %to, %v : P", {1, 2, 3}, {9, 9, 9}).verdict ==
        Verdict::Undecided);
  CHECK(judge(R"(%q = arith.divsi %ns, %lane : I
      %r = arith.sitofp %q : I to F
      tt.store %to, %r : P)",
              {0, 0, 0, 0}, {-1, 4, 2, 1})
            .verdict == Verdict::Undecided);
}

}  // namespace
}  // namespace reprokit::testing
