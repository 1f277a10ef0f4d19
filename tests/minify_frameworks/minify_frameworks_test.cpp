// `minify` and `compile --blame` on real bugs of the PyTorch and JAX that the tests install.
#include <algorithm>
#include <csignal>

#include "support/files.h"
#include "support/json.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/harness/harness.h"

namespace reprokit::testing {
namespace {

using Words = std::vector<std::string>;

struct Session : TemporaryDirectory {
  std::string holding(const std::string& text) const {
    writeFileAtomically(*this / "dump", text);
    return *this / "dump";
  }

  Json answer(Words arguments, int exitCode) const {
    arguments.insert(arguments.end(), {"--python", frameworkPython(), "--json"});
    const ProcessResult result =
        runReprokit(arguments, {.environment = {{"PYTHONPATH", absolutePath("tests/minify_frameworks")},
                                                {"PYTHONDONTWRITEBYTECODE", "1"}}});
    REQUIRE_MESSAGE(result.exitCode == exitCode, result.output, result.errors);
    return Json::parse(result.output, {});
  }

  Json minify(const std::string& dump, Words flags = {}, int exitCode = 0) const {
    flags.insert(flags.begin(), {"minify", dump, "-o", *this / "out"});
    return answer(flags, exitCode);
  }

  std::string repro() const { return readFile(*this / "out/repro.py"); }

  int64_t linesBeyond(int64_t ops) const {
    const std::string text = repro();
    return std::ranges::count_if(splitLines(text), [](std::string_view line) { return !line.empty(); }) - ops;
  }

  // Alone in an empty folder, and with a workaround if one is given.
  ProcessResult runRepro(const std::string& workaround = "") const {
    const TemporaryDirectory empty;
    const bool isVariable = workaround.starts_with("XLA_FLAGS=");
    writeFileAtomically(empty / "repro.py", (isVariable ? "" : workaround + "\n") + repro());
    return runProcess(
        {.command = {"env", isVariable ? workaround : "XLA_FLAGS=", frameworkPython(), "-B", "repro.py"},
         .environment = {{"PYTHONPATH", absolutePath("tests/minify_frameworks")}},
         .directory = empty.path()});
  }
};

// https://github.com/pytorch/pytorch/issues/193265
TEST_CASE("Inductor: an exception in a whole model") {
  const Session session;
  const Json result = session.minify("testdata/bugs/vit_cumsum_0d.py");
  CHECK(result.at("kind") == "error");
  CHECK(result.at("message") == "IndexError: tuple index out of range");
  CHECK(result.at("ops_after") == 2);
  CHECK(contains(session.repro(), "torch.ops.aten.cumsum.default("));
  CHECK_FALSE(contains(session.repro(), "/home/user"));
  CHECK(contains(session.repro(), "torch.compile(model)"));
  CHECK(session.linesBeyond(2) <= 25);
}

// https://github.com/pytorch/pytorch/issues/197829
TEST_CASE("Inductor: a mutated input that ends up wrong, in a CUDA dump moved to the CPU") {
  const Session session;
  const std::string dump = session.holding(R"(
def forward(self, cache: "f32[16, 32]cuda:0", q: "f32[1, 2, 8, 8]cuda:0"):
    attention = torch.ops.aten._scaled_dot_product_efficient_attention.default(q, q, q, None, False)
    out = attention[0]
    older = torch.ops.aten.slice.Tensor(cache, 0, 0, -1)
    shifted = torch.ops.aten.slice_scatter.default(cache, older, 0, 1, 9223372036854775807)
    copy_ = torch.ops.aten.copy_.default(cache, shifted)
    return (out,)
)");
  const Json result = session.minify(dump, {"--device", "cpu"});
  CHECK(result.at("kind") == "accuracy");
  CHECK(result.at("ops_after") == 3);
  CHECK(result.at("input_bytes").asInt() <= 64);
  CHECK(session.linesBeyond(3) <= 25);
  const ProcessResult failing = session.runRepro();
  CHECK(failing.exitCode == 1);
  CHECK(contains(failing.output, "MISMATCH"));
  CHECK(session.runRepro(result.at("workaround").asString()).succeeded());
}

TEST_CASE("the confirmed repro does not wait for the workaround") {
  const Session session;
  const ProcessResult result =
      runReprokit({"minify", "testdata/bugs/jax_rank7_reduce_segv.hlo", "-o", session / "out", "--python",
                   frameworkPython(), "--import", "slow_workaround"},
                  {.environment = {{"PYTHONPATH", absolutePath("tests/minify_frameworks")},
                                   {"PYTHONDONTWRITEBYTECODE", "1"},
                                   {"AWAITED_REPRO", session / "out/repro.py"}}});
  CHECK_MESSAGE(contains(result.output, "XLA_FLAGS=--xla_cpu_experimental_ynn_fusion_type="), result.errors);
}

TEST_CASE("Inductor: a sound graph that returns a symbolic size is no bug") {
  const Session session;
  const std::string dump = session.holding(R"py(
def forward(self, x: "f32[s0, 8]"):
    rows: "Sym(s0)" = torch.ops.aten.sym_size.int(x, 0)
    y: "f32[s0, 8]" = torch.ops.aten.sin.default(x)
    return (y, rows)
)py");
  CHECK(session.answer({"compile", dump, "--dim", "s0=5", "--blame"}, 0).at("blame").at("kind").isNull());
}

TEST_CASE("another backend fails on a custom op") {
  const Session session;
  const std::string dump = session.holding(R"(
def forward(self, x: "f32[16, 32]"):
    a = torch.ops.aten.sin.default(x)
    b = torch.ops.aten.tanh.default(a)
    c = torch.ops.vendor.halves.default(b)
    d = c[1]
    e = torch.ops.aten.cos.default(d)
    return (e,)
)");
  const Json result = session.minify(dump, {"--backend", "dynamo:vendor", "--import", "vendor_plugin"});
  CHECK(result.at("signature").asString().starts_with("NotImplementedError: cannot fuse node N"));
  CHECK(result.at("ops_after") == 2);
  CHECK(contains(session.repro(), "import vendor_plugin"));
}

// https://github.com/jax-ml/jax/issues/40412
TEST_CASE("XLA: a crash in a whole model") {
  const Session session;
  const Json result = session.minify("testdata/bugs/jax_rank7_reduce_segv.hlo", {"-j", "2"});
  CHECK(result.at("kind") == "crash");
  CHECK(result.at("ops_after") == 3);
  CHECK(contains(session.repro(), "jax.jit(repro)"));
  CHECK(session.linesBeyond(3) <= 25);
  CHECK(session.runRepro().signal == SIGSEGV);
  CHECK(session.runRepro(result.at("workaround").asString()).succeeded());
}

TEST_CASE("XLA: calls that need what JAX sets up while tracing are no crash") {
  const Session session;
  const Json result = session.minify(session.holding(R"(HloModule m
ENTRY main {
  order = token[] parameter(0)
  x = f32[4,4] parameter(1)
  logged = (token[], f32[4,4]) custom-call(order, x), custom_call_target="xla_ffi_python_cpu_callback", custom_call_has_side_effect=true, api_version=API_VERSION_TYPED_FFI, backend_config={index = 0 : ui64}
  next = token[] get-tuple-element(logged), index=0
  y = f32[4,4] get-tuple-element(logged), index=1
  sum = f32[4,4] add(x, y)
  factored = (f32[4,4]{0,1}, s32[]) custom-call(sum), custom_call_target="lapack_spotrf_ffi", operand_layout_constraints={f32[4,4]{0,1}}, api_version=API_VERSION_TYPED_FFI, backend_config={uplo = 76 : ui8}
  factor = f32[4,4]{0,1} get-tuple-element(factored), index=0
  ROOT all = (token[], f32[4,4]{0,1}) tuple(next, factor)
})"),
                                     {}, 1);
  CHECK(contains(result.at("advice").asString(), "shows no failure"));
  CHECK(contains(result.at("caveats").dump(), "zeros stood in"));
}

TEST_CASE("XLA: a module for several devices is not taken for a bug") {
  const Session session;
  const Json result = session.minify(session.holding(R"(HloModule m
ENTRY main {
  x = f32[4] parameter(0)
  ROOT part = f32[2] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape"
})"),
                                     {}, 1);
  CHECK(contains(result.dump(), "several devices"));
}

TEST_CASE("XLA: a wrong result inside a loop") {
  const Session session;
  const Json result = session.minify("testdata/bugs/jax_scan_atan2.hlo", {"--import", "planted_xla_bug"});
  CHECK(result.at("kind") == "accuracy");
  CHECK(contains(session.repro(), "atan2("));
  CHECK(result.at("ops_after").asInt() <= 2);
  const ProcessResult failing = session.runRepro();
  CHECK(failing.exitCode == 1);
  CHECK(contains(failing.output, "MISMATCH"));
}

TEST_CASE("XLA: a lost NaN, which the repro shows") {
  const Session session;
  const Json result = session.minify(
      session.holding(
          "ENTRY e {\n x = f32[8] parameter(0)\n s = f32[8] sine(x)\n ROOT y = f32[8] sqrt(s)\n}"),
      {"--import", "planted_xla_bug"});
  CHECK(result.at("signature") == "MISMATCH in lost NaN or infinity");
  CHECK(contains(session.runRepro().output, "expected nan"));
}

TEST_CASE("Inductor: a graph that make_fx cannot trace is no bug of the compiler") {
  const Session session;
  const std::string dump = session.holding(R"(
def forward(self, x: "f32[4]", scale: "f32[]"):
    number = torch.ops.aten._local_scalar_dense.default(scale)
    y = torch.ops.aten.mul.Tensor(x, number)
    return (y,)
)");
  CHECK(session.minify(dump, {}, 1).at("status") == "not-reproduced");
}

TEST_CASE("XLA: a result that fits no memory is the machine's problem") {
  const Session session;
  const Json result = session.minify(session.holding(R"(ENTRY e {
  x = f32[10000000] parameter(0)
  rows = f32[10000000,10000000] broadcast(x), dimensions={0}
  columns = f32[10000000,10000000] broadcast(x), dimensions={1}
  ROOT outer = f32[10000000,10000000] multiply(rows, columns)
})"),
                                     {}, 4);
  CHECK(contains(result.at("error").at("message").asString(), "it ran out of memory"));
}

TEST_CASE("XLA: the order of equal keys in an unstable sort is no bug") {
  const Session session;
  const Json result = session.minify(session.holding(R"(less {
  a = bf16[] parameter(0)
  b = bf16[] parameter(1)
  i = s32[] parameter(2)
  j = s32[] parameter(3)
  ROOT c = pred[] compare(a, b), direction=LT
}
ENTRY e {
  keys = bf16[2000] parameter(0)
  places = s32[2000] iota(), iota_dimension=0
  ROOT sorted = (bf16[2000], s32[2000]) sort(keys, places), dimensions={0}, to_apply=less
})"),
                                     {}, 1);
  CHECK(contains(result.at("advice").asString(), "the order of a sort"));
}

TEST_CASE("XLA: neither rounding nor sharding is taken for a bug") {
  CHECK(Session().minify("testdata/numerics/distances.hlo", {}, 1).at("status") == "not-reproduced");
  const Json sharded = Session().minify("testdata/minify/sharded.hlo", {}, 1);
  CHECK(contains(sharded.at("advice").asString(), "shows no failure in 6 runs"));
  CHECK(contains(sharded.at("caveats").dump(), "sharded over several devices"));
}

TEST_CASE(
    "Inductor: a sound graph that has not been decomposed, and returns a view of its input, is no bug") {
  const Session session;
  const std::string dump = session.holding(R"(
def forward(self, w: "f32[2, 3]"):
    t = torch.ops.aten.t.default(w)
    return (t, w)
)");
  CHECK(contains(session.minify(dump, {}, 1).at("advice").asString(), "It passes in"));
}

// https://github.com/pytorch/pytorch/issues/197829
TEST_CASE("--blame's line mends a job whose failing run has filled the caches") {
  const Session session;
  const std::string dump = session.holding(R"(
def forward(self, arg0_1: "f32[16, 4]"):
    older = torch.ops.aten.slice.Tensor(arg0_1, 0, 0, -1)
    shifted = torch.ops.aten.slice_scatter.default(arg0_1, older, 0, 1, 9223372036854775807)
    doubled = torch.ops.aten.mul.Tensor(shifted, 2)
    copy_ = torch.ops.aten.copy_.default(arg0_1, shifted)
    return (doubled,)
)");
  const Json blamed = session.answer({"compile", dump, "--blame"}, 1).at("blame");
  const auto jobWith = [&](const std::string& line) {
    return runProcess({.command = {frameworkPython(), "-c", line + R"(
import torch
def f(x):
    x[1:] = x[:-1].clone()
    return x * 2
x = torch.arange(64.0).reshape(16, 4)
print(torch.equal(torch.compile(f)(x.clone()), f(x.clone())))
)"},
                       .environment = {{"TORCHINDUCTOR_CACHE_DIR", session / "cache"}}})
        .output;
  };
  CHECK(jobWith("") == "False\n");
  CHECK(jobWith(blamed.at("workaround").asString()) == "True\n");
  CHECK(blamed.at("culprit") == "the pass reinplace_inplaceable_ops");
  // A line that the caches defeat is passed over.
  CHECK(session.answer({"compile", dump, "--blame", "--import", "forget_cache_tag"}, 1)
            .at("blame")
            .at("culprit") == "the post-grad passes");
}

TEST_CASE("--blame names a switch for the whole dump, and blames no one for a sound one") {
  const Session session;
  const Json blamed =
      session.answer({"compile", "testdata/bugs/jax_rank7_reduce_segv.hlo", "--blame"}, 1).at("blame");
  CHECK(blamed.at("workaround") == "XLA_FLAGS=--xla_cpu_experimental_ynn_fusion_type=");
  CHECK(session.answer({"compile", "testdata/examples/module.hlo", "--blame"}, 0)
            .at("blame")
            .at("kind")
            .isNull());
}

TEST_CASE("a Python that cannot load what is needed is the machine's problem") {
  const Json error =
      Session().minify("testdata/examples/module.hlo", {"--import", "no_such_module"}, 4).at("error");
  CHECK(contains(error.at("message").asString(), "No module named 'no_such_module'"));
}

}  // namespace
}  // namespace reprokit::testing
