"""What a pipeline makes of each of its input columns, read from the first step that tells."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from models.roles import Kind


class Use(NamedTuple):
    """`values` are the categories or the tokens, as the pipeline spells them."""

    column: int
    kind: Kind
    values: Sequence[Any] = ()


def column_uses(estimator: Any, width: int) -> list[Use]:
    """One for each column that is not dropped. Where steps disagree, a number gives way."""
    uses: dict[int, Use] = {}
    for use in _uses([estimator], list(range(width))):
        if use.column not in uses or uses[use.column].kind == "number":
            uses[use.column] = use
    return sorted(uses.values(), key=lambda use: use.column)


def _uses(steps: list[Any], columns: list[int]) -> Iterator[Use]:
    step, later = (steps[0], steps[1:]) if steps else (object(), [])
    if isinstance(step, Pipeline):
        yield from _uses([*(inner for _, inner in step.steps), *later], columns)
    elif _keeps_columns(step):
        yield from _uses(later, columns)
    elif step == "drop":
        return
    elif isinstance(step, ColumnTransformer):
        for name, inner, _ in step.transformers_:
            if chosen := [columns[place] for place in step._transformer_to_input_indices[name]]:
                yield from _uses([inner], chosen)
    elif branches := _branches(step):
        for branch in branches:
            yield from _uses([branch], columns)
    elif isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        for column, categories in zip(columns, step.categories_, strict=False):
            yield Use(column, "category", categories.tolist())
    elif isinstance(step, CountVectorizer):
        yield Use(columns[0], "text", list(step.vocabulary_))
    else:
        yield from (Use(column, "number") for column in columns)


def _keeps_columns(step: Any) -> bool:
    if isinstance(step, FunctionTransformer):
        return step.func is None
    return step is None or step == "passthrough" or isinstance(step, SimpleImputer)


def _branches(step: Any) -> list[Any]:
    """The estimators that a step hands its whole input to."""
    if isinstance(step, FeatureUnion):
        return [inner for _, inner in step.transformer_list]
    if isinstance(step, CalibratedClassifierCV):
        return [calibrated.estimator for calibrated in step.calibrated_classifiers_]
    if isinstance(step, VotingClassifier | StackingClassifier):
        return list(step.estimators_)
    return [step.estimator] if isinstance(step, FrozenEstimator) else []
