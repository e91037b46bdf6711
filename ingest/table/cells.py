"""What one value means as a number, a category or text, whichever format it came from."""

import math
import re
import unicodedata
from typing import Any

import orjson

from ingest.table.limits import nested_too_deeply

MISSING_LABELS = frozenset({"", "null", "nan"})
# Among numbers these can only mean "no value". Among categories, "none" or "NA" may be a real one.
MISSING_NUMBERS = MISSING_LABELS | {"-", "?", "na", "n/a", "none", "\\n", "#n/a", "#div/0!"}

_PLACEHOLDERS = MISSING_NUMBERS | {"--", "unknown", "(empty)", "(null)", "(none)", "<na>", "undefined"}

_PADDING = " \t\r\n\v\f\0\u200b\ufeff"
_NUMBER_WORDS = dict.fromkeys(MISSING_NUMBERS, math.nan) | {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?|inf|infinity|nan)")
_WHOLE_NUMBER = re.compile(r"([+-]?)([0-9]++)(?:\.0*+)?")


def to_number(value: Any) -> float | None:
    """The value as a float, NaN if it is missing, and None if it is no number."""
    if isinstance(value, str):
        text = fold(value)
        return float(text) if _NUMBER.fullmatch(text) else _NUMBER_WORDS.get(text)
    if value is None:
        return math.nan
    return float(value) if isinstance(value, int | float) else to_number(to_text(value))


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(fold(text)))


def is_placeholder(text: str) -> bool:
    """Whether the text only says that there is no value, where a name or an id should be."""
    return fold(text) in _PLACEHOLDERS


def to_text(value: Any) -> str | None:
    """The value as text, or None if it is missing. Lists are joined by commas, as Zeek writes them."""
    if value is None or isinstance(value, str):
        return value if value and not value.isspace() else None
    if type(value) is int:
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else float(value))
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ",".join(to_text(item) or "" for item in value) or None
    if isinstance(value, list | dict):
        try:
            return orjson.dumps(value, default=str, option=orjson.OPT_SORT_KEYS).decode()
        except orjson.JSONEncodeError:
            raise nested_too_deeply() from None
    return str(value)


def canonical_label(value: Any) -> str | None:
    """One spelling for each category: 80, "80", " 80 " and 80.0 agree, and so do "TCP" and "tcp"."""
    text = fold(to_text(value) or "")
    if text in MISSING_LABELS:
        return None
    if not _NUMBER.fullmatch(text):
        return text.replace("\r\n", "\n")
    if whole := _WHOLE_NUMBER.fullmatch(text):  # Not through a float, which would merge long ids.
        digits = whole[2].lstrip("0")
        return whole[1].strip("+") + digits if digits else "0"
    number = float(text)
    if "e" in text and not 1e-300 < abs(number) < 2**53 and "." not in text and "+" not in text:
        return text  # A hexadecimal id, such as 12e45678.
    return to_text(number)


def json_ready(value: Any) -> Any:
    """The value itself, unless JSON has no way to write it."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def fold(text: str) -> str:
    """The text in lower case, trimmed and in Unicode's NFKC form, for comparing names and values."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return text.strip(_PADDING).lower()
