"""ONNX models that are quantized already, judged against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from conformance.harness import RefusedError, convert
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.quantization.quantized_model import assert_integer, assert_within_steps, layers
from conformance.quantization.quantized_onnx import quantize_with_onnx_runtime


def integers(net, dtype, *shape):
    return net.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)


def scales(net, *shape):
    return net.random.uniform(0.01, 0.03, shape).astype(np.float32)


PARAMETERS = {
    "per tensor": ((), {}),
    "per axis": ((5,), {}),
    "per last axis": ((7,), {"axis": -1}),
    "blocked": ((3, 5, 2), {"axis": 2, "block_size": 4}),
}


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
@pytest.mark.parametrize("name", PARAMETERS)
def test_quantize_and_dequantize(name, dtype, tmp_path):
    net = Net()
    shape, attributes = PARAMETERS[name]
    parameters = scales(net, *shape), integers(net, dtype, *shape) // 4
    quantized = net.QuantizeLinear(net.input(3, 5, 7), *parameters, **attributes)
    real = net.DequantizeLinear(net.feed(integers(net, dtype, 3, 5, 7)), *parameters, **attributes)
    net.check(tmp_path, quantized, real)


def test_ties_go_to_the_even_level(tmp_path):
    net = Net()
    x = net.feed(np.arange(-20, 20, dtype=np.float32) / 4)
    net.check(tmp_path, net.QuantizeLinear(x, 0.5, np.int8(3)), net.QuantizeLinear(x, 0.5))


def test_parameters_that_are_inputs(tmp_path):
    net = Net()
    parameters = net.feed(scales(net, 5)), net.feed(integers(net, np.int8, 5))
    quantized = net.QuantizeLinear(net.input(3, 5), *parameters)
    net.check(tmp_path, quantized, net.DequantizeLinear(quantized, *parameters))


def test_dynamic_quantize(tmp_path):
    net = Net()
    results = net.DynamicQuantizeLinear(net.input(3, 50), outputs=3)
    zeros = net.DynamicQuantizeLinear(net.feed(np.zeros(4, np.float32)), outputs=3)
    net.check(tmp_path, *results, *zeros)


def test_integer_products_are_exact(tmp_path):
    net = Net()
    x = net.feed(integers(net, np.uint8, 1, 4, 6, 40))
    product = net.MatMulInteger(
        x, integers(net, np.uint8, 40, 30), np.uint8(7), integers(net, np.uint8, 30)
    )
    w = integers(net, np.uint8, 40, 4, 3, 3)
    net.check(tmp_path, product, net.ConvInteger(x, w, np.uint8(7), np.uint8(99), pads=[1] * 4))


def test_scale_of_another_length_is_refused(tmp_path):
    net = Net()
    path = net.save(tmp_path, net.QuantizeLinear(net.input(3, 5), scales(net, 4)))
    with pytest.raises(RefusedError, match="QuantizeLinear"):
        convert(path, tmp_path)


def residual(net, x):
    x = net.Relu(net.Conv(x, net.weights(8, 3, 5, 5), net.weights(8), pads=[2] * 4, strides=[2, 2]))
    x = net.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    x = net.Relu(net.Add(x, net.conv(net.Relu(net.conv(x, 8, 8)), 8, 8)))
    x = net.Relu(net.Add(net.conv(x, 8, 16, 1), net.conv(x, 8, 16)))
    x = net.Flatten(net.GlobalAveragePool(x))
    return net.Gemm(x, net.weights(20, 16), net.weights(20), transB=1)


def branching(net, x):
    x = net.LeakyRelu(net.conv(x, 3, 8), alpha=0.1)
    gated = net.Mul(x, net.Sigmoid(net.conv(x, 8, 8, group=8)))
    x = net.AveragePool(net.Concat(x, gated, axis=1), kernel_shape=[8, 8], strides=[8, 8])
    return net.MatMul(net.Flatten(net.conv(x, 16, 4, 1)), net.weights(20, 16).T)


def perceptron(net, x):
    x = net.Relu(net.Gemm(net.Flatten(x), net.weights(16, 768), net.weights(16), transB=1))
    return net.Softmax(net.Gemm(x, net.weights(5, 16).T * 2, net.weights(5)))


def float_model(build, folder):
    net = Net(opset=17)
    path = net.save(folder, build(net, net.input(1, 3, 16, 16)))
    model = onnx.load(path)
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    onnx.save(onnx.shape_inference.infer_shapes(model), path)
    return path, [{"x0": each} for each in net.random.normal(size=(8, 1, 3, 16, 16)).astype("f")]


SETTINGS = {
    "QDQ": {},
    "QDQ per tensor": {"per_channel": False},
    "QDQ with uint8 activations": {"activations": "QUInt8"},
    "QOperator": {"form": "QOperator", "activations": "QUInt8"},
    "QOperator int8 per tensor": {"form": "QOperator", "per_channel": False},
}


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(("build", "transposes"), [(residual, 1), (branching, 1), (perceptron, 0)])
def test_statically_quantized_model(build, transposes, setting, tmp_path):
    source, samples = float_model(build, tmp_path)
    path = quantize_with_onnx_runtime(source, tmp_path / "int8.onnx", samples, **SETTINGS[setting])
    model = convert(path, tmp_path)
    assert_integer(model)
    assert model.ops()["TRANSPOSE"] == transposes

    graph = onnx.load(path).graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    # A pool may become a layer too, which has no trained weights.
    kept = [layer.inputs[1].scales for layer in layers(model)]
    for node in onnx.load(source).graph.node:
        if node.op_type in ("Conv", "Gemm", "MatMul"):
            trained = constants[node.input[1] + "_scale"].ravel()
            assert any(np.array_equal(trained, each) for each in kept), node.name
    step = float(constants[graph.output[0].name + "_scale"])
    for inputs in samples[:3]:
        assert_within_steps(model, inputs, run_onnx_runtime(path, inputs), step, steps=3)


DYNAMIC_LAYERS = {
    "dense": lambda net, x: net.MatMul(x, net.weights(16, 4096)),
    "convolution": lambda net, x: net.Conv(x, net.weights(900, 3, 5, 5), net.weights(900)),
}


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("weight_type", [QuantType.QUInt8, QuantType.QInt8])
@pytest.mark.parametrize("layer", DYNAMIC_LAYERS)
def test_dynamically_quantized_model_gets_hybrid_kernels(layer, weight_type, per_channel, tmp_path):
    source, samples = float_model(DYNAMIC_LAYERS[layer], tmp_path)
    dynamic = tmp_path / "dynamic.onnx"
    quantize_dynamic(source, dynamic, weight_type=weight_type, per_channel=per_channel)
    model = convert(dynamic, tmp_path, ["--verify"])
    model.check(samples[0], run_onnx_runtime(source, samples[0]), tolerance=0.015)
    (kernel,) = layers(model)
    assert [operand.dtype for operand in kernel.inputs[:2]] == ["float32", "int8"]
    assert set(model.ops()) <= {kernel.name, "TRANSPOSE", "RESHAPE"}
    assert "\nprecision: 1 layer in dynamic" in model.summary


def test_hybrid_layer_keeps_its_float_bias_in_float16(tmp_path):
    source, samples = float_model(DYNAMIC_LAYERS["convolution"], tmp_path)
    quantize_dynamic(source, tmp_path / "dynamic.onnx")
    model = convert(tmp_path / "dynamic.onnx", tmp_path, ["--quantize", "float16"])
    model.check(samples[0], run_onnx_runtime(source, samples[0]), tolerance=0.015)


def test_dynamically_quantized_model_is_exact_without_hybrid_kernels(tmp_path):
    source, samples = float_model(DYNAMIC_LAYERS["dense"], tmp_path)
    quantize_dynamic(source, tmp_path / "dynamic.onnx", weight_type=QuantType.QUInt8)
    model = convert(tmp_path / "dynamic.onnx", tmp_path, ["--runtime", "2.16"])
    model.check(samples[0], run_onnx_runtime(tmp_path / "dynamic.onnx", samples[0]))
    assert model.path.stat().st_size < source.stat().st_size / 3
