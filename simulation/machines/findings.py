"""An experiment's results, in the terms of section 6 of the report."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtr

from core.arrays import Integers
from simulation.machines.runs import Run, run
from simulation.options import Experiment
from simulation.scenarios import Scenario


def run_experiment(
    scenario: Scenario,
    experiment: Experiment,
    *,
    cores: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """Where the defender lies, as many adversaries again play an honest one, for comparison."""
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
    """Two-sided, with t above 0 if `first` has the higher mean. None if the samples show no spread."""
    if min(len(first), len(second)) < 2:
        return None
    one, other = (float(sample.var(ddof=1)) / len(sample) for sample in (first, second))
    if one + other == 0:
        return None
    t = float(first.mean() - second.mean()) / (one + other) ** 0.5
    freedom = (one + other) ** 2 / (one**2 / (len(first) - 1) + other**2 / (len(second) - 1))
    return {"t": t, "df": freedom, "p": float(2 * stdtr(freedom, -abs(t)))}


def _summary(counts: Integers) -> dict[str, float]:
    return {
        "min": int(counts.min()),
        "max": int(counts.max()),
        "mean": float(counts.mean()),
        "sd": float(counts.std(ddof=len(counts) > 1)),
    }
