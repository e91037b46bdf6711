"""The few whole events that a case keeps: its first, last and highest-scoring, and those most unlike."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from core.arrays import Integers
from decisions.cases import Cases
from ingest import Table
from ingest.tools.bookkeeping import BOOKKEEPING, PER_OCCURRENCE
from ingest.tools.spelling import plain_name

KEPT = 5
MAX_EVENT_BYTES = 256 * 1024

_ALWAYS_DIFFERS = re.compile("|".join((*BOOKKEEPING, *PER_OCCURRENCE, r"(.*_)?u?u?id")))
_FIELDS_COMPARED = 60
_LONGEST_VALUE = 2000  # characters, in an event that is over MAX_EVENT_BYTES

Event = dict[str, Any]


def sample_rows(table: Table, cases: Cases) -> list[list[int]]:
    """For each case, the rows of at most KEPT of its events, in order."""
    rows = np.flatnonzero(cases.of_event >= 0)
    rows = rows[np.argsort(cases.of_event[rows], kind="stable")]
    sizes = cases.sizes()
    ends = sizes.cumsum()
    starts = ends - sizes
    kept = np.repeat(sizes <= KEPT, sizes)
    if not kept.all():
        names = [name for name in table.names if not _ALWAYS_DIFFERS.fullmatch(plain_name(name))]
        columns = [table.column(name).distinct()[0][rows] for name in names[:_FIELDS_COMPARED]]
        case = np.repeat(np.arange(len(sizes)), sizes)
        leads = np.flatnonzero(rows == cases.leads[case])
        chosen = [starts, ends - 1, leads]
        apart = np.minimum.reduce([_differences(columns, places[case]) for places in chosen])
        for _ in range(KEPT - len(chosen)):
            furthest = np.flatnonzero(apart == np.maximum.reduceat(apart, starts)[case])
            chosen.append(furthest[np.searchsorted(furthest, starts)])
            apart = np.minimum(apart, _differences(columns, chosen[-1][case]))
        kept[np.concatenate(chosen)] = True
    listed, stops = rows[kept].tolist(), kept.cumsum()[ends - 1].tolist()
    return [listed[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def thinned(events: Sequence[Event], lead: int) -> tuple[list[Event], int]:
    """At most KEPT of a case's samples, and the place of the lead among them."""
    if len(events) <= KEPT:
        return list(events), lead
    values = [set(_leaves(event)) for event in events]
    chosen = {0, len(events) - 1, lead}
    while len(chosen) < KEPT:
        others = (place for place in range(len(events)) if place not in chosen)
        chosen.add(max(others, key=lambda place: min(len(values[place] - values[each]) for each in chosen)))
    places = sorted(chosen)
    return [events[place] for place in places], places.index(lead)


def bounded(event: Event) -> Event:
    """The event or, if it is huge, its first fields with their values cut short."""
    if len(orjson.dumps(event)) <= MAX_EVENT_BYTES:
        return event
    fields = _leaves(event)[: MAX_EVENT_BYTES // _LONGEST_VALUE]
    return {name: shortened(value) for name, value in fields} | {"spotcheck.shortened": True}


def shortened(value: Any) -> Any:
    text = orjson.dumps(value).decode() if type(value) in (list, dict) else value
    return f"{text[:_LONGEST_VALUE]}…" if type(text) is str and len(text) > _LONGEST_VALUE else value


def _differences(columns: Sequence[Integers], others: Integers) -> Integers:
    """In how many fields each event differs from the one at its place in `others`."""
    counts = np.zeros(len(others), np.int8)
    for codes in columns:
        counts += codes != codes[others]
    return counts


def _leaves(event: Event, prefix: str = "") -> list[tuple[str, Any]]:
    leaves = []
    for name, value in event.items():
        if type(value) is dict:
            leaves += _leaves(value, f"{prefix}{name}.")
        else:
            leaves.append((prefix + name, orjson.dumps(value).decode() if type(value) is list else value))
    return leaves
