"""Writes RELEASE.zip: tiny models from the installed scikit-learn, and the scores that it gives them.

Run it in an environment of its own: `pip install scikit-learn==1.5.2 skops pandas`, then `python make.py`.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
import skops.io
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler


def estimators():
    """Each name, estimator and number of classes."""
    release = tuple(map(int, sklearn.__version__.split(".")[:2]))
    yield "boosting", ensemble.GradientBoostingClassifier(n_estimators=1, max_depth=1), 2
    yield "histogram", ensemble.HistGradientBoostingClassifier(max_iter=1, max_bins=4), 2
    yield "sgd", SGDClassifier(loss="log_loss", alpha=1), 2
    if release >= (1, 8):
        return
    yield "multinomial", LogisticRegression(multi_class="multinomial"), 2
    yield "liblinear", LogisticRegression(solver="liblinear"), 3
    yield "newton", LogisticRegression(solver="newton-cholesky"), 3
    yield "ridge", CalibratedClassifierCV(RidgeClassifier(), cv=2, ensemble=False), 2
    steps = (SimpleImputer(), MaxAbsScaler(), FunctionTransformer(np.log1p))
    columns = make_column_transformer((make_pipeline(*steps), ["a"]), remainder="passthrough")
    yield "pipeline", make_pipeline(columns, SelectFromModel(LogisticRegression()), LogisticRegression()), 2
    if release <= (1, 5):
        yield "adaboost", ensemble.AdaBoostClassifier(n_estimators=2), 2
        yield "adaboost_3", ensemble.AdaBoostClassifier(n_estimators=2), 3
    if release == (1, 3):
        yield "forest", ensemble.RandomForestClassifier(2, max_depth=2), 2


if __name__ == "__main__":
    np.random.seed(0)  # noqa: NPY002
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.gamma(2, 2, (60, 2)).round(1), columns=["a", "b"])
    signal = frame.a - frame.b + rng.normal(0, 2, 60)
    path = Path(__file__).with_name(f"{sklearn.__version__}.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        scores = {}
        for name, estimator, classes in estimators():
            estimator.fit(frame, np.digitize(signal, [0] if classes == 2 else [-1, 2]))
            archive.writestr(name, skops.io.dumps(estimator))
            scores[name] = estimator.predict_proba(frame[:8])[:, 1].tolist()
        text = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(["aa", "bb"], [0, 1])
        if sklearn.__version__ < "1.4":
            archive.writestr("tfidf", skops.io.dumps(text))
        archive.writestr("expected", json.dumps({"events": frame[:8].to_dict("records"), "scores": scores}))
