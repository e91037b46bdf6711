"""Policies fitted on half of a log with a preset's few scores, and used on the other half."""

import numpy as np
import pytest

from benchmarks.policies_ties import exported_log, generated_log, measure


def check_spending(logs, budget, preset):
    outcomes = [measure(log, seed, preset=preset, budget_total=budget) for seed, log in enumerate(logs)]
    spent, replayed, covered, margins = np.transpose(outcomes)
    assert np.median(abs(spent / budget - 1)) <= 0.25
    assert budget / 3 < spent.min() <= spent.max() < budget * 2
    assert np.median(replayed) > 0.85 * budget
    assert replayed.max() <= budget + 1e-6
    assert covered.mean() >= 0.95
    assert np.median(margins) < 0.5


@pytest.mark.parametrize("hosts", [6, 200], ids=["most cases recur", "most cases are new"])
def test_generated_logs_spend_what_was_asked(hosts):
    check_spending([generated_log(seed, hosts=hosts) for seed in range(100, 120)], 40, "suricata")


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize(
    ("name", "preset"), [("suricata-alerts.json", "suricata"), ("zeek-conn.json.log", "zeek")]
)
def test_real_logs_spend_what_was_asked(name, preset):
    check_spending([exported_log(name)] * 20, 10, preset)
