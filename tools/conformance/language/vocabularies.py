"""Trains small tokenizers of the kinds that the families have."""

import json
from pathlib import Path
from typing import Any

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from conformance.harness import ROOT
from conformance.language.folders import SMALL, Config, save_folder

TEXT = (ROOT / "LICENSE").read_text()
VOCABULARY = 400
SPECIAL = ["<pad>", "<s>", "</s>", "<unk>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
WORDS = Regex(
    r"(?i:'s|'t)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+(?!\S)|\s+"
)
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{{ '[' + m.role + '] ' + m['content'] + eos_token }}"
    "{% endfor %}{% if add_generation_prompt %}[assistant] {% endif %}"
)


def byte_level(*steps: Any, normalizer: Any = None, **settings: Any) -> Any:
    tokenizer = Tokenizer(models.BPE(**settings))
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(list(steps))
    tokenizer.decoder = decoders.ByteLevel()
    return trained(tokenizer, SPECIAL, pre_tokenizers.ByteLevel.alphabet())


def sentence_piece(normalizer: Any, step: Any, *, has_bytes: bool = True) -> Any:
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=has_bytes))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, step
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    )
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    # The trainer makes added tokens of the bytes, which in a real file are plain ones.
    content = json.loads(trained(tokenizer, SPECIAL + BYTES * has_bytes, []).to_str())
    content["added_tokens"] = content["added_tokens"][: len(SPECIAL)]
    return Tokenizer.from_str(json.dumps(content))


def trained(tokenizer: Any, special: list[str], alphabet: list[str]) -> Any:
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - 2,
        special_tokens=special,
        initial_alphabet=alphabet,
        show_progress=False,
    )
    tokenizer.train_from_iterator([" ".join(line.split()) for line in TEXT.splitlines()], trainer)
    return tokenizer


def make_tokenizer(kind: str) -> Any:
    only_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    signs = normalizers.Replace(" ", "▁")
    makers = {
        "gpt2": lambda: byte_level(pre_tokenizers.ByteLevel(add_prefix_space=True)),
        "digits": lambda: byte_level(pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(False)),
        "llama3": lambda: byte_level(
            pre_tokenizers.Split(WORDS, "isolated"), only_bytes, ignore_merges=True
        ),
        "qwen": lambda: byte_level(
            pre_tokenizers.Split(WORDS, "isolated"), only_bytes, normalizer=normalizers.NFC()
        ),
        "llama2": lambda: sentence_piece(
            normalizers.Sequence([normalizers.Prepend("▁"), signs]), None
        ),
        "mistral": lambda: sentence_piece(
            None, pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
        ),
        "gemma": lambda: sentence_piece(signs, pre_tokenizers.Split(" ", "merged_with_previous")),
        "no_bytes": lambda: sentence_piece(
            normalizers.NFKC(), pre_tokenizers.Metaspace(), has_bytes=False
        ),
    }
    tokenizer = makers[kind]()
    tokenizer.add_special_tokens(
        [AddedToken("<|user|>", rstrip=True), AddedToken("<|end|>", lstrip=True)]
    )
    return tokenizer


def save_chat_folder(folder: Path, kind: str = "digits", changes: Config | None = None) -> Path:
    save_folder(folder, SMALL | {"vocab_size": VOCABULARY} | (changes or {}))
    make_tokenizer(kind).save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"bos_token": "<s>", "eos_token": {"content": "</s>"}, "chat_template": TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder
