"""PyTorch's part in reducing a program: how it is run, and its settings and calls as text."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from typing import Any

import torch
import torch_program_judge
import torch_replay
import torch_tensors
from program_objects import CannotWrite
from program_script import Harness
from program_values import (
    numpy_expression,
)
from program_writer import Writer
from reprokit_record import Message
from reprokit_torch_state import ATTENTION_KERNELS, current_modes, current_settings
from torch.utils._pytree import tree_leaves
from torch_calls import LoadedCall, never_compiling
from torch_modules import module_expression
from torch_tensors import is_lazy, tensor_expression

VERSION = torch_replay.VERSION
uncompiled = never_compiling
stored, spelled_out, other_values = (
    torch_tensors.stored,
    torch_tensors.spelled_out,
    torch_tensors.other_values,
)
copied, judge = torch_program_judge.copied, torch_program_judge.judge
DEFAULTS: Message = {}

EXPORTING = """
def export(module, **options):
    def call(*args, **kwargs):
        return torch.export.export(module, args, kwargs, **options).module()(*args, **kwargs)
    return call
"""
PACKAGING = """
import torch._inductor
def package(module, inductor_configs=None, **options):
    def call(*args, **kwargs):
        program = torch.export.export(module, args, kwargs, **options)
        path = torch._inductor.aoti_compile_and_package(program, inductor_configs=inductor_configs)
        return torch._inductor.aoti_load_package(path)(*args, **kwargs)
    return call
"""
# Autograd counts the devices at its first backward pass, which is the CPU's.
FETCHING = """
import torch_xla
torch_xla.device()
def fetched(results):
    return torch.utils._pytree.tree_map_only(torch.Tensor, torch.Tensor.cpu, results)
"""


def harness(request: Message) -> Harness:
    by, plain = request["how"]["by"], "lambda f, **_: f"
    # Uncompiled, flex attention and the like still call Dynamo, and may fail there in their own way.
    if request.get("fails_uncompiled"):
        plain = 'lambda f, **_: torch.compiler.set_stance("force_eager")(f)'
    comparison = (
        "torch.testing.assert_close(actual, expected, rtol={rtol:.2g}, atol={atol:.2g}, equal_nan=True)"
    )
    if is_lazy(request):
        compiled = f'{plain if by == "lazy" else "torch.compile"}, "xla"'
        return Harness(
            "import torch" + FETCHING,
            "compile, device",
            f'{plain}, "cpu"',
            compiled,
            "fetched({})",
            comparison,
        )
    helpers = "import torch" + {"export": EXPORTING, "package": PACKAGING}.get(by, "")
    return Harness(
        helpers,
        "compile",
        plain,
        "torch.compile" if by == "compile" else by,
        "{}",
        comparison,
        by != "compile",
    )


def warm_up(settings: Message, cache: str) -> None:
    """Dynamo imports much only once it compiles. With a GPU that would start CUDA, which no fork survives."""
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=f"{cache}/inductor", TRITON_CACHE_DIR=f"{cache}/triton")
    import torch._functorch.aot_autograd
    import torch.testing

    if not torch.cuda.is_available():
        backend = (
            "inductor" if settings["inductor"] and settings["backend"] in ("", "inductor") else "aot_eager"
        )
        with contextlib.suppress(Exception):
            # Autograd must not start before torch_xla's device does. In a build for CUDA it starts threads,
            # even without a GPU, and then refuses to run in a fork.
            trains = importlib.util.find_spec("torch_xla") is None and not torch.backends.cuda.is_built()
            torch.compile(torch.nn.ReLU(), backend=backend)(torch.ones(2, requires_grad=trains))
        torch._dynamo.reset()
    DEFAULTS.update(current_settings())


def method_names() -> set[str]:
    return {*dir(torch.Tensor), *dir(torch.nn.Linear(1, 1)), *dir(torch.autograd.Function)}


def play_captured(request: Message, facts: Message, wrap: Any) -> None:
    call = LoadedCall(facts)
    options = {**call.options, **request["options"]}
    if request["options"]:
        options.update(mode=None, options=None)
    call = call.without_dropout() if request["judges"] else call
    call.run(wrap(call.target, {k: v for k, v in options.items() if k not in ("args", "kwargs")}, call.used))


def chosen_options(options: Message) -> Message:
    is_default = {"fullgraph": False, "backend": "inductor", "mode": "default"}
    return {k: v for k, v in options.items() if v is not None and is_default.get(k) != v}


def options_for_part(options: Message) -> Message:
    return {k: v for k, v in options.items() if k != "dynamic_shapes"}


def can_be_argument(value: Any) -> bool:
    return True


def seeding(writer: Writer) -> list[str]:
    writer.module("torch")
    others = {"import random": "random.seed(0)", "import numpy as np": "np.random.seed(0)"}
    return [
        "torch.manual_seed(0)",
        *(
            text
            for name, text in others.items()
            if name in writer.imports and name.split()[-1] + "." in "".join(writer.top)
        ),
    ]


def write_settings(writer: Writer, request: Message, facts: Message) -> None:
    """Loading the snapshot has set them."""
    now = current_settings()
    for module, values in now["configs"].items():
        for name, value in values.items():
            # Flex attention, for one, sets some and then gives them their defaults again.
            default = getattr(sys.modules[module]._config[name], "default", ...)
            if (text := writer.literal(value)) and value != DEFAULTS["configs"].get(module, {}).get(
                name, default
            ):
                writer.import_all([module])
                writer.top.append(f"{module}.{name} = {text}")
    writer.top += [
        f"torch.backends.cuda.enable_{name}_sdp(False)"
        for name in ATTENTION_KERNELS
        if DEFAULTS["attention"][name] > now["attention"][name]
    ]
    if now["default_dtype"] != torch.float32:
        writer.top.append(f"torch.set_default_dtype({now['default_dtype']})")
    if now["deterministic"]:
        writer.top.append("torch.use_deterministic_algorithms(True, warn_only=True)")
    if now.get("precision", ["highest"])[0] != "highest":
        writer.top.append(f"torch.set_float32_matmul_precision({now['precision'][0]!r})")
    if facts["ranks"]:
        fake = "torch.testing._internal.distributed.fake_pg"
        writer.import_all([fake])
        rank, size = facts["ranks"]
        writer.top.append(
            f"torch.distributed.init_process_group('fake', rank={rank}, world_size={size}, "
            f"store={fake}.FakeStore())"
        )


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction(), torch._C._DisableFuncTorch():
        yield


def contexts(writer: Writer) -> list[str]:
    modes = current_modes()
    with unobserved():
        texts = list(map(writer.expression, modes["dispatch"]))
    texts += [f"torch.device({str(modes['device'])!r})"] * (modes["device"] is not None)
    texts += ["torch.inference_mode()"] if modes["inference"] else ["torch.no_grad()"] * (not modes["grad"])
    return texts + [f"torch.autocast({device!r}, {dtype})" for device, dtype in modes["autocast"].items()]


def literal(writer: Writer, value: Any) -> str | None:
    if isinstance(value, (torch.dtype, torch.layout, torch.memory_format)):
        return str(value)
    if isinstance(value, torch.device):
        return "device" if is_lazy(writer.request) else f"torch.device({value.type!r})"
    return f"torch.Size({list(value)})" if isinstance(value, torch.Size) else None


def expression(writer: Writer, value: Any) -> str | None:
    if type(value).__name__ in ("FakeTensor", "FunctionalTensor"):
        raise CannotWrite("the function is only traced, so its tensors have no values")
    if type(value) in (torch.Tensor, torch.nn.Parameter):
        return tensor_expression(writer, value)
    if isinstance(value, torch.nn.Module):
        return module_expression(writer, value)
    if isinstance(value, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        writer.definitions.add_custom_ops(f"torch.ops.{value}")
        return f"torch.ops.{value}"
    if isinstance(value, torch.Generator):
        return writer.assign("generator", f"torch.Generator({value.device.type!r}).manual_seed(0)", value)
    if type(value).__name__ == "ProcessGroup":
        return "torch.distributed.group.WORLD"
    if type(value).__name__ == "BlockMask":
        # Its tensors follow from its function.
        batch, heads = (size if size > 1 else None for size in value.shape[:2])
        arguments = writer.arguments(
            (value.mask_mod, batch, heads, *value.shape[2:], value.kv_indices.device.type)
        )
        make = writer.expression(torch.nn.attention.flex_attention.create_block_mask)
        writer.finish_values()
        return writer.assign("mask", f"{make}({arguments})", value)
    return numpy_expression(writer, value)


def paths_to_leaves(name: str, value: Any, depth: int = 6) -> Iterator[tuple[str, Any]]:
    """In the order of `leaves_of`."""
    if isinstance(value, (torch.Tensor, bool, int, float)):
        yield name, value
    elif depth and isinstance(value, (dict, tuple, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_to_leaves(f"{name}[{key!r}]", item, depth - 1)
    elif depth and hasattr(type(value), "__dataclass_fields__"):
        for field in value.__dataclass_fields__:
            yield from paths_to_leaves(f"{name}.{field}", getattr(value, field, None), depth - 1)


def write_results(writer: Writer, output: str, result: Any, used: Any) -> list[str]:
    """The backward pass, if the job made one. Returns the expressions for what the call gave."""
    leaves = list(paths_to_leaves(output, result))
    roots = [
        text
        for i, (text, x) in enumerate(leaves)
        if (used is None or i in used) and getattr(x, "requires_grad", False)
    ]
    cotangents = [f"torch.randn({root}.shape).to({root})" for root in roots]
    if len(roots) == 1:
        writer.body.append(f"{roots[0]}.backward({cotangents[0]})")
    elif roots:
        writer.body.append(f"torch.autograd.backward([{', '.join(roots)}], [{', '.join(cotangents)}])")
    for name, tensor, version in writer.watched:
        if tensor._version != version and tensor.requires_grad:
            # What the job had computed may be changed in place, and a leaf may not.
            writer.body[:] = [
                line + ".clone()" * (line.startswith(f"{name} = ") and line.endswith("_grad_()"))
                for line in writer.body
            ]
        if tensor._version != version and name not in writer.results:
            writer.results.append(name)
    is_plain = all(x is None or isinstance(x, (torch.Tensor, bool, int, float)) for x in tree_leaves(result))
    is_plain = is_plain and not hasattr(result, "__dataclass_fields__")
    return [output] if is_plain or not leaves else [text for text, _ in leaves]
