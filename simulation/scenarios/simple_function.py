"""The simple function of sections 4.4 and 5.1.2 of the report. An attack is A, B and C, from 0 to 99."""

import numpy as np

from core.arrays import Integers, Mask
from simulation.scenarios import CHOICES
from simulation.scenarios.trials import Gap

SHAPE = (100, 100, 100)

# Table 1, as the first and last A and the first and last B. The report starts B at 21 in all of rows 4 to 6,
# which would leave rows 4 and 5 inside row 6, and part of row 6 benign.
TABLE_1 = (
    (0, 2, 2, 17),
    (3, 7, 4, 17),
    (8, 10, 6, 17),
    (25, 42, 21, 23),
    (25, 44, 22, 23),
    (25, 46, 23, 23),
    (82, 82, 41, 53),
    (83, 84, 42, 53),
    (85, 86, 43, 53),
    (87, 88, 44, 53),
    (89, 90, 45, 53),
    (91, 92, 46, 53),
    (93, 94, 47, 53),
    (95, 96, 48, 53),
    (97, 98, 49, 53),
    (99, 99, 50, 53),
)


def numbers_of(attacks: Integers) -> Integers:
    """A, B and C, along a new last axis."""
    return np.stack(np.unravel_index(attacks, SHAPE), axis=-1)


def attacks_of(numbers: Integers) -> Integers:
    return np.ravel_multi_index(tuple(np.moveaxis(numbers, -1, 0)), SHAPE)


def missed() -> Mask:
    """Whether each attack gets through."""
    grid = np.zeros(SHAPE, np.bool_)
    for first_a, last_a, first_b, last_b in TABLE_1:
        grid[first_a : last_a + 1, first_b : last_b + 1] = True
    return grid.ravel()


def gap(decoys: str = "all") -> Gap:
    features = np.empty((*SHAPE, 3))
    a, b, _ = axes = np.indices(SHAPE, sparse=True)
    for column, axis in enumerate(axes):
        features[..., column] = axis
    malicious, passes = np.broadcast_to(a < 2 * b + 1, SHAPE).ravel(), missed()
    fails = ~passes if decoys == "all" else malicious & ~passes
    winners, losers, benign = map(np.flatnonzero, (passes, fails, ~malicious))
    return Gap(features.reshape(-1, 3), winners, losers, benign, _has_lookalikes)


def _has_lookalikes(trials: Integers) -> Mask:
    """Whether each trial has two attacks that share more than one of their numbers."""
    numbers = numbers_of(trials)
    first, second = np.triu_indices(CHOICES, 1)
    return ((numbers[:, first] == numbers[:, second]).sum(axis=2) > 1).any(axis=1)
