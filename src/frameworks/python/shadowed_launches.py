"""Takes the float64 shadow of a run through the Triton kernels that it launches, which no mode sees.

A kernel keeps its dtypes. It is launched a second time, on the shadow's values rounded to those, so that
what earlier ops have rounded shows in its results.
"""

from __future__ import annotations

import contextlib
import copy
import sys
from typing import Any
from unittest import mock

import torch
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode_stack
from torch.utils._pytree import tree_map


def without_repeats(values: Any, like: Any) -> Any:
    """Nothing can be copied to an expanded tensor."""
    return values[tuple(slice(None if stride else 1) for stride in like.stride())]


class Twins:
    """Of a launch's tensors, with the same layouts and the same sharing of memory."""

    def __init__(self, shadow: Any) -> None:
        self.shadow = shadow
        self.storages: dict[int, Any] = {}
        self.pairs: list[tuple[Any, Any]] = []

    def of(self, value: Any) -> Any:
        if type(value).__name__ in ("TensorDescriptor", "TensorWrapper"):
            wrapper = copy.copy(value)
            wrapper.base = wrapper.data = self.of(value.base)
            return wrapper
        if not torch.is_tensor(value) or not value.numel():
            return value
        storage = value.untyped_storage()
        if storage.data_ptr() not in self.storages:
            self.storages[storage.data_ptr()] = storage.clone()
        twin = value.new_empty(0).set_(
            self.storages[storage.data_ptr()], value.storage_offset(), value.shape, value.stride()
        )
        without_repeats(twin, value).copy_(without_repeats(self.shadow.exact_of(value), value))
        self.pairs.append((value, twin))
        return twin

    def hand_over_results(self) -> None:
        operands = [tensor for tensor, _ in self.pairs]
        for tensor, twin in self.pairs:
            exact = without_repeats(self.shadow.exact_of(tensor), tensor)
            before, after = (
                each.to(tensor.dtype).to(exact.dtype) for each in (exact, without_repeats(twin, tensor))
            )
            written = (before != after) & ~(before.isnan() & after.isnan())
            if written.any():
                exact.copy_(torch.where(written, after, exact))
                self.shadow.note_kernels_result(tensor, operands)


def following_launches(shadow: Any) -> contextlib.AbstractContextManager[Any]:
    if "triton.runtime.jit" not in sys.modules:
        return contextlib.nullcontext()
    function = sys.modules["triton.runtime.jit"].JITFunction
    launch = function.run

    def followed(kernel: Any, *args: Any, **kwargs: Any) -> Any:
        # Within an op the mode is off the stack, and follows that op as a whole.
        if kwargs.get("warmup") or not shadow.has_begun or shadow not in _get_current_dispatch_mode_stack():
            return launch(kernel, *args, **kwargs)
        with _disable_current_modes(), torch.no_grad():
            twins = Twins(shadow)
            twin_args, twin_kwargs = tree_map(twins.of, (args, kwargs))
            launch(kernel, *twin_args, **twin_kwargs)
            twins.hand_over_results()
            return launch(kernel, *args, **kwargs)

    return mock.patch.object(function, "run", followed)
