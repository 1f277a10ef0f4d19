"""Holds each #include against the layers of docs/architecture.md. Usage: layers.py FILE..., from the root."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself, the folders listed with it, and whatever those may include.
LAYERS: dict[str, list[str]] = {
    "src/support": [],
    "src/host": ["src/support"],
    "src/text": ["src/host"],
    "src/graph": ["src/support"],
    "src/numerics": ["src/graph"],
    "src/formats": ["src/text", "src/graph"],
    "src/triton": ["src/formats", "src/numerics"],
    "src/compiler/prims": ["src/formats", "src/numerics"],
    "src/compiler/lowering": ["src/compiler/prims"],
    "src/compiler/reference": ["src/compiler/lowering"],
    "src/compiler/fusion": ["src/compiler/reference"],
    "src/compiler/codegen": ["src/compiler/fusion"],
    "src/compiler/runtime": ["src/compiler/codegen"],
    "src/compiler/pipeline": ["src/compiler/runtime"],
    "src/search": ["src/text"],
    "src/program": ["src/compiler/pipeline"],
    "src/frameworks": ["src/program", "src/search", "src/triton"],
    "src/job": ["src/frameworks"],
    "env_probe/findings": ["src/formats"],
    "env_probe/machine": ["env_probe/findings"],
    "env_probe/logs": ["env_probe/machine"],
    "env_probe": ["env_probe/logs"],
    "env_probe/render": ["env_probe"],
    "graphviz": ["src/compiler/pipeline"],
    "bisect": ["src/job"],
    "minifier": ["bisect", "graphviz"],
    "against": ["src/job"],
    "report": ["minifier", "against", "env_probe/render"],
    "commands": ["report"],
    "tests": ["commands"],
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def layer_of(path: Path) -> str | None:
    return next((str(folder) for folder in path.parents if str(folder) in LAYERS), None)


def may_include(layer: str, other: str | None) -> bool:
    return layer == other or any(may_include(lower, other) for lower in LAYERS[layer])


def faults_in(path: Path) -> Iterator[str]:
    layer = layer_of(path)
    if layer is None:
        yield f"{path}: its folder is not among the layers in .ci/layers.py"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        places = [Path(folder, include[1]) for folder in (path.parent, "src", ".")] if include else []
        header = next((Path(os.path.normpath(place)) for place in places if place.is_file()), None)
        if header and not may_include(layer, layer_of(header)):
            yield f"{path}:{number}: {layer} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults_in(Path(name))) or None)
