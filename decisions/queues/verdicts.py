"""Verdicts back: each closes its case and changes the next scores."""

import re
from collections.abc import Sequence
from typing import Any

from core import calls
from core.errors import InvalidError
from core.retry import Retry
from decisions.queues.cases import no_such_case
from decisions.queues.options import VERDICTS, Verdict
from decisions.queues.priority.learning import SUBJECTS, Weights
from decisions.queues.queue import Queue, changing, options_of, receipt_of
from decisions.stores import Stores
from ingest import Table
from storage.queues.rows import Row

MAX_NOTE = 10_000  # characters
TAKE_BACK = "none"

_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")  # which the CSV of cases puts before such a note
_MEANINGS = {verdict: verdict for verdict in VERDICTS} | {TAKE_BACK: None}


def read_verdicts(table: Table) -> list[Verdict]:
    """From rows with `case_id`, `verdict` and perhaps `note`. The table's warnings count the blank ones."""
    if not len(table):
        return []
    notes = table.strings("note") if table.find("note") else [None] * len(table)
    verdicts = []
    for row, (case_id, text, note) in enumerate(
        zip(table.strings("case_id"), table.strings("verdict"), notes, strict=True)
    ):
        if text is None:
            continue
        if (word := text.strip().lower()) not in _MEANINGS:
            remedy = f"Write {', '.join(VERDICTS)}, or {TAKE_BACK} to take one back."
            raise InvalidError(f"Row {row} has the verdict {text[:60]!r}. {remedy}", field="verdict", row=row)
        if len(note or "") > MAX_NOTE:
            raise InvalidError(
                f"The note in row {row} is over {MAX_NOTE:,} characters.", field="note", row=row
            )
        verdicts.append(Verdict(case_id or "", _MEANINGS[word], note and _FORMULA_GUARD.sub("", note), row))
    if not verdicts:
        raise InvalidError(f"Every verdict is blank. Write {', '.join(VERDICTS)}.", field="verdict")
    if blank := len(table) - len(verdicts):
        table.warnings = [*table.warnings, f"Rows with a blank verdict were passed over: {blank:,}."]
    return verdicts


def give_verdicts(
    name: str,
    verdicts: Sequence[Verdict],
    stores: Stores,
    *,
    at: float | None = None,
    retry: Retry | None = None,
) -> dict[str, Any]:
    """Stores all of the verdicts or none. A later one for a case corrects the earlier."""
    options_of(stores, name, at)
    with changing(stores, name, at) as queue:
        reply = queue.once(receipt_of("verdicts", retry, stores.secret), lambda: _record(queue, verdicts))
    calls.audit(queue=name, verdicts=len(verdicts))
    return reply


def _record(queue: Queue, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    numbers = [queue.number_of(verdict.case_id) for verdict in verdicts]
    cases = queue.rows.cases(set(numbers))
    for number, verdict in zip(numbers, verdicts, strict=True):
        if number not in cases:
            raise InvalidError(no_such_case(verdict.case_id), field="case_id", row=verdict.row)
    before = {number: case["verdict"] for number, case in cases.items()}
    weights = Weights(queue.rows, (case[name] for case in cases.values() for name in SUBJECTS), queue.now)
    queue.change(
        (cases[number], _judging(queue, weights, cases[number], verdict))
        for number, verdict in zip(numbers, verdicts, strict=True)
    )
    weights.save()
    corrected = sum(old not in (None, cases[number]["verdict"]) for number, old in before.items())
    return {"summary": {"verdicts": len(verdicts), "corrected": corrected}, "warnings": []}


def _judging(queue: Queue, weights: Weights, case: Row, given: Verdict) -> Row:
    change: Row = {"note": case["note"] if given.note is None else given.note}
    if given.verdict == case["verdict"]:
        return change
    weights.forget(case)
    change |= {"verdict": given.verdict, "lesson": weights.learn(case, given.verdict), "open_key": None}
    if given.verdict is not None:
        return change | {"state": "closed", "judged": queue.now, "ended": queue.now, "deadline": None}
    change |= {"judged": None, "note": given.note} | queue.reopening(case, queue.now)
    if case["handed_out"] is not None:  # Whoever takes a verdict back still has the case in hand.
        change |= {"state": "in_review", "deadline": queue.now + queue.options.lease_seconds}
    return change
