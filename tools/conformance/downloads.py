"""Pretrained models from the Hugging Face hub, which are kept between runs."""

import os
import shutil
import tempfile
import urllib.request
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "liteconv"


def downloaded(repository: str, names: list[str]) -> Path:
    """The folder that has these files, without the folders that they are in on the hub."""
    folder = CACHE / repository.split("/")[1]
    if folder.exists():
        return folder
    CACHE.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=CACHE))
    try:
        for name in names:
            address = f"https://huggingface.co/{repository}/resolve/main/{name}"
            path = scratch / Path(name).name
            with urllib.request.urlopen(address) as source, path.open("wb") as file:
                shutil.copyfileobj(source, file)
        # Another process may have been faster.
        if not folder.exists():
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return folder
