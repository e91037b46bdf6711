from itertools import pairwise

import pytest
from pytest import approx  # noqa: PT013


def totals(report):
    return [point["budget_total"] for point in report["points"]]


def test_each_point_is_the_summary_of_a_decision_in_the_order_asked(ask):
    fractions = [0.3, 0, 0.1, 1, 0.1]
    points = ask("frontiers", budget_fractions=fractions, inspection_cost=2)["points"]
    assert [point["budget_fraction"] for point in points] == fractions
    for point in points:
        summary = ask("decisions", budget_fraction=point["budget_fraction"], inspection_cost=2)["summary"]
        assert summary.keys() - point.keys() == {"inspected"}
        for name in ("status", "budget_total", "utility", "evasion_cost"):
            assert point[name] == approx(summary[name])


def test_the_prices_bracket_the_slopes(ask):
    for low, high in pairwise(ask("frontiers", budget_fraction=0.2)["points"]):
        slope = (high["utility"] - low["utility"]) / (high["budget_total"] - low["budget_total"])
        assert low["budget_price"] + 1e-5 >= slope >= high["budget_price"] - 1e-5


def test_the_default_range_ends_at_twice_the_budget_or_at_the_whole_batch(ask):
    assert totals(ask("frontiers", budget_fraction=None, budget_total=10)) == approx(list(range(1, 21)))
    whole = approx([7.5 * step for step in range(1, 21)])
    assert totals(ask("frontiers", budget_fraction=None)) == whole
    assert totals(ask("frontiers", budget_fraction=0.9)) == whole


def test_the_default_range_skips_budgets_that_the_rules_exceed(ask):
    rule = {"always_inspect": {"id": ["mail-1", "mail-2", "mail-3"]}, "budget_fraction": None}
    assert totals(ask("frontiers", budget_total=10, **rule)) == approx(list(range(3, 21)))
    assert ask("frontiers", 422, budget_totals=[2, 10], **rule)["field"] == "always_inspect"


def test_baselines_are_measured_as_an_evaluation_does(ask):
    (point,) = ask("frontiers", budget_totals=[15], baselines=["ranking"], label="label")["points"]
    policies = ask("evaluations", label="label", sensitivity=False)["policies"]
    assert point["budget_fraction"] == 0.1
    assert point["policies"] == {name: policies[name] for name in ("optimal", "ranking")}


def test_it_warns_only_of_what_holds_at_every_budget(ask):
    assert ask("frontiers", budget_fractions=[0.001, 0.1, 1])["warnings"] == []
    (warning,) = ask("frontiers", evasion_cost=1000, budget_fractions=[0.1, 0.15])["warnings"]
    assert "plain ranking" in warning


def test_out_of_time_every_point_has_a_policy_and_a_bound(ask):
    report = ask("frontiers", time_limit=1e-9, baselines=["ranking"])
    assert all(point["utility"] <= point["upper_bound"] for point in report["points"])
    assert "20 of the 20 points" in report["warnings"][-1]


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"budget_fractions": []}, "budget_fractions"),
        ({"budget_fractions": [10]}, "budget_fractions"),
        ({"budget_fractions": [0.1] * 101}, "budget_fractions"),
        ({"budget_fractions": [0.1], "budget_totals": [3]}, "budget_totals"),
        ({"baselines": ["top-k"]}, "baselines"),
    ],
)
def test_bad_input_names_its_field(ask, options, field):
    assert ask("frontiers", 422, **options)["field"] == field
