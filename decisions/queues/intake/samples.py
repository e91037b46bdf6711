"""The few whole events that a case keeps: its first, last and highest-scoring, and those most unlike."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from core.arrays import Integers
from decisions.cases import Cases
from ingest.formats.json.shortening import leaves
from ingest.tools.keys import KeyField
from ingest.tools.presets import KNOWN_FIELDS
from ingest.tools.spelling import plain_name
from storage.queues.columns import to_json
from storage.queues.records import Event

KEPT = 5
KEPT_FOR_NEW_VALUES = KEPT - 3
MAX_EVENT_BYTES = 256 * 1024
SHORTENED = "spotcheck.shortened"

_FIELDS_COMPARED = 60
_LONGEST_VALUE = 2000  # characters, in an event that is over MAX_EVENT_BYTES


def sample_rows(fields: Sequence[KeyField], cases: Cases, needed: Mapping[int, list[int]]) -> list[list[int]]:
    """For each case, the rows of at most KEPT of its events, in order. `needed` has some rows by case."""
    rows, sizes = np.argsort(cases.of_event, kind="stable"), cases.sizes()
    ends = sizes.cumsum()
    starts = ends - sizes
    kept = np.repeat(sizes <= KEPT, sizes)
    if not kept.all():
        columns = np.full((min(len(fields), _FIELDS_COMPARED), len(rows)), -1, np.int32)
        place_of_row = rows.argsort()
        for column, field in zip(columns, fields, strict=False):
            column[place_of_row[field.rows]] = field.codes
        case = np.repeat(np.arange(len(sizes)), sizes)
        chosen = [starts, ends - 1, place_of_row[cases.leads]]
        apart = np.minimum.reduce([_differences(columns, places[case]) for places in chosen])
        for turn in range(KEPT - len(chosen)):
            apart[np.concatenate(chosen)] = -1
            furthest = np.flatnonzero(apart == np.maximum.reduceat(apart, starts)[case])
            chosen.append(places := furthest[np.searchsorted(furthest, starts)])
            for number, own in needed.items():
                places[number] = place_of_row[own[turn]] if turn < len(own) else places[number]
            apart = np.minimum(apart, _differences(columns, places[case]))
        kept[np.concatenate(chosen)] = True
    listed, stops = rows[kept].tolist(), kept.cumsum()[ends - 1].tolist()
    return [listed[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def thinned(events: Sequence[Event], needed: Iterable[int]) -> list[int]:
    """The places of at most KEPT of a case's samples."""
    if len(events) <= KEPT:
        return list(range(len(events)))
    chosen = {0, len(events) - 1, *needed}
    values = [set(_flat(event)) for event in events]
    while len(chosen) < KEPT:
        others = (place for place in range(len(events)) if place not in chosen)
        chosen.add(max(others, key=lambda place: min(len(values[place] - values[each]) for each in chosen)))
    return sorted(chosen)


def bounded(event: Event, named: Container[str]) -> Event:
    """The event or, if it is huge, the fields that fit with their values cut short.

    Those that the queue's options or a preset name come first. `named` has plain names.
    """
    if len(orjson.dumps(event)) <= MAX_EVENT_BYTES:
        return event
    kept, room = {SHORTENED: True}, MAX_EVENT_BYTES - 100
    for name, value in sorted(
        _flat(event), key=lambda x: (plain_name(x[0]) not in named, plain_name(x[0]) not in KNOWN_FIELDS)
    ):
        if (size := len(orjson.dumps([name, value := shortened(value)]))) <= room:
            kept[name], room = value, room - size
    return kept


def shortened(value: Any) -> Any:
    text = to_json(value) if type(value) in (list, dict) else value
    return f"{text[:_LONGEST_VALUE]}…" if type(text) is str and len(text) > _LONGEST_VALUE else value


def all_shortened(values: Iterable[Any]) -> list[Any]:
    return [
        x if type(x) is int or (type(x) is str and len(x) <= _LONGEST_VALUE) else shortened(x) for x in values
    ]


def _differences(columns: Integers, others: Integers) -> Integers:
    """In how many fields each event differs from the one at its place in `others`."""
    counts = np.zeros(len(others), np.int8)
    for codes in columns:
        counts += codes != codes[others]
    return counts


def _flat(event: Event) -> list[tuple[str, Any]]:
    return [(".".join(path), to_json(x) if type(x) in (list, dict) else x) for path, x in leaves(event)]
