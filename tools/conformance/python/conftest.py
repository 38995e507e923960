import pytest

from conformance.harness import BINARY


@pytest.fixture(autouse=True)
def _program_under_test(monkeypatch):
    monkeypatch.setenv("LITECONV", str(BINARY))
