"""convert(): export, compare, and convert."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from liteconv._agreement import require_agreement
from liteconv._calibration import peek
from liteconv._commands import file_of, scratch, with_samples
from liteconv._frameworks import routes_of
from liteconv._frameworks.export import Export, FreeSizes, Request
from liteconv._options import SELECTING, Options, StrPath, given, only
from liteconv._program import succeed
from liteconv._progress import ProgressLine
from liteconv._results import Diagnostic, Error, Result, refusal
from liteconv._trees import is_array

if TYPE_CHECKING:
    from typing import Unpack


def _as_error(cause: Exception) -> Error:
    if isinstance(cause, Error):
        return cause
    plain = re.sub(r"\x1b\[[\d;]*m", "", str(cause))
    lines = "\n".join(plain.strip().splitlines()[:12])
    error = refusal("export-failed", f"{type(cause).__name__}: {lines}")
    error.__cause__ = cause
    return error


def _cause_of(error: Error) -> str:
    """In one line. An exporter wraps it in advice of its own."""
    cause: BaseException = error
    while cause.__cause__:
        cause = cause.__cause__
    return str(cause).strip().partition("\n")[0]


def export_of(
    model: Any,
    request: Request,
    options: Mapping[str, Any],
    folder: Path,
    compares: bool = True,
    tolerance: float | None = None,
) -> tuple[Export, list[Diagnostic]]:
    """By the first route whose result converts, and agrees with the framework."""
    routes = routes_of(model, request)
    failures: list[tuple[str, Error]] = []
    for number, (name, route) in enumerate(routes.items()):
        within = folder / f"export_{number}"
        within.mkdir()
        try:
            with ProgressLine() as progress:
                progress.show(f"exporting with {name}" if name else "")
                export = route(within)
            settings, notes = {**export.options, **options}, []
            if compares and export.answer:
                notes = require_agreement(export, settings, tolerance, within)
            elif number + 1 < len(routes):
                file_of([export.path], only(settings, SELECTING), within)
        except Exception as cause:
            failures.append((name, _as_error(cause)))
            continue
        for failed, error in failures:
            message = f"{name} was used, since {failed} failed: {_cause_of(error)}"
            notes.insert(0, Diagnostic("other-route", "warning", message))
        return export, [*export.notes, *notes]
    if len(failures) == 1:
        raise failures[0][1]
    # A refusal of the converter says more than an exporter's failure.
    failures.sort(key=lambda failure: failure[1].code == "export-failed")
    named = [
        replace(each, message=f"with {name}: {each.message}")
        for name, error in failures
        for each in error.diagnostics
    ]
    raise Error(named) from failures[0][1].__cause__


def convert(
    model: Any,
    sample_inputs: Any = None,
    output: StrPath | None = None,
    *,
    free_sizes: FreeSizes | None = None,
    verify: bool | None = None,
    tolerance: float | None = None,
    c_array: StrPath | None = None,
    html: StrPath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Converts a model, or raises Error. docs/python.md has examples.

    model: A path, an object of PyTorch, Keras, TensorFlow, JAX or ONNX, or a mapping of signature
        keys to those.
    sample_inputs: One array, a tuple of arguments, or a mapping of keyword arguments.
    output: The file to write. It appears whole or stays as it was.
    free_sizes: The axes that stay free, as {0: "batch"} for all inputs or {"ids": {1: "length"}}.
    verify: By default, the float result has to agree with the framework. True also runs the
        program's own verification, and False runs neither.
    tolerance: The difference from the framework that is allowed, as a fraction of an output's
        largest magnitude. By default 0.001.
    """
    with scratch() as folder:
        settings = given(options, folder)
        first, calibration = peek(settings.get("calibration"))
        settings |= {} if calibration is None else {"calibration": calibration}
        is_several = isinstance(model, Mapping)
        if is_several and any(map(is_array, model.values())):
            raise TypeError("these are a model's weights; load them into it, and pass the model")
        if is_several and not isinstance(sample_inputs, Mapping | None):
            raise TypeError("several models take sample_inputs as a dictionary with their keys")
        sources, notes = [], []
        for number, (key, each) in enumerate(model.items() if is_several else [("", model)]):
            sample = (sample_inputs or {}).get(key) if is_several else sample_inputs
            request = Request(sample, free_sizes or {}, first)
            within = folder / f"model_{number}"
            within.mkdir()
            own = {} if is_several else settings
            export, said = export_of(each, request, own, within, verify is not False, tolerance)
            notes += said
            sources.append(f"{key}={export.path}" if is_several else str(export.path))
            settings = settings if is_several else {**export.options, **settings}
        settings, said = with_samples(sources, settings, folder)
        path = None if output is None else Path(output)
        written = path or folder / "model.tflite"
        flags = {**settings, "verify": verify, "c_array": c_array, "html": html, "output": written}
        outcome = succeed("convert", sources, flags, folder)
        return Result(
            path,
            outcome.converted["bytes"],
            outcome.converted["ops"],
            outcome.converted["min_runtime_version"],
            [*notes, *said, *outcome.diagnostics],
            None if path else written.read_bytes(),
        )
