"""Deletes what is past its time, a little in each transaction, and never because of one slip."""

from decisions.queues.entities import entity_rows
from decisions.queues.options import DAY, HOUR, WEEK
from decisions.queues.queue import CASES_AT_ONCE, Queue
from storage.queues.deliveries import count_as_lost
from storage.queues.records import QueueState

IDLE_SECONDS = 180 * DAY  # by then a frequency or a verdict has all but faded
REPEAT_SECONDS = WEEK
RETRY_SECONDS = DAY
_CASES_AT_ONCE, _ROWS_AT_ONCE = CASES_AT_ONCE // 4, 10 * CASES_AT_ONCE


def pause_purging(queue: Queue) -> None:
    """Leaves a week to notice a shorter `keep_days` or a wrong clock."""
    queue.state.purge_paused = queue.now


def paused_until(state: QueueState, now: float) -> float | None:
    is_paused = state.purge_paused is not None and abs(now - state.purge_paused) < WEEK
    return (state.purge_paused or 0.0) + WEEK if is_paused else None


def is_purge_due(state: QueueState, now: float) -> bool:
    return abs(now - (state.purged or 0.0)) >= HOUR


def purge(queue: Queue) -> None:
    """While more is left than one transaction deletes, the purge stays due."""
    state, now, options = queue.state, queue.now, queue.options
    if paused_until(state, now) is None:
        kept_from = now - options.keep_days * DAY
        cases = queue.cases.ended_before(kept_from, _CASES_AT_ONCE)
        cases = cases or queue.cases.overflowed(now - HOUR, options.max_open_cases, _CASES_AT_ONCE)
        contents = queue.rows.contents.get(case.number for case in cases).values()
        queue.cases.delete(cases)
        queue.rows.contents.write("delete", contents)
        queue.rows.entities.write("delete", entity_rows((x.number, x.entities) for x in contents))
        count_as_lost(queue.rows, [case.number for case in cases])
        queue.rows.delete_changes_of([case.number for case in cases])

        repeats_from = max(now - REPEAT_SECONDS, kept_from - options.expire_after)
        rows = queue.rows.delete_old_retries(repeats_from, max(now - RETRY_SECONDS, kept_from), _ROWS_AT_ONCE)
        if cases or rows == _ROWS_AT_ONCE:
            return
        is_new_day = now // DAY != (state.purged or 0.0) // DAY
        if (
            is_new_day
            and queue.rows.delete_old_learning(kept_from - DAY, now - IDLE_SECONDS, _ROWS_AT_ONCE)
            == _ROWS_AT_ONCE
        ):
            return
    state.purged = now
