"""The printed error, --max-error and --quantize auto, judged on LiteRT with unseen samples."""

import os
import subprocess

import numpy as np
import pytest

from conformance.harness import BINARY, RefusedError, convert, liteconv
from conformance.onnx.cases import Net
from conformance.quantization.judged import Judged, printed_error
from conformance.quantization.quantized_model import assert_integer, float_ops, layers

WIDTH = 64
# One channel is far larger than the others.
LOUD = np.float32([60] + [1] * (WIDTH - 1))


def dense(net, x, gains=1.0, bias=0.0):
    weights = net.random.normal(size=(WIDTH, WIDTH)).astype("f") / 8 * np.float32(gains)
    return net.Add(net.MatMul(x, weights), net.weights(WIDTH) + np.float32(bias))


def plain(folder, bias=0.0):
    net = Net()
    x = net.Relu(dense(net, net.input(8, WIDTH)))
    return Judged(folder, net, dense(net, net.Relu(dense(net, x)), bias=bias))


def with_one_sensitive_layer(folder):
    """The absolute value keeps the loud channel from being equalized."""
    net = Net()
    x = net.Relu(dense(net, net.Relu(dense(net, net.input(8, WIDTH)))))
    x = dense(net, net.Abs(dense(net, x, LOUD / 4 + 0.75)), (LOUD == 1)[:, None])
    return Judged(folder, net, dense(net, net.Relu(dense(net, net.Relu(x)))))


def transformer(folder):
    net = Net()
    x = dense(net, net.input(8, WIDTH), LOUD)
    for _ in range(2):
        y = net.LayerNormalization(x, np.ones(WIDTH, "f"))
        x = net.Add(x, dense(net, net.Gelu(dense(net, y, 8 / LOUD[:, None]))))
    return Judged(folder, net, dense(net, x, (LOUD == 1)[:, None]))


@pytest.mark.parametrize("mode", ["float16", "dynamic", "int8", "int16x8"])
def test_printed_error_is_that_of_the_runtime_despite_an_offset(mode, tmp_path):
    subject = plain(tmp_path, bias=20)
    model = subject.quantize(mode)
    assert 1 / 1.25 < printed_error(model) / subject.error(model) < 1.25
    assert "held-out samples" in model.summary
    assert "top-1 agreement" in model.summary


def test_few_samples_are_said_to_flatter(tmp_path):
    net = Net()
    model = net.check_quantized(tmp_path, "int8", dense(net, net.input(8, WIDTH)))
    assert "too few to hold any out" in model.summary


@pytest.mark.parametrize("mode", ["float16", "dynamic"])
def test_without_samples_the_weights_error_is_given(mode, tmp_path):
    summary = convert(plain(tmp_path).path, tmp_path, ["--quantize", mode]).summary
    assert "accuracy: not measured; rounding changes weights by up to about 0." in summary


@pytest.mark.parametrize(
    ("mode", "budget", "flags"),
    [
        ("int8", 0.03, []),
        ("int8", 0.03, ["--target", "micro"]),
        ("int8", 0.03, ["--target", "gpu"]),
        ("dynamic", 0.01, []),
        ("int16x8", 0.005, []),
        ("auto", 0.03, []),
        ("auto", 0.005, []),
        ("auto", 0.005, ["--target", "gpu"]),
    ],
)
def test_budget_holds_and_leaves_some_layers_small(mode, budget, flags, tmp_path):
    subject = with_one_sensitive_layer(tmp_path)
    assert subject.error(subject.quantize(mode.replace("auto", "int8"), *flags)) > budget
    float_size = convert(subject.path, tmp_path).path.stat().st_size
    model = subject.quantize(mode, "--max-error", f"{budget:.1%}", *flags)
    assert printed_error(model) <= budget
    assert subject.error(model) < 1.2 * budget
    assert model.path.stat().st_size < 0.85 * float_size
    assert "\nprecision: " in model.summary


def test_only_the_layers_around_the_loud_value_are_raised(tmp_path):
    model = with_one_sensitive_layer(tmp_path).quantize("int8", "--max-error=12%", "--target=micro")
    types = [layer.output.dtype for layer in layers(model)]
    assert types == ["int8", "int8", "float32", "float32", "int8", "int8"]
    assert "precision: 4 layers in int8; 2 in float32 (" in model.summary


def test_budget_that_holds_already_changes_nothing(tmp_path):
    subject = plain(tmp_path)
    unbudgeted = subject.quantize("int8").path.read_bytes()
    assert subject.quantize("int8", "--max-error", "0.5").path.read_bytes() == unbudgeted


def test_budget_out_of_reach_is_refused_with_the_best_figure(tmp_path):
    with pytest.raises(RefusedError, match=r"the best reached is 0\.0\d+%"):
        plain(tmp_path).quantize("auto", "--max-error", "0.0001%")
    assert not list(tmp_path.glob("*.tflite"))


def test_bytes_do_not_depend_on_the_cores(tmp_path):
    subject = with_one_sensitive_layer(tmp_path)
    everywhere = subject.quantize("auto", "--max-error", "2%").path.read_bytes()
    flags = ["--quantize=auto", "--max-error=2%", "--calibration", subject.calibration]
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    output = tmp_path / "one.tflite"
    subprocess.run([*one_core, BINARY, "convert", subject.path, "-o", output, *flags], check=True)
    assert output.read_bytes() == everywhere


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--quantize=auto", "--calibration=s.npz"], "--max-error"),
        (["--quantize=auto", "--max-error=2%"], "--calibration"),
        (["--quantize=dynamic", "--max-error=2%"], "--calibration"),
        (["--max-error=2%"], "--quantize"),
        (["--quantize=int8", "--calibration=s.npz", "--max-error=2"], "like 2%"),
        (["--quantize=int8", "--calibration=s.npz", "--max-error=0%"], "above 0"),
        (["--quantize=int8", "--calibration=s.npz", "--calibration=t.npz"], "two files"),
    ],
)
def test_flags_that_do_not_fit(flags, words, tmp_path):
    result = liteconv("convert", tmp_path / "model.onnx", "-o", tmp_path / "out.tflite", *flags)
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_channels_are_equalized_within_integers(mode, tmp_path):
    net = Net()
    x = net.Relu(dense(net, net.input(8, WIDTH), LOUD))
    subject = Judged(tmp_path, net, dense(net, x, 1 / LOUD[:, None]))
    model = subject.quantize(mode)
    assert_integer(model, mode.removesuffix("x8"))
    assert subject.error(model) < 0.04


def test_transformer_with_outliers_gets_hybrid_products_on_a_cpu(tmp_path):
    subject = transformer(tmp_path)
    on_integers = subject.error(subject.quantize("int8", "--target", "micro"))
    model = subject.quantize("int8")
    assert {(each.inputs[1].dtype, each.output.dtype) for each in layers(model)} == {
        ("int8", "float32")
    }
    assert subject.error(model) < min(0.03, on_integers / 4)
    assert "precision: 6 layers in dynamic" in model.summary


def test_normalization_is_on_integers_for_micro(tmp_path):
    net = Net()
    x = net.LayerNormalization(dense(net, net.input(8, WIDTH)), net.weights(WIDTH) + 1)
    subject = Judged(tmp_path, net, dense(net, x))
    model = subject.quantize("int8", "--target", "micro")
    assert float_ops(model) == []
    assert subject.error(model) < 0.05


@pytest.mark.parametrize("width", [16, 64])
def test_each_row_of_a_table_has_its_own_scale(width, tmp_path):
    net = Net()
    table = net.weights(200, width) * np.geomspace(1e-2, 1e2, 200, dtype="f")[:, None]
    rows = net.Gather(table, net.feed(np.arange(200)))
    net.check_quantized(tmp_path, "dynamic", net.LpNormalization(rows), tolerance=0.02)


def test_small_tensor_gets_room_beyond_its_samples(tmp_path):
    net = Net()
    subject = Judged(tmp_path, net, net.MatMul(net.input(1, 8), net.weights(8, 8)))
    (start,) = subject.quantize("int8", "--io-type=int8").interpreter().get_input_details()
    seen = np.delete(np.load(subject.calibration)[start["name"]], np.s_[2::3], axis=0)
    assert start["quantization"][0] * 255 == pytest.approx(1.25 * np.ptp(seen))
