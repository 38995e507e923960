"""Turns any iterable of samples into a folder of NumPy files, which the program reads."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from liteconv._options import is_path
from liteconv._progress import ProgressLine
from liteconv._results import Diagnostic, Port, Signature, refusal
from liteconv._trees import Arrays, is_array, leaves, save_arrays, to_numpy

# More no longer change a range, and a data set may be endless.
MOST_SAMPLES = 2000


def needs_writing(calibration: object) -> bool:
    if isinstance(calibration, Mapping):
        return not all(map(is_path, calibration.values()))
    return calibration is not None and not is_path(calibration)


def peek(calibration: Any) -> tuple[Any, Any]:
    """The first sample, or None, and all of them."""
    if not needs_writing(calibration) or isinstance(calibration, Mapping) or is_array(calibration):
        return None, calibration
    rest = iter(calibration)
    first = list(itertools.islice(rest, 1))
    return (first[0] if first else None), itertools.chain(first, rest)


def by_name(sample: Any, names: Sequence[str]) -> Arrays:
    """What follows a sample's inputs, such as its label, is left out."""
    first = sample[0] if isinstance(sample, list | tuple) and sample else None
    if isinstance(first, Mapping) and len(list(leaves(first, ""))) >= len(names):
        # The keys of one argument among several have its name before them.
        sample = first if names[0] in dict(leaves(first, "")) else sample
    if isinstance(sample, Mapping):
        found = {**sample, **dict(leaves(sample, ""))}
        if missing := [name for name in names if name not in found]:
            raise refusal("bad-samples", f"a sample lacks {missing[0]!r}; it has {list(sample)}")
        return {name: to_numpy(found[name]) for name in names}
    arrays = [(path, value) for path, value in leaves(sample, "_") if is_array(value)]
    if len(arrays) < len(names):
        raise refusal("bad-samples", f"a sample has {len(arrays)} arrays for the inputs {names}")
    # Dictionaries may have their keys in any order, so those are matched first.
    keyed: dict[str, tuple[str, Any]] = {}
    for path, value in arrays:
        key = path.lstrip("_").partition("_")[2]
        matches = [name for name in names if key and f"_{name}".endswith(f"_{key}")]
        if len(matches) == 1:
            keyed.setdefault(matches[0], (path, value))
    rest = (value for path, value in arrays if path not in dict(keyed.values()))
    return {name: to_numpy(keyed[name][1] if name in keyed else next(rest)) for name in names}


def _fits(shape: Sequence[int], port: Port) -> bool:
    return all(wanted in (-1, size) for size, wanted in zip(shape[1:], port.shape[1:], strict=True))


def _as_taken(array: Any, port: Port, pixels: Mapping[str, Any] | None) -> Any:
    """From what the source takes to what the converted model does."""
    import numpy as np

    array = array[None] if array.ndim == len(port.shape) - 1 else array
    if array.ndim == len(port.shape) and not _fits(array.shape, port):
        turned = np.moveaxis(array, 1, -1)
        array = turned if _fits(turned.shape, port) else array
    if pixels is None or array.dtype.kind != "f":
        return array
    for key, apply in (("std", np.multiply), ("mean", np.add)):
        value = pixels.get(key, int(key == "std"))
        numbers = np.array(
            value.split(",") if isinstance(value, str) else value, np.float32
        ).ravel()
        is_last = numbers.size in (1, array.shape[-1])
        array = apply(
            array, numbers if is_last else numbers.reshape(-1, *[1] * (len(port.shape) - 2))
        )
    if port.type not in ("u8", "i8"):
        return array
    return np.clip(np.round(array), 0, 255) - (128 if port.type == "i8" else 0)


def _in_batches(samples: Iterable[Arrays], size: int) -> Iterator[Arrays]:
    """The same rows, for a model with a fixed batch. The last is filled by repeating its rows."""
    import numpy as np

    rows: Arrays = {}
    for sample in samples:
        rows = {name: np.concatenate([rows[name], x]) if rows else x for name, x in sample.items()}
        while min(map(len, rows.values())) >= size:
            yield {name: x[:size] for name, x in rows.items()}
            rows = {name: x[size:] for name, x in rows.items()}
    if rows and min(map(len, rows.values())) > 0:
        yield {name: np.resize(x, (size, *x.shape[1:])) for name, x in rows.items()}


def _write(
    samples: Iterable[Any],
    ports: Sequence[Port],
    folder: Path,
    pixels: Sequence[str],
    options: Mapping[str, Any],
) -> list[Diagnostic]:
    def as_taken(sample: Any) -> Arrays:
        given = by_name(sample, [port.name for port in ports])
        return {
            port.name: _as_taken(given[port.name], port, options if port.name in pixels else None)
            for port in ports
        }

    taken: Iterable[Arrays] = map(as_taken, samples)
    batches = {port.shape[0] if port.shape else 1 for port in ports}
    if len(batches) == 1 and max(batches) > 1:
        taken = _in_batches(taken, max(batches))
    folder.mkdir()
    count = 0
    with ProgressLine() as progress:
        for number, arrays in enumerate(taken):
            if count >= MOST_SAMPLES:
                return [
                    Diagnostic("calibration-files", "note", f"the first {count} samples were used")
                ]
            progress.show(f"collecting samples: {count}")
            save_arrays(folder / f"{number:06}.npz", arrays)
            first = arrays[ports[0].name]
            count += len(first) if first.ndim and ports[0].shape[:1] in ((1,), (-1,)) else 1
    if count == 0:
        raise refusal("bad-samples", "calibration yields no samples")
    return []


def write_calibration(
    options: Mapping[str, Any],
    signatures: Sequence[Signature],
    pixel_inputs: Sequence[str],
    folder: Path,
) -> tuple[Any, list[Diagnostic]]:
    """The path, or the paths by signature. `pixel_inputs` are those that mean and std apply to."""
    calibration = options["calibration"]
    inputs = {each.key: each.inputs for each in signatures}
    is_keyed = isinstance(calibration, Mapping) and calibration.keys() <= inputs.keys()
    default = inputs.get("serving_default") or next(iter(inputs.values()))
    paths, notes = {}, []
    for number, (key, samples) in enumerate(
        calibration.items() if is_keyed else [("", calibration)]
    ):
        paths[key] = samples if is_path(samples) else folder / f"samples_{number}"
        if not is_path(samples):
            ports = inputs.get(key, default)
            each = [samples] if isinstance(samples, Mapping) else samples
            notes += _write(each, ports, paths[key], pixel_inputs, options)
    return paths if is_keyed else paths[""], notes
