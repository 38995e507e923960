"""What each system's own code does: paths, replacing outputs, and starting programs."""

import os
import shutil
import subprocess

import pytest
import tensorflow as tf

from conformance.distribution.artifacts import run
from conformance.harness import ROOT, convert
from conformance.onnx.cases import Net
from conformance.platforms.systems import ARCHIVES
from conformance.tensorflow.saved_models import random, save_functions

pytestmark = pytest.mark.platforms
SAMPLE = ROOT / "tools/web/sample"
ODD = "my modèle 模型 🙂"


@pytest.fixture(params=ARCHIVES)
def program(request, programs):
    return programs[request.param]


def fails(*command, status=1):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return result.stderr


def names_in(folder):
    return sorted(each.name for each in folder.iterdir())


def with_external_data(folder, location="weights.data"):
    net = Net()
    y = net.conv(net.input(1, 3, 5, 5), 3, 4)
    return net.save(folder, y, size_threshold=0, save_as_external_data=True, location=location)


def test_paths_with_spaces_and_other_scripts(program, tmp_path):
    folder = tmp_path / ODD
    folder.mkdir()
    weights = tf.Variable(random(3, 2))
    saved = save_functions(folder / "модель", {"f": lambda x: {"y": x @ weights}}, [1, 3], weights)
    for source in (with_external_data(folder, "вес 1.data"), saved):
        printed = run(program, "convert", source, "-o", folder / "结果 1.tflite")
        assert "结果 1.tflite: 1 op" in printed or "结果 1.tflite: 3 ops" in printed
        assert (folder / "结果 1.tflite").read_bytes() == convert(
            source, tmp_path
        ).path.read_bytes()


def test_an_output_is_replaced_whole_or_not_at_all(program, tmp_path):
    output = tmp_path / "out.tflite"
    output.write_bytes(b"older" * 100_000)
    assert "no_such" in fails(
        program, "convert", SAMPLE / "shapes.onnx", "-o", output, "--outputs=no_such"
    )
    page = tmp_path / "absent/view.html"
    assert "cannot write" in fails(
        program, "convert", SAMPLE / "shapes.onnx", "-o", output, "--html", page
    )
    assert output.read_bytes() == b"older" * 100_000
    run(program, "convert", SAMPLE / "shapes.onnx", "-o", output)
    assert names_in(tmp_path) == ["out.tflite"]
    assert output.read_bytes() == convert(SAMPLE / "shapes.onnx", tmp_path).path.read_bytes()


def test_a_tflite_file_converts_in_place(program, tmp_path):
    model = convert(SAMPLE / "shapes.onnx", tmp_path).path
    before = model.stat().st_size
    run(program, "convert", model, "-o", model, "--quantize=float16", "--verify")
    assert model.stat().st_size < before
    assert names_in(tmp_path) == [model.name]


def test_an_output_never_overwrites_an_input(program, tmp_path):
    model = with_external_data(tmp_path)
    (tmp_path / "link").hardlink_to(tmp_path / "weights.data")
    before = (tmp_path / "link").read_bytes()
    for output in (model, tmp_path / "weights.data", tmp_path / "link"):
        assert "would overwrite" in fails(program, "convert", model, "-o", output, status=2)
    assert (tmp_path / "weights.data").read_bytes() == before


def test_missing_files_and_folders_are_named(program, tmp_path):
    assert "cannot read the file" in fails(program, "inspect", tmp_path / "absent.onnx")
    assert "cannot write" in fails(program, "convert", SAMPLE / "shapes.onnx", "-o", tmp_path)
    assert names_in(tmp_path) == []


def test_globs(program, tmp_path):
    def kept_in_float(glob):
        flags = ["--quantize=int8", "--calibration", SAMPLE / "shapes.npy", "--keep-float", glob]
        return [program, "convert", SAMPLE / "shapes.onnx", "-o", tmp_path / "m.tflite", *flags]

    for glob in ("st*", "*/c?nv", "[a-c]lock*", "[!a-r]*"):
        run(*kept_in_float(glob))
    for glob in ("STEM*", "stem", "[stem"):
        assert "matches no node" in fails(*kept_in_float(glob))


def test_a_program_is_started_or_its_absence_explained(program, tmp_path):
    command = [program, "inspect", SAMPLE / "shapes.onnx", "--svg", tmp_path / "graph.svg"]
    if "windows" in program.name:
        assert "cannot start dot" in fails(*command)
    else:
        run(*command)
        assert "<svg" in (tmp_path / "graph.svg").read_text()


def test_windows_paths(programs, tmp_path):
    (tmp_path / ODD).mkdir()
    model = with_external_data(tmp_path / ODD)
    expected = convert(model, tmp_path).path.read_bytes()
    backslashed = str(model).replace("/", "\\")
    for source in (f"Z:{backslashed}", f"{ODD}\\model.onnx", f".\\{ODD}/MODEL.ONNX"):
        run(programs["windows-x64"], "convert", source, "-o", f"{ODD}\\m.tflite", cwd=tmp_path)
        assert (tmp_path / ODD / "m.tflite").read_bytes() == expected
    assert "NUL: 3 ops" in run(programs["windows-x64"], "convert", model, "-o", "NUL", cwd=tmp_path)
    assert names_in(tmp_path) == ["model.tflite", ODD]


def test_node_writes_to_standard_output(programs, tmp_path):
    command = [programs["wasm"], "convert", SAMPLE / "shapes.onnx", "-o", "/dev/stdout"]
    piped = subprocess.run(command, capture_output=True, check=True).stdout
    assert piped == convert(SAMPLE / "shapes.onnx", tmp_path).path.read_bytes()


@pytest.mark.parametrize("gigabytes", [3.999, 4.001, 9])
def test_a_model_beyond_the_address_space(programs, tmp_path, gigabytes):
    model = shutil.copy(SAMPLE / "shapes.onnx", tmp_path)
    os.truncate(model, int(gigabytes * 2**30))
    assert "the 4 GB that WebAssembly can address" in fails(programs["wasm"], "inspect", model)
