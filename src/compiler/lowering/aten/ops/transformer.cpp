// The attention layers of torch.nn, and attention whose scores a subgraph modifies.
#include <algorithm>
#include <numbers>

#include "compiler/lowering/aten/ops/common.h"
#include "compiler/lowering/aten/ops/families.h"
#include "compiler/lowering/aten/scope.h"
#include "compiler/lowering/aten/subgraph.h"

namespace reprokit::aten {
namespace {

Value linear(const Call& call, const Object& x, const Object& weight, const Object& bias) {
  return call.invoke("linear", {x, weight, bias}).read();
}

// The query's, key's or value's third of a packed weight or bias.
Object third(const Call& call, std::string_view name, int index) {
  return call.has(name) ? call.invoke("chunk", {call[name], 3}).items.at(index) : Object();
}

// Here True means that a position is hidden.
Value hidingBias(Value mask, DType dtype) {
  return isFloat(mask.dtype()) ? convert(mask, dtype)
                               : select(toBool(mask), -kInfinity, mask.builder().real(dtype, 0));
}

// The projected query, key and value are [batch, sequence, features]. Gives the output and the weights.
Values attendWithHeads(const Call& call, Values projected, Value bias) {
  const int64_t heads = call.atLeast("num_heads", 1);
  for (Value& x : projected) x = moveAxis(splitAxis(x, 2, {heads, x.size(2) / heads}), 2, 1);
  const Object dropout = call.flag("training") ? call["dropout_p"] : Object(0.0);
  const Objects both =
      call.invoke("_scaled_dot_product_attention_math", {projected[0], projected[1], projected[2], bias,
                                                         dropout, !bias.defined() && call.flag("is_causal")})
          .items;
  const Value output =
      linear(call, mergeAxes(moveAxis(both[0].read(), 1, 2), 2, 2), call["proj_weight"], call["proj_bias"]);
  if (!call.flag("need_weights")) return {output, {}};
  return {output, call.flag("average_attn_weights") ? mean(both[1].read(), {1}) : both[1].read()};
}

Values nativeAttention(const Call& call, const Values& inputs) {
  Values projected;
  for (int i = 0; i < 3; ++i)
    projected.push_back(linear(call, inputs[i], third(call, "qkv_weight", i), third(call, "qkv_bias", i)));
  Value bias = call.has("mask") ? hidingBias(toBool(call.tensor("mask")), inputs[0].dtype()) : Value();
  // A mask of type 1 is [batch, keys].
  if (bias.defined() && bias.rank() == 2 && call.integerOr("mask_type", 1) == 1)
    bias = splitAxis(bias, 1, {1, 1, bias.size(1)});
  return attendWithHeads(call, projected, bias);
}

Value encoderLayer(const Call& call) {
  const auto residual = [&](Value x, std::string_view weight, std::string_view bias,
                            const std::function<Value(Value)>& block) {
    const auto normalized = [&](Value y) {
      return call.invoke("layer_norm", {y, Dims{y.size(-1)}, call[weight], call[bias], call["eps"]}).read();
    };
    return call.flag("norm_first") ? x + block(normalized(x)) : normalized(x + block(x));
  };
  const Value attended = residual(call.self(), "norm_weight_1", "norm_bias_1",
                                  [&](Value x) { return nativeAttention(call, {x, x, x})[0]; });
  return residual(attended, "norm_weight_2", "norm_bias_2", [&](Value x) {
    const Object hidden = call.invoke(call.flag("use_gelu") ? "gelu" : "relu",
                                      {linear(call, x, call["ffn_weight_1"], call["ffn_bias_1"])});
    return linear(call, hidden, call["ffn_weight_2"], call["ffn_bias_2"]);
  });
}

Values functionalAttention(const Call& call) {
  if (call.has("static_k") || call.has("static_v"))
    throw UnsupportedError({}, "'static_k' and 'static_v' are not supported");
  const bool isBatched = call.self().rank() == 3;
  Values projected;
  for (int i = 0; i < 3; ++i) {
    const Value x = call.tensor(call.nameAt(i));
    const Object weight = call.flag("use_separate_proj_weight")
                              ? call[std::array{"q_proj_weight", "k_proj_weight", "v_proj_weight"}[i]]
                              : third(call, "in_proj_weight", i);
    Value y =
        linear(call, isBatched ? moveAxis(x, 1, 0) : unsqueeze(x, 0), weight, third(call, "in_proj_bias", i));
    if (i > 0 && call.has("bias_k"))
      y = concat({y, broadcastTo(call.tensor(i == 1 ? "bias_k" : "bias_v"), resized(y.shape(), 1, 1))}, 1);
    projected.push_back(i > 0 && call.flag("add_zero_attn") ? padAxis(y, zeros(y, {}), 1, 0, 1) : y);
  }
  const int64_t batch = projected[0].size(0);
  Value bias;
  if (call.has("attn_mask")) bias = hidingBias(call.tensor("attn_mask"), projected[0].dtype());
  if (bias.defined() && bias.rank() == 3) bias = splitAxis(bias, 0, {batch, call.integer("num_heads")});
  if (call.has("key_padding_mask")) {
    const Value padding = hidingBias(call.tensor("key_padding_mask"), projected[0].dtype());
    const Value byKey = reshape(padding, {batch, 1, 1, padding.size(-1)});
    bias = bias.defined() ? bias + byKey : byKey;
  }
  if (bias.defined()) bias = padAxis(bias, zeros(bias, {}), -1, 0, projected[1].size(1) - bias.size(-1));
  Values results = attendWithHeads(call, projected, bias);
  results[0] = isBatched ? moveAxis(results[0], 0, 1) : selectIndex(results[0], 0, 0);
  if (results[1].defined() && !isBatched) results[1] = selectIndex(results[1], 0, 0);
  return results;
}

Value swapped(Value x) { return moveAxis(x, -1, -2); }
Value times(Value a, Value b) { return dot(a, b, {2, 1}, a.dtype()); }

// The scores of flex attention, [batch, heads, queries, keys], in at least f32. Only the mask's function
// counts: its table of blocks merely says which ones a kernel may skip.
struct FlexScores {
  explicit FlexScores(const Call& call) : query(widen(call.tensor("query"))) {
    requireRank(query, 4, 4);
    const auto likeQuery = [&](std::string_view name) {
      const Value x = widen(call.tensor(name));
      const Value repeated =
          call.invoke("repeat_interleave", {x, query.size(1) / std::max<int64_t>(x.size(1), 1), 1}).read();
      return broadcastTo(repeated, resized(repeated.shape(), 0, query.size(0)));
    };
    key = likeQuery("key");
    value = likeQuery("value");
    raw = times(query, swapped(key)) * call.real("scale");
    for (int axis = 0; axis < 4; ++axis)
      coordinates.emplace_back(alongAxis(call.builder().iota({DType::I32, {raw.size(axis)}}, 0), axis, 4));
    const Objects& mask = call.list("block_mask");
    require(!mask.empty() && mask.back().is(Object::Kind::Computation),
            "'block_mask' must end with the mask's subgraph");
    isSeen = toBool(
        apply(call, static_cast<int>(mask.back().integer), {}, {}, "mask_mod_other_buffers")[0].read());
    scores = select(
        isSeen,
        broadcastTo(
            convert(
                apply(call, computationIn(call, "score_mod"), {raw}, {}, "score_mod_other_buffers")[0].read(),
                raw.dtype()),
            raw.shape()),
        -kInfinity);
  }

  Objects apply(const Call& call, int computation, Objects arguments, const Objects& after,
                std::string_view buffers) const {
    for (const Objects& more : {coordinates, after, call.list(buffers)})
      arguments.insert(arguments.end(), more.begin(), more.end());
    Objects results = leavesOf(call.scope().runElementwise(computation, std::move(arguments)));
    require(!results.empty(), "its subgraph gives nothing");
    return results;
  }

  Value weights(Value logTotal) const { return exp(scores - select(eq(logTotal, -kInfinity), 0, logTotal)); }

  Value query, key, value, raw, isSeen, scores;
  Objects coordinates;
};

// The log-sum-exp and the largest score are in base 2.
Values flexAttention(const Call& call) {
  const FlexScores flex(call);
  const Value logTotal = logSumExp(flex.scores, {-1});
  return {convert(times(flex.weights(unsqueeze(logTotal, -1)), flex.value), call.self().dtype()),
          logTotal * std::numbers::log2e, reduce(flex.scores, Combiner::Max, {-1}) * std::numbers::log2e};
}

// In the gradient of `score_mod`: what all scores together add to a tensor that it indexes.
Value zerosAndScatter(const Call& call) {
  Values parts = call.tensors("indices");
  parts.push_back(widen(call.tensor("vals")));
  parts = broadcastTogether(std::move(parts));
  const Value values = parts.back();
  parts.pop_back();
  const Shape shape = call.integers("shape");
  require(parts.size() == shape.size(), "it needs an index for each axis");
  if (shape.empty()) return sumTo(values, shape);
  return call.invoke("index_put", {zeros(values, shape), parts, values, true}).read();
}

// `joint` has those of the score and its four coordinates first.
Object gradientsOfBuffers(const Objects& buffers, const Objects& joint) {
  constexpr size_t kFirst = 5;
  Objects gradients(buffers.size());
  for (size_t i = 0; i < buffers.size() && kFirst + i < joint.size(); ++i) {
    if (!joint[kFirst + i].isTensor()) continue;
    const Value buffer = buffers[i].read();
    // A scalar is read without an index, and so has a gradient for each score.
    gradients[i] = convert(sumTo(widen(joint[kFirst + i].read()), buffer.shape()), buffer.dtype());
  }
  return Object::list(std::move(gradients));
}

Object flexAttentionBackward(const Call& call) {
  const FlexScores flex(call);
  const DType wide = flex.raw.dtype();
  const Value grad = call.as("grad_out", wide);
  const Value weights = flex.weights(unsqueeze(call.as("logsumexp", wide), -1) * std::numbers::ln2);
  Value ofWeights = times(grad, swapped(flex.value)) - sum(grad * call.as("output", wide), {-1}, true);
  if (call.has("grad_logsumexp"))
    ofWeights = ofWeights + unsqueeze(call.as("grad_logsumexp", wide), -1) * std::numbers::log2e;
  const Objects gradients = flex.apply(call, computationIn(call, "joint_graph"), {flex.raw},
                                       {weights * ofWeights}, "score_mod_other_buffers");
  const Value ofScores = select(flex.isSeen, convert(gradients[0].read(), wide) * call.real("scale"), 0);
  const auto gradientOf = [&](std::string_view name, Value x) {
    const Value own = call.tensor(name);
    return convert(
        sumTo(sum(splitAxis(x, 1, {own.size(1), x.size(1) / std::max<int64_t>(own.size(1), 1)}), {2}),
              own.shape()),
        own.dtype());
  };
  return Object::list({gradientOf("query", times(ofScores, flex.key)),
                       gradientOf("key", times(swapped(ofScores), flex.query)),
                       gradientOf("value", times(swapped(weights), grad)),
                       gradientsOfBuffers(call.list("score_mod_other_buffers"), gradients)});
}

}  // namespace

Family transformerOps() {
  return {
      "Transformer layers and flex attention",
      ResultLayout::Contiguous,
      {
          {"_native_multi_head_attention",
           "query, key, value, embed_dim, num_heads|num_head, qkv_weight, qkv_bias, proj_weight, proj_bias, "
           "mask=None, need_weights=True, average_attn_weights=True, mask_type=None",
           [](const Call& call) {
             return nativeAttention(call, {call.tensor("query"), call.tensor("key"), call.tensor("value")});
           }},
          {"_transformer_encoder_layer_fwd",
           "src, embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias, use_gelu, norm_first, "
           "eps, norm_weight_1, norm_bias_1, norm_weight_2, norm_bias_2, ffn_weight_1, ffn_bias_1, "
           "ffn_weight_2, ffn_bias_2, mask=None, mask_type=None",
           encoderLayer},
          {"F::multi_head_attention_forward",
           "query, key, value, embed_dim_to_check, num_heads, in_proj_weight, in_proj_bias, bias_k, bias_v, "
           "add_zero_attn, dropout_p, proj_weight|out_proj_weight, proj_bias|out_proj_bias, training=True, "
           "key_padding_mask=None, need_weights=True, attn_mask=None, use_separate_proj_weight=False, "
           "q_proj_weight=None, k_proj_weight=None, v_proj_weight=None, static_k=None, static_v=None, "
           "average_attn_weights=True, is_causal=False",
           functionalAttention},
          {"higher_order::flex_attention",
           "query, key, value, score_mod, block_mask, scale, kernel_options=None, "
           "score_mod_other_buffers=[], mask_mod_other_buffers=[]",
           flexAttention},
          {"higher_order::flex_attention_backward",
           "query, key, value, output, logsumexp, grad_out, grad_logsumexp, score_mod, joint_graph, "
           "block_mask, scale, kernel_options=None, score_mod_other_buffers=[], mask_mod_other_buffers=[]",
           flexAttentionBackward},
          {"flex_lib::zeros_and_scatter", "shape, indices, vals", zerosAndScatter},
      }};
}

}  // namespace reprokit::aten
