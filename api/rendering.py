"""A decision as the bytes of JSON, NDJSON or CSV."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import orjson

from decisions.batch.plan import Columns, Decision
from ingest import write_csv

JSON, NDJSON, CSV = "application/json", "application/x-ndjson", "text/csv"

# Only this many decisions exist as Python objects at a time.
_CHUNK = 4096


def as_json(decision: Decision) -> bytes:
    chunks = [memoryview(orjson.dumps(_records(chunk)))[1:-1] for chunk in _chunks(decision.columns)]
    return b'{"decisions":[%b],%b\n' % (b",".join(chunks), orjson.dumps(decision.report)[1:])


def as_ndjson(decision: Decision) -> bytes:
    return b"".join(
        b"\n".join(map(orjson.dumps, _records(chunk))) + b"\n" for chunk in _chunks(decision.columns)
    )


def as_csv(decision: Decision) -> bytes:
    return write_csv(decision.columns)


RENDERERS: dict[str, Callable[[Decision], bytes]] = {JSON: as_json, NDJSON: as_ndjson, CSV: as_csv}


def _chunks(columns: Columns) -> Iterator[dict[str, list[Any]]]:
    for start in range(0, len(columns["score"]), _CHUNK):
        parts = {name: column[start : start + _CHUNK] for name, column in columns.items()}
        yield {name: part.tolist() if isinstance(part, np.ndarray) else part for name, part in parts.items()}


def _records(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """One object for each decision, in which a column named `outer.inner` is nested."""
    members: dict[str, Any] = {}
    for name, values in columns.items():
        outer, dot, inner = name.partition(".")
        if dot:
            members.setdefault(outer, {})[inner] = values
        else:
            members[name] = values
    return _objects({name: _objects(part) if type(part) is dict else part for name, part in members.items()})


def _objects(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    # Filling copies of a template takes half the time of dict(zip(names, row)).
    template = dict.fromkeys(columns)
    objects = [template.copy() for _ in next(iter(columns.values()))]
    for name, values in columns.items():
        for record, value in zip(objects, values, strict=True):
            record[name] = value
    return objects
