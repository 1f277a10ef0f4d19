"""Records small programs for what OpInfo lacks: aliasing, promotion, control flow, layers, 8-bit floats."""

import argparse
import re
from pathlib import Path
from unittest import mock

import torch
import torch._inductor.inductor_prims
import torch.ao.quantization.fx._decomposed
import torch.nn.functional as F
from recording import record, with_gradients
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.utils.checkpoint import checkpoint

aten = torch.ops.aten
PROGRAMS = []


def program(*shapes, levels=("aten",), devices=("cpu", "cuda")):
    """Registers a function of random f32 tensors."""

    def register(function):
        PROGRAMS.append((function, shapes, levels, devices))
        return function

    return register


def with_weights(layer, *inputs):
    """Calls a layer with weights that the graph itself computes."""
    weights = {
        name: (torch.arange(weight.numel(), device=inputs[0].device) * (i + 1.3)).sin().view_as(weight) / 2
        for i, (name, weight) in enumerate(layer.named_parameters())
    }
    return torch.func.functional_call(layer, weights, inputs)


@program((4, 6), (6,), levels=("dynamo", "export", "aten"))
def writes_through_views(x, y):
    before = x.clone()
    column, rows = x[:, 1], x.view(2, 12)
    x[1:3, ::2] += y[:3]
    x.t()[2].mul_(2)
    x.diagonal().zero_()
    x[0] = y
    x[x > 1] = 0.5
    x.unsqueeze(0).expand(1, 4, 6)[0, 3].clamp_(min=0)
    copy = x.t().reshape(-1)
    copy.add_(1)
    copy.unsqueeze_(0).transpose_(0, 1)
    return before, column + 0, rows + 0, copy, x.as_strided((3, 3), (2, 5), 1) + 0


@program((2, 3, 4, 5), levels=("export", "aten"))
def strides(x):
    last = x.contiguous(memory_format=torch.channels_last)
    moved = x.permute(2, 0, 3, 1)
    results = [last + 1, last * x, moved.exp(), moved.clone(), moved.contiguous(), F.max_pool2d(last, 2)]
    return [result.as_strided((7, 3), (3, 1)) + 0 for result in results]


@program((5,), (), levels=("dynamo", "aten"))
def promotion(x, scalar):
    small, half = (x * 50).to(torch.int8), x.half()
    results = [small + 1, small + 1.5, small / 2, small * scalar, small + small.abs().to(torch.uint8)]
    results += [half + scalar.double(), half + x.bfloat16(), half * 1e5, (x > 0) + 1, (x > 0) * (x < 1)]
    return results + [
        small.sum(),
        small // -7,
        small % -7,
        torch.where(x > 0, 1, half),
        torch.cat([small, half]),
    ]


@program((3, 4), (4,), levels=("dynamo", "export"))
def control_flow(x, y):
    def branches(condition):
        return torch.cond(condition, lambda a, b: (a + b, b.sum()), lambda a, b: (a * b, b.max()), (x, y))

    start = torch.zeros((), dtype=torch.int64, device=x.device)
    looped = while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, (a * y).tanh()), (start, x))
    scanned = scan(lambda carry, row: (carry * 0.5 + row, (carry * row).sum()), y, x)
    return branches(x.sum() > 0), branches(x.sum() <= 0), looped, scanned, map_rows(lambda row: row @ y, x)


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(context, value):
        return value * 2

    @staticmethod
    def backward(context, grad):
        return grad * 2


@program((5, 3), levels=("dynamo",))
def subgraphs(x):
    return checkpoint(torch.sin, x, use_reentrant=False), Doubling.apply(x)


@program((5, 3))
def associative_scan(x):
    return torch.ops.higher_order.associative_scan(lambda a, b: [torch.maximum(a, b)], [x], ())


@program((3, 8), (8, 8), levels=("dynamo",))
def autocast(x, weight):
    with torch.autocast(x.device.type, torch.bfloat16):
        low = F.linear(x, weight)
        with torch.autocast(x.device.type, enabled=False):
            high = x @ weight
        return low, high, low.softmax(-1), F.mse_loss(low, x), low.relu()


WINDOW = {
    device: create_block_mask(lambda b, h, i, j: (i >= j) & (i - j < 5), None, None, 16, 16, device)
    for device in ["cpu"] + ["cuda"] * torch.cuda.is_available()
}


@program((1, 4, 16, 16), (1, 2, 16, 16), (1, 2, 16, 16), (4,), levels=("dynamo",))
def flex(query, key, value, slopes):
    mask = WINDOW[query.device.type]
    return flex_attention(
        query, key, value, lambda score, b, h, i, j: score + slopes[h] * (i - j), mask, enable_gqa=True
    )


@program((5, 2, 4), levels=("export",), devices=("cpu",))
def recurrent(x):
    layers = [torch.nn.LSTM(4, 3, 2, bidirectional=True), torch.nn.LSTM(4, 3, proj_size=2, bias=False)]
    layers += [torch.nn.GRU(4, 3, 2, batch_first=True), torch.nn.RNN(4, 3, nonlinearity="relu")]
    cells = [torch.nn.LSTMCell(4, 3), torch.nn.GRUCell(4, 3), torch.nn.RNNCell(4, 3)]
    results = [with_weights(layer, x) for layer in layers] + [with_weights(cell, x[0]) for cell in cells]
    return torch.utils._pytree.tree_map(torch.flatten, results)


@program((5, 2, 4), devices=("cpu",))
def onednn_lstm(x):
    with torch.no_grad():
        return with_weights(torch.nn.LSTM(4, 3, bidirectional=True), x)


@program((2, 5, 8), (24, 8), (24,), (8, 8), (8,), devices=("cpu",))
def transformer_layers(x, packed, packed_bias, weight, bias):
    attention = (8, 2, packed / 3, packed_bias, weight / 3, bias)
    hidden = torch.arange(5) >= torch.tensor([[5], [3]])
    rest = (1e-5, bias, bias, bias, bias, weight, bias, weight, bias)
    return (
        torch._native_multi_head_attention(x, x, x, *attention, hidden, True, True, 1),
        torch._transformer_encoder_layer_fwd(x, *attention, True, True, *rest),
        torch._transformer_encoder_layer_fwd(x, *attention, False, False, *rest),
    )


@program((16, 16), (16, 16), devices=("cpu",))
def eight_bit_floats(x, y):
    a, b = x.to(torch.float8_e4m3fn), (y * 100).to(torch.float8_e5m2)
    scale = torch.full((), 0.5, device=x.device)
    product = torch._scaled_mm(a, y.to(a.dtype).t(), scale, scale * 3, out_dtype=torch.float32)
    return a.t()[2:5].float(), b.view(torch.uint8), torch.cat([a, a]).half(), product


@program((3, 4), (3,))
def quantization(x, scales):
    ops, scales, zeros = torch.ops.quantized_decomposed, scales.abs() / 20 + 0.01, (scales * 3).long()
    whole = ops.quantize_per_tensor(x, 0.011, 3, -128, 127, torch.int8)
    rows = ops.quantize_per_channel(x, scales, zeros, 0, -128, 127, torch.int8)
    return (
        ops.dequantize_per_tensor(whole, 0.011, 3, -128, 127, torch.int8),
        ops.dequantize_per_channel(rows, scales, zeros, 0, -128, 127, torch.int8),
        aten.fake_quantize_per_tensor_affine_cachemask(x, 0.1, 2, -8, 7),
        torch.fake_quantize_per_channel_affine(x, scales, zeros.int().abs(), 0, 0, 255),
    )


@program((6,), (6,), (6,), (6,))
def optimizers(x, grad, average, square):
    step, square = torch.full((), 3.0, device=x.device), square.abs()
    adam = {"lr": 0.1, "beta1": 0.9, "beta2": 0.99, "weight_decay": 0.1, "eps": 1e-8, "maximize": False}
    torch._fused_adamw_([x], [grad], [average], [square], [], [step], **adam, amsgrad=False)
    torch._fused_adam_([x], [grad], [average], [square], [square * 2], [step], **adam, amsgrad=True)
    sgd = {"weight_decay": 0.1, "momentum": 0.9, "lr": 0.1, "dampening": 0.0, "maximize": True}
    torch._fused_sgd_([x], [grad], [average], **sgd, nesterov=True, is_first_step=False)
    torch._foreach_addcdiv_([x, grad], [average, average], [square + 1, square + 2], [0.5, -0.5])
    torch._foreach_lerp_([average], torch._foreach_mul([grad], 2), 0.25)
    found = torch.zeros(1, device=x.device)
    torch._amp_foreach_non_finite_check_and_unscale_([grad, grad / 0], found, step / 6)
    return x + 0, grad + 0, average + 0, square + 0, found, torch._foreach_norm([x, grad])


@program((6, 8), (3, 8, 8), (3, 6, 8), devices=("cpu",))
def grouped_products(x, weights, batches):
    ends = torch.tensor([2, 2, 6], dtype=torch.int32)
    return aten._grouped_mm(x, weights, ends), aten._grouped_mm(batches, weights)


@program((4, 7), levels=("export", "aten"))
def sizes_from_data(x):
    levels = (x * 2).long().abs()
    return x.nonzero(), x[x > 0], levels.unique(return_counts=True), levels.flatten().bincount()


@program((2, 40))
def sorting_with_ties_and_nan(x):
    x = (x * 2).round()
    x[0, 3] = x[0, 17] = torch.nan
    orders = [x.sort(stable=True, descending=descending) for descending in (False, True)]
    return orders, x.topk(3).values, x.topk(11, largest=False).values, x.median(1)[0], x.nanmedian(1)[0]


@program((), devices=("cpu",))
def extremes(zero):
    values = [torch.inf, -torch.inf, torch.nan, 1e20, -1e20, 3e9, 501.0, 2.0, 0.0]
    x = torch.tensor(values) + zero * 0
    casts = [x.to(dtype) for dtype in (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)]
    limits = x[[0, 2, 7, 8]]
    gammas = [torch.igamma(limits[:, None], limits), torch.special.zeta(x[[0, 3, 7], None], x[[0, 6, 7]])]
    return casts, gammas, x[:3].polygamma(2), torch.special.legendre_polynomial_p(x[6:], x[[0, 2, 3], None])


def attention_with(backend, **options):
    def attention(query, key, value):
        with torch.nn.attention.sdpa_kernel(getattr(torch.nn.attention.SDPBackend, backend)):
            bias = {"attn_mask": query @ key.mT / 8} if "is_causal" not in options else {}
            if backend != "EFFICIENT_ATTENTION":
                bias = {name: mask.detach() for name, mask in bias.items()}
            return F.scaled_dot_product_attention(query, key, value, **bias, **options)

    def both(*inputs):
        inputs = [x.half() if x.is_cuda else x for x in inputs]
        return attention(*inputs), with_gradients(attention)(*inputs)

    both.__name__ = f"{backend.lower()}_{'_'.join(options) or 'bias'}"
    return both


HEADS = [(1, 2, 12, 16)] * 3
program(*HEADS)(attention_with("FLASH_ATTENTION", is_causal=True, scale=0.3))
program(*HEADS, devices=("cpu",))(attention_with("FLASH_ATTENTION"))
for cuda_backend in ("EFFICIENT_ATTENTION", "CUDNN_ATTENTION"):
    program(*HEADS, devices=("cuda",))(attention_with(cuda_backend, is_causal=True))
    program(*HEADS, devices=("cuda",))(attention_with(cuda_backend))


@program((3, 4, 5, 5), (4,), (4,), (4,), (4,))
def batch_norm_training(x, weight, bias, mean, variance):
    def normalized(x, weight, bias):
        return F.batch_norm(x, mean, variance, weight, bias, training=True)

    variance.abs_()
    return with_gradients(normalized)(x, weight, bias), normalized(x, weight, bias), mean + 0, variance + 0


@program((1, 2, 16, 16), (1, 2, 16, 16), (1, 2, 16, 16), devices=("cuda",), levels=("inductor",))
def flex_backward(*inputs):
    def attention(query, key, value):
        return flex_attention(query, key, value, lambda score, b, h, i, j: score.tanh() * 3, WINDOW["cuda"])

    return with_gradients(attention)(*inputs)


@program((2, 4, 16, 8), (2, 2, 16, 8), (2, 2, 16, 8), (4, 16), (16,), levels=("inductor",))
def flex_learned_bias(*inputs):
    def attention(query, key, value, by_key, by_distance):
        def biased(score, b, h, i, j):
            return score * by_key[h, j] + by_distance[(i - j).abs()]

        return flex_attention(query, key, value, biased, WINDOW[query.device.type], enable_gqa=True)

    # Only the compiled kernels have no gradients on the CPU.
    with mock.patch("torch.nn.attention.flex_attention._validate_device"):
        return with_gradients(attention)(*inputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="a regular expression on the programs' names")
    options = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    for function, shapes, levels, devices in PROGRAMS:
        if options.device not in devices or not re.search(options.only, function.__name__):
            continue
        for level in levels:
            torch.manual_seed(0)
            inputs = [torch.randn(shape).to(options.device) for shape in shapes]
            name = f"{function.__name__}-{level}" + ("-cuda" if options.device == "cuda" else "")
            try:
                record(options.folder / name, function, inputs, level)
            except Exception as error:  # Not every version of PyTorch traces every program.
                print(f"{name} is not recorded: {type(error).__name__}: {str(error)[:200]}")


if __name__ == "__main__":
    main()
