"""The worker's engine for reducing a Triton kernel and its launch. The steps are those of any other program.

Our interpreter must find a candidate sound before it is launched. Otherwise its failure could be its own.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import program_engine
import program_extraction
import triton
import triton_program
from program_engine import Stage
from program_script import public_variables
from program_syntax import Edit, Program
from reprokit_record import Message
from reprokit_triton_record import LaunchRecord, device_interface
from triton_inputs import resized_grid

LAUNCH = triton.runtime.JITFunction.run
OWN_STEPS = {
    "keep-last-call": triton_program.simplify_launch,
    "keep-one-result": triton_program.zero_tensors,
    "cut-to-inputs": triton_program.remove_parameters,
}
KERNEL_STEPS = (
    "remove-statements",
    "unwrap-blocks",
    "inline-functions",
    "hoist-operands",
    "drop-items",
    "inline-variables",
)
WHOLE_STEPS = ("remove-dead-code", "shrink-sizes", "generate-values", "round-numbers", "rename")


class Engine(program_engine.Engine):
    def warm_up(self, settings: Message) -> None:
        super().warm_up(settings)
        del os.environ["TRITON_ALWAYS_COMPILE"]

    def edits_of(self, request: Message) -> Iterator[Edit]:
        step = request["step"]
        if step == "start":
            return triton_program.starts(request)
        program = Program(request["source"])
        if step in OWN_STEPS:
            return OWN_STEPS[step](program)
        if step in KERNEL_STEPS:
            return triton_program.within_kernels(program, super().edits_of(request))
        return super().edits_of(request) if step in WHOLE_STEPS else iter(())

    def launch_of(self, source: str, stored: Any = None) -> tuple[Any, Any, Message]:
        """The kernel, the arguments and the keywords. Nothing is launched."""
        launches = []
        triton.runtime.JITFunction.run = lambda kernel, *args, **kwargs: launches.append(
            (kernel, args, kwargs)
        )
        try:
            program_extraction.load(source, stored or self.stored).run()
        finally:
            triton.runtime.JITFunction.run = LAUNCH
        return launches[-1]

    @staticmethod
    def interpreted(request: Message, record: LaunchRecord) -> Message:
        command = [request["calls"][0]["reprokit"], "compile", record.folder, "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise ValueError(f"it cannot be interpreted: {done.stderr.strip()}")
        examination: Message = json.loads(done.stdout)
        if examination["doubt"] or examination["unchecked"]:
            raise ValueError(examination["doubt"] or examination["unchecked"][0])
        return examination

    def results_of(self, request: Message, stage: Stage, change: Message) -> tuple[Message, Message]:
        """The interpreter's verdict on the GPU's results, and the arguments by name."""
        stage("load")
        exec(triton_program.driver_for(request["calls"][0]), {"triton": triton})
        kernel, args, kwargs = self.launch_of(request["source"])
        grid, only_compiles = kwargs.pop("grid"), kwargs.pop("warmup")
        kwargs.update(change.get("options", {}))
        # By its value, since a candidate's parameters have other names and places.
        if resized := change.get("resized"):
            args = [
                resized["to"] if parameter.is_constexpr and value == resized["from"] else value
                for parameter, value in zip(kernel.params, args)
            ]
            grid = resized_grid(grid, resized)
        for parameter in kernel.params if change.get("unaligned") else ():
            parameter.do_not_specialize_on_alignment = True
        stage("run" if only_compiles else "load")
        compiled = LAUNCH(kernel, *args, grid=grid, warmup=True, **kwargs)
        if only_compiles:
            return {}, {}
        record = LaunchRecord(os.path.abspath(f"launch{len(os.listdir())}"), kernel, args, kwargs, 0)
        record.begin(sys.maxsize, request["patience"])
        record.noting(grid)
        record.add_ir(compiled)
        self.interpreted(request, record)
        stage("reference" if change else "run")
        LAUNCH(kernel, *args, grid=grid, warmup=False, **kwargs)
        device_interface().synchronize()
        stage("reference")
        if not request["judges"]:
            return {}, {}
        record.finish(compiled, request["patience"])
        return self.interpreted(request, record)["results"], dict(zip(kernel.arg_names, args))

    def check(self, request: Message, reply: Message, stage: Stage) -> None:
        reply["names"] = sorted(Program(request["source"]).identifiers())
        results, arguments = self.results_of(request, stage, {})
        if results.get("verdict") != "mismatch" or results["expected"] is None:
            return
        # As for the job's kernel, the workaround has to bear the interpreter out. No cache's key covers it.
        workaround = request["calls"][0]["workaround"]
        os.environ["TRITON_CACHE_DIR"] += "/otherwise"
        exec(workaround["python"], {})
        if self.results_of(request, stage, workaround)[0]["verdict"] != "match":
            return
        expected, actual = results["expected"], results["actual"]
        reply["wrong"] = {
            **results,
            "worst_error": None,
            "position": list(arguments).index(results["argument"]),
            "is_contiguous": arguments[results["argument"]].is_contiguous(),
            "tolerance": abs(expected) + 1 if actual is None else abs(actual - expected) / 2,
        }

    def run_uncompiled(self, request: Message, source: str, stored: Any) -> None:
        self.launch_of(source, stored)

    def add_scripts(self, request: Message, public: Program, reply: Message) -> None:
        # An expected element that comes from the user's values is theirs too.
        wrong = None if reply["values"] else request["tolerances"]
        variables = public_variables("import torch")
        reply["variables"] = list(variables)
        driver = triton_program.driver_for(request["calls"][0])
        reply["scripts"] = [triton_program.script_of(public, wrong, each, driver) for each in ({}, variables)]
