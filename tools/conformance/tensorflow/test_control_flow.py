"""TensorFlow's branches, loops and lists, written with functions and as TF1's data flow."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from conformance.harness import (
    MODEL_TOLERANCE,
    OP_TOLERANCE,
    SHARED_MODELS,
    RefusedError,
    assert_matches,
    convert,
    relative_error,
)
from conformance.tensorflow.cases import Case, check_each, floats, ints, save, weights
from conformance.tensorflow.saved_models import random, save_functions, session_answers, v1

raw = tf.raw_ops


@contextmanager
def as_data_flow():
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


@pytest.fixture
def data_flow():
    with as_data_flow():
        yield


@pytest.fixture(params=["functions", "data_flow"])
def style(request):
    if request.param == "data_flow":
        request.getfixturevalue("data_flow")


def repeat(n, step, state, **options):
    return tf.while_loop(
        lambda i, _: i < n, lambda i, s: (i + 1, step(i, s)), (0, state), **options
    )[1]


def growing(x, n):
    shapes = (tf.TensorShape([]), tf.TensorShape([None, 3]))
    return repeat(n, lambda i, s: tf.concat([s, x[i][None]], 0), x[:1], shape_invariants=shapes)


def written(x, n, size, **options):
    array = tf.TensorArray(tf.float32, size, **options)
    return repeat(n, lambda i, a: a.write(i, tf.tanh(x[i])), array)


def same_condition_around_a_loop(x, n):
    positive = n > 0
    y = tf.cond(positive, lambda: x + 1, lambda: x * 2)
    z = repeat(n, lambda _, s: s * y, x)
    return tf.cond(positive, lambda: z - 1, lambda: z * 3)


def nested_on_one_condition(x, n):
    positive = n > 0
    return tf.cond(positive, lambda: tf.cond(positive, lambda: x + 1, lambda: x - 1), lambda: -x)


PROGRAMS = {
    "cond": lambda x, n: tf.cond(n > 0, lambda: x @ weights(3, 3), lambda: tf.tanh(x)),
    "cond_of_constants": lambda x, n: x + tf.cond(n > 0, lambda: 1.0, lambda: 2.0),
    "cond_passing_through": lambda x, n: tf.cond(n > 0, lambda: (x, n), lambda: (-x, n + 1)),
    "cond_of_two_shapes": lambda x, n: tf.cond(n > 0, lambda: x[:2], lambda: x) * 2,
    "cond_guarding_an_index": lambda x, n: tf.cond(n < 4, lambda: x[n], lambda: x[0] * 2),
    "nested_cond": lambda x, n: tf.cond(
        n > 0, lambda: tf.cond(n > 2, lambda: x + 1, lambda: x * x), lambda: -x
    ),
    "nested_on_one_condition": nested_on_one_condition,
    "same_condition_around_a_loop": same_condition_around_a_loop,
    "switch_case": lambda x, n: tf.switch_case(n - 1, [lambda: x + 1, lambda: -x, lambda: x * x]),
    "loop": lambda x, n: repeat(n, lambda _, s: tf.tanh(s @ weights(3, 3) + x), x),
    "loop_until_large": lambda x, n: tf.while_loop(
        lambda s: tf.reduce_sum(s) < tf.cast(n, tf.float32) * 50, lambda s: [s * 2 + 1], [tf.abs(x)]
    ),
    "maximum_iterations": lambda x, n: repeat(n, lambda _, s: s * x, x, maximum_iterations=2),
    "swapping": lambda x, n: repeat(n, lambda _, s: (s[1], s[0]), (x, x * x)),
    "indexing": lambda x, n: repeat(n, lambda i, s: s + x[i] * x[-1 - i, 1], x[0]),
    "growing": growing,
    "nested_loops": lambda x, n: repeat(n, lambda i, s: repeat(i, lambda j, t: t + x[j], s), x),
    "cond_in_loop": lambda x, n: repeat(
        n, lambda i, s: tf.cond(i % 2 > 0, lambda: s * x, lambda: s + 1), x
    ),
    "loop_in_cond": lambda x, n: tf.cond(
        n > 0, lambda: repeat(n, lambda _, s: s * x, x), lambda: -x
    ),
    "map_fn": lambda x, _: tf.map_fn(lambda row: row * tf.reduce_sum(row), x),
    "nested_map_fn": lambda x, _: tf.map_fn(lambda row: tf.map_fn(tf.sin, row), x),
    "scan": lambda x, _: tf.scan(lambda s, row: tf.tanh(s + row), x),
    "scan_backwards": lambda x, _: tf.scan(lambda s, row: s * 0.5 + row, x, x[0], reverse=True),
    "foldl": lambda x, _: tf.foldl(lambda s, row: s * row + 1, x),
    "array_partly_written": lambda x, n: written(x, n, 4, element_shape=[3]).stack(),
    "array_of_n": lambda x, n: written(x, n, n, element_shape=[3]).stack(),
    "array_that_grows": lambda x, n: written(x, n, 0, dynamic_size=True, element_shape=[3]).stack(),
    "array_concat": lambda x, _: written(x, 4, 4).concat(),
    "array_size": lambda x, n: written(x, n, 1, dynamic_size=True).size(),
    "array_written_in_a_branch": lambda x, _: repeat(
        4,
        lambda i, a: tf.cond(x[i, 0] > 0, lambda: a.write(i, x[i]), lambda: a.write(i, -x[i])),
        tf.TensorArray(tf.float32, 4),
    ).stack(),
    "array_scatter_and_gather": lambda x, n: (
        tf.TensorArray(tf.float32, 4).scatter((tf.range(4) + n) % 4, x).gather([3, 0])
    ),
}


def pushes_and_pops(x, n):
    pushed = repeat(
        n + 2,
        lambda i, s: raw.TensorListPushBack(input_handle=s, tensor=x[i]),
        raw.EmptyTensorList(max_num_elements=-1, **ANY_SHAPE),
    )
    rest, last = raw.TensorListPopBack(input_handle=pushed, **ANY_SHAPE)
    return raw.TensorListStack(input_handle=rest, **ANY_SHAPE), last


def scattered_lists(x, n):
    rows = {"tensor": x, "indices": [4, n, 5, 3], "element_shape": [3]}
    lists = [raw.TensorListScatter(**rows), raw.TensorListScatterV2(num_elements=7, **rows)]
    lists += [raw.TensorListResize(input_handle=lists[0], size=size) for size in (n + 1, 9)]
    shape = raw.TensorListElementShape(input_handle=lists[0], shape_type=tf.int32)
    return shape, [raw.TensorListStack(input_handle=each, **ANY_SHAPE) for each in lists]


def with_gradient(name):
    def program(x, n):
        y = PROGRAMS[name](x, n)
        return y, tf.gradients(tf.square(y), x)

    return program


def with_assertions(x, n):
    """An effect makes If, Case and While of their stateless forms."""

    def checked():
        with tf.control_dependencies([raw.Assert(condition=n < 9, data=[n])]):
            return x * 2

    return (
        tf.cond(n > 0, checked, lambda: x),
        tf.switch_case(n, [lambda: x, checked]),
        repeat(n, lambda _, s: s + checked(), x),
    )


ANY_SHAPE = {"element_dtype": tf.float32, "element_shape": -1}
FUNCTION_PROGRAMS = {
    "pushes_and_pops": pushes_and_pops,
    "scattered_lists": scattered_lists,
    "gradient_of_cond": with_gradient("nested_cond"),
    "gradient_of_loop": with_gradient("swapping"),
    "assertions": with_assertions,
}


@pytest.mark.parametrize("name", FUNCTION_PROGRAMS)
def test_program_of_functions(name, tmp_path):
    check_each(tmp_path, FUNCTION_PROGRAMS[name], counts=(0, 2))


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, style, tmp_path):
    check_each(tmp_path, PROGRAMS[name])


@pytest.mark.parametrize("name", ["cond", "loop", "map_fn", "scan"])
def test_program_with_a_dynamic_size(name, style, tmp_path):
    check_each(tmp_path, PROGRAMS[name], counts=(0, 2), shape=(None, 3))


@pytest.mark.parametrize("name", ["nested_cond", "switch_case", "cond_in_loop", "scan"])
def test_functions_that_freezing_lowers_to_data_flow(name, tmp_path):
    def program(x, n):
        return tf.identity(PROGRAMS[name](x, n), "y")

    specs = tf.TensorSpec([4, 3], name="x"), tf.TensorSpec([], tf.int32, "n")
    function = tf.function(program, autograph=False).get_concrete_function(*specs)
    graph_def = convert_variables_to_constants_v2(function).graph.as_graph_def()
    assert "Merge" in {node.op for node in graph_def.node}
    model = convert(
        save(graph_def, tmp_path), tmp_path, ["--inputs", "x,n", "--outputs", "Identity"]
    )
    for count in (0, 1, 2, 4):
        inputs = {"x": random(4, 3), "n": np.array(count, np.int32)}
        model.check(inputs, {"Identity": function(*map(tf.constant, inputs.values())).numpy()})


def test_outputs_of_a_cond_share_its_branches(style, tmp_path):
    assert check_each(tmp_path, PROGRAMS["cond_passing_through"]).ops()["IF"] == 1


def test_constant_condition_leaves_only_its_branch(style, tmp_path):
    def program(x, _):
        is_training = v1.placeholder_with_default(False, [])
        return tf.cond(is_training, lambda: tf.nn.dropout(x, 0.5), lambda: tf.tanh(x))

    assert check_each(tmp_path, program, counts=(0,)).ops() == {"TANH": 1}


def test_outputs_are_found_without_flags(style, tmp_path):
    case = Case(PROGRAMS["loop_in_cond"], floats(4, 3), ints(low=2, high=3))
    case.verify(convert(save(case.graph_def(), tmp_path), tmp_path))


def test_variables_in_nested_calls_in_a_loop(tmp_path):
    kernel = tf.Variable(weights(3, 3))
    layer = tf.function(lambda s: tf.cond(s[0, 0] > 0, lambda: s @ kernel, lambda: s + kernel[0]))
    functions = {"serving_default": lambda x: repeat(5, lambda _, s: layer(s), x)}
    source = save_functions(tmp_path / "saved", functions, [None, 3], kernel)
    inputs = {"x": random(2, 3)}
    convert(source, tmp_path).check(inputs, session_answers(source, inputs))


def test_reference_variables_in_data_flow(data_flow, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [3])
        scale = v1.Variable(weights(3), use_resource=False)._ref()
        y = repeat(
            3, lambda _, s: s * scale, tf.cond(x[0] > 0, lambda: x + scale, lambda: x - scale)
        )
        assert {"RefEnter", "RefSwitch"} <= {node.op for node in session.graph_def.node}
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), {"x": x}, {"y": y})
    inputs = {"x": random(3)}
    convert(tmp_path / "saved", tmp_path).check(inputs, session_answers(tmp_path / "saved", inputs))


@pytest.mark.parametrize("is_training", [False, True])
def test_assignment_counts_only_in_a_branch_that_can_run(is_training, style, tmp_path):
    def program(x):
        steps = tf.Variable(0.0)

        def train():
            with tf.control_dependencies([steps.assign_add(1.0)]):
                return x * 2

        return tf.cond(v1.placeholder_with_default(is_training, []), train, lambda: tf.tanh(x))

    case = Case(program, floats(3), reference=tf.tanh)
    if not is_training:
        assert "VAR_HANDLE" not in case.check(tmp_path).ops()
    elif tf.compat.v1.control_flow_v2_enabled():
        assert "VAR_HANDLE" in case.convert(tmp_path).ops()
    else:
        with pytest.raises(RefusedError, match="AssignAddVariableOp"):
            case.convert(tmp_path)


def refusal(folder, function, edit=lambda _: None, flags=("--outputs", "y0")):
    graph_def = Case(function, floats(4, 3), ints()).graph_def()
    edit(graph_def)
    with pytest.raises(RefusedError) as refused:
        convert(save(graph_def, folder), folder, flags)
    return str(refused.value)


def first(graph_def, *ops):
    return next(node for node in graph_def.node if node.op in ops)


def test_unsupported_ops_of_all_branches_are_listed_once(style, tmp_path):
    def step(i, s):
        return tf.cond(i > 1, lambda: tf.raw_ops.BesselI0e(x=s), lambda: tf.raw_ops.BesselI1e(x=s))

    message = refusal(tmp_path, lambda x, n: repeat(n, step, x))
    assert message.count("BesselI0e at node ") == message.count("BesselI1e at node ") == 1
    assert "also" not in message


def test_elements_of_different_shapes_are_refused(style, tmp_path):
    def program(x, n):
        array = tf.TensorArray(tf.float32, n, infer_shape=False)
        return repeat(n, lambda i, a: a.write(i, x[: i + 1]), array).concat()

    assert "all elements have to have one shape" in refusal(tmp_path, program)


def test_branches_of_different_ranks_are_refused(style, tmp_path):
    assert "rank" in refusal(tmp_path, lambda x, n: tf.cond(n > 0, lambda: x, lambda: x[0]))


def test_output_inside_a_loop_is_refused(data_flow, tmp_path):
    assert "variable of a loop" in refusal(
        tmp_path, PROGRAMS["loop"], flags=["--outputs", "while/Tanh"]
    )


def set_input(op, index, name):
    def edit(graph_def):
        first(graph_def, op).input[index] = name

    return edit


@pytest.mark.parametrize(
    ("program", "edit", "words"),
    [
        ("cond", set_input("Merge", 0, "x0"), "does not join the branches"),
        ("cond", set_input("MatMul", 0, "cond/Merge"), "cycle|does not join"),
        ("cond", lambda graph: first(graph, "Switch").input.pop(), "two operands"),
        ("loop", set_input("Merge", 0, "x1"), "an Enter and a NextIteration"),
        ("loop", set_input("Tanh", 0, "while/Exit_1"), "cycle"),
        ("loop", set_input("Enter", 0, "while/Exit_1"), "cycle"),
        ("loop", set_input("LoopCond", 0, "while/Exit"), "cycle"),
    ],
)
def test_malformed_data_flow(program, edit, words, data_flow, tmp_path):
    assert re.search(words, refusal(tmp_path, PROGRAMS[program], edit))


def call_itself(graph_def):
    loop = first(graph_def, "StatelessWhile")
    (body,) = (
        f for f in graph_def.library.function if f.signature.name == loop.attr["body"].func.name
    )
    inner = body.node_def.add()
    inner.CopyFrom(loop)
    inner.name = "again"
    inner.input[:] = [argument.name for argument in body.signature.input_arg]
    for index, result in enumerate(body.signature.output_arg):
        body.ret[result.name] = f"again:output:{index}"


@pytest.mark.parametrize(
    ("program", "edit", "words"),
    [
        ("cond", lambda graph: graph.library.Clear(), "which the file does not have"),
        ("cond", lambda graph: first(graph, "StatelessIf").input.pop(), "too few"),
        ("loop", lambda graph: first(graph, "StatelessWhile").input.pop(), "too few"),
        ("loop", call_itself, "recursive"),
        (
            "switch_case",
            lambda g: first(g, "StatelessCase").attr["branches"].Clear(),
            "no branches",
        ),
    ],
)
def test_malformed_functions(program, edit, words, tmp_path):
    assert words in refusal(tmp_path, PROGRAMS[program], edit)


def test_deeply_nested_loops(style, tmp_path):
    def nest(x, n, depth=24):
        return repeat(n, lambda _, s: nest(s, n, depth - 1), x) if depth else tf.tanh(x)

    assert Case(nest, floats(4, 3), ints(low=1, high=2)).check(tmp_path).ops()["WHILE"] == 24


@pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="no published models here")
@pytest.mark.parametrize("target", ["cpu", "micro"])
def test_published_lstm(target, tmp_path):
    source = SHARED_MODELS / "LSTM_S.pb"
    flags = ["--inputs", "Mfcc", "--shape", "Mfcc=1,25,10", "--outputs", "labels_softmax"]
    model = convert(source, tmp_path, [*flags, "--target", target])
    samples = [random(1, 25, 10, seed=seed) for seed in range(2)]
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(v1.GraphDef.FromString(source.read_bytes()), name="")
        answers = [session.run("labels_softmax:0", {"Mfcc:0": sample}) for sample in samples]
    assert relative_error(*answers) > 10 * MODEL_TOLERANCE
    runner = model.interpreter().get_signature_runner()
    for sample, answer in zip(samples, answers, strict=True):
        model.check({"Mfcc": sample}, {"labels_softmax": answer})
        assert_matches(runner(Mfcc=sample)["labels_softmax"], answer, OP_TOLERANCE, "again")
