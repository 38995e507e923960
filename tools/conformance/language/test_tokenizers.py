"""Texts are cut as the tokenizers library cuts them."""

import numpy as np
import pytest
from tokenizers import Tokenizer

from conformance.harness import liteconv
from conformance.language.folders import trained_folder
from conformance.language.vocabularies import save_chat_folder

KINDS = ["gpt2", "digits", "llama3", "qwen", "llama2", "mistral", "gemma", "no_bytes"]
TEXTS = [
    "The Licensor's work, IT'S 12345.67 times  as\tlong!\n\n  the   end ",
    " café cafe\u0301 ﬁne 日本語 🙂🙂 ٣٤ \u00a0x",
    "<s>copy</s> of <|user|>  the  <|end|><s",
]


def tokens_of(folder, content):
    (folder.parent / "text.txt").write_bytes(content)
    output = folder.parent / "out.npz"
    result = liteconv("run", folder, "--samples", folder.parent / "text.txt", "-o", output)
    assert result.returncode == 0, result.stderr
    return np.load(output)["tokens"].ravel().tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind(kind, tmp_path):
    folder = save_chat_folder(tmp_path / "model", kind)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    for text in TEXTS:
        assert tokens_of(folder, text.encode()) == tokenizer.encode(text).ids


def test_a_trained_one(tmp_path):
    folder = tmp_path / "model"
    folder.symlink_to(trained_folder())
    text = "<|im_start|>user\n".join(TEXTS)
    assert (
        tokens_of(folder, text.encode())
        == Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids
    )


def test_a_text_from_windows_has_the_same_tokens(tmp_path):
    folder = save_chat_folder(tmp_path / "model")
    assert tokens_of(folder, b"\xef\xbb\xbfone\r\ntwo\r\n") == tokens_of(folder, b"one\ntwo\n")
