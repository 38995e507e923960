"""Measures liteconv beside other converters and cp, and fails if it misses a goal."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import conversion, latency
from zoo.entry import CACHE

PARTS: dict[str, Callable[[Path], Iterable[str]]] = {
    "peers": conversion.against_peers,
    "cp": conversion.against_cp,
    "scaling": conversion.scaling,
    "latency": lambda _: latency.report([]),
    "large": conversion.large_model,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    CACHE.mkdir(parents=True, exist_ok=True)
    shortfalls: list[str] = []
    for part in parts:
        print(f"\n== {part}", flush=True)
        # Beside the models, since /tmp may be in memory.
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            shortfalls += PARTS[part](Path(folder))
    for shortfall in shortfalls:
        print(shortfall, file=sys.stderr)
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main())
