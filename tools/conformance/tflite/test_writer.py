"""The file itself: its buffers, its shapes, and the versions that it asks of the runtime."""

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import OP_NAMES, Converted, convert
from conformance.tensorflow.saved_models import random, save_functions

WEIGHTS = random(33, 33)


def save(function, shape, folder):
    return save_functions(folder / "saved", {"serving_default": function}, shape, None)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    def function(x):
        for weights in (WEIGHTS, random(33, 33, seed=1), WEIGHTS.copy(), random(33, 3)):
            x = tf.tanh(x @ weights)
        return tf.where([True, False, True], x, -x), tf.reduce_sum(x)

    return save(function, [None, 33], tmp_path_factory.mktemp("writer"))


def test_buffers_are_aligned_distinct_and_followed_by_spare_bytes(source, tmp_path):
    converted = convert(source, tmp_path)
    content, model = converted.path.read_bytes(), converted.flatbuffer()
    assert (content[4:8], model.Version()) == (b"TFL3", 3)
    assert model.Buffers(0).DataLength() == 0
    buffers = [model.Buffers(i) for i in range(1, model.BuffersLength())]
    for buffer in buffers:
        start = buffer._tab.Vector(buffer._tab.Offset(4))
        assert start % 16 == 0
        # XNNPACK reads up to 16 bytes past the end of a tensor.
        assert start + buffer.DataLength() + 16 <= len(content)
    contents = [buffer.DataAsNumpy().tobytes() for buffer in buffers]
    assert len(set(contents)) == len(contents)
    assert content.count(np.ascontiguousarray(WEIGHTS.T).tobytes()) == 1


def test_the_same_model_gives_the_same_bytes(source, tmp_path):
    (tmp_path / "elsewhere").symlink_to(source)
    paths = [source, source, source, tmp_path / "elsewhere"]
    assert len({convert(path, tmp_path).path.read_bytes() for path in paths}) == 1


def test_dynamic_sizes_are_in_the_shape_signature(source, tmp_path):
    interpreter = convert(source, tmp_path).interpreter()
    details = interpreter.get_input_details() + interpreter.get_output_details()
    assert [list(each["shape"]) for each in details] == [[1, 33], [1, 3], []]
    assert [list(each["shape_signature"]) for each in details] == [[-1, 33], [-1, 3], []]


def test_a_scalar_has_a_rank(source, tmp_path):
    graph = convert(source, tmp_path).flatbuffer().Subgraphs(0)
    assert graph.Tensors(graph.Outputs(1)).HasRank()


def versions(converted):
    """Of each op, and the oldest runtime that has them all."""
    model = converted.flatbuffer()
    codes = map(model.OperatorCodes, range(model.OperatorCodesLength()))
    (runtime,) = (
        model.Buffers(each.Buffer()).DataAsNumpy().tobytes()
        for each in map(model.Metadata, range(model.MetadataLength()))
        if each.Name() == b"min_runtime_version"
    )
    return {OP_NAMES[code.BuiltinCode()]: code.Version() for code in codes}, runtime


IMAGE = [1, 6, 6, 4]
RANK_5 = [2, 3, 2, 3, 2]


def conv_transpose(x):
    return tf.nn.conv2d_transpose(x, random(2, 2, 3, 4), [1, 12, 12, 3], 2)


# Graphs for which both converters choose the same ops.
VERSIONED = {
    "conv": (lambda x: tf.nn.conv2d(x, random(3, 3, 4, 2), 1, "SAME"), IMAGE),
    "grouped_conv": (lambda x: tf.nn.conv2d(x, random(3, 3, 2, 6), 1, "SAME"), IMAGE),
    "dilated_depthwise": (
        lambda x: tf.raw_ops.DepthwiseConv2dNative(
            input=x,
            filter=random(2, 2, 4, 1),
            strides=[1] * 4,
            padding="SAME",
            dilations=[1, 2, 2, 1],
        ),
        IMAGE,
    ),
    "conv_3d": (lambda x: tf.nn.conv3d(x, random(2, 2, 2, 2, 3), [1] * 5, "SAME"), RANK_5),
    "conv_transpose_bias": (lambda x: conv_transpose(x) + random(3), IMAGE),
    "conv_transpose_relu": (lambda x: tf.nn.relu(conv_transpose(x) + random(3)), IMAGE),
    "dense": (lambda x: x @ random(4, 3) + random(3), [2, 4]),
    "batch_matmul": (lambda x: x @ tf.tanh(x), [2, 3, 3]),
    "transpose_5d": (tf.transpose, RANK_5),
    "transpose_6d": (tf.transpose, [*RANK_5, 3]),
    "pad_5d": (lambda x: tf.pad(x, [[1, 1]] * 5), RANK_5),
    "slice_5d": (lambda x: tf.slice(x, [1] * 5, [1, 2, 1, 2, 1]), RANK_5),
    "half_pixel_resize": (lambda x: tf.image.resize(x, [9, 9]), IMAGE),
    "half_pixel_nearest": (lambda x: tf.image.resize(x, [9, 9], "nearest"), IMAGE),
    "gather_batched": (lambda x: tf.gather(x, [[3, 0, 1], [2, 2, 0]], batch_dims=1), [2, 5]),
    "add_int64": (lambda x: tf.cast(x, tf.int64) + 3, [4]),
    "mul_int64": (lambda x: tf.cast(x, tf.int64) * 3, [4]),
    "gelu": (tf.nn.gelu, [2, 4]),
    "cumsum": (lambda x: tf.cumsum(x, axis=1), [2, 4]),
}


@pytest.mark.parametrize("name", VERSIONED)
def test_versions_are_those_of_tensorflows_converter(name, tmp_path):
    source = save(*VERSIONED[name], tmp_path)
    peer = tmp_path / "peer.tflite"
    peer.write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(source)).convert())
    assert versions(convert(source, tmp_path)) == versions(Converted(peer))


@pytest.mark.parametrize("batch", [4, "N"])
def test_kernel_that_works_in_place_spares_what_is_read_later(batch, tmp_path):
    source = tmp_path / "model.txt"
    source.write_text(f"""graph g {{
      input x: f32[{batch},6]
      %sin = sin(x)
      %cos = cos(x)
      %sum = add(%sin, %cos)
      %view = reshape(%sum, shape=[{batch},2,3])
      %soft = softmax(%view, axis=2)
      %back = reshape(%soft, shape=[{batch},6])
      %both = concat(%back, %sum, axis=0)
      output y = %both
    }}""")
    x = np.random.default_rng(0).normal(size=(4, 6)).astype(np.float32)
    total = np.sin(x) + np.cos(x)
    powers = np.exp(total.reshape(4, 2, 3))
    soft = powers / powers.sum(axis=2, keepdims=True)
    convert(source, tmp_path).check({"x": x}, {"y": np.concatenate([soft.reshape(4, 6), total])})


def test_branch_reads_a_size_that_is_a_product(tmp_path):
    def branch(name, op):
        return f"""graph {name} {{
          input rows: f32[n-1,m*k]
          %0 = {op}(rows)
          %1 = dims(dtype=i64, shape=[], elements=[m*k])
          %2 = cast(%1, dtype=f32)
          %3 = mul(%0, %2)
          output out0 = %3
        }}"""

    source = tmp_path / "model.txt"
    source.write_text(f"""graph main {{
      input c: bool[]
      input x: f32[n,m,k]
      %0 = slice(x, begin=[1,0,0], shape=[n-1,m,k], strides=[1,1,1])
      %1 = reshape(%0, shape=[n-1,m*k])
      %2 = if(c, %1, types=[f32[n-1,m*k]],
              then={branch("then", "neg")}, else={branch("else", "abs")})
      output y = %2
    }}""")
    x = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
    convert(source, tmp_path).check({"c": np.array(True), "x": x}, {"y": x[1:].reshape(3, 6) * -6})
