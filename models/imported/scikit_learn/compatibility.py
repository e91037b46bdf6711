"""Makes an estimator from an older scikit-learn score as it did there.

scikit-learn does not support loading across releases: it adds attributes, and changes what stored ones mean.
Old parts are known by their attributes where possible, since saving a model again changes its stated release.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import MaxAbsScaler
from sklearn.tree import DecisionTreeClassifier

from core.arrays import Floats
from models.imported.scikit_learn.audit import Release

Correction = Callable[[], None]


def add_attributes(part: Any) -> None:
    """Supply what later releases expect. Without it the part would fail, so this changes no score."""
    held = vars(part)
    if isinstance(part, MaxAbsScaler):
        held.setdefault("clip", False)
    elif isinstance(part, SimpleImputer) and "statistics_" in held:
        held.setdefault("_fill_dtype", part.statistics_.dtype)
    elif isinstance(part, RidgeClassifier) and "_label_binarizer" in held:
        held.setdefault("classes_", part._label_binarizer.classes_)
    elif isinstance(part, HistGradientBoostingClassifier):
        held.setdefault("_preprocessor", None)
    elif isinstance(part, ColumnTransformer) and (fitted := held.get("_name_to_fitted_passthrough")):
        part.transformers_ = [(name, fitted.get(name, step), of) for name, step, of in part.transformers_]


def find_correction(part: Any, releases: Sequence[Release]) -> Correction | None:
    """What to do to a part that would score differently than it did where it was fitted."""
    if isinstance(part, DecisionTreeClassifier) and hasattr(part, "tree_"):
        values = part.tree_.value
        totals = values.sum(axis=2, keepdims=True)
        if not np.allclose(totals[totals > 0], 1):  # up to 1.3, nodes held counts and not shares
            return lambda: np.copyto(values, values / np.where(totals > 0, totals, 1))
    elif isinstance(part, AdaBoostClassifier) and getattr(part, "algorithm", None) == "SAMME.R":
        return partial(_use_real_boosting, part)
    elif _is_old_logistic(part) and hasattr(part, "classes_"):
        is_binary = len(part.classes_) == 2
        if is_binary and part.multi_class == "multinomial":
            return partial(_use_softmax, part)
        if not is_binary and _is_one_vs_rest(part, releases):
            return partial(_use_one_vs_rest, part)
    elif isinstance(part, SelectFromModel) and part.threshold is None and _is_old_logistic(part.estimator):
        return partial(setattr, part, "threshold", 1e-5 if part.estimator.penalty == "l1" else "mean")
    return None


def _is_old_logistic(part: Any) -> bool:
    """From 1.7 or earlier."""
    return isinstance(part, LogisticRegression) and "multi_class" in vars(part)


def _is_one_vs_rest(logistic: Any, releases: Sequence[Release]) -> bool:
    if logistic.multi_class in ("ovr", "multinomial"):
        return bool(logistic.multi_class == "ovr")
    if logistic.solver == "newton-cholesky":
        return any(release < (1, 6) for release in releases)
    return bool(logistic.solver == "liblinear")


# Each replaces a method on the one object. scikit-learn goes by a method's name, so the names must match.


def _use_softmax(logistic: Any) -> None:
    def predict_proba(inputs: Any) -> Floats:
        return expit(np.outer(logistic.decision_function(inputs), [-2, 2]))

    logistic.predict_proba = predict_proba


def _use_one_vs_rest(logistic: Any) -> None:
    def predict_proba(inputs: Any) -> Floats:
        each = expit(logistic.decision_function(inputs))
        return each / each.sum(axis=1, keepdims=True)

    logistic.predict_proba = predict_proba


def _use_real_boosting(boosted: Any) -> None:
    """SAMME.R (Zhu et al., 2009), the default up to 1.5, adds up its members' centred log-probabilities."""

    def decision_function(inputs: Any) -> Floats:
        inputs = boosted._check_X(inputs)
        shares = (member.predict_proba(inputs) for member in boosted.estimators_)
        votes: Any = sum(np.log(share.clip(np.finfo(share.dtype).eps)) for share in shares)
        votes -= votes.mean(axis=1, keepdims=True)
        votes *= (boosted.n_classes_ - 1) / boosted.estimator_weights_.sum()
        return votes[:, 1] - votes[:, 0] if boosted.n_classes_ == 2 else votes

    boosted.decision_function = decision_function
