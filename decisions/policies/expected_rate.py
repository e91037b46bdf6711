"""An estimate, from held-out events, of a policy's inspection rate on fresh traffic."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from core.arrays import Floats, Integers

_FEWEST_DEGREES = 4.0  # of freedom. Fewer would give an interval too wide to use.


class RateEstimate(NamedTuple):
    """The share of the traffic's inspection cost that a policy spends."""

    mean: float
    error: float  # the standard error
    degrees_of_freedom: float

    @property
    def interval(self) -> list[float]:
        """Student's 95% interval."""
        margin = float(stdtrit(self.degrees_of_freedom, 0.975)) * self.error
        return [max(self.mean - margin, 0.0), min(self.mean + margin, 1.0)]


def estimate_rate(
    held_out: float, residuals: Floats, *, kinds: Integers, folds: Integers, replayed: float, recurring: float
) -> RateEstimate:
    """Mixes the rate on held-out events with that on known ones, which make up the `recurring` share.

    `residuals` are each event's part in the held-out rate, less what it would be at the mean. The error has
    three sources: which events the batch happens to hold, which policy they happen to give, and how many
    cases really recur.
    """
    by_kind = np.bincount(kinds, residuals) ** 2  # Copies come and go together, so they count as one draw.
    by_fold = np.bincount(folds, residuals)
    # The stored policy is not one of the folds', and differs from them much as they do from each other.
    of_policy = float(np.var(by_fold * len(by_fold), ddof=1)) / 2
    shift = recurring * (replayed - held_out)
    variance = float(by_kind.sum()) + of_policy + (shift / 2) ** 2
    # Satterthwaite's rule: a variance that rests on a few large terms is itself uncertain.
    doubt = float(by_kind @ by_kind) + of_policy**2 / (len(by_fold) - 1)
    degrees = max(variance**2 / doubt, _FEWEST_DEGREES) if doubt else math.inf
    return RateEstimate(held_out + shift, math.sqrt(variance), degrees)
