"""Small image models, and pictures for them."""

from pathlib import Path

import numpy as np
from PIL import Image

from conformance.harness import Array
from conformance.onnx.cases import Net, run_onnx_runtime

HEIGHT, WIDTH = 24, 32
MEAN, STD = (
    np.array([123.675, 116.28, 103.53], np.float32),
    np.array([58.395, 57.12, 57.375], np.float32),
)
NORMALIZATION = ["--mean", "123.675,116.28,103.53", "--std", "58.395,57.12,57.375"]
LABELS = ["cat", "dog", "crème brûlée", "potter's wheel", "<b>"]


def picture(seed: int, height: int = HEIGHT, width: int = WIDTH) -> Array:
    """Smooth, and with a colour of its own."""
    random = np.random.default_rng(seed)
    patches = (random.uniform(0, 100, (3, 4, 3)) + random.uniform(0, 155, 3)).astype(np.uint8)
    return np.array(Image.fromarray(patches).resize((width, height), Image.Resampling.BICUBIC))


def photographs(folder: Path, count: int = 40) -> Path:
    folder.mkdir()
    for seed in range(count):
        Image.fromarray(picture(1000 + seed, 60, 80)).save(folder / f"{seed}.jpg", quality=95)
    return folder


def label_file(folder: Path) -> Path:
    (folder / "labels.txt").write_text("\n".join(LABELS) + "\n", encoding="utf-8")
    return folder / "labels.txt"


def scores_model(folder: Path, *, pooled: bool = True, padding: int = 1) -> Path:
    """Channels-first logits, for the whole image or for each pixel."""
    net = Net()
    x = net.input(1, 3, HEIGHT, WIDTH)
    first = net.Conv(x, net.weights(16, 3, 3, 3), net.weights(16), pads=[padding] * 4)
    y = net.conv(net.Relu(first), 16, len(LABELS))
    return net.save(folder, net.Flatten(net.GlobalAveragePool(y)) if pooled else y)


def answer(source: Path, pixels: Array) -> Array:
    normalized = ((pixels - MEAN) / STD).astype(np.float32).transpose(2, 0, 1)[None]
    (result,) = run_onnx_runtime(source, {"x0": normalized}).values()
    return result


def softmax(logits: Array, axis: int = 1) -> Array:
    return np.asarray(np.exp(logits) / np.exp(logits).sum(axis, keepdims=True))
