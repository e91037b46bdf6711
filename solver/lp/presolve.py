"""The search for the price of budget.

At a price λ the budget row moves into the objective, and the simplex solves what remains. The result is
a convex, piecewise linear function of λ that bounds the LP from above, and spending falls as λ rises.
Two prices that bracket the budget settle every variable on which they agree. Once their tangents meet on
the function itself, a blend of the two solutions is optimal, and HiGHS is left with nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from solver.arithmetic import dot
from solver.deadline import Deadline
from solver.lp.program import Bounds, Program, Relaxation, Rows
from solver.lp.simplex import Forest, Watch, rebalance, run_simplex

MOST_PRICES = 200
_MOST_SCANS = 5_000  # a hundred is many: this only ends a simplex that cycles
_ROWS_BETWEEN_CLOCK_CHECKS = 2_000_000
_STEEPEST = 4.0  # of the slopes that a first stride trusts
_LEAST_DRIFT, _MOST_DRIFT = 1e-5, 0.003
_EXACT = 1e-11  # of the objective's scale

# Shares of the cost of inspecting everything.
_SHORTEST_STRIDE = 1e-6
_LONGEST_FIRST_STRIDE = 0.01
_JUMP = 0.2


class _Priced(NamedTuple):
    """The optimum at one price, whatever it spends."""

    price: float
    inspection: Floats
    success: Floats
    value: float
    overspend: float
    forest: Forest

    @property
    def bound(self) -> float:
        return self.value - self.price * self.overspend


class Presolve:
    """The price search. It keeps its basis and its price between calls, for new rows or another budget."""

    def __init__(self, program: Program, deadline: Deadline) -> None:
        self.deadline = deadline
        self.work, self.allowance = 0, math.inf  # in steps along paths, so that no clock decides
        self.forest = Forest.unjoined(len(program))
        self.reversed = Rows.none()  # of the rows on which the forest has multipliers to spare
        self.curve = SpendCurve(program)
        self.price = self.curve.price_at(program.budget)
        self.slope = 0.5  # how far to move along the curve for each unit of overspend, as last measured
        self.doubt = math.inf  # about how far the bound at this price may be above the optimum
        self.reach = math.inf  # about how far the price may be from the right one

    @property
    def is_overworked(self) -> bool:
        return self.work > self.allowance

    def run(self, program: Program, rows: Rows, tolerance: float) -> Relaxation | Bounds:
        """The optimum under these rows or, if the search stops short of it, the bounds that it has found.

        The value is within `tolerance` of the optimum. A tolerance of 0 also asks for the exact price.
        """
        slack = tolerance or _EXACT * program.scale
        rows = self.reversed.then(rows)
        cheap: _Priced | None = None
        dear: _Priced | None = None
        price, stride, reach = self.price, 0.0, self.reach
        for _ in range(MOST_PRICES):
            latest = self._solve_at(program, price, rows)
            if latest is None:
                break
            before = cheap or dear
            cheap, dear = (latest, dear) if latest.overspend > 0 else (cheap, latest)
            if price == 0 and cheap is None:
                return self._blend(latest, latest, latest)
            if cheap is None or dear is None:
                stride = self._next_stride(stride, before, latest)
                stepped = self.curve.step(price, stride if cheap is None else -stride)
                price, reach = min(max(stepped, price - reach), price + reach), 3 * reach
                continue

            is_on_tangents = not stride
            if stride:
                width = self.curve.spend_at(cheap.price) - self.curve.spend_at(dear.price)
                stride, self.slope = 0.0, min(width / (cheap.overspend - dear.overspend), _STEEPEST)
            blended = dear.value + _share_of(cheap, dear) * (cheap.value - dear.value)
            is_close = latest.bound - blended <= slack
            if (is_close and (is_on_tangents or tolerance)) or cheap.price >= dear.price:
                return self._blend(cheap, dear, latest)
            price = _where_tangents_meet(program, cheap, dear)
            self._start_near(price, cheap, dear)
        return _bounds_between(program, cheap, dear)

    def _next_stride(self, stride: float, before: _Priced | None, latest: _Priced) -> float:
        """About what should end the overspend. It is capped, as spending may jump and going back is dear."""
        whole, left = float(self.curve.spends[-1]), abs(latest.overspend)
        if before is None:
            # The bound falls at the rate `left`, so a small doubt is used up soon, as it is at a jump.
            farthest = latest.price + math.copysign(2 * self.doubt / (left or 1.0), latest.overspend)
            reach = abs(self.curve.spend_at(farthest) - self.curve.spend_at(latest.price))
            stride = min(self.slope * left, _LONGEST_FIRST_STRIDE * whole, reach)
        else:
            effect = abs(latest.overspend - before.overspend)
            stride *= 2 * left / effect if 2 * left < 3 * effect else 3
        return max(stride, _SHORTEST_STRIDE * whole)

    def _solve_at(self, program: Program, price: float, rows: Rows) -> _Priced | None:
        drift = min(max(10 * self.doubt / (program.scale or 1.0), _LEAST_DRIFT), _MOST_DRIFT)
        drift = drift if self.work and rows.size() else math.inf  # an unjoined forest gains nothing by it
        forest, watch, gain = self.forest.copy(), Watch.nothing(len(program), drift), program.gain(price)
        scans = 1 + _ROWS_BETWEEN_CLOCK_CHECKS // (rows.size() + len(program))
        rebalance(forest, gain, rows)
        for scan in range(0, _MOST_SCANS, scans):
            if self.deadline.has_passed() or self.is_overworked:
                break
            is_optimal = run_simplex(forest, gain, program.floor, rows, watch, scan, scan + scans)
            self.work, watch.work[0] = self.work + int(watch.work[0]), 0
            if is_optimal:
                # Rounding along a path must not count as spending.
                success = np.where(forest.success > 1 - 1e-10, 1.0, forest.success)
                inspection = program.inspection_at(price, success)
                overspend = dot(program.cost, inspection) - program.budget
                if overspend < _JUMP * self.curve.spends[-1]:
                    self.forest = forest
                return _Priced(
                    price, inspection, success, program.value(inspection, success), overspend, self.forest
                )
        return None

    def _start_near(self, price: float, cheap: _Priced, dear: _Priced) -> None:
        """Go on from the basis of the nearer end, which needs fewer pivots."""
        here, ahead, behind = map(self.curve.spend_at, (price, cheap.price, dear.price))
        self.forest = (cheap if ahead - here < here - behind else dear).forest

    def _blend(self, cheap: _Priced, dear: _Priced, latest: _Priced) -> Relaxation:
        share = 0.0 if cheap is dear else _share_of(cheap, dear)
        # Past a jump most u are 0, and the next search would have to climb back from there.
        is_jump = cheap.overspend > _JUMP * self.curve.spends[-1]
        self.price = dear.price if is_jump else self.curve.between(dear.price, cheap.price, share)
        self._start_near(self.price, cheap, dear)
        inspection = dear.inspection + share * (cheap.inspection - dear.inspection)
        success = dear.success + share * (cheap.success - dear.success)
        return Relaxation(inspection, success, latest.price, latest.bound)


def _share_of(cheap: _Priced, dear: _Priced) -> float:
    """How much of the cheap solution the budget pays for."""
    return dear.overspend / (dear.overspend - cheap.overspend)


def _where_tangents_meet(program: Program, cheap: _Priced, dear: _Priced) -> float:
    """The price at which the tangents meet. It subtracts solutions, as totals would leave only rounding."""
    extra = cheap.inspection - dear.inspection
    gained = dot(program.threat, dear.success - cheap.success) - dot(program.passing, extra)
    return min(max(gained / (dot(program.cost, extra) or 1.0), cheap.price), dear.price)


def _bounds_between(program: Program, cheap: _Priced | None, dear: _Priced | None) -> Bounds:
    if cheap is None or dear is None:
        return Bounds.widest(program)
    inspection = np.sort([cheap.inspection, dear.inspection], 0)
    success = np.sort([cheap.success, dear.success], 0)
    return Bounds(*inspection, *success)


class SpendCurve:
    """For each price, about what would be spent if attackers could not move: Proposition 2's ranking.

    Prices crowd together where scores do, so steps are taken in this spending and not in price.
    """

    def __init__(self, program: Program) -> None:
        costly = program.cost > 0
        prices, place = np.unique(np.append(program.break_even[costly].clip(0), 0.0), return_inverse=True)
        costs = np.bincount(place[:-1], program.cost[costly], len(prices))[::-1]
        self.prices = np.append(2 * prices[-1] or 1.0, prices[::-1])
        self.spends = np.append(0.0, np.cumsum(costs) - costs / 2)
        self._by_price = self.prices[::-1].copy(), self.spends[::-1].copy()

    def price_at(self, spend: float) -> float:
        return float(np.interp(spend, self.spends, self.prices))

    def spend_at(self, price: float) -> float:
        return float(np.interp(price, *self._by_price))

    def between(self, start: float, end: float, share: float) -> float:
        price = self.price_at((1 - share) * self.spend_at(start) + share * self.spend_at(end))
        return min(max(price, end), start)

    def step(self, price: float, extra_spend: float) -> float:
        """The price that spends so much more. It moves the right way even off the ends of the curve."""
        moved = self.price_at(self.spend_at(price) + extra_spend)
        if extra_spend < 0:
            return moved if moved > price else 16 * price or self.prices[0]
        return moved if moved < price else 0.0
