"""Chooses the reader for a body."""

import re
from collections.abc import Sequence

from core.errors import InvalidError, UnreadableError, UnsupportedError
from ingest.formats.delimited.padding import is_binary
from ingest.formats.delimited.reader import read_delimited
from ingest.formats.delimited.zeek import OPENS_ZEEK_LOG, read_zeek
from ingest.formats.json.damaged_logs import has_objects_after_first_value, is_json_log, join_arrays
from ingest.formats.json.ndjson import read_ndjson
from ingest.formats.json.parsing import parse_text
from ingest.formats.json.records import table_from_json
from ingest.formats.json.unwrapping import table_of_events
from ingest.formats.parquet import read_parquet
from ingest.payload import Decoded, damaged_gzip, decode_for_arrow, gunzip
from ingest.table.base import Table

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
_OPENS_OBJECT = re.compile(r"[\s\x1e]*+\{(?!\0)")
_OPENS_EVENTS = re.compile(r'\s*+\[\s*+(?:\{\s*+["}]|\[|\]\s*+\Z)')
_OPENS_ARRAY = re.compile(r'\s*+\[\s*+(?:[\[\]{"\d-]|$)')  # and not a title such as [Export]
_OPENS_HEADER = re.compile(r"[^\n{\[,;\t|]*+[,;\t|][^\n{]*+\n")
# A remark above a log is one more line to leave out, but a document is read whole or not at all.
_REMARKS_THEN_DOCUMENT = re.compile(
    r'\s*+(?:(?://|/\*|#|```)[^\r\n]*+\s*+){1,100}+(?:\[\s*+\{\s*+"|\{\s*+"(?!.*\}\s*+\{))'
)
_OPENS_MARKUP = re.compile(r"\s*+<(?:\?xml|!doctype|html)", re.IGNORECASE)


def read_table(
    data: bytes, media_type: str | None = None, columns: Sequence[str] | None = None, *, is_cut: bool = False
) -> Table:
    """Read events in any format. There may be none.

    Clients often declare the wrong type, so the content decides. `media_type` only makes a body that is
    declared as JSON, and is no table of another kind, fail as JSON. `columns` names the fields of a CSV that
    has no header. `is_cut` says that the data came from a gzip stream that ended early.
    """
    data, ended_early = gunzip(data)
    if _OPENS_PARQUET.match(data):
        _refuse_columns(columns)
        return read_parquet(data)
    for description, signatures in _OTHER_FORMATS.items():
        if data.startswith(signatures):
            raise UnsupportedError(f"The input is {description}. {_FORMATS}")
    decoded = decode_for_arrow(data)
    if decoded.text.startswith("\0\0\0\0"):  # A log that was truncated while open begins with a hole.
        decoded = Decoded(decoded.text.lstrip("\0"), decoded.utf8.lstrip(b"\0"))
    if is_cut or ended_early:
        return _read_cut(decoded, media_type, columns)
    return _read_text(decoded, media_type, columns)


def _read_text(decoded: Decoded, media_type: str | None, columns: Sequence[str] | None) -> Table:
    text = decoded.text
    if not text or text.isspace():
        return table_from_json([], columns)
    if _OPENS_OBJECT.match(text):
        _refuse_columns(columns)
        return read_ndjson(text)
    if _OPENS_EVENTS.match(text):
        _refuse_columns(columns)
        return _read_array(text)
    if _REMARKS_THEN_DOCUMENT.match(text):
        raise UnreadableError(
            "The JSON starts with a comment or a code fence. Remove it: JSON allows neither."
        )
    if OPENS_ZEEK_LOG.match(text):
        _refuse_columns(columns)
        return read_zeek(text)
    if not columns and is_json_log(text):
        return read_ndjson(text)
    if not columns and _OPENS_ARRAY.match(text):
        return table_from_json(parse_text(text))
    if _OPENS_MARKUP.match(text):
        raise UnsupportedError(f"The input is XML or a web page. {_FORMATS}")
    if is_binary(text):
        raise UnsupportedError(f"The input is binary, or UTF-16 without a byte-order mark. {_FORMATS}")
    if not columns and "json" in (media_type or "") and not _OPENS_HEADER.match(text):
        return table_from_json(parse_text(text))
    return read_delimited(decoded, columns)


def _read_array(text: str) -> Table:
    try:
        return table_of_events(parse_text(text))
    except UnreadableError:
        if (events := join_arrays(text)) is not None:
            return table_of_events(events)
        if is_json_log(text) and has_objects_after_first_value(text):  # It was cut just before a list.
            return read_ndjson(text)
        raise


def _read_cut(decoded: Decoded, media_type: str | None, columns: Sequence[str] | None) -> Table:
    """Read up to the last line break, since a row that was cut may look whole."""
    text, utf8 = decoded
    if not _OPENS_OBJECT.match(text) and not _OPENS_EVENTS.match(text):
        decoded = Decoded(text[: text.rfind("\n") + 1], utf8[: utf8.rfind(b"\n") + 1])
    table = _read_text(decoded, media_type, columns)
    if not len(table):
        raise damaged_gzip()
    line = text.count("\n") + 1
    table.warnings = [
        f"The gzip data ends early, at line {line}. Only the whole events up to there were read.",
        *table.warnings,
    ]
    return table


def _refuse_columns(columns: Sequence[str] | None) -> None:
    if columns:
        raise InvalidError(
            "`columns` is for rows of values, in JSON or in a CSV with no header. These events name their "
            "own fields, so remove it.",
            field="columns",
        )
