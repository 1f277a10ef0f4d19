"""Makes a candidate of a call as it happens: a job's captured call, or one within another candidate."""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import re
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from program_observation import Coverage, Place, last_line_of, node_of, owner_of_file, place_of, tracing
from program_syntax import (
    IMPORTS,
    Edit,
    Program,
    loads_in,
    nodes_in,
    parameters_of,
    replaced,
    statements,
    stores_in,
    text_of,
    tidied,
)
from program_writer import Writer
from reprokit_record import QUOTED_FRAME, Message

# What stands for `compile` in an uncompiled run. `used` are the outputs whose gradients count; None for all.
Wrap = Callable[..., Any]

# A failure may need the same call several times, though the job's snapshots are of fewer.
REPEATED_CALLS = 5
MOST_HINTS = 4
MOST_GUESSES = 16


def load(source: str, stored: Callable[..., Any], code: Any = None) -> Any:
    """The candidate as a module. Dynamo and Triton read their functions from its file."""
    path = os.path.abspath(f"candidate{len(os.listdir())}.py")
    with open(path, "w", encoding="utf-8") as file:
        file.write(source)
    module = sys.modules["repro"] = types.ModuleType("repro")
    vars(module).update(__file__=path, stored=stored)
    exec(compile(code or source, path, "exec", dont_inherit=True), vars(module))
    return module


class Subject:
    """Calls that can be made again and again, uncompiled."""

    def __init__(self, framework: Any, request: Message) -> None:
        self.framework, self.request = framework, request
        self.harness = framework.harness(request)
        self.plain = self.harness.arguments(compiles=False)

    def play(self, wrap: Wrap) -> None:
        raise NotImplementedError

    def write_settings(self, writer: Writer) -> None:
        raise NotImplementedError

    def call(self, target: Any, options: Message, args: Any, kwargs: Any, on_entry: Any) -> Any:
        with self.framework.uncompiled(), tracing(on_entry):
            return self.plain[0](target, **options)(*args, **kwargs)

    @functools.cached_property
    def coverage(self) -> Coverage:
        found = Coverage()
        self.play(lambda f, options, *_: lambda *a, **k: self.call(f, options, a, k, found.enter))
        return found


class CapturedSubject(Subject):
    def __init__(self, framework: Any, request: Message, calls: list[Message]) -> None:
        super().__init__(framework, request)
        self.calls = calls

    def play(self, wrap: Wrap) -> None:
        for facts in self.calls:
            self.framework.play_captured(self.request, facts, wrap)

    def write_settings(self, writer: Writer) -> None:
        self.framework.write_settings(writer, self.request, self.calls[-1])


class CandidateSubject(Subject):
    def __init__(self, framework: Any, request: Message, program: Program) -> None:
        super().__init__(framework, request)
        self.program = program
        self.module = load(program.source, functools.partial(framework.stored, request["records"]))

    def play(self, wrap: Wrap) -> None:
        used = None if ".backward(" in text_of(self.program.run) else ()
        self.module.run(lambda target, **options: wrap(target, options, used), *self.plain[1:])

    def write_settings(self, writer: Writer) -> None:
        """Imports that are not needed go again."""
        writer.output = self.module.__file__
        for each in self.program.top:
            is_setting = isinstance(each, (ast.Assign, ast.Expr)) and not getattr(
                getattr(each, "targets", [None])[0], "id", ""
            )
            if isinstance(each, ast.Import):
                writer.imports.add(text_of(each))
            elif (
                not isinstance(each, IMPORTS)
                and is_setting
                and {n.id for n in loads_in(each)} <= self.program.imported
            ):
                writer.top.append(text_of(each))


class Part(NamedTuple):
    """The first call of a function; with a line, only the statement there."""

    place: Place
    line: int = 0


def around_statement(function: Any, line: int, variables: Iterable[str]) -> Any:
    """A function that takes the variables which the innermost statement at that line reads."""
    spanning = [each for each in nodes_in(function.body, ast.stmt) if each.lineno <= line <= each.end_lineno]
    if not spanning or isinstance(function, ast.Lambda):
        return function
    statement = spanning[-1]
    named = {name.id for name in nodes_in(statement, ast.Name)}
    parameters = ast.arguments(
        [], [ast.arg(each) for each in variables if each in named], None, [], [], None, []
    )
    results = stores_in(statement.targets) if isinstance(statement, ast.Assign) else []
    ending = ast.copy_location(statements(f"return {', '.join(results)}")[0], statement)
    return ast.copy_location(replaced(function, args=parameters, body=[statement, ending]), function)


class Extraction:
    """Of the whole of each call, or of a part."""

    def __init__(self, subject: Subject, part: Part | None, is_lean: bool, keeps_values: bool) -> None:
        self.subject, self.framework = subject, subject.framework
        self.place = part.place if part else None
        self.line = part.line if part else 0
        coverage = subject.coverage.within(part.place) if part else subject.coverage
        self.writer = Writer(self.framework, subject.request, coverage, is_lean, keeps_values)
        self.writer.definitions.suspect_lines = set(hinted_lines(subject.request))
        self.outputs: list[str] = []
        self.target = ""
        self.inputs: list[str] = []
        self.error: Exception | None = None

    def source(self) -> str | None:
        for function in self.subject.coverage.cached:
            function.cache_clear()
        self.subject.play(self.wrap)
        if self.error:
            raise self.error
        writer = self.writer
        code, writer.top = writer.top, []
        self.subject.write_settings(writer)
        results = self.outputs + (writer.results if self.subject.request["judges"] else [])
        body = [*self.framework.seeding(writer), *writer.body, f"return {', '.join(results)}"]
        run = f"def run({self.subject.harness.parameters}):\n" + re.sub("(?m)^", "    ", "\n".join(body))
        return tidied("\n".join((*sorted(writer.imports), *writer.top, *code, run))) if self.target else None

    def wrap(self, target: Any, options: Message, used: Any) -> Any:
        def whole(*args: Any, **kwargs: Any) -> Any:
            output = self.write_call(lambda: self.writer.expression(target), options, args, kwargs)
            result = self.subject.call(target, options, args, kwargs, lambda frame: None)
            self.write_results(output, result, used)
            return result

        def part(*args: Any, **kwargs: Any) -> Any:
            entered: list[Any] = []

            def on_entry(frame: types.FrameType) -> Any:
                if entered or place_of(frame.f_code) != self.place:
                    return None
                if self.line and frame.f_lineno != self.line:
                    return on_line
                entered.append(frame)
                with self.noting_error():
                    output = self.write_entry(frame, self.framework.options_for_part(options))
                    if self.line:
                        return self.outputs.append(output)
                    return functools.partial(self.on_event, output, None if used is None or used else ())

            def on_line(frame: types.FrameType, event: str, _: Any) -> Any:
                return on_entry(frame) if event == "line" else on_line

            return self.subject.call(target, options, args, kwargs, on_entry)

        return part if self.place else whole

    @contextlib.contextmanager
    def noting_error(self) -> Iterator[None]:
        """It must not reach the program, which might catch it."""
        try:
            yield
        except Exception as error:
            self.error = error

    def on_event(self, output: str, used: Any, frame: types.FrameType, event: str, result: Any) -> Any:
        if event == "return":
            with self.noting_error():
                self.write_results(output, result, used)
        return frame.f_trace

    def write_entry(self, frame: types.FrameType, options: Message) -> str:
        node, values = node_of(frame.f_code), dict(frame.f_locals)
        node = around_statement(node, self.line, values) if self.line else node
        names = [each.arg for each in parameters_of(node)]
        if not self.line and (self.subject.harness.needs_module or "__class__" in frame.f_code.co_freevars):
            suffix = "" if self.subject.harness.needs_module else f".{node.name}"
            args = [values[each.arg] for each in node.args.args[1:]] + list(
                values.get(getattr(node.args.vararg, "arg", ""), ())
            )
            kwargs = {each.arg: values[each.arg] for each in node.args.kwonlyargs}
            kwargs.update(values.get(getattr(node.args.kwarg, "arg", ""), {}))
            return self.write_call(
                lambda: self.writer.expression(values[names[0]]) + suffix, options, args, kwargs
            )
        if not self.target:
            self.inputs = [name for name in names if self.framework.can_be_argument(values[name])]
        define = functools.partial(self.writer.definitions.entry, frame, node, self.inputs)
        return self.write_call(define, options, [values[name] for name in self.inputs], {})

    def write_call(self, write_target: Callable[[], str], options: Message, args: Any, kwargs: Any) -> str:
        writer = self.writer
        contexts = self.framework.contexts(writer)
        with self.framework.unobserved():
            writer.write_changes()
            if not self.target:
                self.target = write_target()
                keywords = writer.arguments((), self.framework.chosen_options(options))
                writer.body.append(f"compiled = compile({self.target}, {keywords})")
            arguments = writer.arguments(args, kwargs)
            writer.finish_values()
        output = writer.fresh_name("output")
        opening = f"with {', '.join(contexts)}:\n    " if contexts else ""
        writer.body.append(f"{opening}{output} = compiled({arguments})")
        return output

    def write_results(self, output: str, result: Any, used: Any) -> None:
        self.outputs += self.framework.write_results(self.writer, output, result, used)


def extract(
    subject: Subject, part: Part | None, is_lean: bool = True, keeps_values: bool = False
) -> str | None:
    return Extraction(subject, part, is_lean, keeps_values).source()


def hinted_lines(request: Message) -> list[tuple[str, int]]:
    """Those that the error's traceback or the verdict names, innermost last."""
    quoted = [(path, int(line)) for path, line, _ in QUOTED_FRAME.findall(request["message"])]
    return [(each["file"], each["line"]) for each in request["lines"]] + quoted


def hinted_statements(subject: Subject) -> list[Part]:
    """Innermost first."""
    parts = []
    for path, line in reversed(hinted_lines(subject.request)):
        above = [
            each
            for each in subject.coverage.functions
            if os.path.abspath(each[0]) == path and each[1] <= line <= last_line_of(each)
        ]
        if above and owner_of_file(path) != "framework":
            parts.append(Part(max(above, key=lambda each: (not each[2].startswith("<"), each[1])), line))
    return list(dict.fromkeys(parts))


def inner_places(subject: Subject) -> list[Place]:
    """Those that do least come first, since they leave the smallest program."""
    functions = subject.coverage.functions
    is_function = re.compile(r"[^<].*|<lambda>").fullmatch
    return sorted(
        (each for each in functions if is_function(each[2]) and functions[each] > 1),
        key=functions.__getitem__,
    )


def starts(framework: Any, request: Message) -> Iterator[Edit]:
    """Programs that may show the job's failure: small ones first, and generated values before real ones."""
    calls = request["calls"]
    subject = CapturedSubject(framework, request, calls + calls[-1:] * request["repeats_last"])
    repeated = CapturedSubject(framework, request, calls[-1:] * REPEATED_CALLS)

    def start(*arguments: Any) -> Edit:
        return Edit("", functools.partial(extract, *arguments))

    lines = hinted_statements(subject)
    hinted = list(dict.fromkeys(Part(each.place) for each in lines))[:MOST_HINTS]
    # A wrong result may show only in a gradient, and export takes only modules.
    if not request["judges"] and not subject.harness.needs_module:
        yield from (start(subject, part) for part in lines[:1])
    for keeps_values in (False, True):
        yield from (start(subject, part, True, keeps_values) for part in (*hinted, None))
    yield start(repeated, None)
    yield from (start(subject, None, False, keeps_values) for keeps_values in (False, True))
    others = [Part(place) for place in inner_places(subject) if Part(place) not in hinted]
    yield from (start(subject, part, True, True) for part in others[:: -(len(others) // MOST_GUESSES + 1)])


def descend(framework: Any, request: Message, program: Program) -> Iterator[Edit]:
    """Compiles one of the functions that the target calls in its place."""
    subject = CandidateSubject(framework, request, program)
    keeps_values = bool(program.calls_of("stored")) or request["judges"]

    def smaller(place: Place | None) -> str | None:
        source = extract(subject, place and Part(place), True, keeps_values)
        if source is None:
            return None
        # A plain function can be given inputs in place of what it works out, and a module cannot.
        part = Program(source)
        is_plainer = part.target() and not program.target() and part.weight()[0] <= program.weight()[0]
        return source if is_plainer or part.weight() < program.weight() else None

    yield from (Edit("", functools.partial(smaller, place)) for place in (*inner_places(subject), None))
