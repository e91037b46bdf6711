"""Blocks of NDJSON that Arrow reads, and the table that joins them with the others."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.json

from core.arrays import Integers
from core.errors import UnreadableError
from core.lazy import lazy
from ingest.formats.arrow import WORD_LIST, TypedTable, column_of
from ingest.formats.json.arrow_types import IrregularError, common_type, count_leaves, widen
from ingest.formats.json.parsing import parse_text
from ingest.table.base import Event, Table
from ingest.table.cells import fold
from ingest.table.columns import ArrowColumn, Column, ListColumn, WordListColumn
from ingest.table.limits import check_shape

# A line break cannot be inside a string, and inside an array there would be a comma.
END_OF_OBJECT = re.compile(r"\}(?=[ \t]*+[\r\n]\s*+\{)")
_READ_OPTIONS = pyarrow.json.ReadOptions(block_size=2**19)
_MOST_CELLS_PER_BYTE = 4


def read_block(text: str, start: int, stop: int, known: pa.DataType) -> Table | None:
    """The events between these positions, or None unless they all fit the `known` type."""
    block = text[start:stop]
    # Arrow stores a cell for every known field of every event, however few of them the event has.
    if not known.num_fields or block.count("{") * count_leaves(known) > _MOST_CELLS_PER_BYTE * len(block):
        return None
    options = pyarrow.json.ParseOptions(explicit_schema=pa.schema(known), unexpected_field_behavior="error")
    with suppress(pa.ArrowException):
        table = pyarrow.json.read_json(pa.py_buffer(block.encode()), _READ_OPTIONS, options)
        return _ArrowBlock(table, text, start, stop)
    return None


class _ArrowBlock(TypedTable):
    """A block that Arrow has read. Whole events are parsed again, since Arrow loses nulls and key order."""

    def __init__(self, table: pa.Table, text: str, start: int, stop: int) -> None:
        super().__init__(table)
        self._text, self._start, self._stop = text, start, stop

    @lazy
    def _bounds(self) -> list[int]:
        ends = END_OF_OBJECT.finditer(self._text, self._start, self._stop)
        return [self._start, *map(re.Match.end, ends), self._stop]

    def _events_at(self, rows: Integers) -> list[Event]:
        if len(bounds := self._bounds) == len(self) + 1:  # Otherwise some events share a line.
            objects = ",".join(self._text[bounds[row] : bounds[row + 1]] for row in rows.tolist())
            with suppress(UnreadableError):
                return parse_text(f"[{objects}]")
        return super()._events_at(rows)


class StackedTable(Table):
    """Tables one below another."""

    def __init__(self, parts: list[Table]) -> None:
        super().__init__(sum(map(len, parts)))
        self._parts = parts

    def _list_names(self) -> Iterable[str]:
        names: dict[str, None] = {}
        seen: set[str] = set()
        for part in self._parts:
            # A second spelling is a field of its own only where one part has both.
            first = {fold(name): name for name in reversed(part.fields)}
            names |= {
                name: None for name in part.fields if fold(name) not in seen or first[fold(name)] != name
            }
            seen |= first.keys()
            check_shape(fields=len(names))
        return names

    def _read_column(self, name: str) -> Column:
        pieces = [
            part.column(name) if part.find(name) else ArrowColumn(pa.chunked_array([pa.nulls(len(part))]))
            for part in self._parts
        ]
        with suppress(IrregularError, pa.ArrowInvalid, OverflowError):
            arrays = list(map(_to_arrow, pieces))
            kind = common_type({array.type for array in arrays if array.null_count < len(array)})
            kind = pa.string() if pa.types.is_null(kind) else kind
            return column_of(pa.chunked_array([c for array in arrays for c in array.cast(kind).chunks], kind))
        return ListColumn([cell for piece in pieces for cell in piece.cells()])

    def _events_at(self, rows: Integers) -> list[Event]:
        starts = [0, *accumulate(map(len, self._parts))]
        owners = np.searchsorted(starts, rows, side="right") - 1
        events = np.empty(len(rows), object)
        for owner in np.unique(owners).tolist():
            events[owners == owner] = self._parts[owner].events(rows[owners == owner] - starts[owner])
        return events.tolist()


def _to_arrow(column: Column) -> pa.ChunkedArray:
    if isinstance(column, ArrowColumn | WordListColumn):
        return column.data
    kind = widen(pa.null(), column.cells())
    if pa.types.is_nested(kind) and kind != WORD_LIST:
        raise IrregularError
    return pa.chunked_array([column.cells()], kind)
