"""Tells whether a field says when an event happened."""

import re
from collections.abc import Sequence
from typing import Any

from models.tables.cells import to_number, to_text

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|[a-z]{3,4}|[+-]\d\d(?::?\d\d)?)){0,2}"
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)",
    r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",
    rf"\d\d?[-/ ]{_MONTH}[-/ ](?:\d{{4}}|\d\d)",
    rf"{_MONTH} +\d\d?(?:,? \d{{4}})?",
)
_MOMENT = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATES)})(?:(?:[t:_-]|,? +| @ ){_CLOCK}(?: \d{{4}})?)?|{_CLOCK}",
    re.IGNORECASE,
)
_CERTAIN_NAME = re.compile(r"(?:^|[.@])(?:ts|timestamp)$", re.IGNORECASE)
_LIKELY_NAME = re.compile(r"time|date|epoch|seen|created|start|(?:\b|_)(?:ts|at|end)$", re.IGNORECASE)
_DAY_NAME = re.compile(r"(?:\b|_)(?:date|datetime|seen|at)$", re.IGNORECASE)
_SPREADSHEET_DAYS = (36_526, 54_789)  # 2000 to 2050
_EPOCH_SECONDS = (6e8, 4.2e9)  # 1989 to 2103
_EPOCH_UNITS = (1, 1e3, 1e6, 1e9)


def are_timestamps(name: str, sample: Sequence[Any]) -> bool:
    """Dates and times count under any name. Numbers need a name that agrees, since sizes get as large."""
    numbers = list(map(to_number, sample))
    if None in numbers:
        texts = (to_text(cell) or "" for cell, number in zip(sample, numbers, strict=True) if number is None)
        return all(_MOMENT.fullmatch(text.strip()) for text in texts)
    if _CERTAIN_NAME.search(name):
        return True
    present = [number for number in numbers if number and number > 0]
    if not present or not _LIKELY_NAME.search(name):
        return False
    if (
        _DAY_NAME.search(name)
        and _SPREADSHEET_DAYS[0] <= min(present) <= max(present) <= _SPREADSHEET_DAYS[1]
    ):
        return True
    first, last = _EPOCH_SECONDS
    return any(first * unit <= min(present) and max(present) <= last * unit for unit in _EPOCH_UNITS)
