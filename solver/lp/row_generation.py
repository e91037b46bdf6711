"""Row generation: solve the LP on the rows at hand, search for violated rows, add them, and repeat."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from core.arrays import Floats
from solver.arithmetic import dot, negative_log
from solver.batch import MergedBatch
from solver.deadline import Deadline
from solver.game import BestResponses
from solver.lp import crossover, estimates, highs
from solver.lp.presolve import Presolve
from solver.lp.program import Bounds, Program, Relaxation
from solver.lp.row_pool import FARTHEST, TIGHT, RowPool
from solver.lp.smoothed_rounds import smoothed_rounds
from solver.lp.smoothing import Smoothing

_ROWS_DRAWN = 3  # in a round for each attacker, and about as many again for the covers
_MOST_ROWS_PER_COVER = 48
_CROWD = 0.4  # the share of attackers with violated rows from which covers are given rows too
_NOISE = 0.07  # of a typical disguise's cost
_PRICE_ERROR = 1.5  # of a smoothed price, in widths and as a share of it
_SAMPLE_RATIO = 16
_SMALLEST_SAMPLED = 1000
_MOST_TO_ROUNDING = 15_000  # events: past this the last digits cost as much as all the others

# The simplex's work, which grows faster than the events.
_ALLOWANCE = 2100  # for each event: about what smoothing costs
_EARLY_END = 4  # times less if a gap will do, as smoothing then needs few rounds and no simplex after it
_FEWEST_IN_SWEEP = 20_000  # events allowed for: the rows that smoothing adds slow every later budget
_HARD = 22_000  # times the root of a sample's size: more foretells far more than the allowance

# Gaps, as shares of the objective's scale.
_ROUGH_GAP, _ROUGH_SIZE = 1e-3, 600  # enough for a sample so small. A larger one says more, if solved closer.
_FIRST_GAP = 3e-4  # enough for the first round
_NARROW_GAP = 1e-4  # from here the price is found exactly
_FINE_GAP = 2e-8  # enough for `optimal`
_PROMISING = 2  # times the gap that is wanted: a policy this close is worth one more search


class RowGeneration:
    """Row generation for a program on one in `step` of the batch's events."""

    def __init__(
        self,
        batch: MergedBatch,
        program: Program,
        deadline: Deadline,
        use_presolve: bool,
        step: int = 1,
        to_rounding: bool = False,
        gap: float = 0.0,
    ) -> None:
        self.batch, self.program, self.deadline, self.step = batch, program, deadline, step
        self.presolve = Presolve(program, deadline) if use_presolve else None
        self.pool = RowPool(batch, step, program.break_even, deadline)
        self.highs_size = highs.LpSize()
        self.tolerance = 0.0  # of the next solve
        self.finest = 0.0 if to_rounding or len(program) <= _MOST_TO_ROUNDING else _FINE_GAP * program.scale
        self.noise = 0.0  # a difference in cost within which rows seem equally likely to bind
        self.forecast: Relaxation | None = None  # a sample's policy, which beats those of the first rounds
        self.latest: Relaxation | None = None  # what `converge` last returned at this budget
        self.guess: Relaxation | None = None  # where smoothing would start
        self.point: Smoothing | None = None  # where it is, until the simplex takes over again
        self.smoothed: Iterator[Relaxation | float] = iter(())  # its rounds
        self.is_hard = False  # whether it was needed
        self.allowance = _ALLOWANCE / (_EARLY_END if gap >= _NARROW_GAP else 1)
        if not program.threat.any():
            return
        if batch.evasion_cost == 0:
            self.pool.equalise()
            return
        self.tolerance = _FIRST_GAP * program.scale
        if self.presolve and len(program) > _SMALLEST_SAMPLED:
            self._start_from_sample(self.presolve)

    def converge(self, enough: Callable[[float], float] = lambda _: 0.0) -> Relaxation:
        """Add rows until hardly any is violated, the gap is below `enough(bound)`, or time is up.

        Returns the best policy seen, with the lowest bound seen.
        """
        program, best, self.forecast = self.program, self.forecast, None
        best_value = program.value(best.inspection, best.success) if best else -math.inf
        bound = self.latest.bound if self.latest else program.value(program.ranking, 1 - program.ranking)

        def is_enough(value: float) -> bool:
            return 0 <= bound - value < enough(bound)

        while not (is_enough(best_value) or self.deadline.has_passed()):
            if self.presolve and self.presolve.is_overworked and self.guess:
                self._start_smoothing(self.presolve, self.guess)
            estimate = next(self.smoothed, None)
            if isinstance(estimate, float):
                bound = min(bound, estimate)
                continue
            if estimate:
                if bound - program.priced_value(estimate) < _PROMISING * enough(bound):
                    estimate = self._tighten(estimate)
                if (value := program.value(estimate.inspection, estimate.success)) > best_value:
                    best, best_value = estimate, value
                continue
            if self.presolve and self.point:
                self._end_smoothing(self.presolve, self.point)
            row_count, relaxation = self.pool.rows.size(), self._solve_rows()
            if relaxation is None:
                if self.presolve and self.presolve.is_overworked:
                    continue
                break
            bound = min(bound, relaxation.bound)
            if self.tolerance <= self.finest:
                best = relaxation  # few rows can be missing, and the search that certifies it will find them
                break
            if best and enough(bound) and self.step == 1 and not is_enough(best_value):
                best = self._improve(best, relaxation)
                best_value = program.value(best.inspection, best.success)
            if is_enough(best_value):
                break
            gap = dot(program.threat, self._add_violated_rows(relaxation) - relaxation.success)
            if self.deadline.has_passed():
                break  # the search may have been cut short, so the gap means nothing
            value = program.value(relaxation.inspection, relaxation.success) - gap
            if is_enough(value):
                best = relaxation
                break
            if value > best_value and row_count:  # with no rows it is a bare ranking
                best, best_value = relaxation, value
            self._set_tolerance(gap, row_count)
        self.latest = (best or self.latest or estimates.without_search(program))._replace(bound=bound)
        return self.latest

    def add_responses(self, responses: BestResponses, gap: float) -> bool:
        """Add the rows by which a policy fell short of its bound. False if all were known."""
        row_count = self.pool.rows.size()
        movers = np.flatnonzero(responses.index != np.arange(len(self.batch)))
        self.pool.add(movers, responses.index[movers], responses.distance[movers])
        return self._set_tolerance(gap, row_count)

    def _set_tolerance(self, gap: float, row_count: int) -> bool:
        """While rows are missing, the exact price would be wasted work. True if some have been added."""
        has_grown = self.pool.rows.size() > row_count
        self.tolerance = gap / 30 if has_grown and gap > _NARROW_GAP * self.program.scale else self.finest
        if self.presolve:
            self.presolve.doubt = gap
        return has_grown

    def move_to(self, program: Program) -> None:
        """Go on with the same game at another budget, from the same rows, basis and price."""
        if self.presolve:
            self.presolve.doubt = self.presolve.reach = math.inf
        if self.presolve and self.guess:
            self.guess, self.point, self.smoothed = self.latest, None, iter(())
            self.presolve.allowance = self.presolve.work + self.allowance * max(
                len(program), _FEWEST_IN_SWEEP
            )
        self.program, self.latest, self.tolerance = program, None, _FIRST_GAP * program.scale

    def _solve_rows(self) -> Relaxation | None:
        program, rows, presolve = self.program, self.pool.rows, self.presolve
        outcome = presolve.run(program, rows, self.tolerance) if presolve else Bounds.widest(program)
        if isinstance(outcome, Relaxation):
            return outcome
        if self.deadline.has_passed() or (presolve and presolve.is_overworked):
            return None
        relaxation, highs_size = highs.finish(program, rows, outcome, self.deadline)
        self.highs_size = max(self.highs_size, highs_size)
        return relaxation

    def _add_violated_rows(self, relaxation: Relaxation, slack: float = 0.0) -> Floats:
        """Add rows from attackers to covers that are violated, or nearly so. Returns the u that they give."""
        program, success, passes = self.program, relaxation.success, 1 - relaxation.inspection
        gain, rounding = program.gain(relaxation.price), 1e-9 * program.threat
        attackers = np.flatnonzero((gain <= rounding) & (program.threat > 0) & (success < 1))
        covers = np.flatnonzero((gain >= -rounding) & (passes > 0))
        limits = slack - np.log(success[attackers] * (1 + TIGHT) + 1e-12)
        noise = self.noise if slack else 1.0  # any violated row is about as useful as the worst
        found = self.pool.add_violated(attackers, limits, covers, negative_log(passes), _ROWS_DRAWN, noise)
        moves = found.targets[:, 0] >= 0
        reached, movers = success.copy(), attackers[moves]
        reached[movers] = np.maximum(np.exp(-found.costs[moves, 0]), success[movers])
        if len(movers) and self.presolve:
            offsets = negative_log(success)
            self.pool.add_firm_covers(relaxation.price, offsets, self.noise)
            if moves.mean() > _CROWD:
                # It takes many attackers to hold one cover down, so each cover in use gets its share of rows.
                is_used = (success < 1) & (slack > 0)
                is_used[found.targets[found.targets >= 0]] = True
                used = covers[is_used[covers]]
                draw = min(math.ceil(_ROWS_DRAWN * moves.sum() / len(used)), _MOST_ROWS_PER_COVER)
                self.pool.add_attackers(used, slack - offsets[used] - TIGHT, movers, offsets, draw, noise)
        return reached

    def _start_smoothing(self, presolve: Presolve, start: Relaxation) -> None:
        presolve.allowance, presolve.work, self.is_hard = math.inf, 1, True
        self.point = Smoothing(self.program, start, min(max(self.noise, 1e-6), 0.1))
        self.smoothed = smoothed_rounds(self.point, self.pool)

    def _end_smoothing(self, presolve: Presolve, point: Smoothing) -> None:
        """The simplex starts again, from the smoothed solution."""
        self.point = None
        if not self.deadline.has_passed():
            presolve.forest, presolve.reversed = crossover.start_from(point)
            presolve.price, presolve.slope, self.tolerance = point.price, 0.05, self.finest
            presolve.doubt = point.width * self.program.scale / 10
            presolve.reach = _PRICE_ERROR * point.width * point.price or math.inf

    def _tighten(self, policy: Relaxation) -> Relaxation:
        """A policy that violates no row: each event passes as often as its best disguise among the covers."""
        offsets, is_cover = negative_log(policy.success), self.program.break_even <= policy.price
        events = np.flatnonzero(~is_cover | (offsets > 0))
        limits = np.where(is_cover, offsets, FARTHEST)[events]
        offsets[events] = self.pool.add_covers(events, limits, np.flatnonzero(is_cover), offsets).costs[:, 0]
        if self.deadline.has_passed():
            return policy
        return estimates.within_budget(self.program, policy.price, np.exp(-offsets))

    def _improve(self, policy: Relaxation, relaxation: Relaxation) -> Relaxation:
        """The policy or, if it is better, one about halfway to the relaxation that violates no row.

        The bound is close after one round, but the relaxations themselves need many to become good policies.
        """
        success = self._extend(relaxation._replace(success=np.sqrt(policy.success * relaxation.success)), 1)
        if self.deadline.has_passed():
            return policy
        halfway = estimates.within_budget(self.program, relaxation.price, success)
        return max(policy, halfway, key=lambda each: self.program.value(each.inspection, each.success))

    def _start_from_sample(self, presolve: Presolve) -> None:
        """Solve a sample roughly, to estimate the price, each event's u, and so the rows that bind."""
        program = self.program
        step = self.step * _SAMPLE_RATIO
        sample = RowGeneration(self.batch, program.sample(_SAMPLE_RATIO), self.deadline, True, step)
        enough = _ROUGH_GAP * min(math.sqrt(_ROUGH_SIZE / len(sample.program)), 1) * sample.program.scale
        rough = sample.converge(lambda _: enough)
        if sample.presolve and not self.deadline.has_passed():
            presolve.price = rough.price if sample.is_hard else sample.presolve.price
            presolve.slope = sample.presolve.slope
            self.pool.take_over(sample.pool)
            extended = estimates.from_success(program, rough.price, self._extend(rough, _SAMPLE_RATIO))
            is_hopeless = sample.is_hard or sample.presolve.work > _HARD * math.sqrt(len(sample.program))
            presolve.allowance = -1 if is_hopeless else self.allowance * len(program)
            success = self._add_violated_rows(extended, slack=1.5 * self.noise)
            self.forecast = self.guess = estimates.within_budget(program, rough.price, success)
        if self.deadline.has_passed():
            self.forecast = estimates.by_rank(program, sample.program, rough)

    def _extend(self, rough: Relaxation, step: int) -> Floats:
        """Every event's u, given those of one event in `step`."""
        offsets, known_offsets = np.zeros(len(self.program)), negative_log(rough.success).repeat(step)
        is_cover = self.program.gain(rough.price) > 0
        attackers, covers = np.flatnonzero(~is_cover), np.flatnonzero(is_cover)

        # A cover passes as often as it can without tempting one of the sample's attackers.
        known = attackers[attackers % step == 0]
        offsets[covers] = -self.pool.add_attackers(covers, offsets[covers], known, known_offsets).costs[:, 0]
        limits = np.full(len(attackers), FARTHEST)
        disguises = self.pool.add_covers(attackers, limits, covers[covers % step == 0], offsets)
        offsets[attackers] = disguises.costs[:, 0]
        if step > 1 and len(distances := disguises.distances[disguises.distances > 0]):
            self.noise = _NOISE * self.batch.evasion_cost * float(np.median(distances))
        return np.exp(-offsets)
