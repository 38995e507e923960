"""--task and --labels, in MediaPipe itself."""

import json
import zipfile

import numpy as np
import pytest
from onnx import helper

from conformance.camera.apps import classify, detect, segment
from conformance.camera.subjects import (
    HEIGHT,
    LABELS,
    NORMALIZATION,
    WIDTH,
    answer,
    label_file,
    photographs,
    picture,
    scores_model,
    softmax,
)
from conformance.harness import RefusedError, convert, liteconv
from conformance.onnx.cases import Net

# Each is its left, top, right and bottom edge in pixels, its score and its class.
BOXES = np.float32([[4, 2, 20, 12, 0.9, 3], [16, 12, 28, 22, 0.6, 1], [4, 2, 20, 11, 0.5, 3]])
FOUND = [("potter's wheel", 0.9, (40, 20, 160, 100)), ("dog", 0.6, (160, 120, 120, 100))]


def described(model):
    return json.loads(liteconv("inspect", model, "--json").stdout)["description"]


def assert_classifies(model, source, tolerance):
    (scores,) = classify(model.path, picture(0))
    expected = softmax(answer(source, picture(0)))[0]
    np.testing.assert_allclose([scores[label] for label in LABELS], expected, atol=tolerance)


@pytest.mark.parametrize(
    ("flags", "tolerance"),
    [
        ([], 1e-4),
        (["--task=classification", "--input-type=uint8", "--channels-last"], 1e-4),
        (["--quantize=int8", "--input-type=uint8"], 0.01),
        (["--quantize=int8", "--io-type=uint8"], 0.01),
    ],
)
def test_a_classifier(flags, tolerance, tmp_path):
    source = scores_model(tmp_path)
    samples = ["--calibration", photographs(tmp_path / "photos")] if tolerance > 1e-3 else []
    flags = [*flags, *samples, *NORMALIZATION, "--labels", label_file(tmp_path), "--verify"]
    model = convert(source, tmp_path, flags)
    assert "now ends in a softmax" in model.summary
    assert model.ops()["TRANSPOSE"] == 0
    assert_classifies(model, source, tolerance)


def test_converting_again_keeps_the_description(tmp_path):
    source = scores_model(tmp_path)
    model = convert(source, tmp_path, [*NORMALIZATION, "--labels", label_file(tmp_path)])
    before = described(model.path)
    assert (before["name"], before["labels"]) == ("ImageClassifier", LABELS)
    assert '5: "cat", "dog"' in liteconv("inspect", model.path).stdout
    photos = photographs(tmp_path / "photos")
    for flags in ([], ["--task=classification"], ["--quantize=int8", "--calibration", photos]):
        model = convert(model.path, tmp_path, flags)
        assert described(model.path) == before
        assert_classifies(model, source, 0.01)


def test_a_segmenter(tmp_path):
    source = scores_model(tmp_path, pooled=False)
    flags = ["--task=segmentation", "--input-type=uint8", "--labels", label_file(tmp_path)]
    labels, masks = segment(convert(source, tmp_path, [*flags, *NORMALIZATION]).path, picture(0))
    assert labels == LABELS
    expected = softmax(answer(source, picture(0)))[0].transpose(1, 2, 0)
    np.testing.assert_allclose(masks, expected, atol=1e-4)


def detector(folder, *outputs, properties=None):
    """It gives these outputs for any picture."""
    net = Net()
    one = net.Sign(net.Add(net.ReduceMax(net.Abs(net.input(1, 3, HEIGHT, WIDTH)), keepdims=0), 1.0))
    helper.set_model_props(net.model, properties or {})
    scaled = [net.Mul(each.astype("f"), one) for each in outputs]
    typed = [
        net.Cast(y, to=7) if x.dtype.kind == "i" else y
        for x, y in zip(outputs, scaled, strict=True)
    ]
    return net.save(folder, *typed)


def as_yolo(unit):
    rows = np.zeros((20, 4 + len(LABELS)), "f")
    rows[:3, :4] = (
        np.hstack([(BOXES[:, :2] + BOXES[:, 2:4]) / 2, BOXES[:, 2:4] - BOXES[:, :2]]) / unit
    )
    rows[range(3), 4 + BOXES[:, 5].astype(int)] = BOXES[:, 4]
    return [rows.T[None]]


SIDES = np.float32([WIDTH, HEIGHT] * 2)
EDGES = (BOXES[:, :4] / SIDES)[None, :, [1, 0, 3, 2]]
DETECTORS = {
    "YOLO": as_yolo(1),
    "YOLO in fractions": as_yolo(SIDES),
    "YOLO that suppresses": [BOXES[None, :2]],
    "TensorFlow 2": [BOXES[None, :, 4], EDGES, np.array([2]), BOXES[None, :, 5].astype(int)],
}


def assert_detects(model):
    found = detect(model.path, picture(0, 10 * HEIGHT, 10 * WIDTH))
    assert [each[0] for each in found] == [each[0] for each in FOUND]
    for (_, score, box), (_, wanted_score, wanted_box) in zip(found, FOUND, strict=True):
        assert score == pytest.approx(wanted_score)
        assert box == pytest.approx(wanted_box, abs=1)


@pytest.mark.parametrize("kind", DETECTORS)
def test_a_detector(kind, tmp_path):
    flags = ["--task=detection", "--std=255", "--labels", label_file(tmp_path), "--verify"]
    assert_detects(convert(detector(tmp_path, *DETECTORS[kind]), tmp_path, flags))


def test_ultralytics_brings_its_labels_and_its_scale(tmp_path):
    properties = {"author": "Ultralytics", "names": repr(dict(enumerate(LABELS)))}
    source = detector(tmp_path, *as_yolo(1), properties=properties)
    plain = convert(source, tmp_path)
    assert described(plain.path)["labels"] == LABELS
    assert plain.interpreter().get_input_details()[0]["shape"].tolist() == [1, 3, HEIGHT, WIDTH]
    model = convert(source, tmp_path, ["--task=detection"])
    assert "/ 255" in model.summary
    assert_detects(model)


def test_an_unknown_detector_is_refused(tmp_path):
    source = detector(tmp_path, np.full((1, 9, 20), -3.0))
    with pytest.raises(RefusedError, match="no detector that liteconv knows"):
        convert(source, tmp_path, ["--task=detection", "--std=255"])


def test_labels_as_windows_saves_them(tmp_path):
    flags = [*NORMALIZATION, "--labels", label_file(tmp_path)]
    clean = convert(scores_model(tmp_path), tmp_path, flags).path.read_bytes()
    flags[-1].write_bytes((" \r\n".join(LABELS) + "\r\n\r\n").encode("utf-8-sig"))
    assert convert(tmp_path / "model.onnx", tmp_path, flags).path.read_bytes() == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n".join(LABELS).encode("utf-16"), "UTF-16"),
        ("\n".join(LABELS).encode("cp1252"), "line 3"),
        (json.dumps(LABELS).encode(), "JSON"),
        ("\n".join(LABELS[1:]).encode(), "4 labels, but the model has 5 classes.*background"),
        (b"\n", "no labels"),
    ],
    ids=["UTF-16", "Latin", "JSON", "one short", "empty"],
)
def test_labels_that_do_not_serve(content, cause, tmp_path):
    (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(RefusedError, match=cause):
        convert(
            scores_model(tmp_path), tmp_path, [*NORMALIZATION, "--labels", tmp_path / "labels.txt"]
        )


def test_labels_of_a_model_without_images_change_nothing_else(tmp_path):
    net = Net()
    y = net.MatMul(net.input(1, 7), net.weights(7, len(LABELS)))
    model = net.check(tmp_path, y, flags=["--labels", label_file(tmp_path)])
    assert zipfile.ZipFile(model.path).read("labels.txt").decode().splitlines() == LABELS


def test_a_detector_that_finds_nothing_has_no_measured_error(tmp_path):
    source = detector(tmp_path, as_yolo(1)[0] * np.float32([1] * 4 + [0] * 5)[:, None])
    flags = ["--task=detection", "--std=255", "--quantize=int8", "--calibration"]
    model = convert(source, tmp_path, [*flags, photographs(tmp_path / "photos", 9)])
    assert "accuracy: not measured" in model.summary
