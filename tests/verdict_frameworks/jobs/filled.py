import ctypes

import torch


@torch.compiler.disable
def copy_as_an_extension(x):
    result = torch.empty_like(x)
    ctypes.memmove(result.data_ptr(), x.data_ptr(), x.nbytes)
    return result


@torch.compile
def osprey_shift(x):
    # Inductor does not round between these.
    return copy_as_an_extension((x * x + 20) - 20)


print(osprey_shift(torch.linspace(0, 1, 40, dtype=torch.float16)).sum())
