"""CSV and TSV, as programs and spreadsheets write them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from models.tables.columns import Column, NotANumberError, TextColumn
from models.tables.grid import Grid, QuotingError, read_grid
from models.tables.headed import HeadedTable
from models.tables.layout import Layout, find_layout, named_layout
from models.tables.numerals import Numerals
from models.tables.payload import Decoded
from models.tables.table import Table
from solver.arrays import Floats

_TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum|summe|gesamt):?\s*", re.IGNORECASE)
_ONE_CAST_CELLS = 200_000


def read_delimited(source: Decoded, columns: Sequence[str] | None = None) -> Table:
    """Read CSV or TSV. `columns` names the fields of a file that has no header."""
    if "\ufeff" in source.text:  # Each of several joined files has its own mark before its header.
        text = source.text.replace("\n\ufeff", "\n")
        source = Decoded(text, text.encode())
    layout = named_layout(source.text, columns) if columns else find_layout(source.text)
    try:
        grid = read_grid(source, layout)
    except QuotingError:
        if layout.separator != "\t":
            raise
        grid = read_grid(source, layout._replace(quoted=False))  # Most programs write TSV without quoting.
    table = TextTable(grid, layout, may_group_digits=layout.separator != "," or '"' in source.text)
    return table.take(np.arange(len(table) - 1)) if table.ends_with_totals() else table


class TextTable(HeadedTable):
    """Cells stay text until they are asked for, so that an id such as 007 is never taken for a number."""

    def __init__(self, grid: Grid, layout: Layout, *, may_group_digits: bool = False) -> None:
        super().__init__(grid.length, layout.header)
        self._grid = grid
        self._header = layout.header
        self._numerals = (
            Numerals(layout.separator, grid.column, len(layout.header)) if may_group_digits else None
        )

    def ends_with_totals(self) -> bool:
        """Whether the last row is called a total, and has the sum of some column."""
        if len(self) < 2 or not _TOTAL.fullmatch(self._grid.column(0)[-1].as_py()):
            return False
        for position in range(1, len(self._header)):
            with suppress(NotANumberError), np.errstate(all="ignore"):
                numbers = self._column_at(position).numbers()
                if numbers[-1] and math.isclose(numbers[-1], np.nansum(numbers[:-1]), rel_tol=1e-3):
                    return True
        return False

    def _column_at(self, position: int) -> Column:
        text = self._grid.column(position)
        return TextColumn(
            self._numerals.respell(self._header[position].strip(), text) if self._numerals else text
        )

    def _plain_numbers(self, names: Sequence[str]) -> Floats | None:
        if len(self) * len(names) > _ONE_CAST_CELLS or not (positions := self._sole_positions(names)):
            return None
        text = self._grid.stacked(positions)
        if self._numerals and not self._numerals.reads_points(text):
            return None
        with suppress(pa.ArrowInvalid):
            # Arrow's own memory is read-only, and kernels would be compiled again for that.
            return np.asarray(text.cast(pa.float64())).copy().reshape(len(names), len(self)).T
        return None
