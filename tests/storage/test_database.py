import os

import pytest
import sqlalchemy as sa

from core.errors import InvalidError, UnavailableError
from core.settings import Settings
from decisions.stores import Stores
from storage.records.counters import advance, counters
from tests.support.processes import free_port
from tests.support.stores import open_stores


def count(stores):
    with stores.database.write() as connection:
        return advance(stores.database, connection, "n")


def test_a_transaction_that_raises_leaves_nothing(stores):
    def fail():
        with stores.database.write() as connection:
            advance(stores.database, connection, "n")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert count(stores) == 1


def test_a_snapshot_sees_one_moment_and_keeps_no_writer_waiting(stores):
    count(stores)
    with stores.database.snapshot() as connection:
        assert connection.scalar(sa.select(counters.c.value)) == 1
        assert count(stores) == 2
        stores.database.erase_deleted()
        assert connection.scalar(sa.select(counters.c.value)) == 1


def test_no_connection_is_open_at_a_fork(stores):
    stores.models.versions.create("a", {})
    stores.models.resolve("a")
    closed, pool = [], stores.database.engine.pool
    sa.event.listen(pool, "close", lambda *_: closed.append(1))
    opened = pool.checkedin() + pool.checkedout()
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    assert len(closed) == opened > 0
    assert count(stores) == 1


def test_no_call_fails_after_postgresql_has_restarted(postgres, tmp_path):
    with open_stores(tmp_path, database_url=postgres.new_database()) as stores:
        stores.models.versions.create("a", {})
        stores.models.resolve("a")
        postgres.stop()
        postgres.start()
        assert (stores.models.resolve("a").number, count(stores)) == (1, 1)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hunter2@127.0.0.1:{port}/db",
        "postgresql://me:at@hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2/db",
        "postgres://me:hunter2@127.0.0.1:{port}/db",
    ],
)
def test_no_error_quotes_the_password(url, tmp_path):
    variables = {"SPOTCHECK_DATABASE_URL": url.format(port=free_port())}
    with pytest.raises((InvalidError, UnavailableError)) as raised:
        Stores(Settings.from_env(variables, data_dir=tmp_path)).database.open()
    assert "hunter2" not in f"{raised.value} {raised.value.__cause__}"
