"""Each family against transformers itself, whose logits this also records for the tests."""

from pathlib import Path

import numpy as np

from conformance.harness import OP_TOLERANCE, convert, relative_error
from conformance.language.folders import SMALL, VARIANTS, save_folder
from conformance.language.runtime import CONTEXT, PROMPT_LENGTH, RECORDED, TOKENS, Session
from language.peers import transformers_logits


def run(scratch: Path) -> list[str]:
    folders = [save_folder(scratch / name, SMALL | changes) for name, changes in VARIANTS.items()]
    logits = transformers_logits(TOKENS[None], *folders)
    exact = {name: each[0, PROMPT_LENGTH - 1 :] for name, each in logits.items()}
    recorded = dict(np.load(RECORDED)) if RECORDED.exists() else {}
    if recorded.keys() != exact.keys():
        np.savez(RECORDED, allow_pickle=False, **exact)
        recorded = exact
    shortfalls = []
    for folder in folders:
        # The folder as transformers saves it has other fields, and shards.
        model = convert(folder / "saved", folder, ["--context", CONTEXT])
        error = relative_error(
            Session(model.path).logits(TOKENS, PROMPT_LENGTH), exact[folder.name]
        )
        print(f"{folder.name}: off by {error:.2g} of the range")
        if max(error, relative_error(recorded[folder.name], exact[folder.name])) > OP_TOLERANCE:
            shortfalls.append(f"{folder.name} matches")
    return shortfalls
