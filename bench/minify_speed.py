"""Times `minify` of two reprokit binaries on the same dumps, taking turns.

Each folder of CASES holds one dump. Every run has its own temporary folder, and so its own framework caches.
They hold no kernel or graph of the dump's; unless --bare is given, they hold what any job that has compiled
something leaves there, such as Inductor's precompiled header.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36
SOME_JOB = "import torch; torch.compile(lambda x: x.erf())(torch.ones(3))"


class Run(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    ops: int
    input_bytes: int
    has_workaround: bool

    def __str__(self) -> str:
        return f"{self.wall_seconds:.1f} | {self.cpu_seconds:.1f} | {self.ops}, {self.input_bytes} B"


def cpu_seconds_of_descendants() -> float:
    """Waits for the orphans among them too."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime


def environment_in(folder: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != "TORCHINDUCTOR_CACHE_DIR"}
    return {**inherited, "TMPDIR": str(folder), "TRITON_CACHE_DIR": str(folder / "triton")}


def minify(binary: Path, dump: Path, python: str, folder: Path) -> Run:
    command = [str(binary), "minify", str(dump), "--python", python, "-o", str(folder / "repro"), "--json"]
    cpu_before, start = cpu_seconds_of_descendants(), time.monotonic()
    ended = subprocess.run(command, env=environment_in(folder), capture_output=True, text=True, check=False)
    seconds = time.monotonic() - start
    if ended.returncode:
        raise SystemExit(f"{binary} confirmed no repro of {dump}:\n{ended.stdout}{ended.stderr}")
    result = json.loads(ended.stdout)
    cpu_seconds = cpu_seconds_of_descendants() - cpu_before
    return Run(seconds, cpu_seconds, result["ops_after"], result["input_bytes"], bool(result["workaround"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--python", default="python3", help="the one that has the frameworks")
    parser.add_argument("--bare", action="store_true", help="start every run with empty caches")
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    binaries = [options.old.resolve(), options.new.resolve()]
    runs: list[list[Run]] = [[], []]
    print("| Case | Old: wall s | CPU s | Ops, inputs | New: wall s | CPU s | Ops, inputs |")
    with tempfile.TemporaryDirectory() as scratch:
        # The caches hold paths, so each copy goes to where the first was made.
        folder, seed = Path(scratch, "run"), Path(scratch, "seed")
        folder.mkdir()
        if not options.bare:
            subprocess.run([options.python, "-c", SOME_JOB], env=environment_in(folder), check=True)
        folder.rename(seed)
        for position, case in enumerate(sorted(filter(Path.is_dir, options.cases.resolve().iterdir()))):
            dump = next(path for path in sorted(case.iterdir()) if path.suffix in (".py", ".txt", ".hlo"))
            for which in (1, 0) if position % 2 else (0, 1):
                shutil.copytree(seed, folder)
                runs[which].append(minify(binaries[which], dump, options.python, folder))
                shutil.rmtree(folder)
            print(f"| {case.name} | {runs[0][-1]} | {runs[1][-1]} |", flush=True)
    wall, cpu, _, _, workarounds = zip(*([sum(column) for column in zip(*each)] for each in runs))
    print(f"| All | {wall[0]:.0f} | {cpu[0]:.0f} | | {wall[1]:.0f} | {cpu[1]:.0f} | |")
    print(f"New over old: {wall[1] / wall[0]:.2f} of the wall time, {cpu[1] / cpu[0]:.2f} of the CPU time.")
    print(f"Workarounds found: {workarounds[0]} and {workarounds[1]}.")


if __name__ == "__main__":
    main()
