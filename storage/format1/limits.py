"""Copies format 1's counts of limits, from limits/counts.sqlite and from Redis.

Both map `NAME@SECONDSs.v1` to a ledger, and that key with `:case:HASH` or `:call:HASH` to a note. The file
limits/KEY.witness holds the serial of the last charge, and when that charge leaves the window.
"""

import logging
import shutil
import sqlite3
import struct
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from redis import RedisError

from core.errors import UnavailableError
from storage.records.clock import NOW
from storage.records.limits import limit_notes, limits
from storage.redis_client import connect

_NAMESPACE = "spotcheck:limit:"
_WITNESS = struct.Struct("<qd")
_REDIS_SECONDS = 10
_ALL_SPENT = [10**15, 0, 0, 0, 0]  # charges in each band

log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    key: str
    value: bytes
    seconds_left: float
    clock: float  # the time by the store that held it


def copy_limits(connection: sa.Connection, data_dir: Path, redis_url: str | None) -> None:
    """A limit that has lost charges stays closed until they would have left its window, as it did before."""
    if not (folder := data_dir / "limits").is_dir():
        return
    entries, outage = _from_sqlite(folder), None
    try:
        entries += _from_redis(redis_url) if redis_url else []
    except RedisError as error:
        outage = error
    now = connection.execute(sa.select(NOW)).scalar_one()
    ledgers, notes = _parse(entries, now)

    for path in folder.glob("*.v1.witness"):
        name = path.name.removesuffix(".v1.witness")
        serial, clear_at = _WITNESS.unpack_from(path.read_bytes().ljust(_WITNESS.size, b"\0"))
        if ledgers.get(name, (0, {}))[0] < serial and now < clear_at:
            if outage:
                raise UnavailableError(
                    f"Redis holds the count of the limit {name} and is not answering, so nothing was "
                    f"upgraded. Start Redis and try again, or delete {folder} to count afresh."
                ) from outage
            facts = {"limit": name, "seconds": round(clear_at - now)}
            log.warning("A limit had lost its count, and inspects nothing for now", extra={"facts": facts})
            ledgers[name] = serial, {"time": now, "slices": [[clear_at, *_ALL_SPENT]]}

    if ledgers:
        connection.execute(limits.insert(), [{"name": name, "ledger": ledgers[name][1]} for name in ledgers])
    if notes:
        connection.execute(limit_notes.insert(), notes)


def _parse(entries: list[_Entry], now: float) -> tuple[dict[str, tuple[int, Any]], list[dict[str, Any]]]:
    """Each limit's latest ledger with its serial, and the rows of notes, all by the database's clock."""
    ledgers: dict[str, tuple[int, Any]] = {}
    notes = {}
    for entry in entries:
        key, _, note = entry.key.partition(":")
        name = key.removesuffix(".v1")
        with suppress(ValueError, TypeError, KeyError):  # What does not parse is as good as lost.
            value = orjson.loads(entry.value)
            if note and entry.seconds_left > 0:
                expires = now + entry.seconds_left
                notes[name, note] = {"name": name, "key": note, "value": value, "expires": expires}
            elif not note and value["serial"] > ledgers.get(name, (0, {}))[0]:
                shift = now - entry.clock
                slices = [[expiry + shift, *charges] for expiry, *charges in value["slices"]]
                ledger = {"time": value["time"] + shift, "levels": value["levels"], "slices": slices}
                ledgers[name] = value["serial"], ledger
    return ledgers, list(notes.values())


def _from_sqlite(folder: Path) -> list[_Entry]:
    """Reads a copy, since SQLite changes a file to roll back what a killed writer left."""
    with tempfile.TemporaryDirectory() as scratch:
        for path in folder.glob("counts.sqlite*"):
            shutil.copy(path, scratch)
        with closing(sqlite3.connect(Path(scratch, "counts.sqlite"))) as old, suppress(sqlite3.DatabaseError):
            rows, now = old.execute("SELECT key, value, expiry FROM entries").fetchall(), time.time()
            return [_Entry(key, value, expiry - now, now) for key, value, expiry in rows]
    return []


def _from_redis(url: str) -> Iterator[_Entry]:
    with connect(url, _REDIS_SECONDS) as client:
        keys = list(client.scan_iter(f"{_NAMESPACE}*", count=1000))
        pipeline = client.pipeline(transaction=False)
        for key in keys:
            pipeline.get(key)
            pipeline.pttl(key)
        pipeline.time()
        *replies, (seconds, microseconds) = pipeline.execute()
    for key, value, left in zip(keys, replies[::2], replies[1::2], strict=True):
        yield _Entry(key.decode().removeprefix(_NAMESPACE), value, left / 1000, seconds + microseconds / 1e6)
