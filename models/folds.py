"""Held-out splits that keep repeats together, since scoring a copy of a training event proves nothing."""

import numpy as np
from numpy.typing import NDArray

from models.design import Examples
from solver.arrays import Floats, Integers
from solver.jit import kernel

FOLDS = 3
FOLDS_WHEN_SMALL = 5
SMALL = 500


def sort_into_groups(examples: Examples, seed: int) -> tuple[Examples, Integers]:
    """The examples in a shuffled order that does not depend on theirs, and each one's group of repeats."""
    keys = _fingerprints(*examples.inputs, np.uint64(seed))
    order = np.argsort(keys >> np.uint64(1) << np.uint64(1) | examples.malicious)
    keys = keys[order] >> np.uint64(1)
    return examples.take(order), np.concatenate([[0], np.cumsum(keys[1:] != keys[:-1])])


def assign_folds(groups: Integers, malicious: NDArray[np.bool_]) -> Integers | None:
    """Each event's fold, such that the rest always hold both classes. None if a class is only one group."""
    sizes, positives = np.bincount(groups), np.bincount(groups, malicious)
    has_malicious, has_benign = positives > 0, positives < sizes
    if min(has_malicious.sum(), has_benign.sum()) < 2:
        return None
    count = min(FOLDS if len(sizes) > SMALL else FOLDS_WHEN_SMALL, len(sizes))
    # Deal the benign groups, then the mixed, then the malicious, each from the largest down.
    dealt = np.lexsort((-sizes, has_malicious.astype(np.int8) - has_benign))
    folds = np.empty(len(sizes), np.int64)
    folds[dealt] = np.arange(len(sizes)) % count
    return folds[groups]


@kernel
def _mix(state: np.uint64, word: np.uint64) -> np.uint64:
    state = (state ^ word) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))


@kernel
def _fingerprints(ranks: Floats, starts: Integers, flags: Integers, seed: np.uint64) -> NDArray[np.uint64]:
    keys = np.empty(len(ranks), np.uint64)
    for event in range(len(ranks)):
        state = _mix(seed, np.uint64(0xD1B54A32D192ED03))
        for rank in ranks[event]:
            state = _mix(state, np.uint64(0.0 if np.isnan(rank) else rank * 2.0**52))
        for entry in range(starts[event], starts[event + 1]):
            state = _mix(state, np.uint64(flags[entry] + 1))
        keys[event] = _mix(state, state >> np.uint64(32))
    return keys
