"""Hourly totals of what each policy version has seen and spent.

A commit takes longer than a decision, so totals gather in the process and are written in the background.
"""

from __future__ import annotations

import logging
import operator
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

from core.errors import DamagedError, UnavailableError
from storage.database import Database, metadata

if TYPE_CHECKING:
    from core.arrays import Floats, Mask

HOURS = 24
FLUSH_SECONDS = 0.2  # between writes. After a quiet spell, the first comes almost at once.
PAGES = PAGE_MARKS = 256
MARK_BYTES = 8
MARK = f">u{MARK_BYTES}"

log = logging.getLogger(__name__)


class Tally(NamedTuple):
    events: float = 0
    cases: float = 0
    cost: float = 0  # of inspecting every case
    spent: float = 0  # in expectation, before any cap
    inspected: float = 0
    held_back: float = 0

    def plus(self, other: Tally) -> Tally:
        return Tally(*map(operator.add, self, other))


observed_rates = sa.Table(
    "observed_rates",
    metadata,
    sa.Column("policy", sa.Text, primary_key=True),  # as name@number
    sa.Column("hour", sa.Integer, primary_key=True),  # since 1970
    *(sa.Column(name, sa.Double, nullable=False) for name in Tally._fields),
)
# For each version, a hash table of fixed size in which a case leaves a mark, so as to count once an hour.
observed_cases = sa.Table(
    "observed_cases",
    metadata,
    sa.Column("policy", sa.Text, primary_key=True),
    sa.Column("page", sa.Integer, primary_key=True),
    sa.Column("hour", sa.Integer, nullable=False, index=True),  # of the last change
    sa.Column("marks", sa.LargeBinary, nullable=False),
)


class Cases(NamedTuple):
    """Cases that may recur in other calls, each with a key of 16 bytes."""

    keys: bytes
    cost: Floats
    spent: Floats


@dataclass
class _Unwritten:
    tally: Tally = field(default_factory=Tally)
    cases: list[Cases] = field(default_factory=list)


class RateStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: dict[tuple[str, int], _Unwritten] = defaultdict(_Unwritten)
        self._adding, self._flushing = threading.Lock(), threading.Lock()
        self._is_scheduled, self._last_flush = False, 0.0

    def add(self, policy: str, tally: Tally, cases: Cases | None = None) -> None:
        """Adds the tally to this hour's, and those of the cases that the hour has not seen yet."""
        with self._adding:
            unwritten = self._unwritten[policy, this_hour()]
            unwritten.tally = unwritten.tally.plus(tally)
            if cases:
                unwritten.cases.append(cases)
            if not self._is_scheduled:
                self._schedule(max(self._last_flush + FLUSH_SECONDS - time.monotonic(), 0.002))

    def hours(self, policy: str) -> dict[int, Tally]:
        """The tallies of the last day, in order."""
        self.flush()
        hour = observed_rates.c.hour
        query = observed_rates.select().filter_by(policy=policy).where(hour > this_hour() - HOURS)
        with self._database.read() as connection:
            return {row.hour: Tally(*row[2:]) for row in connection.execute(query.order_by(hour))}

    def flush(self) -> None:
        """Writes what has gathered. If the database fails, that is kept and tried again."""
        with self._flushing:
            with self._adding:
                batch, self._unwritten = self._unwritten, defaultdict(_Unwritten)
                self._is_scheduled, self._last_flush = False, time.monotonic()
            try:
                if batch:
                    self._write(batch)
            except (UnavailableError, DamagedError) as error:
                log.warning("Observed rates wait for the database", extra={"facts": {"detail": str(error)}})
                with self._adding:
                    for key, failed in batch.items():
                        # Its cases all count as new, so that a long outage cannot fill the memory.
                        for tally in (failed.tally, *(_tally_of(cases) for cases in failed.cases)):
                            self._unwritten[key].tally = self._unwritten[key].tally.plus(tally)
                    self._schedule(5 * FLUSH_SECONDS, may_be_dropped=True)

    def _schedule(self, seconds: float, *, may_be_dropped: bool = False) -> None:
        timer = threading.Timer(seconds, self.flush)
        timer.daemon = may_be_dropped  # Python waits for any other thread before it exits.
        with suppress(RuntimeError):  # No thread can start while it does.
            timer.start()
            self._is_scheduled = not may_be_dropped

    def _write(self, batch: dict[tuple[str, int], _Unwritten]) -> None:
        import numpy as np

        add = self._database.upsert(observed_rates, add=True)
        with self._database.write() as connection:
            connection.execute(observed_rates.delete().where(observed_rates.c.hour < this_hour() - HOURS))
            connection.execute(observed_cases.delete().where(observed_cases.c.hour < this_hour() - HOURS))
            for (policy, hour), unwritten in sorted(batch.items()):  # Writers lock rows in one order.
                key = {"policy": policy, "hour": hour}
                connection.execute(add, key | unwritten.tally._asdict())
                if unwritten.cases:
                    keys, costs, spent = zip(*unwritten.cases, strict=True)
                    cases = Cases(b"".join(keys), np.concatenate(costs), np.concatenate(spent))
                    is_new = self._mark(connection, policy, hour, cases.keys)
                    connection.execute(add, key | _tally_of(cases, is_new)._asdict())

    def _mark(self, connection: sa.Connection, policy: str, hour: int, keys: bytes) -> Mask:
        """Whether each case is new in this hour. One whose mark another has overwritten counts again."""
        import numpy as np

        halves = np.frombuffer(keys, MARK).reshape(-1, 2)
        marks = halves[:, 0] ^ np.uint64(hour)
        pages, places = np.divmod(halves[:, 1] % (PAGES * PAGE_MARKS), PAGE_MARKS)
        table = np.zeros((PAGES, PAGE_MARKS), MARK)
        wanted = observed_cases.c.page.in_(np.unique(pages).tolist())
        for row in connection.execute(observed_cases.select().filter_by(policy=policy).where(wanted)):
            table[row.page] = np.frombuffer(row.marks, MARK)

        is_new = np.zeros(len(marks), bool)
        is_new[np.unique(marks, return_index=True)[1]] = True
        is_new &= table[pages, places] != marks
        table[pages, places] = marks
        if changed := np.unique(pages[is_new]).tolist():
            rows = [{"policy": policy, "page": n, "hour": hour, "marks": table[n].tobytes()} for n in changed]
            connection.execute(self._database.upsert(observed_cases), rows)
        return is_new


def this_hour() -> int:
    return int(time.time() // 3600)


def _tally_of(cases: Cases, chosen: Mask | slice = slice(None)) -> Tally:
    cost, spent = cases.cost[chosen], cases.spent[chosen]
    return Tally(cases=len(cost), cost=float(cost.sum()), spent=float(spent.sum()))
