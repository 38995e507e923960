"""TensorFlow's modules and functions, by way of a SavedModel."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tensorflow as tf

from liteconv._calibration import by_name
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._results import refusal
from liteconv._trees import Arrays, outputs_of, to_numpy

# From a row of tensors to tensors by name.
Flat = Callable[[Sequence[Any]], dict[str, Any]]


def specs_of(sample: Arrays, request: Request) -> dict[str, Any]:
    free = request.free_axes(sample)
    return {
        name: tf.TensorSpec(
            [None if axis in free[name] else size for axis, size in enumerate(x.shape)], x.dtype
        )
        for name, x in sample.items()
    }


def traced(flat: Flat, specs: Mapping[str, Any]) -> Any:
    named = [tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs.items()]
    return tf.function(lambda *inputs: flat(inputs)).get_concrete_function(*named)


def save(functions: Mapping[str, Any], owner: Any, folder: Path) -> Path:
    """`owner` holds what the functions use besides variables, such as tables."""
    module = tf.Module()
    module.owner = owner
    module.used = [variable for each in functions.values() for variable in each.variables]
    # It warns of each inner function that it leaves out.
    logger = logging.getLogger("absl")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        tf.saved_model.save(module, str(folder / "model"), dict(functions))
    finally:
        logger.setLevel(level)
    return folder / "model"


def export_flat(
    flat: Flat,
    specs: Mapping[str, Any],
    sample: Arrays | None,
    owner: Any,
    folder: Path,
    framework: str = "TensorFlow",
) -> Export:
    outputs: list[str] = []

    def noting_outputs(inputs: Sequence[Any]) -> dict[str, Any]:
        results = flat(inputs)
        outputs[:] = results
        return results

    function = traced(noting_outputs, specs)

    def answer(arrays: Arrays) -> Arrays:
        return flat(
            [tf.convert_to_tensor(arrays[name], spec.dtype) for name, spec in specs.items()]
        )

    path = save({"serving_default": function}, owner, folder)
    # A signature has them in the order of their names.
    order = {"inputs": list(specs), "outputs": outputs}
    options = {key: names for key, names in order.items() if names != sorted(names)}
    return Export(path, framework, list(specs), answer, sample, function.variables, options)


def flattened(function: Any) -> tuple[Flat, dict[str, Any]]:
    """A concrete function, and the specifications of its inputs."""
    positional, keywords = function.structured_input_signature
    parts = tf.nest.flatten((positional, keywords))
    found = [each for each in parts if isinstance(each, tf.TensorSpec)]
    specs = {spec.name or f"input_{i}": spec for i, spec in enumerate(found)}

    def flat(inputs: Sequence[Any]) -> dict[str, Any]:
        rest = iter(inputs)
        row = [next(rest) if isinstance(each, tf.TensorSpec) else each for each in parts]
        arguments, named = tf.nest.pack_sequence_as((positional, keywords), row)
        return outputs_of(function(*arguments, **named))

    return flat, specs


def _declared(model: Any) -> Any:
    """The concrete function that a model stands for."""
    signatures = getattr(model, "signatures", {})
    if "serving_default" in signatures or len(signatures) == 1:
        return signatures.get("serving_default") or next(iter(signatures.values()))
    function = (
        model if hasattr(model, "get_concrete_function") or not callable(model) else model.__call__
    )
    if getattr(function, "input_signature", None) is None:
        raise refusal(
            "option-mismatch",
            "a function without an input_signature needs sample_inputs, such as (x,); "
            "pass a module's other methods as {'encode': module.encode}",
        )
    return function.get_concrete_function()


def _export(model: Any, request: Request, folder: Path) -> Export:
    owner = (
        model
        if isinstance(model, tf.__internal__.tracking.Trackable)
        else getattr(model, "__self__", None)
    )
    is_concrete = isinstance(model, tf.types.experimental.ConcreteFunction)
    if is_concrete or request.sample is None or not callable(model):
        request.require_no_free_sizes("a traced function")
        flat, specs = flattened(model if is_concrete else _declared(model))
        sample = None if request.sample is None else by_name(request.sample, list(specs))
        return export_flat(flat, specs, sample, None if is_concrete else owner, folder)
    function = (
        model if inspect.isroutine(model) or hasattr(model, "python_function") else model.__call__
    )
    call = request.call(function, "a function of TensorFlow")
    sample = {name: single_precision(array) for name, array in call.inputs.items()}
    return export_flat(partial(call.apply, model), specs_of(sample, request), sample, owner, folder)


def single_precision(array: Any) -> Any:
    """NumPy's floats are doubles unless they are told otherwise."""
    is_plain_double = not tf.is_tensor(array) and str(array.dtype) == "float64"
    return to_numpy(array).astype("float32") if is_plain_double else to_numpy(array)


def routes(model: Any, request: Request) -> Routes:
    return {"tf.saved_model.save": partial(_export, model, request)}
