"""Each op that changes a variable, or reads a part of one, for several calls."""

import numpy as np
import pytest
import tensorflow as tf

from conformance.harness import OP_TOLERANCE, assert_matches, convert
from conformance.runtimes.streams import stream
from conformance.tensorflow.saved_models import random, v1

ROWS = np.array([2, 0], np.int32)
PLACES = np.array([[2, 1], [0, 0]], np.int32)
SLICE = {"begin": [1, -2], "end": [3, 0], "strides": [1, 1], "end_mask": 2}


def of_rows(name):
    return lambda v, x: {name: v[0], "indices": ROWS, "updates": x[:2]}


def of_places(v, x):
    return {"ref": v[0], "indices": PLACES, "updates": x[0, :2]}


def of_slice(v, x):
    return {"ref": v[0], "value": x[:2, :2], **SLICE}


def adam(v, x):
    rates = {"beta1_power": 0.8, "beta2_power": 0.9, "lr": 0.1, "beta1": 0.9, "beta2": 0.99}
    return {"var": v[0], "m": v[1], "v": v[2], "epsilon": 1e-3, "grad": x, **rates}


def momentum(v, x):
    return {"var": v[0], "accum": v[1], "lr": 0.1, "grad": x, "momentum": 0.9}


# The arguments of each, from three variables and an input.
OPS = {
    **{
        f"Assign{k}VariableOp": lambda v, x: {"resource": v[0], "value": x}
        for k in ("", "Add", "Sub")
    },
    **{f"Assign{kind}": lambda v, x: {"ref": v[0], "value": x} for kind in ("", "Add", "Sub")},
    **{f"Scatter{kind}": of_rows("ref") for kind in ("Update", "Add", "Sub")},
    **{
        f"ResourceScatter{kind}": of_rows("resource")
        for kind in ("Update", "Add", "Sub", "Mul", "Max", "Min")
    },
    **{f"ResourceScatterNd{kind}": of_places for kind in ("Update", "Add", "Sub", "Max", "Min")},
    "StridedSliceAssign": of_slice,
    "ResourceStridedSliceAssign": of_slice,
    "ResourceApplyGradientDescent": lambda v, x: {"var": v[0], "alpha": 0.1, "delta": x},
    "ResourceApplyKerasMomentum": momentum,
    "ResourceApplyAdam": adam,
    "ResourceGatherNd": lambda v, _: {"resource": v[0], "indices": PLACES, "dtype": tf.float32},
    "VariableShape": lambda v, _: {"input": v[0]},
}
NESTEROV = [
    (name, {"use_nesterov": True}) for name in ("ResourceApplyKerasMomentum", "ResourceApplyAdam")
]


@pytest.mark.parametrize(("name", "more"), [(name, {}) for name in OPS] + NESTEROV)
def test_op(name, more, tmp_path):
    is_resource = "Resource" in name or "Variable" in name
    calls = [(None, {"x": x}) for x in random(3, 3, 4)]
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [3, 4])
        variables = [
            v1.Variable(abs(random(3, 4, seed=i)), use_resource=is_resource) for i in range(3)
        ]
        handles = [each.handle if is_resource else each._ref() for each in variables]
        result = getattr(tf.raw_ops, name)(**OPS[name](handles, x), **more)
        with tf.control_dependencies([result]):
            y = tf.identity(variables[0].read_value())
            if tf.is_tensor(result):
                y += tf.cast(tf.reduce_sum(result), tf.float32)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), {"x": x}, {"y": y})
        expected = np.stack([session.run(y, {x: inputs["x"]}).copy() for _, inputs in calls])
    answers = stream("xnnpack", convert(tmp_path / "saved", tmp_path), calls)
    assert_matches(np.stack([each["y"] for each in answers]), expected, OP_TOLERANCE, name)


TWICE = {
    "square": lambda v: v * v,
    "sum": lambda v: v + v,
    "product": lambda v: tf.matmul(v, v, transpose_b=True),
    "concatenation": lambda v: tf.concat([v, v, v], 1),
}


@pytest.mark.parametrize("name", TWICE)
def test_one_op_reads_a_variable_twice(name, tmp_path):
    module = tf.Module()
    module.v = tf.Variable(random(3, 4))

    @tf.function(input_signature=[tf.TensorSpec([3, 4], name="x")])
    def step(x):
        y = TWICE[name](tf.identity(module.v)) * 0.5
        module.v.assign(x)
        return {"y": y}

    tf.saved_model.save(module, tmp_path / "saved", step)
    model = convert(tmp_path / "saved", tmp_path)
    calls = [("serving_default", {"x": random(3, 4) + i}) for i in range(3)]
    expected = [step(**inputs)["y"].numpy() for _, inputs in calls]
    for actual, wanted in zip(stream("xnnpack", model, calls), expected, strict=True):
        assert_matches(actual["y"], wanted, OP_TOLERANCE, name)
