"""Exports a program with jax.export, with a symbol for each size that differs between samples."""

from pathlib import Path
from typing import Any

import jax
import numpy as np

from conformance.random_graphs.hlo_backend import QUICK_COMPILE, jitted
from conformance.random_graphs.program import Program
from conformance.random_graphs.source import Source


def _spelt(sizes: tuple[int, ...], symbols: dict[tuple[int, ...], str]) -> str:
    """A size that follows an earlier one is written in its terms, since JAX has to see that."""
    if len(set(sizes)) == 1:
        return str(sizes[0])
    for known, name in symbols.items():
        factor, remainder = divmod(sizes[-1] - sizes[0], known[-1] - known[0])
        if factor > 0 and remainder == 0:
            return f"{factor} * {name} {sizes[0] - factor * known[0]:+}"
    return symbols.setdefault(sizes, f"n{len(symbols)}")


def _specifications(program: Program) -> list[Any]:
    symbols: dict[tuple[int, ...], str] = {}
    shapes = [", ".join(_spelt(sizes, symbols) for sizes in x.sizes) for x in program.inputs]
    scope = jax.export.SymbolicScope([f"{name} >= {min(sizes)}" for sizes, name in symbols.items()])
    return [
        jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape, scope=scope), x.dtype)
        for shape, x in zip(shapes, program.inputs, strict=True)
    ]


def write(program: Program, folder: Path) -> Source:
    function = jitted(program)
    path = folder / "model.mlirbc"
    path.write_bytes(jax.export.export(function)(*_specifications(program)).mlir_module_serialized)
    expected = [
        list(map(np.asarray, function.lower(*sample).compile(QUICK_COMPILE)(*sample)))
        for sample in program.samples()
    ]
    input_names = [f"x[{i}]" for i in range(len(program.inputs))]
    return Source(
        path, input_names, [f"result[{i}]" for i in range(len(program.outputs))], expected
    )
