"""How good a model is on events that it has not seen."""

from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats, Mask
from models.calibration import Calibration

RELIABILITY_BINS = 10
POOR_AUC = 0.6
_RARE = 20  # fewer distinct events than this in a class earn a warning


class HeldOut(NamedTuple):
    """Events that a classifier was not fitted to. Each entry is `repeats` events, which weigh `weights`."""

    log_odds: Floats
    malicious: Mask
    weights: Floats
    repeats: Floats


def calibrate(held_out: HeldOut, shift: float, *, fit: bool = True) -> tuple[Calibration, dict[str, Any]]:
    """The calibration, with `shift` added to its log-odds, and the quality of the scores that it gives."""
    log_odds, malicious, weights, repeats = held_out
    calibration = Calibration.fit(log_odds, malicious, weights) if fit else Calibration()
    calibration = calibration._replace(offset=calibration.offset + shift)
    # Shifted scores are judged on events that are weighted to the same base rate.
    weights = weights * np.exp(shift * malicious)
    return calibration, report(calibration.probabilities(log_odds), malicious, weights, repeats)


def report(scores: Floats, malicious: Mask, weights: Floats, repeats: Floats | None = None) -> dict[str, Any]:
    """The card's `quality`. Its counts of events are of `repeats`, which by default are the weights."""
    repeats = weights if repeats is None else repeats
    return {
        "held_out_events": int(repeats.sum()),
        "auc": round(_auc(scores, malicious, weights), 6),
        "brier": round(float(np.average((scores - malicious) ** 2, weights=weights)), 6),
        "reliability": _reliability(scores, malicious, weights, repeats),
    }


def rare_class_warning(malicious: Mask) -> list[str]:
    fewest, rarer = min(zip(np.bincount(malicious), ("benign", "malicious"), strict=True))
    rough = f"There are only {fewest} distinct {rarer} events, so the scores and their quality are rough."
    return [f"{rough} Add more."] if fewest < _RARE else []


def saturated_share(scores: Floats) -> float:
    return float(np.mean((scores < 0.001) | (scores > 0.999)))


def _auc(scores: Floats, malicious: Mask, weights: Floats) -> float:
    """The chance that a malicious event outscores a benign one. scikit-learn's is several times slower."""
    _, places = np.unique(scores, return_inverse=True)
    benign = np.bincount(places, weights * ~malicious)
    attacks = np.bincount(places, weights * malicious)
    return float(attacks @ (np.cumsum(benign) - benign / 2) / (attacks.sum() * benign.sum()))


def _reliability(scores: Floats, malicious: Mask, weights: Floats, repeats: Floats) -> list[dict[str, Any]]:
    bins = np.minimum((scores * RELIABILITY_BINS).astype(np.int64), RELIABILITY_BINS - 1)
    sizes = np.bincount(bins, weights).tolist()
    events = np.bincount(bins, repeats).tolist()
    score_sums = np.bincount(bins, weights * scores).tolist()
    positives = np.bincount(bins, weights * malicious).tolist()
    return [
        {
            "from": place / RELIABILITY_BINS,
            "to": (place + 1) / RELIABILITY_BINS,
            "events": int(events[place]),
            "mean_score": round(score_sums[place] / size, 6),
            "malicious_share": round(positives[place] / size, 6),
        }
        for place, size in enumerate(sizes)
        if size
    ]
