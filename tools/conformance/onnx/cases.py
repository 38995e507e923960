"""Builds small ONNX models, and holds their conversions against ONNX Runtime."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from conformance.harness import OP_TOLERANCE, Array, Arrays, Converted, assert_matches, convert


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

    def __init__(self, opset: int = 21, prefix: str = "") -> None:
        self.prefix = prefix
        self.bodies = 0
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
        name = f"{self.prefix}x{len(self.sample)}"
        self.sample[name] = value
        dtype = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, declared or value.shape))
        return name

    def operand(self, value: object) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        name = f"{self.prefix}c{len(self.graph.initializer)}"
        narrowed = array.astype(np.float32) if array.dtype == np.float64 else array
        self.graph.initializer.append(numpy_helper.from_array(narrowed, name))
        return name

    def __getattr__(self, op: str) -> Any:
        def add(*operands: object, outputs: int = 1, **attributes: object) -> str | list[str]:
            name = f"{self.prefix}{op}{len(self.graph.node)}"
            results = [f"{name}_{i}" for i in range(outputs)]
            names = [self.operand(each) for each in operands]
            self.graph.node.append(helper.make_node(op, names, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def body(self, build: Callable[..., Sequence[str]], *inputs: str) -> onnx.GraphProto:
        """A subgraph. `build` gets its net and its inputs, whose types are like "float[n,3]"."""
        self.bodies += 1
        inner = Net(prefix=f"{self.prefix}b{self.bodies}_")
        names = [f"{inner.prefix}x{i}" for i in range(len(inputs))]
        for name, declared in zip(names, inputs, strict=True):
            port = onnx.parser.parse_graph(f"g ({declared} {name}) => () {{}}").input[0]
            inner.graph.input.append(port)
        outputs = [inner.Identity(each) for each in build(inner, *names)]
        inner.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        return inner.graph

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

    def check_quantized(
        self, folder: Path, mode: str, *outputs: str, tolerance: float = 0.05
    ) -> Converted:
        """Like `check`. An integer mode is calibrated on the sample."""
        path = self.save(folder, *outputs)
        samples = folder / "samples.npz"
        np.savez(samples, allow_pickle=False, **self.sample)
        calibration = ["--calibration", samples] if mode.startswith("int") else []
        converted = convert(path, folder, ["--quantize", mode, *calibration])
        converted.check(self.sample, run_onnx_runtime(path, self.sample), tolerance=tolerance)
        return converted

    def check_calls(self, folder: Path, outputs: Sequence[str], *calls: Arrays) -> Converted:
        """Like `check`; then one interpreter runs the sample, and the sample with each change."""
        converted = self.check(folder, *outputs)
        for xnnpack in (False, True):
            runner = converted.interpreter(xnnpack=xnnpack).get_signature_runner()
            for changes in ({}, *calls, {}):
                inputs = {**self.sample, **{name: np.asarray(x) for name, x in changes.items()}}
                actual = runner(**inputs)
                for name, wanted in run_onnx_runtime(folder / "model.onnx", inputs).items():
                    assert_matches(actual[name], wanted, OP_TOLERANCE, f"{name} with {changes}")
        return converted


class InDomain:
    """Adds the nodes of another domain to a net."""

    def __init__(self, net: Net, domain: str) -> None:
        net.model.opset_import.append(helper.make_opsetid(domain, 1))
        self.net, self.domain = net, domain

    def __getattr__(self, op: str) -> Any:
        return partial(getattr(self.net, op), domain=self.domain)


def contrib_net() -> tuple[Net, InDomain]:
    """A net, and the way to add ONNX Runtime's own ops to it."""
    net = Net()
    return net, InDomain(net, "com.microsoft")
