"""Python environments for tools whose requirements clash with the zoo's, made on first use."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from zoo.entry import CACHE


@dataclass(frozen=True)
class Environment:
    name: str
    pip: Sequence[str]
    # From conda-forge. Without any, the environment is a plain virtual one.
    conda: Sequence[str] = ()

    def python(self) -> Path:
        return self.folder() / "bin" / "python"

    def folder(self) -> Path:
        folder = CACHE.parent / self.name
        python, installed = folder / "bin" / "python", folder / "pins.txt"
        pins = "\n".join([*self.conda, *self.pip])
        if not installed.exists() or installed.read_text() != pins:
            print(f"Installing {self.name} into {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(self.creation(folder), check=True)
            if self.pip:
                subprocess.run([python, "-m", "pip", "install", "--quiet", *self.pip], check=True)
            installed.write_text(pins)
        return folder

    def creation(self, folder: Path) -> list[str]:
        if not self.conda:
            return [sys.executable, "-m", "venv", str(folder)]
        if not shutil.which("micromamba"):
            sys.exit(f"The zoo installs {self.name} with micromamba, which is not on the PATH.")
        return ["micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge", *self.conda]

    def run(self, *arguments: object, cwd: Path | None = None) -> str:
        """Runs Python, and returns what it printed."""
        command = [str(self.python()), "-P", *map(str, arguments)]
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError("\n".join((result.stdout + result.stderr).splitlines()[-5:]))
        return result.stdout


TORCH = Environment(
    "torch",
    conda=["python=3.11", "pytorch=2.13.0=cpu*", "torchvision=0.28.0=cpu*", "pip"],
    pip=[
        "onnx==1.24.0",
        "onnxscript==0.7.2",
        "timm==1.0.32",
        "transformers==5.27.1",
        "ultralytics-opencv-headless==8.4.190",
    ],
)

VELA = Environment("vela", pip=["ethos-u-vela==5.2.0"])

ONNX2TF = Environment("onnx2tf", conda=["python=3.12", "pip"], pip=["onnx2tf==2.6.9"])
