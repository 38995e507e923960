"""Spelt-out functions against float64, element by element, over the whole range of float32."""

import numpy as np
import pytest
import tensorflow as tf
from scipy import special

from conformance.harness import convert
from conformance.onnx.cases import Net
from conformance.tensorflow.cases import Case, floats

NEAR_ONE = np.geomspace(1e-7, 0.5, 200)
# XNNPACK's own logarithm and root fail from 2^126 on.
SIZES = np.concatenate(
    [np.geomspace(1e-36, 8e37, 1500), np.linspace(0, 90, 1500), 1 + NEAR_ONE, 1 - NEAR_ONE]
)
EVERYWHERE = np.concatenate([SIZES, -SIZES]).astype(np.float32)


def softplus(x):
    return np.logaddexp(x, 0)


def assert_accurate(converted, reference, output):
    with np.errstate(all="ignore"):
        expected = reference(EVERYWHERE.astype(np.float64))
    # Kernels take subnormal numbers for 0, and some clamp infinity.
    is_normal = (np.abs(expected) > 1e-35) & (np.abs(expected) < 1e38)
    assert is_normal.sum() > 1000
    for xnnpack in (False, True):
        actual = converted.run({"x0": EVERYWHERE}, xnnpack=xnnpack)[output]
        np.testing.assert_allclose(actual[is_normal], expected[is_normal], rtol=1e-5)
        assert np.all(np.abs(actual[np.abs(expected) <= 1e-35]) <= 2e-35)
        assert np.all(np.abs(actual[np.abs(expected) >= 1e38]) >= 0.9e38)


FUNCTIONS = {
    "softplus": (tf.nn.softplus, softplus),
    "log_sigmoid": (tf.math.log_sigmoid, lambda x: -softplus(-x)),
    "mish": (lambda x: x * tf.tanh(tf.nn.softplus(x)), lambda x: x * np.tanh(softplus(x))),
    "erf": (tf.math.erf, special.erf),
    "erfc": (tf.math.erfc, special.erfc),
    "log1p": (tf.math.log1p, np.log1p),
    "expm1": (tf.math.expm1, np.expm1),
    "sinh": (tf.sinh, np.sinh),
    "cosh": (tf.cosh, np.cosh),
    "asin": (tf.asin, np.arcsin),
    "acos": (tf.acos, np.arccos),
    "atan": (tf.atan, np.arctan),
    "asinh": (tf.asinh, np.arcsinh),
    "acosh": (tf.acosh, np.arccosh),
    "atanh": (tf.atanh, np.arctanh),
    "softsign": (tf.nn.softsign, lambda x: x / (1 + np.abs(x))),
    "selu": (tf.nn.selu, lambda x: 1.05070099 * np.where(x > 0, x, 1.67326324 * np.expm1(x))),
    "rsqrt": (tf.math.rsqrt, lambda x: 1 / np.sqrt(x + 0.0)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name, tmp_path):
    function, reference = FUNCTIONS[name]
    assert_accurate(Case(function, floats(EVERYWHERE.size)).convert(tmp_path), reference, "y0")


def test_mish_as_one_op(tmp_path):
    net = Net()
    y = net.Mish(net.feed(EVERYWHERE))
    converted = convert(net.save(tmp_path, y), tmp_path)
    assert_accurate(converted, lambda x: x * np.tanh(softplus(x)), y)
    assert converted.ops().total() <= 7
