"""Caches: a scatter becomes an update of a slice, and growth does not slow float16 weights."""

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import assert_matches, convert
from conformance.onnx.cases import Net, run_onnx_runtime


def assert_updates_in_place(model, count=1):
    ops = model.ops()
    assert ops["DYNAMIC_UPDATE_SLICE"] == count
    assert not any("SEGMENT" in op or "SCATTER" in op or op == "TRANSPOSE" for op in ops)


@pytest.mark.parametrize("count", [1, 3])
def test_index_copy_as_torch_exports_it(tmp_path, count):
    net = Net()
    cache, added = net.input(1, 2, 16, 4), net.input(1, 2, count, 4)
    at = net.feed(np.array([9, 2, 9][:count]))
    turned = [net.Transpose(each, perm=[2, 1, 0, 3]) for each in (cache, added)]
    y = net.Transpose(
        net.ScatterND(turned[0], net.Unsqueeze(at, [1]), turned[1]), perm=[2, 1, 0, 3]
    )
    model = net.check_calls(tmp_path, [y], {at: [-1, 0, 15][:count]})
    assert_updates_in_place(model, count)


def test_elements_at_a_position_that_is_spread_over_the_update(tmp_path):
    net = Net()
    at = net.feed(np.array([5]))
    indices = net.Expand(net.Reshape(at, [1, 1, 1, 1]), [1, 2, 1, 4])
    y = net.ScatterElements(net.input(1, 2, 16, 4), indices, net.input(1, 2, 1, 4), axis=2)
    assert_updates_in_place(net.check_calls(tmp_path, [y], {at: [-3]}))


def test_positions_that_differ_between_heads_stay_a_scatter(tmp_path):
    net = Net()
    indices = net.feed(net.random.integers(0, 16, (1, 12, 1, 12)))
    y = net.ScatterElements(net.input(1, 12, 16, 12), indices, net.input(1, 12, 1, 12), axis=2)
    assert "DYNAMIC_UPDATE_SLICE" not in net.check(tmp_path, y).ops()


def test_tensorflow(tmp_path):
    specs = [
        tf.TensorSpec([16, 4], name="cache"),
        tf.TensorSpec([], tf.int32, "at"),
        tf.TensorSpec([1, 4], name="row"),
    ]
    step = tf.function(
        lambda cache, at, row: {"y": tf.tensor_scatter_nd_update(cache, [[at]], row)}, specs
    )
    tf.saved_model.save(tf.Module(), tmp_path / "saved", signatures=step)
    model = convert(tmp_path / "saved", tmp_path)
    inputs = {
        "cache": np.zeros((16, 4), "f"),
        "at": np.array(7, np.int32),
        "row": np.ones((1, 4), "f"),
    }
    np.testing.assert_array_equal(model.run(inputs)["y"], step(**inputs)["y"])
    assert_updates_in_place(model)


def decoder(cache_length):
    net = Net()
    x = net.input(1, 2, 128, declared=[1, "new", 128])
    weights, outputs = net.weights(128, 128), []
    for _ in range(2):
        past = net.input(1, 3, 128, declared=[1, cache_length, 128])
        keys = net.Concat(past, net.Add(net.MatMul(x, weights), net.weights(128)), axis=1)
        scores = net.MatMul(x, net.Transpose(keys, perm=[0, 2, 1]))
        # XNNPACK leaves the selection to a builtin kernel, which parts the graph.
        scores = net.Where(net.Less(scores, 1e3), net.Mul(scores, 0.1), -1e4)
        x = net.MatMul(net.MatMul(net.Softmax(scores), keys), net.weights(128, 128))
        outputs.append(keys)
    return net, [x, *outputs]


def test_half_weights_stay_out_of_an_arena_that_grows(tmp_path):
    net, outputs = decoder("old")
    path = net.save(tmp_path, *outputs)
    model = convert(path, tmp_path, ["--quantize", "float16", "--verify"])
    assert model.path.stat().st_size < 3.3 * 2 * 128 * 128
    for xnnpack in (False, True):
        interpreter = model.interpreter(xnnpack=xnnpack)
        runner = interpreter.get_signature_runner()
        for new, old in [(2, 3), (1, 5), (1, 6), (4, 1)]:
            inputs = {
                name: net.weights(1, new if name == "x0" else old, 128) * 9 for name in net.sample
            }
            actual = runner(**inputs)
            for name, wanted in run_onnx_runtime(path, inputs).items():
                assert_matches(actual[name], wanted, 2e-3, name)
        assert "DEQUANTIZE" not in {op["op_name"] for op in interpreter._get_ops_details()}

    (tmp_path / "again").mkdir()
    again = convert(model.path, tmp_path / "again")
    assert again.ops()["IF"] == model.ops()["IF"]
    assert again.path.stat().st_size < 3.3 * 2 * 128 * 128


def test_without_growth_the_layers_stay_where_they_are(tmp_path):
    net, outputs = decoder(3)
    model = convert(net.save(tmp_path, outputs[0]), tmp_path, ["--quantize", "float16"])
    assert "IF" not in model.ops()
