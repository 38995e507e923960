"""Integer ops at the ends of their types' ranges, and divisions by 0 and -1."""

import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
from jax import lax

from conformance.harness import convert
from conformance.jax import cases as jax_cases
from conformance.onnx.cases import Net
from conformance.tensorflow.cases import Case, ints

SIGNED = [np.int8, np.int16, np.int32, np.int64]


def extremes(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return [low, low + 1, low // 2, low // 3, -7, -2, -1, 0, 1, 2, 3, high // 3, high - 1, high]


def truncated(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


# Each beside what it is of Python's integers, which do not overflow.
BINARY = {
    tf.add: lambda a, b: a + b,
    tf.subtract: lambda a, b: a - b,
    tf.multiply: lambda a, b: a * b,
    tf.maximum: max,
    tf.minimum: min,
    tf.math.floordiv: lambda a, b: a // b,
    tf.math.floormod: lambda a, b: a % b,
    tf.truncatediv: truncated,
    lambda a, b: tf.cast(a < b, a.dtype): lambda a, b: int(a < b),
    lambda a, _: tf.abs(a): lambda a, _: abs(a),
    lambda a, _: -a: lambda a, _: -a,
    lambda a, _: tf.sign(a): lambda a, _: (a > 0) - (a < 0),
}


def wrapped(numbers, dtype):
    return np.array([each % 2**64 for each in numbers], np.uint64).astype(dtype)


@pytest.mark.parametrize("divisor", ["computed", "constant"])
@pytest.mark.parametrize("dtype", SIGNED)
def test_arithmetic(dtype, divisor, tmp_path):
    pairs = [(a, b) for a in extremes(dtype) for b in extremes(dtype) if b != 0]
    x, y = np.array(pairs, dtype).T.copy()
    ops = dict(BINARY)
    if np.dtype(dtype).itemsize >= 4:
        ops[tf.truncatemod] = lambda a, b: a - truncated(a, b) * b

    def all_ops(a, b):
        return [op(a, b if divisor == "computed" else tf.constant(y)) for op in ops] + [b]

    operand = ints(len(pairs), dtype=dtype)
    converted = Case(all_ops, operand, operand).convert(tmp_path)
    for xnnpack in (False, True):
        actual = converted.run({"x0": x, "x1": y}, xnnpack=xnnpack)
        for k, exact in enumerate(ops.values()):
            expected = wrapped([exact(*pair) for pair in pairs], dtype)
            np.testing.assert_array_equal(actual[f"y{k}"], expected, err_msg=f"op {k}")


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_division_that_a_where_guards(dtype, tmp_path):
    net = Net()
    a, b = np.array([[7, -7, 7, 0], [2, 2, 0, 0]], dtype)
    x, y = net.feed(a), net.feed(b)
    quotient = net.Add(net.Div(x, y), net.Mod(x, y))
    output = net.Where(net.Equal(y, dtype(0)), dtype(9), quotient)
    converted = convert(net.save(tmp_path, output), tmp_path, ["--verify"])
    converted.check(net.sample, {output: np.array([4, -2, 9, 9], dtype)})


def test_unguarded_division_by_zero_stays_an_error(tmp_path):
    net = Net()
    output = net.Div(net.feed(np.array([1], np.int32)), net.feed(np.array([0], np.int32)))
    with pytest.raises(RuntimeError):
        convert(net.save(tmp_path, output), tmp_path).run(net.sample)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint8])
def test_xla_defines_division_by_zero(dtype, tmp_path):
    def divisions(a, b):
        return lax.div(a, b), lax.rem(a, b), a // b, a % b, jnp.where(b != 0, a // b, 0)

    numbers = np.array(extremes(np.int32)).astype(dtype) if dtype == np.uint8 else extremes(dtype)
    a, b = np.meshgrid(*[np.array(numbers, dtype)] * 2)
    jax_cases.check(tmp_path, divisions, a, b)


def test_scattered_constant_keeps_its_digits(tmp_path):
    net = Net()
    updates = np.full(2, 2**62 + 1)
    net.check(
        tmp_path, net.ScatterND(net.feed(np.arange(4)), net.feed(np.array([[0], [2]])), updates)
    )
