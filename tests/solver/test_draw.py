import numpy as np
import pytest

from solver.draw import draw

CHANCES = np.array([0, 1, 0.5, 0.1, 0.9, 0.25, 0.25, 0.7, 0.03, 0.6])


@pytest.mark.parametrize("cost", [1.0, np.array([1, 2, 0, 5, 0.5, 1, 3, 0.01, 2, 1])])
def test_draws_match_the_probabilities_and_stay_within_one_inspection_of_the_budget(cost):
    rng = np.random.default_rng(0)
    draws = np.array([draw(CHANCES, cost, rng) for _ in range(20_000)])
    assert np.all(np.abs(draws.mean(axis=0) - CHANCES) <= 4 * np.sqrt(CHANCES * (1 - CHANCES) / len(draws)))
    assert np.abs((draws * cost).sum(axis=1) - (CHANCES * cost).sum()).max() < np.max(cost)


def test_a_whole_budget_is_spent_exactly():
    rng = np.random.default_rng(0)
    assert {draw(np.full(1000, 0.02), 1.0, rng).sum() for _ in range(200)} == {20}


def test_neighbours_are_drawn_together_as_often_as_any_other_pair():
    """In a fixed order, an attacker who saw one event inspected would know that the next one passes."""
    rng = np.random.default_rng(0)
    draws = np.array([draw(np.full(6, 0.5), 1.0, rng) for _ in range(5000)])
    assert (draws[:, 0] & draws[:, 1]).mean() == pytest.approx(0.2, abs=0.03)
