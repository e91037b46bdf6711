import math

import pytest

from tests.support.calls import probabilities, problem
from tests.support.decisions import column
from tests.support.policies import FRESH, REFERENCE, alerts, fit_body, queue

PHISHING = [event for event in FRESH if event["label"] == "phishing"][:8]


def disguised(events, report):
    return [event | attack["changes"] for event, attack in zip(events, report["attacks"], strict=True)]


def test_each_attack_earns_what_it_says_and_honours_fixed_features(fit):
    limit = {"count": 10, "per_seconds": 60}
    policy = fit(attack_value=5, fixed_features=["has_ip"], id_field="id", limit=limit)
    report = policy.attack(PHISHING, effort=1000)
    assert policy.show()["observed"]["events"] == 0
    replayed = policy.decide(disguised(PHISHING, report))
    rate = policy.card["summary"]["evasion_cost"]
    assert any(attack["changes"] for attack in report["attacks"])
    for attack, decision in zip(report["attacks"], replayed["decisions"], strict=True):
        passes = 1 - decision["inspection_probability"]
        assert attack["payoff"] == pytest.approx(5 * math.exp(-rate * attack["distance"]) * passes)
        assert (attack["id"], attack["score"]) == (decision["id"], pytest.approx(decision["score"]))
        assert attack["payoff"] >= attack["undisguised"]["payoff"]
        assert "has_ip" not in attack["changes"]


def test_reference_attackers_do_not_beat_their_best_response_in_the_batch(fit, client):
    rows = [row for row, event in enumerate(REFERENCE) if event["label"] == "phishing"][:10]
    solved = client.post("/v1/decisions", json=fit_body(best_response=True)).json()
    report = fit(calibrate=False).attack([REFERENCE[row] for row in rows], effort=1000)
    for row, attack in zip(rows, report["attacks"], strict=True):
        promised = column(solved, "best_response")[row]["payoff"]
        assert 0.9 * promised <= attack["payoff"] <= promised + 2e-6


def test_a_threshold_at_the_same_rate_is_easier_to_beat(fit):
    policy = fit()
    plain, ours = (policy.attack(PHISHING, effort=1000, against=name) for name in ("threshold", "policy"))
    assert plain["summary"]["mean_payoff"] > ours["summary"]["mean_payoff"]
    assert all(attack["score"] < policy.card["matching_threshold"] for attack in plain["attacks"])
    assert all(attack["score"] < 0.05 for attack in policy.attack(PHISHING, threshold=0.05)["attacks"])


def test_it_says_whether_the_search_was_exact(fit):
    few = fit(features=["spf", "attachment", "has_ip"]).attack(PHISHING)
    assert few["summary"]["exact"] == len(PHISHING)
    assert "bounded" in [attack["search"] for attack in fit().attack(PHISHING, effort=100)["attacks"]]


def test_it_finds_the_loophole_in_a_rule(fit):
    policy = fit(never_inspect={"attachment": "calendar"}, feature_costs={"attachment": 0.01})
    report = policy.attack(PHISHING)
    assert probabilities(policy.decide(disguised(PHISHING, report))) == [0] * len(PHISHING)
    assert {"attachment": "calendar"} in [attack["changes"] for attack in report["attacks"]]


def test_running_out_of_time_is_reported(fit):
    report = fit().attack(PHISHING, time_limit=1e-9)
    assert len(report["attacks"]) == len(PHISHING)
    assert "`time_limit`" in report["warnings"][0]


def test_it_needs_a_classifier_and_a_bounded_batch(fit):
    assert "`model`" in problem(fit(**queue()).post("attacks", alerts(1)), 422)["detail"]
    problem(fit().post("attacks", FRESH * 4), 413)


def test_an_effort_must_be_whole(fit):
    assert problem(fit().post("attacks", PHISHING, effort=2.5), 422)["field"] == "effort"


def test_ids_from_a_csv_come_back_as_written(fit, client):
    body = "id,domain_age_days,links,url_length,has_ip,spf,attachment\n17.10,3,7,120,1,fail,zip\n"
    reply = client.post(f"/v1/policies/{fit().name}/attacks?id_field=id&effort=10", content=body)
    assert reply.json()["attacks"][0]["id"] == "17.10"
