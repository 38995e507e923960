"""How HLO modules are read, and whole models."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from tensorflow.compiler.xla.service import hlo_pb2

from conformance.harness import MODEL_TOLERANCE, RefusedError, convert, relative_error
from conformance.jax import flax_models
from conformance.jax.cases import check, convert_hlo, hlo_of, normal, outputs_of
from conformance.tensorflow import keras_models

X, W = normal(2, 3, 4), normal(2, 3, 4, seed=1)


def scaled(x):
    return jax.jit(jnp.tanh)(x * W)


def parsed(function, *arguments):
    return hlo_pb2.HloModuleProto.FromString(hlo_of(function, *arguments))


def find(module, opcode):
    return next(i for c in module.computations for i in c.instructions if i.opcode == opcode)


def with_old_ids(module):
    ids = {}
    for computation in module.computations:
        for instruction in computation.instructions:
            instruction.id = ids.setdefault(instruction.id, len(ids))
            instruction.operand_ids[:] = [ids[each] for each in instruction.operand_ids]
        computation.root_id = ids[computation.root_id]
    return module


def with_another_layout(module):
    literal = find(module, "constant").literal
    literal.shape.layout.minor_to_major[:] = [0, 2, 1]
    literal.f32s[:] = W.transpose(1, 2, 0).ravel()
    return module


def as_dumped(module):
    return hlo_pb2.HloProto(hlo_module=module)


@pytest.mark.parametrize("edit", [with_old_ids, with_another_layout, as_dumped])
def test_spelling(edit, tmp_path):
    module = edit(parsed(scaled, X)).SerializeToString()
    convert_hlo(tmp_path, module).check({"x": X}, outputs_of(scaled(X)))


def test_optimized_module(tmp_path):
    def function(x):
        return jax.nn.softmax(x.transpose(2, 0, 1) * 2).reshape(8, 3), lax.top_k(x[0], 2)

    (module,) = jax.jit(function).lower(X).compile().runtime_executable().hlo_modules()
    converted = convert_hlo(tmp_path, module.as_serialized_hlo_module_proto())
    converted.check({"x": X}, outputs_of(function(X)))


def test_window_reversal(tmp_path):
    module = parsed(lambda x, w: lax.conv(x, w, (1,), "SAME"), X, W)
    find(module, "convolution").window.dimensions[0].window_reversal = True
    expected = outputs_of(lax.conv(X, W[..., ::-1], (1,), "SAME"))
    convert_hlo(tmp_path, module.SerializeToString()).check({"x": X, "w": W}, expected)


def test_names_and_order(tmp_path):
    def function(pair, x):
        return {"z": x + pair["b"], "a": (pair["a"], -x)}

    converted = convert_hlo(tmp_path, hlo_of(function, {"b": X, "a": W}, X))
    inputs = {"pair['a']": W, "pair['b']": X, "x": 2 * X}
    converted.check(inputs, outputs_of([W, -2 * X, 3 * X]))


def test_cutting(tmp_path):
    module = parsed(lambda x: (jnp.fft.fft(x).real, jnp.exp(jnp.sin(x))), X)
    sine = find(module, "sine").name
    flags = ["--inputs", sine, "--outputs", "output_1", "--shape", f"{sine}=2,3,4"]
    converted = convert_hlo(tmp_path, module.SerializeToString(), flags)
    converted.check({sine: X}, {"output_1": np.exp(X)})


@pytest.mark.parametrize(
    ("function", "flags", "cause"),
    [
        (scaled, ["--shape", "x=1,3,4"], "export it again"),
        (scaled, ["--outputs", "output0"], 'did you mean "output_0"'),
        (
            lambda x: (jax.jit(lax.linalg.cholesky)(x[..., :3]), lax.rng_uniform(0.0, 1.0, (2,))),
            [],
            "(?s)2 unsupported ops.*potrf.*rng",
        ),
        (lambda x: lax.reduce(x, 0.0, lambda a, b: a + 2 * b, [0]), [], "is not a sum"),
    ],
)
def test_refusal(function, flags, cause, tmp_path):
    with pytest.raises(RefusedError, match=cause):
        convert_hlo(tmp_path, hlo_of(function, X), flags)


def test_damage(tmp_path):
    recursive, misshapen = parsed(scaled, X), parsed(scaled, X)
    find(recursive, "call").called_computation_ids[0] = recursive.entry_computation_id
    find(misshapen, "multiply").shape.dimensions[0] = 5
    for module, cause in [
        (recursive.SerializeToString(), "calls itself"),
        (misshapen.SerializeToString(), r"declares f32\[5,3,4\]"),
        (hlo_of(scaled, X)[:300], "truncated"),
    ]:
        with pytest.raises(RefusedError, match=cause):
            convert_hlo(tmp_path, module)


def check_model(folder, function, x):
    compiled = jax.jit(function)
    expected = np.asarray(compiled(x))
    assert relative_error(np.asarray(compiled(x[:, ::-1])), expected) > 0.02
    return check(folder, function, x, expected=expected, tolerance=MODEL_TOLERANCE).ops()


def test_flax_cnn(tmp_path):
    ops = check_model(tmp_path, *flax_models.conv_net(size=16, width=8))
    assert ops["DEPTHWISE_CONV_2D"] == ops["AVERAGE_POOL_2D"] == ops["MAX_POOL_2D"] == 1
    assert (ops["TRANSPOSE"], ops["LOGISTIC"], ops["MEAN"]) == (0, 1, 4)


def test_flax_decoder(tmp_path):
    ops = check_model(tmp_path, *flax_models.decoder(length=6, width=16, depth=2))
    assert (ops["FULLY_CONNECTED"], ops["BATCH_MATMUL"], ops["SOFTMAX"], ops["GELU"]) == (
        13,
        4,
        2,
        2,
    )
    assert "BROADCAST_TO" not in ops


def test_keras_attention_encoder(tmp_path):
    model = keras_models.attention_encoder(length=6, width=16, depth=1)
    inputs, expected = keras_models.export(model, tmp_path / "saved")
    converted = convert(tmp_path / "saved", tmp_path, ["--signature", "serving_default"])
    converted.check(inputs, expected, tolerance=MODEL_TOLERANCE)
    assert converted.ops()["BATCH_MATMUL"] == 2
