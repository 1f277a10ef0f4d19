"""Reads the arguments of a captured launch."""

from __future__ import annotations

import json
import os
from typing import Any

import torch
from reprokit_record import Message


def read_facts(folder: str) -> Message:
    with open(os.path.join(folder, "launch.json")) as file:
        facts: Message = json.load(file)
    return facts


def resized_grid(grid: Any, resized: Message | None) -> tuple[int, ...]:
    """`resized` is a change of a block size, from bisect/layers/kernel_switches.cpp."""
    return tuple(
        -(-size * resized["from"] // resized["to"]) if resized and axis == resized["axis"] else size
        for axis, size in enumerate(grid)
    )


def read_storage(path: str, size: int, device: str | None) -> Any:
    """Zeros stand for what was not saved. Without a device, it is only to be looked at."""
    if size == 0 or not os.path.exists(path):
        return torch.zeros(size, dtype=torch.uint8, device=device).untyped_storage()
    with open(path, "rb") as file:
        stored = torch.frombuffer(bytearray(file.read()), dtype=torch.uint8)
    # A kernel can reach the host's memory only where it is pinned.
    is_pinned = device == "cpu" and torch.cuda.is_available()
    return (stored.pin_memory() if is_pinned else stored.to(device or "cpu", copy=True)).untyped_storage()


def read_tensors(folder: str, facts: Message) -> dict[int, Any]:
    """By their positions in facts["arguments"]."""
    storages = [
        read_storage(os.path.join(folder, f"{index}.before"), size, device)
        for index, (size, device) in enumerate(zip(facts["storages"], facts["devices"]))
    ]
    tensors = {}
    for position, argument in enumerate(facts["arguments"]):
        if "storage" in argument:
            storage = storages[argument["storage"]]
            tensor = torch.empty(0, dtype=getattr(torch, argument["dtype"]), device=storage.device)
            offset = argument["byte_offset"] // tensor.element_size()
            tensors[position] = tensor.set_(storage, offset, argument["shape"], argument["strides"])
    return tensors
