"""An experiment's results, in the terms of section 6 of the report."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import ttest_ind

from core.arrays import Integers
from simulation.machines.runs import Progress, Run, run
from simulation.options import Experiment
from simulation.scenarios import Scenario


def run_experiment(
    scenario: Scenario, experiment: Experiment, *, cores: int = 1, progress: Progress = lambda share: None
) -> dict[str, Any]:
    """Runs an experiment and summarises it. With obfuscation, a control group plays without it."""
    if experiment.obfuscation_rate == 0:
        return describe(run(scenario, experiment, cores=cores, progress=progress), None)
    honest = replace(experiment, obfuscation_rate=0.0)
    treated = run(scenario, experiment, cores=cores, progress=lambda share: progress(share / 2))
    control = run(scenario, honest, cores=cores, progress=lambda share: progress((1 + share) / 2))
    return describe(treated, control)


def describe(treated: Run, control: Run | None) -> dict[str, Any]:
    successes, lies = treated.passed.sum(axis=1), treated.obfuscated.sum(axis=1)
    adjusted = successes + lies
    counts = {"successes": successes, "adjusted": adjusted, "obfuscations": lies} | treated.tallies
    findings: dict[str, Any] = {name: _summary(values) for name, values in counts.items()}
    findings |= {
        "learning_curve": treated.passed.mean(axis=0).tolist(),
        "by_obfuscations": [
            {
                "obfuscations": count,
                "adversaries": int(np.count_nonzero(lies == count)),
                "successes": float(successes[lies == count].mean()),
                "adjusted": float(adjusted[lies == count].mean()),
            }
            for count in np.unique(lies).tolist()
        ],
        "without_obfuscation": None,
        "welch": None,
    }
    if control:
        clean = control.passed.sum(axis=1)
        curve = control.passed.mean(axis=0).tolist()
        findings["without_obfuscation"] = {"successes": _summary(clean), "learning_curve": curve}
        findings["welch"] = {"successes": welch(clean, successes), "adjusted": welch(clean, adjusted)}
    return findings


def welch(first: Integers, second: Integers) -> dict[str, float] | None:
    """Welch's two-sided test, with t above 0 if `first` has the higher mean. None without any spread."""
    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        return None
    # SciPy warns of lost precision in a constant sample, unless it is all zeros. A shift changes no result.
    origin = first[0] if np.ptp(first) == 0 else second[0]
    test = ttest_ind(first - origin, second - origin, equal_var=False)
    return {"t": float(test.statistic), "df": float(test.df), "p": float(test.pvalue)}


def _summary(counts: Integers) -> dict[str, float]:
    return {
        "min": int(counts.min()),
        "max": int(counts.max()),
        "mean": float(counts.mean()),
        "sd": float(counts.std(ddof=len(counts) > 1)),
    }
