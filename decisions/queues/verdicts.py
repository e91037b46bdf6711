"""Verdicts back: each closes its case and changes the next scores."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from core import calls
from core.errors import InvalidError
from core.retry import Retry
from decisions.queues import lifecycle
from decisions.queues.describing import no_such_case
from decisions.queues.intake.keys import host_hash
from decisions.queues.options import TAKE_BACK
from decisions.queues.queue import CASES_AT_ONCE, Queue
from decisions.queues.retries import once, receipt_of
from decisions.queues.severity import SEVERE_FROM
from decisions.queues.transactions import write_transaction
from decisions.queues.verdict_rows import GivenVerdict
from decisions.queues.views import VerdictsReply
from decisions.stores import Stores
from storage.queues.case_rows import CaseFilter
from storage.queues.records import Action, Case, State


class _Recorded(VerdictsReply, total=False):
    """With what else a retry needs."""

    cases: dict[str, str]  # the first few cases' verdicts, for the audit line
    unfinished: list[tuple[int, int]]  # each kind with cases left: its verdict's place, and the last case


def give_verdicts(
    name: str,
    verdicts: Sequence[GivenVerdict],
    stores: Stores,
    *,
    at: float | None = None,
    retry: Retry | None = None,
) -> VerdictsReply:
    """Stores all of the verdicts or none. A later one for a case corrects the earlier.

    A kind with very many cases is closed in several transactions, and a retry goes on where that stopped.
    """
    receipt = receipt_of("verdicts", retry, stores.secret)
    with write_transaction(stores, name, at, needs_time=True) as queue:
        reply = once(queue, receipt, partial(_record, queue, verdicts, stores))
        touched = queue.weights.changed_noise() if queue.state.severe_cases else set()
    for place, last_case in reply.pop("unfinished", []):
        closed = CASES_AT_ONCE
        while closed == CASES_AT_ONCE:
            with write_transaction(stores, name, at) as queue:
                closed = len(_close_kind(queue, verdicts[place], last_case, stores, teaches=False))
    if touched:
        _update_expiry(name, touched, stores, at)
    calls.audit(queue=name, verdicts=reply["summary"]["verdicts"], cases=reply.pop("cases", {}))
    return reply


def _record(queue: Queue, verdicts: Sequence[GivenVerdict], stores: Stores) -> _Recorded:
    of_cases = [(queue.number_of(given.case_id), given) for given in verdicts if given.case_id is not None]
    cases = queue.cases.get({number for number, _ in of_cases})
    earlier = dict(cases)
    queue.weights.load(cases.values())
    judged: dict[str, str] = {}
    still_open = {}
    for number, given in of_cases:
        if number not in cases:
            raise InvalidError(no_such_case(given.case_id or ""), field="case_id", row=given.row)
        cases[number] = case = _apply(queue, cases[number], given)
        judged[queue.case_id(number)] = given.verdict or TAKE_BACK
        still_open[queue.case_id(number)] = given.verdict is not None and case.state is not State.CLOSED

    count, warnings, unfinished = len(of_cases), [], []
    for place, given in enumerate(verdicts):
        if given.kind is None:
            continue
        count += (waiting := queue.cases.count(_of_kind(given, stores)))
        if waiting > CASES_AT_ONCE:
            unfinished.append((place, queue.state.last_case))
        if not (closed := _close_kind(queue, given, queue.state.last_case, stores, teaches=True)):
            warnings.append(
                f"No open case is of the kind {given.kind!r:.200}{' on that host' * bool(given.host)}."
            )
        judged |= {queue.case_id(case.number): case.verdict or "" for case in closed}
    corrected = sum(old.verdict not in (None, cases[number].verdict) for number, old in earlier.items())
    return _Recorded(
        summary={"verdicts": count, "corrected": corrected},
        still_open=[case_id for case_id, is_open in still_open.items() if is_open],
        warnings=warnings,
        cases=dict(islice(judged.items(), calls.MOST_NAMED)),
        unfinished=unfinished,
    )


def _apply(queue: Queue, case: Case, given: GivenVerdict) -> Case:
    """A verdict that says nothing new, as when a spreadsheet is sent again, changes nothing."""
    note = given.note if given.note != case.note else None
    if given.verdict is None:
        if case.verdict or case.weight_update:
            return lifecycle.reopen(queue, case, given.note)
        return lifecycle.add_note(queue, case, note) if note else case
    if given.verdict == case.verdict and not note:
        return case
    if given.seen is None or given.seen >= case.event_count:
        return lifecycle.judge(queue, case, given.verdict, given.note)
    judged = [x for x in queue.rows.history_of(case.number) if x.action in (Action.JUDGED, Action.REOPENED)]
    if (
        not note
        and judged
        and (judged[-1].verdict, judged[-1].details) == (given.verdict, {"seen": given.seen})
    ):
        return case
    return lifecycle.judge_part(queue, case, given.verdict, given.note, given.seen)


def _of_kind(given: GivenVerdict, stores: Stores) -> CaseFilter:
    host = None if given.host is None else host_hash(given.host, stores.secret)
    return CaseFilter([State.OPEN], kind=given.kind, host_hash=host)


def _close_kind(
    queue: Queue, given: GivenVerdict, last_case: int, stores: Stores, *, teaches: bool
) -> list[Case]:
    """Closes some of the kind's open cases. Together they teach as much as one verdict."""
    assert given.verdict is not None
    cases = queue.cases.find(_of_kind(given, stores)._replace(before=last_case + 1), CASES_AT_ONCE)
    return [
        lifecycle.judge(queue, case, given.verdict, given.note, teaches=teaches and not place)
        for place, case in enumerate(cases)
    ]


def _update_expiry(name: str, hashes: set[int], stores: Stores, at: float | None) -> None:
    """Severe cases with these keys or kinds may expire from now on, or may no longer."""
    wanted = CaseFilter([State.OPEN], severe_from=SEVERE_FROM, hashes=list(hashes))
    while True:
        with write_transaction(stores, name, at) as queue:
            queue.weights.load(cases := queue.cases.find(wanted, CASES_AT_ONCE))
            for case in cases:
                lifecycle.update_open(queue, case, case)
        if len(cases) < CASES_AT_ONCE:
            return
        wanted = wanted._replace(before=cases[-1].number)
