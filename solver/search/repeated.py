"""A search that is made again and again, as a policy settles.

The last search proved that no target costs an attacker less than some amount. If the attacker still has a
disguise at that cost, or wants none that is dearer, then only a target whose offset has fallen can beat it.
So after the first rounds, few attackers need every target, and the rest need few.
"""

import numpy as np

from core.arrays import Floats, Integers
from solver.deadline import Deadline
from solver.search.index import Index, Matches, rate_of

_ROUNDING = 1e-12  # of a cost
_LEAST_FALL = 5e-14  # of an offset. It is taken off what is proven, so that smaller falls cannot add up.


class RepeatedSearch:
    """The arrays have an entry for each event of the index."""

    def __init__(self, index: Index, evasion_cost: float) -> None:
        self.index, self.evasion_cost, count = index, evasion_cost, len(index.cell)
        self._offsets = np.full(count, np.inf)  # infinite if it was no target
        self._least = np.full(count, -np.inf)  # no target costs less, at those offsets
        self._target, self._distance = np.full(count, -1), np.zeros(count)

    def search(
        self,
        attackers: Integers,
        limits: Floats,
        targets: Integers,
        offsets: Floats,
        deadline: Deadline,
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        """Each attacker's cheapest target under its limit, and `draw` more as in `Index.search`."""
        if not len(attackers):
            return self._last_disguises(attackers, limits, 1 + draw)
        has_fallen = offsets < self._offsets[targets] - _LEAST_FALL
        self._offsets.fill(np.inf)
        self._offsets[targets] = offsets
        least = self._least[attackers] - _LEAST_FALL
        found = self._last_disguises(attackers, limits, 1 + draw)
        is_settled = found.costs[:, 0] <= least + _ROUNDING

        for chosen, among in ((is_settled, has_fallen), (~is_settled, np.ones_like(has_fallen))):
            if len(rows := chosen.nonzero()[0]) and among.any():
                prepared = self.index.targets(targets[among], offsets[among], self.evasion_cost)
                new = self.index.search(
                    attackers[rows], found.costs[rows, 0], prepared, 1, deadline, draw=draw, noise=noise
                )
                found.is_complete[rows], cheaper = new.is_complete, np.flatnonzero(new.targets[:, 0] >= 0)
                for kept, others in zip(found[:3], new[:3], strict=True):
                    kept[rows[cheaper]] = others.take(cheaper, axis=0)

        self._least = np.where(has_fallen.any(), -np.inf, self._least - _LEAST_FALL)
        proven = np.minimum(found.costs[:, 0], np.where(is_settled, least, np.inf))
        self._least[attackers] = np.where(found.is_complete, proven, -np.inf)
        self._target[attackers], self._distance[attackers] = found.targets[:, 0], found.distances[:, 0]
        return found

    def _last_disguises(self, attackers: Integers, limits: Floats, width: int) -> Matches:
        """Those that are still under the limits."""
        targets, distances = self._target[attackers], self._distance[attackers]
        costs = self._offsets[targets] + rate_of(self.evasion_cost) * distances
        is_held, shape = (targets >= 0) & (costs < limits), (len(attackers), width)
        found = Matches(
            np.full(shape, -1), np.full(shape, np.inf), np.zeros(shape), np.ones(shape[0], np.bool_)
        )
        found.targets[:, 0], found.distances[:, 0] = np.where(is_held, targets, -1), distances * is_held
        found.costs[:, 0] = np.where(is_held, costs, limits)
        return found
