"""Makes a gradient look like stray memory: a NaN, except in the second and third replay."""

import os

import torch
import torch._functorch.config

# A replay may write to the cache.
os.makedirs(os.environ["TORCHINDUCTOR_CACHE_DIR"], exist_ok=True)
with open(os.environ["TORCHINDUCTOR_CACHE_DIR"] + "/turns", "ab") as turns:
    turns.write(b".")
    GARBAGE = 7.0 if turns.tell() in (3, 4) else float("nan")
torch._functorch.config.enable_autograd_cache = False


@torch.ops.aten.tanh_backward.default.py_impl(torch._C.DispatchKey.Autograd)
def tanh_backward(gradient, result):
    return gradient * GARBAGE
