"""Times recorded launches under `reprokit compile` and under TRITON_INTERPRET=1, in CPU seconds.

usage: triton_interpreter.py REPROKIT LAUNCH...

Its Python needs PyTorch and Triton; Triton 3.6's interpreter also needs a NumPy before 2.4.
"""

import importlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RUNS = 3

os.environ.update(TRITON_INTERPRET="1", OMP_NUM_THREADS="1")
sys.path += [str(ROOT / folder) for folder in ("bisect/layers/python", "src/job/python")]
inputs = importlib.import_module("triton_inputs")
replay = importlib.import_module("triton_replay")


def triton_seconds(launch: Path) -> float:
    """The launch alone, without starting Python or loading the tensors."""
    facts = inputs.read_facts(launch)
    facts["devices"] = [None] * len(facts["devices"])
    scope: dict[str, Any] = {"__name__": "kernels", "arguments": inputs.read_tensors(launch, facts)}
    replay.define(facts["source"], scope)
    keywords = {name: eval(text, scope) for name, text in facts["call"].items()}
    start = time.process_time()
    scope[facts["name"]][tuple(facts["grid"])](**keywords)
    return time.process_time() - start


def our_seconds(reprokit: str, launch: Path) -> float:
    """The whole process. It is not given the GPU's results, since Triton's interpreter judges none."""
    with tempfile.TemporaryDirectory() as folder:
        for path in [*launch.glob("*.before"), launch / "kernel.ttir"]:
            Path(folder, path.name).symlink_to(path.resolve())
        Path(folder, "launch.json").write_text(json.dumps(inputs.read_facts(launch) | {"state": "started"}))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = json.loads(
            subprocess.run([reprokit, "compile", folder, "--json"], capture_output=True).stdout
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if "error" in result or result["programs_run"] < result["programs"]:
        sys.exit(f"reprokit did not run all of {launch}: {result}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(reprokit: str, *launches: str) -> None:
    print("| Kernel | Triton's, s | Ours, s | Ratio |\n|---|---:|---:|---:|")
    pairs = []
    for launch in map(Path, launches):
        name = inputs.read_facts(launch)["name"]
        # Triton's interpreter patches its own modules, and may crash.
        with ProcessPoolExecutor(1) as process:
            attempt = process.submit(triton_seconds, launch)
        if error := attempt.exception():
            print(f"| {name} | fails with {type(error).__name__} | | |")
            continue
        theirs, ours = attempt.result(), min(our_seconds(reprokit, launch) for _ in range(RUNS))
        pairs.append((theirs, ours))
        print(f"| {name} | {theirs:.3f} | {ours:.4f} | {theirs / ours:.1f} |", flush=True)
    theirs, ours = map(sum, zip(*pairs))
    ratios = [a / b for a, b in pairs]
    print(f"| All {len(pairs)} | {theirs:.1f} | {ours:.2f} | {theirs / ours:.1f} |")
    print(f"\nThe median ratio is {statistics.median(ratios):.1f}, and the lowest {min(ratios):.1f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
