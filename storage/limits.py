"""Where limits are counted: in Redis, or without it in a SQLite file.

Both offer a read and a compare-and-swap, so the rules of a limit are written once and still apply atomically.
"""

import math
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import orjson

from core.errors import UnavailableError
from storage.redis_client import RedisClient

NAMESPACE = "spotcheck:limit:"
PATIENCE_SECONDS = 5.0

_REDIS_SECONDS = 1.0
_KEYS_AT_ONCE = 5000
_SWAP_SCRIPT = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
for i = 2, #KEYS do redis.call('SET', KEYS[i], ARGV[2 * i - 1], 'PX', ARGV[2 * i]) end
return 1
"""


class Note(NamedTuple):
    key: str
    value: bytes
    seconds: float  # until it is forgotten


class LimitStore(Protocol):
    """Both methods raise UnavailableError where the store cannot be reached."""

    def read(self, keys: Sequence[str]) -> tuple[float, list[bytes | None]]:
        """The store's own time, and each key's value. The first is read first."""

    def swap(self, key: str, old: bytes | None, new: bytes, notes: Sequence[Note]) -> bool:
        """Writes the key and the notes as one step, unless the key no longer holds `old`."""


class RedisLimitStore:
    """More patient than the cache: there a slow answer costs a solve, and here an inspection."""

    def __init__(self, url: str, timeout: float) -> None:
        self._redis = RedisClient(url, max(timeout, _REDIS_SECONDS))

    def read(self, keys: Sequence[str]) -> tuple[float, list[bytes | None]]:
        pipeline = self._redis.client.pipeline(transaction=False)
        pipeline.time()
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            pipeline.mget([NAMESPACE + key for key in keys[start : start + _KEYS_AT_ONCE]])
        (seconds, microseconds), *parts = self._redis.run(lambda _: pipeline.execute())
        return seconds + microseconds / 1e6, [value for part in parts for value in part]

    def swap(self, key: str, old: bytes | None, new: bytes, notes: Sequence[Note]) -> bool:
        keys = [NAMESPACE + name for name in (key, *(note.key for note in notes))]
        values: list[Any] = [part for note in notes for part in (note.value, math.ceil(note.seconds * 1000))]
        arguments: Any = (*keys, old or b"", new, *values)
        return bool(self._redis.run(lambda client: client.eval(_SWAP_SCRIPT, len(keys), *arguments)))


class SqliteLimitStore:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, keys: Sequence[str]) -> tuple[float, list[bytes | None]]:
        with self._database() as database:
            (has_table,) = database.execute("PRAGMA schema_version").fetchone()
            return time.time(), _select(database, keys) if has_table else [None] * len(keys)

    def swap(self, key: str, old: bytes | None, new: bytes, notes: Sequence[Note]) -> bool:
        with self._database() as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(
                "CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, value, expiry) WITHOUT ROWID"
            )
            database.execute("CREATE INDEX IF NOT EXISTS by_expiry ON entries (expiry)")
            if _select(database, [key]) != [old]:
                return False
            now = time.time()
            database.execute("DELETE FROM entries WHERE expiry <= ?", [now])
            rows = [(key, new, math.inf), *((note.key, note.value, now + note.seconds) for note in notes)]
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            return True

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, PATIENCE_SECONDS, isolation_level=None)) as database:
                yield database
        except sqlite3.Error as error:
            raise UnavailableError(f"{self._path.name} cannot be used ({error}).") from error


def _select(database: sqlite3.Connection, keys: Sequence[str]) -> list[bytes | None]:
    query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?)) AND expiry > ?"
    found = dict(database.execute(query, [orjson.dumps(keys).decode(), time.time()]))
    return list(map(found.get, keys))
