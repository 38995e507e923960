"""The commands of docs/recipes.md, as they are printed."""

import os
import re
import subprocess

import numpy as np
import pytest

from conformance.camera.apps import classify
from conformance.camera.subjects import (
    LABELS,
    MEAN,
    STD,
    answer,
    label_file,
    photographs,
    picture,
    scores_model,
)
from conformance.harness import BINARY, ROOT, convert
from conformance.language.folders import trained_folder
from conformance.language.runtime import answers
from conformance.runtimes.devices import run_on


def follow(title, folder):
    page = (ROOT / "docs/recipes.md").read_text()
    script = re.search(rf"^## {title}\n.*?```sh\n(.*?)```", page, re.DOTALL | re.MULTILINE)[1]
    (folder / "liteconv").symlink_to(BINARY)
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, check=True)


@pytest.fixture
def source(tmp_path):
    return scores_model(tmp_path)


def test_a_vision_app(source, tmp_path):
    photographs(tmp_path / "photos")
    label_file(tmp_path)
    follow("A vision app", tmp_path)
    (scores,) = classify(tmp_path / "app.tflite", picture(0))
    assert next(iter(scores)) == LABELS[answer(source, picture(0)).argmax()]


def test_a_microcontroller(source, tmp_path):
    samples = np.float32([(picture(seed) - MEAN) / STD for seed in range(40)]).transpose(0, 3, 1, 2)
    np.savez(tmp_path / "samples.npz", samples)
    follow("A microcontroller", tmp_path)
    fed = np.round(samples[:1] / np.abs(samples).max() * 127).astype(np.int8)
    (scores,) = run_on("micro", tmp_path / "micro.tflite", [fed])
    assert scores.argmax() == answer(source, picture(0)).argmax()
    assert "AddConv2D" in (tmp_path / "micro.h").read_text()


def test_a_language_model(tmp_path):
    (tmp_path / "SmolLM2-135M-Instruct").symlink_to(trained_folder())
    follow("A language model", tmp_path)
    assert "Paris" in answers(tmp_path / "chat.litertlm", "What is the capital of France?")[0]


def test_ci(source, tmp_path):
    convert(source, tmp_path).path.rename(tmp_path / "released.tflite")
    follow("CI", tmp_path)
    assert 'failures="0"' in (tmp_path / "report.xml").read_text()
