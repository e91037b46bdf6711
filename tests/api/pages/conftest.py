import pytest

from tests.support.pages import PATIENCE_MS
from tests.support.processes import Server


@pytest.fixture(scope="package")
def guarded(tmp_path_factory):
    """A server with keys, a path prefix and games, and with no demo model."""
    settings = {"api_keys": "admin:admin-key,decide:decide-key", "path_prefix": "/spot", "games": "on"}
    with Server(tmp_path_factory.mktemp("guarded"), **settings) as server:
        yield server


@pytest.fixture
def page(page):
    """The test also fails if the content security policy refuses something."""
    refusals = []
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda line: "Content Security Policy" in line.text and refusals.append(line.text))
    yield page
    assert not refusals
