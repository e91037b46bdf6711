"""Baselines: the simpler policies that teams use in place of the LP, at the same budget.

An event is flagged when inspecting it pays against a static attacker: p ≥ G / (G + V). Every baseline obeys
the game's inspect rules and decides on the other events with the budget that is left. None explores.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Mask
from solver.arithmetic import top_k
from solver.game import Game


class _FreeEvents(NamedTuple):
    """The events that no rule settles."""

    gain: Floats  # of inspecting each, against a static attacker
    flagged: Mask
    cost: Floats
    budget: float

    def even_share(self, among: Mask | slice = slice(None)) -> float:
        whole = self.cost[among].sum()
        return self.budget / whole if whole > self.budget else 1.0


def _under_rules(policy: Callable[[_FreeEvents], Floats], game: Game) -> Floats:
    scores, nothing = game.scores, np.zeros(len(game.scores), bool)
    always = nothing if game.always_inspect is None else game.always_inspect
    is_free = ~(always | (nothing if game.never_inspect is None else game.never_inspect))
    cost = np.broadcast_to(game.inspection_cost, scores.shape)
    gain = (scores * (game.benign_value + game.attack_value) - game.benign_value)[is_free]
    left = max(game.budget_total - cost[always].sum(), 0.0)
    chances = always.astype(np.float64)
    chances[is_free] = policy(_FreeEvents(gain, gain >= 0, cost[is_free], left))
    return chances


def _threshold(events: _FreeEvents) -> Floats:
    """The paper's baseline: every flagged event if they fit the budget, and else each with chance c."""
    fits = events.even_share(events.flagged) >= 1 - 1e-12  # 0.29 × 100 is just under 29
    return np.where(events.flagged, 1.0 if fits else events.even_share(), 0.0)


def _spread(events: _FreeEvents) -> Floats:
    """The whole budget, shared evenly over the flagged events."""
    return np.where(events.flagged, events.even_share(events.flagged), 0.0)


def _ranking(events: _FreeEvents) -> Floats:
    """Top-k by gain for the cost."""
    gain, cost = events.gain[events.flagged], events.cost[events.flagged]
    with np.errstate(over="ignore"):
        merit = np.divide(gain, cost, out=np.full(len(cost), np.inf), where=cost > 0)
    chances = np.zeros(len(events.gain))
    chances[events.flagged] = top_k(merit, cost, events.budget)
    return chances


def _random(events: _FreeEvents) -> Floats:
    """The same chance for every event, whatever its score."""
    return np.full(len(events.gain), events.even_share())


BASELINES: Mapping[str, Callable[[Game], Floats]] = {
    "threshold": partial(_under_rules, _threshold),
    "spread": partial(_under_rules, _spread),
    "ranking": partial(_under_rules, _ranking),
    "random": partial(_under_rules, _random),
}
