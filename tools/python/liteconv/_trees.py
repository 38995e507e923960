"""Arrays inside tuples, lists and dictionaries, as models take and return them."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

# NumPy's, by name.
Arrays = dict[str, Any]


def is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype")


def to_numpy(array: Any) -> Any:
    import numpy as np

    if hasattr(array, "detach"):
        array = array.detach().cpu()
        # NumPy has no bfloat16.
        array = array.float() if "bfloat16" in str(array.dtype) else array
    array = np.asarray(array)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def save_arrays(path: Path, arrays: Arrays) -> Path:
    """np.savez would take an input named "file" for its own argument."""
    import zipfile

    import numpy as np

    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, to_numpy(array), allow_pickle=False)
    return path


def leaves(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Everything but None, in order. An empty `name` leaves a dictionary's keys as they are."""
    if dataclasses.is_dataclass(tree) and not isinstance(tree, Mapping):
        tree = {each.name: getattr(tree, each.name) for each in dataclasses.fields(tree)}
    tree = tree._asdict() if hasattr(tree, "_asdict") else tree
    if isinstance(tree, Mapping):
        for key, each in tree.items():
            yield from leaves(each, f"{name}_{key}" if name else str(key))
    elif isinstance(tree, list | tuple):
        for position, each in enumerate(tree):
            yield from leaves(each, f"{name or 'output'}_{position}")
    elif tree is not None:
        yield name or "output_0", tree


def outputs_of(result: Any) -> dict[str, Any]:
    found = dict(leaves(result, ""))
    for name, value in found.items():
        if not is_array(value):
            raise TypeError(
                f"the output {name!r} is a {type(value).__name__}; return only tensors, "
                "as a model of transformers does with use_cache=False"
            )
    return found


def _refilled(tree: Any, arrays: Iterator[Any]) -> Any:
    if isinstance(tree, Mapping):
        return {key: _refilled(each, arrays) for key, each in tree.items()}
    if isinstance(tree, list | tuple):
        parts = [_refilled(each, arrays) for each in tree]
        return type(tree)(*parts) if hasattr(tree, "_fields") else type(tree)(parts)
    return next(arrays) if is_array(tree) else tree


class Call:
    """A sample's arguments. Its arrays are the model's inputs, and all else stays as it is."""

    def __init__(self, sample: Any, function: Callable[..., Any]) -> None:
        given = dict(sample) if isinstance(sample, Mapping) else {}
        # Samples for calibration may come in the parameters' order.
        declared = [name for name in _parameters(function) if name in given]
        self._keywords = {name: given[name] for name in [*declared, *given]}
        is_several = isinstance(sample, list | tuple)
        self._positional = () if self._keywords else tuple(sample) if is_several else (sample,)
        known = _parameters(function)
        names = [known[i] if i < len(known) else f"input_{i}" for i in range(len(self._positional))]
        named = [*zip(names, self._positional, strict=True), *self._keywords.items()]
        # The keys of a lone dictionary need no prefix.
        is_lone = len(named) == 1 and isinstance(named[0][1], Mapping)
        found = [leaf for name, tree in named for leaf in leaves(tree, "" if is_lone else name)]
        self.inputs = {name: value for name, value in found if is_array(value)}
        if not self.inputs:
            raise TypeError("sample_inputs holds no array")

    def apply(self, function: Callable[..., Any], arrays: Sequence[Any]) -> dict[str, Any]:
        positional, keywords = _refilled((self._positional, self._keywords), iter(arrays))
        return outputs_of(function(*positional, **keywords))


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
