"""Checks on a constructed estimator, before it sees any event.

scikit-learn follows a tree's child and feature indices without bounds checks, so one bad index crashes the
process, and perhaps only on a rare event that no trial would find.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import BaseDecisionTree

from core.arrays import Floats, Integers, Mask
from core.errors import InvalidError

_WORDS_IN_SET = 8  # of 32 bits, for 256 categories
_TURNED_OFF = {"n_jobs": None, "verbose": 0}


def make_safe(estimator: Any) -> None:
    """Refuse what could crash the process or read its files, and turn off what has no place in a server."""
    for part in parts_of(estimator):
        hides_a_method = any(callable(getattr(type(part), name, None)) for name in vars(part))
        _require(not hides_a_method, part, "its methods")
        if isinstance(part, BaseDecisionTree) and hasattr(part, "tree_"):
            _check_tree(part)
        elif isinstance(part, ensemble.RandomForestClassifier | ensemble.ExtraTreesClassifier):
            _check_members(part, getattr(part, "estimators_", ()))
        elif isinstance(part, ensemble.GradientBoostingClassifier) and hasattr(part, "estimators_"):
            _check_boosting(part)
        elif isinstance(part, ensemble.HistGradientBoostingClassifier) and hasattr(part, "_predictors"):
            _check_histogram_boosting(part)
        elif isinstance(part, CountVectorizer | HashingVectorizer) and part.input != "content":
            raise InvalidError("A vectorizer in this model reads files. Fit it with input='content'.")
        elif isinstance(part, OneHotEncoder) and part.handle_unknown == "error":
            part.handle_unknown = "ignore"  # or one new value would fail a whole batch
        for name in _TURNED_OFF.keys() & vars(part):
            vars(part)[name] = _TURNED_OFF[name]


def parts_of(estimator: Any) -> Iterator[Any]:
    """Every object that has attributes, once."""
    pending, seen = [estimator], set()
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, dict):
            pending += item.values()
        elif isinstance(item, list | tuple | set):
            pending += item
        elif isinstance(item, np.ndarray):
            pending += list(item.flat) if item.dtype == object else []
        elif type(item).__module__.startswith("sklearn.") and hasattr(item, "__dict__"):
            yield item
            pending += vars(item).values()


def _check_tree(estimator: Any) -> None:
    tree = estimator.tree_
    _require(0 < tree.node_count <= tree.capacity, estimator, "its node count")
    _require(tree.n_outputs == 1 and tree.max_n_classes >= 1, estimator, "its outputs")
    _require(tree.n_features == estimator.n_features_in_, estimator, "its feature count")
    left, right = tree.children_left, tree.children_right
    _check_nodes(estimator, left != -1, left, right, tree.feature)


def _check_members(whole: Any, members: Any) -> None:
    """An ensemble checks the width of its input once, for all its trees."""
    for member in members:
        is_tree = isinstance(member, BaseDecisionTree) and hasattr(member, "tree_")
        _require(is_tree and member.n_features_in_ == whole.n_features_in_, whole, "its trees")


def _check_boosting(boosted: Any) -> None:
    """Each column of trees adds to a column of the initial guess, which must therefore be there."""
    _check_members(boosted, boosted.estimators_.flat)
    has_default_init = isinstance(boosted.init_, DummyClassifier | str)
    _require(has_default_init, boosted, "its `init`, which must be the default,")
    guess = boosted._raw_predict_init(np.zeros((2, boosted.n_features_in_), np.float32))
    _require(guess.shape == (2, boosted.estimators_.shape[1]), boosted, "its class count")


def _check_histogram_boosting(boosted: Any) -> None:
    _require(not getattr(boosted, "_in_fit", False), boosted, "its inputs")
    is_categorical = boosted._bin_mapper.is_categorical_.astype(np.bool_)
    _require(boosted._n_features == boosted.n_features_in_, boosted, "its feature count")
    _require(is_categorical.shape == (boosted.n_features_in_,), boosted, "its categorical features")
    for stage in boosted._predictors:
        for predictor in stage:
            nodes, sets = predictor.nodes, predictor.raw_left_cat_bitsets
            _require(nodes.ndim == 1 and len(nodes) > 0, boosted, "its node count")
            splits = nodes["is_leaf"] == 0
            _check_nodes(boosted, splits, nodes["left"], nodes["right"], nodes["feature_idx"])
            on_sets = nodes[splits & (nodes["is_categorical"] != 0)]
            in_bounds = is_categorical[on_sets["feature_idx"]] & (on_sets["bitset_idx"] < len(sets))
            _require(
                in_bounds.all() and sets.shape[1:] == (_WORDS_IN_SET,), boosted, "its categorical splits"
            )
    if boosted._preprocessor is not None:
        _check_encoded_width(boosted)


def _check_encoded_width(boosted: Any) -> None:
    """Makes each call check what scikit-learn does not: that the encoder gives the trees every column."""

    def preprocess(inputs: Any, *, reset: bool) -> Floats:
        encoded = np.asarray(boosted._preprocessor.transform(inputs), np.float64)
        _require(encoded.shape == (len(inputs), boosted.n_features_in_), boosted, "its encoder")
        return encoded

    boosted._preprocess_X = preprocess


def _check_nodes(owner: Any, splits: Mask, left: Integers, right: Integers, features: Integers) -> None:
    """Children come after their parent, so every walk ends."""
    parents = np.flatnonzero(splits)
    for children in (left[splits], right[splits]):
        _require(((parents < children) & (children < len(splits))).all(), owner, "a child index")
    used = features[splits]
    _require(((used >= 0) & (used < owner.n_features_in_)).all(), owner, "a feature index")


def _require(holds: Any, owner: Any, what: str) -> None:
    if not holds:
        raise InvalidError(
            f"The {type(owner).__name__} in this file is not safe to run: {what} failed a check. "
            "Fit it again and save it unchanged."
        )
