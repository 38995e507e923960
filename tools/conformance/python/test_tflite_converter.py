"""Scripts written for tf.lite.TFLiteConverter, with liteconv's class in its place."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from conformance.harness import assert_matches
from liteconv import Error, OpsSet, Optimize, TFLiteConverter

IMAGES = np.random.default_rng(0).random((100, 28, 28), np.float32)
DEFAULT = {"optimizations": [tf.lite.Optimize.DEFAULT]}
INT8 = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
INT16 = [tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8]


def representative_data_gen():
    for image in tf.data.Dataset.from_tensor_slices(IMAGES).batch(1).take(100):
        yield [image]


SAMPLED = {**DEFAULT, "representative_dataset": representative_data_gen}


def ends(first, last):
    return {"inference_input_type": first, "inference_output_type": last}


# The converter's settings, its target's, the type of the weights or activations, and the error.
SCRIPTS = {
    "float": ({}, {}, np.float32, 1e-4),
    "dynamic": (DEFAULT, {}, np.int8, 0.03),
    "float16": (DEFAULT, {"supported_types": [tf.float16]}, np.float16, 0.003),
    "float fallback": (SAMPLED, {}, np.int8, 0.05),
    "integers inside": (SAMPLED, {"supported_ops": INT8}, np.int8, 0.05),
    "uint8": (SAMPLED | ends(tf.uint8, tf.uint8), {"supported_ops": INT8}, np.int8, 0.05),
    "int8": (SAMPLED | ends(tf.int8, tf.int8), {"supported_ops": INT8}, np.int8, 0.05),
    "uint8 in": (SAMPLED | ends(tf.uint8, tf.float32), {"supported_ops": INT8}, np.int8, 0.05),
    "16x8": (SAMPLED, {"supported_ops": INT16}, np.int16, 0.03),
    "int16": (SAMPLED | ends(tf.int16, tf.int16), {"supported_ops": INT16}, np.int16, 0.03),
}


@pytest.fixture(scope="module")
def model():
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Reshape((28, 28, 1)), keras.layers.Conv2D(12, 3, activation="relu")]
    layers += [keras.layers.MaxPooling2D(), keras.layers.Flatten(), keras.layers.Dense(10)]
    return keras.Sequential([keras.Input((28, 28)), *layers])


def predict(interpreter, image):
    interpreter.allocate_tensors()
    (taken,), (given,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = taken["quantization"]
    if scale:
        limits = np.iinfo(taken["dtype"])
        image = np.round(image / scale + zero_point).clip(limits.min, limits.max)
    interpreter.set_tensor(taken["index"], image.astype(taken["dtype"]))
    interpreter.invoke()
    scale, zero_point = given["quantization"]
    return (interpreter.get_tensor(given["index"]).astype("f") - zero_point) * (scale or 1)


@pytest.mark.parametrize("name", SCRIPTS)
def test_post_training_quantization(name, model):
    settings, target, dtype, tolerance = SCRIPTS[name]
    converter = TFLiteConverter.from_keras_model(model)
    for key, value in settings.items():
        setattr(converter, key, value)
    for key, value in target.items():
        setattr(converter.target_spec, key, value)
    interpreter = Interpreter(model_content=converter.convert())
    assert dtype in [each["dtype"] for each in interpreter.get_tensor_details()]
    for side, (port,) in {
        "input": interpreter.get_input_details(),
        "output": interpreter.get_output_details(),
    }.items():
        assert port["dtype"] == settings.get(f"inference_{side}_type", tf.float32)
    assert_matches(predict(interpreter, IMAGES[:1]), model(IMAGES[:1]).numpy(), tolerance, name)


class Codec(tf.Module):
    def __init__(self):
        self.weights = tf.Variable(IMAGES[0])

    @tf.function(input_signature=[tf.TensorSpec([1, 28], name="x")])
    def encode(self, x):
        return {"y": x @ self.weights}

    @tf.function(input_signature=[tf.TensorSpec([1, 28], name="x")])
    def decode(self, x):
        return {"y": x @ tf.transpose(self.weights)}


@pytest.mark.parametrize("keys", [["encode"], ["encode", "decode"]])
@pytest.mark.parametrize("saved", [False, True])
def test_signatures(keys, saved, tmp_path):
    codec = Codec()
    functions = {key: getattr(codec, key).get_concrete_function() for key in keys}
    converter = TFLiteConverter.from_concrete_functions([*functions.values()], codec)
    if saved:
        tf.saved_model.save(codec, tmp_path, {**functions, "other": codec.decode})
        converter = TFLiteConverter.from_saved_model(tmp_path, signature_keys=keys)
    converter.optimizations = {Optimize.DEFAULT}
    pairs = [(key, {"x": image[:1]}) for image in IMAGES for key in keys]
    converter.representative_dataset = lambda: pairs if keys[1:] else (each for _, each in pairs)
    interpreter = Interpreter(model_content=converter.convert())
    assert len(interpreter.get_signature_list()) == len(keys)
    for key in keys:
        actual = interpreter.get_signature_runner(key if keys[1:] else None)(x=IMAGES[1, :1])
        assert_matches(actual["y"], functions[key](IMAGES[1, :1])["y"].numpy(), 0.02, key)


def test_a_setting_that_cannot_be_honoured_raises(model):
    converter = TFLiteConverter.from_keras_model(model)
    with pytest.raises(Error, match="_experimental_disable_per_channel"):
        converter._experimental_disable_per_channel = True
    converter.optimizations = [tf.lite.Optimize.EXPERIMENTAL_SPARSITY]
    with pytest.raises(Error, match="EXPERIMENTAL_SPARSITY"):
        converter.convert()
    converter.optimizations = [Optimize.DEFAULT]
    converter.inference_input_type = tf.uint8
    with pytest.raises(Error, match="inference_input_type"):
        converter.convert()
    converter.inference_input_type = tf.float32
    converter.target_spec.supported_ops = [OpsSet.TFLITE_BUILTINS_INT8]
    with pytest.raises(Error, match="representative_dataset"):
        converter.convert()


def test_an_export_of_keras_has_one_signature(model, tmp_path):
    model.export(tmp_path, verbose=False)
    data = TFLiteConverter.from_saved_model(tmp_path).convert()
    assert list(Interpreter(model_content=data).get_signature_list()) == ["serving_default"]
