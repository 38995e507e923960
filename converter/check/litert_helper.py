"""Runs a model on LiteRT's shared library, for liteconv, which is static and cannot load it.

Arguments: LIBRARY MODEL SIGNATURE INPUTS.npz OUTPUTS.npz. An array is named SAMPLE_NAME, with
the tensor's name in hexadecimal. This file is built into liteconv and needs only Python itself.
"""

import ast
import contextlib
import ctypes
import os
import sys
import zipfile
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

CPU = 1
HOST_MEMORY = 1
READ, WRITE = 0, 1
# By LiteRtElementType.
DTYPES = {1: "<f4", 2: "<i4", 3: "|u1", 4: "<i8", 6: "|b1", 7: "<i2", 9: "|i1", 10: "<f2"}
DTYPES |= {11: "<f8", 16: "<u4", 17: "<u2"}
NPY_MAGIC = b"\x93NUMPY\x01\x00"
SIZED_BY_VALUES = "if an output's size depends on values, leave out --litert-library"


class Array(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    content: bytes


class Layout(ctypes.Structure):
    _fields_ = (
        ("rank", c_uint, 7),
        ("has_strides", c_uint, 1),
        ("sizes", c_int32 * 8),
        ("strides", c_uint * 8),
    )


class TensorType(ctypes.Structure):
    _fields_ = (("element", c_int32), ("layout", Layout))


def parse_npy(file: bytes) -> Array:
    start = len(NPY_MAGIC) + 2
    end = start + int.from_bytes(file[len(NPY_MAGIC) : start], "little")
    header = ast.literal_eval(file[start:end].decode())
    return Array(header["shape"], header["descr"], file[end:])


def to_npy(array: Array) -> bytes:
    header = repr({"descr": array.dtype, "fortran_order": False, "shape": array.shape}) + "\n"
    return NPY_MAGIC + len(header).to_bytes(2, "little") + header.encode() + array.content


class Runtime:
    def __init__(self, library: str, path: str, key: str) -> None:
        self.library = ctypes.CDLL(str(Path(library).resolve()))
        self.environment = self.get("CreateEnvironment", 0, None)
        model = self.get("CreateModelFromFile", self.environment, os.fsencode(path))
        options = self.get("CreateOptions")
        self.call("SetOptionsHardwareAccelerators", options, CPU)
        self.compiled = self.get("CreateCompiledModel", self.environment, model, options)
        count = self.get("GetNumModelSignatures", model, kind=c_size_t).value
        signatures = [self.get("GetModelSignature", model, c_size_t(i)) for i in range(count)]
        keys = [self.get("GetSignatureKey", each, kind=c_char_p).value for each in signatures]
        self.index = c_size_t(keys.index(os.fsencode(key)) if count > 1 else 0)
        self.signature = signatures[self.index.value]

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, "LiteRt" + function)(*arguments):
            sys.exit(f"LiteRt{function} failed with status {status}")

    def get(self, function: str, *arguments: object, kind: Any = c_void_p) -> Any:
        result = kind()
        self.call(function, *arguments, byref(result))
        return result

    def ports(self, side: str) -> list[tuple[str, TensorType]]:
        ports = []
        count = self.get(f"GetNumSignature{side}s", self.signature, kind=c_size_t).value
        for i in map(c_size_t, range(count)):
            name = self.get(f"GetSignature{side}Name", self.signature, i, kind=c_char_p).value
            tensor = self.get(f"GetSignature{side}TensorByIndex", self.signature, i)
            ports.append((name.hex(), self.get("GetRankedTensorType", tensor, kind=TensorType)))
        return ports

    def buffer(self, kind: TensorType, content: bytes) -> Any:
        padded = c_size_t(len(content) + 64)  # XNNPACK reads past the end.
        buffer = self.get(
            "CreateManagedTensorBuffer", self.environment, HOST_MEMORY, byref(kind), padded
        )
        address = c_void_p()
        self.call("LockTensorBuffer", buffer, byref(address), WRITE)
        ctypes.memmove(address, content, len(content))
        self.call("UnlockTensorBuffer", buffer)
        return buffer

    def read(self, buffer: Any, kind: TensorType) -> Array:
        address = c_void_p()
        self.call("LockTensorBuffer", buffer, byref(address), READ)
        content = ctypes.string_at(address, byte_size(kind))
        self.call("UnlockTensorBuffer", buffer)
        return Array(tuple(kind.layout.sizes[: kind.layout.rank]), DTYPES[kind.element], content)

    def feed(self, position: int, kind: TensorType, array: Array) -> Any:
        rank = len(array.shape)
        if -1 in kind.layout.sizes[:rank] or tuple(kind.layout.sizes[:rank]) != array.shape:
            kind.layout.sizes[:rank] = array.shape
            where = (self.compiled, self.index, c_size_t(position))
            self.call("CompiledModelResizeInputTensor", *where, kind.layout.sizes, c_size_t(rank))
        return self.buffer(kind, array.content)

    def run(self, inputs: dict[str, Array], filler: bytes) -> dict[str, Array]:
        """An output that the runtime does not write is left full of `filler`."""
        fed = [self.feed(i, kind, inputs[n]) for i, (n, kind) in enumerate(self.ports("Input"))]
        ports = self.ports("Output")
        layouts = (Layout * len(ports))()
        where, count = (self.compiled, self.index), c_size_t(len(ports))
        self.call("GetCompiledModelOutputTensorLayouts", *where, count, layouts, 1)
        for i, (_, kind) in enumerate(ports):
            kind.layout = layouts[i]
        results = [self.buffer(kind, filler * byte_size(kind)) for _, kind in ports]
        self.call(
            "RunCompiledModel",
            *(*where, c_size_t(len(fed)), (c_void_p * len(fed))(*fed)),
            *(count, (c_void_p * len(results))(*results)),
        )
        outputs = {name: self.read(results[i], kind) for i, (name, kind) in enumerate(ports)}
        for buffer in fed + results:
            self.library.LiteRtDestroyTensorBuffer(buffer)
        return outputs

    def outputs(self, inputs: dict[str, Array]) -> dict[str, Array]:
        try:
            outputs = self.run(inputs, b"\xa5")
        except SystemExit as failure:
            sys.exit(f"{failure}; {SIZED_BY_VALUES}")
        unwritten = [name for name, array in outputs.items() if set(array.content) == {0xA5}]
        if not unwritten:
            return outputs
        # They may be real values, which a second run gives again.
        with contextlib.suppress(SystemExit):
            again = self.run(inputs, b"\x5a")
            if all(again[name] == outputs[name] for name in unwritten):
                return outputs
        sys.exit(
            "an output's shape is known only while the model runs, and the library's C API does "
            f"not return such outputs; fix the inputs' sizes with --shape; {SIZED_BY_VALUES}"
        )


def byte_size(kind: TensorType) -> int:
    size = int(DTYPES[kind.element][2:])
    for extent in kind.layout.sizes[: kind.layout.rank]:
        size *= extent
    return size


def main(library: str, model: str, signature: str, inputs: str, outputs: str) -> None:
    samples: dict[str, dict[str, Array]] = {"0": {}}
    with zipfile.ZipFile(inputs) as archive:
        for entry in archive.namelist():
            sample, name = entry.removesuffix(".npy").split("_")
            samples.setdefault(sample, {})[name] = parse_npy(archive.read(entry))
    runtime = Runtime(library, model, signature)
    with zipfile.ZipFile(outputs, "w") as archive:
        for sample, arrays in samples.items():
            for name, array in runtime.outputs(arrays).items():
                archive.writestr(f"{sample}_{name}.npy", to_npy(array))


if __name__ == "__main__":
    main(*sys.argv[1:])
