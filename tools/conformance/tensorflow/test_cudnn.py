"""cuDNN's layers. No CPU runs them, so Keras's own cells with the same weights are the judge."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import convert
from conformance.tensorflow.cases import Case, floats, ints
from conformance.tensorflow.saved_models import random, save_functions

UNITS = 5
# For each mode, the layer, and where Keras has each of cuDNN's gates.
MODES = {
    "lstm": (keras.layers.LSTM, [0, 1, 2, 3]),
    "gru": (keras.layers.GRU, [1, 0, 2]),
    "rnn_tanh": (keras.layers.SimpleRNN, [0]),
}


def random_layer(mode, features, seed, *, backwards):
    layer = MODES[mode][0](UNITS, return_sequences=True, return_state=True, go_backwards=backwards)
    layer.build((None, None, features))
    layer.set_weights([random(*each.shape, seed=seed) / 2 for each in layer.get_weights()])
    return layer


def parameters(mode, layers):
    def gates(x):
        return [np.split(x, len(MODES[mode][1]), -1)[i].T.ravel() for i in MODES[mode][1]]

    matrices, biases = [], []
    for layer in layers:
        kernel, recurrent, bias = layer.get_weights()
        matrices += gates(kernel) + gates(recurrent)
        first, second = bias if bias.ndim == 2 else (bias * 0.25, bias * 0.75)
        biases += gates(first) + gates(second)
    return matrices, biases


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("op", "directions"), [("CudnnRNN", 1), ("CudnnRNNV2", 2), ("CudnnRNNV3", 2)]
)
def test_two_layers(mode, op, directions, tmp_path):
    widths = [3] * directions + [UNITS * directions] * directions
    layers = [random_layer(mode, n, i, backwards=i % directions == 1) for i, n in enumerate(widths)]
    count = 2 if mode == "lstm" else 1
    matrices, biases = parameters(mode, layers)
    steps = 4

    def function(x, h, c, lengths):
        more = {"sequence_lengths": lengths} if op.endswith("3") else {}
        direction = ["unidirectional", "bidirectional"][directions - 1]
        weights = np.concatenate(matrices + biases)
        if not op.endswith("3"):
            join = getattr(tf.raw_ops, op.replace("RNN", "RNNCanonicalToParams"))
            sizes = {"num_layers": 2, "num_units": UNITS, "input_size": 3}
            weights = join(
                weights=matrices, biases=biases, rnn_mode=mode, direction=direction, **sizes
            )
        results = getattr(tf.raw_ops, op)(
            input=x,
            input_h=h,
            input_c=c,
            params=weights,
            rnn_mode=mode,
            direction=direction,
            **more,
        )
        return list(results[: 1 + count])

    def reference(x, h, c, lengths):
        mask = tf.sequence_mask(lengths if op.endswith("3") else [steps] * 2, steps)
        x, last = tf.transpose(x, [1, 0, 2]), []
        for first in (0, directions):
            sequences = []
            for i in range(first, first + directions):
                y, *states = layers[i](x, initial_state=[h[i], c[i]][:count], mask=mask)
                sequences.append(y[:, ::-1] if layers[i].go_backwards else y)
                last.append(states)
            x = tf.concat(sequences, 2) * tf.cast(mask[..., None], tf.float32)
        return [tf.transpose(x, [1, 0, 2]), *map(tf.stack, zip(*last, strict=True))]

    states = floats(len(layers), 2, UNITS)
    case = Case(function, floats(steps, 2, 3), states, states, ints(2, low=1, high=steps))
    random_inputs = np.random.default_rng(0)
    inputs = {name: each.sample(random_inputs) for name, each in case.inputs.items()}
    expected = {
        f"y{i}": y.numpy() for i, y in enumerate(reference(*map(tf.constant, inputs.values())))
    }
    case.convert(tmp_path).check(inputs, expected)


@pytest.mark.parametrize("kind", [keras.layers.LSTM, keras.layers.GRU])
def test_what_keras_saves_beside_a_gpu(kind, tmp_path, monkeypatch):
    layer = kind(UNITS, return_sequences=True)
    x = random(2, 6, 3)
    layer.build(x.shape)
    layer.set_weights([random(*each.shape) / 2 for each in layer.get_weights()])
    expected = layer(x).numpy()
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda _: ["GPU"])
    monkeypatch.setattr(
        tf.sysconfig, "get_build_info", lambda: {"is_cuda_build": True, "is_rocm_build": False}
    )
    source = save_functions(tmp_path / "saved", {"f": lambda x: layer(x)}, [None, None, 3], layer)
    assert b"CudnnRNN" in (source / "saved_model.pb").read_bytes()
    convert(source, tmp_path).check({"x": x}, {"output_0": expected})
