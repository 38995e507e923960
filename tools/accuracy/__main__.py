"""Quantizes pretrained models beside other tools, and fails if a figure passes its threshold."""

import argparse
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from accuracy.peers import PEERS, on_litert, peer_result
from accuracy.subjects import SUBJECTS, Subject, rows
from conformance.harness import Array, Arrays, convert, liteconv

MODES = {
    "float16": ["--quantize=float16"],
    "dynamic": ["--quantize=dynamic"],
    "int8": ["--quantize=int8"],
    "int16x8": ["--quantize=int16x8"],
    "auto": ["--quantize=auto", "--max-error=5%"],
}
PARTS = [*MODES, "peers", "evaluator"]
ROW = "{:<16} {:<18} {:>8} {:>8} {:>6} {:>8} {:>12}"


@dataclass(frozen=True)
class Figures:
    error: float
    printed: float
    size: int
    # Of one run on one thread, and of the conversion on all.
    latency: float
    cpu_seconds: float


def seconds_in_children(work: Callable[[], object]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    work()
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def measure(subject: Subject, folder: Path, flags: list[object]) -> Figures:
    models = []
    seconds = seconds_in_children(lambda: models.append(convert(subject.model, folder, flags)))
    run, times = on_litert(models[0].path), []

    def timed(inputs: Arrays) -> Array:
        start = time.thread_time()
        output = run(inputs)
        times.append(time.thread_time() - start)
        return output

    error = subject.error(timed)
    printed = re.search(r"^accuracy: off by (\S+)%", models[0].summary, re.MULTILINE)
    size = models[0].path.stat().st_size
    return Figures(error, float(printed[1]) / 100 if printed else 0, size, min(times), seconds)


def shortfalls_of_mode(subject: Subject, mode: str, ours: Figures, exact: Figures) -> Iterator[str]:
    if not 1 / 1.5 <= ours.printed / ours.error <= 1.5:
        yield f"{mode} prints {ours.printed:.2%} for {ours.error:.2%}"
    if mode != "auto":
        return
    if ours.error > 0.075 or ours.size > 0.45 * exact.size:
        yield f"auto is off by {ours.error:.2%} at {ours.size / exact.size:.2f} of the size"
    if subject.is_transformer and ours.latency > exact.latency / 2:
        yield f"auto takes {ours.latency / exact.latency:.2f} of the float model's time"


def compare_with_peers(
    subject: Subject, ours: Figures | None, float_file: Path, folder: Path
) -> Iterator[str]:
    for name in PEERS:
        try:
            peer = peer_result(name, subject, float_file, folder)
        except Exception as error:  # However a peer fails, that is a result and no fault of ours.
            print(f"{'':<16} {name:<18} fails: {' '.join(str(error).split())[-100:]}")
            continue
        size = f"{peer.size / float_file.stat().st_size:.3f}"
        seconds = "" if peer.cpu_seconds is None else f"{peer.cpu_seconds:.1f}"
        print(ROW.format("", name, f"{peer.error:.2%}", "", size, "", seconds), flush=True)
        if ours and (ours.error > peer.error or ours.size > 1.15 * peer.size):
            yield f"int8 has a larger error or a much larger file than {name}"
        if ours and peer.cpu_seconds and ours.cpu_seconds > peer.cpu_seconds:
            yield f"int8 takes longer than {name}"


def time_evaluator(subject: Subject, float_file: Path, folder: Path) -> Iterator[str]:
    """Both load the float file and run the calibration samples."""
    arguments = ["run", float_file, "--samples", subject.calibration, "-o", folder / "out.npz"]
    ours = seconds_in_children(lambda: liteconv(*arguments).check_returncode())
    start = time.process_time()
    list(map(on_litert(float_file), rows(subject.calibration)))
    ratio = ours / (time.process_time() - start)
    print(ROW.format("", "evaluator", "", "", "", f"{ratio:.2f}", f"{ours:.1f}"), flush=True)
    if ratio > 1.5:
        yield f"the evaluator takes {ratio:.2f} times LiteRT's CPU time"


def shortfalls_of(subject: Subject, parts: list[str], folder: Path) -> Iterator[str]:
    subject.expected()
    exact = measure(subject, folder, [])
    (float_file,) = folder.glob("*.tflite")
    float_file = float_file.rename(folder / "float")
    print(f"{subject.name:<16} float: {exact.size / 1e6:.1f} MB, {exact.latency * 1e3:.1f} ms")
    results = {}
    for mode in filter(MODES.__contains__, parts):
        flags: list[object] = [*MODES[mode], "--calibration", subject.calibration]
        ours = results[mode] = measure(subject, folder, flags)
        errors = f"{ours.error:.2%}", f"{ours.printed:.2%}"
        shares = f"{ours.size / exact.size:.3f}", f"{ours.latency / exact.latency:.2f}"
        print(ROW.format("", mode, *errors, *shares, f"{ours.cpu_seconds:.1f}"), flush=True)
        yield from shortfalls_of_mode(subject, mode, ours, exact)
    if "peers" in parts:
        yield from compare_with_peers(subject, results.get("int8"), float_file, folder)
    if "evaluator" in parts:
        yield from time_evaluator(subject, float_file, folder)


def main() -> int:
    names = [subject.name for subject in SUBJECTS]
    parser = argparse.ArgumentParser(prog="./dev accuracy", description=__doc__)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(names)}; by default all")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="what to measure")
    options = parser.parse_args()
    if unknown := set(options.models) - set(names):
        parser.error(f"there is no model {', '.join(sorted(unknown))}")
    print(ROW.format("model", "mode or tool", "error", "printed", "size", "time", "CPU seconds"))
    shortfalls = []
    for subject in SUBJECTS:
        if options.models and subject.name not in options.models:
            continue
        with tempfile.TemporaryDirectory() as folder:
            found = shortfalls_of(subject, options.only, Path(folder))
            shortfalls += [f"{subject.name}: {each}" for each in found]
    for shortfall in shortfalls:
        print(shortfall, file=sys.stderr)
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main())
