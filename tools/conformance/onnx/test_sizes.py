"""ONNX operands that are sizes and depend on the inputs' values, against ONNX Runtime."""

import numpy as np
import pytest

from conformance.onnx.cases import Net

MOST = 2**63 - 1
# What to make of x[2,3,4] and an integer vector, and the vectors to try.
CASES = {
    "reshape": (lambda n, x, v: n.Reshape(x, v), [[4, 6], [0, -1], [-1, 0], [24, 1]]),
    "reshape_partly": (lambda n, x, v: n.Reshape(x, n.Concat([0], v, [-1], axis=0)), [[6], [0]]),
    "expand": (lambda n, x, v: n.Expand(n.ReduceMax(x, [1]), v), [[2, 1, 5, 1], [1, 2, 1, 4]]),
    "tile": (lambda n, x, v: n.Tile(x, v), [[1, 2, 3], [2, 1, 1]]),
    "fill": (lambda n, x, v: n.Add(n.ConstantOfShape(v), x), [[5, 1, 1, 1], [1, 2, 3, 4]]),
    "range": (
        lambda n, x, v: n.Range(*(n.Gather(v, i) for i in range(3))),
        [[1, 8, 2], [5, -1, -3], [3, 3, 1]],
    ),
    "split": (lambda n, x, v: n.Split(x, v, axis=2, outputs=2)[1], [[1, 3], [3, 1], [0, 4]]),
    "squeeze": (lambda n, x, v: n.Squeeze(n.Slice(x, v, n.Add(v, 1), [1]), [1]), [[0], [2], [-2]]),
    **{
        f"slice_by_{step}": (
            lambda n, x, v, step=step: n.Slice(x, *n.Split(v, [1, 1], outputs=2), [2], [step]),
            [[1, 3], [3, 0], [-3, MOST - 1], [-1, -MOST], [-9, -9], [9, -4], [2, 2]],
        )
        for step in (1, 2, -1, -2)
    },
    **{
        f"pad_{mode}": (
            lambda n, x, v, mode=mode: n.Pad(x, v, None, [1, -1], mode=mode),
            [[1, 2, 0, 3], [0, 0, 0, 0], [2, -1, 1, 0]],
        )
        for mode in ("constant", "reflect", "edge", "wrap")
    },
}


@pytest.mark.parametrize("declared", [None, ["a", "b", "c"]])
@pytest.mark.parametrize("name", CASES)
def test_sizes_from_values(name, declared, tmp_path):
    build, (first, *others) = CASES[name]
    net = Net()
    x, vector = net.input(2, 3, 4, declared=declared), net.feed(np.array(first))
    y = build(net, x, vector)
    net.check_calls(tmp_path, [y, net.Shape(y)], *({vector: each} for each in others))


LAYERS = {
    "conv": lambda net, x: net.conv(x, 3, 2),
    "transposed_conv": lambda net, x: net.ConvTranspose(x, net.weights(3, 2, 2, 2), strides=[2, 2]),
    "max_pool": lambda net, x: net.MaxPool(x, kernel_shape=[2, 2]),
    "average_pool": lambda net, x: net.AveragePool(x, kernel_shape=[2, 2]),
    "resize": lambda net, x: net.Resize(x, None, np.float32([1, 1, 2, 2]), mode="linear"),
    "dense": lambda net, x: net.MatMul(net.Transpose(x, perm=[1, 0, 2, 3]), net.weights(4, 2)),
    "product": lambda net, x: net.MatMul(x, x),
    "reverse": lambda net, x: net.Slice(x, [-1], [-MOST], [1], [-1]),
    "broadcast": lambda net, x: net.Add(net.Concat(*[net.Unsqueeze(x, [0])] * 2, axis=0), x),
    "cast": lambda net, x: net.Cast(x, to=6),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_on_no_rows(layer, tmp_path):
    net = Net()
    rows = net.Slice(net.input(2, 3, 4, 4), [0], net.feed(np.array([2])))
    y = LAYERS[layer](net, rows)
    net.check_calls(tmp_path, [y, net.Identity(y)], {"x1": [0]})


def test_nothing_found_broadcasts_against_a_batch_of_one(tmp_path):
    net = Net()
    scores, scale = net.input(5), net.input(1, 3, declared=["batch", 3])
    found = net.Cast(net.Transpose(net.NonZero(net.Relu(scores))), to=1)
    scaled = net.Add(net.Mul(net.Add(found, scale), found), scale)
    outputs = [net.Shape(scaled), net.Reshape(scaled, [-1, 3, 1])]
    net.check_calls(tmp_path, outputs, {scores: -np.ones(5, np.float32)})


def first_half(net, x):
    return net.Slice(x, [0], net.Div(net.Shape(x, start=1, end=2), [2]), [1])


# What to make of x[batch,length,3] that is empty at a length of 1.
EMPTIED = {
    "slice": first_half,
    "reshape": lambda n, x: n.Reshape(n.Slice(x, [1], [MOST], [1]), [0, 0, 3, 1]),
    "flatten": lambda n, x: n.Reshape(first_half(n, x), [-1, 3]),
    "fill": lambda n, x: n.ConstantOfShape(n.Shape(first_half(n, x))),
    "count": lambda n, x: n.Range(
        np.int32(0),
        n.Cast(n.Gather(n.Shape(n.NonZero(n.Less(x, 0.0))), 1), to=6),
        np.int32(1),
    ),
}


@pytest.mark.parametrize("name", EMPTIED)
def test_output_that_becomes_empty_can_be_read(name, tmp_path):
    net = Net()
    x = net.input(2, 5, 3, declared=["batch", "length", 3])
    net.check_calls(tmp_path, [EMPTIED[name](net, x)], {x: np.ones((2, 1, 3), np.float32)})


def test_slice_with_fixed_bounds_needs_no_copy_to_be_empty(tmp_path):
    net = Net()
    x = net.input(2, 5, 3, declared=["batch", "length", 3])
    y = net.Slice(x, [1], [MOST], [1])
    assert net.check_calls(tmp_path, [y], {x: np.ones((2, 1, 3), np.float32)}).ops().total() == 1


def test_a_squeeze_without_axes_keeps_a_free_size_and_says_so(tmp_path):
    net = Net()
    model = net.check(tmp_path, net.Squeeze(net.input(3, 1, 4, declared=["n", 1, 4])))
    assert "keeps its axis" in model.summary


@pytest.mark.parametrize("mode", ["linear", "cubic", "nearest"])
@pytest.mark.parametrize("declared", [None, [1, 2, "h", "w"]])
def test_aligned_corners_with_a_fractional_scale(mode, declared, tmp_path):
    net = Net()
    x = net.input(1, 2, 7, 9, declared=declared)
    scales = np.array([1, 1, 0.6, 1.7], np.float32)
    y = net.Resize(x, None, scales, mode=mode, coordinate_transformation_mode="align_corners")
    assert "as PyTorch and ONNX Runtime do" in net.check(tmp_path, y).summary


def test_sizes_that_many_slices_by_values_leave(tmp_path):
    """Each slice's size names the one before it several times, as a detector's filters do."""
    net = Net()
    y = net.input(60, 2, declared=["n", 2])
    starts = net.feed(np.arange(24) % 3)
    for i in range(24):
        kept = net.Slice(y, net.Gather(starts, [i]), [MOST], [0])
        y = net.Concat(net.Slice(kept, [0], [50], [0]), net.Slice(y, [0], [1], [0]), axis=0)
    net.check_calls(tmp_path, [y], {starts: np.arange(24) % 5})
