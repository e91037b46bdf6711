"""The general approaches that the solver is measured against: the LP written plainly, for SciPy's HiGHS."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from core.arrays import Floats, Integers
from solver.features import Features


@dataclass(frozen=True)
class PlainGame:
    """With unit benign values and inspection costs, and the whole n×n matrix Q."""

    retained: Floats
    passing: Floats
    threat: Floats
    budget: float

    @classmethod
    def of(cls, features: Features, scores: Floats, setting: dict[str, float]) -> "PlainGame":
        distances = np.zeros((len(scores), len(scores)))
        if features.quantities.size:
            distances += cdist(features.quantities, features.quantities, "cityblock")
        if features.categories.size:
            distances += (
                cdist(features.categories, features.categories, "hamming") * features.categories.shape[1]
            )
        attack, share = scores * setting["attack_value"], setting["adaptive_share"]
        retained = np.exp(-setting["evasion_cost"] * distances)
        return cls(
            retained,
            1 - scores - (1 - share) * attack,
            share * attack,
            setting["budget_fraction"] * len(scores),
        )

    def utility(self, passes: Floats) -> float:
        return float(self.passing @ passes - self.threat @ (self.retained * passes).max(axis=1))


def textbook(game: PlainGame) -> Floats:
    """Each event's chance of passing, from all n² rows in one call."""
    count = len(game.passing)
    return _solve(game, *np.divmod(np.arange(count * count), count))[0]


def row_generation(game: PlainGame, rows_per_round: int = 3) -> Floats:
    """The same, adding only each attacker's most violated rows until none is left."""
    chosen, everyone = np.eye(len(game.passing), dtype=bool), np.arange(len(game.passing))[:, None]
    while True:
        passes, success = _solve(game, *np.nonzero(chosen))
        violation = np.where(chosen, 0.0, game.retained * passes - success[:, None])
        worst = np.argpartition(-violation, rows_per_round - 1, axis=1)[:, :rows_per_round]
        violated = violation[everyone, worst] > 1e-7
        if not violated.any():
            return passes
        chosen[everyone, worst] |= violated


def _solve(game: PlainGame, attackers: Integers, targets: Integers) -> tuple[Floats, Floats]:
    n, m = len(game.passing), len(attackers)
    objective = np.r_[-game.passing, game.threat]
    values = np.r_[game.retained[attackers, targets], -np.ones(m + n)]
    rows, columns = (
        np.r_[np.arange(m), np.arange(m), np.full(n, m)],
        np.r_[targets, n + attackers, np.arange(n)],
    )
    matrix = sparse.csr_array((values, (rows, columns)), shape=(m + 1, 2 * n))
    result = linprog(
        objective / np.abs(objective).max(), matrix, np.r_[np.zeros(m), game.budget - n], bounds=(0, 1)
    )
    if not result.success:
        raise RuntimeError(result.message)
    solution = result.x.clip(0, 1)
    return solution[:n], solution[n:]
