"""What the frameworks' modules have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from liteconv._results import Diagnostic, refusal
from liteconv._trees import Arrays, Call, is_array

FreeSizes = Mapping[int, str] | Mapping[str, Mapping[int, str]]


@dataclass(frozen=True)
class Export:
    """A file that the program reads, and the framework's answers to hold it against."""

    path: Path
    framework: str = ""
    # The file's names for what `answer` takes.
    inputs: Sequence[str] = ()
    answer: Callable[[Arrays], Arrays] | None = None
    # None if inputs have to be made up.
    sample: Arrays | None = None
    # Those that answering may assign.
    variables: Sequence[Any] = ()
    # What the program has to be told about this file.
    options: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[Diagnostic] = ()


# By name, in the order in which to try them. Each writes into the folder that it is given.
Routes = dict[str, Callable[[Path], Export]]


@dataclass(frozen=True)
class Request:
    sample: Any = None
    free_sizes: Mapping[Any, Any] = field(default_factory=dict)
    # The first sample for calibration, which may hold a label too.
    first_batch: Any = None

    def call(self, function: Callable[..., Any], kind: str) -> Call:
        """For a model that does not declare its inputs."""
        sample = self.sample
        if sample is None and is_array(self.first_batch):
            sample = self.first_batch[:1]
        if sample is None:
            raise refusal("option-mismatch", f"{kind} needs sample_inputs, such as (x,)")
        return Call(sample, function)

    def free_axes(self, inputs: Mapping[str, Any]) -> dict[str, dict[int, str]]:
        """For each input. An axis that is given for all applies to those that have it."""
        for key in self.free_sizes:
            if isinstance(key, str) and key not in inputs:
                raise refusal(
                    "option-mismatch",
                    f"free_sizes names {key!r}, but there are only {list(inputs)}",
                )
        shared = {axis: size for axis, size in self.free_sizes.items() if isinstance(axis, int)}
        found = {}
        for name, value in inputs.items():
            rank, own = len(value.shape), self.free_sizes.get(name, {})
            for axis in own:
                if not -rank <= axis < rank:
                    raise refusal(
                        "option-mismatch",
                        f"free_sizes names axis {axis} of {name!r}, which has {rank}",
                    )
            axes = {**shared, **own}.items()
            found[name] = {axis % rank: size for axis, size in axes if -rank <= axis < rank}
        return found

    def require_no_free_sizes(self, kind: str) -> None:
        if self.free_sizes:
            raise refusal(
                "option-mismatch",
                f"the sizes of {kind} are settled; leave out free_sizes, or set shape",
            )
