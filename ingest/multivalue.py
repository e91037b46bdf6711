"""The values of a field that may hold several for one event."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import orjson

from core.arrays import Integers, Mask
from ingest.table.base import Table
from ingest.table.cells import canonical_label, fold, is_placeholder, to_text
from ingest.table.columns import Column, TextColumn

_MAY_BE_LIST = re.compile(r"[,;|\n]|^\[")
_SEPARATOR = re.compile(r"[,;|]")
# Single words, or numbers and addresses, which may have spaces between them. "Doe, Jane" is neither.
_JOINED_ITEMS = re.compile(r"[^\s,;|]++(?:[,;|][^\s,;|]++)++|(?:(?=[a-f:]*+\d)[\da-f.:]++[,;|]?\s*+)++", re.I)


class Items(NamedTuple):
    """One entry for each value that an event has: its whole cell, and each item of a list."""

    rows: Integers
    codes: Integers  # positions in `texts` and `labels`
    guessed: Mask  # items of text that looks like a list, in a format that has no lists
    texts: list[str]  # as written
    labels: list[str]  # canonical


def items_of(table: Table, name: str) -> Items | None:
    """The field's values, or None if no event has it. A path may lead through lists of objects."""
    code_of_text: dict[str, int] = {}
    labels: list[str] = []

    def code(value: Any) -> int:
        if (text := to_text(value) or "") not in code_of_text:
            if (label := canonical_label(text)) is None:
                return -1
            code_of_text[text] = len(labels)
            labels.append(label)
        return code_of_text[text]

    entries = [np.empty((0, 3), np.int64)]
    parts = name.split(".")
    for length in range(len(parts), 0, -1):
        if not (field := table.find(".".join(parts[:length]))):
            continue
        column, path = table.column(field), [fold(part) for part in parts[length:]]
        forms = [form.distinct() for form in column.spellings()]
        positions, values = forms[0]
        for places, spellings in () if path else forms:
            whole = np.array(list(map(code, spellings)), np.int64)[places]
            entries.append(np.column_stack([np.arange(len(whole)), whole, np.zeros_like(whole)]))
        may_be_list = np.array([type(v) is str and bool(_MAY_BE_LIST.search(v)) for v in values], bool)
        listed = _list_items(column, np.flatnonzero(may_be_list[positions]), path)
        found = [(row, code(item), guessed) for row, item, guessed in listed]
        entries.append(np.array(found, np.int64).reshape(-1, 3))
    if not labels and not table.find(name):
        return None
    joined = np.concatenate(entries)
    rows, codes, guessed = joined[joined[:, 1] >= 0].T
    return Items(rows, codes, guessed > 0, list(code_of_text), labels)


def plain_values(table: Table, name: str, rows: Integers) -> list[tuple[int, Any]]:
    """These rows' values as written, each item of a list apart, without blanks and placeholders."""
    found: list[tuple[int, Any]] = []
    parts = name.split(".")
    for length in range(len(parts), 0, -1) if len(rows) else ():
        path = [fold(part) for part in parts[length:]]
        for field in table.spellings(".".join(parts[:length])):
            for row, value in zip(rows.tolist(), table.ids(field, rows), strict=True):
                if type(value) is list or (type(value) is str and value.startswith(("[{", '["'))):
                    items = _follow(_split(value) or value if type(value) is str else value, path)
                    found += [(row, item) for item in reversed(list(items))]
                elif value is not None and not path and type(value) is not dict:
                    found.append((row, value))
    blanks = {value for value in {value for _, value in found} if is_placeholder(to_text(value) or "")}
    return [(row, value) for row, value in found if value not in blanks] if blanks else found


def _list_items(column: Column, rows: Integers, path: list[str]) -> Iterator[tuple[int, Any, bool]]:
    has_no_lists = isinstance(column, TextColumn)
    for row, cell in zip(rows.tolist(), column.take(rows).cells(), strict=True):
        guessed = has_no_lists and isinstance(cell, str)
        if isinstance(items := _split(cell) if guessed else cell, list):
            yield from ((row, item, guessed) for item in _follow(items, path))


def _split(cell: str) -> Any:
    """Exports write a list as JSON, as lines (Splunk), or with separators."""
    if cell.startswith("["):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(cell)
    if "\n" in cell:
        return cell.splitlines()
    return _SEPARATOR.split(cell) if _JOINED_ITEMS.fullmatch(cell.strip()) else None


def _follow(value: Any, path: list[str]) -> Iterator[Any]:
    """The plain values at `path` below `value`, through any lists on the way."""
    pending = [(value, path)]
    while pending:
        value, path = pending.pop()
        if isinstance(value, list):
            pending += [(item, path) for item in value]
        elif isinstance(value, dict):
            keys = ((fold(key).split("."), inner) for key, inner in value.items())
            pending += [(inner, path[len(key) :]) for key, inner in keys if key == path[: len(key)]]
        elif not path:
            yield value
