import jax
import jax.numpy as jnp
import jax_planted  # noqa: F401

jax.config.update("jax_num_cpu_devices", 2)


def osprey_shard(x):
    total = jax.lax.psum(x, "rows")
    root = jnp.cbrt(total)  # the line
    return x - root


@jax.jit
def osprey_model(x):
    mesh = jax.sharding.Mesh(jax.devices(), "rows")
    rows = jax.P("rows")
    return jax.shard_map(osprey_shard, mesh=mesh, in_specs=rows, out_specs=rows)(x * 2) + 1


print(osprey_model(jnp.arange(8.0)))
