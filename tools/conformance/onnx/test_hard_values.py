"""Models on which a rewrite would be wrong if it assumed tame values or sizes."""

import numpy as np
import pytest
from onnx import AttributeProto

from conformance.harness import RefusedError, assert_matches, convert, liteconv
from conformance.onnx.cases import Net, run_onnx_runtime


def floats(*numbers):
    return np.array(numbers, np.float32)


def features(net, mean, deviation, rows=5):
    return net.feed((mean + deviation * net.random.normal(size=(rows, len(mean)))).astype("f"))


@pytest.mark.parametrize(
    ("mean", "deviation"),
    [(5, 1e-7), (1000, 1e-2), (100, 1e-2), (1, 1e-4), (1e6, 1.0), (0.5, 1e-9)],
)
@pytest.mark.parametrize("form", ["divided", "scaled after", "batch norm", "convolution"])
def test_standardized_feature(form, mean, deviation, tmp_path):
    net = Net()
    means, deviations = floats(0, mean, -mean), floats(1, deviation, deviation)
    x = features(
        net, means, deviations * (form != "scaled after") + deviation * (form == "scaled after")
    )
    weights = net.weights(3, 3)
    if form == "batch norm":
        y = net.BatchNormalization(
            x, floats(1, 1, 1), floats(0, 0, 0), means, deviations**2, epsilon=0.0
        )
        y = net.MatMul(y, weights)
        expected = (net.sample[x].astype(np.float64) - means) / deviations @ weights
        convert(net.save(tmp_path, y), tmp_path).check(net.sample, {y: expected.astype("f")})
        return
    if form == "scaled after":
        y = net.Div(net.MatMul(net.Sub(x, means), weights), deviation)
    elif form == "divided":
        y = net.MatMul(net.Div(net.Sub(x, means), deviations), weights)
    else:
        image = net.Reshape(net.Div(net.Sub(x, means), deviations), [5, 3, 1, 1])
        y = net.Conv(image, weights[..., None, None])
    net.check(tmp_path, y, flags=["--verify"])


def test_usual_standardization_still_fuses(tmp_path):
    net = Net()
    means, deviations = floats(124, 116, 104), floats(58, 57, 57)
    y = net.Div(net.Sub(features(net, means, deviations), means), deviations)
    assert net.check(tmp_path, net.MatMul(y, net.weights(3, 3))).ops().total() == 1


@pytest.mark.parametrize("epsilon", [1e-12, 1e-8, 1e-6])
@pytest.mark.parametrize("through_layer", [False, True])
def test_epsilon_is_kept(through_layer, epsilon, tmp_path):
    net = Net()
    x = net.feed(floats([1, 1.5]))
    y = net.Gemm(x, np.eye(2), floats(-1, -1)) if through_layer else net.Sub(x, 1.0)
    net.check(tmp_path, net.Log(net.Add(y, epsilon)))


@pytest.mark.parametrize("junk", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("fill", [-1e9, -3e38, -np.inf])
def test_junk_under_a_mask(fill, junk, tmp_path):
    net = Net()
    query, value = net.input(3, 2), net.input(3, 2)
    key = net.feed(floats([1, 2, junk], [3, -1, junk]))
    weights = net.Softmax(net.Where([True, True, False], net.MatMul(query, key), fill))
    net.check(tmp_path, net.MatMul(weights, value))


@pytest.mark.parametrize("is_causal", [0, 1])
@pytest.mark.parametrize("kind", ["bool", "float"])
@pytest.mark.parametrize("is_constant", [False, True])
def test_query_that_sees_no_key(is_constant, kind, is_causal, tmp_path):
    net = Net(23)
    mask = np.array([[0, 1, 1], [0, 0, 0], [0, 1, 1]], bool)
    mask = mask if kind == "bool" else np.where(mask, 0.5, -np.inf).astype("f")
    operands = [net.input(1, 1, 3, 2) for _ in range(3)]
    y = net.Attention(*operands, mask if is_constant else net.feed(mask), is_causal=is_causal)
    assert not net.check(tmp_path, y).run(net.sample)[y][0, 0, 1].any()


@pytest.mark.parametrize("length", [1, 3000, 70_000])
def test_arithmetic_on_free_sizes_does_not_wrap(length, tmp_path):
    net = Net()
    size = net.Shape(net.input(length, declared=["n"]))
    product = net.Mul(size, 1_000_003)
    resampled = net.Div(net.Mul(size, 48_000), 44_100)
    outputs = [
        *(product, net.Div(product, 44_100), net.Mod(product, 999_983), net.Mul(size, size)),
        *(net.Max(product, 7), net.Cast(product, to=1), net.Mul(size, 2**40)),
        net.Less(product, 2**30),
        net.ConstantOfShape(resampled),
    ]
    net.check(tmp_path, *outputs, flags=["--verify"])


def test_usual_arithmetic_on_sizes_stays_in_32_bits(tmp_path):
    net = Net()
    size = net.Shape(net.input(7, declared=["n"]))
    assert net.check(tmp_path, net.Div(net.Add(size, 1), 2)).ops()["FLOOR_DIV"] == 1


def decoder_step(net):
    past = net.input(1, 3, 4, declared=[1, "past length", 4])
    token = net.input(1, 1, 4)
    keys = net.Concat(past, net.MatMul(token, net.weights(4, 4)), axis=1)
    weights = net.Softmax(net.MatMul(token, net.Transpose(keys, perm=[0, 2, 1])))
    is_first = net.Equal(net.Gather(net.Shape(past), 1), 0)
    projected = net.MatMul(past, net.weights(4, 4))
    return past, [
        net.MatMul(weights, keys),
        keys,
        is_first,
        projected,
        net.Slice(past, [0], [1], [1]),
    ]


@pytest.mark.parametrize("name", ["past length", "past_length", "past*"])
def test_free_size_that_may_be_zero(name, tmp_path):
    net = Net()
    past, outputs = decoder_step(net)
    converted = net.check(tmp_path, *outputs, flags=["--allow-empty", name, "--verify"])
    for xnnpack in (False, True):
        runner = converted.interpreter(xnnpack=xnnpack).get_signature_runner()
        for length in 0, 1, 0, 3:
            inputs = {**net.sample, past: net.sample[past][:, :length]}
            actual = runner(**inputs)
            for output, wanted in run_onnx_runtime(tmp_path / "model.onnx", inputs).items():
                assert_matches(actual[output], wanted, 1e-5, f"{output} at {length}")


@pytest.mark.parametrize("layer", ["Conv", "MaxPool"])
def test_pad_that_fills_an_empty_image_stays(layer, tmp_path):
    net = Net()
    x = net.Relu(net.input(1, 2, 0, 4, declared=[1, 2, "height", 4]))
    padded = net.Pad(x, [0, 0, 1, 1, 0, 0, 2, 1])
    weights = [net.weights(2, 2, 3, 3)] if layer == "Conv" else []
    y = getattr(net, layer)(padded, *weights, kernel_shape=[3, 3])
    net.check(tmp_path, y, flags=["--allow-empty", "height"])


def test_unknown_free_size_is_named(tmp_path):
    net = Net()
    source = net.save(tmp_path, *decoder_step(net)[1])
    with pytest.raises(RefusedError, match=r'"cache", which is no free size .*"past_length"'):
        convert(source, tmp_path, ["--allow-empty", "cache"])


@pytest.mark.parametrize("sizes", [(0, 1), (1, 0), (0, 0), (1, 3), (3, 3)])
def test_empty_size_broadcasts_against_one(sizes, tmp_path):
    net = Net()
    a, b = (net.input(size, 2, declared=[name, 2]) for size, name in zip(sizes, "nm", strict=True))
    total = net.Mul(net.Add(a, b), a)
    net.check(tmp_path, total, net.Shape(total), flags=["--allow-empty", "n,m"])


@pytest.mark.parametrize("length", [1, 2, 5])
def test_backward_slice_from_before_the_start(length, tmp_path):
    net = Net()
    net.check(tmp_path, net.Slice(net.input(length, declared=["n"]), [-2], [-(2**62)], [0], [-1]))


def test_phase_of_silence(tmp_path):
    net = Net()
    spectrum = net.STFT(net.feed(np.ones((1, 40), np.float32)), 5, net.HannWindow(20))
    real, imaginary = (net.Gather(spectrum, part, axis=3) for part in (0, 1))
    phase = net.Atan(net.Div(imaginary, real))
    converted = convert(net.save(tmp_path, phase), tmp_path)
    for signal in np.ones((1, 40), np.float32), np.zeros((1, 40), np.float32):
        assert np.isfinite(converted.run({"x0": signal})[phase]).all()
    noise = {"x0": net.weights(1, 40)}
    converted.check(noise, run_onnx_runtime(tmp_path / "model.onnx", noise), tolerance=1e-3)


def test_sum_of_many_unnamed_batches(tmp_path):
    net = Net()
    terms = [net.input(3 if i == 500 else 1, 2, declared=[None, 2]) for i in range(900)]
    total = net.Sum(*terms)
    net.check(tmp_path, total, net.Shape(total))


def test_deeply_nested_loops(tmp_path):
    net = Net()
    trips = net.feed(np.asarray(1))

    def nest(outer, x, depth):
        def body(inner, _, going, state):
            grown = inner.Concat(state, inner.Sin(inner.Slice(state, [-1], [99])), axis=0)
            return [going, nest(inner, grown, depth - 1) if depth else grown]

        return outer.Loop(trips, True, x, body=outer.body(body, "int64", "bool", "float[?]"))

    assert net.check(tmp_path, nest(net, net.input(2), 12)).ops()["WHILE"] == 13


def test_verify_refuses_a_very_long_loop_without_running_it(tmp_path):
    net = Net()
    # The third step would be refused for another reason.
    body = net.body(
        lambda inner, i, going, x: [going, inner.Add(x, inner.Gather(x, i))],
        *("int64", "bool", "float[2]"),
    )
    source = net.save(tmp_path, net.Loop(10_000_000, True, net.input(2), body=body))
    result = liteconv("convert", source, "-o", tmp_path / "model.tflite", "--verify")
    assert "more often than the limit" in result.stderr


def test_reader_takes_sizes_that_depend_on_values(tmp_path):
    net = Net()
    x = net.input(1, 2, 6)
    kept = net.Slice(x, [0], net.feed(np.array([4])), [2])
    y = net.ConvTranspose(
        net.Resize(kept, None, floats(1, 1, 2)), net.weights(2, 3, 4), strides=[2]
    )
    net.check(tmp_path, y)
    np.savez(
        tmp_path / "io.npz", **net.sample, **run_onnx_runtime(tmp_path / "model.onnx", net.sample)
    )
    result = liteconv("check", tmp_path / "model.tflite", "--expect", tmp_path / "io.npz")
    assert result.returncode == 0, result.stdout


def test_attributes_of_the_newest_opset(tmp_path):
    net = Net(29)
    x, matrix = net.input(2, 3, 4), net.weights(3, 5)
    whole = net.MeanVarianceNormalization(x, epsilon=0.5)
    net.graph.node[-1].attribute.add(name="axes", type=AttributeProto.INTS)
    outputs = [whole, net.Gemm(x, matrix, transA=1), net.HammingWindow(4)]
    array = net.sample[x]
    expected = [
        (array - array.mean()) / (array.std() + 0.5),
        array.swapaxes(1, 2) @ matrix,
        floats(0.08, 0.54, 1, 0.54),
    ]
    convert(net.save(tmp_path, *outputs), tmp_path).check(
        net.sample, dict(zip(outputs, expected, strict=True))
    )


@pytest.mark.parametrize("declared", [None, [1, 1, "n"]])
@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("size", [2, 3, 4, 7])
def test_symmetric_nearest_resize(size, rounding, declared, tmp_path):
    net = Net()
    x = net.input(1, 1, size, declared=declared)
    method = {"nearest_mode": rounding, "coordinate_transformation_mode": "half_pixel_symmetric"}
    scales = (0.6, 0.75, 1.2, 4 / 3, 1.5, 2, 3.3)
    net.check(tmp_path, *(net.Resize(x, None, floats(1, 1, each), **method) for each in scales))


def test_comparison_with_infinity_is_noted(tmp_path):
    net = Net()
    assert "without XNNPACK" in net.check(tmp_path, net.IsInf(net.Exp(net.input(3)))).summary


BEFORE_ROUNDING = {
    "reciprocal": lambda n, x: n.Mul(x, n.Mul(n.Reciprocal(x), 320.0)),
    "two factors": lambda n, x: n.Mul(n.Div(x, 49.0), 49.0),
    "two shifts": lambda n, x: n.Add(n.Add(x, 0.3), -0.3),
    "factor after a shift": lambda n, x: n.Mul(n.Add(n.Mul(x, 0.1), 0.7), 10.0),
    "quotient": lambda n, x: n.Div(n.Mul(x, 41.0), 41.0),
}


@pytest.mark.parametrize("form", BEFORE_ROUNDING)
@pytest.mark.parametrize("op", ["Floor", "Ceil", "Cast"])
def test_the_last_digit_decides_a_whole_number(op, form, tmp_path):
    net = Net()
    x = net.feed(np.arange(1, 1000, dtype=np.float32))
    y = getattr(net, op)(BEFORE_ROUNDING[form](net, x), **({"to": 6} if op == "Cast" else {}))
    source = net.save(tmp_path, y)
    convert(source, tmp_path).check(net.sample, run_onnx_runtime(source, net.sample), tolerance=0)
