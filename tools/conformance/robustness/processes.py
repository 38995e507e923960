"""Catches a running conversion in the middle of its work."""

from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from typing import Any


def wait_for_file_in(folder: Path, process: Popen[Any]) -> None:
    """Until the process has a file open there, which need not have a name."""
    while True:
        assert process.poll() is None, process.communicate()
        with suppress(FileNotFoundError):
            descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
            if any(each.readlink().is_relative_to(folder) for each in descriptors):
                return
