"""The tarball, the wheel and pip's build from a git URL, each used outside the checkout."""

import sys
import tarfile

import numpy as np
import pytest
from wheel.wheelfile import WheelFile

from conformance.distribution.artifacts import package, publish, run
from conformance.harness import ROOT, Converted, liteconv


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return package(tmp_path_factory.mktemp("dist"))


def assert_converts(program, folder):
    model = ROOT / "examples/bazel/classifier.pbtxt"
    run("env", "-i", f"PATH={program.parent}", "liteconv", "convert", model, "-o", "m", cwd=folder)
    features = np.float32([[0.5, -1, 0.25]])
    scores = np.exp(features @ np.float32([[1, -1], [0.5, 2], [-3, 0]]))
    Converted(folder / "m").check({"features": features}, {"classes": scores / scores.sum()})


def pip_install(requirement, folder):
    """Installs into a new, empty environment, and returns the program."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    run(*pip, "install", "--no-index", "--no-cache-dir", requirement, cwd=folder)
    return folder / "venv/bin/liteconv"


def test_tarball(packages, tmp_path):
    run("tar", "xf", packages[0], "--strip-components=1", cwd=tmp_path)
    program = tmp_path / "liteconv"
    assert_converts(program, tmp_path)
    assert program.stat().st_size < 15e6
    layout = run("readelf", "--sections", "--segments", program)
    assert "INTERP" not in layout, "not static"
    assert ".symtab" not in layout, "not stripped"
    assert (tmp_path / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_wheel(packages, tmp_path):
    assert_converts(pip_install(packages[1], tmp_path), tmp_path)
    with WheelFile(packages[1]) as wheel:
        assert wheel.parsed_filename["ver"] in liteconv("--version").stdout.split()
        # Reading holds each file against RECORD.
        assert all(wheel.read(name) or name.endswith("py.typed") for name in wheel.namelist())


def test_packages_are_small_and_reproducible(packages, tmp_path):
    for first, second in zip(packages, package(tmp_path), strict=True):
        assert first.read_bytes() == second.read_bytes()
        assert first.stat().st_size < 15e6


def test_source_distribution(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/package")
    from liteconv_packages import build_sdist

    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as archive:
        modes = {member.name.split("/", 1)[1]: member.mode for member in archive}
    assert {"PKG-INFO", "pyproject.toml", "WORKSPACE", ".bazelrc"} <= modes.keys()
    assert modes["dev"] == 0o755


@pytest.mark.install
def test_pip_builds_from_a_git_url(tmp_path):
    remote, commit = publish(tmp_path / "remote")
    assert_converts(pip_install(f"git+{remote}@{commit}", tmp_path), tmp_path)
