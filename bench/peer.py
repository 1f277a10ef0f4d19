"""Runs one dump through Inductor or XLA for compare.py.

Prints a line when it is about to use the GPU, and goes on once it has read one. It prints another as soon as
the first result is there and then, with --steady, one line of JSON.
Unlike reprokit, this executes an FX dump: give it only dumps that you trust.
"""

import argparse
import json
import runpy
import statistics
import sys
import time
from pathlib import Path

READY, FIRST_RESULT = "ready", "first result"


def wait_for_turn() -> None:
    print(READY, flush=True)
    sys.stdin.readline()


def run_pytorch(dump: Path, eager: bool) -> dict[str, float]:
    import torch
    from torch._dynamo.repro.after_aot import run_repro
    from torch._inductor.compile_fx import compile_fx_inner
    from triton.testing import do_bench

    sys.argv = [str(dump)]
    script = runpy.run_path(str(dump))
    torch.set_grad_enabled(False)
    module, inputs = run_repro(script["mod"], script["load_args"], command="get_args", tracing_mode="real")
    compiled = (lambda arguments: module(*arguments)) if eager else compile_fx_inner(module, inputs)
    # The first call tunes Triton's kernels.
    wait_for_turn()

    def call() -> None:
        compiled(list(inputs))

    call()
    torch.cuda.synchronize()
    print(FIRST_RESULT, flush=True)

    # From here on, so that what autotuning allocated does not count.
    torch.cuda.reset_peak_memory_stats()
    call()
    peak = torch.cuda.max_memory_allocated()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return {"run_ms": do_bench(graph.replay, return_mode="median"), "peak_bytes": peak}


def run_xla(dump: Path, steady: bool) -> dict[str, float]:
    import jax
    import numpy as np
    from jax._src.lib import _jax, xla_client

    jax.config.update("jax_enable_x64", True)
    device = jax.devices()[0]
    proto = (
        getattr(xla_client, "hlo", _jax)
        .hlo_module_from_text(dump.read_text())
        .as_serialized_hlo_module_proto()
    )
    # Compiling tunes XLA's kernels.
    wait_for_turn()
    executable = device.client.compile_and_load(
        _jax.mlir.hlo_to_stablehlo(proto), _jax.DeviceList((device,)), xla_client.CompileOptions()
    )
    shapes = xla_client.XlaComputation(proto).program_shape().parameter_shapes()
    # Zeros cost the peer no time before its first result, but would flatter its steady state.
    jax.block_until_ready(
        executable.execute([jax.device_put(np.zeros(s.dimensions(), s.numpy_dtype())) for s in shapes])
    )
    print(FIRST_RESULT, flush=True)
    if not steady:
        return {}

    random = np.random.default_rng(0)
    inputs = []
    for shape in shapes:
        values = random.random(shape.dimensions(), np.float32)
        is_integer = shape.numpy_dtype().kind in "iub"
        inputs.append(
            jax.device_put(
                np.asarray(values * 1000 if is_integer else (values - 0.5) / 16).astype(shape.numpy_dtype())
            )
        )

    def milliseconds_per_run(runs: int = 10) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            results = executable.execute(inputs)
        jax.block_until_ready(results)
        return 1000 * (time.perf_counter() - start) / runs

    memory = executable.get_compiled_memory_stats()
    peak = (
        memory.argument_size_in_bytes
        + memory.output_size_in_bytes
        + memory.temp_size_in_bytes
        - memory.alias_size_in_bytes
    )
    return {"run_ms": statistics.median(milliseconds_per_run() for _ in range(7)), "peak_bytes": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--steady", action="store_true")
    parser.add_argument("--eager", action="store_true")
    options = parser.parse_args()
    is_fx = options.dump.suffix == ".py"
    print(
        json.dumps(
            run_pytorch(options.dump, options.eager) if is_fx else run_xla(options.dump, options.steady)
        )
    )


if __name__ == "__main__":
    main()
