import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from simulation.loop import WITHHELD, Feedback
from simulation.machines import learners
from simulation.machines.adversaries import MachineAdversaries
from simulation.options import ADVERSARIES


def problem(seed):
    """Raw or scaled, narrow or wider than it is long, with both outcomes."""
    rng = np.random.default_rng(seed)
    count, width, scale = rng.integers(2, 100), rng.choice([1, 3, 20, 150]), rng.choice([1, 100])
    seen, offered = scale * rng.random((count, width)), scale * rng.random((30, width))
    outcomes = (seen[:, 0] / scale + rng.normal(0, 0.3, count) > 0.6).astype(float)
    outcomes[:2] = 0, 1
    return seen, outcomes, offered


@pytest.mark.parametrize("seed", range(25))
def test_logistic_regression_is_liblinears(seed):
    seen, outcomes, offered = problem(seed)
    fitted = LogisticRegression(solver="liblinear", tol=1e-10, max_iter=10_000).fit(seen, outcomes)
    assert learners.logistic(seen, outcomes, offered) == pytest.approx(
        fitted.decision_function(offered), abs=0.01
    )


@pytest.mark.parametrize("seed", range(25))
def test_the_svm_is_libsvms(seed):
    seen, outcomes, offered = problem(seed)
    fitted = SVC(tol=1e-6).fit(seen, outcomes)
    expected = fitted.decision_function(offered) - fitted.intercept_
    assert learners.svm(seen, outcomes, offered) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(25))
def test_nearest_neighbours_are_scikit_learns(seed):
    seen, outcomes, offered = problem(seed)
    fitted = KNeighborsRegressor(min(5, len(seen)), weights="distance").fit(seen, outcomes)
    assert learners.neighbours(seen, outcomes, offered) == pytest.approx(fitted.predict(offered))


@pytest.mark.parametrize("seed", range(10))
def test_the_tree_is_scikit_learns_wherever_that_has_no_tie_to_break(seed):
    rng = np.random.default_rng(seed)
    seen, offered = rng.integers(0, 100, (2, 80, 3)).astype(float)
    outcomes = ((seen[:, 0] > 40) & (seen[:, 1] < 70) | (rng.random(80) < 0.1)).astype(float)
    trees = [DecisionTreeRegressor(random_state=state).fit(seen, outcomes) for state in range(40)]
    predictions = np.array([tree.predict(offered) for tree in trees])
    settled = (predictions == predictions[0]).all(axis=0)
    assert settled.mean() > 0.5
    assert (learners.tree(seen, outcomes, offered) == predictions[0])[settled].all()


@pytest.mark.parametrize("kind", ADVERSARIES)
def test_attacks_that_look_alike_are_chosen_evenly_and_a_withheld_one_never(kind):
    players = 3000
    machines = MachineAdversaries(kind, np.ones((4, 2)), players, 3, np.random.default_rng(0))
    for outcome in (0.0, 1.0):
        machines.learn(np.zeros(players, int), Feedback(np.full(players, outcome), np.zeros(players, bool)))
    choices = machines.choose(np.tile([0, WITHHELD, 2, 3], (players, 1)))
    assert np.bincount(choices) / players == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3], abs=0.03)
    assert 1 not in choices
