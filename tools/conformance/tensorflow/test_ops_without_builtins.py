"""The ops that TensorFlow's own converter leaves to its Flex runtime."""

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import liteconv
from conformance.tensorflow.cases import Case, check, floats, ints, weights
from conformance.tensorflow.saved_models import save_functions

raw = tf.raw_ops
PIXELS = floats(None, 5, 6, 3, low=0, high=1)


def coarse(x):
    """With many greys and ties between channels."""
    return tf.round(x * 2) / 2


def projected(interpolation, fill_mode):
    def function(images, nudges):
        transforms = [0.83, 0.41, -2.3, -0.37, 1.21, 1.7, 0.013, -0.021] + nudges * 0.01
        return raw.ImageProjectiveTransformV3(
            images=images,
            transforms=transforms * [2.3, 1, 2, 1, 1.9, -3, 1, 1],
            output_shape=[7, 9],
            fill_value=0.3,
            interpolation=interpolation,
            fill_mode=fill_mode,
        )

    return function, PIXELS, floats(None, 8)


def dilated(heights, strides=(1, 1, 1, 1), padding="SAME", rates=(1, 1, 1, 1)):
    return lambda x: tf.nn.dilation2d(x, heights, strides, padding, "NHWC", rates), PIXELS


def mfcc(rate, **options):
    def function(x):
        power = raw.AudioSpectrogram(input=x, window_size=480, stride=160, magnitude_squared=True)
        return raw.Mfcc(spectrogram=power, sample_rate=rate, **options)

    return function, floats(1600, 2)


def ctc(**options):
    def function(scores, lengths):
        (paths,), costs = tf.nn.ctc_greedy_decoder(scores, lengths, **options)
        return paths.indices, paths.values, paths.dense_shape, costs, tf.sparse.to_dense(paths, -1)

    return function, floats(9, 4, 3), ints(4, low=0, high=10)


def sparse(x):
    return tf.sparse.from_dense(tf.nn.relu(x))


def embedded(combiner, *, weighted=False):
    def function(ids):
        picked = sparse(ids)
        shares = picked.with_values(tf.cast(picked.values, tf.float32)) if weighted else None
        return tf.nn.safe_embedding_lookup_sparse(weights(9, 4), picked, shares, combiner)

    return function, ints(None, 3, 2, low=-9, high=9, dtype=np.int64)


def ragged(x):
    return tf.ragged.boolean_mask(x, x > 0)


def twice_ragged(x):
    return tf.RaggedTensor.from_row_lengths(ragged(x), [1, 0, 3])


def parts(x):
    return tf.nest.flatten(x, expand_composites=True)


def sets(operation):
    return lambda a, b: parts(operation(a, b)), ints(None, 2, 6, high=0), ints(None, 2, 4, high=0)


def definite(x):
    return x @ tf.linalg.matrix_transpose(x) + tf.eye(x.shape[-1])


def steady(x):
    """Well-conditioned, but with no pivot on its diagonal."""
    return tf.roll(x * 0.1 + tf.eye(x.shape[-1]), 1, -1) * (1 - tf.eye(x.shape[-1]))


def triangular(lower, adjoint):
    def function(a, b):
        return tf.linalg.triangular_solve(a * 0.3 + tf.eye(4) * 2, b, lower, adjoint)

    return function, floats(3, 4, 4), floats(4, 2)


def gradient(function, *inputs):
    def gradients(*xs):
        loss = tf.reduce_sum(tf.sin(function(*xs)))
        return [tf.convert_to_tensor(each) for each in tf.gradients(loss, xs)]

    return gradients, *inputs


IMAGES = floats(None, 7, 6, 2)
CASES = {
    "RGBToHSV": (lambda x: [tf.image.rgb_to_hsv(each) for each in (x, coarse(x))], PIXELS),
    "HSVToRGB": (tf.image.hsv_to_rgb, PIXELS),
    "AdjustHue": (
        lambda x, d: tf.image.adjust_hue(coarse(x) * 255 - 9, d),
        PIXELS,
        floats(low=-1, high=1),
    ),
    "AdjustSaturation": (lambda x: [tf.image.adjust_saturation(x, k) for k in (0.3, 4)], PIXELS),
    "AdjustContrastv2": (lambda x: tf.image.adjust_contrast(x, 1.7), PIXELS),
    "Dilation2D": dilated(weights(2, 3, 3), rates=(1, 2, 1, 1)),
    "Dilation2D strided": dilated(weights(3, 2, 3), (1, 2, 2, 1), "VALID"),
    "Dilation2D flat": dilated(np.ones((3, 3, 3), "f")),
    **{
        f"ImageProjectiveTransformV3 {how} {border}": projected(how, border)
        for how in ("NEAREST", "BILINEAR")
        for border in ("CONSTANT", "REFLECT", "WRAP", "NEAREST")
    },
    "ImageProjectiveTransformV2": (
        lambda x: raw.ImageProjectiveTransformV2(
            images=x,
            transforms=[[0.9, 0.2, 1, 0, 1.1, -1, 0, 0]],
            output_shape=[4, 4],
            interpolation="BILINEAR",
        ),
        PIXELS,
    ),
    "AudioSpectrogram": (
        lambda x: raw.AudioSpectrogram(input=x, window_size=6, stride=2),
        floats(31, None),
    ),
    "Mfcc": mfcc(16000),
    "Mfcc with limits": mfcc(
        22050,
        lower_frequency_limit=300,
        upper_frequency_limit=7600,
        filterbank_channel_count=24,
        dct_coefficient_count=10,
    ),
    "CTCGreedyDecoder": ctc(),
    "CTCGreedyDecoder with repeats": ctc(merge_repeated=False, blank_index=0),
    **{f"embedding {each}": embedded(each) for each in ("sum", "mean", "sqrtn")},
    "embedding with weights": embedded("mean", weighted=True),
    "SparseReshape": (lambda x: parts(tf.sparse.reshape(sparse(x), [2, -1, 3])), floats(None, 6)),
    "SparseFillEmptyRows": (
        lambda x: parts(tf.sparse.fill_empty_rows(sparse(x), 7.0)),
        floats(9, 2),
    ),
    "SparseReorder": (lambda x: parts(tf.sparse.transpose(sparse(x))), floats(4, 5)),
    "SparseTensorDenseMatMul": (
        lambda a, b: tf.sparse.sparse_dense_matmul(sparse(a), b, True, True),
        floats(4, None),
        floats(3, 4),
    ),
    "SparseSegment*WithNumSegments": (
        lambda x: [
            each(x, [3, 0, 1], [0, 0, 2], 5)
            for each in (tf.sparse.segment_sum, tf.sparse.segment_mean, tf.sparse.segment_sqrt_n)
        ],
        floats(4, 3),
    ),
    "ParallelDynamicStitch": (
        lambda a, b: raw.ParallelDynamicStitch(indices=[[2, 0], [1]], data=[a, b]),
        floats(2, 3),
        floats(1, 3),
    ),
    "RaggedTensorToTensor": (lambda x: ragged(x).to_tensor(-1.0), floats(None, 5)),
    "RaggedTensorToTensor cut": (lambda x: ragged(x).to_tensor(shape=[5, 2]), floats(None, 5)),
    "RaggedTensorToTensor nested": (lambda x: twice_ragged(x).to_tensor(), floats(4, 5)),
    "RaggedTensorToTensor by rows": (
        lambda x: tf.RaggedTensor.from_value_rowids(x, [0, 0, 2, 3], 5).to_tensor(),
        floats(4, 3),
    ),
    "RaggedTensorToSparse": (lambda x: parts(twice_ragged(x).to_sparse()), floats(4, 5)),
    "RaggedRange": (lambda a, b: parts(tf.ragged.range(a, b, [2, -3, 1, -1])), ints(4), ints(4)),
    "RaggedGather": (lambda x: parts(tf.gather(ragged(x), [3, 0, 3])), floats(4, 5)),
    "intersection": sets(tf.sets.intersection),
    "union": sets(tf.sets.union),
    "difference": sets(tf.sets.difference),
    "other difference": sets(lambda a, b: tf.sets.difference(a, b, aminusb=False)),
    "ListDiff": (lambda a, b: list(raw.ListDiff(x=a, y=b)), ints(12), ints(None)),
    "MatrixInverse": (lambda x: tf.linalg.inv(steady(x)), floats(None, 5, 5)),
    "MatrixInverse of one": (lambda x: tf.linalg.inv(x), floats(1, 1)),
    "MatrixSolve": (
        lambda a, b: tf.linalg.solve(steady(a), b, True),
        floats(2, 4, 4),
        floats(2, 4, 3),
    ),
    **{
        f"MatrixTriangularSolve {lower} {adjoint}": triangular(lower, adjoint)
        for lower in (False, True)
        for adjoint in (False, True)
    },
    "Cholesky": (lambda x: tf.linalg.cholesky(definite(x)), floats(None, 2, 4, 4)),
    "TensorStridedSliceUpdate": (
        lambda x, y: raw.TensorStridedSliceUpdate(
            input=x, begin=[-3, 4], end=[0, 0], strides=[1, -2], value=y, end_mask=1
        ),
        floats(4, 5),
        floats(3, 2),
    ),
    **{
        f"gradient of {each.__name__}": gradient(lambda x, f=each: f(x * 4), floats(None, 9))
        for each in (
            *(tf.nn.relu, tf.nn.relu6, tf.nn.leaky_relu, tf.nn.elu, tf.nn.selu, tf.nn.softplus),
            *(tf.nn.softsign, tf.tanh, tf.sigmoid, tf.nn.gelu, tf.nn.softmax, tf.nn.silu),
        )
    },
    **{
        f"gradient of {each.__name__}": gradient(each, floats(5, low=0.5))
        for each in (tf.sqrt, tf.math.rsqrt, tf.math.reciprocal)
    },
    "SoftplusGrad": (lambda g, x: raw.SoftplusGrad(gradients=g, features=x), floats(9), floats(9)),
    "gradient of a dense layer": gradient(
        lambda x, w, b: tf.nn.bias_add(x @ w, b) * b, floats(None, 3), floats(3, 4), floats(4)
    ),
    "gradient of slices": gradient(
        lambda x, y: tf.concat([x[:, 1:3], y, x[:, ::-2]], 1), floats(None, 5), floats(None, 2)
    ),
    "gradient of Conv2D": gradient(
        lambda x, w: tf.nn.conv2d(x, w, [2, 1], "SAME"), IMAGES, floats(3, 2, 2, 4)
    ),
    "gradient of Conv3D": gradient(
        lambda x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"),
        floats(1, 3, 4, 3, 2),
        floats(2, 2, 1, 2, 3),
    ),
    "gradient of a depthwise convolution": gradient(
        lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "VALID"), IMAGES, floats(3, 2, 2, 2)
    ),
    "gradient of MaxPool": gradient(lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), IMAGES),
    "gradient of MaxPool with ties": gradient(
        lambda x: tf.nn.max_pool2d(x + tf.stop_gradient(tf.round(x) - x), 2, 2, "VALID"),
        floats(2, 7, 6, 2, low=1, high=2),
    ),
    "gradient of AvgPool": gradient(lambda x: tf.nn.avg_pool2d(x, 3, 2, "SAME"), IMAGES),
}


@pytest.mark.parametrize("name", CASES)
def test_op(name, tmp_path):
    check(tmp_path, *CASES[name])


def test_the_sample_rate_may_be_an_input(tmp_path):
    check(tmp_path, lambda x, rate: mfcc(rate)[0](x), floats(800, 1), ints(low=16000, high=44100))


@pytest.mark.parametrize("start", [-2, 1, 9])
def test_xlas_slices_move_to_fit(start, tmp_path):
    from tensorflow.compiler.tf2xla.python import xla

    def function(x, row, at):
        at = tf.stack([at, 0])
        return xla.dynamic_update_slice(x, row, at), xla.dynamic_slice(x, at, [2, 3])

    def reference(x, row, at):
        first, second = tf.clip_by_value(at, 0, 4), tf.clip_by_value(at, 0, 3)
        return tf.tensor_scatter_nd_update(x, [[first]], row), x[second : second + 2]

    inputs = floats(5, 3), floats(1, 3), ints(low=start, high=start + 1)
    Case(function, *inputs, reference=reference).check(tmp_path)


def test_silence_decodes_to_nothing_in_run_too(tmp_path):
    def decode(scores):
        (paths,), _ = tf.nn.ctc_greedy_decoder(scores, [5])
        return {"text": tf.sparse.to_dense(paths, -1)}

    source = save_functions(tmp_path / "saved", {"decode": decode}, [5, 1, 3], tf.Module())
    np.savez(tmp_path / "in.npz", np.tile(np.float32([0, 0, 9]), (5, 1, 1)))
    result = liteconv("run", source, "--samples", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    assert result.returncode == 0, result.stderr
    assert np.load(tmp_path / "out.npz")["text"].shape == (1, 0)
