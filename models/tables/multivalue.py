"""The values of a field that may hold several for one event."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import orjson

from models.tables.cells import canonical_label, fold
from models.tables.columns import TextColumn
from models.tables.table import Table
from solver.arrays import Integers, Mask

_MAY_BE_LIST = re.compile(r"[,;|\n]|^\[")
_NUMBERS_OR_ADDRESSES = re.compile(r"[\d.:a-f/]*+(?:\s*+[,;|]\s*+[\d.:a-f/]++)++", re.IGNORECASE)


class Items(NamedTuple):
    """One entry for each value that an event has: its whole cell first, then each item of a list."""

    rows: Integers
    codes: Integers  # positions in `labels`
    labels: list[str]  # canonical
    guessed: Mask  # items of text that only looks like a list, in a format that has no lists


def items_of(table: Table, name: str) -> Items | None:
    """The field's values, or None if no event has it. A path may lead through lists of objects."""
    if table.find(name):
        codes, labels = table.categories(name)
        path: list[str] = []
        field = name
    elif split := _list_and_path(table, name):
        field, path = split
        codes, labels = table.categories(field)
    else:
        return None

    listed = np.flatnonzero(np.array([*(bool(_MAY_BE_LIST.search(label)) for label in labels), False])[codes])
    column = table.column(field)
    untyped = isinstance(column, TextColumn)
    position = {} if path else {label: code for code, label in enumerate(labels)}
    entries = [
        (row, position.setdefault(label, len(position)), isinstance(cell, str))
        for row, cell in zip(listed.tolist(), column.take(listed).cells(), strict=True)
        if isinstance(items := _split(cell) if untyped and isinstance(cell, str) else cell, list)
        for item in _follow(items, path)
        if (label := canonical_label(item)) is not None
    ]
    if path and not entries:
        return None
    whole = np.empty(0, np.int64) if path else np.flatnonzero(codes >= 0)
    rows, item_codes, guessed = np.array(entries, np.int64).reshape(-1, 3).T
    return Items(
        np.concatenate([whole, rows]),
        np.concatenate([codes[whole], item_codes]),
        list(position),
        np.concatenate([np.zeros(len(whole), bool), guessed > 0]),
    )


def _list_and_path(table: Table, name: str) -> tuple[str, list[str]] | None:
    parts = fold(name).split(".")
    for length in range(len(parts) - 1, 0, -1):
        if field := table.find(".".join(parts[:length])):
            return field, parts[length:]
    return None


def _split(cell: str) -> Any:
    """Exports write a list as JSON, as lines (Splunk), or as numbers or addresses with separators."""
    if cell.startswith("["):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(cell)
    if "\n" in cell:
        return cell.splitlines()
    return re.split(r"[,;|]", cell) if _NUMBERS_OR_ADDRESSES.fullmatch(cell.strip()) else None


def _follow(value: Any, path: list[str]) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _follow(item, path)
    elif not isinstance(value, dict):
        if not path:
            yield value
    else:
        for key, inner in value.items():
            parts = fold(key).split(".")
            if parts == path[: len(parts)]:
                yield from _follow(inner, path[len(parts) :])
