#!/usr/bin/env python3
"""Measures reprokit and its peers on a folder of dumps, with cold caches, and prints the ratios.

Each subfolder holds an fx_graph_runnable.py, whose peer is Inductor, or a before_optimizations.txt, whose
peer is XLA. Where Inductor fails, the peer is eager PyTorch. Run it with a Python that has both frameworks.
docs/performance.md explains the columns.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from peer import FIRST_RESULT, READY

PEERS = {"fx_graph_runnable.py": "Inductor", "before_optimizations.txt": "XLA"}
CACHE_VARIABLES = ("REPROKIT_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")
Figures = dict[str, float]


@dataclass
class Case:
    name: str
    peer: str
    ours: Figures
    theirs: Figures


@dataclass
class Column:
    title: str
    value: Callable[[Case], float]
    digits: int
    is_ratio: bool = False


OUR_FIRST_RESULT = Column("First result, s", lambda case: case.ours["first_s"], 2)
PEER_FIRST_RESULT = [
    Column("Peer, s", lambda case: case.theirs["first_s"], 1),
    Column("Times sooner", lambda case: case.theirs["first_s"] / case.ours["first_s"], 1, is_ratio=True),
]
GPU_COLUMNS = [
    Column("Checked, s", lambda case: case.ours["checked_s"], 1),
    Column("Run, ms", lambda case: case.ours["run_ms"], 3),
    Column("Peer, ms", lambda case: case.theirs["run_ms"], 3),
    Column("Time ratio", lambda case: case.ours["run_ms"] / case.theirs["run_ms"], 2, is_ratio=True),
    Column(
        "Memory ratio", lambda case: case.ours["peak_bytes"] / case.theirs["peak_bytes"], 2, is_ratio=True
    ),
]


@contextmanager
def cold_environment(target: str) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: f"{folder}/{name}" for name in CACHE_VARIABLES}
        yield {**os.environ, **caches, "JAX_PLATFORMS": target, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


def run_cold(command: list[str], target: str) -> tuple[float, str]:
    """The seconds until the process has ended, and its output."""
    with cold_environment(target) as environment:
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds, done.stdout


def measure_ours(binary: str, dump: Path, target: str) -> Figures:
    command = [binary, "compile", str(dump), "--target", target, "--json"]
    checked_s, checked = run_cold(command, target)
    if json.loads(checked)["verdict"] != "match":
        sys.exit(f"the check of {dump} shows nothing")
    if target == "cpu":
        return {"first_s": checked_s}
    first_s, _ = run_cold([*command, "--no-check"], target)
    report = json.loads(run_cold([*command, "--no-check", "--bench"], target)[1])
    return {
        "first_s": first_s,
        "checked_s": checked_s,
        "run_ms": report["run_ms"],
        "peak_bytes": report["peak_bytes"],
    }


class Peer:
    """A run of peer.py. It starts at once, and leaves the GPU alone until it is measured."""

    def __init__(self, dump: Path, target: str, stack: ExitStack, eager: bool = False) -> None:
        flags = ["--steady"] * (target == "cuda") + ["--eager"] * eager
        self.errors = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self.start = time.perf_counter()
        self.process = subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("peer.py")), str(dump), *flags],
            env=stack.enter_context(cold_environment(target)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
        )
        stack.callback(self.process.kill)

    def wait_for(self, wanted: str) -> bool:
        return any(line.strip() == wanted for line in self.process.stdout or [])

    def measure(self) -> Figures | None:
        if self.process.stdin:
            self.process.stdin.close()
        self.wait_for(FIRST_RESULT)
        first_s = time.perf_counter() - self.start
        lines = [line for line in self.process.stdout or [] if line.startswith("{")]
        return {"first_s": first_s, **json.loads(lines[-1])} if self.process.wait() == 0 else None


def measure_peer(dump: Path, target: str, stack: ExitStack, started: Peer | None) -> tuple[str, Figures]:
    if target == "cpu" and dump.suffix == ".py":
        return PEERS[dump.name], {"first_s": run_cold([sys.executable, str(dump)], target)[0]}
    name, peer = PEERS[dump.name], started or Peer(dump, target, stack)
    figures = peer.measure()
    if figures is None and dump.suffix == ".py":
        name, peer = "eager", Peer(dump, target, stack, eager=True)
        figures = peer.measure()
    if figures is None:
        peer.errors.seek(0)
        sys.exit(f"the peer failed on {dump}:\n{peer.errors.read()[-2000:]}")
    return name, figures


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_mean(label: str, cases: list[Case], columns: list[Column]) -> None:
    means = [
        f"{statistics.geometric_mean(map(column.value, cases)):.{column.digits}f}" if column.is_ratio else ""
        for column in columns
    ]
    print_row(["Geometric mean", label, *means])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", default="build/reprokit")
    parser.add_argument("--target", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--only", default="", help="a regular expression on the subfolders' names")
    parser.add_argument(
        "--together", action="store_true", help="the peers compile side by side, and their waits are left out"
    )
    options = parser.parse_args()
    dumps = [
        dump
        for dump in sorted(options.folder.glob("*/*"))
        if dump.name in PEERS and re.search(options.only, dump.parent.name)
    ]
    if not dumps:
        sys.exit(f"no dump in the subfolders of {options.folder}")

    columns = [OUR_FIRST_RESULT] + ([] if options.together else PEER_FIRST_RESULT)
    columns += GPU_COLUMNS if options.target == "cuda" else []
    print_row(["Case", "Peer", *(column.title for column in columns)])
    print_row(["---", "---", *("---:" for _ in columns)])
    cases = []
    with ExitStack() as stack:
        started = {dump: Peer(dump, options.target, stack) for dump in dumps if options.together}
        for waiting in started.values():
            waiting.wait_for(READY)
        for dump in dumps:
            name, theirs = measure_peer(dump, options.target, stack, started.get(dump))
            case = Case(dump.parent.name, name, measure_ours(options.binary, dump, options.target), theirs)
            print_row([case.name, name, *(f"{column.value(case):.{column.digits}f}" for column in columns)])
            cases.append(case)
    for peer in sorted({case.peer for case in cases}):
        print_mean(peer, [case for case in cases if case.peer == peer], columns)
    print_mean("all", cases, columns)


if __name__ == "__main__":
    main()
