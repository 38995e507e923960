"""Symbolic shapes: their names, their arithmetic, and the assertions on them."""

import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from conformance.harness import RefusedError, liteconv
from conformance.jax.cases import normal
from conformance.stablehlo.exports import check_calls, convert_bytes, exported

KERNEL = normal(3, 4, 4)
LAYOUT = "NHC", "HIO", "NHC"

# Each takes an array [b, n, 4], with n at least 3.
FUNCTIONS = {
    "flatten": lambda x: x.reshape(x.shape[0], -1).mean(1),
    "halves": lambda x: (x[:, : x.shape[1] // 2], x[:, x.shape[1] // 2 :] * (x.shape[1] % 3)),
    "steps": lambda x: (x[:, 1:-1], x[:, ::2], x[:, ::-2], x[:, -1], jnp.roll(x, 1, 1)),
    "positions": lambda x: (
        x * jnp.arange(x.shape[1])[:, None] + jnp.tril(x @ x.mT).sum(2)[..., None]
    ),
    "cumulative": lambda x: (x.cumsum(1), lax.cumsum(x, 0, reverse=True), lax.cummax(x, 2)),
    "same_convolution": lambda x: lax.conv_general_dilated(
        x, KERNEL, [2], "SAME", None, None, LAYOUT
    ),
    "transposed_convolution": lambda x: lax.conv_transpose(x, KERNEL, [2], "SAME"),
    "pools": lambda x: (nn.max_pool(x, (3,), (2,), "SAME"), nn.avg_pool(x, (2,), (2,))),
    "global_pool": lambda x: nn.avg_pool(x, x.shape[1:2]),
    "padding": lambda x: (
        jnp.pad(x, [(0, 0), (1, -x.shape[1] % 4), (0, 0)]),
        lax.pad(x, 1.0, [(0, 0, 0), (-1, 2, 1), (0, 0, 0)]),
    ),
    "searches": lambda x: (x.argmax(1), x.argmin(2), jnp.argsort(x, 1), lax.top_k(x.mT, 2)),
    "top_of_free_size": lambda x: lax.top_k(x.mT, x.shape[1] - 1),
    "gather": lambda x: jnp.take_along_axis(x, (x * 4).astype("int32"), 1, mode="clip"),
    "scatter": lambda x: x.at[:, (x[0, :, 0] * 4).astype("int32")].add(x),
    "moving_window": lambda x: lax.dynamic_update_slice_in_dim(
        x, -lax.dynamic_slice_in_dim(x, (x[0, 0, 0] * 5).astype("int32"), 2, 1), 1, 1
    ),
    "scan": lambda x: lax.scan(lambda h, row: (jnp.tanh(h + row), h), x[:, 0], x.swapaxes(0, 1)),
    "branch": lambda x: lax.cond(x[0, 0, 0] > 0, lambda: x + x.shape[0], lambda: jnp.ones_like(x)),
    "resize": lambda x: jax.image.resize(x, (x.shape[0], 2 * x.shape[1], 4), "nearest"),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name, tmp_path):
    module = exported(FUNCTIONS[name], ["b, n, _"], normal(2, 5, 4), constraints=["n >= 3"])
    calls = [[normal(*sizes, 4)] for sizes in [(2, 5), (1, 3), (3, 8)]]
    check_calls(convert_bytes(tmp_path, module.serialize()), FUNCTIONS[name], *calls)


def related(x, y, z):
    return x + y[::2, : x.shape[1]] + z.sum(0)


def related_arguments(batch, length):
    return [normal(batch, length), normal(2 * batch, length + 1), normal(3, batch, 1)]


@pytest.fixture(scope="module")
def module():
    shapes = ["batch, length", "2*batch, length+1", "_, batch, _"]
    return exported(related, shapes, *related_arguments(2, 3)).serialize()


def input_shapes(model):
    return [list(each["shape_signature"]) for each in model.interpreter().get_input_details()]


def test_sizes_have_the_users_names(module, tmp_path):
    model = convert_bytes(tmp_path, module)
    check_calls(model, related, related_arguments(2, 3), related_arguments(1, 1))
    text = liteconv("opt", tmp_path / "model.jax").stdout
    assert "input x: f32[batch,length]" in text
    assert "input z: f32[3,batch,1]" in text


@pytest.mark.parametrize(
    "shapes", [["batch=4", "length=5"], ["x=4,5"], ["y=8,6"], ["z=3,4,1", "length=5"]]
)
def test_fixing_sizes_fixes_all_that_follow(module, shapes, tmp_path):
    model = convert_bytes(tmp_path, module, [f"--shape={each}" for each in shapes])
    assert input_shapes(model) == [[4, 5], [8, 6], [3, 4, 1]]
    check_calls(model, related, related_arguments(4, 5))


def test_fixing_one_size_leaves_the_other_free(module, tmp_path):
    model = convert_bytes(tmp_path, module, ["--shape", "batch=1"])
    assert input_shapes(model) == [[1, -1], [2, -1], [3, 1, 1]]


def test_related_sizes_can_be_verified(module, tmp_path):
    convert_bytes(tmp_path, module, ["--verify"])
    assert liteconv("check", tmp_path / "model.jax").returncode == 0


def test_size_with_the_name_of_an_input(tmp_path):
    module = exported(lambda x, b: x + b, ["b, _", None], normal(2, 4), normal(4)).serialize()
    assert input_shapes(convert_bytes(tmp_path, module, ["--shape", "b=3"])) == [[3, 4], [4]]


def test_cutting_at_an_instruction(tmp_path):
    module = exported(lambda x: (jnp.exp(jnp.sin(x)), lax.cummax(x)), ["n"], normal(3)).serialize()
    check_calls(
        convert_bytes(tmp_path, module, ["--outputs", "result[0]"]),
        lambda x: jnp.exp(jnp.sin(x)),
        [normal(5)],
    )
    (sine,) = re.findall(
        r"sine\.\d+", liteconv("opt", tmp_path / "model.jax", "--shape", "n=3").stdout
    )
    check_calls(convert_bytes(tmp_path, module, ["--outputs", sine]), jnp.sin, [normal(5)])
    check_calls(
        convert_bytes(tmp_path, module, ["--inputs", sine, "--outputs", "result[0]"]),
        jnp.exp,
        [normal(5)],
    )


def test_size_that_only_a_multiple_shows(tmp_path):
    def function(x):
        return x.reshape(-1, 2).sum(1)

    module = exported(function, ["2*pairs+2"], normal(4)).serialize()
    check_calls(convert_bytes(tmp_path, module), function, [normal(4)], [normal(10)])
    assert input_shapes(convert_bytes(tmp_path, module, ["--shape", "pairs=3"])) == [[8]]
    with pytest.raises(RefusedError, match="remainder 1"):
        convert_bytes(tmp_path, module, ["--shape", "x=7"])


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        (["x=4,5", "y=6,6"], "inconsistency.*6.*8"),
        (["x=4,5", "batch=3"], '"batch" as 3.*make it 4'),
        (["batch=0"], ">= 1"),
        (["batch=1,2"], "several numbers"),
        (["z=2,4,1"], r"fixes the input \"z\" at \[3,\?,1\]"),
        (["bacth=1"], 'did you mean "batch"'),
    ],
)
def test_sizes_that_do_not_fit(module, shapes, cause, tmp_path):
    with pytest.raises(RefusedError, match=cause):
        convert_bytes(tmp_path, module, [f"--shape={each}" for each in shapes])


def test_target_that_needs_fixed_sizes_names_the_flag(tmp_path):
    module = exported(lambda x: lax.cummax(x, 0), ["n"], np.zeros(3, "float32")).serialize()
    with pytest.raises(RefusedError, match="--shape"):
        convert_bytes(tmp_path, module)
