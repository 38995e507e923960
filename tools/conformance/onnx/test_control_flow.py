"""ONNX's branches, loops and sequences against ONNX Runtime."""

import re

import numpy as np
import pytest
from onnx import helper

from conformance.harness import RefusedError, convert
from conformance.onnx.cases import Net

TRUE, FALSE = np.array(True), np.array(False)


def branch(net, condition, then, otherwise, outputs=1):
    bodies = {"then_branch": net.body(then), "else_branch": net.body(otherwise)}
    return net.If(condition, outputs=outputs, **bodies)


def loop(net, count, condition, carried, step, outputs=1):
    """`carried` maps initial values to their types; `step` gets a net, i, go and those values."""
    body = net.body(step, "int64", "bool", *carried.values())
    return net.Loop(count, condition, *carried, body=body, outputs=outputs)


def total(net, x):
    return net.ReduceSum(x, keepdims=0)


def refusal(net, folder, *outputs):
    with pytest.raises(RefusedError) as error:
        convert(net.save(folder, *outputs), folder)
    return str(error.value)


def test_nested_branches_capture_from_every_scope(tmp_path):
    net = Net()
    x, p, q = net.input(2, 3, declared=["n", 3]), net.feed(TRUE), net.feed(np.array([False]))
    outer, weights = net.Tanh(x), net.operand(net.weights(3, 3))

    def then(b):
        middle = b.MatMul(outer, weights)
        inner = branch(b, q, lambda c: [c.Add(middle, x)], lambda c: [c.MatMul(middle, weights)])
        return [inner, b.Concat(x, middle, axis=0)]

    y, longer = branch(net, p, then, lambda b: [outer, b.Neg(x)], outputs=2)
    calls = [{p: FALSE}, {q: [True], x: net.weights(5, 3)}]
    converted = net.check_calls(tmp_path, [y, net.Softmax(longer, axis=0)], *calls)
    assert converted.ops()["IF"] == 2


def test_a_known_condition_imports_one_branch(tmp_path):
    net = Net()
    x = net.input(2, 3)
    noise = net.RandomNormalLike(x)
    is_small = net.Less(net.Size(x), 10)
    y = branch(
        net, is_small, lambda b: [b.Relu(x)], lambda b: [b.Add(noise, b.RandomUniformLike(x))]
    )
    assert net.check(tmp_path, y).ops() == {"RELU": 1}


def test_cuts_see_captures(tmp_path):
    net = Net()
    x, _, p = net.input(3), net.input(3), net.feed(TRUE)
    inner = net.Exp(x)
    y = branch(net, p, lambda b: [b.Neg(inner)], lambda b: [inner])
    path = net.save(tmp_path, net.Relu(y))
    value = np.exp(net.sample[x])
    convert(path, tmp_path, ["--outputs", y]).check({x: net.sample[x], p: TRUE}, {y: -value})
    cut = convert(path, tmp_path, ["--inputs", f"{inner},{p}", "--outputs", y])
    cut.check({inner: value, p: FALSE}, {y: value})
    with pytest.raises(RefusedError, match=r'"x0".*add it to --inputs'):
        convert(path, tmp_path, ["--inputs", p])


def test_control_flow_in_a_function(tmp_path):
    inner = Net(prefix="f_")

    def step(b, _, go, y):
        leaky = b.LeakyRelu(b.Sub(y, "x"))
        b.graph.node[-1].attribute.append(helper.make_attribute_ref("alpha", 1))
        b.graph.node[-1].attribute[-1].ref_attr_name = "alpha"
        return [go, leaky]

    result = loop(inner, "count", None, {inner.Sin("x"): "float[4]"}, step)
    net = Net()
    opsets = net.model.opset_import
    function = helper.make_function(
        "my", "F", ["x", "count"], [result], inner.graph.node, opsets, ["alpha"]
    )
    net.model.functions.append(function)
    opsets.append(helper.make_opsetid("my", 1))
    x, count = net.input(4), net.feed(np.array(3))
    y = net.F(net.F(x, count, domain="my", alpha=0.5), 2, domain="my", alpha=0.25)
    net.check_calls(tmp_path, [y], {count: 0})


@pytest.mark.parametrize("trip_count", ["none", "constant", "huge", "size", "input"])
@pytest.mark.parametrize("stops", [False, True])
def test_loops_with_scan_outputs(trip_count, stops, tmp_path):
    net = Net()
    x = net.feed(np.ones((4, 3), np.float32), ["n", 3])
    given, start = net.feed(np.array(5)), net.feed(TRUE)
    size = net.Gather(net.Shape(x), 0)
    count = {"none": None, "constant": 6, "huge": 2**63 - 1, "size": size, "input": given}[
        trip_count
    ]

    def step(b, i, go, y):
        y = b.Add(b.Mul(y, 1.5), x)
        return [b.Less(total(b, y), 100.0) if stops else go, y, b.Sin(y), i]

    outputs = loop(net, count, start if stops else None, {x: "float[n,3]"}, step, outputs=3)
    if trip_count in ("none", "huge") and not stops:
        assert "never ends" in refusal(net, tmp_path, *outputs)
    else:
        net.check_calls(tmp_path, outputs, {given: 1}, {x: np.ones((1, 3), np.float32)})


@pytest.mark.parametrize("is_constant", [False, True])
def test_loops_that_never_run(is_constant, tmp_path):
    net = Net()
    x, given, start = net.input(3), net.feed(np.array(0)), net.feed(FALSE)
    ends = [(0, None), (-2, TRUE), (3, FALSE)] if is_constant else [(given, None), (3, start)]
    outputs = []
    for count, condition in ends:
        outputs += loop(
            net, count, condition, {x: "float[3]"}, lambda b, _, go, y: [go, b.Exp(y), b.Neg(y)], 2
        )
    net.check_calls(tmp_path, outputs, {given: 2, start: TRUE}, {given: -1})


@pytest.mark.parametrize("rows", [0, 1])
def test_carried_values_grow(rows, tmp_path):
    net = Net()
    x, count = net.input(1, 3), net.feed(np.array(3))
    first = net.operand(np.ones((rows, 3)))

    def step(b, _, go, kept, y):
        kept = b.Concat(kept, y, axis=0)
        return [go, kept, b.Tanh(b.ReduceSum(kept, [0]))]

    kept, y = loop(net, count, None, {first: "float[n,3]", x: "float[1,3]"}, step, outputs=2)
    net.check_calls(tmp_path, [net.MatMul(kept, net.weights(3, 2)), y], {count: 1}, {count: 6})


@pytest.mark.parametrize("bound", ["size", "input"])
def test_slices_by_the_counter(bound, tmp_path):
    net = Net()
    x, given = net.input(2, 6, declared=[2, "n"]), net.feed(np.array(4))
    count = net.Gather(net.Shape(x), 1) if bound == "size" else given

    def step(b, i, go, y):
        begin, end = b.Unsqueeze(i, [0]), b.Unsqueeze(b.Add(i, 1), [0])
        column = b.Slice(x, begin, end, [1])
        y = b.Add(b.Tanh(y), b.Squeeze(column, [1]))
        return [go, b.Add(y, total(b, b.Slice(x, [0], end, [1]))), column]

    outputs = loop(net, count, None, {net.operand(np.zeros(2)): "float[2]"}, step, outputs=2)
    net.check_calls(tmp_path, outputs, {x: net.weights(2, 9), given: 2})


def test_nested_loops_and_a_branch(tmp_path):
    net = Net()
    x, count = net.input(3), net.feed(np.array(4))

    def outer(b, i, go, y):
        def inner(c, j, go, z):
            is_same = c.Equal(i, j)
            return [go, branch(c, is_same, lambda d: [d.Add(z, x)], lambda d: [d.Sin(z)])]

        y = loop(b, b.Add(i, 1), None, {y: "float[3]"}, inner)
        return [go, y, y]

    net.check_calls(tmp_path, loop(net, count, None, {x: "float[3]"}, outer, 2), {count: 1})


@pytest.mark.parametrize("directions", [[0, 0], [1, 0], [1, 1]])
def test_scan(directions, tmp_path):
    net = Net()
    x, z = net.input(2, 5, 3, declared=[2, "t", 3]), net.input(3, 5, declared=[3, "t"])
    state = net.input(2, 3)

    def step(b, h, row, other):
        h = b.Tanh(b.Add(b.Mul(h, other), b.Add(row, state)))
        return [h, h, b.Neg(other)]

    body = net.body(step, "float[2,3]", "float[2,3]", "float[3]")
    outputs = net.Scan(
        state,
        x,
        z,
        outputs=3,
        body=body,
        num_scan_inputs=2,
        scan_input_axes=[1, -1],
        scan_input_directions=directions,
        scan_output_axes=[-1, 0],
        scan_output_directions=[0, 1],
    )
    net.check_calls(tmp_path, outputs, {x: net.weights(2, 1, 3), z: net.weights(3, 1)})


def test_scan_over_a_batch(tmp_path):
    net = Net(opset=8)
    state, x = net.input(2, 3), net.input(2, 4, 3)
    body = net.body(lambda b, h, row: [b.Sub(row, h), h], "float[3]", "float[3]")
    net.check(
        tmp_path, *net.Scan(None, state, x, outputs=2, body=body, num_scan_inputs=1, directions=[1])
    )


def test_sequences(tmp_path):
    net = Net()
    x, position, p = net.input(5, 2), net.feed(np.array(-1)), net.feed(TRUE)
    rows, parts = net.SplitToSequence(x, keepdims=0), net.SplitToSequence(x, 2)
    edited = net.SequenceInsert(net.SequenceErase(parts, -2), x, 0)
    body = net.body(
        lambda b, item, other: [b.Add(item, total(b, other))], "float[n,2]", "float[5,2]"
    )
    body.output[0].type.CopyFrom(body.input[0].type)
    mapped = net.SequenceMap(edited, x, body=body)
    chosen = branch(net, p, lambda b: [mapped], lambda b: [b.SequenceConstruct(x, x, b.Neg(x))])
    outputs = [
        net.SequenceAt(rows, position),
        net.SequenceAt(parts, position),
        net.SequenceLength(edited),
        net.ConcatFromSequence(chosen, axis=0),
        net.ConcatFromSequence(rows, axis=-1, new_axis=1),
    ]
    net.check_calls(tmp_path, outputs, {position: 1, p: FALSE})


@pytest.mark.parametrize("is_constant", [False, True])
def test_a_loop_that_fills_a_sequence(is_constant, tmp_path):
    net = Net()
    x = net.input(3, 2)

    def step(b, i, go, items, y):
        y = b.Add(y, b.Gather(x, i))
        return [go, b.SequenceInsert(items, b.Exp(y)), y, b.Neg(y)]

    given = net.feed(np.array(3))
    carried = {net.SequenceEmpty(): "seq(float[2])", net.operand(np.ones(2)): "float[2]"}
    items, y, rows = loop(net, 3 if is_constant else given, None, carried, step, outputs=3)
    joined = [net.ConcatFromSequence(items, axis=-1, new_axis=new) for new in (0, 1)]
    outputs = [*joined, net.SequenceAt(items, -1), net.SequenceLength(items), y, rows]
    converted = net.check_calls(tmp_path, outputs, {given: 1})
    assert ("WHILE" in converted.ops()) != is_constant


@pytest.mark.parametrize("declared", [None, [2, "n", 3]])
def test_splitting_into_rows(declared, tmp_path):
    net = Net()
    x = net.input(2, 4, 3, declared=declared)
    outputs = []
    for split, keep in ((None, 0), (None, 1), (1, 0)):
        rows = net.SplitToSequence(x, split, axis=1, keepdims=keep)
        outputs += [net.SequenceAt(rows, 1), net.ConcatFromSequence(rows, axis=-1)]
    net.check(tmp_path, *outputs)


def test_optionals(tmp_path):
    net = Net()
    x = net.input(3)
    outputs = []
    for optional in (net.Optional(x), net.Optional(type=helper.make_tensor_type_proto(1, [3]))):
        present = net.OptionalHasElement(optional)
        outputs.append(
            branch(
                net, present, lambda b, o=optional: [b.OptionalGetElement(o)], lambda b: [b.Neg(x)]
            )
        )
    net.check(tmp_path, *outputs)


def test_unsupported_ops_of_all_bodies_are_listed_once(tmp_path):
    net = Net()
    x, p = net.input(3), net.feed(TRUE)
    y = branch(net, p, lambda b: [b.First(x)], lambda b: [b.Second(x)])
    y = loop(net, 3, None, {y: "float[3]"}, lambda b, _, go, z: [go, b.Third(z)])
    message = refusal(net, tmp_path, y)
    assert re.findall(r"(\w+) at node ", message) == ["First", "Second", "Third"]
    assert "also" not in message


def carrying(step):
    return lambda net, x: loop(net, 3, None, {x: "float[3]"}, lambda b, _, go, y: step(b, go, y))


def scanning(**attributes):
    return lambda net, x: net.Scan(x, body=net.body(lambda b, y: [y], "float"), **attributes)


def filling(edit):
    def build(net, x):
        carried = {net.SequenceEmpty(): "seq(float[3])"}
        return loop(net, "x1", None, carried, lambda b, _, go, items: [go, edit(b, items, x)])

    return build


MALFORMED = {
    "may differ in shape": filling(lambda b, items, x: b.SequenceInsert(items, b.NonZero(x))),
    "unless it appends one tensor": filling(lambda b, items, x: items),
    "for the length of its sequence": filling(lambda b, items, x: b.SequenceInsert(items, x, 0)),
    "whose length is not fixed": filling(
        lambda b, items, x: branch(
            b, "x2", lambda c: [c.SequenceInsert(items, x)], lambda c: [items]
        )
    ),
    "lacks the attribute then_branch": lambda net, x: net.If("x2"),
    "the condition is f32[3], not one bool": lambda net, x: branch(
        net, x, lambda b: [x], lambda b: [x]
    ),
    "its else_branch has 2": lambda net, x: branch(net, "x2", lambda b: [x], lambda b: [x, x]),
    "yields f32[3] and the other f32[]": lambda net, x: branch(
        net, "x2", lambda b: [x], lambda b: [total(b, x)]
    ),
    "nothing in the model defines it": lambda net, x: branch(
        net, "x2", lambda b: [x], lambda b: ["lost"]
    ),
    "a cycle": lambda net, x: branch(net, "x2", lambda b: [x], lambda b: ["If0_0"]),
    "takes 2 inputs, but is given 3": lambda net, x: net.Loop(
        3, None, x, body=net.body(lambda b, i, go: [go, i], "int64", "bool")
    ),
    "too few for a condition": carrying(lambda b, go, y: [go]),
    "that its body yields is f32[3]": carrying(lambda b, go, y: [y, y]),
    "rank have to be known": carrying(lambda b, go, y: [go, b.Unsqueeze(y, [0])]),
    '1 unsupported op:\n  Foo at node "b1_Foo0"\n': carrying(lambda b, go, y: [go, b.Foo(y)]),
    "num_scan_inputs is 2": scanning(num_scan_inputs=2),
    "need 1 entries": scanning(num_scan_inputs=1, scan_input_axes=[0, 0]),
    "is a sequence of 1, not a tensor": lambda net, x: net.SequenceConstruct(x),
    "position 1 is outside": lambda net, x: net.SequenceAt(net.SequenceConstruct(x), 1),
    "the optional is empty": lambda net, x: net.OptionalGetElement(net.Optional()),
}


@pytest.mark.parametrize("message", MALFORMED)
def test_malformed(message, tmp_path):
    net = Net()
    x, _, _ = net.input(3), net.feed(np.array(2)), net.feed(TRUE)
    assert refusal(net, tmp_path, MALFORMED[message](net, x)).count(message) == 1


def test_loop_whose_dynamic_size_turns_out_to_be_one(tmp_path):
    def step(body, index, going, state):
        start = body.Unsqueeze(body.Min(body.Cast(index, to=6), np.int32(0)), [0])
        return [going, body.Tanh(body.Slice(state, start, body.Add(start, np.int32(1))))]

    net = Net()
    body = net.body(step, "int64", "bool", "float[?,5]")
    net.check(tmp_path, net.Loop(2, True, net.input(1, 5), body=body))


@pytest.mark.parametrize("taken", [TRUE, FALSE])
def test_branch_sizes_that_agree_only_in_the_first_call(taken, tmp_path):
    net = Net()
    x, p = net.input(1, declared=["n"]), net.feed(taken)
    first = net.Gather(net.input(3), 0)
    y, same = branch(
        net,
        p,
        lambda b: [b.Concat(x, b.Slice(x, [0], [1]), axis=0), b.Neg(first)],
        lambda b: [b.Tile(x, [2]), b.Abs(first)],
        outputs=2,
    )
    calls = [{x: net.weights(size)} for size in (5, 1, 40)]
    net.check_calls(tmp_path, [y, same, net.Tanh(first)], *calls)


def test_state_size_that_stays_only_in_the_first_call(tmp_path):
    net = Net()
    x, scale = net.input(1, declared=["n"]), net.input(1)

    def step(b, _, go, rows, factor):
        return [b.Identity(go), b.Slice(b.Mul(rows, factor), [0], [999], [0], [2]), b.Neg(factor)]

    count = net.feed(np.array(2))
    results = loop(net, count, "", {x: "float[]", scale: "float[1]"}, step, outputs=2)
    calls = [{x: net.weights(size)} for size in (9, 1, 40)]
    net.check_calls(tmp_path, [*results, net.Tanh(scale)], *calls)


def test_a_loop_collects_images_of_free_size_from_none(tmp_path):
    """As torchvision pastes a detector's masks."""
    net = Net()
    x, count = net.input(1, 4, 5, declared=[1, "h", "w"]), net.feed(np.array(3))
    none = net.ConstantOfShape(net.Concat([0], net.Shape(x, start=1), axis=0))

    def step(b, i, go, images):
        return [go, b.Concat(images, b.Mul(x, b.Cast(i, to=1)), axis=0)]

    images = loop(net, count, TRUE, {none: "float[?,?,?]"}, step)
    net.check_calls(tmp_path, [images], {count: 1}, {x: net.weights(1, 2, 7)})
