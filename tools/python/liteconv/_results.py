"""What the package's functions return and raise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = Mapping[str, Any]


@dataclass(frozen=True)
class Diagnostic:
    # One of docs/diagnostics.md, which never changes.
    code: str
    # error, warning, note or remark
    severity: str
    message: str
    # The source's node, if it is about one.
    node: str = ""

    def __str__(self) -> str:
        return f"{self.severity}: {self.message}"


class Error(Exception):
    """A refusal. Its first diagnostic is the cause."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(tuple(diagnostics))
        self.diagnostics = tuple(diagnostics)
        self.code = diagnostics[0].code

    def __str__(self) -> str:
        return "\n".join(each.message for each in self.diagnostics)


def refusal(code: str, message: str) -> Error:
    return Error([Diagnostic(code, "error", message)])


@dataclass(frozen=True)
class Result:
    # None if no output was named.
    path: Path | None
    size: int
    # How often each builtin op occurs.
    ops: Mapping[str, int]
    min_runtime_version: str
    diagnostics: Sequence[Diagnostic]
    _data: bytes | None = field(default=None, repr=False)

    @property
    def data(self) -> bytes:
        """The model. One that went to a file is read from there."""
        return self.path.read_bytes() if self.path else self._data or b""

    @property
    def summary(self) -> str:
        size = f"{self.size / 1e3:.1f} kB" if self.size < 1e6 else f"{self.size / 1e6:.1f} MB"
        head = f"{sum(self.ops.values())} ops, {size}, runtime {self.min_runtime_version} or later"
        return "\n".join([f"{self.path or 'model'}: {head}", *map(str, self.diagnostics)])

    def __bytes__(self) -> bytes:
        return self.data

    def __repr__(self) -> str:
        return self.summary


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    # Such as f32 or u8.
    type: str
    # -1 for a free size.
    shape: tuple[int, ...]
    # Only where integers stand for scale * (integer - zero_point).
    scale: float | None = None
    zero_point: int = 0

    @staticmethod
    def from_json(port: Json) -> Port:
        return Port(port["name"], port["type"], tuple(port["shape"]), **port["quantization"] or {})


@dataclass(frozen=True)
class Signature:
    key: str
    inputs: Sequence[Port]
    outputs: Sequence[Port]

    @staticmethod
    def from_json(signature: Json) -> Signature:
        ports = ([*map(Port.from_json, signature[side])] for side in ("inputs", "outputs"))
        return Signature(signature["key"], *ports)


@dataclass(frozen=True)
class File:
    """What a .tflite file holds and costs."""

    signatures: Sequence[Signature]
    ops: Mapping[str, int]
    tensor_types: Mapping[str, int]
    bytes: int
    weight_bytes: int
    multiply_adds: int
    peak_memory_bytes: int
    micro_arena_bytes: int | None
    min_runtime_version: str | None
    metadata: Sequence[Json]

    @staticmethod
    def from_json(file: Json) -> File:
        return File(**{**file, "signatures": [*map(Signature.from_json, file["signatures"])]})


@dataclass(frozen=True)
class Description:
    """What a file tells MediaPipe and Android Studio."""

    name: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    mean: Sequence[float]
    std: Sequence[float]
    labels: Sequence[str]
    files: Sequence[str]


@dataclass(frozen=True)
class Inspection:
    # Of the file, or of what the source converts to. None if that is refused.
    file: File | None
    description: Description | None
    refusal: str | None
    # All that `liteconv inspect --json` prints.
    json: Json = field(repr=False)


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    message: str | None
    code: str | None = None


@dataclass(frozen=True)
class Report:
    """It is true if every check passed."""

    passed: bool
    checks: Sequence[Check]
    file: File | None

    def __bool__(self) -> bool:
        return self.passed
