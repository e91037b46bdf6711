"""Simulated weeks of a queue, through its real audits, totals and estimate, but with no database or game.

The policy takes the highest of random scores. Which cases were attacks is drawn afterwards, since audits
never depend on it, so one run serves several kinds of attack.
"""

from collections import defaultdict
from heapq import nlargest
from operator import itemgetter

import numpy as np

from decisions.queues.options import DAY, HOUR
from decisions.queues.queue import Queue
from decisions.queues.reviews.audits import draw_audits, estimate_missed
from decisions.queues.totals import totals_of

ROUND = 2 * HOUR
_UNSET = dict.fromkeys(("verdict", "handed_out", "audit_probability"))


def steady(hour, rng):
    return 4


def irregular(hour, rng):
    return int(rng.integers(1, 24)) if rng.random() < 1 / 3 else 0


def office_hours(hour, rng):
    """The first day is a Wednesday."""
    return 16 if 8 <= hour % 24 < 16 and hour // 24 % 7 not in (3, 4) else 0


class _Rows:
    """What audits and expiry ask of a queue's rows."""

    def __init__(self):
        self.queue = dict.fromkeys(("clock", "due", "last_review", "started"))
        self.queue |= {"options": {"clock": "caller"}, "purged": np.inf, "open_cases": 0, "audit_credit": 0.0}
        self.with_deadline, self.reviewed = [], []

    def add_cases(self, cases):
        self.with_deadline = [case for case in self.with_deadline if case["deadline"] is not None] + cases

    def change_cases(self, changes):
        pass  # The queue has changed them in place.

    def due_cases(self, states, time):
        return [x for x in self.with_deadline if x["state"] in states and (x["deadline"] or np.inf) <= time]

    def next_deadline(self):
        return next((case["deadline"] for case in self.with_deadline if case["state"] == "open"), None)

    def reviews_by_kind(self, since):
        return {0: len(self.reviewed) - int(np.searchsorted(self.reviewed, since, "right"))}


class AuditRun:
    def __init__(self, schedule, rng, days=10, cases_per_round=12):
        queue, cases = Queue(rows := _Rows()), []
        for now in range(ROUND, days * DAY + 1, ROUND):
            queue.now = now
            queue.catch_up()
            new = _UNSET | {"rule": 0, "audited": False, "overflowed": False, "first_seen": now}
            new |= queue.reopening(new, now)
            scores = rng.random(rng.poisson(cases_per_round * (1 + np.sin(2 * np.pi * now / DAY) / 2)))
            arrived = [new | {"number": n, "score": x} for n, x in enumerate(scores.tolist(), len(cases))]
            queue.add(arrived)
            cases += arrived
            if count := schedule(now // HOUR, rng):
                waiting = (case for case in rows.with_deadline if case["state"] == "open")
                taken = [case["number"] for case in nlargest(count, waiting, itemgetter("score"))]
                audits = draw_audits(queue, set(taken), count, rng)
                numbers = taken[: count - len(audits)] + audits
                queue.change((cases[n], {"state": "closed", "deadline": None}) for n in numbers)
                rows.reviewed += [now] * len(numbers)
                queue.state["last_review"] = now
        self.cases, self._totals = cases, queue.totals
        self.audit_share = sum(case["audited"] for case in cases) / len(rows.reviewed)
        self.scores, self.days = np.array([(x["score"], x["first_seen"] / DAY) for x in cases]).T
        self._expired = np.array([case["state"] == "expired" for case in cases])

    def outcome(self, is_attack):
        """How many attacks really expired, and the queue's estimate once every review has its verdict."""
        totals = defaultdict(float)
        for (_, name, _), amount in self._totals.items():
            totals[name] += amount
        for case in self.cases:
            if case["state"] == "closed" and case["audit_probability"] is not None:
                judged = case | {
                    "verdict": "malicious" if is_attack[case["number"]] else "benign",
                    "judged": 0,
                }
                for row, sign in (case, -1), (judged, 1):
                    for (_, name, _), amount in totals_of(row):
                        totals[name] += sign * amount
        return int(np.count_nonzero(is_attack & self._expired)), estimate_missed(totals)
