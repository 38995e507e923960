"""The figures by which two conversions of one model are compared."""

import time
from dataclasses import dataclass

from harness import Converted, relative_error

from zoo.entry import Exported

MIN_RUNS = 5
TIMING_SECONDS = 1.0


@dataclass(frozen=True)
class Measurement:
    ops: int
    transposes: int
    size: int  # In bytes.
    error: float  # As a fraction of the output's range.
    latency: float  # In seconds.


def fastest_run(model: Converted, source: Exported) -> float:
    """On one thread with XNNPACK. The minimum is the figure that other load disturbs least."""
    runner = model.interpreter().get_signature_runner()
    times: list[float] = []
    while len(times) < MIN_RUNS or sum(times) < TIMING_SECONDS:
        start = time.perf_counter()
        runner(**source.inputs)
        times.append(time.perf_counter() - start)
    return min(times)


def measure(model: Converted, source: Exported) -> Measurement:
    ops = model.ops()
    actual = model.run(source.inputs)
    return Measurement(
        ops=ops.total(),
        transposes=ops["TRANSPOSE"],
        size=model.path.stat().st_size,
        error=max(relative_error(actual[name], value) for name, value in source.expected.items()),
        latency=fastest_run(model, source),
    )
