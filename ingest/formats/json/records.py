"""Tables over parsed JSON: a list of objects, or a list of rows."""

import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import starmap
from operator import itemgetter
from typing import Any

import numpy as np

from core.arrays import Floats, Integers
from core.errors import InvalidError
from core.lazy import lazy
from ingest.formats.json.flattening import Field, flatten
from ingest.table.base import Event, Table
from ingest.table.cells import fold
from ingest.table.columns import Column, ListColumn
from ingest.table.headed import HeadedTable
from ingest.table.limits import check_depth, check_shape


def table_from_json(events: list[Any], columns: Sequence[str] | None = None) -> Table:
    """A table of objects, or of rows whose values `columns` names."""
    if not isinstance(events, list):
        raise InvalidError('The events must be a list, such as [{"bytes": 512}].', field="events")
    check_shape(len(events))
    kinds = set(map(type, events))
    if kinds == {list} or (columns and not events):
        return _table_of_rows(events, columns)
    if kinds <= {dict}:
        return ObjectTable(events)
    expected = list if type(events[0]) is list else dict
    row = next(row for row, event in enumerate(events) if type(event) is not expected)
    raise InvalidError(
        f"Row {row} is not {'a list' if expected is list else 'an object'}. "
        "Send every event as an object, or every event as a list of values.",
        field="events",
        row=row,
    )


class ObjectTable(Table):
    """A table of JSON objects. A name is looked up in the first before all of them are flattened."""

    def __init__(self, events: list[dict[str, Any]]) -> None:
        super().__init__(len(events))
        self._events = events
        self._first = events[0] if events else {}
        check_shape(fields=len(self._first))

    def find(self, name: str) -> str | None:
        value = self._first.get(name)
        if value is not None and type(value) is not dict and name == name.strip():
            return name
        return super().find(name)

    def check_lists(self) -> None:
        """Refuse now the lists that are nested too deeply, and not when their field is read."""
        for name, field in self._flattened.items():
            if list in set(map(type, field.values)):
                check_depth(field.values, name.count(".") + 1)

    @lazy
    def _flattened(self) -> dict[str, Field]:
        return flatten(self._events)

    def _list_names(self) -> Iterable[str]:
        return self._flattened

    def _read_column(self, name: str) -> Column:
        with suppress(KeyError):
            return ListColumn(list(map(itemgetter(name), self._events)))
        field = self._flattened.get(name) or self._flattened[self._spellings[fold(name)]]
        return field.column(len(self))

    def _events_at(self, rows: Integers) -> list[Event]:
        events = [self._events[row] for row in rows.tolist()]
        check_depth(events, 0)
        return events

    def _plain_numbers(self, names: Sequence[str]) -> Floats | None:
        if len(self) > 1:  # Events share their key objects, and a look-up by the same one compares no text.
            keys = {key: key for key in self._first}
            names = [keys.get(name, name) for name in names]
        return _pack_numbers(_pick(self._events, names), len(names))


class RowTable(HeadedTable):
    """A table of JSON lists, each with one value for each column."""

    def __init__(self, rows: list[list[Any]], columns: Sequence[str]) -> None:
        super().__init__(len(rows), columns)
        self._rows = rows

    def _column_at(self, position: int) -> Column:
        return ListColumn(list(map(itemgetter(position), self._rows)))

    def _plain_numbers(self, names: Sequence[str]) -> Floats | None:
        if not (positions := self._sole_positions(names)):
            return None
        width = len(self._rows[0])
        if 2 * len(positions) > width and (whole := _pack_numbers(self._rows, width)) is not None:
            return whole.take(positions, axis=1)
        return _pack_numbers(_pick(self._rows, positions), len(positions))


def _table_of_rows(rows: list[list[Any]], columns: Sequence[str] | None) -> Table:
    if not columns:
        raise InvalidError(
            "The events are lists of values with no names. Name them in `columns`, or send objects.",
            field="columns",
        )
    if set(map(len, rows)) - {len(columns)}:
        row = next(row for row, values in enumerate(rows) if len(values) != len(columns))
        raise InvalidError(
            f"Row {row} has {len(rows[row])} values for {len(columns)} columns. "
            "Give one value for each column, with null for a missing one.",
            field="events",
            row=row,
        )
    if rows and dict in map(type, rows[0]):
        return ObjectTable([dict(zip(columns, values, strict=True)) for values in rows])
    return RowTable(rows, columns)


def _pick(events: Sequence[Any], keys: Sequence[str] | Sequence[int]) -> Iterable[Sequence[Any]]:
    picked = map(itemgetter(*keys), events)
    return picked if len(keys) > 1 else zip(picked)


def _pack_numbers(rows: Iterable[Sequence[Any]], width: int) -> Floats | None:
    """Copy JSON numbers to an array without a Python step per value. None if any value is something else."""
    try:
        packed = bytearray().join(starmap(struct.Struct(f"{width}d").pack, rows))
    except (KeyError, struct.error):
        return None
    return np.ndarray((len(packed) // (8 * width), width), np.float64, packed)
