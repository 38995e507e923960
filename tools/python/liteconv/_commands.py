"""The commands that write no model: check, inspect and run."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from liteconv._calibration import by_name, needs_writing, write_calibration
from liteconv._options import SELECTING, Options, StrPath, given, is_path, only
from liteconv._program import call, succeed
from liteconv._results import (
    Check,
    Description,
    Diagnostic,
    Error,
    File,
    Inspection,
    Report,
    Result,
)
from liteconv._trees import Arrays, save_arrays

if TYPE_CHECKING:
    from typing import Unpack

Model = StrPath | bytes | Result


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="liteconv-") as folder:
        yield Path(folder)


def path_of(model: Any, folder: Path, name: str = "given.tflite") -> Path:
    if is_path(model):
        return Path(model)
    if isinstance(model, Result) and model.path:
        return model.path
    if not isinstance(model, bytes | bytearray | Result):
        raise TypeError(f"expected a path, bytes or convert()'s result, not {type(model).__name__}")
    (folder / name).write_bytes(bytes(model))
    return folder / name


def file_of(
    models: list[Any], options: Mapping[str, Any], folder: Path
) -> tuple[File, list[Diagnostic]]:
    """What the models convert to, and the notes on that."""
    draft = folder / "draft.tflite"
    outcome = succeed("convert", models, {**options, "output": draft}, folder)
    printed = succeed("inspect", [draft], {"json": True}, folder).printed
    return File.from_json(json.loads(printed)["file"]), outcome.diagnostics


def with_samples(
    models: list[Any], options: dict[str, Any], folder: Path
) -> tuple[dict[str, Any], list[Diagnostic]]:
    """The options, with paths in the place of samples."""
    if not needs_writing(options.get("calibration")):
        return options, []
    keys = [*SELECTING, "channels_last", "mean", "std", "task", "labels"]
    normalizes = "mean" in options or "std" in options
    # Without a normalization, an integer input's scale comes from float samples.
    is_raw = normalizes or "task" in options or "labels" in options
    file, notes = file_of(models, only(options, [*keys, "input_type"] if is_raw else keys), folder)
    pixels = [each.node for each in notes if each.code == "camera"] if normalizes else []
    paths, notes = write_calibration(options, file.signatures, pixels, folder)
    return {**options, "calibration": paths}, notes


def inspect(model: Model, **options: Unpack[Options]) -> Inspection:
    """The interface, ops and costs of a .tflite file, or of what a source converts to."""
    with scratch() as folder:
        models = [path_of(model, folder)]
        settings, _ = with_samples(models, given(options, folder), folder)
        found = json.loads(succeed("inspect", models, {**settings, "json": True}, folder).printed)
    file = found["file"] and File.from_json(found["file"])
    description = found["description"] and Description(**found["description"])
    return Inspection(file, description, found["refusal"], found)


def check(
    model: Model,
    *,
    expect: StrPath | Arrays | None = None,
    tolerance: float | None = None,
    max_size: int | str | None = None,
    max_op: Mapping[str, int] | None = None,
    baseline: Model | None = None,
    litert_library: StrPath | None = None,
    junit: StrPath | None = None,
    **options: Unpack[Options],
) -> Report:
    """Verifies a model and applies budgets. A failed check is in the report, and does not raise."""
    with scratch() as folder:
        models = [path_of(model, folder)]
        settings, _ = with_samples(models, given(options, folder), folder)
        report = folder / "report.json"
        settings |= {
            "expect": save_arrays(folder / "expect.npz", expect)
            if isinstance(expect, dict)
            else expect,
            "tolerance": tolerance,
            "max_size": f"{max_size}B" if isinstance(max_size, int) else max_size,
            "max_op": max_op,
            "baseline": None if baseline is None else path_of(baseline, folder, "baseline.tflite"),
            "litert_library": litert_library,
            "junit": junit,
            "json": report,
        }
        outcome = call("check", models, settings, folder)
        if not report.exists():
            raise outcome.error()
        (found,) = json.loads(report.read_text(encoding="utf-8"))["models"]
    checks = [Check(**each) for each in found["checks"]]
    return Report(found["passed"], checks, found["file"] and File.from_json(found["file"]))


def run(model: Model, samples: Any, **options: Unpack[Options]) -> Arrays:
    """The outputs of liteconv's evaluator, for arrays by name or in order, or a file of them."""
    import numpy as np

    with scratch() as folder:
        path, settings = path_of(model, folder), given(options, folder)
        if not is_path(samples) and not isinstance(samples, Mapping):
            inspection = inspect(path, **options)
            if not inspection.file:
                raise Error([Diagnostic("cannot-convert", "error", inspection.refusal or "")])
            signatures = {each.key: each for each in inspection.file.signatures}
            key = settings.get("signature", "serving_default")
            signature = signatures.get(key, inspection.file.signatures[0])
            samples = by_name(samples, [port.name for port in signature.inputs])
        if not is_path(samples):
            samples = save_arrays(folder / "inputs.npz", dict(samples))
        answers = folder / "outputs.npz"
        succeed("run", [path], {**settings, "samples": samples, "output": answers}, folder)
        with np.load(answers) as arrays:
            return dict(arrays)
