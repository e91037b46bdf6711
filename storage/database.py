"""The SQL database: SQLite on one host, or PostgreSQL for replicas on several."""

import errno
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from core.errors import DamagedError, InvalidError, SpotcheckError, UnavailableError

WAIT_SECONDS = 30  # for another writer
CONNECT_SECONDS = 3

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_index",
    }
)

# Both drivers commit each statement, unless a transaction is begun by name.
_SQLITE = {
    "connect_args": {"timeout": WAIT_SECONDS, "isolation_level": None},
    "pool_size": 32,
    "max_overflow": -1,
}
_POSTGRESQL = {
    "connect_args": {"autocommit": True, "connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": 10_000},
    # A thread holds a connection only during a transaction, and the server takes 100 by default.
    "pool_size": 5,
    "max_overflow": 5,
    "pool_timeout": 10,
    "pool_pre_ping": True,
}
_PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF")
# The keepalives free the locks of a replica whose host has gone.
_SESSION_SETTINGS = (
    f"lock_timeout = '{WAIT_SECONDS}s'",
    *("tcp_keepalives_idle = 10", "tcp_keepalives_interval = 3", "tcp_keepalives_count = 3"),
)
_TRY_AGAIN = "The database cannot be used just now. Try again shortly."
_databases: weakref.WeakSet["Database"] = weakref.WeakSet()


class UnreachableError(UnavailableError):
    """No connection to PostgreSQL could be made."""


class Database:
    """Hands out transactions. A fault of the database is raised as one of Spotcheck's own errors.

    `prepare` runs before the first use, and again before each later one until it has succeeded.
    """

    def __init__(self, url: str, prepare: Callable[["Database"], None] | None = None) -> None:
        self.is_sqlite = url.startswith("sqlite")
        self.engine = _create_engine(url, self.is_sqlite)
        self._url, self._prepare = url, prepare
        self._preparing, self._writing = threading.Lock(), threading.Lock()
        self._upserts: dict[tuple[sa.Table, bool], Any] = {}
        self._away_until = 0.0
        self._kept: Any = None  # a connection that `prebuilt` queries keep out of the pool
        self._using_kept = threading.Lock()
        _databases.add(self)
        weakref.finalize(self, self.engine.dispose)

    @property
    def path(self) -> Path | None:
        """SQLite's file."""
        return Path(self.engine.url.database or "") if self.is_sqlite else None

    def open(self) -> None:
        """Prepares the database now, unless that is done."""
        if self._prepare is not None:
            with self._preparing:
                if self._prepare is not None:
                    with self._reaching(), closing(Database(self._url)) as unprepared:
                        self._prepare(unprepared)
                    self._prepare = None

    def close(self) -> None:
        with self._using_kept:
            if self._kept:
                self._kept.close()
            self._kept = None
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each query sees the latest commit."""
        with self._connect(self.engine.connect) as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """A connection on which all queries see one moment. It keeps no writer waiting."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction. In SQLite it excludes other writers; in PostgreSQL, lock rows `with_for_update`."""
        with self._turn_to_write(), self.read() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield connection

    def prebuilt(self, query: sa.Select[Any]) -> Callable[..., list[tuple[Any, ...]]]:
        """A function from a query's parameters to the driver's own rows, for queries that every call makes.

        It skips SQLAlchemy's work for each execution, and with it all conversion: JSON is text in SQLite.
        """
        compiled = query.compile(self.engine)
        text, names = str(compiled), compiled.positiontup
        constants = {name: bind.value for bind, name in compiled.bind_names.items()}

        def run(**given: Any) -> list[tuple[Any, ...]]:
            given = constants | given
            values = given if names is None else [given[name] for name in names]
            if (rows := self._fetch_on_kept(text, values)) is not None:
                return rows
            with self._connect(self.engine.raw_connection) as connection:
                return connection.driver_connection.execute(text, values).fetchall()

        return run

    def insert(self, table: sa.Table) -> Any:
        """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return import_module(f"sqlalchemy.dialects.{self.engine.name}").insert(table)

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
                # Writers wait while this waits for readers, so it does not wait out a backup.
                connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    def _fetch_on_kept(self, text: str, values: Any) -> list[tuple[Any, ...]] | None:
        """The pool takes longer than a simple query. None if the kept connection is in use or has failed."""
        if not self._using_kept.acquire(blocking=False):
            return None
        try:
            if not self._kept:
                with self._connect(self.engine.raw_connection):  # Prepares, and explains any failure.
                    self._kept = self.engine.raw_connection()
            return self._kept.dbapi_connection.execute(text, values).fetchall()
        except (sa.exc.SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error):
            if self._kept:
                self._kept.invalidate()
            self._kept = None
            return None
        finally:
            self._using_kept.release()

    @contextmanager
    def _connect(self, connect: Callable[[], Any]) -> Iterator[Any]:
        self.open()
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self._reaching():
                try:
                    connection = connect()
                except (sa.exc.DBAPIError, driver.Error) as error:
                    raise _explain(error, UnavailableError if self.is_sqlite else UnreachableError) from error
            with closing(connection):
                yield connection
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, driver.Error) as error:
            raise _explain(error, UnavailableError) from error

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        """Fails at once for a while after a slow failure, lest every thread wait for a host that is gone."""
        if (started := time.monotonic()) < self._away_until:
            raise UnreachableError(_TRY_AGAIN)
        try:
            yield
        except UnreachableError:
            if (now := time.monotonic()) - started > 1:
                self._away_until = now + CONNECT_SECONDS
            raise

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """SQLite's writers poll for its lock and can starve, so a process's threads queue here first."""
        if self.is_sqlite and not self._writing.acquire(timeout=WAIT_SECONDS):
            raise UnavailableError(_TRY_AGAIN)
        try:
            yield
        finally:
            if self.is_sqlite:
                self._writing.release()


@compiles(sa.JSON, "sqlite")
def _json_as_text(*_: Any, **__: Any) -> str:
    """In a column declared as JSON, SQLite would turn the document `1.0` into the number 1."""
    return "TEXT"


def _create_engine(url: str, is_sqlite: bool) -> sa.Engine:
    try:
        parsed = sa.make_url(url)
    except (ValueError, sa.exc.ArgumentError):  # Its message may quote the password.
        raise InvalidError("SPOTCHECK_DATABASE_URL is not valid: check its host and port.") from None
    engine = sa.create_engine(
        parsed if is_sqlite else parsed.set(drivername="postgresql+psycopg"),
        **(_SQLITE if is_sqlite else _POSTGRESQL),
        pool_use_lifo=True,
        hide_parameters=True,  # They hold events.
        json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
        json_deserializer=orjson.loads,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for setting in _PRAGMAS if is_sqlite else _SESSION_SETTINGS:
            connection.execute(f"{'PRAGMA' if is_sqlite else 'SET'} {setting}")

    return engine


def _explain(error: Exception, otherwise: type[UnavailableError]) -> SpotcheckError:
    cause = getattr(error, "orig", error)
    code = getattr(cause, "sqlite_errorcode", 0) & 0xFF  # The low byte is the kind of error.
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return DamagedError("The database is damaged. Restore it from a backup.")
    if code == sqlite3.SQLITE_FULL or getattr(cause, "sqlstate", None) == "53100":
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        raise UnavailableError("The database's disk is full. Free some space.") from full
    return otherwise(_TRY_AGAIN)


def _close_connections() -> None:
    """Neither SQLite's locks nor PostgreSQL's sockets may be carried into a child process."""
    for database in list(_databases):
        database.close()


os.register_at_fork(before=_close_connections)
