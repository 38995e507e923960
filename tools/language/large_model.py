"""The memory that converting three billion weights takes."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np

from conformance.harness import BINARY
from conformance.language.folders import SMALL, safetensors_header, shapes_of
from language.peers import cost_of

CONFIG = {
    **SMALL,
    "vocab_size": 128256,
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "num_hidden_layers": 28,
    "num_attention_heads": 24,
    "num_key_value_heads": 8,
    "max_position_embeddings": 4096,
    "tie_word_embeddings": True,
}


def save_random_model(folder: Path) -> int:
    """Returns the number of weights. They are stretches of one pool, each from another place."""
    (folder / "config.json").write_text(json.dumps(CONFIG))
    shapes = dict(shapes_of(CONFIG))
    random = np.random.default_rng(0)
    stretch = 1 << 24
    pool = random.normal(0, 0.02, 2 * stretch).astype(ml_dtypes.bfloat16)
    counts = [int(np.prod(shape)) for shape in shapes.values()]
    with (folder / "model.safetensors").open("wb") as file:
        file.write(
            safetensors_header({name: (shape, pool.dtype) for name, shape in shapes.items()})
        )
        for count in counts:
            for done in range(0, count, stretch):
                file.write(pool[random.integers(stretch) :][: min(stretch, count - done)].tobytes())
    return sum(counts)


def run(scratch: Path) -> list[str]:
    print(f"{save_random_model(scratch) / 1e9:.1f} billion weights")
    output, shortfalls = scratch / "model.tflite", []
    for mode in ("int4", "dynamic", "float16"):
        cost = cost_of([BINARY, "convert", scratch, "-o", output, "--quantize", mode])
        size = output.stat().st_size / 1e9
        print(f"{mode}: {size:.2f} GB in {cost.seconds:.0f} s and {cost.peak_bytes >> 20} MiB")
        output.unlink()
        if cost.peak_bytes >= 1 << 30:
            shortfalls.append(f"{mode} takes under 1 GiB")
    return shortfalls
