"""How good a model is on events that it has not seen, and whether it is too good to be true."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from models.classifiers.bayes import count_bins
from models.design import Examples
from solver.arrays import Floats, Mask

RELIABILITY_BINS = 10
GIVEAWAY_ACCURACY = 0.98
_FEWEST_FOR_GIVEAWAY = 10  # of each class; below that, one feature can part them by chance
_GIVEAWAY_BINS = 64


def report(scores: Floats, malicious: Mask, counts: Floats) -> dict[str, Any]:
    return {
        "held_out_events": int(counts.sum()),
        "auc": round(_auc(scores, malicious, counts), 6),
        "brier": round(float(np.average((scores - malicious) ** 2, weights=counts)), 6),
        "reliability": _reliability(scores, malicious, counts),
    }


def saturated_share(scores: Floats) -> float:
    return float(np.mean((scores < 0.001) | (scores > 0.999)))


def giveaways(examples: Examples) -> list[str]:
    """The features that predict the label almost perfectly on their own, or are named like a label."""
    named = [name for name in examples.design.schema.names if name.lower().endswith("label")]
    if examples.class_counts.min() < _FEWEST_FOR_GIVEAWAY:
        return named
    telling = (name for name, accuracy in _lone_accuracies(examples) if accuracy >= GIVEAWAY_ACCURACY)
    return list(dict.fromkeys([*telling, *named]))


def _lone_accuracies(examples: Examples) -> Iterator[tuple[str, float]]:
    schema, totals = examples.design.schema, examples.class_counts
    bins = int(np.clip(totals.sum() // 8, 2, _GIVEAWAY_BINS))
    by_bin = count_bins(examples.inputs.ranks, examples.malicious, examples.counts, bins)
    yield from zip(schema.number_names, _balanced_accuracy(by_bin, totals), strict=True)
    spans = pairwise(examples.design.category_starts)
    for feature, (start, stop) in zip(schema.categories, spans, strict=True):
        yield feature.name, float(_balanced_accuracy(examples.flag_counts[:, start:stop], totals))


def _balanced_accuracy(counts: Floats, totals: Floats) -> Floats:
    """Of judging each event by the others that share its value, from counts by class and by value."""
    benign, malicious = counts
    caught = malicious * ((malicious - 1) / totals[1] > benign / totals[0])
    cleared = benign * ((benign - 1) / totals[0] > malicious / totals[1])
    return (caught.sum(axis=-1) / totals[1] + cleared.sum(axis=-1) / totals[0]) / 2


def _auc(scores: Floats, malicious: Mask, counts: Floats) -> float:
    """The chance that a malicious event outscores a benign one, with ties as half."""
    _, places = np.unique(scores, return_inverse=True)
    benign = np.bincount(places, counts * ~malicious)
    attacks = np.bincount(places, counts * malicious)
    return float(attacks @ (np.cumsum(benign) - benign / 2) / (attacks.sum() * benign.sum()))


def _reliability(scores: Floats, malicious: Mask, counts: Floats) -> list[dict[str, Any]]:
    bins = np.minimum((scores * RELIABILITY_BINS).astype(np.int64), RELIABILITY_BINS - 1)
    sizes = np.bincount(bins, counts).tolist()
    score_sums = np.bincount(bins, counts * scores).tolist()
    positives = np.bincount(bins, counts * malicious).tolist()
    return [
        {
            "from": place / RELIABILITY_BINS,
            "to": (place + 1) / RELIABILITY_BINS,
            "events": int(size),
            "mean_score": round(score_sums[place] / size, 6),
            "malicious_share": round(positives[place] / size, 6),
        }
        for place, size in enumerate(sizes)
        if size
    ]
