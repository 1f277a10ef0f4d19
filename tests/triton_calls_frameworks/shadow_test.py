"""The float64 shadow of a run follows its Triton launches. Without a GPU, the mock runs them."""

import sys
import unittest

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

sys.path[:0] = ["src/numerics/python", "src/frameworks/python"]
from torch_judge import Shadow  # noqa: E402

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@triton.jit
def triple(source, target, source_step, target_step):
    at = tl.arange(0, 16)
    tl.store(target + at * target_step, tl.load(source + at * source_step) * 3)


@triton.jit
def triple_block(source, target):
    target.store([0], source.load([0]) * 3)


def tripled(x, result=None):
    result = x.new_empty(16) if result is None else result
    triple[(1,)](x, target=result, source_step=x.stride(0), target_step=result.stride(0))
    return result


class Triple(torch.autograd.Function):
    forward = backward = staticmethod(lambda _, x: tripled(x))


def in_place_on_a_view(x):
    whole = torch.stack([x, x], 1)
    tripled(whole[:, 1], whole[:, 1])
    return whole[:, 0] + whole[:, 1]


def by_descriptors(x):
    result = torch.empty_like(x)
    triple_block[(1,)](*(TensorDescriptor.from_tensor(each, [16]) for each in (x, result)))
    return result


def gradient(x):
    leaf = torch.ones_like(x, requires_grad=True)
    return torch.autograd.grad(Triple.apply(leaf), leaf, x)[0]


def shadowed(function, perturbation=0):
    """The real result, its shadow, and the true input, of which float16 loses all on the way."""
    x = torch.linspace(0.001, 0.01, 16, dtype=torch.float16, device=DEVICE)
    with Shadow([x], perturbation) as shadow:
        result = function(x + 100 - 100)
    return result, shadow.exact_of(result), x.double()


class ShadowTest(unittest.TestCase):
    def test_what_earlier_ops_have_rounded_shows_behind_a_kernel(self):
        for function, factor in ((tripled, 3), (in_place_on_a_view, 4), (by_descriptors, 3), (gradient, 3)):
            with self.subTest(function.__name__):
                real, exact, x = shadowed(function)
                self.assertFalse(real.any())
                torch.testing.assert_close(exact, x * factor, rtol=1e-3, atol=0)

    def test_an_operand_may_be_expanded(self):
        _, exact, x = shadowed(lambda x: tripled(x[5].expand(16)))
        torch.testing.assert_close(exact, x[5].expand(16) * 3, rtol=1e-3, atol=0)

    def test_what_a_kernel_does_not_write_stays_uninitialised(self):
        def half_written(x):
            whole = x.new_empty(32)
            tripled(x, whole[:16])
            return whole

        self.assertEqual(shadowed(half_written)[1].isnan().tolist(), [False] * 16 + [True] * 16)

    def test_results_of_random_operands_are_random(self):
        with Shadow([], 0) as shadow:
            drawn, fixed = (tripled(make(16, device=DEVICE)) for make in (torch.rand, torch.ones))
        self.assertEqual([drawn in shadow.random, fixed in shadow.random], [True, False])

    def test_another_rounding_moves_a_kernels_results_by_one_step(self):
        x = torch.linspace(0.1, 0.3, 16, dtype=torch.float16, device=DEVICE)
        with Shadow([x], 1) as shadow:
            real = tripled(x)
        steps = (shadow.exact_of(real).half().view(torch.int16) - real.view(torch.int16)).abs()
        self.assertEqual(steps.max(), 1)


if __name__ == "__main__":
    unittest.main()
