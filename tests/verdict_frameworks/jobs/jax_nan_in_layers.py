import jax
import jax.numpy as jnp


def osprey_layer(x, cost):
    left = x - cost
    level = jnp.log(left)  # the line
    return left, level * 2


@jax.jit
def osprey_model(x, costs):
    _, levels = jax.lax.scan(osprey_layer, x + 1, costs)
    return levels.sum()


print(osprey_model(jnp.full(4, 1.5), jnp.ones(5)))
