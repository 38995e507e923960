"""Looks at the types and scales inside a converted model, and judges it in output steps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from conformance.harness import OP_NAMES, Array, Arrays, Converted

TYPE_NAMES = {
    code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()
}
HEAVY_OPS = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"}


@dataclass(frozen=True)
class Operand:
    dtype: str
    scales: Array
    zero_points: Array


@dataclass(frozen=True)
class Operator:
    """A layer's inputs are its activation, its weights and its bias, in that order."""

    name: str
    inputs: list[Operand]
    output: Operand


def _operand(tensor: Any) -> Operand:
    parameters = tensor.Quantization()
    if parameters is None or parameters.ScaleIsNone():
        return Operand(TYPE_NAMES[tensor.Type()], np.zeros(0), np.zeros(0))
    return Operand(
        TYPE_NAMES[tensor.Type()], parameters.ScaleAsNumpy(), parameters.ZeroPointAsNumpy()
    )


def operators(model: Converted) -> list[Operator]:
    flatbuffer = model.flatbuffer()
    found = []
    for graph in map(flatbuffer.Subgraphs, range(flatbuffer.SubgraphsLength())):
        for op in map(graph.Operators, range(graph.OperatorsLength())):
            name = OP_NAMES[flatbuffer.OperatorCodes(op.OpcodeIndex()).BuiltinCode()]
            indices = [i for i in map(op.Inputs, range(op.InputsLength())) if i >= 0]
            inputs = [_operand(graph.Tensors(i)) for i in indices]
            if name == "TRANSPOSE_CONV":
                inputs = [inputs[2], inputs[1], *inputs[3:]]
            found.append(Operator(name, inputs, _operand(graph.Tensors(op.Outputs(0)))))
    return found


def layers(model: Converted) -> list[Operator]:
    return [op for op in operators(model) if op.name in HEAVY_OPS]


def float_ops(model: Converted) -> list[str]:
    """The ops that compute in float. Moving and converting a model's ends does not count."""
    ends = {"DEQUANTIZE", "RESHAPE", "TRANSPOSE"}
    return [
        op.name for op in operators(model) if op.output.dtype == "float32" and op.name not in ends
    ]


def assert_integer(model: Converted, dtype: str = "int8") -> None:
    """One unbroken integer region, whose biases have the scales that the kernels assume."""
    assert not float_ops(model), f"{float_ops(model)} stayed float: {model.summary}"
    assert model.ops()["DEQUANTIZE"] <= len(model.interface()[1])
    assert layers(model)
    for layer in layers(model):
        x, weights, *bias = layer.inputs
        assert (x.dtype, layer.output.dtype) == (dtype, dtype), layer.name
        assert weights.dtype == dtype or (weights.dtype, dtype) == ("int8", "int16"), layer.name
        for each in bias:
            np.testing.assert_allclose(each.scales, x.scales * weights.scales, rtol=1e-6)


def assert_within_steps(
    model: Converted, inputs: Arrays, expected: Arrays, step: float, steps: int
) -> None:
    """Integer kernels round their sums a little differently, which later layers pass on."""
    assert model.interface() == (list(inputs), list(expected))
    for xnnpack in (False, True):
        actual = model.run(inputs, xnnpack=xnnpack)
        for name, wanted in expected.items():
            assert np.ptp(wanted) > 10 * steps * step, f"{name} hardly varies"
            assert (actual[name].dtype, actual[name].shape) == (wanted.dtype, wanted.shape)
            error = np.abs(actual[name].astype(np.float64) - wanted).max() / step
            assert error < steps + 0.01, f"{name} is {error:.1f} steps off (xnnpack={xnnpack})"


def stored_types(model: Converted) -> set[str]:
    """Of the weights of all layers."""
    return {layer.inputs[1].dtype for layer in layers(model)}
