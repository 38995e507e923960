"""Repeats each conversion of the conformance tests with the other platforms' programs.

A test ends in an error if one of them differs in its exit status, or in the bytes of a file without
post-training quantization. Quantizing sums floats in the order of each processor's vectors, so a
test in which that may matter is noted instead, to be run whole with that program.
"""

import functools
import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from conformance import harness
from same_bytes.conversions import OUTPUT_FLAGS, Arguments, file_hash, without

_conversions: list[Arguments] = []
_differences: list[str] = []
_to_rerun: set[str] = set()
_unable: set[str] = set()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--other", type=Path, action="append", help="another platform's launcher")
    parser.addoption("--journal", type=Path, help="takes a line of JSON for each test")


def pytest_configure(config: pytest.Config) -> None:
    def observe(words: Sequence[str]) -> None:
        if words and words[0] == "convert":
            compare(config.getoption("other"), words[1:])
        # That library and the Python that loads it are Linux's.
        if any(word.startswith("--litert-library") for word in words):
            _unable.update(
                str(each) for each in config.getoption("other") if "windows" in each.name
            )

    harness.OBSERVERS.append(observe)


@pytest.fixture(autouse=True)
def require_same_results(request: pytest.FixtureRequest) -> Iterator[None]:
    yield
    rerun = [*(_to_rerun - _unable)]
    entry = {"test": request.node.nodeid, "compared": len(_conversions), "rerun": rerun}
    with request.config.getoption("journal").open("a") as journal:
        journal.write(json.dumps(entry) + "\n")
    found = "\n".join(_differences)
    for notes in (_conversions, _differences, _to_rerun, _unable):
        notes.clear()
    if found:
        pytest.fail(f"a platform differs\n{found}", pytrace=False)


@functools.cache
def node_server(launcher: Path) -> subprocess.Popen[str]:
    """It ends with its standard input, and so with this process."""
    script = Path(__file__).with_name("node_server.js")
    command = ["node", str(script), str(launcher.parents[1] / "liteconv")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def status_and_message(program: Path, words: list[str]) -> tuple[int, str]:
    if program.name.endswith("wasm"):
        server = node_server(program)
        assert server.stdin
        assert server.stdout
        print(
            json.dumps({"folder": str(Path.cwd()), "words": words}), file=server.stdin, flush=True
        )
        status, message = json.loads(server.stdout.readline())
        return status, message
    command = [str(program), *words]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return result.returncode, result.stderr


def outcome(program: Path, arguments: Arguments, suffix: str) -> tuple[str, str]:
    """The file's hash or the exit status, and the message."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model" + suffix)
        status, message = status_and_message(program, ["convert", *arguments, "-o", str(output)])
        failure = "an internal error" if "internal error" in message else f"exit status {status}"
        return file_hash(output) if output.exists() else failure, message


def compare(others: Sequence[Path], words: Sequence[str]) -> None:
    arguments = without(OUTPUT_FLAGS, words)
    suffix = (
        ".litertlm" if any(word.endswith(".litertlm") for word in {*words} - {*arguments}) else ""
    )
    if arguments != without(["--calibration"], arguments):
        _to_rerun.update(map(str, others))
        return
    _conversions.append(arguments)
    native, _ = outcome(harness.BINARY, arguments, suffix)
    for program in others:
        found, message = outcome(program, arguments, suffix)
        if found == native or "that WebAssembly can address" in message:
            continue
        if arguments != without(["--quantize"], arguments):
            _to_rerun.add(str(program))
        else:
            _differences.append(
                f"{program.name} convert {' '.join(arguments)}: {found}, not {native} {message}"
            )
