"""Reviews out: hands cases to an analyst, each for the length of a lease."""

from functools import partial

import numpy as np

from core import calls
from core.errors import InvalidError
from core.retry import Retry
from decisions.queues import lifecycle
from decisions.queues.describing import describe_case
from decisions.queues.intake.recheck import recheck_open_cases
from decisions.queues.lifecycle import Review
from decisions.queues.options import HOUR
from decisions.queues.priority.backlog import Backlog
from decisions.queues.queue import Queue
from decisions.queues.retries import earlier_reply, once, receipt_of
from decisions.queues.reviews.audits import draw_audits
from decisions.queues.reviews.choosing import Choice, Chooser, by_game
from decisions.queues.status import waiting_cases
from decisions.queues.transactions import read_transaction, write_transaction
from decisions.queues.views import ReviewsReply
from decisions.stores import Stores
from storage.queues.records import Case, Content, Rule, State

_UNLOCKED_TRIES = 2


def take_reviews(
    name: str,
    count: int | None,
    stores: Stores,
    *,
    at: float | None = None,
    retry: Retry | None = None,
    seed: int | None = None,
    chooser: Chooser = by_game,
) -> ReviewsReply:
    """Up to `count` cases or, without one, as many as the team's capacity has accrued.

    The game is solved with the queue unlocked, so that events keep coming in. If another analyst has taken
    one of the drawn cases meanwhile, it is solved again, and at last under the lock.
    """
    recheck_open_cases(stores.queues.state(name), stores)
    receipt, reply, tries = receipt_of("reviews", retry, stores.secret), None, 0
    while reply is None:
        with read_transaction(stores, name, at) as queue:
            if reply := earlier_reply(queue, receipt):
                break
            wanted, backlog = _allowance(queue, count), Backlog(queue)
        choices, tries = chooser(backlog, wanted, seed), tries + 1
        with write_transaction(stores, name, at, needs_time=True) as queue:
            if _allowance(queue, count) != wanted or not _still_wait(queue, backlog, choices):
                if tries < _UNLOCKED_TRIES:
                    continue
                wanted, backlog = _allowance(queue, count), Backlog(queue)
                choices = chooser(backlog, wanted, seed)
            reply = once(queue, receipt, partial(_hand_out, queue, backlog, choices, wanted, seed))
    case_ids = [case["case_id"] for case in reply["reviews"]]
    calls.audit(
        queue=name, reviews=len(case_ids), cases=case_ids[: calls.MOST_NAMED], seeded=seed is not None
    )
    return reply


def _accrued(queue: Queue) -> float:
    """The reviews that the team has had time for since its last, up to an hour's worth."""
    rate, last = queue.options.reviews_per_hour or 0.0, queue.state.last_review
    if last is None:
        return max(rate, 1.0)
    most = max(rate, 1.0) + (0.999 if rate % 1 else 0.0)  # At 1.5 an hour, each half review is carried over.
    return min(queue.state.review_credit + abs(queue.now - last) / HOUR * rate, most)


def _allowance(queue: Queue, count: int | None) -> int:
    if count is None and not queue.options.reviews_per_hour:
        raise InvalidError("This queue has no `reviews_per_hour`. Set it, or give `count`.", field="count")
    return int(_accrued(queue) + 1e-9) if count is None else count


def _numbers(backlog: Backlog, choices: list[Choice]) -> list[int]:
    return backlog.cases.number[[choice.place for choice in choices]].tolist()


def _still_wait(queue: Queue, backlog: Backlog, choices: list[Choice]) -> bool:
    cases = queue.cases.get(_numbers(backlog, choices)).values()
    return sum(case.state is State.OPEN for case in cases) == len(choices)


def _hand_out(
    queue: Queue, backlog: Backlog, choices: list[Choice], count: int, seed: int | None
) -> ReviewsReply:
    chosen = dict(zip(_numbers(backlog, choices), choices, strict=True))
    rng = np.random.default_rng(None if seed is None else [seed, 1])
    audits = draw_audits(queue, set(chosen), count - sum(choice.is_urgent for choice in choices), rng)
    numbers = [*chosen][: count - len(audits)] + [case.number for case in audits]
    cases, contents = queue.cases.get(numbers), queue.rows.contents.get(numbers)
    of_audits = Backlog.of(queue, audits) if audits else backlog
    chosen |= {case.number: Choice(place) for place, case in enumerate(audits)}

    reviews = []
    for position, number in enumerate(numbers):
        among = backlog if position < len(numbers) - len(audits) else of_audits
        review = _review(among, chosen[number], cases[number], contents[number])
        reviews.append(
            describe_case(queue, lifecycle.hand_out(queue, cases[number], review), contents[number])
        )
    queue.state.review_credit, queue.state.last_review = max(_accrued(queue) - len(reviews), 0.0), queue.now
    warnings = []
    if not all(choice.is_optimal for choice in choices):
        warnings.append(
            f"The choice ran out of its `time_limit` of {queue.options.time_limit:g} seconds, so these cases "
            "were drawn from the best policy found by then, which may not be optimal."
        )
    summary = {"reviews": len(reviews), "open_cases": waiting_cases(queue)}
    return ReviewsReply(reviews=reviews, summary=summary, warnings=warnings)


def _review(backlog: Backlog, choice: Choice, case: Case, content: Content) -> Review:
    score = float(backlog.scores[choice.place])
    reasons = backlog.reasons(choice.place, case, content, of_value=not case.audited)
    if case.audited and case.audit_probability and case.rule is not Rule.ALWAYS_INSPECT:
        reason = f"An audit: drawn at random, 1 in {1 / case.audit_probability:,.0f}, from cases out of time"
        return Review("audit", case.audit_probability, score, [reason, *reasons])
    if others := choice.disguises:
        reasons.append(f"A likely disguise for {others:,} higher-scoring case{'s' * (others > 1)}")
    reasons = reasons or ["Nothing sets it apart from the other cases yet"]
    return Review(
        "rule" if case.rule is Rule.ALWAYS_INSPECT else "policy", choice.probability, score, reasons
    )
