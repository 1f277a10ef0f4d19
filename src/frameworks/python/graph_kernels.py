"""Watches the user's Triton kernels in an eager run of a graph.

A kernel's grid and sizes are fixed in the graph. With other operands it would leave its tensors, and a sound
compiler would seem to fail.
"""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch

Message = dict[str, Any]

OPS = ("triton_kernel_wrapper_functional", "triton_kernel_wrapper_mutation")


def operands_of(call: Message) -> str:
    def described(x: Any) -> Any:
        if not torch.is_tensor(x):
            return x
        return x.dtype, tuple(x.shape), [stride for size, stride in zip(x.shape, x.stride()) if size > 1]

    operands = {name: described(value) for name, value in call["kwargs"].items()}
    return repr((call["kernel_idx"], call["constant_args_idx"], call["grid"], operands))


@contextlib.contextmanager
def around_kernels(run: Callable[[Any, Message], Any]) -> Iterator[None]:
    with contextlib.ExitStack() as patches:
        for name in OPS:
            if op := getattr(torch.ops.higher_order, name, None):
                replacement = lambda *, op=op, **call: run(op, call)  # noqa: E731
                patches.enter_context(mock.patch.object(torch.ops.higher_order, name, replacement))
        yield


class Kernels:
    # Of the graph as it was given; None while they are not known.
    allowed_operands: list[str] | None = None

    @staticmethod
    def checking_operands() -> contextlib.AbstractContextManager[None]:
        def checked(op: Any, call: Message) -> Any:
            if operands_of(call) not in (Kernels.allowed_operands or ()):
                raise ValueError("a Triton kernel would get other operands than its grid was made for")
            return op(**call)

        return contextlib.nullcontext() if Kernels.allowed_operands is None else around_kernels(checked)


def parameters_for(value: Any) -> list[Any]:
    """The IR takes a tensor descriptor's sizes and strides after it."""
    is_descriptor = type(value).__name__ == "TensorDescriptor"
    return [value.base, *value.shape, *value.strides] if is_descriptor else [value]


@contextlib.contextmanager
def listing_launches(type_of: Callable[[Any], Message]) -> Iterator[list[Message]]:
    """One for each call of the graph's, with its IR. Of an autotuner's launches, the last is the real one."""
    function = importlib.import_module("triton.runtime").JITFunction
    launch = function.run
    launches: list[Message] = []

    def noted_call(op: Any, call: Message) -> Any:
        launches.append({"operands": operands_of(call)})
        return op(**call)

    def noted_launch(kernel: Any, *args: Any, grid: Any, **kwargs: Any) -> Any:
        compiled = launch(kernel, *args, grid=grid, **kwargs)
        given = (
            {each.name: each.default for each in kernel.params} | dict(zip(kernel.arg_names, args)) | kwargs
        )
        source = compiled.src
        # The IR has no parameter for a constant. Triton 3.2 lists those apart.
        names = [
            x for x, kind in source.signature.items() if kind != "constexpr" and x not in source.constants
        ]
        if launches:
            launches[-1].update(
                ir=compiled.asm["ttir"],
                grid=[int(size) for size in (grid(given) if callable(grid) else grid)],
                warps=compiled.metadata.num_warps,
                arguments=[
                    {"name": name, **type_of(x)} for name in names for x in parameters_for(given[name])
                ],
            )
        return compiled

    with around_kernels(noted_call), mock.patch.object(function, "run", noted_launch):
        yield launches
