"""The command line's flags, as keywords."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

StrPath = str | os.PathLike[str]
Names = str | Sequence[str]


class Options(TypedDict, total=False):
    """docs/command-line.md describes each. Any of them also takes its flag's own text."""

    inputs: Names
    outputs: Names
    shape: Names | Mapping[str, int | Sequence[int | None]]
    allow_empty: Names
    signature: str
    tags: Names
    context: int | str
    target: Literal["cpu", "gpu", "micro"]
    runtime: str
    state: Literal["variables", "explicit"]
    cpu_tail: bool
    # A type's name or a framework's type, for all or by name.
    input_type: Any
    output_type: Any
    disable: Names
    explain: Names
    print_after: Names
    channels_last: bool
    quantize: Literal["float16", "dynamic", "int8", "int16x8", "int4", "auto"] | None
    block_size: int
    # A path, an iterable of samples, or a mapping of signature keys to those.
    calibration: StrPath | Iterable[Any] | Mapping[str, Any] | None
    max_error: float | str
    io_type: Any
    keep_float: Names
    mean: float | str | Sequence[float]
    std: float | str | Sequence[float]
    # A file, or the labels themselves.
    labels: StrPath | Sequence[str]
    task: Literal["classification", "detection", "segmentation"]


# Those that choose what is read of the source.
SELECTING = ("inputs", "outputs", "shape", "allow_empty", "signature", "tags", "context")
_OF_COMMANDS = (
    *("c_array", "html", "verify"),
    *("expect", "tolerance", "max_size", "max_op", "baseline"),
)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def only(options: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: options[key] for key in keys if key in options}


def given(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Those that are set. Labels go into a file in `folder`."""
    for key in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no keyword {key!r}")
    kept = {k: value for k, value in options.items() if value is not None and value is not False}
    if callable(kept.get("calibration")):
        kept["calibration"] = kept["calibration"]()
    if "labels" in kept and not is_path(kept["labels"]):
        labels = kept["labels"]
        ordered = (
            [labels[i] for i in sorted(labels, key=int)] if isinstance(labels, Mapping) else labels
        )
        lines = [" ".join(str(label).split()) + "\n" for label in ordered]
        kept["labels"] = folder / "labels.txt"
        kept["labels"].write_text("".join(lines), encoding="utf-8")
    return kept


def type_name(dtype: object) -> str:
    """From "uint8", np.uint8, tf.uint8 or torch.uint8."""
    name = getattr(dtype, "__name__", None) or getattr(dtype, "name", dtype)
    return str(name).removeprefix("torch.")


def _text(key: str, value: Any) -> str:
    if is_path(value):
        return str(os.fspath(value))
    if key.endswith("_type"):
        return type_name(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Iterable):
        return ",".join(_text(key, each) for each in value)
    return "?" if value is None else str(value)


def flags_of(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if value is None or isinstance(value, bool):
            flags += [flag] if value else []
        elif isinstance(value, Mapping):
            flags += [f"{flag}={name}={_text(key, each)}" for name, each in value.items()]
        elif key == "shape" and not isinstance(value, str):
            flags += [f"{flag}={each}" for each in value]
        elif text := _text(key, value):
            flags.append(f"{flag}={text}")
    return flags


def in_keywords(message: str) -> str:
    """For the errors of the program's parser, which knows only flags."""
    keys = [*Options.__annotations__, *_OF_COMMANDS]
    flags = "|".join(key.replace("_", "-") for key in keys)
    worded = re.sub(
        rf"(?<!\S)--({flags})(?![\w-])", lambda flag: flag[1].replace("-", "_"), message
    )
    return worded.removeprefix("liteconv: error: ").removesuffix("; see --help")
