"""A queue's report: what came in, what was reviewed and found, and what was missed."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from core.errors import InvalidError
from decisions.queues.cases import timestamp
from decisions.queues.options import HOUR, VERDICTS
from decisions.queues.queue import Queue, reading
from decisions.queues.reviews.audits import estimate_missed
from decisions.queues.totals import WAIT_BOUNDS
from decisions.stores import Stores

NOISIEST_KINDS = 10
_STEPS = (1, 3, 6, 24, 7 * 24)  # hours
_MOST_STEPS = 120
_CHOOSERS = ("policy", "audit", "rule")

Totals = Mapping[str, float]


def report_on(
    name: str, stores: Stores, since: float | None = None, until: float | None = None
) -> dict[str, Any]:
    """For the whole hours that the span touches, by default all. The backlog is that of the present."""
    if since is not None and until is not None and since >= until:
        raise InvalidError("`since` is not before `until`. Swap them.", field="since")
    with reading(stores, name) as queue:
        first = int(max(since or 0.0, queue.state["started"] or queue.now) // HOUR)
        last = int(queue.now // HOUR) if until is None or until > queue.now else math.ceil(until / HOUR) - 1
        hours = last - first + 1
        step = next((step for step in _STEPS if hours <= step * _MOST_STEPS), -(-hours // _MOST_STEPS))
        totals: dict[str, float] = defaultdict(float)
        steps: list[dict[str, float]] = [defaultdict(float) for _ in range(0, hours, step)]
        for place, figure, amount in queue.rows.totals(first, last, step):
            totals[figure] += amount
            steps[place][figure] = amount
        judged = totals["reviewed:malicious"] + totals["reviewed:benign"]
        return {
            "queue": name,
            "since": timestamp(first * HOUR),
            "until": timestamp(min((last + 1) * HOUR, queue.now)),
            **_counts(totals),
            "overflowed": round(totals["overflowed"]),
            "excused": round(totals["excused"]),
            "reviews_by": {by: round(totals[f"reviews:{by}"]) for by in _CHOOSERS},
            "verdicts": {verdict: round(totals[f"verdicts:{verdict}"]) for verdict in VERDICTS},
            "malicious_share": totals["reviewed:malicious"] / judged if judged else None,
            "backlog": backlog_of(queue),
            "wait": _waits(totals),
            "noisiest_kinds": _noisiest_kinds(queue, first, last),
            "missed": estimate_missed(totals),
            "step_seconds": step * HOUR,
            "timeline": [
                {"start": timestamp((first + place * step) * HOUR), **_counts(part)}
                for place, part in enumerate(steps)
            ],
        }


def backlog_of(queue: Queue) -> dict[str, Any]:
    oldest = queue.rows.oldest_open()
    return {
        "open": queue.state["open_cases"],
        "in_review": queue.rows.count_in_review(),
        "oldest_seconds": None if oldest is None else queue.now - oldest,
    }


def _counts(totals: Totals) -> dict[str, int]:
    reviews = sum(totals[f"reviews:{by}"] for by in _CHOOSERS)
    figures = {name: totals[name] for name in ("events", "cases", "expired")}
    figures |= {"reviews": reviews, "malicious": totals["verdicts:malicious"]}
    return {name: round(amount) for name, amount in figures.items()}


def _waits(totals: Totals) -> dict[str, Any]:
    """From a case's first event to its review."""
    bounds = [*WAIT_BOUNDS, None]
    counts = [round(totals[f"waits:{place}"]) for place in range(len(bounds))]
    reviews = sum(counts)
    return {
        "mean_seconds": totals["waited_seconds"] / reviews if reviews else None,
        "histogram": [{"up_to_seconds": x, "reviews": n} for x, n in zip(bounds, counts, strict=True)],
    }


def _noisiest_kinds(queue: Queue, first: int, last: int) -> list[dict[str, Any]]:
    """The kinds that cost the most reviews for each find, over the whole days of the span."""
    kinds: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(("reviews", *VERDICTS), 0))
    for kind, figure, amount in queue.rows.totals_by_kind(first - first % 24, last):
        kinds[kind][figure] = round(amount)
    ranked = sorted(
        kinds.items(), key=lambda item: (-item[1]["reviews"] / (item[1]["malicious"] + 1), item[0])
    )
    return [{"kind": kind, **figures} for kind, figures in ranked[:NOISIEST_KINDS]]
