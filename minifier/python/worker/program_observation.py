"""What an uncompiled run shows of a program: the lines that run, and the functions that are entered."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import linecache
import os
import re
import sys
import sysconfig
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from program_syntax import nodes_in, parameters_of

FRAMEWORKS = ("torch", "torch_xla", "torchgen", "functorch", "triton", "jax", "jaxlib", "numpy", "ml_dtypes")
# A repro may import these, since a maintainer can install them. Any other package may be the user's own.
PUBLIC_PACKAGES = (
    *("transformers", "diffusers", "timm", "torchvision", "torchaudio", "torchao", "peft", "einops", "scipy"),
    *("flax", "optax", "equinox", "haiku", "chex", "vllm", "liger_kernel", "flash_attn", "xformers"),
    *(
        "huggingface_hub",
        "accelerate",
        "safetensors",
        "kernels",
        "lightning",
        "pytorch_lightning",
        "jaxtyping",
    ),
)
PACKAGE = re.compile(r"/(?:site|dist)-packages/([^/.]+)")
# A function's file, first line and name, which stay the same when its code is loaded again.
Place = tuple[str, int, str]


def place_of(code: CodeType) -> Place:
    return code.co_filename, code.co_firstlineno, code.co_name


def place_of_node(path: str, function: Any) -> Place:
    first = min(each.lineno for each in (function, *getattr(function, "decorator_list", ())))
    return path, first, getattr(function, "name", "<lambda>")


@functools.cache
def owner_of_file(path: str) -> str:
    """ "framework" (also for Python's own and for ours), "package" or "user"."""
    package = PACKAGE.search(path)
    homes = (home for name in FRAMEWORKS for home in getattr(sys.modules.get(name), "__path__", ()))
    if path.startswith(tuple(home + os.sep for home in homes)) or not linecache.getlines(path):
        return "framework"
    if package:
        is_frameworks = package[1] in (*FRAMEWORKS, "typing_extensions", "opt_einsum", "sympy")
        return "framework" if is_frameworks else "package" if package[1] in PUBLIC_PACKAGES else "user"
    is_pythons = os.path.realpath(path).startswith(os.path.realpath(sysconfig.get_path("stdlib")))
    return "framework" if is_pythons or os.path.basename(path).startswith(("reprokit_", "<")) else "user"


@functools.cache
def tree_of(path: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(path)))


def last_line_of(place: Place) -> int:
    """A module, a class's body and a comprehension count as going on to the end of their file."""
    functions = nodes_in(tree_of(place[0]), (ast.FunctionDef, ast.Lambda))
    ends = (each.end_lineno for each in functions if place_of_node(place[0], each) == place)
    return max(ends, default=sys.maxsize)


def node_of(code: CodeType) -> Any:
    """The `def` or `lambda` that it was compiled from, or None."""

    def is_it(node: Any) -> bool:
        names = {each.arg for each in parameters_of(node)}
        is_there = place_of_node(code.co_filename, node) == place_of(code)
        return is_there and names <= {*code.co_varnames, *code.co_cellvars}

    def differences(node: Any) -> int:
        """Among several lambdas on one line."""
        words = {getattr(each, "id", None) or each.attr for each in nodes_in(node, (ast.Name, ast.Attribute))}
        values = {each.value for each in nodes_in(node, ast.Constant)}
        return len(words ^ {*code.co_names, *code.co_varnames, *code.co_freevars}) + len(
            values - {*code.co_consts}
        )

    if owner_of_file(code.co_filename) == "framework":
        return None
    return min(filter(is_it, functions_in_file(code.co_filename)), key=differences, default=None)


@functools.cache
def functions_in_file(path: str) -> list[Any]:
    return nodes_in(tree_of(path), (ast.FunctionDef, ast.Lambda))


@contextlib.contextmanager
def tracing(on_entry: Callable[[FrameType], Any]) -> Iterator[None]:
    """`on_entry` gets each frame that is not a framework's, and may return a tracer for it."""

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        return None if owner_of_file(frame.f_code.co_filename) == "framework" else on_entry(frame)

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


@dataclasses.dataclass
class Call:
    code: CodeType
    lines: set[tuple[str, int]] = dataclasses.field(default_factory=set)
    # In the log, behind the last call that it made.
    end: int = 0


class Coverage:
    def __init__(self) -> None:
        # In the order of their first calls, each with the number of lines that ran within that call.
        self.functions: dict[Place, int] = {}
        self.calls: Counter[Place] = Counter()
        self.lines: set[tuple[str, int]] = set()
        # The attributes and strings that those functions name.
        self.names: set[str] = set()
        # Each call in the order of its start, so that those within it follow it directly.
        self.log: list[Call] = []
        self.steps = 0
        # Functions under `lru_cache`, which another run would not enter.
        self.cached: list[Any] = []

    def add(self, code: CodeType) -> None:
        self.calls[place_of(code)] += 1
        if place_of(code) not in self.functions:
            self.functions[place_of(code)] = 0
            self.names.update(code.co_names, (each for each in code.co_consts if isinstance(each, str)))

    def enter(self, frame: FrameType) -> Any:
        call, start = Call(frame.f_code), self.steps
        self.add(call.code)
        self.log.append(call)
        is_first = self.calls[place_of(call.code)] == 1
        if is_first and hasattr(type(wrapper := frame.f_globals.get(call.code.co_name)), "cache_clear"):
            self.cached.append(wrapper)

        def note(frame: FrameType, event: str, _: Any) -> Any:
            self.steps += 1
            call.lines.add((call.code.co_filename, frame.f_lineno))
            call.end = len(self.log)
            self.lines.add((call.code.co_filename, frame.f_lineno))
            if is_first:
                self.functions[place_of(call.code)] = self.steps - start
            return note

        return note

    def within(self, place: Place) -> Coverage:
        """Of the calls of one function. That function's own count only where it calls itself."""
        part, end = Coverage(), 0
        for position, call in enumerate(self.log):
            if position >= end and place_of(call.code) == place:
                end = call.end
                part.calls[place] -= 1
            if position < end:
                part.add(call.code)
                part.lines |= call.lines
        return part

    def has_run(self, path: str, node: Any) -> bool:
        return any((path, line) in self.lines for line in range(node.lineno, node.end_lineno + 1))

    def has_entered(self, path: str, function: Any) -> bool:
        return place_of_node(path, function) in self.functions
