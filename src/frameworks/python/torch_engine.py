"""Serves requests about a PyTorch program: a script that defines Repro, make_inputs and compile_graph."""

from __future__ import annotations

import ast
import contextlib
import ctypes
import gc
import importlib
import linecache
import os
import traceback
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
import torch._inductor.compile_fx
import torch._inductor.inductor_prims
from cpp_builds import Builds
from flex_tables import checking_tables
from graph_kernels import Kernels, listing_launches
from inductor_shortcuts import ReachedBuild, prepare_inductor, watching_build
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch_judge import judge
from torch_parts import run, with_inductor

Message = dict[str, Any]
Frame = tuple[Message, list[bytes]]
Stage = Callable[[str], None]

# With Python's own 700, the collector takes much of the time of compiling a large graph.
ALLOCATIONS_PER_COLLECTION = 10_000
MOST_IDLE_GPU_BYTES = 2 << 30
MOST_REMEMBERED_BYTES = 1 << 28


def type_of(value: Any) -> Message:
    if torch.is_tensor(value) and value.layout == torch.strided:
        return {
            "kind": "tensor",
            "dtype": str(value.dtype).removeprefix("torch."),
            "shape": list(value.shape),
            "strides": list(value.stride()),
            "device": str(value.device),
        }
    if isinstance(value, (tuple, list)):
        return {"kind": "tuple", "elements": [type_of(element) for element in value]}
    if isinstance(value, (bool, int, float)):
        return {"kind": type(value).__name__, "value": float(value)}
    return {"kind": "none" if value is None else "unknown"}


def bytes_of(tensor: torch.Tensor) -> bytes:
    dense = torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor)
    return ctypes.string_at(dense.data_ptr(), dense.nbytes) if dense.nbytes else b""


def statistics_of(tensor: torch.Tensor) -> list[float]:
    """The lowest, the highest, the mean and the standard deviation of the finite elements."""
    values = (tensor.real if tensor.is_complex() else tensor).float()
    values = values[values.isfinite()]
    if not values.numel():
        return [0.0] * 4
    return [float(x) for x in (values.min(), values.max(), values.mean(), values.std(correction=0))]


def remembering(generate: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """A check makes its inputs up to nine times, and copying them is far cheaper."""
    known: dict[str, torch.Tensor] = {}
    kept_bytes = 0

    def generate_once(*args: Any, **kwargs: Any) -> torch.Tensor:
        nonlocal kept_bytes
        key = repr((args, kwargs))
        if key not in known:
            values = generate(*args, **kwargs)
            if kept_bytes + values.nbytes > MOST_REMEMBERED_BYTES:
                return values
            known[key], kept_bytes = values, kept_bytes + values.nbytes
        return known[key].clone()

    return generate_once


def load(source: str, blobs: list[bytes], observe: Callable[[str, Any], None] | None = None) -> Message:
    """Runs the script's definitions. `observe` will see each value that Repro.forward assigns."""
    tree = ast.parse(source)
    if observe:
        module = next(s for s in tree.body if isinstance(s, ast.ClassDef) and s.name == "Repro")
        forward = next(s for s in module.body if isinstance(s, ast.FunctionDef) and s.name == "forward")
        statements, forward.body = forward.body, []
        for statement in statements:
            forward.body.append(statement)
            targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
            frees_memory = isinstance(getattr(statement, "value", None), ast.Constant)
            if isinstance(targets[0], ast.Name) and not frees_memory:
                forward.body += ast.parse(f"OBSERVE({targets[0].id!r}, {targets[0].id})").body
    namespace: Message = {"__name__": "repro", "BLOBS": blobs, "OBSERVE": observe}
    # Triton reads a kernel's source from its file.
    if "@triton.jit" in source:
        linecache.cache["<repro>"] = (len(source), None, source.splitlines(keepends=True), "<repro>")
    exec(compile(tree, "<repro>", "exec"), namespace)
    return namespace


@contextlib.contextmanager
def applied(settings: list[list[str]]) -> Iterator[list[str]]:
    """Yields the names of those that this PyTorch does not have."""
    unknown = []
    with contextlib.ExitStack() as restore:
        for name, statement in settings:
            try:
                if name:
                    owner, _, member = name.rpartition(".")
                    holder = eval(owner)
                    restore.callback(setattr, holder, member, getattr(holder, member))
                exec(statement, {"torch": torch})
            except (AttributeError, NameError):
                unknown.append(name)
        yield unknown


def describe(request: Message, blobs: list[bytes], stage: Stage) -> Frame:
    """The type of every node, and a sample of the values of those asked for."""
    types: Message = {}
    samples: Message = {}
    data: list[bytes] = []
    wanted = set(request["sample"])

    def observe(name: str, value: Any) -> None:
        types[name] = type_of(value)
        if name in wanted and types[name]["kind"] == "tensor":
            samples[name] = {"statistics": statistics_of(value)}
            if value.nbytes <= request["sample_bytes"]:
                samples[name]["blob"] = len(data)
                data.append(bytes_of(value))

    stage("eager")
    run_eagerly(load(request["source"], blobs, observe), stage)
    return {"types": types, "samples": samples}, data


def obstacle_in(error: Exception, request: Message) -> str:
    """If the error comes from how we hand the graph over, which is no fault of Inductor's."""
    frames = traceback.extract_tb(error.__traceback__)
    functions = {frame.name for frame in frames}
    if "with_inductor" in functions and "compile_fx_inner" not in functions:
        return "make_fx cannot trace it, so try --backend dynamo:inductor"
    if "with_inductor" in functions and "should be handled by decomposition" in str(error):
        return "its ops have not been decomposed, so try --backend dynamo:inductor"
    errors = torch._dynamo.exc
    is_dynamos = isinstance(error, errors.TorchDynamoException) or any(
        frame.filename.endswith("_dynamo/convert_frame.py") for frame in frames
    )
    # These two come from the backend, and from an op's rule for shapes.
    is_passed_on = hasattr(error, "inner_exception") or isinstance(error, errors.TorchRuntimeError)
    if request["only_passes_dynamo"] and is_dynamos and not is_passed_on:
        return "Dynamo cannot trace it a second time, so give the job's command to `reprokit report`"
    return ""


def run_compiled(program: Message, request: Message, stage: Stage) -> list[Any]:
    def on_build() -> None:
        if request.get("until_build"):
            raise ReachedBuild
        stage("build")

    stage("compile")
    torch._dynamo.reset()
    torch.manual_seed(0)
    try:
        with watching_build(on_build):
            compiled = program["compile_graph"]()
        stage("run")
        torch.manual_seed(0)
        results: list[Any] = run(compiled, program["make_inputs"]())
    except ReachedBuild:
        return []
    except Exception as error:
        if not (obstacle := obstacle_in(error, request)):
            raise
        stage("eager")
        raise NotImplementedError(f"{obstacle} ({error})") from None
    return results


def run_eagerly(program: Message, stage: Stage) -> list[Any]:
    stage("eager")
    torch.manual_seed(0)
    with checking_tables(), Kernels.checking_operands():
        results: list[Any] = run(program["Repro"](), program["make_inputs"]())
    return results


def check(request: Message, blobs: list[bytes], stage: Stage) -> Frame:
    """Runs the program eagerly and compiled, and lists the results that are wrong."""
    stage("eager")
    program = load(request["source"], blobs)
    if "random_floats" in program:
        program["random_floats"] = remembering(program["random_floats"])
    eager = run_eagerly(program, stage)
    compiled = run_compiled(program, request, stage)
    if not request["judge"]:
        return {"wrong": []}, []
    stage("judge")
    torch.manual_seed(0)
    wrong = judge(compiled, eager, program["Repro"](), program["make_inputs"])
    return {"wrong": [{"result": i, **comparison._asdict()} for i, comparison in wrong]}, []


def execute(request: Message, blobs: list[bytes], stage: Stage) -> Frame:
    """The tensors that one run gives, each with a blob."""
    stage("eager")
    program = load(request["source"], blobs)
    if request["compiled"] and "flex_attention" in request["source"]:
        run_eagerly(program, stage)
    results = run_compiled(program, request, stage) if request["compiled"] else run_eagerly(program, stage)
    data = [bytes_of(x) if torch.is_tensor(x) else b"" for x in results]
    return {"results": [type_of(x) for x in results]}, data


def list_launches(request: Message, blobs: list[bytes], stage: Stage) -> Frame:
    stage("eager")
    with listing_launches(type_of) as launches:
        run_eagerly(load(request["source"], blobs), stage)
    return {"launches": launches}, []


def go_through_graph_cache() -> None:
    """Called directly, Inductor finds no shape environment, and so skips the cache that a job reads."""
    module, cache = torch._inductor.compile_fx, torch._inductor.codecache.FxGraphCache
    compile_fx_inner, find_shapes = module.compile_fx_inner, cache._get_shape_env

    def compile_with_cache(graph: Any, inputs: Any, **options: Any) -> Any:
        shapes = torch._inductor.utils.shape_env_from_inputs(inputs) or ShapeEnv()
        with mock.patch.object(cache, "_get_shape_env", lambda: find_shapes() or shapes):
            return compile_fx_inner(graph, inputs, **options)

    # A job's inputs are fake at this point. The key would otherwise list every element of ours.
    pickler = torch._inductor.codecache.FxGraphCachePickler
    pickler._reduce_tensor = pickler._reduce_fake_tensor
    module.compile_fx_inner = compile_with_cache


def give_back_gpu_memory() -> None:
    """The child may now sit idle, while another worker or a fresh process needs the GPU."""
    with contextlib.suppress(RuntimeError):
        if torch.cuda.is_initialized() and torch.cuda.memory_reserved() > MOST_IDLE_GPU_BYTES:
            gc.collect()
            torch.cuda.empty_cache()


def compile_something(device: str) -> None:
    inputs = [torch.ones(2, device=device)]
    with torch.no_grad():
        with_inductor(lambda x: (x + 1,), inputs)(*inputs)


class Engine:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.version = f"PyTorch {torch.__version__}"
        self.setup: Message = {}

    def warm_up(self, setup: Message) -> None:
        """Does once what each child would otherwise do again."""
        self.setup = setup
        for name in ("_dynamo.config", "_functorch.config", "fx.experimental._config", "compiler.config"):
            with contextlib.suppress(ImportError):
                importlib.import_module(f"torch.{name}")
        if setup["device"] == "cuda" or setup["inductor"]:
            prepare_inductor(setup["device"])
        # A library that the user imports may be what makes every compilation crash.
        if setup["inductor"] and setup["device"] != "cuda" and not setup["imports"] and not setup["fresh"]:
            # Too small to start OpenMP's threads, which would not survive a fork.
            with contextlib.suppress(Exception):
                compile_something("cpu")
        if setup["fresh"]:
            with contextlib.suppress(AttributeError):
                go_through_graph_cache()
        gc.set_threshold(ALLOCATIONS_PER_COLLECTION)

    def steps_of_child(self) -> list[Callable[[], Any]]:
        """The warm-up on a GPU, which no fork can inherit."""
        if self.setup["device"] != "cuda" or not self.setup["inductor"] or self.setup["imports"]:
            return []
        return [
            lambda: self.choose_caches(in_batches=False),
            lambda: torch.conv2d(*torch.ones(2, 1, 1, 1, 1, device="cuda")),
            lambda: compile_something("cuda"),
        ]

    def choose_caches(self, in_batches: bool) -> None:
        Builds.in_batches = in_batches
        # The warm-up's probes belong in PyTorch's own cache; the kernels of hundreds of candidates do not.
        kernels = "batched" if Builds.in_batches else "inductor"
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(self.folder, kernels)
        os.environ["TRITON_CACHE_DIR"] = os.path.join(self.folder, "triton")

    def serve(self, request: Message, blobs: list[bytes], stage: Stage) -> Frame:
        self.choose_caches(request.get("in_batches", False))
        with torch.no_grad(), applied(request["settings"]) as unknown:
            if request["action"] == "inspect":
                backends = torch._dynamo.list_backends(exclude_tags=())
                return {"unknown": unknown, "cuda": torch.cuda.is_available(), "backends": backends}, []
            Kernels.allowed_operands = request.get("kernel_operands")
            actions = {"describe": describe, "check": check, "execute": execute, "launches": list_launches}
            try:
                reply, data = actions[request["action"]](request, blobs, stage)
            finally:
                give_back_gpu_memory()
            return {**reply, "on_gpu": request["device"] == "cuda"}, data

    @staticmethod
    def may_reuse_child(request: Message, reply: Message) -> bool:
        """On the CPU, until something fails or is built. A new child costs a second on CUDA, so there one is
        kept until a kernel may have done harm."""
        if reply.keys() & {"signal", "exit", "timeout"}:
            return False
        if request["device"] != "cuda":
            return "exception" not in reply and reply["stage"] in ("start", "eager", "compile")
        if "exception" in reply:
            return bool(
                reply["stage"] in ("compile", "build") and "CUDA" not in reply["exception"]["message"]
            )
        return True
