"""JSON text to Python values."""

import re
from typing import Any

import orjson

from models.tables.limits import nested_too_deeply
from models.tables.nesting import check_depth
from models.tables.payload import decode
from solver.errors import SpotcheckError, TooLargeError, UnreadableError

# Python and pandas write these without quotes, although JSON has no such numbers.
_NON_FINITE = ("NaN", "Infinity", "-Infinity")
_UP_TO_NON_FINITE = re.compile(
    r'((?:"(?:[^"\\]++|\\.?)*+"?|(?!NaN|-?Infinity)[^"])*+)(NaN|-?Infinity)?', re.S
)


def parse_json(data: bytes) -> Any:
    """Parse a JSON document. The nesting of its events is checked later, as their fields are read."""
    try:
        document = loads(decode(data))
    except orjson.JSONDecodeError as error:
        raise explain(error) from None
    if isinstance(document, dict):
        check_depth(value for key, value in document.items() if key != "events")
    return document


def loads(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if not text.startswith(_NON_FINITE, error.pos) and not text.startswith("-Infinity", error.pos - 1):
            raise
    return orjson.loads(_UP_TO_NON_FINITE.sub(_quote_non_finite, text))


def explain(error: orjson.JSONDecodeError, lines_before: int = 0) -> SpotcheckError:
    if "depth" in error.msg or "recursion" in error.msg:
        return nested_too_deeply()
    if "memory" in error.msg:
        return TooLargeError("The JSON is too large to parse. Send it as NDJSON, CSV or Parquet.")
    return UnreadableError(
        f"The JSON is not valid at line {lines_before + error.lineno}, column {error.colno}: {error.msg}. "
        "Correct it there, and check that the input was not cut short."
    )


def _quote_non_finite(match: re.Match[str]) -> str:
    return f'{match[1]}"{match[2]}"' if match[2] else match[1]
