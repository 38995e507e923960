"""A full disk, an unwritable folder or an interrupt leaves the older output, and nothing else."""

import os
import signal
import subprocess

import numpy as np
import pytest

from conformance.harness import BINARY
from conformance.robustness.processes import wait_for_file_in


@pytest.fixture
def folder(tmp_path):
    """Holds an older output, and is the place for temporary files too."""
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "older").write_bytes(b"older")
    yield folder
    assert [path.name for path in folder.iterdir()] == ["older"]
    assert (folder / "older").read_bytes() == b"older"


def start(folder, command, *flags, size=2000, wrapper=()):
    """Runs a command on a dense layer of `size` inputs and outputs."""
    (folder.parent / "model.txt").write_text(f"""graph g {{
        input x: f32[{size}]
        %y = fully_connected(x, f32[{size},{size}]{{0.5}}, f32[{size}]{{0}})
        output y = %y
    }}""")
    np.save(folder.parent / "x.npy", np.ones(size, np.float32))
    return subprocess.Popen(
        [*wrapper, BINARY, command, "../model.txt", *flags, "-o", "older"],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("command", ["convert", "convert --verify", "run --samples ../x.npy"])
def test_no_room(command, folder):
    process = start(
        folder,
        *command.split(),
        wrapper=["prlimit", "--fsize=4096"],
    )
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "File too large" in message


def test_unwritable_folder(folder):
    folder.chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (folder.parent / "model.txt").write_text("graph g { input x: f32[1] output y = x }")
    command = [*as_user, BINARY, "convert", folder.parent / "model.txt", "-o", folder / "older"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    folder.chmod(0o755)
    assert result.returncode == 1
    assert "Permission denied" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--verify"]], ids=["plain", "verify"])
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupt_in_mid_write(interrupt, flags, folder):
    # Under nohup or in the background, the signal would be ignored.
    process = start(
        folder,
        "convert",
        *flags,
        size=16000,
        wrapper=["env", "--default-signal"],
    )
    wait_for_file_in(folder, process)
    process.send_signal(interrupt)
    process.communicate()
    assert process.returncode == -interrupt
