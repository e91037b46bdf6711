"""Tables whose fields are named once, by a header or a schema."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from core.arrays import Integers
from core.errors import InvalidError
from ingest.table.base import Event, Table
from ingest.table.cells import fold
from ingest.table.columns import Column
from ingest.table.limits import check_shape


class HeadedTable(Table):
    """A table with a header. Unnamed columns are left out, and repeats are one field if they agree."""

    def __init__(self, length: int, header: Sequence[str]) -> None:
        super().__init__(length)
        check_shape(length, len(header))
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(map(str.strip, header)):
            self._positions.setdefault(name, []).append(position)
        self._positions.pop("", None)

    def find(self, name: str) -> str | None:
        if (found := super().find(name)) is not None:
            return found
        # pandas calls the second copy of a column "name.1", and so do models that were trained with it.
        original = super().find(name.strip()[:-2]) if fold(name).endswith(".1") else None
        return original if original and len(self._positions[original]) > 1 else None

    @abstractmethod
    def _column_at(self, position: int) -> Column: ...

    def _list_names(self) -> Iterable[str]:
        return self._positions

    def _read_column(self, name: str) -> Column:
        first, *repeats = self._positions[name]
        column = self._column_at(first)
        for position in repeats:
            codes, labels = column.categories()
            other_codes, other_labels = self._column_at(position).categories()
            if labels != other_labels or not np.array_equal(codes, other_codes):
                raise InvalidError(
                    f"Columns {first + 1} and {position + 1} are both named {name!r} but hold different "
                    "values. Rename or remove one of them.",
                    field=name,
                )
        return column

    def _events_at(self, rows: Integers) -> list[Event]:
        columns = {}
        for name, (first, *repeats) in self._positions.items():
            columns[name] = self._values_at(first, rows)
            for copy, position in enumerate(repeats, 1):
                columns.setdefault(f"{name}.{copy}", self._values_at(position, rows))
        return objects_of(columns, len(rows))

    def _values_at(self, position: int, rows: Integers) -> list[Any]:
        return self._column_at(position).take(rows).values(None)

    def _sole_positions(self, names: Sequence[str]) -> list[int] | None:
        """Where these fields are, if each is there exactly once."""
        found = [
            self._positions.get(name) or self._positions.get(self.find(name) or "", []) for name in names
        ]
        return [positions[0] for positions in found] if set(map(len, found)) == {1} else None


def objects_of(columns: Mapping[str, Sequence[Any]], length: int) -> list[Event]:
    """One object for each row of these columns, without the values that are missing."""
    objects: list[Event] = [{} for _ in range(length)]
    for name, values in columns.items():
        for item, value in zip(objects, values, strict=True):
            if value is not None:
                item[name] = value
    return objects
