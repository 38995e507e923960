"""Makes Hugging Face folders with seeded weights, and fetches a trained one."""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from conformance.downloads import downloaded

Config = dict[str, Any]
Tensors = Mapping[str, NDArray[Any]]

TRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORED_TYPES = {"float32": "F32", "float16": "F16", "bfloat16": "BF16", "int8": "I8"}

SMALL: Config = {
    "model_type": "llama",
    "vocab_size": 96,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": 0,
}
GEMMA: Config = {"model_type": "gemma3_text", "head_dim": 24, "query_pre_attn_scalar": 40}
QWEN_WINDOW: Config = {"use_sliding_window": True, "sliding_window": 9, "max_window_layers": 1}
ORIGINAL: Config = {"original_max_position_embeddings": 32}

# Changes to SMALL. They cover each family, each rotary code, and the fields of old and new files.
VARIANTS: dict[str, Config] = {
    "llama": {"tie_word_embeddings": True, "rope_theta": 500.0},
    "llama_biases": {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu", "head_dim": 8},
    "llama_linear": {
        "rope_scaling": {"type": "linear", "factor": 3.0},
        "num_key_value_heads": None,
    },
    "llama_dynamic": {
        "rope_scaling": {"rope_type": "dynamic", "factor": 2.0},
        "hidden_act": "relu",
    },
    "llama3": {
        "rope_parameters": {
            "rope_type": "llama3",
            "rope_theta": 1000.0,
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 4.0,
            **ORIGINAL,
        }
    },
    "mistral": {"model_type": "mistral", "sliding_window": 7, "num_key_value_heads": 1},
    "qwen2": {"model_type": "qwen2", **QWEN_WINDOW},
    "qwen2_yarn": {
        "model_type": "qwen2",
        "sliding_window": 5,
        "rope_scaling": {"type": "yarn", "factor": 8.0, **ORIGINAL},
    },
    "qwen3": {"model_type": "qwen3", "head_dim": 32, "attention_bias": True, **QWEN_WINDOW},
    "gemma3": {
        **GEMMA,
        "sliding_window": 6,
        "sliding_window_pattern": 2,
        "rope_local_base_freq": 100.0,
        "rope_scaling": {"rope_type": "linear", "factor": 8.0},
    },
    "gemma3_listed": {
        **GEMMA,
        "sliding_window": 11,
        "layer_types": ["full_attention", "sliding_attention", "sliding_attention"],
        "final_logit_softcapping": 2.0,
        "rope_parameters": {
            "full_attention": {"rope_type": "default", "rope_theta": 5000.0},
            "sliding_attention": {"rope_type": "default", "rope_theta": 50.0},
        },
    },
    "phi3": {"model_type": "phi3", "sliding_window": 10},
    "phi3_longrope": {
        "model_type": "phi3",
        "partial_rotary_factor": 0.75,
        "original_max_position_embeddings": 64,
        "rope_scaling": {
            "type": "longrope",
            "short_factor": [1.0, 1.1, 1.3, 1.6, 2.0, 3.0],
            "long_factor": [2.0] * 6,
        },
    },
}


def shapes_of(config: Config) -> Iterator[tuple[str, tuple[int, ...]]]:
    family, width, hidden = config["model_type"], config["hidden_size"], config["intermediate_size"]
    heads = config["num_attention_heads"]
    size = config.get("head_dim", width // heads)
    queries, keys = heads * size, (config["num_key_value_heads"] or heads) * size
    is_gemma = family == "gemma3_text"
    linears = {"self_attn.o_proj": (width, queries), "mlp.down_proj": (width, hidden)}
    if family == "phi3":
        linears["self_attn.qkv_proj"] = (queries + 2 * keys, width)
        linears["mlp.gate_up_proj"] = (2 * hidden, width)
    else:
        for name, rows in {"q": queries, "k": keys, "v": keys}.items():
            linears[f"self_attn.{name}_proj"] = (rows, width)
        linears["mlp.gate_proj"] = linears["mlp.up_proj"] = (hidden, width)
    places = ["input", "post_attention"] + ["pre_feedforward", "post_feedforward"] * is_gemma
    norms = {f"{place}_layernorm": width for place in places}
    if is_gemma or family == "qwen3":
        norms["self_attn.q_norm"] = norms["self_attn.k_norm"] = size

    yield "model.embed_tokens.weight", (config["vocab_size"], width)
    for layer in range(config["num_hidden_layers"]):
        for name, shape in linears.items():
            yield f"model.layers.{layer}.{name}.weight", shape
            in_qwen2 = family == "qwen2" and name.endswith(("q_proj", "k_proj", "v_proj"))
            if in_qwen2 or config.get("mlp_bias" if "mlp" in name else "attention_bias"):
                yield f"model.layers.{layer}.{name}.bias", shape[:1]
        for name, length in norms.items():
            yield f"model.layers.{layer}.{name}.weight", (length,)
    yield "model.norm.weight", (width,)
    if not config.get("tie_word_embeddings", is_gemma):
        yield "lm_head.weight", (config["vocab_size"], width)


def weights_of(config: Config, dtype: Any = np.float32) -> dict[str, NDArray[Any]]:
    """Large enough for attention to be sharp, and with values that every stored type holds."""
    weights = {}
    for name, shape in shapes_of(config):
        values = np.random.RandomState(zlib.crc32(name.encode())).normal(size=shape)
        values = values * 1.5 / shape[1] ** 0.5 if len(shape) == 2 else 0.3 * values
        values += "norm" in name and config["model_type"] != "gemma3_text"
        weights[name] = (np.round(values * 512) / 512).astype(ml_dtypes.bfloat16).astype(dtype)
    return weights


def safetensors_header(layout: Mapping[str, tuple[tuple[int, ...], Any]]) -> bytes:
    header: dict[str, Any] = {"__metadata__": {"format": "pt"}}
    end = 0
    for name, (shape, dtype) in layout.items():
        begin, end = end, end + int(np.prod(shape)) * np.dtype(dtype).itemsize
        stored = STORED_TYPES[np.dtype(dtype).name]
        header[name] = {"dtype": stored, "shape": shape, "data_offsets": [begin, end]}
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text


def save_tensors(path: Path, tensors: Tensors) -> None:
    header = safetensors_header({name: (x.shape, x.dtype) for name, x in tensors.items()})
    path.write_bytes(header + b"".join(x.tobytes() for x in tensors.values()))


def save_folder(
    folder: Path, config: Config, tensors: Tensors | None = None, shards: int = 1
) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    tensors = weights_of(config) if tensors is None else tensors
    if shards == 1:
        save_tensors(folder / "model.safetensors", tensors)
        return folder
    places = {name: f"model-{i % shards}.safetensors" for i, name in enumerate(tensors)}
    for shard in set(places.values()):
        save_tensors(folder / shard, {k: x for k, x in tensors.items() if places[k] == shard})
    index = {"metadata": {}, "weight_map": places}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    return folder


def trained_folder() -> Path:
    names = ["config", "generation_config", "special_tokens_map", "tokenizer", "tokenizer_config"]
    return downloaded(TRAINED, [f"{name}.json" for name in names] + ["model.safetensors"])
