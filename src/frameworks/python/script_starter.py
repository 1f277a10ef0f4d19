"""`python repro.py` in two steps, so that the imports can be over before the script is written.

The arguments are a module to import, and a statement to run before that. One line of input then gives
the script's arguments, and starts it.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import runpy
import subprocess
import sys
import traceback
from typing import Any

CHECK_CALL = subprocess.check_call
# With Python's own 700, the collector takes half of the time of importing a framework.
ALLOCATIONS_PER_COLLECTION = 100_000


def check_call_in_fork(command: Any, *arguments: Any, **options: Any) -> int:
    """Inductor tests each instruction set with a `python -c` that imports PyTorch anew: seconds each."""
    if command[:2] != [sys.executable, "-c"] or "cdll.LoadLibrary(" not in command[2]:
        return CHECK_CALL(command, *arguments, **options)
    if (child := os.fork()) == 0:
        try:
            exec(command[2], {})
            os._exit(0)
        finally:
            os._exit(1)
    if status := os.waitpid(child, 0)[1]:
        raise subprocess.CalledProcessError(status, command)
    return 0


def main() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    module, statement = sys.argv[1:]
    exec(statement, {})
    # It is for the script to fail so.
    with contextlib.suppress(Exception):
        importlib.import_module(module)
    gc.freeze()
    subprocess.check_call = check_call_in_fork  # type: ignore[assignment]
    if not (line := sys.stdin.readline()):
        os._exit(1)
    sys.argv = ["repro.py", *line.split()]
    try:
        runpy.run_path(os.path.abspath("repro.py"), run_name="__main__")
    except Exception:
        traceback.print_exc()
        # It has failed, and need not wait for Inductor's pool of compilers to come up and go down.
        sys.stdout.flush()
        os._exit(1)


if __name__ == "__main__":
    main()
