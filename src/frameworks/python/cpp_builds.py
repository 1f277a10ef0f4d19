"""Builds the C++ kernels of a graph side by side, and several in one run of the compiler.

Most of the time for a kernel goes into the templates of Inductor's header, precompiled though it is. If the
shared run fails, Inductor's own tasks build each kernel, so its errors are its own.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import shlex
import subprocess
import tempfile
import types
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

# Each takes about 0.5 GB, and several workers may share the machine.
MOST_COMPILERS = 4
KERNELS_FOR_COMPILER = 3
# Once these have been read, a kernel that includes no other can go into a namespace.
USUAL_HEADERS = ("<torch/csrc/inductor/cpp_prefix.h>", "<Python.h>", "<sstream>", "<cstdlib>")
# Linking takes as long as compiling a kernel, so each gets a copy of one library, with its own number in it.
MARK = "this copy is for kernel "
ENTRY = """
char batch_choice[] = "{mark}00000000";
PyMODINIT_FUNC PyInit_kernel(void) {{
    PyObject* (*entries[])(void) = {{{entries}}};
    return entries[std::atoi(batch_choice + sizeof batch_choice - 9)]();
}}
"""


class Kernel(NamedTuple):
    source: str
    library: str
    # The compiler and its options, without those two.
    command: tuple[str, ...]


def kernel_of(build: Any) -> Kernel | None:
    """What one of Inductor's tasks would build, if that can share a file with others."""
    with contextlib.suppress(AttributeError, ValueError):
        _, (builder,) = build.args
        compiler, source, *options = shlex.split(builder.get_command_line())
        at = options.index("-o")
        if set(re.findall(r"#\s*include\s*(\S+)", Path(source).read_text())) <= set(USUAL_HEADERS):
            return Kernel(source, options[at + 1], (compiler, *options[:at], *options[at + 2 :]))
    return None


def build_together(kernels: list[Kernel]) -> None:
    """Leaves each library where Inductor looks for it."""
    compiler, *options = kernels[0].command
    text = "#define PY_SSIZE_T_CLEAN\n" + "".join(f"#include {header}\n" for header in USUAL_HEADERS)
    for i, kernel in enumerate(kernels):
        text += (
            f"#define kernel kernel_{i}\n#define PyInit_kernel PyInit_kernel_{i}\n"
            f'namespace batch_{i} {{\n#include "{kernel.source}"\n}}\n#undef kernel\n#undef PyInit_kernel\n'
        )
    entries = ", ".join(f"batch_{i}::PyInit_kernel_{i}" for i in range(len(kernels)))
    text += ENTRY.format(entries=entries, mark=MARK)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(kernels[0].library)) as folder:
        Path(folder, "all.cpp").write_text(text)
        command = [compiler, "all.cpp", "-o", "all.so", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        before, after = Path(folder, "all.so").read_bytes().split(f"{MARK}00000000".encode())
        for i, kernel in enumerate(kernels):
            Path(folder, "one.so").write_bytes(before + f"{MARK}{i:08}".encode() + after)
            os.replace(os.path.join(folder, "one.so"), kernel.library)


class Builds:
    """Stands in for Inductor's pool, whose threads would not survive a fork."""

    # Otherwise each kernel is a file of its own for the compiler, as in a job.
    in_batches = False

    def __init__(self) -> None:
        self.tasks: list[Callable[[], None]] = []
        self.started: dict[Callable[[], None], Any] = {}
        self.compilers = min(len(os.sched_getaffinity(0)), MOST_COMPILERS)
        self.pool = ThreadPoolExecutor(self.compilers)

    def submit(self, build: Callable[[], None]) -> Any:
        self.tasks.append(build)
        return types.SimpleNamespace(result=lambda *_, **__: self.wait_for(build))

    def wait_for(self, build: Callable[[], None]) -> None:
        if (started := self.started.get(build)) and not started.cancelled():
            started.result()

    def start(self) -> None:
        alike: dict[tuple[str, ...], list[Kernel]] = {}
        for kernel in filter(None, map(kernel_of, self.tasks if self.in_batches else [])):
            alike.setdefault(kernel.command, []).append(kernel)
        batches = []
        for kernels in alike.values():
            count = min(self.compilers, len(kernels) // KERNELS_FOR_COMPILER or len(kernels) - 1)
            batches += [self.pool.submit(build_together, kernels[i::count]) for i in range(count)]
        wait(batches)
        # A task does nothing if its library is there.
        self.started = {build: self.pool.submit(build) for build in self.tasks}


def take_over_builds() -> None:
    module: Any = importlib.import_module("torch._inductor.async_compile")
    start_one, wait_for_all = module.AsyncCompile.cpp_pybinding, module.AsyncCompile.wait

    def as_if_threaded() -> Any:
        return mock.patch.object(module, "get_compile_threads", lambda: MOST_COMPILERS)

    def start(self: Any, *args: Any, **kwargs: Any) -> Any:
        builds = vars(self).setdefault("builds", Builds())
        with as_if_threaded(), mock.patch.object(self, "submit", builds.submit):
            return start_one(self, *args, **kwargs)

    def finish(self: Any, *args: Any, **kwargs: Any) -> None:
        builds = vars(self).pop("builds", Builds())
        try:
            builds.start()
            with as_if_threaded():
                wait_for_all(self, *args, **kwargs)
        finally:
            # A linker that is killed with this process would leave half a library in the cache.
            builds.pool.shutdown(cancel_futures=True)

    module.AsyncCompile.cpp_pybinding, module.AsyncCompile.wait = start, finish
