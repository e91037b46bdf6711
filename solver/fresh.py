"""The rule for events that a standing policy has not seen, where many scores tie.

The LP's rule lowers an event's chance of passing in two steps, from its ceiling to its floor and from there
to 0, and takes each step that returns more than the budget's price. Tied events all take a step together, so
on new traffic that rule spends far too much or next to nothing. Any chance up to the ceiling keeps the
promise, so new events get a price of their own, and take a part of the steps that return just that price.
"""

from typing import NamedTuple, Self

import numpy as np

from core.arrays import Floats
from solver.solve import TIE_TOLERANCE


class PassingRange(NamedTuple):
    """The range in which each event's chance of passing may be set. A fixed chance has steps of 0."""

    ceiling: Floats  # (n,)
    steps: Floats  # (n, 2): how far each step lowers the chance
    returns: Floats  # (n, 2): what each step gains for a unit of budget


class FreshRule(NamedTuple):
    """A rule that takes the steps that return more than `price`, and `share` of those that return it."""

    price: float
    share: float

    @classmethod
    def spending(cls, budget: float, allowed: PassingRange, costs: Floats) -> Self | None:
        """The rule that comes nearest to spending the budget on these events. None if no step pays."""
        sizes = allowed.steps * costs[:, None]
        pays = (sizes > 0) & (allowed.returns > 0)
        if not pays.any():
            return None
        returns, sizes = allowed.returns[pays], sizes[pays]
        left = budget - float(costs @ (1 - allowed.ceiling))
        if left >= sizes.sum():
            return cls(0.0, 0.0)
        order = np.argsort(-returns)
        last = min(int(np.searchsorted(np.cumsum(sizes[order]), left)), len(order) - 1)
        price = float(returns[order[last]])
        least, most = (float(sizes @ cls(price, share)._taken(returns)) for share in (0, 1))
        return cls(price, min(max((left - least) / (most - least), 0.0), 1.0))

    def inspection(self, allowed: PassingRange) -> Floats:
        passes = allowed.ceiling - (allowed.steps * self._taken(allowed.returns)).sum(axis=1)
        return 1 - np.maximum(passes, 0)

    def _taken(self, returns: Floats) -> Floats:
        is_tied = np.abs(returns - self.price) <= TIE_TOLERANCE * self.price
        return np.where(is_tied, self.share, returns > self.price)
