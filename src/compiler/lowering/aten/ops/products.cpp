// Matrix products and their relatives.
#include <algorithm>

#include "compiler/lowering/aten/ops/common.h"
#include "compiler/lowering/aten/ops/families.h"
#include "compiler/prims/grouped_products.h"

namespace reprokit::aten {
namespace {

// NumPy's matmul.
Value matmul(Value a, Value b, DType result) {
  const auto contracted = [&] { return b.size(b.rank() == 1 ? 0 : -2); };
  if (a.rank() == 0 || b.rank() == 0 || a.size(-1) != contracted() || a.dtype() != b.dtype())
    throw InputError({}, "cannot multiply {} by {}", a.type().str(), b.type().str());
  if (b.rank() <= 2) return dot(a, b, {0, 1}, result);
  if (a.rank() == 1) return dot(a, moveAxis(b, -2, 0), {0, 1}, result);
  const Shape batch = broadcastShapes(leading(a.shape(), a.rank() - 2), leading(b.shape(), b.rank() - 2));
  const auto batched = [&](Value x) { return broadcastTo(x, concatenated(batch, trailing(x.shape(), 2))); };
  return dot(batched(a), batched(b), {static_cast<int>(batch.size()), 1}, result);
}

Value strictProduct(Value a, int rankOfA, Value b, int rankOfB, DType result) {
  requireRank(a, rankOfA, rankOfA);
  requireRank(b, rankOfB, rankOfB);
  require(rankOfB < 3 || a.size(0) == b.size(0), "the batches of {} and {} differ", a.type().str(),
          b.type().str());
  return matmul(a, b, result);
}

template <int kRankOfA, int kRankOfB>
Value product(const Call& call) {
  return strictProduct(call.self(), kRankOfA, call.tensor("other"), kRankOfB,
                       call.dtypeOr(call.self().dtype(), "out_dtype"));
}

// beta * self + alpha * product. With a beta of 0, not even a NaN of `self` is seen.
Value addScaled(const Call& call, Value product) {
  const Value scaled = scaledBy(product, call, "alpha");
  const Value bias = broadcastTo(scaledBy(call.as("self", product.dtype()), call, "beta"), product.shape());
  const Value total = add(scaled, bias);
  const Value result = call["beta"].isDataDependent()
                           ? select(eq(call.as("beta", DType::F64), 0), scaled, total)
                       : call.real("beta") == 0 ? scaled
                                                : total;
  return convert(result, call.dtypeOr(call.tensor("mat1").dtype(), "out_dtype"));
}

template <int kRankOfA, int kRankOfB>
Value addProduct(const Call& call) {
  const Value a = call.tensor("mat1");
  return addScaled(call, strictProduct(a, kRankOfA, call.tensor("mat2"), kRankOfB, opmathType(a.dtype())));
}

Value addSumOfProducts(const Call& call) {
  const Value a = call.tensor("mat1");
  return addScaled(call,
                   dotGeneral(a, {{}, {0, 2}}, call.tensor("mat2"), {{}, {0, 1}}, opmathType(a.dtype())));
}

Value linear(const Call& call) {
  const Value x = call.self();
  requireRank(call.tensor("weight"), 1, 2);
  const Value weight = moveAxis(call.tensor("weight"), 0, -1);
  if (!call.has("bias")) return matmul(x, weight, x.dtype());
  const Value wide = matmul(x, weight, opmathType(x.dtype()));
  return convert(wide + broadcastTo(call.as("bias", wide.dtype()), wide.shape()), x.dtype());
}

Value bilinear(const Call& call) {
  const Value first = widen(call.self());
  const Value halfway =
      dotGeneral(first, {{}, {first.rank() - 1}}, widen(call.tensor("weight")), {{}, {1}}, first.dtype());
  const Value result = sum(halfway * unsqueeze(widen(call.tensor("input2")), -2), {-1});
  return convert(call.has("bias") ? result + widen(call.tensor("bias")) : result, call.self().dtype());
}

Value trilinear(const Call& call) {
  const auto expanded = [&](std::string_view name, std::string_view axesName) {
    Value x = widen(call.tensor(name));
    const Dims axes = call.integers(axesName);
    if (!axes.empty())
      for (const int64_t axis : reducedAxes(call, x.rank() + static_cast<int>(axes.size()), axesName))
        x = unsqueeze(x, axis);
    return x;
  };
  return convert(sum(expanded("i1", "expand1") * expanded("i2", "expand2") * expanded("i3", "expand3"),
                     call.integers("sumdim")),
                 call.self().dtype());
}

Object outer(const Call& call, std::string_view first, std::string_view second) {
  requireRank(call.tensor(first), 1, 1);
  requireRank(call.tensor(second), 1, 1);
  return call.invoke("mul", {unsqueeze(call.tensor(first), 1), call[second]});
}

Value tensorDot(const Call& call) {
  Value a = call.self();
  Value b = call.tensor("other");
  Dims left;
  Dims right;
  if (call.has("dims_other")) {
    left = call.integers("dims");
    right = call.integers("dims_other");
  } else if (const Objects& lists = call["dims"].items; lists.size() == 2) {
    return call.invoke("tensordot", {a, b, lists[0], lists[1]}).read();
  } else {
    left = trailing(allAxes(a), call.integer("dims"));
    right = leading(allAxes(b), call.integer("dims"));
  }
  require(left.size() == right.size(), "its two lists of dimensions differ in length");
  for (size_t i = 0; i < left.size(); ++i) {
    const int64_t size = broadcastShapes({a.size(left[i])}, {b.size(right[i])})[0];
    a = broadcastTo(a, resized(a.shape(), static_cast<int>(left[i]), size));
    b = broadcastTo(b, resized(b.shape(), static_cast<int>(right[i]), size));
  }
  return dotGeneral(a, {{}, pick(allAxes(a), left)}, b, {{}, pick(allAxes(b), right)}, a.dtype());
}

Object inner(const Call& call) {
  if (call["self"].shape().empty() || call["other"].shape().empty())
    return call.invoke("mul", {call["self"], call["other"]});
  return call.invoke("tensordot", {call["self"], call["other"], Dims{-1}, Dims{-1}});
}

Value kronecker(const Call& call) {
  const int rank = std::max(call.self().rank(), call.tensor("other").rank());
  const auto raised = [&](Value x) { return concatenated(Shape(rank - x.rank(), 1), x.shape()); };
  const Shape a = raised(call.self());
  const Shape b = raised(call.tensor("other"));
  Shape outerShape;
  Shape innerShape;
  Shape merged;
  for (int axis = 0; axis < rank; ++axis) {
    outerShape.insert(outerShape.end(), {a[axis], 1});
    innerShape.insert(innerShape.end(), {1, b[axis]});
    merged.push_back(elementCount({a[axis], b[axis]}));
  }
  return reshape(
      call.invoke("mul", {reshape(call.self(), outerShape), reshape(call.tensor("other"), innerShape)})
          .read(),
      merged);
}

Value cross(const Call& call) {
  const Values both = broadcastTogether({widen(call.self()), widen(call.tensor("other"))});
  const Shape shape = both[0].shape();
  const int64_t axis = call.integerOr("dim", std::ranges::find(shape, 3) - shape.begin());
  require(both[0].size(axis) == 3, "dimension {} must have size 3", axis);
  const auto turned = [&](Value x, int64_t by) {
    return concat({sliceAxis(x, axis, by, 3), sliceAxis(x, axis, 0, by)}, axis);
  };
  return convert(turned(both[0], 1) * turned(both[1], 2) - turned(both[0], 2) * turned(both[1], 1),
                 call.self().dtype());
}

Value chain(const Call& call) {
  const Values factors = call.tensors("tensors");
  require(!factors.empty(), "the list of tensors is empty");
  Value result = factors[0];
  for (size_t i = 1; i < factors.size(); ++i) result = matmul(result, factors[i], result.dtype());
  return result;
}

Value matrixPower(const Call& call) {
  Value x = call.self();
  if (call.integer("n") < 0) x = call.invoke("linalg_inv", {x}).read();
  Value result;
  for (int64_t bits = call.integer("n"); bits != 0; bits /= 2, x = matmul(x, x, x.dtype()))
    if (bits % 2 != 0) result = result.defined() ? matmul(result, x, x.dtype()) : x;
  return result.defined() ? result : convert(eq(positions(x, -1), positions(x, -2)), x.dtype());
}

Value distances(Value a, Value b, double order) {
  return convert(vectorNorm(unsqueeze(widen(a), -2) - unsqueeze(widen(b), -3), order, {-1}), a.dtype());
}

// The gradient of the distances between the rows of `a` and of `b`, with respect to `a`.
Value distanceGradient(Value grad, Value a, Value b, Value distance, double order) {
  const Value difference = unsqueeze(widen(a), -2) - unsqueeze(widen(b), -3);
  if (difference.elements() == 0) return like(a, 0);
  const Value length = unsqueeze(widen(distance), -1);
  const Value share = order == 0           ? like(difference, 0)
                      : order == kInfinity ? convert(eq(abs(difference), length), length.dtype())
                                           : power(abs(difference) / length, order - 1);
  return convert(
      sum(select(eq(difference, 0), 0, sign(difference) * share) * unsqueeze(widen(grad), -1), {-2}),
      a.dtype());
}

Value pairDistancesBackward(const Call& call) {
  const Value x = call.tensor("self");
  requireRank(x, 2, 2);
  const Value pairs = call.invoke("triu_indices", {x.size(0), x.size(0), 1}).read();
  const Object indices = Values{selectIndex(pairs, 0, 0), selectIndex(pairs, 0, 1)};
  const Value upper =
      call.invoke("index_put", {zeros(x, {x.size(0), x.size(0)}), indices, call["grad"]}).read();
  return distanceGradient(upper + moveAxis(upper, 0, 1), x, x, distances(x, x, call.real("p")),
                          call.real("p"));
}

// `offs` cuts the rows of a matrix on the left, the columns of one on the right, or what two contract.
Value groupedProduct(const Call& call) {
  const Value a = call.self();
  const Value b = call.tensor("mat2");
  if (call.has("bias")) throw UnsupportedError({}, "'bias' is not supported");
  const DType dtype = call.dtypeOr(a.dtype(), "out_dtype");
  if (a.rank() == 3 && b.rank() == 3) return matmul(a, b, dtype);
  const Value ends = call.as("offs", DType::I64);
  requireRank(ends, 1, 1);
  if (b.rank() == 3) return productOfRowGroups(a, b, ends, dtype);
  if (a.rank() != 3) return productOfDepthGroups(a, b, ends, dtype);
  return moveAxis(productOfRowGroups(moveAxis(b, 0, -1), moveAxis(a, 1, 2), ends, dtype), 0, 1);
}

Values groupedProductGradients(const Call& call) {
  const Value gradient = call.tensor("grad_output");
  const auto product = [&](Value a, Value b) {
    return call.invoke("_grouped_mm", {a, b, call["offs"]}).read();
  };
  const auto transposed = [&](Value x) { return call.invoke("transpose", {x, -2, -1}).read(); };
  return {product(gradient, transposed(call.tensor("weight"))), product(transposed(call.self()), gradient)};
}

Value pairDistances(const Call& call) {
  const Value x = call.self();
  requireRank(x, 2, 2);
  const Value pairs = call.invoke("triu_indices", {x.size(0), x.size(0), 1}).read();
  const auto rows = [&](int64_t side) { return widen(takeAlong(x, 0, selectIndex(pairs, 0, side))); };
  return convert(vectorNorm(rows(0) - rows(1), call.real("p"), {1}), x.dtype());
}

}  // namespace

Family productOps() {
  constexpr std::string_view kProduct = "self, other|mat2|vec|tensor, out_dtype=None";
  constexpr std::string_view kAddProduct =
      "self, mat1|batch1|mat|vec1, mat2|batch2|vec|vec2, out_dtype=None, beta=1, alpha=1";
  return {
      "Matrix products",
      ResultLayout::Contiguous,
      {
          {"mm", kProduct, product<2, 2>},
          {"bmm", kProduct, product<3, 3>},
          {"mv", kProduct, product<2, 1>},
          {"dot", kProduct, product<1, 1>},
          {"matmul linalg_matmul", "self, other",
           [](const Call& call) { return matmul(call.self(), call.tensor("other"), call.self().dtype()); }},
          {"_int_mm", "self, mat2",
           [](const Call& call) {
             return strictProduct(call.self(), 2, call.tensor("mat2"), 2, DType::I32);
           }},
          {"addmm", kAddProduct, addProduct<2, 2>},
          {"baddbmm", kAddProduct, addProduct<3, 3>},
          {"addmv", kAddProduct, addProduct<2, 1>},
          {"addbmm", kAddProduct, addSumOfProducts},
          {"addr", kAddProduct,
           [](const Call& call) { return addScaled(call, widen(outer(call, "mat1", "mat2").read())); }},
          {"_addmm_activation", "self, mat1, mat2, out_dtype=None, beta=1, alpha=1, use_gelu=False",
           [](const Call& call) {
             const Value x = addProduct<2, 2>(call);
             return call.flag("use_gelu") ? call.invoke("gelu", {x, call.isOnGpu() ? "tanh" : "none"})
                                          : call.invoke("relu", {x});
           }},
          {"_grouped_mm F::grouped_mm", "self|mat_a, mat2|mat_b, offs=None, bias=None, out_dtype=None",
           groupedProduct},
          // What the mixtures of experts in Hugging Face's transformers call unless their weights are bf16.
          {"transformers::grouped_mm_fallback", "self|input, mat2|weight, offs, bias=None, out_dtype=None",
           groupedProduct},
          {"transformers::grouped_mm_fallback_backward", "input, weight, offs, grad_output",
           groupedProductGradients},
          {"linear", "input, weight, bias=None", linear},
          {"bilinear", "input1, input2, weight, bias=None", bilinear},
          {"_trilinear", "i1, i2, i3, expand1, expand2, expand3, sumdim, unroll_dim=1", trilinear},
          {"outer ger", "self, vec2", [](const Call& call) { return outer(call, "self", "vec2"); }},
          {"inner", "self, other", inner},
          {"vdot", "self, other",
           [](const Call& call) {
             return call.invoke("dot", {call.invoke("conj", {call["self"]}), call["other"]});
           }},
          {"linalg_vecdot", "x, y, dim=-1",
           [](const Call& call) {
             return call.invoke(
                 "sum", {call.invoke("mul", {call.invoke("conj", {call["x"]}), call["y"]}), call["dim"]});
           }},
          {"tensordot", "self|a, other|b, dims|dims_self=2, dims_other=None", tensorDot},
          {"kron", "self, other", kronecker},
          {"cross", "self, other, dim=None", cross},
          {"linalg_cross", "self, other, dim=-1", cross},
          {"linalg_multi_dot chain_matmul", "tensors|matrices...", chain},
          {"matrix_power linalg_matrix_power", "self, n", matrixPower},
          {"cdist _cdist_forward _euclidean_dist", "x1, x2, p=2, compute_mode=None",
           [](const Call& call) { return distances(call.self(), call.tensor("x2"), call.real("p")); }},
          {"pdist _pdist_forward", "self, p=2", pairDistances},
          {"_cdist_backward", "grad, x1, x2, p, cdist",
           [](const Call& call) {
             return distanceGradient(call.self(), call.tensor("x1"), call.tensor("x2"), call.tensor("cdist"),
                                     call.real("p"));
           }},
          {"_pdist_backward", "grad, self, p, pdist", pairDistancesBackward},
      }};
}

}  // namespace reprokit::aten
