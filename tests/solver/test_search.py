import numpy as np
import pytest

from solver.deadline import Deadline
from solver.features import Features
from solver.search.index import Index
from solver.search.points import Layout
from solver.search.repeated import RepeatedSearch
from tests.solver import oracle
from tests.solver.games import pick, random_features


def check_search(rng, features):
    """Limits a hair above each attacker's best, where the 16-bit screen has least room to be wrong."""
    index, events = Index(Layout.fit(features).place(features)), np.arange(len(features))
    attackers, targets = events[::-1][:40], events[: len(events) - 40]
    rate, offsets = pick(rng, 1e-6, 0.2, 1.0, 30.0), pick(rng, 0, 1, -1, 600) * rng.random(len(targets))
    costs = offsets + rate * oracle.distances(features.take(attackers), features.take(targets))
    best = costs.min(axis=1).clip(max=1e250)
    limits = best + 1e-9 * (1 + np.abs(best))
    found = index.search(attackers, limits, index.targets(targets, offsets, rate), draw=2, noise=0.1)
    reachable = best < 1e250
    np.testing.assert_array_equal(found.targets[:, 0] >= 0, reachable)
    np.testing.assert_allclose(found.costs[reachable, 0], best[reachable], rtol=1e-12, atol=1e-10)
    chosen = np.take_along_axis(costs, found.targets, axis=1)
    assert np.all((chosen < limits[:, None])[found.targets >= 0])


def test_the_screen_rules_out_no_best_target():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        check_search(rng, random_features(rng, 200))


@pytest.mark.parametrize("seed", range(40))
def test_a_repeated_search_finds_the_best_targets_however_the_question_changes(seed):
    rng = np.random.default_rng(seed)
    features, rate = random_features(rng, 120), pick(rng, 0.05, 1.0, 30.0)
    count, distances = len(features), oracle.distances(features, features)
    repeated = RepeatedSearch(Index(Layout.fit(features).place(features)), rate)
    offsets, limits, is_target = 3 * rng.random(count), 4 * rng.random(count), rng.random(count) < 0.5
    for _ in range(15):
        for values in (offsets, limits):
            values += (
                pick(rng, 1e-8, 0.01, 1) * rng.normal(size=count) * (rng.random(count) < pick(rng, 0, 0.1))
            )
        is_target ^= rng.random(count) < pick(rng, 0, 0.05)
        attackers = np.flatnonzero(rng.random(count) < pick(rng, 0, 0.5, 1, 1))
        targets = np.flatnonzero(is_target)
        found = repeated.search(attackers, limits[attackers], targets, offsets[targets], Deadline())
        costs = np.where(is_target, offsets + rate * distances[attackers], np.inf)
        best = np.minimum(costs.min(axis=1), limits[attackers])
        np.testing.assert_allclose(found.costs[:, 0], best, rtol=1e-11, atol=1e-10)
        moves = best < limits[attackers]
        np.testing.assert_array_equal(found.targets[:, 0] >= 0, moves)
        np.testing.assert_allclose(costs[moves, found.targets[moves, 0]], best[moves], rtol=1e-11, atol=1e-10)


@pytest.mark.parametrize("width", [300, 20_000, 33_000])
def test_the_screen_does_not_overflow_on_wide_events(width):
    rng = np.random.default_rng(width)
    check_search(rng, Features.of(rng.random((44, width)) * 1e-3))


def test_more_cells_than_16_bits_can_number_stay_in_order():
    features = Features.of(np.arange(3000.0)[:, None])
    index = Index(Layout.fit(features).place(features))
    index.cell, index.centres = np.arange(500_000) // 7, np.zeros(500_000 // 7 + 1, np.int64)
    index.radius = np.zeros(500_000)
    cells = index.targets(np.arange(500_000), np.zeros(500_000), 1.0).cells
    assert cells[-1] > 2**16
    assert np.all(np.diff(cells) >= 0)
