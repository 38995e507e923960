"""ONNX's scatters, searches and vision ops, against ONNX Runtime."""

import numpy as np
import pytest

from conformance.harness import RefusedError, convert, liteconv
from conformance.onnx.cases import Net, run_onnx_runtime


def check_each(net, folder, outputs, *others):
    """With the net's own sample, and then with each other list of inputs."""
    converted = net.check(folder, *outputs)
    for values in others:
        inputs = dict(zip(net.sample, values, strict=True))
        converted.check(inputs, run_onnx_runtime(folder / "model.onnx", inputs))
    return converted


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64, np.uint8])
def test_scatters_with_repeated_indices(tmp_path, dtype):
    net = Net()
    x, rows, cells = (
        net.feed(np.abs(normal(*s) * 2).astype(dtype)) for s in [(5, 3), (4, 3), (4, 2)]
    )
    tuples = net.feed(np.array([[1], [-1], [1], [4]]))
    indices = net.feed(np.array([[0, 1], [0, -4], [2, 1], [0, 3]]))
    reductions = ["none", "add", "max", "min"] + ["mul"] * (dtype != np.int64)
    outputs = [net.ScatterND(x, tuples, rows, reduction=each) for each in reductions]
    outputs += [net.ScatterElements(x, indices, cells, reduction=each) for each in reductions]
    net.check(tmp_path, *outputs)


def test_scatter_at_constant_indices_is_a_gather(tmp_path):
    net = Net()
    y = net.ScatterND(net.input(4, 3, 2), [[1, 0], [3, 2], [1, 0]], net.input(3, 2))
    assert not any("SEGMENT" in op or "SCATTER" in op for op in net.check(tmp_path, y).ops())


def test_selections_may_be_empty(tmp_path):
    net = Net()
    x = net.input(4, 3, declared=["n", 3])
    positive = net.Greater(x, 0.0)
    tuples = net.Transpose(net.NonZero(positive))
    picked = net.GatherND(x, tuples)
    rows = net.Compress(x, net.Gather(positive, 0, axis=1), axis=0)
    outputs = [tuples, net.Exp(picked), net.ScatterND(x, tuples, net.Neg(picked)), rows]
    outputs += [net.MatMul(rows, net.weights(3, 2)), net.ReduceSum(rows, [0])]
    check_each(net, tmp_path, outputs, [normal(7, 3)], [-np.abs(normal(2, 3))])


ON_ROWS = {
    "softmax": lambda net, rows: net.Softmax(rows),
    "softmax_over_rows": lambda net, rows: net.Softmax(rows, axis=0),
    "log_softmax": lambda net, rows: net.LogSoftmax(rows),
    "log_softmax_over_rows": lambda net, rows: net.LogSoftmax(rows, axis=0),
    "mirror": lambda net, rows: net.Pad(rows, [0, 1, 0, 2], mode="reflect"),
    "reverse": lambda net, rows: net.Slice(rows, [-1], [-9], [1], [-1]),
}


@pytest.mark.parametrize("name", ON_ROWS)
def test_a_kernel_that_cannot_take_an_empty_selection_gets_none(tmp_path, name):
    net = Net()
    x = net.input(4, 3, declared=["n", 3])
    rows = net.Compress(x, net.Greater(net.Gather(x, 0, axis=1), 0.0), axis=0)
    check_each(net, tmp_path, [ON_ROWS[name](net, rows)], [-np.abs(normal(2, 3))], [normal(7, 3)])


@pytest.mark.parametrize("ascending", [0, 1])
@pytest.mark.parametrize("axis", [{}, {"axis": 0}])
def test_unique(tmp_path, ascending, axis):
    net = Net()
    x = net.feed(np.round(normal(20, 2)) + 0.0, ["n", 2])
    outputs = net.Unique(x, outputs=4, sorted=ascending, **axis)
    check_each(net, tmp_path, outputs, [np.round(normal(9, 2)) + 0.0])


def test_bounds_at_run_time(tmp_path):
    net = Net()
    x, k = net.input(2, 7, declared=[2, "n"]), net.feed(np.array([3]))
    outputs = [*net.TopK(x, k, outputs=2), *net.TopK(x, k, outputs=2, largest=0)]
    outputs += [net.Slice(x, k, [99], [1], [2]), net.Slice(x, net.Neg(k), [-99], [1], [-1])]
    check_each(net, tmp_path, outputs, [normal(2, 5), np.array([5])], [normal(2, 4), np.array([1])])


def detections(batch, classes, count):
    """On a coarse grid, so that scores tie, overlaps meet thresholds and some boxes are flat."""
    random = np.random.default_rng(count)
    return [
        random.integers(0, 5, (batch, count, 4)).astype(np.float32),
        random.integers(0, 5, (batch, classes, count)).astype(np.float32) / 4,
    ]


@pytest.mark.parametrize("classes", [1, 3])
def test_non_max_suppression(tmp_path, classes):
    def inputs(batch, count, most, overlap, score):
        limits = np.array([most]), np.float32([overlap]), np.float32([score])
        return [*detections(batch, classes, count), *limits]

    net = Net()
    batch = "batch" if classes > 1 else 1
    shapes = [[batch, "n", 4], [batch, classes, "n"], None, None, None]
    kept = net.NonMaxSuppression(*map(net.feed, inputs(1, 40, 99, 0.5, 0.25), shapes))
    others = [(30, 5, 0.25, -1), (9, 2**62, 1, 0), (20, 20, 0, 0), (6, 0, 0.5, 0), (6, 3, 0.5, 1)]
    converted = check_each(
        net, tmp_path, [kept], *(inputs(min(classes, 2), *each) for each in others)
    )
    assert converted.ops()["NON_MAX_SUPPRESSION_V4"] == 1


def test_searches_read_back(tmp_path):
    net = Net()
    boxes, scores = map(net.feed, detections(1, 2, 12))
    outputs = [net.NonMaxSuppression(boxes, scores, [5], [0.5]), *net.Unique(scores, outputs=4)]
    converted = net.check(tmp_path, *outputs)
    (tmp_path / "again").mkdir()
    expected = run_onnx_runtime(tmp_path / "model.onnx", net.sample)
    convert(converted.path, tmp_path / "again").check(net.sample, expected)
    verified = liteconv("convert", tmp_path / "model.onnx", "-o", converted.path, "--verify")
    assert verified.returncode == 0, verified.stderr


@pytest.mark.parametrize(
    ("mode", "rank"), [("nearest", 2), ("linear", 2), ("cubic", 2), ("nearest", 3), ("linear", 3)]
)
def test_grid_sample(tmp_path, mode, rank):
    net = Net()
    x = net.input(2, 3, *[4, 5, 3][:rank], declared=["n", 3, *"hwd"[:rank]])
    grid = net.input(2, *[3, 2, 4][:rank], rank, declared=["n", *[3, 2, 4][:rank], rank])
    outputs = [
        net.GridSample(x, grid, mode=mode, padding_mode=padding, align_corners=aligns)
        for padding in ("zeros", "border", "reflection")
        for aligns in (0, 1)
    ]
    other = [normal(1, 3, *[2, 7, 2][:rank]), 2 * normal(1, *[3, 2, 4][:rank], rank)]
    check_each(net, tmp_path, outputs, other)


def test_spatial_transformer(tmp_path):
    net = Net()
    x, theta = (
        net.input(2, 3, 4, 5, declared=["n", 3, "h", "w"]),
        net.input(2, 2, 3, declared=["n", 2, 3]),
    )
    y = net.GridSample(x, net.AffineGrid(theta, net.Shape(x)))
    check_each(net, tmp_path, [y], [normal(1, 3, 6, 2), normal(1, 2, 3)])


@pytest.mark.parametrize("samples", [0, 2])
def test_roi_align(tmp_path, samples):
    net = Net()
    regions = np.float32([[0, 1, 17, 13], [-6, -5, 4, 30], [3, 3, 3, 3], [9, 2.5, 25, 7]])
    operands = [
        net.input(2, 3, 8, 9),
        net.feed(regions, ["n", 4]),
        net.feed(np.array([0, 1, 1, 0]), ["n"]),
    ]
    sizes = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5, "sampling_ratio": samples}
    outputs = [
        net.RoiAlign(*operands, mode=mode, coordinate_transformation_mode=origin, **sizes)
        for mode in ("avg", "max")
        for origin in ("half_pixel", "output_half_pixel")
    ]
    others = [[normal(2, 3, 8, 9), regions[:n] + 1, np.ones(n, np.int64)] for n in (2, 0)]
    check_each(net, tmp_path, outputs, *others)


def test_int8_keeps_coordinates_exact(tmp_path):
    net = Net()
    features = net.conv(net.input(1, 2, 300, 300), 2, 4, size=1)
    regions = net.feed(np.float32([[1, 2, 280, 255]]))
    outputs = [
        net.GridSample(features, net.Mul(net.input(1, 9, 9, 2), 0.4)),
        net.RoiAlign(features, regions, [0], sampling_ratio=1, output_height=5, output_width=5),
    ]
    # As for other int8 models.
    net.check_quantized(tmp_path, "int8", *outputs, tolerance=0.06)


def test_max_pool_indices(tmp_path):
    net = Net()
    x = net.feed(np.round(normal(2, 3, 6, 8)), ["n", 3, 6, 8])
    halves = {"kernel_shape": [2, 2], "strides": [2, 2]}
    uneven = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 1, 1], "ceil_mode": 1}
    outputs = [net.MaxUnpool(*net.MaxPool(x, outputs=2, **halves), **halves)]
    outputs += net.MaxPool(x, outputs=2, dilations=[1, 2], **uneven)
    outputs += net.MaxPool(x, outputs=2, storage_order=1, **uneven)
    check_each(net, tmp_path, outputs, [normal(1, 3, 6, 8)])


def test_max_unpool_to_another_shape_is_refused(tmp_path):
    net = Net()
    halves = {"kernel_shape": [2, 2], "strides": [2, 2]}
    y = net.MaxUnpool(
        *net.MaxPool(net.input(1, 1, 5, 5), outputs=2, **halves), [1, 1, 5, 5], **halves
    )
    with pytest.raises(RefusedError, match="runtimes disagree"):
        net.check(tmp_path, y)


def test_col2im(tmp_path):
    net = Net()
    x = net.input(2, 12, 12, declared=["n", 12, 12])
    y = net.Col2Im(x, [5, 7], [2, 3], strides=[2, 1], dilations=[1, 2], pads=[1, 0, 0, 1])
    check_each(net, tmp_path, [y], [normal(1, 12, 12)])


def test_deform_conv(tmp_path):
    net = Net(22)
    x, offsets, mask = net.input(2, 4, 5, 6), net.input(2, 24, 3, 4), net.input(2, 12, 3, 4)
    window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 0]}
    weights = net.weights(6, 2, 3, 2)
    y = net.DeformConv(x, weights, offsets, net.weights(6), mask, group=2, offset_group=2, **window)
    net.check(tmp_path, y)


def test_max_roi_pool(tmp_path):
    net = Net()
    regions = [[1, 0, 0, 13, 9], [0, 3, 5, 4, 5], [0, -6, 7, 30, 21], [1, 40, 40, 50, 50]]
    x, regions = net.input(2, 3, 7, 8), net.feed(np.array(regions, np.float32))
    net.check(tmp_path, net.MaxRoiPool(x, regions, pooled_shape=[3, 2], spatial_scale=0.5))
