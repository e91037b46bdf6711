"""Many machine adversaries against one scenario, on several cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.arrays import Integers, Mask
from core.errors import TooLargeError
from simulation.loop import GameLoop, Obfuscation
from simulation.machines.adversaries import MachineAdversaries
from simulation.options import Experiment
from simulation.scenarios import Scenario

MAX_ATTACKS = 3_000_000
MAX_WORK = 2e11  # about a minute of one core, at worst
_LARGEST_COHORT = 50
_FEWEST_COHORTS = 8

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Run:
    """The true and the reported result of each attack, as (adversaries, trials)."""

    passed: Mask
    obfuscated: Mask
    tallies: dict[str, Integers]


def run(
    scenario: Scenario, experiment: Experiment, *, cores: int = 1, progress: Progress = lambda share: None
) -> Run:
    """Plays the experiment in groups of adversaries (cohorts), whose seeds do not depend on `cores`.

    They run in threads: the learners release the GIL, and a server's worker cannot safely fork.
    """
    check_size(scenario, experiment)
    count = experiment.adversaries
    size = min(_LARGEST_COHORT, -(-count // _FEWEST_COHORTS))
    sizes = [min(size, count - first) for first in range(0, count, size)]
    # Runs with and without obfuscation share no draws, as Welch's test assumes.
    seeds = np.random.SeedSequence([experiment.seed, experiment.obfuscation_rate > 0]).spawn(len(sizes))
    cohorts: list[Run] = []
    pool = ThreadPoolExecutor(cores)
    try:
        for cohort in pool.map(partial(_run_cohort, scenario, experiment), sizes, seeds):
            cohorts.append(cohort)
            progress(len(cohorts) / len(sizes))
    finally:
        pool.shutdown(cancel_futures=True)
    return Run(
        np.concatenate([cohort.passed for cohort in cohorts]),
        np.concatenate([cohort.obfuscated for cohort in cohorts]),
        {name: np.concatenate([cohort.tallies[name] for cohort in cohorts]) for name in cohorts[0].tallies},
    )


def _run_cohort(
    scenario: Scenario, experiment: Experiment, players: int, seed: np.random.SeedSequence
) -> Run:
    trials = experiment.trials
    scenario_rng, obfuscation_rng, adversary_rng = map(np.random.default_rng, seed.spawn(3))
    producer, defender = scenario.start(players, trials, scenario_rng)
    obfuscation = Obfuscation(experiment.obfuscation, experiment.obfuscation_rate)
    loop = GameLoop(producer, defender, obfuscation, obfuscation_rng.random((players, trials)))
    adversaries = MachineAdversaries(experiment.adversary, scenario.features, players, trials, adversary_rng)
    for trial in range(trials):
        offered = producer.offer(trial)
        attacks = offered[np.arange(players), adversaries.choose(offered)]
        adversaries.learn(attacks, loop.answer(attacks))
    return Run(loop.passed, loop.obfuscated, producer.tallies())


def check_size(scenario: Scenario, experiment: Experiment) -> None:
    attacks = experiment.adversaries * experiment.trials
    most = min(MAX_ATTACKS, int(MAX_WORK / work_per_attack(scenario, experiment)))
    if attacks > most:
        fit = most // experiment.trials
        remedy = f"Lower `adversaries` to {fit:,}, or lower `trials`." if fit else "Lower `trials`."
        raise TooLargeError(
            f"{experiment.adversaries:,} adversaries of {experiment.trials:,} trials each are too much work "
            f"for one call with this scenario and learner. {remedy}",
            field="adversaries" if fit else "trials",
        )


def work_per_attack(scenario: Scenario, experiment: Experiment) -> float:
    """Roughly the arithmetic in one refit and choice: so many passes over the attacks seen so far."""
    seen = min(experiment.trials, scenario.longest_round or experiment.trials) / 2
    passes = {
        "random": 0,
        "logistic": 150,
        "tree": 150,
        "neighbours": scenario.choices,
        "svm": scenario.choices + 2 * seen,
    }[experiment.adversary]
    return (passes * seen + 10 * scenario.choices + 1000) * (scenario.features.shape[1] + 20)
