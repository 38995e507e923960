"""Spells a program in JAX, lowers it to HLO, and runs it on XLA."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from conformance.random_graphs import array_ops
from conformance.random_graphs.numpy_ops import LEAK, WINDOW_OPS, crops_of, to_channels_first
from conformance.random_graphs.program import Call, Node, Program, evaluate
from conformance.random_graphs.source import Source

RENAMED = {
    **{op: getattr(jax.nn, op) for op in ("relu", "elu", "sigmoid", "softplus", "hard_swish")},
    "erf": lax.erf,
    "rsqrt": lax.rsqrt,
}
# Compiling takes far longer than running.
QUICK_COMPILE = {
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
}


def _slide(node: Node, x: Any, weights: Any = None) -> Any:
    def per_axis(spatial: Any, other: Any) -> list[Any]:
        return [other, other, *spatial] if node["channels_first"] else [other, *spatial, other]

    if node.op == "resize":
        shape = np.multiply(x.shape, per_axis(node["factors"], 1))
        return jax.image.resize(x, shape, "linear" if node["linear"] else "nearest")
    strides, padding = node["strides"], node["padding"]
    if weights is None:
        pads = padding if isinstance(padding, str) else per_axis(padding, (0, 0))
        window = per_axis(node["kernel"], 1), per_axis(strides, 1), pads
        if node.op == "max_pool":
            return lax.reduce_window(x, -np.inf, lax.max, *window)
        count = np.prod(node["kernel"])
        if padding == "SAME":
            count = lax.reduce_window(jnp.ones_like(x), 0.0, lax.add, *window)
        return lax.reduce_window(x, 0.0, lax.add, *window) / count
    spatial = tuple(range(x.ndim - 2))
    image = tuple(range(x.ndim) if node["channels_first"] else to_channels_first(x.ndim))
    layout = lax.ConvDimensionNumbers(image, (x.ndim - 1, x.ndim - 2, *spatial), image)
    if node.op == "conv":
        options = None, node["dilations"], layout, node["groups"]
        return lax.conv_general_dilated(x, weights, strides, padding, *options)
    ends = zip(node["kernel"], crops_of(node), strict=True)
    pads = [(size - 1 - low, size - 1 - high) for size, (low, high) in ends]
    flipped = jnp.flip(weights, spatial)
    return lax.conv_general_dilated(x, flipped, [1] * len(spatial), pads, strides, None, layout)


def _emit(node: Node, operands: list[Any], bodies: list[Call]) -> Any:
    match node.op:
        case "constant":
            return jnp.asarray(node["value"])
        case "if":
            return lax.cond(operands[0], *bodies)
        case "loop":
            start = operands[1 : 1 + node["carried"]]
            return lax.fori_loop(0, operands[0], lambda i, state: bodies[0](i, *state), start)
        case "scan":
            return lax.scan(bodies[0], *operands[:2], reverse=node["reverse"])
        case op if op in RENAMED:
            return RENAMED[op](*operands)
        case op if op in WINDOW_OPS:
            return _slide(node, *operands)
        case "leaky_relu":
            return jax.nn.leaky_relu(*operands, LEAK)
        case "gelu":
            return jax.nn.gelu(*operands, approximate=False)
        case "softmax" | "log_softmax":
            return getattr(jax.nn, node.op)(*operands, node["axis"])
        case "masked_softmax":
            return jax.nn.softmax(jnp.where(operands[1], operands[0], node["fill"]))
        case "window":
            return lax.dynamic_slice_in_dim(*operands, node["size"], node["axis"])
        case "add_to_rows":
            return operands[0].at[operands[1]].add(operands[2])
        case "top_k":
            return lax.top_k(*operands, node["k"])
    return array_ops.apply(jnp, node, operands)


def jitted(program: Program) -> Any:
    def function(*x: Any) -> list[Any]:
        return evaluate(program.outputs, dict(zip(program.inputs, x, strict=True)), _emit)

    return jax.jit(function, keep_unused=True)


def write(program: Program, folder: Path) -> Source:
    samples = program.samples()
    lowered = jitted(program).lower(*samples[0])
    path = folder / "model.hlo"
    path.write_bytes(lowered.compiler_ir("hlo").as_serialized_hlo_module_proto())
    compiled = lowered.compile(QUICK_COMPILE)
    expected = [list(map(np.asarray, compiled(*sample))) for sample in samples]
    input_names = [f"x[{i}]" for i in range(len(program.inputs))]
    return Source(path, input_names, [f"output_{i}" for i in range(len(program.outputs))], expected)
