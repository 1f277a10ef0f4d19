// Scaled dot-product attention under each of its names, forward and backward.
#include <cmath>

#include "compiler/lowering/aten/ops/families.h"
#include "compiler/lowering/aten/ops/random.h"
#include "compiler/lowering/aten/scope.h"
#include "compiler/prims/algorithms.h"

namespace reprokit::aten {
namespace {

// The memory-efficient kernel pads its log-sum-exp to a multiple of this.
constexpr int64_t kEfficientAlignment = 32;

// Where a causal mask's diagonal is when there are more keys than queries.
enum class Corner { TopLeft, BottomRight };

// A call's operands as the primitive wants them, [batch, heads, sequence, features].
struct Operands {
  Operands(const Call& call, Corner corner);

  Value scores() const { return attentionScores(query, key, bias, options); }
  // `operands`, and then the bias if there is one.
  Values withBias(Values operands) const {
    if (bias.defined()) operands.push_back(broadcastTo(bias, scoreShape()));
    return operands;
  }
  Shape scoreShape() const { return resized(query.shape(), 3, key.size(2)); }
  // `x` with its first two axes as the call had them.
  Value unbatched(Value x) const {
    return reshape(x, concatenated(batch, trailing(x.shape(), x.rank() - 2)));
  }

  Shape batch;  // with the heads
  Value query, key, value, bias;
  AttentionOptions options;
  double dropout;
};

// Grouped-query attention: each head serves several neighbouring heads of the query.
Value withHeads(Value x, int64_t heads) {
  if (x.rank() < 3 || x.size(-3) == heads || x.size(-3) <= 1 || heads % x.size(-3) != 0) return x;
  const Value column = unsqueeze(x, -3);
  return mergeAxes(broadcastTo(column, resized(column.shape(), -3, heads / x.size(-3))), x.rank() - 3, 2);
}

Value asFourAxes(Value x, const Shape& batch) {
  const Shape matrix = trailing(x.shape(), 2);
  const Shape heads =
      batch.empty() ? Shape{1, 1} : Shape{elementCount(leading(batch, std::ssize(batch) - 1)), batch.back()};
  return reshape(broadcastTo(x, concatenated(batch, matrix)), concatenated(heads, matrix));
}

Value maskAsBias(Value mask, DType dtype) { return select(mask, 0, mask.builder().real(dtype, -kInfinity)); }

Operands::Operands(const Call& call, Corner corner)
    : query(call.tensor("query")), dropout(call.real("dropout_p")) {
  const int64_t heads = query.rank() < 3 ? 1 : query.size(-3);
  key = withHeads(call.tensor("key"), heads);
  value = withHeads(call.tensor("value"), heads);
  for (const Value& x : {query, key, value}) batch = broadcastShapes(batch, leading(x.shape(), x.rank() - 2));
  for (Value* x : {&query, &key, &value}) *x = asFourAxes(*x, batch);
  // With dynamic shapes, Dynamo passes floats in tensors. Only the Python function, which is forward, sees
  // them.
  const bool scalesQuery = call["scale"].isDataDependent() && !call.has("grad_out");
  if (scalesQuery) query = convert(widen(query) * call.as("scale", opmathType(query.dtype())), query.dtype());
  options = {scalesQuery ? 1 : call.realOr("scale", 1 / std::sqrt(static_cast<double>(query.size(3)))),
             call.flag("is_causal")};
  const Shape plane = trailing(scoreShape(), 2);
  if (call.has("attn_mask")) {
    const Value mask = call.tensor("attn_mask");
    bias = asFourAxes(broadcastTo(isFloat(mask.dtype()) ? mask : maskAsBias(mask, query.dtype()),
                                  concatenated(batch, plane)),
                      batch);
  } else if (options.causal && corner == Corner::BottomRight && plane[0] != plane[1]) {
    const Value grid = zeros(query, plane);
    bias = maskAsBias(le(positions(grid, 1) - positions(grid, 0), plane[1] - plane[0]), query.dtype());
    options.causal = false;
  }
}

// 0 for a row that sees no key, so that its probabilities come out as 0.
Value rowLogSumExp(Value scores) {
  const Value total = logSumExp(scores, {-1});
  return select(eq(total, -kInfinity), 0, total);
}

Value probabilities(Value scores, Value logTotal) { return exp(scores - unsqueeze(logTotal, -1)); }
Value batchedProduct(Value a, Value b, DType result) { return dot(convert(a, b.dtype()), b, {2, 1}, result); }

struct Forward {
  Forward(const Call& call, Corner corner) : operands(call, corner) {
    const auto& [batch, query, key, value, bias, options, dropout] = operands;
    logTotal = withShortcut(rowLogSumExp(operands.scores()), {Shortcut::Kind::LogSum, options},
                            operands.withBias({query, key, value}));
    seed = dropout > 0 ? freshSeed(call) : call.builder().integer(DType::I64, 0);
    Value result = attention(query, key, value, bias, options);
    if (dropout > 0) {
      const Value kept = keptByDropout(seed, operands.scoreShape(), dropout);
      result = batchedProduct(applyDropout(probabilities(operands.scores(), logTotal), kept, dropout), value,
                              value.dtype());
    }
    result = operands.unbatched(result);
    // The fused kernels lay their output out as the query is.
    const Geometry& own = call.cell("query").geometry();
    const bool follows = own.shape.size() == result.shape().size() && own.strides.back() == 1;
    output = call.memory().allocate(
        result, Geometry::dense(result.shape(), follows ? own.order() : allAxes(result)), call.device());
  }

  Object debugMask(const Call& call) const {
    if (call.flag("return_debug_mask")) throw UnsupportedError({}, "return_debug_mask=True is not supported");
    return Object::byProduct(zeros(operands.query, {0}));
  }

  Operands operands;
  Object output;
  Value logTotal, seed;
};

Object flashOnCpu(const Call& call) {
  const Forward forward(call, Corner::TopLeft);
  return Object::list({forward.output, forward.operands.unbatched(forward.logTotal)});
}

Object efficient(const Call& call) {
  const Forward forward(call, Corner::TopLeft);
  const int64_t queries = forward.logTotal.size(2);
  const int64_t added = call.flag("compute_log_sumexp")
                            ? (kEfficientAlignment - queries % kEfficientAlignment) % kEfficientAlignment
                            : -queries;
  const Value saved =
      padAxis(forward.logTotal, call.builder().real(forward.logTotal.dtype(), kInfinity), 2, 0, added);
  return Object::list({forward.output, Object::byProduct(saved), Object::byProduct(forward.seed),
                       Object::byProduct(zeros(forward.seed, {}))});
}

// The results that only variable-length batches use are None.
Object withSequenceResults(const Call& call, const Forward& forward, Value logTotal, Value seed) {
  return Object::list({forward.output,
                       Object::byProduct(logTotal),
                       {},
                       {},
                       forward.operands.query.size(2),
                       forward.operands.key.size(2),
                       Object::byProduct(seed),
                       Object::byProduct(zeros(seed, {})),
                       forward.debugMask(call)});
}

Object flash(const Call& call) {
  const Forward forward(call, Corner::BottomRight);
  return withSequenceResults(call, forward, forward.logTotal,
                             broadcastTo(convert(forward.seed, DType::U64), {2}));
}

Object cudnn(const Call& call) {
  const Forward forward(call, Corner::TopLeft);
  return withSequenceResults(call, forward, unsqueeze(forward.logTotal, -1), forward.seed);
}

Object overrideable(const Call& call) {
  const Forward forward(call, Corner::TopLeft);
  return withSequenceResults(call, forward, forward.logTotal, forward.seed);
}

Object byMath(const Call& call) {
  if (call.has("dropout_mask")) throw UnsupportedError({}, "'dropout_mask' is not supported");
  const Forward forward(call, Corner::TopLeft);
  const Operands& operands = forward.operands;
  Value weights = probabilities(operands.scores(), forward.logTotal);
  if (operands.dropout > 0)
    weights = applyDropout(weights, keptByDropout(forward.seed, weights.shape(), operands.dropout),
                           operands.dropout);
  return Object::list({forward.output.read(), operands.unbatched(convert(weights, operands.query.dtype()))});
}

// Sums the gradients of the heads that share one of `shape`.
Value ungrouped(Value grad, const Shape& shape, DType dtype) {
  const int64_t heads = pick(shape, {1})[0];
  if (heads != grad.size(1) && heads > 0) grad = sum(splitAxis(grad, 1, {heads, grad.size(1) / heads}), {2});
  return convert(sumTo(grad, shape), dtype);
}

// The gradients of the query, key, value and bias.
Values backward(const Call& call, Corner corner) {
  if (call.has("cum_seq_q") && call.tensor("cum_seq_q").elements() > 1)
    throw UnsupportedError({}, "batches of varying length are not supported");
  requireRank(call.tensor("query"), 4, 4);
  const Operands operands(call, corner);
  const auto& [batch, query, key, value, bias, options, dropout] = operands;
  const Value grad = call.tensor("grad_out");
  const Value scores = operands.scores();
  const DType wide = scores.dtype();
  const Value saved = call.as("logsumexp", wide);
  const Value logTotal = sliceAxis(mergeAxes(saved, 2, saved.rank() - 2), 2, 0, query.size(2));
  const Value weights = probabilities(scores, logTotal);
  const auto dropped = [&](Value x) {
    if (dropout == 0) return x;
    const Value seed = convert(selectIndex(flatten(call.tensor("philox_seed")), 0, 0), DType::I64);
    return applyDropout(x, keptByDropout(seed, x.shape(), dropout), dropout);
  };
  if (dropout > 0) {
    call.scope().session().note("attention's dropout mask is drawn from our own stream, not PyTorch's");
    call.scope().session().randomNodes.push_back(*call.builder().origin());
  }
  const auto flipped = [](Value x) { return moveAxis(x, -1, -2); };
  const Value ofWeights = dropped(batchedProduct(grad, flipped(value), wide));
  const Value rowSums = sum(widen(grad) * call.as("output", wide), {-1});
  const Value ofScores = weights * (ofWeights - unsqueeze(rowSums, -1));
  using enum Shortcut::Kind;
  const auto gradientOf = [&](std::string_view name, Shortcut::Kind kind, Value x) {
    if (dropout == 0)
      x = withShortcut(x, {kind, options}, operands.withBias({query, key, value, grad, logTotal, rowSums}));
    return ungrouped(x, call[name].shape(), call[name].dtype);
  };
  return {gradientOf("query", QueryGradient, batchedProduct(ofScores, key, wide) * options.scale),
          gradientOf("key", KeyGradient, batchedProduct(flipped(ofScores), query, wide) * options.scale),
          gradientOf("value", ValueGradient, batchedProduct(flipped(dropped(weights)), grad, wide)),
          call.has("attn_mask") ? convert(sumTo(ofScores, call["attn_mask"].shape()), call["attn_mask"].dtype)
                                : Value()};
}

template <Corner kCorner>
Values backwardWithoutBias(const Call& call) {
  Values gradients = backward(call, kCorner);
  gradients.pop_back();
  return gradients;
}

Values backwardWithBias(const Call& call) {
  Values gradients = backward(call, Corner::TopLeft);
  if (call.perAxis("grad_input_mask", gradients.size(), 0).back() == 0) gradients.back() = {};
  return gradients;
}

}  // namespace

Family attentionOps() {
  return {
      "Attention",
      ResultLayout::Contiguous,
      {
          {"scaled_dot_product_attention",
           "query, key, value, attn_mask=None, dropout_p=0, is_causal=False, scale=None, enable_gqa=False",
           [](const Call& call) { return Forward(call, Corner::TopLeft).output; }},
          {"_scaled_dot_product_attention_math",
           "query, key, value, attn_mask=None, dropout_p=0, is_causal=False, dropout_mask=None, scale=None, "
           "enable_gqa=False",
           byMath},
          {"_scaled_dot_product_flash_attention_for_cpu",
           "query, key, value, dropout_p=0, is_causal=False, attn_mask=None, scale=None", flashOnCpu},
          {"_scaled_dot_product_flash_attention",
           "query, key, value, dropout_p=0, is_causal=False, return_debug_mask=False, scale=None", flash},
          {"_scaled_dot_product_efficient_attention",
           "query, key, value, attn_mask|attn_bias, compute_log_sumexp, dropout_p=0, is_causal=False, "
           "scale=None",
           efficient},
          {"_scaled_dot_product_cudnn_attention",
           "query, key, value, attn_mask|attn_bias, compute_log_sumexp, dropout_p=0, is_causal=False, "
           "return_debug_mask=False, scale=None",
           cudnn},
          {"_scaled_dot_product_fused_attention_overrideable",
           "query, key, value, attn_mask|attn_bias=None, dropout_p=0, is_causal=False, "
           "return_debug_mask=False, scale=None",
           overrideable},
          {"_scaled_dot_product_flash_attention_for_cpu_backward",
           "grad_out, query, key, value, output, logsumexp, dropout_p, is_causal, attn_mask=None, scale=None",
           backwardWithoutBias<Corner::TopLeft>},
          {"_scaled_dot_product_flash_attention_backward",
           "grad_out, query, key, value, output, logsumexp, cum_seq_q, cum_seq_k, max_q, max_k, dropout_p, "
           "is_causal, philox_seed, philox_offset, scale=None",
           backwardWithoutBias<Corner::BottomRight>},
          {"_scaled_dot_product_efficient_attention_backward",
           "grad_out|grad_out_, query, key, value, attn_mask|attn_bias, output, logsumexp, philox_seed, "
           "philox_offset, dropout_p, grad_input_mask, is_causal=False, scale=None",
           backwardWithBias},
          {"_scaled_dot_product_cudnn_attention_backward",
           "grad_out, query, key, value, output, logsumexp, philox_seed, philox_offset, attn_mask|attn_bias, "
           "cum_seq_q, cum_seq_k, max_q, max_k, dropout_p, is_causal, scale=None",
           backwardWithoutBias<Corner::TopLeft>},
          {"_scaled_dot_product_fused_attention_overrideable_backward",
           "grad_out, query, key, value, attn_mask|attn_bias, grad_input_mask, output, logsumexp, cum_seq_q, "
           "cum_seq_k, max_q, max_k, dropout_p, is_causal, philox_seed, philox_offset, scale=None",
           backwardWithBias},
      }};
}

}  // namespace reprokit::aten
