"""Kinds of graph that can be made at any size, to show how conversion time grows with the work."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conformance.harness import Arrays
from conformance.onnx.cases import Net, run_onnx_runtime
from zoo.entry import Source

WIDTH = 8


def unrolled_rnn(net: Net, steps: int) -> list[str]:
    sequence, state = net.input(steps, 1, WIDTH), net.input(1, WIDTH)
    matrix = net.operand(net.weights(WIDTH, WIDTH) / 2)
    for step in range(steps):
        state = net.Tanh(net.Add(net.Gather(sequence, step, axis=0), net.MatMul(state, matrix)))
    return [state]


def scaled_copies(net: Net, count: int) -> list[str]:
    x = net.input(1, WIDTH)
    return [net.Tanh(net.Mul(x, (1 + i) / count)) for i in range(count)]


def many_inputs(net: Net, count: int) -> list[str]:
    return [net.Concat(*(net.input(1, WIDTH) for _ in range(count)), axis=0)]


def many_outputs(net: Net, count: int) -> list[str]:
    return scaled_copies(net, count)


def sliced_concat(net: Net, count: int) -> list[str]:
    joined = net.Concat(*scaled_copies(net, count), axis=0)
    return [net.Sum(*(net.Slice(joined, [i], [i + 1], [0]) for i in range(count)))]


def overlapping_slices(net: Net, count: int) -> list[str]:
    joined = net.Concat(*scaled_copies(net, count), axis=0)
    return [net.Sum(*(net.Slice(joined, [i], [i + 2], [0]) for i in range(count - 1)))]


def unnamed_batches(net: Net, count: int) -> list[str]:
    return [net.Sum(*(net.input(2, WIDTH, declared=[None, WIDTH]) for _ in range(count)))]


def wide_split(net: Net, count: int) -> list[str]:
    parts = net.Split(net.input(count, WIDTH), num_outputs=count, outputs=count)
    return [net.Concat(*map(net.Tanh, reversed(parts)), axis=0)]


def residual_convolutions(net: Net, blocks: int) -> list[str]:
    x = net.input(1, WIDTH, 4, 4)
    for _ in range(blocks):
        x = net.Add(net.Mul(net.Tanh(net.conv(x, WIDTH, WIDTH)), 1 / blocks), x)
    return [x]


def transformer(net: Net, layers: int) -> list[str]:
    x = net.input(1, 4, WIDTH, declared=[1, "tokens", WIDTH])
    for _ in range(layers):
        y = net.LayerNormalization(x, net.weights(WIDTH), net.weights(WIDTH))
        query, key, value = (
            net.Transpose(
                net.Reshape(net.MatMul(y, net.weights(WIDTH, WIDTH)), [0, 0, 2, -1]), perm=perm
            )
            for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        y = net.MatMul(net.Softmax(net.MatMul(query, key)), value)
        y = net.Reshape(net.Transpose(y, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
        x = net.Add(x, net.MatMul(y, net.weights(WIDTH, WIDTH) / layers))
    return [x]


def repeated(net: Net, trips: str, x: str, step: Callable[[Net, str], str]) -> str:
    def body(inner: Net, _index: str, going: str, state: str) -> list[str]:
        return [going, step(inner, state)]

    graph = net.body(body, "int64", "bool", f"float[{WIDTH}]")
    result: str = net.Loop(trips, True, x, body=graph)
    return result


def loops_in_a_row(net: Net, count: int) -> list[str]:
    x, trips = net.input(WIDTH), net.feed(np.asarray(1))
    for _ in range(count):
        x = repeated(net, trips, x, lambda inner, state: inner.Sin(state))
    return [x]


def nested_loops(net: Net, depth: int) -> list[str]:
    """Each level has work of its own, so that the process's start does not hide the growth."""
    trips = net.feed(np.asarray(1))

    def level(outer: Net, x: str, left: int) -> str:
        for _ in range(200):
            x = outer.Sin(x)
        if left == 0:
            return x
        return repeated(outer, trips, x, lambda inner, state: level(inner, state, left - 1))

    return [level(net, net.input(WIDTH), depth - 1)]


class Family(NamedTuple):
    build: Callable[[Net, int], list[str]]
    # The smaller of the two sizes at which it is measured.
    size: int

    def source(self, size: int) -> Source:
        def export(path: Path) -> tuple[Arrays, Arrays]:
            net = Net()
            net.save(path.parent, *self.build(net, size))
            return net.sample, run_onnx_runtime(path, net.sample)

        return Source(f"{self.build.__name__}-{size}", "model.onnx", export)

    def small_and_large(self) -> list[Source]:
        return [self.source(self.size), self.source(10 * self.size)]


FAMILIES = [
    Family(unrolled_rnn, 400),
    Family(many_inputs, 1000),
    Family(many_outputs, 1000),
    Family(sliced_concat, 1000),
    Family(overlapping_slices, 1000),
    Family(unnamed_batches, 400),
    Family(wide_split, 400),
    Family(residual_convolutions, 400),
    Family(transformer, 100),
    Family(loops_in_a_row, 400),
    Family(nested_loops, 3),
]
