"""Conversions on TFLite Micro's interpreter, against their source."""

import json

import numpy as np
import pytest

from conformance.harness import (
    OP_TOLERANCE,
    SHARED_MODELS,
    RefusedError,
    assert_matches,
    convert,
    liteconv,
)
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.runtimes.devices import DoesNotRunError, run_in_arena, run_on

MICRO = ["--target", "micro"]
published = pytest.mark.skipif(not SHARED_MODELS.exists(), reason="the published models are absent")


def check(net, folder, output, flags=(), mode=None, tolerance=OP_TOLERANCE):
    source = folder / "model.onnx" if net.graph.output else net.save(folder, output)
    if mode:
        np.savez(folder / "samples.npz", **net.sample)
        flags = [*flags, "--quantize", mode, "--calibration", folder / "samples.npz"]
    model = convert(source, folder, [*MICRO, *flags])
    (expected,) = run_onnx_runtime(source, net.sample).values()
    for runtime in ("micro", "builtin"):
        (actual,) = run_on(runtime, model.path, list(net.sample.values()))
        assert_matches(actual, expected.astype(actual.dtype), tolerance, runtime)
    return model


def extremes(*shape):
    values = np.random.default_rng(0).integers(-(2**31), 2**31, shape, np.int32)
    values.flat[:3] = -(2**31) + 1, 2**31 - 1, -1
    return values


INTEGER_OPS = {
    "transpose": lambda net, x: net.Transpose(x),
    "gather": lambda net, x: net.Gather(x, [2, 0, 0], axis=1),
    "abs": lambda net, x: net.Abs(x),
    "mod": lambda net, x: net.Mod(x, np.int32(-7)),
    "where": lambda net, x: net.Where(net.Less(x, np.int32(0)), x, np.int32(2**31 - 1)),
    "maximum": lambda net, x: net.ReduceMax(x, [1]),
    "cumsum": lambda net, x: net.CumSum(net.Div(x, np.int32(8)), 1, exclusive=1, reverse=1),
    "arg_min": lambda net, x: net.Cast(net.ArgMin(x, axis=1), to=6),
}


@pytest.mark.parametrize("name", INTEGER_OPS)
def test_int32_is_exact_over_its_whole_range(name, tmp_path):
    net = Net()
    check(net, tmp_path, INTEGER_OPS[name](net, net.feed(extremes(3, 5))))


def test_a_picture_of_bytes(tmp_path):
    net = Net()
    x = net.feed(np.random.default_rng(0).integers(0, 256, (1, 3, 6, 6), np.uint8))
    model = check(net, tmp_path, net.conv(net.Div(net.Cast(x, to=1), 255.0), 3, 4), ["--verify"])
    assert model.interpreter().get_input_details()[0]["dtype"] == np.uint8


def test_an_int64_output_needs_its_type_changed(tmp_path):
    net = Net()
    best = net.ArgMax(net.input(3, 8), axis=1)
    check(net, tmp_path, best, ["--output-type", f"{best}=int32"])
    with pytest.raises(RefusedError, match=f"try --output-type {best}=int32"):
        convert(tmp_path / "model.onnx", tmp_path, MICRO)


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_relu6_that_does_not_fuse(mode, tmp_path):
    net = Net()
    x = net.Mul(net.input(4, 16), 4.0)
    check(net, tmp_path, net.Add(net.Clip(x, 0.0, 6.0), x), mode=mode, tolerance=0.02)


@pytest.mark.parametrize(
    ("op", "gates", "kernel"), [("LSTM", 4, "UNIDIRECTIONAL_SEQUENCE_LSTM"), ("GRU", 3, "WHILE")]
)
def test_an_int8_recurrent_layer_is_smaller_than_its_float_file(op, gates, kernel, tmp_path):
    net, units = Net(), 32
    weights = [net.weights(gates * units, size)[None] for size in (16, units)]
    x = net.input(30, 1, 16)
    y = getattr(net, op)(x, *weights, net.weights(1, 2 * gates * units), hidden_size=units)
    plain = check(net, tmp_path, y).path.stat().st_size
    model = check(net, tmp_path, y, ["--verify"], "int8", tolerance=0.05)
    assert model.ops()[kernel] == 1
    assert model.path.stat().st_size < 0.8 * plain


def test_an_lstm_that_is_given_its_state_is_quantized_too(tmp_path):
    net, units = Net(), 64
    weights = [net.weights(4 * units, size)[None] for size in (16, units)]
    x, hidden, cell = net.input(30, 1, 16), net.input(1, 1, units), net.input(1, 1, units)
    y = net.LSTM(x, *weights, None, None, hidden, cell, hidden_size=units)
    plain = check(net, tmp_path, y).path.stat().st_size
    assert check(net, tmp_path, y, mode="int8", tolerance=0.05).path.stat().st_size < 0.5 * plain


def keyword_spotter(name, folder, flags):
    frames = 25 if name.startswith("LSTM") else 49
    samples = np.random.default_rng(0).normal(0, 4, (16, 1, frames, 10)).astype(np.float32)
    np.save(folder / "samples.npy", samples)
    cut = ["--inputs", "Mfcc", "--shape", f"Mfcc=1,{frames},10", "--outputs", "labels_softmax"]
    calibration = ["--calibration", folder / "samples.npy"] if "--quantize" in flags else []
    return convert(SHARED_MODELS / name, folder, [*cut, *flags, *calibration]), samples


@published
@pytest.mark.parametrize("name", ["DS_CNN_S.pb", "CNN_S.pb", "LSTM_S.pb"])
@pytest.mark.parametrize("mode", [[], ["--quantize", "int8"], ["--quantize", "int16x8"]])
def test_keyword_spotter_runs_in_the_estimated_arena(name, mode, tmp_path):
    model, samples = keyword_spotter(name, tmp_path, [*MICRO, *mode])
    arena = json.loads(liteconv("inspect", model.path, "--json").stdout)["file"][
        "micro_arena_bytes"
    ]

    def on_cpu(model, samples):
        return np.stack([model.run({"Mfcc": x}, xnnpack=False)["labels_softmax"] for x in samples])

    def on_micro(samples):
        return np.stack([run_in_arena(arena, model.path, [x])[0] for x in samples])

    # The two round their rescaling differently.
    if name.startswith("LSTM") and "int8" in mode:
        # An 8-bit state carries that through 25 steps, so each is held against the float model.
        micro, cpu = on_micro(samples), on_cpu(model, samples)
        (tmp_path / "float").mkdir()
        exact = on_cpu(keyword_spotter(name, tmp_path / "float", MICRO)[0], samples)
        assert np.linalg.norm(micro - exact) < 1.5 * np.linalg.norm(cpu - exact)
        assert np.linalg.norm(micro - exact) < 0.25 * np.linalg.norm(exact - exact.mean(0))
    else:
        few = samples[:2]
        np.testing.assert_allclose(
            on_micro(few), on_cpu(model, few), atol=8 / 256 if mode else 1e-5
        )
    with pytest.raises(DoesNotRunError):
        run_in_arena(arena // 2, model.path, [samples[0]])


@published
def test_silero_vad(tmp_path):
    source = SHARED_MODELS / "silero_vad_16k_op15.onnx"
    model = convert(
        source, tmp_path, [*MICRO, "--shape", "input=1,576", "--shape", "state=2,1,128"]
    )
    tone = np.sin(np.arange(576 * 3) * 0.08, dtype=np.float32) * np.float32(0.5)
    state = np.zeros((2, 1, 128), np.float32)
    for chunk in tone.reshape(3, 1, 576):
        inputs = {"input": chunk, "state": state, "sr": np.array(16000)}
        expected = run_onnx_runtime(source, inputs)
        actual = run_on("micro", model.path, list(inputs.values()))
        for ours, (name, theirs) in zip(actual, expected.items(), strict=True):
            assert_matches(ours, theirs, 1e-3, name)
        state = actual[1]
