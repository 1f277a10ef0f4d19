"""The actions of a replay of PyTorch's calls. Each fills in `reply`, and lets an exception through."""

from __future__ import annotations

import contextlib
import getpass
import importlib
import json
import os
import sys
import tempfile
from collections.abc import Callable

import inductor_shortcuts
import torch
import torch._dynamo
from reprokit_graphs import Record
from reprokit_record import Message
from torch_calls import LoadedCall, has_nan, kept, never_compiling
from torch_compiling import Compiler
from torch_probes import CustomOpProbe, LazyOpProbe, NanProbe, called_functions
from torch_rounding import first_wrong, run_uncompiled

Stage = Callable[[str], None]

VERSION = f"PyTorch {torch.__version__}"


def warm_up(settings: Message) -> list[str]:
    """Returns the caches, which a replay may write to."""
    if settings["inductor"]:
        inductor_shortcuts.prepare_inductor(settings["inductor"])
    usual = os.path.join(tempfile.gettempdir(), f"torchinductor_{getpass.getuser()}")
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", usual)
    named = [
        os.environ[name] for name in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR") if name in os.environ
    ]
    return [usual, *named, *filter(os.path.isdir, map(os.path.expanduser, ("~/.triton", "~/.nv")))]


def record_graphs(folder: str) -> None:
    """For the minifier: the graphs of this replay, each with the inputs of its last run."""
    recorder = importlib.import_module("reprokit_torch_graphs")
    Record.root, Record.keeps_last_inputs = folder, True
    torch._functorch.config.enable_autograd_cache = False
    recorder.watch_compiler(importlib.import_module("torch._inductor.compile_fx"))


def has_made_triton_kernels() -> bool:
    cache = getattr(sys.modules.get("torch._inductor.codecache"), "PyCodeCache", None)
    return any(hasattr(module, "triton") for module in getattr(cache, "modules", ()))


def run(request: Message, reply: Message, stage: Stage) -> None:
    """Runs the calls in their order. From position `judge_from` on, it compares them with uncompiled runs."""
    compiler = Compiler(request["how"], request["change"])
    exec(request["change"].get("python", ""), {})
    if request["change"].get("record_graphs"):
        record_graphs(os.path.join(request["records"], "graphs"))
    if saving := request["change"].get("inductor_launches"):
        importlib.import_module("replayed_launches").save_inductors_launches(**saving)
    for position, facts in enumerate(request["calls"]):
        reply["call"] = facts["number"]
        is_judged = position >= request["judge_from"]
        stage("reference")
        expected = run_uncompiled(facts) if is_judged else {}
        stage("load")
        call = LoadedCall(facts, lazy_device=compiler.lazy_device)
        function = compiler.function_for(call.without_dropout() if request["judges"] else call)
        stage("run")
        graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
        try:
            # Loading cuts what ties one call's autograd graph to the next.
            if request["repeats_last"] and position == len(request["calls"]) - 1:
                call.run(function)
            results = kept(call.run(function))
        finally:
            reply["lines"] = compiler.splitter.lines if compiler.splitter else []
            reply["flex_lines"] = compiler.flex_rewriter and compiler.flex_rewriter.found
            reply["asks_if_compiled"] = next(iter(compiler.askers), None)
            reply["uses_triton"] = has_made_triton_kernels()
        reply["compiles"] = reply.get("compiles", 0) + (
            torch._dynamo.utils.counters["stats"]["unique_graphs"] > graphs
        )
        if not is_judged:
            continue
        stage("reference")
        if wrong := first_wrong(facts, results, expected, reply):
            reply["wrong"] = wrong
            return
        new_nans = [name for name, value in results.items() if has_nan(value) and has_nan(expected.get(name))]
        if new_nans and "own_nan" not in reply and not any(map(has_nan, LoadedCall(facts).tensors)):
            reply["own_nan"] = {
                "call": facts["number"],
                "in_state": not all(n.startswith("output") for n in new_nans),
            }


def known_settings(request: Message, reply: Message, stage: Stage) -> None:
    reply["known"] = []
    for statement in request["change"]["statements"]:
        with contextlib.suppress(Exception):
            exec(statement, {})
            reply["known"].append(statement)


def functions(request: Message, reply: Message, stage: Stage) -> None:
    reply["functions"] = called_functions(LoadedCall(request["calls"][-1]))


def custom_ops(request: Message, reply: Message, stage: Stage) -> None:
    call = LoadedCall(request["calls"][-1])
    # One that is wrong may well make the rest of the call raise.
    with contextlib.suppress(Exception), never_compiling(), CustomOpProbe() as probe:
        call.run(call.target)
    reply["found"] = probe.found


def launches(request: Message, reply: Message, stage: Stage) -> None:
    call = LoadedCall(request["calls"][-1])
    if "triton" in sys.modules:
        folder = os.path.join(request["records"], "launches")
        importlib.import_module("replayed_launches").save_users_launches(folder)
        with never_compiling():
            call.run(call.target)


def first_nan(request: Message, reply: Message, stage: Stage) -> None:
    call = LoadedCall(request["calls"][-1])
    with never_compiling(), torch.autograd.set_detect_anomaly(True, check_nan=False), NanProbe() as probe:
        results = call.run(call.target)
    reply["found"] = probe.origin_of(results) or None


def lazy_op(request: Message, reply: Message, stage: Stage) -> None:
    call = LoadedCall(request["calls"][-1])
    with LazyOpProbe(lambda suspect: stage(json.dumps(suspect))) as probe:
        call.target(*call.args, **call.kwargs)
    reply["found"] = probe.found
