"""Launches a captured Triton kernel again, and saves that launch as the job's was saved."""

from __future__ import annotations

import linecache
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any

import triton
from reprokit_record import Message, replacing
from reprokit_triton_record import LaunchRecord, device_interface
from triton_inputs import read_facts, read_tensors, resized_grid

VERSION = f"Triton {triton.__version__}"


def warm_up(settings: Message) -> list[str]:
    # The cache's key does not cover every change that a replay makes.
    os.environ["TRITON_CACHE_DIR"] = os.path.join(settings["records"], "triton-cache")
    os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    return []


def define(source: Message, scope: Message) -> None:
    """Each function stands at its own line of its own file, so that the compiler names the user's lines."""
    files: dict[str, list[str]] = {}
    for definition in sorted(source["definitions"], key=lambda each: each["line"]):
        lines = files.setdefault(definition["file"], [])
        lines += ["\n"] * (definition["line"] - 2 - len(lines))
        lines += f"{definition['decorator']}\n{definition['text'].rstrip()}\n".splitlines(keepends=True)
    exec("\n".join(source["imports"]), scope)
    for path, lines in files.items():
        linecache.cache[path] = (sum(map(len, lines)), None, lines, path)
        exec(compile("".join(lines), path, "exec", dont_inherit=True), scope)
    exec("\n".join(source["aliases"]), scope)


def watch_stages(folder: str, stage: Callable[[str], None]) -> None:
    """Keeps the kernel's IR even if a later pass fails."""
    backend = type(triton.compiler.make_backend(triton.runtime.driver.active.get_current_target()))
    add_stages = backend.add_stages

    def add_watched_stages(self: Any, stages: Message, *args: Any, **kwargs: Any) -> None:
        add_stages(self, stages, *args, **kwargs)
        make_ttir = stages["ttir"]

        def make_and_keep(*inputs: Any) -> Any:
            stage("lower")
            module = make_ttir(*inputs)
            with replacing(os.path.join(folder, "kernel.ttir")) as file:
                file.write(str(module).encode())
            return module

        stages["ttir"] = make_and_keep

    backend.add_stages = add_watched_stages


def run(request: Message, reply: Message, stage: Callable[[str], None]) -> None:
    captured, change = request["calls"][0], request["change"]
    facts = read_facts(captured["folder"])
    if facts["source"]["clashes"]:
        raise ValueError("the kernel and its helpers use one name for different things")
    shutil.rmtree(captured["results"], ignore_errors=True)
    exec(change["python"], {})
    if change.get("unaligned"):
        indices = list(range(len(facts["call"])))
        facts["source"]["definitions"][0]["decorator"] = (
            f"@triton.jit(do_not_specialize_on_alignment={indices})"
        )
    scope: Message = {"__name__": "replayed_kernels", "arguments": read_tensors(captured["folder"], facts)}
    define(facts["source"], scope)
    kernel = scope[facts["name"]]
    keywords = {name: eval(text, scope) for name, text in facts["call"].items()} | change["options"]
    if resized := change.get("resized"):
        keywords[resized["name"]] = resized["to"]
    # If the compiler has failed, a grid that is a function was never called.
    can_launch = facts["grid"] is not None and all(
        os.path.exists(os.path.join(captured["folder"], f"{i}.before")) for i in range(len(facts["storages"]))
    )
    watch_stages(captured["results"], stage)
    stage("trace")
    if not can_launch:
        kernel.run(grid=(1,), warmup=True, **keywords)
        return
    record = LaunchRecord(captured["results"], kernel, (), keywords, facts["number"])
    record.begin(sys.maxsize, request["timeout"])
    compiled = kernel[record.noting(resized_grid(facts["grid"], resized))](**keywords)
    stage("run")
    device_interface().synchronize()
    record.finish(compiled, request["timeout"])
    reply["launched"] = True
