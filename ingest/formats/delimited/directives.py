"""Logs that name their fields in lines that start with #, and do so again after each restart or rotation."""

import re
from collections.abc import Callable
from itertools import chain

from core.errors import UnreadableError
from ingest.formats.delimited.grid import Grid, join_grids, read_grid
from ingest.formats.delimited.layout import Layout
from ingest.formats.left_out import MISFIT, LeftOut
from ingest.payload import Decoded

_DIRECTIVE = re.compile(r"\n#([^\r\n]*)\r*")


def read_sections(text: str, layout_of: Callable[[str, str], Layout | None], left_out: LeftOut) -> Grid:
    """Read each row by the fields last named above it.

    `layout_of` takes a directive and the text below it, and gives a layout if the directive names fields.
    """
    grids = []
    text = "\n" + text
    layout: Layout | None = None
    start = line = 0  # Each section starts with the end of line number `line`.
    for match in chain(_DIRECTIVE.finditer(text), [None]):
        named = layout_of(match[1], text[match.end() : match.end() + 4_000]) if match else None
        if match and named in (None, layout):
            continue
        end = match.start() if match else len(text)
        if layout:
            grids.append(_read_section(text, start, end, line, layout, left_out))
        else:
            for number, row in enumerate(text[:end].split("\n")):
                if row.strip() and not row.startswith("#"):
                    left_out.add(MISFIT, number)
        if match:
            layout, start, line = named, end, line + text.count("\n", start, end)
    if not grids:
        raise UnreadableError("The log lacks a usable #fields line. Send it with its header.")
    return join_grids(grids)


def _read_section(text: str, start: int, end: int, line: int, layout: Layout, left_out: LeftOut) -> Grid:
    while directive := _DIRECTIVE.match(text, start, end):
        start, line = directive.end(), line + 1
    rows = text[start + 1 : end]
    if "#" in rows:
        rows = _DIRECTIVE.sub("\n", rows)  # Emptied, not removed, so that lines keep their numbers.
    return read_grid(Decoded(rows, rows.encode()), layout, left_out, line)
