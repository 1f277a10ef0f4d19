import dirty_heap  # noqa: F401
import torch


@torch.compile
def osprey_pad(x):
    padded = torch.empty(64, 4)
    padded[: len(x)] = x.sin()
    return padded


print(osprey_pad(torch.ones(5, 4))[:5].sum())
