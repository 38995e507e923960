"""The ops that ONNX Runtime's optimizer and its export of language models write."""

import numpy as np
import pytest
from onnx import helper

from conformance.harness import RefusedError, convert
from conformance.onnx.cases import contrib_net

HEADS, GROUPS, SIZE = 4, 2, 16
WIDTH = HEADS * SIZE


def ints(*values):
    return np.array(values, np.int32)


def rotary_tables(half, positions=32):
    angles = np.outer(np.arange(positions), 100.0 ** (-np.arange(half) / half))
    return np.cos(angles), np.sin(angles)


def test_normalizations(tmp_path):
    net, ms = contrib_net()
    x, skip = net.input(2, 3, 8), net.input(2, 3, 8)
    scale, shift, bias = (net.weights(8) for _ in range(3))
    full = ms.SkipLayerNormalization(x, skip, scale, shift, bias, epsilon=0.1, outputs=4)
    simple = ms.SkipSimplifiedLayerNormalization(x, skip, scale, bias, epsilon=0.2, outputs=4)
    plain = ms.SkipLayerNormalization(x, net.input(3, 8), scale)
    alone = net.SimplifiedLayerNormalization(x, scale, epsilon=0.3)
    net.check(tmp_path, full[0], full[3], simple[0], simple[3], plain, alone)


def test_embedding_and_its_normalization(tmp_path):
    net, ms = contrib_net()
    ids, segments = net.feed(ints([1, 5, 9], [0, 2, 2])), net.feed(ints([0, 0, 1], [0, 1, 1]))
    tables = [net.weights(rows, 8) for rows in (10, 6, 2)]
    mask = net.feed(ints([1, 1, 1], [1, 1, 0]))
    outputs = ms.EmbedLayerNormalization(
        ids, segments, *tables, net.weights(8), net.weights(8), mask, outputs=3
    )
    net.check(tmp_path, *outputs)


def test_activations(tmp_path):
    net, ms = contrib_net()
    x, bias = net.Mul(net.input(3, 8), 3.0), net.weights(8)
    outputs = [ms.Gelu(x), ms.BiasGelu(x, bias), ms.FastGelu(x), ms.FastGelu(x, bias)]
    assert (
        net.check(tmp_path, *outputs, ms.QuickGelu(x), ms.QuickGelu(x, alpha=1.0)).ops()["GELU"]
        == 4
    )


def test_products(tmp_path):
    net, ms = contrib_net()
    a, b = net.input(3, 3, 3), net.input(3, 3, 3)
    flags = ["transA", "transB", "transBatchA", "transBatchB"]
    outputs = [ms.FusedMatMul(a, b, alpha=0.5, **{flag: 1}) for flag in flags]
    outputs.append(ms.FusedMatMul(a, b, **dict.fromkeys(flags, 1)))
    x, weights = net.input(2, 4), net.weights(5, 4)
    for more in ({"activation": "Tanh"}, {"activation": "LeakyRelu", "activation_alpha": 0.3}):
        outputs.append(ms.FusedGemm(x, weights, net.weights(5), transB=1, **more))
    net.check(tmp_path, *outputs)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_code(tmp_path, interleaved):
    net, ms = contrib_net()
    positions, first = net.feed(np.array([[3, 4, 9], [0, 1, 2]])), net.feed(np.array([5]))
    joined, split = net.input(2, 3, WIDTH), net.input(2, HEADS, 3, SIZE)
    part = {"rotary_embedding_dim": 8, "num_heads": HEADS}
    net.check(
        tmp_path,
        ms.RotaryEmbedding(joined, positions, *rotary_tables(8), interleaved=interleaved),
        ms.RotaryEmbedding(split, first, *rotary_tables(8), interleaved=interleaved),
        ms.RotaryEmbedding(joined, positions, *rotary_tables(4), interleaved=interleaved, **part),
    )


MASKS = {
    "none": None,
    "lengths": ints(5, 3),
    "ends_and_starts": ints(5, 4, 0, 1),
    "keys": ints([1, 1, 1, 0, 1], [1, 1, 0, 0, 0]),
    "pairs": np.tril(np.ones((2, 5, 5), np.int32)),
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("causal", [0, 1])
def test_attention_with_its_projection(tmp_path, mask, causal):
    net, ms = contrib_net()
    given = None if mask == "none" else net.feed(MASKS[mask])
    weights, bias = net.weights(3 * WIDTH, 24).T * 2, net.weights(3 * WIDTH)
    x, added = net.input(2, 5, 24), net.input(1, HEADS, 5, 5)
    y = ms.Attention(x, weights, bias, given, None, added, num_heads=HEADS, unidirectional=causal)
    net.check(tmp_path, y)


@pytest.mark.parametrize("length", [1, 3])
def test_attention_with_a_past(tmp_path, length):
    net, ms = contrib_net()
    x, past = net.input(2, length, 24), net.input(2, 2, HEADS, 4, SIZE)
    operands = [x, net.weights(3 * WIDTH, 24).T, net.weights(3 * WIDTH), None, past]
    packed = ms.Attention(*operands, num_heads=HEADS, unidirectional=1, scale=0.7, outputs=2)
    parts = [net.input(2, length, WIDTH) for _ in range(3)]
    pasts = [net.input(2, HEADS, 4, SIZE) for _ in range(2)]
    operands = [*parts, net.weights(3 * WIDTH), None, None, *pasts]
    apart = ms.MultiHeadAttention(*operands, num_heads=HEADS, unidirectional=1, outputs=3)
    net.check(tmp_path, *packed, *apart)


@pytest.mark.parametrize("mask", ["none", "lengths", "keys"])
def test_cross_attention(tmp_path, mask):
    net, ms = contrib_net()
    query, given = net.input(2, 3, WIDTH), None if mask == "none" else net.feed(MASKS[mask])
    joined = [net.input(2, 5, WIDTH), net.input(2, 5, 2 * WIDTH)]
    split = [net.input(2, HEADS, 5, SIZE) for _ in range(2)]
    net.check(
        tmp_path,
        ms.MultiHeadAttention(query, *joined, net.weights(4 * WIDTH), given, num_heads=HEADS),
        ms.MultiHeadAttention(query, *split, net.weights(3 * WIDTH), given, num_heads=HEADS),
    )


GROUPED = {
    "plain": {},
    "window": {"local_window_size": 3},
    "rotary": {"do_rotary": 1, "scale": 0.4},
    "interleaved": {"do_rotary": 1, "rotary_interleaved": 1},
    "capped": {"softcap": 1.5, "smooth_softmax": 1},
}


@pytest.mark.parametrize("kind", GROUPED)
@pytest.mark.parametrize(
    ("length", "cached", "totals"),
    [(5, 0, [5]), (1, 6, [7]), (3, 4, [7]), (1, 12, [7]), (5, 12, [5]), (1, 12, [7, 3])],
    ids=["prompt", "step", "more", "step_in_place", "prompt_in_place", "two_lengths"],
)
def test_grouped_attention(tmp_path, kind, length, cached, totals):
    net, ms = contrib_net()
    batch = len(totals)
    is_packed = kind == "rotary"
    widths = [WIDTH, GROUPS * SIZE, GROUPS * SIZE]
    parts = (
        [net.input(batch, length, sum(widths)), None, None]
        if is_packed
        else [net.input(batch, length, w) for w in widths]
    )
    # ONNX Runtime clears what lies beyond the past, unless the caller has it update in place.
    is_past = np.arange(cached)[:, None] < np.reshape(totals, (-1, 1, 1, 1)) - length
    pasts = [
        net.feed(net.weights(batch, GROUPS, cached, SIZE) * 9 * is_past) if cached else None
        for _ in range(2)
    ]
    sizes = [net.feed(ints(*totals) - 1), np.int32(max(totals))]
    tables = rotary_tables(SIZE // 2) if "do_rotary" in GROUPED[kind] else []
    outputs = ms.GroupQueryAttention(
        *parts,
        *pasts,
        *sizes,
        *tables,
        num_heads=HEADS,
        kv_num_heads=GROUPS,
        outputs=3,
        **GROUPED[kind],
    )
    net.check(tmp_path, *outputs)


def test_grouped_attention_with_a_growing_cache(tmp_path):
    net, ms = contrib_net()
    parts = [
        net.input(1, 2, w, declared=[1, "new", w]) for w in (WIDTH, GROUPS * SIZE, GROUPS * SIZE)
    ]
    pasts = [net.input(1, GROUPS, 4, SIZE, declared=[1, GROUPS, "old", SIZE]) for _ in range(2)]
    mask = net.feed(np.ones((1, 6), np.int64), [1, "all"])
    last = net.Cast(net.Sub(net.ReduceSum(mask, [1], keepdims=0), 1), to=helper.TensorProto.INT32)
    total = net.Cast(net.Gather(net.Shape(mask), 1), to=helper.TensorProto.INT32)
    outputs = ms.GroupQueryAttention(
        *parts,
        *pasts,
        last,
        total,
        *rotary_tables(SIZE // 2),
        num_heads=HEADS,
        kv_num_heads=GROUPS,
        do_rotary=1,
        outputs=3,
    )

    def call(new, old):
        inputs = {name: net.weights(1, new, net.sample[name].shape[2]) for name in parts}
        inputs |= {name: net.weights(1, GROUPS, old, SIZE) for name in pasts}
        return inputs | {mask: np.ones((1, new + old), np.int64)}

    net.check_calls(tmp_path, outputs, call(1, 9), call(4, 1))


def test_a_mode_that_is_not_translated_is_refused(tmp_path):
    net, ms = contrib_net()
    y = ms.Attention(
        net.input(1, 2, 8), net.weights(8, 24), net.weights(24), num_heads=2, do_rotary=1
    )
    with pytest.raises(RefusedError, match="do_rotary"):
        convert(net.save(tmp_path, y), tmp_path)
