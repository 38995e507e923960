"""Whole models with a free batch and length, from jax.export and from a SavedModel."""

import subprocess
import sys
from pathlib import Path

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
import pytest

from conformance.harness import MODEL_TOLERANCE, convert
from conformance.jax import flax_models
from conformance.jax.cases import convert_hlo, hlo_of, normal
from conformance.stablehlo.exports import check_calls, exported, save_with_jax2tf

SIZES = [(2, 6), (1, 1), (3, 11)]


def tokens(batch, length):
    return np.random.default_rng(0).integers(
        flax_models.VOCABULARY, size=(batch, length), dtype=np.int32
    )


def recurrent_layers(x):
    return nn.Dense(3)(nn.RNN(nn.LSTMCell(5))(x))


def pooled_conv_layers(x):
    return flax_models.conv_layers(x, 8, lambda y: jnp.mean(y, (1, 2)))


# The layers, their symbolic shape, and an input for a batch and a length.
MODELS = {
    "cnn": (
        pooled_conv_layers,
        "b, n, _, _",
        lambda batch, length: normal(batch, 8 + length, 16, 3),
    ),
    "decoder": (lambda x: flax_models.decoder_layers(x, 16, 2, positions=16), "b, n", tokens),
    "scan": (recurrent_layers, "b, n, _", lambda batch, length: normal(batch, length, 4)),
}


def fixed_ops(source, folder, example):
    flags = ["--shape", f"x={','.join(map(str, example.shape))}", *signature_of(source)]
    return convert(source, folder, flags).ops().total()


def signature_of(source):
    return ["--signature", "serving_default"] if source.is_dir() else []


@pytest.mark.parametrize("name", MODELS)
def test_flax(name, tmp_path):
    layers, shape, sample = MODELS[name]
    example = sample(*SIZES[0])
    function = flax_models.with_random_weights(layers, example)
    constraints = {"cnn": ["n >= 9"], "decoder": ["n <= 16"], "scan": []}[name]
    export = tmp_path / "model.jax"
    export.write_bytes(exported(function, [shape], example, constraints=constraints).serialize())
    from_hlo = convert_hlo(tmp_path, hlo_of(function, example)).ops().total()
    for source in export, save_with_jax2tf(tmp_path, function, shape, example, constraints):
        calls = [[sample(*sizes)] for sizes in SIZES]
        check_calls(convert(source, tmp_path), function, *calls, tolerance=MODEL_TOLERANCE)
        assert fixed_ops(source, tmp_path, example) <= from_hlo


def test_keras_gru(tmp_path):
    subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("keras_on_jax.py"), tmp_path], check=True
    )
    arrays = list(np.load(tmp_path / "calls.npz").values())
    from_hlo = convert(tmp_path / "model.hlo", tmp_path).ops().total()
    for source in tmp_path / "model.jax", tmp_path / "saved":
        model = convert(source, tmp_path, signature_of(source))
        (output,) = model.interface()[1]
        for x, y in zip(arrays[::2], arrays[1::2], strict=True):
            model.check({"x": x}, {output: y}, tolerance=MODEL_TOLERANCE)
        assert fixed_ops(source, tmp_path, arrays[0]) <= from_hlo
