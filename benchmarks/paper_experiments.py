"""The experiments of the paper's section 4, on public data. benchmarks.paper reports them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Floats
from ingest import Table, read_table
from models.features.distances import Distance, Space
from models.features.encoding import EncodedTable
from models.training.train import TrainingOptions, train
from simulation.baselines import BASELINES
from simulation.evaluations.comparison import OPTIMAL, measure
from solver.frontier import solve_frontier
from solver.game import Game, Solution
from solver.solve import respond_to

FOLDS = 10
TIGHT_BUDGETS = (0.1, 0.3)
ATTACK_VALUES = (1, 2, 10)
CLASSIFIERS = {"naive_bayes": "Naive Bayes", "dalvi": "Dalvi", "bruckner_scheffer": "Brückner-Scheffer"}

REAL_LABELS = "real labels"  # Figures 1 and 2: planned for P_A = 0.5, and measured on the labels as they are
OPTIMISING = "optimising attacker"  # Figures 3 and 5: P_A = 1, and the classifier's scores are the truth
BAYES_IS_TRUE = "naive Bayes is true"  # Figure 4: the same, with naive Bayes as the truth and under the LP
REAL_ATTACKS_ADAPT = "real attacks adapt"  # not in the paper: P_A = 1, and the labels are the truth


@dataclass(frozen=True)
class Setup:
    name: str
    binary: bool
    calibrate: bool
    distance: Distance
    evasion_cost: float | None
    budgets: tuple[float, ...]


PAPER = Setup(
    "paper",
    binary=True,
    calibrate=False,
    distance="hamming",
    evasion_cost=1.0,
    budgets=(*TIGHT_BUDGETS, 0.5, 0.9),
)
DEFAULTS = Setup(
    "defaults", binary=False, calibrate=True, distance="mixed", evasion_cost=None, budgets=TIGHT_BUDGETS
)


@dataclass(frozen=True)
class DataSet:
    name: str
    file: str
    label: str
    benign: str
    later_file: str | None = None  # tested on in place of the held-out fold


DATA_SETS = (
    DataSet("Spambase", "spambase.csv", "spam", "0"),
    DataSet("Phishing", "phishing.csv", "Result", "1"),
    DataSet("SMS spam", "sms-spam.csv", "label", "ham"),
    DataSet("NSL-KDD", "nsl-kdd-train.csv.gz", "label", "normal", "nsl-kdd-test.csv.gz"),
)


def run(folder: Path, data_set: DataSet, setup: Setup, folds: int = FOLDS) -> pd.DataFrame:
    """Equation 6 for each fold, classifier, V, c and experiment, with a column for each policy."""
    rows = [
        {"setup": setup.name, "data": data_set.name, "fold": fold, **row}
        for fold, (training, test) in zip(range(folds), _splits(folder, data_set, setup), strict=False)
        for row in _run_fold(training, test, setup)
    ]
    return pd.DataFrame(rows)


def _splits(folder: Path, data_set: DataSet, setup: Setup) -> Iterator[tuple[Table, Table]]:
    """Equal events share a fold. With a later file, a fold of the first is tested on a fold of the later."""
    files = filter(None, (data_set.file, data_set.later_file))
    frames = [pd.read_csv(folder / file, keep_default_na=False) for file in files]
    numbers = frames[0].drop(columns=data_set.label).select_dtypes("number")
    medians = numbers.loc[:, numbers.nunique() > 3].median()

    parts = []
    for frame in frames:
        malicious = frame.pop(data_set.label).astype(str) != data_set.benign
        if setup.binary:
            frame[medians.index] = (frame[medians.index] > medians).astype(int)
        kind = frame.groupby(list(frame.columns)).ngroup().to_numpy()
        fold = np.random.default_rng(0).permutation(kind.max() + 1)[kind] % FOLDS
        parts.append(
            (read_table(frame.assign(label=malicious.astype(int)).to_csv(index=False).encode()), fold)
        )

    (first, first_fold), (last, last_fold) = parts[0], parts[-1]
    for fold in range(FOLDS):
        trained_on = first_fold == fold if data_set.later_file else first_fold != fold
        yield first.take(trained_on), last.take(last_fold == fold)


def _run_fold(training: Table, test: Table, setup: Setup) -> Iterator[dict[str, Any]]:
    labels = test.numbers(["label"])[:, 0]
    budgets = [fraction * len(test) for fraction in setup.budgets]
    bayes: dict[tuple[int, float], tuple[Floats, Solution]] = {}
    for classifier, value, game in _games(training, EncodedTable(test), setup):
        for_half = solve_frontier(replace(game, adaptive_share=0.5), budgets, time_limit=600)
        for_all = solve_frontier(replace(game, adaptive_share=1), budgets, time_limit=600)
        for fraction, budget, half, full in zip(setup.budgets, budgets, for_half, for_all, strict=True):
            assert half.status == full.status == "optimal"
            played = replace(game, budget_total=budget, evasion_cost=full.evasion_cost)
            alone = {name: baseline(played) for name, baseline in BASELINES.items()}
            faced = dict(zip(alone, respond_to(played, list(alone.values())), strict=True))
            experiments = {
                REAL_LABELS: (labels, half),
                OPTIMISING: (game.scores, full),
                REAL_ATTACKS_ADAPT: (labels, full),
            }
            if setup == PAPER:  # Only there do all classifiers share one δ. Naive Bayes comes first.
                experiments[BAYES_IS_TRUE] = bayes.setdefault((value, fraction), (game.scores, full))

            for experiment, (truth, optimum) in experiments.items():
                results = {name: measure(played, alone[name], faced[name], truth) for name in alone}
                results[OPTIMAL] = measure(played, optimum.inspection, optimum.responses, truth)
                share = 0 if experiment == REAL_LABELS else 1
                utilities = {name: outcome.utility.mixed(share) for name, outcome in results.items()}
                yield {
                    "classifier": classifier,
                    "V": value,
                    "c": fraction,
                    "experiment": experiment,
                } | utilities


def _games(training: Table, events: EncodedTable, setup: Setup) -> Iterator[tuple[str, int, Game]]:
    for classifier, value in product(CLASSIFIERS, ATTACK_VALUES):
        if value == ATTACK_VALUES[0] or classifier == "dalvi":  # Only Dalvi's classifier knows the stakes.
            options = TrainingOptions(
                algorithm=classifier, malicious=[1], calibrate=setup.calibrate, attack_value=value
            )
            model = train(training, options)
            features = Space.fit(events, model.schema, distance=setup.distance).features(events)
            game = Game(features, model.score(events), 0.0, evasion_cost=setup.evasion_cost)
        yield classifier, value, replace(game, attack_value=float(value))
