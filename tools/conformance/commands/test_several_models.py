"""Several models become the signatures of one file."""

import numpy as np
import pytest

from conformance.harness import ROOT, Converted, liteconv
from conformance.onnx.cases import Net, run_onnx_runtime

WEIGHTS = Net().weights(128, 128)


@pytest.fixture
def models(tmp_path):
    nets = {}
    for key, activation in {"encode": "Relu", "decode": "Tanh"}.items():
        net = nets[key] = Net()
        y = getattr(net, activation)(net.MatMul(net.input(2, 128, declared=["n", 128]), WEIGHTS))
        net.save(tmp_path, y).rename(tmp_path / f"{key}.onnx")
        np.savez(tmp_path / f"{key}.npz", x0=net.random.normal(size=(16, 2, 128)))
    return nets


def both(folder, *flags):
    sources = [f"{key}={folder / key}.onnx" for key in ("encode", "decode")]
    result = liteconv("convert", *sources, "-o", folder / "both.tflite", *flags)
    assert result.returncode == 0, result.stderr
    return Converted(folder / "both.tflite")


@pytest.mark.parametrize(
    ("mode", "bytes_each", "tolerance"), [(None, 4, 1e-4), ("dynamic", 1, 0.03), ("int4", 0.6, 0.2)]
)
def test_they_share_their_equal_weights(models, tmp_path, mode, bytes_each, tolerance):
    model = both(tmp_path, "--verify", *(["--quantize", mode] if mode else []))
    for key, net in models.items():
        expected = run_onnx_runtime(tmp_path / f"{key}.onnx", net.sample)
        model.check(net.sample, expected, signature=key, tolerance=tolerance)
    assert model.path.stat().st_size < 1.5 * bytes_each * WEIGHTS.size


@pytest.mark.usefixtures("models")
def test_a_shape_and_samples_may_name_their_model(tmp_path):
    samples = [f"--calibration={key}={tmp_path / key}.npz" for key in ("encode", "decode")]
    model = both(tmp_path, "--shape", "encode/x0=2,128", "--quantize", "int8", *samples)
    runners = [model.interpreter().get_signature_runner(key) for key in ("encode", "decode")]
    assert [each.get_input_details()["x0"]["shape_signature"][0] for each in runners] == [2, -1]


@pytest.mark.usefixtures("models")
def test_without_keys_the_files_names_serve_and_formats_mix(tmp_path):
    output = tmp_path / "both.tflite"
    assert (
        liteconv(
            "convert", tmp_path / "encode.onnx", ROOT / "testdata/tiny_cnn.pbtxt", "-o", output
        ).returncode
        == 0
    )
    assert set(Converted(output).interpreter().get_signature_list()) == {"encode", "tiny_cnn"}


@pytest.mark.usefixtures("models")
def test_mistakes(tmp_path):
    first, second = tmp_path / "encode.onnx", tmp_path / "decode.onnx"
    before = second.read_bytes()
    for arguments, cause in [
        ([f"a={first}", f"a={second}", "-o", tmp_path / "x.tflite"], 'two models have the key "a"'),
        ([first, tmp_path / "absent.onnx", "-o", tmp_path / "x.tflite"], "absent.onnx"),
        ([first, second, "-o", second], "the model"),
        ([first, "-o", tmp_path / "x.litertlm"], "needs a tokenizer"),
        ([first, "-o", tmp_path / "x.tflite", "--context", 8], "language model"),
    ]:
        result = liteconv("convert", *arguments)
        assert result.returncode != 0
        assert cause in result.stderr
    assert second.read_bytes() == before
    assert not list(tmp_path.glob("x.*"))
