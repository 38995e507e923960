"""The recurrent layers of Keras 3 and Keras 2, as SavedModels."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from conformance.harness import OP_TOLERANCE, assert_matches, convert
from conformance.tensorflow.cases import save
from conformance.tensorflow.saved_models import random

FEATURES, UNITS = 3, 4


def lstm_with_state(layers, x):
    state = [layers.Dense(UNITS)(x[:, 0]), layers.Dense(UNITS)(x[:, 1])]
    return layers.LSTM(UNITS, return_sequences=True, return_state=True)(x, initial_state=state)


def stacked(layers, x):
    x = layers.GRU(UNITS, return_sequences=True, reset_after=False)(x)
    return layers.SimpleRNN(UNITS, go_backwards=True)(x)


def masked(layers, x):
    x = layers.Bidirectional(layers.GRU(UNITS, return_sequences=True))(layers.Masking()(x))
    return x, layers.LSTM(UNITS)(x)


def with_dropout(layers, x):
    x = layers.GRU(UNITS, return_sequences=True, recurrent_dropout=0.5)(x)
    return layers.LSTM(UNITS, dropout=0.5)(x)


NETWORKS = {
    "lstm": lambda layers, x: layers.LSTM(UNITS)(x),
    "gru": lambda layers, x: layers.GRU(UNITS, return_sequences=True, return_state=True)(x),
    "bidirectional": lambda layers, x: layers.Bidirectional(
        layers.LSTM(UNITS, return_sequences=True)
    )(x),
    "lstm_with_state": lstm_with_state,
    "stacked": stacked,
    "masked": masked,
}


def build(library, network):
    x = library.Input((None, FEATURES))
    model = library.Model(x, network(library.layers, x))
    for seed, weight in enumerate(model.trainable_weights):
        weight.assign(random(*weight.shape, seed=seed) / 2)
    return model


def export(model, folder):
    """With the batch and the length free."""
    spec = tf.TensorSpec((None, None, FEATURES), tf.float32, "x")
    function = tf.function(lambda x: tf.nest.flatten(model(x)), autograph=False)
    module = tf.Module()
    module.state = [getattr(w, "_value", w) for w in model.weights]
    tf.saved_model.save(module, str(folder), function.get_concrete_function(spec))
    return folder


def check(converted, model, sizes):
    """One interpreter runs all, so that state left by an earlier call would show."""
    runner = converted.interpreter().get_signature_runner("serving_default")
    for seed, (batch, length) in enumerate(sizes):
        x = random(batch, length, FEATURES, seed=seed)
        x[0, -2:] = 0
        answers = enumerate(tf.nest.flatten(model(x)))
        expected = {f"output_{i}": np.asarray(answer) for i, answer in answers}
        converted.check({"x": x}, expected, signature="serving_default")
        for key, again in runner(x=x).items():
            assert_matches(again, expected[key], OP_TOLERANCE, f"{key} (reused)")


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("library", [keras, tf_keras], ids=["keras3", "keras2"])
def test_network(library, name, tmp_path):
    model = build(library, NETWORKS[name])
    source = export(model, tmp_path / "saved")
    check(convert(source, tmp_path), model, [(2, 5), (3, 4)])
    check(convert(source, tmp_path, ["--shape", f"x=1,5,{FEATURES}"]), model, [(1, 5), (1, 5)])


def test_keras_3_export(tmp_path):
    model = build(keras, with_dropout)
    spec = tf.TensorSpec((None, 5, FEATURES), tf.float32, "x")
    model.export(str(tmp_path / "saved"), input_signature=[spec], verbose=False)
    check(convert(tmp_path / "saved", tmp_path), model, [(2, 5), (1, 5)])


def test_keras_2_save(tmp_path):
    x = tf_keras.Input((5, FEATURES), name="x")
    model = tf_keras.Model(x, tf_keras.layers.LSTM(UNITS, name="output_0")(x))
    model.save(tmp_path / "saved")
    check(convert(tmp_path / "saved", tmp_path), model, [(2, 5), (1, 5)])


def test_frozen_function(tmp_path):
    model = build(keras, NETWORKS["bidirectional"])
    spec = tf.TensorSpec((None, 5, FEATURES), tf.float32, "x")
    function = tf.function(lambda x: model(x), autograph=False).get_concrete_function(spec)
    source = save(convert_variables_to_constants_v2(function).graph.as_graph_def(), tmp_path)
    x = random(2, 5, FEATURES)
    convert(source, tmp_path).check({"x": x}, {"Identity": model(x).numpy()})
