"""Held-out splits that keep repeats together, since scoring a copy of a training event proves nothing."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Integers
from models.features.inputs import Examples
from solver.jit import kernel

FOLDS = 3
FOLDS_WHEN_SMALL = 5
SMALL = 500


def merge_repeats(events: Examples, seed: int) -> tuple[Examples, Integers]:
    """An example for each distinct event and label, and its group, which ignores the label.

    The order is that of a hash, so it is shuffled and does not depend on the order of the events.
    """
    one = np.uint64(1)
    keys = _fingerprints(*events.inputs, np.uint64(seed)) << one | events.malicious
    keys, rows, places = np.unique(keys, return_index=True, return_inverse=True)
    groups = np.concatenate([[0], np.cumsum(keys[1:] >> one != keys[:-1] >> one)])
    return replace(events.take(rows), counts=np.bincount(places, events.counts).astype(np.float64)), groups


def assign_folds(examples: Examples, groups: Integers) -> Integers | None:
    """Each example's fold, such that the rest always hold both classes. None if a class has just one."""
    if np.bincount(examples.malicious).min() < 2:
        return None
    sizes = np.bincount(groups, examples.counts)
    count = min(FOLDS if len(sizes) > SMALL else FOLDS_WHEN_SMALL, len(sizes))
    # Deal the benign groups, then the mixed, then the malicious, each from the largest down.
    dealt = np.lexsort((-sizes, np.bincount(groups, np.where(examples.malicious, 1, -1))))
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
