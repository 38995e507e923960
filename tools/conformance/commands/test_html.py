"""The page that --html writes. tools/conformance/web uses it in a browser."""

from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest

from conformance.harness import ROOT, convert, liteconv
from conformance.onnx.cases import Net

SAMPLE = ROOT / "tools/web/sample"
INT8 = ["--quantize=int8", "--calibration", SAMPLE / "shapes.npy"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts, self.ops = Counter(), set(), [], Counter()
        self.is_op = False
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.attributes.update(name for name, _ in attrs)
        self.is_op = ("class", "op") in attrs

    def handle_data(self, data):
        self.texts.append(data)
        self.ops[data] += self.is_op

    def after(self, text, count=1):
        return self.texts[self.texts.index(text) + 1 :][:count]


def inspected(model, folder, *flags):
    result = liteconv("inspect", model, "--html", folder / "view.html", *flags)
    assert result.returncode == 0, result.stderr
    return Page(folder / "view.html")


def test_the_picture_has_the_files_ops_and_needs_no_other_file(tmp_path):
    converted = convert(SAMPLE / "shapes.onnx", tmp_path)
    for model in (SAMPLE / "shapes.onnx", converted.path):
        page = inspected(model, tmp_path)
        assert +page.ops == {"input": 1, "output": 1, **converted.ops()}
        assert not page.attributes & {"src", "href"}
        assert page.after("image") == ["f32[1,1,16,16]"]


def test_the_size_before_counts_external_data_and_no_samples(tmp_path):
    net = Net()
    y = net.MatMul(net.input(1, 500), net.weights(500, 500))
    model = net.save(tmp_path, y, save_as_external_data=True, location="weights")
    np.save(tmp_path / "samples.npy", np.random.default_rng(0).normal(size=(200, 1, 500)))
    page = inspected(model, tmp_path, "--quantize=int8", "--calibration", tmp_path / "samples.npy")
    assert page.after("Size before") == ["1.0 MB"]
    assert 250 < float(page.after("Size after")[0].removesuffix(" kB")) < 270


def test_the_layer_that_rounds_worst_comes_first(tmp_path):
    net = Net()
    twins, lopsided = net.weights(64, 64), net.weights(64, 64)
    # Two features are equal, so these weights cancel, and only coarsen their filters' grids.
    twins[:, 1] = twins[:, 0]
    lopsided[:2] = [[100], [-100]]
    first = net.Tanh(net.MatMul(net.input(1, 64), twins))
    model = net.save(
        tmp_path, net.MatMul(net.Tanh(net.MatMul(first, lopsided)), net.weights(64, 64))
    )
    np.save(tmp_path / "samples.npy", net.random.normal(size=(40, 1, 64)))
    flags = ["--quantize=dynamic", "--calibration", tmp_path / "samples.npy"]
    page = inspected(model, tmp_path, *flags)
    worst, precision, error, _, _, _, second_error = page.after("Error", 7)
    assert (worst, precision) == ("MatMul2", "dynamic")
    assert float(error.rstrip("%")) > 5 * float(second_error.rstrip("%")) > 0


def test_names_stay_text(tmp_path):
    name = '</title></text><script>"&amp;<b onclick=x>'
    net = Net(prefix=name)
    page = inspected(net.save(tmp_path, net.Tanh(net.input(2))), tmp_path)
    assert name + "x0" in page.texts
    assert page.tags["script"] == 1
    assert "onclick" not in page.attributes


def test_a_refused_model_shows_its_outline_and_the_cause(tmp_path):
    net = Net()
    page = inspected(net.save(tmp_path, net.NoSuchOp(net.input(2))), tmp_path)
    assert "'NoSuchOp0'" in page.after("It cannot be converted: ")[0].replace('"', "'")
    assert "x0" in page.texts


def test_converting_with_a_page_changes_no_byte(tmp_path):
    plain = convert(SAMPLE / "shapes.onnx", tmp_path, INT8).path.read_bytes()
    with_page = convert(SAMPLE / "shapes.onnx", tmp_path, [*INT8, "--html", tmp_path / "view.html"])
    assert with_page.path.read_bytes() == plain
    assert "Error by layer" in Page(tmp_path / "view.html").texts


@pytest.mark.parametrize("page", ["model.onnx", "weights", "out.tflite", "absent/view.html"])
def test_the_page_overwrites_nothing_and_fails_with_the_model(tmp_path, page):
    net = Net()
    y = net.MatMul(net.input(1, 50), net.weights(50, 50))
    model = net.save(tmp_path, y, save_as_external_data=True, location="weights")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    result = liteconv("convert", model, "-o", tmp_path / "out.tflite", "--html", tmp_path / page)
    assert result.returncode != 0
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("samples", [[], ["--samples", SAMPLE / "shapes.npy"]])
def test_a_recorded_run_is_what_the_runtime_computes(tmp_path, samples):
    liteconv("run", SAMPLE / "shapes.onnx", "--record", "-o", tmp_path / "io.npz", *samples)
    arrays = np.load(tmp_path / "io.npz")
    converted = convert(SAMPLE / "shapes.onnx", tmp_path)
    converted.check({"image": arrays["image"]}, {"logits": arrays["logits"]})
    assert np.array_equal(arrays["image"], np.load(SAMPLE / "shapes.npy")[0]) == bool(samples)
    assert liteconv("check", converted.path, "--expect", tmp_path / "io.npz").returncode == 0
