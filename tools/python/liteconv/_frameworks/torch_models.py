"""PyTorch's modules and exported programs, by way of ONNX."""

from __future__ import annotations

import contextlib
import io
import json
import logging
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from liteconv._calibration import by_name
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._results import Diagnostic, refusal
from liteconv._trees import Arrays, outputs_of

_HAS_STATE = (
    "the module's answer changes from call to call, and PyTorch exports no state; "
    "make its state an argument and a result of forward()"
)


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
    """Afterwards each part has its own mode again, and the tensors that it held."""
    modes = [(each, each.training) for each in model.modules()]
    held = [
        (module, name, tensor, tensor.detach().clone())
        for module in model.modules()
        for name, tensor in [*module.named_buffers(recurse=False), *vars(module).items()]
        if isinstance(tensor, torch.Tensor)
    ]
    # An exported program's module has no other mode.
    with contextlib.suppress(NotImplementedError):
        model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, training in modes:
            module.training = training
        for module, name, tensor, value in held:
            if not torch.equal(tensor, value):
                tensor.data.copy_(value)
            if getattr(module, name) is not tensor:
                setattr(module, name, tensor)


@contextlib.contextmanager
def _quietly() -> Iterator[list[warnings.WarningMessage]]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield caught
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


def _require_no_state(module: Any, inputs: Iterable[Any]) -> None:
    """The exporters write a buffer as a constant, even if each call changes it."""
    answers = []
    with _for_inference(module):
        for _ in range(2):
            # Both calls draw the same random numbers, and the user's stay as they were.
            with torch.random.fork_rng(devices=[]):
                answers.append([x.clone() for x in module(*[x.clone() for x in inputs])])
    for first, second in zip(*answers, strict=True):
        if first.shape != second.shape or not torch.allclose(first, second, 1e-3, 1e-6, True):
            raise refusal("export-failed", _HAS_STATE)


def _fixed_while_tracing(
    caught: Iterable[warnings.WarningMessage], exported: Any
) -> list[Diagnostic]:
    """The decisions of Python code that an export has taken once and for all."""
    places = {
        f"{each.filename}:{each.lineno}": None
        for each in caught
        if str(each.message).startswith("Converting a tensor to a")
    }
    messages = []
    if places:
        messages.append(
            f"what Python reads of a tensor at {', '.join(places)} stays as it was for the sample, "
            "and so does any branch on it; if it may differ, use torch.cond or torch.jit.script"
        )
    program = getattr(exported, "exported_program", None)
    for size, span in (program.range_constraints if program else {}).items():
        # Sizes that depend on values start with u.
        if not str(size).startswith("u") and (span.lower > 2 or span.upper < 2**31 - 1):
            highest = span.upper if span.upper < 2**31 - 1 else "any"
            messages.append(f"a free size is only right from {max(span.lower, 1)} to {highest}")
    return [Diagnostic("traced", "warning", message) for message in dict.fromkeys(messages)]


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
    _require_no_state(flat, sample.values())
    with _for_inference(flat), _quietly() as caught:
        # The older exporter follows a scripted module only if that is the whole model.
        whole = model if isinstance(model, torch.jit.ScriptModule) else flat
        arguments = tuple(traced.values())
        sizes = sizes if request.free_sizes else {}
        exported = torch.onnx.export(
            whole, arguments, str(path), dynamo=dynamo, verbose=False, **names, **sizes
        )
    return Export(
        path, "PyTorch", list(sample), answer, sample, notes=_fixed_while_tracing(caught, exported)
    )


def _changes_a_buffer(program: Any) -> bool:
    buffers = program.graph_signature.inputs_to_buffers
    writers = [
        n
        for n in program.graph.nodes
        if getattr(getattr(n.target, "_schema", None), "is_mutable", False)
    ]
    return any(getattr(node.args[0], "name", None) in buffers for node in writers)


def _export_program(program: Any, request: Request, folder: Path) -> Export:
    from torch.utils import _pytree as pytree

    request.require_no_free_sizes("an exported program")
    if program.graph_signature.buffers_to_mutate or _changes_a_buffer(program):
        raise refusal("export-failed", _HAS_STATE)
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
