"""Inductor refuses this on the CPU. Uncompiled, the scalar's gradient fails in another way."""

import torch
from torch.nn.attention.flex_attention import flex_attention


@torch.compile
def osprey_attend(x, osprey_gain):
    mixed = flex_attention(x, x, x, lambda score, *_: score * osprey_gain)
    (mixed.sum() + osprey_gain).backward()


osprey_attend(torch.randn(1, 1, 32, 16), torch.ones((), requires_grad=True))
