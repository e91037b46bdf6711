"""Audits, and the estimate of the malicious cases that expired unseen."""

import numpy as np
import pytest

from tests.support.audit_runs import AuditRun, irregular, office_hours, steady
from tests.support.queues import QueueClient, alert, ok


def work(queue, hours, arrivals, count, verdict):
    """A shift in which every case has a key of its own. Returns its reviews."""
    reviews = []
    for _ in range(hours):
        queue.wait(hours=1)
        queue.add(*(alert(f"{queue.now} {n}", "") for n in range(arrivals)))
        taken = queue.take(count)
        ok(queue.post("verdicts", [{"case_id": case["case_id"], "verdict": verdict} for case in taken]))
        reviews += taken
    return reviews


def test_audits_take_their_share_from_cases_about_to_expire(new_queue):
    queue = new_queue(audit_fraction=0.2, expire_after=3 * 3600)
    reviews = work(queue, 40, 30, 5, "malicious")
    audits = [case for case in reviews if case["chosen_by"] == "audit"]
    assert len(reviews) == 200
    assert len(audits) == pytest.approx(40, abs=6)
    assert all(0 < case["inspection_probability"] < 0.1 for case in audits)
    assert {(int(x["handed_out"][11:13]) - int(x["first_seen"][11:13])) % 24 for x in audits} <= {2, 3}

    missed = queue.report()["missed"]  # Every case is malicious, so the truth is the number that expired.
    assert missed["estimate"] == pytest.approx(missed["expired"], rel=0.2)
    assert missed["low"] < missed["expired"] <= missed["high"]


def test_few_or_no_audits_give_a_wide_interval_and_say_so(client):
    queue = QueueClient(client, audit_fraction=0.2, expire_after=3600)
    work(queue, 4, 50, 0, "benign")
    missed = queue.report()["missed"]
    assert (missed["estimate"], missed["low"], missed["high"]) == (None, 0, 150)
    work(queue, 4, 50, 5, "benign")
    missed = queue.report()["missed"]
    assert (missed["estimate"], missed["low"]) == (0, 0)
    assert missed["high"] > 50
    assert "wide" in missed["note"]


def test_cases_that_expired_while_nobody_reviewed_are_audited_later(client):
    queue = QueueClient(client, audit_fraction=0.5, expire_after=3600)
    weekend = set(queue.add(*(alert(n) for n in range(20))))
    queue.wait(days=2)
    assert queue.take(10) == []
    audits = [case for case in work(queue, 2, 10, 10, "benign") if case["chosen_by"] == "audit"]
    assert weekend & {case["case_id"] for case in audits}


def test_a_team_that_keeps_up_misses_nothing(client):
    queue = QueueClient(client, audit_fraction=0.1)
    assert {case["chosen_by"] for case in work(queue, 30, 3, 5, "benign")} == {"policy"}
    assert queue.report()["missed"]["high"] == 0


@pytest.mark.parametrize("schedule", [steady, irregular, office_hours])
def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth(schedule):
    rng, outcomes = np.random.default_rng(0), {0.02: [], 0.9: []}
    for _ in range(40):
        run = AuditRun(schedule, rng, days=7, cases_per_round=8)
        for rate, found in outcomes.items():
            truth, missed = run.outcome(rng.random(len(run.cases)) < rate * run.scores**0.1)
            found.append((truth, missed["estimate"], missed["low"], missed["high"]))
    for found in outcomes.values():
        truths, estimates, lows, highs = np.array(found).T
        assert np.mean((lows <= truths) & (truths <= highs)) >= 0.9
    assert estimates.mean() == pytest.approx(truths.mean(), rel=0.08)
