"""Keras models, by the route of the framework that they run on."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from liteconv._calibration import by_name
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._results import refusal
from liteconv._trees import Arrays, Call


def load(path: Path) -> Any:
    import keras

    release = tuple(map(int, re.findall(r"\d+", keras.__version__)[:3]))
    if path.suffix.lower() != ".keras" and release < (3, 11, 3):
        raise ValueError("before 3.11.3, Keras runs the code that an HDF5 file holds; update it")
    return keras.models.load_model(path, compile=False, safe_mode=True)


class _Interface:
    """A model's inputs by name, and how to call it with a row of them."""

    def __init__(self, model: Any, request: Request) -> None:
        self.model = model
        declared = getattr(model, "inputs", None)
        if declared:
            # A dictionary's keys need not be the names of its tensors.
            given: Any = getattr(model, "input", None)
            is_keyed = isinstance(given, Mapping)
            self.inputs = (
                dict(given) if is_keyed else {x.name.partition(":")[0]: x for x in declared}
            )
            structure = (
                self.inputs if is_keyed else list(declared) if len(declared) > 1 else declared[0]
            )
            self._call = Call((structure,), model.call)
            self.sample = (
                None if request.sample is None else by_name(request.sample, list(self.inputs))
            )
        else:
            is_keyed = isinstance(request.sample, Mapping)
            whole = replace(request, sample=(request.sample,)) if is_keyed else request
            self._call = whole.call(model.call, "a Keras model without an Input")
            self.inputs = self._call.inputs
            self.sample = by_name(self.inputs, list(self.inputs))
        # The model's own free sizes stay free unless a sample fixes them.
        self.free = request.free_axes(self.inputs)
        self.shapes = {}
        for name, x in self.inputs.items():
            shape = tuple(self.sample[name].shape if self.sample else x.shape)
            dtype = getattr(x.dtype, "name", str(x.dtype).removeprefix("torch."))
            dtype = "float32" if dtype == "float64" and not declared else dtype
            self.shapes[name] = SimpleNamespace(shape=shape, dtype=dtype)
            for axis in [axis for axis, size in enumerate(shape) if size is None]:
                self.free[name].setdefault(
                    axis, f"size_{len(self.shapes)}_{axis}" if axis else "batch"
                )
            if self.sample:
                self.sample[name] = self.sample[name].astype(object if dtype == "string" else dtype)

    def call(self, inputs: Sequence[Any], function: Any = None) -> dict[str, Any]:
        return self._call.apply(partial(function or self.model, training=False), inputs)


def _by_tensorflow(model: Any, request: Request, folder: Path) -> Export:
    import tensorflow as tf

    from liteconv._frameworks.tensorflow_models import export_flat

    interface = _Interface(model, request)
    specs = {
        name: tf.TensorSpec(
            [None if axis in interface.free[name] else size for axis, size in enumerate(x.shape)],
            x.dtype,
        )
        for name, x in interface.shapes.items()
    }
    # Saving the model itself would trace each of its layers again.
    layers = model._flatten_layers()
    tables = [each.lookup_table for each in layers if hasattr(each, "lookup_table")]
    return export_flat(interface.call, specs, interface.sample, tables, folder, "Keras")


def _by_jax(model: Any, request: Request, folder: Path) -> Export:
    from liteconv._frameworks.jax_models import export_flat, specs_of

    interface = _Interface(model, request)
    if any(getattr(layer, "stateful", False) for layer in model._flatten_layers()):
        raise refusal(
            "export-failed", "JAX exports no state; load this model with KERAS_BACKEND=tensorflow"
        )
    values = [
        [each.value for each in kind]
        for kind in (model.trainable_variables, model.non_trainable_variables)
    ]

    def pure(*positional: Any, **keywords: Any) -> Any:
        return model.stateless_call(*values, *positional, **keywords)[0]

    specs = specs_of(interface.shapes, interface.free)
    return export_flat(
        partial(interface.call, function=pure), specs, interface.sample, folder, "Keras"
    )


def _by_torch(model: Any, request: Request) -> Routes:
    import numpy as np

    from liteconv._frameworks import torch_models

    interface = _Interface(model, request)
    random = np.random.default_rng(0)
    sample: Arrays = interface.sample or {
        name: random.normal(size=[size or 2 for size in x.shape]).clip(0, 1).astype(x.dtype)
        for name, x in interface.shapes.items()
    }
    module = torch_models.owning(model, lambda _, **inputs: interface.call(list(inputs.values())))
    return torch_models.routes(
        module, Request(sample, {k: v for k, v in interface.free.items() if v})
    )


def routes(model: Any, request: Request) -> Routes:
    keras = sys.modules.get("keras")
    is_third = keras and hasattr(keras, "ops") and isinstance(model, keras.Layer)
    backend = keras.backend.backend() if keras and is_third else "tensorflow"
    if backend == "torch":
        return _by_torch(model, request)
    if backend == "jax":
        return {"jax.export": partial(_by_jax, model, request)}
    return {"tf.saved_model.save": partial(_by_tensorflow, model, request)}
