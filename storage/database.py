"""The SQL database: SQLite on one host, or PostgreSQL for replicas on several."""

import errno
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from core.errors import DamagedError, UnavailableError

WAIT_SECONDS = 30  # for another writer

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_index",
    }
)

_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")
_engines: weakref.WeakSet[sa.Engine] = weakref.WeakSet()


class Database:
    """Hands out transactions. A fault of the database is raised as one of Spotcheck's own errors."""

    def __init__(self, url: str) -> None:
        self.is_sqlite = url.startswith("sqlite")
        self.engine = sa.create_engine(
            url if self.is_sqlite else sa.make_url(url).set(drivername="postgresql+psycopg"),
            connect_args={"timeout": WAIT_SECONDS} if self.is_sqlite else {"connect_timeout": 3},
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,  # They hold events.
            json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
            json_deserializer=orjson.loads,
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        _engines.add(self.engine)
        self._upserts: dict[tuple[sa.Table, bool], Any] = {}

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each query sees the latest commit."""
        with _translated_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction. In SQLite it excludes other writers; in PostgreSQL, lock rows `with_for_update`."""
        with _translated_errors(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def insert(self, table: sa.Table) -> Any:
        """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return (sqlite.insert if self.is_sqlite else postgresql.insert)(table)

    def upsert(self, table: sa.Table, *, add: bool = False) -> Any:
        """An INSERT that replaces the other columns of a row with the same primary key, or adds to them."""
        if (table, add) not in self._upserts:
            insert = self.insert(table)
            others = [column for column in table.c if not column.primary_key]
            new = {c.name: c + insert.excluded[c.name] if add else insert.excluded[c.name] for c in others}
            self._upserts[table, add] = insert.on_conflict_do_update(
                index_elements=table.primary_key, set_=new
            )
        return self._upserts[table, add]

    def erase_deleted(self) -> None:
        """Removes the copies of deleted rows that SQLite's write-ahead log still holds."""
        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # The driver would begin a transaction only at its first write.
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
        raise
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        cause = getattr(error, "orig", None)
        code = getattr(cause, "sqlite_errorcode", 0) & 0xFF  # The low byte is the kind of error.
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedError("The database is damaged. Restore it from a backup.") from error
        if code == sqlite3.SQLITE_FULL or getattr(cause, "sqlstate", None) == "53100":
            full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            raise UnavailableError("The database's disk is full. Free some space.") from full
        raise UnavailableError("The database cannot be used just now. Try again shortly.") from error


def _close_connections() -> None:
    """Neither SQLite's locks nor PostgreSQL's sockets may be carried into a child process."""
    for engine in list(_engines):
        engine.dispose()


os.register_at_fork(before=_close_connections)
