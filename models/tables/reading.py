"""Chooses the reader for a body."""

import re

from models.tables.delimited import read_delimited
from models.tables.json_text import parse_text
from models.tables.ndjson import read_ndjson
from models.tables.parquet import read_parquet
from models.tables.payload import decode_for_arrow, unpack
from models.tables.records import table_from_json
from models.tables.table import Table
from models.tables.zeek import OPENS_ZEEK_LOG, read_zeek
from solver.errors import UnreadableError, UnsupportedError

_FORMATS = "Send JSON, NDJSON, CSV, TSV, a Zeek log or Parquet, plain or as gzip."
_OTHER_FORMATS = {
    "a zip archive or Excel workbook": (b"PK\x03\x04",),
    "an Excel workbook": (b"\xd0\xcf\x11\xe0",),
    "a packet capture": (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\n\r\r\n\x1c"),
    "compressed with something other than gzip": (
        b"\x28\xb5\x2f\xfd",
        b"\xfd7zXZ",
        b"BZh91AY",
        b"7z\xbc\xaf",
    ),
    "compressed twice": (b"\x1f\x8b",),
}
_OPENS_PARQUET = re.compile(rb"PAR1[\x00-\x08\x15]")
_OPENS_OBJECT = re.compile(r"\s*+\{")
_OPENS_ARRAY = re.compile(r'\s*+\[\s*+(?:[\[\]{"\d-]|$)')  # and not a title such as [Export]
_OPENS_HEADER = re.compile(r"[^\n{\[,;\t|]*+[,;\t|][^\n{]*+\n")
_REMARKS_THEN_JSON = re.compile(r'\s*+(?:(?://|/\*|#|```)[^\r\n]*+\s*+){1,100}+(?:\[\s*+)?\{\s*+"')
_OPENS_MARKUP = re.compile(r"\s*+<(?:\?xml|!doctype|html)", re.IGNORECASE)


def read_table(data: bytes, media_type: str | None = None) -> Table:
    """Read events in any format.

    Clients often declare the wrong type, so the content decides. `media_type` only makes a body that is
    declared as JSON, and is no table of another kind, fail as JSON.
    """
    data = unpack(data)
    if _OPENS_PARQUET.match(data):
        return read_parquet(data)
    for description, signatures in _OTHER_FORMATS.items():
        if data.startswith(signatures):
            raise UnsupportedError(f"The input is {description}. {_FORMATS}")
    if not data or data.isspace():
        raise UnreadableError(f"The input is empty. {_FORMATS}")
    decoded = decode_for_arrow(data)
    text = decoded.text
    if _OPENS_OBJECT.match(text):
        return read_ndjson(text)
    if _OPENS_ARRAY.match(text):
        return table_from_json(parse_text(text))
    if _REMARKS_THEN_JSON.match(text):
        raise UnreadableError(
            "The JSON starts with a comment or a code fence. Remove it: JSON allows neither."
        )
    if OPENS_ZEEK_LOG.match(text):
        return read_zeek(text)
    if _OPENS_MARKUP.match(text):
        raise UnsupportedError(f"The input is XML or a web page. {_FORMATS}")
    if text.count("\0", 0, 64) > 2:
        raise UnsupportedError(f"The input is binary, or UTF-16 without a byte-order mark. {_FORMATS}")
    if "json" in (media_type or "") and not _OPENS_HEADER.match(text):
        return table_from_json(parse_text(text))
    return read_delimited(decoded)
