import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.support.decisions import column, to_csv

OWN_SCORES = {"model": None, "scores": "risk"}


def alerts(*rows):
    return [dict(zip(("rule", "risk", "verdict"), row, strict=True)) for row in rows]


def test_it_measures_the_policy_that_the_same_body_decides_on(ask, mail):
    body = {"id_field": "id", "best_response": True, "seed": 1}
    decided, report = ask("decisions", **body), ask("evaluations", label="label", **body)
    attack = np.array([event["label"] == "phishing" for event in mail])
    chance = np.array(column(decided))
    moves = column(decided, "best_response")
    payoff, target = (np.array([move[part] for move in moves]) for part in ("payoff", "index"))
    at_stake, disturbed = 3 * attack.sum() + (~attack).sum(), chance[~attack].sum()

    optimal = report["policies"]["optimal"]
    assert optimal["static"] == approx(1 - (disturbed + 3 * (1 - chance[attack]).sum()) / at_stake)
    assert optimal["adaptive"] == approx(1 - (disturbed + payoff[attack].sum()) / at_stake)
    assert optimal["attacks_passed"]["adaptive"] == approx((1 - chance[target])[attack].sum())
    assert (optimal["benign_inspected"], optimal["budget_used"]) == approx((disturbed, 15))
    assert report["summary"] | {"inspected": decided["summary"]["inspected"]} == decided["summary"]
    assert report["truth"]["attacks"] == attack.sum()
    assert report["model"] == {"name": "demo", "version": 1}


def test_without_labels_the_scores_are_the_truth(ask):
    report = ask("evaluations", budget_fraction=0.15)
    policies = report["policies"]
    assert list(policies) == ["optimal", "threshold", "spread", "ranking", "random"]
    assert report["truth"]["attacks"] == approx(sum(column(ask("decisions"), "score")))
    assert max(policies, key=lambda name: policies[name]["mixed"]) == "optimal"
    assert max(policies, key=lambda name: policies[name]["static"]) == "ranking"


def test_a_file_gives_what_json_does(ask, client, mail):
    query = "model=demo&budget_fraction=0.1&attack_value=3&label=LABEL&benign=Legitimate"
    from_file = client.post(f"/v1/evaluations?{query}", content=to_csv(mail, ";")).json()
    assert from_file["policies"] == ask("evaluations", label="label")["policies"]


def test_the_label_is_no_feature(ask, mail):
    scored = [event | {"risk": event["url_length"] / 500} for event in mail]
    unlabelled = [{name: value for name, value in event.items() if name != "label"} for event in scored]
    with_label = ask("evaluations", events=scored, label="label", malicious="phishing", **OWN_SCORES)
    assert with_label["summary"] == ask("evaluations", events=unlabelled, **OWN_SCORES)["summary"]


def test_sensitivity_matches_evaluations_of_the_true_attackers(ask):
    report = ask("evaluations", label="label", true_evasion_costs=[5, 0.1], true_adaptive_shares=[0])
    scenarios = [*report["sensitivity"]["evasion_cost"], *report["sensitivity"]["adaptive_share"]]
    assert [scenario["evasion_cost"] for scenario in scenarios] == [5, 0.1, report["summary"]["evasion_cost"]]
    for scenario in scenarios:
        attacker = {name: scenario[name] for name in ("evasion_cost", "adaptive_share")}
        known = ask("evaluations", label="label", sensitivity=False, **attacker)
        assert "sensitivity" not in known
        assert scenario["informed"] == approx(known["policies"]["optimal"]["mixed"])
        assert scenario["policies"]["ranking"] == approx(known["policies"]["ranking"]["mixed"])
        assert scenario["regret"] == approx(scenario["informed"] - scenario["policies"]["optimal"])


def test_by_default_sensitivity_surrounds_the_assumed_attacker(ask):
    sensitivity = ask("evaluations", evasion_cost=1, adaptive_share=0.6)["sensitivity"]
    assert [each["evasion_cost"] for each in sensitivity["evasion_cost"]] == [0.25, 0.5, 1, 2, 4]
    assert [each["adaptive_share"] for each in sensitivity["adaptive_share"]] == [0, 0.25, 0.5, 0.6, 0.75, 1]
    assert sensitivity["evasion_cost"][2]["regret"] == 0
    assert min(each["regret"] for series in sensitivity.values() for each in series) > -1e-6


def test_out_of_time_it_still_compares_and_says_what_is_missing(ask):
    report = ask("evaluations", time_limit=1e-9, attack_value=3.21)
    assert len(report["policies"]) == 5
    assert report["sensitivity"] == {"evasion_cost": [], "adaptive_share": []}
    assert "lacks 9 of its attackers" in report["warnings"][-1]


def test_a_case_is_an_attack_if_any_of_its_events_is_and_a_score_stands_in_for_no_label(ask):
    events = alerts(("a", 0.9, 0), ("a", 0.9, 1), ("b", 0.6, 0), ("b", 0.6, None), ("c", 0.25, None))
    report = ask("evaluations", events=events, label="verdict", preset="triage", **OWN_SCORES)
    counts = {"attacks": 1.25, "benign": 1.75, "unlabelled": 1}
    assert report["truth"] == {"source": "labels", "malicious": ["1"], **counts}
    assert "Without a label: 1 of 3" in report["warnings"][0]


def test_a_batch_with_no_attack_is_measured(ask):
    events = alerts(("a", 0.9, "fine"), ("b", 0.1, "fine"))
    report = ask("evaluations", events=events, label="verdict", benign="fine", **OWN_SCORES)
    assert (report["truth"]["attacks"], report["policies"]["random"]["static"]) == (0, approx(0.9))


def test_labels_that_run_against_the_scores_earn_a_warning(ask):
    assert ask("evaluations", label="label")["warnings"] == []
    assert "score lower" in ask("evaluations", label="label", malicious="legitimate")["warnings"][0]


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({"label": "verdikt"}, "label", "no event has that field"),
        ({"label": "spf", "malicious": "fail"}, "label", "one of the model's features"),
        ({"label": "label", "malicious": "spam"}, "malicious", "legitimate, phishing"),
        ({"malicious": "phishing"}, "label", "Give `label`"),
        (
            {"events": alerts(("a", 0.9, -1), ("b", 0.1, 1)), "label": "verdict", **OWN_SCORES},
            "malicious",
            "-1, 1",
        ),
        ({"events": alerts(("a", 0.9, "")), "label": "verdict", **OWN_SCORES}, "label", "empty"),
        ({"events": [{"event_type": "dns"}], "model": None, "preset": "suricata"}, "events", "is an alert"),
        ({"true_adaptive_shares": [2]}, "true_adaptive_shares", "less than or equal to 1"),
        ({"budget_fractions": [0.1]}, "budget_fractions", "not an option"),
    ],
)
def test_bad_input_names_its_cause(ask, options, field, words):
    problem = ask("evaluations", 422, **options)
    assert problem["field"] == field
    assert words in problem["detail"]


@pytest.mark.parametrize(
    "options",
    [
        {"events": alerts(("a", 1, 1)), "label": "verdict", **OWN_SCORES},
        {"attack_value": 0, "benign_value": 0},
        {"inspection_cost": 0},
        {"inspection_cost": "links", "attack_value": "url_length"},
        {"budget_fraction": 0},
        {"evasion_cost": 0},
        {"evasion_cost": 1e15, "attack_value": 1e15},
        {"explore_fraction": 1, "never_inspect": {"spf": "fail"}},
        {"fixed_features": ["spf"], "group_by": ["spf", "attachment"], "presolve": False},
    ],
)
def test_extreme_games_give_shares_from_0_to_1(ask, options):
    points = ask("frontiers", baselines=["ranking"], **options)["points"]
    for report in (ask("evaluations", **options), *points):
        for outcome in report["policies"].values():
            assert -1e-9 <= outcome["adaptive"] <= outcome["static"] + 1e-9 <= 1 + 2e-9
