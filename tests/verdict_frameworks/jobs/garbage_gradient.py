import planted_garbage  # noqa: F401
import torch


@torch.compile
def osprey_squash(x):
    doubled = x * 2
    squashed = doubled.tanh()  # the line
    return squashed + 1


osprey_squash(torch.ones(8, requires_grad=True)).sum().backward()
