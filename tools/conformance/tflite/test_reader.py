"""Converts .tflite files again. The judge is LiteRT on the old file."""

import io
import zipfile

import flatbuffers
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from conformance.harness import (
    OP_TOLERANCE,
    Converted,
    RefusedError,
    assert_matches,
    convert,
    liteconv,
)
from conformance.random_graphs import onnx_backend
from conformance.random_graphs.generator import generate
from conformance.tensorflow.saved_models import random, save_functions

IMAGE = [2, 8, 8, 4]


def network(x):
    x = tf.nn.relu6(tf.nn.conv2d(x, random(3, 3, 4, 32) / 6, 2, "SAME") + random(32))
    x += tf.nn.relu(tf.nn.depthwise_conv2d(x, random(3, 3, 32, 1) / 3, [1] * 4, "SAME"))
    x = tf.concat([tf.nn.max_pool2d(x, 2, 2, "VALID"), tf.nn.avg_pool2d(x, 3, 2, "SAME")], 3)
    x = tf.reshape(x, [tf.shape(x)[0], 256]) @ (random(256, 10) / 40) + random(10)
    return {"logits": x, "scores": tf.nn.softmax(x)}


def many_ops(x):
    row = x[:, 0, 0]
    best = tf.argmax(row, 1)
    size = tf.shape(x)[0]
    values = [
        tf.add_n([x, tf.square(x), tf.zeros_like(x)]),
        tf.where(x > 0.3, x, tf.cast(x >= -0.2, tf.float32)),
        tf.raw_ops.Select(condition=row[:, 0] > 0, x=row, y=-row),
        tf.expand_dims(x, 1)[..., tf.newaxis, ::-2][:, 0, 1:-1],
        tf.fill([size, 3], row[0, 0]) * tf.range(3.0)
        + tf.cast(tf.range(size), tf.float32)[:, None],
        tf.nn.l2_normalize(x, -1),
        tf.nn.local_response_normalization(x, 1, 1.5, 0.7, 0.6),
        tf.one_hot(best, 4, 2.0, -1.0),
        tf.gather(random(4, 5), best),
        tf.nn.conv2d_transpose(x, random(3, 3, 2, 4), [size, 15, 16, 2], 2, "SAME"),
        tf.nn.conv2d_transpose(x, random(2, 3, 2, 4), [size, 17, 17, 2], 2, "VALID"),
        tf.nn.conv2d(x, random(3, 2, 4, 3), 1, "SAME", dilations=[2, 3]),
        tf.nn.conv3d(x[:, None], random(1, 2, 3, 4, 2), [1, 1, 2, 1, 1], "SAME"),
        tf.image.resize(x, [5, 11]),
        tf.image.resize(x, [5, 11], "nearest"),
        tf.pad(x, [[0, 0], [1, 2], [0, 1], [0, 0]], "REFLECT"),
        tf.pad(x, [[0, 0], [1, 2], [0, 1], [0, 0]], constant_values=3),
        tf.nn.depth_to_space(x, 2),
        tf.batch_to_space(tf.space_to_batch(x, [2, 3], [[0, 0], [1, 0]]), [3, 2], [[1, 0], [0, 0]]),
        tf.stack(tf.unstack(x, axis=3)[::-1], 1),
        tf.concat(tf.split(x, [1, -1, 2], 1)[::-1] + tf.split(x, 2, 1), 1),
        tf.matmul(x, tf.reverse(x, [1]), adjoint_a=True),
        tf.cumsum(tf.nn.gelu(row), 1, exclusive=True),
        tf.broadcast_to(row[:, None], [size, 2, 4]) + tf.tile(row, [1, 2])[:, None, 1:5],
        tf.nn.log_softmax(tf.nn.leaky_relu(tf.reduce_max(x, [1, -2]), 0.3)),
        *tf.math.top_k(row, 2),
    ]
    return {f"y{i}": value for i, value in enumerate(values)}


def by_tensorflow(functions, shape, folder, **settings):
    saved = save_functions(folder / "saved", functions, shape, None)
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved), signature_keys=list(functions))
    for name, value in settings.items():
        setattr(converter, name, value)
    path = folder / "old.tflite"
    path.write_bytes(converter.convert())
    return Converted(path)


def assert_same(old, new, inputs, tolerance=OP_TOLERANCE, signature=None):
    expected = old.run(inputs, xnnpack=False, signature=signature)
    for xnnpack in (False, True):
        actual = new.run(inputs, xnnpack=xnnpack, signature=signature)
        assert actual.keys() == expected.keys()
        for name, wanted in expected.items():
            assert_matches(actual[name], wanted, tolerance, name)


def interface(model):
    """In the subgraph's order, which is all that many apps go by."""
    interpreter = model.interpreter()
    return [
        (each["dtype"], list(each["shape_signature"]), each["quantization"])
        for each in interpreter.get_input_details() + interpreter.get_output_details()
    ]


def edited(model, folder, edit):
    tables = schema.ModelT.InitFromPackedBuf(model.path.read_bytes())
    edit(tables)
    builder = flatbuffers.Builder()
    builder.Finish(tables.Pack(builder), b"TFL3")
    path = folder / "edited.tflite"
    path.write_bytes(builder.Output())
    return Converted(path)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    return by_tensorflow({"serving_default": network}, [None, *IMAGE[1:]], folder)


def test_a_dynamic_batch_stays_dynamic(old, tmp_path):
    new = convert(old.path, tmp_path)
    assert interface(new) == interface(old)
    assert "SHAPE" in old.ops()
    assert "SHAPE" not in new.ops()
    for batch in (1, 3):
        assert_same(old, new, {"x": random(batch, *IMAGE[1:])})


def test_shape_fixes_the_batch(old, tmp_path):
    new = convert(old.path, tmp_path, ["--shape", "x=2,8,8,4"])
    assert interface(new)[0][1] == IMAGE
    assert_same(old, new, {"x": random(*IMAGE)})


def test_outputs_are_chosen_by_name(old, tmp_path):
    new = convert(old.path, tmp_path, ["--outputs", "logits"])
    inputs = {"x": random(*IMAGE)}
    new.check(inputs, {"logits": old.run(inputs)["logits"]})
    rest = convert(old.path, tmp_path, ["--inputs", "logits", "--outputs", "scores"])
    assert rest.ops() == {"SOFTMAX": 1}


@pytest.mark.parametrize("batch", [2, None])
def test_ops_of_tensorflows_converter(batch, tmp_path):
    old = by_tensorflow({"serving_default": many_ops}, [batch, *IMAGE[1:]], tmp_path)
    assert_same(old, convert(old.path, tmp_path), {"x": random(*IMAGE)})


@pytest.mark.parametrize("weights", ["float16", "int8"])
def test_small_weights_stay_small(weights, old, tmp_path):
    spec = tf.lite.TargetSpec(supported_types=[tf.float16] if weights == "float16" else [])
    settings = {"optimizations": [tf.lite.Optimize.DEFAULT], "target_spec": spec}
    small = by_tensorflow({"serving_default": network}, IMAGE, tmp_path, **settings)
    new = convert(small.path, tmp_path)
    assert new.path.stat().st_size <= small.path.stat().st_size < 0.8 * old.path.stat().st_size
    # Hybrid kernels also round their input to 8 bits.
    assert_same(small, new, {"x": random(*IMAGE)}, OP_TOLERANCE if weights == "float16" else 0.02)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_integer_kernels_keep_their_scales(dtype, tmp_path):
    old = by_tensorflow(
        {"serving_default": network},
        IMAGE,
        tmp_path,
        optimizations=[tf.lite.Optimize.DEFAULT],
        representative_dataset=lambda: ([random(*IMAGE, seed=seed)] for seed in range(4)),
        inference_input_type=tf.as_dtype(dtype),
        inference_output_type=tf.as_dtype(dtype),
    )
    new = convert(old.path, tmp_path)
    assert interface(new) == interface(old)
    assert np.float32 not in {each["dtype"] for each in new.interpreter().get_tensor_details()}
    x = np.random.default_rng(0).normal(128, 30, IMAGE).clip(0, 255) + np.iinfo(dtype).min
    expected, actual = (model.run({"x": x.astype(dtype)}, xnnpack=False) for model in (old, new))
    for name, wanted in expected.items():
        assert np.ptp(wanted.astype(int)) > 20
        np.testing.assert_array_equal(actual[name], wanted)


def test_signatures_are_kept_or_chosen(tmp_path):
    functions = {"encode": lambda x: {"code": tf.tanh(x)}, "decode": lambda x: {"image": x * 2}}
    old = by_tensorflow(functions, [3], tmp_path)
    new = convert(old.path, tmp_path)
    assert new.interpreter().get_signature_list() == old.interpreter().get_signature_list()
    for key in functions:
        assert_same(old, new, {"x": random(3)}, signature=key)
    assert convert(old.path, tmp_path, ["--signature", "decode"]).ops() == {"MUL": 1}
    with pytest.raises(RefusedError, match=r'no signature "code"; there are .*"decode"'):
        convert(old.path, tmp_path, ["--signature", "code"])


def test_a_file_in_the_oldest_style(old, tmp_path):
    def edit(model):
        model.signatureDefs = None
        for code in model.operatorCodes:
            code.builtinCode = 0

    new = convert(edited(old, tmp_path, edit).path, tmp_path)
    assert new.interface("serving_default")[0] == ["serving_default_x:0"]
    assert new.ops() == convert(old.path, tmp_path).ops()


@pytest.mark.parametrize("comment", [b"", b"labels, version 2"])
def test_attached_files_stay_compressed(comment, old, tmp_path):
    source = tmp_path / "attached.tflite"
    source.write_bytes(old.path.read_bytes())
    with zipfile.ZipFile(source, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("vocabulary.txt", "word\n" * 10_000)
        archive.comment = comment
    with zipfile.ZipFile(convert(source, tmp_path).path) as archive:
        assert archive.read("vocabulary.txt") == b"word\n" * 10_000
        assert archive.getinfo("vocabulary.txt").compress_size < 1000


def test_metadata_and_attached_files_are_kept(old, tmp_path):
    def edit(model):
        for name in ("TFLITE_METADATA", "OfflineMemoryAllocation"):
            model.metadata.append(schema.MetadataT(name, len(model.buffers)))
            model.buffers.append(schema.BufferT(list(b"about it")))

    source = edited(old, tmp_path, edit).path
    with zipfile.ZipFile(source, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary.txt", "a\n")
    new = convert(source, tmp_path)
    content = new.path.read_bytes()
    model = schema.ModelT.InitFromPackedBuf(content)
    names = [entry.name for entry in model.metadata]
    assert sorted(names) == [b"CONVERSION_METADATA", b"TFLITE_METADATA", b"min_runtime_version"]
    kept = model.metadata[names.index(b"TFLITE_METADATA")]
    assert bytes(model.buffers[kept.buffer].data) == b"about it"
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert archive.read("labels.txt") == b"cat\ndog\n"
        # Some readers take the directory's offset on trust.
        assert int.from_bytes(content[-6:-2], "little") == archive.start_dir
    assert_same(old, new, {"x": random(*IMAGE)})


def test_buffers_at_file_offsets(old, tmp_path):
    start, tail = 1 << 16, bytearray()

    def edit(model):
        for buffer in model.buffers:
            if buffer.data is not None:
                buffer.offset, buffer.size = start + len(tail), len(buffer.data)
                tail.extend(bytes(buffer.data))
                buffer.data = None

    source = edited(old, tmp_path, edit).path
    source.write_bytes(source.read_bytes().ljust(start, b"\0") + tail)
    assert_same(old, convert(source, tmp_path), {"x": random(*IMAGE)})
    source.write_bytes(source.read_bytes()[: start + 100])
    with pytest.raises(RefusedError, match="truncated"):
        convert(source, tmp_path)


@pytest.mark.parametrize("seed", range(40))
def test_our_own_files(seed, tmp_path):
    program = generate("onnx", seed)
    source = onnx_backend.write(program, tmp_path)
    old = Converted(convert(source.path, tmp_path).path.rename(tmp_path / "old.tflite"))
    new = convert(old.path, tmp_path)
    assert new.interface() == old.interface()
    assert_same(old, new, dict(zip(source.input_names, program.samples()[0], strict=True)))


def test_all_unsupported_ops_are_named(old, tmp_path):
    def edit(model):
        codes = {code.builtinCode: code for code in model.operatorCodes}
        custom, other = codes[schema.BuiltinOperator.CONV_2D], codes[schema.BuiltinOperator.SOFTMAX]
        custom.builtinCode, custom.customCode = schema.BuiltinOperator.CUSTOM, "Detect"
        other.builtinCode = schema.BuiltinOperator.SVDF

    with pytest.raises(RefusedError, match=r"(?s)2 unsupported ops.*Detect.*SVDF"):
        convert(edited(old, tmp_path, edit).path, tmp_path)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("isVariable", True, "is a variable"),
        ("sparsity", schema.SparsityParametersT(), "is sparse"),
        ("type", schema.TensorType.COMPLEX64, "has the type complex64"),
        ("buffer", 0, "no earlier op computes it"),
        ("buffer", 9999, "refers to buffer 9999"),
        ("shape", [1 << 20, 3, 3, 4], "bytes"),
    ],
)
def test_tensors_that_are_refused(field, value, message, old, tmp_path):
    def edit(model):
        graph = model.subgraphs[0]
        setattr(graph.tensors[graph.operators[0].inputs[1]], field, value)

    with pytest.raises(RefusedError, match=message):
        convert(edited(old, tmp_path, edit).path, tmp_path)


def test_truncated_files_are_refused(old, tmp_path):
    content, source = old.path.read_bytes(), tmp_path / "cut.tflite"
    for size in range(8, len(content) - 8, len(content) // 20):
        source.write_bytes(content[:size])
        with pytest.raises(RefusedError, match="truncated"):
            convert(source, tmp_path)


def test_corrupted_files_do_not_crash(old, tmp_path):
    generator = np.random.default_rng(0)
    content = np.frombuffer(old.path.read_bytes(), np.uint8)
    source, output = tmp_path / "bad.tflite", tmp_path / "new.tflite"
    statuses = set()
    for _ in range(150):
        damaged = content.copy()
        # The graph's tables are at the end.
        damaged[generator.integers(-4000, 0, 2)] = generator.choice([0, 1, 2, 5, 127, 255], 2)
        source.write_bytes(damaged.tobytes())
        output.unlink(missing_ok=True)
        status = liteconv("convert", source, "-o", output).returncode
        assert output.exists() == (status == 0)
        statuses.add(status)
    assert statuses == {0, 1}


@pytest.mark.parametrize("activations", [np.float32, np.int16])
def test_hybrid_and_16_bit_kernels_are_kept(activations, tmp_path):
    settings = {"optimizations": [tf.lite.Optimize.DEFAULT]}
    if activations == np.int16:
        wide = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        settings["target_spec"] = tf.lite.TargetSpec([wide])
        settings["representative_dataset"] = lambda: [[random(*IMAGE)]]
    old = by_tensorflow({"serving_default": network}, IMAGE, tmp_path, **settings)
    new = convert(old.path, tmp_path)
    assert new.ops().total() <= old.ops().total()
    inputs = {"x": random(*IMAGE)}
    for name, wanted in old.run(inputs).items():
        assert_matches(new.run(inputs)[name], wanted, OP_TOLERANCE, name)
