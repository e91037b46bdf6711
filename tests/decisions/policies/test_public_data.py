"""One split of each study, so that a loss of quality shows. The benchmarks run them in full."""

import pytest

from benchmarks import policies_attacks
from benchmarks.policies_data import SETTINGS, split

pytestmark = pytest.mark.usefixtures("shared_data")


def test_fresh_phishing_events_spend_the_budget():
    parts = [split("Phishing", seed) for seed in range(4)]
    rates = [part.fit(budget_fraction=0.3).assess(part.fresh)[1].mean() for part in parts]
    assert sum(rates) / len(rates) == pytest.approx(0.3, abs=0.02)


def test_unseen_attackers_earn_a_quarter_less_than_against_a_threshold():
    ours, plain, *_ = policies_attacks.measure(split("Spambase, binarised", 0), SETTINGS["0.3"], effort=500)
    assert ours < 0.75 * plain
