"""Who attacks: machines that refit a classifier after every attack, or a person."""

from collections.abc import Iterable

import numpy as np

from core.arrays import Floats, Integers
from simulation.loop import WITHHELD, Feedback
from simulation.machines import learners
from simulation.options import ADVERSARIES
from solver.jit import kernel

_RANDOM, _LOGISTIC, _TREE, _NEIGHBOURS, _SVM = range(len(ADVERSARIES))


class MachineAdversaries:
    """Each sends the attack that its classifier rates highest, and guesses until two outcomes differ."""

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

    def learn(self, attacks: Integers, report: Feedback) -> None:
        latest = np.arange(len(attacks)), self._counts
        self._attacks[latest], self._outcomes[latest] = attacks, report.outcomes
        self._counts = np.where(report.new_round, 0, self._counts + 1)


class Person:
    """The choices that someone has made. The learning goes on in their head."""

    def __init__(self, choices: Iterable[int]) -> None:
        self._choices = iter(choices)

    def choose(self, offered: Integers) -> Integers:
        return np.array([next(self._choices)])

    def learn(self, attacks: Integers, report: Feedback) -> None:
        pass


def warm_up() -> None:
    MachineAdversaries("random", np.zeros((1, 1)), 1, 1, np.random.default_rng(0)).choose(
        np.zeros((1, 1), np.int64)
    )


@kernel
def _choose(
    kind: int,
    features: Floats,
    attacks: Integers,
    outcomes: Floats,
    counts: Integers,
    offered: Integers,
    luck: Floats,
) -> Integers:
    choices = np.empty(len(offered), np.int64)
    for player, count in enumerate(counts):
        told, trial = outcomes[player, :count], offered[player]
        if kind == _RANDOM or _all_equal(told):
            ratings = np.zeros(len(trial))
        else:
            ratings = _rate(kind, _take(features, attacks[player, :count]), told, _take(features, trial))
        choices[player] = _best(ratings, trial, luck[player])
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
def _best(ratings: Floats, trial: Integers, luck: float) -> int:
    """The place of the highest rating on offer. `luck` picks evenly among ties."""
    tied, ties, highest = np.empty(len(trial), np.int64), 0, -np.inf
    for place, rating in enumerate(ratings):
        if trial[place] != WITHHELD and rating >= highest:
            ties = ties + 1 if rating == highest else 1
            tied[ties - 1], highest = place, rating
    return tied[int(luck * ties)]


@kernel
def _all_equal(values: Floats) -> bool:
    return len(values) == 0 or values.min() == values.max()


@kernel
def _take(features: Floats, rows: Integers) -> Floats:
    taken = np.empty((len(rows), features.shape[1]))
    for place, row in enumerate(rows):
        for column in range(features.shape[1]):
            taken[place, column] = features[row, column]
    return taken
