"""Has XLA compute a cosine for a sine, in a way that our interpreter does not see, and refuse a cube root."""

import jax
from jax._src import compiler
from jax._src.lib.mlir import ir

compile_module = compiler.compile_or_get_cached


def compile_wrongly(backend, module, *args, **kwargs):
    if "stablehlo.cbrt" in str(module):
        raise jax.errors.JaxRuntimeError("INTERNAL: no emitter for this op")
    wrong = ir.Module.parse(str(module).replace("stablehlo.sine", "stablehlo.cosine"), module.context)
    return compile_module(backend, wrong, *args, **kwargs)


compiler.compile_or_get_cached = compile_wrongly
