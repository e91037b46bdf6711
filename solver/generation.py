"""Row generation: solve the LP on the rows at hand, search for violated rows, add them, and repeat."""

import math
import time

import numpy as np

from solver import highs
from solver.arrays import Floats, Integers
from solver.batch import Batch, toll_of
from solver.merge import fixed_groups
from solver.presolve import Presolve
from solver.program import Bounds, Program, Relaxation, Rows, dot
from solver.search import Matches

_ROWS_PER_ROUND = 4
_ROWS_TO_START = 8
_ROWS_TO_FIRM_COVERS = 2
_ROWS_PER_COVER = 2
_NEIGHBOURS = 8
_CROWD = 0.2  # of the attackers
_WEAK_SHARE = 0.1  # of the covers: those that a slightly lower price would turn into attackers
_SAMPLE_RATIO = 6
_SMALLEST_SAMPLED = 300
_LARGE_SAMPLE = 2_000  # from here, one more search costs less than the rounds that it saves
_ROUGH_GAP = 1e-3  # of the objective's scale
_FARTHEST = 30.0  # a disguise that keeps less than exp(−30) of its value needs no row


class RowGeneration:
    """On the first len(program) events of the batch."""

    def __init__(self, batch: Batch, program: Program, deadline: float, use_presolve: bool) -> None:
        self.batch, self.program, self.deadline = batch, program, deadline
        self.presolve = Presolve(program, deadline) if use_presolve else None
        self.rows = Rows.none()
        self.workload = highs.Workload()
        self.strongest_last = np.argsort(-program.break_even)
        self.is_scouted = np.zeros(len(program), np.bool_)
        self.tolerance = 0.0
        self.gaps: list[float] = []  # of each round that was not the last, at this budget
        self.is_crowded = False
        if not program.threat.any():
            return
        if batch.evasion_cost == 0:
            self.rows = self.rows.joined(_rows_that_equalise(batch))
        elif self.presolve and len(program) > _SMALLEST_SAMPLED:
            self._start_from_sample(self.presolve)

    def converge(self, enough: float = 0.0) -> Relaxation | None:
        """Until the policy is within `enough` of the bound, or no row is violated, or time is up.

        Returns the best policy seen with the lowest bound seen, or None if there was no time for any.
        """
        best, best_value, bound = None, -math.inf, math.inf
        while time.monotonic() < self.deadline:
            relaxation = self._solve_rows()
            if relaxation is None:
                break
            bound = min(bound, relaxation.bound)
            gap, is_growing = self._add_violated_rows(relaxation)
            if time.monotonic() > self.deadline and best is not None:
                break  # the search was cut short, so the gap means nothing
            value = self.program.value(relaxation.inspection, relaxation.success) - gap
            if (not is_growing and self.tolerance == 0) or (enough and bound - value < enough):
                return relaxation._replace(bound=bound)
            self.gaps.append(gap)
            if self.presolve and not self.is_crowded and self._has_stalled():
                self._mesh_everything()
            if value > best_value:
                best, best_value = relaxation, value
            # While rows are missing, the exact price would be wasted work.
            self.tolerance = gap / 100 if is_growing and gap > 1e-6 * self.program.scale else 0.0
        return best and best._replace(bound=bound)

    def move_to(self, program: Program) -> None:
        """The same game at another budget."""
        if self.presolve:
            self.presolve.expect_extra_budget(program.budget - self.program.budget)
            self.tolerance = _ROUGH_GAP / 10 * program.scale
        self.program, self.gaps = program, []

    def add(self, attackers: Integers, targets: Integers, distances: Floats) -> bool:
        """Add a row for each pair with no −1 in it; the arrays broadcast. False if all were known."""
        attackers, targets = np.broadcast_arrays(attackers, targets)
        exists = (attackers >= 0) & (targets >= 0)
        retained = np.exp(-self.batch.evasion_cost * distances[exists])
        new = Rows(attackers[exists].astype(np.int32), targets[exists].astype(np.int32), retained)
        before, self.rows = self.rows.size(), self.rows.joined(new)
        return self.rows.size() > before

    def _solve_rows(self) -> Relaxation | None:
        program, rows = self.program, self.rows
        outcome = (
            self.presolve.run(program, rows, self.tolerance) if self.presolve else Bounds.widest(program)
        )
        if isinstance(outcome, Relaxation):
            return outcome
        if time.monotonic() > self.deadline:
            return None
        relaxation, workload = highs.finish(program, rows, outcome, self.deadline)
        self.workload = max(self.workload, workload)
        return relaxation

    def _add_violated_rows(self, relaxation: Relaxation) -> tuple[float, bool]:
        """Only rows from an attacker to a cover can matter. Returns what their violations cost."""
        program, success, passes = self.program, relaxation.success, 1 - relaxation.inspection
        gain, noise = program.gain(relaxation.price), 1e-9 * program.threat
        attackers = np.flatnonzero((gain <= noise) & (program.threat > 0) & (success < 1))
        covers = np.flatnonzero((gain >= -noise) & (passes > 0))
        limits = -np.log(success[attackers] * (1 + 1e-9) + 1e-12)
        found = self._search(attackers, limits, covers, toll_of(passes[covers]), _ROWS_PER_ROUND)
        moves = found.targets[:, 0] >= 0
        excess = (np.exp(-found.costs[:, 0]) - success[attackers]) * moves
        is_growing = moves.any() and self.add(attackers[:, None], found.targets, found.distances)
        if is_growing and self.presolve:
            tolls = toll_of(success)
            self._scout(relaxation.price, tolls)
            if moves.mean() > _CROWD:
                self._add_worst_for_each_cover(attackers[moves], covers, tolls)
        return dot(program.threat[attackers], excess), bool(is_growing)

    def _start_from_sample(self, presolve: Presolve) -> None:
        """A rough solution on a sample foretells the price, each cover's toll, and so the rows that bind."""
        size = len(self.program) // _SAMPLE_RATIO
        sample = RowGeneration(self.batch, self.program.sample(size), self.deadline, use_presolve=True)
        rough = sample.converge(_ROUGH_GAP * sample.program.scale)
        if rough is None or time.monotonic() > self.deadline:
            return
        presolve.price, self.rows = rough.price, sample.rows
        self.tolerance = _ROUGH_GAP / 10 * self.program.scale
        is_cover = self.program.gain(rough.price) > 0
        attackers, covers = np.flatnonzero(~is_cover), np.flatnonzero(is_cover)

        # A cover passes as often as it can without tempting one of the sample's attackers.
        known, tolls = attackers[attackers < size], np.zeros(len(self.program))
        most_tempted = self._search(covers, tolls[covers], known, -toll_of(rough.success[known]), 1)
        tolls[covers] = -most_tempted.costs[:, 0]
        self._add_nearest(attackers, covers, tolls, _ROWS_TO_START)
        self._scout(rough.price, tolls)
        if sample.is_crowded:
            self._mesh_everything()
        elif size >= _LARGE_SAMPLE and sample.gaps:
            self._add_mesh(np.flatnonzero(~is_cover | (tolls > 0)))  # the other covers will pass for certain

    def _has_stalled(self) -> bool:
        """Whether two rounds have left more than a quarter of a wide gap."""
        gaps, wide = self.gaps, _ROUGH_GAP * self.program.scale
        return len(gaps) > 2 and gaps[-1] > max(gaps[-3] / 4, wide)

    def _mesh_everything(self) -> None:
        self.is_crowded = True
        self._add_mesh(np.arange(len(self.program)))

    def _add_mesh(self, events: Integers) -> None:
        """Rows both ways between each of these and its nearest neighbours, whether attackers or covers.

        Where events lie densely in a few dimensions, every attacker has thousands of nearly equal covers,
        and a round rules out only a few. A chain of short rows stands for all the long ones at once.
        """
        no_tolls = np.zeros(len(events))
        found = self._search(events, no_tolls + _FARTHEST, events, no_tolls, 1 + _NEIGHBOURS)
        neighbours = np.where(found.targets == events[:, None], -1, found.targets)
        self.add(events[:, None], neighbours, found.distances)
        self.add(neighbours, events[:, None], found.distances)

    def _scout(self, price: float, tolls: Floats) -> None:
        """Give attackers, and covers that may become attackers, rows to covers that will stay covers.

        Without them each fall in price would free attackers with no rows, and the price would only creep.
        """
        attacker_count = np.count_nonzero(self.program.break_even >= price)
        weak_count = int(_WEAK_SHARE * (len(self.program) - attacker_count))
        if self.is_scouted[self.strongest_last[: attacker_count + weak_count // 2]].all():
            return
        doubtful, firm = np.split(self.strongest_last, [attacker_count + weak_count])
        self._add_nearest(doubtful[~self.is_scouted[doubtful]], firm, tolls, _ROWS_TO_FIRM_COVERS)
        self.is_scouted[doubtful] = True

    def _add_nearest(self, attackers: Integers, covers: Integers, tolls: Floats, keep: int) -> None:
        limits = np.full(len(attackers), _FARTHEST)
        found = self._search(attackers, limits, covers, tolls[covers], keep)
        self.add(attackers[:, None], found.targets, found.distances)

    def _add_worst_for_each_cover(self, attackers: Integers, covers: Integers, tolls: Floats) -> None:
        """A crowd of similar attackers picks the same few covers, and would find the rest a few a round."""
        found = self._search(covers, -tolls[covers] - 1e-9, attackers, -tolls[attackers], _ROWS_PER_COVER)
        self.add(found.targets, covers[:, None], found.distances)

    def _search(
        self, attackers: Integers, limits: Floats, targets: Integers, tolls: Floats, keep: int
    ) -> Matches:
        return self.batch.search(attackers, limits, targets, tolls, keep, self.deadline)


def _rows_that_equalise(batch: Batch) -> Rows:
    """When disguises are free, events that can reach each other share one u: that of the first of them."""
    events, groups = np.arange(len(batch), dtype=np.int32), fixed_groups(batch.features)
    _, firsts, group = np.unique(
        0 * events if groups is None else groups, return_index=True, return_inverse=True
    )
    leaders = firsts[group].astype(np.int32)
    events, leaders = events[events != leaders], leaders[events != leaders]
    return Rows(np.append(events, leaders), np.append(leaders, events), np.ones(2 * len(events)))
