"""The actions of a replay of JAX's calls. Each fills in `reply`, and lets the call's exception through.

Un-jitted ops are XLA's too, so they are no reference. A call's module, inputs and outputs are written out
instead, for our interpreter to judge.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import re
import tempfile
from collections.abc import Callable
from typing import Any

import jax
import numpy
from jax_equations import (
    body_of,
    cuts_within,
    equations_of,
    evaluate,
    line_of,
    lines_of,
    passes_of,
    read,
    run_until,
)
from replay_loading import load_snapshot
from reprokit_graphs import Input, write_safetensors
from reprokit_record import Message

Stage = Callable[[str], None]

VERSION = f"JAX {jax.__version__}"
JITTED: dict[int, tuple[Any, Any]] = {}


def warm_up(settings: Message) -> list[str]:
    importlib.import_module("jax.numpy")
    return list(filter(os.path.isdir, [os.path.expanduser("~/.nv")]))


def restore_settings(values: Message) -> None:
    for name, value in values.items():
        # A replay is not to fill or to trust the job's cache of executables.
        if "cache" not in name and jax.config.values.get(name, value) != value:
            with contextlib.suppress(Exception):
                jax.config.update(name, value)


class LoadedCall:
    def __init__(self, request: Message, facts: Message) -> None:
        # Before any array is made, since they choose the devices and the width of a float.
        restore_settings(request["how"]["settings"])
        exec(request["change"].get("python", ""), {})
        stored = load_snapshot(facts["snapshot"])
        if stored["mesh"] is not None:
            jax.set_mesh(stored["mesh"])
        self.target, self.options = stored["target"], stored["options"]
        self.args, self.kwargs = stored["args"], stored["kwargs"]
        key = id(self.target)
        self.jitted = JITTED.setdefault(key, (self.target, jax.jit(self.target, **self.options)))[1]

    @functools.cached_property
    def traced(self) -> Any:
        return self.jitted.trace(*self.args, **self.kwargs)

    def inputs(self) -> list[Any]:
        """The leaves of the arguments that are not static."""
        info = self.jitted._jit_info
        args = [value for i, value in enumerate(self.args) if i not in info.static_argnums]
        kwargs = {name: value for name, value in self.kwargs.items() if name not in info.static_argnames}
        return list(jax.tree.leaves((args, kwargs)))


def on_host(value: Any) -> Any:
    is_key = jax.dtypes.issubdtype(getattr(value, "dtype", float), jax.dtypes.prng_key)
    return numpy.array(value._base_array if is_key else jax.numpy.asarray(value))


def has_nan(value: Any) -> bool:
    array = on_host(value)
    return bool((array != array).any())


def save_arrays(path: str, arrays: list[Any]) -> None:
    described = (Input(array.dtype.name, array.shape, array.nbytes, array.tobytes) for array in arrays)
    write_safetensors(path, dict(enumerate(described)))


def module_of(function: Any, inputs: list[Any]) -> str:
    """For one CPU, since the GPU's libraries and the partitioner are among the things being judged."""
    arrays = map(jax.numpy.asarray, inputs)
    types = [jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=getattr(x, "weak_type", False)) for x in arrays]
    return str(jax.jit(function, keep_unused=True).trace(*types).lower(lowering_platforms=("cpu",)).as_text())


def run_call(call: LoadedCall, change: Message, is_judged: bool, folder: str, stage: Stage) -> Message | None:
    stage("trace")
    if change.get("uncompiled") and not is_judged:
        with jax.disable_jit():
            jax.block_until_ready(call.target(*call.args, **call.kwargs))
        return None
    traced, cut = call.traced, None
    run = functools.partial(call.jitted, *call.args, **call.kwargs)
    if "first_lines" in change:
        cut = [(0,), *(cut for _, cut in lines_of(traced.jaxpr))][change["first_lines"]]
    until_cut = functools.partial(run_until, traced.jaxpr, cut)
    if cut:
        first = jax.jit(until_cut)
        traced, run = first.trace(*call.inputs()), functools.partial(first, *call.inputs())
    judged: Message | None = None
    # Before the run, which may donate the inputs.
    if is_judged:
        stage("reference")
        with contextlib.suppress(Exception):
            text, inputs = module_of(until_cut, call.inputs()), list(map(on_host, call.inputs()))
            if "callback" not in text:
                judged = {"folder": tempfile.mkdtemp(dir=folder), "nan_in": any(map(has_nan, inputs))}
                with open(os.path.join(judged["folder"], "graph.mlir"), "w") as file:
                    file.write(text)
                save_arrays(os.path.join(judged["folder"], "inputs.safetensors"), inputs)
    stage("lower")
    traced.lower()
    stage("run")
    with jax.disable_jit(bool(change.get("uncompiled"))):
        results = jax.tree.leaves(jax.block_until_ready(run()))
    if judged:
        stage("reference")
        outputs = list(map(on_host, results))
        save_arrays(os.path.join(judged["folder"], "outputs.safetensors"), outputs)
        judged.update(nan_out=any(map(has_nan, outputs)), on_gpu=jax.default_backend() != "cpu")
    return judged


def run(request: Message, reply: Message, stage: Stage) -> None:
    """Runs the calls in their order, and writes out those from position `judge_from` on."""
    reply["to_judge"] = []
    for position, facts in enumerate(request["calls"]):
        reply["call"] = facts["number"]
        stage("load")
        call = LoadedCall(request, facts)
        reply["device"] = "cpu" if jax.default_backend() == "cpu" else "cuda"
        if "first_lines" in request["change"]:
            reply["lines"] = [where for where, _ in lines_of(call.traced.jaxpr)]
        is_judged = position >= request["judge_from"]
        if judged := run_call(call, request["change"], is_judged, request["records"], stage):
            reply["to_judge"].append({**judged, "call": facts["number"]})
    reply["compiles"] = sum(jitted._cache_size() for _, jitted in JITTED.values())


def makers_of_nan(closed: Any, inputs: list[Any]) -> list[Any]:
    """Follows a NaN of the results back to the op that made it, so that one which is masked is not blamed.

    Before that op come the calls and loops that it is in.
    """
    equations = equations_of(closed)
    values = evaluate(closed, equations, inputs)
    makers = {id(value): equation for equation in equations for value in equation.outvars}
    maker, wanted = None, closed.jaxpr.outvars
    while holders := [value for value in wanted if id(value) in makers and has_nan(values[id(value)])]:
        maker = makers[id(holders[0])]
        wanted = maker.invars
    if maker is None:
        return []
    for operands, results in passes_of(maker, read(values, maker.invars)) if cuts_within(maker) else ():
        if any(map(has_nan, results)):
            return [maker, *makers_of_nan(body_of(maker), operands)]
    return [maker]


def first_nan(request: Message, reply: Message, stage: Stage) -> None:
    call = LoadedCall(request, request["calls"][-1])
    if makers := makers_of_nan(call.traced.jaxpr, call.inputs()):
        is_backward = any("transpose" in str(maker.source_info.name_stack) for maker in makers)
        name = makers[-1].params.get("name", makers[-1].primitive.name)
        where = next(filter(None, map(line_of, reversed(makers))), None)
        reply["found"] = {"op": f"the gradient of {name}" if is_backward else name, "where": where}


def dump_passes(request: Message, reply: Message, stage: Stage) -> None:
    """Leaves a file for each HLO pass that changes the module."""
    flags = re.sub(r"--xla_dump_\S+", "", os.environ.get("XLA_FLAGS", ""))
    os.environ["XLA_FLAGS"] = f'{flags} --xla_dump_hlo_pass_re=.* --xla_dump_to="{request["records"]}/passes"'
    LoadedCall(request, request["calls"][-1]).traced.lower().compile()
