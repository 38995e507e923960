"""Conversions on LiteRT's GPU accelerator, against their source."""

import numpy as np
import pytest

from conformance.harness import OP_TOLERANCE, RefusedError, assert_matches, convert, liteconv
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.runtimes.devices import run_on

GPU = ["--target", "gpu"]


def check(net, folder, outputs, flags, runtime="gpu"):
    source = net.save(folder, *outputs)
    model = convert(source, folder, flags)
    inputs = [x.astype(np.int32) if x.dtype == np.int64 else x for x in net.sample.values()]
    expected = run_onnx_runtime(source, net.sample).items()
    for actual, (name, wanted) in zip(run_on(runtime, model.path, inputs), expected, strict=True):
        narrowed = wanted.astype(actual.dtype) if wanted.dtype == np.int64 else wanted
        assert_matches(actual, narrowed, OP_TOLERANCE, name)
    return model


def flatten_dense(net):
    x = net.Flatten(net.Relu(net.conv(net.input(1, 3, 6, 6), 3, 4)))
    return [net.Gemm(x, net.weights(144, 5), net.weights(5))]


def average_that_counts_its_padding(net):
    x = net.input(1, 4, 6, 6)
    return [net.AveragePool(x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)]


def selu(net):
    return [net.Selu(net.input(3, 8))]


def best_class_by_log_probability(net):
    best = net.ArgMax(net.LogSoftmax(net.input(4, 10)), axis=1, keepdims=0)
    return [net.Cast(best, to=6)]


def doubling_an_odd_size(net):
    weights = net.weights(4, 4, 3, 3)
    return [net.ConvTranspose(net.input(1, 4, 7, 7), weights, strides=[2, 2], pads=[0, 0, 1, 1])]


def output_that_is_also_scaled(net):
    features = net.MatMul(net.input(2, 8), net.weights(8, 4))
    return [features, net.Mul(features, net.weights(4))]


def scaled_output_before_a_layer(net):
    features = net.Mul(net.Tanh(net.input(2, 8)), net.weights(8))
    return [features, net.MatMul(features, net.weights(8, 4))]


def difference_of_two_states(net):
    first, second = net.Split(net.input(2, 3, 4), axis=0, num_outputs=2, outputs=2)
    return [net.Sub(first, second)]


def gated_unit(net):
    gate, value = net.Split(net.input(1, 3, 8), axis=2, num_outputs=2, outputs=2)
    return [net.Mul(value, net.Tanh(gate))]


def difference_of_two_rows(net):
    x = net.input(3, 2, 8)
    return [net.Sub(net.Gather(x, 0, axis=1), net.Gather(x, 1, axis=1))]


def columns_as_channels(net):
    parts = net.Split(net.input(1, 4, 2, 4), axis=2, num_outputs=2, outputs=2)
    return [net.Concat(*parts, axis=3)]


def running_sum_of_one(net):
    return [net.Tanh(net.CumSum(net.input(1, 2, 2, 2), 0))]


def halves_of_a_wide_layer(net):
    return net.Split(net.input(1, 3, 8192), axis=2, num_outputs=2, outputs=2)


def stack_of_one_tensor(net):
    x = net.Unsqueeze(net.Tanh(net.input(2, 3)), [1])
    return [net.Concat(x, x, axis=1)]


def prelu_and_leaky_relu(net):
    x = net.PRelu(net.MatMul(net.input(2, 8), net.weights(8, 4)), net.weights(4))
    return [net.LeakyRelu(x, alpha=0.1)]


def lstm(net):
    weights = net.weights(1, 20, 4) * 8, net.weights(1, 20, 5) * 8, net.weights(1, 40)
    return [net.LSTM(net.input(12, 1, 4), *weights, hidden_size=5)]


SAFE_BY_DEFAULT = [
    flatten_dense,
    average_that_counts_its_padding,
    selu,
    best_class_by_log_probability,
    doubling_an_odd_size,
    output_that_is_also_scaled,
    scaled_output_before_a_layer,
    difference_of_two_states,
    gated_unit,
    difference_of_two_rows,
    columns_as_channels,
    running_sum_of_one,
    halves_of_a_wide_layer,
    stack_of_one_tensor,
    prelu_and_leaky_relu,
]


@pytest.mark.parametrize("build", SAFE_BY_DEFAULT)
@pytest.mark.parametrize(("flags", "runtime"), [(GPU, "gpu"), ([], "gpu and cpu")])
def test_right_with_or_without_the_target(build, flags, runtime, tmp_path):
    net = Net()
    assert "note:" not in check(net, tmp_path, build(net), flags, runtime).summary


@pytest.mark.parametrize("runtime", ["compiled", "gpu and cpu"])
def test_default_lstm_gives_its_sequence_in_compiled_model(runtime, tmp_path):
    net = Net()
    check(net, tmp_path, lstm(net), [], runtime)


def top_five_of_six(net):
    return net.TopK(net.Neg(net.Abs(net.input(1, 6))), [5], outputs=2)[:1]


def ratio_of_three_channels(net):
    ratio = net.Div(net.input(4, 3), net.Exp(net.input(4, 3)))
    return [net.MatMul(net.Div(ratio, net.input(4, 3)), net.weights(3, 4))]


def zeros_around_a_maximum(net):
    x = net.Pad(net.input(1, 4, 4, 4), [0, 0, 1, 1, 0, 0, 1, 1])
    return [net.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])]


def score_times_a_vector(net):
    return [net.Mul(net.MatMul(net.input(3, 8), net.weights(8, 1)), net.weights(4))]


def maximum_of_a_residual(net):
    x = net.input(1, 4, 8, 8)
    return [net.ReduceMax(net.Add(x, net.Mul(net.Abs(x), -3.0)), [1])]


@pytest.mark.parametrize(
    "build", [top_five_of_six, ratio_of_three_channels, score_times_a_vector, maximum_of_a_residual]
)
def test_a_slower_form_is_left_to_the_target(build, tmp_path):
    net = Net()
    check(net, tmp_path, build(net), GPU)
    default = convert(tmp_path / "model.onnx", tmp_path)
    assert "note: the GPU would miscompute" in default.summary
    verdict = liteconv("check", default.path, *GPU)
    assert (verdict.returncode, "gpu miscomputes" in verdict.stdout) == (1, True)


def ties_along_a_long_axis(net):
    return [net.ArgMax(net.Round(net.input(3, 400)), axis=1)]


def two_pads_around_a_maximum(net):
    x = net.Pad(net.input(1, 4, 6, 5), [0, 0, 0, 1, 0, 0, 1, 2])
    return [net.MaxPool(x, kernel_shape=[2, 2], pads=[0, 0, 1, 0])]


def norm_around_a_large_mean(net):
    x = net.feed(np.random.default_rng(0).normal(300, 1, (1, 16, 64)).astype(np.float32))
    return [net.LayerNormalization(x, net.weights(64), net.weights(64))]


def matrix_squared(net):
    x = net.input(2, 4, 4)
    return [net.MatMul(x, x)]


def both_branches(net):
    x = net.input(2, 3)
    branches = {
        "then_branch": net.body(lambda inner: [inner.Exp(x)]),
        "else_branch": net.body(lambda inner: [inner.Neg(x)]),
    }
    return [net.If(net.Less(net.ReduceSum(x, keepdims=0), 0.0), **branches)]


def detector_head(net):
    """The best 20 pairs of a box and a class, as detectors without suppression pick them."""
    boxes, scores = net.input(1, 50, 4), net.Sigmoid(net.input(1, 50, 7))
    best, places = net.TopK(net.Flatten(scores), [20], outputs=2)
    rows = net.Tile(net.Unsqueeze(net.Div(places, 7), [2]), [1, 1, 4])
    return [net.GatherElements(boxes, rows, axis=1), best, net.Cast(net.Mod(places, 7), to=1)]


def embedding(net):
    ids = net.feed(np.array([[3, -1, 0, 9]]))
    return [net.Mul(net.Gather(net.weights(10, 6), ids), net.Cast(net.Unsqueeze(ids, [2]), to=1))]


@pytest.mark.parametrize(
    "build",
    [
        zeros_around_a_maximum,
        ties_along_a_long_axis,
        two_pads_around_a_maximum,
        norm_around_a_large_mean,
        matrix_squared,
        both_branches,
        detector_head,
        embedding,
        lstm,
    ],
)
def test_wholly_on_the_accelerator(build, tmp_path):
    net = Net()
    check(net, tmp_path, build(net), [*GPU, "--input-type", "int32", "--output-type", "int32"])


def test_an_int64_input_is_refused_with_its_remedy(tmp_path):
    net = Net()
    source = net.save(tmp_path, *embedding(net))
    with pytest.raises(RefusedError, match="try --input-type x0=int32"):
        convert(source, tmp_path, GPU)


def test_a_size_that_depends_on_values_is_refused(tmp_path):
    net = Net()
    rows = net.Tile(net.input(1, 2), net.Cast(net.feed(np.int32([3, 1])), to=7))
    with pytest.raises(RefusedError, match="takes no size that depends on values"):
        convert(net.save(tmp_path, rows), tmp_path, GPU)


def test_int64_that_may_not_fit_is_refused(tmp_path):
    net = Net()
    wide = net.Cast(net.Mul(net.input(4), 1e12), to=7)
    source = net.save(tmp_path, net.Cast(net.Div(wide, 3), to=1))
    with pytest.raises(RefusedError, match="takes no INT64 tensor"):
        convert(source, tmp_path, GPU)


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--input-type", "x1=int32"], 1, 'there are only "x0"'),
        (["--input-type", "x0=int32"], 1, "is f32"),
        (["--output-type", "float64"], 2, "is one of"),
        (["--output-type", "=int32"], 2, "is not like"),
        (["--cpu-tail"], 2, "needs --target gpu"),
        ([*GPU, "--quantize", "int16x8", "--calibration", "x.npz"], 1, "no 16-bit integers"),
    ],
)
def test_wrong_flags(flags, status, cause, tmp_path):
    net = Net()
    source = net.save(tmp_path, net.Relu(net.input(2)))
    result = liteconv("convert", source, "-o", tmp_path / "model.tflite", *flags)
    assert (result.returncode, cause in result.stderr) == (status, True), result.stderr


def test_suppression_stays_on_the_cpu_if_asked(tmp_path):
    net = Net()
    features = net.input(1, 30, 8)
    corners = net.Sigmoid(net.MatMul(features, net.weights(8, 2)))
    boxes = net.Concat(corners, net.Add(corners, 0.3), axis=2)
    scores = net.Transpose(net.Sigmoid(net.MatMul(features, net.weights(8, 1))), perm=[0, 2, 1])
    kept = net.NonMaxSuppression(boxes, scores, [10], [0.5], [0.1])
    source = net.save(tmp_path, kept, scores)
    model = convert(source, tmp_path, [*GPU, "--cpu-tail", "--verify"])
    assert f'signature "serving_default_cpu_tail" computes "{kept}" on the CPU' in model.summary
    assert "needs the CPU, since the GPU takes no" in model.summary

    names = model.interface("serving_default")[1]
    head = dict(zip(names, run_on("gpu and cpu", model.path, [net.sample["x0"]]), strict=True))
    expected = run_onnx_runtime(source, net.sample)
    assert_matches(head.pop(scores), expected[scores], OP_TOLERANCE, "scores")
    tail = model.run(head, signature="serving_default_cpu_tail")
    assert len(expected[kept]) > 1
    np.testing.assert_array_equal(tail[kept], expected[kept])
    with pytest.raises(RefusedError, match="--cpu-tail keeps"):
        convert(tmp_path / "model.onnx", tmp_path, GPU)


@pytest.mark.parametrize(("scale", "warns"), [(1, False), (300, True)])
def test_float16_overflow_is_warned_of(scale, warns, tmp_path):
    net = Net()
    x = net.input(2, 8)
    source = net.save(tmp_path, net.Sqrt(net.ReduceMean(net.Mul(x, x), [1])))
    np.save(tmp_path / "samples.npy", net.sample["x0"][None] * scale)
    model = convert(source, tmp_path, [*GPU, "--calibration", tmp_path / "samples.npy"])
    assert ('warning: mul "Mul0" reaches' in model.summary) == warns
