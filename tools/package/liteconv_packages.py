"""Packs the program as an archive and a wheel, or for npm, with the same bytes every time.

As a script it serves `./dev package`; as a module it is pip's build backend (PEP 517).
"""

import argparse
import base64
import hashlib
import platform
import stat
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from npm_package import write_npm_package
from package_files import ROOT, Member, Members, licences, version, within, write_tar, write_zip


class System(NamedTuple):
    # In an archive's name.
    label: str
    wheel_tags: list[str]
    program: str = "liteconv"


def linux(machine: str) -> System:
    # A static program runs beside either C library.
    return System(f"linux-{machine}", [f"manylinux_2_17_{machine}", f"musllinux_1_1_{machine}"])


SYSTEMS = {
    "native": linux(platform.machine()),
    "linux-arm64": linux("aarch64"),
    "macos-arm64": System("macos-arm64", ["macosx_13_0_arm64"]),
    "windows-x64": System("windows-x64", ["win_amd64"], "liteconv.exe"),
}


def metadata() -> Member:
    header = (
        "Metadata-Version: 2.4\n"
        "Name: liteconv\n"
        f"Version: {version()}\n"
        "Summary: Converts PyTorch, Keras, TensorFlow, ONNX and JAX models to .tflite\n"
        "License: Apache-2.0\n"
        "Description-Content-Type: text/markdown\n\n"
    )
    return Member(header.encode() + (ROOT / "README.md").read_bytes())


def python_package() -> dict[str, Member]:
    folder = ROOT / "tools/python"
    files = sorted([*folder.rglob("*.py"), folder / "liteconv/py.typed"])
    return {file.relative_to(folder).as_posix(): Member(file.read_bytes()) for file in files}


def stripped(binary: Path) -> Member:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "liteconv")
        subprocess.run(["strip", "-o", output, binary], check=True)
        return Member(output.read_bytes(), 0o755)


def write_archive(folder: Path, program: Member, system: System, notices: Members) -> Path:
    stem = f"liteconv-{version()}-{system.label}"
    # With a BUILD file, Bazel's http_archive takes the archive as it is.
    exports = Member(f'exports_files(["{system.program}"])\n'.encode())
    members = within(stem, {system.program: program, "BUILD.bazel": exports, **notices})
    if system.program.endswith(".exe"):
        return write_zip(folder / f"{stem}.zip", members)
    return write_tar(folder / f"{stem}.tar.gz", members)


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def write_wheel(folder: Path, program: Member, system: System, notices: Members) -> Path:
    stem = f"liteconv-{version()}"
    info = f"{stem}.dist-info"
    wheel = "Wheel-Version: 1.0\nGenerator: liteconv\nRoot-Is-Purelib: false\n"
    wheel += "".join(f"Tag: py3-none-{each}\n" for each in system.wheel_tags)
    members = {
        f"{stem}.data/scripts/{system.program}": program,
        **python_package(),
        **within(f"{info}/licenses", notices),
        f"{info}/METADATA": metadata(),
        f"{info}/WHEEL": Member(wheel.encode()),
    }
    record = "".join(record_line(name, member.content) for name, member in members.items())
    members[f"{info}/RECORD"] = Member(f"{record}{info}/RECORD,,\n".encode())
    return write_zip(folder / f"{stem}-py3-none-{'.'.join(system.wheel_tags)}.whl", members)


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # pip deletes its copy of the sources, so Bazel must leave neither a server nor outputs.
    with tempfile.TemporaryDirectory() as scratch:
        bazel = [str(ROOT / "dev"), "bazel", "--batch", f"--output_base={scratch}/output"]
        subprocess.run([*bazel, "build", f"--symlink_prefix={scratch}/", "//:liteconv"], check=True)
        program = stripped(Path(scratch, "bin", "liteconv"))
    return write_wheel(Path(wheel_directory), program, SYSTEMS["native"], licences()).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    members = {"PKG-INFO": metadata()}
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        file = ROOT / name
        mode = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
        members[name] = Member(file.read_bytes(), mode)
    stem = f"liteconv-{version()}"
    return write_tar(Path(sdist_directory, f"{stem}.tar.gz"), within(stem, members)).name


def main() -> None:
    parser = argparse.ArgumentParser(description="Packs a built program.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--platform", choices=[*SYSTEMS, "wasm"], default="native")
    parser.add_argument("--javascript", type=Path, help="for wasm: tools/npm, compiled")
    parser.add_argument(
        "--notices", type=Path, nargs="*", default=[], help="of the C and C++ libraries"
    )
    arguments = parser.parse_args()
    folder, binary, notices = arguments.folder, arguments.binary, licences(arguments.notices)
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.platform == "wasm":
        print(write_npm_package(folder, binary, arguments.javascript, notices))
        return
    # The other systems' linkers have stripped theirs.
    program = (
        stripped(binary) if arguments.platform == "native" else Member(binary.read_bytes(), 0o755)
    )
    for write in (write_archive, write_wheel):
        print(write(folder, program, SYSTEMS[arguments.platform], notices))


if __name__ == "__main__":
    main()
