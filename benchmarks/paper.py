"""Runs the paper's experiments, and writes the tables and plots of docs/background/experiments.md."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import stats

from benchmarks import harness
from benchmarks import paper_experiments as study
from benchmarks.paper_experiments import CLASSIFIERS, DEFAULTS, PAPER, TIGHT_BUDGETS
from simulation.evaluations.comparison import OPTIMAL
from tests.support.processes import ROOT

RIVALS = {"threshold": "#7b8598", "spread": "#13734a", "ranking": "#c2570c"}
TIE = 1e-6  # about the solver's tolerance

Table = tuple[Sequence[str], Iterable[Sequence[Any]]]


def main() -> None:
    folder, results = harness.data_folder(), []
    for setup, data_set in product((PAPER, DEFAULTS), study.DATA_SETS):
        print(f"{data_set.name}, with the settings {setup.name!r}", file=sys.stderr)
        results.append(study.run(folder, data_set, setup))
    write_page(pd.concat(results), ROOT / "docs")


def write_page(results: pd.DataFrame, docs: Path) -> None:
    """Each table replaces what stands between its two comments in the page."""
    keys = ["setup", "experiment", "V", "c", "classifier", "data"]
    means = results.groupby(keys)[[OPTIMAL, *RIVALS]].mean()
    paper, defaults = means.loc[PAPER.name], means.loc[DEFAULTS.name]
    tables = {
        "real-labels": _gains(paper.loc[study.REAL_LABELS]),
        "classifiers": _by_classifier(paper),
        "optimising": _gains(paper.loc[study.OPTIMISING]),
        "bayes-is-true": _against_bayes(paper.loc[study.BAYES_IS_TRUE]),
        "significance": _significance(paper),
        "defaults": _over_ranking(paper, defaults),
    }
    page = (docs / "background" / "experiments.md").read_text()
    for name, table in tables.items():
        with redirect_stdout(io.StringIO()) as text:
            harness.print_table(*table)
        print(text.getvalue(), end="")
        block = f"<!-- {name} -->\n\n{text.getvalue()}<!-- end -->"
        page, found = re.subn(f"<!-- {name} -->.*?<!-- end -->", block, page, flags=re.DOTALL)
        assert found == 1, f"docs/background/experiments.md has no place for the table {name}"
    (docs / "background" / "experiments.md").write_text(page)

    for name, experiment in (("real-labels", study.REAL_LABELS), ("optimising", study.OPTIMISING)):
        _plot(paper.loc[experiment]).savefig(docs / "images" / f"paper-{name}.png", dpi=90)


def _gain(means: pd.DataFrame, rival: str) -> pd.Series:
    return means[OPTIMAL] / means[rival] - 1


def _mean_and_range(gains: pd.Series) -> str:
    return f"{gains.mean():+z.1%} ({100 * gains.min():z.1f} to {100 * gains.max():z.1f})"


def _gains(means: pd.DataFrame) -> Table:
    rows = (
        [
            value,
            budget,
            f"{part[OPTIMAL].mean():.3f}",
            *(_mean_and_range(_gain(part, name)) for name in RIVALS),
        ]
        for (value, budget), part in means.groupby(["V", "c"])
    )
    return ["V", "c", "Under the LP", *(f"Over `{name}`" for name in RIVALS)], rows


def _by_classifier(paper: pd.DataFrame) -> Table:
    def cells(experiment: str, data: str) -> Iterator[str]:
        for classifier in CLASSIFIERS:
            means = paper.loc[experiment, 1, 0.3, classifier, data]
            yield " / ".join(f"{means[policy]:.3f}" for policy in ("threshold", "ranking", OPTIMAL))

    pairs = product((study.REAL_LABELS, study.OPTIMISING), (each.name for each in study.DATA_SETS))
    return ["Experiment", "Data", *CLASSIFIERS.values()], ([*pair, *cells(*pair)] for pair in pairs)


def _against_bayes(means: pd.DataFrame) -> Table:
    def row(budget: float) -> list[Any]:
        part = means.loc[1, budget].groupby("classifier").mean()
        alone = (f"{part.threshold[name]:.3f} / {part.ranking[name]:.3f}" for name in CLASSIFIERS)
        return [budget, *alone, f"{part[OPTIMAL]['naive_bayes']:.3f}"]

    return ["c", *CLASSIFIERS.values(), "Naive Bayes under the LP"], map(row, TIGHT_BUDGETS)


def sign_test(differences: pd.Series) -> tuple[float, float]:
    """Two-sided p-values: exact, and by the χ² approximation that Friedman's test makes for two methods."""
    wins, losses = int((differences > TIE).sum()), int((differences < -TIE).sum())
    exact = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    return exact, stats.chi2.sf((wins - losses) ** 2 / len(differences), df=1)


def _significance(paper: pd.DataFrame) -> Table:
    def row(experiment: str, rival: str) -> list[Any]:
        tight = paper.loc[experiment].query("c in @TIGHT_BUDGETS")
        comparisons = [part for _, part in (tight[OPTIMAL] - tight[rival]).groupby(["V", "c", "classifier"])]
        exact, friedman = zip(*map(sign_test, comparisons), strict=True)
        verdicts = [part.median() > 0 for part, p in zip(comparisons, friedman, strict=True) if p < 0.05]
        better, worse = (f"{verdicts.count(side)} of {len(comparisons)}" for side in (True, False))
        return [experiment, f"`{rival}`", better, worse, float(min(friedman)), float(min(exact))]

    header = ["Experiment", "Against", "Better", "Worse", "Least p, Friedman", "Least p, exact"]
    return header, (row(*pair) for pair in product((study.REAL_LABELS, study.OPTIMISING), RIVALS))


def _over_ranking(paper: pd.DataFrame, defaults: pd.DataFrame) -> Table:
    columns = {
        "Attacks adapt, paper's settings": paper.loc[study.REAL_ATTACKS_ADAPT],
        "Attacks adapt, defaults": defaults.loc[study.REAL_ATTACKS_ADAPT],
        "Attacks do not adapt, defaults": defaults.loc[study.REAL_LABELS],
    }
    rows = (
        [
            value,
            budget,
            *(_mean_and_range(_gain(part.loc[value, budget], "ranking")) for part in columns.values()),
        ]
        for value, budget in product(study.ATTACK_VALUES, TIGHT_BUDGETS)
    )
    return ["V", "c", *columns], rows


def _plot(means: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3.1), layout="constrained")
    for value, axes in zip(study.ATTACK_VALUES, figure.subplots(1, len(study.ATTACK_VALUES)), strict=True):
        for rival, colour in RIVALS.items():
            gains = _gain(means.loc[value], rival).groupby("c")
            axes.fill_between(PAPER.budgets, gains.min(), gains.max(), color=colour, alpha=0.15, linewidth=0)
            axes.plot(gains.mean(), "o-", color=colour, markersize=4, label=f"over {rival}")
        axes.set(title=f"V = {value}", xlabel="Budget c", xticks=PAPER.budgets)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel("Gain of the LP in equation 6")
    figure.axes[0].legend(frameon=False)
    return figure


if __name__ == "__main__":
    main()
