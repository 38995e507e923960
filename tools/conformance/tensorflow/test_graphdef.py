"""How a GraphDef is read: its encodings, its structure, and the choice of inputs and outputs."""

import random

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework import function as legacy_function
from tensorflow.python.framework import meta_graph

from conformance.harness import RefusedError, convert
from conformance.tensorflow.cases import Case, floats, save, weights

v1 = tf.compat.v1


def network(x):
    hidden = tf.nn.leaky_relu(tf.matmul(x, weights(3, 4), name="dense"), name="hidden")
    left, right = tf.split(hidden, 2, axis=1, name="split")
    return left * right


NETWORK = Case(network, floats(None, 3))
SAMPLE = weights(2, 4)


def node(graph_def, name):
    return next(each for each in graph_def.node if each.name == name)


def converted(graph_def, folder, flags=""):
    return convert(save(graph_def, folder), folder, flags.split())


def refusal(graph_def, folder, flags=""):
    with pytest.raises(RefusedError) as caught:
        converted(graph_def, folder, flags)
    return str(caught.value)


def test_nodes_in_any_order(tmp_path):
    nodes = list(NETWORK.graph_def().node)
    random.Random(0).shuffle(nodes)
    NETWORK.verify(converted(v1.GraphDef(node=nodes), tmp_path))


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n# Frozen.\n" + text.replace("  ", "\t").rstrip(),
        lambda text: text.replace('op: "Mul"', 'op: "Mul" from_the_future { a: 1 }'),
    ],
)
def test_text_gives_the_same_bytes(edit, tmp_path):
    expected = converted(NETWORK.graph_def(), tmp_path).path.read_bytes()
    path = tmp_path / "graph.txt"
    path.write_bytes(edit(text_format.MessageToString(NETWORK.graph_def())).encode())
    assert convert(path, tmp_path).path.read_bytes() == expected


def test_damaged_text_names_the_line(tmp_path):
    path = tmp_path / "graph.pbtxt"
    path.write_text('node {\n  name: "x"\n  op: Placeholder\n}\n')
    with pytest.raises(RefusedError, match="line 3"):
        convert(path, tmp_path)


def test_stripped_attributes_take_their_defaults(tmp_path):
    def layers(x):
        x = tf.nn.leaky_relu(tf.nn.conv2d(x, weights(1, 1, 3, 2), 1, "SAME"))
        x = v1.nn.fused_batch_norm(x * 0.01, weights(2), weights(2, seed=1), epsilon=1e-4)[0]
        return tf.nn.lrn(x), tf.argmax(x, 1)

    case = Case(layers, floats(2, 4, 4, 3))
    stripped = v1.MetaGraphDef(graph_def=case.graph_def())
    meta_graph.strip_graph_default_valued_attrs(stripped)
    assert "is_training" not in node(stripped.graph_def, "FusedBatchNormV3").attr
    case.verify(converted(stripped.graph_def, tmp_path))


def test_an_unknown_attribute_is_refused(tmp_path):
    graph_def = NETWORK.graph_def()
    node(graph_def, "dense").attr["conjugate"].b = True
    message = refusal(graph_def, tmp_path)
    assert 'node "dense", MatMul(f32[x0_0,3], f32[3,4])' in message
    assert '"conjugate" is not supported' in message


def test_inferred_interface_is_in_file_order(tmp_path):
    with tf.Graph().as_default() as graph:
        b, _, a = (v1.placeholder(tf.float32, [4], name) for name in ("b", "unused", "a"))
        v1.placeholder(tf.float32, name="keep_probability")
        tf.constant(1.0, name="left_over")
        tf.split(a - b, 2, name="halves")
        tf.abs(a, name="absolute")
    assert converted(graph.as_graph_def(), tmp_path).interface() == (
        ["b", "unused", "a"],
        ["halves", "halves:1", "absolute"],
    )


def test_a_cut_tensor_gets_its_inferred_type(tmp_path):
    model = converted(NETWORK.graph_def(), tmp_path, "--inputs hidden:0 --outputs split:1,y0")
    left, right = np.split(SAMPLE, 2, axis=1)
    model.check({"hidden:0": SAMPLE}, {"split:1": right, "y0": left * right})


def test_one_output_of_a_node_can_be_cut(tmp_path):
    model = converted(NETWORK.graph_def(), tmp_path, "--inputs split:1,hidden --shape hidden:0=2,4")
    right = weights(2, 2)
    model.check({"split:1": right, "hidden": SAMPLE}, {"y0": SAMPLE[:, :2] * right})


def test_a_cut_after_an_unsupported_op_needs_a_shape(tmp_path):
    case = Case(lambda x: tf.abs(tf.linalg.sqrtm(x, name="root")), floats(2, 2))
    assert "--shape root=" in refusal(case.graph_def(), tmp_path, "--inputs root")
    model = converted(case.graph_def(), tmp_path, "--inputs root --shape root=?,4")
    model.check({"root": SAMPLE}, {"y0": np.abs(SAMPLE)})


def test_a_default_can_be_fed(tmp_path):
    case = Case(lambda x: x * v1.placeholder_with_default(2.0, [], "gain"), floats(2, 4))
    case.verify(converted(case.graph_def(), tmp_path))
    model = converted(case.graph_def(), tmp_path, "--inputs x0,gain")
    model.check({"x0": SAMPLE, "gain": np.array(3, np.float32)}, {"y0": SAMPLE * 3})


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--outputs hiden", 'did you mean "hidden"?'),
        ("--outputs split:2", "output 2 does not exist"),
        ("--shape x1=1,3", 'did you mean "x0"?'),
        ("--shape x0=3", "rank 1"),
        ("--shape x0=1,4", "the model fixes it"),
        ("--inputs split:1", "add it to --inputs"),
        ("--inputs x0,x0:0", "the same tensor"),
        ("--signature other", "apply to a SavedModel"),
    ],
)
def test_flags_that_do_not_fit(flags, wanted, tmp_path):
    assert wanted in refusal(NETWORK.graph_def(), tmp_path, flags)


def test_a_fixed_batch_can_be_changed(tmp_path):
    NETWORK.verify(converted(Case(network, floats(1, 3)).graph_def(), tmp_path, "--shape x0=?,3"))


def test_similar_names_get_different_dynamic_sizes(tmp_path):
    with tf.Graph().as_default() as graph:
        a, b = (v1.placeholder(tf.float32, [None], name) for name in ("a/b", "a_b"))
        tf.add(tf.shape(a), 10 * tf.shape(b), name="y")
    inputs = {"a/b": weights(2), "a_b": weights(3)}
    converted(graph.as_graph_def(), tmp_path).check(inputs, {"y": np.array([32], np.int32)})


def test_functions_called_by_name(tmp_path):
    @legacy_function.Defun(tf.float32, tf.float32)
    def inner(a, b):
        return a - b, tf.split(a, 2)[1]

    @legacy_function.Defun(tf.float32)
    def outer(x):
        difference, half = inner(x, x * x)
        return half, inner(difference, x)[0]

    Case(outer, floats(4)).check(tmp_path)


def test_a_recursive_function_is_refused(tmp_path):
    graph_def = Case(tf.function(lambda x: tf.abs(x, name="step")), floats(2)).graph_def()
    (function,) = graph_def.library.function
    function.node_def[0].op = function.signature.name
    function.ret[function.signature.output_arg[0].name] = "step:identity:0"
    assert "recursive" in refusal(graph_def, tmp_path)


def test_an_assignment_behind_a_control_edge_is_kept(tmp_path):
    def counting(x):
        steps = v1.Variable(0.0, use_resource=True)
        with tf.control_dependencies([tf.function(lambda: steps.assign_add(1.0))()]):
            return x + 1

    assert "VAR_HANDLE" in Case(counting, floats(2)).convert(tmp_path).ops()


def test_all_unsupported_ops_are_listed(tmp_path):
    def unsupported(x):
        root = tf.function(lambda x: tf.linalg.sqrtm(x, name="inner"))(x)
        return tf.raw_ops.BesselI0e(x=root + 1, name="outer") + tf.math.zeta(x, x, name="beside")

    message = refusal(Case(unsupported, floats(2, 2)).graph_def(), tmp_path)
    assert 'MatrixSquareRoot at node "inner"' in message
    assert 'BesselI0e at node "outer"' in message
    assert 'Zeta at node "beside"' in message


def test_a_cycle_is_spelt_out(tmp_path):
    graph_def = NETWORK.graph_def()
    node(graph_def, "dense").input[0] = "hidden"
    assert '"hidden" -> "dense" -> "hidden"' in refusal(graph_def, tmp_path)


def test_a_deep_graph_needs_no_deep_stack(tmp_path):
    graph_def = Case(tf.abs, floats(2, 4)).graph_def()
    depth = 50_000
    for i in range(depth):
        graph_def.node.add(name=f"y{i + 1}", op="Identity", input=[f"y{i}"])
    converted(graph_def, tmp_path).check({"x0": SAMPLE}, {f"y{depth}": np.abs(SAMPLE)})


class TwoSignatures(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x")])
    def serve(self, x):
        return network(x)

    @tf.function(input_signature=[tf.TensorSpec([2, 2], name="x")])
    def root(self, x):
        return tf.linalg.sqrtm(x)


def test_a_signature_can_be_cut_inside_its_function(tmp_path):
    module, saved = TwoSignatures(), tmp_path / "saved"
    tf.saved_model.save(module, saved, {"serving_default": module.serve, "root": module.root})
    with pytest.raises(RefusedError, match=r'signature "root" \(choose another'):
        convert(saved, tmp_path)
    x = weights(2, 3)
    convert(saved, tmp_path, ["--outputs", "dense"]).check({"x": x}, {"dense": x @ weights(3, 4)})
    model = convert(saved, tmp_path, ["--inputs", "hidden"])
    model.check({"hidden": SAMPLE}, {"output_0": SAMPLE[:, :2] * SAMPLE[:, 2:]})
