"""A sound kernel between the ops of a compiled call, which the argument may have Inductor get wrong."""

import sys

import torch
import triton
import triton.language as tl

IS_WRONG, IS_IN_PLACE = "wrong" in sys.argv[1], "in-place" in sys.argv[1]
if IS_WRONG:
    torch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = "accuracy"


@triton.jit
def osprey_kernel(osprey_in, osprey_out, count):
    at = tl.arange(0, 64)
    tl.store(osprey_out + at, tl.load(osprey_in + at, at < count).to(tl.float32) * 8, at < count)


@torch.compile
def osprey_call(x):
    # Inductor does not round between these, so the kernel gets other values than uncompiled.
    y = (x * x + 100) - 100 if x.dtype == torch.float16 else x.sin()
    result = y if IS_IN_PLACE else torch.empty_like(y)
    osprey_kernel[(1,)](y, result, x.shape[0])
    return result.relu()  # the wrong op


print(osprey_call(torch.linspace(0, 1, 40, dtype=torch.float32 if IS_WRONG else torch.float16)).sum().item())
