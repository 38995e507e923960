"""Times whole processes."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    arguments: Sequence[object]
    # Removed before each run, so that none pays for freeing the last one's result.
    output: Path
    folder: Path | None = None

    def seconds(self, *wrapper: object) -> float:
        shutil.rmtree(self.output) if self.output.is_dir() else self.output.unlink(missing_ok=True)
        arguments = list(map(str, [*wrapper, *self.arguments]))
        start = time.perf_counter()
        subprocess.run(arguments, cwd=self.folder, capture_output=True, check=True)
        return time.perf_counter() - start

    def seconds_and_peak_bytes(self) -> tuple[float, int]:
        """GNU time starts it, since a child of Python would inherit Python's peak."""
        with tempfile.NamedTemporaryFile("r") as report:
            seconds = self.seconds("/usr/bin/time", "--format=%M", "--output", report.name)
            return seconds, int(report.read()) * 1024


def fastest(commands: Sequence[Command], runs: int) -> list[float]:
    """In turns, so that a disturbance meets all alike."""
    rounds = [[command.seconds() for command in commands] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]
