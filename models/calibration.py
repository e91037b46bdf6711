"""Calibration: the curve from a classifier's log-odds z to a probability p.

    logit p = a·z + b·asinh(z) + c,   a ≥ 0, b > 0

This is Platt scaling with a second term for classifiers, such as naive Bayes, whose extremes are too sure.
Unlike isotonic regression it rises strictly, so it makes no ties for the solver to break blindly.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from core.arrays import Floats, Mask
from solver.jit import kernel

_MAX_LOG_ODDS = 12.0  # log-odds past this grow only by their logarithm, so no score rounds to 0 or 1
_LEAST_SLOPE = 0.05


class Calibration(NamedTuple):
    """The curve's a, b and c. The defaults change nothing but the extremes."""

    slope: float = 1.0
    damped_slope: float = 0.0
    offset: float = 0.0

    @classmethod
    def fit(cls, log_odds: Floats, malicious: Mask, counts: Floats) -> Self:
        """Fit the curve. Platt's softened targets and a weak pull towards the defaults steady tiny sets."""
        from scipy import optimize

        # Repeats say how common an event is, but are no further evidence of how good the model is.
        weights = counts / min(counts[malicious].mean(), counts[~malicious].mean())
        positives, negatives = weights[malicious].sum(), weights[~malicious].sum()
        targets = np.where(malicious, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        log_odds, places = np.unique(log_odds, return_inverse=True)  # a tree gives only a few
        hits = np.bincount(places, weights * targets)
        weights = np.bincount(places, weights)
        terms = np.stack([log_odds, np.arcsinh(log_odds), np.ones(len(log_odds))])
        scales = np.maximum(np.abs(terms).mean(axis=1), 1.0)
        terms /= scales[:, None]
        total = weights.sum()

        def loss(point: Floats) -> tuple[float, Floats]:
            fitted = point @ terms
            slope, damped_slope, offset = point / scales
            excess = slope + damped_slope - 1
            value = weights @ np.logaddexp(0, fitted) - hits @ fitted + (excess**2 + offset**2 / 10) / 2
            pull = np.array([excess, excess, offset / 10]) / scales
            return value / total, (terms @ (weights * special.expit(fitted) - hits) + pull) / total

        bounds = [(0, None), (_LEAST_SLOPE * scales[1], None), (None, None)]
        result = optimize.minimize(loss, [1.0, 1.0, 0.0], method="L-BFGS-B", jac=True, bounds=bounds)
        return cls(*(result.x / scales).tolist())

    def probabilities(self, log_odds: Floats) -> Floats:
        return _probabilities(log_odds, *self)


def odds_shift(fitted_rate: float, base_rate: float | None) -> float:
    """What to add to log-odds that were fitted at one share of attacks, for them to hold at another."""
    return 0.0 if base_rate is None else float(special.logit(base_rate) - special.logit(fitted_rate))


@kernel
def _probabilities(log_odds: Floats, slope: float, damped_slope: float, offset: float) -> Floats:
    probabilities = np.empty(len(log_odds))
    for event, raw in enumerate(log_odds):
        fitted = slope * raw + damped_slope * np.arcsinh(raw) + offset
        if abs(fitted) > _MAX_LOG_ODDS:
            fitted = np.sign(fitted) * (_MAX_LOG_ODDS + np.log1p(abs(fitted) - _MAX_LOG_ODDS))
        probabilities[event] = 1 / (1 + np.exp(-fitted))
    return probabilities
