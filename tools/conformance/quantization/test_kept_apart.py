"""What must stay exact, and what must not share a scale, in each mode."""

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import RefusedError, convert, liteconv
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.quantization.judged import Judged, printed_error
from conformance.quantization.quantized_model import layers
from conformance.tensorflow.cases import weights

MODES = ["float16", "dynamic", "int8", "int16x8"]


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_arithmetic_on_a_free_size_is_exact(mode, tmp_path):
    net = Net()
    x = net.Tanh(net.input(1, 10, declared=[1, "N"]))
    length = net.Cast(net.Mul(net.Cast(net.Shape(x, start=1), to=1), 0.75), to=7)
    model = net.check_quantized(tmp_path, mode, net.Slice(x, [0], length, [1]))
    (output,) = model.run(dict.fromkeys(net.sample, np.ones((1, 400), "f"))).values()
    assert output.shape == (1, 300)


@pytest.mark.parametrize("mode", MODES)
def test_epsilon_is_not_rounded(mode, tmp_path):
    net = Net()
    x = net.Relu(net.feed(np.tile(np.float32([-1, 1]), (1, 1024))))
    net.check_quantized(
        tmp_path, mode, net.Log(net.Add(x, np.geomspace(1e-12, 1e-9, 2048, dtype="f")))
    )


@pytest.mark.parametrize("mode", MODES)
def test_angles_of_late_positions_are_exact(mode, tmp_path):
    net = Net()
    positions = net.feed(np.float32([[0], [17], [4000], [30000]]))
    angles = net.MatMul(positions, np.geomspace(1, 1e-4, 1024, dtype="f")[None])
    net.check_quantized(tmp_path, mode, net.Sin(angles), tolerance=1e-2)


@pytest.mark.parametrize("mode", MODES)
def test_features_in_very_different_units(mode, tmp_path):
    units = np.geomspace(1e-3, 1e3, 64, dtype="f")
    net = Net()
    x = net.Mul(net.input(4, 64), 1 / units)
    subject = Judged(
        tmp_path,
        net,
        net.MatMul(x, net.weights(64, 32)),
        draw=lambda random: dict.fromkeys(
            net.sample, random.normal(size=(4, 64)).astype("f") * units
        ),
    )
    assert subject.error(subject.quantize(mode)) < 0.03


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_bias_of_a_dead_channel_survives(mode, tmp_path):
    net = Net()
    kernel = np.float32([1, 0]).reshape(2, 1, 1, 1)
    y = net.Conv(net.input(1, 1, 4, 4), kernel, np.float32([0, 0.5]))
    net.check_quantized(tmp_path, mode, y, tolerance=0.02)


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_mask_that_no_sample_has_still_masks(mode, tmp_path):
    net = Net()
    logits = net.MatMul(net.input(6, 8), net.weights(8, 6))
    keep = net.feed(np.ones(6, "f"))
    y = net.Softmax(net.Add(logits, net.Mul(net.Sub(1.0, keep), np.float32(-3e38))))
    model = net.check_quantized(tmp_path, mode, y)
    masked = {**net.sample, keep: np.float32([1, 1, 0, 0, 0, 0])}
    model.check(masked, run_onnx_runtime(tmp_path / "model.onnx", masked), tolerance=0.03)


def detector(folder):
    """Boxes in pixels and scores in one output, with the channels on the second axis."""
    net = Net()
    x = net.Relu(net.conv(net.input(1, 3, 8, 8), 3, 16))
    offsets = net.Reshape(net.conv(x, 16, 4), [1, 4, 64])
    boxes = net.Mul(net.Add(offsets, np.linspace(0, 20, 64, dtype="f")), 32.0)
    scores = net.Sigmoid(net.Reshape(net.conv(x, 16, 6), [1, 6, 64]))
    return Judged(folder, net, net.Concat(boxes, scores, axis=1))


def test_boxes_and_scores_stay_apart(tmp_path):
    subject = detector(tmp_path)
    model = subject.quantize("int8")
    assert {layer.output.dtype for layer in layers(model)} == {"int8"}
    assert subject.error(model, lambda y: y[:, :, :4]) < 0.05
    assert subject.error(model, lambda y: y[:, :, 4:]) < 0.05


def test_lost_scores_are_reported_and_fail_the_checks(tmp_path):
    subject = detector(tmp_path)
    model = subject.quantize("int8", "--io-type", "int8")
    assert printed_error(model) > 1
    assert "(channels 4 to 9 of axis 1)" in model.summary
    np.savez(tmp_path / "io.npz", **subject.unseen[0], **{subject.output: subject.expected[0]})
    for flags in ([], ["--tolerance", "0.03"]):
        result = liteconv("check", model.path, "--expect", tmp_path / "io.npz", *flags)
        assert (result.returncode, "channels 4 to 9" in result.stdout) == (1, True), result.stdout
    with pytest.raises(RefusedError, match="channels 4 to 9"):
        subject.quantize("int8", "--io-type", "int8", "--verify")


def test_dead_channels_of_an_embedding_are_no_part_of_their_own(tmp_path):
    net = Net()
    gains = np.float32([1e-5, 1e-30] + [1] * 126)
    y = net.LpNormalization(net.MatMul(net.input(1, 32), net.weights(32, 128) * gains))
    assert printed_error(Judged(tmp_path, net, y).quantize("int8")) < 0.05


def test_last_layer_with_results_in_different_units(tmp_path):
    net = Net()
    x = net.Relu(net.MatMul(net.input(1, 32), net.weights(32, 32)))
    subject = Judged(tmp_path, net, net.MatMul(x, net.weights(32, 2) * np.float32([1000, 1])))
    assert subject.error(subject.quantize("int8"), lambda y: y[..., 1]) < 0.05


@pytest.mark.parametrize("activation", ["Tanh", "Relu"])
@pytest.mark.parametrize("spread", [0, 0.2])
def test_state_has_one_scale_going_in_and_coming_out(activation, spread, tmp_path):
    net = Net()
    x, state = net.input(1, 8), net.input(1, 16)
    both = net.Add(net.MatMul(x, net.weights(8, 16)), net.MatMul(state, net.weights(16, 16)))
    new_state = getattr(net, activation)(both)

    def draw(random):
        earlier = random.uniform(-2, 2, (1, 16)) * spread
        return {x: random.normal(size=(1, 8)).astype("f"), state: earlier.astype("f")}

    subject = Judged(tmp_path, net, net.MatMul(new_state, net.weights(16, 3)), new_state, draw=draw)
    interpreter = subject.quantize("int8", "--io-type", "int8").interpreter()
    ends = interpreter.get_input_details()[1], interpreter.get_output_details()[1]
    assert ends[0]["quantization"] == ends[1]["quantization"]


class TwoSignatures(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([1, 64], name="x")])
    def encode(self, x):
        return {"code": x @ weights(64, 32)}

    @tf.function(input_signature=[tf.TensorSpec([None, 1, 32], name="codes")])
    def decode(self, codes):
        step = lambda state, code: tf.tanh(state @ weights(32, 32) + code / 100)  # noqa: E731
        return {"y": tf.foldl(step, codes, tf.zeros([1, 32]))}


def test_each_signature_has_its_own_samples_and_its_loop_is_quantized(tmp_path):
    module, random = TwoSignatures(), np.random.default_rng(0)
    signatures = {"encode": module.encode, "decode": module.decode}
    tf.saved_model.save(module, str(tmp_path / "saved"), signatures)
    samples = {
        "encode": {"x": random.normal(size=(9, 1, 64)).astype("f")},
        "decode": {"codes": random.normal(size=(9, 5, 1, 32)).astype("f") * 100},
    }
    flags = ["--quantize=int8"]
    for key, arrays in samples.items():
        result = liteconv("convert", tmp_path / "saved", "-o", tmp_path / "out.tflite", *flags)
        assert (result.returncode != 0, "--calibration" in result.stderr) == (True, True)
        np.savez(tmp_path / f"{key}.npz", **arrays)
        flags.append(f"--calibration={key}={tmp_path / key}.npz")
    model = convert(tmp_path / "saved", tmp_path, [*flags, "--verify"])
    assert [layer.inputs[1].dtype for layer in layers(model)] == ["int8", "int8"]
    for key, arrays in samples.items():
        inputs = {name: stack[0] for name, stack in arrays.items()}
        expected = {name: y.numpy() for name, y in signatures[key](**inputs).items()}
        model.check(inputs, expected, tolerance=0.05, signature=key)
