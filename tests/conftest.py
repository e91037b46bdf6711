"""Fixtures that run the real programs. Servers share the kernels that Numba caches beside the source."""

import os
import re
import shutil
from contextlib import ExitStack
from functools import cache

import pytest

from core.memory import without_collection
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
def no_collection():
    with without_collection():
        yield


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
def launch(require):
    """Gives the system's Chromium or Firefox, which starts when it is first asked for."""
    from playwright.sync_api import sync_playwright

    @cache
    def browser(name):
        if name == "firefox":  # This channel drives an ordinary Firefox, through WebDriver BiDi.
            program = require("firefox-esr", "firefox")
            return playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        program = require("chromium", "chromium-browser", "google-chrome")
        return playwright.chromium.launch(executable_path=program, args=["--disable-quic"])

    with sync_playwright() as playwright:
        yield browser


@pytest.fixture
def browser(launch, request):
    """Chromium, unless the test is marked `in_both_browsers`."""
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def new_page(browser):
    """Opens a tab with storage of its own.

    The test fails if a page throws an error, breaks its content security policy, or calls another host.
    """
    from tests.support.pages import PATIENCE_MS

    faults = []

    def open_page(**options):
        context = contexts.enter_context(browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on(
            "console", lambda line: re.search("Content.Security", line.text) and faults.append(line.text)
        )
        context.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        return context.new_page()

    with ExitStack() as contexts:
        yield open_page
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
