"""Every failure names its cause, has the right exit status, and leaves the disk as it was."""

import gzip
import io
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from conformance.harness import ROOT, convert, liteconv
from conformance.tensorflow.saved_models import random, v1

SAMPLE = ROOT / "testdata" / "tiny_cnn.pbtxt"
TEXT = SAMPLE.read_bytes()
BINARY = text_format.Parse(TEXT, v1.GraphDef()).SerializeToString(deterministic=True)


@pytest.fixture
def fails(tmp_path):
    """Converts over an older file, and returns the message."""
    folder = tmp_path / "out"
    folder.mkdir()
    older = folder / "model.tflite"
    older.write_bytes(b"older")

    def run(source, *flags, status=1):
        if isinstance(source, bytes):
            (tmp_path / "source").write_bytes(source)
            source = tmp_path / "source"
        result = liteconv("convert", source, "-o", older, *flags)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        assert list(folder.iterdir()) == [older]
        assert older.read_bytes() == b"older"
        assert status == 2 or str(source) in result.stderr
        return result.stderr.replace(str(source), "")

    return run


def archive(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name in names:
            file.writestr(name, "")
    return content.getvalue()


FILES = {
    "empty": (b"", "empty"),
    "truncated": (BINARY[: len(BINARY) // 2], "truncated"),
    "truncated_text": (TEXT[: TEXT.rindex(b"}")], "truncated"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
    "web_page": (b"<!DOCTYPE html>\n<html>Not found</html>", "not a model"),
    "noise": (np.random.default_rng(0).bytes(4096), "not a model"),
    "gzip": (gzip.compress(BINARY), "unpack"),
    "zip": (archive("saved/saved_model.pb"), "unpack"),
    "pytorch": (archive("model/data.pkl", "model/version"), "torch.onnx.export"),
    "old_pytorch": (b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.", "torch.onnx.export"),
    "utf_16": (TEXT.decode().encode("utf-16"), "UTF-8"),
}


@pytest.mark.parametrize("name", FILES)
def test_file_that_is_no_model(name, fails):
    content, cause = FILES[name]
    assert cause in fails(content)


def test_missing_file(fails, tmp_path):
    assert "No such file" in fails(tmp_path / "absent.pb")


def test_folder_that_is_no_saved_model(fails):
    assert "saved_model.pb" in fails(SAMPLE.parent)


@pytest.mark.parametrize("name", ["model.h5", "model.keras"])
def test_keras_file_is_told_how_to_export(name, fails, tmp_path):
    keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]).save(tmp_path / name)
    assert "model.export(" in fails(tmp_path / name)


@pytest.mark.parametrize("lowest", [-(2**63), 128])
def test_levels_of_no_integer_type(lowest, fails):
    text = f"""graph g {{
      input x: f32[9]
      %0 = fake_quant(x, f32[]{{0.03}}, i32[]{{3}}, lowest={lowest}, highest=127, ties_up=true)
      output y = %0
    }}"""
    assert "not those of an integer type" in fails(text.encode())


def test_cycle(fails):
    message = fails(b"""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape {} } } }
        node { name: "hen" op: "AddV2" input: "x" input: "egg" }
        node { name: "egg" op: "Tanh" input: "hen" }
        node { name: "y" op: "Tanh" input: "egg" }
    """)
    assert "cycle" in message
    assert '"hen"' in message or '"egg"' in message


NODE = 'name: "x" op: "Placeholder"'
CALL = """
    node { name: "y" op: "f" }
    library { function { signature { name: "f" output_arg { name: "r" type: DT_FLOAT } }
                         ret { key: "r" value: "x:output:0" } %s } }
"""


@pytest.mark.parametrize(
    "text",
    [f"node {{ {NODE} }}" * 2, CALL % (f"node_def {{ {NODE} }}" * 2)],
    ids=["graph", "function"],
)
def test_two_nodes_of_one_name(text, fails):
    assert 'two nodes are named "x"' in fails(text.encode())


def test_all_unsupported_ops_are_listed_with_their_nodes(fails):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [3, 3], "x")
        first = tf.raw_ops.BesselI0e(x=x, name="first")
        last = tf.raw_ops.MatrixSquareRoot(input=tf.tanh(first), name="middle")
        tf.raw_ops.BesselI0e(x=last, name="last")
    lines = fails(graph.as_graph_def().SerializeToString()).splitlines()
    for words in (("BesselI0e", '"first"', '"last"'), ("MatrixSquareRoot", '"middle"')):
        assert any(all(word in line for word in words) for line in lines), lines


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--outputs", "scroes"], 'did you mean "scores"'),
        (["--inputs", "imgae"], 'did you mean "image"'),
        (["--shape", "imag=1,8,8,1"], 'did you mean "image"'),
        (["--shape", "image=1,8,8"], "rank"),
        (["--outputs", "scores:1"], "scores"),
        (["--signature", "serving"], "SavedModel"),
    ],
)
def test_flags_that_do_not_fit_the_model(flags, cause, fails):
    assert cause in fails(SAMPLE, *flags)


@pytest.mark.parametrize(
    "flags",
    [
        ["--no-such-flag"],
        ["--outputs"],
        ["--shape", "image"],
        ["--shape", "image=1,eight"],
        ["--shape", "image=1,99999999999999999999"],
        ["--disable", "NoSuchRule"],
        ["--print-after", "no-such-pass"],
    ],
    ids=" ".join,
)
def test_wrong_command_line(flags, fails):
    message = fails(SAMPLE, *flags, status=2)
    assert flags[0] in message or flags[-1] in message


@pytest.mark.parametrize("arguments", [[], ["covert"], ["convert"], ["convert", SAMPLE]])
def test_incomplete_command_line(arguments):
    result = liteconv(*arguments)
    assert result.returncode == 2
    assert result.stderr


@pytest.mark.parametrize("output", ["absent/model.tflite", "folder"])
def test_output_that_cannot_be_written(output, tmp_path):
    (tmp_path / "folder").mkdir()
    result = liteconv("convert", SAMPLE, "-o", tmp_path / output)
    assert result.returncode == 1
    assert output in result.stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "folder"]


def test_the_source_is_not_overwritten(tmp_path):
    source = tmp_path / "model.pb"
    source.write_bytes(BINARY)
    assert liteconv("convert", source, "-o", source).returncode != 0
    assert source.read_bytes() == BINARY


def test_damage_never_crashes_or_leaves_a_partial_file(tmp_path):
    rng = np.random.default_rng(0)
    source, output = tmp_path / "model.pb", tmp_path / "model.tflite"
    refusals = 0
    for position in rng.integers(len(BINARY), size=200):
        source.write_bytes(BINARY[:position] + rng.bytes(1) + BINARY[position + 1 :])
        result = liteconv("convert", source, "-o", output)
        assert (result.returncode, output.exists()) in ((0, True), (1, False))
        refusals += result.returncode
        output.unlink(missing_ok=True)
    assert refusals > 0


@pytest.mark.parametrize(
    "content",
    [TEXT, BINARY, TEXT.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + TEXT],
    ids=["text", "binary", "crlf", "byte_order_mark"],
)
def test_the_sample_converts_however_it_was_saved(content, tmp_path):
    source = tmp_path / "my modèle"
    source.write_bytes(content)
    image = random(2, 8, 8, 1)
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(v1.GraphDef.FromString(BINARY), name="")
        scores = session.run("scores:0", {"image:0": image})
    model = convert(source, tmp_path)
    model.check({"image": image}, {"scores": scores})
    assert list(model.ops()) == ["CONV_2D", "MEAN", "FULLY_CONNECTED", "SOFTMAX"]
    assert len(model.summary.splitlines()) == 1
