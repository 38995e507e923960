"""A damaged or unsupported folder is refused, with the file and the cause."""

import json

import numpy as np
import pytest

from conformance.harness import liteconv
from conformance.language.folders import SMALL, save_folder, save_tensors, weights_of
from conformance.language.vocabularies import VOCABULARY, save_chat_folder

# So small that the fuzzer can start from these folders.
TINY = {
    "hidden_size": 4,
    "intermediate_size": 4,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "tie_word_embeddings": True,
}
CONFIG = SMALL | TINY | {"vocab_size": VOCABULARY}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
NORM = "model.norm.weight"


@pytest.fixture
def folder(tmp_path):
    return save_chat_folder(tmp_path / "model", changes=TINY)


def refusal(folder, *flags, status=1):
    output = folder.parent / "chat.litertlm"
    result = liteconv("convert", folder, "-o", output, *flags)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert not output.exists()
    return result.stderr


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "mamba"}, "ONNX"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "predicts no tokens"),
        ({"quantization_config": {"bits": 4}}, "quantized by another tool"),
        ({"residual_multiplier": 0.2}, '"residual_multiplier" may change the arithmetic'),
        ({"sliding_window": 8}, '"sliding_window" may change'),
        ({"model_type": "gemma3_text", "attn_logit_softcapping": 50}, "attn_logit_softcapping"),
        ({"rope_scaling": {"rope_type": "spiral"}}, "spiral"),
        ({"rope_scaling": {"rope_type": "linear", "factor": 2, "twist": 1}}, "rope_scaling.twist"),
        ({"hidden_act": "mish"}, "mish"),
        ({"hidden_size": "4"}, '"hidden_size" has to be a whole number'),
        ({"hidden_size": None}, '"hidden_size" is missing'),
        ({"num_hidden_layers": -1}, "num_hidden_layers"),
        ({"num_hidden_layers": 1 << 30}, "layers"),
        ({"num_key_value_heads": 3}, "a multiple of the 3 key heads"),
        ({"num_hidden_layers": 2}, 'lack "model.layers.1.'),
        ({"intermediate_size": 8}, "has the shape [4,4], but config.json calls for [8,4]"),
        ({"tie_word_embeddings": False}, 'lack "lm_head.weight"'),
        ({"eos_token_id": 1000}, "eos_token_id"),
    ],
)
def test_a_configuration(folder, changes, cause):
    edit(folder / "config.json", lambda config: config.update(changes))
    assert cause in refusal(folder)


@pytest.mark.parametrize(
    "name", ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
)
@pytest.mark.parametrize("damage", ["empty", "half", "lfs", "noise", "utf16"])
def test_a_damaged_file_is_named(folder, name, damage):
    whole = (folder / name).read_bytes()
    noise = np.random.default_rng(0).bytes(500)
    contents = {
        "empty": b"",
        "half": whole[: len(whole) // 2],
        "lfs": LFS,
        "noise": noise,
        "utf16": "{}".encode("utf-16"),
    }
    (folder / name).write_bytes(contents[damage])
    message = refusal(folder)
    assert name in message
    assert damage != "lfs" or "git lfs pull" in message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda entry: entry.update(data_offsets=[0, 16]), "overlap"),
        (lambda entry: entry.update(data_offsets=[0, 1 << 39]), "truncated"),
        (lambda entry: entry.update(data_offsets=[8]), "a start and an end"),
        (lambda entry: entry.update(dtype="F16"), NORM),
        (lambda entry: entry.update(dtype="F8_E4M3"), "F8_E4M3"),
        (lambda entry: entry.update(shape=[-4]), "shape"),
    ],
)
def test_a_header_that_lies(folder, change, cause):
    whole = (folder / "model.safetensors").read_bytes()
    end = 8 + int.from_bytes(whole[:8], "little")
    header = json.loads(whole[8:end])
    change(header[NORM])
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + whole[end:])
    assert cause in refusal(folder)


def test_a_weight_without_a_use(folder):
    save_tensors(
        folder / "model.safetensors", weights_of(CONFIG) | {"adapter.weight": np.ones(2, "f")}
    )
    assert '"adapter.weight", for which config.json has no use' in refusal(folder)


@pytest.mark.parametrize("mode", ["dynamic", "int4"])
def test_weights_that_are_not_finite(tmp_path, mode):
    folder = save_chat_folder(tmp_path / "model")
    weights = weights_of(SMALL | {"vocab_size": VOCABULARY})
    weights["model.layers.1.mlp.up_proj.weight"][3, 5] = np.nan
    save_tensors(folder / "model.safetensors", weights)
    assert "up_proj" in refusal(folder, "--quantize", mode)


def test_shards_that_are_missing_or_elsewhere(folder):
    (folder / "model.safetensors").unlink()
    assert "save_pretrained" in refusal(folder)
    save_folder(folder, CONFIG, shards=2)
    (folder / "model-1.safetensors").unlink()
    assert "model-1.safetensors" in refusal(folder)
    edit(
        folder / "model.safetensors.index.json", lambda index: index["weight_map"].update(x="../a")
    )
    assert "not in the model's folder" in refusal(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: model.pop("vocab"), '"model.vocab" is missing'),
        (lambda model: model["vocab"].update(stranger=5000), "use the model's own tokenizer"),
        (lambda model: model["merges"].append(["no", "such"]), "is no token"),
        (lambda model: model["merges"].append(7), "not a pair"),
    ],
)
def test_a_tokenizer(folder, change, cause):
    edit(folder / "tokenizer.json", lambda content: change(content["model"]))
    assert cause in refusal(folder)


def test_only_a_bundle_needs_the_tokenizer(folder):
    (folder / "tokenizer.json").unlink()
    assert "has no tokenizer.json" in refusal(folder)
    assert liteconv("convert", folder, "-o", folder.parent / "model.tflite").returncode == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"short", "tokens"),
        ("text".encode("utf-16"), "UTF-16"),
        (b"caf\xe9 " * 999, "UTF-8"),
        (b"PK\3\4\0\0", "no plain text"),
    ],
)
def test_a_calibration_text(folder, content, cause):
    (folder / "text.txt").write_bytes(content)
    assert cause in refusal(folder, "--quantize", "int4", "--calibration", folder / "text.txt")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--context", 257], "max_position_embeddings"),
        (["--shape", "tokens=1,4"], "--context"),
        (["--quantize", "int8", "--calibration", __file__], "dynamic, int4 or auto"),
    ],
)
def test_options_that_do_not_fit(folder, flags, cause):
    assert cause in refusal(folder, *flags)


def test_one_file_of_a_folder_points_to_the_whole(folder):
    for name in ("config.json", "model.safetensors"):
        assert "give its whole folder" in refusal(folder / name)


def test_files_from_windows_give_the_same_bundle(folder):
    (folder / "chat_template.jinja").write_text("{{ messages[0].content }}\n:")
    (folder / "text.txt").write_text("a text")
    output = folder.parent / "chat.litertlm"
    assert liteconv("convert", folder, "-o", output, "--context", 8).returncode == 0
    expected = output.read_bytes()
    for name in ("config.json", "tokenizer_config.json", "chat_template.jinja"):
        (folder / name).write_bytes(
            b"\xef\xbb\xbf" + (folder / name).read_bytes().replace(b"\n", b"\r\n")
        )
    assert liteconv("convert", folder, "-o", output, "--context", 8).returncode == 0
    assert output.read_bytes() == expected


def test_an_adapter_beside_the_weights_is_not_passed_over(folder):
    (folder / "adapter_config.json").write_text("{}")
    assert "merge_and_unload" in refusal(folder)


def test_micro_takes_no_bundle(folder):
    assert "runs no .litertlm" in refusal(folder, "--target", "micro", status=2)
