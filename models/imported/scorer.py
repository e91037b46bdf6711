"""Scoring with an uploaded estimator: events go in as the table that it was fitted on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Self
from warnings import catch_warnings

import numpy as np

from core.arrays import Floats
from core.errors import InvalidError
from core.lazy import lazy
from ingest import canonical_label
from ingest.table.cells import fold
from models.features.encoding import EncodedTable
from models.features.roles import Kind
from models.features.schema import Feature, Schema, listing
from models.features.tokens import TOKENIZER, tokenize
from models.imported.audit import (
    OLDEST_RELEASE,
    Contents,
    Release,
    check_contents,
    format_release,
    parse_release,
    too_old,
)
from models.imported.categories import CategoryMatcher
from models.model import Model, describe_features
from models.options import TrainingOptions
from models.probes import record_probes
from models.training.labels import split_labels

FORM = "uploaded"
_LARGEST_INPUT = 1e30  # stands in for infinity, which scikit-learn refuses; it still fits a float32
_ROWS_AT_ONCE = 20_000
_REFUSALS = (ValueError, TypeError, IndexError, OverflowError)


@dataclass(frozen=True, eq=False)
class UploadedScorer:
    """Scores with a scikit-learn estimator. `columns` names all its inputs, even those that it drops.

    A stored version never changes its scores. One that was stored without the corrections for an older
    scikit-learn is not `corrected` now either, and has `warnings` if it needed any.
    """

    schema: Schema
    data: bytes
    estimator: Any
    columns: list[str]
    malicious_classes: list[int]
    corrected: bool = True
    warnings: Sequence[str] = ()

    def score(self, encoded: EncodedTable) -> Floats:
        numbers, cells = encoded.numbers(self.schema.number_names), self._cells(encoded)
        scores = np.empty(len(encoded))
        for first in range(0, len(encoded), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            try:
                with np.errstate(all="ignore"):
                    probabilities = self.estimator.predict_proba(self._input(numbers, cells, rows))
            except _REFUSALS as error:
                raise self._refusal(numbers, cells, rows, error) from error
            scores[rows] = probabilities[:, self.malicious_classes].sum(axis=1)
        if np.isnan(scores).any():
            row = int(np.isnan(scores).argmax())
            raise InvalidError(f"The uploaded model gives no score to row {row}. Check its values.", row=row)
        # BLAS may round a row by its place in the batch, and equal events must get equal scores.
        return scores.clip(0, 1).round(12)

    def state(self) -> dict[str, Any]:
        return {
            "form": FORM,
            "file": self.data,
            "columns": self.columns,
            "malicious": self.malicious_classes,
            "corrected": self.corrected,
        }

    @classmethod
    def restore(cls, schema: Schema, state: dict[str, Any]) -> Self:
        corrected = state.get("corrected", False)
        estimator, warnings = _construct(check_contents(state["file"]), corrected=corrected)
        return cls(
            schema, state["file"], estimator, state["columns"], state["malicious"], corrected, warnings
        )

    def _cells(self, encoded: EncodedTable) -> dict[str, Any]:
        """The categories and texts, in the estimator's own spelling."""
        cells = {
            feature.name: np.array([text or "" for text in encoded.table.strings(feature.name)], object)
            for feature in self.schema.texts
        }
        for feature in self.schema.categories:
            codes, distinct = encoded.table.column(feature.name).distinct()
            matcher = self._matchers[feature.name]
            cells[feature.name] = np.array(list(map(matcher.match, distinct)), matcher.dtype)[codes]
        return cells

    def _input(self, numbers: Floats, cells: dict[str, Any], rows: slice) -> Any:
        if not hasattr(self.estimator, "n_features_in_") and self.schema.texts:
            return cells[self.columns[0]][rows]
        numbers = numbers[rows]
        block = np.zeros((len(numbers), len(self.columns)))
        block[:, self._number_places] = numbers.clip(-_LARGEST_INPUT, _LARGEST_INPUT)
        if hasattr(self.estimator, "feature_names_in_"):
            import pandas as pd

            frame = pd.DataFrame(block, columns=self.columns, copy=False)
            for name, values in cells.items():
                frame[name] = pd.Series(values[rows], dtype=values.dtype)
            return frame
        block = block.astype(np.result_type(block, *cells.values()), copy=False)
        for name, values in cells.items():
            block[:, self.columns.index(name)] = values[rows]
        return block

    @lazy
    def _number_places(self) -> list[int]:
        places = {name: place for place, name in enumerate(self.columns)}
        return [places[name] for name in self.schema.number_names]

    @lazy
    def _matchers(self) -> dict[str, CategoryMatcher]:
        from models.imported.columns import column_uses

        return {
            self.columns[use.column]: CategoryMatcher(use.values)
            for use in column_uses(self.estimator, len(self.columns))
            if use.kind == "category"
        }

    def _accepts(self, numbers: Floats, cells: dict[str, Any], rows: slice) -> bool:
        with suppress(*_REFUSALS), np.errstate(all="ignore"):
            return self.estimator.predict_proba(self._input(numbers, cells, rows)) is not None
        return False

    def _refusal(self, numbers: Floats, cells: dict[str, Any], rows: slice, error: Exception) -> InvalidError:
        missing = np.argwhere(np.isnan(numbers))
        if len(missing) and self._accepts(np.nan_to_num(numbers, nan=1), cells, rows):
            row, name = int(missing[0, 0]), self.schema.number_names[missing[0, 1]]
            return InvalidError(
                f"Field {name!r} is missing in row {row}, and the uploaded model takes no missing values. "
                "Give a number, or upload a pipeline that has a SimpleImputer.",
                field=name,
                row=row,
            )
        return InvalidError(
            f"The uploaded model refused the events: {str(error)[:300].rstrip('.')}. "
            "Send values like those that it was fitted on, or upload a pipeline that takes these."
        )


def open_upload(data: bytes, options: TrainingOptions) -> Model:
    """Open a file in this process. Only for one that a throwaway process has already survived."""
    from models.imported.columns import column_uses

    contents = check_contents(data)
    _refuse_old_releases(contents)
    estimator, _ = _construct(contents, corrected=True)
    if not hasattr(estimator, "predict_proba") or not hasattr(estimator, "classes_"):
        raise InvalidError(
            f"The file holds a {type(estimator).__name__}, which is not a fitted classifier with "
            "`predict_proba`. Fit it first; wrap one without probabilities in CalibratedClassifierCV."
        )
    classes = [canonical_label(label) or "" for label in np.asarray(estimator.classes_).tolist()]
    is_malicious, unused = split_labels(classes, options.malicious, options.benign)
    width = getattr(estimator, "n_features_in_", 1)
    uses = column_uses(estimator, width)
    columns = _column_names(estimator, width, options.features, is_text=uses[0].kind == "text")
    schema = Schema(tuple(_feature(columns[use.column], use.kind, use.values) for use in uses))
    scorer = UploadedScorer(schema, data, estimator, columns, np.flatnonzero(is_malicious).tolist())
    is_named = options.features is not None or hasattr(estimator, "feature_names_in_")
    card = {
        "algorithm": FORM,
        "estimator": type(estimator[-1] if hasattr(estimator, "steps") else estimator).__name__,
        "malicious": [label for label, chosen in zip(classes, is_malicious, strict=True) if chosen],
        "benign": [label for label, chosen in zip(classes, is_malicious, strict=True) if not chosen],
        "features": describe_features(schema),
        "calibrated": False,
        "quality": None,
        "warnings": list(_warnings(contents.sklearn_releases, unused, [] if is_named else columns)),
    }
    model = Model(schema, scorer, card)
    record_probes(model)  # one that cannot score is refused now
    return model


def _refuse_old_releases(contents: Contents) -> None:
    for release in contents.sklearn_releases:
        if release < OLDEST_RELEASE:
            raise too_old("A model", release)
        # Its votes were summed in another way.
        if release < (1, 3, 1) and any(name.endswith(".AdaBoostClassifier") for name in contents.types):
            raise too_old("An AdaBoostClassifier", release)


def _construct(contents: Contents, *, corrected: bool) -> tuple[Any, list[str]]:
    """The estimator, and a warning if it needs corrections that it does not get."""
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning

    from models.imported.compatibility import add_attributes, find_correction
    from models.imported.structure import make_safe, parts_of

    with catch_warnings(action="ignore", category=InconsistentVersionWarning):  # the probes judge that
        estimator = skops.io.loads(contents.data, trusted=contents.types)
    parts = list(parts_of(estimator))
    for part in parts:
        add_attributes(part)
    make_safe(estimator)
    uncorrected = set()
    for part in parts:
        if correct := find_correction(part, contents.sklearn_releases):
            if corrected:
                correct()
            else:
                uncorrected.add(type(part).__name__)
    if not uncorrected:
        return estimator, []
    return estimator, [
        f"This model's {listing(sorted(uncorrected))} came from an older scikit-learn, and its scores may be "
        "far from those that it gave there. Upload the same file again to correct them, and fit again any "
        "policy that uses it."
    ]


def _column_names(estimator: Any, width: int, given: Sequence[str] | None, *, is_text: bool) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        names = [str(name) for name in estimator.feature_names_in_]
        if given is not None and set(map(fold, given)) != set(map(fold, names)):
            raise InvalidError(
                f"The model already names its features: {listing(names)}. Leave out `features`.",
                field="features",
            )
    elif given is None:
        names = ["text"] if is_text and width == 1 else [f"x{place}" for place in range(width)]
    else:
        names = list(given)
    if len(names) != width or len(set(map(fold, names))) != width:
        raise InvalidError(
            f"The model takes {width} features, which need {width} names that differ by more than case or "
            "padding. List them in `features`, in the order that it was fitted on.",
            field="features",
        )
    return names


def _feature(name: str, kind: Kind, values: Any) -> Feature:
    if kind == "text":
        return Feature(name, kind, vocabulary=tuple(sorted(tokenize(" ".join(values), TOKENIZER))))
    labels = set(map(canonical_label, np.asarray(values).tolist()))
    return Feature(name, kind, categories=tuple(sorted(filter(None, labels))), optional=None in labels)


def _warnings(releases: list[Release], unused: list[str], made_up_names: list[str]) -> Iterator[str]:
    if unused:
        yield f"The model has no class {listing(unused)}. Check the spelling."
    if made_up_names:
        yield (
            f"The model does not name its inputs, so send them as: {listing(made_up_names, 3)}. "
            "For other names, upload it again with `features`."
        )
    installed = version("scikit-learn")
    if others := [
        format_release(release) for release in releases if release[:2] > parse_release(installed)[:2]
    ]:
        yield (
            f"The model was saved under scikit-learn {listing(others)}, and this service runs {installed}. "
            "Compare a few scores with your own, or fit it again under that release."
        )
