"""Keeps the bytecode of installed packages that have none, for the processes of one run.

Many images have none and let Python write none, and importing PyTorch then takes several times as long.
An entry is found by the file's path and content, so it cannot be stale.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.machinery
import marshal
import os
import re
import sys
import warnings
from typing import Any

PACKAGE = re.compile(r".*/(site|dist)-packages/[^/]+/")
NEVER_IMPORTED = {"test", "tests", "testing", "benchmarks", "include", "__pycache__"}
FEWEST_COMPILERS, MOST_COMPILERS = 3, 12
# They are large, and most of them is needed.
COMPILED_AHEAD = {"torch", "sympy", "numpy", "networkx", "mpmath", "triton", "jax"}


def entry_for(source: bytes, path: str, folder: str) -> str:
    head = f"{sys.version}\0{sys.flags.optimize}\0".encode() + os.fsencode(path) + b"\0"
    return os.path.join(folder, hashlib.sha256(head + source).hexdigest())


def store(code: Any, entry: str) -> None:
    with contextlib.suppress(OSError):
        with open(f"{entry}.{os.getpid()}", "xb") as file:
            marshal.dump(code, file)
        os.replace(file.name, entry)


def compile_share(package: str, folder: str, share: int, shares: int) -> None:
    warnings.simplefilter("ignore")
    paths = []
    for parent, children, names in os.walk(package):
        children[:] = sorted(set(children) - NEVER_IMPORTED)
        paths += [os.path.join(parent, name) for name in sorted(names) if name.endswith(".py")]
    for path in paths[share::shares]:
        with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
            source = file.read()
            if not os.path.exists(entry := entry_for(source, path, folder)):
                store(compile(source, path, "exec", dont_inherit=True), entry)


def compile_ahead(package: str, folder: str) -> None:
    """On the other cores, while this process imports. Only the first to ask for a package does it."""
    shares = min(len(os.sched_getaffinity(0)) - 1, MOST_COMPILERS)
    name = os.path.basename(package.rstrip("/"))
    if shares < FEWEST_COMPILERS or name not in COMPILED_AHEAD:
        return
    os.mkdir(os.path.join(folder, name))
    # The compilers are orphans, so that nobody has to wait for them.
    if (parent := os.fork()) == 0:
        try:
            os.closerange(0, 256)
            os.nice(19)
            for share in range(shares):
                if os.fork() == 0:
                    compile_share(package, folder, share, shares)
                    break
        finally:
            os._exit(0)
    os.waitpid(parent, 0)


def install(folder: str) -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    compile_source = loader.source_to_code

    # Python calls this only if it has found no bytecode of its own.
    def source_to_code(self: Any, source: Any, path: Any, *args: Any, **options: Any) -> Any:
        package = PACKAGE.match(path) if isinstance(source, bytes) and isinstance(path, str) else None
        if not package or options:
            return compile_source(self, source, path, *args, **options)
        entry = entry_for(source, path, folder)
        with contextlib.suppress(OSError), open(entry, "rb") as file:
            return marshal.loads(file.read())
        if path == package[0] + "__init__.py":
            with contextlib.suppress(OSError):
                compile_ahead(package[0], folder)
        code = compile_source(self, source, path, *args)
        store(code, entry)
        return code

    loader.source_to_code = source_to_code
