"""The LP's rows found so far, and the searches that add rows which are likely to bind."""

import numpy as np

from core.arrays import Floats, Integers
from solver.batch import MergedBatch
from solver.deadline import Deadline
from solver.lp.program import Rows
from solver.merge import fixed_groups
from solver.search.index import Matches

_ROWS_TO_FIRM_COVERS = 2
_WEAK_SHARE = 0.2  # of the covers: those that a slightly lower price would turn into attackers
FARTHEST = 30.0  # a disguise that keeps less than exp(−30) of its value needs no row


class RowPool:
    """The rows found so far. Any row is valid, so a poor guess costs only time.

    Similar attackers have the same few cheapest covers, but the optimum spreads them over many that cost
    nearly the same. Rows to the cheapest alone would rule those out a few in each round. So each search also
    draws some rows at random, and a few rounds are enough. `offsets` are −log u, one for each event.
    """

    def __init__(self, batch: MergedBatch, break_even: Floats, deadline: Deadline) -> None:
        self.batch, self.break_even, self.deadline = batch, break_even, deadline
        self.rows = Rows.none()
        self.strongest_last = np.argsort(-break_even)
        self.has_firm_rows = np.zeros(len(break_even), np.bool_)

    def add(self, attackers: Integers, targets: Integers, distances: Floats) -> bool:
        """Add a row for each pair with no −1 in it; the arrays broadcast. False if all were known."""
        attackers, targets = np.broadcast_arrays(attackers, targets)
        exists = (attackers >= 0) & (targets >= 0)
        if not exists.any() or self.deadline.has_passed():
            return False
        retained = np.exp(-self.batch.evasion_cost * distances[exists])
        new = Rows(attackers[exists].astype(np.int32), targets[exists].astype(np.int32), retained)
        before, self.rows = self.rows.size(), self.rows.joined(new)
        return self.rows.size() > before

    def add_covers(
        self,
        attackers: Integers,
        limits: Floats,
        covers: Integers,
        offsets: Floats,
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        """Add rows from each attacker to its cheapest cover, and to some others that cost under its limit."""
        found = self._search(attackers, limits, covers, offsets, draw, noise)
        self.add(attackers[:, None], found.targets, found.distances)
        return found

    def add_attackers(
        self,
        covers: Integers,
        limits: Floats,
        attackers: Integers,
        offsets: Floats,
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        """The converse: add rows to each cover from the attackers that it tempts most. Costs are log u."""
        found = self._search(covers, limits, attackers, -offsets, draw, noise)
        self.add(found.targets, covers[:, None], found.distances)
        return found

    def add_firm_covers(self, price: float, offsets: Floats, noise: float) -> None:
        """Give attackers, and covers that may become attackers, rows to covers that will stay covers.

        Without them each fall in price would free attackers with no rows, and the price would only creep.
        """
        attacker_count = np.count_nonzero(self.break_even >= price)
        weak_count = int(_WEAK_SHARE * (len(self.break_even) - attacker_count))
        if self.has_firm_rows[self.strongest_last[: attacker_count + weak_count // 2]].all():
            return
        doubtful, firm = np.split(self.strongest_last, [attacker_count + weak_count])
        doubtful = doubtful[~self.has_firm_rows[doubtful]]
        # Any firm cover will do, so half of them are enough to search.
        self.add_covers(
            doubtful, np.full(len(doubtful), FARTHEST), firm[::2], offsets, _ROWS_TO_FIRM_COVERS, noise
        )
        self.has_firm_rows[doubtful] = True

    def equalise(self) -> None:
        """Add the rows for δ = 0, by which events that can reach each other share the u of the first."""
        events, groups = np.arange(len(self.batch)), fixed_groups(self.batch.features)
        groups = np.zeros(len(events)) if groups is None else groups
        _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
        leaders = np.where(firsts[group] == events, -1, firsts[group])
        self.add(np.append(events, leaders), np.append(leaders, events), np.zeros(2 * len(events)))

    def _search(
        self, events: Integers, limits: Floats, targets: Integers, offsets: Floats, draw: int, noise: float
    ) -> Matches:
        if self.deadline.has_passed():
            targets = targets[:0]
        return self.batch.search(events, limits, targets, offsets[targets], 1, self.deadline, draw, noise)
