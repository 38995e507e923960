"""Steps that read or write at positions, which may be computed."""

import numpy as np

from conformance.random_graphs.builder import Builder, Step
from conformance.random_graphs.conditioning import require
from conformance.random_graphs.math_steps import as_number, compare
from conformance.random_graphs.movement_steps import SLICES
from conformance.random_graphs.program import Node


def _indices(b: Builder, rank: int, bound: int) -> Node:
    require(bound > 0)
    shape = b.picks(b.sizes, rank)
    if b.chance(0.3):
        return b.constant(np.asarray(b.numbers.integers(bound, size=shape), np.int32))
    known = [each for each in b.values if each.dtype == np.int32 and each.rank == rank]
    source = b.pick(known) if known else b.input([[size] * b.samples for size in shape], "int32")
    if b.chance(0.5):
        return b.op("mod", source, bound)
    return b.op("clip", source, low=0, high=bound - 1)


def gather(b: Builder, x: Node) -> Node:
    axis = b.axis(x)
    size = min(x.sizes[axis])
    run = np.arange(size, dtype=np.int32)[b.pick([s for s in SLICES if isinstance(s, slice)])]
    indices = b.constant(run) if b.chance(0.3) else _indices(b, b.pick([0, 1, 1, 2]), size)
    return b.op("take", x, indices, axis=axis)


def best(b: Builder, x: Node) -> Node:
    depth = b.fixed_size(x, -1)
    places = b.op("argmax", as_number(b, x), axis=x.rank - 1)
    if b.chance(0.5):
        return b.op("one_hot", places, depth=depth + b.pick([0, 0, 1]))
    return b.op("take_along_axis", x, b.op("expand_dims", places, axis=x.rank - 1))


def window(b: Builder, x: Node) -> Node:
    axis = b.axis(x)
    room = min(x.sizes[axis])
    size = b.pick(range(room)) + 1
    return b.op("window", x, _indices(b, 0, room - size + 1), axis=axis, size=size)


def add_to_rows(b: Builder, x: Node) -> Node:
    require(x.rank)
    x, bound = as_number(b, x), min(x.sizes[0])
    rows = _indices(b, 1, bound)
    return b.op("add_to_rows", x, rows, b.op("take", b.op("abs", x), rows, axis=0))


def sized_by_values(b: Builder, x: Node) -> Node:
    require(b.dialect.dynamic and b.dialect.sized_by_values)
    axis = b.axis(x)
    if b.chance(0.5):
        y = b.op("prefix", x, _indices(b, 0, min(x.sizes[axis]) + 1), axis=axis)
    else:
        line = tuple(slice(None) if i == axis else 0 for i in range(x.rank))
        mask = compare(b, b.op("slice", x, slices=line))
        require(mask.sizes == [x.sizes[axis]])
        y = b.op("compress", x, mask, axis=axis)
    # A size that is the same in each sample would be taken for a fixed one.
    require(y.shape[axis] is None)
    return y


STEPS: list[Step] = [gather, gather, best, window, add_to_rows, sized_by_values, sized_by_values]
