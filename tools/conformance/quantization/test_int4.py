"""--quantize int4, for models of any kind."""

from itertools import pairwise

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import RefusedError, convert, liteconv, relative_error
from conformance.onnx.cases import Net
from conformance.quantization.judged import Judged, printed_error
from conformance.quantization.quantized_model import stored_types
from conformance.runtimes.devices import run_on

WIDTH = 256


def layers(folder, widths=(WIDTH, WIDTH, WIDTH)):
    """Its inputs lie near a subspace, as those of a trained layer do."""
    net = Net()
    y = x = net.input(1, widths[0])
    for depth, units in pairwise(widths):
        y = net.Tanh(net.Gemm(y, net.weights(units, depth), net.weights(units) / 9, transB=1))
    basis = net.weights(widths[0], 12).T

    def draw(random):
        return {
            x: (
                random.normal(size=(1, 12)) @ basis + random.normal(0, 0.05, (1, widths[0]))
            ).astype("f")
        }

    return Judged(folder, net, y, draw=draw)


def test_blocks_take_four_bits_and_a_scale(tmp_path):
    judged = layers(tmp_path)
    errors = []
    for size in (32, 128):
        model = convert(judged.path, tmp_path, ["--quantize", "int4", "--block-size", size])
        assert model.path.stat().st_size == pytest.approx(2 * WIDTH**2 * (0.5 + 2 / size), abs=5000)
        errors.append(judged.error(model))
    assert errors[0] < errors[1] < 0.16


def test_samples_halve_the_error_and_the_printed_one_is_true(tmp_path):
    judged = layers(tmp_path)
    plain = judged.error(convert(judged.path, tmp_path, ["--quantize", "int4"]))
    model = judged.quantize("int4")
    assert judged.error(model) < 0.5 * plain
    assert printed_error(model) == pytest.approx(judged.error(model), rel=0.3)


def test_a_budget_gives_some_layers_more_bits(tmp_path):
    judged = layers(tmp_path, [WIDTH] * 5)
    budget = 0.7 * printed_error(judged.quantize("int4"))
    model = judged.quantize("int4", "--max-error", budget)
    assert {"int4", "int8"} <= stored_types(model)
    assert judged.error(model) < 1.3 * budget


def test_auto_takes_four_bits_where_the_budget_allows(tmp_path):
    judged = layers(tmp_path, [2048, 512])
    assert "int4" in stored_types(judged.quantize("auto", "--max-error", "15%"))
    assert "int4" not in stored_types(judged.quantize("auto", "--max-error", "1.5%"))


def test_layers_that_blocks_do_not_fit_take_eight_bits(tmp_path):
    net = Net()
    pixels = net.Reshape(net.conv(net.input(1, 16, 5, 5), 16, 16), [1, 400])
    y = net.MatMul(net.MatMul(pixels, net.weights(64, 400).T), net.weights(64, 64))
    judged = Judged(tmp_path, net, y)
    model = convert(judged.path, tmp_path, ["--quantize", "int4"])
    assert "1 layer in int4; 2 in dynamic" in model.summary
    assert judged.error(model) < 0.16


@pytest.mark.parametrize("runtime", ["builtin", "compiled", "gpu"])
def test_every_runtime_agrees(tmp_path, runtime):
    judged = layers(tmp_path)
    model = convert(judged.path, tmp_path, ["--quantize", "int4"])
    inputs = list(judged.unseen[0].values())
    assert (
        relative_error(
            run_on(runtime, model.path, inputs)[0], run_on("xnnpack", model.path, inputs)[0]
        )
        < 0.02
    )


@pytest.mark.parametrize("magnitude", [0, 1e-9, 1e-6, 1e7])
def test_weights_beyond_what_a_half_scale_holds(tmp_path, magnitude):
    net = Net()
    weights = net.weights(64, 64)
    weights[:, :8] *= magnitude
    x = net.input(2, 64)
    outputs = [net.MatMul(x, weights), net.MatMul(x, net.weights(64, 64) * np.float32(magnitude))]
    path = net.save(tmp_path, *outputs)
    actual = convert(path, tmp_path, ["--quantize", "int4"]).run(net.sample)
    for name, exact in convert(path, tmp_path).run(net.sample).items():
        assert relative_error(actual[name], exact) < 0.1


def tied(folder):
    net = Net()
    table = net.weights(1000, 64)
    rows = net.Gather(table, net.feed(np.array([[3, -1, 500]], np.int32)))
    return net.save(folder, net.MatMul(net.Tanh(rows), table.T)), net.sample


@pytest.mark.parametrize(("mode", "bytes_each"), [("dynamic", 1.3), ("int4", 0.7)])
def test_a_tied_table_is_stored_once(tmp_path, mode, bytes_each):
    path, sample = tied(tmp_path)
    exact = convert(path, tmp_path).run(sample)
    model = convert(path, tmp_path, ["--quantize", mode])
    model.check(sample, exact, tolerance=0.1)
    assert model.path.stat().st_size < bytes_each * 1000 * 64


def test_the_release_that_is_named_runs_blocks(tmp_path):
    path, sample = tied(tmp_path)
    model = convert(path, tmp_path, ["--quantize", "int4"])
    assert f"runtime {tf.__version__} or later" in model.summary
    actual = tf.lite.Interpreter(str(model.path)).get_signature_runner()(**sample)
    for name, wanted in model.run(sample).items():
        assert relative_error(actual[name], wanted) < 0.01


def test_the_gpu_gets_its_table_in_eight_bits(tmp_path):
    path, sample = tied(tmp_path)
    assert (
        "EMBEDDING_LOOKUP of weights in blocks"
        in convert(path, tmp_path, ["--quantize", "int4"]).summary
    )
    model = convert(path, tmp_path, ["--quantize", "int4", "--target", "gpu"])
    assert model.path.stat().st_size < 1.3 * 1000 * 64
    inputs = list(sample.values())
    assert (
        relative_error(
            run_on("gpu", model.path, inputs)[0], run_on("xnnpack", model.path, inputs)[0]
        )
        < 0.01
    )


def test_the_file_reads_back_with_its_blocks(tmp_path):
    judged = layers(tmp_path)
    model = convert(judged.path, tmp_path, ["--quantize", "int4", "--verify"])
    (tmp_path / "again").mkdir()
    again = convert(model.path, tmp_path / "again")
    again.check(judged.unseen[0], model.run(judged.unseen[0]), tolerance=0.02)
    assert again.path.stat().st_size == pytest.approx(model.path.stat().st_size, rel=0.01)
    with pytest.raises(RefusedError, match="no quantization is within"):
        judged.quantize("int4", "--max-error", "1e-9")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["int4", "--block-size", 48], "a multiple of 32"),
        (["dynamic", "--block-size", 32], "needs --quantize int4"),
        (["int4", "--target", "micro"], "the CPU or the GPU"),
        (["int4", "--runtime", "2.13"], "or later"),
    ],
)
def test_flags_that_do_not_fit(tmp_path, flags, cause):
    result = liteconv(
        "convert", layers(tmp_path).path, "-o", tmp_path / "x.tflite", "--quantize", *flags
    )
    assert result.returncode == 2
    assert cause in result.stderr
