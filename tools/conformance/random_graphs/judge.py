"""Converts a program, and holds the result on LiteRT against the source framework."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np

from conformance.harness import OP_TOLERANCE, RefusedError, assert_matches, convert
from conformance.random_graphs.conditioning import outputs_of
from conformance.random_graphs.on_devices import check_on_device
from conformance.random_graphs.program import Program
from conformance.random_graphs.quantized import DivergedError, check_quantized
from conformance.random_graphs.source import Source

# A graph is "unjudged" if its framework cannot run it, if the framework, NumPy and the conversion
# all differ, or if it is quantized and diverges.
OUTCOMES = ("passed", "refused", "failed", "unjudged")


@dataclass(frozen=True)
class Verdict:
    outcome: str
    message: str = ""


def write(source_format: str, program: Program, folder: Path) -> Source:
    """Imports only the framework that it needs."""
    source: Source = import_module(f"conformance.random_graphs.{source_format}_backend").write(
        program, folder
    )
    return source


def _require_agreement(program: Program, source: Source) -> None:
    for tracked, expected in zip(outputs_of(program), source.expected, strict=True):
        for name, ours, theirs in zip(source.output_names, tracked, expected, strict=True):
            assert_matches(np.asarray(theirs), ours, OP_TOLERANCE, f"{name} against NumPy")


def _check(program: Program, source: Source, folder: Path) -> None:
    converted = convert(source.path, folder, source.flags + program.flags)
    assert converted.interface() == (source.input_names, source.output_names)
    samples = list(zip(program.samples(), source.expected, strict=True))
    for xnnpack in (False, True):
        # One interpreter, which is resized for the second sample and back again.
        runner = converted.interpreter(xnnpack=xnnpack).get_signature_runner()
        for call, (inputs, expected) in enumerate(samples + samples[:1]):
            actual = runner(**dict(zip(source.input_names, inputs, strict=True)))
            for name, wanted in zip(source.output_names, expected, strict=True):
                assert_matches(actual[name], wanted, OP_TOLERANCE, f"{name} ({xnnpack=}, {call=})")


def judge(source_format: str, program: Program, folder: Path) -> Verdict:
    try:
        source = write(source_format, program, folder)
    except Exception as error:
        return Verdict("unjudged", f"{type(error).__name__}: {error}")
    verdict = _verdict(program, source, folder)
    if verdict.outcome != "failed":
        return verdict
    try:
        _require_agreement(program, source)
    except AssertionError as disagreement:
        # The framework is the one that loses digits, if the conversion agrees with NumPy.
        second = _verdict(program, replace(source, expected=outputs_of(program)), folder)
        return second if second.outcome == "passed" else Verdict("unjudged", str(disagreement))
    return verdict


def _verdict(program: Program, source: Source, folder: Path) -> Verdict:
    try:
        check = check_quantized if "--quantize" in program.flags else _check
        (check_on_device if program.device else check)(program, source, folder)
    except DivergedError as divergence:
        return Verdict("unjudged", str(divergence))
    except RefusedError as refusal:
        return Verdict("refused", str(refusal).replace(f"{folder}/", ""))
    except (AssertionError, RuntimeError, ValueError) as failure:
        return Verdict("failed", str(failure))
    return Verdict("passed")
