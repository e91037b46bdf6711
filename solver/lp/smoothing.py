"""A smoothed LP, whose solution comes near the optimum in time proportional to the rows.

Where disguises are cheap, most events hang in one deep tree, and the simplex needs many long pivots. Here a
row instead carries a flow that grows about e times for each `width` that it tightens, as in Sinkhorn's
method. Every event moves its log u, with Nesterov's momentum, towards where its flows balance its gain, and
the price is such that the moves cancel in the budget. Nothing needs to converge: any flows prove a bound.
"""

import numpy as np

from core.arrays import Floats
from solver.arithmetic import dot, negative_log
from solver.deadline import Deadline
from solver.lp.laps import Point, Terms, near_rows, run_lap
from solver.lp.program import Program, Relaxation, Rows

# In widths.
_REACH = 12
_LONGEST_STRIDE = 32  # a longer move is a fall that a row has ended, and does not go on
_RADIUS = 6  # of the first width: the rows at hand say little of points further from the last two
_DETOUR = 2  # added to rows that do not go from an attacker to a cover, as chains make deep trees

# As shares of a typical price.
_PRICE_STEP = 0.002
_DRIFT, _LEAST_DRIFT = 0.02, 1e-4  # of the price in a lap, once it has settled. The first is for each width.


class Smoothing:
    """A point of the smoothed LP. `offsets` are −log u, and `multipliers` belong to `rows`."""

    def __init__(self, program: Program, start: Relaxation, width: float) -> None:
        self.program, self.price, self.width, self.radius = program, start.price, width, _RADIUS * width
        self.most = negative_log(np.maximum(program.floor, 1e-13))
        self.offsets = self.before = np.minimum(negative_log(start.success), self.most)
        self.rows, self.multipliers, self.imbalance = Rows.none(), np.empty(0), np.inf
        self.held_back = 0.0  # the share of events that the radius stopped

    def relax(self, rows: Rows, is_steady: bool, laps: range, imbalance: float, deadline: Deadline) -> None:
        """Make a number of laps in this range, until the price settles and the imbalance is so many widths.

        On a steady path, each halving of the width moves the point half as far as the one before.
        """
        program, is_cover = self.program, self.program.break_even <= self.price
        is_detour = is_cover[rows.attackers] | ~is_cover[rows.targets]
        lengths = negative_log(rows.retained) + is_steady * _DETOUR * self.width * is_detour
        least = (np.minimum(self.before, self.offsets) - self.radius).clip(0)
        most = np.minimum(np.maximum(self.before, self.offsets) + self.radius, self.most)
        stride = (self.offsets - self.before) / 2
        is_on_path = is_steady & (np.abs(stride) < _LONGEST_STRIDE * self.width)
        ahead = (self.offsets + is_on_path * stride).clip(least, most)
        self.before, self.offsets = self.offsets, ahead
        point = Point(ahead, np.exp(-ahead), np.zeros(len(program), np.float32), least, most)
        unit = program.scale / len(program) or 1.0
        terms = Terms(*(np.array([program.passing, program.threat, program.cost]) / unit).astype(np.float32))
        typical = max(self.price, program.threat.sum() / (4 * program.cost.sum() + 1e-100))
        price_step, settled = _PRICE_STEP * typical, max(_DRIFT * self.width, _LEAST_DRIFT) * typical
        for lap in range(1, laps.stop):
            last_price = self.price
            near, momentum = near_rows(rows, lengths, ahead, _REACH * self.width), 1 - 0.1 / (lap + 1)
            self.price, unbalanced, flows = run_lap(
                near, terms, point, program.budget / unit, float(self.price), self.width, momentum, price_step
            )
            self.imbalance = unbalanced / (self.width * len(program))
            is_balanced = self.imbalance < imbalance and abs(self.price - last_price) < settled
            if (lap in laps and is_balanced) or deadline.has_passed():
                break
        is_stopped = ((ahead <= least) & (least > 0)) | ((ahead >= most) & (most < self.most))
        self.held_back = float(is_stopped.mean())
        self.rows = rows.take(near.rows)
        self.multipliers = flows * (unit * np.exp(ahead))[self.rows.attackers]

    def surplus(self, multipliers: Floats) -> Floats:
        """What is left of each event's gain, once the rows have pulled on it."""
        (attackers, targets, retained), count = self.rows, len(self.program)
        held = np.bincount(targets, retained * multipliers, count)
        return self.program.gain(self.price) + np.bincount(attackers, multipliers, count) - held

    def bound(self) -> float:
        """Weak duality, with each attacker's multipliers scaled to what it can bear."""
        program, attackers = self.program, self.rows.attackers
        borne = np.bincount(attackers, self.multipliers, len(program))
        scales = (1 - self.surplus(self.multipliers) / np.maximum(borne, 1e-100)).clip(0, 2)
        left = self.surplus(self.multipliers * np.where(program.gain(self.price) < 0, scales, 1.0)[attackers])
        unspent = program.budget - float(program.cost.sum())
        return dot(left, np.where(left > 0, 1.0, program.floor)) + self.price * unspent
