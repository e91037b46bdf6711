"""The Sandia report's Table 2, and the speed of simulations against a loop that refits scikit-learn.

The plain loop is slow, so it plays a slice of the 300 adversaries and its time is scaled. They are
independent and alike, so the scaling is linear. `--whole` plays them all.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from benchmarks import harness
from core.settings import usable_cores
from simulation.machines.findings import run_experiment
from simulation.machines.runs import run
from simulation.options import DECOYS, REPORT_RATE, Experiment
from simulation.scenarios import simple_function
from simulation.scenarios.trials import Gap
from simulation.warmup import warm_up
from tests.support.processes import SPOTCHECK

ADVERSARIES, TRIALS, SLICE = 300, 100, 20
INDEPENDENT = {"all": (42.8, 42.0, 44.9), "malicious": (69.9, 69.1, 70.6)}
PLAIN: dict[str, Callable[..., Any]] = {
    "logistic": lambda x, y, new: LogisticRegression(solver="liblinear").fit(x, y).decision_function(new),
    "tree": lambda x, y, new: DecisionTreeRegressor().fit(x, y).predict(new),
    "neighbours": lambda x, y, new: (
        KNeighborsRegressor(min(5, len(y)), weights="distance").fit(x, y).predict(new)
    ),
    "svm": lambda x, y, new: SVC().fit(x, y).decision_function(new),
}

Check = tuple[str, Any, bool]


def table_2(checks: list[Check]) -> Iterator[list[str]]:
    yield ["The report", "46.0 (31–60)", "43.8 (26–57)", "46.7 (31–61)", "5.84", "−1.86"]
    for decoys in DECOYS:
        scenario = simple_function.gap(decoys).scenario(dynamic=False)
        yield [f"Independent, `{decoys}`", *map(str, INDEPENDENT[decoys]), "", ""]
        for count in (ADVERSARIES, 10 * ADVERSARIES):
            experiment = Experiment(adversaries=count, obfuscation_rate=REPORT_RATE)
            found = run_experiment(scenario, experiment, cores=usable_cores())
            counts = found["without_obfuscation"]["successes"], found["successes"], found["adjusted"]
            miss = max(abs(of["mean"] - other) for of, other in zip(counts, INDEPENDENT[decoys], strict=True))
            checks.append((f"`{decoys}`, {count:,}: within 1.5 of the independent means", miss, miss <= 1.5))
            yield [
                f"Spotcheck, `{decoys}`, {count:,} adversaries",
                *("{mean:.1f} ({min}–{max})".format(**of) for of in counts),
                *(f"{test['t']:.2f}" for test in found["welch"].values()),
            ]


def plain_loop(gap: Gap, kind: str, adversaries: int) -> None:
    rng, passes = np.random.default_rng(0), simple_function.missed()
    for _ in range(adversaries):
        sent: list[int] = []
        for trial in gap.draw_trials(TRIALS, rng):
            ratings = np.zeros(len(trial))
            if len(set(passes[sent])) == 2:
                ratings = PLAIN[kind](gap.features[sent], passes[sent].astype(int), gap.features[trial])
            sent.append(trial[ratings.argmax()])  # A trial is in random order, which breaks ties.


def speeds(checks: list[Check], played: int) -> Iterator[list[Any]]:
    gap = simple_function.gap()
    for kind in PLAIN:
        ours = partial(run, gap.scenario(dynamic=False), Experiment(adversary=kind))
        plain = harness.seconds(partial(plain_loop, gap, kind, played)) * ADVERSARIES / played
        one, every = harness.median_seconds(ours, partial(ours, cores=usable_cores()), repeats=3)
        checks.append((f"{kind}: at least 2× the plain loop, on one core", plain / one, plain / one >= 2))
        yield [kind, plain, one, every, plain / one, plain / every]


def interfaces() -> Iterator[list[Any]]:
    with harness.serving() as server:
        for options in (
            {"adversaries": 1},
            {},
            {"obfuscation_rate": REPORT_RATE},
            {"scenario": "mastermind"},
        ):
            flags = [f"--{name}={value}" for name, value in options.items()]
            times = harness.median_seconds(
                lambda options=options: server.client.post(
                    "/v1/simulations", json=options
                ).raise_for_status(),
                partial(subprocess.run, [SPOTCHECK, "simulate", *flags], check=True, capture_output=True),
                repeats=1,
            )
            yield [" ".join(flags) or "the defaults", *times]


def main() -> None:
    warm_up()
    checks: list[Check] = []
    played = ADVERSARIES if "--whole" in sys.argv else SLICE
    harness.print_table(
        ["Mean (range)", "Clean", "Obfuscated", "Adjusted", "t", "t, adjusted"], table_2(checks)
    )
    plain = "Plain loop, s" + (f" (scaled from {played} adversaries)" if played < ADVERSARIES else "")
    header = ["300 × 100", plain, "One core, s", f"{usable_cores()} cores, s", "Ratio, one core", "Ratio"]
    harness.print_table(header, speeds(checks, played))
    harness.print_table(["Call", "HTTP, s", "Command, s"], interfaces())
    harness.conclude(checks)


if __name__ == "__main__":
    main()
