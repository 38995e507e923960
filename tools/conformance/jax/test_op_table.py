"""No instruction that `liteconv ops` lists goes without a run on LiteRT."""

import re

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxlib import xla_client

from conformance.harness import liteconv
from conformance.jax.cases import check, convert_hlo, normal, outputs_of
from conformance.jax.test_ops import CASES

X = np.tanh(normal(2, 3))

# XLA's optimised modules have these, but JAX does not lower to them.
FROM_XLA = """
HloModule rare

squash {
  a = f32[2,3] parameter(0)
  ROOT b = f32[2,3] logistic(a)
}

ENTRY main {
  x = f32[2,3] parameter(0)
  copied = f32[2,3] copy(x)
  sharded = f32[2,3] custom-call(copied), custom_call_target="Sharding"
  fused = f32[2,3] fusion(sharded), kind=kLoop, calls=squash
  p = f32[3] constant({1, 2, 3})
  q = f32[3] constant({4, 5, 6})
  normed = f32[2,3] batch-norm-inference(x, p, q, p, q), epsilon=0.5, feature_index=1
  turned = f32[3,2]{0,1} bitcast(x)
  top = (f32[2,2], s32[2,2]) custom-call(x), custom_call_target="TopK"
  a = f32[2,3] acos(x)
  b = f32[2,3] asin(x)
  c = f32[2,3] asinh(x)
  d = f32[2,3] atanh(x)
  e = f32[2,3] sinh(x)
  f = f32[2,3] cosh(x)
  g = f32[2,3] acosh(normed)
  ROOT all = tuple(fused, normed, turned, top, a, b, c, d, e, f, g)
}
"""


def test_instructions_from_xla(tmp_path):
    module = xla_client.hlo.hlo_module_from_text(FROM_XLA).as_serialized_hlo_module_proto()
    p, q = np.float32([[1, 2, 3], [4, 5, 6]])
    normed = (X - p) / np.sqrt(q + 0.5) * p + q
    functions = np.arccos, np.arcsin, np.arcsinh, np.arctanh, np.sinh, np.cosh
    expected = [jax.nn.sigmoid(X), normed, X.T, lax.top_k(X, 2), [f(X) for f in functions]]
    convert_hlo(tmp_path, module).check({"arg0": X}, outputs_of([expected, np.arccosh(normed)]))


def other_families(x):
    """The instructions whose thorough tests have files of their own."""
    bits = lax.bitcast_convert_type(x, np.int32)
    spectrum = jnp.fft.fft(lax.complex(x, -x))
    return [
        [spectrum.real, spectrum.imag],
        [bits << 1, bits >> 1, lax.shift_right_logical(bits, 1), lax.clz(bits)],
        lax.population_count(bits),
        lax.reduce_precision(x, 8, 23),
        lax.conv(x[None], normal(1, 2, 2), (1,), "SAME"),
        x.at[bits[0] & 1].add(1),
        jax.grad(lambda y: lax.reduce_window(y, -np.inf, lax.max, (1, 2), (1, 1), "VALID").sum())(
            x
        ),
        lax.fori_loop(0, 3, lambda _, y: lax.cond(y[0, 0] > 0, jnp.negative, jnp.exp, y), x),
    ]


def test_other_families(tmp_path):
    check(tmp_path, other_families, X)


def test_every_listed_instruction_is_tested():
    text = FROM_XLA
    for function, *arguments in [*CASES.values(), (other_families, X)]:
        text += jax.jit(function).lower(*arguments).compiler_ir("hlo").as_hlo_text()
    tested = set(re.findall(r" ([a-z][\w-]*)\(", text))
    tested |= {f"custom-call:{target}" for target in re.findall(r'call_target="(\w+)"', text)}
    listed = {line.split()[0] for line in liteconv("ops", "--format", "hlo").stdout.splitlines()}
    assert len(listed) > 50
    assert listed - tested == set()
