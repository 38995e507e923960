import pytest

from conformance.platforms.systems import ARCHIVES, install, wine_server


@pytest.fixture(scope="package")
def programs(tmp_path_factory):
    with wine_server():
        yield {name: install(name, tmp_path_factory.mktemp(name)) for name in ARCHIVES}
