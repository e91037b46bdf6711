"""Chooses the reader for a body."""

import csv
import io

from models.tables.json_text import loads, parse_json
from models.tables.payload import decode, unpack
from models.tables.records import table_from_json
from models.tables.table import Table


def read_table(data: bytes, media_type: str | None = None) -> Table:
    data = unpack(data)
    text = decode(data).strip()
    if text.startswith("["):
        return table_from_json(parse_json(data))
    if text.startswith("{"):
        return table_from_json([loads(line) for line in text.split("\n") if line.strip()])
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    return table_from_json(rows, header)
