"""The ways in which logs and spreadsheets write a time, and whether a field holds one."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingest.table.cells import fold, to_number, to_text


class Epoch(NamedTuple):
    """A way to count time. Numbers from `low` to `high` are taken to be counted in it."""

    low: float
    high: float
    per_second: float
    zero: float = 0  # in seconds since 1970


SPREADSHEET_DAYS = Epoch(36_526, 54_789, 1 / 86_400, -2_209_161_600)  # 2000 to 2050
EPOCHS = (
    Epoch(6.3e17, 6.5e17, 1e7, -62_135_596_800),  # .NET's ticks
    *(Epoch(6e8 * unit, 4.2e9 * unit, unit) for unit in (1, 1e3, 1e6, 1e9)),  # Unix, 1989 to 2103
    Epoch(1.2e17, 1.6e17, 1e7, -11_644_473_600),  # Windows FILETIME
    Epoch(1.2e16, 1.6e16, 1e6, -11_644_473_600),  # Chrome
)
DIGIT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
JSON_DATE = r"\\?/date\((?P<milliseconds>-?\d+)(?:[+-]\d{4})?\)\\?/"

_ENGLISH_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?:{_ENGLISH_MONTHS}|mär|mrz|mai|okt|dez|fév|avr|jui|aoû|déc|ene|abr|ago|dic)[^\W\d]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_ZONE = r"(?: ?(?:z|[a-z]{3,5}|[+-]\d\d?(?::?\d\d)?)){0,3}(?: ?[(\[][\w /+-]+[)\]])?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:[.,:]\d+)?)?(?: ?[ap]\.? ?m\.?)?{_ZONE}"
_DATE = "|".join(
    (
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d{4}年\d\d?月\d\d?日",
        r"\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)",
        r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",
        rf"{_DAY}[-/ ]{_MONTH},?[-/ ](?:\d{{4}}|\d\d)",
        rf"(?:\d{{4}}[- ])?{_MONTH}[- ]+{_DAY}(?:,?[- ]\d{{4}})?",
    )
)
_DATE_BEFORE_CLOCK = rf"{_DATE}|\d\d/\d\d|{_DAY} {_MONTH}|\d\d?\.\d\d?\.\d\d|{DIGIT_DATE}"
_JOINT = r"(?:[t:_-]|,? +| (?:@|at|-) )"
_MOMENT = re.compile(
    rf"\[?(?:[a-z]{{2,10}}[.,]? )?(?:(?:{_DATE_BEFORE_CLOCK}){_JOINT}{_CLOCK}(?: \d{{4}})?"
    rf"|{_DATE}|{_CLOCK}(?:,? (?:[a-z]{{3}} )?(?:{_DATE}))?)\]?"
    rf"|{DIGIT_DATE}[t _-]?\d{{6}}(?:\.\d+)?(?:z|[+-]\d{{3,4}})?|{JSON_DATE}"
)
# Inside a log line fewer spellings count, since a false match would make two different alerts copies.
_LOG_MONTH = rf"(?:{_ENGLISH_MONTHS})[a-z]*"
_LOG_DATE = (
    rf"\d{{4}}[-/]\d\d[-/]\d\d|\d\d?[-/ ](?:\d\d?|{_LOG_MONTH})[-/ ]\d{{4}}"
    rf"|{_LOG_MONTH} +\d\d?(?:,? \d{{4}})?"
)
_LOG_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[ap]m)?"
TIME_IN_MESSAGE = (
    rf"(?:\b(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:{_LOG_DATE})(?:[t:]|,? +){_LOG_CLOCK}"
    rf"|(?:^|[ =\[\"]){_LOG_CLOCK}(?:$|[ \]\",])"  # not part of a MAC or IPv6 address
    r"|\b1\d{9}(?:\d{3}|\.\d+(?::\d+)?)?\b"  # Unix time, with auditd's serial number
)

_CERTAIN_NAME = re.compile(r"(?:^|[.@])(?:ts|timestamp)$", re.IGNORECASE)
_LIKELY_NAME = re.compile(
    r"(?i:time|date|epoch|seen|created|start|stamp|modified|updated|when|expires|last_?(?:logon|login|set)"
    r"|(?:\b|_)(?:ts|at|end|rt)$)|[a-z]At$"
)
_DAY_NAME = re.compile(
    r"(?i:(?:\b|_)(?:date|datetime|seen|at|timestamp|created)$|date and time|time_?(?:created|generated)"
    r"|(?:^_?|\.|(?:event|start|end|log|alert|creation)[ _]?)time$)|[a-z](?:Date|At|Seen)$"
)


def is_moment(text: str) -> bool:
    """Whether the text is a date, a time of day or both."""
    return len(text) < 100 and bool(_MOMENT.fullmatch(fold(text).replace("\u200e", "")))


def epochs_of(name: str) -> tuple[Epoch, ...]:
    """The ways in which a field of this name may count time."""
    return (*EPOCHS, SPREADSHEET_DAYS) if _DAY_NAME.search(name) else EPOCHS


def suggests_time(name: str) -> bool:
    """Whether numbers under this name could be times."""
    return any(pattern.search(name) for pattern in (_CERTAIN_NAME, _LIKELY_NAME, _DAY_NAME))


def are_timestamps(name: str, sample: Sequence[Any]) -> bool:
    """Whether these values are times. Numbers count only under a fitting name, since sizes get as large."""
    numbers = []
    for cell in sample:
        numbers.append(number := to_number(cell))
        if number is None and not is_moment(to_text(cell) or ""):
            return False
    if None in numbers:
        return True
    if _CERTAIN_NAME.search(name):
        return True
    present = [number for number in numbers if number and number > 0]
    if not present or not suggests_time(name):
        return False
    epochs = epochs_of(name)
    return all(
        any(epoch.low <= number <= epoch.high for epoch in epochs)
        or re.fullmatch(rf"{DIGIT_DATE}(?:\d{{6}})?", f"{number:.0f}")
        for number in present
    )
