"""Seeded games, rich in the awkward cases: ties, repeats, zeros, extremes and every kind of feature."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from solver.features import Features
from solver.game import Game


def pick(rng, *options):
    return options[rng.integers(len(options))]


def random_features(rng, count):
    def feature_costs(width):
        return pick(rng, np.ones(width), np.ones(width), rng.choice([0, 0.3, 1, 1, 2.5, np.inf], width))

    numbers, categories, tokens = rng.integers(0, 4, 3)
    quantities = pick(rng, rng.random((count, numbers)), rng.integers(0, 3, (count, numbers)) / 2)
    match rng.integers(4):
        case 0:
            quantities[rng.random(quantities.shape) < 0.2] = np.nan
        case 1:
            quantities += rng.choice([0, 1e12, -5], quantities.shape)
    features = Features(
        quantities,
        feature_costs(numbers),
        rng.integers(-1, pick(rng, 1, 3, 60), (count, categories)),
        feature_costs(categories),
        sparse.csr_array(rng.random((count, 30 * tokens)) < 0.04) if tokens else None,
        np.repeat(feature_costs(tokens), 30) if tokens else None,
    )
    return features.take(pick(rng, np.arange(count), rng.integers(0, count // 2 + 1, count) % count))


def random_game(seed, most_events=24):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, most_events + 1)

    def values():
        wide, tied = 10 ** rng.uniform(-8, 8, count), rng.choice([0.0, 1.0, 2.0], count)
        return pick(rng, 1.0, 1.0, 10.0, 0.0, 1e-8, 1e8, rng.uniform(0, 5, count), tied, wide)

    scores = pick(rng, rng.random(count), rng.choice([0, 0.25, 0.5, 1], count), rng.beta(0.05, 0.05, count))
    cost = values()
    return Game(
        random_features(rng, count),
        scores,
        budget_total=pick(rng, 0, 0.1, 0.3, 0.5, rng.random(), 1, 2) * np.broadcast_to(cost, count).sum(),
        attack_value=values(),
        benign_value=values(),
        inspection_cost=cost,
        adaptive_share=pick(rng, 0.0, 0.5, 0.5, 1.0, rng.random()),
        evasion_cost=pick(rng, 0.0, 1e-6, 0.05, 0.2, 1.0, 1.0, 5.0, 30.0),
    )


def with_rules(game, seed):
    rng = np.random.default_rng(seed)
    always, never = rng.random((2, len(game.scores))) < rng.choice([0, 0.2], (2, 1))
    # What is left once a cost of 1e8 is charged is rounding, which would pay for many inspections at 1e-8.
    cost = np.clip(game.inspection_cost, 0, 100) * (np.asarray(game.inspection_cost) > 0.01)
    return replace(
        game,
        inspection_cost=cost,
        always_inspect=always,
        never_inspect=never,
        explore_fraction=pick(rng, 0.0, 0.1, 0.5, 1.0),
        budget_total=(cost * np.where(always, 1, pick(rng, 0, 0.1, 0.4, 1))).sum(),
    )


def traffic(seed, count, **options):
    """Clusters of similar events with telling scores, like real traffic."""
    rng = np.random.default_rng(seed)
    centres, cluster = rng.random((12, 6)), rng.integers(0, 12, count)
    quantities = (centres[cluster] + rng.normal(0, 0.08, (count, 6))).clip(0, 1)
    features = Features(quantities, np.ones(6), rng.integers(0, 2, (count, 2)), np.ones(2))
    scores = 1 / (1 + np.exp(-6 * (quantities[:, :3].sum(axis=1) - 1.5)))
    return Game(features, scores, **{"budget_total": 0.2 * count, "evasion_cost": 0.3, **options})
