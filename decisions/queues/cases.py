"""Cases as callers see them, with the reasons for their scores."""

from datetime import UTC, datetime
from typing import Any

from core.errors import InvalidError, NotFoundError
from decisions.queues.options import CaseQuery
from decisions.queues.priority.backlog import Backlog
from decisions.queues.queue import Queue, reading
from decisions.stores import Stores
from storage.queues.rows import CaseFilter, Row

_AS_STORED = ("state", "key", "kind", "host", "count")
_OF_REVIEW = ("score", "inspection_probability", "chosen_by", "reasons", "verdict", "note")


def list_cases(name: str, query: CaseQuery, stores: Stores) -> dict[str, Any]:
    """One page, newest first. `next` is the `before` of the page after it."""
    with reading(stores, name) as queue:
        before = None if query.before is None else queue.number_of(query.before)
        if before == 0:
            raise InvalidError("`before` is no case of this queue. Give a page's `next`.", field="before")
        wanted = CaseFilter(query.state, query.verdict, query.since, query.until, query.search, before)
        found = queue.rows.find_cases(wanted, query.limit + 1)
        cases = describe_cases(queue, found[: query.limit])
    return {"cases": cases, "next": cases[-1]["case_id"] if len(found) > query.limit else None}


def get_case(name: str, case_id: str, stores: Stores) -> dict[str, Any]:
    with reading(stores, name) as queue:
        if not (found := queue.rows.cases([queue.number_of(case_id)])):
            raise NotFoundError(no_such_case(case_id), field="case_id")
        return describe_cases(queue, list(found.values()))[0]


def no_such_case(case_id: str) -> str:
    return f"This queue has no case {case_id[:80]!r}. It may have been deleted after `keep_days`."


def describe_cases(queue: Queue, cases: list[Row]) -> list[dict[str, Any]]:
    """A case that was handed out shows the score that it had then, and any other its score now."""
    if unseen := [case for case in cases if case["state"] == "open" or case["handed_out"] is None]:
        backlog = Backlog.of(queue, unseen)
        for place, case in enumerate(unseen):
            case |= {"score": float(backlog.scores[place]), "reasons": backlog.reasons(place, case)}
    return [describe_case(queue, case) for case in cases]


def describe_case(queue: Queue, case: Row) -> dict[str, Any]:
    state = case["state"]
    times = {
        "first_seen": case["first_seen"],
        "last_seen": case["last_seen"],
        "expires": case["ended"] if state == "expired" else case["deadline"] if state == "open" else None,
        "handed_out": case["handed_out"],
        "lease_ends": case["deadline"] if state == "in_review" else None,
        "judged": case["judged"],
    }
    return {
        "case_id": queue.case_id(case["number"]),
        **{name: case[name] for name in _AS_STORED},
        **{name: timestamp(time) for name, time in times.items()},
        **{name: case[name] for name in _OF_REVIEW},
        "events": case["events"],
    }


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
