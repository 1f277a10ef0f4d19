"""Looks inside an uncompiled run: for the user's functions, a faulty custom op, or the source of a NaN."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import linecache
import re
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from reprokit_judge import compare
from reprokit_record import Message, is_users_file, place, quoted_users_line, users_caller
from reprokit_snapshot import functions_in, is_users_module
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map
from torch_calls import LoadedCall, has_nan, never_compiling

BUILT_IN_OPS = ("aten", "prim", "prims", "profiler", "c10d", "_c10d_functional", "inductor", "streams")


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def named_functions() -> Iterator[tuple[Any, str, Any]]:
    """The holder, name and code of each of the user's functions that a decorator could be put on."""
    for module in filter(is_users_module, list(sys.modules.values())):
        classes = [
            c for c in vars(module).values() if isinstance(c, type) and c.__module__ == module.__name__
        ]
        for holder in (module, *classes):
            for name, member in list(vars(holder).items()):
                if inspect.isfunction(member) or isinstance(member, staticmethod):
                    code = list(functions_in(member))[-1].__code__ if any(functions_in(member)) else None
                    if code and code.co_filename == module.__file__:
                        yield holder, name, code


def called_functions(call: LoadedCall) -> list[Message]:
    """The user's functions that the call reaches, innermost first, without the one that it starts with."""
    depths: dict[tuple[str, int], int] = {}
    first_lines: dict[tuple[str, int], int] = {}

    def note(frame: Any, event: str, _: Any) -> Any:
        key = (frame.f_code.co_filename, frame.f_code.co_firstlineno)
        if event == "line":
            first_lines.setdefault(key, frame.f_lineno)
        elif key not in depths and is_users_file(key[0]):
            depths[key] = len(inspect.stack(0))
            return note
        return None

    sys.settrace(note)
    try:
        with never_compiling():
            call.run(call.target)
    finally:
        sys.settrace(None)
    found = []
    for holder, name, code in named_functions():
        key = (code.co_filename, code.co_firstlineno)
        if key in depths and key != next(iter(depths)):
            title = f"{holder.__name__}.{name}" if isinstance(holder, type) else name
            where = place(key[0], first_lines.get(key, key[1]), name)
            found.append({"name": title, "key": key, "where": where, "depth": depths[key]})
    return sorted(found, key=lambda function: -function["depth"])


@contextlib.contextmanager
def seeming_compiled(askers: list[Message]) -> Iterator[None]:
    """Only the user's own code is told that it is being compiled. `askers` gets the lines that ask."""

    def answer() -> bool:
        frame = sys._getframe(1)
        if is_users := is_users_file(frame.f_code.co_filename):
            askers.append(place(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name))
        return is_users

    modules = [torch.compiler, torch._dynamo, *filter(is_users_module, list(sys.modules.values()))]
    with contextlib.ExitStack() as patches:
        for module, name in itertools.product(modules, ("is_compiling", "is_dynamo_compiling")):
            if inspect.isfunction(asked := vars(module).get(name)) and asked.__module__.startswith("torch."):
                patches.enter_context(mock.patch.object(module, name, answer))
        yield


class Probe(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True
    found: Message | None = None


class CustomOpProbe(Probe):
    """Holds each custom op to what it has declared, which is all that a compiler knows of it."""

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self.found or not isinstance(op, torch._ops.OpOverload) or op.namespace in BUILT_IN_OPS:
            return op(*args, **kwargs)
        given = {**dict(zip((argument.name for argument in op._schema.arguments), args)), **kwargs}
        plain = {a.name: tensors_in(given.get(a.name)) for a in op._schema.arguments if not a.alias_info}
        before = tree_map(torch.clone, plain)
        result = op(*args, **kwargs)
        if broken := self.broken_promise(plain, before, result) or self.wrong_fake(op, args, kwargs, result):
            if where := self.definition_of(op, of_fake="register_fake" in broken["mend"]):
                self.found = {"op": op._schema.name, "where": where, **broken}
        return result

    @staticmethod
    def broken_promise(plain: Message, before: Message, result: Any) -> Message | None:
        returned = {tensor.untyped_storage().data_ptr() for tensor in tensors_in(result) if tensor.numel()}
        for name, tensors in plain.items():
            if any(((now != old) & (old == old)).any() for now, old in zip(tensors, before[name])):
                return {
                    "fault": "writes to an argument without declaring it",
                    "mend": f"Add '{name}' to mutates_args.",
                }
            if any(tensor.untyped_storage().data_ptr() in returned for tensor in tensors):
                return {
                    "fault": "returns one of its arguments, or a view of it",
                    "mend": f"Return a clone of '{name}'.",
                }
        return None

    @staticmethod
    def wrong_fake(op: Any, args: Any, kwargs: Any, result: Any) -> Message | None:
        mend = "Have its register_fake function return the shapes, dtypes and strides that the op returns."
        mode = FakeTensorMode(shape_env=ShapeEnv(), static_shapes=True, allow_fallback_kernels=False)
        args, kwargs = tree_map(
            lambda x: mode.from_tensor(x) if isinstance(x, torch.Tensor) else x, (args, kwargs)
        )
        try:
            with mode:
                fakes = tensors_in(op(*args, **kwargs))
        except Exception:
            return {"fault": "has no fake implementation that runs", "mend": mend, "only_raises": True}

        def described(tensor: Any) -> str:
            strides = [stride for size, stride in zip(tensor.shape, tensor.stride()) if size > 1]
            return f"{tensor.dtype} {list(tensor.shape)} with strides {strides}"

        for fake, real in zip(fakes, tensors_in(result)):
            if all(isinstance(size, int) for size in fake.shape) and described(fake) != described(real):
                return {"fault": f"returns {described(real)}, and its fake {described(fake)}", "mend": mend}
        return None

    @staticmethod
    def definition_of(op: Any, of_fake: bool) -> Message | None:
        """None for a library's op, which is not the user's to mend."""
        definition = getattr(torch._library.custom_ops, "OPDEFS", {}).get(op._schema.name)
        if definition is None:
            modules = filter(is_users_module, list(sys.modules.values()))
            sources = ("".join(linecache.getlines(module.__file__ or "")) for module in modules)
            return (
                users_caller()
                if any(re.search(rf"[\"']{op.namespace}(::|[\"'])", x) for x in sources)
                else None
            )
        for function in functions_in(of_fake and definition._abstract_fn or definition):
            if is_users_file(function.__code__.co_filename):
                return place(
                    function.__code__.co_filename, function.__code__.co_firstlineno, function.__name__
                )
        return None


class NanProbe(Probe):
    """Follows each NaN back to the op that made it, so that one which the program masks is not blamed."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[int, Message] = {}
        self.forward_infinities: set[int] = set()

    def is_spoilt(self, tensor: Any) -> bool:
        """An infinite gradient turns into a NaN a few ops later. A mask's infinity is meant."""
        if tensor.layout != torch.strided:
            return False
        is_gradient = torch._C._current_autograd_node() is not None and tensor.is_floating_point()
        is_new = tensor.untyped_storage().data_ptr() not in self.forward_infinities
        if not is_gradient and tensor.is_floating_point() and tensor.isinf().any():
            self.forward_infinities.add(tensor.untyped_storage().data_ptr())
        return has_nan(tensor) or (is_gradient and is_new and bool(tensor.isinf().any()))

    def origin_of(self, values: Any) -> Message | None:
        holders = sorted(filter(self.is_spoilt, tensors_in(values)), key=has_nan, reverse=True)
        return self.origins.get(holders[0].untyped_storage().data_ptr(), {}) if holders else None

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        origin = self.origin_of((args, kwargs))
        result = op(*args, **(kwargs or {}))
        for tensor in filter(self.is_spoilt, tensors_in(result)):
            self.origins[tensor.untyped_storage().data_ptr()] = self.here(op) if origin is None else origin
        return result

    @staticmethod
    def here(op: Any) -> Message:
        node = torch._C._current_autograd_node()
        if node is None:
            return {"op": str(op), "where": users_caller()}
        where = quoted_users_line("".join(node.metadata.get("traceback_", ())))
        return {"op": f"{op} in {node.name()}", "where": where}


class LazyOpProbe(TorchFunctionMode):  # type: ignore[misc]
    """Runs a program on the CPU, and each of its calls of PyTorch on torch_xla as well."""

    def __init__(self, stage: Any) -> None:
        super().__init__()
        self.stage = stage
        self.found: Message | None = None

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if self.found or not tensors_in((args, kwargs)) or name in ("__get__", "backward", "to", "cpu"):
            return function(*args, **kwargs)
        lazy = tree_map(lambda x: x.detach().to("xla") if isinstance(x, torch.Tensor) else x, (args, kwargs))
        drawn = torch.get_rng_state()
        result = function(*args, **kwargs)
        if not torch.equal(drawn, torch.get_rng_state()) or "empty" in name:
            return result
        is_built_in = any(hasattr(holder, name) for holder in (torch, torch.Tensor, torch.nn.functional))
        suspect = {"op": name, "built_in": is_built_in, "where": users_caller()}
        # A crash leaves only the stage to tell where it came.
        self.stage(suspect)
        try:
            with torch.no_grad():
                got = [tensor.cpu() for tensor in tensors_in(function(*lazy[0], **lazy[1]))]
            if any(
                compare(a, b.detach(), None).verdict == "mismatch" for a, b in zip(got, tensors_in(result))
            ):
                self.found = suspect
        except Exception:
            self.found = suspect
        return result
