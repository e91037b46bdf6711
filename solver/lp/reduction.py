"""Inspect rules and exploration, folded into an LP of the plain form.

An event under a rule has nothing left to decide, but its attacker still moves. Events that are never
inspected put a floor under every attacker's success. Exploration caps all other chances of passing at
one value, and measuring them as shares of that cap removes it.
"""

import math

import numpy as np

from core.arrays import Floats
from core.errors import InvalidError
from solver.arithmetic import dot
from solver.batch import MergedBatch
from solver.lp.program import Program


class Reduction:
    """A game at one budget as a `Program`, and the way back from its solution to the game's."""

    def __init__(self, batch: MergedBatch, budget: float, explore_fraction: float) -> None:
        self.batch = batch
        self.is_free = ~(batch.always | batch.never)
        charged, free_cost = float(batch.cost[batch.always].sum()), float(batch.cost[self.is_free].sum())
        if charged > budget and not math.isclose(charged, budget):
            raise InvalidError(
                f"Inspecting the {batch.repeats[batch.always].sum():,.0f} events that match `always_inspect` "
                f"takes {charged:g}, and the budget is {budget:g}. Narrow the rule, count repeats once with "
                "`group_by`, or raise the budget.",
                field="always_inspect",
            )
        left = max(budget - charged, 0.0)
        spread = min(explore_fraction * budget, left, free_cost)
        self.least_inspection = spread / free_cost if spread else 0.0
        cap = 1 - self.least_inspection

        assured = batch.assured_success if batch.never.any() else np.zeros(len(batch))
        self.program = Program(
            cap * batch.passing * self.is_free,
            cap * batch.threat,
            cap * batch.cost * self.is_free,
            np.minimum(assured / (cap or 1.0), 1.0),
            left - spread,
        )
        self.fixed_utility = batch.passing[batch.never].sum() - dot(batch.threat, (assured - cap).clip(0))

    def inspection(self, chosen: Floats) -> Floats:
        """The game's probabilities for the LP's. Whatever rounding has overspent is taken back."""
        spent = dot(self.program.cost, chosen)
        if spent > self.program.budget:
            chosen = np.where(self.program.cost > 0, chosen * (self.program.budget / spent), chosen)
        free = self.least_inspection + (1 - self.least_inspection) * chosen
        return np.where(self.is_free, free.clip(0, 1), self.batch.always)
