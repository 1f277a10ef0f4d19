"""Spares a worker's Inductor the work that cannot change what a check finds."""

from __future__ import annotations

import contextlib
import importlib
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import torch._inductor.codecache
from cpp_builds import take_over_builds
from script_starter import check_call_in_fork
from triton_builds import compile_ahead


class ReachedBuild(BaseException):
    """No handler of Inductor's takes this for an error."""


@contextlib.contextmanager
def watching_build(on_build: Callable[[], None]) -> Iterator[None]:
    """Inductor builds its kernels by loading the module that it has generated."""
    cache = torch._inductor.codecache.PyCodeCache
    load = cache.load_by_key_path

    def watched(key: str, path: str, *args: Any, **kwargs: Any) -> Any:
        on_build()
        with contextlib.suppress(Exception):
            compile_ahead(Path(path).read_text())
        return load(key, path, *args, **kwargs)

    with mock.patch.object(cache, "load_by_key_path", watched):
        yield


def prepare_inductor(device: str) -> None:
    """What each forked child would otherwise do again. None of it is needed for a right answer."""
    with contextlib.suppress(Exception):
        torch._inductor.codecache.torch_key()
        if device == "cuda":
            importlib.import_module("torch._inductor.codegen.triton")
            importlib.import_module("torch._inductor.runtime.triton_compat").triton_key()
            return
        take_over_builds()
        with mock.patch.object(subprocess, "check_call", check_call_in_fork):
            importlib.import_module("torch._inductor.cpu_vec_isa").pick_vec_isa()
