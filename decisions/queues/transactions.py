"""Opens a queue to read or to write, and first does what time has brought."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import InvalidError
from decisions.queues import lifecycle, retention
from decisions.queues.options import MONTH
from decisions.queues.queue import CASES_AT_ONCE, Queue
from decisions.queues.times import timestamp
from decisions.stores import Stores
from storage.queues.records import QueueState


@contextmanager
def read_transaction(stores: Stores, name: str, at: float | None = None) -> Iterator[Queue]:
    """The queue as it is now. Leases end and cases expire in what it shows, and nothing is written."""
    with stores.queues.snapshot(name) as rows:
        queue = Queue(rows, at)
        _catch_up(queue, limit=None)
        yield queue


@contextmanager
def write_transaction(
    stores: Stores, name: str, at: float | None = None, *, needs_time: bool = False
) -> Iterator[Queue]:
    """The queue, locked and up to date. Nothing that the block does is kept if it raises.

    A queue that is far behind catches up in transactions of its own, so that it holds up no other.
    A call that `needs_time` must give `at` if the queue's clock is the caller's.
    """
    is_up_to_date = False
    while not is_up_to_date:
        with stores.queues.locked(name) as rows:
            if at is not None or needs_time:
                _check_time(rows.state, at, stores)
            queue = Queue(rows, at)
            _set_clock(queue)
            if is_up_to_date := _catch_up(queue, CASES_AT_ONCE):
                if retention.is_purge_due(queue.state, queue.now):
                    retention.purge(queue)
                yield queue
            queue.flush()


def _check_time(state: QueueState, at: float | None, stores: Stores) -> None:
    """A call gives `at` just if the queue's clock is the caller's."""
    is_callers = state.options.get("clock") == "caller"
    if at is None and is_callers:
        raise InvalidError(
            "This queue's `clock` is caller. Give `at`, as in 2026-03-01T10:00:00Z.", field="at"
        )
    if at is not None and not is_callers:
        raise InvalidError(
            "This queue uses the server's time. Remove `at`, or set `clock` to caller.", field="at"
        )
    if at is not None and not stores.are_throwaway and at > max(time.time() + MONTH, state.clock or 0.0):
        raise InvalidError(
            f"`at` is over a month ahead of the server's time, {timestamp(time.time())}. Check its year.",
            field="at",
        )


def is_due(state: QueueState, now: float) -> bool:
    return state.due is not None and state.due <= now


def _set_clock(queue: Queue) -> None:
    if queue.state.clock and abs(queue.now - queue.state.clock) > MONTH:
        retention.pause_purging(queue)
    queue.state.clock = queue.now or None


def _catch_up(queue: Queue, limit: int | None) -> bool:
    """Ends leases and expires cases, at most `limit` of each. False if more are due."""
    state, now, wait = queue.state, queue.now, queue.options.expire_after
    if not is_due(state, now):
        return True
    queue.weights.load(leased := queue.cases.with_lease_ended(now, limit))
    released = [lifecycle.end_lease(queue, case, case.lease_ends or now) for case in leased]
    waited = {case.number: case for case in (*queue.cases.waiting_since(now - wait, limit), *released)}
    for case in waited.values():
        if case.waiting_since is not None and case.waiting_since <= now - wait:
            lifecycle.expire(queue, case, case.waiting_since + wait)
    if limit is None:
        return True
    first_waiting = queue.cases.first_waiting()
    times = queue.cases.first_lease_end(), None if first_waiting is None else first_waiting + wait
    state.due = min((time for time in times if time is not None), default=None)
    return not (is_due(state, now) and (leased or waited))
