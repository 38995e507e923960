"""MediaPipe's vision tasks, which run in a worker process since they may abort."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np

from conformance.harness import Array
from conformance.runtimes.devices import in_worker


def _run(task: str, model: Path, images: Sequence[Array]) -> list[Any]:
    # It imports these to draw and to record, which no test does.
    for name in ("cv2", "matplotlib", "matplotlib.pyplot", "sounddevice"):
        sys.modules.setdefault(name, MagicMock())
    import mediapipe
    from mediapipe.tasks.python import BaseOptions, vision

    options = getattr(vision, task + "Options")(BaseOptions(model_asset_path=str(model)))
    with getattr(vision, task).create_from_options(options) as loaded:
        frames = [mediapipe.Image(mediapipe.ImageFormat.SRGB, each) for each in images]
        if task == "ImageClassifier":
            lists = [loaded.classify(each).classifications[0].categories for each in frames]
            return [{c.category_name: c.score for c in each} for each in lists]
        if task == "ImageSegmenter":
            masks = [loaded.segment(each).confidence_masks for each in frames]
            return [(loaded.labels, np.dstack([m.numpy_view() for m in each])) for each in masks]
        return [[_as_tuple(found) for found in loaded.detect(each).detections] for each in frames]


def _as_tuple(detection: Any) -> tuple[str, float, tuple[int, ...]]:
    box, (best,) = detection.bounding_box, detection.categories
    return best.category_name, best.score, (box.origin_x, box.origin_y, box.width, box.height)


def classify(model: Path, *images: Array) -> list[dict[str, float]]:
    """For each image the scores by label, best first."""
    return in_worker(_run, "ImageClassifier", model, images)


def segment(model: Path, image: Array) -> Any:
    """The labels, and the probabilities of each at each pixel."""
    return in_worker(_run, "ImageSegmenter", model, [image])[0]


def detect(model: Path, image: Array) -> Any:
    """Each box's label, score, and left, top, width and height."""
    return in_worker(_run, "ObjectDetector", model, [image])[0]
