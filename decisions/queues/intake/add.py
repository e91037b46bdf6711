"""Events in. Every record joins a case, is an exact repeat, or is known to be no alert."""

import secrets
from functools import partial
from itertools import repeat
from typing import TypedDict

import numpy as np

from core import calls
from core.arrays import Integers
from core.memory import without_collection
from core.retry import Retry
from decisions.hashing import short_hash
from decisions.queues.intake.arrivals import Arrivals
from decisions.queues.intake.drafts import Drafts, unreadable_draft
from decisions.queues.intake.filing import add_to_cases
from decisions.queues.intake.matching import has_field
from decisions.queues.intake.overflow import expire_overflow, surplus
from decisions.queues.intake.recheck import recheck_open_cases
from decisions.queues.options import QueueOptions
from decisions.queues.queue import Queue, time_of
from decisions.queues.retries import earlier_reply, forget_reply, once, receipt_of
from decisions.queues.status import field_warnings, waiting_cases
from decisions.queues.totals import in_hour
from decisions.queues.transactions import write_transaction
from decisions.queues.views import Intake, IntakeSummary
from decisions.stores import Stores
from ingest import Table


class Filed(TypedDict):
    """What became of one part of a call's alerts."""

    numbers: list[int]  # of each alert's case
    repeats: list[int]  # rows
    opened: tuple[int, int]  # the range of the new cases' numbers


def add_events(
    name: str,
    events: Table,
    stores: Stores,
    *,
    at: float | None = None,
    retry: Retry | None = None,
    digest: str | None = None,
) -> Intake:
    """Files the events, and returns each one's case. `digest` is that of the call's body.

    A large call is written in several transactions. If it is cut off, the same call goes on from there.
    """
    arrivals = read_events(name, events, stores, at)
    receipt, parts = receipt_of("events", retry, stores.secret), arrivals.parts()
    unfinished = short_hash(["unfinished", retry or digest or secrets.token_hex()], stores.secret)
    filed: list[Filed] = []
    attempt = None
    for place, rows in enumerate(parts):
        with write_transaction(stores, name, at, needs_time=True) as queue:
            if reply := earlier_reply(queue, receipt):
                break
            if len(parts) > 1:
                attempt = attempt or once(queue, unfinished, secrets.token_hex)
            of_part = short_hash([attempt, rows.tobytes()], stores.secret) if attempt else None
            filed.append(once(queue, of_part, partial(file_alerts, queue, arrivals, rows)))
            if place == len(parts) - 1:
                if attempt:
                    forget_reply(queue, unfinished)
                reply = once(queue, receipt, partial(finish, queue, events, arrivals, parts, filed))
    if surplus(queue):
        expire_overflow(name, stores, at)
    return audit(name, reply)


def audit(name: str, reply: Intake) -> Intake:
    calls.audit(queue=name, queued=reply["summary"]["alerts"], new_cases=reply["summary"]["new_cases"])
    return reply


def read_events(name: str, events: Table, stores: Stores, at: float | None = None) -> Arrivals:
    recheck_open_cases(state := stores.queues.state(name), stores)
    return Arrivals(events, QueueOptions(**state.options), state.rules, time_of(state, at), stores)


@without_collection()
def file_alerts(queue: Queue, arrivals: Arrivals, rows: Integers) -> Filed:
    state, last_case = queue.state, queue.state.last_case
    state.started = state.started or queue.now
    hashes = arrivals.fingerprints[rows]
    known = _known_alerts(queue, arrivals, rows)
    fresh, firsts = np.unique(hashes, return_index=True)
    is_fresh = np.array([hash != 0 and hash not in known for hash in fresh.tolist()], bool)
    fresh, firsts, is_new = fresh[is_fresh].tolist(), firsts[is_fresh], hashes == 0
    is_new[firsts] = True

    numbers, repeats = np.zeros(len(rows), np.int64), rows[~is_new].tolist()
    if len(new := rows[is_new]):
        drafts = Drafts(arrivals, new)
        of_draft = add_to_cases(queue, drafts.build(queue.now, drafts.find_new_values(queue)))
        numbers[is_new] = np.array(of_draft)[drafts.cases.of_event]
    queue.rows.alerts.write("insert", zip(fresh, numbers[firsts].tolist(), repeat(queue.now)))
    if repeats:
        known |= zip(fresh, numbers[firsts].tolist(), strict=True)
        numbers[~is_new] = [known[hash] for hash in hashes[~is_new].tolist()]
    queue.totals[in_hour(queue.now, "events")] += len(new)
    queue.totals[in_hour(queue.now, "duplicates")] += len(repeats)
    if state.rules != arrivals.read_by:  # They changed while these events were read.
        state.recheck_from = state.last_case
    return Filed(numbers=numbers.tolist(), repeats=repeats, opened=(last_case + 1, state.last_case + 1))


def _known_alerts(queue: Queue, arrivals: Arrivals, rows: Integers) -> dict[int, int]:
    """By fingerprint, the case of each of these alerts that came before."""
    hashes, alerts = arrivals.fingerprints[rows], queue.rows.alerts
    known = {hash: x.number for hash, x in alerts.get(np.sort(hashes[hashes != 0]).tolist()).items()}
    if hashes.any() and queue.options.deduplicate_by and queue.now < (queue.state.bare_ids_until or 0.0):
        earlier = alerts.get((bare := arrivals.bare_ids(rows)).values())
        known |= {own: earlier[hash].number for own, hash in bare.items() if hash in earlier}
    return known


def finish(
    queue: Queue, events: Table, arrivals: Arrivals, parts: list[Integers], filed: list[Filed]
) -> Intake:
    """Accounts for the records that are no alerts, and makes the reply."""
    state, last_case, unreadable = queue.state, queue.state.last_case, events.unreadable
    numbers = np.zeros(len(events) + len(unreadable), np.int64)
    for rows, part in zip(parts, filed, strict=True):
        numbers[rows] = part["numbers"]
    if unreadable:
        (numbers[len(events) :],) = add_to_cases(
            queue, [unreadable_draft(unreadable, queue.now, arrivals.secret)]
        )
    duplicates, not_alerts = sum(len(part["repeats"]) for part in filed), len(events) - len(arrivals.alerts)
    queue.totals[in_hour(queue.now, "not_alerts")] += not_alerts
    queue.totals[in_hour(queue.now, "unreadable")] += len(unreadable)
    state.last_event = queue.now if len(numbers) else state.last_event
    state.unseen_fields = {
        name: alerts or len(arrivals.alerts)
        for name, alerts in state.unseen_fields.items()
        if not has_field(arrivals.table, name)
    }

    warnings = [*arrivals.warnings, *field_warnings(queue)]
    if overflowing := surplus(queue):
        warnings.append(
            f"The queue passed {queue.options.max_open_cases:,} open cases, so the lowest {overflowing:,} "
            "expired. Group events by fewer fields, or raise `max_open_cases`."
        )
    listed = numbers.tolist()
    ids = {number: queue.case_id(number) if number else None for number in set(listed)}
    summary = IntakeSummary(
        events=len(listed),
        alerts=len(arrivals.alerts) - duplicates,
        duplicates=duplicates,
        not_alerts=not_alerts,
        unreadable=len(unreadable),
        new_cases=sum(len(range(*part["opened"])) for part in filed) + state.last_case - last_case,
        open_cases=min(waiting_cases(queue), state.open_cases - overflowing),
    )
    return Intake(case_ids=list(map(ids.__getitem__, listed)), summary=summary, warnings=warnings)
