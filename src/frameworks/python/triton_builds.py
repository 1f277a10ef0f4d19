"""Compiles the Triton kernels of a graph side by side, into Triton's cache.

Inductor then loads them one by one as usual, and compiles what is missing, so its errors are its own.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import os
import signal
from collections.abc import Callable

MOST_COMPILERS = 12
FEWEST_FOR_COMPILER = 2
# A fork can inherit a lock that nobody will release.
PATIENCE_SECONDS = 30


def kernels_in(wrapper: str) -> list[tuple[str, str]]:
    """The name and the source of each, up to the first that is no Python, at which Inductor will stop."""
    kernels = []
    with contextlib.suppress(SyntaxError):
        for statement in ast.parse(wrapper).body if "async_compile.triton(" in wrapper else []:
            call = getattr(statement, "value", None)
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "async_compile.triton":
                name, source = (ast.literal_eval(argument) for argument in call.args[:2])
                ast.parse(source)
                kernels.append((name, source))
    return kernels


def in_forks(shares: list[list[tuple[str, str]]], build: Callable[[str, str], None]) -> None:
    forks = []
    for share in shares:
        if (fork := os.fork()) == 0:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                for name, source in share:
                    signal.alarm(PATIENCE_SECONDS)
                    build(name, source)
            finally:
                os._exit(0)
        forks.append(fork)
    for fork in forks:
        os.waitpid(fork, 0)


def compile_ahead(wrapper: str) -> None:
    """`wrapper` is the module that Inductor has generated."""
    kernels = kernels_in(wrapper)
    count = min(len(os.sched_getaffinity(0)), MOST_COMPILERS, len(kernels) // FEWEST_FOR_COMPILER)
    if count < 2:
        return
    tasks = importlib.import_module("torch._inductor.runtime.compile_tasks")
    cache = importlib.import_module("torch._inductor.codecache").PyCodeCache
    tasks._set_triton_ptxas_path()
    # What needs the driver comes first, since a fork cannot use CUDA.
    importlib.import_module("torch._inductor.runtime.triton_helpers").set_driver_to_gpu()
    in_forks(
        [kernels[i::count] for i in range(count)],
        lambda name, source: getattr(cache.load(source), name).precompile(warm_cache_only=True),
    )
