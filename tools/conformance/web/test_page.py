"""The web page, in headless Chromium."""

import gzip
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import tensorflow as tf

from conformance.distribution.artifacts import run
from conformance.harness import BINARY, ROOT, convert, liteconv, relative_error
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.tensorflow.saved_models import random, save_functions
from conformance.web.site import SITE, Visitor, chromium, served

pytestmark = pytest.mark.web
SAMPLE = ROOT / "tools/web/sample"
MARKUP = '<img src=x onerror="document.title=1"></title></main>&amp;'


@pytest.fixture(scope="module")
def site():
    with served() as address, chromium() as browser:
        yield address, browser


@pytest.fixture
def visitor(site):
    address, browser = site
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    requests, errors = [], []
    context.on("request", lambda request: requests.append(request.url))
    page = context.new_page()
    page.on("pageerror", errors.append)
    yield Visitor(page, address)
    context.close()
    assert not errors
    assert all(url.startswith((address, "blob:" + address, "data:", "file:")) for url in requests)


def assert_runs(visitor, most_percent, accelerators=("CPU", "WebGPU")):
    rows = visitor.run()
    for accelerator in accelerators:
        time, agreement = rows[accelerator]
        assert time.endswith(" ms"), agreement
        assert float(re.search(r"at most ([\d.]+)%", agreement)[1]) < most_percent
    return rows


def chain(folder, length):
    net = Net()
    x = net.input(1, 8)
    for _ in range(length // 3):
        x = net.Add(x, net.Tanh(net.MatMul(x, net.weights(8, 8))))
    return net.save(folder, x)


def test_onnx_with_external_data_and_a_free_size(visitor, tmp_path):
    net = Net()
    y = net.Relu(net.conv(net.input(2, 3, 8, 8, declared=["batch", 3, 8, 8]), 3, 4))
    model = net.save(tmp_path, y, size_threshold=0, save_as_external_data=True, location="w 1.data")
    visitor.open(model, tmp_path / "w 1.data")
    assert "f32[?,3,8,8]" in visitor.page.inner_text(".interface")
    assert "Conv 1" in visitor.page.inner_text("#view")
    visitor.convert()
    assert_runs(visitor, 0.01, ["CPU"])
    assert "a copy with a batch of 1" in visitor.page.inner_text("#runs")

    visitor.page.get_by_label("Sizes of x0").fill("2, 3, 8, 8")
    visitor.page.get_by_label("Target").select_option("GPU")
    assert visitor.convert().startswith("Converted")
    downloaded = visitor.download(tmp_path)
    downloaded.check(net.sample, run_onnx_runtime(model, net.sample))
    assert_runs(visitor, 0.01)

    visitor.press("Copy the command")
    _, *words = shlex.split(visitor.page.evaluate("navigator.clipboard.readText()"))
    run(BINARY, *words, cwd=tmp_path)
    assert downloaded.path.read_bytes() == (tmp_path / "model.tflite").read_bytes()


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_saved_model_folder(visitor, tmp_path, is_dropped):
    weights, x = tf.Variable(random(8, 4)), random(1, 8)
    functions = {"serving_default": lambda x: {"y": tf.nn.relu(x @ weights)}}
    folder = save_functions(tmp_path / "my ranker", functions, [1, 8], weights)
    if is_dropped:
        session = visitor.page.context.new_cdp_session(visitor.page)
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            session.send(
                "Input.dispatchDragEvent", {"type": step, "x": 600, "y": 180, "data": data}
            )
        visitor.page.locator(".figures").wait_for()
    else:
        visitor.open(folder)
    visitor.convert()
    downloaded = visitor.download(tmp_path)
    assert downloaded.path.name == "my ranker.tflite"
    downloaded.check({"x": x}, {"y": np.maximum(x @ weights.numpy(), 0)})
    assert_runs(visitor, 0.01)


def test_int8(visitor, tmp_path):
    visitor.open(SAMPLE / "shapes.onnx")
    visitor.page.get_by_label("Quantization").select_option("int8")
    visitor.convert()
    assert "need --calibration" in visitor.page.inner_text("#failure")

    visitor.choose("Choose samples", SAMPLE / "shapes.npy")
    visitor.convert()
    assert not visitor.page.inner_text("#failure")
    assert "block/conv\tint8" in visitor.page.inner_text(".layers")
    assert "Size before\n8.4 kB" in visitor.page.inner_text(".figures")
    downloaded = visitor.download(tmp_path)
    assert downloaded.ops()["QUANTIZE"] == 1
    for image in np.load(SAMPLE / "shapes.npy")[:8]:
        expected = run_onnx_runtime(SAMPLE / "shapes.onnx", {"image": image})["logits"]
        assert relative_error(downloaded.run({"image": image})["logits"], expected) < 0.05
    rows = assert_runs(visitor, 5)
    assert "at most 0%" not in rows["CPU"][1]


def test_a_refusal_names_its_node_and_its_remedy(visitor, tmp_path):
    net = Net()
    before = net.Relu(net.input(2, 3, 3))
    visitor.open(net.save(tmp_path, net.NoSuchOp(before)))
    assert "NoSuchOp" in visitor.page.inner_text(".remark.error")
    visitor.convert()
    refusal = visitor.page.get_by_role("alert").inner_text()
    assert "Refused at node NoSuchOp1" in refusal
    assert "--outputs" in refusal
    assert visitor.page.locator("#download").is_hidden()

    visitor.page.get_by_text("Cut the graph").click()
    visitor.page.get_by_label("At these outputs").fill(before)
    visitor.convert()
    assert visitor.download(tmp_path).ops() == {"RELU": 1}


def test_a_cut_input_takes_sizes(visitor, tmp_path):
    net = Net()
    inner = net.NoSuchOp(net.input(2, 3))
    visitor.open(net.save(tmp_path, net.Relu(inner)))
    visitor.page.get_by_text("Cut the graph").click()
    visitor.page.get_by_label("At these inputs").fill(inner)
    assert visitor.page.locator("#shapes input").count() == 1
    visitor.page.get_by_label(f"Sizes of {inner}").fill("4, 5")
    assert f'--inputs {inner} --shape "{inner}=4,5"' in visitor.page.inner_text("#command")


def test_changing_an_option_removes_the_result(visitor):
    visitor.open(SAMPLE / "shapes.onnx")
    for change in (
        lambda: visitor.page.get_by_label("Quantization").select_option("dynamic"),
        lambda: visitor.choose("Choose samples", SAMPLE / "shapes.npy"),
    ):
        visitor.convert()
        assert visitor.page.locator("#download").is_visible()
        change()
        visitor.page.get_by_text("convert again").wait_for()
        assert visitor.page.locator("#download").is_hidden()


def test_a_missing_file_is_asked_for(visitor, tmp_path):
    weights = tf.Variable(random(8, 4))
    functions = {"serving_default": lambda x: {"y": x @ weights}}
    visitor.open(save_functions(tmp_path / "ranker", functions, [1, 8], weights) / "saved_model.pb")
    visitor.convert()
    assert "or their folder" in visitor.page.inner_text("#failure")


def test_cancelling(visitor, tmp_path):
    net = Net()
    x = net.input(1, 3, 128, 128)
    for layer in range(12):
        x = net.Relu(net.conv(x, 64 if layer else 3, 64))
    np.save(tmp_path / "samples.npy", random(200, 1, 3, 128, 128))
    visitor.open(net.save(tmp_path, x))
    visitor.page.get_by_label("Quantization").select_option("int8")
    visitor.choose("Choose samples", tmp_path / "samples.npy")
    visitor.press("Convert")
    visitor.page.locator("progress[value]").wait_for()
    with visitor.page.workers[0].expect_event("close"):
        visitor.press("Cancel")
    assert visitor.wait() == "Cancelled."
    assert visitor.page.locator("#download").is_hidden()

    visitor.page.get_by_label("Quantization").select_option("")
    visitor.convert()
    assert visitor.download(tmp_path).ops()["CONV_2D"] == 12


def test_the_sample_by_keyboard_in_a_narrow_window(visitor):
    page = visitor.page
    page.set_viewport_size({"width": 320, "height": 640})

    def tab_to(text):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").startswith(text):
                return
        pytest.fail(f"the keyboard does not reach {text}")

    tab_to("Try a sample")
    page.keyboard.press("Enter")
    page.locator(".layers").wait_for()
    tab_to("Download")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "shapes.tflite"
    tab_to("Run it")
    page.keyboard.press("Space")
    page.get_by_text("Ran on LiteRT.js").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_names_stay_text(visitor, tmp_path):
    net = Net(prefix=MARKUP)
    model = net.save(tmp_path, net.Tanh(net.input(2, 4, declared=["n", 4])))
    model = model.rename(tmp_path / "<img src=x>.onnx")
    page = visitor.page
    visitor.open(model)
    visitor.convert()
    assert MARKUP in visitor.run()["CPU"][1]
    assert MARKUP in page.inner_text("#shapes")
    liteconv("inspect", model, "--html", tmp_path / "view.html")
    for address in (None, (tmp_path / "view.html").as_uri()):
        if address:
            page.goto(address)
        assert MARKUP in page.inner_text(".interface")
        page.get_by_label("Find an op").fill("tanh")
        assert MARKUP in page.inner_text(".details")
        assert page.locator("img").count() == 0


def test_a_graph_of_a_thousand_ops(visitor, tmp_path):
    page = visitor.page
    visitor.open(chain(tmp_path, 1002))
    assert page.locator(".box").count() == 1004
    page.get_by_label("Find an op").fill("tanh")
    page.keyboard.press("Shift+Enter")
    assert page.inner_text(".details").startswith("334 of 334: TANH")
    box, canvas = (
        page.locator(".chosen rect").bounding_box(),
        page.locator(".canvas").bounding_box(),
    )
    assert canvas["y"] < box["y"] < canvas["y"] + canvas["height"]
    visitor.press("Zoom out")
    assert page.locator(".chosen rect").bounding_box()["width"] < box["width"]


def test_a_model_beyond_the_address_space(visitor, tmp_path):
    model = shutil.copy(SAMPLE / "shapes.onnx", tmp_path / "large.onnx")
    subprocess.run(["truncate", "--size=5G", model], check=True)
    visitor.open(model)
    assert "4 GB that WebAssembly can address" in visitor.page.inner_text("#failure")
    visitor.open(SAMPLE / "shapes.onnx")
    visitor.convert()
    assert (
        visitor.download(tmp_path).path.read_bytes()
        == convert(SAMPLE / "shapes.onnx", tmp_path).path.read_bytes()
    )


def test_the_converter_is_a_small_download():
    files = ["liteconv.wasm", "converter.js", "page.js", "page.css", "index.html"]
    assert sum(len(gzip.compress((SITE / name).read_bytes())) for name in files) <= 3e6
