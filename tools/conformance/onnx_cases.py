"""Builds small ONNX models, and holds their conversions against ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from harness import Array, Arrays, Converted, convert
from onnx import helper, numpy_helper


def run_onnx_runtime(model: Path, inputs: Arrays) -> dict[str, Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, dict(inputs)), strict=True))


class Net:
    """A graph under construction: `net.Relu(x)` adds a node and returns its output's name.

    An operand is a name, None for an absent one, or the value of a constant.
    """

    def __init__(self, opset: int = 21) -> None:
        self.random = np.random.default_rng(0)
        self.model = helper.make_model(
            helper.make_graph([], "net", [], []),
            ir_version=10,
            opset_imports=[helper.make_opsetid("", opset)],
        )
        self.graph = self.model.graph
        self.sample: dict[str, Array] = {}

    def weights(self, *shape: int) -> Array:
        return self.random.normal(0, np.prod(shape[1:]) ** -0.5, size=shape).astype(np.float32)

    def input(self, *shape: int, declared: Sequence[int | str | None] | None = None) -> str:
        return self.feed(self.random.normal(size=shape).astype(np.float32), declared)

    def feed(self, value: Array, declared: Sequence[int | str | None] | None = None) -> str:
        name = f"x{len(self.sample)}"
        self.sample[name] = value
        dtype = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, declared or value.shape))
        return name

    def operand(self, value: object) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        name = f"c{len(self.graph.initializer)}"
        narrowed = array.astype(np.float32) if array.dtype == np.float64 else array
        self.graph.initializer.append(numpy_helper.from_array(narrowed, name))
        return name

    def __getattr__(self, op: str) -> Any:
        def add(*operands: object, outputs: int = 1, **attributes: object) -> str | list[str]:
            name = f"{op}{len(self.graph.node)}"
            results = [f"{name}_{i}" for i in range(outputs)]
            names = [self.operand(each) for each in operands]
            self.graph.node.append(helper.make_node(op, names, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def conv(self, x: str, inputs: int, outputs: int, size: int = 3, group: int = 1) -> Any:
        weights = self.weights(outputs, inputs // group, size, size)
        return self.Conv(x, weights, self.weights(outputs), pads=[size // 2] * 4, group=group)

    def save(self, folder: Path, *outputs: str, **options: object) -> Path:
        self.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        onnx.save(self.model, folder / "model.onnx", **options)
        return folder / "model.onnx"

    def check(self, folder: Path, *outputs: str, flags: Sequence[object] = ()) -> Converted:
        path = self.save(folder, *outputs)
        converted = convert(path, folder, flags)
        converted.check(self.sample, run_onnx_runtime(path, self.sample))
        return converted
