"""Copies format 1's observed rates.

rates/NAME@NUMBER/HOST.v1 holds a ring of 24 hourly tallies, and then the marks of the cases that it has seen.
"""

import struct
from collections import defaultdict
from pathlib import Path

import sqlalchemy as sa

from storage.records.rates import MARK_BYTES, PAGE_MARKS, Tally, observed_cases, observed_rates, this_hour

_HOURS = 24
_ROW = struct.Struct("<q6d")  # the hour since 1970, and its tally
_PAGE_BYTES = PAGE_MARKS * MARK_BYTES


def copy_rates(connection: sa.Connection, data_dir: Path) -> None:
    """Sums the hosts' tallies. Their marks cannot be summed, so those of the last host to write are kept."""
    for folder in data_dir.glob("rates/*@*"):
        hours: dict[int, Tally] = defaultdict(Tally)
        marks = b""
        for path in sorted(folder.glob("*.v1"), key=lambda path: path.stat().st_mtime):
            data = path.read_bytes().ljust(_HOURS * _ROW.size, b"\0")
            marks = data[_HOURS * _ROW.size :]
            for hour, *tally in _ROW.iter_unpack(data[: _HOURS * _ROW.size]):
                if 0 <= this_hour() - hour < _HOURS:
                    hours[hour] = hours[hour].plus(Tally(*tally))
        for hour, total in hours.items():
            connection.execute(
                observed_rates.insert(), {"policy": folder.name, "hour": hour, **total._asdict()}
            )
        for page, start in enumerate(range(0, len(marks) if this_hour() in hours else 0, _PAGE_BYTES)):
            if any(part := marks[start : start + _PAGE_BYTES].ljust(_PAGE_BYTES, b"\0")):
                row = {"policy": folder.name, "page": page, "hour": this_hour(), "marks": part}
                connection.execute(observed_cases.insert(), row)
