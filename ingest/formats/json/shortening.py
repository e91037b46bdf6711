"""Shortens events that are past the limits, so that they cost their batch nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import prod
from typing import Any

import orjson

from core.errors import TooLargeError
from ingest.formats.json.records import ObjectTable
from ingest.table.base import Event, Table
from ingest.table.limits import MAX_CELLS, MAX_FIELDS, MAX_NAME_LENGTH, MAX_NESTING
from ingest.tools.presets import KNOWN_FIELDS
from ingest.tools.spelling import plain_name

REST = "spotcheck.rest"  # holds, as JSON text, the fields that a shortened event has no room for
MOST_FIELDS = 2_000  # in one event

Path = tuple[str, ...]


def table_within_limits(events: list[Event]) -> Table:
    """A table of these events. Each that is too deep or wide is shortened, the same in any batch."""
    with suppress(TooLargeError):
        table = ObjectTable(events)
        if len(table.fields) <= MOST_FIELDS and max(map(len, table.fields), default=0) <= MAX_NAME_LENGTH:
            table.check_lists()
            return table
    events = [_narrowed([shallow(event)], MOST_FIELDS)[0] for event in events]
    return ObjectTable(_narrowed(events, _room(len(events))))


def within_limits(table: Table) -> Table:
    """The table or, if its events together have too many fields, one without the rarest."""
    with suppress(TooLargeError):
        if len(table.fields) <= _room(len(table)):
            return table
    narrow = ObjectTable(_narrowed(table.events(range(len(table))), _room(len(table))))
    narrow.warnings, narrow.unreadable = table.warnings, table.unreadable
    return narrow


def _room(events: int) -> int:
    """How many fields these events may have. Some are kept free for those that options add."""
    return min(MAX_FIELDS, MAX_CELLS // max(events, 1)) * 9 // 10


def shallow(value: Any, depth: int = 1) -> Any:
    if type(value) is not dict and type(value) is not list:
        return value
    if depth > MAX_NESTING:
        return "…"
    if isinstance(value, list):
        return [shallow(item, depth + 1) for item in value]
    return {key: shallow(item, depth + 1) for key, item in value.items()}


def _narrowed(events: Sequence[Event], most: int) -> list[Event]:
    """The events with `most` fields between them: those that presets read, then those with few siblings."""
    counts = Counter(path for event in events for path, _ in leaves(event))
    paths = [path for path in counts if len(".".join(path)) <= MAX_NAME_LENGTH]
    if len(paths) == len(counts) <= most:
        return list(events)
    siblings = Counter(step[:-1] for step in {path[: n + 1] for path in paths for n in range(len(path))})

    def rank(path: Path) -> tuple[bool, float, Path]:
        crowd = prod(siblings[path[:n]] for n in range(len(path)))
        return plain_name(".".join(path)) not in KNOWN_FIELDS, crowd / counts[path], path

    kept = set(sorted(paths, key=rank)[: most - 1])
    return [_with_only(event, kept) for event in events]


def _with_only(event: Event, kept: set[Path]) -> Event:
    short: Event = {}
    rest = []
    for path, value in leaves(event):
        if path in kept and path != (REST,):
            parent = short
            for key in path[:-1]:
                parent = parent.setdefault(key, {})
            parent[path[-1]] = value
        else:
            rest.append((".".join(key[:100] for key in path), value))
    return short | {REST: orjson.dumps(dict(rest), option=orjson.OPT_SORT_KEYS).decode()} if rest else event


def leaves(event: Event, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in event.items():
        if type(value) is dict and value:
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value
