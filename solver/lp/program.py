"""The LP that every solve path works on, its rows, and what a solve of some of its rows returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.lazy import lazy
from solver.arithmetic import dot, top_k


@dataclass(frozen=True)
class Program:
    """The LP in q (inspection) and u (success), with s = 1 − q and arrays of shape (n,):

    maximise    passing·s − threat·u
    subject to  u_i ≥ Q_ij·u_j for all i, j;   s ≤ u;   floor ≤ u ≤ 1;   0 ≤ q ≤ 1;   cost·q ≤ budget

    By the triangle inequality this has the optimum of the paper's u_i ≥ Q_ij·s_j, and a few of its rows
    say more than a few of those.
    """

    passing: Floats
    threat: Floats
    cost: Floats
    floor: Floats
    budget: float

    def __len__(self) -> int:
        return len(self.cost)

    @lazy
    def scale(self) -> float:
        """What tolerances on the objective are relative to."""
        return float(np.abs(self.passing).sum() + self.threat.sum())

    def sample(self, step: int) -> Self:
        """One event in so many, with their share of the budget."""
        passing, threat, cost, floor = (
            array[::step].copy() for array in (self.passing, self.threat, self.cost, self.floor)
        )
        return type(self)(passing, threat, cost, floor, self.budget * (cost.sum() / (self.cost.sum() or 1.0)))

    @lazy
    def break_even(self) -> Floats:
        """The price above which each event is a cover. It is ±inf where inspection is free."""
        returns = self.threat - self.passing
        free = np.where(returns > 0, np.inf, -np.inf)
        return np.divide(returns, self.cost, out=free, where=self.cost > 0)

    def value(self, inspection: Floats, success: Floats) -> float:
        return dot(self.passing, 1 - inspection) - dot(self.threat, success)

    def priced_value(self, policy: "Relaxation") -> float:
        """The value, if what is left of the budget could be sold at the policy's price."""
        unspent = self.budget - dot(self.cost, policy.inspection)
        return self.value(policy.inspection, policy.success) + policy.price * unspent

    @lazy
    def ranking(self) -> Floats:
        """The optimal q under no rows at all, which is Proposition 2's."""
        return top_k(self.break_even, self.cost, self.budget) * (self.break_even > 0)

    def worth(self, price: float) -> Floats:
        """What passing each event is worth when budget has this price."""
        return self.passing + price * self.cost

    def inspection_at(self, price: float, success: Floats) -> Floats:
        """The best q for this u: each event passes with chance u, or 0 if passing it is worth nothing."""
        return 1 - success * (self.worth(price) > 0)

    def gain(self, price: float) -> Floats:
        """What a unit of u is worth: above 0 for a cover, below 0 for an attacker."""
        return np.maximum(self.worth(price), 0.0) - self.threat


class Rows(NamedTuple):
    """Constraints u[attacker] ≥ retained·u[target], sorted by attacker."""

    attackers: Integers
    targets: Integers
    retained: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))

    def size(self) -> int:
        return len(self.retained)

    def then(self, others: Self) -> Self:
        pairs: Iterable[Any] = zip(self, others, strict=True)
        return type(self)(*map(np.concatenate, pairs)) if self.size() else others

    def take(self, chosen: Integers | Mask) -> Self:
        return type(self)(self.attackers[chosen], self.targets[chosen], self.retained[chosen])


class Relaxation(NamedTuple):
    """The optimum under some of the rows. It is within budget, and no policy is worth more than `bound`."""

    inspection: Floats
    success: Floats
    price: float
    bound: float


class Bounds(NamedTuple):
    """Limits within which an optimum is known to lie."""

    least_inspection: Floats
    most_inspection: Floats
    least_success: Floats
    most_success: Floats

    @classmethod
    def widest(cls, program: Program) -> Self:
        ones = np.ones(len(program))
        return cls(0 * ones, ones, program.floor, ones)
