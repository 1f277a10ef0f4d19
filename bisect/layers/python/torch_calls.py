"""Runs one captured PyTorch call, and collects all that it computes: outputs, gradients and changed state."""

from __future__ import annotations

import contextlib
import importlib
import random
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from replay_loading import load_snapshot
from reprokit_record import Message
from reprokit_torch_state import Loading, in_modes, leaves_of, restore_settings
from torch.utils._python_dispatch import _disable_current_modes

Results = dict[str, Any]

# Of a larger result, this many elements are compared, evenly spread.
LARGEST_COMPARED = 1 << 22
# Not drawn by PyTorch, which would make the gradients count as random. A prime many, to fit no shape.
COTANGENTS = random.Random(0).choices([(value + 0.5) / 4 for value in range(-4, 4)], k=1009)


def join_fake_ranks(rank: int, size: int) -> None:
    """Collectives then return at once, with meaningless values."""
    if not torch.distributed.is_initialized():
        store = importlib.import_module("torch.testing._internal.distributed.fake_pg").FakeStore()
        torch.distributed.init_process_group("fake", rank=rank, world_size=size, store=store)


def uncompiled(model: Any = None, **_: Any) -> Any:
    return uncompiled if model is None else model


class LoadedCall:
    """Loading restores the state from before the call, so each run loads it anew."""

    def __init__(self, facts: Message, lazy_device: str = "cpu") -> None:
        if facts["ranks"]:
            join_fake_ranks(*facts["ranks"])
        Loading.lazy_device, Loading.tensors = lazy_device, []
        with (
            open(facts["snapshot"] + ".tensors", "rb") as Loading.blobs,
            mock.patch("torch.compile", uncompiled),
        ):
            stored = load_snapshot(facts["snapshot"])
        restore_settings(stored["settings"])
        self.target, self.options, self.modes = stored["target"], stored["options"], stored["modes"]
        self.args, self.kwargs = stored["args"], stored["kwargs"]
        self.tensors = Loading.tensors
        self.used: Any = facts.get("used") or (range(1 << 10) if facts.get("in_backward") else [])

    def without_dropout(self) -> LoadedCall:
        """Compilers draw other random numbers than eager PyTorch does."""
        owner = getattr(self.target, "__self__", self.target)
        for root in (owner, *self.args, *self.kwargs.values()):
            for module in root.modules() if isinstance(root, torch.nn.Module) else ():
                for name, value in vars(module).items():
                    is_rate = name == "p" and "Dropout" in type(module).__name__ or "drop" in name
                    if is_rate and isinstance(value, float):
                        setattr(module, name, 0.0)
        return self

    def run(self, function: Any) -> Results:
        versions = [0 if tensor.is_inference() else tensor._version for tensor in self.tensors]
        with in_modes(self.modes):
            outputs = list(leaves_of(function(*self.args, **self.kwargs)))
        results = {f"output {position}": output for position, output in enumerate(outputs)}
        roots = [
            outputs[i] for i in self.used if i < len(outputs) and getattr(outputs[i], "requires_grad", False)
        ]
        # Uncompiled, a checkpoint runs its layers again, and so updates their statistics a second time.
        statistics = {
            position: tensor.clone()
            for position, tensor in enumerate(self.tensors)
            if roots and function is self.target and could_be_statistic(tensor)
        }
        if roots:
            torch.autograd.backward(roots, list(map(cotangent_for, roots)))
        # A mode that follows the call is not to take this for the program's own look at a value.
        with _disable_current_modes():
            updated_again = {
                at for at, before in statistics.items() if not torch.equal(self.tensors[at], before)
            }
        for position, tensor in enumerate(self.tensors):
            if tensor.grad is not None:
                results[f"the gradient of tensor {position}"] = tensor.grad
            if position in updated_again:
                continue
            if not tensor.requires_grad or tensor._version != versions[position]:
                results[f"tensor {position} after the call"] = tensor
        return results


def could_be_statistic(tensor: Any) -> bool:
    is_plain = type(tensor) is torch.Tensor and tensor.layout == torch.strided and not tensor.is_meta
    is_small = is_plain and tensor.dim() <= 1 and tensor.numel() <= LARGEST_COMPARED
    return bool(is_small and not tensor.requires_grad and tensor.element_size() > 1)


def cotangent_for(output: Any) -> Any:
    """The job's own is not kept. These values are exact in every dtype."""
    if output.dim() == 0:
        return torch.ones_like(output)
    pattern = torch.tensor(COTANGENTS, dtype=output.dtype).to(output.device)
    return pattern.repeat(output.numel() // len(COTANGENTS) + 1)[: output.numel()].reshape(output.shape)


def kept(results: Results) -> Results:
    """Copies on the CPU, of a size that can be held for several runs."""
    copies = {}
    for name, value in results.items():
        tensor = value.detach() if torch.is_tensor(value) else torch.tensor(value)
        if type(tensor) is torch.Tensor and tensor.layout == torch.strided and not tensor.is_meta:
            if tensor.numel() > LARGEST_COMPARED:
                # An odd step, so that the sample meets every column.
                tensor = tensor.flatten()[:: (tensor.numel() // LARGEST_COMPARED + 1) | 1]
            copies[name] = tensor.to("cpu", copy=True)
    return copies


def has_nan(value: Any) -> bool:
    return bool(torch.is_tensor(value) and value.is_floating_point() and (value != value).any())


@contextlib.contextmanager
def never_compiling() -> Iterator[None]:
    """A library may hold compiled functions of its own. Flex attention needs Dynamo even when it is eager."""
    if not hasattr(torch.compiler, "set_stance"):
        yield
        return
    with torch.compiler.set_stance("default", force_backend="eager"):
        yield
