"""Each family's signatures, against the logits of transformers that `./dev language` records."""

import ml_dtypes
import numpy as np
import pytest

from conformance.harness import OP_TOLERANCE, convert, liteconv, relative_error
from conformance.language.folders import SMALL, VARIANTS, save_folder, weights_of
from conformance.language.runtime import (
    CONTEXT,
    PROMPT_LENGTH,
    RECORDED,
    TOKENS,
    Session,
    divergence,
)
from conformance.language.vocabularies import TEXT, save_chat_folder
from conformance.runtimes.devices import run_signature_on_gpu

EXACT = np.load(RECORDED)


def converted(folder, variant, *flags):
    source = save_folder(folder / "source", SMALL | VARIANTS[variant])
    return convert(source, folder, ["--context", CONTEXT, *flags])


def logits(model, **options):
    return Session(model.path, **options).logits(TOKENS, PROMPT_LENGTH)


@pytest.mark.parametrize("variant", VARIANTS)
def test_float_matches_through_prefill_and_decode(variant, tmp_path):
    model = converted(tmp_path, variant)
    for xnnpack in (False, True):
        assert relative_error(logits(model, xnnpack=xnnpack), EXACT[variant]) <= OP_TOLERANCE
    assert model.ops()["DYNAMIC_UPDATE_SLICE"] == 2 * 2 * SMALL["num_hidden_layers"]


def with_soft_attention(folder, variant):
    """In the recorded models it is so sharp that the least rounding changes where it falls."""
    config = SMALL | VARIANTS[variant]
    weights = {
        name: x / 3 if "q_proj" in name or "qkv" in name or "q_norm" in name else x
        for name, x in weights_of(config).items()
    }
    return save_folder(folder / "source", config, weights)


def spread(actual, exact):
    return np.linalg.norm(actual - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("variant", ["llama", "gemma3", "phi3", "qwen3"])
def test_each_mode_is_smaller_and_still_predicts_alike(variant, tmp_path):
    source = with_soft_attention(tmp_path, variant)
    model = convert(source, tmp_path, ["--context", CONTEXT])
    exact, sizes = logits(model), [model.path.stat().st_size]
    for mode, bound in {"float16": 0.002, "dynamic": 0.06, "int4": 0.5}.items():
        model = convert(source, tmp_path, ["--context", CONTEXT, "--quantize", mode])
        assert spread(logits(model), exact) < bound
        sizes.append(model.path.stat().st_size)
    assert sizes == sorted(set(sizes), reverse=True)


def logits_on_gpu(model):
    return logits(model, run=lambda key, inputs: run_signature_on_gpu(model.path, key, inputs))


def test_it_runs_whole_on_the_gpu(tmp_path):
    assert (
        relative_error(logits_on_gpu(converted(tmp_path, "gemma3")), EXACT["gemma3"])
        <= OP_TOLERANCE
    )


def test_four_bits_on_the_gpu(tmp_path):
    flags = ["--context", CONTEXT, "--quantize", "int4", "--target", "gpu"]
    model = convert(with_soft_attention(tmp_path, "llama"), tmp_path, flags)
    assert spread(logits_on_gpu(model), logits(model)) < 0.06


@pytest.mark.parametrize(("dtype", "shards"), [(np.float16, 1), (ml_dtypes.bfloat16, 3)])
def test_the_stored_type_and_the_shards_change_no_byte(dtype, shards, tmp_path):
    config = SMALL | VARIANTS["llama"]
    source = save_folder(tmp_path / "other", config, weights_of(config, dtype), shards)
    expected = converted(tmp_path, "llama", "--quantize", "int4").path.read_bytes()
    assert (
        convert(source, tmp_path, ["--context", CONTEXT, "--quantize", "int4"]).path.read_bytes()
        == expected
    )


@pytest.mark.parametrize(("mode", "bytes_each"), [("float16", 2), ("dynamic", 1), ("int4", 0.6)])
def test_a_tied_table_is_stored_once(mode, bytes_each, tmp_path):
    def size(vocabulary):
        config = SMALL | {"tie_word_embeddings": True, "vocab_size": vocabulary, "hidden_size": 256}
        source = save_folder(tmp_path / str(vocabulary), config)
        return convert(source, tmp_path, ["--quantize", mode]).path.stat().st_size

    assert (size(3000) - size(1000)) / (2000 * 256) < 1.4 * bytes_each


def test_a_copy_of_the_table_counts_as_tied(tmp_path):
    config = SMALL | VARIANTS["llama"]
    weights = weights_of(config)
    weights["lm_head.weight"] = weights["model.embed_tokens.weight"]
    source = save_folder(tmp_path / "other", config, weights)
    expected = converted(tmp_path, "llama").path.read_bytes()
    assert convert(source, tmp_path, ["--context", CONTEXT]).path.read_bytes() == expected


@pytest.mark.parametrize("context", [2, 32, 33, 200])
def test_any_context_has_a_prefill_that_fits(context, tmp_path):
    source = save_folder(tmp_path / "source", SMALL | VARIANTS["llama"])
    session = Session(convert(source, tmp_path, ["--context", context]).path)
    masks = [ports["mask"]["shape"] for ports in session.inputs.values()]
    assert len(masks) >= 2
    assert all(shape[2] < shape[3] == context for shape in masks)


def test_verify_and_check_take_a_folder(tmp_path):
    assert "verified" in converted(tmp_path, "mistral", "--verify").summary
    assert liteconv("check", tmp_path / "source", "--target", "gpu").returncode == 0


def test_a_text_fits_the_weights_and_a_budget_raises_layers(tmp_path):
    source = save_chat_folder(tmp_path / "source")
    (tmp_path / "text.txt").write_text(TEXT)
    assert (
        liteconv(
            "run", source, "--samples", short_text(tmp_path), "-o", tmp_path / "o.npz"
        ).returncode
        == 0
    )
    exact = np.load(tmp_path / "o.npz")

    def measured(*flags):
        model = convert(source, tmp_path, ["--quantize", *flags])
        actual = Session(model.path).logits(exact["tokens"].ravel(), 1)
        return divergence(actual, exact["logits"].reshape(actual.shape)), model.path.stat().st_size

    text = ["--calibration", tmp_path / "text.txt"]
    plain, fitted = measured("int4"), measured("int4", *text)
    within = measured("auto", *text, "--max-error", "12%")
    assert within[0] < fitted[0] < 0.9 * plain[0]
    assert plain[1] == pytest.approx(fitted[1], rel=0.01)
    assert fitted[1] < within[1] < measured("dynamic")[1]


def short_text(folder):
    path = folder / "short.txt"
    path.write_text(
        "You may give any other recipient of the work a copy, provided that you keep all notices."
    )
    return path
