"""SavedModels of each generation: variables, functions, signatures and checkpoints."""

import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from conformance.harness import RefusedError, convert
from conformance.tensorflow.saved_models import random, save_functions, session_answers, v1

X = {"x": random(3, 64)}
WEIGHTS = random(64, 64)
DATA_FILE = "variables/variables.data-00000-of-00001"
INDEX_FILE = "variables/variables.index"


def check(source, folder, inputs=X, flags=()):
    model = convert(source, folder, flags)
    model.check(inputs, session_answers(source, inputs), signature="serving_default")
    return model


def save_tf1(folder, *, as_text=False, saver=lambda: None, **variable_options):
    """Tagged "serve" it is a dense layer, and tagged "serve,edge" the negative of that."""
    builder = v1.saved_model.Builder(str(folder))
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [None, 64], "placeholder")
        initializer = v1.random_normal_initializer(seed=1)
        w = v1.get_variable("w", [64, 5], initializer=initializer, **variable_options)
        b = v1.get_variable("b", [5], initializer=initializer, **variable_options)
        y = tf.matmul(x, w) + b
        session.run(v1.global_variables_initializer())

        def signatures(output):
            return {
                "serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": output})
            }

        builder.add_meta_graph_and_variables(session, ["serve"], signatures(y), saver=saver())
        builder.add_meta_graph(["serve", "edge"], signatures(-y), saver=saver())
    builder.save(as_text)
    return folder


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("use_resource", [False, True])
def test_tf1_variables(use_resource, as_text, tmp_path):
    source = save_tf1(tmp_path / "saved", as_text=as_text, use_resource=use_resource)
    assert check(source, tmp_path).ops() == {"FULLY_CONNECTED": 1}


def test_tf1_checkpoint_keys_need_not_be_node_names(tmp_path):
    def saver():
        w, b = v1.global_variables()
        return v1.train.Saver({"b": w, "w": b})

    check(save_tf1(tmp_path / "saved", saver=saver), tmp_path)


def test_tf1_partitioned_variable_is_right_or_refused(tmp_path):
    source = save_tf1(tmp_path / "saved", partitioner=v1.fixed_size_partitioner(2))
    try:
        check(source, tmp_path)
    except RefusedError as refusal:
        assert "partitioned" in str(refusal)


def test_tags(tmp_path):
    source = save_tf1(tmp_path / "saved")
    model = convert(source, tmp_path, ["--tags", "edge,serve"])
    model.check(X, session_answers(source, X, tags="serve,edge"))
    with pytest.raises(RefusedError, match=r"(?s)train.*edge"):
        convert(source, tmp_path, ["--tags", "train"])


def small_classifier(library):
    """With trained statistics and an optimizer's slots beside the weights."""
    library.utils.set_random_seed(0)
    layers = library.layers
    image = library.Input((8, 8, 3), name="image")
    x = layers.BatchNormalization(momentum=0.1)(layers.Conv2D(4, 3)(image))
    x = layers.Flatten()(layers.MaxPool2D()(layers.ReLU()(x)))
    model = library.Model(image, layers.Dense(5, "softmax")(layers.Dropout(0.5)(x)))
    model.compile(library.optimizers.Adam(0.05), "mse", run_eagerly=True)
    model.train_on_batch(random(4, 8, 8, 3), random(4, 5))
    return model


@pytest.mark.parametrize(
    "save",
    [
        lambda path: small_classifier(tf_keras).save(path),
        lambda path: small_classifier(keras).export(path, verbose=False),
    ],
    ids=["keras_2", "keras_3"],
)
def test_keras(save, tmp_path):
    save(str(tmp_path / "saved"))
    for batch in (1, 3):
        inputs = {"image": random(batch, 8, 8, 3)}
        model = check(tmp_path / "saved", tmp_path, inputs)
    assert model.ops().keys() <= {"CONV_2D", "MAX_POOL_2D", "RESHAPE", "FULLY_CONNECTED", "SOFTMAX"}


@pytest.fixture(scope="module")
def two_signatures(tmp_path_factory):
    w = tf.Variable(WEIGHTS)
    functions = {
        "encode": lambda x: {"code": tf.tanh(x @ w)},
        "serving_default": lambda x: {"total": tf.reduce_sum(x, 1), "product": x @ w},
    }
    return save_functions(tmp_path_factory.mktemp("saved"), functions, [None, 64], w)


def test_signatures_share_their_weights(two_signatures, tmp_path):
    model = convert(two_signatures, tmp_path)
    assert model.interpreter().get_signature_list().keys() == {"encode", "serving_default"}
    for key in ("encode", "serving_default"):
        model.check(X, session_answers(two_signatures, X, key), signature=key)
    assert model.path.stat().st_size < 1.5 * WEIGHTS.nbytes


def test_one_signature(two_signatures, tmp_path):
    model = convert(two_signatures, tmp_path, ["--signature", "encode"])
    assert model.interpreter().get_signature_list().keys() == {"encode"}
    model.check(X, session_answers(two_signatures, X, "encode"))
    with pytest.raises(RefusedError, match='did you mean "encode"'):
        convert(two_signatures, tmp_path, ["--signature", "encoder"])


def test_shape_fixes_the_batch(two_signatures, tmp_path):
    model = check(two_signatures, tmp_path, flags=["--shape", "x=3,64"])
    assert list(model.interpreter().get_input_details()[0]["shape_signature"]) == [3, 64]


@pytest.mark.parametrize("spelling", ["{}/", "{}/saved_model.pb", "{}/variables/.."])
def test_ways_to_name_the_folder(spelling, two_signatures, tmp_path):
    plain = convert(two_signatures, tmp_path).path.read_bytes()
    assert convert(spelling.format(two_signatures), tmp_path).path.read_bytes() == plain


def test_nested_functions_capture_variables_and_constants(tmp_path):
    first, second = tf.Variable(WEIGHTS / 8), tf.Variable(random(64, 64, seed=1) / 8)
    offset = tf.constant(random(64))

    @tf.function
    def layer(x, w):
        return tf.nn.silu(x @ w) + offset, tf.split(x, 2, 1)[1]

    @tf.function(jit_compile=True)
    def twice(x):
        return layer(layer(x, second)[0], first)

    def serve(x):
        y, half = twice(layer(x, first)[0])
        return {"half": half, "same": x, "y": y}

    state = [first, second]
    check(save_functions(tmp_path / "s", {"serving_default": serve}, [3, 64], state), tmp_path)


def test_variables_of_other_types(tmp_path):
    table = tf.Variable(WEIGHTS.astype(np.float16))
    rows, flip = tf.Variable(np.array([5, 0, 5])), tf.Variable(True)
    state = [table, rows, flip, tf.Variable("unused")]

    def serve(x):
        return {"y": tf.where(flip, -x, x) + tf.cast(tf.gather(table, rows), tf.float32)}

    check(save_functions(tmp_path / "s", {"serving_default": serve}, [3, 64], state), tmp_path)


def test_no_variables(tmp_path):
    source = save_functions(tmp_path / "s", {"serving_default": lambda x: x * x}, [3, 64], None)
    expected = session_answers(source, X)
    shutil.rmtree(source / "variables")
    convert(source, tmp_path).check(X, expected)


def flip_byte(offset):
    return lambda data: data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        (DATA_FILE, flip_byte(5000), "checksum"),
        (DATA_FILE, lambda data: data[:5000], "truncated"),
        (DATA_FILE, lambda _: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (DATA_FILE, None, "No such file"),
        (INDEX_FILE, flip_byte(20), "damaged"),
        (INDEX_FILE, lambda data: data[:-10], "damaged|truncated"),
        (INDEX_FILE, lambda _: b"", "empty|truncated"),
        (INDEX_FILE, None, "No such file"),
        ("saved_model.pb", lambda data: data[: len(data) // 2], "truncated"),
    ],
)
def test_damage_is_named(file, damage, cause, two_signatures, tmp_path):
    path = shutil.copytree(two_signatures, tmp_path / "saved") / file
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(RefusedError, match=cause) as refusal:
        convert(tmp_path / "saved", tmp_path)
    assert path.name in str(refusal.value)
    assert not (tmp_path / "model.tflite").exists()


def test_unused_functions_and_variables_are_not_read(tmp_path):
    used, unused = tf.Variable(random(4)), tf.Variable(random(4, seed=1))
    functions = {
        "serving_default": lambda x: x + used,
        "other": lambda x: tf.tanh(x * unused, name="only_in_other"),
    }
    source = save_functions(tmp_path / "saved", functions, [4], [used, unused])
    expected = {"output_0": used.numpy() + 1}
    # Text that is not UTF-8 fails to parse, and the zeros fail the checksum.
    for name, old, new in [
        ("saved_model.pb", b"\n\x0donly_in_other\x12", b"\n\x0d" + b"\xff" * 13 + b"\x12"),
        ("variables/variables.data-00000-of-00001", unused.numpy().tobytes(), bytes(16)),
    ]:
        content = (source / name).read_bytes()
        assert old in content
        (source / name).write_bytes(content.replace(old, new))
    model = convert(source, tmp_path, ["--signature", "serving_default"])
    model.check({"x": np.ones(4, np.float32)}, expected)
    with pytest.raises(RefusedError, match="damaged"):
        convert(source, tmp_path, ["--signature", "other"])


def save_with_main_op(folder, assign, *, is_legacy=False):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, [2], "x")
        weight, average = (tf.compat.v1.Variable(each) for each in (1.0, 5.0))
        y = x * weight
        session.run(tf.compat.v1.global_variables_initializer())
        builder = tf.compat.v1.saved_model.Builder(str(folder))
        signature = tf.compat.v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        builder.add_meta_graph_and_variables(
            *(session, ["serve"], {"serving_default": signature}),
            **{"legacy_init_op" if is_legacy else "main_op": tf.group(assign(weight, average))},
        )
        builder.save()
    return folder


@pytest.mark.parametrize("is_legacy", [False, True])
def test_main_op_runs_as_the_model_loads(is_legacy, tmp_path):
    saved = save_with_main_op(tmp_path / "saved", lambda a, b: a.assign(b), is_legacy=is_legacy)
    inputs = {"x": np.ones(2, np.float32)}
    expected = session_answers(saved, inputs)
    assert list(expected["y"]) == [5, 5]
    convert(saved, tmp_path).check(inputs, expected)


@pytest.mark.parametrize(
    "assign", [lambda a, b: a.assign_add(b), lambda a, _: a.assign(tf.random.normal([]))]
)
def test_main_op_that_does_more_than_assign_a_constant(assign, tmp_path):
    with pytest.raises(RefusedError, match="main_op changes this variable"):
        convert(save_with_main_op(tmp_path / "saved", assign), tmp_path)


def test_early_graph_does_not_know_the_rank_of_a_placeholder_without_sizes(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.tanh(tf.compat.v1.placeholder(tf.float32, [], "x"), "y")
    definition = graph.as_graph_def()
    definition.versions.producer = 21
    source = tmp_path / "early.pb"
    source.write_bytes(definition.SerializeToString())
    with pytest.raises(RefusedError, match="does not say what rank"):
        convert(source, tmp_path)
    x = np.ones((2, 3), np.float32)
    convert(source, tmp_path, ["--shape", "x=2,3"]).check({"x": x}, {"y": np.tanh(x)})
