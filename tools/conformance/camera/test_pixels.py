"""--mean, --std, and the types of inputs and outputs."""

import numpy as np
import pytest

from conformance.camera.subjects import NORMALIZATION, answer, photographs, picture, scores_model
from conformance.harness import RefusedError, assert_matches, convert, liteconv
from conformance.onnx.cases import Net
from conformance.runtimes.devices import run_on


def details(model):
    interpreter = model.interpreter()
    return interpreter.get_input_details()[0], interpreter.get_output_details()[0]


@pytest.mark.parametrize("dtype", ["uint8", "int8", "float32"])
@pytest.mark.parametrize("layout", [[], ["--channels-last"]])
def test_the_model_normalizes_raw_pixels(dtype, layout, tmp_path):
    source = scores_model(tmp_path)
    model = convert(
        source, tmp_path, [f"--input-type=x0={dtype}", *NORMALIZATION, *layout, "--verify"]
    )
    pixels = picture(0)
    fed = (pixels.astype(int) - (128 if dtype == "int8" else 0)).astype(dtype)
    (output,) = model.interface()[1]
    model.check(
        {"x0": (fed if layout else fed.transpose(2, 0, 1))[None]}, {output: answer(source, pixels)}
    )


@pytest.mark.parametrize(("flags", "deviation"), [([], 1), (["--std=255"], 255)])
def test_a_type_without_a_name_is_for_every_image(flags, deviation, tmp_path):
    left, right = picture(0)[None], picture(1)[None]
    net = Net()
    first, second = net.input(*left.shape), net.input(*right.shape)
    source = net.save(tmp_path, net.Sub(first, second))
    model = convert(source, tmp_path, ["--input-type=uint8", *flags])
    assert [each["dtype"] for each in model.interpreter().get_input_details()] == [np.uint8] * 2
    (output,) = model.interface()[1]
    model.check({first: left, second: right}, {output: (left.astype("f") - right) / deviation})


@pytest.mark.parametrize(("padding", "shifts"), [(0, 0), (1, 1)])
def test_the_normalization_folds_where_that_is_exact(padding, shifts, tmp_path):
    flags = ["--input-type=uint8", "--channels-last", *NORMALIZATION]
    ops = convert(scores_model(tmp_path, padding=padding), tmp_path, flags).ops()
    assert (ops["ADD"] + ops["SUB"], ops["MUL"] + ops["DIV"], ops["TRANSPOSE"]) == (shifts, 0, 0)


@pytest.mark.parametrize(
    ("target", "runtime"), [("cpu", "xnnpack"), ("gpu", "gpu"), ("micro", "micro")]
)
def test_bytes_in_and_floats_out_of_an_integer_model(target, runtime, tmp_path):
    source = scores_model(tmp_path)
    flags = [
        "--quantize=int8",
        "--calibration",
        photographs(tmp_path / "photos"),
        "--target",
        target,
    ]
    model = convert(
        source, tmp_path, [*flags, "--input-type=uint8", "--channels-last", *NORMALIZATION]
    )
    taken, given = details(model)
    assert (taken["dtype"], taken["quantization"], given["dtype"]) == (np.uint8, (1, 0), np.float32)
    assert model.ops()["DEQUANTIZE"] == 1
    (actual,) = run_on(runtime, model.path, [picture(0)[None]])
    assert_matches(actual, answer(source, picture(0)), 0.05, runtime)


@pytest.mark.parametrize(
    ("flags", "types"),
    [
        (["--input-type=uint8"], ["uint8", "float32"]),
        (["--output-type=int8"], ["float32", "int8"]),
        (["--input-type=int8", "--output-type=uint8"], ["int8", "uint8"]),
        (["--io-type=uint8", "--output-type=float32"], ["uint8", "float32"]),
        (["--io-type=uint8", "--mean_values=128", "--std_dev_values=32"], ["uint8", "uint8"]),
    ],
)
def test_each_end_has_a_type_of_its_own(flags, types, tmp_path):
    net = Net()
    x, weights = net.input(1, 64), net.weights(64, 32)
    source = net.save(tmp_path, net.MatMul(x, weights))
    samples = np.random.default_rng(1).normal(size=(60, 64)).astype("f")
    np.savez(tmp_path / "samples.npz", samples)
    quantize = ["--quantize=int8", "--calibration", tmp_path / "samples.npz", "--verify"]
    model = convert(source, tmp_path, [*quantize, *flags])
    taken, given = details(model)
    assert [taken["dtype"].__name__, given["dtype"].__name__] == types
    (scale, zero), (step, origin) = taken["quantization"], given["quantization"]
    if "--mean_values=128" in flags:
        assert (scale, zero) == (1 / 32, 128)
    row = samples[:1].clip(-2, 2)
    (actual,) = model.run(
        {x: (np.round(row / scale + zero) if scale else row).astype(types[0])}
    ).values()
    assert_matches((actual.astype("f") - origin) * (step or 1), row @ weights, 0.03, "y")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input-type=uint8", "--mean=0.485,0.456,0.406", "--std=0.229"], "--std 58.395"),
        (["--mean=1,2"], "has 2 numbers"),
        (["--task=classification"], "does not say how it scales"),
        (["--output-type=int8"], "has no range"),
        (["--input-type=x0=int32"], "int8, uint8 or int16"),
    ],
)
def test_what_is_refused(flags, message, tmp_path):
    with pytest.raises(RefusedError, match=message):
        convert(scores_model(tmp_path), tmp_path, flags)


@pytest.mark.parametrize("flag", ["--std=0", "--mean=nan", "--mean=red", "--task=pose"])
def test_wrong_flags(flag, tmp_path):
    result = liteconv("convert", scores_model(tmp_path), "-o", tmp_path / "m.tflite", flag)
    assert result.returncode == 2
    assert flag.partition("=")[0] in result.stderr
