"""Times MobileNetV2 on the web page, beside the native program."""

import gzip
import re
import statistics
import sys
import tempfile
from pathlib import Path

from bench.conversion import from_zoo, liteconv
from conformance.web.site import SITE, Visitor, chromium, served
from zoo.entry import CACHE

VISITS = 11
# A native run is so short that a few would all fall into one slow or quick moment of the machine.
NATIVE_RUNS = 51
MOST_RATIO = 5


def main() -> int:
    source = from_zoo("MobileNetV2").exported()
    first: list[float] = []
    second: list[float] = []
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        command = liteconv(source, Path(folder))
        # Before the browser starts, which would slow it.
        native = [command.seconds() for _ in range(NATIVE_RUNS)]
        expected = command.output.read_bytes()
    with tempfile.TemporaryDirectory() as folder, served() as address, chromium() as browser:
        for _ in range(VISITS):
            # A new context has compiled nothing yet.
            context = browser.new_context()
            visitor = Visitor(context.new_page(), address)
            visitor.open(source.model)
            for times in (first, second):
                # A visitor takes at least this long to look at the page.
                visitor.page.wait_for_timeout(1000)
                (seconds,) = re.findall(r"Converted in ([\d.]+) s", visitor.convert())
                times.append(float(seconds))
            assert visitor.download(Path(folder)).path.read_bytes() == expected
            context.close()
    for name, times in {"native": native, "page": first, "page, again": second}.items():
        print(f"{name:<12} {statistics.median(times):.3f} s")
    ratio = statistics.median(first) / statistics.median(native)
    compressed = len(gzip.compress((SITE / "liteconv.wasm").read_bytes()))
    print(
        f"{ratio:.1f} times the native time; liteconv.wasm is {compressed / 1e6:.2f} MB with gzip"
    )
    return 0 if ratio <= MOST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
