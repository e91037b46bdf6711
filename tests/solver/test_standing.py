from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from solver.features import Features
from solver.fresh import FreshRule
from solver.game import Game
from solver.solve import solve
from solver.standing import StandingPolicy
from tests.solver import oracle
from tests.solver.games import pick, random_features, traffic


def fitted(game):
    solution = solve(game)
    return solution, StandingPolicy.fit(game, solution)


def game_within(rng, space, scores):
    chosen = rng.integers(0, len(space), rng.integers(2, 30))
    return chosen, Game(
        space.take(chosen),
        scores[chosen],
        budget_total=pick(rng, 0, 0.1, 0.3, 0.6, 1) * len(chosen),
        attack_value=pick(rng, 1.0, 2.0, 10.0),
        benign_value=pick(rng, 1.0, 1.0, 0.0),
        adaptive_share=pick(rng, 0.5, 1.0, rng.uniform(0.1, 1)),
        evasion_cost=pick(rng, 0.0, 0.05, 0.2, 1.0, 5.0, 30.0),
        explore_fraction=pick(rng, 0.0, 0.0, 0.3),
    )


def check_promise_and_replay(rng, space):
    scores = pick(rng, rng.random(len(space)), rng.choice([0.1, 0.5, 0.9, 1], len(space)))
    chosen, game = game_within(rng, space, scores)
    solution, policy = fitted(game)
    terms = space, scores, game.attack_value, game.benign_value, 1.0
    any_rule = FreshRule.spending(
        rng.random() * len(space), policy.passing_range(*terms), np.ones(len(space))
    )
    for rule in (None, any_rule, FreshRule(1e9, 0.0)):  # The last passes all that it may at the ceiling.
        check_policy(replace(policy, fresh_rule=rule), terms, chosen, game, solution)


def check_policy(policy, terms, chosen, game, solution):
    space, inspection = terms[0], policy.inspection(*terms)
    np.testing.assert_allclose(inspection[chosen], solution.inspection, atol=1e-6)

    promised = (oracle.retained(game.features, game.evasion_cost) * (1 - solution.inspection)).max(axis=1)
    achieved = (oracle.retained(game.features, game.evasion_cost, space) * (1 - inspection)).max(axis=1)
    assert np.all(achieved <= promised + 1e-7)
    np.testing.assert_allclose(policy.success(game.features), promised, atol=1e-7)


def test_over_all_binary_inputs_no_reference_attacker_beats_the_promise():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        width = rng.integers(1, 8)
        inputs = np.array(list(product([0, 1], repeat=width)))
        costs = pick(rng, np.ones(width), rng.choice([0.5, 1, 2, np.inf], width))
        check_promise_and_replay(rng, Features(np.empty((len(inputs), 0)), np.empty(0), inputs, costs))


def test_the_promise_holds_against_new_categories_tokens_and_missing_values():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        check_promise_and_replay(rng, random_features(rng, 120))


def test_an_event_gets_the_same_probability_alone_as_in_a_crowd():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        space, scores = random_features(rng, 300), rng.random(300)
        reference = Game(space.take(np.arange(200)), scores[:200], 40, attack_value=5.0, evasion_cost=0.3)
        _, policy = fitted(reference)
        alone = [policy.inspection(space.take([event]), scores[[event]], 5.0)[0] for event in range(260, 300)]
        np.testing.assert_allclose(alone, policy.inspection(space, scores, 5.0)[260:], rtol=0, atol=1e-12)


def test_a_fresh_rule_spends_any_budget_within_its_room():
    game, fresh = traffic(0, 200, benign_value=0.0), traffic(0, 500)
    _, policy = fitted(replace(game, scores=np.where(game.scores > 0.5, 0.4, 0.1)))
    costs = np.random.default_rng(0).choice([0.0, 1.0, 1.0, 2.0], 500)
    room = policy.passing_range(fresh.features, np.where(fresh.scores > 0.5, 0.4, 0.1), 1.0, 0.0, costs)
    least = costs @ (1 - room.ceiling)
    most = least + costs @ room.steps.sum(axis=1)
    assert most > least + 100
    for budget in np.linspace(0, costs.sum() + 1, 30):
        spent = costs @ FreshRule.spending(budget, room, costs).inspection(room)
        assert spent == pytest.approx(np.clip(budget, least, most))


def test_without_adaptive_attackers_the_policy_is_a_threshold_and_keeps_no_events():
    game = Game(
        Features.of(np.arange(5.0)[:, None]), np.array([0.1, 0.6, 0.8, 0.8, 0.9]), 2, adaptive_share=0
    )
    _, policy = fitted(game)
    scores = np.array([0.79, 0.8, 0.81])
    assert policy.inspection(Features.of(np.zeros((3, 1))), scores) == pytest.approx([0, 0.5, 1])
    assert len(policy.reference) == 0


def test_a_large_batch_replays_from_only_the_events_that_matter():
    game = traffic(0, 1500, attack_value=3.0)
    never = np.arange(1500) % 100 == 0
    solution, policy = fitted(replace(game, never_inspect=never))
    replayed = policy.inspection(game.features, game.scores, 3.0)
    np.testing.assert_allclose(replayed[~never], solution.inspection[~never], atol=1e-6)
    assert len(policy.guards) + len(policy.covers) <= 1500
