"""Training against the same scikit-learn fits called directly. The target is at most 1.5 times their time.

The baseline is handed a finished matrix of the distinct events, with their counts as weights. It makes as
many fits and held-out predictions as training does, and for text it runs CountVectorizer once. Spotcheck
starts from a table of strings, and also calibrates and reports.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.harness import data_folder, print_table
from ingest import Table, read_table
from models.classifiers.bayes import BINS
from models.classifiers.trees import FOREST_SIZE, MOST_LEAVES
from models.features.encoding import EncodedTable
from models.features.inputs import Examples
from models.training.folds import assign_folds, merge_repeats
from models.training.train import ALGORITHMS, TrainingOptions, train
from models.warmup import warm_up

DATA_SETS: dict[str, tuple[str, int | None, dict[str, Any]]] = {
    "Spambase": ("spambase.csv", None, {"label": "spam", "benign": ["0"]}),
    "Phishing": ("phishing.csv", None, {"label": "Result", "benign": ["1"]}),
    "NSL-KDD": ("nsl-kdd-train.csv.gz", 10_000, {"label": "label", "benign": ["normal"]}),
    "SMS": ("sms-spam.csv", None, {"label": "label", "benign": ["ham"]}),
}


def estimator_for(algorithm: str, matrix: Any, events: int) -> tuple[Any, Any]:
    """The nearest thing in scikit-learn, and the matrix as it wants it."""
    is_sparse = sparse.issparse(matrix)
    match algorithm:
        case "logistic" | "bruckner_scheffer":
            solver = "lbfgs" if is_sparse or algorithm != "logistic" else "newton-cholesky"
            return LogisticRegression(solver=solver, tol=1e-6, max_iter=2000), matrix
        case "naive_bayes" if not is_sparse:
            return CategoricalNB(min_categories=BINS + 1), ((matrix + 1) * BINS / 2).astype(int)
        case "naive_bayes" | "dalvi":
            return BernoulliNB(), matrix
        case "decision_tree":
            return DecisionTreeClassifier(
                min_weight_fraction_leaf=9.5 / events, max_leaf_nodes=MOST_LEAVES
            ), matrix
        case "random_forest":
            return RandomForestClassifier(FOREST_SIZE, max_leaf_nodes=MOST_LEAVES), matrix
    return HistGradientBoostingClassifier(l2_regularization=1.0, early_stopping=False), matrix


def baseline(table: Table, options: TrainingOptions) -> Callable[[], None]:
    schema = train(
        table, TrainingOptions(algorithm="dalvi", label=options.label, benign=options.benign)
    ).schema
    malicious = np.array([label not in (options.benign or ()) for label in table.strings(options.label)])
    examples, groups = merge_repeats(Examples.of(schema, EncodedTable(table), malicious), seed=0)
    folds, labels = np.asarray(assign_folds(examples, groups)), examples.malicious
    matrix, _ = examples.matrix(np.float64, dense=options.algorithm == "gradient_boosting")
    estimator, matrix = estimator_for(options.algorithm, matrix, len(table))
    # Weights would slow scikit-learn's binning, which Spotcheck avoids, so boosting goes without.
    weights = None if options.algorithm == "gradient_boosting" else examples.counts

    def part(chosen: Any) -> tuple[Any, Any, Any]:
        return matrix[chosen], labels[chosen], None if weights is None else weights[chosen]

    splits = [(part(folds != fold), matrix[folds == fold]) for fold in np.unique(folds)]
    texts = [table.strings(feature.name) for feature in schema.texts]

    def run() -> None:
        for strings in texts:
            CountVectorizer(binary=True).fit_transform(strings)
        for seen, held_out in splits:
            estimator.fit(*seen).predict_proba(held_out)
        estimator.fit(matrix, labels, weights)

    return run


def cpu_seconds(call: Callable[[], Any]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def rows() -> Iterator[list[Any]]:
    for name, (file, count, labelling) in DATA_SETS.items():
        table = read_table((data_folder() / file).read_bytes())
        table = table.take(range(count)) if count else table
        for algorithm in ALGORITHMS:
            options = TrainingOptions(algorithm=algorithm, **labelling)
            calls: list[Callable[[], Any]] = [partial(train, table, options), baseline(table, options)]
            rounds = [list(map(cpu_seconds, calls))]
            rounds += [list(map(cpu_seconds, calls)) for _ in range(6 if rounds[0][0] < 0.25 else 0)]
            ours, theirs = np.median(rounds, axis=0).tolist()
            yield [name, len(table), algorithm, ours, theirs, ours / theirs]


if __name__ == "__main__":
    warm_up()
    with threadpool_limits(1):  # idle threads spin, which would count as work
        print_table(
            ["Data", "Events", "Algorithm", "Spotcheck, CPU s", "scikit-learn, CPU s", "Ratio"], rows()
        )
