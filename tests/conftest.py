"""Fixtures that run the real programs. Servers share the kernels that Numba caches beside the source."""

import os
import shutil
from contextlib import ExitStack

import pytest

from core.settings import Settings
from tests.support.postgres import PostgresServer, postgres_program
from tests.support.processes import PUBLIC_DATA, RedisServer, S3Server, Server


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time at which they were made, and parallel workers must agree on every id."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def require():
    """Finds a program, or skips the test. In CI, which installs them all, a missing one is a failure."""

    def find(*names):
        search = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
        for name in names:
            if path := shutil.which(name, path=search):
                return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def shared_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("set PUBLIC_DATA to the folder of the public data sets")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The server that most tests share: the demo model, two workers, no keys and no Redis."""
    with Server(tmp_path_factory.mktemp("server"), demo="on", workers=2) as server:
        yield server


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_server(tmp_path, cleanup):
    """Starts a server with these settings. Servers of one test share a data directory, as replicas do."""
    return lambda **settings: cleanup.enter_context(Server(tmp_path, **settings))


@pytest.fixture
def redis_server(require, tmp_path, cleanup):
    require("redis-server")
    return cleanup.enter_context(RedisServer(tmp_path))


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture(scope="session")
def postgres(require):
    """The PostgreSQL that this process's tests share. A test that stops it must start it again."""
    require(postgres_program("initdb"))
    with PostgresServer("--fsync=off") as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """Runs the test on an empty database of each kind. SQLite's is where `start_server` has it by default."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/data/spotcheck.sqlite"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def stores(database_url, tmp_path):
    """Empty stores in this process, on each kind of database."""
    from decisions.stores import Stores

    stores = Stores(Settings(data_dir=tmp_path / "data", database_url=database_url))
    yield stores
    stores.database.close()


@pytest.fixture
def registry(tmp_path):
    """An empty registry of models, on SQLite."""
    from tests.support.stores import open_stores

    with open_stores(tmp_path / "data") as stores:
        yield stores.models


@pytest.fixture(scope="session")
def browser(require):
    executable = require("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A browser tab. The test fails if its page throws an error or asks another host for anything."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        context.route(
            lambda url: not url.startswith("http://127.0.0.1:"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        yield page
    assert not faults
