"""Replies as bytes: any result as JSON, and a decision also as NDJSON or CSV."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import orjson
from werkzeug.exceptions import NotAcceptable
from werkzeug.utils import get_content_type

from api.negotiation import best_media_type
from decisions.reply import Columns, Decision
from ingest import write_csv

JSON, NDJSON, CSV = "application/json", "application/x-ndjson", "text/csv"
REPORT_HEADER = "Spotcheck-Report"

# Only this many decisions exist as Python objects at a time.
_CHUNK = 4096
# nginx refuses a reply whose headers pass 4 kB.
_MAX_REPORT_BYTES = 3000
_CASE_COLUMNS = (
    *("case_id", "verdict", "note", "state", "kind", "host", "count", "first_seen", "last_seen", "score"),
    *("inspection_probability", "chosen_by", "reasons", "handed_out", "judged", "key", "events"),
    *("severity", "holder", "judged_by"),
)


class Reply(NamedTuple):
    """In the order of the arguments of Flask's Response."""

    body: bytes
    status: int
    headers: dict[str, str]


def json_reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Reply:
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
    return Reply(body, status, {"Content-Type": JSON, **(headers or {})})


def decision_reply(decision: Decision, media_type: str) -> Reply:
    headers = {"Content-Type": get_content_type(media_type, "utf-8")}
    if media_type != JSON:
        headers[REPORT_HEADER] = _report_header(decision.report)
    return Reply(RENDERERS[media_type](decision), 200, headers)


@lru_cache(maxsize=64)  # A client sends the same header each time.
def accepted_type(accept: str, offers: tuple[str, ...] = (JSON, NDJSON, CSV)) -> str:
    if (best := best_media_type(accept, offers)) is None:
        raise NotAcceptable(f"This reply comes as {', '.join(offers)}. Name one of them in Accept.")
    return best


def cases_as_csv(cases: Sequence[Mapping[str, Any]]) -> bytes:
    """A queue's cases, with the columns that an analyst fills in first."""
    columns = {name: [case[name] for case in cases] for name in _CASE_COLUMNS}
    text = write_csv(columns | {"reasons": [". ".join(reasons) for reasons in columns["reasons"]]})
    return (
        text if text.isascii() else BOM_UTF8 + text
    )  # Excel takes a file without one for a legacy encoding.


def as_json(decision: Decision) -> bytes:
    objects = _objects(decision.columns, b",")
    return b"".join([b'{"decisions":[', *objects, b"],", orjson.dumps(decision.report)[1:], b"\n"])


def as_ndjson(decision: Decision) -> bytes:
    objects = [*_objects(decision.columns, b"\n")]
    return b"".join([*objects, b"\n"]) if objects else b""


def as_csv(decision: Decision) -> bytes:
    return write_csv(decision.columns)


RENDERERS: dict[str, Callable[[Decision], bytes]] = {JSON: as_json, NDJSON: as_ndjson, CSV: as_csv}


def _objects(columns: Columns, separator: bytes) -> Iterator[bytes]:
    """A JSON object for each decision, in pieces. Each column is encoded whole, and set into a template."""
    template, values = [separator, *_template([*columns])], list(columns.values())
    for start in range(0, len(columns["score"]), _CHUNK):
        parts = template * min(_CHUNK, len(columns["score"]) - start)
        for gap in range(2, len(template), 2):
            parts[gap :: len(template)] = _encoded(values[int(template[gap])][start : start + _CHUNK])
        if not start:
            parts[0] = b""
        yield b"".join(parts)


def _template(names: Sequence[str]) -> list[bytes]:
    """An object's fixed text, in turn with the numbers of the columns between. `outer.inner` is nested."""
    members: dict[str, Any] = {}
    for number, name in enumerate(names):
        outer, dot, inner = name.partition(".")
        parent = members.setdefault(outer, {}) if dot else members
        parent[inner if dot else name] = orjson.Fragment(b"\0%d\0" % number)  # In a name, \0 is escaped.
    return orjson.dumps(members).split(b"\0")


def _encoded(column: np.ndarray | list[Any]) -> list[bytes]:
    if isinstance(column, np.ndarray):  # of numbers or booleans, which hold no comma
        return orjson.dumps(np.ascontiguousarray(column), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
    return list(map(orjson.dumps, column))


def _report_header(report: dict[str, Any]) -> str:
    """JSON in ASCII, so that a field name in a warning cannot break the header."""
    text = json.dumps(report, separators=(",", ":"))
    if len(text) > _MAX_REPORT_BYTES:
        return _report_header(report | {"warnings": report["warnings"][:-1]})
    return text
