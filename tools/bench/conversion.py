"""How long converting takes, and how much memory. Each part returns where it falls short."""

import sys
from collections.abc import Iterator
from pathlib import Path

from bench.families import FAMILIES
from bench.processes import Command, fastest
from bench.synthetic import MIB, chain, dense_stack, exported_dense_stack
from conformance.harness import BINARY, MODEL_TOLERANCE, Converted, relative_error
from zoo.entry import Exported, Source
from zoo.families import keras, pytorch

RUNS = 7
# How many times as fast as the other converter each model has to convert.
LEAST_SPEEDUPS = {"MobileNetV2": 100, "ResNet50": 0, "resnet18": 30, "mobilenet_v3": 30}
MOST_TIMES_CP = {"ResNet50": 2}
OTHERS_MOST_TIMES_CP = 3
# Of time and of memory, for ten times the nodes.
MOST_GROWTH = 15
# A rule that rebuilds a loop copies all the loops inside it.
MOST_GROWTH_BY_FAMILY = {"nested_loops": 100}
GROWTH_ROW = "{:<22} {:>7} {:>7} {:>7}   {:>5} {:>8} {:>7}"
# Resident memory, as a fraction of the large model's size.
MOST_RESIDENT = 0.25
LARGE_MODEL_MIB = 3072
TENSORFLOW_SCRIPT = """
import pathlib, sys, tensorflow as tf
converter = tf.lite.TFLiteConverter.from_saved_model(sys.argv[1], ["serving_default"])
pathlib.Path(sys.argv[2]).write_bytes(converter.convert())
"""


def from_zoo(name: str) -> Source:
    return next(entry.source for entry in keras.ENTRIES + pytorch.ENTRIES if entry.name == name)


def heavy_models() -> list[Source]:
    """Those whose conversion is mostly the copying of weights."""
    return [from_zoo("ResNet50"), from_zoo("convnext_tiny"), dense_stack(512)]


def long_chains() -> list[Source]:
    return [chain(10_000), chain(100_000)]


def liteconv(source: Exported, folder: Path, program: Path = BINARY) -> Command:
    output = folder / "liteconv.tflite"
    return Command([program, "convert", source.model, "-o", output], output)


def peer(source: Exported, folder: Path) -> tuple[str, Command]:
    output = folder / "peer"
    if source.model.suffix == ".onnx":
        return "onnx2tf", Command(pytorch.prepare_onnx2tf(source, folder, output), output, folder)
    script = [sys.executable, "-c", TENSORFLOW_SCRIPT, source.model, output]
    return "TensorFlow", Command(script, output)


def wrong_answers(name: str, source: Exported, model: Path) -> Iterator[str]:
    """Speed only counts for a file that is right."""
    signature = "serving_default"
    actual = Converted(model).run(source.inputs, xnnpack=False, signature=signature)
    error = max(relative_error(actual[key], value) for key, value in source.expected.items())
    if not error <= MODEL_TOLERANCE:
        yield f"{name} is wrong by {error:.3g} of its range"


def against_peers(folder: Path) -> Iterator[str]:
    row = "{:<16} {:>11} {:>5}   {:<11} {:>6} {:>5} {:>7}"
    print(row.format("model", "liteconv, s", "MiB", "peer", "s", "MiB", "ratio"))
    for name, least in LEAST_SPEEDUPS.items():
        source = from_zoo(name).exported()
        ours = liteconv(source, folder)
        (seconds,), (_, peak) = fastest([ours], RUNS), ours.seconds_and_peak_bytes()
        yield from wrong_answers(name, source, ours.output)
        other, command = peer(source, folder)
        # The first run fills the file cache with its libraries.
        theirs, their_peak = min(command.seconds_and_peak_bytes() for _ in range(2))
        ratio = theirs / seconds
        figures = f"{seconds:.3f}", peak // MIB, other, f"{theirs:.2f}", their_peak // MIB
        print(row.format(name, *figures, f"{ratio:.0f}"), flush=True)
        if ratio < least:
            yield f"{name} converts {ratio:.0f} times as fast as with {other}, not {least}"


def against_cp(folder: Path) -> Iterator[str]:
    row = "{:<16} {:>11} {:>11} {:>7} {:>7}"
    print(row.format("model", "output, MiB", "liteconv, s", "cp, s", "ratio"))
    for model in [*heavy_models(), exported_dense_stack()]:
        source = model.exported()
        ours, copy = liteconv(source, folder), folder / "copy"
        seconds, copying = fastest([ours, Command(["cp", ours.output, copy], copy)], RUNS)
        ratio = seconds / copying
        figures = copy.stat().st_size // MIB, f"{seconds:.3f}", f"{copying:.3f}", f"{ratio:.1f}"
        print(row.format(model.name, *figures), flush=True)
        yield from wrong_answers(model.name, source, ours.output)
        most = MOST_TIMES_CP.get(model.name, OTHERS_MOST_TIMES_CP)
        if ratio > most:
            yield f"{model.name} takes {ratio:.1f} times as long as cp, not {most}"


def large_model(folder: Path) -> Iterator[str]:
    model = dense_stack(LARGE_MODEL_MIB)
    source = model.exported()
    ours = liteconv(source, folder)
    seconds, peak = ours.seconds_and_peak_bytes()
    print(f"{model.name}: {seconds:.1f} s, {peak // MIB} MiB resident at most")
    yield from wrong_answers(model.name, source, ours.output)
    if peak > MOST_RESIDENT * LARGE_MODEL_MIB * MIB:
        yield f"{model.name} takes more memory than {MOST_RESIDENT:.0%} of its size"
    model.forget()


def growth(name: str, models: list[Source], folder: Path) -> Iterator[str]:
    """Of a model, and of one with ten times its nodes."""
    commands = [liteconv(model.exported(), folder) for model in models]
    times, peaks = fastest(commands, RUNS), []
    for model, command in zip(models, commands, strict=True):
        peaks.append(command.seconds_and_peak_bytes()[1])
        yield from wrong_answers(model.name, model.exported(), command.output)
    factors = {"time": times[1] / times[0], "memory": peaks[1] / peaks[0]}
    seconds, mebibytes = (f"{each:.3f}" for each in times), (each // MIB for each in peaks)
    figures = *seconds, f"{factors['time']:.1f}", *mebibytes, f"{factors['memory']:.1f}"
    print(GROWTH_ROW.format(name, *figures), flush=True)
    for what, factor in factors.items():
        most = MOST_GROWTH_BY_FAMILY.get(name, MOST_GROWTH)
        if factor > most:
            yield f"{name}: {what} grows {factor:.1f}-fold for ten times the nodes, not {most}"


def scaling(folder: Path) -> Iterator[str]:
    print(GROWTH_ROW.format("family", "s", "10x, s", "growth", "MiB", "10x, MiB", "growth"))
    yield from growth("chain", long_chains(), folder)
    for family in FAMILIES:
        yield from growth(family.build.__name__, family.small_and_large(), folder)
