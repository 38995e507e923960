"""Calls a model with state again and again, as an app does, on any runtime."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_micro.python.tflite_micro import runtime as micro

from conformance.harness import Array, Arrays, Converted
from conformance.runtimes import devices

PREFIX = b"initial_state:"
# A signature's key, and its inputs.
Call = tuple[str | None, Arrays]
Caller = Callable[[str | None, Arrays], dict[str, Array]]


def initial_state(model: Converted) -> dict[str, Array]:
    """Empty unless the state is explicit."""
    file = schema.ModelT.InitFromObj(model.flatbuffer())
    ports = {
        graph.tensors[index].name: graph.tensors[index]
        for graph in file.subgraphs[: len(file.signatureDefs)]
        for side in (graph.inputs, graph.outputs)
        for index in (() if side is None else side)
    }
    state = {}
    for entry in file.metadata:
        if entry.name.startswith(PREFIX):
            port = ports[entry.name.removeprefix(PREFIX)]
            stored = file.buffers[entry.buffer].data.view(devices.NUMPY_TYPES[port.type])
            state[port.name.decode()] = np.resize(stored, () if port.shape is None else port.shape)
    return state


def _caller(runtime: str, model: Converted) -> Caller:
    if runtime in ("builtin", "xnnpack"):
        interpreter = model.interpreter(xnnpack=runtime == "xnnpack")
        return lambda key, inputs: dict(interpreter.get_signature_runner(key)(**inputs))
    if runtime != "micro":
        return devices.compiled_caller(model.path, on_gpu=runtime == "gpu")
    loaded = micro.Interpreter.from_file(str(model.path), arena_size=devices.MICRO_ARENA_BYTES)

    def call(key: str | None, inputs: Arrays) -> dict[str, Array]:
        sources, results = model.interface(key)
        for index, name in enumerate(sources):
            loaded.set_input(np.asarray(inputs[name], order="C"), index)
        loaded.invoke()
        return {name: np.array(loaded.get_output(i)) for i, name in enumerate(results)}

    return call


def _stream(runtime: str, path: Path, calls: Sequence[Call]) -> list[dict[str, Array]]:
    model = Converted(path)
    call, state = _caller(runtime, model), initial_state(model)
    interfaces = {key: model.interface(key)[0] for key in {key for key, _ in calls}}
    answers = []
    for key, inputs in calls:
        outputs = call(key, {name: {**state, **inputs}[name] for name in interfaces[key]})
        state |= {name: outputs.pop(name) for name in state.keys() & outputs.keys()}
        answers.append(outputs)
    return answers


def stream(runtime: str, model: Converted, calls: Sequence[Call]) -> list[dict[str, Array]]:
    """The outputs of each call. Explicit state is fed back, and left out of them."""
    return devices.in_worker(_stream, runtime, model.path, calls)
