"""The pretrained models, their samples, and the measure of error."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conformance.harness import Array, Arrays
from zoo.entry import CACHE
from zoo.environments import TORCH

# Debian packages with quotations, photographs and read speech. They are unpacked, not installed.
DATA_PACKAGES = ["fortunes-min", "opencv-doc", "pocketsphinx-testdata"]


def data_folder() -> Path:
    folder = CACHE / "real-data"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            subprocess.run(["apt-get", "download", "-qq", *DATA_PACKAGES], cwd=scratch, check=True)
            for package in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg", "-x", package, "files"], cwd=scratch, check=True)
            shutil.move(Path(scratch) / "files", folder)
    return folder


def rows(path: Path) -> list[Arrays]:
    arrays = dict(np.load(path))
    count = len(next(iter(arrays.values())))
    return [{name: each[i : i + 1] for name, each in arrays.items()} for i in range(count)]


def on_onnx_runtime(model: Path) -> Callable[[Arrays], Array]:
    import onnxruntime

    session = onnxruntime.InferenceSession(model)
    return lambda inputs: np.asarray(session.run(None, inputs)[0])


@dataclass(frozen=True)
class Subject:
    name: str
    # Arguments of the export script.
    kind: str
    repository: str
    is_transformer: bool

    @property
    def folder(self) -> Path:
        return CACHE / f"trained-{self.name}"

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def calibration(self) -> Path:
        return self.folder / "calibration.npz"

    def answers(self, run: Callable[[Arrays], Array]) -> Array:
        return np.stack([run(inputs) for inputs in rows(self.folder / "unseen.npz")])

    def expected(self) -> Array:
        """Exports the model if need be."""
        file = self.folder / "expected.npy"
        if not file.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            script = Path(__file__).with_name("export.py")
            TORCH.run(script, self.kind, self.repository, data_folder(), self.model)
            np.save(file, self.answers(on_onnx_runtime(self.model)))
        return np.asarray(np.load(file))

    def error(self, run: Callable[[Arrays], Array]) -> float:
        """The RMS difference, over the RMS of the answers about their mean across the samples."""
        expected = self.expected()
        variation = np.linalg.norm(expected - expected.mean(0))
        return float(np.linalg.norm(self.answers(run) - expected) / variation)


SUBJECTS = [
    Subject("minilm", "sentences", "sentence-transformers/all-MiniLM-L6-v2", True),
    Subject(
        "distilbert",
        "sentiment",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        True,
    ),
    Subject("vit-small", "images", "timm/vit_small_patch16_224.augreg_in21k_ft_in1k", True),
    Subject("resnet-50", "images", "timm/resnet50.a1_in1k", False),
    Subject("efficientnet-b0", "images", "timm/efficientnet_b0.ra_in1k", False),
    Subject("wav2vec2", "speech", "facebook/wav2vec2-base-960h", True),
]
