"""How good a model is on events that it has not seen."""

from typing import Any

import numpy as np

from core.arrays import Floats, Mask

RELIABILITY_BINS = 10


def report(scores: Floats, malicious: Mask, counts: Floats) -> dict[str, Any]:
    return {
        "held_out_events": int(counts.sum()),
        "auc": round(_auc(scores, malicious, counts), 6),
        "brier": round(float(np.average((scores - malicious) ** 2, weights=counts)), 6),
        "reliability": _reliability(scores, malicious, counts),
    }


def saturated_share(scores: Floats) -> float:
    return float(np.mean((scores < 0.001) | (scores > 0.999)))


def _auc(scores: Floats, malicious: Mask, counts: Floats) -> float:
    """The chance that a malicious event outscores a benign one. scikit-learn's is several times slower."""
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
