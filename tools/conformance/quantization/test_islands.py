"""Where integer kernels meet ops that stay float."""

import numpy as np
import pytest

from conformance.harness import convert
from conformance.onnx.cases import Net

MODES = ["int8", "int16x8"]
FUTURE = np.triu(np.ones((6, 6), np.float32), 1)
MASKINGS = {
    "constant": lambda net, x, fill: net.Add(x, FUTURE * fill),
    "input": lambda net, x, fill: net.Add(x, net.feed(FUTURE * fill)),
    "selection": lambda net, x, fill: net.Where(net.feed(np.stack([FUTURE > 0] * 2)), fill, x),
}


def masked_logits(net, masking, fill):
    """Mostly positive, so that their zero point is negative."""
    logits = net.Add(net.MatMul(net.input(2, 6, 8), net.weights(8, 6) * 4), 9.0)
    return MASKINGS[masking](net, logits, np.float32(fill))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("fill", [-1e4, -1e9, -3e38])
@pytest.mark.parametrize("masking", MASKINGS)
def test_masked_logits_stay_lowest(masking, fill, mode, tmp_path):
    net = Net()
    net.check_quantized(tmp_path, mode, net.Softmax(masked_logits(net, masking, fill)))


@pytest.mark.parametrize("zero_point", [np.int8(-100), np.uint8(28)])
def test_masked_logits_of_a_quantized_source(zero_point, tmp_path):
    net = Net()

    def rounded(x, *grid):
        return net.DequantizeLinear(net.QuantizeLinear(x, *grid), *grid)

    logits = rounded(net.Add(net.input(2, 6, 6), FUTURE * np.float32(-1e9)), 0.25, zero_point)
    y = rounded(net.Softmax(logits), 1 / 256, np.int8(-128))
    assert net.check_quantized(tmp_path, "dynamic", y).ops()["QUANTIZE"] == 1


@pytest.mark.parametrize("mode", MODES)
def test_division_between_integer_kernels_is_a_product(mode, tmp_path):
    net = Net()
    y = net.Tanh(net.Div(net.Tanh(net.input(2, 6)), 3.0))
    ops = net.check_quantized(tmp_path, mode, y).ops()
    assert ops == {"QUANTIZE": 1, "TANH": 2, "MUL": 1, "DEQUANTIZE": 1}


def test_division_that_leads_to_an_index_stays_exact(tmp_path):
    net = Net()
    positions = net.Add(net.feed(np.arange(40, dtype=np.float32) * 41), 41.0)
    rows = net.Cast(net.Add(net.Div(positions, 41.0), -1.0), to=6)
    y = net.Gather(net.Tanh(net.input(40, 3)), rows)
    assert net.check_quantized(tmp_path, "int8", y).ops()["DIV"] == 1


@pytest.mark.parametrize("mode", MODES)
def test_movement_between_float_ops_is_not_rounded(mode, tmp_path):
    net = Net()
    angles = net.MatMul(net.input(2, 5, 8), net.weights(8, 4))
    turned = net.Transpose(net.Concat(net.Sin(angles), net.Cos(angles), axis=2), perm=[1, 0, 2])
    ops = net.check_quantized(tmp_path, mode, turned).ops()
    kernels = "QUANTIZE FULLY_CONNECTED DEQUANTIZE SIN COS CONCATENATION TRANSPOSE"
    assert ops == dict.fromkeys(kernels.split(), 1)


@pytest.mark.parametrize("reach", [100, 700, 1000, 5000])
@pytest.mark.parametrize("op", ["Add", "Sub", "Mul"])
def test_result_far_below_its_clamp_does_not_wrap_around(op, reach, tmp_path):
    net = Net()
    low = np.linspace(-reach, -reach / 5, 255, dtype=np.float32)
    x = net.feed(np.append(low, np.float32(reach / 10)))
    net.check_quantized(tmp_path, "int8", net.Clip(getattr(net, op)(x, 1.5), 0.0, 6.0))


def test_mask_of_numbers_is_inverted_exactly(tmp_path):
    net = Net()
    kept = net.Cast(net.feed((FUTURE == 0).astype(np.int32)), to=1)
    mask = net.Mul(net.Sub(1.0, kept), np.float32(-3e38))
    y = net.Softmax(net.Add(net.MatMul(net.input(2, 6, 8), net.weights(8, 6)), mask))
    assert net.check_quantized(tmp_path, "int16x8", y).ops()["QUANTIZE"] == 2


def spelt_out_norm(net, x):
    centred = net.Sub(x, net.ReduceMean(x, [-1]))
    return net.Div(centred, net.Sqrt(net.Add(net.ReduceMean(net.Pow(centred, 2.0), [-1]), 1e-12)))


NORMS = {
    "layer": lambda net, x: net.LayerNormalization(x, np.ones(64, np.float32)),
    "spelt out": spelt_out_norm,
    "length": lambda net, x: net.LpNormalization(x),
}


@pytest.mark.parametrize("name", NORMS)
def test_small_variance_survives_beside_a_large_one(name, tmp_path):
    net = Net()
    tokens = net.random.normal(size=(6, 64)).astype(np.float32)
    tokens[0, 0] = 40
    x = net.MatMul(net.feed(tokens), np.eye(64, dtype=np.float32))
    ops = net.check_quantized(tmp_path, "int8", NORMS[name](net, x)).ops()
    assert ops["DEQUANTIZE"] == 1


def test_result_that_rounding_makes_nan_is_reported(tmp_path):
    net = Net()
    x = net.Abs(net.feed(np.float32([100, 0.01, 50])))
    path = net.save(tmp_path, net.Div(1.0, net.MatMul(x, np.eye(3, dtype=np.float32))))
    np.savez(tmp_path / "samples.npz", **net.sample)
    flags = ["--quantize", "int8", "--calibration", tmp_path / "samples.npz"]
    assert "off by inf%" in convert(path, tmp_path, flags).summary
