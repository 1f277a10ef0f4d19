"""Saves the launches of Triton kernels in a replayed call: those of the user, or those of Inductor."""

from __future__ import annotations

import contextlib
import functools
import importlib
import json
import os
import shutil
import subprocess
import sys
import traceback
from typing import Any

import torch
import triton
from reprokit_record import Message
from reprokit_triton_launches import BYTE_BUDGET, LARGEST_LAUNCH_BYTES, MOST_LAUNCHES, shapes_of
from reprokit_triton_record import LaunchRecord, UnknownArgument, is_capturing_graph

LONGEST_WAIT_SECONDS = 10


class Saver:
    """Of each kernel's first launch with each of its shapes."""

    def __init__(self, folder: str) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        self.folder, self.bytes_left = folder, BYTE_BUDGET
        self.seen: set[Any] = set()

    def begin(self, kernel: Any, args: Any, kwargs: Message) -> LaunchRecord | None:
        key = (kernel.fn.__code__, kernel.src, shapes_of([*args, *kwargs.values()]))
        if key in self.seen or len(self.seen) >= MOST_LAUNCHES or is_capturing_graph():
            return None
        self.seen.add(key)
        with contextlib.suppress(UnknownArgument):
            record = LaunchRecord(os.path.join(self.folder, f"{len(self.seen):04}"), kernel, args, kwargs, 0)
            room = min(LARGEST_LAUNCH_BYTES, self.bytes_left // 2)
            self.bytes_left -= 2 * record.begin(room, LONGEST_WAIT_SECONDS)
            return record
        return None


def save_users_launches(folder: str) -> None:
    launch, saver = triton.runtime.JITFunction.run, Saver(folder)

    def saving(kernel: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        record = None if warmup else saver.begin(kernel, args, kwargs)
        if record is None:
            return launch(kernel, *args, grid=grid, warmup=warmup, **kwargs)
        compiled = launch(kernel, *args, grid=record.noting(grid), warmup=False, **kwargs)
        record.finish(compiled, LONGEST_WAIT_SECONDS)
        return compiled

    triton.runtime.JITFunction.run = saving


def interpret(reprokit: str, compiled: Any, grid: Any, args: Any) -> None:
    """Gives the tensors the results of our interpreter, in place of a launch."""
    record = LaunchRecord(os.path.abspath("interpreted"), compiled.src.fn, args, options_of(compiled), 0)
    record.begin(sys.maxsize, LONGEST_WAIT_SECONDS)
    record.noting(grid)
    record.add_ir(compiled)
    path = os.path.join(record.folder, "outputs.safetensors")
    subprocess.run(
        [reprokit, "compile", record.folder, "--save-outputs", path], check=True, capture_output=True
    )
    with open(path, "rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = bytearray(file.read())
    shutil.rmtree(record.folder)
    by_name = dict(zip(compiled.src.fn.arg_names, args))
    for position, argument in enumerate(each for each in record.arguments if "constant" not in each):
        start, end = header[str(position)]["data_offsets"] if str(position) in header else (0, 0)
        if end > start:
            tensor = by_name[argument["name"]].data
            tensor.copy_(torch.frombuffer(data[start:end], dtype=tensor.dtype).reshape(tensor.shape))


def options_of(compiled: Any) -> Message:
    return {"num_warps": compiled.metadata.num_warps}


def is_being_tuned() -> bool:
    return any(frame.f_code.co_name == "bench" for frame, _ in traceback.walk_stack(sys._getframe()))


def save_inductors_launches(folder: str, interpreted: list[str], reprokit: str) -> None:
    """The kernels whose names are in `interpreted` are not launched: our interpreter stands in for them."""
    heuristics: Any = importlib.import_module("torch._inductor.runtime.triton_heuristics")
    # That launcher keeps no IR.
    torch._inductor.config.use_static_cuda_launcher = False
    make_launcher, saver = heuristics.CompileResult._gen_launcher_code, Saver(folder)

    def saving(compiled: Any, launch: Any, *given: Any) -> None:
        kernel = compiled.src.fn
        grid, args = given[:3], given[-len(kernel.arg_names) :]
        if is_being_tuned() or 0 in grid:
            launch(*given)
            return
        record = saver.begin(kernel, args, options_of(compiled))
        if kernel.__name__ in interpreted:
            interpret(reprokit, compiled, grid, args)
        else:
            launch(*given)
        if record:
            record.noting(grid)
            record.finish(compiled, LONGEST_WAIT_SECONDS)

    def make_saving_launcher(self: Any, scope: Message, *args: Any, **kwargs: Any) -> Any:
        scope["runner"] = functools.partial(saving, self.kernel, scope["runner"])
        return make_launcher(self, scope, *args, **kwargs)

    heuristics.CompileResult._gen_launcher_code = make_saving_launcher
