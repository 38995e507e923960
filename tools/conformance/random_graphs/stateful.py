"""Random TensorFlow programs on variables, with two signatures that are called in turn.

A program is a closure over its random choices. Traced, it is the source; run eagerly, the judge.
"""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import tensorflow as tf

from conformance.harness import OP_TOLERANCE, assert_matches, convert
from conformance.runtimes.streams import stream

SHAPE = (3, 4)
CALLS = 6
KEYS = ("first", "second")
POOL = 3
# Takes a few matrices and an integer, and returns as many matrices.
Step = Callable[[list[Any], Any], list[Any]]

# They keep the values small and smooth. The reshapes give the runtime memory to share.
FUNCTIONS: list[Callable[[Any, Any], Any]] = [
    lambda a, _: a,
    lambda a, b: (a + b) * 0.5,
    lambda a, b: tf.tanh(a - b),
    lambda a, b: tf.sin(a) * tf.tanh(b),
    lambda a, b: tf.tanh(a @ tf.transpose(b)) @ a * 0.2,
    lambda a, b: tf.concat([a[1:], b[:1]], 0),
    lambda a, b: tf.reshape(tf.nn.softmax(tf.reshape(a, [4, 3])), SHAPE) - tf.tanh(b),
    lambda a, b: tf.reshape(tf.reshape(tf.reshape(a, [12]) * 0.5, [2, 6]) + 0.1, SHAPE) - b * 0.5,
    lambda a, _: tf.tanh(a * a),
    lambda a, _: tf.zeros_like(a),
]
# Each takes a variable, a matrix and the number of a row.
WRITES: list[Callable[[Any, Any, Any], Any]] = [
    lambda v, x, _: v.assign(x),
    lambda v, x, _: v.assign(x),
    lambda v, x, _: v.assign_add(x * 0.25),
    lambda v, x, _: v.assign_sub(v * 0.5 + x * 0.25),
    lambda v, x, row: v.scatter_update(tf.IndexedSlices(x[:1], row[None])),
    lambda v, x, row: v.scatter_add(tf.IndexedSlices(x[:2] * 0.1, tf.stack([row, 1]))),
    lambda v, x, row: v.scatter_nd_update([[row, 2]], x[0, :1]),
    lambda v, x, row: v[row].assign(x[1]),
    lambda v, x, _: v[:, 1:3].assign(x[:, :2]),
    lambda v, x, _: v[::-2, ...].assign(x[:2]),
]


class Program:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.variables = [
            tf.Variable(self.matrix() * self.random.randrange(2), name="v")
            for _ in range(self.random.randint(1, 3))
        ]
        self.counter = tf.Variable(self.random.randrange(3), name="counter")
        self.bodies = {key: self.block(2, 7) for key in KEYS}

    def matrix(self) -> Any:
        return self.numbers.normal(size=SHAPE).astype(np.float32)

    def call(self, key: str, x: Any, n: Any) -> dict[str, Any]:
        results = self.bodies[key]([x, x * 0.5, tf.cos(x)], n)
        return {f"y{i}": each for i, each in enumerate(results)}

    def block(self, depth: int, most: int) -> Step:
        steps = [self.step(depth) for _ in range(self.random.randint(1, most))]

        def run(pool: list[Any], n: Any) -> list[Any]:
            for step in steps:
                pool = step(pool, n)
            return pool

        return run

    def integer(self) -> Callable[[Any], Any]:
        """From 0 to 2."""
        choices: list[Callable[[Any], Any]] = [
            lambda n: n,
            lambda _: self.counter % 3,
            lambda n: (self.counter + n) % 3,
            lambda _: tf.constant(2),
        ]
        return self.random.choice(choices)

    def step(self, depth: int) -> Step:
        if depth > 0 and self.random.random() < 0.25:
            return self.nested(depth - 1)
        kind = self.random.choice(["read", "read", "compute", "write", "write", "count"])
        target, a, b = (self.random.randrange(POOL) for _ in range(3))
        function, write = self.random.choice(FUNCTIONS), self.random.choice(WRITES)
        variable, integer = self.random.choice(self.variables), self.integer()

        def run(pool: list[Any], n: Any) -> list[Any]:
            pool = list(pool)
            if kind == "count":
                self.counter.assign_add(integer(n) + 1)
            elif kind == "write":
                write(variable, pool[a], integer(n))
            else:
                first = tf.identity(variable) if kind == "read" else pool[a]
                pool[target] = function(first, pool[b])
            return pool

        return run

    def nested(self, depth: int) -> Step:
        kind = self.random.choice(["branch", "case", "loop", "call"])
        blocks, integer = [self.block(depth, 3) for _ in range(3)], self.integer()

        def run(pool: list[Any], n: Any) -> list[Any]:
            branches = [lambda block=block: block(pool, n) for block in blocks]
            if kind == "branch":
                return list(tf.cond(integer(n) > 0, *branches[:2]))
            if kind == "case":
                return list(tf.switch_case(integer(n), branches))
            if kind == "call":
                inner = blocks[0] if tf.executing_eagerly() else traced(blocks[0])
                return list(inner(pool, n))
            count = integer(n)
            looped = tf.while_loop(
                lambda i, _: i < count,
                lambda i, now: (i + 1, blocks[0](now, i)),
                (tf.constant(0), pool),
            )
            return list(looped[1])

        return run

    def save(self, folder: Path) -> Path:
        module = tf.Module()
        module.held = [*self.variables, self.counter]
        specs = tf.TensorSpec(SHAPE, tf.float32, "x"), tf.TensorSpec([], tf.int32, "n")
        signatures = {
            key: traced(lambda x, n, key=key: self.call(key, x, n)).get_concrete_function(*specs)
            for key in KEYS
        }
        tf.saved_model.save(module, str(folder), signatures)
        return folder


def traced(function: Callable[..., Any]) -> Any:
    return tf.function(function, autograph=False)


def check_stateful(seed: int, folder: Path) -> None:
    """Every other program has explicit state, and every fourth file is converted again."""
    program = Program(seed)
    flags = ["--verify", "--state", "explicit" if seed % 2 else "variables"]
    model = convert(program.save(folder / "saved"), folder, flags)
    if seed // 2 % 4 == 0:
        model = convert(model.path, folder)
    calls = [
        (program.random.choice(KEYS), {"x": program.matrix(), "n": np.array(i % 3, np.int32)})
        for i in program.numbers.integers(3, size=CALLS)
    ]
    expected = [program.call(key, *map(tf.constant, inputs.values())) for key, inputs in calls]
    for runtime in ("builtin", "xnnpack"):
        answers = stream(runtime, model, calls)
        for number, (actual, wanted) in enumerate(zip(answers, expected, strict=True)):
            assert actual.keys() == wanted.keys()
            # The one keeps a difference between equal values from being judged by its own size.
            joined = [np.append([each[name] for name in wanted], 1) for each in (actual, wanted)]
            assert_matches(joined[0], joined[1], OP_TOLERANCE, f"{runtime}, call {number}")
