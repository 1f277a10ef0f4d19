"""Compiles a captured call as the job did, or with one of the changes that bisect/layers/ tries."""

from __future__ import annotations

import functools
import importlib
import os
from typing import Any

import torch
from reprokit_record import Message, quoted_users_line
from torch.fx.passes.split_module import split_module
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map
from torch_calls import LoadedCall, never_compiling
from torch_probes import named_functions, seeming_compiled


def backend_of(options: Message) -> Any:
    if options["backend"] == "inductor":
        return torch._TorchCompileInductorWrapper(options["mode"], options["options"], options["dynamic"])
    return torch._dynamo.lookup_backend(options["backend"])


class FirstLinesOnly:
    """A backend that compiles the ops of the first `count` lines as the job did, and not the others."""

    def __init__(self, count: int, options: Message) -> None:
        self.count, self.options = count, options
        self.lines: list[Message | None] = []

    def is_compiled(self, node: Any) -> bool:
        line = quoted_users_line(node.meta.get("stack_trace") or "")
        if not self.lines or (line and line != self.lines[-1]):
            self.lines.append(line)
        return len(self.lines) <= self.count

    def __call__(self, graph: Any, inputs: list[Any], **_: Any) -> Any:
        ops = [node for node in graph.graph.nodes if node.op not in ("placeholder", "get_attr", "output")]
        parts = {node: 0 if self.is_compiled(node) else 1 for node in ops}
        if 0 not in parts.values():
            return graph
        split = split_module(graph, graph, lambda node: parts.get(node, 0), keep_original_order=True)
        given = dict(zip(split.graph.find_nodes(op="placeholder"), inputs))
        (call,) = split.graph.find_nodes(op="call_module", target="submod_0")
        first = split.submod_0
        (output,) = first.graph.find_nodes(op="output")
        # A backend wants a tuple, and split_module returns a lone value bare.
        is_bare = isinstance(output.args[0], torch.fx.Node)
        output.args = ((output.args[0],) if is_bare else output.args[0] or (),)
        first.recompile()
        compiled = backend_of(self.options)(first, [given[node] for node in call.args])
        del split.submod_0
        split.submod_0 = (lambda *args: compiled(*args)[0]) if is_bare else compiled
        return split.forward


class OneOpOnTheCpu(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__name__", "") != self.name:
            return function(*args, **(kwargs or {}))
        args, kwargs = tree_map(lambda x: x.cpu() if isinstance(x, torch.Tensor) else x, (args, kwargs or {}))
        return tree_map(
            lambda x: x.to("xla") if isinstance(x, torch.Tensor) else x, function(*args, **kwargs)
        )


class Compiler:
    """`how` is the site's. `change` has the edits of a Change in bisect/layers/verdict.h."""

    def __init__(self, how: Message, change: Message) -> None:
        self.how, self.change = how, change
        self.compiled: dict[int, tuple[Any, Any]] = {}
        self.splitter: FirstLinesOnly | None = None
        self.flex_rewriter: Any = None
        self.askers: list[Message] = []
        self.disabled: dict[Any, Any] = {}
        is_lazy = how["by"] == "lazy" or how.get("backend") == "openxla"
        self.lazy_device = "xla" if is_lazy and not change.get("on_cpu_only") else "cpu"
        # Before any backward pass, since autograd makes a queue only for the devices that it knows then.
        if is_lazy:
            importlib.import_module("torch_xla").device()

    def disable_functions(self) -> None:
        """After each load, which sets the functions of the script again."""
        wanted = [tuple(key) for key in self.change.get("disable", ())]
        for holder, name, code in named_functions() if wanted else ():
            member = vars(holder)[name]
            if (code.co_filename, code.co_firstlineno) in wanted and member not in self.disabled.values():
                if member not in self.disabled:
                    function = torch.compiler.disable(getattr(member, "__func__", member))
                    self.disabled[member] = (
                        staticmethod(function) if isinstance(member, staticmethod) else function
                    )
                setattr(holder, name, self.disabled[member])

    def function_for(self, call: LoadedCall) -> Any:
        self.disable_functions()
        if self.change.get("uncompiled") or self.how["by"] == "lazy":
            return functools.partial(self.run_uncompiled, call.target)
        key = id(getattr(call.target, "__self__", call.target))
        if key not in self.compiled:
            self.compiled[key] = (call.target, getattr(self, self.how["by"])(call))
        return self.compiled[key][1]

    def run_uncompiled(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        with never_compiling():
            if "seems_compiled" in self.change:
                with seeming_compiled(self.askers):
                    return target(*args, **kwargs)
            if "on_cpu" not in self.change:
                return target(*args, **kwargs)
            with OneOpOnTheCpu(self.change["on_cpu"]):
                return target(*args, **kwargs)

    def compile(self, call: LoadedCall) -> Any:
        options = {**call.options, **self.change.get("options", {})}
        if options["backend"] != call.options["backend"] or options["mode"] != call.options["mode"]:
            options.update(options=None, mode=self.change["options"].get("mode"))
        if "first_lines" in self.change:
            self.splitter = self.splitter or FirstLinesOnly(self.change["first_lines"], options)
            options = {"backend": self.splitter, "dynamic": options["dynamic"]}
        if "rewrite_flex" in self.change:
            rewriter = importlib.import_module("flex_rewrites").FlexRewriter
            self.flex_rewriter = self.flex_rewriter or rewriter(self.change, backend_of(options))
            options = {"backend": self.flex_rewriter, "dynamic": options["dynamic"]}
        return torch.compile(call.target, **options)

    def exported(self, call: LoadedCall) -> Any:
        options = {**call.options, **self.change.get("options", {})}
        options.pop("inductor_configs", None)
        return torch.export.export(call.target, **options)

    def export(self, call: LoadedCall) -> Any:
        return lambda *args, **kwargs: self.exported(call).module()(*args, **kwargs)

    def package(self, call: LoadedCall) -> Any:
        if self.change.get("only_exported"):
            return self.export(call)

        @functools.cache
        def loaded() -> Any:
            path, configs = os.path.abspath("model.pt2"), call.options["inductor_configs"]
            torch._inductor.aoti_compile_and_package(
                self.exported(call), package_path=path, inductor_configs=configs
            )
            return torch._inductor.aoti_load_package(path)

        def prepared(value: Any) -> Any:
            return value.contiguous() if self.change.get("contiguous") and torch.is_tensor(value) else value

        return lambda *args, **kwargs: loaded()(*tree_map(prepared, args), **tree_map(prepared, kwargs))
