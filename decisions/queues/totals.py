"""What each case adds to the report's running totals.

A case's share is a function of its row alone. So a change of state, a corrected verdict included, is counted
by taking away the old row's share and adding the new one's.
"""

from collections.abc import Iterator

from decisions.queues.options import DAY, HOUR
from storage.queues.rows import Row

Key = tuple[int, str, str]  # the hour since 1970, the figure's name, and a kind of alert or ""

WAIT_BOUNDS = (60, 300, 900, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR, DAY, 3 * DAY)


def in_hour(time: float, name: str) -> Key:
    return int(time // HOUR), name, ""


def of_kind(time: float, name: str, kind: str) -> Key:
    """Kinds are counted by the day, since there may be hundreds."""
    return int(time // DAY) * 24, name, kind


def totals_of_review(case: Row, now: float) -> Iterator[tuple[Key, float]]:
    """For one handing out. A case whose lease ends is counted again, since it cost another review."""
    wait = now - case["first_seen"]
    yield in_hour(now, f"reviews:{case['chosen_by']}"), 1
    yield in_hour(now, f"waits:{sum(wait > bound for bound in WAIT_BOUNDS)}"), 1
    yield in_hour(now, "waited_seconds"), wait
    yield of_kind(now, "reviews", case["kind"]), 1


def totals_of(case: Row) -> Iterator[tuple[Key, float]]:
    verdict = case["verdict"]
    if verdict is not None:
        yield in_hour(case["judged"], f"verdicts:{verdict}"), 1
        if case["handed_out"] is not None:
            yield in_hour(case["judged"], f"reviewed:{verdict}"), 1
            yield of_kind(case["handed_out"], verdict, case["kind"]), 1
    if case["state"] == "expired":
        yield in_hour(case["ended"], "excused" if case["rule"] < 0 else "expired"), 1
        yield in_hour(case["ended"], "overflowed"), case["overflowed"]
    if case["audit_probability"] is not None:
        for name, amount in _audit_terms(case):
            yield in_hour(case["audit_time"], name), amount


def _audit_terms(case: Row) -> Iterator[tuple[str, float]]:
    """The Horvitz–Thompson estimate of the sampled-from cases' attacks, less those that were found."""
    others = 1 / case["audit_probability"] - 1  # the unseen cases that an audited one stands for
    is_malicious = case["verdict"] == "malicious"
    if case["state"] == "expired":
        yield "sampled_from", 1
        yield "sampled_from_weight", others + 1
    if not case["audited"]:
        yield "missed", -is_malicious
        return
    yield "audits", 1
    yield "audit_weight", others
    if case["verdict"] in ("malicious", "benign"):
        yield "answered_audits", 1
        yield "answered_weight", others
        yield "malicious_audits", is_malicious
        yield "missed", others * is_malicious
        yield "missed_variance", others * (others + 1) * is_malicious
