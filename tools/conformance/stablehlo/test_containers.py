"""The files that hold StableHLO, what they say about the interface, and damage to them."""

import re
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
from jax import lax
from jax.experimental import jax2tf
from jaxlib.mlir.dialects import stablehlo

from conformance.harness import ROOT, RefusedError, convert, liteconv
from conformance.jax.cases import normal
from conformance.stablehlo.exports import bytecode_of, check_calls, convert_bytes, exported

X, W = normal(2, 3), normal(3, 4)
TEXT = """
func.func @main(%x: tensor<2x3xf32>, %i: tensor<1x1xi32>) -> tensor<1x2xf32> {
  %e = stablehlo.exponential %x : tensor<2x3xf32>
  %p = stablehlo.dot_general %e, %x, contracting_dims = [1] x [1]
      : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
  %row = "stablehlo.gather"(%p, %i) {
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                          start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 2>} : (tensor<2x2xf32>, tensor<1x1xi32>) -> tensor<1x2xf32>
  return %row : tensor<1x2xf32>
}"""


def dense(x):
    return jnp.tanh(x @ W)


def check_text(model):
    check_calls(model, lambda x, i: (jnp.exp(x) @ x.T)[i[0]], [X, np.int32([[1]])])


@pytest.mark.parametrize(
    "version", ["1.0.0", "1.1.0", "1.6.0", "1.9.0", stablehlo.get_current_version()]
)
def test_bytecode_of_each_version(version, tmp_path):
    check_text(convert_bytes(tmp_path, bytecode_of(TEXT, version)))


def test_newer_version_of_an_op_is_named(tmp_path):
    newer = bytecode_of(TEXT).replace(b"gather_v2", b"gather_v9")
    with pytest.raises(RefusedError, match=r"stablehlo\.gather in version 9.*older StableHLO"):
        convert_bytes(tmp_path, newer)


@pytest.mark.parametrize(
    "text", [TEXT, f"// A comment.\nmodule @m {{{TEXT}}}", f'#loc = loc("x")\nmodule {{{TEXT}}}']
)
def test_text_is_refused_with_a_line_that_makes_bytecode(text, tmp_path):
    with pytest.raises(RefusedError) as refusal:
        convert_bytes(tmp_path, text.encode())
    (line,) = re.findall(r"python (-c .*)", str(refusal.value))
    subprocess.run(
        f"{sys.executable} {line.replace('FILE', 'model.jax')}",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    check_text(convert(tmp_path / "model.mlirbc", tmp_path))


@pytest.mark.parametrize("shape", [None, "b, _"])
def test_names_are_paths(shape, tmp_path):
    def function(batch, scale):
        return {"logits": batch["image"] * scale, "extra": [-batch["mask"]]}

    arguments = [{"image": X, "mask": -X}, np.array(2, "float32")]
    model = convert_bytes(tmp_path, exported(function, [shape, None], *arguments).serialize())
    assert model.interface() == (
        ["batch['image']", "batch['mask']", "scale"],
        ["result['extra'][0]", "result['logits']"],
    )
    check_calls(model, function, arguments)
    assert "result['logits']" in liteconv("inspect", model.path).stdout


@pytest.mark.parametrize("platforms", [["cuda", "cpu", "tpu"], ["cpu", "cuda"]])
def test_several_platforms_take_the_cpu(platforms, tmp_path):
    def function(x):
        return lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)

    module = exported(function, ["b, _"], X, platforms=platforms)
    model = convert_bytes(tmp_path, module.serialize())
    check_calls(model, jnp.sin, [X])
    assert model.ops() == {"SIN": 1}
    with pytest.raises(RefusedError, match="several platforms"):
        convert_bytes(tmp_path, module.mlir_module_serialized)


def test_sharding_is_dropped(tmp_path):
    mesh = jax.sharding.Mesh(jax.devices()[:1], ["data"])
    rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("data"))
    module = exported(lambda x: dense(lax.with_sharding_constraint(x * 2, rows)), [None], X)
    assert "sharding_constraint" in module.mlir_module()
    check_calls(convert_bytes(tmp_path, module.serialize()), lambda x: dense(x * 2), [X])


def test_composite_is_inlined(tmp_path):
    function = lax.composite(dense, "my.dense")
    model = convert_bytes(tmp_path, exported(function, [None], X).serialize())
    check_calls(model, dense, [X])
    assert model.ops() == {"FULLY_CONNECTED": 1, "TANH": 1}


def test_module_among_tensorflow_ops_with_its_weights_as_operands(tmp_path):
    module = tf.Module()
    module.weights = tf.Variable(W)
    layer = jax2tf.convert(lambda w, x: jnp.tanh(x @ w), polymorphic_shapes=[None, "b, _"])
    module.serve = tf.function(
        lambda x: tf.nn.softmax(layer(module.weights, tf.abs(x))),
        autograph=False,
        input_signature=[tf.TensorSpec([None, 3])],
    )
    tf.saved_model.save(module, str(tmp_path / "saved"), signatures=module.serve)
    model = convert(tmp_path / "saved", tmp_path)
    check_calls(model, lambda x: jax.nn.softmax(dense(abs(x))), [X], [normal(5, 3)])
    assert model.ops() == {"ABS": 1, "FULLY_CONNECTED": 1, "TANH": 1, "SOFTMAX": 1}


def test_module_in_a_graph_def(tmp_path):
    function = tf.function(jax2tf.convert(dense, with_gradient=False), autograph=False)
    graph = function.get_concrete_function(tf.TensorSpec([2, 3])).graph.as_graph_def()
    check_calls(convert_bytes(tmp_path, graph.SerializeToString()), dense, [X])


@pytest.mark.parametrize("step", [0, 1])
def test_a_variable_that_is_written_back_unchanged_is_a_constant(step, tmp_path):
    module = tf.Module()
    module.mean = tf.Variable(X[0])
    layer = jax2tf.convert(lambda mean, x: (mean + step if step else mean, x - mean))

    def serve(x):
        mean, y = layer(module.mean, x)
        module.mean.assign(mean)
        return y

    module.serve = tf.function(serve, autograph=False, input_signature=[tf.TensorSpec([2, 3])])
    tf.saved_model.save(module, str(tmp_path / "saved"), signatures=module.serve)
    model = convert(tmp_path / "saved", tmp_path)
    assert ("VAR_HANDLE" in model.ops()) == bool(step)
    check_calls(model, lambda x: x - X[0], [X])


@pytest.mark.parametrize("part", ["serialize", "mlir_module_serialized"])
def test_damage(part, tmp_path):
    module = exported(dense, ["b, _"], X)
    whole = bytes(module.serialize() if part == "serialize" else module.mlir_module_serialized)
    with pytest.raises(RefusedError, match="truncated"):
        convert_bytes(tmp_path, whole[: len(whole) // 2])
    rng = np.random.default_rng(0)
    statuses = set()
    for position in rng.integers(len(whole), size=150):
        (tmp_path / "damaged").write_bytes(whole[:position] + rng.bytes(1) + whole[position + 1 :])
        statuses.add(liteconv("convert", tmp_path / "damaged", "-o", tmp_path / "out").returncode)
    assert statuses == {0, 1}


def test_documented_export(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "jax.md").read_text()
    monkeypatch.chdir(tmp_path)
    scope = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(block, scope)
    check_calls(convert(tmp_path / "model.jax", tmp_path), scope["predict"], [normal(3, 28, 28, 1)])
    check_calls(convert(tmp_path / "model.hlo", tmp_path), scope["predict"], [normal(1, 28, 28, 1)])
