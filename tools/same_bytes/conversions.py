"""Runs one conversion in every quantization mode, and describes what a program wrote."""

import hashlib
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

# What follows `liteconv convert`, without the output.
Arguments = tuple[str, ...]

OUTPUT_FLAGS = ("-o", "--output", "--output_file", "--c-array", "--html")
QUANTIZATION_FLAGS = ("--quantize", "--calibration", "--io-type", "--keep-float")


def without(flags: Collection[str], arguments: Sequence[object]) -> Arguments:
    """Drops each of `flags` and its value, whether it is given as `--flag value` or with `=`."""
    kept = []
    words = map(str, arguments)
    for word in words:
        if word in flags:
            next(words, None)
        elif word.partition("=")[0] not in flags:
            kept.append(word)
    return tuple(kept)


def in_every_mode(arguments: Arguments, samples: Path) -> list[Arguments]:
    """The conversion as it was given, in float, and in each quantization mode."""
    in_float = without(QUANTIZATION_FLAGS, arguments)
    modes = [("--quantize", mode) for mode in ("float16", "dynamic")]
    calibrated = [("--quantize", mode, f"--calibration={samples}") for mode in ("int8", "int16x8")]
    variants = [arguments, in_float, *(in_float + flags for flags in [*modes, *calibrated])]
    return list(dict.fromkeys(variants))


def write_model(program: Path, arguments: Arguments, output: Path) -> int:
    """Returns the exit status."""
    command = [str(program), "convert", *arguments, "-o", str(output)]
    return subprocess.run(command, capture_output=True, check=False).returncode


def outcome(program: Path, arguments: Arguments) -> str:
    """The written file's size and hash, or else the exit status. Messages are free to change."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "model.tflite"
        if status := write_model(program, arguments, output):
            return f"exit status {status}"
        return f"{output.stat().st_size:,} bytes with hash {file_hash(output)}"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def describe_difference(arguments: Arguments, before: str, now: str) -> str:
    return f"convert {' '.join(arguments)}\n  before: {before}\n  now:    {now}"
