"""The rows at hand, and the ways of guessing more that are likely to bind."""

import numpy as np

from core.arrays import Floats, Integers
from solver.batch import Batch
from solver.lp.program import Rows
from solver.merge import fixed_groups
from solver.search.index import Matches

_ROWS_TO_FIRM_COVERS = 2
_ROWS_PER_COVER = 2
_NEIGHBOURS = 8
_WEAK_SHARE = 0.1  # of the covers: those that a slightly lower price would turn into attackers
_FARTHEST = 30.0  # a disguise that keeps less than exp(−30) of its value needs no row


class RowPool:
    """Every row is valid, so a poor guess costs only time. `tolls` are −log u, one for each event."""

    def __init__(self, batch: Batch, break_even: Floats, deadline: float) -> None:
        self.batch, self.break_even, self.deadline = batch, break_even, deadline
        self.rows = Rows.none()
        self.strongest_last = np.argsort(-break_even)
        self.is_scouted = np.zeros(len(break_even), np.bool_)

    def search(
        self, attackers: Integers, limits: Floats, targets: Integers, tolls: Floats, keep: int
    ) -> Matches:
        return self.batch.search(attackers, limits, targets, tolls, keep, self.deadline)

    def add(self, attackers: Integers, targets: Integers, distances: Floats) -> bool:
        """Add a row for each pair with no −1 in it; the arrays broadcast. False if all were known."""
        attackers, targets = np.broadcast_arrays(attackers, targets)
        exists = (attackers >= 0) & (targets >= 0)
        retained = np.exp(-self.batch.evasion_cost * distances[exists])
        new = Rows(attackers[exists].astype(np.int32), targets[exists].astype(np.int32), retained)
        before, self.rows = self.rows.size(), self.rows.joined(new)
        return self.rows.size() > before

    def add_nearest(self, attackers: Integers, covers: Integers, tolls: Floats, keep: int) -> Matches:
        found = self.search(attackers, np.full(len(attackers), _FARTHEST), covers, tolls[covers], keep)
        self.add(attackers[:, None], found.targets, found.distances)
        return found

    def add_worst_for_each_cover(self, attackers: Integers, covers: Integers, tolls: Floats) -> None:
        """A crowd of similar attackers picks the same few covers, and would find the rest a few a round."""
        found = self.search(covers, -tolls[covers] - 1e-9, attackers, -tolls[attackers], _ROWS_PER_COVER)
        self.add(found.targets, covers[:, None], found.distances)

    def add_mesh(self, events: Integers) -> None:
        """Rows both ways between each of these and its nearest neighbours, whether attackers or covers.

        Where events lie densely in a few dimensions, every attacker has thousands of nearly equal covers,
        and a round rules out only a few. A chain of short rows stands for all the long ones at once.
        """
        no_tolls = np.zeros(len(events))
        found = self.search(events, no_tolls + _FARTHEST, events, no_tolls, 1 + _NEIGHBOURS)
        neighbours = np.where(found.targets == events[:, None], -1, found.targets)
        self.add(events[:, None], neighbours, found.distances)
        self.add(neighbours, events[:, None], found.distances)

    def scout(self, price: float, tolls: Floats) -> None:
        """Give attackers, and covers that may become attackers, rows to covers that will stay covers.

        Without them each fall in price would free attackers with no rows, and the price would only creep.
        """
        attacker_count = np.count_nonzero(self.break_even >= price)
        weak_count = int(_WEAK_SHARE * (len(self.break_even) - attacker_count))
        if self.is_scouted[self.strongest_last[: attacker_count + weak_count // 2]].all():
            return
        doubtful, firm = np.split(self.strongest_last, [attacker_count + weak_count])
        self.add_nearest(doubtful[~self.is_scouted[doubtful]], firm, tolls, _ROWS_TO_FIRM_COVERS)
        self.is_scouted[doubtful] = True

    def equalise(self) -> None:
        """When disguises are free, events that can reach each other share one u: that of the first."""
        events, groups = np.arange(len(self.batch)), fixed_groups(self.batch.features)
        groups = np.zeros(len(events)) if groups is None else groups
        _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
        leaders = np.where(firsts[group] == events, -1, firsts[group])
        self.add(np.append(events, leaders), np.append(leaders, events), np.zeros(2 * len(events)))
