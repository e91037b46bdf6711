"""What a policy spends on fresh events, with and without calibration, averaged over splits."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.policies_data import SETTINGS, Split, split

SPLITS = 10
DATA = (("Spambase", True), ("Spambase, binarised", True), ("Phishing", True), ("Phishing", False))


def measure(part: Split, options: dict[str, float]) -> list[float]:
    plain, calibrated = part.fit(**options, calibrate=False), part.fit(**options)
    rate, card = calibrated.assess(part.fresh)[1].mean(), calibrated.policy.card
    # The fresh third is a sample too, of the same size as the one that the interval comes from.
    is_covered = abs(rate - card["expected_rate"]) <= 1.96 * 2**0.5 * card["expected_error"]
    return [plain.assess(part.fresh)[1].mean(), rate, is_covered]


def rows() -> Iterator[list[Any]]:
    for name, apart in DATA:
        parts = [split(name, seed, repeats_apart=apart) for seed in range(SPLITS)]
        for setting, options in SETTINGS.items():
            plain, rates, covered = np.transpose([measure(part, options) for part in parts])
            figures = (f"{100 * figure:.1f}" for figure in (plain.mean(), rates.mean(), rates.std(ddof=1)))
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
        "Within the interval",
    ]
    harness.print_table(header, rows())
