"""Grows a graph step by step, with branches and loops whose bodies grow in the same way."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.random_graphs import (
    hard_steps,
    image_steps,
    index_steps,
    math_steps,
    movement_steps,
    pattern_steps,
)
from conformance.random_graphs.builder import FLOAT, Builder, Dialect, Step
from conformance.random_graphs.conditioning import UnfitError, require
from conformance.random_graphs.program import Body, Node, Probe, Program, nodes_of

FORMATS = ("onnx", "tensorflow", "hlo", "stablehlo")
FAMILIES = (math_steps, movement_steps, index_steps, image_steps, pattern_steps)
RUNTIMES = ("1.14", "2.0", "2.3", "2.5", "2.9", "2.11")


def _grow(b: Builder, steps: Sequence[Step], count: int) -> None:
    last = b.values[-1]
    for _ in range(4 * count):
        values, inputs = list(b.values), list(b.inputs)
        try:
            last = b.pick(steps)(b, last if b.chance(0.75) else b.pick(b.values[-6:]))
            count -= 1
        except UnfitError:
            b.values, b.inputs = values, inputs
        if count == 0:
            return


def _shaped_like(b: Builder, model: Node, *, may_resize: bool) -> Node:
    """A value that can stand for `model`, and that depends on the last one."""
    last = b.values[-1]
    may_resize = may_resize and b.dialect.sized_by_values
    if may_resize and None in model.shape and b.chance(0.4):
        axis = b.pick([axis for axis, size in enumerate(model.shape) if size is None])
        kept = last if (last.dtype, last.shape) == (model.dtype, model.shape) else model
        row = b.op("slice", kept, slices=(*[slice(None)] * axis, slice(-1, None)))
        return b.op("concatenate", model, row, axis=axis)
    fits = last.shape == model.shape if may_resize else last.sizes == model.sizes
    if fits and last.dtype == model.dtype:
        return last
    last = math_steps.as_float(b, last)
    if last.rank:
        last = b.op("mean", last, axes=tuple(range(last.rank)), keep=False)
    last = (
        last
        if model.dtype == FLOAT
        else b.op("cast", b.op("cast", last, to="int32"), to=model.dtype.name)
    )
    return b.op("logical_xor" if model.dtype.kind == "b" else "add", model, last)


def _body(
    b: Builder,
    captures: list[Node],
    starts: list[Any],
    models: list[Node | int],
    *,
    may_resize: bool = True,
) -> Body:
    """`starts` are the parameters' probes. Each result is like a node or a numbered parameter."""
    parameters = [Node("parameter", probes=probes) for probes in starts]
    outer, b.values = b.values, captures + parameters
    b.depth += 1
    try:
        results = []
        for model in models:
            like = parameters[model] if isinstance(model, int) else model
            b.values.append(like)
            _grow(b, _steps(b), b.pick([1, 1, 2, 3]))
            results.append(like if b.chance(0.1) else _shaped_like(b, like, may_resize=may_resize))
        return Body(parameters, results)
    finally:
        b.values = outer
        b.depth -= 1


def _scalar(b: Builder, x: Node) -> Node:
    return b.op("slice", x, slices=(0,) * x.rank) if x.rank else x


def branch(b: Builder, x: Node) -> Node:
    condition = math_steps.compare(b, _scalar(b, b.pick(b.values)))
    if b.chance(0.15):
        condition = b.constant(np.asarray(b.chance(0.5)))
    models: list[Node | int] = [x, *b.picks(b.values, b.pick([0, 1]))]
    captures = [*b.picks(b.values, 2), *(each for each in models if isinstance(each, Node))]
    bodies = [_body(b, captures, [], models) for _ in range(2)]
    return b.items(b.op("if", _scalar(b, condition), *captures, bodies=bodies))[0]


def loop(b: Builder, x: Node) -> Node:
    count = b.constant(np.asarray(b.pick([0, 1, 2, 3, 3]), np.int32))
    if b.chance(0.3):
        count = b.op("mod", b.input([], "int32"), 4)
    state, captures = [x, *b.picks(b.values, b.pick([0, 1]))], b.picks(b.values, 2)
    counter = np.asarray(0, np.int32)
    starts = [[Probe(counter, counter)] * b.samples, *(each.probes for each in state)]
    body = _body(b, captures, starts, list(range(1, len(starts))))
    return b.items(b.op("loop", count, *state, *captures, carried=len(state), bodies=[body]))[0]


def scan(b: Builder, x: Node) -> Node:
    require(x.rank)
    row = b.op("slice", x, slices=(0,))
    state, captures = row if b.chance(0.5) else b.partner(row), b.picks(b.values, 1)
    body = _body(b, captures, [state.probes, row.probes], [0, 1], may_resize=False)
    # The rows that a scan yields cannot have a size that depends on values.
    inner = set(nodes_of(body.results[1:])) - set(nodes_of(captures))
    require(all(each.op not in ("prefix", "compress", "window") for each in inner))
    node = b.op("scan", state, x, *captures, reverse=b.chance(0.3), bodies=[body])
    return b.pick(b.items(node))


def _steps(b: Builder) -> list[Step]:
    """Each graph leans to some families, so that their ops meet."""
    steps = [step for family in FAMILIES for step in family.STEPS * b.pick([1, 1, 6])]
    if b.dialect.hard:
        steps += hard_steps.STEPS * (len(steps) // 40)
    if b.dialect.control_flow and b.depth < 2:
        steps += [branch, loop, scan] * (len(steps) // (12 if b.depth == 0 else 60))
    return steps


def _choose_dialect(choices: random.Random, source: str, flags: list[str]) -> Dialect:
    integers = {
        "onnx": ["int32", "int64"],
        "tensorflow": ["int32", "int32", "int64", "int16"],
        "hlo": ["int32", "int32", "int8", "uint8", "int16", "uint32"],
    }
    is_limited = "--target" in flags
    framework = "hlo" if source == "stablehlo" else source
    return Dialect(
        integers=["int32"] if is_limited else integers[framework],
        channels_first=source == "onnx" or (framework == "hlo" and choices.random() < 0.5),
        dynamic=source != "hlo" and "micro" not in flags and choices.random() < 0.45,
        control_flow=choices.random() < (0.03 if is_limited else 0.2),
        sized_by_values=source != "stablehlo",
    )


def _choose_outputs(b: Builder, values: list[Node]) -> list[Node]:
    """The last value, most that nothing reads, and some that are read or are outputs already."""
    share, outputs = b.pick([0, 0.05, 0.25]), values[-1:]
    read = set(nodes_of(outputs))
    for value in reversed(values):
        if b.chance(share if value in read else 0.7):
            outputs.append(value)
            read.update(nodes_of([value]))
    return outputs


def generate(
    source: str,
    seed: int,
    quantize: str | None = None,
    device: str | None = None,
    *,
    hard: bool = False,
) -> Program:
    choices = random.Random(f"{source} {seed}{' hard' * hard}")
    limits = [["--target", "gpu"], ["--target", "micro"], ["--runtime", choices.choice(RUNTIMES)]]
    flags = choices.choice(limits) if choices.random() < 0.2 else []
    dialect = _choose_dialect(choices, source, [] if device else flags)
    if device:
        flags = ["--target", device]
        dialect = replace(dialect, dynamic=False, control_flow=choices.random() < 0.05)
    b = Builder(choices, replace(dialect, hard=hard))
    rank = b.pick([1, 2, 3, 3, 4, 4, 4, 4] + [5, b.pick([6, 7, 8])] * (not flags))
    channels = 1 if b.dialect.channels_first else rank - 1
    sizes = [[size] * b.samples for size in b.picks(b.sizes, rank)]
    for axis in range(rank):
        if b.dialect.dynamic and b.chance(0.1 if axis == channels else 0.5):
            sizes[axis][-1] += b.pick([1, 2, 4, 7])
            if hard and b.chance(0.5):
                sizes[axis][-1] = b.pick([0, 1, 1]) if b.dialect.sized_by_values else 1
        while np.prod([each[-1] for each in sizes[: axis + 1]]) > 600:
            sizes[axis] = [(size + 1) // 2 for size in sizes[axis]]
    x = b.input(sizes, FLOAT if b.chance(0.85) else b.pick(["bool", *b.dialect.integers]))
    if b.chance(0.1):
        _grow(b, [index_steps.sized_by_values], 1)
    _grow(b, _steps(b), b.pick(range(2, 13)))
    outputs = _choose_outputs(b, [y for y in b.values if y.rank <= 4 or "gpu" not in flags])
    read = set(nodes_of(outputs))
    if quantize and (quantize.startswith("int") or "micro" not in flags):
        flags += ["--quantize", quantize]
    inputs = [each for each in b.inputs if each in read or each is x]
    if any(0 in sizes for each in inputs for sizes in each.sizes):
        flags += ["--allow-empty", "*"]
    return Program(inputs, outputs, flags, device)
