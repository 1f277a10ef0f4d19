"""The rewrite of a learned scalar keeps its gradient. Inductor has no such backward pass on the CPU."""

import sys

import torch
from torch.nn.attention.flex_attention import flex_attention

sys.path += ["bisect/layers/python", "src/job/python"]
from flex_rewrites import FlexRewriter  # noqa: E402


def attend(x, gain):
    return flex_attention(x, x, x, lambda score, *_: score * gain, scale=1)


torch.manual_seed(0)
x, gain = torch.randn(1, 2, 8, 16), torch.tensor(0.1, requires_grad=True)
rewriter = FlexRewriter({"index_scalars": True, "tabulate": []}, torch._dynamo.lookup_backend("eager"))
actual = torch.autograd.grad(torch.compile(attend, backend=rewriter)(x, gain).square().sum(), gain)
expected = torch.autograd.grad(((x @ x.mT * gain).softmax(-1) @ x).square().sum(), gain)
torch.testing.assert_close(actual, expected, rtol=1e-4, atol=0)
assert [line["line"] for line in rewriter.found["scalars"]] == [attend.__code__.co_firstlineno + 1]
