"""liteconv.convert() on objects of Keras, TensorFlow and JAX, judged on LiteRT."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from flax import linen, nnx

import liteconv
from conformance.harness import MODEL_TOLERANCE, ROOT, Converted, assert_matches
from conformance.tensorflow.saved_models import random


def converted(folder, model, sample=None, **options):
    result = liteconv.convert(model, sample, folder / "model.tflite", **options)
    assert "verified" in [each.code for each in result.diagnostics], result.summary
    return Converted(result.path, result.summary)


def assert_gives(model, inputs, *expected):
    assert sorted(model.interface()[0]) == sorted(inputs)
    actual = model.run(inputs)
    for name, wanted in zip(model.interface()[1], expected, strict=True):
        assert_matches(actual[name], np.asarray(wanted), MODEL_TOLERANCE, name)


def augmenting(k):
    layers = [k.layers.RandomFlip(), k.layers.RandomRotation(0.2), k.layers.Rescaling(1 / 255)]
    layers += [k.layers.Conv2D(4, 3), k.layers.BatchNormalization(), k.layers.Dropout(0.5)]
    return k.Sequential(
        [k.Input((9, 9, 3), name="image"), *layers, k.layers.Flatten(), k.layers.Dense(3)]
    )


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_keras_with_augmentation(library, tmp_path):
    model, x = augmenting(library), random(3, 9, 9, 3) * 255
    assert_gives(converted(tmp_path, model), {"image": x}, model(x, training=False))


@pytest.mark.parametrize("library", [keras, tf_keras])
@pytest.mark.parametrize("keyed", [False, True])
def test_keras_with_several_ends_keeps_their_order(library, keyed, tmp_path):
    z, a = library.Input((None,), name="z", dtype="int32"), library.Input((4,), name="a")
    pooled = library.layers.GlobalAveragePooling1D()(library.layers.Embedding(9, 4)(z))
    outputs = {"sum": library.layers.Add()([pooled, a]), "pooled": pooled}
    model = library.Model(
        {"z": z, "a": a} if keyed else [z, a], outputs if keyed else [*outputs.values()]
    )
    inputs = {"z": np.int32([[1, 8, 3]]), "a": random(1, 4)}
    expected = model(inputs if keyed else [*inputs.values()])
    result = converted(tmp_path, model)
    if keyed:
        assert_gives(result, inputs, *(expected[name] for name in result.interface()[1]))
    else:
        assert result.interface()[0] == ["z", "a"]
        assert_gives(result, inputs, *expected)


def test_a_subclass_takes_its_sizes_from_the_sample(tmp_path):
    class Subclass(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = keras.layers.Dense(2)

        def call(self, features, training=True):
            return self.dense(features) + float(training)

    model, x = Subclass(), random(5, 4)
    model(x)
    with pytest.raises(liteconv.Error, match="needs sample_inputs"):
        liteconv.convert(model)
    result = converted(tmp_path, model, x[:1], free_sizes={0: "batch"})
    assert_gives(result, {"features": x}, model(x, training=False))


def test_comparing_leaves_the_state_as_it_was(tmp_path):
    model = keras.Sequential(
        [keras.Input(batch_shape=(1, 2, 3), name="x"), keras.layers.GRU(4, stateful=True)]
    )
    x = random(1, 2, 3)
    assert_gives(converted(tmp_path, model), {"x": x}, model(x))


def test_a_keras_lookup(tmp_path):
    lookup = keras.layers.IntegerLookup(vocabulary=[7, 1, 30])
    model = keras.Sequential([keras.Input((3,), dtype="int64", name="ids"), lookup])
    ids = np.array([[30, 2, 7]])
    assert_gives(converted(tmp_path, model), {"ids": ids}, model(ids))


class Affine(tf.Module):
    def __init__(self):
        self.weights = tf.Variable(random(4, 2))

    def __call__(self, x, *, scale):
        return {"y": x @ self.weights * scale}


def test_tensorflow_modules_and_functions(tmp_path):
    module, inputs = Affine(), {"x": random(3, 4), "scale": np.array(2, np.float32)}
    expected = module(**inputs)["y"]
    specs = {name: tf.TensorSpec(x.shape, name=name) for name, x in inputs.items()}
    assert_gives(converted(tmp_path, module, inputs), inputs, expected)
    function = tf.function(module)
    assert_gives(converted(tmp_path, function.get_concrete_function(**specs)), inputs, expected)
    declared = tf.function(
        lambda x, scale: module(x, scale=scale), input_signature=[*specs.values()]
    )
    assert_gives(converted(tmp_path, declared), inputs, expected)
    tf.saved_model.save(module, tmp_path / "saved", declared)
    assert_gives(converted(tmp_path, tf.saved_model.load(tmp_path / "saved")), inputs, expected)


def test_an_export_that_differs_from_its_framework_is_refused(tmp_path):
    def two_faced(x):
        return x * (1.0 if tf.executing_eagerly() else 1.01)

    with pytest.raises(liteconv.Error, match="differs from TensorFlow") as raised:
        liteconv.convert(two_faced, tf.ones(3), tmp_path / "model.tflite")
    assert raised.value.code == "values-differ"
    assert not (tmp_path / "model.tflite").exists()
    assert liteconv.convert(two_faced, tf.ones(3), tolerance=0.02).ops == {"MUL": 1}
    assert not liteconv.convert(two_faced, tf.ones(3), verify=False).diagnostics


class Linen(linen.Module):
    @linen.compact
    def __call__(self, image):
        return linen.Dense(3)(linen.gelu(linen.Conv(4, (3, 3))(image)).mean((1, 2)))


def test_flax_linen(tmp_path):
    x = random(3, 8, 8, 2)
    bound = Linen().bind(Linen().init(jax.random.key(0), x))
    assert_gives(converted(tmp_path, bound, x[:1], free_sizes={0: "batch"}), {"image": x}, bound(x))
    with pytest.raises(liteconv.Error, match="bind"):
        liteconv.convert(Linen(), x)


def test_flax_nnx_converts_for_inference_and_goes_on_training(tmp_path):
    class Network(nnx.Module):
        def __init__(self, rngs):
            self.dense, self.norm = nnx.Linear(4, 3, rngs=rngs), nnx.BatchNorm(3, rngs=rngs)
            self.dropout = nnx.Dropout(0.5, rngs=rngs)

        def __call__(self, x):
            return self.dropout(self.norm(self.dense(x)))

    model, x = Network(nnx.Rngs(0)), random(5, 4)
    model(x)
    result = converted(tmp_path, model, x)
    assert not model.dropout.deterministic
    model.eval()
    assert_gives(result, {"x": x}, model(x))


def test_jax_functions_and_exports(tmp_path):
    def function(batch, shift):
        return jnp.tanh(batch["a"]) + shift, batch["b"].sum(1)

    a, b = random(2, 3), random(2, 4)
    sample = ({"b": jnp.asarray(b), "a": jnp.asarray(a)}, 2.0)
    result = converted(tmp_path, function, sample, free_sizes={"batch_b": {1: "n"}})
    assert result.interface() == (["batch_b", "batch_a"], ["result[0]", "result[1]"])
    assert_gives(result, {"batch_b": b[:, :3], "batch_a": a}, np.tanh(a) + 2, b[:, :3].sum(1))
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 3"), jnp.float32)
    assert_gives(
        converted(tmp_path, jax.export.export(jax.jit(jnp.tanh))(spec)), {"input_0": a}, np.tanh(a)
    )


def as_module(*arguments, **environment):
    command = [sys.executable, "-m", "liteconv", *map(str, arguments)]
    variables = os.environ | {"PYTHONPATH": str(ROOT / "tools/python")} | environment
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("name", "backend"), [("m.keras", "jax"), ("m.h5", "tensorflow")])
def test_keras_files_on_the_command_line(name, backend, tmp_path):
    model, x = augmenting(keras), random(3, 9, 9, 3) * 255
    model.save(tmp_path / name)
    done = as_module("convert", tmp_path / name, "-o", tmp_path / "m.tflite", KERAS_BACKEND=backend)
    assert done.returncode == 0, done.stderr
    assert "agrees with Keras" in done.stderr
    assert_gives(Converted(tmp_path / "m.tflite"), {"image": x}, model(x, training=False))


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_code_in_a_keras_file_is_not_run(name, tmp_path):
    keras.Sequential([keras.Input((3,)), keras.layers.Lambda(lambda x: x * 2)]).save(
        tmp_path / name
    )
    with pytest.raises(liteconv.Error, match="Lambda"):
        liteconv.convert(tmp_path / name)


@pytest.mark.parametrize("nested", [False, True])
def test_samples_reach_the_right_inputs_in_any_order(nested, tmp_path):
    weights, small, large = (
        random(8, 8),
        jnp.asarray(random(40, 8)),
        jnp.asarray(random(40, 8) * 100),
    )

    def flat(a, b):
        return (a * b) @ weights

    def keyed(pair, shift):
        return flat(pair["a"], pair["b"]) + shift

    if nested:
        sample = ({"b": large[:4], "a": small[:4]}, small[:4])
        batches = [({"a": small[i : i + 3], "b": large[i : i + 3]}, small[:3]) for i in range(37)]
    else:
        sample, batches = {"b": large[:4], "a": small[:4]}, lambda: [(small, large)]
    model = converted(
        tmp_path, keyed if nested else flat, sample, quantize="int8", calibration=batches
    )
    prefix, zero = ("pair_", {"shift": np.zeros((4, 8), "f")}) if nested else ("", {})
    (actual,) = model.run(
        {f"{prefix}a": np.array(small[:4]), f"{prefix}b": np.array(large[:4]), **zero}
    ).values()
    assert_matches(actual, np.array(flat(small[:4], large[:4])), 0.05, "result")
