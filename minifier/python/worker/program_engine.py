"""The worker's engine for reducing a Python program. minifier/python/program_worker.h is the other end."""

from __future__ import annotations

import ast
import contextlib
import functools
import gc
import importlib
import itertools
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

import program_edits
import program_extraction
import program_inputs
import program_privacy
import replay_engine
from program_observation import PUBLIC_PACKAGES, owner_of_file
from program_script import public_variables, script_of
from program_syntax import IMPORTS, Changes, Edit, Program, expression, nodes_in, rewritten, text_of
from replay_confinement import confine
from reprokit_judge import Comparison
from reprokit_record import Message, describe_error

Stage = Callable[[str], None]

# The names are those of the steps in reduce_program.cpp.
BY_TEXT = {
    "keep-last-call": program_edits.keep_last_call,
    "blank-inputs": program_edits.blank_inputs,
    "keep-one-result": program_edits.keep_one_result,
    "return-early": program_edits.return_early,
    "remove-dead-code": program_edits.remove_dead_code,
    "remove-statements": program_edits.remove_statements,
    "unwrap-blocks": program_edits.unwrap_blocks,
    "inline-functions": program_edits.inline_functions,
    "hoist-operands": program_edits.hoist_operands,
    "drop-items": program_edits.drop_items,
    "shrink-sizes": program_edits.shrink_sizes,
    "inline-all-variables": program_edits.inline_all_variables,
    "inline-variables": program_edits.inline_variables,
    "round-numbers": program_privacy.round_numbers,
}
BY_RUNNING = {
    "descend": program_extraction.descend,
    "cut-to-inputs": program_inputs.cut_to_inputs,
    "inline-methods": program_inputs.inline_methods,
}
PICKLED_MODULE = re.compile(
    rf"\b(?:{'|'.join((*PUBLIC_PACKAGES, 'triton', 'torch_xla'))})\b(?:\.[a-z_0-9]+)*"
)


# The repro's tolerance lets any other difference pass.
NEW_NAN = Comparison("mismatch", "it holds NaNs, and uncompiled it holds none", worst_error=1, atol=1e30)


def has_nan(results: Message) -> bool:
    return any(bool((each != each).any()) for each in results.values())


class Engine(replay_engine.Engine):
    def warm_up(self, settings: Message) -> None:
        super().warm_up(settings)
        os.environ.pop("TF_CPP_VMODULE")
        # Hundreds of candidates' kernels do not belong in the user's caches.
        cache = f"{self.folder}/cache"
        self.caches = [cache, *self.caches]
        # A candidate has to stand alone.
        self.jobs_path = sys.path[:]
        sys.path[:] = [
            each for each in sys.path if re.search(r"/(site|dist)-packages\b|/lib(64)?/python", each)
        ]
        self.dialect: Any = importlib.import_module(settings["framework"] + "_program")
        self.dialect.warm_up(settings, cache)
        self.stored = functools.partial(self.dialect.stored, self.records)
        for name in self.packages_in(settings["snapshots"]):
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        program_privacy.learn_words()
        gc.freeze()

    @staticmethod
    def packages_in(snapshots: list[str]) -> list[str]:
        """Some take seconds to import, which each fork would spend again."""
        names: set[str] = set()
        for path in snapshots:
            with contextlib.suppress(OSError), open(path + ".pickle", "rb") as file:
                names.update(PICKLED_MODULE.findall(file.read().decode("latin-1")))
        return sorted(names)

    def serve(self, request: Message, _: list[bytes], stage: Stage) -> tuple[Message, list[bytes]]:
        stage("load")
        for_cpp = ("/tmp",) if request["how"]["by"] == "package" else ()
        confine(os.path.join(self.folder, str(os.getpid())), [self.records, *self.caches], for_cpp)
        reply: Message = {}
        try:
            getattr(self, request["action"])({**request, "records": self.records}, reply, stage)
        except Exception as error:
            reply["error"] = describe_error(error)
            reply["error"]["is_programs"] = owner_of_file(reply["error"]["raised_in"]) == "user"
        return reply, []

    def edits_of(self, request: Message) -> Iterator[Edit]:
        step = request["step"]
        if step == "start":
            sys.path[:] = self.jobs_path
            return program_extraction.starts(self.dialect, request)
        program = Program(request["source"])
        if step in BY_RUNNING:
            return BY_RUNNING[step](self.dialect, request, program)
        if step == "rename":
            self.learn_words_of(program)
            return program_privacy.rename(self.dialect, program)
        if step == "generate-values":
            return program_privacy.generate_values(self.dialect, program)
        return BY_TEXT[step](program)

    def edit(self, request: Message, reply: Message, stage: Stage) -> None:
        """The next few candidates of a step, from position `from` on, but none that is known to pass."""
        reply["candidates"], passing = [], set(request["passing"])
        for position, edit in itertools.islice(enumerate(self.edits_of(request)), request["from"], None):
            if len(reply["candidates"]) == request["count"]:
                reply["next"] = position
                return
            # After a crash the search goes on behind it.
            stage(str(position))
            try:
                source = None if edit.key in passing else edit.make()
            except Exception as error:
                reply.setdefault("problem", f"{type(error).__name__}: {error}")
                continue
            if source and source != request["source"]:
                reply["candidates"].append({"position": position, "key": edit.key, "source": source})

    def check(self, request: Message, reply: Message, stage: Stage) -> None:
        """Only what happens in the stage "run" is the compiler's doing."""
        source, harness = request["source"], self.dialect.harness(request)
        reply["names"] = sorted(Program(source).identifiers())
        # An edit may have made a loop endless.
        signal.alarm(request["patience"])
        run = program_extraction.load(source, self.stored).run
        plain = harness.arguments(compiles=False)
        # As in the script, it keeps its memory, whose values a wrong kernel might otherwise come upon.
        uncompiled = run(*plain)
        expected = self.dialect.copied(uncompiled) if request["judges"] else None
        if expected is None:
            del uncompiled
        signal.alarm(0)
        stage("run")
        actual = harness.evaluate(
            harness.finishing.format("results"), results=run(*harness.arguments(compiles=True))
        )
        if expected is None:
            return
        actual = self.dialect.copied(actual)
        stage("reference")
        if request.get("seeks_nan"):
            is_wrong = has_nan(actual) and not has_nan(expected)
            reply.update({"wrong": NEW_NAN._asdict()} if is_wrong else {})
        elif wrong := self.dialect.judge(actual, expected, run, plain):
            # The judge's runs may have made Dynamo give up on what flex attention compiles for itself.
            with self.dialect.uncompiled():
                again = self.dialect.copied(run(*plain))
            if not self.dialect.judge(again, expected, run, plain):
                reply["wrong"] = wrong._asdict()

    def launches(self, request: Message, reply: Message, stage: Stage) -> None:
        """Saves those of the candidate's own Triton kernels, as it runs uncompiled."""
        importlib.import_module("replayed_launches").save_users_launches(request["launches"])
        with self.dialect.uncompiled():
            self.run_uncompiled(request, request["source"], self.stored)

    def learn_words_of(self, program: Program) -> None:
        for each in filter(program_privacy.is_public_import, nodes_in(program.tree, IMPORTS)):
            with contextlib.suppress(Exception):
                exec(text_of(each), {})
        program_privacy.learn_words()

    def real_values(self, request: Message, program: Program) -> dict[ast.Call, str]:
        calls, values = program.calls_of("stored"), {}

        def stored(key: str, like: Any, position: int) -> Any:
            result = self.stored(key, like)
            values[calls[position]] = self.dialect.spelled_out(result)
            return result

        numbered: Changes = {call: expression(f"{text_of(call)[:-1]}, {i})") for i, call in enumerate(calls)}
        self.run_uncompiled(request, text_of(rewritten(program.tree, numbered)), stored)
        return values

    def run_uncompiled(self, request: Message, source: str, stored: Any) -> None:
        program_extraction.load(source, stored).run(*self.dialect.harness(request).arguments(compiles=False))

    def add_scripts(self, request: Message, public: Program, reply: Message) -> None:
        """Without the job's variables, and with them."""
        harness = self.dialect.harness(request)
        variables = public_variables(harness.helpers)
        reply["variables"] = list(variables)
        reply["scripts"] = [
            script_of(public, harness, request["tolerances"], each) for each in ({}, variables)
        ]

    def publish(self, request: Message, reply: Message, stage: Stage) -> None:
        program = Program(request["source"])
        self.learn_words_of(program)
        values = self.real_values(request, program) if request["keep_data"] else None
        public, reply["words"], reply["values"] = program_privacy.made_public(
            self.dialect, program, request["keep_names"], values
        )
        self.add_scripts(request, public, reply)
        reply["source"], reply["names"] = public.source, sorted(program.identifiers())
