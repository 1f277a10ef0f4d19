"""Trains a model on a GPU, bare and under `reprokit report`, and compares the two runs.

Usage: recording_cost.py REPROKIT [gpt2|filling]

The model has GPT-2's size, or as many layers as fill the GPU.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

STEPS, BATCH, LENGTH, WIDTH, HEADS, LAYERS, VOCABULARY = 200, 16, 1024, 768, 12, 12, 50304
FILLING_STEPS, FILLING_WIDTH, SPARE_BYTES = 20, 16384, 1 << 30


def build_model() -> Any:
    import torch
    from torch import nn

    class Block(nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
            self.merge = nn.Linear(WIDTH, WIDTH)
            self.mix = nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
            )

        def forward(self, x: Any) -> Any:
            q, k, v = self.attend(x).view(BATCH, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            attended = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + self.merge(attended.transpose(1, 2).flatten(2))
            return x + self.mix(x)

    torch.manual_seed(0)
    blocks = [Block() for _ in range(LAYERS)]
    return nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH), *blocks, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY)
    ).cuda()


def gpt2_job() -> tuple[Any, Callable[[], Any], int]:
    """The optimizer, what computes a step's loss, and the number of steps."""
    import torch

    model = build_model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)

    @torch.compile  # type: ignore[misc]
    def loss_of(tokens: Any) -> Any:
        with torch.autocast("cuda", torch.bfloat16):
            return torch.nn.functional.cross_entropy(
                model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten()
            )

    return optimizer, lambda: loss_of(torch.randint(1000, (BATCH, LENGTH + 1), device="cuda")), STEPS


def filling_job() -> tuple[Any, Callable[[], Any], int]:
    import torch

    torch.manual_seed(0)
    kind = {"device": "cuda", "dtype": torch.bfloat16}
    weight_and_gradient_bytes = 2 * 2 * FILLING_WIDTH**2
    count = (torch.cuda.mem_get_info()[0] - SPARE_BYTES) // weight_and_gradient_bytes
    layers = torch.nn.ModuleList(torch.nn.Linear(FILLING_WIDTH, FILLING_WIDTH, **kind) for _ in range(count))

    @torch.compile  # type: ignore[misc]
    def loss_of(x: Any) -> Any:
        for layer in layers:
            x = x + layer(x).tanh()
        return x.float().square().mean()

    optimizer = torch.optim.SGD(layers.parameters(), lr=1e-3)
    return optimizer, lambda: loss_of(torch.randn(64, FILLING_WIDTH, **kind)), FILLING_STEPS


JOBS = {"gpt2": gpt2_job, "filling": filling_job}


def train(job: str, path: str) -> None:
    import torch

    # Otherwise two bare runs would differ as well.
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    optimizer, next_loss, steps = JOBS[job]()
    losses, starts = [], []
    for _ in range(steps):
        starts.append(time.time())
        loss = next_loss()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
    hexes = [loss.item().hex() for loss in losses]
    with open(path, "w") as file:
        facts = {"end": time.time(), "second_step": starts[1], "bytes": torch.cuda.max_memory_allocated()}
        free, total = torch.cuda.mem_get_info()
        json.dump({**facts, "share": 1 - free / total, "losses": hexes}, file)


def measure(job: str, prefix: list[str]) -> dict[str, Any]:
    """With cold compiler caches."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"TORCHINDUCTOR_CACHE_DIR": folder + "/cache", "TRITON_CACHE_DIR": folder + "/triton"}
        environment = {**os.environ, **caches, "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
        start = time.time()
        command = [*prefix, sys.executable, os.path.abspath(__file__), "--train", job, "run.json"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        with open(folder + "/run.json") as file:
            run: dict[str, Any] = json.load(file)
    seconds = {
        "whole": run["end"] - start,
        "steps": run["end"] - run["second_step"],
        "after": time.time() - run["end"],
    }
    return {**run, **seconds}


def main() -> None:
    if sys.argv[1] == "--train":
        return train(sys.argv[2], sys.argv[3])
    job = sys.argv[2] if len(sys.argv) > 2 else "gpt2"
    subprocess.run([sys.executable, "-c", "import torch._inductor.compile_fx, triton"], check=True)
    bare = measure(job, [])
    recorded = measure(job, [os.path.abspath(sys.argv[1]), "report", "--no-repro", "--"])
    print("| | Bare | Recorded | Ratio |\n|---|---:|---:|---:|")
    for title, key, unit in (
        ("Whole job, s", "whole", 1),
        ("After the first step, s", "steps", 1),
        ("GPU memory, GB", "bytes", 1e9),
        ("The GPU's memory in use, %", "share", 0.01),
    ):
        without, within = bare[key] / unit, recorded[key] / unit
        print(f"| {title} | {without:.1f} | {within:.1f} | {within / without:.2f} |")
    print(f"Losses are {'equal' if bare['losses'] == recorded['losses'] else 'NOT equal'}, bit for bit.")
    print(f"The report came {recorded['after']:.0f} s after the job's end.")


if __name__ == "__main__":
    main()
