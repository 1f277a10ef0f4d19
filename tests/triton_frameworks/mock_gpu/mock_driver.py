import ctypes
import os
import signal
import tempfile
import traceback
import types
import warnings

import torch
import torch.utils._triton
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import CompiledKernel


class Device:
    """Stands for torch.cuda and for its stream. A fault sticks, as CUDA's does."""

    fault = None

    def synchronize(self):
        if self.fault:
            raise RuntimeError(
                f"CUDA error: {self.fault}\nCUDA kernel errors might be asynchronously reported"
            )

    def query(self):
        self.synchronize()
        return True

    def current_stream(self):
        return self

    def is_current_stream_capturing(self):
        return False


DEVICE = Device()
TARGET = GPUTarget("cuda", 90, 32)


def interpret(kernel, grid, args):
    """In a fork, since the interpreter patches triton.language, and follows any pointer."""
    tensors = [x if isinstance(x, torch.Tensor) else getattr(x, "base", None) for x in args]
    storages = [x.untyped_storage() for x in tensors if x is not None and x.numel()]
    with tempfile.TemporaryFile(buffering=0) as results:
        if (child := os.fork()) == 0:
            try:
                signal.signal(signal.SIGSEGV, signal.SIG_DFL)
                torch.set_num_threads(1)
                run_interpreter(kernel, grid, args)
                results.writelines(ctypes.string_at(x.data_ptr(), x.nbytes()) for x in storages)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status > 0:
            raise NotImplementedError("Triton's interpreter cannot run this kernel")
        if status < 0:
            DEVICE.fault = "an illegal memory access was encountered"
            return
        results.seek(0)
        for storage in storages:
            ctypes.memmove(storage.data_ptr(), results.read(storage.nbytes()), storage.nbytes())


def run_interpreter(kernel, grid, args):
    from triton.runtime import interpreter

    patch_tensor = interpreter._patch_lang_tensor

    def patch_for_new_numpy(tensor, *scope):
        patch_tensor(tensor, *scope)
        tensor.__index__ = lambda self: int(self.handle.data.item())

    interpreter._patch_lang_tensor = patch_for_new_numpy
    helpers = {}
    triton.runtime.JITFunction.__call__ = lambda self, *args, **kwargs: helpers.setdefault(
        self.fn, interpreter.InterpretedFunction(self.fn)
    )(*args, **kwargs)
    interpreter.InterpretedFunction(kernel.fn).run(*args, grid=grid, warmup=False)


def serve_inductor():
    """With cpu_backend = "triton", Inductor makes Triton kernels for tensors on the CPU."""
    compile_for_target = triton.compile
    triton.compile = lambda source, target=None, **more: compile_for_target(source, TARGET, **more)
    warnings.filterwarnings("ignore", "Could not find an active CPU backend")


def install(wrong, fault):
    def launch(compiled, x, y, z, *rest):
        args = rest[6:]
        facts = {"metadata": compiled.metadata, "asm": compiled.asm}
        DEVICE.synchronize()
        if eval(fault, facts):
            DEVICE.fault = "misaligned address"
            return
        interpret(compiled.src.fn, (x, y, z), args)
        if eval(wrong, facts):
            [x for x in args if isinstance(x, torch.Tensor)][-1].data.view(-1)[0] += 1

    CompiledKernel.n_spills = 0
    CompiledKernel._init_handles = lambda self: None
    CompiledKernel.run = property(lambda self: types.MethodType(launch, self))
    triton.runtime.driver.set_active(
        types.SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
            get_current_target=lambda: TARGET,
            get_device_interface=lambda: DEVICE,
            get_active_torch_device=lambda: torch.device("cpu"),
        )
    )
    serve_inductor()
    torch.utils._triton.has_triton = lambda **_: True
    # Without it, Inductor sees no store through a tensor descriptor, and drops the launch.
    torch.utils._triton._device_supports_tma = lambda: True
    torch.cuda.synchronize = DEVICE.synchronize
    item = torch.Tensor.item
    torch.Tensor.item = lambda self: DEVICE.synchronize() or item(self)
