"""The cases for HLO as StableHLO, and the ops that only StableHLO has."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from conformance.harness import RefusedError
from conformance.jax.cases import convert_hlo, hlo_of, normal
from conformance.jax.test_op_table import X, other_families
from conformance.jax.test_ops import CASES
from conformance.stablehlo.exports import bytecode_of, check_calls, convert_bytes, exported

ALL_CASES = {**CASES, "other_families": (other_families, X)}
INTEGERS = np.int32([-(2**31), -51, -50, -7, -1, 0, 1, 7, 49, 50, 2**31 - 1])


def convert_static(folder, function, *arguments):
    return convert_bytes(
        folder, exported(function, [None] * len(arguments), *arguments).serialize()
    )


@pytest.mark.parametrize("name", ALL_CASES)
def test_case(name, tmp_path):
    function, *arguments = ALL_CASES[name]
    model = convert_static(tmp_path, function, *arguments)
    check_calls(model, function, arguments)
    count = model.ops().total()
    assert count <= convert_hlo(tmp_path, hlo_of(function, *arguments)).ops().total()


def test_ops_that_jax_does_not_write(tmp_path):
    text = """
    func.func @main(%x: tensor<2x3xf32>, %p: tensor<i1>) -> (tensor<2x2xf32>, tensor<4x2x3xf32>) {
      %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %product = stablehlo.dot %x, %t : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
      %pair = stablehlo.tuple %x, %t : tuple<tensor<2x3xf32>, tensor<3x2xf32>>
      %first = stablehlo.get_tuple_element %pair[0]
          : (tuple<tensor<2x3xf32>, tensor<3x2xf32>>) -> tensor<2x3xf32>
      %chosen = "stablehlo.if"(%p) ({
        %e = stablehlo.logistic %first : tensor<2x3xf32>
        stablehlo.return %e : tensor<2x3xf32>
      }, {
        stablehlo.return %x : tensor<2x3xf32>
      }) : (tensor<i1>) -> tensor<2x3xf32>
      %many = stablehlo.broadcast %chosen, sizes = [4] : (tensor<2x3xf32>) -> tensor<4x2x3xf32>
      return %product, %many : tensor<2x2xf32>, tensor<4x2x3xf32>
    }"""

    def function(x, p):
        return x @ x.T, jnp.broadcast_to(jnp.where(p, jax.nn.sigmoid(x), x), (4, 2, 3))

    model = convert_bytes(tmp_path, bytecode_of(text))
    check_calls(model, function, [X, np.array(True)], [X, np.array(False)])


@pytest.mark.parametrize("divisor", [50, -7, 1, -1, None])
def test_floor_division_and_remainder(divisor, tmp_path):
    def function(a, b):
        return divmod(a, b if divisor is None else divisor)

    arguments = INTEGERS[:, None], INTEGERS[None]
    model = convert_static(tmp_path, function, *arguments)
    check_calls(model, function, arguments)
    if divisor == 50:
        assert model.ops() == {"FLOOR_DIV": 1, "FLOOR_MOD": 1}


def test_remainder_needs_no_guard_as_an_index(tmp_path):
    table, ids = normal(50, 4), np.stack([INTEGERS, INTEGERS[::-1]])

    def function(ids):
        return jnp.asarray(table)[ids % 50].cumsum(1)[:, ::-2]

    model = convert_static(tmp_path, function, ids)
    check_calls(model, function, [ids])
    assert model.ops().total() <= 5


@pytest.mark.parametrize("mode", ["fill", "clip"])
@pytest.mark.parametrize("modulus", [50, 51])
def test_guard_stays_where_an_index_may_miss(mode, modulus, tmp_path):
    def function(ids):
        return jnp.take(normal(50, 4), ids % modulus, 0, mode=mode, fill_value=7)

    model = convert_static(tmp_path, function, INTEGERS)
    check_calls(model, function, [INTEGERS])
    assert (model.ops().total() == 2) == (modulus == 50)


def test_exact_gelu_is_one_op(tmp_path):
    def function(x):
        return jax.nn.gelu(x, approximate=False)

    model = convert_bytes(tmp_path, exported(function, ["b, _"], X).serialize())
    check_calls(model, function, [3 * X], [normal(5, 3)])
    assert model.ops() == {"GELU": 1}


@pytest.mark.parametrize(("exponent", "mantissa"), [(5, 10), (8, 7), (4, 3), (8, 0), (5, 23)])
def test_reduce_precision(exponent, mantissa, tmp_path):
    edges = [0, 1.00390625, 1.01171875, 65504, 65519, 65520, 6.1e-5, 6.11e-5, np.inf, np.nan]
    x = np.float32([*edges, *np.negative(edges), *normal(50) * 10.0 ** np.arange(-25, 25)])
    model = convert_static(tmp_path, lambda x: lax.reduce_precision(x, exponent, mantissa), x)
    expected = lax.reduce_precision(x, exponent, mantissa)
    np.testing.assert_array_equal(model.run({"x": x})["result"], expected)


@pytest.mark.parametrize("padding", ["VALID", "SAME"])
def test_gradient_of_a_max_pool(padding, tmp_path):
    def pooled(x):
        return jnp.square(
            lax.reduce_window(x, -np.inf, lax.max, (1, 3, 2), (1, 2, 1), padding)
        ).sum()

    x = np.round(normal(2, 7, 5))
    check_calls(convert_static(tmp_path, jax.grad(pooled), x), jax.grad(pooled), [x])


def test_unsupported_ops_are_named(tmp_path):
    def function(x):
        return lax.linalg.cholesky(x @ x.T), lax.rng_uniform(0.0, 1.0, (2,))

    with pytest.raises(
        RefusedError, match=r"(?s)2 unsupported ops.*potrf.*stablehlo\.rng.*dropout"
    ):
        convert_static(tmp_path, function, X)
