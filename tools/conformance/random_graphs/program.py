"""A graph that belongs to no format, and the walk with which each back end spells it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from conformance.harness import Array


@dataclass(frozen=True)
class Probe:
    """A value, and what it becomes when every op before it rounds badly."""

    clean: Array
    noisy: Array


@dataclass(eq=False)
class Node:
    """An op with one result. `numpy_ops` defines what each op means.

    An op with several results is read through `item` nodes.
    """

    op: str
    operands: Sequence["Node"] = ()
    attributes: dict[str, Any] = field(default_factory=dict)
    # Picks one of the ways in which a format can spell the op.
    style: int = 0
    # A Probe, or a tuple of them, for each sample of the inputs.
    probes: list[Any] = field(default_factory=list)
    # Whether its values may be of any magnitude, so that its rounding is tracked relative to them.
    is_hard: bool = False

    def __getitem__(self, key: str) -> Any:
        return self.attributes[key]

    @property
    def dtype(self) -> Any:
        return self.probes[0].clean.dtype

    @property
    def rank(self) -> int:
        return int(self.probes[0].clean.ndim)

    @property
    def sizes(self) -> list[tuple[int, ...]]:
        """For each axis, its size in each sample."""
        return list(zip(*(probe.clean.shape for probe in self.probes), strict=True))

    @property
    def shape(self) -> list[int | None]:
        return [sizes[0] if len(set(sizes)) == 1 else None for sizes in self.sizes]

    @property
    def has_one_result(self) -> bool:
        return isinstance(self.probes[0], Probe)


@dataclass
class Body:
    """A branch, or the body of a loop. What it captures are the last operands of its node."""

    parameters: list[Node]
    results: list[Node]


@dataclass
class Program:
    inputs: list[Node]
    outputs: list[Node]
    flags: list[str]
    # The runtime that is to judge it, if that is not the interpreter.
    device: str | None = None

    def samples(self) -> list[list[Array]]:
        probes = zip(*(each.probes for each in self.inputs), strict=True)
        return [[probe.clean for probe in sample] for sample in probes]


# A body as a back end sees it: from its parameters' values to its results'.
Call = Callable[..., list[Any]]
# Takes a node, its operands' values and its bodies, and gives the node's value.
Emit = Callable[[Node, list[Any], list[Call]], Any]


def bodies_of(node: Node) -> list[Body]:
    return list(node.attributes.get("bodies", ()))


def evaluate(results: Sequence[Node], known: Mapping[Node, Any], emit: Emit) -> list[Any]:
    values = dict(known)

    def call(body: Body, *arguments: Any) -> list[Any]:
        parameters = dict(zip(body.parameters, arguments, strict=True))
        return evaluate(body.results, values | parameters, emit)

    def value_of(node: Node) -> Any:
        if node not in values:
            operands = [value_of(each) for each in node.operands]
            if node.op == "item":
                values[node] = operands[0][node["index"]]
            else:
                values[node] = emit(node, operands, [partial(call, b) for b in bodies_of(node)])
        return values[node]

    return [value_of(each) for each in results]


def nodes_of(results: Sequence[Node]) -> list[Node]:
    """All that the results depend on, in bodies too, with operands before their users."""
    found: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in found:
            inner = [each for body in bodies_of(node) for each in body.parameters + body.results]
            for each in [*node.operands, *inner]:
                visit(each)
            found[node] = None

    for result in results:
        visit(result)
    return list(found)


def describe(program: Program) -> str:
    numbers = count()
    names: dict[Node, str] = defaultdict(lambda: f"%{next(numbers)}")

    def listed(nodes: Sequence[Node]) -> str:
        return ", ".join(names[each] for each in nodes)

    def shown(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return str(value.ravel()[:4])
        if isinstance(value, list) and value and isinstance(value[0], Body):
            return ", ".join(f"({listed(b.parameters)}) -> ({listed(b.results)})" for b in value)
        return str(value)

    lines = []
    for node in nodes_of(program.inputs + program.outputs):
        attributes = "".join(f" {key}={shown(value)}" for key, value in node.attributes.items())
        sizes = node.sizes if node.has_one_result else []
        shape = ",".join("|".join(map(str, dict.fromkeys(each))) for each in sizes)
        typed = f": {node.dtype}[{shape}]" if node.has_one_result else ""
        lines.append(f"{names[node]}{typed} = {node.op}({listed(node.operands)}){attributes}")
    return "\n".join([*lines, f"outputs {listed(program.outputs)} {' '.join(program.flags)}"])
