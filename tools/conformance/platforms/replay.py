"""Holds the programs for arm64, Windows and Node to the conformance tests: see replay_plugin.py."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from conformance.harness import ROOT
from conformance.platforms.systems import ARCHIVES, install, wine_server


def passes(*arguments: object, program: Path | None = None) -> bool:
    command = [sys.executable, "-P", "-m", "pytest", "-n2", *map(str, arguments)]
    environment = {**os.environ, **({"LITECONV": str(program)} if program else {})}
    result = subprocess.run(command, cwd=ROOT / "tools/conformance", env=environment, check=False)
    return result.returncode == 0


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, wine_server():
        programs = [install(platform, Path(scratch, platform)) for platform in ARCHIVES]
        journal = Path(scratch, "journal")
        # Naming the harness first lets pytest rewrite its assertions before the plugin imports it.
        plugin = ["-pconformance.harness", "-pconformance.platforms.replay_plugin"]
        flags = [f"--journal={journal}", *(f"--other={program}" for program in programs)]
        # The tests of distribution/ package the program that they are given.
        results = [passes(*plugin, *flags, "--ignore=distribution", *sys.argv[1:])]
        entries = [json.loads(line) for line in journal.read_text().splitlines()]
        print("Conversions compared on each platform:", sum(each["compared"] for each in entries))
        for program in programs:
            tests = sorted(each["test"] for each in entries if str(program) in each["rerun"])
            print(f"Tests of quantization for {program.name}: {len(tests)}", flush=True)
            results.append(not tests or passes(*tests, program=program))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
