"""Seeded random graphs, rich in broadcasting, unit and equal sizes and values that are outputs.

RANDOM_GRAPHS=0:20000 runs another range of seeds.
"""

import os

import numpy as np
import onnx
import pytest
from harness import convert
from onnx_cases import Net, run_onnx_runtime

SEEDS = range(*map(int, os.environ.get("RANDOM_GRAPHS", "0:200").split(":")))
# These only run at some of their dynamic sizes.
CONSTRAINED_SEEDS = [1125, 1272]


class Generator:
    def __init__(self, seed, folder):
        self.net, self.folder = Net(opset=20), folder
        self.random = self.net.random = np.random.default_rng(seed)
        self.sizes = self.pick([[3], [1, 2], [1, 2, 3, 4], [1, 4, 5, 6]])
        shape = self.shape(self.pick([1, 2, 3, 4, 4, 4, 5]))
        is_dynamic = self.chance(0.3)
        declared = [
            f"d{axis}" if is_dynamic and axis != 1 and self.chance(0.5) else size
            for axis, size in enumerate(shape)
        ]
        self.shapes = {self.net.input(*shape, declared=declared): tuple(shape)}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def shape(self, rank):
        return [self.pick(self.sizes) for _ in range(rank)]

    def numbers(self, choices, count):
        return [self.pick(choices) for _ in range(count)]

    def constant(self, shape):
        """Broadcasts against `shape`, and sometimes enlarges it."""
        sizes = [size if self.chance(0.4) else 1 for size in shape]
        sizes = sizes[self.random.integers(len(sizes) + 1) :] if self.chance(0.9) else [2, *sizes]
        if self.chance(0.3):
            return np.full(sizes, self.pick([1, -1, 0.5, 3, 6]), np.float32)
        return self.random.uniform(0.5, 2, sizes) * self.random.choice([-1, 1], sizes)

    def binary(self, x, shape):
        other = self.constant(shape) if self.chance(0.6) else self.pick(list(self.shapes))
        op = self.pick(["Add", "Add", "Mul", "Mul", "Sub", "Max", "Min", "PRelu", "Div"])
        if op == "Div":
            return self.net.Div(x, self.constant(shape))
        return getattr(self.net, op)(*((x, other) if self.chance(0.7) else (other, x)))

    def unary(self, x, _):
        if self.chance(0.2):
            return self.net.Clip(x, *self.pick([(0.0, 6.0), (-1.0, 1.0), (0.0, 1.0), (-0.3, 0.4)]))
        ops = ["Relu", "Relu", "Neg", "Tanh", "Sigmoid", "Abs", "Erf", "HardSwish", "HardSigmoid"]
        return getattr(self.net, self.pick(ops))(x)

    def window(self, shape):
        rank = len(shape) - 2
        assert 1 <= rank <= 3
        kernel = self.numbers([1, 2, 3], rank)
        pads = [int(self.random.integers(size)) for size in kernel * 2]
        # ONNX Runtime would make up a position for a pool that does not fit.
        assert all(kernel[i] <= shape[i + 2] + pads[i] + pads[i + rank] for i in range(rank))
        return {"kernel_shape": kernel, "strides": self.numbers([1, 1, 2, 3], rank), "pads": pads}

    def conv(self, x, shape):
        window = self.window(shape)
        window["dilations"] = self.numbers([1, 1, 1, 2], len(shape) - 2)
        group = self.pick([1, 1, shape[1], 2])
        each = self.pick(self.sizes)
        bias = self.net.weights(each * group)
        if self.chance(0.75):
            weights = self.net.weights(each * group, shape[1] // group, *window["kernel_shape"])
            return self.net.Conv(x, weights, bias, group=group, **window)
        weights = self.net.weights(shape[1], each, *window["kernel_shape"])
        extra = [int(self.random.integers(stride)) for stride in window["strides"]]
        return self.net.ConvTranspose(x, weights, bias, group=group, output_padding=extra, **window)

    def pool(self, x, shape):
        window = self.window(shape)
        if self.chance(0.5):
            return self.net.MaxPool(x, **window)
        return self.net.AveragePool(x, count_include_pad=self.pick([0, 1]), **window)

    def product(self, x, shape):
        if self.chance(0.4):
            return self.net.MatMul(x, self.pick(list(self.shapes)))
        if self.chance(0.7):
            return self.net.MatMul(x, self.net.weights(self.pick(self.sizes), shape[-1]).T)
        return self.net.MatMul(self.net.weights(self.pick(self.sizes), shape[-2]), x)

    def transpose(self, x, shape):
        return self.net.Transpose(x, perm=self.random.permutation(len(shape)).tolist())

    def reshape(self, x, shape):
        axis = int(self.random.integers(len(shape)))
        if self.chance(0.3):
            return self.net.Unsqueeze(x, [axis])
        if self.chance(0.3):
            return self.net.Squeeze(x, [axis])
        tail = self.pick([[-1], [-1, shape[-1]], [2, -1], [*shape[:axis:-1], -1]])
        return self.net.Reshape(x, [0] * axis + tail)

    def slice(self, x, shape):
        axis = int(self.random.integers(len(shape)))
        if self.chance(0.3):
            return self.net.Gather(x, self.pick([0, -1, [0], [1, 0]]), axis=axis)
        start, end, step = self.pick([(0, 1, 1), (1, 99, 1), (0, 99, 2), (0, -1, 1), (-1, -99, -1)])
        return self.net.Slice(x, [start], [end], [axis], [step])

    def concat(self, x, shape):
        axis = int(self.random.integers(len(shape)))
        if self.chance(0.4):
            first, second = self.net.Split(x, axis=axis, num_outputs=2, outputs=2)
            joined = self.net.Concat(second, first, axis=int(self.random.integers(len(shape))))
            # ONNX Runtime would skip an empty part even where ONNX forbids its shape.
            assert shape[axis] > 1
            return joined
        return self.net.Concat(x, self.pick(list(self.shapes)), axis=axis)

    def grow(self, x, shape):
        if self.chance(0.2):
            return self.net.Tile(x, self.numbers([1, 1, 2], len(shape)))
        if self.chance(0.2):
            return self.net.Expand(x, [2 if size == 1 else 1 for size in shape])
        if self.chance(0.3):
            scales = np.float32([1, 1, *self.numbers([1, 2, 3], len(shape) - 2)])
            return self.net.Resize(x, None, scales, mode=self.pick(["nearest", "linear"]))
        return self.net.Pad(x, self.numbers([0, 0, 1], 2 * len(shape)), self.pick([0.0, 0.0, 1.5]))

    def reduce(self, x, shape):
        axes = sorted(set(self.numbers(range(len(shape)), 2)))
        if self.chance(0.25):
            return getattr(self.net, self.pick(["Softmax", "LogSoftmax"]))(x, axis=axes[0])
        op = self.pick(["ReduceMean", "ReduceSum", "ReduceMax"])
        return getattr(self.net, op)(x, axes, keepdims=self.pick([0, 1]))

    def save(self, outputs):
        del self.net.graph.output[:]
        return self.net.save(self.folder, *outputs)

    def step(self):
        """Adds an op, unless ONNX Runtime finds that it does not fit its operands."""
        steps = [self.binary] * 4 + [self.unary, self.conv, self.transpose, self.reshape] * 2
        steps += [self.pool, self.product, self.slice, self.concat, self.grow, self.reduce]
        before = onnx.GraphProto()
        before.CopyFrom(self.net.graph)
        x = self.pick(list(self.shapes)[-2:])
        try:
            y = self.pick(steps)(x, self.shapes[x])
            value = run_onnx_runtime(self.save([y]), self.net.sample)[y]
        except Exception:
            self.net.graph.CopyFrom(before)
            return
        if 0 < value.size < 3000 and value.ndim < 7 and 1e-3 < abs(value).max() < 1e3:
            self.shapes[y] = value.shape
        else:
            self.net.graph.CopyFrom(before)

    def generate(self):
        for _ in range(self.random.integers(3, 20)):
            self.step()
        names = list(self.shapes)
        return self.save([name for name in names[1:-1] if self.chance(0.15)] + names[-1:])


@pytest.mark.parametrize("seed", sorted({*SEEDS, *CONSTRAINED_SEEDS}))
def test_random_graph(seed, tmp_path):
    generator = Generator(seed, tmp_path)
    model, inputs = generator.generate(), generator.net.sample
    convert(model, tmp_path).check(inputs, run_onnx_runtime(model, inputs))
