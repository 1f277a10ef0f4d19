import jax
import jax.numpy as jnp
import jax_planted  # noqa: F401


@jax.checkpoint
def osprey_layer(x, weight):
    mixed = jax.nn.softmax(x @ weight)
    wave = jnp.sin(mixed)  # the line
    return x + wave, None


@jax.jit
def osprey_model(x, weights):
    x = jax.nn.softmax(x)
    x, _ = jax.lax.scan(osprey_layer, x, weights)
    return x * 3


print(osprey_model(jnp.arange(4.0), jnp.arange(48.0).reshape(3, 4, 4) / 48))
