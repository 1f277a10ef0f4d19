import jax
import jax.numpy as jnp


@jax.jit
def osprey_order(keys):
    return jnp.argsort(keys % 3, stable=False)


print(osprey_order(jnp.arange(200)))
