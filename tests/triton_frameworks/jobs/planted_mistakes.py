"""Makes Inductor write a wrong kernel, as the job's first argument asks."""

import sys

from torch._inductor.codegen.triton import TritonKernel

EDITS = {"sum": (" * tmp", " + tmp"), "offset": ("in_ptr0 + (x0)", "in_ptr0 + (x0 + 1)")}
write_kernel = TritonKernel.codegen_kernel
TritonKernel.codegen_kernel = lambda *args, **kwargs: write_kernel(*args, **kwargs).replace(
    *EDITS.get(sys.argv[1], ("", ""))
)
