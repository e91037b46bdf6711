"""The orders of review that a replay compares: the queue's own, and those that teams use without one."""

from collections.abc import Callable

import numpy as np

from core.arrays import Floats, Integers
from decisions.queues.priority.backlog import Backlog
from decisions.queues.reviews.choosing import Choice, Chooser, by_game


def ranking(*keys: Callable[[Backlog], Floats]) -> Chooser:
    """Takes the cases that are highest by the first key, then by the next, and then at random."""

    def choose(backlog: Backlog, free: Integers, count: int, seed: int | None) -> list[Choice]:
        free = np.random.default_rng(seed).permutation(free[backlog.rules[free] == 0])
        order = np.lexsort([np.arange(len(free)), *(-key(backlog)[free] for key in reversed(keys))])
        return [Choice(place, "policy", 1.0) for place in free[order[:count]].tolist()]

    return choose


def _last_seen(backlog: Backlog) -> Floats:
    return backlog.column("last_seen")


ORDERS: dict[str, Chooser] = {
    "queue": by_game,
    "newest_first": ranking(_last_seen),
    "highest_score_first": ranking(lambda backlog: backlog.column("prior"), _last_seen),
    "random": ranking(),
}
