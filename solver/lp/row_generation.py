"""Row generation: solve the LP on the rows at hand, search for violated rows, add them, and repeat."""

import math
from collections.abc import Callable

import numpy as np

from solver.arithmetic import dot, negative_log
from solver.batch import MergedBatch
from solver.deadline import Deadline
from solver.lp import estimates, highs
from solver.lp.presolve import Presolve
from solver.lp.program import Bounds, Program, Relaxation
from solver.lp.row_pool import RowPool

_ROWS_PER_ROUND = 4
_ROWS_TO_START = 8
_CROWD = 0.2  # of the attackers
_SAMPLE_RATIO = 6
_SMALLEST_SAMPLED = 300
_LARGE_SAMPLE = 2_000  # from here, one more search costs less than the rounds that it saves
_ROUGH_GAP = 1e-3  # of the objective's scale


class RowGeneration:
    """Row generation for a program on the first len(program) events of the batch."""

    def __init__(self, batch: MergedBatch, program: Program, deadline: Deadline, use_presolve: bool) -> None:
        self.batch, self.program, self.deadline = batch, program, deadline
        self.presolve = Presolve(program, deadline) if use_presolve else None
        self.pool = RowPool(batch, program.break_even, deadline)
        self.highs_size = highs.LpSize()
        self.tolerance = 0.0
        self.gaps: list[float] = []  # of each round that was not the last, at this budget
        self.is_meshed = False
        self.forecast: Relaxation | None = None  # a sample's policy, which beats those of the first rounds
        self.latest: Relaxation | None = None  # what `converge` last returned at this budget
        if not program.threat.any():
            return
        if batch.evasion_cost == 0:
            self.pool.equalise()
        elif self.presolve and len(program) > _SMALLEST_SAMPLED:
            self._start_from_sample(self.presolve)

    def converge(self, enough: Callable[[float], float] = lambda _: 0.0) -> Relaxation:
        """Add rows until none is violated, the policy is within `enough(bound)` of the bound, or time is up.

        Returns the best policy seen, with the lowest bound seen.
        """
        program, best, self.forecast = self.program, self.forecast, None
        best_value = _worth_of(best, program) if best else -math.inf
        bound = self.latest.bound if self.latest else program.value(program.ranking, 1 - program.ranking)
        while not self.deadline.has_passed() and not 0 <= bound - best_value < enough(bound):
            is_ranking = self.pool.rows.size() == 0
            relaxation = self._solve_rows()
            if relaxation is None:
                break
            bound = min(bound, relaxation.bound)
            if best and 0 <= bound - best_value < enough(bound):
                break
            gap, is_growing = self._add_violated_rows(relaxation)
            if self.deadline.has_passed():
                break  # the search may have been cut short, so the gap means nothing
            value = program.value(relaxation.inspection, relaxation.success) - gap
            if (not is_growing and self.tolerance == 0) or 0 <= bound - value < enough(bound):
                best = relaxation
                break
            if value > best_value and not is_ranking:
                best, best_value = relaxation, value
            self.gaps.append(gap)
            if self.presolve and not self.is_meshed and self._has_stalled():
                self._mesh_everything()
            # While rows are missing, the exact price would be wasted work.
            self.tolerance = gap / 100 if is_growing and gap > 1e-6 * self.program.scale else 0.0
        self.latest = (best or self.latest or estimates.without_search(program))._replace(bound=bound)
        return self.latest

    def move_to(self, program: Program) -> None:
        """Go on with the same game at another budget."""
        if self.presolve:
            self.presolve.expect_extra_budget(program.budget - self.program.budget)
            self.tolerance = _ROUGH_GAP / 10 * program.scale
        self.program, self.gaps, self.latest = program, [], None

    def _solve_rows(self) -> Relaxation | None:
        program, rows, presolve = self.program, self.pool.rows, self.presolve
        outcome = presolve.run(program, rows, self.tolerance) if presolve else Bounds.widest(program)
        if isinstance(outcome, Relaxation):
            return outcome
        if self.deadline.has_passed():
            return None
        relaxation, highs_size = highs.finish(program, rows, outcome, self.deadline)
        self.highs_size = max(self.highs_size, highs_size)
        return relaxation

    def _add_violated_rows(self, relaxation: Relaxation) -> tuple[float, bool]:
        """Add violated rows from attackers to covers. Returns what they cost, and whether any is new."""
        program, success, passes = self.program, relaxation.success, 1 - relaxation.inspection
        gain, noise = program.gain(relaxation.price), 1e-9 * program.threat
        attackers = np.flatnonzero((gain <= noise) & (program.threat > 0) & (success < 1))
        covers = np.flatnonzero((gain >= -noise) & (passes > 0))
        limits = -np.log(success[attackers] * (1 + 1e-9) + 1e-12)
        found = self.pool.search(attackers, limits, covers, negative_log(passes[covers]), _ROWS_PER_ROUND)
        moves = found.targets[:, 0] >= 0
        excess = (np.exp(-found.costs[:, 0]) - success[attackers]) * moves
        is_growing = moves.any() and self.pool.add(attackers[:, None], found.targets, found.distances)
        if is_growing and self.presolve:
            offsets = negative_log(success)
            self.pool.add_firm_covers(relaxation.price, offsets)
            if moves.mean() > _CROWD:
                self.pool.add_worst_for_each_cover(attackers[moves], covers, offsets)
        return dot(program.threat[attackers], excess), bool(is_growing)

    def _start_from_sample(self, presolve: Presolve) -> None:
        """Solve a sample roughly, to estimate the price, each cover's u, and so the rows that bind."""
        size = len(self.program) // _SAMPLE_RATIO
        sample = RowGeneration(self.batch, self.program.sample(size), self.deadline, use_presolve=True)
        rough = sample.converge(lambda _: _ROUGH_GAP * sample.program.scale)
        if self.deadline.has_passed():
            self.forecast = estimates.by_rank(self.program, sample.program, rough)
            return
        presolve.price, self.pool.rows = rough.price, sample.pool.rows
        self.tolerance = _ROUGH_GAP / 10 * self.program.scale
        is_cover = self.program.gain(rough.price) > 0
        attackers, covers = np.flatnonzero(~is_cover), np.flatnonzero(is_cover)

        # A cover passes as often as it can without tempting one of the sample's attackers.
        known, offsets = attackers[attackers < size], np.zeros(len(self.program))
        most_tempted = self.pool.search(
            covers, offsets[covers], known, -negative_log(rough.success[known]), 1
        )
        offsets[covers] = -most_tempted.costs[:, 0]
        disguises = self.pool.add_nearest(attackers, covers, offsets, _ROWS_TO_START)
        self.pool.add_firm_covers(rough.price, offsets)
        if sample.is_meshed:
            self._mesh_everything()
        elif size >= _LARGE_SAMPLE and sample.gaps:
            self.pool.add_mesh(np.flatnonzero(~is_cover | (offsets > 0)))  # the rest will pass for certain

        if most_tempted.is_complete.all() and disguises.is_complete.all():
            offsets[attackers] = disguises.costs[:, 0]
            self.forecast = estimates.from_success(self.program, rough.price, np.exp(-offsets))
        else:
            self.forecast = estimates.by_rank(self.program, sample.program, rough)

    def _has_stalled(self) -> bool:
        """Whether two rounds have left more than a quarter of a wide gap."""
        gaps, wide = self.gaps, _ROUGH_GAP * self.program.scale
        return len(gaps) > 2 and gaps[-1] > max(gaps[-3] / 4, wide)

    def _mesh_everything(self) -> None:
        self.is_meshed = True
        self.pool.add_mesh(np.arange(len(self.program)))


def _worth_of(forecast: Relaxation, program: Program) -> float:
    """A forecast's value once any overspend has been taken back, at about its price."""
    overspend = max(dot(program.cost, forecast.inspection) - program.budget, 0.0)
    return program.value(forecast.inspection, forecast.success) - forecast.price * overspend
