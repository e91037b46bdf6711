"""Splits the text below a header into columns of strings."""

from collections.abc import Sequence
from itertools import chain, groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core.arrays import Integers
from core.errors import TooLargeError
from ingest.formats.delimited.layout import Layout, lines_of
from ingest.formats.delimited.rows import EMPTY_CELLS, RowReader, is_word
from ingest.formats.left_out import NO_EVENT, REPEATED_HEADER, LeftOut
from ingest.payload import Decoded
from ingest.table.cells import fold
from ingest.table.columns import all_match
from ingest.table.limits import MAX_CELLS, MAX_EVENTS, MAX_LINES, MAX_ROW_LENGTH, check_shape

# Arrow's reader takes several microseconds to set up each column, which is longer than Python needs for this.
_SMALL_TEXT = 8_000
_BATCH_CELLS = 200_000
_SMALLEST_BLOCK = 2**17
_BLOCK_SIZES_TRIED = 1000
_SCAN_BYTES = 2**18


class Grid:
    """Columns of strings under a header: an Arrow table, or one array that holds them end to end."""

    def __init__(self, header: list[str], cells: pa.Array | pa.Table, lines: Sequence[int] | None) -> None:
        self.header = header
        self.length = len(cells) if isinstance(cells, pa.Table) else len(cells) // len(header)
        self.lines = lines  # where each row starts, if that is known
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


def read_grid(source: Decoded, layout: Layout, left_out: LeftOut, lines_before: int = 0) -> Grid:
    """The events below the header. `lines_before` counts the file's lines that come before `source`."""
    text = source.text
    start = sum(map(len, islice(lines_of(text), layout.lines_above)))
    first_line = lines_before + layout.lines_above + 1
    layout = layout._replace(quoted=layout.quoted and text.find('"', start) >= 0)
    reader = RowReader(text, layout, left_out)
    if len(text) - start < _SMALL_TEXT:
        return _read_by_row(reader, start, first_line)
    data = pa.py_buffer(source.utf8).slice(len(text[:start].encode()))
    lines = _count(data, "\n") or _count(data, "\r")
    _check_size(data, lines, layout)
    if grid := _read_with_arrow(data, lines, layout, first_line, left_out):
        return grid
    # In a log that is still being written only the last line is irregular.
    last = text.rfind("\n", start, len(text.rstrip())) + 1
    whole, lines = data[: len(data) - len(text[last:].encode())], lines - text.count("\n", last)
    if last and (grid := _read_with_arrow(whole, lines, layout, first_line, left_out)):
        return join_grids([grid, _read_by_row(reader, last, first_line + lines)])
    return _read_by_row(reader, start, first_line)


def join_grids(grids: Sequence[Grid]) -> Grid:
    """One grid below another, with columns matched by name. A column is empty where its grid lacks it."""
    if len(grids) == 1:
        return grids[0]
    parts: dict[tuple[str, int], list[tuple[int, pa.ChunkedArray]]] = {}
    header, length = [], 0
    for grid in grids:
        copies: dict[str, int] = {}
        for position, name in enumerate(grid.header):
            copy = copies[fold(name)] = copies.get(fold(name), 0) + 1
            if (fold(name), copy) not in parts:
                header.append(name)
            parts.setdefault((fold(name), copy), []).append((length, grid.column(position)))
        length += grid.length
        check_shape(length, len(header))
    empty, columns = pa.repeat("", length), []
    for column in parts.values():
        chunks, filled = [], 0
        for first, part in column:
            chunks += [empty[filled:first], *part.chunks]
            filled = first + len(part)
        columns.append(pa.chunked_array(filter(len, [*chunks, empty[filled:]]), pa.string()))
    known = [grid.lines for grid in grids if grid.lines is not None]
    lines = list(chain.from_iterable(known)) if len(known) == len(grids) else None
    return Grid(header, pa.table(columns, header), lines)


def _read_by_row(reader: RowReader, start: int, first_line: int) -> Grid:
    grids, length = [], 0
    for header, rows in groupby(reader.rows(start, first_line), lambda _: reader.header):
        while batch := list(islice(rows, _BATCH_CELLS // len(header))):
            length += len(batch)
            check_shape(length, len(header))
            lines, cells = zip(*batch, strict=True)
            by_column = list(chain.from_iterable(zip(*cells, strict=True)))
            grids.append(Grid(header, pa.array(by_column, pa.string()), lines))
    return join_grids(grids or [Grid(reader.header, pa.array([], pa.string()), ())])


def _count(data: pa.Buffer, character: str) -> int:
    """How often the character occurs. NumPy counts several times as quickly as `bytes.count`."""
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


def _read_with_arrow(
    data: pa.Buffer, lines: int, layout: Layout, first_line: int, left_out: LeftOut
) -> Grid | None:
    """Read with Arrow, or return None if a row has another width or quotes that Arrow would misread."""
    names = list(map(str, range(len(layout.header))))
    try:
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(column_names=names, block_size=_block_size(data, lines, layout)),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, quote_char=layout.quoted and '"', newlines_in_values=layout.quoted
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if (
        layout.quoted
        and _has_doubtful_quotes(data, lines - table.num_rows, layout.separator)
        and not (_quotes_pair_up(data, layout.separator) or _is_well_quoted(data, layout.separator))
    ):
        return None
    lines += data[-1] not in b"\r\n"
    numbers = range(first_line, first_line + lines) if lines == table.num_rows else None
    return _without_non_events(Grid(layout.header, table, numbers), table, layout, left_out)


def _block_size(data: pa.Buffer, lines: int, layout: Layout) -> int:
    """Arrow gives each block to a thread, so even a modest file makes two. No row may be longer than one."""
    largest = max(2**20, 2**12 * len(layout.header), min(4 * len(data) // (lines + 1), MAX_ROW_LENGTH))
    wanted = min(largest, max(len(data) // 2 + 1, _SMALLEST_BLOCK))
    if not layout.quoted:
        return wanted
    # Where a block ends between CR and LF, Arrow drops the LF, even in a quoted cell.
    codes = np.frombuffer(data, np.uint8)
    sizes = range(wanted, wanted + _BLOCK_SIZES_TRIED)
    return next((size for size in sizes if ord("\r") not in codes[size - 1 :: size]), len(data))


def _has_doubtful_quotes(data: pa.Buffer, spare_lines: int, separator: str) -> bool:
    """Whether the quotes need the slow check. They do not if each line gave one row, quoted as usual."""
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
    """Whether every quoted cell is closed. Arrow silently reads the rows after an open one into it."""
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {separator}\r\n][^{separator}\r\n]*)?)'
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, pa.py_buffer(np.array([0, data.size])), data])
    return all_match(whole, rf"^{cell}(?:[{separator}\r\n]{cell})*$")


def _without_non_events(grid: Grid, table: pa.Table, layout: Layout, left_out: LeftOut) -> Grid | None:
    """Drop empty rows and repeats of the header, or return None if that takes a reading by row."""
    names = [name.strip() for name in grid.header]
    words = [] if layout.is_log else list(filter(is_word, names))
    spellings = {*words, *map(str.lower, words), *map(str.upper, words)}
    # One short column shows whether any row needs a closer look. The first may hold a cut row's start.
    candidates = map(table.column, [1, 2] if len(names) > 2 else range(len(names)))
    probe = pc.ascii_trim_whitespace(min(candidates, key=pa.ChunkedArray.get_total_buffer_size))
    if not pc.any(pc.is_in(probe, pa.array([*EMPTY_CELLS, *spellings], pa.string()))).as_py():
        return grid
    empty = _rows_of(table, [EMPTY_CELLS if len(names) > 1 else [""]] * len(names))
    repeats = empty[:0]
    if len(names) > 1 and not layout.is_log:
        repeats = _rows_of(table, [[name] for name in names])
        if len(repeats) < pc.sum(pc.is_in(probe, pa.array(spellings, pa.string()))).as_py():
            return None
    if not len(empty) and not len(repeats):
        return grid
    dashes = np.delete(empty, _rows_of(table.take(empty), [[""]] * len(names)))
    if grid.lines is not None:
        for reason, rows in (NO_EVENT, dashes), (REPEATED_HEADER, repeats):
            for row in rows:
                left_out.add(reason, grid.lines[row])
    elif len(dashes) or len(repeats):
        return None
    kept = np.delete(np.arange(grid.length), np.concatenate([empty, repeats]))
    lines = None if grid.lines is None else (kept + grid.lines[0]).tolist()
    return Grid(grid.header, table.take(kept), lines)


def _rows_of(table: pa.Table, allowed: Sequence[Sequence[str]]) -> Integers:
    """The rows in which every cell is one of those allowed for its column."""
    rows = np.arange(table.num_rows)
    for position, cells in enumerate(allowed):
        if not len(rows):
            break
        column = table.column(position).take(rows) if position else table.column(0)
        rows = rows[pc.is_in(pc.ascii_trim_whitespace(column), pa.array(cells)).to_numpy()]
    return rows
