"""The Python package on paths and ONNX models: keywords, results, errors and interrupts."""

import os
import pickle
import re
import signal
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest

import liteconv
from conformance.camera.apps import classify
from conformance.camera.subjects import LABELS, MEAN, STD, answer, picture, scores_model, softmax
from conformance.harness import ROOT
from conformance.harness import liteconv as program
from conformance.onnx.cases import Net


@pytest.fixture
def dense(tmp_path):
    net = Net()
    x = net.input(1, 3, 64, declared=["batch", "length", 64])
    return net.save(tmp_path, net.Tanh(net.MatMul(x, net.weights(64, 32))))


def test_every_flag_of_convert_is_a_keyword():
    flags = set(
        re.findall(r"^  (?:-\w,)?--([\w-]+)", program("convert", "--help").stdout, re.MULTILINE)
    )
    keywords = {*liteconv.Options.__annotations__, "output", "verify", "c_array", "html"}
    keywords |= {"help", "events", "flag_names"}
    assert {flag.replace("-", "_") for flag in flags} == keywords


def test_a_page_beside_the_model(dense, tmp_path):
    liteconv.convert(dense, html=tmp_path / "view.html")
    assert "FULLY_CONNECTED" in (tmp_path / "view.html").read_text()


def test_the_result_is_the_programs(dense, tmp_path):
    result = liteconv.convert(dense, shape={"x0": (1, None, 64)}, quantize="float16")
    program("convert", dense, "-o", tmp_path / "m", "--shape=x0=1,?,64", "--quantize=float16")
    assert result.data == (tmp_path / "m").read_bytes()
    assert result.size == len(result.data)
    assert result.ops["TANH"] == 1
    assert [each.code for each in result.diagnostics] == ["quantization-error"]
    assert "--" not in result.summary


def test_inspect_check_and_run(dense, tmp_path):
    result = liteconv.convert(onnx.load(dense), output=tmp_path / "model.tflite")
    assert "agrees with ONNX Runtime" in result.summary
    assert "twice their free sizes" in result.summary
    (signature,) = liteconv.inspect(result.data).file.signatures
    assert signature.inputs == [liteconv.Port("x0", "f32", (-1, -1, 64))]
    x = np.ones((2, 5, 64), np.float32)
    outputs = liteconv.run(result, x)
    assert [each.shape for each in outputs.values()] == [(2, 5, 32)]
    assert liteconv.check(result, expect={"x0": x, **outputs}, max_size=10**6, baseline=result.data)
    report = liteconv.check(dense, max_op={"TANH": 0})
    assert not report
    assert [each.code for each in report.checks if not each.passed] == ["over-budget"]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ({"quantize": "int8"}, "invalid-option", 'calibration="SAMPLES.npz"'),
        ({"quantize": "int7"}, "invalid-option", "^quantize is one of"),
        ({"target": "micro"}, "platform-limit", 'target="micro".*fix it with shape'),
        ({"quantize": "int8", "calibration": []}, "bad-samples", "no samples"),
        ({"quantize": "int8", "calibration": [{"y": 1}]}, "bad-samples", "lacks 'x0'"),
    ],
)
def test_a_refusal_speaks_of_keywords(options, code, message, dense, tmp_path):
    (tmp_path / "old").write_text("old")
    with pytest.raises(liteconv.Error, match=message) as raised:
        liteconv.convert(dense, output=tmp_path / "old", **options)
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics[0].code == code
    assert "--" not in str(raised.value)
    assert (tmp_path / "old").read_text() == "old"


def test_a_misspelt_keyword(dense):
    with pytest.raises(TypeError, match="quantise"):
        liteconv.convert(dense, quantise="int8")


def rows(*shape):
    return np.random.default_rng(shape).normal(size=(*shape, 64))


SAMPLES = {
    "an array": lambda: rows(30, 4),
    "batches with labels": lambda: ((rows(8, 4), np.arange(8)) for _ in range(4)),
    "dictionaries of any length": lambda: [{"x0": rows(1, n), "label": 0} for n in range(1, 30)],
    "by signature": lambda: {"serving_default": [rows(4, 4)] * 8},
    "by input": lambda: {"x0": rows(30, 4)},
    "endless": lambda: (rows(500, 2) for _ in iter(int, 1)),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_calibration_is_any_iterable(kind, dense):
    result = liteconv.convert(dense, quantize="int8", calibration=SAMPLES[kind]())
    x = rows(1, 4).astype("f")
    (actual,), (expected,) = liteconv.run(result, x).values(), liteconv.run(dense, x).values()
    assert "i8" in liteconv.inspect(result).file.tensor_types
    assert np.abs(actual - expected).mean() < 0.03


def test_samples_stay_the_sources_when_the_model_takes_pixels(tmp_path):
    source = scores_model(tmp_path)
    batches = [((picture(seed) - MEAN) / STD).transpose(2, 0, 1) for seed in range(1, 40)]
    camera = {"input_type": np.uint8, "mean": MEAN, "std": STD, "labels": LABELS}
    result = liteconv.convert(
        source, None, tmp_path / "m.tflite", quantize="int8", calibration=batches, **camera
    )
    (scores,) = classify(result.path, picture(0))
    expected = softmax(answer(source, picture(0)))[0]
    np.testing.assert_allclose([scores[label] for label in LABELS], expected, atol=0.01)


def python(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *arguments]
    path = {"PYTHONPATH": str(ROOT / "tools/python")}
    return subprocess.Popen(command, env=os.environ | path | environment, stderr=subprocess.PIPE)


def test_a_path_needs_no_other_package(dense):
    script = (
        "import sys, liteconv; liteconv.convert(sys.argv[1]); assert 'numpy' not in sys.modules"
    )
    assert python(script, dense).wait() == 0


def test_a_notebook_shows_progress(dense):
    script = "import sys, liteconv; sys.modules['ipykernel'] = sys; liteconv.convert(sys.argv[1])"
    shown = python(script, dense).communicate()[1]
    assert b"\roptimising" in shown
    assert shown.endswith(b" \r")


def test_an_interrupt_stops_the_program_and_leaves_nothing(dense, tmp_path):
    scratch, pipe = tmp_path / "scratch", tmp_path / "pipe"
    scratch.mkdir()
    # The program waits for a reader of its output, which never comes.
    os.mkfifo(pipe)
    script = (
        "import signal, sys, liteconv; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "liteconv.convert(sys.argv[1], output=sys.argv[2])"
    )
    process = python(script, dense, pipe, TMPDIR=str(scratch))
    find = ["pgrep", "-f", f"convert.*--output={pipe}"]
    while subprocess.run(find, check=False).returncode != 0:
        assert process.poll() is None
        time.sleep(0.05)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in process.communicate()[1]
    assert subprocess.run(find, check=False).returncode != 0
    assert not list(scratch.iterdir())
