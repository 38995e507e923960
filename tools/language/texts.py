"""Real text: one to calibrate with, and passages of other kinds to judge by."""

import pydoc_data.topics
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from accuracy.subjects import data_folder
from conformance.harness import ROOT, Array

PASSAGE_LENGTH = 128


def calibration_text() -> Path:
    return data_folder() / "usr/share/games/fortunes/literature"


def unseen_passages(folder: Path) -> Array:
    """Riddles, a reference manual, and two legal texts."""
    texts = [
        (data_folder() / "usr/share/games/fortunes/riddles").read_text(),
        pydoc_data.topics.topics["objects"],
        (ROOT / "LICENSE").read_text()[3000:],
        (data_folder() / "usr/share/doc/fortunes-min/copyright").read_text(),
    ]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return np.array(
        [tokenizer.encode(" ".join(text.split())).ids[:PASSAGE_LENGTH] for text in texts]
    )
