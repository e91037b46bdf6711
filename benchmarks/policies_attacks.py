"""What attackers that a policy never saw earn against it, and against a threshold that inspects as much."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.policies_data import DATA_SETS, SETTINGS, Split, split
from decisions.policies.attacks.attack import find_attacks
from decisions.policies.options import AttackOptions

SPLITS = 3
ATTACKERS = 30
EFFORT = 2000


def measure(part: Split, options: dict[str, float], effort: int = EFFORT) -> list[float]:
    """Payoffs as shares of an attack's value, then benign events inspected and static attacks caught."""
    standing = part.fit(**options)
    scores, inspection = standing.assess(part.fresh)
    threshold = float(np.quantile(scores, 1 - inspection.mean(), method="higher"))
    chosen = np.random.default_rng(0).choice(np.flatnonzero(part.is_attack), ATTACKERS, replace=False)
    payoffs = []
    for against in ("policy", "threshold"):
        search = AttackOptions(against=against, threshold=threshold, effort=effort, time_limit=3600)
        summary = find_attacks(standing, part.fresh.take(chosen), search)["summary"]
        payoffs.append(summary["mean_payoff"] / options.get("attack_value", 1))
    defences = inspection, scores >= threshold
    return payoffs + [each[kind].mean() for kind in (~part.is_attack, part.is_attack) for each in defences]


def rows() -> Iterator[list[Any]]:
    for name in DATA_SETS:
        parts = [split(name, seed) for seed in range(SPLITS)]
        for setting, options in SETTINGS.items():
            results = np.array([measure(part, options) for part in parts])
            ours, plain, *shares = results.mean(axis=0)
            savings = 1 - results[:, 0] / results[:, 1]
            saving = f"{1 - ours / plain:.0%} ({savings.min():.0%} to {savings.max():.0%})"
            pairs = (
                f"{first:.1%} / {second:.1%}" for first, second in zip(shares[::2], shares[1::2], strict=True)
            )
            yield [name, setting, f"{ours:.2f} / {plain:.2f}", saving, *pairs]


def by_effort() -> Iterator[list[Any]]:
    """A search that was too weak would flatter the policy, and more effort would show it."""
    for name in DATA_SETS:
        part = split(name, 0)
        yield [
            name,
            *(f"{measure(part, SETTINGS['0.3'], effort)[0]:.3f}" for effort in (EFFORT, 10 * EFFORT)),
        ]


if __name__ == "__main__":
    header = ["Data", "Budget", "Payoff", "Less by", "Benign inspected", "Static attacks caught"]
    harness.print_table(header, rows())
    harness.print_table(["Data", f"Payoff at effort {EFFORT:,}", f"At {10 * EFFORT:,}"], by_effort())
