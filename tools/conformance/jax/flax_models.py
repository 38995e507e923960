"""Flax architectures with random weights, as functions of one array."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from conformance.harness import Array
from conformance.jax.cases import Function, normal

VOCABULARY = 100


def conv_layers(x: Any, width: int, to_rows: Function = lambda x: x.reshape(len(x), -1)) -> Any:
    x = nn.relu(nn.GroupNorm(4)(nn.Conv(width, (3, 3), strides=2)(x)))
    x = nn.max_pool(x, (3, 3), (2, 2), "SAME")
    y = nn.relu6(nn.Conv(width, (3, 3), feature_group_count=width)(x))
    x = x + nn.GroupNorm(4)(nn.Conv(width, (1, 1))(y))
    x = nn.avg_pool(nn.silu(nn.Conv(2 * width, (3, 3))(x)), (2, 2), (2, 2))
    return nn.Dense(10)(to_rows(x))


def decoder_layers(tokens: Any, width: int, depth: int, positions: int = 0) -> Any:
    x = nn.Embed(VOCABULARY, width)(tokens)
    x += nn.Embed(positions or tokens.shape[1], width)(jnp.arange(tokens.shape[1]))
    mask = nn.make_causal_mask(tokens)
    for _ in range(depth):
        x += nn.MultiHeadDotProductAttention(4)(nn.LayerNorm()(x), mask=mask)
        x += nn.Dense(width)(nn.gelu(nn.Dense(4 * width)(nn.LayerNorm()(x))))
    return nn.Dense(VOCABULARY)(nn.RMSNorm()(x))


def with_random_weights(layers: Function, example: Array) -> Function:
    """Unlike `model.init`, this compiles nothing, and no bias is 0 and no scale 1."""
    model = nn.Sequential([layers])
    rng = np.random.default_rng(0)

    def sample(path: Any, weight: Any) -> Array:
        centre = 1 if path[-1].key == "scale" else 0
        spread = (weight.size / weight.shape[-1]) ** -0.5 if weight.ndim > 1 else 0.1
        return np.asarray(rng.normal(centre, min(spread, 0.1), weight.shape), np.float32)

    shapes = jax.eval_shape(model.init, jax.random.key(0), example)
    weights = jax.tree.map_with_path(sample, shapes)
    return lambda x: model.apply(weights, x)


def conv_net(size: int, width: int) -> tuple[Function, Array]:
    image = normal(1, size, size, 3)
    return with_random_weights(lambda x: conv_layers(x, width), image), image


def decoder(length: int, width: int, depth: int) -> tuple[Function, Array]:
    tokens = np.random.default_rng(0).integers(VOCABULARY, size=(1, length), dtype=np.int32)
    return with_random_weights(lambda x: decoder_layers(x, width, depth), tokens), tokens
