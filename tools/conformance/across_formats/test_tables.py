"""Tables of keys and values, and the string ops around them."""

import re

import keras
import numpy as np
import pytest
import tensorflow as tf
from onnx import helper

from conformance.harness import RefusedError, convert
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.runtimes.devices import run_on

WORDS = ["the", "naïve", "猫", "a b", "The"]
TEXTS = np.array([["猫", "dog", "the"], ["", "a b", "The"]], object)
NUMBERS = np.array([[3, -7, 0], [40000, 12, 4]])
lookup = tf.lookup


def save(folder, function, x, held):
    module = tf.Module()
    module.held = held
    spec = tf.TensorSpec(x.shape, tf.constant(x).dtype, "x")
    signature = tf.function(lambda x: {"y": function(x)}).get_concrete_function(spec)
    tf.saved_model.save(module, str(folder / "saved"), signature)
    return folder / "saved"


def as_bytes(x):
    return np.char.encode(x.astype(str)) if x.dtype == object else x


def check(folder, function, x, held):
    """The second call finds the table filled. The file converts again."""
    model = convert(save(folder, function, x, held), folder)
    expected = function(tf.constant(x)).numpy()
    for _ in range(2):
        runner = model.interpreter().get_signature_runner()
        for _ in range(2):
            np.testing.assert_allclose(*numbered(runner(x=as_bytes(x))["y"], expected), 1e-5, 1e-6)
        model = convert(model.path, folder, ["--verify"])
    return model


def numbered(*arrays):
    """Strings become their places in a common order."""
    if arrays[0].dtype != object:
        return arrays
    return np.unique(np.stack(arrays), return_inverse=True)[1].reshape(2, -1)


@pytest.mark.parametrize(
    "settings", [{}, {"mask_token": ""}, {"output_mode": "multi_hot"}, {"output_mode": "one_hot"}]
)
def test_string_lookup(settings, tmp_path):
    layer = keras.layers.StringLookup(vocabulary=WORDS, **settings)
    assert "HASHTABLE_FIND" in check(tmp_path, layer, TEXTS, layer).ops()


def test_numbers_become_words_without_a_hash_table(tmp_path):
    layer = keras.layers.StringLookup(vocabulary=WORDS, invert=True)
    assert "HASHTABLE" not in check(tmp_path, layer, NUMBERS, layer).ops()


def test_a_vocabulary_among_the_assets(tmp_path):
    path = tmp_path / "vocabulary.txt"
    path.write_bytes("".join(f"{word},{i}.5\r\n" for i, word in enumerate(WORDS)).encode())
    whole = lookup.TextFileInitializer(
        str(path),
        tf.string,
        0,
        tf.int64,
        lookup.TextFileIndex.LINE_NUMBER,
        4,
        ",",
        value_index_offset=2,
    )
    columns = lookup.TextFileInitializer(str(path), tf.string, 0, tf.float32, 1, delimiter=",")
    tables = [lookup.StaticHashTable(whole, -1), lookup.StaticHashTable(columns, 0.25)]

    def function(x):
        return tf.cast(tables[0][x] * tables[0].size(), tf.float32) + tables[1][x]

    path_of_source = save(tmp_path, function, TEXTS, tables)
    check(tmp_path, function, TEXTS, tables)
    (path_of_source / "assets" / "vocabulary.txt").unlink()
    with pytest.raises(RefusedError, match=r"assets/vocabulary\.txt"):
        convert(path_of_source, tmp_path)


VOCABULARIES = {
    "close": [12, 3, 4, -7],
    "far": [40000, 3, -7, 2**20],
    "one": [2**30],
    "many": [*range(-7000, 90000, 1000), 12],
}


@pytest.mark.parametrize("kind", VOCABULARIES)
@pytest.mark.parametrize("runtime", ["gpu", "micro"])
def test_integer_keys_on_a_device(kind, runtime, tmp_path):
    layer = keras.layers.IntegerLookup(vocabulary=VOCABULARIES[kind])
    table = np.arange(800, dtype="f").reshape(-1, 4)

    def function(x):
        return tf.gather(table, layer(x))

    assert "HASHTABLE" not in check(tmp_path, function, NUMBERS, layer).ops()
    model = convert(tmp_path / "saved", tmp_path, ["--target", runtime, "--input-type", "int32"])
    (actual,) = run_on(runtime, model.path, [NUMBERS.astype(np.int32)])
    np.testing.assert_array_equal(actual, function(NUMBERS))


def test_keys_at_the_ends_of_their_range(tmp_path):
    keys = np.array([2**63 - 1, -(2**63), 2**53 + 1])
    table = lookup.StaticHashTable(lookup.KeyValueTensorInitializer(keys, np.arange(3)), -1)
    check(tmp_path, table.lookup, np.append(keys, [2**53, 0, 2**63 - 2]), table)


def test_the_advised_cut_leaves_the_string_ops_to_the_app(tmp_path):
    tokens = keras.layers.TextVectorization(vocabulary=["one", "two"], output_sequence_length=4)
    table = np.arange(12, dtype="f").reshape(4, 3)
    texts = np.array(["Two, one!", "three"], object)
    source = save(tmp_path, lambda x: tf.gather(table, tokens(x)), texts, tokens)
    with pytest.raises(RefusedError, match="StringSplitV2") as refusal:
        convert(source, tmp_path)
    (cut,) = re.findall(r"--inputs (\S+)", str(refusal.value))
    model = convert(source, tmp_path, ["--inputs", cut])
    ids = tokens(texts).numpy()
    model.check({cut: ids}, {"y": table[ids]})


def test_each_feature_is_cut_where_its_text_ends(tmp_path):
    words = keras.layers.StringLookup(vocabulary=WORDS)

    def function(x):
        return words(tf.strings.lower(x)) + tf.strings.to_hash_bucket_fast(x, 10)

    source = save(tmp_path, function, TEXTS, words)
    with pytest.raises(RefusedError) as refusal:
        convert(source, tmp_path)
    (cuts,) = re.findall(r"--inputs (\S+)", str(refusal.value))
    given = {"StringLower": as_bytes(TEXTS), "StringToHashBucketFast": NUMBERS}
    assert sorted(cuts.split(",")) == list(given)
    actual = convert(source, tmp_path, ["--inputs", cuts]).run(given)["y"]
    np.testing.assert_array_equal(actual, words(TEXTS) + NUMBERS)


@pytest.mark.parametrize(
    ("op", "x", "attributes"),
    [
        ("LabelEncoder", TEXTS, {"keys_strings": WORDS, "values_int64s": [5, 4, 3, 2, 1]}),
        ("LabelEncoder", NUMBERS, {"keys_int64s": [4, 3], "values_floats": [0.5, 2.0]}),
        ("LabelEncoder", NUMBERS, {"keys_int64s": [4, 3], "values_strings": ["a", "b"]}),
        (
            "LabelEncoder",
            NUMBERS.astype("f") / 2,
            {"keys_floats": [1.5, -3.5, 9.0], "values_int64s": [1, 2, 3], "default_int64": 7},
        ),
        ("CategoryMapper", TEXTS, {"cats_strings": WORDS[:2], "cats_int64s": [3, 4]}),
        ("CategoryMapper", NUMBERS, {"cats_strings": WORDS[:2], "cats_int64s": [3, 4]}),
    ],
)
def test_onnx_encoders(op, x, attributes, tmp_path):
    net = Net()
    net.model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 2))
    path = net.save(tmp_path, getattr(net, op)(net.feed(x), domain="ai.onnx.ml", **attributes))
    (expected,) = run_onnx_runtime(path, net.sample).values()
    (actual,) = convert(path, tmp_path).run({"x0": as_bytes(x)}).values()
    assert actual.tolist() == as_bytes(expected).tolist()
