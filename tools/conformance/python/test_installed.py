"""The wheel outside the checkout, with PyTorch's pretrained models and real photographs."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from accuracy.subjects import data_folder
from conformance.camera.apps import classify
from conformance.camera.subjects import NORMALIZATION, answer
from conformance.distribution.artifacts import package, run
from conformance.harness import MODEL_TOLERANCE, Converted, convert
from zoo.environments import TORCH

CASES = Path(__file__).with_name("pytorch_cases.py")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command that runs a program with the wheel on Python's path, and nothing of this tree."""
    folder = tmp_path_factory.mktemp("site")
    run(
        sys.executable, "-m", "pip", "install", "--no-index", "--target", folder, package(folder)[1]
    )
    return ["env", "-u", "LITECONV", f"PYTHONPATH={folder}"]


def test_the_package_finds_its_program(installed, tmp_path):
    script = "import liteconv, jax.numpy as j; print(liteconv.convert(j.tanh, j.ones(3)))"
    assert "agrees with JAX" in run(*installed, sys.executable, "-c", script, cwd=tmp_path)


@pytest.mark.install
@pytest.mark.parametrize(
    ("case", "said", "tolerance"),
    [
        ("resnet", "agrees with PyTorch", MODEL_TOLERANCE),
        ("encoder", "twice their free sizes", MODEL_TOLERANCE),
        ("faulty_exporter", "dynamo=False) was used, since", MODEL_TOLERANCE),
        ("traced_size", "differs from PyTorch on twice their free sizes", None),
        ("branch_on_values", "pytorch_cases.py:", None),
        ("branch_on_sizes", "only right from 1 to 16", None),
        ("state", "2 refused, at 0.0", None),
        ("data_loader", "held-out", 0.03),
        ("saved_program", "agrees with PyTorch", MODEL_TOLERANCE),
    ],
)
def test_pytorch(case, said, tolerance, installed, tmp_path):
    assert said in run(*installed, TORCH.python(), "-P", CASES, case, cwd=tmp_path)
    if tolerance:
        inputs, outputs = (
            dict(np.load(tmp_path / f"{name}.npz")) for name in ("inputs", "outputs")
        )
        Converted(tmp_path / "model.tflite").check(inputs, outputs, tolerance=tolerance)


@pytest.mark.install
def test_mediapipe_labels_other_photographs_as_the_source_does(installed, tmp_path):
    run(*installed, TORCH.python(), "-P", CASES, "classifier_as_onnx", cwd=tmp_path)
    found = sorted((data_folder() / "usr/share/doc/opencv-doc").rglob("*.jpg"))
    sized = {path.read_bytes(): path for path in found if min(Image.open(path).size) >= 224}
    photographs = list(sized.values())
    (tmp_path / "photos").mkdir()
    for number, path in enumerate(photographs[::2]):
        (tmp_path / f"photos/{number}.jpg").symlink_to(path)
    flags = ["--quantize=int8", "--calibration", tmp_path / "photos", "--input-type=uint8"]
    source = tmp_path / "model.onnx"
    model = convert(source, tmp_path, [*flags, *NORMALIZATION, "--labels", tmp_path / "labels.txt"])
    others = [
        np.array(ImageOps.fit(Image.open(path).convert("RGB"), (224, 224)))
        for path in photographs[1::2]
    ]
    ours = [int(next(iter(scores)).split()[0]) for scores in classify(model.path, *others)]
    agreement = np.mean(np.array(ours) == [answer(source, each).argmax() for each in others])
    print(f"{model.summary}{agreement:.1%} of {len(others)} photographs")
    assert len(others) >= 50
    assert agreement >= 0.9
