"""Quantized types. The judge is the arithmetic that StableHLO's specification gives for them."""

import numpy as np
import pytest

from conformance.harness import RefusedError
from conformance.jax.cases import normal
from conformance.stablehlo.exports import bytecode_of, convert_bytes

RNG = np.random.default_rng(0)
WEIGHTS = RNG.integers(-127, 128, (8, 4))
BIAS = RNG.integers(-3000, 3000, 4)
SCALES = np.array([0.002, 0.003, 0.004, 0.005])
IN, OUT = "!quant.uniform<i8:f32, 0.03:-5>", "!quant.uniform<i8:f32, 0.05:3>"


def per_channel(storage, scales):
    return f"!quant.uniform<{storage}:f32:1, {{{', '.join(f'{each:.9f}' for each in scales)}}}>"


def constant(values, storage, element):
    sizes = "x".join(map(str, values.shape))
    return f"""stablehlo.constant() {{value = dense<{values.tolist()}> : tensor<{sizes}x{storage}>}}
        : () -> tensor<{sizes}x{element}>"""


def dense_layer(first, last):
    """`first` and `last` are the element types of the function."""
    weight, total = per_channel("i8<-127:127>", SCALES), per_channel("i32", 0.03 * SCALES)
    leave = "uniform_dequantize" if last == "f32" else "uniform_quantize"
    return f"""
    func.func @main(%x: tensor<1x8x{first}>) -> tensor<1x4x{last}> {{
      %q = stablehlo.uniform_quantize %x : (tensor<1x8x{first}>) -> tensor<1x8x{IN}>
      %w = {constant(WEIGHTS, "i8", weight)}
      %b = {constant(BIAS[None], "i32", total)}
      %p = stablehlo.dot_general %q, %w, contracting_dims = [1] x [0]
          : (tensor<1x8x{IN}>, tensor<8x4x{weight}>) -> tensor<1x4x{total}>
      %s = stablehlo.add %p, %b : tensor<1x4x{total}>
      %r = stablehlo.uniform_quantize %s : (tensor<1x4x{total}>) -> tensor<1x4x{OUT}>
      %y = stablehlo.{leave} %r : (tensor<1x4x{OUT}>) -> tensor<1x4x{last}>
      return %y : tensor<1x4x{last}>
    }}"""


def levels_after(levels):
    return np.clip(
        np.round(((levels + 5.0) @ WEIGHTS + BIAS) * 0.03 * SCALES / 0.05) + 3, -128, 127
    )


def test_dense_layer_between_floats(tmp_path):
    model = convert_bytes(tmp_path, bytecode_of(dense_layer("f32", "f32")))
    assert model.ops() == {"QUANTIZE": 1, "FULLY_CONNECTED": 1, "DEQUANTIZE": 1}
    x = normal(1, 8)
    expected = (levels_after(np.round(x / 0.03) - 5) - 3) * 0.05
    model.check({"arg0": x}, {"output_0": np.float32(expected)})


def test_quantized_interface_keeps_its_scales(tmp_path):
    model = convert_bytes(tmp_path, bytecode_of(dense_layer(IN, OUT)))
    assert model.ops() == {"FULLY_CONNECTED": 1}
    interpreter = model.interpreter()
    assert interpreter.get_input_details()[0]["quantization"] == pytest.approx((0.03, -5))
    assert interpreter.get_output_details()[0]["quantization"] == pytest.approx((0.05, 3))
    x = np.int8([[-128, -60, -5, 0, 1, 33, 90, 127]])
    model.check({"arg0": x}, {"output_0": np.int8(levels_after(x))})


def test_sum_that_rounds_at_each_step_is_refused(tmp_path):
    text = f"""
    func.func @main(%x: tensor<8x{IN}>, %start: tensor<{IN}>) -> tensor<{IN}> {{
      %y = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [0]
          : (tensor<8x{IN}>, tensor<{IN}>) -> tensor<{IN}>
      return %y : tensor<{IN}>
    }}"""
    with pytest.raises(RefusedError, match="quantized after each step"):
        convert_bytes(tmp_path, bytecode_of(text))
