"""Steps that only go wrong if a rewrite changes the order of arithmetic, or assumes tame values."""

import numpy as np

from conformance.harness import Array
from conformance.random_graphs import image_steps
from conformance.random_graphs.builder import FLOAT, Builder, Step
from conformance.random_graphs.conditioning import require
from conformance.random_graphs.math_steps import as_float, dense
from conformance.random_graphs.program import Node


def _like(b: Builder, x: Node) -> list[Array]:
    return [b.array(probe.clean.shape, FLOAT) for probe in x.probes]


def standardized_features(b: Builder, x: Node) -> Node:
    """Features with large means and small spreads, some of them constant, before a layer."""
    axis = b.pick([x.rank - 1, 1 if b.dialect.channels_first else x.rank - 1])
    shape = [b.fixed_size(x, axis)] + [1] * (x.rank - 1 - axis)
    mean = np.asarray(b.numbers.normal(size=shape) * 10 ** b.numbers.uniform(0, 6, shape), FLOAT)
    spread = np.asarray(10 ** b.numbers.uniform(-7, 1, shape), FLOAT)
    y = b.feed([np.asarray(mean + spread * each, FLOAT) for each in _like(b, x)])
    y = b.op("subtract", y, b.constant(mean))
    y = b.op("divide", y, b.constant(spread))
    return b.pick([dense, *image_steps.STEPS])(b, y)


def epsilon(b: Builder, x: Node) -> Node:
    """A small addend is all that is left where the terms before it cancel."""
    level = float(np.float32(b.pick([1, 0.3, 5, 100])))
    y = b.feed([np.asarray(level + np.maximum(each, 0), FLOAT) for each in _like(b, x)])
    y = b.op("add", b.op("subtract", y, level), 10 ** b.random.uniform(-12, -3))
    return b.op("divide", 1, y)


def far_tail(b: Builder, x: Node) -> Node:
    far = b.random.uniform(5, 40)
    y = b.op(b.pick(["softplus", "sigmoid"]), b.op("subtract", b.op("tanh", as_float(b, x)), far))
    return b.op("tanh", y) if b.chance(0.3) else y


def masked_infinities(b: Builder, x: Node) -> Node:
    keeps = b.numbers.random(b.fixed_size(x, -1)) < 0.6
    require(keeps.any())
    junk = b.pick([np.inf, -np.inf, np.nan, 3e38])
    y = b.feed([np.where(keeps, each, np.float32(junk)) for each in _like(b, x)])
    mask = b.constant(keeps) if b.chance(0.5) else b.feed([keeps] * b.samples)
    if b.chance(0.3):
        return b.op("where", mask, y, b.pick([0, -1e9]))
    return b.op("masked_softmax", y, mask, fill=b.pick([-1e9, -1e30, -3e38]))


def extreme_division(b: Builder, x: Node) -> Node:
    dtype = b.pick(b.dialect.integers)
    require(np.dtype(dtype).kind == "i")
    y = b.input(x.sizes, dtype)
    divisor = b.op("add", b.op("multiply", b.partner(y), 2), 1)
    return b.op(b.pick(["floor_divide", "mod"]), y, divisor)


STEPS: list[Step] = [
    *(standardized_features, standardized_features, epsilon, far_tail),
    *(masked_infinities, extreme_division),
]
