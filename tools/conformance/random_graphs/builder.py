"""Random choices, and the values of a graph under construction."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from conformance.harness import Array
from conformance.random_graphs.conditioning import require, track
from conformance.random_graphs.program import Node, Probe

T = TypeVar("T")
FLOAT = np.dtype(np.float32)


@dataclass(frozen=True)
class Dialect:
    """What one graph may use."""

    integers: Sequence[str]
    channels_first: bool
    dynamic: bool
    control_flow: bool
    # Values of any magnitude, the ends of integers' ranges, and free sizes of 0 and 1.
    hard: bool = False
    # Whether a dynamic size may also depend on values, and not only on the inputs' sizes.
    sized_by_values: bool = True


class Builder:
    def __init__(self, choices: random.Random, dialect: Dialect) -> None:
        self.random, self.dialect = choices, dialect
        self.numbers = np.random.default_rng(choices.getrandbits(32))
        self.sizes = self.pick(
            [[3], [2], [1, 2], [1, 2, 3, 4], [1, 4, 5, 6], [2, 4, 8], [1, 3, 17]]
        )
        self.samples = 2 if dialect.dynamic or dialect.control_flow else 1
        self.inputs: list[Node] = []
        self.constants: list[Node] = []
        # What later ops may read, oldest first.
        self.values: list[Node] = []
        self.depth = 0

    def pick(self, choices: Sequence[T]) -> T:
        require(choices)
        return self.random.choice(choices)

    def picks(self, choices: Sequence[T], count: int) -> list[T]:
        return [self.pick(choices) for _ in range(count)]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def mostly(self, usual: T, *others: T) -> T:
        """A part of a pattern, or now and then something that must not be taken for it."""
        return usual if self.chance(0.9) else self.pick(others)

    def axis(self, x: Node) -> int:
        return self.pick(range(x.rank))

    def fixed_size(self, x: Node, axis: int) -> int:
        require(-x.rank <= axis < x.rank)
        size = x.shape[axis]
        require(size)
        return size or 0

    def sizes_of(self, x: Node) -> list[Any]:
        """The shape of `x`, as an attribute of a reshape or a broadcast."""
        return [size or (axis,) for axis, size in enumerate(x.shape)]

    def earlier(self, fits: Callable[[Node], bool]) -> Node:
        return self.pick([each for each in self.values if fits(each)])

    def op(self, op: str, *operands: Node | float, **attributes: Any) -> Node:
        """Adds a node. A number becomes a constant of the last other operand's type."""
        last = [each for each in operands if isinstance(each, Node)][-1]
        nodes = [
            each if isinstance(each, Node) else self.constant(np.array(each).astype(last.dtype))
            for each in operands
        ]
        node = Node(op, nodes, attributes, self.random.getrandbits(20))
        node.is_hard = self.dialect.hard
        track(node, self.samples)
        if node.has_one_result:
            self.values.append(node)
        return node

    def items(self, node: Node) -> list[Node]:
        return [self.op("item", node, index=index) for index in range(len(node.probes[0]))]

    def commuted(self, op: str, x: Node, y: Node | float) -> Node:
        return self.op(op, x, y) if self.chance(0.7) else self.op(op, y, x)

    def array(self, shape: Sequence[int], dtype: Any) -> Array:
        if dtype == FLOAT:
            return np.asarray(self.numbers.normal(size=shape), dtype)
        low, high = {"b": (0, 2), "u": (0, 9), "i": (-5, 6)}[np.dtype(dtype).kind]
        return np.asarray(self.numbers.integers(low, high, shape), dtype)

    def hardened(self, arrays: list[Array]) -> list[Array]:
        """In a hard graph, often of another magnitude, far from 0, or with extreme integers."""
        dtype = arrays[0].dtype
        if not self.dialect.hard or dtype.kind == "b" or self.chance(0.5):
            return arrays
        if dtype != FLOAT:
            ends = np.iinfo(dtype)
            extremes = np.array([ends.min, ends.min + 1, ends.max - 1, ends.max], dtype)
            picked = [self.numbers.choice(extremes, x.shape) for x in arrays]
            return [np.where(x % 3 == 0, y, x) for x, y in zip(arrays, picked, strict=True)]
        scale = 10 ** self.random.uniform(-10, 10)
        mean = self.pick([0, 0, 0, 1e3, -1e5]) * scale
        return [np.asarray(x * scale + mean, FLOAT) for x in arrays]

    def feed(self, arrays: list[Array]) -> Node:
        """An input with these values, one for each sample. No step reads it unless told to."""
        require(self.depth == 0)
        self.inputs.append(Node("input", probes=[Probe(each, each) for each in arrays]))
        return self.inputs[-1]

    def input(self, sizes: Sequence[Sequence[int]], dtype: Any) -> Node:
        """`sizes` has each axis's size in each sample."""
        require(self.depth == 0 and (self.dialect.hard or all(map(all, sizes))))
        arrays = [self.array([each[i] for each in sizes], dtype) for i in range(self.samples)]
        self.values.append(self.feed(self.hardened(arrays)))
        return self.values[-1]

    def constant(self, value: Array) -> Node:
        node = Node("constant", (), {"value": value}, self.random.getrandbits(20))
        node.probes = [Probe(value, value)] * self.samples
        self.constants.append(node)
        return node

    def weights(self, *shape: int, dtype: Any = FLOAT) -> Node:
        """Often the same as an earlier constant of that shape."""
        alike = [c for c in self.constants if c.shape == list(shape) and c.dtype == dtype]
        if alike and self.chance(0.5):
            return self.pick(alike)
        if len(shape) > 1 and self.chance(0.15):
            return self._view(shape, dtype)
        scale = float(np.prod(shape[:-1])) ** -0.5 if dtype == FLOAT else 1
        value = np.asarray(self.array(shape, dtype) * scale, dtype)
        return self.constant(self.hardened([value])[0])

    def _view(self, shape: Sequence[int], dtype: Any) -> Node:
        """Weights that are transposed, reversed or scaled on their way."""
        count, axis = len(self.values), self.pick(range(len(shape)))
        perm = self.random.sample(range(len(shape)), len(shape))
        x = self.weights(*(shape[i] for i in perm), dtype=dtype)
        if self.chance(0.3):
            x = self.op("flip", x, axis=axis)
        if self.chance(0.3) and dtype == FLOAT:
            x = self.op("multiply", x, self.weights(*x.probes[0].clean.shape[axis:]))
        x = self.op("transpose", x, perm=np.argsort(perm).tolist())
        del self.values[count:]
        return x

    def broadcasting_constant(self, x: Node) -> Node:
        """Broadcasts against `x`, and sometimes enlarges it."""
        along = self.axis(x) if x.rank and self.chance(0.5) else None
        kept = [self.chance(0.4) if along is None else axis == along for axis in range(x.rank)]
        shape = [(size or 1) if keep else 1 for size, keep in zip(x.shape, kept, strict=True)]
        shape = shape[self.pick([0, *range(x.rank + 1)]) :] if self.chance(0.93) else [2, *shape]
        if self.chance(0.25):
            value = self.pick([0, 1, 1, -1, 0.5, 2, 3, 6])
            return self.constant(np.full(shape, value).astype(x.dtype))
        if x.dtype != FLOAT or self.chance(0.4):
            return self.weights(*shape, dtype=x.dtype)
        signs = self.numbers.choice(self.pick([[1], [-1], [-1, 1]]), shape)
        factors = np.asarray(self.numbers.uniform(0.5, 2, shape) * signs, FLOAT)
        return self.constant(self.hardened([factors])[0])

    def partner(self, x: Node) -> Node:
        """A value of the type of `x` that broadcasts against it."""
        ones = (1,) * self.samples

        def fits(y: Node) -> bool:
            pairs = zip(x.sizes[::-1], y.sizes[::-1], strict=False)
            return y.dtype == x.dtype and all(a == b or ones in (a, b) for a, b in pairs)

        if self.chance(0.5):
            return self.broadcasting_constant(x)
        if self.chance(0.2) and self.depth == 0:
            sizes = [each if self.chance(0.7) else ones for each in x.sizes]
            return self.input(sizes[self.pick([0, 0, 1, 2]) :], x.dtype)
        return self.earlier(lambda y: y is not x and fits(y)) if self.chance(0.9) else x


# Adds some ops to a value, and returns the last.
Step = Callable[[Builder, Node], Node]
