"""Runs seeds, and prints how many passed. Exits with 1 if any failed."""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from conformance.harness import RefusedError
from conformance.random_graphs.generator import FORMATS, generate
from conformance.random_graphs.judge import OUTCOMES
from conformance.random_graphs.on_devices import DEVICES, device_mode
from conformance.random_graphs.program import Program, describe
from conformance.random_graphs.quantized import MODES
from conformance.random_graphs.shrinking import shrink
from conformance.random_graphs.worker import Worker
from conformance.runtimes.devices import DoesNotRunError


def parse_seeds(text: str) -> list[int]:
    bounds = [[int(bound) for bound in part.split(":")] for part in text.split(",")]
    return [seed for each in bounds for seed in (range(*each) if len(each) > 1 else each)]


def show_smallest(worker: Worker, program: Program, outcome: str) -> None:
    smallest = shrink(program, lambda each: worker.judge(each).outcome == outcome)
    print(describe(smallest), worker.judge(smallest).message, sep="\n", flush=True)


def mode_of(seed: int, options: argparse.Namespace) -> str | None:
    """On a device, every other graph is quantized unless a mode is given."""
    given: str | None = options.quantize
    return device_mode(options.device, seed) if options.device and not given else given


def run(source_format: str, folder: Path, options: argparse.Namespace) -> Counter[str]:
    counts: Counter[str] = Counter()
    with closing(Worker(source_format, folder)) as worker:
        for seed in options.seeds:
            program = generate(
                source_format, seed, mode_of(seed, options), options.device, hard=options.hard
            )
            verdict = worker.judge(program)
            counts[verdict.outcome] += 1
            if all(each.dtype.kind == "f" for each in program.inputs):
                counts["of floats"] += 1
                counts["of floats, refused"] += verdict.outcome == "refused"
            if verdict.outcome != "passed":
                summary = " ".join([*program.flags, *verdict.message.split()])[:400]
                print(f"{source_format} {seed} {verdict.outcome}: {summary}", flush=True)
                if options.shrink:
                    show_smallest(worker, program, verdict.outcome)
    return counts


def run_stateful(folder: Path, seeds: list[int]) -> int:
    """Returns how many failed."""
    # TensorFlow takes seconds to load, which the other graphs leave to their worker.
    from conformance.random_graphs.stateful import check_stateful

    counts: Counter[str] = Counter()
    for seed in seeds:
        outcome = "passed"
        try:
            check_stateful(seed, folder)
        except (AssertionError, DoesNotRunError, RefusedError) as error:
            outcome = "refused" if isinstance(error, RefusedError) else "failed"
            print(f"state {seed} {outcome}: {' '.join(str(error).split())[:400]}", flush=True)
        counts[outcome] += 1
    print("state:", ", ".join(f"{counts[each]} {each}" for each in OUTCOMES))
    return counts["failed"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="random_graphs", description=__doc__)
    parser.add_argument("--format", choices=FORMATS, action="append", help="default: all")
    parser.add_argument("--seeds", type=parse_seeds, default="0:1000", help="such as 0:500,731")
    parser.add_argument("--quantize", choices=MODES, help="convert in this mode")
    parser.add_argument("--device", choices=DEVICES, help="convert for this runtime, and run there")
    parser.add_argument("--hard", action="store_true", help="with extreme values and sizes")
    parser.add_argument("--state", action="store_true", help="programs on variables instead")
    parser.add_argument("--shrink", action="store_true", help="print each fault's smallest graph")
    parser.add_argument("--keep", type=Path, help="a folder for the last graph's files")
    options = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if options.state:
            return 1 if run_stateful(folder, options.seeds) else 0
        for source_format in options.format or FORMATS:
            counts = run(source_format, folder, options)
            print(f"{source_format}:", ", ".join(f"{counts[each]} {each}" for each in OUTCOMES))
            refused, floats = counts["of floats, refused"], counts["of floats"]
            print(f"  {refused} refused of the {floats} with float inputs")
            failed += counts["failed"]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
