"""usage: keras_on_jax.py FOLDER

Exports a GRU in every form that Keras on JAX offers, with its answers at three sizes. Keras takes
its back end once for a process, so this is a program.
"""

import os
import sys
from pathlib import Path

os.environ["KERAS_BACKEND"] = "jax"

import jax
import keras
import numpy as np

SIZES = [(2, 5), (1, 1), (3, 9)]


def main() -> None:
    folder = Path(sys.argv[1])
    rng = np.random.default_rng(0)
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((None, 4)),
            layers.BatchNormalization(),
            layers.GRU(6, dropout=0.1, return_sequences=True),
            layers.Dense(3),
        ]
    )
    model.set_weights(
        [
            rng.uniform(0.1, 0.6, each.shape) * rng.choice([-1, 1], each.shape) ** (each.ndim - 1)
            for each in model.get_weights()
        ]
    )
    state = [
        [each.value for each in kind]
        for kind in (model.trainable_variables, model.non_trainable_variables)
    ]
    function = jax.jit(lambda x: model.stateless_call(*state, x)[0])
    samples = [rng.standard_normal((*sizes, 4), np.float32) for sizes in SIZES]
    np.savez(folder / "calls.npz", *(array for x in samples for array in (x, function(x))))

    free = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, n, 4"), np.float32)
    (folder / "model.jax").write_bytes(jax.export.export(function)(free).serialize())
    hlo = function.lower(samples[0]).compiler_ir("hlo")
    (folder / "model.hlo").write_bytes(hlo.as_serialized_hlo_module_proto())
    signature = [keras.InputSpec("float32", (None, None, 4), name="x")]
    model.export(
        folder / "saved",
        verbose=False,
        input_signature=signature,
        jax2tf_kwargs={"polymorphic_shapes": ["b, n, _"]},
    )


if __name__ == "__main__":
    main()
