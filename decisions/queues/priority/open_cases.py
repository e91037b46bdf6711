"""The open cases as arrays. A process keeps them, and reads only the cases that were written since."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from cachetools import LRUCache

from core.arrays import Floats, Integers, Mask
from core.memory import without_collection
from decisions.queues.options import HOUR
from decisions.queues.priority.features import feature_columns, joined_features
from decisions.queues.queue import Queue
from storage.queues.records import Case, State, Weight

_KEPT_CASES = 500_000  # in one process, over all queues
_KEPT_SECONDS = HOUR  # which bounds how long a restore could go unnoticed


class CaseColumns(NamedTuple):
    """Fields of `Case`, with an entry for each case. None is NaN."""

    number: Integers
    key_hash: Integers
    kind_hash: Integers
    host_hash: Integers
    rule: Integers
    event_count: Floats
    first_seen: Floats
    last_seen: Floats
    waiting_since: Floats
    prior: Floats
    severity: Floats
    attack_value: Floats
    asset_times: Floats
    inspection_cost: Floats
    novelty: Floats
    burst: Floats
    has_new_values: Mask
    audited: Mask

    @classmethod
    def of_lists(cls, columns: Sequence[Sequence[Any]]) -> Self:
        types = (
            {Integers: np.int64, Floats: np.float64, Mask: bool}[x] for x in cls.__annotations__.values()
        )
        return cls._make(map(np.array, columns, types))

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Self:
        return cls.of_lists([[getattr(case, name) for case in cases] for name in cls._fields])


@dataclass(frozen=True)
class OpenCases:
    """In the order of their numbers. Nothing in it is ever changed, so threads share it."""

    columns: CaseColumns
    features: Mapping[str, Floats] = field(default_factory=dict)
    weights: Mapping[int, Weight] = field(default_factory=dict)  # of their keys and kinds, and perhaps more
    revision: int | None = None
    loaded: float = field(default_factory=time.monotonic)

    def __len__(self) -> int:
        return len(self.columns.number)


_kept: LRUCache[tuple[str, float], OpenCases] = LRUCache(
    _KEPT_CASES, lambda cases: min(len(cases) + 100, _KEPT_CASES)
)
_using_kept = threading.Lock()


@without_collection()
def open_cases(queue: Queue, *, afresh: bool = False) -> OpenCases:
    queue.flush()
    state = queue.state
    with _using_kept:
        known = None if afresh else _kept.get((state.tag, state.created))
    if (
        known is None
        or time.monotonic() - known.loaded > _KEPT_SECONDS
        or (known.revision or 0) > state.revision
    ):
        known = OpenCases(CaseColumns.of([]))
    stored = known
    if known.revision != state.revision:
        states, *columns, features = queue.cases.open_columns(("state", *CaseColumns._fields), known.revision)
        stored = _updated(queue, known, CaseColumns.of_lists(columns), states, features)

    present = stored
    if staged := list(queue.cases.staged.values()):  # what time has changed, in a transaction that only reads
        contents = queue.rows.contents.get(case.number for case in staged if case.state is State.OPEN)
        features = [(x := contents.get(case.number)) and (x.features or x.key) for case in staged]
        present = _updated(queue, stored, CaseColumns.of(staged), [case.state for case in staged], features)
    if len(present) != state.open_cases and not afresh:
        return open_cases(queue, afresh=True)
    if not queue.rows.is_writable:  # Or else it may hold what is never committed.
        with _using_kept:
            _kept[state.tag, state.created] = stored
    return present


def _updated(
    queue: Queue, known: OpenCases, changed: CaseColumns, states: Sequence[State], features: Sequence[Any]
) -> OpenCases:
    """A verdict changes its case, so the changed cases name all the weights that may have changed."""
    weights = queue.rows.weights.get({*changed.key_hash.tolist(), *changed.kind_hash.tolist()})
    is_open = np.array([state is State.OPEN for state in states], bool)
    is_kept = np.concatenate([~np.isin(known.columns.number, changed.number), is_open])
    places = np.flatnonzero(is_kept)
    places = places[np.argsort(np.concatenate([known.columns.number, changed.number])[places], kind="stable")]
    columns = CaseColumns._make(
        np.concatenate(pair)[places] for pair in zip(known.columns, changed, strict=True)
    )
    added = feature_columns([each or {} for each in features], known.features, queue.options)
    return OpenCases(
        columns,
        joined_features(known.features, len(known), added, len(states), places),
        {**known.weights, **weights} if weights else known.weights,
        queue.state.revision,
        known.loaded,
    )
