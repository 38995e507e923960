"""Models of any size, with the answers that NumPy gives for them."""

from pathlib import Path

import jax
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from conformance.harness import Arrays
from zoo.entry import Source

WIDTH = 4096
LAYER_BYTES = WIDTH * WIDTH * 4
MIB = 1 << 20


def save(
    path: Path, nodes: list[onnx.NodeProto], weights: list[onnx.TensorProto], width: int
) -> None:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width]) for name in "xy")
    nodes[-1].output[0] = "y"
    graph = helper.make_graph(nodes, path.stem, [x], [y], weights)
    opsets = [helper.make_opsetid("", 21)]
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=opsets), path)


def stored_at(name: str, data: Path, offset: int) -> onnx.TensorProto:
    tensor = TensorProto(name=name, dims=[WIDTH, WIDTH], data_type=TensorProto.FLOAT)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in ("location", data.name), ("offset", offset), ("length", LAYER_BYTES):
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def dense_stack(mebibytes: int) -> Source:
    """Each weight is stored as [in, out], so a converter has to transpose it."""

    def export(path: Path) -> tuple[Arrays, Arrays]:
        random = np.random.default_rng(0)
        data = path.with_suffix(".data")
        x = y = random.standard_normal((1, WIDTH), np.float32)
        nodes, weights, last = [], [], "x"
        with data.open("wb") as file:
            for i in range(mebibytes * MIB // LAYER_BYTES):
                matrix = random.random((WIDTH, WIDTH), np.float32) - np.float32(0.5)
                # This spread keeps the activations' size from layer to layer.
                matrix *= np.float32((24 / WIDTH) ** 0.5)
                weights.append(stored_at(f"w{i}", data, file.tell()))
                file.write(matrix.data)
                nodes.append(helper.make_node("MatMul", [last, f"w{i}"], [f"product{i}"]))
                nodes.append(helper.make_node("Relu", [f"product{i}"], [last := f"relu{i}"]))
                y = np.maximum(y @ matrix, 0)
        save(path, nodes, weights, WIDTH)
        return {"x": x}, {"y": y}

    return Source(f"dense-{mebibytes}MiB", "model.onnx", export)


def exported_dense_stack() -> Source:
    """The file of jax.export for 100 MB of weights, which lie in it unaligned and as [in, out]."""

    def export(path: Path) -> tuple[Arrays, Arrays]:
        width = 2048
        random = np.random.default_rng(0)
        x = random.standard_normal((1, width), np.float32)
        spread = np.float32((2 / width) ** 0.5)
        matrices = random.standard_normal((6, width, width), np.float32) * spread

        def layers(x: jax.Array) -> jax.Array:
            for matrix in matrices:
                x = jax.nn.relu(x @ matrix)
            return x

        path.write_bytes(jax.export.export(jax.jit(layers))(x).serialize())
        return {"x": x}, {"result": np.asarray(layers(x))}

    return Source("dense-jax", "model.jax", export)


def chain(count: int) -> Source:
    """One weight and one activation, the input, are used all along it."""

    def export(path: Path) -> tuple[Arrays, Arrays]:
        width = 16
        random = np.random.default_rng(0)
        matrix = random.normal(0, 0.1, (width, width)).astype(np.float32)
        x = y = random.standard_normal((1, width), np.float32)
        nodes, last = [], "x"
        for i in range(count // 4):
            nodes.append(helper.make_node("MatMul", [last, "w"], [f"product{i}"]))
            nodes.append(helper.make_node("Add", [f"product{i}", "x"], [f"sum{i}"]))
            nodes.append(helper.make_node("Tanh", [f"sum{i}"], [f"tanh{i}"]))
            nodes.append(helper.make_node("Mul", [f"tanh{i}", "x"], [last := f"gated{i}"]))
            y = np.tanh(y @ matrix + x) * x
        save(path, nodes, [numpy_helper.from_array(matrix, "w")], width)
        return {"x": x}, {"y": y}

    return Source(f"chain-{count}", "model.onnx", export)
