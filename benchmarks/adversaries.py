"""How learning attackers fare on real data against a threshold, a lying threshold and a standing policy.

All three inspect the same share of the fresh events. `--plot` redraws docs/images/adversaries.png.
"""

import sys
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks import harness, policies_data
from core.settings import usable_cores
from models.options import TrainingOptions
from simulation.defenders import threshold_at
from simulation.machines.runs import Run, run
from simulation.options import ADVERSARIES, REPORT_RATE, Experiment
from simulation.scenarios import labelled
from tests.support.processes import ROOT

DATA_SETS = ("Spambase", "Phishing", "NSL-KDD")
SETTINGS = ("0.3", "0.3, agile")
SPLITS, PLAYERS, SPAN = 3, 40, 10
COLOURS = {"Threshold": "#7b8598", "Obfuscated threshold": "#c2570c", "Policy": "#2457d6"}

Runs = dict[tuple[str, str, str], Run]  # by data set, adversary and defender


def study(setting: str) -> tuple[Runs, dict[str, float]]:
    """The runs of all splits together, and each data set's mean inspection rate."""
    runs: dict[tuple[str, str, str], list[Run]] = {}
    rates = dict.fromkeys(DATA_SETS, 0.0)
    for name, seed in product(DATA_SETS, range(SPLITS)):
        split = policies_data.split(name, seed)
        scores, inspection = split.fit(**policies_data.SETTINGS[setting]).assess(split.fresh)
        rates[name] += inspection.mean() / SPLITS
        events = labelled.LabelledEvents.read(split.fresh, TrainingOptions(malicious=[True]))
        threshold = labelled.traffic(events, threshold_at(scores, rate=inspection.mean()))
        defences = (threshold, 0.0), (threshold, REPORT_RATE), (labelled.traffic(events, inspection), 0.0)
        for kind, (defender, (scenario, rate)) in product(ADVERSARIES, zip(COLOURS, defences, strict=True)):
            experiment = Experiment(adversary=kind, adversaries=PLAYERS, obfuscation_rate=rate, seed=seed)
            runs.setdefault((name, kind, defender), []).append(
                run(scenario, experiment, cores=usable_cores())
            )
    return {key: Run.join(parts) for key, parts in runs.items()}, rates


def rows(runs: Runs, rates: dict[str, float]) -> Iterator[list[Any]]:
    def over_time(played: Run) -> str:
        early, late = played.passed[:, :SPAN].mean(), played.passed[:, -SPAN:].mean()
        return f"**{100 * played.passed.mean():.0f}** ({100 * early:.0f} → {100 * late:.0f})"

    for name, kind in product(DATA_SETS, ADVERSARIES):
        cells = [over_time(runs[name, kind, defender]) for defender in COLOURS]
        yield [f"{name}, {rates[name]:.1%} inspected" if kind == ADVERSARIES[0] else "", kind, *cells]


def plot(runs: Runs) -> Figure:
    figure = Figure((11, 6.2), layout="constrained")
    grid = figure.subplots(len(DATA_SETS), len(ADVERSARIES), sharex=True, sharey=True)
    for axes, (name, kind) in zip(grid.flat, product(DATA_SETS, ADVERSARIES), strict=True):
        for defender, colour in COLOURS.items():
            curve = runs[name, kind, defender].passed.mean(axis=0).reshape(-1, SPAN).mean(axis=1)
            axes.plot(SPAN * (np.arange(len(curve)) + 0.5), curve, color=colour, label=defender, linewidth=2)
        axes.set(ylim=(0, 1), xlim=(0, 100))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e6e9ee")
    for axes, kind in zip(grid[0], ADVERSARIES, strict=True):
        axes.set_title(kind)
    for axes, name in zip(grid[:, 0], DATA_SETS, strict=True):
        axes.set_ylabel(name)
    figure.supxlabel("Trial", fontsize=10)
    figure.supylabel("Attacks that get through", fontsize=10)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def main() -> None:
    for setting in SETTINGS:
        runs, rates = study(setting)
        print(f"Policy: {policies_data.SETTINGS[setting]}. Success in %: all trials (first → last ten).\n")
        harness.print_table(["Data", "Adversary", *COLOURS], rows(runs, rates))
        error = max(played.passed.mean(axis=1).std() for played in runs.values()) / (SPLITS * PLAYERS) ** 0.5
        print(f"The largest standard error of a bold figure is {100 * error:.1f}.\n")
        if "--plot" in sys.argv and setting == SETTINGS[0]:
            plot(runs).savefig(ROOT / "docs" / "images" / "adversaries.png", dpi=80)


if __name__ == "__main__":
    main()
