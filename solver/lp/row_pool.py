"""The LP's rows found so far, and heuristics that add rows which are likely to bind."""

import numpy as np

from core.arrays import Floats, Integers
from solver.batch import MergedBatch
from solver.deadline import Deadline
from solver.lp.program import Rows
from solver.merge import fixed_groups
from solver.search.index import Matches

_ROWS_TO_FIRM_COVERS = 2
_ROWS_PER_COVER = 2
_NEIGHBOURS = 8
_WEAK_SHARE = 0.1  # of the covers: those that a slightly lower price would turn into attackers
_FARTHEST = 30.0  # a disguise that keeps less than exp(−30) of its value needs no row


class RowPool:
    """The rows found so far. Any row is valid, so a poor guess costs only time. `offsets` are −log u."""

    def __init__(self, batch: MergedBatch, break_even: Floats, deadline: Deadline) -> None:
        self.batch, self.break_even, self.deadline = batch, break_even, deadline
        self.rows = Rows.none()
        self.strongest_last = np.argsort(-break_even)
        self.has_firm_rows = np.zeros(len(break_even), np.bool_)

    def search(
        self, attackers: Integers, limits: Floats, targets: Integers, offsets: Floats, keep: int
    ) -> Matches:
        return self.batch.search(attackers, limits, targets, offsets, keep, self.deadline)

    def add(self, attackers: Integers, targets: Integers, distances: Floats) -> bool:
        """Add a row for each pair with no −1 in it; the arrays broadcast. False if all were known."""
        if self.deadline.has_passed():
            return False
        attackers, targets = np.broadcast_arrays(attackers, targets)
        exists = (attackers >= 0) & (targets >= 0)
        retained = np.exp(-self.batch.evasion_cost * distances[exists])
        new = Rows(attackers[exists].astype(np.int32), targets[exists].astype(np.int32), retained)
        before, self.rows = self.rows.size(), self.rows.joined(new)
        return self.rows.size() > before

    def add_nearest(self, attackers: Integers, covers: Integers, offsets: Floats, keep: int) -> Matches:
        found = self.search(attackers, np.full(len(attackers), _FARTHEST), covers, offsets[covers], keep)
        self.add(attackers[:, None], found.targets, found.distances)
        return found

    def add_worst_for_each_cover(self, attackers: Integers, covers: Integers, offsets: Floats) -> None:
        """Add rows from each cover's most tempted attackers.

        Many similar attackers pick the same few covers, and would find the rest only a few in each round.
        """
        found = self.search(covers, -offsets[covers] - 1e-9, attackers, -offsets[attackers], _ROWS_PER_COVER)
        self.add(found.targets, covers[:, None], found.distances)

    def add_mesh(self, events: Integers) -> None:
        """Add rows both ways between each of these events and its nearest neighbours.

        Where events lie densely in a few dimensions, every attacker has thousands of nearly equal covers,
        and a round rules out only a few. A chain of short rows stands for all the long ones at once.
        """
        no_offsets = np.zeros(len(events))
        found = self.search(events, no_offsets + _FARTHEST, events, no_offsets, 1 + _NEIGHBOURS)
        neighbours = np.where(found.targets == events[:, None], -1, found.targets)
        self.add(events[:, None], neighbours, found.distances)
        self.add(neighbours, events[:, None], found.distances)

    def add_firm_covers(self, price: float, offsets: Floats) -> None:
        """Give attackers, and covers that may become attackers, rows to covers that will stay covers.

        Without them each fall in price would free attackers with no rows, and the price would only creep.
        """
        attacker_count = np.count_nonzero(self.break_even >= price)
        weak_count = int(_WEAK_SHARE * (len(self.break_even) - attacker_count))
        if self.has_firm_rows[self.strongest_last[: attacker_count + weak_count // 2]].all():
            return
        doubtful, firm = np.split(self.strongest_last, [attacker_count + weak_count])
        self.add_nearest(doubtful[~self.has_firm_rows[doubtful]], firm, offsets, _ROWS_TO_FIRM_COVERS)
        self.has_firm_rows[doubtful] = True

    def equalise(self) -> None:
        """Add the rows for δ = 0, by which events that can reach each other share the u of the first."""
        events, groups = np.arange(len(self.batch)), fixed_groups(self.batch.features)
        groups = np.zeros(len(events)) if groups is None else groups
        _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
        leaders = np.where(firsts[group] == events, -1, firsts[group])
        self.add(np.append(events, leaders), np.append(leaders, events), np.zeros(2 * len(events)))
