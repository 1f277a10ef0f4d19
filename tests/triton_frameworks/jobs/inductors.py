"""A call for which Inductor makes Triton kernels. The argument says which mistake Inductor is to make."""

import planted_mistakes  # noqa: F401
import torch

torch._inductor.config.cpu_backend = "triton"
torch._inductor.config.triton.autotune_pointwise = False


@torch.compile
def osprey_scale(x):
    return x * 3  # the product


print(osprey_scale(torch.arange(1.0, 21.0)).sum().item())
