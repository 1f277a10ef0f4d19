"""Writes the folder of one launch: launch.json, the kernel's IR, and its memory before and after.

docs/triton.md describes the folder. src/triton/launch.cpp and captured_launches.cpp read it.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import time
from collections.abc import Iterator
from typing import Any

import torch
import triton
from reprokit_record import Message, describe_error, replacing, users_caller
from reprokit_triton_source import KernelSource, is_kernel

LAUNCH_VERSION = 1
POLL_SECONDS = 0.0002


class UnknownArgument(Exception):
    """The launch reaches memory that we cannot see."""


def device_interface() -> Any:
    return triton.runtime.driver.active.get_device_interface()


def is_capturing_graph() -> bool:
    return bool(device_interface().is_current_stream_capturing())


def is_idle_within(seconds: float) -> bool:
    """Raises the GPU's fault, which the job's next call then raises again.

    It does not block, since a kernel may wait for one that the job has yet to launch.
    """
    stream, deadline = device_interface().current_stream(), time.monotonic() + seconds
    while not stream.query():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def bytes_of(storage: Any) -> bytes:
    """Takes no memory on the GPU, and is hidden from the job's modes."""
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        host = torch.UntypedStorage(storage.nbytes(), device="cpu").copy_(storage)
        return ctypes.string_at(host.data_ptr(), host.nbytes()) if host.nbytes() else b""


def leaves_of(signature: Any) -> Iterator[Any]:
    for item in signature if isinstance(signature, (tuple, list)) else ():
        yield from leaves_of(item)
    if not isinstance(signature, (tuple, list)):
        yield signature


class LaunchRecord:
    def __init__(self, folder: str, kernel: Any, args: Any, kwargs: Message, number: int) -> None:
        self.folder = folder
        self.source = KernelSource(kernel)
        self.storages: list[Any] = []
        self.before: dict[int, bytes] = {}
        self.was_idle = False
        # For each parameter, and each item of one that is a tuple, the IR's parameters that it may become.
        self.parts: dict[str, list[list[Message]]] = {}
        self.arguments: list[Message] = []
        parameters = kernel.signature.parameters
        given = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
        given.update(zip(parameters, args), **kwargs)
        call = {name: self.add(name, name, given[name]) for name in parameters if name in given}
        options = {name: value for name, value in kwargs.items() if name not in parameters}
        self.words = self.source.words | set(parameters)
        target = triton.runtime.driver.active.get_current_target()
        self.facts: Message = {
            "version": LAUNCH_VERSION,
            "triton": triton.__version__,
            "target": [target.backend, target.arch, target.warp_size],
            "name": kernel.__name__,
            "number": number,
            "caller": users_caller(),
            "state": "started",
            "grid": None,
            "warps": options.get("num_warps") or 4,
            "arguments": self.arguments,
            "storages": [storage.nbytes() for storage in self.storages],
            "devices": [storage.device.type for storage in self.storages],
            "call": {**call, **{name: self.source.expression(value) for name, value in options.items()}},
            "source": self.source.facts,
        }

    def add(self, parameter: str, name: str, value: Any) -> str:
        """Returns the expression that gives the value again, from `arguments`."""
        if isinstance(value, (tuple, list)):
            items = (self.add(parameter, f"{name}[{i}]", item) for i, item in enumerate(value))
            return "(" + "".join(item + ", " for item in items) + ")"
        first = len(self.arguments)
        expression = f"arguments[{first}]"
        if type(value).__name__ == "TensorDescriptor":
            self.add_tensor(name, value.base)
            self.arguments += [{"name": name, "value": int(x)} for x in (*value.shape, *value.strides)]
            sizes = ", ".join(str(list(each)) for each in (value.shape, value.strides, value.block_shape))
            self.source.facts["imports"].append("import triton.tools.tensor_descriptor")
            expression = f"triton.tools.tensor_descriptor.TensorDescriptor({expression}, {sizes})"
        elif type(value).__name__ == "TensorWrapper":
            self.add_tensor(name, value.base)
            expression = f"triton.reinterpret({expression}, {self.source.expression(value.dtype)})"
        elif not is_kernel(value) and hasattr(type(value), "data_ptr"):
            self.add_tensor(name, value)
        else:
            number = value if isinstance(value, (int, float)) else 0
            wraps = isinstance(number, int) and number >= 1 << 63
            self.arguments.append(
                {"name": name, "value": number % (1 << 64) - (1 << 64) if wraps else number}
            )
            expression = self.source.expression(value)
        self.parts.setdefault(parameter, []).append(self.arguments[first:])
        return expression

    def add_tensor(self, name: str, tensor: Any) -> None:
        if type(tensor) not in (torch.Tensor, torch.nn.Parameter) or tensor.is_meta:
            raise UnknownArgument(name)
        with torch._C.DisableTorchFunction():
            storage = tensor.untyped_storage()
            places = [(each.data_ptr(), each.nbytes()) for each in (*self.storages, storage)]
            index = places.index(places[-1])
            self.storages += [storage] if index == len(self.storages) else []
            self.arguments.append(
                {
                    "name": name,
                    "storage": index,
                    "dtype": str(tensor.dtype).removeprefix("torch."),
                    "shape": list(tensor.shape),
                    "strides": list(tensor.stride()),
                    "byte_offset": tensor.storage_offset() * tensor.element_size(),
                }
            )

    def write(self, name: str, content: bytes) -> None:
        with replacing(os.path.join(self.folder, name)) as file:
            file.write(content)

    def save(self, **facts: Any) -> None:
        self.facts.update(facts)
        self.write("launch.json", json.dumps(self.facts).encode())

    def begin(self, room: int, seconds: float) -> int:
        """Saves the smallest storages that fit, since those hold the indices. Returns their size."""
        # An earlier fault is not this launch's.
        with contextlib.suppress(RuntimeError):
            self.was_idle = seconds > 0 and is_idle_within(seconds)
        taken = 0
        for index, storage in sorted(enumerate(self.storages), key=lambda pair: pair[1].nbytes()):
            if self.was_idle and taken + storage.nbytes() <= room:
                self.before[index] = bytes_of(storage)
                self.write(f"{index}.before", self.before[index])
                taken += storage.nbytes()
        self.save()
        return taken

    def noting(self, grid: Any) -> Any:
        """The same grid. A function is called once, by Triton, as it would be without us."""

        def note(sizes: Any) -> Any:
            with contextlib.suppress(Exception):
                self.facts["grid"] = [int(size) for size in sizes[:3]]
            return sizes

        if callable(grid):
            return lambda parameters: note(grid(parameters))
        note(grid)
        # The compiler may take the process down.
        with contextlib.suppress(OSError):
            self.save()
        return grid

    def fail(self, error: Exception) -> None:
        self.save(state="raised", error=describe_error(error))

    def mark_constants(self, source: Any) -> None:
        """Triton 3.2 lists them apart. Later releases give them a type of their own."""
        for position, (name, parts) in enumerate(self.parts.items()):
            is_constant = name not in source.signature or not {name, (position,)}.isdisjoint(source.constants)
            kinds = [] if is_constant else list(leaves_of(source.signature[name]))
            for i, part in enumerate(parts):
                if i >= len(kinds) or kinds[i] == "constexpr":
                    part[0]["constant"] = True

    def add_ir(self, compiled: Any) -> None:
        self.mark_constants(compiled.src)
        self.write("kernel.ttir", compiled.asm["ttir"].encode())
        self.save()

    def finish(self, compiled: Any, seconds: float) -> None:
        self.save(state="launched")
        if not hasattr(compiled, "asm") or "ttir" not in compiled.asm:
            return
        self.add_ir(compiled)
        try:
            has_ended = self.was_idle and is_idle_within(seconds)
        except RuntimeError as error:
            self.write("kernel.ptx", compiled.asm.get("ptx", "").encode())
            return self.save(state="faulted", error=describe_error(error))
        if not has_ended or len(self.before) < len(self.storages):
            return
        for index, before in self.before.items():
            if (after := bytes_of(self.storages[index])) != before:
                self.write(f"{index}.after", after)
        self.save(state="done")
