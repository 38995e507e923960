"""The other tools, each in an environment of its own."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conformance.harness import Array
from zoo.environments import TORCH, Environment

# It fails with the newest transformers.
LITERT_TORCH = Environment(
    "litert-torch",
    conda=["python=3.11", "pytorch=2.13.0=cpu*", "pip"],
    pip=[
        "litert-torch==0.10.0",
        "onnx-ir==1.2.0",
        "onnxruntime-genai==0.18.0",
        "tensorflow-cpu==2.21.0",
        "transformers==5.14.1",
    ],
)
RUN_TRANSFORMERS = Path(__file__).with_name("run_transformers.py")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def cost_of(command: Sequence[object]) -> Cost:
    with tempfile.NamedTemporaryFile("r") as report:
        timed = [
            "/usr/bin/time",
            "--format=%e %U %S %M",
            "--output",
            report.name,
            *map(str, command),
        ]
        subprocess.run(timed, capture_output=True, check=True)
        seconds, user, system, kilobytes = map(float, report.read().split())
    return Cost(seconds, user + system, int(kilobytes) * 1024)


def by_litert_torch(folder: Path, recipe: str, context: int, output: Path) -> Cost:
    """Leaves model.litertlm in `output`."""
    script = Path(__file__).with_name("run_litert_torch.py")
    return cost_of([LITERT_TORCH.python(), "-P", script, folder, recipe, context, output])


def by_genai(folder: Path, output: Path) -> Path:
    builder = [LITERT_TORCH.python(), "-m", "onnxruntime_genai.models.builder"]
    options = ["-i", folder, "-o", output, "-p", "int4", "-e", "cpu", "-c", output / "cache"]
    # ONNX Runtime would load the system's C++ library first, which is too old for PyTorch.
    variables = {**os.environ, "LD_LIBRARY_PATH": str(LITERT_TORCH.folder() / "lib")}
    subprocess.run([*map(str, builder + options)], env=variables, capture_output=True, check=True)
    return output / "model.onnx"


def transformers_logits(tokens: Array, *folders: Path) -> dict[str, Array]:
    """By each folder's name."""
    with tempfile.TemporaryDirectory() as scratch:
        np.save(f"{scratch}/tokens.npy", tokens)
        TORCH.run(
            RUN_TRANSFORMERS, "logits", f"{scratch}/tokens.npy", f"{scratch}/out.npz", *folders
        )
        return dict(np.load(f"{scratch}/out.npz"))
