"""What a change of a queue's options does to the cases that are waiting."""

import numpy as np

from core.arrays import Mask
from decisions.queues.options import QueueOptions
from decisions.queues.queue import Queue
from decisions.rules import conditions_of, matches
from ingest import table_from_json
from ingest.tools.spelling import AnySpelling
from storage.queues.rows import CaseFilter, Row

_PAGE = 5000


def apply_to_open_cases(queue: Queue, new: QueueOptions) -> None:
    """New rules are matched against the events that each case kept. A new `expire_after` moves its end."""
    old, queue.options = queue.options, new
    rules_differ = [*old.always_inspect, None, *old.never_inspect] != [
        *new.always_inspect,
        None,
        *new.never_inspect,
    ]
    wanted = CaseFilter(states=["open"])
    while (rules_differ or old.expire_after != new.expire_after) and (
        cases := queue.rows.find_cases(wanted, _PAGE)
    ):
        rules = _rules_of(cases, new, queue.now) if rules_differ else [case["rule"] for case in cases]
        changes = []
        for case, rule in zip(cases, rules, strict=True):
            waits_since = queue.now if case["deadline"] is None else case["deadline"] - old.expire_after
            changes.append((case, {"rule": rule} | queue.reopening(case | {"rule": rule}, waits_since)))
        queue.change(changes)
        wanted = wanted._replace(before=cases[-1]["number"])


def _rules_of(cases: list[Row], options: QueueOptions, now: float) -> list[int]:
    table = AnySpelling(table_from_json([event for case in cases for event in case["events"]]))
    starts = np.cumsum([0, *(len(case["events"]) for case in cases[:-1])])

    def matched(option: str) -> Mask:
        rules = getattr(options, option)
        found = matches(table, option, rules, [name for rule in rules for name in conditions_of(rule)], now)
        return np.zeros(len(table), bool) if found is None else found

    always = np.logical_or.reduceat(matched("always_inspect"), starts)
    never = np.logical_and.reduceat(matched("never_inspect"), starts)
    return np.where(always, 1, -never.astype(int)).tolist()
