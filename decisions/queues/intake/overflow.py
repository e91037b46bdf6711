"""Keeps a flood of distinct keys from pushing out the cases that matter, or from filling the disk."""

import numpy as np

from core.arrays import Integers, numbered
from decisions.queues import lifecycle
from decisions.queues.options import HOUR
from decisions.queues.priority.backlog import Backlog
from decisions.queues.queue import CASES_AT_ONCE, Queue
from decisions.queues.transactions import read_transaction, write_transaction
from decisions.stores import Stores
from storage.queues.records import State

_ROOM_MADE = 0.05  # of the limit, so that the next events do not each cost a pass over the backlog


def surplus(queue: Queue) -> int:
    """How many cases must go, if the queue is past `max_open_cases`. No severe one goes just to make room."""
    limit, count, severe = queue.options.max_open_cases, queue.state.open_cases, queue.state.severe_cases
    kept = max(limit - int(_ROOM_MADE * limit), severe if severe <= limit else 0)
    return count - kept if count > limit else 0


def expire_overflow(name: str, stores: Stores, at: float | None) -> None:
    with read_transaction(stores, name, at) as queue:
        count, backlog = surplus(queue), Backlog(queue)
    room = len(backlog) - count
    lowest = backlog.cases.number[_lowest_first(backlog, room)[:count]].tolist()
    for start in range(0, count, CASES_AT_ONCE):
        with write_transaction(stores, name, at) as queue:
            for case in queue.cases.get(lowest[start : start + CASES_AT_ONCE]).values():
                if case.state is State.OPEN and queue.state.open_cases > room:
                    lifecycle.expire(queue, case, queue.now, overflowed=True)


def _lowest_first(backlog: Backlog, room: int) -> Integers:
    """Suppressed cases go first, and severe ones and audits last. Among equals the newest goes first.

    Every key of a flood is new, and so scores high. A case therefore shares its worth with the others of its
    kind, and with those of the same hour.
    """
    cases = backlog.cases
    kinds, hours = (numbered(x)[0] for x in (cases.kind_hash, (cases.last_seen // HOUR).astype(np.int64)))
    of_kind = np.bincount(kinds)[kinds]
    worth = backlog.scores * cases.attack_value * cases.asset_times / of_kind / np.bincount(hours)[hours]
    is_last = backlog.is_protected | cases.audited
    if np.count_nonzero(is_last) > room:  # A severe flood must leave room for a lone alert of another kind.
        is_last = is_last | ((of_kind <= _ROOM_MADE * room) & backlog.is_eligible)
    return np.lexsort((-cases.number, worth, is_last, backlog.is_eligible))
