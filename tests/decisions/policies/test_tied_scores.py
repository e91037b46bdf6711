"""Policies fitted on half of a log with a preset's few scores, and used on the other half."""

import numpy as np
import pytest

from benchmarks.policies_ties import exported_log, fit_on, generated_log, measure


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
    ("name", "preset", "budget"),
    [("suricata-alerts.json", "suricata", 10), ("zeek-conn.json.log", "zeek", 20)],
)
def test_real_logs_spend_what_was_asked(name, preset, budget):
    check_spending([exported_log(name)] * 20, budget, preset)


def test_new_cases_of_the_top_severity_stay_certain():
    for seed in range(10):
        log = generated_log(seed, hosts=200)
        reference, fresh = log.take(np.arange(300)), log.take(np.arange(300, 600))
        budget = 2 * np.sum(reference.numbers(["alert.severity"]) == 1) + 5
        scores, inspection = fit_on(reference, preset="suricata", budget_total=float(budget)).assess(fresh)
        assert inspection[scores == 0.8] == pytest.approx(1)
