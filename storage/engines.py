"""How connections to SQLite and PostgreSQL are made and configured."""

import select
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from core.errors import InvalidError

WAIT_SECONDS = 30  # for another writer
CONNECT_SECONDS = 3

# Both drivers commit each statement, unless a transaction is begun by name.
_SQLITE = {
    "connect_args": {"timeout": WAIT_SECONDS, "isolation_level": None},
    "pool_size": 32,
    "max_overflow": -1,
}
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}
_POSTGRESQL = {
    "connect_args": {
        "autocommit": True,
        "client_encoding": "utf8",
        "connect_timeout": CONNECT_SECONDS,
        "tcp_user_timeout": 10_000,
        **_KEEPALIVES,
    },
    # A thread holds a connection only during a transaction, and the server takes 100 by default.
    "pool_size": 5,
    "max_overflow": 5,
    "pool_timeout": 10,
}
_PRAGMAS = (
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "trusted_schema = OFF",
    "cache_size = -16000",
    "temp_store = MEMORY",  # An insert of many rows would otherwise keep its undo log in a file.
)


@compiles(sa.JSON, "sqlite")
def _json_as_text(*_: Any, **__: Any) -> str:
    """In a column declared as JSON, SQLite would turn the document `1.0` into the number 1."""
    return "TEXT"


def create_engine(url: str, is_sqlite: bool) -> sa.Engine:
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
    if is_sqlite:
        sa.event.listen(engine, "connect", _configure_sqlite)
    else:
        sa.event.listen(engine, "connect", _configure_postgresql)
        sa.event.listen(engine, "checkout", _refuse_closed)
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _configure_postgresql(connection: Any, _: object) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise InvalidError(
            f"The database's encoding is {encoding}, which cannot hold every event's text. "
            "Use one that was made with `createdb --encoding UTF8 --template template0`."
        )
    # A pooler such as PgBouncer makes up a process id. Behind one, nothing outlasts a transaction.
    if connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid:
        connection.prepare_threshold = None
    else:  # These free the locks of a replica whose host has gone.
        connection.execute("; ".join(f"SET tcp_{name} = {value}" for name, value in _KEEPALIVES.items()))


def _refuse_closed(connection: Any, *_: object) -> None:
    """An idle connection has something to read only once it has ended. Looking is cheaper than a ping."""
    (poll := select.poll()).register(connection.fileno(), select.POLLIN)
    if poll.poll(0):
        raise sa.exc.InvalidatePoolError
