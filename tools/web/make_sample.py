"""Trains the page's sample: a small network that tells a disc, a square and a cross apart.

It draws its own pictures, and writes sample/shapes.onnx with samples for calibration.
"""

from pathlib import Path
from typing import Any

import jax
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

SIZE = 16
KERNELS = {"stem": (8, 1, 3, 3), "block": (8, 8, 3, 3), "down": (16, 8, 3, 3)}
Weights = dict[str, Any]


def pictures(count: int, random: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
    labels = random.integers(0, 3, count)
    radius, row, column = (
        random.uniform(low, high, (count, 1, 1)) for low, high in [(3, 6), (6, 9), (6, 9)]
    )
    y, x = np.abs(np.arange(SIZE)[:, None] - row), np.abs(np.arange(SIZE) - column)
    square = np.maximum(x, y) < radius
    drawn = np.stack([np.hypot(x, y) < radius, square, square & (np.minimum(x, y) < 1)])
    noisy = drawn[labels, np.arange(count)] + random.normal(0, 0.1, square.shape)
    return noisy[:, None].astype(np.float32), labels


def logits(weights: Weights, image: Any) -> Any:
    def layer(name: str, x: Any, stride: int = 1) -> Any:
        product = jax.lax.conv(x, weights[name], (stride, stride), "SAME")
        return jax.nn.relu(product + weights[name + "_bias"][:, None, None])

    stem = layer("stem", image)
    features = layer("down", stem + layer("block", stem), 2).max(axis=(2, 3))
    return features @ weights["head"] + weights["head_bias"]


def train(random: np.random.Generator) -> Weights:
    weights: Weights = {"head": random.normal(0, 0.2, (16, 3)), "head_bias": np.zeros(3)}
    for name, shape in KERNELS.items():
        weights |= {name: random.normal(0, 0.15, shape), name + "_bias": np.zeros(shape[0])}

    def loss(now: Weights, images: Any, labels: Any) -> Any:
        return -(jax.nn.log_softmax(logits(now, images)) * jax.nn.one_hot(labels, 3)).sum(1).mean()

    slope = jax.jit(jax.grad(loss))
    for _ in range(1500):
        step = slope(weights, *pictures(32, random))
        weights = {name: value - 0.05 * step[name] for name, value in weights.items()}
    return weights


def as_onnx(weights: Weights) -> onnx.ModelProto:
    def node(op: str, inputs: list[str], name: str, **attributes: Any) -> onnx.NodeProto:
        return helper.make_node(op, inputs, [name], name, **attributes)

    def layer(name: str, source: str, stride: int = 1) -> list[onnx.NodeProto]:
        operands, product = [source, name, name + "_bias"], name + "/conv"
        return [
            node("Conv", operands, product, strides=[stride] * 2, auto_pad="SAME_UPPER"),
            node("Relu", [product], name + "/relu"),
        ]

    nodes = [
        *layer("stem", "image"),
        *layer("block", "stem/relu"),
        node("Add", ["stem/relu", "block/relu"], "block/sum"),
        *layer("down", "block/sum", 2),
        node("ReduceMax", ["down/relu"], "features", axes=[2, 3], keepdims=0),
        node("Gemm", ["features", "head", "head_bias"], "logits"),
    ]
    graph = helper.make_graph(
        nodes,
        "shapes",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 1, SIZE, SIZE])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, 3])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def main() -> None:
    random = np.random.default_rng(0)
    weights = train(random)
    images, labels = pictures(1000, random)
    print("Right on new pictures:", np.mean(logits(weights, images).argmax(1) == labels))
    folder = Path(__file__).parent / "sample"
    folder.mkdir(exist_ok=True)
    onnx.save(as_onnx(weights), folder / "shapes.onnx")
    np.save(folder / "shapes.npy", images[:40, None])


if __name__ == "__main__":
    main()
