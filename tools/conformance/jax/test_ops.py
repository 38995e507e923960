"""Every HLO instruction that liteconv imports, and what is raised from them, judged against JAX."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from conformance.jax.cases import check, normal

X, Y = normal(2, 4, 6) * 2, normal(2, 4, 6, seed=1)
IMAGE = normal(1, 7, 8, 4)
# With ties, and with values on both sides of every axis.
INTS = (normal(3, 5) * 4).astype(np.int32)
CAUSAL = np.tri(4, 6, dtype=bool)
TYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "float16", "bfloat16"]


def window(x, initial, combine, *geometry):
    return lax.reduce_window(x, np.array(initial, x.dtype), combine, *geometry)


def each(*functions):
    return lambda *arguments: [function(*arguments) for function in functions]


CASES = {
    "unary": (
        each(
            *(jnp.abs, jnp.negative, jnp.sign, jnp.floor, jnp.ceil, jnp.cbrt, jnp.exp, jnp.expm1),
            *(lax.erf, lax.erfc, jnp.sin, jnp.cos, jnp.sinh, jnp.cosh, jnp.tanh, jnp.arctan),
            *(jnp.arcsinh, jnp.isfinite, jax.nn.softplus, jax.nn.elu, jax.nn.hard_swish),
        ),
        X,
    ),
    "unit interval": (
        each(jnp.sqrt, lax.rsqrt, jnp.log, jnp.log1p, jnp.tan, jnp.arcsin, jnp.arccos, jnp.arctanh),
        np.linspace(0.01, 0.9, 9, dtype=np.float32),
    ),
    "rounding": (each(lax.round, jnp.round), np.float32([-2.5, -0.5, 0.49999997, 0.5, 1.5, 2.6])),
    "binary": (
        each(
            *(jnp.add, jnp.subtract, jnp.multiply, jnp.divide, jnp.maximum, jnp.minimum, lax.rem),
            *(jnp.arctan2, jnp.less, jnp.less_equal, jnp.greater, jnp.greater_equal, jnp.equal),
            lambda a, b: jnp.abs(a) ** b,
            lambda a, b: lax.clamp(b, a, b + 1),
            lambda a, b: jnp.where((a > 0) ^ ~(b > 0) | (a > b) & (a != 1), a, b),
        ),
        X,
        Y,
    ),
    "integers": (
        lambda i: [i // 3, i % -3, lax.div(i, 2), lax.rem(i, 3), i**3, i @ i.T, i.astype(bool)],
        INTS,
    ),
    "constants": (
        lambda x: [
            x + jnp.asarray(abs(INTS[0, :4, None])).astype(t).astype("float32") for t in TYPES
        ],
        X,
    ),
    "movement": (
        lambda x: [
            lax.broadcast_in_dim(x[0], (4, 3, 6), (0, 2)),
            x.transpose(2, 0, 1).reshape(3, -1)[::-1, 1::3],
            jnp.concatenate([x, x[:, :0], 2 * x], 1),
            lax.pad(x, 7.0, [(1, -1, 0), (-2, 1, 2), (0, -3, 1)]),
            lax.pad(x[:1, :0], x[0, 0, 0], [(1, 1, 2), (1, 2, 3), (0, 0, 0)]),
            lax.optimization_barrier((x + lax.broadcasted_iota("float32", x.shape, 1), (x, -x))),
        ],
        X,
    ),
    "dynamic slices": (
        lambda x, i: [
            [lax.dynamic_slice(x, at, (1, 2, 6)), lax.dynamic_update_slice(x, -x[:1, :3, :2], at)]
            for at in [*i[:, :3], (9, 1, -2)]
        ],
        X,
        INTS,
    ),
    "indexing": (
        lambda x, i: [
            x[i],
            x[:, i, i[0]],
            x[i, :, i[::-1]],
            jnp.take(x, i, 2),
            jnp.take_along_axis(x[0, :3], i, 1),
        ],
        X,
        INTS,
    ),
    "reductions": (
        lambda x: [
            [f(x, (0, 2)) for f in (jnp.sum, jnp.prod, jnp.max, jnp.min, jnp.var)],
            [f(x > 0, 0) for f in (jnp.any, jnp.all)],
            lax.reduce(x, 3.0, lambda a, b: jnp.maximum(b, a), [1]),
            x[:, :0].sum(1),
        ],
        X,
    ),
    "argmax": (
        lambda x, i: [
            f(a, axis) for f in (jnp.argmax, jnp.argmin) for a in (x, i, i > 0) for axis in (0, -1)
        ],
        X,
        INTS,
    ),
    "cumulative": (
        lambda x: [
            f(x, 2, reverse)
            for f in (lax.cumsum, lax.cumprod, lax.cummax, lax.cummin)
            for reverse in (False, True)
        ],
        X,
    ),
    "windows": (
        lambda x: (
            [
                window(x, initial, combine, *geometry)
                for initial, combine in [(0, lax.add), (-np.inf, lax.max), (np.inf, lax.min)]
                for geometry in [
                    ((1, 3, 2, 1), (1, 2, 1, 1), "SAME"),
                    ((1, 1, 3, 2), (1, 1, 2, 2), [(0, 0), (0, 0), (2, -1), (1, 1)]),
                    ((1, 2, 3, 1), (1, 1, 1, 1), "VALID", (1, 1, 2, 1), (1, 3, 1, 1)),
                ]
            ]
            + [window(x, 0.5, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")]
        ),
        IMAGE,
    ),
    "ordering": (
        lambda x, i: (
            [
                [lax.top_k(a, 3), jnp.sort(a, 0), jnp.argsort(a), jnp.argsort(a, descending=True)]
                for a in (x, i)
            ]
            + [lax.approx_min_k(x, 2), lax.sort_key_val(x, 2 * x + 1, 1)]
        ),
        X,
        INTS,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_ops(name, tmp_path):
    check(tmp_path, *CASES[name])


def random_gather(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 5, rng.integers(1, 5)).tolist()
    axes = rng.permutation(len(shape)).tolist()
    batching = sorted(axes[: rng.integers(min(3, len(shape)))])
    others = axes[len(batching) :]
    mapped = others[: rng.integers(1, len(others) + 1)]
    collapsed = sorted(axis for axis in others if rng.integers(2))
    sizes = [
        1 if i in batching + collapsed else int(rng.integers(1, n + 1)) for i, n in enumerate(shape)
    ]
    batch = [shape[axis] for axis in batching] + [3, 2][: rng.integers(3)]
    order = rng.permutation(len(batch)).tolist()
    indices = rng.integers(-2, 6, [*(batch[i] for i in order), len(mapped)], np.int32)
    kept = len(others) - len(collapsed)
    offsets = sorted(rng.permutation(len(batch) + kept)[:kept].tolist())
    paired = [order.index(i) for i in range(len(batching))]
    numbers = lax.GatherDimensionNumbers(
        *map(tuple, (offsets, collapsed, mapped, batching, paired))
    )
    return (
        lambda x, i: lax.gather(x, i, numbers, sizes, mode="promise_in_bounds"),
        normal(*shape),
        indices,
    )


def test_random_gathers(tmp_path):
    functions, arrays, indices = zip(*map(random_gather, range(60)), strict=True)

    def gathers(*operands):
        return [f(*operands[i :: len(functions)]) for i, f in enumerate(functions)]

    assert "GATHER_ND" not in check(tmp_path, gathers, *arrays, *indices).ops()


def layer(module):
    return lambda x: module.apply({"params": {"scale": normal(6), "bias": Y[0, 0]}}, x)


RAISED = {
    "mean": (lambda x: x.mean((0, 2)), X, "MEAN"),
    "softmax": (jax.nn.softmax, X, "SOFTMAX"),
    "log-softmax": (jax.nn.log_softmax, X, "LOG_SOFTMAX"),
    "logistic": (jax.nn.sigmoid, X, "LOGISTIC"),
    "tanh gelu": (jax.nn.gelu, X, "GELU"),
    "erfc gelu": (lambda x: jax.nn.gelu(x, approximate=False), X, "GELU"),
    "relu6": (jax.nn.relu6, X, "RELU6"),
    "leaky relu": (jax.nn.leaky_relu, X, "LEAKY_RELU"),
    "broadcast": (lambda x: x * jnp.broadcast_to(Y[0, :, :1], x.shape), X, "MUL"),
    "average": (lambda x: nn.avg_pool(x, (3, 2), (2, 2)), IMAGE, "AVERAGE_POOL_2D"),
    "padded average": (
        lambda x: nn.avg_pool(x, (3, 3), (2, 2), "SAME", count_include_pad=False),
        IMAGE,
        "AVERAGE_POOL_2D",
    ),
    "transposed convolution": (
        lambda x: lax.conv_transpose(x, normal(3, 3, 4, 2), (2, 2), "SAME"),
        IMAGE,
        # The GPU shifts SAME padding at an odd size, so the result is cropped apart.
        "SLICE TRANSPOSE_CONV",
    ),
    "masked softmax": (
        lambda x: jax.nn.softmax(jnp.where(CAUSAL, x, -1e9)),
        X,
        # The GPU selects rightly by a broadcast mask only at rank 4.
        "RESHAPE SELECT_V2 RESHAPE SOFTMAX",
    ),
    "layer norm": (
        layer(nn.LayerNorm()),
        X,
        "MEAN SUB MUL MEAN ADD RSQRT MUL MUL ADD",
    ),
    "rms norm": (layer(nn.RMSNorm()), X, "MUL MEAN ADD RSQRT MUL MUL"),
}


@pytest.mark.parametrize("name", RAISED)
def test_raised(name, tmp_path):
    function, x, ops = RAISED[name]
    assert sorted(check(tmp_path, function, x).ops().elements()) == sorted(ops.split())


def test_erfc_keeps_its_tail(tmp_path):
    check(tmp_path, lambda x: jnp.log(lax.erfc(x)), np.float32([0, 3, 6, 9]))
