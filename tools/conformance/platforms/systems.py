"""The packages in dist/, installed outside the checkout, and the emulators that run them."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conformance.distribution.artifacts import run
from conformance.harness import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "liteconv")
WINDOWS_PYTHON = CACHE / "windows-python"
# Each has one file in dist/.
ARCHIVES = {
    "linux-arm64": "*-linux-aarch64.tar.gz",
    "windows-x64": "*-windows-x64.zip",
    "wasm": "*.tgz",
}
WINE_SETTINGS = {"WINEPREFIX": str(CACHE / "wine"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
WINE = [
    "env",
    # The Python package would start the native program that this names.
    "--unset=LITECONV",
    *(f"{name}={value}" for name, value in WINE_SETTINGS.items()),
    # Wine does not start when a randomly placed heap covers an address that Windows fixes.
    *("setarch", "--addr-no-randomize"),
    "/usr/lib/wine/wine64",
]
EMULATORS = {
    "linux-arm64": ["qemu-aarch64-static", "-cpu", "cortex-a72"],
    "windows-x64": WINE,
    "wasm": [],
}


def packaged(pattern: str) -> Path:
    (found,) = (ROOT / "dist").glob(pattern)
    return found


def launcher(platform: str, program: Path) -> Path:
    """A script beside `program` that can take the place of the native one."""
    script = program.parent / f"liteconv-{platform}"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*EMULATORS[platform], str(program)])} "$@"\n')
    script.chmod(0o755)
    return script


def install(platform: str, folder: Path) -> Path:
    """Installs the archive or the npm package, and returns its launcher."""
    folder.mkdir(parents=True, exist_ok=True)
    archive = packaged(ARCHIVES[platform])
    if platform == "wasm":
        run("npm", "install", "--offline", "--no-audit", "--prefix", folder, archive, cwd=folder)
        return launcher(platform, folder / "node_modules/.bin/liteconv")
    shutil.unpack_archive(archive, folder)
    name = "liteconv.exe" if platform == "windows-x64" else "liteconv"
    (program,) = folder.glob(f"*/{name}")
    return launcher(platform, program)


@contextmanager
def wine_server() -> Iterator[None]:
    """Keeps Wine up between programs, since starting it takes seconds."""
    server = [*WINE[:-1], "/usr/lib/wine/wineserver64"]
    Path(WINE_SETTINGS["WINEPREFIX"]).mkdir(parents=True, exist_ok=True)
    # Its services would hold a pipe open for as long as they live.
    for command in ([*server, "--persistent"], [*WINE, "wineboot"]):
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    try:
        yield
    finally:
        subprocess.run([*server, "--kill"], check=False)
        subprocess.run([*server, "--wait"], check=False)
