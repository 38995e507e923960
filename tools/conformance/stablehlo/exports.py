"""Exports JAX functions in each container of StableHLO, and judges their conversion."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import tensorflow as tf
from jax.experimental import jax2tf
from jaxlib.mlir.dialects import stablehlo

from conformance.harness import OP_TOLERANCE, Array, Converted, convert
from conformance.jax.cases import Function


def exported(
    function: Function, shapes: Sequence[str | None], *examples: Any, **options: Any
) -> Any:
    """`shapes` has one entry for each example, such as "b, _, 3"."""
    specifications = jax.export.symbolic_args_specs(
        examples, tuple(shapes), options.pop("constraints", ())
    )
    return jax.export.export(jax.jit(function, keep_unused=True), **options)(*specifications)


def convert_bytes(folder: Path, content: bytes, flags: Sequence[object] = ()) -> Converted:
    path = folder / "model.jax"
    path.write_bytes(content)
    return convert(path, folder, flags)


def bytecode_of(text: str, version: str | None = None) -> bytes:
    return bytes(
        stablehlo.serialize_portable_artifact_str(text, version or stablehlo.get_current_version())
    )


def save_with_jax2tf(
    folder: Path, function: Function, shape: str, example: Array, constraints: Sequence[str]
) -> Path:
    module = tf.Module()
    sizes = [
        size if name.strip() == "_" else None
        for name, size in zip(shape.split(","), example.shape, strict=True)
    ]
    converted = jax2tf.convert(
        function,
        polymorphic_shapes=[shape],
        polymorphic_constraints=constraints,
        with_gradient=False,
    )
    module.serve = tf.function(
        converted, autograph=False, input_signature=[tf.TensorSpec(sizes, example.dtype, "x")]
    )
    tf.saved_model.save(module, str(folder / "saved"), signatures=module.serve)
    return folder / "saved"


def check_calls(
    model: Converted, function: Function, *calls: Sequence[Array], tolerance: float = OP_TOLERANCE
) -> None:
    """Each call has the arguments in order."""
    inputs, outputs = model.interface()
    for arguments in calls:
        results = map(np.asarray, jax.tree.leaves(jax.jit(function)(*arguments)))
        model.check(
            dict(zip(inputs, jax.tree.leaves(arguments), strict=True)),
            dict(zip(outputs, results, strict=True)),
            tolerance=tolerance,
        )
