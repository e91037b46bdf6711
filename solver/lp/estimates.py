"""Randomised policies that need no solve of the whole LP. They prove no bound."""

import math

import numpy as np

from core.arrays import Floats
from solver.arithmetic import dot, top_k
from solver.lp.program import Program, Relaxation

_EVENTS_PER_BIN = 16


def from_success(program: Program, price: float, success: Floats) -> Relaxation:
    """The best policy at this price, if the attackers' chances of success are these."""
    success = np.maximum(success, program.floor)
    return Relaxation(program.inspection_at(price, success), success, price, math.inf)


def within_budget(program: Program, price: float, success: Floats) -> Relaxation:
    """The same, with any overspend taken back by raising u in a way that violates no row that it kept.

    Either every u grows by one factor, up to 1, or the policy is blended with inspecting nothing.
    """

    def spend(raised: Floats) -> float:
        return dot(program.cost, from_success(program, price, raised).inspection)

    def blended(raised: Floats) -> Relaxation:
        policy = from_success(program, price, raised)
        share = program.budget / max(dot(program.cost, policy.inspection), program.budget, 1e-300)
        return policy._replace(inspection=share * policy.inspection, success=1 - share * (1 - policy.success))

    low, high = 1.0, 2.0
    for _ in range(12 if spend(success) > program.budget else 0):
        factor = (low + high) / 2
        low, high = (factor, high) if spend((factor * success).clip(0, 1)) > program.budget else (low, factor)
    policies = blended(success), blended((low * success).clip(0, 1))
    return max(policies, key=lambda policy: program.value(policy.inspection, policy.success))


def by_rank(program: Program, sample: Program, solution: Relaxation) -> Relaxation:
    """Give each event the mean inspection of a solved sample's events of about its rank."""
    ranked = np.argsort(sample.break_even)
    starts = np.arange(0, len(sample), _EVENTS_PER_BIN)
    means = np.add.reduceat(solution.inspection[ranked], starts) / np.diff(starts, append=len(sample))
    inspection = means[np.searchsorted(sample.break_even[ranked[starts[1:]]], program.break_even, "right")]
    spent, wanted = dot(program.cost, inspection), dot(sample.cost, solution.inspection)
    inspection *= wanted * program.budget / (spent * sample.budget or 1.0)
    inspection = np.where(program.cost > 0, inspection.clip(0, 1), program.break_even > 0)
    return Relaxation(inspection, 1 - inspection, solution.price, math.inf)


def without_search(program: Program) -> Relaxation:
    """The best policy if every attacker has a disguise that keeps half its value, as `auto` assumes.

    The first half of an inspection then stops both kinds of attacker, and the second only static ones.
    """
    second = np.divide(-program.passing, program.cost, out=program.break_even.copy(), where=program.cost > 0)
    returns = np.append(program.break_even, second)
    halves = top_k(returns, np.tile(program.cost / 2, 2), program.budget) * (returns > 0)
    inspection = halves.reshape(2, -1).mean(axis=0)
    return Relaxation(inspection, 1 - inspection, returns[halves < 1].max(initial=0.0), math.inf)
