"""Runs a .tflite file on each of today's runtimes.

They run in a worker process, since a kernel may crash and the reason for a failure is only printed.
"""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.compiled_model import CompiledModel, GpuOptions, HardwareAccelerator, Options
from tflite_micro.python.tflite_micro import runtime as micro

from conformance.harness import Array, Arrays, Converted

# The software Vulkan device of Debian's chromium-common. It always computes in float32.
SWIFTSHADER = "/usr/lib/chromium/vk_swiftshader_icd.json"
MICRO_ARENA_BYTES = 64 << 20
PATIENCE_IN_SECONDS = 600
# The starts of the lines that LiteRT prints whether or not it fails.
CHATTER = ("INFO", "WARNING", "VERBOSE", "I0", "W0", "└")

Result = TypeVar("Result")

NUMPY_TYPES = {
    code: np.dtype(name.lower())
    for name, code in vars(schema.TensorType).items()
    if name.lower() in np.sctypeDict
}


class DoesNotRunError(RuntimeError):
    """The runtime did not load the model, left part of it to the CPU, failed or crashed."""


def _run_compiled(path: Path, inputs: Sequence[Array], options: Options) -> list[Array]:
    return _run_subgraph(CompiledModel.from_file(str(path), options=options), path, 0, inputs)


def _run_subgraph(
    model: CompiledModel, path: Path, index: int, inputs: Sequence[Array]
) -> list[Array]:
    sources, results = model.create_input_buffers(index), model.create_output_buffers(index)
    for source, value in zip(sources, inputs, strict=True):
        source.write(np.ascontiguousarray(value))
    model.run_by_index(index, sources, results)
    graph = schema.Model.GetRootAs(path.read_bytes()).Subgraphs(index)
    outputs = []
    for i, result in enumerate(results):
        tensor = graph.Tensors(graph.Outputs(i))
        shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
        values = result.read(int(np.prod(shape)), NUMPY_TYPES[tensor.Type()].type)
        outputs.append(np.array(values).reshape(shape))
    return outputs


def _gpu_options(*, with_cpu: bool = False, in_float32: bool = True) -> Options:
    """Without the CPU among the accelerators, an op that the GPU lacks is an error."""
    os.environ.setdefault("VK_ICD_FILENAMES", SWIFTSHADER)
    accelerators = HardwareAccelerator.GPU
    if with_cpu:
        accelerators |= HardwareAccelerator.CPU
    precision = GpuOptions(enforce_f32=in_float32)
    return Options(hardware_accelerators=accelerators, gpu_options=precision)


def _run_on_gpu(path: Path, inputs: Sequence[Array], **choices: bool) -> list[Array]:
    return _run_compiled(path, inputs, _gpu_options(**choices))


def compiled_caller(
    path: Path, *, on_gpu: bool
) -> Callable[[str | None, Arrays], dict[str, Array]]:
    """Loads the file once. The function takes a signature's key and its inputs."""
    options = _gpu_options() if on_gpu else Options(hardware_accelerators=HardwareAccelerator.CPU)
    model = CompiledModel.from_file(str(path), options=options)

    def call(key: str | None, inputs: Arrays) -> dict[str, Array]:
        sources, results = Converted(path).interface(key)
        index = model.get_signature_index(key) if key else 0
        outputs = _run_subgraph(model, path, index, [inputs[name] for name in sources])
        return dict(zip(results, outputs, strict=True))

    return call


_loaded = lru_cache(maxsize=1)(compiled_caller)


def _run_signature_on_gpu(path: Path, key: str, inputs: Arrays) -> dict[str, Array]:
    return _loaded(path, on_gpu=True)(key, inputs)


def _run_in_interpreter(path: Path, inputs: Sequence[Array], *, xnnpack: bool) -> list[Array]:
    interpreter = Converted(path).interpreter(xnnpack=xnnpack)
    interpreter.allocate_tensors()
    for tensor, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(tensor["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def _run_on_micro(
    path: Path, inputs: Sequence[Array], arena: int = MICRO_ARENA_BYTES
) -> list[Array]:
    interpreter = micro.Interpreter.from_file(str(path), arena_size=arena)
    for index, value in enumerate(inputs):
        interpreter.set_input(np.asarray(value, order="C"), index)
    interpreter.invoke()
    graph = schema.Model.GetRootAs(path.read_bytes()).Subgraphs(0)
    return [np.array(interpreter.get_output(i)) for i in range(graph.OutputsLength())]


RUNTIMES: dict[str, Callable[[Path, Sequence[Array]], list[Array]]] = {
    "builtin": partial(_run_in_interpreter, xnnpack=False),
    "xnnpack": partial(_run_in_interpreter, xnnpack=True),
    "compiled": partial(
        _run_compiled, options=Options(hardware_accelerators=HardwareAccelerator.CPU)
    ),
    "gpu": _run_on_gpu,
    # This needs VK_ICD_FILENAMES to name a driver that has float16.
    "gpu-float16": partial(_run_on_gpu, in_float32=False),
    "gpu and cpu": partial(_run_on_gpu, with_cpu=True),
    "micro": _run_on_micro,
}


def _logged(log: str, work: Callable[..., Result], *arguments: object) -> Result:
    with Path(log).open("wb") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    return work(*arguments)


@cache
def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def in_worker(work: Callable[..., Result], *arguments: object) -> Result:
    """Raises DoesNotRunError, with what the runtime printed, if `work` fails or crashes."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        try:
            return _worker().submit(_logged, log.name, work, *arguments).result(PATIENCE_IN_SECONDS)
        except (RuntimeError, ValueError, TimeoutError) as error:
            if isinstance(error, BrokenProcessPool | TimeoutError):
                for process in multiprocessing.active_children():
                    process.kill()
                _worker.cache_clear()
            said = [line for line in log if not line.strip().startswith(CHATTER)]
            raise DoesNotRunError(" ".join(" ".join([*said, str(error)]).split())) from None


def _run(runtime: str, path: Path, inputs: Sequence[Array]) -> list[Array]:
    return RUNTIMES[runtime](path, inputs)


def run_on(runtime: str, path: Path, inputs: Sequence[Array]) -> list[Array]:
    """The outputs of the first subgraph, in order."""
    return in_worker(_run, runtime, path, inputs)


def run_signature_on_gpu(path: Path, key: str, inputs: Arrays) -> dict[str, Array]:
    """The file stays loaded for the next call."""
    return in_worker(_run_signature_on_gpu, path, key, inputs)


def run_in_arena(arena_bytes: int, path: Path, inputs: Sequence[Array]) -> list[Array]:
    """On Micro, which may crash if the arena is too small."""
    return in_worker(_run_on_micro, path, inputs, arena_bytes)
