"""`gap` lets a solve stop early, with a status that says so."""

from tests.support.calls import batch, metric

BODY = batch(3000, seed=31, adaptive_share=1, evasion_cost=0.3)


def post(client, call, **options):
    return client.post(f"/v1/{call}", json=BODY | options).raise_for_status().json()


def test_the_answer_is_proven_and_cached_but_never_passes_for_the_optimum(client):
    def solves():
        return metric(client, "spotcheck_solve_seconds_count", status="within_gap")

    before = solves()
    rough, again, exact = (post(client, "decisions", gap=gap) for gap in (0.2, 0.2, 0))
    summary = rough["summary"]
    assert (summary["status"], exact["summary"]["status"]) == ("within_gap", "optimal")
    assert summary["utility"] <= exact["summary"]["utility"] <= summary["upper_bound"] + 1e-9
    assert summary["upper_bound"] - summary["utility"] <= 0.2 * max(
        abs(summary["utility"]), abs(summary["upper_bound"])
    )
    assert [reply["cached"] for reply in (rough, again, exact)] == [False, True, False]
    assert solves() == before + 1
    assert not [warning for warning in rough["warnings"] if "Time ran out" in warning]


def test_evaluations_and_frontiers_count_it_as_finished(client):
    evaluation = post(client, "evaluations", gap=0.25, true_evasion_costs=[0.4], true_adaptive_shares=[1])
    frontier = post(client, "frontiers", gap=0.25, budget_fractions=[0.1, 0.2])
    assert len(evaluation["sensitivity"]["evasion_cost"]) == 1
    assert "within_gap" in {point["status"] for point in frontier["points"]}
    assert not [each for each in evaluation["warnings"] + frontier["warnings"] if "Time ran out" in each]


def test_a_standing_policy_is_optimal_all_the_same(client):
    card = client.post("/v1/policies/gap/versions", json=batch(100, gap=0.5)).raise_for_status().json()
    assert card["summary"]["status"] == "optimal"
    assert any("`gap` was not used" in warning for warning in card["warnings"])
