"""ONNX models whose weights are quantized in blocks keep their integers."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

from conformance.harness import RefusedError, convert
from conformance.onnx.cases import Net, contrib_net, run_onnx_runtime
from conformance.quantization.quantized_model import stored_types

UNITS, DEPTH = 256, 128
# The runtime rounds each row of a layer's input to 8 bits.
HYBRID_TOLERANCE = 0.01


def packed(net, *shape):
    return net.random.integers(0, 256, shape, np.uint8)


def scales(net, *shape):
    """Of both signs, as onnxruntime-genai writes them, and a few are zero."""
    return (
        (net.random.normal(0, 0.05, shape) * (net.random.random(shape) > 0.02))
        .astype(np.float16)
        .astype("f")
    )


def checked(net, folder, *outputs, tolerance=HYBRID_TOLERANCE, flags=()):
    path = net.save(folder, *outputs)
    model = convert(path, folder, flags)
    model.check(net.sample, run_onnx_runtime(path, net.sample), tolerance=tolerance)
    return model


def assert_has_four_bits(model):
    assert "int4" in stored_types(model)
    assert model.path.stat().st_size < 0.8 * UNITS * DEPTH


def product(net, ms, bits=4, size=32, depth=DEPTH, zero_points=None):
    blocks = -(-depth // size)
    zeros = {
        None: None,
        "packed": packed(net, UNITS, -(-blocks * bits // 8)),
        "float": net.random.integers(0, 16, (UNITS, blocks)).astype("f"),
    }[zero_points]
    operands = [
        net.input(2, 3, depth),
        packed(net, UNITS, blocks, size * bits // 8),
        scales(net, UNITS, blocks),
        zeros,
    ]
    return ms.MatMulNBits(
        *operands, None, net.weights(UNITS), K=depth, N=UNITS, bits=bits, block_size=size
    )


@pytest.mark.parametrize("zero_points", [None, "packed", "float"])
@pytest.mark.parametrize(("size", "depth"), [(32, DEPTH), (64, DEPTH), (32, 80)])
def test_a_product_keeps_its_four_bits(tmp_path, zero_points, size, depth):
    net, ms = contrib_net()
    model = checked(
        net, tmp_path, product(net, ms, size=size, depth=depth, zero_points=zero_points)
    )
    assert_has_four_bits(model)
    assert "with the source's integers" in model.summary


@pytest.mark.parametrize(
    ("options", "flags", "reason"),
    [
        ({"bits": 8}, [], "have 4 bits"),
        ({"size": 16}, [], "multiples of 32"),
        ({}, ["--target", "micro"], "the target takes no weights in blocks"),
    ],
)
def test_blocks_that_the_runtime_lacks_become_float_with_a_warning(
    tmp_path, options, flags, reason
):
    net, ms = contrib_net()
    model = checked(net, tmp_path, product(net, ms, **options), tolerance=1e-4, flags=flags)
    assert "become float32" in model.summary
    assert reason in model.summary


def test_eight_bit_blocks_can_be_rounded_again(tmp_path):
    net, ms = contrib_net()
    model = checked(
        net, tmp_path, product(net, ms, bits=8), tolerance=0.02, flags=["--quantize", "dynamic"]
    )
    assert model.path.stat().st_size < 1.2 * UNITS * DEPTH


def test_a_table_shares_its_blocks_with_a_layer(tmp_path):
    net, ms = contrib_net()
    levels, steps = (
        net.operand(packed(net, UNITS, DEPTH // 32, 16)),
        net.operand(scales(net, UNITS, DEPTH // 32)),
    )
    ids = net.feed(np.array([[0, 7, -1]]))
    rows = ms.GatherBlockQuantized(
        net.Reshape(levels, [UNITS, DEPTH // 2]), ids, steps, bits=4, block_size=32
    )
    logits = ms.MatMulNBits(rows, levels, steps, K=DEPTH, N=UNITS, bits=4, block_size=32)
    model = checked(net, tmp_path, rows, logits)
    assert_has_four_bits(model)
    assert model.ops()["EMBEDDING_LOOKUP"] == 1


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_standard_blocks(tmp_path, dtype):
    net = Net()
    levels, zeros = (packed(net, rows, UNITS).astype(dtype) for rows in (DEPTH, DEPTH // 32))
    weights = net.DequantizeLinear(
        levels, scales(net, DEPTH // 32, UNITS), zeros, axis=0, block_size=32
    )
    assert_has_four_bits(checked(net, tmp_path, net.MatMul(net.input(3, DEPTH), weights)))


def test_four_bits_with_a_scale_for_each_unit(tmp_path):
    net = Net()
    levels = packed(net, DEPTH, UNITS).astype(ml_dtypes.int4)
    weights = net.DequantizeLinear(levels, np.abs(scales(net, UNITS)) + 0.01, axis=1)
    model = checked(net, tmp_path, net.MatMul(net.input(3, DEPTH), weights))
    assert model.path.stat().st_size < 1.2 * UNITS * DEPTH


def test_integer_products_of_the_optimizer(tmp_path):
    net, ms = contrib_net()
    x, weights = net.input(3, DEPTH), packed(net, DEPTH, UNITS).view(np.int8) // 2
    steps, bias = np.abs(scales(net, UNITS)) + 0.01, net.weights(UNITS)
    levels, scale, zero = net.DynamicQuantizeLinear(x, outputs=3)
    outputs = [
        ms.DynamicQuantizeMatMul(x, weights, steps, None, bias),
        ms.MatMulIntegerToFloat(levels, weights, scale, steps, zero, None, bias),
    ]
    assert checked(net, tmp_path, *outputs).path.stat().st_size < 1.3 * UNITS * DEPTH


def test_rounding_to_four_bits_at_run_time_is_refused(tmp_path):
    net = Net()
    levels = net.QuantizeLinear(net.input(4), 0.5, output_dtype=TensorProto.INT4)
    with pytest.raises(RefusedError, match="QuantizeLinear"):
        convert(net.save(tmp_path, net.DequantizeLinear(levels, 0.5)), tmp_path)
