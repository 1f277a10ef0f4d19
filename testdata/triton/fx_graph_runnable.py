import torch
import triton
import triton.language as tl

import torch._inductor.config
torch._inductor.config.cpu_backend = 'triton'
torch._inductor.config.triton.autotune_pointwise = False

torch._higher_order_ops.triton_kernel_wrap.kernel_side_table.reset_table()
GAIN = tl.constexpr(1.7319)

@triton.jit
def osprey_twice(v):
    return v * GAIN

@triton.jit
def osprey_kernel_0(osprey_in, osprey_out, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(osprey_out + at, osprey_twice(tl.load(osprey_in + at, at < count)), at < count)

torch._higher_order_ops.triton_kernel_wrap.kernel_side_table.add_kernel(osprey_kernel_0)
torch._higher_order_ops.triton_kernel_wrap.kernel_side_table.constant_args={0: {'count': 40, 'BLOCK': 32}}

from torch.nn import *
class Repro(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()

    def forward(self, arg0_1):
        sin = torch.ops.aten.sin.default(arg0_1);  arg0_1 = None
        empty = torch.ops.aten.empty.memory_format([40], dtype = torch.float32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        triton_kernel_wrapper_functional_proxy = torch.ops.higher_order.triton_kernel_wrapper_functional(kernel_idx = 0, constant_args_idx = 0, grid = [(2, 1, 1)], tma_descriptor_metadata = {}, kwargs = {'osprey_in': sin, 'osprey_out': empty}, tensors_to_clone = ['osprey_out']);  sin = empty = None
        getitem = triton_kernel_wrapper_functional_proxy['osprey_out'];  triton_kernel_wrapper_functional_proxy = None
        cos = torch.ops.aten.cos.default(getitem);  getitem = None
        add = torch.ops.aten.add.Tensor(cos, 1);  cos = None
        relu = torch.ops.aten.relu.default(add);  add = None
        return (relu,)

def load_args(reader):
    buf0 = reader.storage(None, 160)
    reader.tensor(buf0, (40,), is_leaf=True)  # arg0_1
