from functools import cache

import numpy as np
import pytest
from scipy import stats

from simulation.loop import Obfuscation
from simulation.machines.findings import run_experiment, welch
from simulation.machines.runs import run
from simulation.options import ADVERSARIES, Experiment
from simulation.scenarios import mastermind, sequence, simple_function


@cache
def simple(decoys="all", dynamic=False):
    return simple_function.gap(decoys).scenario(dynamic=dynamic)


@pytest.mark.parametrize(
    ("decoys", "expected"), [("all", [42.8, 42.0, 44.9]), ("malicious", [69.9, 69.1, 70.6])]
)
def test_table_2_matches_an_independent_simulation_with_liblinear(decoys, expected):
    found = run_experiment(simple(decoys), Experiment(obfuscation_rate=0.05), cores=2)
    means = [found["without_obfuscation"]["successes"], found["successes"], found["adjusted"]]
    assert [summary["mean"] for summary in means] == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("adversary", ADVERSARIES)
def test_every_adversary_starts_at_chance_and_only_learners_leave_it(adversary):
    curve = run(simple(), Experiment(adversary=adversary, adversaries=200, trials=50)).passed.mean(axis=0)
    assert curve[:2].mean() == pytest.approx(0.2, abs=0.06)
    assert (curve[-20:].mean() > 0.35) == (adversary != "random")


def test_a_dynamic_defender_lets_fewer_through():
    static, dynamic = (run(simple(dynamic=mode), Experiment(adversaries=50)) for mode in (False, True))
    assert dynamic.passed.mean() < static.passed.mean() - 0.05


@pytest.mark.parametrize(
    "make", [lambda: simple(dynamic=True), lambda: mastermind.scenario(dynamic=False), sequence.scenario]
)
def test_results_depend_on_the_seed_and_not_on_the_cores(make):
    def findings(seed, cores):
        return run_experiment(
            make(), Experiment(adversaries=21, trials=30, obfuscation_rate=0.1, seed=seed), cores=cores
        )

    assert findings(1, 1) == findings(1, 2) == findings(1, 7) != findings(2, 2)


@pytest.mark.parametrize(
    ("schedule", "halves"), [("fixed", [0.2, 0.2]), ("early", [0.4, 0]), ("late", [0, 0.4])]
)
def test_only_failures_are_obfuscated_at_the_scheduled_rate(schedule, halves):
    played = run(simple(), Experiment(adversary="random", obfuscation=schedule, obfuscation_rate=0.2))
    assert not (played.passed & played.obfuscated).any()
    lies, failures = (of.reshape(-1, 2, 50).sum(axis=(0, 2)) for of in (played.obfuscated, ~played.passed))
    assert lies / failures == pytest.approx(halves, rel=0.06)


def test_an_adaptive_rate_follows_each_players_last_ten_attacks():
    passed = np.array([[1] * 5 + [0] * 10, [0] * 10 + [1] * 5, [1] * 15], bool)
    assert Obfuscation("adaptive", 0.1).chance(passed, 100) == pytest.approx([0, 0.1, 0.2])


def test_an_adversary_that_is_always_told_success_learns_nothing():
    found = run_experiment(simple(), Experiment(adversaries=100, obfuscation_rate=1.0))
    assert found["adjusted"] == {"min": 100, "max": 100, "mean": 100, "sd": 0}
    assert found["successes"]["mean"] == pytest.approx(20, abs=1.5)
    assert found["welch"]["successes"]["t"] > 10


@pytest.mark.parametrize("seed", range(5))
def test_welchs_test_is_scipys(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(0, 60, 30), rng.integers(20, 45, 11)
    expected = stats.ttest_ind(first, second, equal_var=False)
    assert welch(first, second) == pytest.approx(
        {"t": expected.statistic, "df": expected.df, "p": expected.pvalue}
    )


def test_welchs_test_needs_spread_in_only_one_sample():
    constant, varied = np.full(3, 100), np.array([1, 2, 3])
    assert welch(constant, varied)["t"] == -welch(varied, constant)["t"] == pytest.approx(98 * 3**0.5)
    assert welch(constant, constant - 1) is None
