"""Zeek's own log format, read to the same table as its JSON."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from models.tables.columns import Column, TextColumn
from models.tables.delimited import TextTable
from models.tables.grid import Grid, read_grid
from models.tables.layout import Layout
from models.tables.payload import Decoded
from models.tables.table import Table
from solver.errors import UnreadableError

OPENS_ZEEK_LOG = re.compile(r"\s*#(?:separator |fields\t)")

_DIRECTIVE = re.compile(r"\n#(\w*).?([^\r\n]*)")
_SEPARATOR = re.compile(r"\\x(09|2c|3b|7c)|([\t,;|])", re.IGNORECASE)


def read_zeek(text: str) -> Table:
    text = "\n" + text
    directives: dict[str, str] = {}
    for match in _DIRECTIVE.finditer(text):
        if directives.setdefault(match[1], match[2]) != match[2] and match[1] == "fields":
            raise UnreadableError("The input joins Zeek logs with different #fields. Send each on its own.")
    named = _SEPARATOR.fullmatch(directives.get("separator", "\t").strip(" "))
    if not named or not directives.get("fields", "").strip():
        raise UnreadableError(
            "The Zeek log lacks a usable #separator or #fields line. Send it with its header."
        )
    separator = named[2] or chr(int(named[1], 16))
    header = directives["fields"].split(separator)
    # Emptied, not removed, so that errors give the file's own line numbers.
    fields_line = text.count("\n", 0, text.index("\n#fields") + 1)
    layout = Layout(separator, header, fields_line, quoted=False)
    rows = _DIRECTIVE.sub("\n", text)[1:]
    grid = read_grid(Decoded(rows, rows.encode()), layout)
    return _ZeekTable(grid, layout, directives)


class _ZeekTable(TextTable):
    def __init__(self, grid: Grid, layout: Layout, directives: dict[str, str]) -> None:
        super().__init__(grid, layout)
        self._types = dict(enumerate(directives.get("types", "").split(layout.separator)))
        marks = directives.get("unset_field", "-"), directives.get("empty_field", "(empty)")
        self._missing = pa.array([mark.strip() for mark in marks])

    def _column_at(self, position: int) -> Column:
        text = self._grid.column(position)
        if self._types.get(position) == "bool":
            text = pc.if_else(pc.equal(text, "T"), "true", pc.if_else(pc.equal(text, "F"), "false", text))
        return TextColumn(pc.if_else(pc.is_in(text, self._missing), None, text))
