"""The draw: from each case's probability to the cases that are inspected."""

import random

import numpy as np
from blake3 import blake3

from core.arrays import Floats, Integers
from core.retry import Retry
from solver.draw import draw

_SYSTEM = random.SystemRandom()


def seed_for(seed: int | None, retry: Retry | None, secret: bytes) -> int | None:
    """The caller's seed, or one that a retry gets again. None leaves the draw to the system's randomness."""
    if seed is not None or retry is None:
        return seed
    # Keyed by the server's secret, so that whoever knows the request still cannot foretell the draw.
    request = f"{retry.digest} {retry.key}".encode(errors="backslashreplace")
    return int.from_bytes(blake3(request, key=secret).digest())


def draw_cases(chances: Floats, costs: Floats | float, seed: int | None) -> Integers:
    """The positions of the drawn cases, shuffled, so that a place in the call is no advantage."""
    if len(chances) == 1 and seed is None:  # Seeding a generator would take longer than the decision.
        return np.flatnonzero(chances > _SYSTEM.random())
    rng = np.random.default_rng(seed)
    return rng.permutation(np.flatnonzero(draw(chances, costs, rng)))
