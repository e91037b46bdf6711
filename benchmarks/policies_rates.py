"""What a policy spends on fresh events, with and without calibration, averaged over splits."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.policies_data import SETTINGS, Split, is_covered, split

SPLITS = 10
DATA = (("Spambase", True), ("Spambase, binarised", True), ("Phishing", True), ("Phishing", False))


def measure(part: Split, options: dict[str, float]) -> list[float]:
    plain, calibrated = part.fit(**options, calibrate=False), part.fit(**options)
    rate, card = calibrated.assess(part.fresh)[1].mean(), calibrated.policy.card
    return [
        plain.assess(part.fresh)[1].mean(),
        rate,
        is_covered(rate, card),
        np.ptp(card["expected_range"]) / 2,
    ]


def rows() -> Iterator[list[Any]]:
    for name, apart in DATA:
        parts = [split(name, seed, repeats_apart=apart) for seed in range(SPLITS)]
        for setting, options in SETTINGS.items():
            plain, rates, covered, margins = np.transpose([measure(part, options) for part in parts])
            figures = (
                f"{100 * figure:.1f}"
                for figure in (plain.mean(), rates.mean(), rates.std(ddof=1), margins.mean())
            )
            yield [
                name,
                "apart" if apart else "at random",
                setting,
                *figures,
                f"{covered.sum():.0f} of {SPLITS}",
            ]


if __name__ == "__main__":
    header = [
        "Data",
        "Repeats",
        "Budget",
        "Uncalibrated, %",
        "Calibrated, %",
        "Its SD",
        "Interval, ±",
        "Within the interval",
    ]
    harness.print_table(header, rows())
