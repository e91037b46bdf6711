"""Events as named fields, the same whichever format they came in."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from core.arrays import Floats, Integers
from core.errors import InvalidError
from core.lazy import lazy
from core.threads import for_each
from ingest.table.cells import fold, to_text
from ingest.table.columns import Codes, Column, NotANumberError
from ingest.table.limits import check_shape
from ingest.table.time_spellings import are_timestamps, suggests_time

Event = dict[str, Any]
Rows = Sequence[int] | Integers

_TIMESTAMP_SAMPLE = 64
LONG_COLUMN = 5000  # rows. A shorter one spends most of its time in Python, where threads do not help.
_BETWEEN_WORDS = re.compile(r"[ _-]+")


class Table(ABC):
    """A batch of events. A field is converted only when asked for, so extra fields cost next to nothing.

    Every method takes a name in any letter case and padding, and raises `InvalidError` for an absent field.
    """

    warnings: Sequence[str] = ()  # what the reader left out or repaired, for the reply
    unreadable: Sequence[str] = ()  # from a lenient read, each record that gave no event

    def __init__(self, length: int) -> None:
        self._length = length
        self._columns: dict[str, Column] = {}

    def __len__(self) -> int:
        return self._length

    @lazy
    def fields(self) -> dict[str, None]:
        """The names of all fields as an ordered set, for a caller that will not read every one."""
        return dict.fromkeys(self._list_names())

    @property
    def names(self) -> list[str]:
        """Every field, trimmed, with nested ones named by dotted paths. Refuses a table of too many cells."""
        check_shape(len(self), len(self.fields))
        return list(self.fields)

    def find(self, name: str) -> str | None:
        """The table's own spelling of the field, or None if no event has it."""
        if name in self.fields:
            return name
        return self._spellings.get(fold(name)) or self._worded.get(_as_words(name))

    def spellings(self, name: str) -> list[str]:
        """Every name under which the table has the field."""
        return [found] if (found := self.find(name)) else []

    def is_numeric(self, name: str) -> bool:
        """Whether every value is a number or missing. True and false count as 1 and 0."""
        return self.column(name).is_numeric

    def is_timestamp(self, name: str) -> bool:
        column = self.column(name)
        if column.is_numeric and not suggests_time(name.strip()):
            return False
        sample = column.take(np.arange(0, len(self), len(self) // _TIMESTAMP_SAMPLE + 1)).cells()
        if not any(sample):
            sample = column.distinct()[1][:_TIMESTAMP_SAMPLE]
        return are_timestamps(name.strip(), sample)

    def numbers(self, names: Sequence[str]) -> Floats:
        """A new (events, names) array, with NaN for missing values and infinities kept."""
        check_shape(len(self), len(names))
        if names and len(self) and (plain := self._plain_numbers(names)) is not None:
            return plain
        block = np.empty((len(self), len(names)), order="F")

        def fill(position: int) -> None:
            block[:, position] = self._numbers_of(names[position])

        if len(self) < LONG_COLUMN:
            for position in range(len(names)):
                fill(position)
        else:
            for_each(fill, range(len(names)))
        return block

    def categories(self, name: str) -> tuple[Codes, list[str]]:
        """Each event's position among the sorted canonical labels, or −1 where missing, and those labels."""
        return self.column(name).categories()

    def strings(self, name: str) -> list[str | None]:
        return self.column(name).strings()

    def values(self, name: str, rows: Rows | None = None) -> list[Any]:
        """The values as the user wrote them, ready for JSON."""
        return self.column(name).values(None if rows is None else _positions(rows))

    def ids(self, name: str, rows: Rows) -> list[Any]:
        """As `values`, but text stays text unless it is all whole numbers: the id 17.10 is not 17.1."""
        return self.column(name).ids(_positions(rows))

    def events(self, rows: Rows) -> list[Event]:
        """These whole events as the user sent them, ready for JSON. They may be shared: do not change them.

        JSON and Parquet keep their nested objects. A row of CSV or Zeek is flat, without its missing cells.
        """
        return self._events_at(_positions(rows))

    def take(self, rows: Rows) -> "Table":
        """Just these events. Errors still name the row that the user sent."""
        return _Selection(self, _positions(rows))

    def column(self, name: str) -> Column:
        # Views take an empty name for none, but JSON allows it. `find` may be spared listing the fields.
        if (found := name if not name and name in self.fields else self.find(name)) is None:
            raise self._absent(name)
        if found not in self._columns:
            self._columns[found] = self._read_column(found)
        return self._columns[found]

    def bad_value(self, name: str, row: int, explanation: str) -> InvalidError:
        """The error for one value. It names the row that the user sent."""
        (text,) = self.column(name).take(np.array([row])).strings()
        row = self._source_row(row)
        message = f"Field {name!r} has {(text or '')[:60]!r} in row {row}, {explanation}"
        return InvalidError(message, field=name, row=row)

    @abstractmethod
    def _list_names(self) -> Iterable[str]: ...

    @abstractmethod
    def _read_column(self, name: str) -> Column: ...

    @abstractmethod
    def _events_at(self, rows: Integers) -> list[Event]: ...

    def _plain_numbers(self, names: Sequence[str]) -> Floats | None:
        """A short cut for `numbers` that may give up, with None, on anything but plain numbers."""
        return None

    def _source_row(self, row: int) -> int:
        return row

    @lazy
    def _spellings(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self.fields)}

    @lazy
    def _worded(self) -> dict[str, str]:
        """Names that a person or a portal wrote with spaces, such as "URL length" for url_length."""
        return {_as_words(name): name for name in reversed(self.fields) if " " in name}

    def _numbers_of(self, name: str) -> Floats:
        try:
            return self.column(name).numbers()
        except NotANumberError as error:
            row = self._source_row(error.row)
            raise InvalidError(
                f"Field {name!r} must be a number, but row {row} has {(to_text(error.value) or '')[:60]!r}. "
                "Write a number such as 1234.5, or leave it empty.",
                field=name,
                row=row,
            ) from None

    def _absent(self, name: str) -> InvalidError:
        if similar := get_close_matches(fold(name)[:100], self._spellings, n=1, cutoff=0.75):
            hint = f"Did you mean {self._spellings[similar[0]]!r}?"
        else:
            shown = ", ".join(repr(known[:60]) for known in list(self.fields)[:12]) or "none"
            hint = f"Add it, or use one of their fields: {shown}{' and more' * (len(self.fields) > 12)}."
        return InvalidError(f"The events have no field {name!r}. {hint}", field=name)


class View(Table):
    """A table that passes everything on to another. A subclass overrides what it shows differently."""

    def __init__(self, base: Table) -> None:
        super().__init__(len(base))
        self._base = base
        self.warnings, self.unreadable = base.warnings, base.unreadable

    def find(self, name: str) -> str | None:
        return self._base.find(name)

    def _list_names(self) -> Iterable[str]:
        return self._base.fields

    def _read_column(self, name: str) -> Column:
        return self._base.column(name)

    def _events_at(self, rows: Integers) -> list[Event]:
        return self._base.events(rows)

    def _source_row(self, row: int) -> int:
        return self._base._source_row(row)


class _Selection(View):
    def __init__(self, base: Table, rows: Integers) -> None:
        super().__init__(base)
        self._length = len(rows)
        self._rows = rows

    def _read_column(self, name: str) -> Column:
        return self._base.column(name).take(self._rows)

    def _events_at(self, rows: Integers) -> list[Event]:
        return self._base.events(self._rows[rows])

    def _source_row(self, row: int) -> int:
        return super()._source_row(int(self._rows[row]))


def _as_words(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", fold(name).removesuffix(" [utc]"))  # Sentinel adds that to its times.


def _positions(rows: Rows) -> Integers:
    positions = np.asarray(rows)
    return np.flatnonzero(positions) if positions.dtype == bool else positions.astype(np.intp, copy=False)
