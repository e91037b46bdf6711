"""What teams do without the LP, at the same budget.

An event is flagged when inspecting it pays against a static attacker: p ≥ G / (G + V). Every baseline obeys
the game's inspect rules and decides on the other events with the budget that is left. None explores.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Mask
from solver.game import Game

Baseline = Callable[[Game], Floats]


class _Choice(NamedTuple):
    """The events that no rule settles."""

    gain: Floats  # of inspecting each, against a static attacker
    flagged: Mask
    cost: Floats
    budget: float

    def even_share(self, among: Mask | slice = slice(None)) -> float:
        whole = self.cost[among].sum()
        return self.budget / whole if whole > self.budget else 1.0


def _under_rules(policy: Callable[[_Choice], Floats]) -> Baseline:
    @wraps(policy)
    def inspection(game: Game) -> Floats:
        scores, nothing = game.scores, np.zeros(len(game.scores), bool)
        always = nothing if game.always_inspect is None else game.always_inspect
        is_free = ~(always | (nothing if game.never_inspect is None else game.never_inspect))
        cost = np.broadcast_to(game.inspection_cost, scores.shape)
        gain = (scores * (game.benign_value + game.attack_value) - game.benign_value)[is_free]
        left = max(game.budget_total - cost[always].sum(), 0.0)
        chances = always.astype(np.float64)
        chances[is_free] = policy(_Choice(gain, gain >= 0, cost[is_free], left))
        return chances

    return inspection


def _threshold(choice: _Choice) -> Floats:
    """The paper's first: every flagged event if they fit the budget, and else each with chance c."""
    fits = choice.even_share(choice.flagged) >= 1 - 1e-12  # 0.29 × 100 is just under 29
    return np.where(choice.flagged, 1.0 if fits else choice.even_share(), 0.0)


def _spread(choice: _Choice) -> Floats:
    """The whole budget, shared evenly over the flagged events."""
    return np.where(choice.flagged, choice.even_share(choice.flagged), 0.0)


def _ranking(choice: _Choice) -> Floats:
    """Top-k by gain for the cost. Events that tie share what is left, so their order does not matter."""
    gain, cost = choice.gain[choice.flagged], choice.cost[choice.flagged]
    with np.errstate(over="ignore"):
        merit = np.divide(gain, cost, out=np.full(len(cost), np.inf), where=cost > 0)
    place = np.unique(-merit, return_inverse=True)[1]
    needed = np.bincount(place, cost).astype(np.float64)
    left = choice.budget - np.append(0.0, np.cumsum(needed))[:-1]
    chances = np.zeros(len(choice.gain))
    shares = np.divide(left.clip(0, needed), needed, out=np.ones(len(needed)), where=needed > 0)
    chances[choice.flagged] = shares[place]
    return chances


def _random(choice: _Choice) -> Floats:
    """The same chance for every event, whatever its score."""
    return np.full(len(choice.gain), choice.even_share())


BASELINES: Mapping[str, Baseline] = {
    "threshold": _under_rules(_threshold),
    "spread": _under_rules(_spread),
    "ranking": _under_rules(_ranking),
    "random": _under_rules(_random),
}
