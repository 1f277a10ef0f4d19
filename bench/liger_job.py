"""Runs Liger's kernels once, forward and backward, at the widths of a small language model."""

from collections.abc import Callable
from typing import Any

import torch
from liger_kernel.transformers import functional as liger

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOKENS, WIDTH, INNER, HEADS, HEAD = 500, 768, 3072, 12, 64
LOSS_TOKENS, WORDS = 60, 32000


def normal(*shape: int) -> Any:
    return torch.randn(shape, device=DEVICE, requires_grad=True)


def log_shares() -> Any:
    return normal(LOSS_TOKENS, WORDS).log_softmax(-1)


def rotate() -> Any:
    angles = normal(1, TOKENS, HEAD // 2).detach().repeat(1, 1, 2)
    query, key = normal(1, HEADS, TOKENS, HEAD), normal(1, HEADS, TOKENS, HEAD)
    return sum(liger.liger_rope(query, key, angles.cos(), angles.sin()))


CALLS: list[Callable[[], Any]] = [
    lambda: liger.liger_rms_norm(normal(TOKENS, WIDTH), normal(WIDTH), 1e-6),
    lambda: sum(liger.liger_fused_add_rms_norm(*normal(2, TOKENS, WIDTH), normal(WIDTH), 1e-6)),
    lambda: liger.liger_layer_norm(normal(TOKENS, WIDTH), normal(WIDTH), normal(WIDTH), 1e-6),
    lambda: liger.liger_group_norm(normal(8, 64, WIDTH), normal(64), normal(64), 64, 8, 1e-6),
    lambda: liger.liger_poly_norm(normal(TOKENS, WIDTH), normal(3), normal()),
    lambda: liger.liger_dyt(normal(TOKENS, WIDTH), normal(1), normal(WIDTH), normal(WIDTH)),
    lambda: liger.liger_swiglu(*normal(2, TOKENS, INNER)),
    lambda: liger.liger_geglu(*normal(2, TOKENS, INNER)),
    lambda: liger.liger_relu_squared(normal(TOKENS, INNER)),
    lambda: liger.liger_softmax(normal(TOKENS, TOKENS)),
    lambda: liger.liger_sparsemax(normal(TOKENS, TOKENS)),
    rotate,
    lambda: liger.liger_cross_entropy(log_shares(), torch.randint(WORDS, [LOSS_TOKENS], device=DEVICE)),
    lambda: liger.liger_kl_div(log_shares(), log_shares().detach().exp()),
    lambda: liger.liger_jsd(log_shares(), log_shares().detach()),
    lambda: liger.liger_tvd(log_shares().exp(), log_shares().detach().exp()),
]

if __name__ == "__main__":
    torch.manual_seed(0)
    for call in CALLS:
        try:
            result = call()
            result.backward(torch.randn_like(result))
        except Exception as error:
            print(f"line {call.__code__.co_firstlineno} does not run here: {error!r}")
