"""Audits: a random sample of the cases that are about to expire, and what it says about those that did.

Every case that the policy passes over gets one known chance of an audit. That is at the last review before it
expires or, if nobody asked for a review in time, at one of the next.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from decisions.queues.options import HOUR
from decisions.queues.queue import Queue
from storage.queues.rows import Row

FEW_AUDITS = 30


def draw_audits(queue: Queue, taken: set[int], room: int, rng: np.random.Generator) -> list[int]:
    """The numbers of at most `room` cases to audit, in a call whose policy has `taken` others."""
    from solver.draw import draw  # A report needs this module, but not Numba.

    options, state = queue.options, queue.state
    earned = options.audit_fraction * len(taken)
    if not earned:
        return []
    # The audits that a case's lifetime pays for, if the team keeps its pace.
    reviews = sum(queue.rows.reviews_by_kind(queue.now - options.expire_after).values())
    planned = options.audit_fraction * reviews + earned
    state["audit_credit"] = min(state["audit_credit"] + earned, 2 * planned + 1)
    due = queue.rows.due_cases(["open", "expired"], queue.now + _until_next_call(queue, len(taken)))
    due = [c for c in due if c["audit_probability"] is None and not c["rule"] and c["number"] not in taken]
    if not due or not room:
        return []

    # One chance for all who are waiting has a smaller variance than one that follows each hour's crowd.
    waiting = state["open_cases"] - len(taken) + sum(case["state"] == "expired" for case in due)
    chance = min(max(planned + state["audit_credit"], planned / 4) / waiting, 1.0)
    due = due[: math.floor(min(math.ceil(2 * earned), room) / chance * (1 - 1e-9)) or 1]
    state["audit_credit"] -= chance * len(due)
    audited = draw(np.full(len(due), chance), 1.0, rng).tolist()
    queue.change((case, _sampled(case, chance, hit)) for case, hit in zip(due, audited, strict=True))
    return [case["number"] for case in due if case["audited"]]


def estimate_missed(totals: Mapping[str, float]) -> dict[str, Any]:
    """How many of the expired cases were malicious, with a 95% interval.

    Audits that have no answer, and expired cases that still await their chance, are taken to be like the
    rest. The interval is Fay and Feuer's for a weighted sum of counts, which holds when attacks are rare.
    """
    expired, answered = round(totals["expired"]), round(totals["answered_audits"])
    figures = {"expired": expired, "audits": answered, "malicious_audits": round(totals["malicious_audits"])}
    if not expired:
        return {"estimate": 0.0, "low": 0.0, "high": 0.0, **figures}
    if not answered or totals["answered_weight"] < 1e-9 or totals["sampled_from"] < 0.5:
        note = "No audit of these cases has a verdict yet, so any number of them may have been malicious."
        return {"estimate": None, "low": 0.0, "high": float(expired), **figures, "note": note}

    scale = totals["audit_weight"] / totals["answered_weight"] * expired / totals["sampled_from"]
    estimate = max(totals["missed"], 0.0) * scale
    variance = max(totals["missed_variance"], 0.0) * scale**2
    one_more = totals["sampled_from_weight"] / totals["sampled_from"] * scale  # what another find would add
    low = _gamma_quantile(0.025, estimate, variance)
    high = _gamma_quantile(0.975, estimate + one_more, variance + one_more**2)
    found: dict[str, Any] = {
        "estimate": min(estimate, expired),
        "low": min(low, expired),
        "high": min(high, expired),
        **figures,
    }
    if answered < FEW_AUDITS:
        found["note"] = (
            f"Only {answered} audits have a verdict, so the interval is wide. More will narrow it."
        )
    return found


def _until_next_call(queue: Queue, count: int) -> float:
    """A guess, on which only the audits' timing depends: the estimate is unbiased whatever it is."""
    options, last = queue.options, queue.state["last_review"]
    at_capacity = count / options.reviews_per_hour * HOUR if options.reviews_per_hour else 0.0
    return max(at_capacity, min(queue.now - (last or queue.now), HOUR))


def _sampled(case: Row, chance: float, audited: bool) -> Row:
    deadline = case["deadline"] if case["state"] == "open" else None
    return {
        "audit_probability": chance,
        "audit_time": case["deadline"],
        "audited": audited,
        "deadline": deadline,
    }


def _gamma_quantile(share: float, mean: float, variance: float) -> float:
    return float(gammaincinv(mean**2 / variance, share)) * variance / mean if mean > 1e-9 < variance else 0.0
