"""A case's changes of state. Each function appends to the history, in the same transaction.

open → in review → closed        open → expired        in review → open        closed → as it was before
"""

from typing import Any, NamedTuple

from decisions.queues.queue import Queue
from decisions.queues.severity import is_severe
from decisions.queues.totals import in_hour, totals_of_review
from storage.queues.records import Action, Case, ChosenBy, Rule, State, Verdict

SERVICE = "spotcheck"  # the actor of what time and overflow do
UNKNOWN = "unknown"  # the actor of what was done before people had names


class Review(NamedTuple):
    """Why a case is handed out."""

    chosen_by: ChosenBy
    probability: float | None
    score: float
    reasons: list[str]


def open_case(queue: Queue, case: Case, **more: Any) -> Case:
    """`more` are fields to change as well, since each copy of a case takes long."""
    queue.state.last_case += 1
    since = waiting_since(queue, case, queue.now)
    opened = case._replace(number=queue.state.last_case, open_key=case.key_hash, waiting_since=since, **more)
    queue.record(Action.OPENED, opened)
    return queue.save(None, opened)


def update_open(queue: Queue, case: Case, changed: Case, *, waits_anew: bool = False) -> Case:
    """Saves an open or held case that events, options or others' verdicts have changed. It may be raised."""
    if case.state is State.OPEN:
        since = queue.now if waits_anew or case.waiting_since is None else case.waiting_since
        changed = changed._replace(waiting_since=waiting_since(queue, changed, since))
    if is_severe(changed) and not is_severe(case):
        queue.record(Action.RAISED, changed)
    return case if changed == case else queue.save(case, changed)


def hand_out(queue: Queue, case: Case, review: Review) -> Case:
    """Gives the case to the caller. Taking it over from a colleague is no further review."""
    held = _held(queue, case)
    if case.state is not State.IN_REVIEW:
        held = held._replace(
            chosen_by=review.chosen_by,
            inspection_probability=review.probability,
            score=review.score,
            reasons=review.reasons,
            handed_out=queue.now,
        )
        for key, amount in totals_of_review(held, queue.now):
            queue.totals[key] += amount
    if case.holder != queue.actor:
        queue.totals[in_hour(queue.now, "analyst:reviews", queue.actor)] += 1
    queue.record(Action.HANDED_OUT, held)
    return queue.save(case, held)


def release(queue: Queue, case: Case, note: str | None = None) -> Case:
    queue.record(Action.RELEASED, case, note=note)
    return queue.save(case, _waiting(queue, case, queue.now)._replace(note=note or case.note))


def end_lease(queue: Queue, case: Case, when: float) -> Case:
    queue.record(Action.RELEASED, case, actor=SERVICE, when=when)
    return queue.save(case, _waiting(queue, case, when))


def add_note(queue: Queue, case: Case, note: str) -> Case:
    queue.record(Action.NOTED, case, note=note)
    return queue.save(case, case._replace(note=note))


def judge(queue: Queue, case: Case, verdict: Verdict, note: str | None, *, teaches: bool = True) -> Case:
    closed = _taught(queue, case, verdict if teaches else None)._replace(
        state=State.CLOSED,
        verdict=verdict,
        judged=queue.now,
        judged_by=queue.actor,
        confirmed=queue.now if verdict == "malicious" else None,
        note=note or case.note,
        ended=queue.now,
        open_key=None,
        waiting_since=None,
        holder=None,
        lease_ends=None,
    )
    queue.totals[in_hour(queue.now, f"analyst:{verdict}", queue.actor)] += 1
    if case.holder == queue.actor and case.handed_out is not None:
        queue.totals[in_hour(queue.now, "analyst:handled", queue.actor)] += 1
        queue.totals[in_hour(queue.now, "analyst:handling_seconds", queue.actor)] += (
            queue.now - case.handed_out
        )
    queue.record(Action.JUDGED, closed, verdict=verdict, note=note)
    return queue.save(case, closed)


def judge_part(queue: Queue, case: Case, verdict: Verdict, note: str | None, seen: int) -> Case:
    """For a verdict whose author saw only the first `seen` events. The case's state stays."""
    changed = case._replace(note=note or case.note)
    if case.state is not State.CLOSED:
        changed = _taught(queue, changed, verdict)._replace(
            confirmed=queue.now if verdict == "malicious" else None
        )
    queue.totals[in_hour(queue.now, f"analyst:{verdict}", queue.actor)] += 1
    queue.record(Action.JUDGED, case, verdict=verdict, note=note, details={"seen": seen})
    return queue.save(case, changed)


def reopen(queue: Queue, case: Case, note: str | None) -> Case:
    """Takes a verdict back. The case is then expired again, in the caller's hands again, or open."""
    undone = _taught(queue, case, None)._replace(verdict=None, judged=None, judged_by=None, confirmed=None)
    undone = undone._replace(note=note or (None if case.verdict else case.note))
    queue.record(Action.REOPENED, case, note=note)
    if case.expired is not None:
        undone = undone._replace(state=State.EXPIRED, ended=case.expired)
        queue.record(Action.EXPIRED, undone, actor=SERVICE)
    elif case.state is State.CLOSED and case.handed_out is not None:
        undone = _held(queue, undone)
        queue.record(Action.HANDED_OUT, undone)
    elif case.state is State.CLOSED:
        undone = _waiting(queue, undone, queue.now)
    return queue.save(case, undone)


def expire(queue: Queue, case: Case, when: float, *, overflowed: bool = False) -> Case:
    awaits_audit = case.audit_probability is None and case.rule is not Rule.NEVER_INSPECT
    expired = case._replace(
        state=State.EXPIRED,
        expired=when,
        ended=when,
        overflowed=overflowed,
        audit_due=when if awaits_audit else None,
        open_key=None,
        waiting_since=None,
    )
    queue.record(
        Action.EXPIRED, case, actor=SERVICE, when=when, details={"overflowed": True} if overflowed else None
    )
    return queue.save(case, expired)


def waiting_since(queue: Queue, case: Case, since: float) -> float | None:
    """None for a case that waits for good: an audit, or a severe one that is not known to be noise."""
    if case.audited or case.rule is Rule.ALWAYS_INSPECT:
        return None
    is_protected = is_severe(case) and (case.has_new_values or not queue.weights.show_noise(case))
    return None if is_protected else since


def _waiting(queue: Queue, case: Case, since: float) -> Case:
    since_or_none = waiting_since(queue, case, since)
    return case._replace(
        state=State.OPEN, waiting_since=since_or_none, holder=None, lease_ends=None, ended=None
    )


def _held(queue: Queue, case: Case) -> Case:
    return case._replace(
        state=State.IN_REVIEW,
        holder=queue.actor,
        lease_ends=queue.now + queue.options.lease_seconds,
        open_key=None,
        waiting_since=None,
        expired=None,
        ended=None,
        overflowed=False,
        audit_due=None,
    )


def _taught(queue: Queue, case: Case, verdict: Verdict | None) -> Case:
    """The case, with this verdict's update of the weights in the place of its earlier one."""
    if case.weight_update is not None:
        queue.weights.undo(case.weight_update)
    novelty = case.novelty * queue.options.weight("novelty") + case.burst * queue.options.weight("bursts")
    return case._replace(weight_update=queue.weights.update(case, case.prior + novelty, verdict))
