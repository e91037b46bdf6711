"""What each policy version has seen and spent in the last day, beside what it planned.

Each host adds to its own file, a ring of hours, so replicas never wait for each other or for Redis.
"""

import logging
import operator
import os
import socket
import struct
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from scipy.special import rel_entr

from core.arrays import Floats
from storage.record_files import read_record, updating
from storage.versions import Version

FORMAT = 1
HOURS = 24

_FEWEST_CASES = 20
_NOTICEABLE, _FAR = 0.1, 0.25  # of the planned rate
_SURE = 3.0  # standard errors

log = logging.getLogger(__name__)


class PlannedRate(NamedTuple):
    """The rate that a policy should spend, and the standard error with which its fit could aim at it."""

    rate: float
    error: float


class Traffic(NamedTuple):
    """One call. The arrays have an entry for each case, and so has `keys` if events are grouped."""

    events: int
    inspection: Floats
    costs: Floats
    keys: list[bytes] | None
    inspected: int
    held_back: int


class Tally(NamedTuple):
    events: float = 0
    cases: float = 0
    cost: float = 0  # of inspecting every case
    spent: float = 0  # in expectation, before any cap
    inspected: float = 0
    held_back: float = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, self, other))

    def to_json(self) -> dict[str, Any]:
        counts = {name: int(getattr(self, name)) for name in ("events", "cases", "inspected", "held_back")}
        return counts | {"rate": self.spent / self.cost if self.cost else None}


_ROW = struct.Struct(f"<q{len(Tally._fields)}d")  # the hour since 1970, and its tally
_MARKS = 2**16  # places after the rows, where a case leaves a mark so that it counts once in an hour


class RateMonitor:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._file = f"{socket.gethostname()}.v{FORMAT}"

    def add(self, version: Version, traffic: Traffic) -> None:
        """Never raises: a full or read-only disk must not stop decisions."""
        hour = _this_hour()
        offset = hour % HOURS * _ROW.size
        try:
            with updating(f"{self._folder(version)}/{self._file}") as file:
                tally = _tally(traffic, file, hour)
                then, *before = read_record(file, _ROW, offset)
                sums = map(operator.add, tally, before) if then == hour else tally
                os.pwrite(file, _ROW.pack(hour, *sums), offset)
        except OSError as error:
            log.warning("A policy's rate was not recorded", extra={"facts": {"error": error.strerror}})

    def report(self, version: Version, plan: PlannedRate) -> dict[str, Any]:
        """Drift is judged over the whole day, and over this hour with the last."""
        hours = self._hours(version)
        day = recent = Tally()
        for hour, tally in hours.items():
            day = day.plus(tally)
            recent = recent.plus(tally) if hour >= _this_hour() - 1 else recent
        return day.to_json() | {
            "drifting": any(_has_drifted(tally, plan) for tally in (day, recent)),
            "hours": [{"start": _timestamp(hour), **hours[hour].to_json()} for hour in sorted(hours)],
        }

    def _hours(self, version: Version) -> dict[int, Tally]:
        hours: dict[int, Tally] = defaultdict(Tally)
        for path in Path(self._folder(version)).glob(f"*.v{FORMAT}"):
            with suppress(OSError, struct.error):
                if path.stat().st_mtime < time.time() - HOURS * 3600:
                    path.unlink()  # each new container is a new host
                with path.open("rb") as file:
                    rows = file.read(HOURS * _ROW.size)
                for hour, *tally in _ROW.iter_unpack(rows):
                    if 0 <= _this_hour() - hour < HOURS:
                        hours[hour] = hours[hour].plus(Tally(*tally))
        return hours

    def _folder(self, version: Version) -> str:
        return f"{self._directory}/{version.ref}"


def _tally(traffic: Traffic, file: int, hour: int) -> Tally:
    inspection, costs = traffic.inspection, traffic.costs
    if traffic.keys:
        is_new = [_mark(file, key, hour) for key in traffic.keys]
        inspection, costs = inspection[is_new], costs[is_new]
    sums = float(costs.sum()), float(inspection @ costs)
    return Tally(traffic.events, len(costs), *sums, traffic.inspected, traffic.held_back)


def _mark(file: int, key: bytes, hour: int) -> bool:
    """Whether the case is new in this hour. One whose mark another has overwritten counts again."""
    mark = (int.from_bytes(key[:8]) ^ hour).to_bytes(8)
    offset = HOURS * _ROW.size + int.from_bytes(key[8:]) % _MARKS * len(mark)
    return os.pread(file, len(mark), offset) != mark and os.pwrite(file, mark, offset) > 0


def _has_drifted(tally: Tally, plan: PlannedRate) -> bool:
    """Whether the rate is further from the plan than the fit's error allows, and than chance explains."""
    if tally.cases < _FEWEST_CASES or not tally.cost:
        return False
    rate = min(tally.spent / tally.cost, 1.0)
    allowed = min(max(_SURE * plan.error, _NOTICEABLE * plan.rate), _FAR * plan.rate)
    # A likelihood ratio, since standard errors misjudge the few inspections of a small budget.
    planned = min(max(plan.rate, 1 / tally.cases), 1 - 1 / tally.cases)  # One odd case proves nothing.
    evidence = tally.cases * (rel_entr(rate, planned) + rel_entr(1 - rate, 1 - planned))
    return bool(abs(rate - plan.rate) > allowed + 1e-9 and 2 * evidence > _SURE**2)


def _this_hour() -> int:
    return int(time.time() // 3600)


def _timestamp(hour: int) -> str:
    return datetime.fromtimestamp(hour * 3600, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
