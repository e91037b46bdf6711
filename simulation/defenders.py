"""Defenders of a fixed set of attacks. Mastermind and the sequence task have their own."""

import numpy as np

from core.arrays import Floats, Integers, Mask
from simulation.loop import Defender
from solver.arithmetic import top_k
from solver.jit import kernel

USUAL_THRESHOLD = 0.5


def static(gap: Mask) -> Defender:
    """A classifier that never changes. `gap` marks the attacks that it misses."""
    return lambda attacks: gap[attacks].astype(np.float64)


class Dynamic:
    """The static classifier, and beside it a nearest-neighbour one that is retrained on every catch.

    It also stops an attack that is nearer to one that it caught than to any benign event that it knows. An
    attack that it caught and then reported as a success is still a catch. Each player has their own.
    """

    def __init__(self, gap: Mask, features: Floats, benign: Integers, players: int, trials: int) -> None:
        self._gap, self._features, self._benign = gap, features, benign
        self._caught = np.zeros((players, trials), np.int64)
        self._counts = np.zeros(players, np.int64)

    def judge(self, attacks: Integers) -> Floats:
        return _judge(self._features, self._benign, self._caught, self._counts, attacks, self._gap[attacks])


def inspecting(inspection: Floats, rng: np.random.Generator) -> Defender:
    """A threshold or a policy, under which an attack fails if it is drawn for inspection."""
    return lambda attacks: (rng.random(len(attacks)) >= inspection[attacks]).astype(np.float64)


def threshold_at(scores: Floats, threshold: float | None = None, rate: float | None = None) -> Floats:
    """Each event's chance of inspection: from a score up, or else for that share of the highest scores."""
    if threshold is not None or rate is None:
        return (scores >= (USUAL_THRESHOLD if threshold is None else threshold)).astype(np.float64)
    return top_k(scores, np.ones(len(scores)), rate * len(scores))


@kernel
def _judge(
    features: Floats, benign: Integers, caught: Integers, counts: Integers, attacks: Integers, missed: Mask
) -> Floats:
    verdicts = np.zeros(len(attacks))
    for player, attack in enumerate(attacks):
        known = caught[player, : counts[player]]
        if missed[player] and _nearest(features, attack, benign) <= _nearest(features, attack, known):
            verdicts[player] = 1
        else:
            caught[player, counts[player]] = attack
            counts[player] += 1
    return verdicts


@kernel
def _nearest(features: Floats, attack: int, others: Integers) -> float:
    nearest = np.inf
    for other in others:
        distance = 0.0
        for column in range(features.shape[1]):
            distance += (features[attack, column] - features[other, column]) ** 2
        nearest = min(nearest, distance)
    return nearest
