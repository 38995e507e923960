"""Tracks values with NumPy, and rejects those on which two right answers could differ.

Each op that rounds is also run on operands with noise, which shows how errors grow.
"""

import warnings
from typing import Any

import numpy as np

from conformance.harness import OP_TOLERANCE, Array
from conformance.random_graphs import array_ops, numpy_ops
from conformance.random_graphs.program import Call, Node, Probe, Program, evaluate

MOST_ELEMENTS = 4000
MOST_AXES = 6
LARGEST_VALUE = 1e4
LARGEST_HARD_VALUE = 1e25
# Kernels may take anything below this for 0.
SMALLEST_VALUE = 1e-36
ROUNDING = 4e-7
LARGEST_ERROR = OP_TOLERANCE / 5
# How many times its error a value has to be away from a jump.
MARGIN = 30

EXACT_OPS = {
    *("identity", "negative", "abs", "sign", "floor", "ceil", "round", "relu", "clip", "cast"),
    *("maximum", "minimum", "max", "min", "top_k", "one_hot", "transpose", "reshape", "flip"),
    *("broadcast", "expand_dims", "squeeze", "slice", "take", "take_along_axis", "tile", "pad"),
    *("concatenate", "stack", "split", "max_pool", "where", "prefix", "window", "compress"),
}
# Each element of their results is accurate relative to itself.
RELATIVE_OPS = {
    *("add", "subtract", "multiply", "divide", "square", "squared_difference", "reciprocal"),
    *("sqrt", "rsqrt", "exp", "tanh", "erf", "sigmoid", "softplus", "elu", "leaky_relu", "prelu"),
}
# Their results scale with their operands, and so do their errors.
LINEAR_OPS = {"sum", "mean", "cumsum", "matmul", "einsum", *numpy_ops.WINDOW_OPS}
_NOISE = np.random.default_rng(0).uniform(0.5, 1, MOST_ELEMENTS + 1000).astype(np.float32)
_NOISE *= np.random.default_rng(1).choice([-ROUNDING, ROUNDING], _NOISE.size)


class UnfitError(Exception):
    """An op does not fit its operands, or its result would be a poor test."""


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


def _error(probe: Probe) -> float:
    if probe.clean.dtype.kind != "f" or probe.clean is probe.noisy:
        return 0
    return float(abs(probe.clean - probe.noisy).max(initial=0))


def _distances_to_jumps(node: Node, operands: list[Array]) -> Any:
    x = operands[0]
    match node.op:
        case op if op in array_ops.COMPARISONS:
            return x - operands[1]
        case "sign" | "sqrt" | "rsqrt" | "log" | "power" | "reciprocal":
            return x
        case "floor" | "ceil" | "cast":
            return x - np.round(x)
        case "round":
            return x - np.floor(x) - 0.5
        case "argmax" | "argmin" | "top_k":
            axis = node.attributes.get("axis", -1)
            return np.diff(np.sort(x, axis), axis=axis)
    return np.inf


def _noise(node: Node, like: Array, offset: int = 0) -> Array:
    return np.resize(_NOISE[(node.style + offset) % 1000 :], like.shape)


def _scale_of_rounding(node: Node, clean: Array) -> Any:
    largest = np.abs(clean).max(initial=0)
    if node.is_hard and node.op in RELATIVE_OPS:
        return np.abs(clean) + SMALLEST_VALUE / ROUNDING
    return largest if node.is_hard and node.op in LINEAR_OPS else max(1, largest)


def _checked(node: Node, clean: Array, noisy: Array) -> Probe:
    require(clean.size <= MOST_ELEMENTS and clean.ndim <= MOST_AXES)
    low, high = float(clean.min(initial=0)), float(clean.max(initial=0))
    largest = LARGEST_HARD_VALUE if node.is_hard else LARGEST_VALUE
    require(low > -largest and high < largest)
    if clean.dtype.kind != "f":
        return Probe(clean, clean)
    if node.op not in EXACT_OPS:
        noise = _noise(node, clean) * np.asarray(_scale_of_rounding(node, clean), clean.dtype)
        # Errors that cancel would make the value look exact.
        noisy = np.where(noisy + noise == clean, noisy, noisy + noise)
    probe = Probe(clean, noisy)
    require(_error(probe) <= LARGEST_ERROR * (high - low))
    return probe


def _disturbed(node: Node, operands: list[Probe]) -> list[Array]:
    """Beside a large mean, an op that rounds inside loses more than its result shows."""
    if not node.is_hard or node.op in EXACT_OPS or node.op in ("add", "subtract"):
        return [each.noisy for each in operands]
    return [
        x * (1 + _noise(node, x, 7 * i + 1)) if x.dtype.kind == "f" else x
        for i, x in enumerate(each.noisy for each in operands)
    ]


def _apply(node: Node, operands: list[Probe]) -> Any:
    values = [each.clean for each in operands]
    error = sum(map(_error, operands))
    clean = numpy_ops.apply(node, values)
    noisy = numpy_ops.apply(node, _disturbed(node, operands)) if error or node.is_hard else clean
    if node.op == "cast" and values[0].dtype.kind == "f" and clean.dtype.kind in "iu":
        # A float that does not fit has no defined result.
        require(np.all(np.abs(values[0]) < np.iinfo(clean.dtype).max / 2))
    if node.op == "layer_norm":
        # The op's definition squares in float32, and some kernels in float64.
        require(np.isfinite(values[0].var(-1)).all())
    if error:
        require(np.all(np.abs(_distances_to_jumps(node, values)) > MARGIN * error))
    if isinstance(clean, tuple):
        return tuple(_checked(node, *each) for each in zip(clean, noisy, strict=True))
    return _checked(node, np.asarray(clean), np.asarray(noisy))


def _scan(node: Node, state: Probe, rows: Probe, body: Call) -> tuple[Probe, Probe]:
    results: list[Probe] = []
    for index in range(len(rows.clean))[:: -1 if node["reverse"] else 1]:
        state, result = body(state, Probe(rows.clean[index, ...], rows.noisy[index, ...]))
        results.insert(0 if node["reverse"] else len(results), result)
    return state, Probe(np.stack([r.clean for r in results]), np.stack([r.noisy for r in results]))


def _emit(node: Node, operands: list[Any], bodies: list[Call]) -> Any:
    match node.op:
        case "constant":
            return Probe(node["value"], node["value"])
        case "if":
            return tuple(bodies[0 if operands[0].clean else 1]())
        case "loop":
            state = operands[1 : 1 + node["carried"]]
            for index in range(int(operands[0].clean)):
                counter = np.asarray(index, np.int32)
                state = bodies[0](Probe(counter, counter), *state)
            return tuple(state)
        case "scan":
            return _scan(node, operands[0], operands[1], bodies[0])
    return _apply(node, operands)


def _probe(results: list[Node], known: list[Node], sample: int) -> list[Any]:
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return evaluate(results, {each: each.probes[sample] for each in known}, _emit)
    except (ValueError, IndexError) as error:
        raise UnfitError from error


def is_empty(node: Node) -> bool:
    return not node.has_one_result or node.probes[-1].clean.size == 0


def track(node: Node, samples: int) -> None:
    """Gives a new node its probes."""
    node.probes = [_probe([node], list(node.operands), i)[0] for i in range(samples)]
    # Only a size that depends on values may be 0.
    results = [each if isinstance(each, Probe) else each[0] for each in node.probes]
    may_be_empty = node.op in ("compress", "prefix") or any(map(is_empty, node.operands))
    require(results[0].clean.size and (results[-1].clean.size or may_be_empty))


def outputs_of(program: Program) -> list[list[Array]]:
    """The outputs for each sample, computed afresh."""
    samples = range(len(program.samples()))
    return [[each.clean for each in _probe(program.outputs, program.inputs, i)] for i in samples]
