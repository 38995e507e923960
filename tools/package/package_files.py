"""What every package holds, and the archives that hold it, with the same bytes every time."""

import gzip
import io
import re
import stat
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Member(NamedTuple):
    content: bytes
    mode: int = 0o644


Members = Mapping[str, Member]


def version() -> str:
    (found,) = re.findall(r'"(\d+\.\d+\.\d+)"', (ROOT / "tools/cli/version.h").read_text())
    return str(found)


def licences(runtime_notices: Sequence[Path] = ()) -> dict[str, Member]:
    """Ours, and the notices of the libraries that are linked in.

    `runtime_notices` are those of another system's C and C++ libraries.
    """
    packages = re.findall(r"^\S+-dev$", (ROOT / "tools/packages.txt").read_text(), re.MULTILINE)
    linked = {*packages, *([] if runtime_notices else ["libc6-dev", "libstdc++6"])}
    linked -= {"libgmock-dev", "libgtest-dev"}
    files = {name: Path("/usr/share/doc", name, "copyright") for name in linked}
    files = {name: file for name, file in files.items() if file.exists()}
    files |= {file.parent.name: file for file in runtime_notices}
    found = {
        f"third_party/{name}": Member(file.read_bytes()) for name, file in sorted(files.items())
    }
    return {"LICENSE": Member((ROOT / "LICENSE").read_bytes()), **found}


def within(folder: str, members: Members) -> dict[str, Member]:
    return {f"{folder}/{name}": member for name, member in members.items()}


def write_tar(path: Path, members: Members) -> Path:
    with gzip.GzipFile(path, "wb", mtime=0) as file, tarfile.TarFile(None, "w", file) as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(member.content), member.mode
            archive.addfile(info, io.BytesIO(member.content))
    return path


def write_zip(path: Path, members: Members) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | member.mode) << 16
            archive.writestr(entry, member.content, zipfile.ZIP_DEFLATED)
    return path
