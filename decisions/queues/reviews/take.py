"""Reviews out: hands cases to an analyst, each for the length of a lease."""

from typing import Any

import numpy as np

from core import calls
from core.errors import InvalidError
from core.retry import Retry
from decisions.queues.cases import describe_case
from decisions.queues.options import HOUR
from decisions.queues.priority.backlog import Backlog
from decisions.queues.queue import Queue, changing, options_of, receipt_of
from decisions.queues.reviews.audits import draw_audits
from decisions.queues.reviews.choosing import Choice, Chooser, by_game, choose
from decisions.queues.totals import totals_of_review
from decisions.stores import Stores
from storage.queues.rows import Row


def take_reviews(
    name: str,
    count: int | None,
    stores: Stores,
    *,
    at: float | None = None,
    retry: Retry | None = None,
    seed: int | None = None,
    chooser: Chooser = by_game,
) -> dict[str, Any]:
    """Up to `count` cases or, without one, as many as the team's capacity has accrued.

    The game is solved with the queue unlocked, so that events keep coming in. If another analyst has taken
    one of the drawn cases meanwhile, it is solved again under the lock.
    """
    options_of(stores, name, at)
    receipt = receipt_of("reviews", retry, stores.secret)
    with changing(stores, name, at) as queue:
        reply, wanted = queue.earlier_reply(receipt), _allowance(queue, count)
        backlog = None if reply else Backlog(queue)
    if backlog is not None:
        choices = choose(backlog, wanted, seed, chooser)

        def hand_out() -> dict[str, Any]:
            drawn = queue.rows.cases(backlog.numbers[[choice.place for choice in choices]].tolist())
            allowed = _allowance(queue, count)
            if allowed == wanted and sum(case["state"] == "open" for case in drawn.values()) == len(choices):
                return _hand_out(queue, backlog, choices, allowed, seed)
            return _hand_out(queue, now := Backlog(queue), choose(now, allowed, seed, chooser), allowed, seed)

        with changing(stores, name, at) as queue:
            reply = queue.once(receipt, hand_out)
    calls.audit(queue=name, reviews=len(reply["reviews"]), seeded=seed is not None)
    return reply


def _accrued(queue: Queue) -> float:
    """The reviews that the team has had time for since its last, up to an hour's worth."""
    rate, last = queue.options.reviews_per_hour or 0.0, queue.state["last_review"]
    if last is None:
        return max(rate, 1.0)
    most = max(rate, 1.0) + (0.999 if rate % 1 else 0.0)  # At 1.5 an hour, each half review is carried over.
    return min(queue.state["review_credit"] + (queue.now - last) / HOUR * rate, most)


def _allowance(queue: Queue, count: int | None) -> int:
    if count is None and not queue.options.reviews_per_hour:
        raise InvalidError("This queue has no `reviews_per_hour`. Set it, or give `count`.", field="count")
    return int(_accrued(queue) + 1e-9) if count is None else count


def _hand_out(queue: Queue, backlog: Backlog, choices: list[Choice], count: int, seed: int | None) -> Row:
    by_number = {int(backlog.numbers[choice.place]): choice for choice in choices}
    fixed = sum(choice.chosen_by != "policy" for choice in choices)
    rng = np.random.default_rng(None if seed is None else [seed, 1])
    audits = draw_audits(queue, set(by_number), count - fixed, rng)
    numbers = [*by_number][: count - len(audits)] + audits
    found = queue.rows.cases(numbers)
    cases = [found[number] for number in numbers]

    if cases:
        chosen = Backlog.of(queue, cases)
        queue.change(
            (case, _leasing(queue, case, chosen, place, by_number.get(case["number"])))
            for place, case in enumerate(cases)
        )
    for case in cases:
        for key, amount in totals_of_review(case, queue.now):
            queue.totals[key] += amount
    queue.state |= {"review_credit": max(_accrued(queue) - len(cases), 0.0), "last_review": queue.now}
    return {
        "reviews": [describe_case(queue, case) for case in cases],
        "summary": {"reviews": len(cases), "open_cases": queue.state["open_cases"]},
        "warnings": [],
    }


def _leasing(queue: Queue, case: Row, chosen: Backlog, place: int, choice: Choice | None) -> Row:
    reasons = chosen.reasons(place, case)
    if choice is None or choice.chosen_by == "audit":
        choice = Choice(place, "audit", case["audit_probability"])
        reasons.insert(
            0, f"An audit: drawn at random, 1 in {1 / choice.probability:,.0f}, from cases out of time"
        )
    if others := choice.disguises:
        reasons.append(f"A likely disguise for {others:,} higher-scoring case{'s' * (others > 1)}")
    return {
        "state": "in_review",
        "deadline": queue.now + queue.options.lease_seconds,
        "open_key": None,
        "ended": None,
        "handed_out": queue.now,
        "chosen_by": choice.chosen_by,
        "score": float(chosen.scores[place]),
        "inspection_probability": choice.probability,
        "reasons": reasons or ["Nothing sets it apart from the other cases yet"],
    }
