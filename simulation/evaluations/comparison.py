"""What a policy achieves, against attackers who stay as they are and against attackers who adapt to it.

The measure is the paper's equation 6, for values that may differ from event to event:

    1 − (Σ (1 − y)·G·q + Σ y·V·success) / (Σ (1 − y)·G + Σ y·V)

y is the truth: 1 for an attack, 0 for a benign event, or the score where that is not known. A static attack
succeeds with 1 − q, and an adaptive one with the Q·(1 − q) of its best disguise. With V = G and static
attackers, the measure is accuracy.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from simulation.baselines import BASELINES
from solver.deadline import NO_DEADLINE, Deadline
from solver.game import BestResponses, Game, Solution, Status
from solver.solve import respond_to

OPTIMAL = "optimal"


class Against(NamedTuple):
    """A figure against each kind of attacker."""

    static: float
    adaptive: float

    def mixed(self, adaptive_share: float) -> float:
        return (1 - adaptive_share) * self.static + adaptive_share * self.adaptive


@dataclass(frozen=True)
class Outcome:
    """What a policy achieves, as expected values over the draw."""

    utility: Against  # equation 6
    attacks_passed: Against
    attack_value_lost: Against  # counts a disguised attack at what it keeps of its value
    benign_inspected: float
    budget_used: float
    is_exact: bool  # If not, time ran out, and adaptive attackers achieve at most this.


@dataclass(frozen=True)
class AttackerScenario:
    """Utilities, by equation 6, against an attacker who is not the assumed one."""

    evasion_cost: float
    adaptive_share: float
    utilities: dict[str, float]  # of the policies that were made for the assumed attacker
    informed: float  # of the optimal policy for the true one
    status: Status  # of that policy's solve, and of the searches

    @property
    def regret(self) -> float:
        return self.informed - self.utilities[OPTIMAL]


def measure(game: Game, inspection: Floats, responses: BestResponses, truth: Floats) -> Outcome:
    passes, benign = 1 - inspection, 1 - truth
    attack_value, benign_value = truth * game.attack_value, benign * game.benign_value
    lost = Against(_total(attack_value * passes), _total(attack_value * responses.success))
    at_stake = _total(attack_value + benign_value) or 1.0
    disturbed = _total(benign_value * inspection)
    return Outcome(
        utility=Against(*(1 - (disturbed + loss) / at_stake for loss in lost)),
        attacks_passed=Against(_total(truth * passes), _total(truth * passes[responses.index])),
        attack_value_lost=lost,
        benign_inspected=_total(benign * inspection),
        budget_used=_total(inspection * game.inspection_cost),
        is_exact=responses.is_complete,
    )


def outcomes(
    game: Game, policies: Mapping[str, Floats], truth: Floats, deadline: Deadline = NO_DEADLINE
) -> dict[str, Outcome]:
    """Measures each policy against its own best responses, at the game's evasion cost."""
    if not policies:
        return {}
    responses = respond_to(
        game, list(policies.values()), time_limit=deadline.seconds_left(), should_stop=deadline.should_stop
    )
    return {
        name: measure(game, inspection, response, truth)
        for (name, inspection), response in zip(policies.items(), responses, strict=True)
    }


class Comparison:
    """A solved game's policy beside baselines."""

    def __init__(
        self,
        game: Game,
        solution: Solution,
        truth: Floats,
        baselines: Iterable[str] = BASELINES,
        deadline: Deadline = NO_DEADLINE,
    ) -> None:
        self._game = replace(game, evasion_cost=solution.evasion_cost)
        self.evasion_cost, self._solution, self._truth = solution.evasion_cost, solution, truth
        self._deadline = deadline
        others = {name: BASELINES[name](game) for name in baselines}
        self._policies = {OPTIMAL: solution.inspection, **others}
        own = measure(game, solution.inspection, solution.responses, truth)
        self.outcomes = {OPTIMAL: own, **outcomes(self._game, others, truth, deadline)}

    def against(
        self, evasion_cost: float, adaptive_share: float, solve: Callable[[Game], Solution]
    ) -> AttackerScenario:
        """The same policies against another attacker. Any but the assumed one takes a solve."""
        game = replace(self._game, evasion_cost=evasion_cost, adaptive_share=adaptive_share)
        same_moves = evasion_cost == self.evasion_cost
        faced = self.outcomes if same_moves else outcomes(game, self._policies, self._truth, self._deadline)
        best = self._solution if same_moves and adaptive_share == self._game.adaptive_share else solve(game)
        informed = measure(game, best.inspection, best.responses, self._truth).utility.mixed(adaptive_share)
        utilities = {name: outcome.utility.mixed(adaptive_share) for name, outcome in faced.items()}
        status = best.status if all(outcome.is_exact for outcome in faced.values()) else "time_limit"
        return AttackerScenario(evasion_cost, adaptive_share, utilities, informed, status)


def _total(values: Floats) -> float:
    return float(np.sum(values))
