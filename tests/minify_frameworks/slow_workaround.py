"""For --import: a workaround passes only once the short form of the repro, a confirmed one, is on disk."""

import os
import time
from pathlib import Path

if "ynn_fusion_type" in os.environ.get("XLA_FLAGS", ""):
    deadline = time.monotonic() + 120
    while "jax.jit(repro)" not in Path(os.environ["AWAITED_REPRO"]).read_text():
        assert time.monotonic() < deadline
        time.sleep(0.1)
