"""PyTorch's modules and exported programs, by way of ONNX."""

from __future__ import annotations

import contextlib
import io
import json
import logging
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from liteconv._calibration import by_name
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._trees import Arrays, outputs_of


def load(path: Path) -> Any:
    """torch.export.load() unpickles, so it gets a copy of the archive that has nothing pickled."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as kept:
        for name in archive.namelist():
            within = name.partition("/")[2]
            content = b"" if within.startswith("data/sample_inputs/") else archive.read(name)
            is_pickled = within.endswith((".pt", ".pkl")) and bool(content)
            if within.endswith("_config.json"):
                is_pickled = any(
                    each["use_pickle"] or not each["path_name"].startswith(("weight_", "tensor_"))
                    for each in json.loads(content)["config"].values()
                )
            if is_pickled or "aotinductor" in within or name.startswith("serialized_"):
                raise ValueError(
                    "it holds pickled objects or compiled code, which liteconv does not load; if "
                    "you trust it, pass what torch.export.load() returns to liteconv.convert()"
                )
            kept.writestr(name, content)
    copy.seek(0)
    return torch.export.load(copy)


@contextlib.contextmanager
def _for_inference(model: Any) -> Iterator[None]:
    """Each part gets its own mode back, since some may have been frozen."""
    modes = [(each, each.training) for each in model.modules()]
    # An exported program's module has no other mode.
    with contextlib.suppress(NotImplementedError):
        model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, training in modes:
            module.training = training


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """What the exporters warn of, the comparison finds."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)


def _on_device_of(module: Any, array: Any, dtype: Any = None) -> Any:
    weight = next(iter(module.parameters()), None)
    tensor = torch.as_tensor(array.copy() if hasattr(array, "copy") else array, dtype=dtype)
    # NumPy's floats are doubles unless they are told otherwise.
    if weight is not None and tensor.dtype == torch.float64 != weight.dtype:
        tensor = tensor.to(weight.dtype)
    return tensor.detach().to("cpu" if weight is None else weight.device)


def owning(model: Any, forward: Callable[..., Any]) -> Any:
    """A module that has the weights of `model`, and another `forward`."""
    module = type("Model", (torch.nn.Module,), {"forward": forward})()
    module.model = model
    return module


def _export_module(model: Any, request: Request, dynamo: bool, folder: Path) -> Export:
    call = request.call(getattr(model, "forward", model), "a module of PyTorch")
    # The exporters want a row of tensors in, and a row out.
    flat = owning(model, lambda _, *inputs: tuple(call.apply(model, inputs).values()))
    path = folder / "model.onnx"
    sample = {name: _on_device_of(flat, array) for name, array in call.inputs.items()}
    free = request.free_axes(sample)

    def answer(arrays: Arrays) -> Arrays:
        with _for_inference(flat):
            # The copies keep a model that works in place from changing its inputs.
            tensors = [
                _on_device_of(flat, arrays[name], x.dtype).clone() for name, x in sample.items()
            ]
            return call.apply(model, tensors)

    traced = {name: tensor.clone() for name, tensor in sample.items()}
    for name, axes in free.items():
        # torch.export takes a size of 1 for fixed.
        for axis in [axis for axis in axes if dynamo and traced[name].shape[axis] == 1]:
            traced[name] = torch.cat([traced[name]] * 2, axis)
    sizes = {"dynamic_shapes": (tuple(free.values()),)} if dynamo else {"dynamic_axes": free}
    names = {"input_names": list(sample), "output_names": list(answer(sample))}
    with _for_inference(flat), _quietly():
        # The older exporter follows a scripted module only if that is the whole model.
        whole = model if isinstance(model, torch.jit.ScriptModule) else flat
        arguments = tuple(traced.values())
        sizes = sizes if request.free_sizes else {}
        torch.onnx.export(
            whole, arguments, str(path), dynamo=dynamo, verbose=False, **names, **sizes
        )
    return Export(path, "PyTorch", list(sample), answer, sample)


def _export_program(program: Any, request: Request, folder: Path) -> Export:
    from torch.utils import _pytree as pytree

    request.require_no_free_sizes("an exported program")
    module, path = program.module(), folder / "model.onnx"
    placeholders = {node.name: node.meta.get("val") for node in program.graph.nodes}
    # An argument that is no tensor is listed by its value.
    arguments = list(program.graph_signature.user_inputs)
    inputs = [each for each in arguments if isinstance(each, str) and each in placeholders]

    def answer(arrays: Arrays) -> Arrays:
        row = [
            _on_device_of(module, arrays[each], placeholders[each].dtype)
            if each in inputs
            else each
            for each in arguments
        ]
        positional, keywords = pytree.tree_unflatten(row, program.call_spec.in_spec)
        with torch.no_grad():
            return outputs_of(module(*positional, **keywords))

    results = [
        torch.empty(0) if isinstance(each, str) else None
        for each in program.graph_signature.user_outputs
    ]
    outputs = list(outputs_of(pytree.tree_unflatten(results, program.call_spec.out_spec)))
    with _quietly():
        torch.onnx.export(program, (), str(path), dynamo=True, verbose=False, output_names=outputs)
    given = request.sample if request.sample is not None else program.example_inputs
    if request.sample is None and given:
        given = [*given[0], *given[1].values()]
    return Export(
        path,
        "PyTorch",
        inputs,
        answer,
        by_name(given, inputs) if given is not None and len(given) else None,
    )


def routes(model: Any, request: Request) -> Routes:
    if isinstance(model, torch.export.ExportedProgram):
        return {"torch.onnx.export": partial(_export_program, model, request)}
    request.free_axes(request.call(getattr(model, "forward", model), "a module of PyTorch").inputs)
    older = {"torch.onnx.export(dynamo=False)": partial(_export_module, model, request, False)}
    if isinstance(model, torch.jit.ScriptModule):
        return {**older}
    return {
        "torch.onnx.export(dynamo=True)": partial(_export_module, model, request, True),
        **older,
    }
