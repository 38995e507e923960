"""Packs the program as a tarball and a wheel, with the same bytes every time.

As a script it serves `./dev package`; as a module it is pip's build backend (PEP 517).
"""

import argparse
import base64
import gzip
import hashlib
import io
import platform
import re
import stat
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
MACHINE = platform.machine()


class Member(NamedTuple):
    content: bytes
    mode: int = 0o644


def version() -> str:
    (found,) = re.findall(r'"(\d+\.\d+\.\d+)"', (ROOT / "tools/cli/version.h").read_text())
    return str(found)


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


def licences() -> dict[str, Member]:
    """Ours, and the distribution's notices for the libraries that are linked in."""
    packages = re.findall(r"^\S+-dev$", (ROOT / "tools/packages.txt").read_text(), re.MULTILINE)
    linked = {*packages, "libc6-dev", "libstdc++6"} - {"libgmock-dev", "libgtest-dev"}
    files = {f"third_party/{name}": Path("/usr/share/doc", name, "copyright") for name in linked}
    found = {name: Member(file.read_bytes()) for name, file in files.items() if file.exists()}
    return {"LICENSE": Member((ROOT / "LICENSE").read_bytes()), **dict(sorted(found.items()))}


def python_package() -> dict[str, Member]:
    folder = ROOT / "tools/python"
    files = sorted([*folder.rglob("*.py"), folder / "liteconv/py.typed"])
    return {file.relative_to(folder).as_posix(): Member(file.read_bytes()) for file in files}


def stripped(binary: Path) -> Member:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "liteconv")
        subprocess.run(["strip", "-o", output, binary], check=True)
        return Member(output.read_bytes(), 0o755)


def write_tar(folder: Path, stem: str, members: Mapping[str, Member]) -> Path:
    path = folder / f"{stem}.tar.gz"
    with gzip.GzipFile(path, "wb", mtime=0) as file, tarfile.TarFile(None, "w", file) as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(f"{stem}/{name}")
            info.size, info.mode = len(member.content), member.mode
            archive.addfile(info, io.BytesIO(member.content))
    return path


def write_tarball(folder: Path, program: Member) -> Path:
    # With a BUILD file, Bazel's http_archive takes the tarball as it is.
    members = {"liteconv": program, "BUILD.bazel": Member(b'exports_files(["liteconv"])\n')}
    return write_tar(folder, f"liteconv-{version()}-linux-{MACHINE}", members | licences())


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def write_wheel(folder: Path, program: Member) -> Path:
    stem = f"liteconv-{version()}"
    info = f"{stem}.dist-info"
    # A static program runs beside either C library.
    platforms = [f"manylinux_2_17_{MACHINE}", f"musllinux_1_1_{MACHINE}"]
    wheel = "Wheel-Version: 1.0\nGenerator: liteconv\nRoot-Is-Purelib: false\n"
    wheel += "".join(f"Tag: py3-none-{each}\n" for each in platforms)
    members = {
        f"{stem}.data/scripts/liteconv": program,
        **python_package(),
        **{f"{info}/licenses/{name}": member for name, member in licences().items()},
        f"{info}/METADATA": metadata(),
        f"{info}/WHEEL": Member(wheel.encode()),
    }
    record = "".join(record_line(name, member.content) for name, member in members.items())
    members[f"{info}/RECORD"] = Member(f"{record}{info}/RECORD,,\n".encode())

    path = folder / f"{stem}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | member.mode) << 16
            archive.writestr(entry, member.content, zipfile.ZIP_DEFLATED)
    return path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # pip deletes its copy of the sources, so Bazel must leave neither a server nor outputs.
    with tempfile.TemporaryDirectory() as scratch:
        bazel = [str(ROOT / "dev"), "bazel", "--batch", f"--output_base={scratch}/output"]
        subprocess.run([*bazel, "build", f"--symlink_prefix={scratch}/", "//:liteconv"], check=True)
        program = stripped(Path(scratch, "bin", "liteconv"))
    return write_wheel(Path(wheel_directory), program).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    members = {"PKG-INFO": metadata()}
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        file = ROOT / name
        mode = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
        members[name] = Member(file.read_bytes(), mode)
    return write_tar(Path(sdist_directory), f"liteconv-{version()}", members).name


def main() -> None:
    parser = argparse.ArgumentParser(description="Packs a built program.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    program = stripped(arguments.binary)
    for write in (write_tarball, write_wheel):
        print(write(arguments.folder, program))


if __name__ == "__main__":
    main()
