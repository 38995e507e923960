"""usage: ./dev language [PARTS]

The parts are benchmark, composites, memory, families, genai and whisper. By default all run.
"""

import sys
import tempfile
from pathlib import Path

from conformance.downloads import CACHE
from language import benchmark, composites, exports, families, large_model

# Each prints its figures, and returns the claims that do not hold.
PARTS = {
    "benchmark": benchmark.run,
    "composites": composites.run,
    "memory": large_model.run,
    "families": families.run,
    "genai": exports.run_genai,
    "whisper": exports.run_whisper,
}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= PARTS.keys():
        sys.exit(__doc__)
    shortfalls = []
    for name in names:
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            shortfalls += PARTS[name](Path(scratch))
    if shortfalls:
        sys.exit("These do not hold: " + "; ".join(shortfalls))


if __name__ == "__main__":
    main()
