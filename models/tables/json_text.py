"""JSON text to Python values."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from models.tables.limits import MAX_JSON_CONTAINERS, MAX_JSON_VALUES, nested_too_deeply
from models.tables.nesting import check_depth
from models.tables.payload import decode
from solver.errors import TooLargeError, UnreadableError

# Python and pandas write these without quotes, although JSON has no such numbers.
_NON_FINITE = re.compile("NaN|-?Infinity")
_UP_TO_NON_FINITE = re.compile(
    r'((?:"(?:[^"\\]++|\\.?)*+"?|(?!NaN|-?Infinity)[^"])*+)(NaN|-?Infinity)?', re.S
)


def parse_json(data: bytes) -> Any:
    """Parse a JSON document. The nesting of its events is checked later, as their fields are read."""
    document = parse_text(decode(data))
    if isinstance(document, dict):
        check_depth(value for key, value in document.items() if key != "events")
    return document


def parse_text(text: str, lines_above: Callable[[], int] = int) -> Any:
    """`lines_above` says where the text starts, if it is a part of a file. Only an error calls it."""
    _check_size(text)
    try:
        return _loads(text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise nested_too_deeply() from None
        if "memory" in error.msg:
            raise _too_large() from None
        raise UnreadableError(
            f"The JSON is not valid at line {lines_above() + error.lineno}, column {error.colno}: "
            f"{error.msg}. Correct it there, and check that the input was not cut short."
        ) from None


def _loads(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if not _NON_FINITE.match(text, error.pos):
            raise
    return orjson.loads(_UP_TO_NON_FINITE.sub(_quote_non_finite, text))


def _quote_non_finite(match: re.Match[str]) -> str:
    return f'{match[1]}"{match[2]}"' if match[2] else match[1]


def _check_size(text: str) -> None:
    """Two bytes of JSON can become a hundred in memory, so count what it holds before it is parsed."""
    if len(text) > 2 * MAX_JSON_CONTAINERS and text.count("{") + text.count("[") > MAX_JSON_CONTAINERS:
        raise _too_large()
    if len(text) > 2 * MAX_JSON_VALUES and text.count(",") > MAX_JSON_VALUES:
        raise _too_large()


def _too_large() -> TooLargeError:
    return TooLargeError("The JSON is too large to parse. Send smaller batches, or NDJSON, CSV or Parquet.")
