"""Adversary-aware naive Bayes, after Dalvi et al. (2004).

Features are binary: a flag, or whether a number is in its upper half. With L(x) the log-odds of naive Bayes,
a flagged attacker turns features to their benign-leaning value, the largest swing first, until L(x) is at
most the threshold, provided that this takes at most K changes. The attacks that end up at x are then F(x)
times as likely as x was before, and the log-odds become

    L(x) + log(1 − P_A + P_A·F(x))
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask
from models.classifiers.bayes import binary_evidence, count_bins, presence_rates, prior_log_odds
from models.features.inputs import Examples, Inputs
from models.options import TrainingOptions
from solver.jit import kernel

_SMALLEST_FACTOR = 1e-12  # keeps the log-odds finite when every attacker adapts


class Dalvi(NamedTuple):
    weights: Floats  # what each binary feature adds to L by being present; its swing is the size of that
    bias: float
    order: Integers  # the features that have a swing, largest first
    ratios: Floats  # P(malicious-leaning value | malicious) / P(benign-leaning value | malicious)
    threshold: float
    max_changes: int
    adaptive_share: float

    def log_odds(self, inputs: Inputs) -> Floats:
        return _log_odds(inputs.ranks, inputs.starts, inputs.flags, *self)


def fit_dalvi(examples: Examples, options: TrainingOptions) -> Dalvi:
    halves = count_bins(examples.inputs.ranks, examples.malicious, examples.counts, 2)
    counts = np.hstack([halves[:, :, 1], examples.flag_counts])
    absent, present = binary_evidence(counts, examples.class_counts)
    weights = present - absent
    rates = presence_rates(counts, examples.class_counts)[1]
    return Dalvi(
        weights,
        prior_log_odds(examples) + float(absent.sum()),
        np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)],
        np.where(weights > 0, rates / (1 - rates), (1 - rates) / rates),
        float(np.log(options.benign_value) - np.log(options.attack_value)),
        int(options.max_changes),
        float(options.adaptive_share),
    )


@kernel
def _log_odds(
    ranks: Floats,
    starts: Integers,
    flags: Integers,
    weights: Floats,
    bias: float,
    order: Integers,
    ratios: Floats,
    threshold: float,
    max_changes: int,
    adaptive_share: float,
) -> Floats:
    count, width = ranks.shape
    result = np.empty(count)
    present = np.zeros(len(weights), np.bool_)
    symmetric = np.empty(max_changes + 1)
    for event in range(count):
        plain = bias
        for feature in range(width):
            present[feature] = ranks[event, feature] >= 0.5
            plain += weights[feature] * present[feature]
        own_flags = flags[starts[event] : starts[event + 1]]
        for flag in own_flags:
            present[width + flag] = True
            plain += weights[width + flag]
        if plain > threshold:
            factor = 0.0 if _can_evade(present, weights, order, plain - threshold, max_changes) else 1.0
        else:
            factor = _inflow(present, weights, order, ratios, threshold - plain, symmetric)
        mixed = 1 - adaptive_share + adaptive_share * min(factor, 1e300)
        result[event] = plain + np.log(max(mixed, _SMALLEST_FACTOR))
        for flag in own_flags:
            present[width + flag] = False
    return result


@kernel
def _can_evade(present: Mask, weights: Floats, order: Integers, gap: float, changes: int) -> bool:
    for feature in order:
        if changes == 0 or gap <= 0:
            break
        if present[feature] == (weights[feature] > 0):
            gap -= abs(weights[feature])
            changes -= 1
    return gap <= 0


@kernel
def _inflow(
    present: Mask, weights: Floats, order: Integers, ratios: Floats, slack: float, symmetric: Floats
) -> float:
    """F below the threshold: e₀ + … + e_K of the ratios of the features that an attacker may have turned."""
    symmetric[:] = 0
    symmetric[0] = 1
    for feature in order:
        if present[feature] == (weights[feature] > 0) or abs(weights[feature]) <= slack:
            break
        for degree in range(len(symmetric) - 1, 0, -1):
            symmetric[degree] += ratios[feature] * symmetric[degree - 1]
    return float(symmetric.sum())
