"""Events in: each joins the open case of its key, or opens one."""

import math
import time
from collections import Counter
from typing import Any

import numpy as np

from core import calls
from core.retry import Retry
from decisions.queues.intake.arrivals import Arrivals
from decisions.queues.intake.overflow import expire_overflow
from decisions.queues.intake.samples import thinned
from decisions.queues.options import HOUR
from decisions.queues.priority.novelty import novelty_of, sighted
from decisions.queues.queue import Queue, changing, options_of, receipt_of
from decisions.queues.totals import in_hour
from decisions.stores import Stores
from ingest import Table
from storage.queues.rows import Row

_UNSET = ("handed_out", "verdict", "audit_probability")
_CLEARLY_WORSE = math.log(3)  # in log-odds
_HIGHEST = ("rule", "prior", "attack_value", "inspection_cost")


def add_events(
    name: str, events: Table, stores: Stores, *, at: float | None = None, retry: Retry | None = None
) -> dict[str, Any]:
    """Stores all of the events or none, and returns each one's case."""
    arrivals = Arrivals(events, options_of(stores, name, at), stores, at or time.time())
    identities = arrivals.identities()
    with changing(stores, name, at) as queue:
        reply = queue.once(
            receipt_of("events", retry, stores.secret), lambda: _add(queue, arrivals, identities)
        )
    calls.audit(queue=name, queued=reply["summary"]["alerts"], new_cases=reply["summary"]["new_cases"])
    return reply


def _add(queue: Queue, arrivals: Arrivals, identities: dict[int, int]) -> dict[str, Any]:
    numbers, last_case = np.zeros(len(arrivals), np.int64), queue.state["last_case"]
    earlier = queue.rows.alerts.get(set(identities.values()))
    first_rows = {identity: row for row, identity in reversed(identities.items()) if identity not in earlier}
    repeats = {row: identity for row, identity in identities.items() if first_rows.get(identity) != row}
    is_new = arrivals.alerts.copy()
    is_new[list(repeats)] = False

    if is_new.any():
        cases = arrivals.cases(is_new)
        numbers[is_new] = np.array(_file(queue, arrivals.rows(cases)))[cases.of_event[is_new]]
    fresh = {x: {"hash": x, "number": int(numbers[row]), "time": queue.now} for x, row in first_rows.items()}
    queue.rows.alerts.put(fresh.values())
    for row, identity in repeats.items():
        numbers[row] = (earlier.get(identity) or fresh[identity])["number"]

    warnings, alerts, opened = (
        list(arrivals.warnings),
        int(is_new.sum()),
        queue.state["last_case"] - last_case,
    )
    queue.totals[in_hour(queue.now, "events")] += alerts
    queue.totals[in_hour(queue.now, "cases")] += opened
    if overflowed := expire_overflow(queue, last_case):
        warnings.append(
            f"The queue passed {queue.options.max_open_cases:,} open cases, so the lowest {overflowed:,} "
            "expired. Group events by fewer fields, or raise `max_open_cases`."
        )
    listed = numbers.tolist()
    ids = {number: queue.case_id(number) if number else None for number in set(listed)}
    summary = {"events": len(arrivals), "alerts": alerts, "duplicates": len(repeats), "new_cases": opened}
    return {
        "case_ids": list(map(ids.__getitem__, listed)),
        "summary": summary | {"open_cases": queue.state["open_cases"]},
        "warnings": warnings,
    }


def _file(queue: Queue, arrived: list[Row]) -> list[int]:
    """Adds these cases to the backlog, and returns their numbers there."""
    _judge_novelty(queue, arrived)
    cases = queue.rows.joinable_cases({case["key_hash"] for case in arrived})
    joined, opened = [], []
    for case in arrived:
        if (known := cases.get(case["key_hash"])) is None:
            opened.append(cases.setdefault(case["key_hash"], _opened(queue, case)))
        else:
            joined.append((known, _joined(queue, known, case)))
    queue.add(opened)
    queue.change(joined)
    return [cases[case["key_hash"]]["number"] for case in arrived]


def _judge_novelty(queue: Queue, arrived: list[Row]) -> None:
    hour = int(queue.now // HOUR)
    if queue.state["started"] is None:
        queue.state["started"] = queue.now
    counts: Counter[int] = Counter()
    for case in arrived:
        counts[case["key_hash"]] += case["count"]
        counts[case["kind_hash"]] += case["count"]
    earlier = queue.rows.sightings.get(counts)
    seen = {hash: sighted(earlier.get(hash), hash, hour, count) for hash, count in counts.items()}
    queue.rows.sightings.put(seen.values())
    age = hour - int(queue.state["started"] // HOUR) + 1
    for case in arrived:
        novelty = novelty_of(seen[case["key_hash"]], seen[case["kind_hash"]], age, queue.options)
        case["novelty"], case["novelty_reasons"] = novelty


def _opened(queue: Queue, case: Row) -> Row:
    queue.state["last_case"] += 1
    case |= dict.fromkeys(_UNSET) | {
        "number": queue.state["last_case"],
        "open_key": case["key_hash"],
        "first_seen": queue.now,
        "last_seen": queue.now,
        "audited": False,
        "overflowed": False,
    }
    return case | queue.reopening(case, queue.now)


def _joined(queue: Queue, case: Row, later: Row) -> Row:
    """The change that later events make. Score, novelty and values stay at their highest."""
    leads = (later["rule"], later["prior"]) > (case["rule"], case["prior"])
    lead = len(case["events"]) + later["lead"] if leads else case["lead"]
    events, lead = thinned([*case["events"], *later["events"]], lead)
    change = {"count": case["count"] + later["count"], "last_seen": queue.now, "events": events, "lead": lead}
    change |= {name: later[name] for name in _HIGHEST if later[name] > case[name]}
    if (later["severity"] or 0) > (case["severity"] or 0):
        change["severity"] = later["severity"]
    if leads:
        change["features"] = later["features"]
    if later["novelty"] > case["novelty"]:
        change |= {"novelty": later["novelty"], "novelty_reasons": later["novelty_reasons"]}
    # What makes a case clearly worse must get a whole wait, and not the last minute of the earlier one.
    if later["rule"] > 0 or max(later[name] - case[name] for name in ("prior", "novelty")) > _CLEARLY_WORSE:
        change["deadline"] = queue.reopening(case | change, queue.now)["deadline"]
    return change
