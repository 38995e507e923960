"""Finds the ways to export a model. A framework is imported only for one of its own objects."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any

from liteconv._commands import path_of
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._options import is_path
from liteconv._results import Result, refusal
from liteconv._trees import leaves

# The module here, by the package that defines a model's class or a sample's. A Keras model may be a
# module of PyTorch or TensorFlow too, so Keras comes first.
_MODULES = {
    "keras": "keras_models",
    "tf_keras": "keras_models",
    "torch": "torch_models",
    "tensorflow": "tensorflow_models",
    "flax": "jax_models",
    "jax": "jax_models",
    "jaxlib": "jax_models",
    "onnx": "onnx_models",
}
_FILES = {".keras": "keras", ".h5": "keras", ".hdf5": "keras", ".pt2": "torch"}


def needs_framework(path: Path) -> bool:
    return path.suffix.lower() in _FILES


def _packages_of(value: object) -> set[str]:
    return {each.__module__.partition(".")[0] for each in type(value).__mro__}


def _module(package: str) -> Any:
    return importlib.import_module(f"{__name__}.{_MODULES[package]}")


def _routes_of_file(path: Path, request: Request) -> Routes:
    if not needs_framework(path) or not path.is_file():
        request.require_no_free_sizes("a file")
        if request.sample is not None and path.suffix.lower() == ".onnx":
            return dict(_module("onnx").routes(path, request))
        if request.sample is not None:
            raise refusal(
                "option-mismatch",
                "this file has no framework to answer sample_inputs; leave them out, or load it",
            )
        return {"": lambda _: Export(path)}
    package = _FILES[path.suffix.lower()]
    try:
        module = _module(package)
    except ImportError as error:
        raise refusal("export-failed", f"{path}: reading it needs {package} ({error})") from error
    try:
        model = module.load(path)
    except Exception as error:
        raise refusal("export-failed", f"{path}: {error}") from error
    return dict(module.routes(model, request))


def routes_of(model: Any, request: Request) -> Routes:
    if is_path(model):
        return _routes_of_file(Path(model), request)
    if isinstance(model, bytes | bytearray | Result):
        return {"": lambda folder: Export(path_of(model, folder))}
    if isinstance(model, Export):
        return {"": lambda _: model}
    packages = _packages_of(model)
    if callable(model) and not packages & _MODULES.keys():
        # A plain function belongs to the framework of its sample, or else to one that is loaded.
        arrays = [value for _, value in leaves(request.sample, "")]
        packages = {package for array in arrays for package in _packages_of(array)}
        if not packages & _MODULES.keys():
            loaded = [each for each in ("jax", "tensorflow", "torch") if each in sys.modules]
            every = [_module(each).routes(model, request) for each in loaded]
            if every:
                return {name: route for routes in every for name, route in routes.items()}
    for package in _MODULES:
        if package in packages:
            return dict(_module(package).routes(model, request))
    raise TypeError(
        f"a {type(model).__name__} is no model of PyTorch, Keras, TensorFlow, JAX or ONNX"
    )
