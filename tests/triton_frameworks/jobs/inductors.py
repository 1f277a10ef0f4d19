"""A call for which Inductor makes Triton kernels. The argument says which mistake Inductor is to make."""

import sys

import planted_mistakes  # noqa: F401
import torch

torch._inductor.config.cpu_backend = "triton"
torch._inductor.config.triton.autotune_pointwise = False


@torch.compile
def osprey_scale(x):
    return x * 3  # the product


# As a float, what lies past the tensor may be a NaN, which is another kind of verdict.
dtype = torch.int32 if sys.argv[1] == "offset" else torch.float32
print(osprey_scale(torch.arange(1, 21, dtype=dtype)).sum().item())
