"""Holds an export, converted in float, against its framework's own answers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from liteconv._commands import file_of
from liteconv._frameworks.export import Export
from liteconv._options import SELECTING, only
from liteconv._program import call
from liteconv._results import Diagnostic, Port, refusal
from liteconv._trees import Arrays, save_arrays, to_numpy

_ROUNDING = "; if that is only rounding, as in half precision, raise tolerance"
_NUMPY_KINDS = {"f": "float", "i": "int", "u": "uint"}


def _made_up(ports: Sequence[Port]) -> Arrays:
    """Integers are 0 or 1, which serve as indices and as masks."""
    import numpy as np

    random, arrays = np.random.default_rng(0), {}
    for port in ports:
        free = 64 if len(port.shape) > 3 else 8
        shape = [size if size >= 0 else free if axis else 1 for axis, size in enumerate(port.shape)]
        dtype = _NUMPY_KINDS.get(port.type[0], port.type[0]) + port.type[1:]
        values = (
            random.normal(size=shape) if dtype.startswith("float") else random.random(shape) < 0.8
        )
        arrays[port.name] = np.asarray(values).astype(dtype)
    return arrays


def _trials(export: Export, ports: Sequence[Port], has_state: bool) -> Iterator[tuple[str, Arrays]]:
    import numpy as np

    inputs = {name: to_numpy(array) for name, array in (export.sample or {}).items()}
    yield ("the sample inputs", inputs) if inputs else ("random inputs", inputs := _made_up(ports))
    free = [(port.name, axis) for port in ports for axis, size in enumerate(port.shape) if size < 0]
    if free and not has_state:
        # An exporter that traces may have written the sample's size into the graph.
        doubled = dict(inputs)
        for name, axis in free:
            doubled[name] = np.concatenate([doubled[name], np.flip(doubled[name], axis)], axis)
        yield "twice their free sizes", doubled


def _answer(export: Export, inputs: Arrays, has_state: bool) -> Arrays:
    assert export.answer
    before = [(each, to_numpy(each)) for each in export.variables] if has_state else []
    try:
        return export.answer(inputs)
    finally:
        for variable, value in before:
            variable.assign(value)


def _not_compared(reason: str) -> list[Diagnostic]:
    return [
        Diagnostic(
            "not-compared", "warning", f"the result was not held against its framework: {reason}"
        )
    ]


def require_agreement(
    export: Export, options: Mapping[str, Any], tolerance: float | None, folder: Path
) -> list[Diagnostic]:
    """Says what was compared, or raises."""
    file, notes = file_of([export.path], only(options, [*SELECTING, "disable"]), folder)
    codes = {each.code for each in notes}
    if "random-numbers" in codes:
        return _not_compared("the model draws random numbers")
    signature = next((s for s in file.signatures if s.key == "serving_default"), file.signatures[0])
    names = [port.name for port in signature.inputs]
    if any(port.type == "string" for port in [*signature.inputs, *signature.outputs]):
        return _not_compared("it takes or gives strings")
    if export.inputs and not set(names) <= set(export.inputs):
        return _not_compared("its graph is cut")
    compared: list[str] = []
    for kind, inputs in _trials(export, signature.inputs, "state" in codes):
        try:
            answers = _answer(export, inputs, "state" in codes)
        except Exception as error:
            # Sizes or values that liteconv chose may be beyond the model.
            if compared:
                break
            if export.sample:
                raise
            return _not_compared(f"it fails on {kind} ({error}); give sample_inputs")
        if not all(port.name in answers for port in signature.outputs):
            return _not_compared("its graph is cut")
        arrays = only(inputs, names) | {port.name: answers[port.name] for port in signature.outputs}
        report = folder / "agreement.json"
        expect = save_arrays(folder / "expect.npz", arrays)
        flags = {
            "expect": expect,
            "tolerance": tolerance,
            "signature": signature.key,
            "json": report,
        }
        report.unlink(missing_ok=True)
        outcome = call("check", [folder / "draft.tflite"], flags, folder)
        if not report.exists():
            raise outcome.error()
        checks = json.loads(report.read_text(encoding="utf-8"))["models"][0]["checks"]
        found = next(each for each in checks if each["name"] == "expect" or not each["passed"])
        detail = found["message"].partition(": ")[2] or found["message"]
        if not found["passed"]:
            raise refusal(
                "values-differ",
                f"it differs from {export.framework} on {kind}: {detail}{_ROUNDING}",
            )
        compared.append(f"on {kind} ({detail})")
    message = f"in float, it agrees with {export.framework} {' and '.join(compared)}"
    return [Diagnostic("verified", "note", message)]
