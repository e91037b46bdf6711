import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from models.demo import demo_events
from tests.support.decisions import column, labelled


def test_decisions_come_in_input_order_within_the_budget(decide, events):
    reply = decide()
    summary = reply["summary"]
    assert column(reply, "id") == [event["id"] for event in events]
    assert column(reply, "score") == [event["risk"] for event in events]
    assert sum(column(reply)) == approx(10) == summary["budget_used"]
    assert sum(column(reply, "inspect")) == summary["inspected"] == 10
    assert (summary["status"], summary["distinct_events"], reply["model"]) == ("optimal", 60, None)
    assert summary["utility"] == approx(summary["upper_bound"], abs=1e-4)


def test_two_events_get_the_policy_worked_out_by_hand(decide):
    # The attacker is indifferent when 1 − q₀ = ½(1 − q₁), and the budget is q₀ + q₁ = 1.
    options = {"scores": [1, 0], "benign_value": 0, "adaptive_share": 1, "evasion_cost": math.log(2)}
    reply = decide(events=[{"x": 1}, {"x": 0}], id_field=None, budget_total=1, **options)
    assert column(reply) == approx([2 / 3, 1 / 3])
    assert (reply["summary"]["utility"], reply["summary"]["budget_price"]) == approx((-1 / 3, 1 / 3))


def test_static_attackers_get_a_ranking(decide, events):
    ranks = np.argsort([-event["risk"] - row * 1e-6 for row, event in enumerate(events)])
    reply = decide(scores=(1 - np.argsort(ranks) / 60).tolist(), adaptive_share=0)
    assert set(np.flatnonzero(column(reply, "inspect"))) == set(ranks[:10])


def test_the_order_of_events_and_fields_changes_nothing(decide, events):
    backwards = [dict(reversed(event.items())) for event in reversed(events)]
    assert column(decide(events=backwards))[::-1] == approx(column(decide()), abs=1e-9)


@pytest.mark.parametrize("option", ["attack_value", "benign_value", "inspection_cost"])
def test_a_value_may_be_an_array_or_a_field_which_is_then_no_feature(decide, events, option):
    values = [1 + row % 4 for row in range(60)]
    with_field = [event | {"worth": value} for event, value in zip(events, values, strict=True)]
    by_array = column(decide(**{option: values}))
    assert column(decide(events=with_field, **{option: "Worth"})) == approx(by_array)
    assert by_array != approx(column(decide()))


def test_a_fraction_is_a_share_of_the_total_cost(decide):
    reply = decide(budget_total=None, budget_fraction=0.1, inspection_cost=[1, 3] * 30)
    assert reply["summary"]["budget_total"] == approx(12)
    assert np.dot(column(reply), [1, 3] * 30) == approx(12)


def test_highs_alone_reaches_the_same_utility(decide):
    alone, presolved = decide(presolve=False)["summary"], decide()["summary"]
    assert alone["utility"] == approx(presolved["utility"], abs=1e-5)
    assert alone["highs_variables"] > presolved["highs_variables"]


def test_a_passed_deadline_still_gives_a_policy_and_is_not_cached(decide):
    hurried, best = [decide(time_limit=1e-9) for _ in range(2)][-1], decide()
    assert (hurried["summary"]["status"], hurried["cached"], best["cached"]) == ("time_limit", False, False)
    assert hurried["summary"]["utility"] <= best["summary"]["utility"] <= hurried["summary"]["upper_bound"]
    assert sum(column(hurried)) <= 10 + 1e-9
    assert "`time_limit`" in hurried["warnings"][0]


@pytest.mark.parametrize(
    ("options", "distance"),
    [
        ({"distance": "manhattan"}, 12),
        ({"distance": "hamming"}, 2),
        ({"distance": "manhattan", "categorical_features": ["size"]}, 3),
        ({"distance": "manhattan", "feature_costs": {"size": 0.5}}, 7),
        ({"distance": "manhattan", "features": ["depth"]}, 2),
        ({"distance": "manhattan", "ignore": ["depth"]}, 10),
        ({"distance": "manhattan", "features": ["size", "depth"], "ignore": ["Size"]}, 2),
    ],
)
def test_options_set_the_distance(decide, options, distance):
    pair = [{"id": 1, "risk": 0.9, "size": 10, "depth": 2}, {"id": 2, "risk": 0.0, "size": 0, "depth": 0}]
    reply = decide(
        events=pair, budget_total=1, adaptive_share=0, evasion_cost=0.1, best_response=True, **options
    )
    assert reply["decisions"][0]["best_response"]["distance"] == approx(distance)


def test_a_best_response_is_the_best_and_its_changes_lead_there(decide, events):
    reply = decide(best_response=True, distance="hamming", evasion_cost=0.3, attack_value=3)
    passing = 1 - np.array(column(reply))
    bare = [{name: event[name] for name in event.keys() - {"id", "risk"}} for event in events]
    for event, response in zip(bare, column(reply, "best_response"), strict=True):
        distances = np.array([sum(event[name] != other[name] for name in event) for other in bare])
        assert response["payoff"] == approx(3 * max(np.exp(-0.3 * distances) * passing), abs=1e-5)
        assert event | response["changes"] == bare[response["index"]]
        assert len(response["changes"]) == response["distance"] == distances[response["index"]]


def test_no_attacker_changes_a_fixed_feature(decide):
    def changed(**options):
        responses = column(decide(best_response=True, adaptive_share=0, **options), "best_response")
        return {name for response in responses for name in response["changes"]}

    assert "proto" in changed()
    assert "proto" not in changed(fixed_features=["proto"])


def test_a_missing_value_is_a_change_only_against_a_present_one(decide):
    pair = [{"id": 1, "risk": 0.9, "a": 1, "b": None, "c": "x"}, {"id": 2, "risk": 0, "a": None, "b": None}]
    reply = decide(events=pair, budget_total=1, adaptive_share=0, best_response=True)
    assert reply["decisions"][0]["best_response"]["changes"] == {"a": None, "c": None}


def test_a_model_scores_objects_and_rows_alike(client, decide, events):
    version = client.post("/v1/models/rows/versions", json=labelled(events)).json()["version"]
    names = [name for name in events[0] if name not in ("id", "risk")]
    options = {"model": "rows", "scores": None, "id_field": None}
    objects = decide(**options)
    rows = decide(events=[[event[name] for name in names] for event in events], **options)
    assert objects["model"] == {"name": "rows", "version": version}
    assert (column(rows, "score"), column(rows)) == (column(objects, "score"), column(objects))
    assert np.corrcoef(column(objects, "score"), [event["risk"] for event in events])[0, 1] > 0.5


def test_an_ignored_feature_of_a_model_is_scored_but_is_no_disguise(decide):
    options = {"events": demo_events(60), "model": "demo", "scores": None, "best_response": True}
    whole, less = decide(**options), decide(**options, ignore=["url_length"])
    assert column(less, "score") == column(whole, "score")
    assert any("url_length" in response["changes"] for response in column(whole, "best_response"))
    assert not any("url_length" in response["changes"] for response in column(less, "best_response"))


def test_draws_are_fresh_and_match_the_probabilities(decide):
    replies = [decide(explore_fraction=0.5) for _ in range(100)]
    chances = np.array(column(replies[0]))
    rates = np.mean([column(reply, "inspect") for reply in replies], axis=0)
    assert np.all(np.abs(rates - chances) <= 6 * np.sqrt(chances * (1 - chances) / 100) + 0.03)
    assert len({tuple(column(reply, "inspect")) for reply in replies}) > 50


def test_a_seed_repeats_the_draw(decide):
    first, again, other = (column(decide(seed=seed, explore_fraction=0.9), "inspect") for seed in (0, 0, 1))
    assert first == again != other


def test_the_examples_in_the_openapi_document_work(client):
    body = client.get("/openapi.json").json()["paths"]["/v1/decisions"]["post"]["requestBody"]
    for example in body["content"]["application/json"]["examples"].values():
        reply = client.post("/v1/decisions", json=example["value"]).json()
        assert (reply["summary"]["inspected"], reply["warnings"]) == (2, [])
