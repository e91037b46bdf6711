"""Most cases call `open_upload`, which is all of `accept_upload` but its slow throwaway process."""

import copy
import io
import pickle
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.stats import loguniform
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from core.errors import InvalidError, TooLargeError, UnreadableError, UnsupportedError
from ingest import read_table, table_from_json
from models.demo import demo_events
from models.features.distances import Space
from models.imported import accept_upload, is_model_file
from models.imported.opening import open_upload
from models.options import TrainingOptions

EVENTS = [event | {"text": f"{event['spf']} with {event['attachment']}"} for event in demo_events(200)]
TABLE = table_from_json(EVENTS)
FRAME = pd.DataFrame(EVENTS).assign(spf=lambda frame: frame.spf.str.upper())
LABELS = FRAME.pop("label")
NUMBERS = FRAME[["url_length", "links", "has_ip"]]
WITH_CATEGORIES = FRAME[["links", "spf", "attachment"]].astype({"spf": "category", "attachment": "category"})
PHISHING = TrainingOptions(malicious=["phishing"])


def mixed_pipeline():
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["url_length", "links"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["spf"]),
        (OneHotEncoder(), ["has_ip"]),
        (TfidfVectorizer(), "text"),
    )
    return make_pipeline(columns, ensemble.RandomForestClassifier(3, random_state=0))


def fitted(estimator, inputs=NUMBERS):
    return estimator.fit(inputs, LABELS)


def opened(estimator, **options):
    return open_upload(skops.io.dumps(estimator), TrainingOptions(**{"malicious": ["phishing"], **options}))


def test_a_pipeline_scores_as_it_did_at_home_after_upload_and_storage(registry):
    pipeline, store = fitted(mixed_pipeline(), FRAME), registry
    data = skops.io.dumps(pipeline)
    assert is_model_file(data)
    model = store.load(store.save("own", accept_upload(data, PHISHING)))
    assert model.score(TABLE) == pytest.approx(pipeline.predict_proba(FRAME)[:, 1])
    kinds = {feature["name"]: feature["kind"] for feature in model.card["features"]}
    assert kinds == {
        "links": "number",
        "url_length": "number",
        "has_ip": "category",
        "spf": "category",
        "text": "text",
    }
    features = Space.fit(TABLE, model.schema).features(TABLE)
    assert (features.quantities.min(), features.quantities.max()) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize(
    ("estimator", "inputs"),
    [
        (make_pipeline(FunctionTransformer(np.log1p), LogisticRegression()), NUMBERS),
        (make_pipeline(FunctionTransformer(np.log), GaussianNB()), FRAME[["links"]]),
        (CategoricalNB(), NUMBERS),
        (make_pipeline(PolynomialFeatures(), GaussianNB()), NUMBERS),
        (make_pipeline(HashingVectorizer(n_features=64), LogisticRegression()), FRAME.text),
        (GridSearchCV(mixed_pipeline(), {"randomforestclassifier__max_depth": [2, 3]}, cv=2), FRAME),
        (HalvingGridSearchCV(GaussianNB(), {"var_smoothing": [0.1, 0.01]}, cv=2, random_state=0), NUMBERS),
        (
            make_pipeline(
                StandardScaler(),
                RandomizedSearchCV(
                    LogisticRegression(), {"C": loguniform(0.1, 9)}, n_iter=2, scoring="roc_auc"
                ),
            ),
            NUMBERS,
        ),
        (ensemble.HistGradientBoostingClassifier(max_iter=3), WITH_CATEGORIES),
        (ensemble.ExtraTreesClassifier(3, n_jobs=2), NUMBERS),
        (ensemble.GradientBoostingClassifier(n_estimators=3), NUMBERS),
        (ensemble.HistGradientBoostingClassifier(max_iter=3), NUMBERS),
        (ensemble.AdaBoostClassifier(n_estimators=3), NUMBERS),
        (ensemble.VotingClassifier([("a", GaussianNB()), ("b", MultinomialNB())], voting="soft"), NUMBERS),
        (CalibratedClassifierCV(LinearSVC(), method="isotonic", cv=2), NUMBERS),
        (CalibratedClassifierCV(mixed_pipeline(), cv=2), FRAME),
        (make_pipeline(CountVectorizer(), MultinomialNB()), FRAME.text),
        (
            make_pipeline(
                make_column_transformer((OrdinalEncoder(), ["spf"]), remainder="passthrough"), GaussianNB()
            ),
            FRAME[["links", "spf"]],
        ),
    ],
)
def test_usual_estimators_are_taken(estimator, inputs):
    expected = fitted(estimator, inputs).predict_proba(inputs)[:, 1]
    assert opened(estimator).score(TABLE) == pytest.approx(expected, abs=1e-9)


def test_unnamed_columns_take_the_callers_names():
    estimator = fitted(GaussianNB(), NUMBERS.to_numpy())
    expected = estimator.predict_proba(NUMBERS.to_numpy())[:, 1]
    assert opened(estimator, features=list(NUMBERS)).score(TABLE) == pytest.approx(expected, abs=1e-9)
    assert "x0, x1, x2" in opened(estimator).card["warnings"][0]
    with pytest.raises(InvalidError, match="takes 3 features"):
        opened(estimator, features=["links"])


def test_the_score_is_the_sum_over_the_classes_that_the_caller_calls_malicious():
    estimator = GaussianNB().fit(NUMBERS, FRAME.spf)
    expected = 1 - estimator.predict_proba(NUMBERS)[:, 2]
    assert opened(estimator, malicious=None, benign=["pass"]).score(TABLE) == pytest.approx(
        expected, abs=1e-9
    )
    with pytest.raises(InvalidError, match="fail, none, pass"):
        opened(estimator, malicious=None)


def test_odd_values_are_scored_or_named():
    odd = table_from_json(
        [
            EVENTS[0] | {"spf": "new", "url_length": "Infinity"},
            EVENTS[0] | {"links": None, "text": None, "spf": None},
        ]
    )
    assert np.isfinite(opened(fitted(mixed_pipeline(), FRAME)).score(odd)).all()
    with pytest.raises(InvalidError, match=r"'links' is missing in row 1.*SimpleImputer"):
        opened(fitted(GaussianNB())).score(odd)


def test_a_file_from_a_later_release_earns_a_warning(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "99.0.0")
        data = skops.io.dumps(fitted(GaussianNB()))
    assert "scikit-learn 99.0.0" in open_upload(data, PHISHING).card["warnings"][0]


def joblib_bytes(compress):
    buffer = io.BytesIO()
    joblib.dump(GaussianNB(), buffer, compress=compress)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [pickle.dumps(GaussianNB(), protocol) for protocol in (0, 1, 2, 5)]
    + [joblib_bytes(compress) for compress in (0, 1, 3, 9, "bz2", "xz", "lzma")],
    ids=lambda data: data[:2].hex(),
)
def test_pickle_and_joblib_are_refused_with_the_way_to_convert(data):
    assert is_model_file(data)
    with pytest.raises(UnsupportedError, match=r"skops\.io\.dump"):
        accept_upload(data, PHISHING)


@pytest.mark.parametrize(
    "data", [b"", b"label,x\n1,2", b"x^2,label\n4,1\n", b"count\nlabel\np", b"[{}]", b"PAR1"]
)
def test_tables_are_not_mistaken_for_models(data):
    assert not is_model_file(data)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [(SVC(), "SVC"), (FunctionTransformer(print), "builtins.print"), (FunctionTransformer(fitted), "fitted")],
)
def test_types_off_the_allowlist_are_named(estimator, name):
    with pytest.raises(InvalidError, match=f"allowlist.*{name}"):
        accept_upload(skops.io.dumps(estimator), PHISHING)


def test_a_file_that_is_cut_short_or_unpacks_too_far_is_refused(monkeypatch):
    data = skops.io.dumps(np.zeros(200_000), compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(UnreadableError):
        accept_upload(data[:-30], PHISHING)
    monkeypatch.setattr("models.imported.scikit_learn.audit.MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(TooLargeError):
        accept_upload(data, PHISHING)


@pytest.mark.parametrize("estimator", [LogisticRegression(), fitted(LinearSVC()), {"a": 1}])
def test_only_a_fitted_classifier_with_probabilities_is_taken(estimator):
    with pytest.raises(InvalidError, match="not a fitted classifier"):
        opened(estimator)


@pytest.mark.parametrize(
    ("field", "value"),
    [("left_child", 10**6), ("right_child", 0), ("right_child", -1), ("feature", 3), ("feature", -2)],
)
@pytest.mark.parametrize("kind", [ensemble.RandomForestClassifier, ensemble.GradientBoostingClassifier])
def test_a_bad_tree_index_is_refused(kind, field, value):
    estimator = fitted(kind(n_estimators=2))
    tree = np.array(estimator.estimators_, object).flat[1].tree_
    state = copy.deepcopy(tree.__getstate__())
    state["nodes"][field][0] = value
    tree.__setstate__(state)
    with pytest.raises(InvalidError, match="index failed a check"):
        opened(estimator)


@pytest.mark.parametrize(
    ("field", "value"), [("left", 10**6), ("right", 0), ("feature_idx", 3), ("is_categorical", 1)]
)
def test_a_bad_histogram_tree_is_refused(field, value):
    estimator = fitted(ensemble.HistGradientBoostingClassifier(max_iter=2))
    estimator._predictors[1][0].nodes[field][0] = value
    with pytest.raises(InvalidError, match="not safe to run"):
        opened(estimator)


def test_bad_native_categories_are_refused():
    bad_set, narrow = (
        fitted(ensemble.HistGradientBoostingClassifier(max_iter=2), WITH_CATEGORIES) for _ in "ab"
    )
    bad_set._predictors[1][0].nodes["bitset_idx"] = 99
    narrow._preprocessor = make_column_transformer((OrdinalEncoder(), ["spf"])).fit(WITH_CATEGORIES)
    for estimator in (bad_set, narrow):
        with pytest.raises(InvalidError, match="not safe to run"):
            opened(estimator)


def test_a_search_is_judged_by_its_best_estimator_alone():
    def search(candidate, **settings):
        return fitted(GridSearchCV(make_pipeline(SVC()), {"svc": [candidate]}, cv=2, **settings))

    assert opened(search(GaussianNB())).card["estimator"] == "GaussianNB"
    with pytest.raises(InvalidError, match=r"allowlist.*SVC"):
        opened(search(SVC()))
    with pytest.raises(InvalidError, match="`refit` on"):
        opened(search(GaussianNB(), refit=False))


def test_hashed_text_is_measured_by_the_batchs_own_tokens():
    model = opened(fitted(make_pipeline(HashingVectorizer(n_features=64), LogisticRegression()), FRAME.text))
    assert "pdf" in Space.fit(TABLE, model.schema).schema.texts[0].vocabulary


def test_sound_trees_that_do_not_fit_their_ensemble_are_refused():
    forest, boosted = (
        fitted(ensemble.RandomForestClassifier(2)),
        fitted(ensemble.GradientBoostingClassifier(n_estimators=2)),
    )
    forest.estimators_[1] = fitted(DecisionTreeClassifier(), np.tile(NUMBERS, 2))
    boosted.estimators_ = boosted.estimators_.reshape(1, 2)
    for estimator in (forest, boosted):
        with pytest.raises(InvalidError, match="not safe to run"):
            opened(estimator)


@pytest.mark.parametrize(
    "vectorizer", [CountVectorizer(), HashingVectorizer(n_features=8, alternate_sign=False)]
)
def test_a_vectorizer_may_not_take_events_for_file_names(vectorizer):
    pipeline = fitted(make_pipeline(vectorizer, MultinomialNB()), FRAME.text)
    pipeline[0].input = "filename"
    with pytest.raises(InvalidError, match="reads files"):
        opened(pipeline)


def test_whatever_goes_wrong_in_the_trial_comes_back_as_a_refusal(monkeypatch):
    estimator = fitted(GaussianNB())
    del estimator.theta_
    with pytest.raises(InvalidError, match=r"does not open or score.*theta_"):
        accept_upload(skops.io.dumps(estimator), PHISHING)
    monkeypatch.setattr("models.imported.trial.SECONDS", 0.05)
    with pytest.raises(InvalidError, match="took over"):
        accept_upload(skops.io.dumps(estimator), PHISHING)
    monkeypatch.undo()
    monkeypatch.setattr("sys.executable", "false")
    with pytest.raises(InvalidError, match="crashed"):
        accept_upload(skops.io.dumps(estimator), PHISHING)


def encode(*columns, impute=False):
    steps = [SimpleImputer(strategy="most_frequent")] * impute
    return make_column_transformer((make_pipeline(*steps, OneHotEncoder()), list(columns)))


def impute_by_name():
    imputer = (SimpleImputer(strategy="most_frequent"), ["marked"])
    by_name = make_column_transformer(imputer, remainder="passthrough", verbose_feature_names_out=False)
    return by_name.set_output(transform="pandas")


@pytest.mark.filterwarnings("ignore:Skipping features without any observed values")
@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([encode("method")], id="categories that differ by case"),
        pytest.param([encode("release")], id="categories that are equal as numbers"),
        pytest.param([encode("marked", impute=True)], id="what pandas reads as missing"),
        pytest.param([encode("flag")], id="booleans with gaps"),
        pytest.param([encode("empty", "method", "release", impute=True)], id="a column that is dropped"),
        pytest.param([impute_by_name(), encode("marked", "method")], id="two column transformers"),
    ],
)
def test_a_file_scores_as_it_does_through_pandas(steps):
    rng = np.random.default_rng(0)
    choices = {
        "empty": [""],
        "method": ["GET", "get", "POST"],
        "release": ["1.1", "1.10", "beta"],
        "marked": ["a", "b", "NA", "None"],
        "flag": ["True", "False", ""],
    }
    columns = {name: rng.choice(values, len(LABELS)) for name, values in choices.items()}
    text = pd.DataFrame(columns).to_csv(index=False)
    frame = pd.read_csv(io.StringIO(text))
    pipeline = fitted(make_pipeline(*steps, LogisticRegression()), frame)
    scores = opened(pipeline).score(read_table(text.encode()))
    assert scores == pytest.approx(pipeline.predict_proba(frame)[:, 1])


@pytest.mark.parametrize(("loss", "method"), [("hinge", "sigmoid"), ("modified_huber", "temperature")])
def test_a_calibrated_sgd_classifier_is_accepted(loss, method):
    calibrated = CalibratedClassifierCV(SGDClassifier(loss=loss, random_state=0), method=method, cv=2)
    pipeline = fitted(make_pipeline(StandardScaler(), calibrated))
    assert opened(pipeline).score(TABLE) == pytest.approx(pipeline.predict_proba(NUMBERS)[:, 1])
