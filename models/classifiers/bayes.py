"""Naive Bayes with add-one smoothing: categorical over categories and deciles, Bernoulli over tokens."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask
from models.features.inputs import Examples, Inputs
from models.options import TrainingOptions
from solver.jit import kernel

BINS = 10


class NaiveBayes(NamedTuple):
    bin_weights: Floats  # (numbers, bins + 1); the last bin is for missing values
    flag_weights: Floats
    bias: float

    def log_odds(self, inputs: Inputs) -> Floats:
        return _summed_evidence(*inputs, self.bin_weights, self.flag_weights, self.bias)


def fit_naive_bayes(examples: Examples, options: TrainingOptions) -> NaiveBayes:
    counts = count_bins(examples.inputs.ranks, examples.malicious, examples.counts, BINS)
    bin_weights = _categorical_evidence(counts)
    for weights, seen in zip(bin_weights[:, :-1], counts.sum(axis=0)[:, :-1] > 0, strict=True):
        if seen.any():  # a new value counts like its neighbours
            weights[:] = np.interp(np.arange(BINS), np.flatnonzero(seen), weights[seen])

    starts = examples.schema.category_starts
    flag_weights = np.zeros(examples.schema.flag_count)
    for start, stop in pairwise(starts):
        flag_weights[start:stop] = _categorical_evidence(examples.flag_counts[:, start:stop])
    token_counts = examples.flag_counts[:, starts[-1] :]
    absent, present = binary_evidence(token_counts, examples.class_counts)
    flag_weights[starts[-1] :] = present - absent
    return NaiveBayes(bin_weights, flag_weights, prior_log_odds(examples) + float(absent.sum()))


def prior_log_odds(examples: Examples) -> float:
    benign, malicious = examples.class_counts
    return float(np.log(malicious / benign))


def presence_rates(counts: Floats, class_counts: Floats) -> Floats:
    """(2, features): the chance that a benign and that a malicious event has each binary feature."""
    return (counts + 1) / (class_counts[:, None] + 2)


def binary_evidence(counts: Floats, class_counts: Floats) -> tuple[Floats, Floats]:
    """What each binary feature adds to the log-odds when absent, and when present. One never seen adds 0."""
    benign, malicious = presence_rates(counts, class_counts)
    seen = counts.any(axis=0)
    return seen * np.log((1 - malicious) / (1 - benign)), seen * np.log(malicious / benign)


def _categorical_evidence(counts: Floats) -> Floats:
    """From counts by class (first axis) and value (last axis). A value never seen adds 0."""
    seen = counts.any(axis=0)
    totals = (counts + seen).sum(axis=-1, keepdims=True)
    benign, malicious = np.log((counts + 1) / np.maximum(totals, 1))
    return seen * (malicious - benign)


@kernel
def _bin(rank: float, bins: int) -> int:
    return bins if np.isnan(rank) else min(int(rank * bins), bins - 1)


@kernel
def count_bins(ranks: Floats, malicious: Mask, repeats: Floats, bins: int) -> Floats:
    """(2, numbers, bins + 1): benign and malicious events by quantile, and then those missing."""
    counts = np.zeros((2, ranks.shape[1], bins + 1))
    for event in range(len(ranks)):
        for feature in range(ranks.shape[1]):
            counts[int(malicious[event]), feature, _bin(ranks[event, feature], bins)] += repeats[event]
    return counts


@kernel
def _summed_evidence(
    ranks: Floats, starts: Integers, flags: Integers, bin_weights: Floats, flag_weights: Floats, bias: float
) -> Floats:
    sums = np.full(len(ranks), bias)
    for event in range(len(ranks)):
        for feature in range(ranks.shape[1]):
            sums[event] += bin_weights[feature, _bin(ranks[event, feature], bin_weights.shape[1] - 1)]
        for entry in range(starts[event], starts[event + 1]):
            sums[event] += flag_weights[flags[entry]]
    return sums
