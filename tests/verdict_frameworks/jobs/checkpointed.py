import functools

import torch
from torch.utils.checkpoint import checkpoint


@functools.cache
def osprey_table():
    return torch.randn(8)


class OspreyNet(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.BatchNorm1d(8)

    def forward(self, x):
        return checkpoint(self.norm, x, use_reentrant=False), x + osprey_table()


model = torch.compile(OspreyNet())
for _ in range(2):
    model(torch.randn(16, 8))[0].square().sum().backward()
