"""Models that assign to variables, called again and again."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import (
    OP_TOLERANCE,
    RefusedError,
    assert_matches,
    convert,
    liteconv,
    relative_error,
)
from conformance.quantization.judged import printed_error
from conformance.runtimes.streams import initial_state, stream
from conformance.tensorflow.cases import save
from conformance.tensorflow.saved_models import random, save_functions, v1

CALLS = 100
FORMS = ["variables", "explicit"]
BANDS = 16


class Spotter(tf.Module):
    """A keyword spotter that takes one frame at a time, and keeps those its windows still need."""

    def __init__(self):
        self.kernels = [random(3, 1, BANDS, 24) / 7, random(5, 1, 24, 1) / 2, random(24, 12) / 5]
        shapes = [(1, 2, 1, BANDS), (1, 4, 1, 24), (1, 9, 1, 24)]
        self.rings = [tf.Variable(tf.zeros(shape), name="ring") for shape in shapes]

    def window(self, index, frame):
        frames = tf.concat([self.rings[index], frame], 1)
        self.rings[index].assign(frames[:, 1:])
        return frames

    def __call__(self, x):
        y = tf.nn.relu(tf.nn.conv2d(self.window(0, x[:, :, None]), self.kernels[0], 1, "VALID"))
        y = tf.nn.relu(tf.nn.depthwise_conv2d(self.window(1, y), self.kernels[1], [1] * 4, "VALID"))
        return tf.reduce_mean(self.window(2, y), [1, 2]) @ self.kernels[2]


def stateful_gru():
    keras.utils.set_random_seed(0)
    layers = [keras.layers.GRU(24, stateful=True), keras.layers.Dense(12)]
    return keras.Sequential([keras.Input(batch_shape=(1, 1, BANDS)), *layers])


@pytest.fixture(scope="module", params=[stateful_gru, Spotter])
def streaming(request, tmp_path_factory):
    """The SavedModel, samples for calibrating, other frames, and TensorFlow's answers to those."""
    folder = tmp_path_factory.mktemp("streaming")
    model = request.param()
    source = save_functions(
        folder / "saved", {"serving_default": lambda x: {"y": model(x)}}, [1, 1, BANDS], model
    )
    np.savez(folder / "samples.npz", x=random(300, 1, 1, BANDS, seed=1))
    frames = random(CALLS, 1, 1, BANDS)
    call = tf.function(lambda x: model(x))
    return source, folder / "samples.npz", frames, np.stack([call(x) for x in frames])


def answers_to(frames, runtime, model):
    return np.stack(
        [each["y"] for each in stream(runtime, model, [(None, {"x": x}) for x in frames])]
    )


def error_of(actual, expected):
    return np.sqrt(np.mean((actual - expected) ** 2) / expected.var(0).mean())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("runtime", ["builtin", "xnnpack", "compiled", "micro"])
def test_a_stream_in_float(streaming, runtime, form, tmp_path):
    source, _, frames, expected = streaming
    target = "micro" if runtime == "micro" else "cpu"
    model = convert(source, tmp_path, ["--state", form, "--target", target, "--verify"])
    assert ("VAR_HANDLE" in model.ops()) == (form == "variables") == (not initial_state(model))
    assert_matches(answers_to(frames, runtime, model), expected, OP_TOLERANCE, runtime)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("runtime", ["xnnpack", "micro"])
def test_a_stream_in_int8(streaming, runtime, form, tmp_path):
    source, samples, frames, expected = streaming
    flags = ["--state", form, "--target", "micro" if runtime == "micro" else "cpu", "--verify"]
    model = convert(source, tmp_path, [*flags, "--quantize", "int8", "--calibration", samples])
    error = error_of(answers_to(frames, runtime, model), expected)
    assert error < 0.06
    assert printed_error(model) == pytest.approx(error, rel=0.4)


@pytest.mark.parametrize("form", FORMS)
def test_with_integer_ports_the_state_is_in_integers(streaming, form, tmp_path):
    source, samples, frames, expected = streaming
    flags = ["--state", form, "--target", "micro", "--quantize", "int8", "--io-type", "int8"]
    model = convert(source, tmp_path, [*flags, "--calibration", samples])
    assert not {"QUANTIZE", "DEQUANTIZE"} <= set(model.ops())
    interpreter = model.interpreter()
    scale, zero = interpreter.get_input_details()[0]["quantization"]
    levels = np.round(frames / scale + zero).clip(-128, 127).astype(np.int8)
    scale, zero = interpreter.get_output_details()[0]["quantization"]
    actual = (answers_to(levels, "micro", model).astype(np.float32) - zero) * scale
    assert error_of(actual, expected) < 0.06


def test_the_gpu_takes_explicit_state(streaming, tmp_path):
    source, _, frames, expected = streaming
    with pytest.raises(RefusedError, match="--state explicit"):
        convert(source, tmp_path, ["--target", "gpu"])
    model = convert(source, tmp_path, ["--target", "gpu", "--state", "explicit"])
    assert_matches(answers_to(frames, "gpu", model), expected, OP_TOLERANCE, "gpu")


@pytest.mark.parametrize("form", FORMS)
def test_the_commands_feed_samples_in_sequence(streaming, form, tmp_path):
    source, _, frames, expected = streaming
    model = convert(source, tmp_path, ["--state", form])
    np.savez(tmp_path / "io.npz", x=frames, y=expected)
    for each in (source, model.path):
        liteconv("run", each, "--samples", tmp_path / "io.npz", "-o", tmp_path / "out.npz")
        assert list(np.load(tmp_path / "out.npz")) == ["y"]
        assert relative_error(np.load(tmp_path / "out.npz")["y"], expected) < OP_TOLERANCE
        assert liteconv("check", each, "--expect", tmp_path / "io.npz").returncode == 0
    np.savez(tmp_path / "io.npz", x=frames[::-1], y=expected[::-1])
    assert liteconv("check", model.path, "--expect", tmp_path / "io.npz").returncode == 1


@pytest.mark.parametrize("first", FORMS)
@pytest.mark.parametrize("second", [*FORMS, None])
def test_a_file_with_state_converts_again(streaming, first, second, tmp_path):
    source, _, frames, expected = streaming
    model = convert(source, tmp_path, ["--state", first])
    model = convert(model.path, tmp_path, ["--state", second] if second else [])
    assert bool(initial_state(model)) == ((second or first) == "explicit")
    assert_matches(answers_to(frames[:12], "xnnpack", model), expected[:12], OP_TOLERANCE, "again")


def test_tensorflows_own_file_and_the_text_form_keep_the_state(tmp_path):
    total = tf.Variable([1.0, 2.0], name="total")
    functions = {"serving_default": lambda x: {"y": total.assign_add(x) * 2}}
    source = save_functions(tmp_path / "saved", functions, [2], total)
    (tmp_path / "theirs.tflite").write_bytes(
        tf.lite.TFLiteConverter.from_saved_model(str(source)).convert()
    )
    (tmp_path / "text.txt").write_text(liteconv("opt", source).stdout)
    for name in ("theirs.tflite", "text.txt"):
        actual = answers_to(np.ones((2, 2), "f"), "xnnpack", convert(tmp_path / name, tmp_path))
        assert actual.tolist() == [[4, 6], [6, 8]]


def test_a_large_cache_of_zeros_takes_no_room(tmp_path):
    cache, count = tf.Variable(tf.zeros([4096, 64])), tf.Variable(0)

    def step(x):
        cache[count].assign(x)
        return {"y": tf.reduce_sum(cache, 0) / tf.cast(count.assign_add(1), tf.float32)}

    def reset(x):
        cache.assign(tf.zeros_like(cache))
        count.assign(0)
        return {"y": x}

    source = save_functions(
        tmp_path / "saved", {"step": step, "reset": reset}, [64], [cache, count]
    )
    for form in FORMS:
        model = convert(source, tmp_path, ["--state", form])
        assert model.path.stat().st_size < 6000
        keys = ["step", "step", "reset", "step"]
        calls = [(key, {"x": np.full(64, i + 1, "f")}) for i, key in enumerate(keys)]
        assert [each["y"][0] for each in stream("xnnpack", model, calls)] == [1, 1.5, 3, 4]


@pytest.mark.parametrize("optimizer", ["SGD", "Adam"])
def test_a_signature_trains_the_weights_of_another(optimizer, tmp_path):
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((8, 8, 2)),
            layers.Conv2D(4, 3, padding="same", activation="relu"),
            layers.MaxPool2D(),
            layers.DepthwiseConv2D(3, activation="tanh"),
            layers.Flatten(),
            layers.Dense(3),
        ]
    )
    stepper = getattr(keras.optimizers, optimizer)(0.02)
    stepper.build(model.trainable_variables)

    def train(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - x[:, 0, :3, 0]) ** 2)
        stepper.apply(tape.gradient(loss, model.trainable_variables))
        return {"y": loss}

    functions = {"train": train, "infer": lambda x: {"y": model(x)}}
    source = save_functions(tmp_path / "saved", functions, [None, 8, 8, 2], [model, stepper])
    calls = [(key, {"x": random(5, 8, 8, 2)}) for key in ["infer", *["train"] * 8, "infer"]]
    actual = stream("xnnpack", convert(source, tmp_path), calls)
    for got, (key, inputs) in zip(actual, calls, strict=True):
        assert_matches(got["y"], functions[key](inputs["x"])["y"].numpy(), 1e-3, key)
    assert actual[8]["y"] < 0.8 * actual[1]["y"]
    assert "VAR_HANDLE" not in convert(source, tmp_path, ["--signature", "infer"]).ops()


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_tf1_graph_orders_its_assignments_by_control_edges(use_resource, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [2])
        last = v1.Variable([1.0, 2.0], use_resource=use_resource)
        step = x - last
        with tf.control_dependencies([step]):
            update = v1.assign(last, x * 2)
        with tf.control_dependencies([update]):
            y = step + 10 * tf.identity(last)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), {"x": x}, {"y": y})
        frames = random(4, 2)
        expected = np.stack([session.run(y, {x: each}) for each in frames])
    actual = answers_to(frames, "xnnpack", convert(tmp_path / "saved", tmp_path))
    assert_matches(actual, expected, OP_TOLERANCE, "y")


def test_a_graph_def_starts_its_state_as_its_initializer_does(tmp_path):
    with tf.Graph().as_default() as graph:
        total = v1.Variable([1.0, 2.0], use_resource=False)
        tf.identity(v1.assign_add(total, v1.placeholder(tf.float32, [2], "x")), "y")
    model = convert(save(graph.as_graph_def(), tmp_path), tmp_path, ["--outputs", "y"])
    assert answers_to(np.ones((2, 2), "f"), "xnnpack", model).tolist() == [[2, 3], [3, 4]]


@pytest.mark.parametrize("rows", [7, 300])
def test_partitioned_variables(rows, tmp_path):
    with v1.Session(graph=tf.Graph()) as session:
        ids = v1.placeholder(tf.int32, [4])
        table = v1.get_variable("table", [rows, 5], partitioner=v1.fixed_size_partitioner(3))
        dense = v1.get_variable("dense", [5, 6], partitioner=v1.fixed_size_partitioner(2, axis=1))
        y = v1.nn.embedding_lookup(table, ids) @ dense
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), {"ids": ids}, {"y": y})
        given = np.array([0, rows - 1, 4, 2], np.int32)
        expected = session.run(y, {ids: given})
    convert(tmp_path / "saved", tmp_path).check({"ids": given}, {"y": expected})


@pytest.mark.parametrize("shape", [None, [None]])
def test_a_variable_that_grows_is_refused(shape, tmp_path):
    seen = tf.Variable([0.0], shape=tf.TensorShape(shape))

    def grow(x):
        longer = tf.concat([seen, x], 0)
        tf.raw_ops.AssignVariableOp(resource=seen.handle, value=longer)
        return longer

    with pytest.raises(RefusedError, match="full size"):
        convert(save_functions(tmp_path / "saved", {"grow": grow}, [1], seen), tmp_path)


def test_a_normalization_that_still_trains_is_pointed_out(tmp_path):
    layer = keras.layers.BatchNormalization()
    layer.build((None, 3))
    functions = {"serving_default": lambda x: layer(x, training=True)}
    model = convert(save_functions(tmp_path / "saved", functions, [4, 3], layer), tmp_path)
    assert "warning: no output depends on" in model.summary
    assert "training=False" in model.summary


def test_int8_neither_rounds_nor_caps_what_the_state_adds_up(tmp_path):
    count, average, weights = tf.Variable(0.0), tf.Variable(tf.zeros([1, 8])), random(64, 8)

    def step(x):
        count.assign_add(1.0)
        average.assign(average * 0.999 + tf.abs(x @ weights) * 0.001)
        return {"count": count + 0.0, "average": average + 0.0}

    source = save_functions(tmp_path / "saved", {"step": step}, [1, 64], [count, average])
    frames = random(300, 1, 64)
    np.savez(tmp_path / "samples.npz", x=frames[:60])
    model = convert(
        source, tmp_path, ["--quantize=int8", "--calibration", tmp_path / "samples.npz"]
    )
    last = stream("xnnpack", model, [("step", {"x": x}) for x in frames])[-1]
    expected = [step(x) for x in frames][-1]
    assert last["count"] == 300
    assert relative_error(last["average"], expected["average"].numpy()) < 0.02


@pytest.mark.parametrize("form", FORMS)
def test_a_reset_needs_no_samples_beside_an_integer_interface(form, tmp_path):
    module, weights = tf.Module(), random(128, 16)
    module.past = tf.Variable(tf.zeros([1, 64]), name="past")

    @tf.function(input_signature=[tf.TensorSpec([1, 64], name="x")])
    def step(x):
        y = tf.concat([module.past, x], 1) @ weights
        module.past.assign(x)
        return {"y": y}

    @tf.function(input_signature=[])
    def reset():
        module.past.assign(tf.zeros([1, 64]))
        return {"done": tf.constant(1.0)}

    tf.saved_model.save(module, tmp_path / "saved", {"step": step, "reset": reset})
    np.savez(tmp_path / "samples.npz", x=random(60, 1, 64))
    flags = ["--quantize=int8", "--io-type=int8", f"--calibration=step={tmp_path}/samples.npz"]
    model = convert(tmp_path / "saved", tmp_path, [*flags, "--state", form])
    call = ("step", {"x": np.arange(64, dtype=np.int8)[None]})
    first, second, _, again = stream("xnnpack", model, [call, call, ("reset", {}), call])
    assert not np.array_equal(first["y"], second["y"])
    assert np.array_equal(first["y"], again["y"])
