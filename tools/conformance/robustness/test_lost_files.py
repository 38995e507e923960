"""No command destroys a file that it reads or has written, and its outputs appear together."""

import json
import os
import signal
import stat
import subprocess

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import BINARY, Converted
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.robustness.processes import wait_for_file_in


def shell(folder, command):
    """`lc` stands for the program."""
    script = f'set -o pipefail; lc() {{ "$0" "$@"; }}; {command}'
    return subprocess.run(
        ["bash", "-c", script, BINARY], cwd=folder, capture_output=True, timeout=60, check=False
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    net = Net()
    y = net.MatMul(net.input(1, 32), net.weights(32, 32))
    source = net.save(tmp_path, y, save_as_external_data=True, location="weights")
    np.savez(tmp_path / "samples.npz", **net.sample)
    np.savez(tmp_path / "io.npz", **net.sample, **run_onnx_runtime(source, net.sample))
    (tmp_path / "io.npz").rename(tmp_path / "recorded")
    assert shell(tmp_path, "lc convert model.onnx -o older").returncode == 0
    (tmp_path / "sub").mkdir()
    (tmp_path / "to_weights").symlink_to("weights")
    (tmp_path / "to_new").symlink_to("new")
    (tmp_path / "here").symlink_to(".")
    os.link(tmp_path / "weights", tmp_path / "hard")
    return tmp_path


MICRO = "convert model.onnx --target micro"
INT8 = "--quantize int8 --calibration samples.npz"


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"convert model.onnx -o {name}"
            for name in ("weights", "sub/../weights", "to_weights", "hard", "here/model.onnx")
        ),
        "convert model.onnx -o weights --verify",
        "convert model.onnx -o /dev/stdout >> weights",
        f"convert model.onnx {INT8} -o ./samples.npz",
        *(f"{MICRO} -o new --c-array {name}" for name in ("model.onnx", "weights", "./new")),
        *(f"{MICRO} -o new --c-array {name}" for name in ("to_new", "here/new", "sub/../new")),
        f"{MICRO} -o older --c-array here/older",
        "convert older --target micro -o new --c-array older",
        "run model.onnx --samples samples.npz -o weights",
        "run model.onnx --samples samples.npz -o here/samples.npz",
        "inspect model.onnx --svg to_weights",
        "check model.onnx --json weights",
        "check model.onnx --outputs absent --json weights",
        "check older --json here/older",
        "check model.onnx --expect recorded --junit recorded",
        "check model.onnx --baseline older --json older",
        "check model.onnx --json new --junit to_new",
    ],
)
def test_output_that_is_another_file_of_the_run(command, folder):
    before = contents(folder)
    result = shell(folder, f"lc {command}")
    assert result.returncode == 2
    assert b"choose another name" in result.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["saved_model.pb", "variables/variables.index"])
def test_output_that_is_part_of_a_saved_model(name, tmp_path):
    module = tf.Module()
    module.factor = tf.Variable(2.0)
    module.call = tf.function(lambda x: x * module.factor, [tf.TensorSpec([1])])
    tf.saved_model.save(module, str(tmp_path), module.call)
    before = contents(tmp_path)
    assert shell(tmp_path, f"lc convert . -o {name}").returncode == 2
    assert shell(tmp_path, f"lc check . --tags absent --json {name}").returncode == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize("flags", ["", "--verify", "--quantize float16"])
def test_tflite_file_converts_onto_itself(flags, folder):
    assert shell(folder, f"lc convert older -o new {flags}").returncode == 0
    assert shell(folder, f"lc convert older -o ./older {flags}").returncode == 0
    assert (folder / "older").read_bytes() == (folder / "new").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        *(f"{MICRO} -o {{}} --c-array {name}" for name in ("missing/a.h", "sub", "/dev/full")),
        *(f"check model.onnx --junit {{}} --json {name}" for name in ("missing/a", "/dev/full")),
    ],
)
@pytest.mark.parametrize("first", ["older", "new"])
def test_outputs_appear_together_or_not_at_all(first, command, folder):
    (folder / "older").write_text("older")
    before = contents(folder)
    assert shell(folder, f"lc {command.format(first)}").returncode == 1
    assert contents(folder) == before


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes a file of another user")
def test_first_output_is_taken_back_if_the_second_cannot_replace_its_file(folder):
    (folder / "older").write_text("older")
    (folder / "sub" / "theirs.h").write_text("theirs")
    os.chown(folder / "sub" / "theirs.h", 1, 1)
    os.chown(folder / "sub", 1, 1)
    (folder / "sub").chmod(0o1777)
    before = contents(folder)
    as_user = 'setpriv --bounding-set=-fowner,-chown "$0"'
    result = shell(folder, f"{as_user} {MICRO} -o older --c-array sub/theirs.h")
    assert b"not permitted" in result.stderr
    assert contents(folder) == before


@pytest.mark.parametrize(
    "redirection",
    [
        "/dev/stdout > new",
        "/dev/stdout | cat > new",
        "/dev/fd/3 3> new",
        ">(cat > new); wait $!",
        "fifo & sleep 0.2; cat fifo > new; wait $!",
    ],
)
@pytest.mark.parametrize("flags", ["", "--verify"])
def test_model_goes_through_a_pipe(flags, redirection, folder):
    os.mkfifo(folder / "fifo")
    result = shell(folder, f"lc convert model.onnx {flags} -o {redirection}")
    assert result.returncode == 0, result.stderr
    assert (folder / "new").read_bytes() == (folder / "older").read_bytes()
    assert b"1 op" in (result.stderr if "stdout" in redirection else result.stdout)


@pytest.mark.parametrize(
    ("command", "start"), [("check model.onnx --json", "{"), ("inspect model.onnx --svg", "<?xml")]
)
def test_appending_to_a_log(command, start, folder):
    (folder / "log").write_text("earlier\n")
    result = shell(folder, f"lc {command} /dev/stdout >> log")
    assert result.returncode == 0
    assert b"model.onnx" in result.stderr
    assert (folder / "log").read_text().startswith("earlier\n" + start)


def test_report_is_all_that_goes_to_standard_output(folder):
    assert json.loads(shell(folder, "lc check model.onnx --json /dev/stdout | cat").stdout)


def test_replaced_file_keeps_its_mode_and_its_links(folder):
    (folder / "new").write_text("older")
    (folder / "new").chmod(0o640)
    assert shell(folder, "lc convert model.onnx -o to_new").returncode == 0
    assert stat.S_IMODE((folder / "new").stat().st_mode) == 0o640
    assert (folder / "to_new").is_symlink()
    assert Converted(folder / "new").ops().total() == 1


def test_reader_that_leaves_is_an_error(tmp_path):
    net = Net()
    net.save(tmp_path, net.MatMul(net.input(1, 512), net.weights(512, 512)))
    result = shell(tmp_path, "lc convert model.onnx -o /dev/stdout | head -c 1")
    assert result.returncode == 1
    assert b"Broken pipe" in result.stderr


def stopped_while_writing(folder, flags=(), transposes=True):
    """A conversion of a large model, paused once it has opened its output."""
    net = Net()
    weights = np.resize(net.weights(999), (6000, 6000))
    y = net.Gemm(net.input(1, 6000), weights, transB=int(not transposes))
    net.save(folder, y, save_as_external_data=True, location="weights")
    (folder / "out").mkdir()
    process = subprocess.Popen(
        [BINARY, "convert", "model.onnx", "-o", "out/model.tflite", *flags],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder / "out")},
        stderr=subprocess.PIPE,
    )
    wait_for_file_in(folder / "out", process)
    process.send_signal(signal.SIGSTOP)
    return process


@pytest.mark.parametrize("flags", [[], ["--verify"]])
def test_killed_run_leaves_nothing(flags, tmp_path):
    process = stopped_while_writing(tmp_path, flags)
    process.kill()
    process.communicate()
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("kept", [0, 6000 * 6000 * 4 - 8])
@pytest.mark.parametrize("transposes", [False, True])
def test_input_that_shrinks(transposes, kept, tmp_path):
    process = stopped_while_writing(tmp_path, transposes=transposes)
    os.truncate(tmp_path / "weights", kept)
    process.send_signal(signal.SIGCONT)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert b"while it was being read" in message
    assert not list((tmp_path / "out").iterdir())
