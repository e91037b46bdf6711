"""Each algorithm against an independent statement of it."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.tree import DecisionTreeClassifier

from ingest import table_from_json
from models.demo import demo_events
from models.features.encoding import EncodedTable
from models.features.inputs import Inputs
from models.training.train import TrainingOptions, train


def table_of(rows, labels=None):
    names = [f"f{place}" for place in range(len(rows[0]))]
    if labels is None:
        return table_from_json(np.asarray(rows).tolist(), names)
    return table_from_json(
        [[*row, int(y)] for row, y in zip(rows.tolist(), labels, strict=True)], [*names, "label"]
    )


def fit(table, algorithm, **options):
    options = {"malicious": [1], "calibrate": False, **options}
    return train(table, TrainingOptions(algorithm=algorithm, **options))


def log_odds(model, table):
    return model.scorer.classifier.log_odds(Inputs.of(model.schema, EncodedTable(table)))


def binary_data(seed, count=300, width=6):
    rng = np.random.default_rng(seed)
    labels = rng.random(count) < 0.4
    return (rng.random((count, width)) < rng.uniform(0.1, 0.9, (2, width))[labels * 1]) * 1, labels


def levels_of(model, table):
    return (2 * model.schema.rank_table.mid_ranks(table.numbers(model.schema.number_names)) - 1).astype(
        np.float32
    )


def test_logistic_is_scikit_learns_on_the_levels_with_every_repeat_counted():
    rows, labels = binary_data(0)
    model = fit(table_of(rows, labels), "logistic")
    levels = levels_of(model, table_of(rows)).astype(float)
    expected = LogisticRegression(tol=1e-10).fit(levels, labels).predict_proba(levels)[:, 1]
    assert model.score(table_of(rows)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("categorical", [[], ["f0", "f2"]])
def test_naive_bayes_is_categorical_over_numbers_and_categories(categorical):
    rows, labels = binary_data(1)
    rows[:, 0] += rows[:, 1]
    model = fit(table_of(rows, labels), "naive_bayes", categorical_features=categorical)
    expected = CategoricalNB().fit(rows, labels).predict_proba(rows)[:, 1]
    assert model.score(table_of(rows)) == pytest.approx(expected)


def test_naive_bayes_is_bernoulli_over_tokens():
    rows, labels = binary_data(2)
    texts = np.array([[" ".join(itertools.compress("abcdef", row)) + " ."] for row in rows])
    model = fit(table_of(texts, labels), "naive_bayes", text_features=["f0"])
    expected = BernoulliNB().fit(rows, labels).predict_proba(rows)[:, 1]
    assert model.score(table_of(texts)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("changes", "share", "value"), [(0, 0.5, 1), (1, 0.5, 1), (2, 0.9, 4), (6, 0.3, 0.2)]
)
def test_dalvi_agrees_with_playing_out_every_attack(seed, changes, share, value):
    rows, labels = binary_data(seed)
    bayes = BernoulliNB().fit(rows, labels)
    everything = np.array(list(itertools.product([0, 1], repeat=6)))
    benign, malicious = np.exp(bayes.predict_joint_log_proba(everything)).T
    weights = np.diff(special.logit(np.exp(bayes.feature_log_prob_)), axis=0)[0]
    flagged = np.log(malicious / benign) > np.log(1 / value)

    arrivals = np.zeros(64)
    for start in range(64):
        at, left = start, changes
        for feature in np.argsort(-abs(weights)):
            if flagged[at] and left and everything[at, feature] == (weights[feature] > 0):
                at, left = at ^ (32 >> feature), left - 1
        arrivals[start if flagged[at] else at] += malicious[start]

    model = fit(
        table_of(rows, labels), "dalvi", max_changes=changes, adaptive_share=share, attack_value=value
    )
    expected = np.log(((1 - share) * malicious + share * arrivals) / benign)
    assert log_odds(model, table_of(everything)) == pytest.approx(expected)


def test_bruckner_scheffer_without_an_attacker_is_logistic_regression():
    table = table_of(*binary_data(3))
    plain = fit(table, "logistic").score(table)
    assert fit(table, "bruckner_scheffer", attacker_step=0).score(table) == pytest.approx(plain, abs=1e-4)


def test_bruckner_scheffer_minimises_the_loss_on_the_moved_attacks():
    rows, labels = binary_data(4, width=3)
    model = fit(table_of(rows, labels), "bruckner_scheffer", attacker_step=0.3)
    levels = levels_of(model, table_of(rows))

    def loss(point):
        weights, bias = point[:-1], point[-1]
        moved = levels - 0.3 * np.outer(labels, weights)
        return (
            np.logaddexp(0, np.where(labels, -1, 1) * (moved @ weights + bias)).sum() + weights @ weights / 2
        )

    best = optimize.minimize(loss, np.zeros(4)).x
    assert log_odds(model, table_of(rows)) == pytest.approx(levels @ best[:-1] + best[-1], abs=1e-3)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(
    ("algorithm", "kind"),
    [
        ("decision_tree", DecisionTreeClassifier),
        ("random_forest", RandomForestClassifier),
        ("gradient_boosting", HistGradientBoostingClassifier),
    ],
)
def test_copied_trees_send_every_event_where_scikit_learns_do(algorithm, kind, text, monkeypatch):
    """With `text`, there are too many flags for a dense matrix."""
    events = demo_events(600)
    for row, event in enumerate(events):
        event["links"] = None if row % 7 == 0 else event["links"]
        event["body"] = f"word{row} from {event['spf']} {event['label'] if row % 3 else ''}" if text else "x"
    fits, real_fit = [], kind.fit
    monkeypatch.setattr(
        kind, "fit", lambda self, *data: fits.append((self, data[0])) or real_fit(self, *data)
    )
    monkeypatch.setattr("models.training.train.assign_folds", lambda *_: None)
    monkeypatch.setattr("models.classifiers.trees.FOREST_SIZE", 5)
    table = table_from_json(events)
    model = fit(table, algorithm, malicious=["phishing"])

    ((original, matrix),) = fits
    if algorithm == "gradient_boosting":
        expected = original.decision_function(matrix)
    else:
        smoothing = 2 if algorithm == "decision_tree" else 0.2
        rates = []
        for tree in getattr(original, "estimators_", [original]):
            sizes = tree.tree_.weighted_n_node_samples[tree.apply(matrix)]
            positives = tree.predict_proba(matrix)[:, 1] * sizes
            rates.append((positives + smoothing * model.card["malicious_events"] / 600) / (sizes + smoothing))
        expected = special.logit(np.mean(rates, axis=0))
    assert set(log_odds(model, table).round(8)) == set(expected.round(8))
