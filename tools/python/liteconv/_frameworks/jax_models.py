"""JAX's functions and exports, and Flax's modules, by way of jax.export."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jax

from liteconv._calibration import by_name
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._results import refusal
from liteconv._trees import Arrays, leaves, outputs_of

# From a row of arrays to arrays by name.
Flat = Callable[[Sequence[Any]], dict[str, Any]]


def specs_of(shapes: Mapping[str, Any], free: Mapping[str, Mapping[int, str]]) -> dict[str, Any]:
    scope = jax.export.SymbolicScope()
    specs = {}
    for name, x in shapes.items():
        text = ",".join(str(free[name].get(axis, size)) for axis, size in enumerate(x.shape))
        dtype = jax.dtypes.canonicalize_dtype(x.dtype)
        specs[name] = jax.ShapeDtypeStruct(jax.export.symbolic_shape(text, scope=scope), dtype)
    return specs


def export_flat(
    flat: Flat,
    specs: Mapping[str, Any],
    sample: Arrays | None,
    folder: Path,
    framework: str = "JAX",
) -> Export:
    # A module's inputs take their names from the parameters, and its outputs from their paths.
    names = {re.sub(r"\W|^(?=\d)", "_", name): name for name in specs}

    def function(*inputs: Any) -> Any:
        results = flat(inputs)
        if list(results) != [f"output_{i}" for i in range(len(results))]:
            return results
        return tuple(results.values()) if len(results) > 1 else results["output_0"]

    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    vars(function)["__signature__"] = inspect.Signature(parameters)
    exported = jax.export.export(jax.jit(function, keep_unused=True), platforms=["cpu"])(
        *specs.values()
    )
    path = folder / "model.mlirbc"
    path.write_bytes(exported.mlir_module_serialized)

    def answer(arrays: Arrays) -> Arrays:
        # On an accelerator, products are less precise by default.
        with jax.default_matmul_precision("highest"):
            results = function(*[jax.numpy.asarray(arrays[name]) for name in names])
        found = jax.tree.leaves_with_path(results)
        return {"result" + jax.tree_util.keystr(path): value for path, value in found}

    given = sample and {name: jax.numpy.asarray(sample[old]) for name, old in names.items()}
    return Export(path, framework, list(names), answer, given)


def _for_inference(model: Any) -> Any:
    nnx, linen = sys.modules.get("flax.nnx"), sys.modules.get("flax.linen")
    if linen and isinstance(model, linen.Module) and model.scope is None:
        raise refusal(
            "option-mismatch", "this module has no variables; pass module.bind(variables)"
        )
    if not nnx or not isinstance(model, nnx.Module):
        return model
    definition, state = nnx.split(model)

    def apply(*positional: Any, **keywords: Any) -> Any:
        # A copy that is made inside a trace may be changed there.
        copy = nnx.merge(definition, state, copy=True)
        copy.eval()
        return copy(*positional, **keywords)

    return apply


def _export(model: Any, request: Request, folder: Path) -> Export:
    if isinstance(model, jax.export.Exported):
        request.require_no_free_sizes("an export")
        positional, keywords = jax.tree.unflatten(model.in_tree, model.in_avals)
        named = {**{f"input_{i}": tree for i, tree in enumerate(positional)}, **keywords}
        names = [name for name, _ in leaves(named, "")]

        def flat(inputs: Sequence[Any]) -> dict[str, Any]:
            arguments, given = jax.tree.unflatten(model.in_tree, inputs)
            return outputs_of(model.call(*arguments, **given))

        specs = {
            n: jax.ShapeDtypeStruct(x.shape, x.dtype)
            for n, x in zip(names, model.in_avals, strict=True)
        }
        sample = None if request.sample is None else by_name(request.sample, names)
        return export_flat(flat, specs, sample, folder)
    function = _for_inference(model)
    call = request.call(model, "a function of JAX")
    specs = specs_of(call.inputs, request.free_axes(call.inputs))
    return export_flat(partial(call.apply, function), specs, call.inputs, folder)


def routes(model: Any, request: Request) -> Routes:
    return {"jax.export": partial(_export, model, request)}
