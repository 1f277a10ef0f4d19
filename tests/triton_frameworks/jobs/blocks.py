"""A kernel whose grid follows from its block size, and that has another size which is part of its meaning."""

import torch
import triton
import triton.language as tl


@triton.jit
def osprey_kernel(osprey_out, BLOCK_ROWS: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(osprey_out + at, at * BLOCK_ROWS)  # the store


result = torch.zeros(128)
osprey_kernel[(2,)](result, 8, 64)
print(result.sum().item())
