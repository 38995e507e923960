"""--quantize and its companions, judged against the float model."""

import re
from functools import cache

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers as nn

from conformance.harness import SHARED_MODELS, convert, liteconv, relative_error
from conformance.onnx.cases import Net
from conformance.quantization.quantized_model import assert_integer, float_ops, layers, operators
from conformance.tensorflow import keras_models
from conformance.tensorflow.cases import Case, floats, save, weights

# The largest error, as a fraction of the output's range, and size, as one of the float file's.
MODES = {
    "float16": (0.002, 0.56),
    "dynamic": (0.03, 0.4),
    "int8": (0.06, 0.4),
    "int16x8": (0.03, 0.4),
}


def classifier():
    image = keras.Input((12, 12, 3))
    x = nn.ReLU()(nn.BatchNormalization()(nn.Conv2D(48, 3, strides=2, name="stem")(image)))
    y = nn.ReLU(6)(nn.BatchNormalization()(nn.DepthwiseConv2D(5, padding="same")(x)))
    x = nn.Add()([x, nn.Conv2D(48, 3, padding="same")(y)])
    gate = nn.Conv2D(48, 1, activation="sigmoid")(nn.GlobalAveragePooling2D(keepdims=True)(x))
    x = nn.MaxPool2D()(nn.Activation("hard_swish")(x * gate))
    x = nn.Dense(64, activation="tanh", name="hidden")(nn.Flatten()(x))
    return keras.Model(image, nn.Dense(20)(x))


def attention():
    tokens = keras.Input((6, 64))
    x = nn.LayerNormalization()(tokens + nn.MultiHeadAttention(2, 32)(tokens, tokens))
    return keras.Model(tokens, nn.Dense(64)(nn.Dense(256, activation="gelu")(x)))


MODELS = {
    "classifier": classifier,
    "unet": lambda: keras_models.unet(8, (16, 32, 48)),
    "sequence": lambda: keras_models.dilated_conv1d_stack(20, 64, 3),
    "attention": attention,
}


class Subject:
    """A SavedModel, samples for calibrating it, and answers for the first of them."""

    def __init__(self, name, folder):
        keras.utils.set_random_seed(0)
        model = MODELS[name]()
        self.path, self.samples = folder / "saved", folder / "samples.npz"
        keras_models.export(model, self.path)
        batch = np.random.default_rng(1).uniform(-1, 1, (32, *model.input_shape[1:])).astype("f")
        np.savez(self.samples, x=batch)
        self.inputs = {"x": batch[:1]}
        self.expected = {keras_models.OUTPUT: model(batch[:1]).numpy()}
        self.float_size = self.convert(folder).path.stat().st_size

    def convert(self, folder, *flags):
        return convert(self.path, folder, ["--signature", "serving_default", *flags])

    def quantize(self, folder, mode, *flags):
        samples = ["--calibration", self.samples] if mode.startswith("int") else []
        return self.convert(folder, "--quantize", mode, *samples, *flags)


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    return cache(lambda name: Subject(name, tmp_path_factory.mktemp(name)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", MODELS)
def test_mode(name, mode, subjects, tmp_path):
    subject = subjects(name)
    tolerance, size = MODES[mode]
    model = subject.quantize(tmp_path, mode)
    model.check(subject.inputs, subject.expected, tolerance=tolerance)
    assert model.path.stat().st_size < size * subject.float_size
    assert "\naccuracy: " in model.summary
    assert "\nerror:" not in model.summary
    if not mode.startswith("int"):
        assert {layer.output.dtype for layer in layers(model)} == {"float32"}
        return
    assert ("\nfloat: " in model.summary) == bool(float_ops(model))
    assert {layer.output.dtype for layer in layers(model)} == {mode.removesuffix("x8")}
    if name != "attention":
        assert_integer(model, mode.removesuffix("x8"))
        assert all(len(layer.inputs[1].scales) > 1 for layer in layers(model))


@pytest.mark.parametrize(
    ("mode", "dtype"), [("int8", "int8"), ("int8", "uint8"), ("int16x8", "int16")]
)
def test_integer_inputs_and_outputs(mode, dtype, subjects, tmp_path):
    subject = subjects("classifier")
    model = subject.quantize(tmp_path, mode, "--io-type", dtype)
    assert all(op.output.dtype != "float32" for op in operators(model))
    interpreter = model.interpreter()
    (start,), (end,) = interpreter.get_input_details(), interpreter.get_output_details()
    assert start["dtype"] == end["dtype"] == np.dtype(dtype)
    scale, zero_point = start["quantization"]
    levels = np.round(subject.inputs["x"] / scale + zero_point)
    integers = levels.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    scale, zero_point = end["quantization"]
    for name, value in model.run({"x": integers}).items():
        real = (value.astype(np.float32) - zero_point) * scale
        assert relative_error(real, subject.expected[name]) < MODES[mode][0]


@pytest.mark.parametrize("mode", ["dynamic", "int8", "int16x8"])
def test_keep_float(mode, subjects, tmp_path):
    subject = subjects("classifier")
    everything = layers(subject.quantize(tmp_path, mode))
    model = subject.quantize(tmp_path, mode, "--keep-float", "*hidden*")
    model.check(subject.inputs, subject.expected, tolerance=MODES[mode][0])
    changed = [
        (spared.name, spared.inputs[1].dtype)
        for spared, other in zip(layers(model), everything, strict=True)
        if spared.inputs[1].dtype != other.inputs[1].dtype
    ]
    assert changed == [("FULLY_CONNECTED", "float32")]


def test_same_bytes_every_time(subjects, tmp_path):
    first, second = (
        subjects("classifier").quantize(tmp_path, "int8").path.read_bytes() for _ in range(2)
    )
    assert first == second


def quantize_case(case, folder, *flags, mode="int8"):
    random = np.random.default_rng(0)
    samples = {
        name: np.stack([each.sample(random, [1]) for _ in range(16)])
        for name, each in case.inputs.items()
    }
    np.savez(folder / "samples.npz", **samples)
    return case.convert(
        folder, ["--quantize", mode, "--calibration", folder / "samples.npz", *flags]
    )


def lines(model, kind):
    return "\n".join(re.findall(f"^{kind}: .*", model.summary, re.MULTILINE))


def test_dynamic_batch_stays_dynamic(tmp_path):
    case = Case(lambda x: tf.reshape(x, [-1, 12]) @ weights(12, 30), floats(None, 3, 4))
    model = quantize_case(case, tmp_path)
    assert_integer(model)
    for inputs, expected in case.samples():
        model.check(inputs, expected, tolerance=0.1)


def test_op_without_an_integer_kernel_is_named(tmp_path):
    case = Case(
        lambda x: tf.atan2(x @ weights(8, 8), 3.0, name="angle") @ weights(8, 9), floats(4, 8)
    )
    model = quantize_case(case, tmp_path)
    model.check(*case.samples()[0], tolerance=0.05)
    assert float_ops(model) == ["ATAN2"]
    assert "angle" in lines(model, "float")


def test_layer_that_causes_the_error_is_named(tmp_path):
    def function(x):
        # One channel is a thousand times the others, and nothing reads it.
        loud = np.float32([1000] + [1] * 7)
        x = tf.matmul(
            tf.tanh(tf.matmul(x, weights(8, 8), name="calm")), weights(8, 8) * loud, name="loud"
        )
        return tf.matmul(tf.abs(x), weights(8, 6) * (loud == 1)[:, None], name="last")

    report = lines(quantize_case(Case(function, floats(4, 8)), tmp_path), "accuracy")
    assert re.search("calm|loud|Abs|last", report)[0] in ("loud", "Abs")


@pytest.mark.parametrize("ratio", [1, 300])
def test_very_different_ranges_in_one_integer_output_are_a_warning(ratio, tmp_path):
    def function(x):
        return tf.concat([x @ weights(8, 4), x @ (weights(8, 5) * ratio)], 1, name="joined")

    model = quantize_case(Case(function, floats(4, 8)), tmp_path, "--io-type", "int8")
    assert ("joined" in lines(model, "warning")) == (ratio > 1)


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_degenerate_ranges(mode, tmp_path):
    """A channel of zero weights, one of tiny weights with a large bias, and a dead activation."""

    def function(x):
        y = x @ (weights(8, 4) * np.float32([0, 1e-9, 1, 1])) + np.float32([1, 3, 0, 0])
        return y + tf.nn.relu(x @ weights(8, 4, seed=1) - 100)

    case = Case(function, floats(4, 8))
    quantize_case(case, tmp_path, mode=mode).check(*case.samples()[0], tolerance=0.02)


def test_weight_beyond_float16_is_not_made_infinite(tmp_path):
    case = Case(lambda x: x @ (weights(64, 64) * 1e6), floats(4, 64))
    case.convert(tmp_path, ["--quantize", "float16"]).check(*case.samples()[0], tolerance=0.002)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--quantize", "int2"], "int16x8"),
        (["--quantize", "int8"], "--calibration"),
        (["--quantize", "float16", "--io-type", "int8"], "--io-type"),
        (["--io-type", "int8"], "--io-type"),
        (["--quantize", "dynamic", "--keep-float", "nothing*"], "nothing*"),
    ],
)
def test_flags_that_do_not_fit(flags, words, tmp_path):
    source = save(Case(lambda x: x @ weights(64, 64), floats(1, 64)).graph_def(), tmp_path)
    result = liteconv("convert", source, "-o", tmp_path / "out.tflite", *flags)
    assert result.returncode != 0
    assert words in result.stderr
    assert not (tmp_path / "out.tflite").exists()


CUT = ["--inputs", "Mfcc", "--shape", "Mfcc=1,49,10", "--outputs", "labels_softmax"]


@pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="no published models here")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "flags", "shape"),
    [
        ("DS_CNN_S.pb", CUT, (49, 10)),
        ("CNN_S.pb", CUT, (49, 10)),
        ("kws_saved_model", [], (49, 10, 1)),
    ],
)
def test_published_model(name, flags, shape, mode, tmp_path):
    samples = np.random.default_rng(0).normal(size=(16, 1, *shape)).astype(np.float32)
    np.save(tmp_path / "samples.npy", samples)
    model = convert(SHARED_MODELS / name, tmp_path, flags)
    (key,), _ = model.interface()
    expected = model.run({key: samples[0]})
    calibration = ["--calibration", tmp_path / "samples.npy"] if mode.startswith("int") else []
    model = convert(SHARED_MODELS / name, tmp_path, [*flags, "--quantize", mode, *calibration])
    model.check({key: samples[0]}, expected, tolerance=2 * MODES[mode][0])
    if calibration:
        assert_integer(model, mode.removesuffix("x8"))


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Div", "Max", "Min"])
def test_constant_number_that_adds_axes(op, tmp_path):
    net = Net()
    y = getattr(net, op)(np.full((1, 1, 1), 0.5, np.float32), net.Sigmoid(net.input(2, 3)))
    net.check_quantized(tmp_path, "int8", net.Tile(net.Mul(y, 3.0), [2, 1, 1]))
