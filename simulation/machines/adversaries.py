"""Machine adversaries, which refit a classifier after every attack."""

import numpy as np

from core.arrays import Floats, Integers
from simulation.loop import WITHHELD, Feedback
from simulation.machines import learners
from simulation.options import ADVERSARIES
from solver.jit import kernel

_RANDOM, _LOGISTIC, _TREE, _NEIGHBOURS, _SVM = range(len(ADVERSARIES))


class MachineAdversaries:
    """Players who send the attack that their classifier rates highest, and guess until outcomes differ."""

    def __init__(
        self, kind: str, features: Floats, players: int, trials: int, rng: np.random.Generator
    ) -> None:
        self._kind, self._features, self._rng = ADVERSARIES.index(kind), features, rng
        self._attacks = np.zeros((players, trials), np.int64)
        self._outcomes = np.zeros((players, trials))
        self._counts = np.zeros(players, np.int64)  # of the attacks in this round

    def choose(self, offered: Integers) -> Integers:
        memory = self._attacks, self._outcomes, self._counts
        offered = np.ascontiguousarray(offered, np.int64)
        return _choose(self._kind, self._features, *memory, offered, self._rng.random(len(offered)))

    def learn(self, attacks: Integers, feedback: Feedback) -> None:
        latest = np.arange(len(attacks)), self._counts
        self._attacks[latest], self._outcomes[latest] = attacks, feedback.outcomes
        self._counts = np.where(feedback.new_round, 0, self._counts + 1)


@kernel
def _choose(
    kind: int,
    features: Floats,
    attacks: Integers,
    outcomes: Floats,
    counts: Integers,
    offered: Integers,
    draws: Floats,
) -> Integers:
    choices = np.empty(len(offered), np.int64)
    for player, count in enumerate(counts):
        told, trial = outcomes[player, :count], offered[player]
        if kind == _RANDOM or count == 0 or told.min() == told.max():
            ratings = np.zeros(len(trial))
        else:
            ratings = _rate(kind, _take(features, attacks[player, :count]), told, _take(features, trial))
        choices[player] = _best(ratings, trial, draws[player])
    return choices


@kernel
def _rate(kind: int, seen: Floats, outcomes: Floats, offered: Floats) -> Floats:
    if kind == _LOGISTIC:
        return learners.logistic(seen, outcomes, offered)
    if kind == _TREE:
        return learners.tree(seen, outcomes, offered)
    if kind == _NEIGHBOURS:
        return learners.neighbours(seen, outcomes, offered)
    return learners.svm(seen, outcomes, offered)


@kernel
def _best(ratings: Floats, trial: Integers, draw: float) -> int:
    """The place of the highest rating on offer. The uniform `draw` picks evenly among ties."""
    tied, ties, highest = np.empty(len(trial), np.int64), 0, -np.inf
    for place, rating in enumerate(ratings):
        if trial[place] != WITHHELD and rating >= highest:
            ties = ties + 1 if rating == highest else 1
            tied[ties - 1], highest = place, rating
    return tied[int(draw * ties)]


@kernel
def _take(features: Floats, rows: Integers) -> Floats:
    taken = np.empty((len(rows), features.shape[1]))
    for place, row in enumerate(rows):
        for column in range(features.shape[1]):
            taken[place, column] = features[row, column]
    return taken
