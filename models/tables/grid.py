"""Splits the text below a header into columns of strings."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from operator import contains

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from models.tables.columns import all_match
from models.tables.layout import Layout, is_remark, lines_of
from models.tables.limits import MAX_CELLS, MAX_EVENTS, MAX_LINES, check_shape, row_too_long
from models.tables.payload import Decoded
from solver.errors import TooLargeError, UnreadableError

# Arrow's reader takes several microseconds to set up each column, which is longer than Python needs for this.
_SMALL_TEXT = 8_000
_BATCH_CELLS = 200_000
_SCAN_BYTES = 2**18


class QuotingError(UnreadableError):
    """A cell opens with a quote but is not a quoted cell."""


class Grid:
    """All cells in one array, a column after another, or as Arrow's reader gives them."""

    def __init__(self, length: int, cells: pa.Array | pa.Table) -> None:
        self.length = length
        self._cells = cells

    def column(self, position: int) -> pa.ChunkedArray:
        if isinstance(self._cells, pa.Table):
            return self._cells.column(position)
        return pa.chunked_array([self._cells.slice(position * self.length, self.length)])

    def stacked(self, positions: Sequence[int]) -> pa.Array | pa.ChunkedArray:
        """These columns end to end."""
        if isinstance(self._cells, pa.Table):
            chunks = chain.from_iterable(self._cells.column(position).chunks for position in positions)
            return pa.chunked_array(chunks, pa.string())
        return self._cells.take(np.add.outer(np.multiply(positions, self.length), range(self.length)).ravel())


def read_grid(source: Decoded, layout: Layout) -> Grid:
    """Rows that are empty or repeat the header are left out."""
    text = source.text
    start = sum(map(len, islice(lines_of(text), layout.lines_above)))
    layout = layout._replace(quoted=layout.quoted and text.find('"', start) >= 0)
    if len(text) - start < _SMALL_TEXT:
        rows = list(_tidy_rows(text, start, layout))
        return Grid(len(rows), pa.array(list(chain.from_iterable(zip(*rows, strict=True))), pa.string()))
    data = pa.py_buffer(source.utf8).slice(len(text[:start].encode()))
    lines = _count(data, "\n") or _count(data, "\r")
    _check_size(data, lines, layout)
    table = _read_regular(data, lines, layout)
    if table is None:
        table = _read_irregular(text, start, layout)
    return Grid(table.num_rows, table)


def _count(data: pa.Buffer, character: str) -> int:
    """Several times as quick as `bytes.count`."""
    raw = np.frombuffer(data, np.uint8)
    steps = range(0, len(raw), _SCAN_BYTES)
    return int(sum(np.count_nonzero(raw[at : at + _SCAN_BYTES] == ord(character)) for at in steps))


def _check_size(data: pa.Buffer, lines: int, layout: Layout) -> None:
    width = len(layout.header)
    if lines > MAX_LINES:
        raise TooLargeError(f"The input has more than {MAX_LINES:,} lines. Send it in smaller batches.")
    if lines > MAX_EVENTS or lines * width > MAX_CELLS:
        # Some lines may be blank or inside a cell, so count again by the separators.
        check_shape(min(lines, _count(data, layout.separator) // (width - 1)) if width > 1 else lines, width)


def _read_regular(data: pa.Buffer, lines: int, layout: Layout) -> pa.Table | None:
    """Read with Arrow, or return None if a row has another width or quotes that Arrow would misread."""
    names = list(map(str, range(len(layout.header))))
    try:
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, 2**12 * len(names))),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, quote_char=layout.quoted and '"', newlines_in_values=layout.quoted
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if layout.quoted and _has_doubtful_quotes(data, lines - table.num_rows, layout.separator):
        is_sound = _quotes_pair_up(data, layout.separator) or _is_well_quoted(data, layout.separator)
        return _without_filler(table, layout.header) if is_sound else None
    return _without_filler(table, layout.header)


def _has_doubtful_quotes(data: pa.Buffer, spare_lines: int, separator: str) -> bool:
    """The full check takes as long as the read. It is needless if each line gave one row, quoted as usual."""
    head, tail = data[:_SCAN_BYTES].to_pybytes(), data[-_SCAN_BYTES:].to_pybytes()
    last_line = tail.rstrip().rpartition(b"\n")[2]
    return (
        spare_lines + (not tail.endswith((b"\n", b"\r"))) != 0
        or last_line.count(b'"') % 2 == 1
        or separator == "\t"
        or f'{separator} "'.encode() in head
    )


def _quotes_pair_up(data: pa.Buffer, separator: str) -> bool:
    """Whether quotes open and close cells in turn, as programs write them. It looks only beside quotes."""
    raw, seen = np.frombuffer(data, np.uint8), 0
    may_border = np.isin(np.arange(256), list(f'"{separator}\r\n'.encode()))
    for at in range(0, len(raw), _SCAN_BYTES):
        quotes = at + np.flatnonzero(raw[at : at + _SCAN_BYTES] == ord('"'))
        outside = np.concatenate((quotes[seen % 2 :: 2] - 1, quotes[1 - seen % 2 :: 2] + 1))
        if not may_border[raw.take(outside, mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _is_well_quoted(data: pa.Buffer, separator: str) -> bool:
    """Arrow lets a quote that is never closed swallow the following rows without a word."""
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {separator}\r\n][^{separator}\r\n]*)?)'
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, pa.py_buffer(np.array([0, data.size])), data])
    return all_match(whole, rf"^{cell}(?:[{separator}\r\n]{cell})*$")


def _fillers(header: list[str]) -> list[list[str]]:
    """What each cell holds in a row that is no event: nothing, a dash, or its name in joined files."""
    return [["", "-", name.strip()] for name in header] if len(header) > 1 else [[""]]


def _without_filler(table: pa.Table, header: list[str]) -> pa.Table:
    suspects = np.arange(table.num_rows)
    for position, filler in enumerate(_fillers(header)):
        column = table.column(position).take(suspects) if position else table.column(0)
        suspects = suspects[pc.is_in(pc.ascii_trim_whitespace(column), pa.array(filler)).to_numpy()]
        if not len(suspects):
            return table
    keep = np.ones(table.num_rows, bool)
    keep[suspects] = False
    return table.filter(keep)


def _read_irregular(text: str, start: int, layout: Layout) -> pa.Table:
    rows = _tidy_rows(text, start, layout)
    chunks: list[list[pa.Array]] = [[] for _ in layout.header]
    length = 0
    while batch := list(islice(rows, _BATCH_CELLS // len(chunks))):
        length += len(batch)
        check_shape(length, len(chunks))
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return pa.table({str(at): pa.chunked_array(column, pa.string()) for at, column in enumerate(chunks)})


def _tidy_rows(text: str, start: int, layout: Layout) -> Iterator[list[str]]:
    width = len(layout.header)
    fillers = _fillers(layout.header)
    named = len(list(dropwhile(lambda name: not name.strip(), reversed(layout.header))))
    for line, cells in _split_rows(text, start, layout):
        if not "".join(cells[width:]).strip() and all(map(contains, fillers, map(str.strip, cells))):
            continue
        if len(cells) == width:
            yield cells
        elif len(cells) >= named and not "".join(cells[width:]).strip():
            yield cells[:width] + [""] * (width - len(cells))
        elif not is_remark(cells):
            raise UnreadableError(
                f"Line {line} has {len(cells)} cells, but the header on line {layout.lines_above} has "
                f"{width}. Give every row one cell for each column, and quote any that holds "
                f"{layout.separator!r}."
            )


def _split_rows(text: str, start: int, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line."""
    reader = csv.reader(
        lines_of(text, start),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        skipinitialspace=layout.quoted and f'{layout.separator} "' in text,
        strict=True,
    )
    line = layout.lines_above + 1
    try:
        for cells in reader:
            yield line, cells
            line = layout.lines_above + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise row_too_long() from None
        raise QuotingError(
            f"The row on line {line} has a quoted cell that does not end where the cell does. "
            'Close the quote just before the separator, and write a quote inside a cell as "".'
        ) from None
