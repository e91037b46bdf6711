from dataclasses import replace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from simulation.baselines import BASELINES
from simulation.evaluations.comparison import Comparison, outcomes
from solver.features import Features
from solver.game import Game
from solver.solve import solve
from tests.solver.games import random_game, traffic, with_rules

SEEDS = range(150)


def on_a_line(scores, budget, **options):
    return Game(Features.of(np.arange(len(scores))[:, None] * 1.0), np.array(scores), budget, **options)


def compare(game):
    return Comparison(game, solve(game), game.scores)


@pytest.mark.parametrize(
    ("name", "budget", "expected"),
    [
        ("threshold", 2, [0.4, 0.4, 0.4, 0.4, 0]),
        ("threshold", 4, [1, 1, 1, 1, 0]),
        ("spread", 2, [0.5, 0.5, 0.5, 0.5, 0]),
        ("spread", 5, [1, 1, 1, 1, 0]),
        ("ranking", 2, [0.5, 1, 0.5, 0, 0]),
        ("ranking", 5, [1, 1, 1, 1, 0]),
        ("random", 2, [0.4] * 5),
        ("random", 9, [1] * 5),
    ],
)
def test_baselines_by_hand(name, budget, expected):
    assert BASELINES[name](on_a_line([0.7, 0.9, 0.7, 0.5, 0.2], budget)) == approx(expected)


def test_flagged_events_that_just_fit_are_all_inspected_despite_rounding():
    assert BASELINES["threshold"](on_a_line([0.9] * 29 + [0.1] * 71, 0.29 * 100)).sum() == 29


def test_ranking_weighs_value_and_cost():
    terms = {"attack_value": np.array([1, 10, 10.0]), "inspection_cost": np.array([1, 1, 9.0])}
    assert BASELINES["ranking"](on_a_line([0.9, 0.3, 0.6], 1.5, **terms)) == approx([0.5, 1, 0])


def test_equation_6_by_hand():
    game = on_a_line([0.9, 0.6, 0.1], 1.5, attack_value=2.0, evasion_cost=np.log(2))
    outcome = outcomes(game, {"it": np.array([1, 0.25, 0.25])}, np.array([1, 1, 0.0]))["it"]
    # The first attacker imitates the second event, and keeps half of its value.
    assert outcome.attacks_passed == approx((0.75, 1.5))
    assert outcome.attack_value_lost == approx((1.5, 2.25))
    assert outcome.utility == approx((1 - 1.75 / 5, 1 - 2.5 / 5))
    assert (outcome.benign_inspected, outcome.budget_used) == (0.25, 1.5)


def test_baselines_keep_to_the_budget_and_the_rules():
    for game in (with_rules(random_game(seed), seed) for seed in SEEDS):
        for baseline in BASELINES.values():
            chances = baseline(game)
            assert ((chances >= 0) & (chances <= 1)).all()
            assert np.sum(chances * game.inspection_cost) <= (game.budget_total * (1 + 1e-9))
            assert chances[game.always_inspect].all()
            assert not chances[game.never_inspect & ~game.always_inspect].any()


def test_on_the_scores_no_baseline_beats_the_optimum_and_adapting_never_hurts_an_attacker():
    for seed in SEEDS:
        game = replace(with_rules(random_game(seed), seed), explore_fraction=0.0)
        results = compare(game).outcomes
        mixed = {name: outcome.utility.mixed(game.adaptive_share) for name, outcome in results.items()}
        assert mixed["optimal"] >= max(mixed.values()) - 2e-6, seed
        assert all(outcome.utility.adaptive <= outcome.utility.static + 1e-12 for outcome in results.values())


def test_ranking_is_optimal_against_static_attackers():
    for seed in SEEDS:
        results = compare(replace(random_game(seed), adaptive_share=0.0)).outcomes
        assert results["ranking"].utility.static == approx(results["optimal"].utility.static, abs=1e-6), seed


def test_on_the_scores_equation_6_is_the_solvers_utility_rescaled():
    game = traffic(0, 200, attack_value=3.0)
    attacks, benign = 3 * game.scores.sum(), (1 - game.scores).sum()
    expected = (solve(game).utility + attacks) / (attacks + benign)
    assert compare(game).outcomes["optimal"].utility.mixed(0.5) == approx(expected)


def test_regret_is_zero_for_the_assumed_attacker_and_positive_for_others():
    comparison, attackers = compare(traffic(1, 200)), [(0.3, 0.5), (0.05, 0.5), (3, 0.5), (0.3, 0)]
    assumed, *others = (comparison.against(*attacker, solve) for attacker in attackers)
    assert assumed.regret == 0
    assert all(scenario.regret > 1e-4 for scenario in others)
    assert others[-1].informed == approx(others[-1].utilities["ranking"])
