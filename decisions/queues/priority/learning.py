"""What verdicts teach: an online Bayesian logistic regression with a weight for each kind, host and key.

Each weight is N(0, 1) at first. Its row holds what verdicts have added to the normal's natural parameters.
Those sums fade with time, and one verdict's share can be taken out of them exactly.
"""

from collections.abc import Iterable

from scipy.special import expit

from decisions.queues.options import HOUR
from decisions.queues.priority.novelty import HALF_LIFE_HOURS
from storage.queues.rows import QueueRows, Row

SUBJECTS = ("key_hash", "kind_hash", "host_hash")
NO_HOST = 0


class Weights:
    """The weights of some cases, as they are now."""

    def __init__(self, rows: QueueRows, hashes: Iterable[int], now: float) -> None:
        self._rows, self._now = rows, now
        self.known = rows.weights.get(set(hashes))
        for weight in self.known.values():
            kept = _kept(now - weight["updated"])
            weight.update(
                evidence=weight["evidence"] * kept, precision=weight["precision"] * kept, updated=now
            )

    def mean(self, hash: int) -> float:
        weight = self.known.get(hash)
        return weight["evidence"] / (1 + weight["precision"]) if weight else 0.0

    def learn(self, case: Row, verdict: str | None) -> list[list[float]] | None:
        """Takes in a verdict by a Laplace approximation, and returns the lesson that `forget` undoes."""
        if verdict not in ("malicious", "benign"):
            return None
        from scipy.optimize import brentq

        weights = self._of(case)
        means = [self.mean(weight["hash"]) for weight in weights]
        variances = [1 / (1 + weight["precision"]) for weight in weights]
        log_odds, spread, outcome = (
            case["prior"] + case["novelty"] + sum(means),
            sum(variances),
            verdict == "malicious",
        )
        surprise = brentq(lambda error: outcome - expit(log_odds + spread * error) - error, -1, 1)
        chance = outcome - surprise
        curvature = chance * (1 - chance)

        lesson = []
        for weight, mean, variance in zip(weights, means, variances, strict=True):
            precision = curvature / (1 + curvature * (spread - variance))
            evidence = (mean + variance * surprise) * (1 / variance + precision) - weight["evidence"]
            _add(weight, evidence, precision, verdict, 1)
            lesson.append([evidence, precision])
        return lesson

    def forget(self, case: Row) -> None:
        kept = -_kept(self._now - case["judged"]) if case["lesson"] else 0.0
        for weight, (evidence, precision) in zip(self._of(case), case["lesson"] or (), strict=False):
            _add(weight, kept * evidence, kept * precision, case["verdict"], -1)

    def save(self) -> None:
        self._rows.weights.put(self.known.values())

    def _of(self, case: Row) -> list[Row]:
        blank = {"evidence": 0.0, "precision": 0.0, "malicious": 0, "benign": 0, "updated": self._now}
        hashes = [case[name] for name in SUBJECTS if case[name] != NO_HOST]
        return [self.known.setdefault(hash, blank | {"hash": hash}) for hash in hashes]


def _add(weight: Row, evidence: float, precision: float, verdict: str, count: int) -> None:
    weight["evidence"] += evidence
    weight["precision"] = max(weight["precision"] + precision, 0.0)
    weight[verdict] = max(weight[verdict] + count, 0)


def _kept(seconds: float) -> float:
    return 0.5 ** (max(seconds, 0.0) / HOUR / HALF_LIFE_HOURS)
