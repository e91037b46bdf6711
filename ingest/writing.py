"""Results as CSV that is safe to open in a spreadsheet."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from ingest.table.cells import to_text

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")  # noqa: RUF001
_SIGNED_NUMBER = re.compile(r"[+-](?:\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)?")
# A spreadsheet set to semicolons or tabs would otherwise start a new cell, and so a formula, at one.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_PLAIN_KINDS = {int, float, bool, type(None)}


def write_csv(columns: Mapping[str, Sequence[Any] | np.ndarray]) -> bytes:
    """UTF-8 CSV with a header. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    cells = [_column_cells(values) for values in columns.values()]
    lines = [",".join(map(_cell, columns)), *map(",".join, zip(*cells, strict=True))]
    return ("\n".join(line or '""' for line in lines) + "\n").encode()


def _column_cells(column: Sequence[Any] | np.ndarray) -> list[str]:
    values = column.tolist() if isinstance(column, np.ndarray) else list(column)
    is_plain = set(map(type, values)) <= _PLAIN_KINDS and math.inf not in values and -math.inf not in values
    if values and is_plain:
        with suppress(orjson.JSONEncodeError):  # An integer of more than 64 bits.
            return orjson.dumps(values)[1:-1].decode().replace("null", "").split(",")
    return list(map(_cell, values))


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else to_text(value) or ""
    if not isinstance(value, float) and _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
