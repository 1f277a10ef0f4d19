"""A compiled call whose kernel is sound only with its mask."""

import torch
import triton
import triton.language as tl


@triton.jit
def osprey_kernel(osprey_out):
    tl.store(osprey_out + tl.arange(0, 4), 1.0, tl.arange(0, 4) < 3)  # the store


@torch.compile
def osprey_call(x):
    osprey_kernel[(1,)](x)
    return x


print(osprey_call(torch.zeros(3)).sum().item())
