"""JSON objects one after another, each on a line or pretty-printed.

Large input is read in blocks. Arrow reads a block whose fields and types are already known. orjson reads any
other, and what it finds there is known for the next. A block that neither reads is scanned line by line.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from core.arrays import Integers
from core.errors import UnreadableError
from core.lazy import lazy
from ingest.formats.arrow import WORD_LIST, TypedTable, column_of
from ingest.formats.json.arrow_types import IrregularError, common_type, count_leaves, widen
from ingest.formats.json.damaged_logs import LogScanner
from ingest.formats.json.parsing import check_size, parse_text
from ingest.formats.json.records import table_from_json
from ingest.formats.json.unwrapping import has_envelopes, table_of_events, unwrap
from ingest.table.base import Event, Table
from ingest.table.cells import fold
from ingest.table.columns import ArrowColumn, Column, ListColumn, WordListColumn
from ingest.table.limits import MAX_CELLS, MAX_EVENTS, check_shape

# A line break cannot be inside a string, and inside an array there would be a comma.
_END_OF_OBJECT = re.compile(r"\}(?=[ \t]*+[\r\n]\s*+\{)")
_END_OF_BLOCK = re.compile(r"\}(?=[ \t]*+[\r\n]\s*+\{|\r?\n[\w<\x1e])")  # also before a relay's prefix
_FIRST_BLOCK = 2**18
_LARGEST_BLOCK = 2**23
_READ_OPTIONS = pyarrow.json.ReadOptions(block_size=2**19)
_MOST_CELLS_PER_BYTE = 4


def read_ndjson(text: str) -> Table:
    scanner = LogScanner(text)
    parts: list[Table] = []
    known = pa.null()
    events = arrow_cells = 0
    for start, stop in _blocks(text):
        part = _read_known(text, start, stop, known) if arrow_cells < MAX_CELLS else None
        if part is not None:
            arrow_cells += len(part) * count_leaves(known)
        else:
            block = text[start:stop]
            objects = _parse_objects(block) or [found for _, found in scanner.scan(start, stop)]
            if not events and has_envelopes(objects):
                return _read_envelopes(text, objects if len(block) == len(text) and scanner.is_clean else [])
            if len(block) == len(text):
                return _warned(_table_of_lone_block(objects), scanner.warnings(len(objects)))
            part = table_from_json(objects)
            with suppress(IrregularError):
                known = widen(known, objects)
        parts.append(part)
        events += len(part)
        check_shape(events)
        if start == 0 and events * len(text) > MAX_EVENTS * stop:
            check_shape(text.count("\n{"))  # At this rate there are too many, so count before reading on.
    return _warned(_Stack(parts), scanner.warnings(events))


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Blocks start small, since a file's first lines are the likeliest to bring new fields."""
    start, size = 0, _FIRST_BLOCK
    while start < len(text):
        end = _END_OF_BLOCK.search(text, start + size)
        stop = end.end() if end else len(text)
        yield start, stop
        start, size = stop, min(2 * size, _LARGEST_BLOCK)


def _read_known(text: str, start: int, stop: int, known: pa.DataType) -> Table | None:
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
        ends = _END_OF_OBJECT.finditer(self._text, self._start, self._stop)
        return [self._start, *map(re.Match.end, ends), self._stop]

    def _events_at(self, rows: Integers) -> list[Event]:
        if len(bounds := self._bounds) == len(self) + 1:  # Otherwise some events share a line.
            with suppress(UnreadableError):
                return [parse_text(self._text[bounds[row] : bounds[row + 1]]) for row in rows.tolist()]
        return super()._events_at(rows)


def _parse_objects(block: str) -> list[Any]:
    """The objects of a block that holds nothing else, or none."""
    with suppress(UnreadableError):
        objects = parse_text(f"[{_END_OF_OBJECT.sub('},', block).rstrip().removesuffix(',')}]")
        if set(map(type, objects)) == {dict}:
            return objects
    return []


def _read_envelopes(text: str, parsed: list[dict[str, Any]]) -> Table:
    """Read replies or wrapped events, all at once. `parsed` holds the objects, if they are all known."""
    if len(parsed) == 1:
        return unwrap(parsed)
    check_size(text)
    scanner = LogScanner(text)
    found = list(scanner.scan(0, len(text)))
    warnings = scanner.warnings(len(found))
    return _warned(unwrap([item for _, item in found], [line for line, _ in found]), warnings)


def _table_of_lone_block(objects: list[dict[str, Any]]) -> Table:
    """A lone object that holds nothing but a list of objects, such as {"alerts": [...]}, is not an event."""
    if len(objects) == 1 and len(objects[0]) == 1:
        (member,) = objects[0].values()
        if isinstance(member, list) and all(isinstance(item, dict) for item in member):
            return table_of_events(member)
    return table_from_json(objects)


def _warned(table: Table, warnings: list[str]) -> Table:
    table.warnings = [*warnings, *table.warnings]
    return table


class _Stack(Table):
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
