"""Finds whether a pipeline reads each input column as a number, a category or text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from models.imported.predictor import Use

# The columns that are still as they came in: each one's place before a step, and its place in the input.
Untouched = dict[int, int]


def column_uses(estimator: Any, width: int) -> list[Use]:
    """A use for each column that is not dropped. Where steps disagree, a number gives way."""
    found: list[Use] = []
    _follow(estimator, {column: column for column in range(width)}, found)
    uses: dict[int, Use] = {}
    for use in found:
        if use.column not in uses or uses[use.column].kind == "number":
            uses[use.column] = use
    return sorted(uses.values(), key=lambda use: use.column)


def _follow(step: Any, columns: Untouched, found: list[Use]) -> Untouched:
    """Adds the step's uses to `found`, and returns the columns that it hands on."""
    if not columns or step == "drop":
        return {}
    if _changes_nothing(step):
        return columns
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            columns = _follow(inner, columns, found)
        return columns
    if isinstance(step, SimpleImputer):
        return _follow_imputer(step, columns, found)
    if isinstance(step, ColumnTransformer):
        return _follow_parts(step, columns, found)

    if branches := _branches(step):
        for branch in branches:
            found += _as_numbers(_follow(branch, columns, found))
    elif isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        found += (Use(column, "category", step.categories_[place]) for place, column in columns.items())
    elif isinstance(step, CountVectorizer | HashingVectorizer):
        found.append(Use(columns[0], "text", list(getattr(step, "vocabulary_", ()))))
    else:
        found += _as_numbers(columns)
    return {}


def _follow_imputer(imputer: SimpleImputer, columns: Untouched, found: list[Use]) -> Untouched:
    """It drops the columns that were empty when it was fitted, which moves the later ones."""
    if imputer.add_indicator:
        found += _as_numbers(columns)
    return _select(columns, np.flatnonzero(~pd.isna(imputer.statistics_)).tolist())


def _follow_parts(transformer: ColumnTransformer, columns: Untouched, found: list[Use]) -> Untouched:
    handed_on: Untouched = {}
    for name, part, _ in transformer.transformers_:
        kept = _follow(part, _select(columns, transformer._transformer_to_input_indices[name]), found)
        start = transformer.output_indices_[name].start
        handed_on |= {start + place: column for place, column in kept.items()}
    return handed_on


def _select(columns: Untouched, places: Sequence[int]) -> Untouched:
    return {new: columns[old] for new, old in enumerate(places) if old in columns}


def _as_numbers(columns: Untouched) -> list[Use]:
    return [Use(column, "number") for column in columns.values()]


def _changes_nothing(step: Any) -> bool:
    if isinstance(step, FunctionTransformer):
        return step.func is None
    return step is None or step == "passthrough"


def _branches(step: Any) -> list[Any]:
    """The estimators that a step hands its whole input to."""
    if isinstance(step, FeatureUnion):
        return [inner for _, inner in step.transformer_list]
    if isinstance(step, CalibratedClassifierCV):
        return [calibrated.estimator for calibrated in step.calibrated_classifiers_]
    if isinstance(step, HistGradientBoostingClassifier):
        return [step._preprocessor]  # It encodes the native categories, if there are any.
    if isinstance(step, VotingClassifier | StackingClassifier):
        return list(step.estimators_)
    return [step.estimator] if isinstance(step, FrozenEstimator) else []
