"""Compiles or loads every kernel, so that no request has to. It starts no threads."""

import numpy as np

from simulation.defenders import Dynamic
from simulation.machines.adversaries import MachineAdversaries


def warm_up() -> None:
    features, first = np.zeros((1, 1)), np.zeros(1, np.int64)
    MachineAdversaries("random", features, 1, 1, np.random.default_rng(0)).choose(first[None])
    Dynamic(np.ones(1, np.bool_), features, first, 1, 1).judge(first)
