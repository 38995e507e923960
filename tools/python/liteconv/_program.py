"""Runs the program that comes in the wheel."""

from __future__ import annotations

import importlib.metadata
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from liteconv._options import flags_of, in_keywords
from liteconv._progress import ProgressLine
from liteconv._results import Diagnostic, Error, Json, refusal


def program() -> Path:
    if override := os.environ.get("LITECONV"):
        return Path(override)
    name = "liteconv.exe" if os.name == "nt" else "liteconv"
    # `pip install --target` puts it beside the package, and not where its record says.
    places = [Path(__file__).parents[1] / "bin" / name]
    for wheel in importlib.metadata.distributions(name="liteconv"):
        places += [Path(file.locate()) for file in wheel.files or [] if file.name == name]
    for place in places:
        if place.is_file():
            return place
    raise refusal("tool-failed", "the program is missing; install the wheel, or set LITECONV")


@dataclass
class Outcome:
    status: int = 0
    printed: str = ""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # The lines of standard error that are no events.
    other_lines: list[str] = field(default_factory=list)
    converted: Json = field(default_factory=dict)

    def error(self) -> Error:
        if any(each.severity == "error" for each in self.diagnostics):
            return Error(sorted(self.diagnostics, key=lambda each: each.severity != "error"))
        said = in_keywords("".join(self.other_lines).strip())
        code = "invalid-option" if self.status == 2 else "tool-failed"
        return refusal(code, said or f"the program ended with status {self.status}")


def _follow(events: IO[str], outcome: Outcome, progress: ProgressLine) -> None:
    for line in events:
        event = json.loads(line) if line.startswith('{"') else {}
        kind = event.pop("event", None)
        if kind == "progress":
            progress.show(f"{event['stage']} {event['percent']}%")
        elif kind == "diagnostic":
            outcome.diagnostics.append(Diagnostic(**event))
        elif kind == "converted":
            outcome.converted = event
        else:
            outcome.other_lines.append(line)


def call(
    command: str, models: Sequence[object], options: Mapping[str, Any], folder: Path
) -> Outcome:
    """`folder` takes what the program prints, and its scratch files."""
    words = [str(program()), command, "--events", *flags_of(options), "--", *map(str, models)]
    outcome = Outcome()
    printed = folder / "printed.txt"
    with (
        printed.open("wb") as output,
        ProgressLine() as progress,
        subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        assert process.stderr
        try:
            _follow(process.stderr, outcome, progress)
        except BaseException:
            # A notebook interrupts only Python. The program removes its unfinished files itself.
            process.terminate()
            process.wait()
            raise
    outcome.status = process.returncode
    outcome.printed = printed.read_text(encoding="utf-8", errors="replace")
    if "print_after" in options and outcome.status == 0:
        print(*outcome.other_lines, sep="", end="", file=sys.stderr)
    return outcome


def succeed(
    command: str, models: Sequence[object], options: Mapping[str, Any], folder: Path
) -> Outcome:
    outcome = call(command, models, options, folder)
    if outcome.status != 0:
        raise outcome.error()
    return outcome
