"""Keeps a flood of distinct keys from pushing out the cases that matter, or from filling the disk."""

import numpy as np

from core.arrays import Floats, Integers
from core.errors import UnavailableError
from decisions.queues.options import HOUR
from decisions.queues.priority.backlog import Backlog
from decisions.queues.queue import Queue

_ROOM_MADE = 0.05  # of the limit, so that the next events do not each cost a pass over the backlog


def expire_overflow(queue: Queue, last_before: int) -> int:
    """Past `max_open_cases`, expires the lowest cases, and returns how many.

    Every key of a flood is new, and so scores high. A case therefore shares its worth with the others of its
    kind, and with those that were opened in the same hour. Among equals the newest goes first.
    `last_before` is the number of the last case that an earlier call opened.
    """
    limit = queue.options.max_open_cases
    if queue.state["open_cases"] <= limit:
        return 0
    backlog = Backlog(queue)
    ruled = backlog.numbers[backlog.rules > 0]
    if (
        len(ruled) > limit / 2 and ruled.max() > last_before
    ):  # They never expire, so nothing else bounds them.
        raise UnavailableError(
            f"Over {limit // 2:,} cases under `always_inspect` wait, so none of these events was stored. "
            "Review them, or narrow the rule."
        )
    worth = backlog.scores * backlog.values(np.ones(len(backlog)), 0.0) * (backlog.rules >= 0)
    worth /= _crowd(backlog.column("kind_hash")) * _crowd(backlog.column("first_seen") // HOUR)
    order = np.lexsort((-backlog.numbers, worth))
    order = order[(backlog.rules[order] <= 0) & (backlog.column("audited")[order] == 0)]
    lowest = backlog.numbers[order[: len(backlog) - limit + int(_ROOM_MADE * limit)]].tolist()
    cases = queue.rows.cases(lowest, with_text=False).values()
    queue.change((case, queue.expiring(queue.now, case) | {"overflowed": True}) for case in cases)
    queue.rows.delete_overflow(keep=limit)
    return len(lowest)


def _crowd(groups: Floats) -> Integers:
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[group]
